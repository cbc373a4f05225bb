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

Fold = tuple[Ints, Ints]  # the indices of the rows to train on, and of those held out

_TRAIN_ONLY_SHARE = 0.4  # the earliest rows in time order, which are never held out
_ENCODING_FOLDS = 10
_SCREENING_ROWS = 20  # searched for a fraction, which rules out that a column holds codes
_MAX_LEVELS = 32  # so few distinct rows or values are like the levels of a category
_MIN_ROWS_PER_LEVEL = 5
_MIN_EXPECTED_SHARE = 0.05  # a row that repeats 20 times more often than its columns explain has been copied
_MAX_COPY_DISAGREEMENT = 0.1  # the share of repeated rows whose labels may differ, if they are copies


# Folds


def held_out_folds(
    rows: Rows, n_folds: int, seed: int, copies: Ints | None = None, train_only_share: float = _TRAIN_ONLY_SHARE
) -> list[Fold]:
    """Return at most `n_folds` folds, and none if no row can be held out.

    `copies` is as `copy_numbers` gives it. Where the rows have times, each fold trains on the rows before its own, and
    the earliest `train_only_share` are never held out.
    """
    if copies is None:
        copies = copy_numbers_of(rows)
    units = _inseparable_units(copies, rows.groups)
    masks = []
    if rows.times is not None and np.ptp(rows.times) > 0:
        blocks = _time_blocks(rows.times, n_folds, train_only_share)
        for block in range(1, n_folds + 1):
            is_test = blocks == block
            is_train = (blocks < block) & ~np.isin(units, units[is_test])
            masks.append((is_train, is_test))
    else:
        fold_of_row = _assign_folds(units, rows.y, n_folds, seed)
        masks = [(fold_of_row != fold, fold_of_row == fold) for fold in range(n_folds)]
    return [(np.flatnonzero(train), np.flatnonzero(test)) for train, test in masks if train.any() and test.any()]


def _inseparable_units(copies: Ints, groups: Ints | None) -> Ints:
    """Number the sets of rows that are held out whole: a group, with any other that holds a copy of one of its rows."""
    if groups is None or np.ptp(groups) == 0:
        return copies
    from scipy.sparse import coo_array, csgraph

    # The nodes of this graph are the groups and then the sets of copies. Each row links its group to its set.
    _, group_nodes = np.unique(groups, return_inverse=True)
    copy_nodes = group_nodes.max() + 1 + copies
    n_nodes = copy_nodes.max() + 1
    n_rows = len(groups)
    links = coo_array((np.ones(n_rows), (group_nodes, copy_nodes)), shape=(n_nodes, n_nodes))
    _, component_of_node = csgraph.connected_components(links, directed=False)
    _, units = np.unique(component_of_node[group_nodes], return_inverse=True)
    # If copies join most of the rows into one unit, there would be nothing to hold out, so only the groups count.
    has_giant_unit = np.bincount(units).max() > max(n_rows / 2, np.bincount(group_nodes).max())
    return group_nodes if has_giant_unit else units


def _assign_folds(units: Ints, y: Ints, n_folds: int, seed: int) -> Ints:
    """Return each row's fold. Units go round the folds, by their rarest class and then by size, to make them alike."""
    class_ranks = np.argsort(np.argsort(np.bincount(y), kind="stable"))  # 0 for the rarest
    unit_sizes = np.bincount(units)
    rarest_rank = np.full(len(unit_sizes), len(class_ranks))
    np.minimum.at(rarest_rank, units, class_ranks[y])
    tie_breakers = np.random.default_rng(seed).random(len(unit_sizes))
    order = np.lexsort((tie_breakers, -unit_sizes, rarest_rank))
    fold_of_unit = np.argsort(order) % n_folds
    return fold_of_unit[units]


def _time_blocks(times: Floats, n_folds: int, train_only_share: float) -> Ints:
    """Return each row's block: 0 for the earliest rows, and then 1 to `n_folds`. Rows of one time share a block."""
    block_ends = np.quantile(times, np.linspace(train_only_share, 1, n_folds + 1)[:-1], method="lower")
    last_time_but_one = times[times < times.max()].max()  # so that the last block is never empty
    return np.searchsorted(np.minimum(block_ends, last_time_but_one), times)


# Copies of rows


def copy_numbers(X: Floats, y: Ints) -> Ints:
    """Return a number for each row, shared only by copies of one another, and the same in whatever order rows come.

    Where columns have few values, rows repeat without being copies. New rows will repeat them too, so they stay apart.
    """
    _, first_rows, point_of_row, counts = np.unique(
        row_digests(X), return_index=True, return_inverse=True, return_counts=True
    )
    if len(first_rows) == len(X):
        return point_of_row
    has_mixed_labels = np.bincount(point_of_row, y != y[first_rows][point_of_row]) > 0
    is_separate_case = _repeats_by_chance(X[first_rows], counts, has_mixed_labels)[point_of_row]
    order = np.lexsort((y, point_of_row))
    starts_new_point = np.diff(point_of_row[order], prepend=-1) > 0
    numbers = np.empty(len(X), dtype=np.intp)
    numbers[order] = np.cumsum(is_separate_case[order] | starts_new_point) - 1
    return numbers


