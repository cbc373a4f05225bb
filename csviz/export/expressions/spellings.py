"""The ways of writing a column's categories, found by asking `RowReader` about each."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from csviz.export.expressions.nodes import Spellings
from csviz.runtime.reading.cells import TRUTH_VALUES, name_key
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import UNSEEN, Input
from csviz.runtime.reading.labels import as_number
from csviz.runtime.reading.new_rows import RowReader
from csviz.runtime.text import exact_number, spreadsheet_safe

BLANK_LEVEL = -2  # comes just before `UNSEEN`, and then the categories

_ODD_SPACES = {"\t": " ", "\N{NO-BREAK SPACE}": " ", "\N{ZERO WIDTH SPACE}": ""}
_MAX_DIGITS = 15  # longer numbers, such as account numbers, may differ and yet be the same double


def category_spellings(feature: Input, reader: RowReader) -> Spellings:
    """Return the texts that stand for a column's categories, and for its codes for a blank."""
    names = _names(feature, reader)
    numbered = numbered_categories(feature, reader)
    has_decimal_commas = "," in (reader.notation.decimal, *reader.notation.column_decimals.values())
    texts = [*names, *map(spreadsheet_safe, names)]
    for name in names:
        number = as_number(name)
        if number is None:
            continue
        if float(number) not in numbered:
            texts += [exact_number(float(number)), repr(float(number))]
        if name.startswith("0") and name.isdigit() and len(name) > 1:
            texts.append(f'="{name}"')  # how a file tells Excel to keep the zeros
        if has_decimal_commas:
            texts += [f"{name},0", f"{name},00"]
    if any(name_key(text) in TRUTH_VALUES for text in texts):
        texts += [*TRUTH_VALUES, "0.0", "1.0"]

    written = dict(zip(texts, _levels_of(texts, feature, reader), strict=True))
    levels_by_key: dict[str, set[int]] = {}
    for text, level in written.items():
        levels_by_key.setdefault(name_key(text), set()).add(level)
    loose = {key: min(levels) for key, levels in levels_by_key.items() if len(levels) == 1 and levels != {UNSEEN}}
    exact = {text: level for text, level in written.items() if level != UNSEEN and not _folds_to(text, loose)}
    return Spellings(exact, loose, _characters(names))


def numbered_categories(feature: Input, reader: RowReader) -> dict[float, int]:
    """Return the level of each number that stands for a category however it is written, as `+7` and `7.00` do."""
    spelt = [as_number(name) for name in _names(feature, reader)]
    numbers = [number for number in spelt if number is not None and len(number.as_tuple().digits) <= _MAX_DIGITS]
    levels = _levels_of([f"{number:+e}" for number in numbers], feature, reader)
    pairs = zip(map(float, numbers), levels, strict=True)
    return {number: level for number, level in pairs if level != UNSEEN and np.isfinite(number)}


def _names(feature: Input, reader: RowReader) -> list[str]:
    """Return a column's categories, and its codes for a blank."""
    return [*(feature.categories or ()), *reader.notation.missing.get(feature.name, ())]


def _levels_of(texts: Sequence[str], feature: Input, reader: RowReader) -> list[int]:
    """Return the level that the reader finds for each text."""
    stored = reader.read_column(feature, Texts(np.arange(len(texts)), list(texts))).values
    return list(np.nan_to_num(stored, nan=BLANK_LEVEL).astype(int).tolist())


def _folds_to(text: str, keys: Mapping[str, int]) -> bool:
    """Return whether putting a text's plain letters in lower case gives its `name_key`, and that is among `keys`."""
    return text.isascii() and text.lower() == name_key(text) and text.lower() in keys


def _characters(names: Iterable[str]) -> dict[str, str]:
    """Return what `name_key` makes of odd spaces, and of the names' other characters in each case and composition."""
    characters = dict(_ODD_SPACES)
    for character in sorted({character for name in names for character in name if not character.isascii()}):
        key = name_key(character) or " "
        for cased in (character, character.upper(), character.lower()):
            for written in (unicodedata.normalize("NFD", cased), cased):
                if not written.isascii() and written != key and (name_key(written) or " ") == key:
                    characters[written] = key
    return dict(sorted(characters.items(), key=lambda pair: -len(pair[0])))
