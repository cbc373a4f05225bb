"""Changing points and classes by hand. Each function gives a new data set."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.data.dataset import Column, Dataset
from csviz.data.generators import class_letter


def blank_dataset() -> Dataset:
    columns = tuple(Column(name, np.zeros(0)) for name in ("x1", "x2"))
    return Dataset("Painted points", columns, ("x1", "x2"), "class", ("A", "B"), np.arange(0), np.arange(0))


def with_points(data: Dataset, points: Mapping[str, Floats], label: int) -> Dataset:
    """New rows, ahead of any from a test file. Columns that `points` does not name are missing in them."""
    added, at = len(next(iter(points.values()))), len(data) - data.test_rows
    blank = np.full(added, np.nan)
    return replace(
        data,
        columns=tuple(
            replace(column, values=np.insert(column.values, at, points.get(column.name, blank)))
            for column in data.columns
        ),
        y=np.insert(data.y, at, np.full(added, label)),
        row_ids=np.insert(data.row_ids, at, data.row_ids.max(initial=0) + 1 + np.arange(added)),
        origin=None,
    )


def without_rows(data: Dataset, rows: Ints) -> Dataset:
    return replace(
        data,
        columns=tuple(replace(column, values=np.delete(column.values, rows)) for column in data.columns),
        y=np.delete(data.y, rows),
        row_ids=np.delete(data.row_ids, rows),
        test_rows=data.test_rows - int((rows >= len(data) - data.test_rows).sum()),
        origin=None,
    )


def without_fresh_rows(data: Dataset) -> Dataset:
    """They stand for the density, which points that are changed by hand no longer follow."""
    return without_rows(data, np.arange(data.own_rows, len(data))) if data.fresh_rows else data


def with_row_at(data: Dataset, row: int, point: Mapping[str, float]) -> Dataset:
    def moved(column: Column) -> Column:
        return replace(column, values=np.where(np.arange(len(data)) == row, point[column.name], column.values))

    return replace(data, columns=tuple(moved(c) if c.name in point else c for c in data.columns), origin=None)


def relabelled(data: Dataset, rows: Ints, label: int) -> Dataset:
    y = data.y.copy()
    y[rows] = label
    return replace(data, y=y, origin=None)


def with_new_class(data: Dataset, taken: tuple[str, ...]) -> Dataset:
    """One more class, with no rows yet, under the first letter that is not `taken`."""
    if len(data.classes) >= MAX_CLASSES:
        raise InputError(f"There can be at most {MAX_CLASSES} classes.")
    name = next(name for name in map(class_letter, count()) if name not in (*taken, *data.classes))
    return replace(data, classes=(*data.classes, name), origin=None)


def without_class(data: Dataset, name: str) -> Dataset:
    """The class goes, and its rows with it."""
    if len(data.classes) == 1:
        raise InputError("The last class cannot be removed.")
    gone = data.classes.index(name)
    kept = without_rows(data, np.flatnonzero(data.y == gone))
    return replace(kept, classes=data.classes[:gone] + data.classes[gone + 1 :], y=kept.y - (kept.y > gone))
