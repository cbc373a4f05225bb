"""From a table's columns to the numbers that estimators take.

A model reads its columns in *stored form*: a number as itself, a date as seconds from 1970, a category as its position
among those that the model knows or else `UNSEEN`, and a blank as NaN. `Encoder.transform` turns that into:

| column | encoded as |
| --- | --- |
| numbers | the number; a blank takes the usual one |
| categories | an indicator for each of the commonest |
| dates | the sine and cosine of the hour, the weekday and the month |

Each is followed by an indicator of its blanks, and by its target encodings, where it has them (see `target_encoding`).

An `Input` goes into model files and exports as it is, so it holds nothing that is particular to one training row.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.records import require
from csviz.data.dataset import Column, Dataset

UNSEEN = -1.0  # the stored form of a category that the model does not know
MAX_ONE_HOT = 32  # a column of up to this many categories has an indicator for each
FEWEST_ROWS = 2  # that a category needs, for the model to know it
FEWEST_ROWS_FOR_A_MEAN = 3  # of labels; from the mean of two, either person could work out the other's

_COMMON_SHARE = 0.05  # of the rows, that a category needs for an indicator in a column of more than MAX_ONE_HOT
_FEWEST_BLANK_NUMBERS = 5  # for an indicator
_FEWEST_SHARING_A_MEDIAN = 5
_FEWEST_GROUPS = 10  # fewer groups are sites or years, and not people

_HOUR = 3600
_DAY = 24 * _HOUR
Cycle = Literal["hour", "weekday", "month"]
CYCLE_LENGTHS = {"hour": 24, "weekday": 7, "month": 12}
# The seconds that the training dates must span for a cycle to come round. In less, it would only tell their order.
_LEAST_SPANS: dict[Cycle, int] = {"hour": 23 * _HOUR, "weekday": 6 * _DAY, "month": 330 * _DAY}

TargetEncoding = tuple[tuple[float, ...], ...]  # for each encoded column, a number for each level


@dataclass(frozen=True)
class Input:
    """One column that a model reads, and what training learnt about it."""

    name: str
    fill: float  # the usual value, in stored form
    categories: tuple[str, ...] | None = None
    marked: tuple[int, ...] = ()  # the categories that have an indicator
    # A blank is "filled" with the usual value, "flagged" by an indicator of its own, or "pooled" with new categories.
    blanks: Literal["filled", "flagged", "pooled"] = "filled"
    is_date: bool = False
    cycles: tuple[Cycle, ...] = ()  # the parts of a date that are used
    codes: tuple[float, ...] = ()  # sorted; the values of a column of numbers that act as categories too
    target_encodings: tuple[TargetEncoding, ...] = ()  # none, or one for each of `level_counts`

    @classmethod
    def learn(cls, column: Column, rows: Ints, groups: Ints | None = None) -> Input:
        """Learn all that needs no labels from the training `rows`. `groups` has one entry for each of those rows."""
        if column.is_date:
            return _learn_dates(column.name, column.moments(column.values[rows]))
        if column.categories is not None:
            return _learn_categories(column, rows, groups)
        values = column.values[rows]
        known = values[np.isfinite(values)]
        has_blanks = len(values) - len(known) >= _FEWEST_BLANK_NUMBERS
        return cls(column.name, _usual_number(known), blanks="flagged" if has_blanks else "filled")

    def stored(self, column: Column, values: Floats) -> Floats:
        """Convert values of a data set's `column` to this input's stored form."""
        if self.is_date:
            return column.moments(values)
        if self.categories is None or column.categories is None or self.categories == column.categories:
            return values
        lookup = np.full(len(column.categories) + 1, UNSEEN)  # never empty, since a blank looks up place 0
        places = np.array([column.position_of.get(name, -1) for name in self.categories], dtype=np.intp)
        lookup[places[places >= 0]] = np.flatnonzero(places >= 0)
        return np.where(np.isnan(values), np.nan, lookup[np.nan_to_num(values).astype(np.intp)])

    def as_column(self, stored: Floats) -> Column:
        """Make a data set's column from values in stored form, shape (rows,). New categories become one more."""
        if self.categories is not None and (stored == UNSEEN).any():
            other = "(other)"
            while other in self.categories:
                other = f"({other})"
            positions = np.where(stored == UNSEEN, len(self.categories), stored)
            return Column(self.name, positions, (*self.categories, other))
        if not self.is_date:
            return Column(self.name, stored, self.categories)
        is_known = ~np.isnan(stored)
        moments, codes = np.unique(stored[is_known].astype("datetime64[s]"), return_inverse=True)
        values = np.full(len(stored), np.nan)
        values[is_known] = codes
        return Column(self.name, values, tuple(map(str, moments)), is_date=True)

    @property
    def is_number(self) -> bool:
        return self.categories is None and not self.is_date

    @cached_property
    def width(self) -> int:
        """How many encoded columns it gives."""
        return self.transform(np.empty(0)).shape[1]

    @property
    def level_counts(self) -> list[int]:
        """How many levels each of the variables of `levels` has."""
        if self.is_date:
            return [CYCLE_LENGTHS[cycle] for cycle in self.cycles]
        if self.categories is None:
            return [len(self.codes)] if self.codes else []
        return [len(self.categories) + 1] if len(self.marked) < len(self.categories) else []

    def levels(self, values: Floats) -> list[Ints]:
        """Return the variables that call for target encoding, each as a level for every value, or -1 for none.

        They are the parts of a date, the codes among numbers, or categories too many to have an indicator each.
        """
        if not self.level_counts:
            return []
        is_blank = ~np.isfinite(values)
        known = np.where(is_blank, 0, values)
        if self.is_date:
            return [np.where(is_blank, -1, date_part(known, cycle)) for cycle in self.cycles]
        if self.categories is None:
            codes = np.array(self.codes)
            nearest = np.minimum(np.searchsorted(codes, known), len(codes) - 1)
            return [np.where(codes[nearest] == values, nearest, -1)]
        return [np.where(is_blank, len(self.categories), known).astype(np.intp)]

    def transform(self, values: Floats) -> Floats:
        """Encode values in stored form, shape (rows,), to shape (rows, width). The target encodings come last."""
        is_blank = ~np.isfinite(values)
        filled = np.where(is_blank, self.fill, values)
        columns = []
        if self.is_date:
            for cycle in self.cycles:
                angles = 2 * np.pi * date_part(filled, cycle) / CYCLE_LENGTHS[cycle]
                columns += [np.sin(angles).round(6) * ~is_blank, np.cos(angles).round(6) * ~is_blank]
        elif self.categories is None:
            columns.append(filled)
        else:
            positions = filled if self.blanks == "filled" else values
            columns += [positions == position for position in self.marked]
        if self.blanks == "flagged":
            columns.append(is_blank)
        if self.target_encodings:
            for levels, table in zip(self.levels(values), self._lookup_tables, strict=True):
                columns += list(table[:, levels])
        return np.array(columns or [np.zeros(len(values))], dtype=float).T

    @cached_property
    def _lookup_tables(self) -> list[Floats]:
        """The target encodings as arrays, with zeros in the last place, where level -1 finds them."""
        return [np.pad(np.array(encoding), ((0, 0), (0, 1))) for encoding in self.target_encodings]

    def check(self) -> None:
        """Refuse a stored input whose parts do not fit together."""
        require(np.isfinite(self.fill), f"the value for the missing cells of {self.name!r} is not finite.")
        if self.categories is not None:
            are_distinct = len(set(self.categories)) == len(self.categories)
            are_distinct &= len(set(self.marked)) == len(self.marked) <= MAX_ONE_HOT
            are_known = self.fill in self.marked and all(0 <= at < max(1, len(self.categories)) for at in self.marked)
            require(are_distinct and are_known and not self.is_date, f"the categories of {self.name!r} are damaged.")
        is_sound = len(set(self.cycles)) == len(self.cycles) and bool((np.diff(self.codes) > 0).all())
        if self.target_encodings:
            lengths = [set(map(len, encoding)) for encoding in self.target_encodings]
            is_sound = is_sound and lengths == [{count} for count in self.level_counts]
            is_sound = is_sound and all(np.isfinite(table).all() for table in self._lookup_tables)
        require(is_sound, f"the encoding of {self.name!r} is damaged.")


