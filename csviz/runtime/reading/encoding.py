"""From a model's columns to the numbers that its rule takes.

A model reads its columns in *stored form*: a number as itself, a date as seconds from 1970, a category as its index
among those that the model knows or else `UNSEEN`, and a blank as NaN. `Encoder.transform` turns that into:

| column | encoded as |
| --- | --- |
| numbers | the number; a blank is imputed |
| categories | a one-hot indicator for each of the commonest |
| dates | the sine and cosine of the hour, the weekday and the month |

Each is followed by an indicator of its blanks, and by its target encodings, where it has them.

An `Input` goes into model files and exports as it is, so it holds nothing that is particular to one training row.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checks import require

UNSEEN = -1.0  # the stored form of a category that the model does not know
MAX_ONE_HOT = 32  # a column of up to this many categories has an indicator for each
SECONDS_PER_HOUR = 3600

Cycle = Literal["hour", "weekday", "month"]
CYCLE_LENGTHS = {"hour": 24, "weekday": 7, "month": 12}

TargetEncoding = tuple[tuple[float, ...], ...]  # for each encoded column, a number for each level


@dataclass(frozen=True)
class Input:
    """One column that a model reads, and what training learnt about it."""

    name: str
    fill: float  # the typical value, in stored form, with which blanks are imputed
    categories: tuple[str, ...] | None = None
    marked: tuple[int, ...] = ()  # the indices of the categories that have an indicator
    # A blank is "filled" with `fill`, "flagged" by an indicator of its own, or "pooled" with unseen categories.
    blanks: Literal["filled", "flagged", "pooled"] = "filled"
    is_date: bool = False
    cycles: tuple[Cycle, ...] = ()  # the parts of a date that are used
    codes: tuple[float, ...] = ()  # sorted; the values of a numeric column that act as categories too
    target_encodings: tuple[TargetEncoding, ...] = ()  # none, or one for each of `level_counts`

    @property
    def is_number(self) -> bool:
        """Whether the column holds numbers, rather than categories or dates."""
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
                columns.append(np.sin(angles).round(6) * ~is_blank)
                columns.append(np.cos(angles).round(6) * ~is_blank)
        elif self.categories is None:
            columns.append(filled)
        else:
            indices = filled if self.blanks == "filled" else values
            columns += [indices == index for index in self.marked]
        if self.blanks == "flagged":
            columns.append(is_blank)
        if self.target_encodings:
            for levels, table in zip(self.levels(values), self._lookup_tables, strict=True):
                columns += list(table[:, levels])
        if not columns:
            columns.append(np.zeros(len(values)))
        return np.array(columns, dtype=float).T

    @cached_property
    def _lookup_tables(self) -> list[Floats]:
        """The target encodings as arrays, with zeros in the last place, where level -1 finds them."""
        return [np.pad(np.array(encoding), ((0, 0), (0, 1))) for encoding in self.target_encodings]

    def check(self) -> None:
        """Raise `InputError` unless the fields fit together."""
        require(np.isfinite(self.fill), f"the value for the missing cells of {self.name!r} is not finite.")
        if self.categories is not None:
            message = f"the categories of {self.name!r} are damaged."
            require(not self.is_date and len(set(self.categories)) == len(self.categories), message)
            require(len(set(self.marked)) == len(self.marked) <= MAX_ONE_HOT, message)
            require(self.fill in self.marked, message)
            require(all(0 <= index < max(1, len(self.categories)) for index in self.marked), message)

        message = f"the encoding of {self.name!r} is damaged."
        require(len(set(self.cycles)) == len(self.cycles) and (np.diff(self.codes) > 0).all(), message)
        if self.target_encodings:
            lengths = [{len(column) for column in encoding} for encoding in self.target_encodings]
            require(lengths == [{count} for count in self.level_counts], message)
            require(all(np.isfinite(table).all() for table in self._lookup_tables), message)


@dataclass(frozen=True)
class Encoder:
    """Encodes all of a model's features, side by side."""

    inputs: tuple[Input, ...]

    @property
    def names(self) -> tuple[str, ...]:
        """The names of the features, in order."""
        return tuple(feature.name for feature in self.inputs)

    @property
    def width(self) -> int:
        """How many encoded columns there are."""
        return sum(feature.width for feature in self.inputs)

    def positions(self, name: str) -> list[int]:
        """Return the columns of `transform`'s result that come from this feature. A number itself is the first."""
        return list(self._spans[name])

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
    def _spans(self) -> dict[str, range]:
        """The encoded columns of each feature, by its name."""
        spans = {}
        start = 0
        for feature in self.inputs:
            spans[feature.name] = range(start, start + feature.width)
            start += feature.width
        return spans

    @cached_property
    def _has_only_plain_numbers(self) -> bool:
        """Whether encoding does nothing but impute blanks."""
        return all(
            feature.is_number and feature.blanks == "filled" and not feature.target_encodings for feature in self.inputs
        )

    def check(self) -> None:
        """Raise `InputError` unless there are inputs, and their names differ."""
        require(self.inputs and len(set(self.names)) == len(self.inputs), "there are no columns, or one is repeated.")


def date_part(seconds: Floats, cycle: Cycle) -> Ints:
    """Return the hour, the weekday (Monday is 0) or the month (January is 0) of each number of seconds from 1970."""
    hours = np.floor(np.clip(seconds, -1e15, 1e15) / SECONDS_PER_HOUR).astype(np.int64)
    days = hours // 24
    if cycle == "hour":
        return hours % 24
    if cycle == "weekday":
        return (days + 3) % 7  # 1970 began on a Thursday
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) % 12


def moments_of_levels(cycle: Cycle) -> Floats:
    """Return a date, in seconds from 1970, for each hour, weekday or month in order, and then NaN for a blank."""
    hours = np.arange(365 * 24, dtype=np.float64) * SECONDS_PER_HOUR
    _, first_hours = np.unique(date_part(hours, cycle), return_index=True)
    return np.append(hours[first_hours], np.nan)
