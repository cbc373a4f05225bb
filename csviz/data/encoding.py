"""From a table's columns to the numbers that estimators take: missing cells filled, categories one-hot."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import listed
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

    def to_state(self) -> dict[str, Any]:
        def state(feature: Input) -> dict[str, Any]:
            numeric = {"name": feature.name, "fill": feature.fill}
            if feature.categories is None:
                return numeric
            return numeric | {"categories": list(feature.categories), "marked": list(feature.marked)}

        return {"inputs": [state(feature) for feature in self.inputs]}

    @classmethod
    def from_state(cls, state: Any) -> Encoder:
        entries = state.get("inputs") if isinstance(state, dict) else None
        if not isinstance(entries, list) or not entries:
            raise InputError("The saved encoding lists no columns.")
        encoder = cls(tuple(map(_input_from_state, entries)))
        if len(set(encoder.names)) < len(entries):
            raise InputError(f"The saved encoding repeats a column among {listed(encoder.names)}.")
        return encoder


def _input_from_state(state: Any) -> Input:
    match state:
        case {"name": str(name), "fill": int() | float() as fill} if abs(fill) <= sys.float_info.max:
            if "categories" not in state:
                return Input(name, float(fill))
            categories, marked = state["categories"], state.get("marked")
            if _is_list_of(categories, str) and _is_list_of(marked, int) and fill in marked:
                in_range = all(0 <= position < max(1, len(categories)) for position in marked)
                if in_range and len(marked) <= MAX_ONE_HOT:
                    return Input(name, float(fill), tuple(categories), tuple(marked))
            raise InputError(f"The saved categories of the column {name!r} are damaged.")
    raise InputError("A column of the saved encoding lacks its name, or a finite value for its missing cells.")


def _is_list_of(items: Any, kind: type) -> bool:
    return isinstance(items, list) and all(type(item) is kind for item in items) and len(set(items)) == len(items)
