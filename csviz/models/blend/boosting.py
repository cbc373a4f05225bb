"""The blend's gradient boosting, with oblivious trees whose leaves score every class at once.

An oblivious tree, as in CatBoost, uses one split for a whole level. Splits are found on histograms of binned columns.

This is kept in place of scikit-learn's `HistGradientBoostingClassifier` because it reaches a like or lower log loss in
under half the time, and can be cancelled after every tree. docs/benchmarks.md has the figures.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import top_columns
from csviz.models.blend.sample import Sample, Singles
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.rules.blend_scorers import LevelTrees
from csviz.solvers.microaggregation import value_groups

_MAX_ROWS = 200_000
_MAX_COLUMNS = 128
_MAX_ROWS_PER_TREE = 20_000
_MAX_COLUMNS_PER_TREE = 16
_SUBSAMPLE = 0.8  # the largest share of the rows that a tree sees
_SKETCH_SIZE = 3  # with more classes, splits are scored on this many random projections of the gradients
_MAX_LEAF_VALUE = 4.0
_UNUSED_THRESHOLD = 1e9  # above every input

# From the first round to the last, the learning rate rises and the L2 penalty on the leaves falls. Noisy tables stop
# early and so get only careful steps, while classes that are nearly separable go on to bold ones.
_FIRST_LEARNING_RATE = 0.08
_LAST_LEARNING_RATE = 0.3
_MIN_L2 = 2.0
_MAX_L2 = 20.0
_FIRST_L2_PER_ROW = 0.005


class _Size(NamedTuple):
    """The size of the model for data of at least `min_rows` rows."""

    min_rows: int
    depth: int
    n_bins: int
    n_rounds: int


_SIZES = (
    _Size(min_rows=20_000, depth=6, n_bins=128, n_rounds=400),
    _Size(min_rows=3000, depth=5, n_bins=64, n_rounds=200),
    _Size(min_rows=0, depth=4, n_bins=32, n_rounds=120),
)


def boosted_trees(sample: Sample) -> Iterator[LevelTrees]:
    """Yield snapshots of one growing ensemble, so that tuning can stop it early.

    Each tree is a Newton step on the log loss, fitted to a random subset of the rows and columns.
    """
    size = next(size for size in _SIZES if sample.n_total_rows >= size.min_rows)
    snapshot_rounds = {round(size.n_rounds * 0.7**power) for power in range(8)}
    learning_rates = np.geomspace(_FIRST_LEARNING_RATE, _LAST_LEARNING_RATE, size.n_rounds) * (1 - 1 / sample.n_classes)
    first_l2 = np.clip(_FIRST_L2_PER_ROW * sample.n_total_rows, _MIN_L2, _MAX_L2)
    l2_penalties = np.geomspace(first_l2, _MIN_L2, size.n_rounds)

    used_columns = top_columns(sample, _MAX_COLUMNS)
    n_tree_columns = min(_MAX_COLUMNS_PER_TREE, max(3, (len(used_columns) + 1) // 2))
    sample = sample.subsample(_MAX_ROWS)
    n_rows = len(sample.y)
    bin_thresholds, binned = _bin_columns(sample.inputs(used_columns), size.n_bins)
    keep_probabilities = np.minimum(_SUBSAMPLE, chances_of_keeping(sample.y, _MAX_ROWS_PER_TREE))
    weights = sample.weights / keep_probabilities
    rng = np.random.default_rng(sample.seed)

    prior_logits = np.log(sample.priors)
    logits = np.tile(prior_logits, (n_rows, 1))
    split_columns = np.zeros((size.n_rounds, size.depth), dtype=np.intp)
    split_bins = np.zeros((size.n_rounds, size.depth), dtype=np.intp)
    leaf_values = np.zeros((size.n_rounds, 2**size.depth, sample.n_classes))
    for tree in range(size.n_rounds):
        checkpoint()
        rows = np.flatnonzero(rng.random(n_rows) < keep_probabilities)
        columns = rng.permutation(len(used_columns))[:n_tree_columns]
        residuals, hessians = _residuals_and_hessians(logits.take(rows, axis=0), sample.y[rows], weights[rows])

        tree_binned = binned[columns].take(rows, axis=1)
        sketch = _sketch(residuals, rng)
        best_columns, best_bins = _find_splits(tree_binned, sketch, hessians.mean(axis=0), size, l2_penalties[tree])
        split_columns[tree] = columns[best_columns]
        split_bins[tree] = best_bins

        leaves = _assign_leaves(binned, split_columns[tree], best_bins)
        newton_steps = _newton_steps(leaves[rows], residuals, hessians, 2**size.depth, l2_penalties[tree])
        leaf_values[tree] = np.clip(newton_steps, -_MAX_LEAF_VALUE, _MAX_LEAF_VALUE) * learning_rates[tree]
        logits += leaf_values[tree].take(leaves, axis=0)

        n_trees = tree + 1
        if n_trees in snapshot_rounds:
            values = leaf_values[:n_trees].copy()
            values[0] += prior_logits
            thresholds = bin_thresholds[split_columns[:n_trees], split_bins[:n_trees]]
            yield LevelTrees(used_columns[split_columns[:n_trees]], thresholds, values)


def _bin_columns(X: Singles, n_bins: int) -> tuple[Floats, NDArray[np.uint8]]:
    """Return each bin's upper threshold, (columns, bins), and each value's bin, (columns, rows).

    A threshold lies halfway between the means of two runs of at least five values, so it gives no row's value away.
    """
    n_rows, n_columns = X.shape
    thresholds = np.full((n_columns, n_bins), _UNUSED_THRESHOLD)
    binned = np.empty((n_columns, n_rows), dtype=np.uint8)
    for index, column in enumerate(X.T):
        checkpoint()
        means, _ = value_groups(column.astype(float), n_bins)
        midpoints = (means[:-1] + means[1:]) / 2
        thresholds[index, : len(midpoints)] = midpoints
        binned[index] = np.searchsorted(midpoints, column)
    return thresholds, binned


def _residuals_and_hessians(logits: Floats, y: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Return the negative gradients and the diagonal hessians of the weighted log loss in `logits`, (rows, classes).

    Both have shape (classes, rows).
    """
    probabilities = np.array(logits.T, order="C")
    softmax_in_place(probabilities)
    hessians = probabilities * (1 - probabilities) * weights
    residuals = -probabilities
    residuals[y, np.arange(len(y))] += 1
    return residuals * weights, hessians


