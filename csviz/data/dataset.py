"""Labelled rows as an immutable value, with a record of where they came from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints, fingerprint
from csviz.common.cache import HasCache
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.records import require
from csviz.common.text import format_number, listed
from csviz.data.dates import shows_month_first
from csviz.runtime.reading.columns import Notation
from csviz.runtime.reading.dates import read_dates


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a data set.

    `values` has shape (n_rows,). It holds numbers or, if there are `categories`, indices into them. NaN is missing.
    """

    name: str
    values: Floats
    categories: tuple[str, ...] | None = None
    is_date: bool = False  # the categories are dates, of which a model sees the hour, the weekday and the month
    is_tentative: bool = False  # it may be a mere id or date, so a model uses it only if it predicts the class

    @cached_property
    def position_of(self) -> dict[str, int]:
        """The index of each category, by its name."""
        return {name: index for index, name in enumerate(self.categories or ())}

    def moments(self, values: Floats) -> Floats:
        """Convert values of a column of dates to seconds from 1970. A blank, or a text that is no date, is NaN."""
        return self._moments[np.nan_to_num(values, nan=-1).astype(np.intp)]

    @cached_property
    def _moments(self) -> Floats:
        """The seconds from 1970 of each category, followed by NaN for a missing cell."""
        texts = self.categories or ()
        return np.append(read_dates(texts, shows_month_first(texts)), np.nan)

    def text(self, row: int) -> str:
        """Return a cell as text, which is empty if the cell is missing."""
        value = self.values[row]
        if np.isnan(value):
            return ""
        return f"{value:.12g}" if self.categories is None else self.categories[int(value)]

    def brief(self, row: int) -> str:
        """Return a cell as `text` does, but with a fractional number rounded to five digits."""
        text = self.text(row)
        if self.categories is None and "." in text:
            return format_number(self.values[row], 5).replace(",", "")
        return text


@dataclass(frozen=True)
class Recipe:
    """The settings of a data generator. The same recipe always gives the same rows."""

    generator: str = "mixtures"
    rows_per_class: int = 256  # on average, before the split
    classes: int = 4
    overlap: float = 0.5  # from 0 to 1
    imbalance: float = 1.0  # the commonest class's rows over the rarest's
    seed: int = 0
    fresh_rows: int = 0  # extra rows to test on; if there are any, all the others are for training


