"""Labelled rows, ready to train on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints, fingerprint
from csviz.common.cache import HasCache
from csviz.common.errors import InputError
from csviz.common.records import require
from csviz.common.text import format_number, listed
from csviz.runtime.reading.dates import read_dates, shows_month_first


@dataclass(frozen=True, eq=False)
class Column:
    """Numbers, or where there are `categories`, positions among them. NaN is a missing cell."""

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    is_date: bool = False  # the categories are dates, of which a model sees the hour, the weekday and the month
    is_tentative: bool = False  # it may be a mere id or date, so a model uses it only if it bears on the class

    @cached_property
    def position_of(self) -> dict[str, int]:
        """Each category's position, by its name."""
        return {name: position for position, name in enumerate(self.categories or ())}

    def moments(self, values: Floats) -> Floats:
        """Convert values of a column of dates to seconds from 1970. A blank, or a text that is no date, is NaN."""
        return self._moments[np.nan_to_num(values, nan=-1).astype(np.intp)]

    @cached_property
    def _moments(self) -> Floats:
        texts = self.categories or ()
        return np.append(read_dates(texts, shows_month_first(texts)), np.nan)

    def text(self, row: int) -> str:
        value = self.values[row]
        if np.isnan(value):
            return ""
        return f"{value:.12g}" if self.categories is None else self.categories[int(value)]

    def brief(self, row: int) -> str:
        """As `text`, but a fraction is rounded."""
        text = self.text(row)
        return format_number(self.values[row], 5).replace(",", "") if self.categories is None and "." in text else text


@dataclass(frozen=True)
class Recipe:
    """How generated data is made. The same recipe always gives the same rows."""

    generator: str = "mixtures"
    rows_per_class: int = 256  # on average, before the split
    classes: int = 4
    overlap: float = 0.5  # from 0 to 1
    imbalance: float = 1.0  # the commonest class's rows over the rarest's
    seed: int = 0
    fresh_rows: int = 0  # drawn besides, to test on; then all the others are for training


@dataclass(frozen=True)
class ReadOptions:
    """What a person has said about a file. Whatever is left unsaid is guessed.

    A column is a name from the header or, failing that, its position from 1, as text.
    """

    label: str | None = None
    ignore: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()  # used as numbers, whatever the guess
    categorical: tuple[str, ...] = ()  # used as categories, whatever the guess
    sheet: str | None = None
    separator: str | None = None  # " " is any run of spaces
    header_row: int | None = None  # its line or row number from 1; 0 for none
    decimal: str | None = None  # "." or ","
    encoding: str | None = None
    as_written: tuple[str, ...] = ()  # no spellings are merged, and only an empty cell is missing
    merge: tuple[str, ...] = ()  # spellings that are alike are merged, and words such as NA are missing
    month_first: tuple[str, ...] = ()  # 02/01/2024 is in February
    current: str | None = None  # the column of the decisions made today
    weight: str | None = None  # the column of how many cases each row stands for
    missing: tuple[str, ...] = ()  # codes for a missing cell, as COLUMN=VALUE; with no value, none is guessed there


@dataclass(frozen=True)
class Notation:
    """How a training file wrote its cells. A new row's cell that can be read in two ways is read in this one."""

    decimal: Literal[".", ","] | None = "."  # None in a file that was saved before the notation was recorded
    column_decimals: Mapping[str, Literal[".", ","]] = field(default_factory=dict)  # where a column's mark differs
    month_first: tuple[str, ...] = ()  # the columns in which 02/01/2024 is in February
    flags: tuple[str, ...] | None = None  # the numeric columns that hold only 0 and 1; None if that is not known
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by column, the codes for a missing cell
    units: Mapping[str, str] = field(default_factory=dict)  # by column, the unit that follows its numbers, as in 4.6 cm
    fills_blanks: bool = False  # a blank score or cost column takes its training value, as in version 1 and 2 models


