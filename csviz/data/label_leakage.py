"""Label leakage: columns that give the label away, having been filled in after the outcome or numbered by class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.dataset import Column, Dataset, row_keys

_MIN_ROWS = 50
_MIN_MINORITY_ROWS = 15  # outside the commonest class
_MIN_DISTINCT_MINORITY_ROWS = 10  # with fewer, the columns have few values and copies are natural
_SAMPLE_ROWS = 4000
_SCREENING_ROWS = 200
_IDENTIFYING_FEATURES = 64  # rows that agree in so many features are taken for copies
_MAX_ERROR_RATIO = 0.06  # to the errors of always naming the commonest class
_MAX_SCREENING_ERROR_RATIO = 0.6
_NEIGHBOURS_EACH_SIDE = 2


@dataclass(frozen=True)
class Leak:
    """A column that alone predicts nearly every row's class."""

    column: str
    accuracy: float
    is_numbering: bool  # every row has a whole number of its own


def find_label_leakage(data: Dataset, names: Sequence[str]) -> list[Leak] | None:
    """Return those of the named columns that leak the label, the worst first, or None if the rows are too few to tell.

    Each column is judged on its own, so the answer for one does not depend on which others are named.
    """
    rows = _balanced_sample(data.y, np.arange(len(data)), _SAMPLE_ROWS)
    if len(rows) < _MIN_ROWS or _majority_errors(data.y[rows]) < _MIN_MINORITY_ROWS:
        return None
    rows = _without_copies(data, rows)
    screening_rows = _balanced_sample(data.y, rows, _SCREENING_ROWS)
    max_screening_errors = _MAX_SCREENING_ERROR_RATIO * _majority_errors(data.y[screening_rows])
    max_errors = _MAX_ERROR_RATIO * _majority_errors(data.y[rows]) - 2  # two fewer, since a few rows can be lucky
    leaks = []
    for name in names:
        checkpoint()
        column = data.column(name)
        if _neighbour_errors(column, screening_rows, data.y[screening_rows]) > max_screening_errors:
            continue
        errors = _neighbour_errors(column, rows, data.y[rows])
        if errors == 0 or errors <= max_errors:
            is_numbering = column.categories is None and _is_numbering(column.values[rows])
            leaks.append(Leak(name, 1 - errors / len(rows), is_numbering))
    return sorted(leaks, key=lambda leak: -leak.accuracy)


def _balanced_sample(y: Ints, rows: Ints, size: int) -> Ints:
    """Return a shuffled sample of `rows` in which no class has more than an equal share of `size`."""
    random = np.random.default_rng(0)
    labels = y[rows]
    classes = np.flatnonzero(np.bincount(labels))
    rows_per_class = max(size // max(len(classes), 1), 10)
    chosen = [rows[:0]]
    for label in classes:
        members = rows[labels == label]
        chosen.append(random.choice(members, min(rows_per_class, len(members)), replace=False))
    return random.permutation(np.concatenate(chosen))


def _without_copies(data: Dataset, rows: Ints) -> Ints:
    """Return `rows` with one of each set of copies, which would otherwise vote for each other's class."""
    features = [column.values[rows] for column in data.identifying_columns[:_IDENTIFYING_FEATURES]]
    keys = row_keys([data.y[rows].astype(float), *features], len(rows))
    _, first_positions = np.unique(keys, return_index=True)
    distinct_rows = rows[np.sort(first_positions)]
    are_enough = _majority_errors(data.y[distinct_rows]) >= _MIN_DISTINCT_MINORITY_ROWS
    return distinct_rows if are_enough else rows


def _majority_errors(y: Ints) -> int:
    """Return how many errors always naming the commonest class makes."""
    return len(y) - int(np.bincount(y).max())


def _neighbour_errors(column: Column, rows: Ints, y: Ints) -> int:
    """Return the leave-one-out errors of a vote among the rows with the same value or, failing those, the nearest."""
    values = np.nan_to_num(column.values[rows], nan=np.inf, posinf=np.inf)
    if column.categories is not None:  # one-off texts vote together: a date may tell by being there at all
        _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
        values = np.where(counts[codes] == 1, -1, values)
    order = np.argsort(values, kind="stable")
    values = values[order]
    y = y[order]
    positions = np.arange(len(y))
    starts = values.searchsorted(values)
    ends = values.searchsorted(values, "right")
    if column.categories is None:
        is_alone = ends - starts == 1
        starts = np.where(is_alone, np.maximum(positions - _NEIGHBOURS_EACH_SIDE, 0), starts)
        ends = np.where(is_alone, np.minimum(ends + _NEIGHBOURS_EACH_SIDE, len(y)), ends)
    one_hot = np.eye(y.max() + 1, dtype=np.intp)[y]
    running_counts = np.vstack([np.zeros_like(one_hot[:1]), one_hot.cumsum(axis=0)])
    votes = running_counts[ends] - running_counts[starts] - one_hot
    own_votes = votes[positions, y]
    # At a clean border between two classes the vote is tied, and that is no error.
    is_wrong = (own_votes < votes.max(axis=1)) | (own_votes == 0)
    return int(is_wrong.sum())


def _is_numbering(values: Floats) -> bool:
    """Return whether every row has a whole number of its own."""
    return bool((values == np.round(values)).all()) and len(np.unique(values)) == len(values)