@dataclass(frozen=True)
class ReadOptions:
    """The user's instructions for reading a file. Whatever is not given is guessed.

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
class Source:
    """The files that a data set was read from, and how."""

    path: str
    options: ReadOptions = ReadOptions()
    test_path: str | None = None


@dataclass(frozen=True, eq=False)
class Dataset(HasCache):
    """A table of labelled rows. It is immutable: its arrays are never written to, and an edit makes a new one."""

    name: str
    columns: tuple[Column, ...]  # all but the label; those not among `features` can still give costs, groups or ids
    features: tuple[str, ...]  # the columns that models see
    label: str
    classes: tuple[str, ...]  # in the order shown; a class may have no rows
    y: Ints  # (n_rows,); indices into `classes`
    row_ids: Ints  # each row's number from 1 in its source; edits keep them, so that the split holds still
    test_rows: int = 0  # how many rows at the end are set apart for testing: another file's, or fresh ones
    origin: Recipe | Source | None = None  # None once the rows have been changed by hand, or were pasted
    declared_classes: tuple[str, ...] = ()  # the file's own order, which Weka's cost files rely on
    notes: tuple[str, ...] = ()  # what the reader merged, dropped, retyped or guessed
    current: str | None = None  # the column of the decisions made today, which is never a feature
    # How many rows were left out for having no label, by their value in the `current` column.
    unlabelled: Mapping[str, int] = field(default_factory=dict)
    weight: str | None = None  # the column of how many cases each row stands for, which is never a feature
    from_counts: bool = False  # the rows are the cases of a table of counts, so equal rows are not copies
    notation: Notation = field(default_factory=Notation)

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.y)

    def __eq__(self, other: object) -> bool:
        """Compare by content, name and origin."""
        if not isinstance(other, Dataset):
            return NotImplemented
        return self is other or (self.key, self.name, self.origin) == (other.key, other.name, other.origin)

    def __hash__(self) -> int:
        """Hash the content."""
        return hash(self.key)

    @cached_property
    def rows_key(self) -> str:
        """A digest of the rows and labels, which ignores the choice of features and the names of the classes."""
        return fingerprint(self.y, self.row_ids, self.test_rows, *(column.values for column in self.columns))

    @cached_property
    def key(self) -> str:
        """A digest that is the same for data sets on which training gives the same result."""
        names = [(column.name, column.categories, column.is_date, column.is_tentative) for column in self.columns]
        current = () if self.current is None else (self.current, sorted(self.unlabelled.items()))
        weighting = (self.weight, self.from_counts)
        parts = (self.rows_key, names, self.features, self.label, self.classes, *current, *weighting)
        return fingerprint(*parts, repr(self.notation))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        """The columns, by name."""
        return {column.name: column for column in self.columns}

    @cached_property
    def X(self) -> Floats:
        """The features, shape (n_rows, n_features). Categories are indices, and missing cells are NaN."""
        return np.array([column.values for column in self.feature_columns]).reshape(len(self.features), len(self)).T

    @property
    def is_drawn(self) -> bool:
        """Whether the rows are generated or painted points, and not the user's own table."""
        return not isinstance(self.origin, Source) and set(self.features) <= {"x1", "x2"}

    @property
    def fresh_rows(self) -> int:
        """The number of rows at the end that were generated only to be tested on."""
        return self.test_rows if isinstance(self.origin, Recipe) else 0

    @property
    def source_rows(self) -> int:
        """The number of rows that were read. A table of counts has fewer than the cases that it is expanded into."""
        return len(np.unique(self.row_ids)) if self.from_counts else len(self)

    @property
    def own_rows(self) -> int:
        """The number of rows that come before the fresh ones."""
        return len(self) - self.fresh_rows

    @property
    def feature_columns(self) -> tuple[Column, ...]:
        """The columns that models see, in the order of `features`."""
        return tuple(self.column(name) for name in self.features)

    @property
    def identifying_columns(self) -> tuple[Column, ...]:
        """Return the features by which rows are copies. A date or an id-like column, which may differ, is not one."""
        firm_columns = tuple(column for column in self.feature_columns if not column.is_tentative)
        return firm_columns or self.feature_columns

    @property
    def class_counts(self) -> Ints:
        """The number of rows of each class, shape (n_classes,)."""
        return np.bincount(self.y, minlength=len(self.classes))

    @cached_property
    def case_weights(self) -> Floats:
        """The number of cases that each row stands for, shape (n_rows,). A row added by hand is one case."""
        if self.weight is None:
            return np.ones(len(self))
        return np.nan_to_num(self.column(self.weight).values, nan=1.0)

    @property
    def class_cases(self) -> Floats:
        """The number of cases of each class that the rows stand for, shape (n_classes,)."""
        return np.bincount(self.y, self.case_weights, minlength=len(self.classes)).astype(float, copy=False)

    @property
    def labels(self) -> NDArray[Any]:
        """The name of each row's class, shape (n_rows,)."""
        return np.array(self.classes, dtype=object)[self.y]

    def table(self) -> dict[str, NDArray[Any]]:
        """Return every column but the label, by name: numbers with NaN for a missing cell, or texts with None."""
        table: dict[str, NDArray[Any]] = {}
        for column in self.columns:
            if column.categories is None:
                table[column.name] = column.values
            else:
                codes = np.nan_to_num(column.values, nan=-1).astype(int)
                table[column.name] = np.array([*column.categories, None], dtype=object)[codes]
        return table

    def column(self, name: str) -> Column:
        """Return the named column, or raise `InputError` if there is none."""
        if name not in self._by_name:
            raise InputError(f"The data has no column {name!r}. It has {listed(self._by_name)}.")
        return self._by_name[name]

    def with_features(self, names: Sequence[str]) -> Dataset:
        """Return the same rows with the named columns as the features."""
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
        """Return the same rows with the named column as today's decisions, and no longer as a feature."""
        if name == self.current:
            return self
        marked = replace(self, current=self.column(name).name, unlabelled={})
        return marked.with_features([feature for feature in self.features if feature != name])

    def with_classes(self, classes: Sequence[str]) -> Dataset:
        """Return the same rows with the classes in another order, or with more classes."""
        if tuple(classes) == self.classes:
            return self
        new_labels = np.array([list(classes).index(name) for name in self.classes], dtype=np.intp)
        return replace(self, classes=tuple(classes), y=new_labels[self.y])


def row_keys(columns: Iterable[Floats], n_rows: int) -> NDArray[np.uint64]:
    """Return a 64-bit hash of each row, shape (n_rows,), for finding copies. One missing cell equals another."""
    keys = np.zeros(n_rows, dtype=np.uint64)
    for values in columns:
        checkpoint()
        canonical = np.where(np.isnan(values), np.inf, values + 0.0)  # adding zero turns -0.0 into 0.0
        keys ^= canonical.view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):  # the multipliers of SplitMix64
            keys ^= keys >> np.uint64(31)
            keys *= np.uint64(factor)
    return keys


def first_copies(data: Dataset) -> Ints:
    """Return, for each row, the index of the first row with the same features: its own, if it repeats none."""
    keys = row_keys((column.values for column in data.identifying_columns), len(data))
    _, first_rows, codes = np.unique(keys, return_index=True, return_inverse=True)
    return first_rows[codes]