@dataclass(frozen=True)
class Encoder:
    """Encodes all of a model's features, side by side."""

    inputs: tuple[Input, ...]

    @classmethod
    def fit(cls, columns: Sequence[Column], rows: Ints, groups: Ints | None = None) -> Encoder:
        """Learn all that needs no labels from the training `rows`. `groups` has one entry for each of those rows."""
        return cls(tuple(Input.learn(column, rows, groups) for column in columns))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.inputs)

    @property
    def width(self) -> int:
        return sum(feature.width for feature in self.inputs)

    @cached_property
    def _spans(self) -> dict[str, range]:
        ends = np.cumsum([feature.width for feature in self.inputs]).tolist()
        return {f.name: range(end - f.width, end) for f, end in zip(self.inputs, ends, strict=True)}

    def positions(self, name: str) -> list[int]:
        """Return the columns of `transform`'s result that come from this feature. A number itself is the first."""
        return list(self._spans[name])

    def stored(self, columns: Sequence[Column], values: Floats) -> Floats:
        """Convert rows of a data set's `columns`, shape (rows, columns), to stored form, shape (rows, inputs).

        The inputs are found among the columns by name. If they are all the columns, and numbers, nothing is copied.
        """
        names = tuple(column.name for column in columns)
        if names == self.names and all(feature.is_number for feature in self.inputs):
            return values
        position_of = {name: position for position, name in enumerate(names)}
        positions = [position_of[name] for name in self.names]
        parts = zip(self.inputs, positions, strict=True)
        return np.array([feature.stored(columns[position], values[:, position]) for feature, position in parts]).T

    def transform(self, X: Floats) -> Floats:
        """Encode rows in stored form, shape (rows, inputs), to shape (rows, width). Clean numbers are not copied."""
        if self._has_only_plain_numbers:
            is_known = np.isfinite(X)
            return X if is_known.all() else np.where(is_known, X, [feature.fill for feature in self.inputs])
        encoded = np.empty((len(X), self.width))
        for feature, values, span in zip(self.inputs, X.T, self._spans.values(), strict=True):
            encoded[:, span.start : span.stop] = feature.transform(values)
        return encoded

    @cached_property
    def _has_only_plain_numbers(self) -> bool:
        return all(one.is_number and one.blanks == "filled" and not one.target_encodings for one in self.inputs)

    def check(self) -> None:
        require(self.inputs and len(set(self.names)) == len(self.inputs), "there are no columns, or one is repeated.")