@dataclass(frozen=True)
class Source:
    """The files that a data set was read from, and how."""

    path: str
    options: ReadOptions = ReadOptions()
    test_path: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset(HasCache):
    """An immutable value: its arrays are never written to. Edits make a new one."""

    name: str
    columns: tuple[Column, ...]  # all but the label; those not among `features` can still give costs, groups or ids
    features: tuple[str, ...]  # the columns that models see
    label: str
    classes: tuple[str, ...]  # in the order shown; a class may have no rows
    y: Ints  # positions among `classes`
    row_ids: Ints  # each row's number from 1 in its source; edits keep them, so that the split holds still
    test_rows: int = 0  # how many rows at the end are set apart for testing: another file's, or fresh ones
    origin: Recipe | Source | None = None  # None once the rows have been changed by hand, or were pasted
    declared_classes: tuple[str, ...] = ()  # the file's own order, which Weka's cost files rely on
    notes: tuple[str, ...] = ()  # what the reader merged, dropped, retyped or guessed
    current: str | None = None  # the column of the decisions made today, which is never a feature
    # Rows left out for want of a label, by their word in that column.
    unlabelled: Mapping[str, int] = field(default_factory=dict)
    weight: str | None = None  # the column of how many cases each row stands for, which is never a feature
    from_counts: bool = False  # the rows are the cases of a table of counts, so equal rows are not copies
    notation: Notation = field(default_factory=Notation)

    def __len__(self) -> int:
        return len(self.y)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Dataset):
            return NotImplemented
        return self is other or (self.key, self.name, self.origin) == (other.key, other.name, other.origin)

    def __hash__(self) -> int:
        return hash(self.key)

    @cached_property
    def rows_key(self) -> str:
        """The same for the same rows and labels, whichever columns are used and whatever the classes are called."""
        return fingerprint(self.y, self.row_ids, self.test_rows, *(column.values for column in self.columns))

    @cached_property
    def key(self) -> str:
        """The same for data sets that train alike."""
        names = [(column.name, column.categories, column.is_date, column.is_tentative) for column in self.columns]
        today = () if self.current is None else (self.current, sorted(self.unlabelled.items()))
        weighting = (self.weight, self.from_counts)
        parts = (self.rows_key, names, self.features, self.label, self.classes, *today, *weighting)
        return fingerprint(*parts, repr(self.notation))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def X(self) -> Floats:
        """The features as stored, (rows, features): categories are positions, and missing cells are NaN."""
        return np.array([column.values for column in self.feature_columns]).reshape(len(self.features), len(self)).T

    @property
    def is_drawn(self) -> bool:
        """Return whether the rows are generated or painted points, and not a table that a person brought."""
        return not isinstance(self.origin, Source) and set(self.features) <= {"x1", "x2"}

    @property
    def fresh_rows(self) -> int:
        """How many rows at the end were generated only to be tested on."""
        return self.test_rows if isinstance(self.origin, Recipe) else 0

    @property
    def source_rows(self) -> int:
        """Return how many rows were read. A table of counts has fewer than the cases that it is expanded into."""
        return len(np.unique(self.row_ids)) if self.from_counts else len(self)

    @property
    def own_rows(self) -> int:
        """How many rows come before the fresh ones."""
        return len(self) - self.fresh_rows

    @property
    def feature_columns(self) -> tuple[Column, ...]:
        return tuple(self.column(name) for name in self.features)

    @property
    def class_counts(self) -> Ints:
        return np.bincount(self.y, minlength=len(self.classes))

    @cached_property
    def case_weights(self) -> Floats:
        """Return how many cases each row stands for, shape (rows,). A row that was added by hand is one case."""
        if self.weight is None:
            return np.ones(len(self))
        return np.nan_to_num(self.column(self.weight).values, nan=1.0)

    @property
    def class_cases(self) -> Floats:
        """Return how many cases of each class the rows stand for, shape (classes,)."""
        return np.bincount(self.y, self.case_weights, minlength=len(self.classes))

    @property
    def labels(self) -> NDArray[Any]:
        """Each row's class by name."""
        return np.array(self.classes, dtype=object)[self.y]

    def table(self) -> dict[str, NDArray[Any]]:
        """Every column but the label, by name: numbers with NaN for a missing cell, or texts with None."""
        return {
            column.name: column.values
            if column.categories is None
            else np.array([*column.categories, None], dtype=object)[np.nan_to_num(column.values, nan=-1).astype(int)]
            for column in self.columns
        }

    def column(self, name: str) -> Column:
        if name not in self._by_name:
            raise InputError(f"The data has no column {name!r}. It has {listed(self._by_name)}.")
        return self._by_name[name]

    def with_features(self, names: Sequence[str]) -> Dataset:
        if not names:
            raise InputError("At least one column must be a feature.")
        if self.current in names:
            raise InputError(f"{self.current!r} holds today's decisions, so it cannot be a feature.")
        if self.weight in names:
            raise InputError(f"{self.weight!r} holds the rows' weights, so it cannot be a feature.")
        return replace(self, features=tuple(self.column(name).name for name in names))

    def check(self) -> None:
        """Refuse a stored data set whose weights could not have come from a reader."""
        if self.weight is not None:
            column = self.column(self.weight)
            is_valid = column.categories is None and self.weight not in self.features and (self.case_weights > 0).all()
            require(is_valid, f"the weights in {self.weight!r} are not all numbers above zero.")

    def with_current(self, name: str) -> Dataset:
        if name == self.current:
            return self
        marked = replace(self, current=self.column(name).name, unlabelled={})
        return marked.with_features([feature for feature in self.features if feature != name])

    def with_classes(self, classes: Sequence[str]) -> Dataset:
        """The same rows under another order of the classes, or with more of them."""
        if tuple(classes) == self.classes:
            return self
        moved = np.array([list(classes).index(name) for name in self.classes], dtype=np.intp)
        return replace(self, classes=tuple(classes), y=moved[self.y])
