"""The teacher that a mixture is distilled from: an ensemble of many Gaussian mixtures with full covariances.

One mixture of a few hundred rows is noisy, and the noise differs from one start and size to the next. Their mean is
much steadier, but has too many Gaussians to be the model. In shapes, d is the number of features.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.gaussians import Mixture
from csviz.solvers.mixtures.em import VariancePrior, canonical_order, join_class_mixtures
from csviz.solvers.mixtures.moments import Moments

_SIZE_OFFSETS = np.array([-1, 0, 1, 2])  # the members' numbers of components, against the student's
_MIN_BASE_SIZE = 3
_MAX_FEATURES_FOR_RESTARTS = 4  # with more, EM settles sooner and each step costs more
# The strengths of the priors, as numbers of imagined rows.
_WEIGHT_PRIOR_ROWS = 10.0
_MEAN_PRIOR_ROWS = 0.5
_COVARIANCE_PRIOR_ROWS_PER_FEATURE = 0.5
_DIAGONAL_SHRINKAGE = 0.2  # of the prior covariance, which keeps it from being singular
_CANDIDATES_PER_POINT = 4
_MIN_UNCERTAINTY = 0.01


@dataclass(frozen=True)
class TeacherSample:
    """Weighted points that stand for the teacher's density, with its class probabilities at each."""

    X: Floats  # (points, d)
    posteriors: Floats  # (classes, points)
    weights: Floats  # (points,), summing to 1


def fit_teacher(X: Floats, y: Ints, weights: Floats, student_sizes: Ints, seed: int) -> Mixture:
    """Fit an ensemble to each class, and return all their components as one mixture.

    X, (rows, d), is scaled and has no constant column. `student_sizes`, (classes,), is each class's number of
    components in the student.
    """
    variance_floor = VariancePrior.from_data(X, y, weights).floor
    prior_covariance = _prior_covariance(X, y, weights)
    has_few_features = X.shape[1] <= _MAX_FEATURES_FOR_RESTARTS
    n_starts = 4 if has_few_features else 1
    n_iterations = 30 if has_few_features else 10

    labels = np.unique(y)
    ensembles = []
    for n_done, label in enumerate(labels):
        progress.report("Fitting the teacher", n_done / len(labels))
        ensemble = _fit_ensemble(
            X[y == label],
            weights[y == label],
            sizes=np.tile(max(_MIN_BASE_SIZE, student_sizes[label]) + _SIZE_OFFSETS, n_starts),
            prior_covariance=prior_covariance,
            variance_floor=variance_floor,
            n_iterations=n_iterations,
            seed=seed,
        )
        ensembles.append(ensemble)
    class_priors = np.bincount(y, weights)[labels] / weights.sum()
    return join_class_mixtures(ensembles, labels, class_priors)


def sample_teacher(teacher: Mixture, n_points: int, n_classes: int, seed: int) -> TeacherSample:
    """Draw at most `n_points` by importance sampling. Most lie where the class is uncertain, and weigh less for it."""
    components = _systematic_sample(np.exp(teacher.log_weights), _CANDIDATES_PER_POINT * n_points)
    X = np.random.default_rng(seed).normal(size=(len(components), teacher.means.shape[1]))
    points_by_component = np.split(X, np.searchsorted(components, np.arange(1, len(teacher.owners))))  # views of X
    cholesky_factors = np.linalg.inv(teacher.whiteners)
    for points, mean, factor in zip(points_by_component, teacher.means, cholesky_factors, strict=True):
        points[:] = mean + points @ factor.T

    posteriors = teacher.posteriors(X, n_classes)
    uncertainty = 1 + _MIN_UNCERTAINTY - (posteriors**2).sum(axis=0)  # the Gini impurity, kept above zero
    kept, n_copies = np.unique(_systematic_sample(uncertainty, n_points), return_counts=True)
    weights = n_copies / uncertainty[kept]
    return TeacherSample(X[kept], posteriors[:, kept], weights / weights.sum())


