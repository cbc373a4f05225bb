"""Changing points and classes by hand. Each function returns a new data set, which no longer has an origin."""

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
    """Return a data set to paint on, with two features, two classes and no rows."""
    features = ("x1", "x2")
    return Dataset(
        name="Painted points",
        columns=tuple(Column(name, np.zeros(0)) for name in features),
        features=features,
        label="class",
        classes=("A", "B"),
        y=np.arange(0),
        row_ids=np.arange(0),
    )


def with_points(data: Dataset, points: Mapping[str, Floats], label: int) -> Dataset:
    """Return `data` with new rows of class `label`, placed ahead of any rows from a test file.

    `points` gives their values by column, each of shape (n_new,). The other columns are missing in them.
    """
    n_new = len(next(iter(points.values())))
    index = len(data) - data.test_rows
    missing = np.full(n_new, np.nan)
    columns = tuple(
        replace(column, values=np.insert(column.values, index, points.get(column.name, missing)))
        for column in data.columns
    )
    new_ids = data.row_ids.max(initial=0) + 1 + np.arange(n_new)
    return replace(
        data,
        columns=columns,
        y=np.insert(data.y, index, np.full(n_new, label)),
        row_ids=np.insert(data.row_ids, index, new_ids),
        origin=None,
    )


def without_rows(data: Dataset, rows: Ints) -> Dataset:
    """Return `data` without the rows at these indices."""
    n_test_rows_removed = int((rows >= len(data) - data.test_rows).sum())
    return replace(
        data,
        columns=tuple(replace(column, values=np.delete(column.values, rows)) for column in data.columns),
        y=np.delete(data.y, rows),
        row_ids=np.delete(data.row_ids, rows),
        test_rows=data.test_rows - n_test_rows_removed,
        origin=None,
    )


def without_fresh_rows(data: Dataset) -> Dataset:
    """Return `data` without its generated test rows. They follow a density that edited points no longer do."""
    if not data.fresh_rows:
        return data
    return without_rows(data, np.arange(data.own_rows, len(data)))


def with_row_at(data: Dataset, row: int, point: Mapping[str, float]) -> Dataset:
    """Return `data` with one row moved to `point`, which gives its new values by column."""
    is_moved = np.arange(len(data)) == row
    columns = []
    for column in data.columns:
        if column.name in point:
            columns.append(replace(column, values=np.where(is_moved, point[column.name], column.values)))
        else:
            columns.append(column)
    return replace(data, columns=tuple(columns), origin=None)


def relabelled(data: Dataset, rows: Ints, label: int) -> Dataset:
    """Return `data` with these rows in class `label`."""
    y = data.y.copy()
    y[rows] = label
    return replace(data, y=y, origin=None)


def with_new_class(data: Dataset, taken: tuple[str, ...]) -> Dataset:
    """Return `data` with one more class, which has no rows yet. It is named by the first letter that is not `taken`."""
    if len(data.classes) >= MAX_CLASSES:
        raise InputError(f"There can be at most {MAX_CLASSES} classes.")
    letters = (class_letter(index) for index in count())
    name = next(letter for letter in letters if letter not in taken and letter not in data.classes)
    return replace(data, classes=(*data.classes, name), origin=None)


def without_class(data: Dataset, name: str) -> Dataset:
    """Return `data` without the named class and its rows."""
    if len(data.classes) == 1:
        raise InputError("The last class cannot be removed.")
    label = data.classes.index(name)
    remaining = without_rows(data, np.flatnonzero(data.y == label))
    classes = data.classes[:label] + data.classes[label + 1 :]
    y = np.where(remaining.y > label, remaining.y - 1, remaining.y)
    return replace(remaining, classes=classes, y=y)
