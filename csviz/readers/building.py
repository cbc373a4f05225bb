"""Building a `Dataset` from a raw table whose columns have their roles, with a note on every guess."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Bools
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.progress import checkpoint
from csviz.common.text import counted, format_count, listed, shortened
from csviz.data.dataset import Column, Dataset
from csviz.data.dates import shows_month_first, two_way_date
from csviz.data.weights import expand_counts, is_count_table
from csviz.readers.column_types import (
    RowLocator,
    check_labelled,
    far_value_notes,
    is_flag,
    note_unlabelled,
    read_as_numbers,
    read_labels,
)
from csviz.readers.missing_codes import NO_CODE, guess_codes
from csviz.readers.raw_table import RawColumn, RawTable
from csviz.readers.roles import FEATURE_ROLES, ColumnUse
from csviz.readers.second_file import match_test_columns
from csviz.readers.spellings import CategoryReader, Doubt, clean_values
from csviz.runtime.reading.cells import match_names
from csviz.runtime.reading.columns import Notation


def build_dataset(
    raw: RawTable, uses: dict[str, ColumnUse], test: RawTable | None = None, doubts: dict[str, Doubt] | None = None
) -> Dataset:
    """Return the labelled rows of `raw`, and then those of `test`, as a data set.

    `doubts` is filled with the columns whose texts might be read another way, even if the table is refused.
    """
    doubts = {} if doubts is None else doubts
    if test is not None:
        uses = _ignore_features_not_in_test(uses, match_test_columns(raw, test))
    label, features = _find_label_and_features(raw, uses)
    reader = _ColumnReader(raw, test, uses, doubts)
    notes = reader.notes

    labels = read_labels(label, reader.raw_columns[label], reader.read_as_categories)
    note_unlabelled(labels, reader.locate, notes)
    check_labelled(labels, raw, test)
    is_kept = ~np.isnan(labels.values)

    columns = reader.read_all_but(label)
    notes += far_value_notes(
        [column for column in columns if uses[column.name].role in FEATURE_ROLES], is_kept, reader.locate
    )
    notes += _ambiguous_date_notes(columns, doubts)
    current = next((column for column in columns if uses[column.name].role == "current"), None)
    unlabelled = {} if current is None else _count_unlabelled_decisions(current, is_kept)
    weight = next((column for column in columns if uses[column.name].role == "weight"), None)
    if weight is not None:
        is_kept = _rows_with_cases(weight, is_kept, len(raw.lines), reader.locate, notes)
    if not is_kept.all():
        columns = [replace(column, values=column.values[is_kept]) for column in columns]
    notes += _missing_cell_notes([column for column in columns if uses[column.name].role in FEATURE_ROLES])

    data = Dataset(
        name=raw.name,
        columns=tuple(columns),
        features=features,
        label=label,
        classes=labels.categories or (),
        y=labels.values[is_kept].astype(np.intp),
        row_ids=np.flatnonzero(is_kept) + 1,
        test_rows=int(is_kept[len(raw.lines) :].sum()),
        declared_classes=tuple(clean_values(uses[label].declared.values)),
        notes=tuple(dict.fromkeys(notes)),
        current=None if current is None else current.name,
        unlabelled=unlabelled,
        weight=None if weight is None else weight.name,
        notation=replace(_find_notation(raw, uses, columns), missing=reader.missing_codes, units=reader.units),
    )
    return data if weight is None else _apply_weights(data)


class _ColumnReader:
    """Converts the raw columns of a training file, followed by those of a test file, to numbers and categories.

    Attributes
    ----------
    raw_columns
        The cells of both files, with the codes for a missing value blanked.
    notes
        The notes so far, starting with those made while the files were read.
    missing_codes, units
        By column, as in `Notation`.
    """

    def __init__(
        self, raw: RawTable, test: RawTable | None, uses: dict[str, ColumnUse], doubts: dict[str, Doubt]
    ) -> None:
        self._raw = raw
        self._test = test
        self._uses = uses
        self._doubts = doubts
        raw_columns = raw.columns if test is None else _append_test_rows(raw, test, uses)
        self._declared_in_test = {} if test is None else _declared_values_in_test(raw, test)
        self.notes = [*raw.table.notes, *_notes_on_guesses(raw, uses)]
        if test is not None:
            self.notes += [f"{test.name}: {note}" for note in test.table.notes]

        self.missing_codes = _find_missing_codes(raw, raw_columns, uses, self.notes, doubts)
        self.raw_columns = {
            name: column.without_codes(self.missing_codes.get(name, ())) for name, column in raw_columns.items()
        }
        self.units = {
            name: column.unit for name, column in self.raw_columns.items() if uses[name].numeric and column.unit
        }
        for name, unit in self.units.items():
            if uses[name].role in FEATURE_ROLES:
                self.notes.append(f"{name!r} was read as numbers, in {unit}.")

        numeric = [position for position, name in enumerate(raw.table.names) if name in uses and uses[name].numeric]
        numeric_cells = {row.cells[position].strip().lower() for row in raw.table.head for position in numeric}
        self._category_reader = CategoryReader(self.notes, len(raw.lines), numeric_cells, doubts)

    def locate(self, row: int) -> str:
        """Return a row's place for a message. The file is named only if it is the test file."""
        n_training_rows = len(self._raw.lines)
        if self._test is None or row < n_training_rows:
            return f"{self._raw.table.notes.place} {self._raw.lines[row]:,}"
        return self._test.table.notes.locate(self._test.lines[row - n_training_rows])

    def read_all_but(self, label: str) -> list[Column]:
        """Return every column except the label, ignored ones too."""
        columns = []
        for name, use in self._uses.items():
            checkpoint()
            if use.numeric:
                notes = [] if use.role == "ignored" else self.notes
                columns.append(read_as_numbers(name, self.raw_columns[name], self.locate, notes))
            elif name != label:
                column = self.read_as_categories(name)
                columns.append(replace(column, is_date=use.role == "date", is_tentative=use.is_tentative))
        self.notes += self._category_reader.missing_word_notes()
        return columns

    def read_as_categories(self, name: str) -> Column:
        """Return a column as categories. Raise `InputError` for one that its file's header does not declare."""
        use = self._uses[name]
        column = self._category_reader.read(name, self.raw_columns[name].as_texts(), use)
        if use.role != "ignored" and use.text_mode != "as_written":
            n_training_rows = len(self._raw.lines)
            self._check_declared(column, use.declared.values, slice(0, n_training_rows))
            self._check_declared(column, self._declared_in_test.get(name, ()), slice(n_training_rows, None))
        return column

    def _check_declared(self, column: Column, declared: Sequence[str], rows: slice) -> None:
        """Raise `InputError` if one file declares a column's values, and its `rows` hold another."""
        if not declared:
            return
        matches = match_names(column.categories or (), declared)
        undeclared = [category for category, match in enumerate(matches) if match is None]
        bad_rows = rows.start + np.flatnonzero(np.isin(column.values[rows], undeclared))
        if len(bad_rows):
            self._doubts[column.name] = "spelling"  # so that the preview offers the way out that the message names
            value = shortened(column.text(bad_rows[0]), 30)
            raise InputError(
                f"{column.name!r} has the value {value!r} ({self.locate(bad_rows[0])}), but the header "
                f"declares only {listed(declared)}. Correct one of them, or read the column as written (--as-written)."
            )


