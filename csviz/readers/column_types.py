"""Reading a raw column as numbers or as the labels, with the checks and the notes that go with each."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_number, listed, shortened
from csviz.data.dataset import Column
from csviz.data.outliers import largest_outlier_row
from csviz.readers.raw_table import RawColumn, RawTable
from csviz.runtime.reading.cells import LARGEST_NUMBER, MISSING_IN_TEXT, truth_value

RowLocator = Callable[[int], str]  # takes a row's position, and returns its place in its file, such as "line 12"

_MAX_FRACTIONAL_CLASSES = 20
_LEADING_ZERO_OR_LONG = re.compile(r"0...|.{16}")
# A spreadsheet's numbers for the first day of 1990 and the last of 2035.
_MIN_DAY_NUMBER = 32_874
_MAX_DAY_NUMBER = 49_674


def holds_numbers(column: RawColumn) -> bool:
    """Return whether a column is numbers, perhaps with typing mistakes.

    Text is not, nor are codes such as 00123, nor grades such as 1, 2, 3+.
    """
    if column.texts is None:
        return True
    numbers = column.numbers[~np.isnan(column.numbers)]
    word_codes = column.texts.codes[column.is_word]
    if len(numbers) <= len(word_codes):
        is_empty = not len(word_codes) and column.texts.among(MISSING_IN_TEXT).all()
        return bool(is_empty)
    sample = [text.strip() for text in column.texts.distinct[:1000] if text.strip()]
    if all(map(str.isdigit, sample)) and any(map(_LEADING_ZERO_OR_LONG.match, sample)):
        return False
    has_repeated_word = len(word_codes) > 0 and np.bincount(word_codes).max() >= max(3, 0.01 * len(numbers))
    are_grades = has_repeated_word and len(np.unique(numbers[:5000])) <= 10
    return not are_grades


def is_flag(values: Floats) -> bool:
    """Return whether every value is 0, 1 or missing."""
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def read_as_numbers(name: str, column: RawColumn, locate: RowLocator, notes: list[str]) -> Column:
    """Return a column as numbers, with notes on the cells that are not. Among 0s and 1s, True is 1 and False is 0."""
    values = column.numbers
    if column.texts is not None and column.is_word.any() and is_flag(values):
        truths = np.array([truth_value(text) for text in column.texts.distinct], dtype=float)
        values = np.where(column.is_word, truths[column.texts.codes], values)

    text_rows = np.flatnonzero(column.is_word & np.isnan(values))
    if column.texts is not None and len(text_rows):
        example = shortened(column.texts.distinct[column.texts.codes[text_rows[0]]], 30)
        notes.append(
            f"{name!r} was read as numbers, and its {counted(len(text_rows), 'cell')} of other text as missing "
            f"({example!r} at {locate(text_rows[0])}). Correct the file, or make the column a category."
        )
    is_too_large = np.abs(values) > LARGEST_NUMBER
    if is_too_large.any():
        values = np.where(is_too_large, np.nan, values)
        rows = np.flatnonzero(is_too_large)
        notes.append(
            f"{name!r} has {counted(len(rows), 'infinite or enormous value')} ({locate(rows[0])}), read as missing."
        )
    if _may_be_day_numbers(values):
        notes.append(f"{name!r} may hold dates, as a spreadsheet's day numbers. If so, it is best ignored.")
    return Column(name, values)


def _may_be_day_numbers(values: Floats) -> bool:
    """Return whether the values are whole numbers in the range of recent dates. Round ones are more likely money."""
    first_values = values[:1000]  # these rule out most columns quickly
    if not _MIN_DAY_NUMBER <= np.fmin.reduce(first_values) <= np.fmax.reduce(first_values) <= _MAX_DAY_NUMBER:
        return False
    known = values[~np.isnan(values)]
    are_in_range = known.min() >= _MIN_DAY_NUMBER and known.max() <= _MAX_DAY_NUMBER
    return bool(are_in_range and not (known % 1).any() and (known % 10).any())


def far_value_notes(columns: Sequence[Column], is_kept: Bools, locate: RowLocator) -> list[str]:
    """Return one note on the extreme outliers among the rows where `is_kept`, (n_rows,), or none if there are none."""
    outliers = []
    for column in columns:
        checkpoint()
        if column.categories is not None:
            continue
        row = largest_outlier_row(np.where(is_kept, column.values, np.nan))
        if row is not None:
            outliers.append(f"{format_number(column.values[row], 6)} in {column.name!r} ({locate(row)})")
    if not outliers:
        return []
    more = f", and values in {counted(len(outliers) - 3, 'more column')}" if len(outliers) > 3 else ""
    return [f"Far from all the rest, and perhaps mistyped: {', '.join(outliers[:3])}{more}."]


def read_labels(name: str, column: RawColumn, read_as_categories: Callable[[str], Column]) -> Column:
    """Return the label column, as `read_as_categories(name)` reads it. Raise `InputError` if it is not classes."""
    over_limit = f", and the limit is {MAX_CLASSES} classes"
    n_distinct = len(np.unique(column.numbers)) if column.texts is None else len(column.texts.distinct)
    if n_distinct > 20 * MAX_CLASSES:  # more than merging spellings could bring within the limit
        raise _too_many_classes(name, n_distinct, over_limit)
    labels = read_as_categories(name)
    n_classes = len(labels.categories or ())
    if n_classes > MAX_CLASSES:
        raise _too_many_classes(name, n_classes, over_limit)
    if n_classes > _MAX_FRACTIONAL_CLASSES and (column.numbers[np.isfinite(column.numbers)] % 1).any():
        raise _too_many_classes(name, n_classes, " with fractions, so it is a measurement and not a class")
    return labels


def _too_many_classes(name: str, n_values: int, reason: str) -> InputError:
    """Return the error for a label column with too many distinct values."""
    return InputError(
        f"The label {name!r} has {n_values:,} different values{reason}. "
        "Choose another column as the label, or group its values into classes."
    )


def note_unlabelled(labels: Column, locate: RowLocator, notes: list[str]) -> None:
    """Add a note on the rows that have no label, if there are any."""
    rows = np.flatnonzero(np.isnan(labels.values))
    if len(rows):
        prefix = "first at " if len(rows) > 1 else ""
        notes.append(f"Left out {counted(len(rows), 'row')} with no label ({prefix}{locate(rows[0])}).")


def check_labelled(labels: Column, training: RawTable, test: RawTable | None) -> None:
    """Raise `InputError` if either file has no label, or if the two have no class in common.

    `labels` holds the training file's rows and then the test file's.
    """
    n_training_rows = len(training.lines)
    training_classes = _classes_in_file(labels, slice(n_training_rows), training.name)
    if test is None:
        return
    test_classes = _classes_in_file(labels, slice(n_training_rows, None), test.name)
    if set(training_classes).isdisjoint(test_classes):
        raise InputError(
            f"The labels of {test.name}, {listed(test_classes, 5)}, match none of the classes of {training.name}, "
            f"{listed(training_classes, 5)}. Spell them alike in both files."
        )


def _classes_in_file(labels: Column, rows: slice, file_name: str) -> list[str]:
    """Return the classes that occur in one file's `rows`. Raise `InputError` if none does."""
    values = labels.values[rows]
    classes = labels.categories or ()
    present = [classes[int(position)] for position in np.unique(values[~np.isnan(values)])]
    if not present:
        raise InputError(f"{file_name} has no row with a label in {labels.name!r}. Choose another label.")
    return present
