"""Kernel ridge regression on the classes' indicators, in three differently shaped spaces."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant, relevance
from csviz.models.blend.sample import Sample
from csviz.models.blend.scorers import KernelSum, distance_factors, similarities
from csviz.models.sampling import chances_of_keeping
from csviz.solvers.microaggregation import group_means

_MOST_COLUMNS = 128
_MOST_SUPPORT = 4000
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
    """Ever less smoothed fits. With many rows, a sample of them is the support."""
    most = _MOST_SUPPORT if sample.width > 2 else _MOST_SUPPORT // 4
    sample = sample.thinned(_MOST_ROWS)
    rows = sample.inputs(columns) @ mapping
    spread = np.sqrt(2 * rows.var(axis=0).sum()) or 1.0  # the typical distance between two rows
    rows, mapping = rows / spread, mapping / spread
    targets = np.eye(sample.n_classes)[sample.y] - sample.shares
    chances = chances_of_keeping(sample.y, most)
    support = group_means(rows[np.random.default_rng(sample.seed + 1).random(len(rows)) < chances])
    if not len(support):
        support = np.zeros((1, rows.shape[1]))
    system, targets = _normal_equations(rows, support, targets, sample.weights, is_smooth)
    penalty = _kernel(support, support, is_smooth)
    for ridge in _RIDGES:
        checkpoint()
        duals = _solved(system, ridge * penalty, targets)
        yield KernelSum(columns, mapping, is_smooth, support, duals, sample.shares, holds_training_rows=False)


def _solved(system: Floats, penalty: Floats, targets: Floats) -> Floats:
    """`penalty` is a matrix, or a diagonal."""
    total = system + penalty if penalty.ndim == 2 else system.copy()
    rounding = 1e-10 * np.trace(system) / len(system)
    total.flat[:: len(total) + 1] += rounding + (penalty if penalty.ndim == 1 else 1e-8)
    factor = cho_factor(total.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(factor, targets, check_finite=False))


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
