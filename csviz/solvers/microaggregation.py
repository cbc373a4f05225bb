"""Micro-aggregation: a model stores the means of small groups of rows where it would otherwise store the rows."""

import math

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.progress import checkpoint

MIN_GROUP_SIZE = 5  # distinct rows behind any point that a model stores

_SEEDS_PER_BLOCK = 128
_NEIGHBOUR_WEIGHT = 0.5  # of a row that fills up a small class, against one of the class's own
_STEPS_PER_DOUBLING = 8


def row_digests(X: Floats) -> Ints:
    """Return a 64-bit hash of each row of X, (rows, columns), which equal rows share."""
    digests = np.zeros(len(X), dtype=np.uint64)
    for column in X.T:
        digests += (column.astype(float) + 0.0).view(np.uint64)  # adding zero makes -0.0 and 0.0 one value
        digests ^= digests >> np.uint64(31)
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    return digests.view(np.intp)


def distinct_rows(X: Floats) -> Ints:
    """Return the position of one copy of each distinct row, in an order that depends only on the rows' values."""
    return np.unique(row_digests(X), return_index=True)[1]


def group_means(points: Floats) -> Floats:
    """Return the means, (groups, columns), of the `neighbour_groups` of some points, (points, columns)."""
    return points[neighbour_groups(points)].mean(axis=1)


def neighbour_groups(points: Floats) -> Ints:
    """Return the positions, (groups, 5), of disjoint groups of five neighbouring points, (points, columns).

    The point farthest from the centre is grouped with its four nearest neighbours, and so on inwards. Copies of a
    point count once, so they cannot make a mean that is the point itself. Up to four points are left over.
    """
    # Single precision hides differences that come only from rounding, as after a matrix product.
    positions = distinct_rows(points.astype(np.float32))
    n_groups = len(positions) // MIN_GROUP_SIZE
    if n_groups == 0:
        return np.empty((0, MIN_GROUP_SIZE), dtype=np.intp)

    distinct = points[positions]
    centred = distinct - distinct.mean(axis=0)
    squared_norms = (centred**2).sum(axis=1)
    ungrouped = np.argsort(-squared_norms, kind="stable")
    groups: list[Ints] = []
    while len(groups) < n_groups:
        checkpoint()
        remaining = centred[ungrouped]
        # Squared distances from the outermost points, less a constant for each that does not affect the order.
        distances = squared_norms[ungrouped] - 2 * remaining[:_SEEDS_PER_BLOCK] @ remaining.T
        is_taken = np.zeros(len(ungrouped), dtype=bool)
        for seed, from_seed in enumerate(distances):
            if is_taken[seed] or len(groups) == n_groups:
                continue
            from_seed[is_taken] = np.inf
            nearest = np.argpartition(from_seed, MIN_GROUP_SIZE - 1)[:MIN_GROUP_SIZE]
            is_taken[nearest] = True
            groups.append(ungrouped[nearest])
        ungrouped = ungrouped[~is_taken]
    return positions[np.array(groups)]


def value_groups(values: Floats, max_groups: int) -> tuple[Floats, Ints]:
    """Cut the sorted `values` into runs of at least five, and return each run's mean and length.

    Equal values stay in one run. Up to four of the largest values are left over, so there may be no run at all.
    """
    distinct, counts = np.unique(values, return_counts=True)
    rows_before = np.append(0, np.cumsum(counts))
    min_distinct = max(1, math.ceil(len(distinct) / max_groups))
    end_by_rows = np.searchsorted(rows_before, rows_before + MIN_GROUP_SIZE)
    edges = [0]
    while end_by_rows[edges[-1]] <= len(distinct):
        start = edges[-1]
        edges.append(max(end_by_rows[start], min(start + min_distinct, len(distinct))))
    sizes = np.diff(rows_before[edges])
    run = np.repeat(np.arange(len(sizes)), np.diff(edges))
    shares = counts[: len(run)] / sizes[run]
    return np.bincount(run, distinct[: len(run)] * shares, len(sizes)).astype(float), sizes


def rounded_outwards(extreme: Floats, mean: Floats, deviation: Floats) -> Floats:
    """Return a bound 3% to 12% further from the mean than a column's least or greatest value, which it hides.

    The distance is rounded up in standard deviations, so the result does not depend on the column's unit.
    """
    distance = np.maximum(np.abs(extreme - mean) / deviation, 1e-3)
    steps = np.ceil(_STEPS_PER_DOUBLING * np.log2(distance) + 1 / 3)
    return mean + np.sign(extreme - mean) * deviation * 2 ** (steps / _STEPS_PER_DOUBLING)


def class_with_neighbours(X: Floats, weights: Floats, is_member: Bools) -> tuple[Floats, Floats]:
    """Return the rows of one class, (rows, columns), and their weights, for a mean that may be stored.

    A class of fewer than five distinct rows is filled up with the nearest other rows, at a lower weight.
    """
    members = X[is_member]
    member_weights = weights[is_member]
    member_digests = np.unique(row_digests(members))
    n_missing = MIN_GROUP_SIZE - len(member_digests)
    if n_missing <= 0:
        return members, member_weights

    others = X[distinct_rows(X)]
    others = others[~np.isin(row_digests(others), member_digests)]
    centre = np.average(members, axis=0, weights=member_weights)
    distances = ((others - centre) ** 2).sum(axis=1)
    neighbours = others[np.argsort(distances, kind="stable")[:n_missing]]
    neighbour_weight = _NEIGHBOUR_WEIGHT * member_weights.sum() / len(member_digests)
    return np.vstack([members, neighbours]), np.append(member_weights, np.full(len(neighbours), neighbour_weight))