def _systematic_sample(weights: Floats, n_draws: int) -> Ints:
    """Return `n_draws` sorted indices, in which each appears about in proportion to its weight."""
    return np.searchsorted(np.cumsum(weights) / weights.sum(), (np.arange(n_draws) + 0.5) / n_draws)


def _prior_covariance(X: Floats, y: Ints, weights: Floats) -> Floats:
    """Return the covariance expected of a component, (d, d): that within the classes, shrunk to half its volume."""
    class_weights = (y == np.unique(y)[:, None]) * weights  # (classes, rows)
    class_means = class_weights @ X / class_weights.sum(axis=1, keepdims=True)
    centred = X - (class_weights > 0).T @ class_means
    within = (centred.T * weights) @ centred / weights.sum()
    shrunk = within + _DIAGONAL_SHRINKAGE * (np.diag(np.diag(within)) - within)
    return np.asarray(0.25 ** (1 / len(within)) * shrunk)


def _fit_ensemble(
    X: Floats,
    weights: Floats,
    *,
    sizes: Ints,
    prior_covariance: Floats,
    variance_floor: Floats,
    n_iterations: int,
    seed: int,
) -> Mixture:
    """Fit one mixture of each of the `sizes` to one class, by EM with priors, all in step, and return their mean."""
    rng = np.random.default_rng(seed)
    d = X.shape[1]
    order = canonical_order(X, rng)
    X = X[order]
    weights = weights[order]
    # Moments and log densities are both linear in each row's outer product of [1, x] with itself.
    augmented = np.column_stack([np.ones(len(X)), X])
    outer_products = (augmented[:, :, None] * augmented[:, None, :]).reshape(len(X), -1)
    prior_mean = np.append(1, np.average(X, axis=0, weights=weights))
    prior_sums = _MEAN_PRIOR_ROWS * np.outer(prior_mean, prior_mean)
    covariance_prior_rows = _COVARIANCE_PRIOR_ROWS_PER_FEATURE * d

    # The members are padded to one size. Each starts from spherical components on random rows.
    exists = np.arange(sizes.max())[:, None] < sizes  # (components, members)
    centres = X[np.searchsorted(np.cumsum(weights), rng.random(exists.sum()) * weights.sum())]
    initial_variance = (np.diag(prior_covariance) + variance_floor).mean()
    log_joint = np.full((*exists.shape, len(X)), -np.inf)
    log_joint[exists] = (centres @ X.T - (centres**2).sum(axis=1)[:, None] / 2) / initial_variance

    for _ in range(n_iterations):
        progress.checkpoint()
        # The E step.
        responsibilities = log_joint.copy()
        softmax_in_place(responsibilities)
        sums = ((responsibilities[exists] * weights) @ outer_products).reshape(-1, d + 1, d + 1)
        moments = Moments.from_sums(sums + prior_sums)

        # The M step.
        means = moments.first / moments.mass[:, None]
        n_rows = (moments.mass + covariance_prior_rows)[:, None, None]
        scatter = moments.scatter(means) + covariance_prior_rows * prior_covariance
        covariances = scatter / n_rows + np.diag(variance_floor)
        whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
        masses = np.zeros(exists.shape)
        masses[exists] = moments.mass + _WEIGHT_PRIOR_ROWS
        log_weights = np.log((masses / masses.sum(axis=0))[exists] / len(sizes))

        # The new log densities, up to a constant.
        whitening_maps = np.concatenate([-whiteners @ means[:, :, None], whiteners], axis=2)
        quadratic_forms = (whitening_maps.mT @ whitening_maps).reshape(len(means), -1)
        log_peaks = log_weights + np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
        log_joint[exists] = log_peaks[:, None] - quadratic_forms @ outer_products.T / 2

    # New rows fall further from a component than the few that it was fitted to, so it is widened.
    widened = whiteners / np.sqrt(1 + d / n_rows)
    return Mixture(np.zeros(len(means), dtype=np.intp), log_weights, means, widened)