class StoredEncoder(Encoder):
    """For a person's own estimator, which reads blanks and categories for itself, and is never written to a file."""

    @classmethod
    def fit(cls, columns: Sequence[Column], rows: Ints, groups: Ints | None = None) -> Encoder:
        """Keep every category of the data set: the estimator may know those that these rows lack."""
        inputs = []
        for column in columns:
            if column.categories is None:
                inputs.append(Input.learn(column, rows))
                continue
            values = column.values[rows]
            counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=1)
            commonest = _commonest(counts, min(int(np.count_nonzero(counts)), MAX_ONE_HOT))
            blanks: Literal["flagged", "pooled"] = "flagged" if np.isnan(values).any() else "pooled"
            inputs.append(Input(column.name, float(commonest[0]), column.categories, tuple(sorted(commonest)), blanks))
        return cls(tuple(inputs))

    def transform(self, X: Floats) -> Floats:
        return X


def stored_rows(inputs: Sequence[Input], data: Dataset, rows: Ints) -> Floats:
    """Return rows of a data set in the stored form of a model's `inputs`, shape (rows, inputs)."""
    columns = [data.column(one.name) for one in inputs]
    return np.column_stack(
        [one.stored(column, column.values[rows]) for one, column in zip(inputs, columns, strict=True)]
    )


def date_part(seconds: Floats, cycle: Cycle) -> Ints:
    """Return the hour, the weekday (Monday is 0) or the month (January is 0) of each number of seconds from 1970."""
    hours = np.floor(np.clip(seconds, -1e15, 1e15) / _HOUR).astype(np.int64)
    days = hours // 24
    if cycle == "hour":
        return hours % 24
    if cycle == "weekday":
        return (days + 3) % 7  # 1970 began on a Thursday
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12


