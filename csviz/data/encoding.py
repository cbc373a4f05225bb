"""From a table's columns to the numbers that estimators take: missing cells filled, categories one-hot."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.records import require
from csviz.data.dataset import Column

MAX_ONE_HOT = 32


@dataclass(frozen=True)
class Input:
    """One feature, as training saw it."""

    name: str
    fill: float  # in stored form: the median, or the commonest category's position
    categories: tuple[str, ...] | None = None
    marked: tuple[int, ...] = ()  # the categories with a column of their own; any other is all zeros

    @classmethod
    def learn(cls, column: Column, rows: Ints) -> Input:
        values = column.values[rows]
        values = values[np.isfinite(values)]
        if column.categories is None:
            return cls(column.name, float(np.median(values)) if len(values) else 0.0)
        counts = np.bincount(values.astype(np.intp), minlength=1)
        commonest = np.argsort(-counts, kind="stable")[: np.clip(np.count_nonzero(counts), 1, MAX_ONE_HOT)]
        return cls(column.name, float(commonest[0]), column.categories, tuple(sorted(commonest.tolist())))

    @property
    def width(self) -> int:
        return 1 if self.categories is None else len(self.marked)

    def check(self) -> None:
        require(np.isfinite(self.fill), f"the value for the missing cells of {self.name!r} is not finite.")
        if (names := self.categories) is not None:
            distinct = len(set(names)) == len(names) and len(set(self.marked)) == len(self.marked) <= MAX_ONE_HOT
            known = self.fill in self.marked and all(0 <= at < max(1, len(names)) for at in self.marked)
            require(distinct and known, f"the categories of {self.name!r} are damaged.")


@dataclass(frozen=True)
class Encoder:
    inputs: tuple[Input, ...]

    @classmethod
    def fit(cls, columns: Sequence[Column], rows: Ints) -> Encoder:
        """Learn from the training `rows` alone."""
        return cls(tuple(Input.learn(column, rows) for column in columns))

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
        """The columns of `transform`'s result that come from this feature."""
        return list(self._spans[name])

    def transform(self, X: Floats) -> Floats:
        """From stored form, (rows, inputs). Numbers with nothing missing come back as the same array."""
        known = np.isfinite(X)
        if not known.all():
            X = np.where(known, X, [feature.fill for feature in self.inputs])
        if all(feature.categories is None for feature in self.inputs):
            return X
        encoded = np.empty((len(X), self.width))
        for feature, values, span in zip(self.inputs, X.T[:, :, None], self._spans.values(), strict=True):
            encoded[:, span.start : span.stop] = values if feature.categories is None else values == feature.marked
        return encoded

    def check(self) -> None:
        require(self.inputs and len(set(self.names)) == len(self.inputs), "there are no columns, or one is repeated.")


class StoredEncoder(Encoder):
    """For a model that fills gaps and reads categories for itself."""

    def transform(self, X: Floats) -> Floats:
        return X
