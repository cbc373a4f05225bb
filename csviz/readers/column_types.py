"""Reading a column as numbers, as categories or as the label."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from itertools import compress

import numpy as np

from csviz.common.arrays import Bools
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_number, listed, shortened
from csviz.costs.labels import natural_order
from csviz.data.dataset import Column
from csviz.data.far_values import far_row
from csviz.readers.cells import (
    LARGEST_NUMBER,
    MISSING_IN_NUMBERS,
    MISSING_IN_TEXT,
    NEVER_A_NAME,
    clean_value,
    is_number,
    name_key,
)
from csviz.readers.formats.table import MANY_TEXTS, Texts
from csviz.readers.raw_table import Cells

_RARE_LABEL = 0.05

Where = Callable[[int], str]  # a row's place in its file


def holds_numbers(cells: Cells) -> bool:
    """Whether it is numbers, perhaps with slips, rather than text, codes such as 00123, or grades such as 1, 2, 3+."""
    if cells.texts is None:
        return True
    numbers, words = cells.numbers[~np.isnan(cells.numbers)], cells.texts.codes[cells.is_word]
    if len(numbers) <= len(words):
        return not len(words) and bool(cells.texts.among(MISSING_IN_TEXT).all())
    sample = [text.strip() for text in cells.texts.distinct[:1000] if text.strip()]
    if all(map(str.isdigit, sample)) and any(re.match(r"0...|.{16}", text) for text in sample):
        return False
    repeated_word = len(words) > 0 and np.bincount(words).max() >= max(3, 0.01 * len(numbers))
    return not (repeated_word and len(np.unique(numbers[:5000])) <= 10)


def as_numbers(name: str, cells: Cells, where: Where, notes: list[str]) -> Column:
    values = cells.numbers
    if cells.texts is not None and len(rows := np.flatnonzero(cells.is_word)):
        example = shortened(cells.texts.distinct[cells.texts.codes[rows[0]]], 30)
        notes.append(
            f"{name!r} was read as numbers, and its {counted(len(rows), 'cell')} of other text as missing "
            f"({example!r} at {where(rows[0])}). Correct the file, or make the column a category."
        )
    if len(rows := np.flatnonzero(np.abs(values) > LARGEST_NUMBER)):
        values = np.where(np.abs(values) > LARGEST_NUMBER, np.nan, values)
        notes.append(
            f"{name!r} has {counted(len(rows), 'infinite or enormous value')} ({where(rows[0])}), read as missing."
        )
    return Column(name, values)


def as_categories(name: str, cells: Cells, declared: Collection[str], notes: list[str]) -> Column:
    texts = cells.as_texts()
    if len(texts.distinct) > MANY_TEXTS:
        known = ~texts.among(MISSING_IN_TEXT)
        values = np.where(known, np.cumsum(known) - 1.0, np.nan)[texts.codes]
        return Column(name, values, tuple(compress(texts.distinct, known.tolist())))
    return _merged(name, texts, MISSING_IN_TEXT, declared, notes)


def as_label(name: str, cells: Cells, declared: Collection[str], gaps: Collection[str], notes: list[str]) -> Column:
    """A word such as NA is a class unless it is rare and plainly means "missing", or the other labels are numbers."""
    texts = cells.as_texts()
    keys = [name_key(clean_value(text)) for text in texts.distinct]
    counts = np.bincount(texts.codes, minlength=len(keys))
    numbered = all(is_number(key) or key in MISSING_IN_NUMBERS for key in keys) and any(map(is_number, keys))

    def means_missing(word: str) -> bool:
        rare = counts[np.equal(keys, word)].sum() < _RARE_LABEL * len(texts.codes)
        return numbered or (rare and (word != "na" or word in gaps))

    missing = NEVER_A_NAME | set(filter(means_missing, MISSING_IN_TEXT.intersection(keys)))
    column = _merged(name, texts, missing, declared, notes)
    for text in column.categories or ():
        if name_key(text) in MISSING_IN_TEXT | {"none"}:
            notes.append(f"{text!r} was kept as a class. If it means that the label is missing, empty its cells.")
    return column


def _merged(name: str, texts: Texts, missing: Collection[str], declared: Collection[str], notes: list[str]) -> Column:
    """Texts that differ only in case or spacing take their commonest spelling, unless the file declares each."""
    counts = np.bincount(texts.codes, minlength=len(texts.distinct)).tolist()
    cleaned = list(map(clean_value, texts.distinct))
    declared = set(map(clean_value, declared)) - {"?", ""}
    declared_by_key = {name_key(text): text for text in declared}
    spellings: defaultdict[str, list[int]] = defaultdict(list)
    for code, text in enumerate(cleaned):
        key = text if text in declared else declared_by_key.get(name_key(text), name_key(text))
        if key in declared or key not in missing:
            spellings[key[1:] if re.fullmatch(r"\+\d+", key) else key].append(code)

    groups = {cleaned[max(codes, key=counts.__getitem__)]: codes for codes in spellings.values()}
    categories = natural_order(groups)
    positions = np.full(len(cleaned), np.nan)
    for position, category in enumerate(categories):
        positions[groups[category]] = position
    merges = [
        f"{listed(variants, 3)} into {category!r}"
        for category, codes in groups.items()
        if len(codes) > 1 and (variants := [texts.distinct[code] for code in codes if texts.distinct[code] != category])
    ]
    more = f"; and {len(merges) - 3} more" if len(merges) > 3 else ""
    notes += [f"In {name!r}, spellings were merged: {'; '.join(merges[:3])}{more}."] if merges else []
    return Column(name, positions[texts.codes], tuple(categories))


def far_value_notes(columns: Sequence[Column], rows: Bools, where: Where) -> list[str]:
    found = []
    for column in columns:
        checkpoint()
        if column.categories is None and (row := far_row(np.where(rows, column.values, np.nan))) is not None:
            found.append(f"{format_number(column.values[row], 6)} in {column.name!r} ({where(row)})")
    more = f", and values in {counted(len(found) - 3, 'more column')}" if len(found) > 3 else ""
    return [f"Far from all the rest, and perhaps mistyped: {', '.join(found[:3])}{more}."] if found else []
