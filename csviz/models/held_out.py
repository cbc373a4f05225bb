"""Holding training rows out so that they stand for new ones: apart from their group, their copies and their future.

Target encodings are learnt from the labels, so they are held to the same rules: they are cross-fitted in such folds,
and a model that is trained on a fold gets encodings that were fitted to that fold alone.
"""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.data import target_encoding
from csviz.models.rows import Rows
from csviz.runtime.reading.encoding import Encoder
from csviz.solvers.microaggregation import row_digests

Fold = tuple[Ints, Ints]  # the rows to train on, and those held out

_FIRST_SHARE = 0.4  # of rows in time order, which only ever train
_ENCODING_FOLDS = 10
_ROWS_TO_SCREEN = 20  # for a fraction, which rules out that a column holds codes
_FEW_POINTS = 32
_LEAST_CHANCE = 0.05  # a point that repeats 20 times more than its columns explain has been copied
_LEAST_DISAGREEMENT = 0.1


def held_out_folds(
    rows: Rows, count: int, seed: int, copies: Ints | None = None, first_share: float = _FIRST_SHARE
) -> list[Fold]:
    """Return at most `count` folds, and none if no row can be held out.

    `copies` is as `copy_numbers` gives it. Where the rows have times, the earliest `first_share` are never held out.
    """
    units = _units(copy_numbers(rows.unencoded, rows.y) if copies is None else copies, rows.groups)
    if rows.times is not None and np.ptp(rows.times) > 0:
        blocks = _time_blocks(rows.times, count, first_share)
        masks = [(blocks < block, blocks == block) for block in range(1, count + 1)]
        masks = [(earlier & ~np.isin(units, units[held]), held) for earlier, held in masks]
    else:
        dealt = _dealt(units, rows.y, count, seed)
        masks = [(dealt != fold, dealt == fold) for fold in range(count)]
    return [(np.flatnonzero(kept), np.flatnonzero(held)) for kept, held in masks if kept.any() and held.any()]


def encode_rows(rows: Rows, encoder: Encoder, tentative: Collection[str] = ()) -> Rows:
    """Encode training rows whose `X` is still in the stored form of `encoder`, which has seen no labels yet.

    The result's `encoder` is the one for new rows. It lacks those of the `tentative` inputs that say nothing.
    """
    names = encoder.names
    encoder = target_encoding.without_noise(encoder, rows.X, _labels(rows), tentative)
    if encoder.names != names:
        rows = replace(rows, X=rows.X[:, [names.index(name) for name in encoder.names]])
    stored = rows.X
    is_whole = (np.nan_to_num(stored[:_ROWS_TO_SCREEN]) % 1 == 0).all(axis=0)
    if any(one.is_number and whole for one, whole in zip(encoder.inputs, is_whole, strict=True)):
        units = _units(copy_numbers(stored, rows.y), rows.groups)
        independent = rows.among(np.unique(units, return_index=True)[1])
        encoder = target_encoding.with_codes(encoder, independent.X, _labels(independent))
    if not target_encoding.needs_target_encoding(encoder):
        return replace(rows, X=encoder.transform(stored), encoder=encoder)
    return _cross_fitted(replace(rows, encoder=encoder, stored=stored))


def rows_of_fold(rows: Rows, kept: Ints, held: Ints) -> tuple[Rows, Floats]:
    """Return the `kept` rows to train on, and the `held` rows' X, both encoded without any other row's label."""
    if rows.stored is None:
        return rows.among(kept), rows.X[held]
    training = _cross_fitted(rows.among(kept))
    assert training.encoder is not None
    return training, training.encoder.transform(rows.stored[held])


def encoded_for_fold(rows: Rows, kept: Ints) -> Floats:
    """Return all the rows as `rows_of_fold` encodes them, in the shape of `rows.X`, or that itself if it would do."""
    if rows.stored is None:
        return rows.X
    others = np.setdiff1d(np.arange(len(rows.y)), kept)
    training, others_encoded = rows_of_fold(rows, kept, others)
    X = np.empty_like(rows.X)
    X[kept] = training.X
    X[others] = others_encoded
    return X


def _cross_fitted(rows: Rows) -> Rows:
    """Fit the target encodings afresh to these rows. In time order, a row is encoded from earlier rows only."""
    assert rows.encoder is not None and rows.stored is not None
    folds = held_out_folds(rows, _ENCODING_FOLDS, seed=0, first_share=0.5 / _ENCODING_FOLDS)
    encoder, X = target_encoding.fit_transform(rows.encoder, rows.stored, _labels(rows), folds)
    return replace(rows, X=X, encoder=encoder)


def _labels(rows: Rows) -> target_encoding.Labels:
    return target_encoding.Labels(len(rows.classes), rows.y, rows.weights, rows.groups)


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


def rows_without_copies(X: Floats, y: Ints) -> Ints:
    """Return the position of one row from each set of copies, as `copy_numbers` finds them."""
    return np.unique(copy_numbers(X, y), return_index=True)[1]


def _repeat_by_chance(points: Floats, counts: Ints, disagree: Bools) -> Bools:
    """For each distinct point, whether its rows are separate cases."""
    are_levels = len(points) <= _FEW_POINTS or points.shape[1] == 1  # as the categories of a lone column are
    few_and_common = are_levels and counts.mean() >= 5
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


def _time_blocks(times: Floats, count: int, first_share: float) -> Ints:
    """0 for the earliest rows, and then 1 to `count`. Rows of one time share a block."""
    ends = np.quantile(times, np.linspace(first_share, 1, count + 1)[:-1], method="lower")
    return np.searchsorted(np.minimum(ends, times[times < times.max()].max()), times)