def _find_label_and_features(raw: RawTable, uses: dict[str, ColumnUse]) -> tuple[str, tuple[str, ...]]:
    """Return the names of the label and of the features. Raise `InputError` if either is lacking."""
    if len(uses) < 2:
        raise InputError(
            f"{raw.name} seems to have {counted(len(uses), 'column')}, and a label and a feature need two. "
            "If it has more, set the separator."
        )
    label = next((name for name, use in uses.items() if use.role == "label"), None)
    if label is None:
        raise InputError(
            f"No column of {raw.name} looks like a label, which names each row's class and has at most {MAX_CLASSES} "
            f"different values. Choose the label among {listed(uses)}, or add one."
        )
    features = tuple(name for name, use in uses.items() if use.role in FEATURE_ROLES)
    if not features:
        reasons = [
            f"{name!r} is ignored because {use.reason}" for name, use in uses.items() if name != label and use.reason
        ]
        explanation = f" ({'; '.join(reasons[:3])})" if reasons else ""
        raise InputError(
            f"{raw.name} has no column left as a feature{explanation}. Mark one as numbers or as categories."
        )
    return label, features


def _find_missing_codes(
    raw: RawTable, columns: dict[str, RawColumn], uses: dict[str, ColumnUse], notes: list[str], doubts: dict[str, Doubt]
) -> dict[str, tuple[str, ...]]:
    """Return each column's codes for a missing value: those declared, and those that the cells show.

    `columns` holds the cells of `raw` and of any test file. `NO_CODE` is kept, so that none is guessed in scoring.
    """
    codes = {}
    guessed = {}
    for name, use in uses.items():
        checkpoint()
        declared = raw.codes.get(name, ())
        likely_codes = guess_codes(columns[name].numbers) if use.role == "number" else ()
        if likely_codes:
            doubts[name] = "codes"
            if NO_CODE not in declared:
                guessed[name] = likely_codes
        column_codes = tuple(declared) + guessed.get(name, ())
        if column_codes:
            codes[name] = column_codes
    if guessed:
        places = [f"{' and '.join(column_codes)} in {name!r}" for name, column_codes in guessed.items()]
        more = f"; and codes in {counted(len(places) - 5, 'more column')}" if len(places) > 5 else ""
        notes.append(
            f"Read as missing, being a usual code and far from the real values: {'; '.join(places[:5])}{more}. "
            f'To keep it as a number, declare no code (--missing "{next(iter(guessed))}=").'
        )
    return codes


