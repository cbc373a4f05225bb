"""Kernel ridge regression on the classes' indicators, in three differently shaped spaces."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant, relevance
from csviz.models.blend.sample import Sample
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.rules.blend_scorers import KernelSum, distance_factors, similarities
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, group_means

_MOST_COLUMNS = 128
_MOST_SUPPORT = 800
_SUPPORT_A_CLASS = 160
_PLANE_SUPPORT = 200
_MOST_ROWS = 10_000
_BLOCK_ROWS = 500
_RIDGES = (1.5, 0.1, 0.005)


def rank_kernel(sample: Sample) -> Iterator[KernelSum]:
    """Peaked, on ranks, with the columns stretched by their relevance. It finds much of what trees find."""
    columns = most_relevant(sample, _MOST_COLUMNS)
    return _ridge_path(sample, sample.width + columns, np.diag(relevance(sample)[columns] ** 0.7), is_smooth=False)


def smooth_kernel(sample: Sample) -> Iterator[KernelSum]:
    columns = most_relevant(sample, _MOST_COLUMNS)
    return _ridge_path(sample, columns, np.diag(relevance(sample)[columns] ** 0.5), is_smooth=True)


def whitened_kernel(sample: Sample) -> Iterator[KernelSum]:
    """Directions count for more the less each class varies along them."""
    columns, some = most_relevant(sample, _MOST_COLUMNS), sample.thinned(_MOST_ROWS)
    gaps = some.inputs(columns).astype(float)
    gaps -= class_means(gaps, some)[some.y]
    sizes, directions = np.linalg.eigh((gaps.T * some.weights) @ gaps / len(gaps))
    return _ridge_path(sample, columns, directions / np.sqrt(sizes + 0.05 * sizes.mean() + 1e-6), is_smooth=True)


def class_means(X: Floats, sample: Sample) -> Floats:
    members = (sample.y == np.arange(sample.n_classes)[:, None]) * sample.weights
    return members @ X / np.maximum(members.sum(axis=1), 1e-300)[:, None]


def _ridge_path(sample: Sample, columns: Ints, mapping: Floats, is_smooth: bool) -> Iterator[KernelSum]:
    """Yield ever less smoothed fits to the sample's `columns`, mapped by `mapping`, (columns, dimensions).

    The kernel is centred on means of groups of rows, and the coefficients are fitted to the rows themselves.
    """
    sample = sample.thinned(_MOST_ROWS)
    rows = sample.inputs(columns) @ mapping
    typical_distance = np.sqrt(2 * rows.var(axis=0).sum()) or 1.0
    rows /= typical_distance
    mapping = mapping / typical_distance
    support = _support(rows, sample)
    targets = np.eye(sample.n_classes)[sample.y] - sample.shares
    system, right_side = _normal_equations(rows, support, targets, sample.weights, is_smooth)
    penalty = _kernel(support, support, is_smooth)
    for ridge in _RIDGES:
        checkpoint()
        duals = _solved(system + ridge * penalty, right_side)
        yield KernelSum(columns, mapping, is_smooth, support, duals, sample.shares, holds_training_rows=False)


def _support(rows: Floats, sample: Sample) -> Floats:
    """Return the points, (points, dimensions), on which to centre the kernel: means of groups of the mapped `rows`."""
    max_points = min(_MOST_SUPPORT, _SUPPORT_A_CLASS * sample.n_classes)
    if sample.width <= 2:
        max_points = _PLANE_SUPPORT
    chances = chances_of_keeping(sample.y, max_points * MIN_GROUP_SIZE)
    is_drawn = np.random.default_rng(sample.seed + 1).random(len(rows)) < chances
    means = group_means(rows[is_drawn])
    return means if len(means) else np.zeros((1, rows.shape[1]))


def _solved(system: Floats, right_side: Floats) -> Floats:
    """Solve a symmetric system, which is overwritten. A little is added to its diagonal against rounding errors."""
    system[np.diag_indices_from(system)] += 1e-10 * np.trace(system) / len(system) + 1e-8
    factor = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, right_side, check_finite=False))


def _kernel(rows: Floats, support: Floats, is_smooth: bool) -> Floats:
    return similarities(np.matmul(*distance_factors(rows, support)), is_smooth)


def _normal_equations(
    rows: Floats, support: Floats, targets: Floats, weights: Floats, is_smooth: bool
) -> tuple[Floats, Floats]:
    system, sums = np.zeros((len(support), len(support))), np.zeros((len(support), targets.shape[1]))
    for start in range(0, len(rows), _BLOCK_ROWS):
        checkpoint()
        block = slice(start, start + _BLOCK_ROWS)
        roots = np.sqrt(weights[block])[:, None]
        values = _kernel(rows[block], support, is_smooth) * roots
        system += values.T @ values
        sums += values.T @ (targets[block] * roots)
    return system, sums