def recurring_cycles(moments: Floats) -> tuple[Cycle, ...]:
    """Return the parts of these dates, given as seconds from 1970, that vary and that come round within them."""
    known = moments[~np.isnan(moments)]
    if not len(known):
        return ()
    are_monthly = (np.diff(np.unique(known // _DAY)) >= 28).all()
    cycles = []
    for cycle, least_span in _LEAST_SPANS.items():
        tells_the_year = are_monthly and cycle == "weekday"  # that is all that a month's first weekday says
        if np.ptp(known) >= least_span and np.ptp(date_part(known, cycle)) > 0 and not tells_the_year:
            cycles.append(cycle)
    return tuple(cycles)


def count_sources(levels: Ints, n_levels: int, groups: Ints | None) -> Ints:
    """Count the rows that have each level or, where rows come in many groups such as patients, the groups.

    Rows of level -1 are not counted. The result has shape (n_levels,).
    """
    has_level = levels >= 0
    if groups is None or np.count_nonzero(np.bincount(groups)) < _FEWEST_GROUPS:
        return np.bincount(levels[has_level], minlength=n_levels)
    pairs = np.unique(groups[has_level] * n_levels + levels[has_level])
    return np.bincount(pairs % n_levels, minlength=n_levels)


def _learn_categories(column: Column, rows: Ints, groups: Ints | None) -> Input:
    """Keep the categories that several training rows have. All others are pooled with those never seen."""
    assert column.categories is not None
    n_categories = len(column.categories)
    levels = np.nan_to_num(column.values[rows], nan=n_categories).astype(np.intp)
    sources = count_sources(levels, n_categories + 1, groups)
    kept = np.flatnonzero(sources[:-1] >= FEWEST_ROWS)
    are_many = len(kept) > MAX_ONE_HOT
    if are_many:
        kept = np.flatnonzero(sources[:-1] >= FEWEST_ROWS_FOR_A_MEAN)
    counts = np.bincount(levels, minlength=n_categories)[kept]
    n_common = max(1, int(np.count_nonzero(counts >= _COMMON_SHARE * len(rows))))
    commonest = _commonest(counts, n_common if are_many else len(kept))
    return Input(
        column.name,
        fill=float(commonest[0]),
        categories=tuple(column.categories[position] for position in kept),
        marked=tuple(sorted(commonest)),
        blanks="flagged" if sources[-1] >= FEWEST_ROWS else "pooled",
    )


def _commonest(counts: Ints, most: int) -> list[int]:
    """Return the positions of the `most` largest counts, largest first. Every column needs one, even if it is empty."""
    return np.argsort(-counts, kind="stable")[:most].tolist() or [0]


def _usual_number(known: Floats) -> float:
    """Return the median or, where that would be one row's own value, the mean of the five or six in the middle."""
    if not len(known):
        return 0.0
    median = np.median(known)
    if np.count_nonzero(known == median) >= _FEWEST_SHARING_A_MEDIAN:
        return float(median)
    skipped = max(0, (len(known) - _FEWEST_SHARING_A_MEDIAN) // 2)
    return float(np.sort(known)[skipped : len(known) - skipped].mean())


def _learn_dates(name: str, moments: Floats) -> Input:
    """Learn from the training rows' dates, as seconds from 1970, without keeping any of them."""
    known = moments[~np.isnan(moments)]
    blanks: Literal["flagged", "pooled"] = "flagged" if len(moments) - len(known) >= FEWEST_ROWS else "pooled"
    if not len(known):
        return Input(name, 0.0, blanks=blanks, is_date=True)
    # The usual date is made up: the commonest hour, weekday and month, in 1970.
    hours_of_1970 = np.arange(0.0, 365 * _DAY, _HOUR)
    commonest = {cycle: np.bincount(date_part(known, cycle)).argmax() for cycle in _LEAST_SPANS}
    matches = [date_part(hours_of_1970, cycle) == part for cycle, part in commonest.items()]
    usual = hours_of_1970[np.all(matches, axis=0).argmax()]
    return Input(name, float(usual), blanks=blanks, is_date=True, cycles=recurring_cycles(known))