def _find_notation(raw: RawTable, uses: dict[str, ColumnUse], columns: list[Column]) -> Notation:
    """Return how the training file wrote its numbers, dates and flags, for reading new rows in the same way."""
    file_decimal = raw.table.settings.decimal or "."
    column_decimals: dict[str, Any] = {}
    month_first = []
    flags = []
    for column in columns:
        if column.categories is not None:
            if uses[column.name].text_mode == "month_first" or shows_month_first(column.categories):
                month_first.append(column.name)
            continue
        if raw.columns[column.name].decimal != file_decimal:
            column_decimals[column.name] = raw.columns[column.name].decimal
        if is_flag(column.values):
            flags.append(column.name)
    decimal: Any = "," if file_decimal == "," or _implies_decimal_comma(raw, columns) else "."
    return Notation(decimal, column_decimals, tuple(month_first), tuple(flags))


def _implies_decimal_comma(raw: RawTable, columns: list[Column]) -> bool:
    """Return whether the file has semicolons between its cells, and no number in it shows a decimal mark."""
    if raw.table.settings.separator != ";":
        return False
    numeric = [column for column in columns if column.categories is None]
    positions = [raw.table.names.index(column.name) for column in numeric]
    first_cells = (row.cells[position] for row in raw.table.head for position in positions)
    has_marks = any("." in cell or "," in cell for cell in first_cells)
    return not has_marks and not any((column.values % 1 > 0).any() for column in numeric)


def _count_unlabelled_decisions(current: Column, is_labelled: Bools) -> dict[str, int]:
    """Return how many rows without a label have each of today's decisions."""
    decisions = current.categories or ()
    if len(decisions) > MAX_CLASSES:
        raise InputError(f"{current.name!r} has {len(decisions):,} different values, too many to be today's decisions.")
    values = current.values[~is_labelled]
    positions, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    return {decisions[int(position)]: int(count) for position, count in zip(positions, counts, strict=True)}


# Weights


def _rows_with_cases(
    weight: Column, is_labelled: Bools, n_training_rows: int, locate: RowLocator, notes: list[str]
) -> Bools:
    """Return which labelled rows stand for any case, and refuse a weight that is missing, negative or not a number."""
    if weight.categories is not None:
        raise InputError(f"{weight.name!r} is read as text, so it cannot hold weights.")
    invalid_rows = np.flatnonzero(is_labelled & ~(weight.values >= 0))
    if len(invalid_rows):
        problem = "a negative number" if weight.values[invalid_rows[0]] < 0 else "no number"
        raise InputError(
            f"The weight {weight.name!r} has {problem} at {locate(invalid_rows[0])}. "
            "Every row needs a weight of 0 or more: how many cases it stands for."
        )
    is_kept = is_labelled & (weight.values > 0)
    for is_kept_in_file in np.split(is_kept, [n_training_rows]):
        if len(is_kept_in_file) and not is_kept_in_file.any():
            raise InputError(f"The weight {weight.name!r} is 0 in every row of a file, so its rows stand for nothing.")
    n_dropped = int(is_labelled.sum() - is_kept.sum())
    if n_dropped:
        notes.append(f"Left out {counted(n_dropped, 'row')} with a weight of 0.")
    return is_kept


