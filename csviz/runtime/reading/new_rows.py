"""Reading rows that a model has not seen, in the way that its training rows were read.

Each row is read by itself: no cell of another row affects its values, or whether it can be decided. The command line,
the window, `TableModel.predict` and exported Python all read through `RowReader`.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.runtime.arrays import Bools, Floats
from csviz.runtime.errors import InputError
from csviz.runtime.formula import Formula, evaluate_postfix
from csviz.runtime.reading.cells import (
    LARGEST_NUMBER,
    MISSING_IN_TEXT,
    are_codes,
    is_missing,
    is_total,
    match_names,
    name_key,
    read_numbers,
    truth_value,
    without_unit,
)
from csviz.runtime.reading.columns import Notation, Texts
from csviz.runtime.reading.dates import month_first_as_iso, read_dates
from csviz.runtime.reading.encoding import UNSEEN, Input
from csviz.runtime.reading.labels import label_name
from csviz.runtime.text import listed, shortened

TOTALS_ROW = "a row of totals"
EMPTY_ROW = "no values"

LIKELY_CODES = [1.0 - 10.0**digits for digits in range(4, 13)]  # -9999, -99999 and so on
_MIN_CODE_RATIO = 100  # of such a number to the column's training median, for it not to be a measurement

RawColumn = Floats | Texts  # a column as it was given: numbers that need no reading, or text


@dataclass(frozen=True)
class ReadColumn:
    """One column in stored form, with the cells that could not be read."""

    values: Floats  # (rows,); NaN where a cell is blank or unreadable
    faults: Mapping[int, str]  # what is wrong with each unreadable cell, by its row


@dataclass(frozen=True)
class NewRows:
    """Rows as a model takes them."""

    stored: Floats  # (rows, inputs): numbers, or positions among the categories; NaN where a cell has no value
    problems: NDArray[Any]  # (rows,): why each row cannot be decided, or "" where it can
    is_unreadable: Bools  # (rows, inputs): the cells that are neither blank nor readable


@dataclass(frozen=True)
class RowReader:
    """Turns a model's columns into stored form, and finds the rows that must not be decided."""

    inputs: tuple[Input, ...]
    notation: Notation
    scores: tuple[str, ...] = ()  # the inputs that are another system's scores, which no row may lack
    row_costs: tuple[Formula, ...] = ()  # the costs that differ by row, for which every row needs a value
    decimal_is_sure: bool = False  # a person gave the mark, so a number that uses the other one is unreadable

    def read_table(self, X: Any, features: Sequence[str]) -> NewRows:
        """Read a DataFrame or a mapping by its column names, or a 2-D array with the `features` in order."""
        given = columns_by_name(X, features)
        absent = [feature.name for feature in self.inputs if feature.name.strip() not in given]
        if absent:
            raise InputError(f"The model needs the column {listed(absent)}, which the data lacks.")
        cells = {feature.name: _raw_column(given[feature.name.strip()], feature) for feature in self.inputs}
        lengths = {len(column) for column in cells.values()}
        if len(lengths) > 1:
            raise InputError("The columns must all have the same number of rows.")
        columns = [self.read_column(feature, cells[feature.name]) for feature in self.inputs]
        return self.rows(columns, _columns_from_the_left(X, given, lengths.pop()))

    def read_column(self, feature: Input, cells: RawColumn) -> ReadColumn:
        """Read the cells of one of the model's columns."""
        if isinstance(cells, Texts) and feature.name in self.notation.units:
            cells = Texts(cells.codes, list(without_unit(cells.distinct, self.notation.units[feature.name])))
        cells = self._without_codes(feature.name, cells)
        if feature.is_date:
            return self._read_dates(feature, cells)
        if not isinstance(cells, Texts):
            too_large = np.abs(cells) > LARGEST_NUMBER
            faults = {row: _too_large(feature.name, f"{cells[row]:g}") for row in np.flatnonzero(too_large).tolist()}
            return self._without_new_codes(feature, ReadColumn(np.where(too_large, np.nan, cells), faults))
        if feature.categories is not None:
            return ReadColumn(self._positions(feature, cells.distinct)[cells.codes], {})
        return self._without_new_codes(feature, self._read_numbers(feature, cells))

    def _without_new_codes(self, feature: Input, column: ReadColumn) -> ReadColumn:
        """Return a numeric column in which a code such as -9999999, which training did not have, is unreadable."""
        guesses_are_off = "" in self.notation.missing.get(feature.name, ())  # from `--missing COLUMN=`
        if guesses_are_off or self.notation.fills_blanks:
            return column
        is_code = column.values < -_MIN_CODE_RATIO * (abs(feature.fill) + 1)
        is_code[is_code] = np.isin(column.values[is_code], LIKELY_CODES)
        if not is_code.any():
            return column
        faults = {
            row: f"{feature.name!r} looks like a code for missing: {column.values[row]:.0f}"
            for row in np.flatnonzero(is_code).tolist()
        }
        return ReadColumn(np.where(is_code, np.nan, column.values), {**column.faults, **faults})

    def _read_numbers(self, feature: Input, cells: Texts) -> ReadColumn:
        """Read a numeric column that was given as text. In a column of flags, `yes` and `no` are 1 and 0."""
        texts = cells.distinct
        numbers = read_numbers(texts, self.decimal_of(feature.name), self.decimal_is_sure)
        faults_by_code = {}
        for code in np.flatnonzero(~(np.abs(numbers) <= LARGEST_NUMBER)).tolist():
            text = texts[code].strip()
            truth = truth_value(text) if self.is_flag(feature) else None
            if not np.isnan(numbers[code]):
                faults_by_code[code] = _too_large(feature.name, text)
            elif truth is None and not is_missing(text):
                faults_by_code[code] = f"{feature.name!r} is not a number: {shortened(text, 30)!r}"
            numbers[code] = np.nan if truth is None else truth
        return _expand_to_rows(cells, numbers, faults_by_code)

    def _without_codes(self, name: str, cells: RawColumn) -> RawColumn:
        """Return a column with blanks in place of its codes for a missing value."""
        codes = self.notation.missing.get(name)
        if not codes:
            return cells
        if not isinstance(cells, Texts):
            return np.where(are_codes((), cells, codes), np.nan, cells)
        numbers = read_numbers(cells.distinct, self.decimal_of(name), self.decimal_is_sure)
        is_code = are_codes(cells.distinct, numbers, codes)
        return Texts(cells.codes, ["" if coded else text for text, coded in zip(cells.distinct, is_code, strict=True)])

    def decimal_of(self, name: str) -> str:
        """Return the decimal mark for a number of this column that reads both ways, such as `1,250`."""
        return self.notation.column_decimals.get(name, self.notation.decimal or ".")

    def rows(self, columns: Sequence[ReadColumn], table: Iterable[RawColumn]) -> NewRows:
        """Join a read column for each of `inputs` into rows, and find each row's problem.

        `table` gives all the columns of the caller's table from the left, to tell a row of totals by its heading.
        """
        stored = np.array([column.values for column in columns]).T
        is_unreadable = np.zeros(stored.shape, dtype=bool)
        causes: dict[int, list[str]] = {}
        for position, column in enumerate(columns):
            is_unreadable[list(column.faults), position] = True
            for row, fault in column.faults.items():
                causes.setdefault(row, []).append(fault)
        is_blank = np.isnan(stored) & ~is_unreadable
        for row, cause in self._missing_scores_and_costs(stored, is_blank):
            causes.setdefault(row, []).append(cause)

        problems = np.full(len(stored), "", dtype=object)
        if not self.notation.fills_blanks:
            problems[is_blank.all(axis=1)] = EMPTY_ROW
        for row, found in causes.items():
            problems[row] = "; ".join(found)
        problems[self._totals_rows(stored, table)] = TOTALS_ROW
        return NewRows(stored, problems, is_unreadable)

    def by_name(self, stored: Floats) -> dict[str, Floats]:
        """Return the columns of `stored`, (rows, inputs), by their names."""
        return {feature.name: values for feature, values in zip(self.inputs, stored.T, strict=True)}

    def _read_dates(self, feature: Input, cells: RawColumn) -> ReadColumn:
        """Read a column of dates. One that reads both ways has its day and month in the training file's order."""
        if not isinstance(cells, Texts):
            cells = Texts.of([cell_text(cell) for cell in cells.tolist()])
        seconds = read_dates(cells.distinct, month_first=feature.name in self.notation.month_first)
        faults_by_code = {
            code: f"{feature.name!r} is not a date: {shortened(cells.distinct[code].strip(), 30)!r}"
            for code in np.flatnonzero(np.isnan(seconds)).tolist()
            if not is_missing(cells.distinct[code])
        }
        return _expand_to_rows(cells, seconds, faults_by_code)

    def _positions(self, feature: Input, texts: Sequence[str]) -> Floats:
        """Return each text's position among the feature's categories, as `category_positions` does."""
        categories = feature.categories or ()
        positions = category_positions(texts, categories)
        if feature.name in self.notation.month_first:  # training may have rewritten these dates as ISO
            unseen = np.flatnonzero(positions == UNSEEN).tolist()
            as_iso = [month_first_as_iso(texts[index].strip()) for index in unseen]
            positions[unseen] = category_positions(as_iso, categories)
        return positions

    def is_flag(self, feature: Input) -> bool:
        """Return whether a numeric column held only 0 and 1 in training, as far as the model can tell."""
        flags = self.notation.flags
        return 0 <= feature.fill <= 1 if flags is None else feature.name in flags

    def _missing_scores_and_costs(self, stored: Floats, is_blank: Bools) -> Iterator[tuple[int, str]]:
        """Yield each row that has no score or no cost, with the cause."""
        cost_columns = {name for formula in self.row_costs for name in formula.columns}
        for position, feature in enumerate(self.inputs):
            if feature.name in self.scores:
                cause = f"no score in {feature.name!r}"
            elif feature.name in cost_columns:
                cause = f"no value in {feature.name!r}, which the costs need"
            else:
                continue
            yield from ((row, cause) for row in np.flatnonzero(is_blank[:, position]).tolist())

        columns = self.by_name(stored)
        for formula in self.row_costs:
            has_values = ~np.isnan([columns[name] for name in formula.columns]).any(axis=0)
            divides_by_zero = np.isnan(evaluate_postfix(formula.steps, columns))
            for row in np.flatnonzero(has_values & np.isnan(formula.values(columns))).tolist():
                fault = "divides by zero" if divides_by_zero[row] else "is too large"
                yield row, f"the cost {shortened(str(formula), 60)!r} {fault}"

    def _totals_rows(self, stored: Floats, table: Iterable[RawColumn]) -> list[int]:
        """Return the rows whose first filled cell is a word such as `Total`, unless it may be an ordinary name."""
        is_category = np.array([feature.categories is not None for feature in self.inputs])
        known_words = {name_key(name) for feature in self.inputs for name in feature.categories or () if is_total(name)}
        found = []
        for row, word in _total_headings(table, len(stored)):
            has_gaps = np.isnan(stored[row]).any()
            has_known_category = (stored[row, is_category] >= 0).any()
            may_be_a_rating = word.lower().startswith(("mean", "average"))
            if name_key(word) not in known_words and (has_gaps or not (has_known_category or may_be_a_rating)):
                found.append(row)
        return found


