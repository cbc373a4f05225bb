"""Whether a column holds numbers, and reading it as such.

The checks on the label column: that it holds classes, and which rows have one.
"""

import re
from collections.abc import Callable, Sequence
from typing import NoReturn

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_number, listed, shortened
from csviz.data.dataset import Column
from csviz.data.far_values import far_row
from csviz.readers.raw_table import Cells, RawTable
from csviz.runtime.reading.cells import LARGEST_NUMBER, MISSING_IN_TEXT, truth_value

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


def is_flag(values: Floats) -> bool:
    """Return whether every value is 0, 1 or missing."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def as_numbers(name: str, cells: Cells, where: Where, notes: list[str]) -> Column:
    """Return a column as numbers, with notes on the cells that are not. Among 0s and 1s, True is 1 and False is 0."""
    values = cells.numbers
    if cells.texts is not None and cells.is_word.any() and is_flag(values):
        truths = np.array([truth_value(text) for text in cells.texts.distinct], dtype=float)
        values = np.where(cells.is_word, truths[cells.texts.codes], values)
    rows = np.flatnonzero(cells.is_word & np.isnan(values))
    if cells.texts is not None and len(rows):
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
    if _may_be_day_numbers(values):
        notes.append(f"{name!r} may hold dates, as a spreadsheet's day numbers. If so, it is best ignored.")
    return Column(name, values)


def _may_be_day_numbers(values: Floats) -> bool:
    """Whole numbers from 1990 to 2035, and not round ones, which are more likely to be money."""
    if not 32_874 <= np.fmin.reduce(values[:1000]) <= np.fmax.reduce(values[:1000]) <= 49_674:
        return False
    known = values[~np.isnan(values)]
    return bool(known.min() >= 32_874 and known.max() <= 49_674 and not (known % 1).any() and (known % 10).any())


def far_value_notes(columns: Sequence[Column], rows: Bools, where: Where) -> list[str]:
    found = []
    for column in columns:
        checkpoint()
        if column.categories is None and (row := far_row(np.where(rows, column.values, np.nan))) is not None:
            found.append(f"{format_number(column.values[row], 6)} in {column.name!r} ({where(row)})")
    more = f", and values in {counted(len(found) - 3, 'more column')}" if len(found) > 3 else ""
    return [f"Far from all the rest, and perhaps mistyped: {', '.join(found[:3])}{more}."] if found else []


_FEW_CLASSES = 20


def read_labels(label: str, cells: Cells, as_names: Callable[[str], Column]) -> Column:
    def refuse(count: int, why: str = f", and the limit is {MAX_CLASSES} classes") -> NoReturn:
        raise InputError(
            f"The label {label!r} has {count:,} different values{why}. "
            "Choose another column as the label, or group its values into classes."
        )

    count = len(np.unique(cells.numbers)) if cells.texts is None else len(cells.texts.distinct)
    if count > 20 * MAX_CLASSES:  # more than any merging could mend
        refuse(count)
    column = as_names(label)
    if (count := len(column.categories or ())) > MAX_CLASSES:
        refuse(count)
    if count > _FEW_CLASSES and (cells.numbers[np.isfinite(cells.numbers)] % 1).any():
        refuse(count, " with fractions, so it is a measurement and not a class")
    return column


def note_unlabelled(labels: Column, where: Where, notes: list[str]) -> None:
    if len(rows := np.flatnonzero(np.isnan(labels.values))):
        first = "first at " * (len(rows) > 1)
        notes.append(f"Left out {counted(len(rows), 'row')} with no label ({first}{where(rows[0])}).")


def check_labelled(labels: Column, raw: RawTable, test: RawTable | None) -> None:
    found = []
    for table, values in zip((raw, test), np.split(labels.values, [len(raw.lines)]), strict=True):
        found.append([(labels.categories or ())[int(at)] for at in np.unique(values[~np.isnan(values)])])
        if table is not None and not found[-1]:
            raise InputError(f"{table.name} has no row with a label in {labels.name!r}. Choose another label.")
    if test is not None and set(found[0]).isdisjoint(found[1]):
        raise InputError(
            f"The labels of {test.name}, {listed(found[1], 5)}, match none of the classes of {raw.name}, "
            f"{listed(found[0], 5)}. Spell them alike in both files."
        )
