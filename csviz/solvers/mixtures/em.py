"""A Gaussian mixture for each class, by weighted expectation–maximisation on scaled inputs."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.gaussians import Mixture, Moments, point_blocks, softmax_in_place
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, class_with_neighbours, distinct_rows

MAX_AUTOMATIC_COMPONENTS = 8
_LEAST_VARIANCE = 1e-5
_PRIOR_ROWS = 0.25
_STARTS = 3
_MOST_TRIAL_ROWS = 4000
_MOST_ITERATIONS = 300
_TOLERANCE = 5e-4  # in log-likelihood a row


@dataclass(frozen=True)
class VariancePrior:
    """Each column's variance is raised by `floor + prior / (the component's rows)`, so that none collapses."""

    floor: Floats
    prior: Floats

    @classmethod
    def suited_to(cls, X: Floats, y: Ints, weights: Floats) -> "VariancePrior":
        # A value recorded in steps stands for an interval, whose variance is step²/12. This is what keeps a
        # one-hot column that happens to be constant in a component from outvoting all the others.
        steps = np.array([np.median(np.diff(np.unique(column))) for column in X.T])
        within = np.zeros(X.shape[1])
        for label in np.unique(y):
            rows, share = X[y == label], weights[y == label]
            within += share @ (rows - np.average(rows, axis=0, weights=share)) ** 2
        return cls(_LEAST_VARIANCE + steps**2 / 12, _PRIOR_ROWS * within / weights.sum())


@dataclass(frozen=True)
class Density:
    mixture: Mixture
    log_likelihood: float  # the mean over rows
    converged: bool


def fit_class_mixtures(
    X: Floats, y: Ints, weights: Floats, n_components: int | None, full: bool, seed: int
) -> tuple[Mixture, bool]:
    """The mixtures of the classes that have rows, and whether all converged. No column may be constant.

    With `n_components` None, each class gets the number with the best Bayesian information criterion.
    """
    ridge = VariancePrior.suited_to(X, y, weights)
    labels = np.unique(y)
    parts, log_weights = [], []
    for done, label in enumerate(labels):
        progress.report("Fitting Gaussians", done / len(labels))
        rows, share = class_with_neighbours(X, weights, y == label)
        # Weights below 1 are proportions, not counts of rows.
        part = _fit_class(rows, share / min(1.0, share.mean()), n_components, full, ridge, seed)
        parts.append(part)
        log_weights.append(part.mixture.log_weights + np.log(weights[y == label].sum() / weights.sum()))
    mixture = Mixture(
        np.repeat(labels, [len(part) for part in log_weights]),
        np.concatenate(log_weights),
        np.concatenate([part.mixture.means for part in parts]),
        np.concatenate([part.mixture.whiteners for part in parts]),
    )
    return mixture, all(part.converged for part in parts)


def _fit_class(
    X: Floats, weights: Floats, n_components: int | None, full: bool, ridge: VariancePrior, seed: int
) -> Density:
    # In this order, draws by cumulative weight are the same however the rows were ordered or repeated.
    order = np.argsort(X @ np.random.default_rng(seed).normal(size=X.shape[1]), kind="stable")
    X, weights = X[order], weights[order]
    stride = -(-len(X) // _MOST_TRIAL_ROWS)
    sample, sample_weights = X[::stride], weights[::stride]
    distinct = X[distinct_rows(X)]
    most = max(1, len(distinct) // MIN_GROUP_SIZE)

    def best_of_starts(count: int) -> Density:
        random = np.random.default_rng(seed)
        starts = [_start(sample, sample_weights, count, full, ridge, random) for _ in range(min(count, _STARTS))]
        fits = [run_em(start, sample, sample_weights, ridge) for start in starts]
        return max(fits, key=lambda fit: round(fit.log_likelihood, 9))

    best = best_of_starts(min(n_components or 1, most))
    if n_components is None:
        rows = float(sample_weights.sum())
        for count in range(2, min(MAX_AUTOMATIC_COMPONENTS, most) + 1):
            best = min(best, best_of_starts(count), key=lambda fit: _information_criterion(fit, rows))
            if count >= len(best.mixture.owners) + 2:
                break
    if stride > 1:
        best = run_em(best.mixture, X, weights, ridge)
    while (thinned := _without_smallest(best.mixture, distinct)) is not None:
        best = run_em(thinned, X, weights, ridge)
    return best


def _without_smallest(mixture: Mixture, distinct: Floats) -> Mixture | None:
    """Return one class's mixture less its smallest component, or None if each rests on five of the `distinct` rows.

    The mean of a smaller component would give its rows away.
    """
    n_components = len(mixture.owners)
    by_component = replace(mixture, owners=np.arange(n_components))
    sizes = by_component.posteriors(distinct, n_components).sum(axis=1)
    if n_components == 1 or round(sizes.min()) >= MIN_GROUP_SIZE:
        return None
    kept = np.arange(n_components) != sizes.argmin()
    log_weights = mixture.log_weights[kept] - np.logaddexp.reduce(mixture.log_weights[kept])
    return Mixture(mixture.owners[kept], log_weights, mixture.means[kept], mixture.whiteners[kept])


def run_em(
    mixture: Mixture, X: Floats, weights: Floats, ridge: VariancePrior, tolerance: float = _TOLERANCE
) -> Density:
    """EM steps for one class, from `mixture`, until the mean log-likelihood settles."""
    data = list(point_blocks(X, len(mixture.owners), mixture.is_full))
    mass, earlier = weights.sum(), -np.inf
    for _ in range(_MOST_ITERATIONS):
        sums, log_likelihood = np.zeros(()), 0.0
        for points in data:
            progress.checkpoint()
            shares = mixture.log_joint(points)
            top, total = softmax_in_place(shares)
            log_likelihood += weights[points.rows] @ (top + np.log(total)) / mass
            sums = sums + points.weighted_sums(shares * weights[points.rows])
        if abs(log_likelihood - earlier) < tolerance:
            return Density(mixture, log_likelihood, True)
        mixture, earlier = _maximise(sums, ridge), log_likelihood
    return Density(mixture, earlier, False)


def _maximise(sums: Floats, ridge: VariancePrior) -> Mixture:
    moments = Moments.from_sums(sums)
    if (starved := moments.mass < 1e-6 * moments.mass.max()).any():
        moments = Moments.from_sums(sums[~starved])
    mass = moments.mass[:, None]
    means = moments.first / mass
    scatter, added = moments.scatter(means), ridge.floor + ridge.prior / mass
    if scatter.ndim == 2:
        whiteners = (np.maximum(scatter, 0) / mass + added) ** -0.5
    else:
        covariances = scatter / mass[:, :, None] + added[:, :, None] * np.eye(means.shape[1])
        whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
    return Mixture(np.zeros(len(means), dtype=np.intp), np.log(moments.mass / mass.sum()), means, whiteners)


def _start(
    X: Floats, weights: Floats, count: int, full: bool, ridge: VariancePrior, random: np.random.Generator
) -> Mixture:
    """Components on the cells of k-means++ seeds. There are fewer if there are fewer distinct rows."""
    nearest, distances, odds = np.zeros(len(X), dtype=np.intp), np.full(len(X), np.inf), weights
    for component in range(count):
        cumulative = np.cumsum(odds)
        centre = X[np.searchsorted(cumulative, (1 - random.random()) * cumulative[-1])]
        to_centre = ((X - centre) ** 2).sum(axis=1)
        nearest[to_centre < distances - 1e-12] = component
        distances = np.minimum(distances, to_centre)
        odds = weights * distances
    shares = (nearest == np.arange(count)[:, None]) * weights
    return _maximise(
        np.sum([points.weighted_sums(shares[:, points.rows]) for points in point_blocks(X, count, full)], axis=0), ridge
    )


def _information_criterion(fit: Density, rows: float) -> float:
    count, d = fit.mixture.means.shape
    parameters = count * (1 + d + (d * (d + 1) // 2 if fit.mixture.is_full else d))
    return float(parameters * np.log(rows) - 2 * rows * fit.log_likelihood)