def category_positions(texts: Sequence[str], categories: Sequence[str]) -> Floats:
    """Return each text's position among `categories`, as `match_names` finds it: NaN if missing, else `UNSEEN`."""
    exact = {name: position for position, name in enumerate(categories)}
    positions = np.array([exact.get(text, np.nan) for text in texts], dtype=float)
    others = np.flatnonzero(np.isnan(positions)).tolist()
    if others:
        positions[others] = np.array(match_names([texts[index] for index in others], categories), dtype=float)
    for index in np.flatnonzero(np.isnan(positions)).tolist():
        if name_key(texts[index]) not in MISSING_IN_TEXT:
            positions[index] = UNSEEN
    return positions


def columns_by_name(X: Any, features: Collection[str]) -> dict[str, Any]:
    """Return the columns of a DataFrame or a mapping, or of a 2-D array that has the `features` in order."""
    if hasattr(X, "keys"):
        return {str(name).strip(): X[name] for name in X}
    table = X if isinstance(X, np.ndarray) else np.array(X, dtype=object)
    if table.ndim != 2 or table.shape[1] != len(features):
        raise InputError(f"X must have a column for each of {listed(features)}; got shape {table.shape}.")
    return {name.strip(): column for name, column in zip(features, table.T, strict=True)}


def spread_over(answers: NDArray[Any], is_decided: Bools) -> NDArray[Any]:
    """Return the answers for the decided rows in their places among all rows. The rest get NaN, or None for a label."""
    answers = answers[: np.count_nonzero(is_decided)]
    if is_decided.all():
        return answers
    shape = (len(is_decided), *answers.shape[1:])
    spread = np.full(shape, np.nan) if answers.dtype.kind == "f" else np.full(shape, None)
    spread[is_decided] = answers
    return spread


