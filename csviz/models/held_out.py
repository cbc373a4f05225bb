"""Holding training rows out so that they stand for new ones: apart from their group, their copies and their future."""

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.models.rows import Rows
from csviz.solvers.microaggregation import row_digests

Fold = tuple[Ints, Ints]  # the rows to train on, and those held out

_FIRST_SHARE = 0.4  # of rows in time order, which only ever train
_FEW_POINTS = 32
_LEAST_CHANCE = 0.05  # a point that repeats 20 times more than its columns explain has been copied
_LEAST_DISAGREEMENT = 0.1


def held_out_folds(rows: Rows, count: int, seed: int, copies: Ints | None = None) -> list[Fold]:
    """At most `count` folds, and none if no row can be held out. `copies` is as `copy_numbers` gives it."""
    units = _units(copy_numbers(rows.X, rows.y) if copies is None else copies, rows.groups)
    if rows.times is not None and np.ptp(rows.times) > 0:
        blocks = _time_blocks(rows.times, count)
        masks = [(blocks < block, blocks == block) for block in range(1, count + 1)]
        masks = [(earlier & ~np.isin(units, units[held]), held) for earlier, held in masks]
    else:
        dealt = _dealt(units, rows.y, count, seed)
        masks = [(dealt != fold, dealt == fold) for fold in range(count)]
    return [(np.flatnonzero(kept), np.flatnonzero(held)) for kept, held in masks if kept.any() and held.any()]


def copy_numbers(X: Floats, y: Ints) -> Ints:
    """A number for each row, shared only by copies of one another, and the same in whatever order the rows come.

    Where columns have few values, rows repeat without being copies. New rows will repeat them too, so they stay apart.
    """
    keys = row_digests(X)
    _, first, points, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    if len(first) == len(X):
        return points
    apart = _repeat_by_chance(X[first], counts, np.bincount(points, y != y[first][points]) > 0)[points]
    order = np.lexsort((y, points))
    numbers = np.empty(len(X), dtype=np.intp)
    numbers[order] = np.cumsum(apart[order] | (np.diff(points[order], prepend=-1) > 0)) - 1
    return numbers


def _repeat_by_chance(points: Floats, counts: Ints, disagree: Bools) -> Bools:
    """For each distinct point, whether its rows are separate cases."""
    few_and_common = len(points) <= _FEW_POINTS and counts.mean() >= 5
    if few_and_common or disagree[counts > 1].mean() > _LEAST_DISAGREEMENT:  # copies would agree on their label
        return np.ones(len(points), dtype=bool)
    expected = np.full(len(points), float(counts.sum()))  # if the columns were independent
    for column in points.T:
        _, values, sharing = np.unique(column, return_inverse=True, return_counts=True)
        expected *= (sharing[values] - (len(sharing) > _FEW_POINTS)) / len(points)
    return expected >= _LEAST_CHANCE * np.maximum(counts - 1, 1)


def _units(copies: Ints, groups: Ints | None) -> Ints:
    """What is held out as a whole: a group, with any other that holds a copy of one of its rows."""
    if groups is None or np.ptp(groups) == 0:
        return copies
    from scipy.sparse import coo_array, csgraph

    own = np.unique(groups, return_inverse=True)[1]
    size = own.max() + copies.max() + 2
    links = coo_array((np.ones(len(own)), (own, own.max() + 1 + copies)), shape=(size, size))
    joined = np.unique(csgraph.connected_components(links, directed=False)[1][own], return_inverse=True)[1]
    is_one_lump = np.bincount(joined).max() > max(len(own) / 2, np.bincount(own).max())
    return own if is_one_lump else joined


def _dealt(units: Ints, y: Ints, count: int, seed: int) -> Ints:
    """Each row's fold. Units are dealt in turn, by their rarest class and then by size, so that the folds are alike."""
    rarity = np.argsort(np.argsort(np.bincount(y), kind="stable"))
    sizes = np.bincount(units)
    rarest = np.full(len(sizes), len(rarity))
    np.minimum.at(rarest, units, rarity[y])
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -sizes, rarest))
    return (np.argsort(order) % count)[units]


def _time_blocks(times: Floats, count: int) -> Ints:
    """0 for the earliest rows, and then 1 to `count`. Rows of one time share a block."""
    ends = np.quantile(times, np.linspace(_FIRST_SHARE, 1, count + 1)[:-1], method="lower")
    return np.searchsorted(np.minimum(ends, times[times < times.max()].max()), times)