def _sketch(residuals: Floats, rng: np.random.Generator) -> Floats:
    """Reduce the residuals, (classes, rows), to the few outputs on which splits are scored, as SketchBoost does."""
    n_classes = len(residuals)
    if n_classes == 2:
        return residuals[:1]
    if n_classes <= _SKETCH_SIZE:
        return residuals
    return rng.normal(size=(_SKETCH_SIZE, n_classes)) @ residuals


def _find_splits(
    binned: NDArray[np.uint8], residuals: Floats, hessians: Floats, size: _Size, l2: float
) -> tuple[list[int], list[int]]:
    """Return for each level the column and the bin of the split whose gain, summed over the level's nodes, is largest.

    `binned` has shape (columns, rows), `residuals` (outputs, rows), and `hessians` (rows,).
    """
    n_columns = len(binned)
    # The first statistic is the hessian, and the rest are the residuals. Each is repeated for every column.
    statistics = np.tile(np.vstack([hessians, residuals]), n_columns)
    # Each value's index in a flat histogram of shape (nodes, columns, bins). All rows start in node 0.
    histogram_indices = binned + size.n_bins * np.arange(n_columns)[:, None]
    columns = []
    bins = []
    for level in range(size.depth):
        histogram_size = 2**level * n_columns * size.n_bins
        histograms = np.array([np.bincount(histogram_indices.ravel(), values, histogram_size) for values in statistics])
        left = histograms.reshape(len(statistics), -1, n_columns, size.n_bins).cumsum(axis=3)
        right = left[..., -1:] - left
        gains = _child_gains(left, l2) + _child_gains(right, l2)
        best_column, best_bin = divmod(int(np.argmax(gains)), size.n_bins)
        columns.append(best_column)
        bins.append(best_bin)
        histogram_indices += (binned[best_column] > best_bin) * histogram_size
    return columns, bins


def _child_gains(sums: Floats, l2: float) -> Floats:
    """Return Σ G² / (H + l2) over a level's nodes, (columns, bins), from sums of (statistics, nodes, columns, bins)."""
    hessian_sums = sums[0]
    residual_sums = sums[1:]
    return ((residual_sums**2).sum(axis=0) / (hessian_sums + l2)).sum(axis=0)


def _assign_leaves(binned: NDArray[np.uint8], columns: Ints, bins: list[int]) -> NDArray[np.uint8]:
    """Return each row's leaf, (rows,), in the tree with these splits. The first split gives the highest bit."""
    leaves = np.zeros(binned.shape[1], dtype=np.uint8)
    for column, split_bin in zip(columns, bins, strict=True):
        leaves += leaves + (binned[column] > split_bin)
    return leaves


def _newton_steps(leaves: NDArray[np.uint8], residuals: Floats, hessians: Floats, n_leaves: int, l2: float) -> Floats:
    """Return the Newton step in each leaf, (leaves, classes), for residuals and hessians of shape (classes, rows)."""
    leaf_indices = leaves.astype(np.intp)
    steps = np.empty((n_leaves, len(residuals)))
    for label in range(len(residuals)):
        residual_sums = np.bincount(leaf_indices, residuals[label], n_leaves)
        hessian_sums = np.bincount(leaf_indices, hessians[label], n_leaves)
        steps[:, label] = residual_sums / (hessian_sums + l2)
    return steps