def _expand_to_rows(cells: Texts, values: Floats, faults_by_code: Mapping[int, str]) -> ReadColumn:
    """Return the read column, given the value of each distinct text and the faults of the unreadable ones."""
    faulty_rows = np.flatnonzero(np.isin(cells.codes, list(faults_by_code))).tolist()
    return ReadColumn(values[cells.codes], {row: faults_by_code[cells.codes[row]] for row in faulty_rows})


def _too_large(name: str, text: str) -> str:
    """Return the fault of a cell that is infinite, or beyond what can be computed with."""
    return f"{name!r} is too large: {shortened(text, 30)}"


def _total_headings(table: Iterable[RawColumn], n_rows: int) -> Iterator[tuple[int, str]]:
    """Yield each row whose first filled cell is a word for a total, with that word."""
    is_blank_so_far = np.ones(n_rows, dtype=bool)
    for cells in table:
        if isinstance(cells, Texts):
            words = {code: cells.distinct[code].strip() for code in set(cells.codes[is_blank_so_far].tolist())}
            # Ids, numbers and dates end in a digit and have no space, which is far quicker to see than `is_total`.
            wordy = [code for code, word in words.items() if " " in word or not word[-1:].isdigit()]
            totals = [code for code in wordy if is_total(words[code])]
            for row in np.flatnonzero(is_blank_so_far & np.isin(cells.codes, totals)).tolist():
                yield row, words[cells.codes[row]]
            is_blank_so_far &= np.isin(cells.codes, [code for code in wordy if not words[code]])
        else:
            is_blank_so_far &= np.isnan(cells)
        if not is_blank_so_far.any():
            return