def _apply_weights(data: Dataset) -> Dataset:
    """Return a table of counts as its cases, or a weighted sample as it is, with a note that says which it was."""
    cases = format_count(data.case_weights.sum())
    summary = f"By {data.weight!r}, the {counted(len(data), 'row')} stand for {cases} cases."
    if is_count_table(data):
        note = f"{summary} They are a table of counts, so the cases are split and judged one by one."
        data = expand_counts(data)
    else:
        note = f"{summary} They are taken as a sample: each is held out whole, and is one observation in an interval."
    return replace(data, notes=(*data.notes, note))


# The test file


def _ignore_features_not_in_test(uses: dict[str, ColumnUse], in_test_file: Collection[str]) -> dict[str, ColumnUse]:
    """Return the uses, with the tentative features that the test file lacks ignored."""
    absent = [name for name, use in uses.items() if use.is_tentative and name not in in_test_file]
    return uses | {name: replace(uses[name], role="ignored", reason="the test file lacks it") for name in absent}


def _append_test_rows(raw: RawTable, test: RawTable, uses: dict[str, ColumnUse]) -> dict[str, RawColumn]:
    """Return each training column followed by the test file's. Raise `InputError` if that lacks a column in use."""
    n_rows = len(test.lines)
    test_columns = {}
    for name, use in uses.items():
        # A file that declares its own weights says, by declaring none, that each row is one case.
        if use.declared.role == "weight" and not use.is_given:
            test_columns[name] = RawColumn(np.ones(n_rows))
    for name, test_name in match_test_columns(raw, test).items():
        test_columns[name] = test.columns[test_name]

    absent = [name for name, use in uses.items() if name not in test_columns and use.role != "ignored"]
    if absent and not test.table.omits_zeros:
        raise InputError(f"{test.name} lacks the column {listed(absent)} of {raw.name}. It has {listed(test.columns)}.")
    filler = RawColumn(np.full(n_rows, 0.0 if test.table.omits_zeros else np.nan))
    return {name: column.concatenate(test_columns.get(name, filler)) for name, column in raw.columns.items()}


def _declared_values_in_test(raw: RawTable, test: RawTable) -> dict[str, tuple[str, ...]]:
    """Return the values that the test file declares for each column, by the column's name in the training file."""
    declared = {test.table.names[position]: column.values for position, column in test.table.declared.items()}
    return {name: declared.get(test_name, ()) for name, test_name in match_test_columns(raw, test).items()}


# Notes


def _notes_on_guesses(raw: RawTable, uses: dict[str, ColumnUse]) -> Iterator[str]:
    """Yield the notes on the roles that were guessed, and on the columns that were renamed."""
    names_by_guess = defaultdict(list)
    for name, use in uses.items():
        if use.reason:
            names_by_guess[use.role, use.reason].append(name)
    for (role, reason), names in names_by_guess.items():
        if role == "label":
            yield f"The label was guessed to be {listed(names)}."
        else:
            outcome = "Ignored" if role == "ignored" else "Read as categories:"
            yield f"{outcome} {listed(names)}, {'as' if len(names) == 1 else 'each as'} {reason}."

    if dates := [name for name, use in uses.items() if use.role == "date"]:
        yield f"Of the dates in {listed(dates)}, a model can use only what recurs: the hour, the weekday and the month."
    renamed = []
    for written, name in zip(raw.table.header, raw.table.names, strict=True):
        if written.strip() and name.startswith(f"{written.strip()} ("):
            renamed.append(name)
    if renamed:
        yield f"Repeated column names were numbered: {listed(renamed)}."


def _ambiguous_date_notes(columns: list[Column], doubts: dict[str, Doubt]) -> Iterator[str]:
    """Yield a note on each column whose dates could have the day or the month first, and add it to `doubts`."""
    for column in columns:
        if example := two_way_date(column.categories or (), by_order_alone=not column.is_date):
            doubts[column.name] = "dates"
            yield (
                f"The dates in {column.name!r}, such as {example}, read both ways. The day is taken to come first. "
                "If the month does, say so (--month-first)."
            )


def _missing_cell_notes(features: list[Column]) -> list[str]:
    """Return one note on the features' missing cells, or none if there are none."""
    counts = {column.name: int(np.isnan(column.values).sum()) for column in features}
    n_missing = sum(counts.values())
    if not n_missing:
        return []
    names = listed((name for name, count in counts.items() if count), 5)
    return [f"{counted(n_missing, 'missing cell')} in {names}. The model can learn what a blank says."]
