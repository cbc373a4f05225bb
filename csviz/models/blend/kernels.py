"""The blend's kernel ridge regressions on the class indicators, in three differently scaled spaces.

This is kept in place of scikit-learn's `Nystroem` and `Ridge`, whose log loss is much the same, because on thousands of
rows it takes under half the time, and can be cancelled about twenty times sooner. Its landmarks are also no training
rows, so a model file can hold them. docs/benchmarks.md has the figures.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import feature_importances, top_columns
from csviz.models.blend.sample import Sample
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.rules.blend_scorers import KernelSum, distance_factors, similarities
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, group_means

_MAX_COLUMNS = 128
_MAX_ROWS = 10_000
_MAX_LANDMARKS = 800
_MAX_LANDMARKS_PER_CLASS = 160
_MAX_LANDMARKS_IN_2D = 200
_BLOCK_ROWS = 500
_RIDGE_PATH = (1.5, 0.1, 0.005)


def rank_kernel(sample: Sample) -> Iterator[KernelSum]:
    """Yield fits of an exponential kernel on ranks, scaled by their importance. It finds much of what trees find."""
    columns = top_columns(sample, _MAX_COLUMNS)
    mapping = np.diag(feature_importances(sample)[columns] ** 0.7)
    return _ridge_path(sample, sample.n_columns + columns, mapping, is_smooth=False)


def smooth_kernel(sample: Sample) -> Iterator[KernelSum]:
    """Yield fits of a Gaussian kernel on the standardised columns, scaled by their importance."""
    columns = top_columns(sample, _MAX_COLUMNS)
    mapping = np.diag(feature_importances(sample)[columns] ** 0.5)
    return _ridge_path(sample, columns, mapping, is_smooth=True)


def whitened_kernel(sample: Sample) -> Iterator[KernelSum]:
    """Yield fits of a Gaussian kernel on the standardised columns, whitened by the within-class covariance."""
    columns = top_columns(sample, _MAX_COLUMNS)
    subsample = sample.subsample(_MAX_ROWS)
    deviations = subsample.inputs(columns).astype(float)
    deviations -= subsample.class_means(deviations)[subsample.y]
    covariance = (deviations.T * subsample.weights) @ deviations / len(deviations)
    variances, directions = np.linalg.eigh(covariance)
    mapping = directions / np.sqrt(variances + 0.05 * variances.mean() + 1e-6)
    return _ridge_path(sample, columns, mapping, is_smooth=True)


def _ridge_path(sample: Sample, columns: Ints, mapping: Floats, is_smooth: bool) -> Iterator[KernelSum]:
    """Yield ever less penalised fits to the sample's `columns`, mapped by `mapping`, (columns, dimensions).

    This is the Nyström method: the kernel is centred on landmarks, and the coefficients are fitted to all the rows.
    """
    sample = sample.subsample(_MAX_ROWS)
    X = sample.inputs(columns) @ mapping
    typical_distance = np.sqrt(2 * X.var(axis=0).sum())
    if typical_distance != 0:
        X /= typical_distance
        mapping = mapping / typical_distance
    landmarks = _choose_landmarks(X, sample)
    targets = np.eye(sample.n_classes)[sample.y] - sample.priors
    gram, right_side = _normal_equations(X, landmarks, targets, sample.weights, is_smooth)
    penalty = _kernel_matrix(landmarks, landmarks, is_smooth)
    for ridge in _RIDGE_PATH:
        checkpoint()
        yield KernelSum(
            columns=columns,
            mapping=mapping,
            is_smooth=is_smooth,
            support=landmarks,
            duals=_solve_symmetric(gram + ridge * penalty, right_side),
            intercepts=sample.priors,
            holds_training_rows=False,
        )


def _choose_landmarks(X: Floats, sample: Sample) -> Floats:
    """Return landmarks, (landmarks, dimensions), that are means of groups of the mapped rows X, and so no row's own."""
    if sample.n_columns <= 2:
        max_landmarks = _MAX_LANDMARKS_IN_2D
    else:
        max_landmarks = min(_MAX_LANDMARKS, _MAX_LANDMARKS_PER_CLASS * sample.n_classes)
    keep_probabilities = chances_of_keeping(sample.y, max_landmarks * MIN_GROUP_SIZE)
    is_kept = np.random.default_rng(sample.seed + 1).random(len(X)) < keep_probabilities
    means = group_means(X[is_kept])
    return means if len(means) else np.zeros((1, X.shape[1]))


def _kernel_matrix(X: Floats, landmarks: Floats, is_smooth: bool) -> Floats:
    """Return the kernel's values, of shape (rows, landmarks)."""
    left, right = distance_factors(X, landmarks)
    return similarities(left @ right, is_smooth)


def _normal_equations(
    X: Floats, landmarks: Floats, targets: Floats, weights: Floats, is_smooth: bool
) -> tuple[Floats, Floats]:
    """Return KᵀWK, (landmarks, landmarks), and KᵀW `targets`, (landmarks, classes), without holding all of K."""
    gram = np.zeros((len(landmarks), len(landmarks)))
    right_side = np.zeros((len(landmarks), targets.shape[1]))
    for start in range(0, len(X), _BLOCK_ROWS):
        checkpoint()
        block = slice(start, start + _BLOCK_ROWS)
        root_weights = np.sqrt(weights[block])[:, None]
        weighted_kernel = _kernel_matrix(X[block], landmarks, is_smooth) * root_weights
        gram += weighted_kernel.T @ weighted_kernel
        right_side += weighted_kernel.T @ (targets[block] * root_weights)
    return gram, right_side


def _solve_symmetric(system: Floats, right_side: Floats) -> Floats:
    """Solve a symmetric system, which is overwritten. A little is added to its diagonal against rounding errors."""
    system[np.diag_indices_from(system)] += 1e-10 * np.trace(system) / len(system) + 1e-8
    cholesky = cho_factor(system.T, lower=True, overwrite_a=True, check_finite=False)
    return np.ascontiguousarray(cho_solve(cholesky, right_side, check_finite=False))