def _columns_from_the_left(X: Any, given: Mapping[str, Any], n_rows: int) -> Iterator[RawColumn]:
    """Yield a caller's columns in their order, after a DataFrame's row names if those are text."""
    if hasattr(X, "columns") and getattr(X, "index", None) is not None:
        row_names = cell_array(X.index)
        if row_names.shape == (n_rows,) and row_names.dtype.kind not in "biuf":
            yield Texts.of([name if isinstance(name, str) and is_total(name) else "" for name in row_names.tolist()])
    for values in given.values():
        cells = cell_array(values)
        if cells.shape != (n_rows,):
            continue
        if cells.dtype.kind in "biuf":
            yield cells.astype(float)
        else:
            yield Texts.of([cell_text(cell) for cell in cells.tolist()])


def _raw_column(values: Any, feature: Input) -> RawColumn:
    """Return a caller's column as numbers if the model reads it so and it holds nothing else, and otherwise as text."""
    cells = cell_array(values)
    if cells.ndim != 1:
        raise InputError(f"{feature.name!r} must be one column of values.")
    if not feature.is_number:
        return Texts.of([cell_text(cell) for cell in cells.tolist()])
    if cells.dtype.kind in "biuf":
        return cells.astype(float)
    return Texts.of([number_text(cell) for cell in cells.tolist()])


def cell_array(values: Any) -> NDArray[Any]:
    """Return a column as an array in which a list's cells keep their types, dates are text and durations seconds."""
    cells = np.asarray(values) if hasattr(values, "__array__") else np.array(values, dtype=object)
    if cells.dtype.kind == "M":
        return np.char.replace(cells.astype("datetime64[s]").astype(str), "T00:00:00", "")
    if cells.dtype.kind == "m":
        return cells / np.timedelta64(1, "s")
    return cells


def cell_text(cell: Any) -> str:
    """Return a cell of any type as text, which is empty for None, NaN and pandas' missing values."""
    if isinstance(cell, str):
        return cell
    is_nan = isinstance(cell, float | np.floating) and np.isnan(cell)
    if cell is None or is_nan or type(cell).__name__ in ("NAType", "NaTType"):
        return ""
    return label_name(cell)


def number_text(cell: Any) -> str:
    """Return a cell as text. A number is written so that it reads the same under either decimal mark."""
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    if isinstance(cell, Real | Decimal | np.bool_) and not isinstance(cell, int):
        return f"{float(cell):.17e}"
    return str(int(cell)) if isinstance(cell, int) else cell_text(cell)