def copy_numbers_of(rows: Rows) -> Ints:
    """Return the `copy_numbers` of training rows, with a new one for each row of only zeros and blanks.

    Such rows, as of accounts that were never used, are separate cases, and new rows will repeat them. Held out all
    together, they could never be seen to be learnt.
    """
    X = rows.unencoded
    is_empty_cell = np.nan_to_num(X) == 0
    if rows.encoder is not None and rows.stored is None:
        is_empty_cell |= rows.encoder.transform(np.full((1, len(rows.encoder.inputs)), np.nan)) == X
    numbers = copy_numbers(X, rows.y)
    empty_rows = np.flatnonzero(is_empty_cell.all(axis=1))
    if len(np.unique(numbers[empty_rows])) < len(empty_rows):
        in_class_order = empty_rows[np.argsort(rows.y[empty_rows], kind="stable")]
        numbers[in_class_order] = numbers.max() + 1 + np.arange(len(empty_rows))
    return numbers


def rows_without_copies(X: Floats, y: Ints) -> Ints:
    """Return the index of one row from each set of copies, as `copy_numbers` finds them."""
    _, first_rows = np.unique(copy_numbers(X, y), return_index=True)
    return first_rows


def _repeats_by_chance(points: Floats, counts: Ints, has_mixed_labels: Bools) -> Bools:
    """Return for each distinct row of `points`, (n_points, n_columns), whether its `counts` rows are separate cases."""
    are_levels = len(points) <= _MAX_LEVELS or points.shape[1] == 1  # as the categories of a lone column are
    are_common_levels = are_levels and counts.mean() >= _MIN_ROWS_PER_LEVEL
    if are_common_levels or has_mixed_labels[counts > 1].mean() > _MAX_COPY_DISAGREEMENT:
        return np.ones(len(points), dtype=bool)
    expected_counts = np.full(len(points), float(counts.sum()))  # if the columns were independent
    for column in points.T:
        _, value_of_point, n_points_with_value = np.unique(column, return_inverse=True, return_counts=True)
        n_sharing = n_points_with_value[value_of_point]
        if len(n_points_with_value) > _MAX_LEVELS:  # among many values, a point is no evidence for its own
            n_sharing = n_sharing - 1
        expected_counts *= n_sharing / len(points)
    return expected_counts >= _MIN_EXPECTED_SHARE * np.maximum(counts - 1, 1)


# Target encodings


def encode_rows(rows: Rows, encoder: Encoder, tentative: Collection[str] = ()) -> Rows:
    """Encode training rows whose `X` is still in the stored form of `encoder`, which has seen no labels yet.

    The result's `encoder` is the one for new rows. It lacks those of the `tentative` inputs that say nothing.
    """
    names = encoder.names
    encoder = target_encoding.drop_uninformative(encoder, rows.X, _labels(rows), tentative)
    if encoder.names != names:
        rows = replace(rows, X=rows.X[:, [names.index(name) for name in encoder.names]])
    stored = rows.X
    is_whole = (np.nan_to_num(stored[:_SCREENING_ROWS]) % 1 == 0).all(axis=0)
    if any(feature.is_number and whole for feature, whole in zip(encoder.inputs, is_whole, strict=True)):
        units = _inseparable_units(copy_numbers(stored, rows.y), rows.groups)
        independent = rows.among(np.unique(units, return_index=True)[1])
        encoder = target_encoding.detect_code_columns(encoder, independent.X, _labels(independent))
    if not target_encoding.needs_target_encoding(encoder):
        return replace(rows, X=encoder.transform(stored), encoder=encoder)
    return _cross_fitted(replace(rows, encoder=encoder, stored=stored))


def rows_of_fold(rows: Rows, train: Ints, test: Ints) -> tuple[Rows, Floats]:
    """Return the `train` rows, and the X of the `test` rows, both encoded without any other row's label."""
    if rows.stored is None:
        return rows.among(train), rows.X[test]
    training = _cross_fitted(rows.among(train))
    assert training.encoder is not None
    return training, training.encoder.transform(rows.stored[test])


def encoded_for_fold(rows: Rows, train: Ints) -> Floats:
    """Return all the rows as `rows_of_fold` encodes them, in the shape of `rows.X`. It may be that very array."""
    if rows.stored is None:
        return rows.X
    others = np.setdiff1d(np.arange(len(rows.y)), train)
    training, others_encoded = rows_of_fold(rows, train, others)
    X = np.empty_like(rows.X)
    X[train] = training.X
    X[others] = others_encoded
    return X


def _cross_fitted(rows: Rows) -> Rows:
    """Fit the target encodings afresh to these rows. In time order, a row is encoded from earlier rows only."""
    assert rows.encoder is not None and rows.stored is not None
    folds = held_out_folds(rows, _ENCODING_FOLDS, seed=0, train_only_share=0.5 / _ENCODING_FOLDS)
    encoder, X = target_encoding.fit_transform(rows.encoder, rows.stored, _labels(rows), folds)
    return replace(rows, X=X, encoder=encoder)


def _labels(rows: Rows) -> target_encoding.Labels:
    """Return what target encodings are fitted to."""
    return target_encoding.Labels(len(rows.classes), rows.y, rows.weights, rows.groups)
