"""Fitting a Gaussian mixture to each class by weighted expectation–maximisation (EM), on scaled inputs.

See Bishop, Pattern Recognition and Machine Learning (2006), section 9.2. In shapes, d is the number of features.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.gaussians import Mixture, point_blocks
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, class_with_neighbours, distinct_rows
from csviz.solvers.mixtures.moments import Moments

MAX_AUTOMATIC_COMPONENTS = 8

_MIN_VARIANCE = 1e-5
_PRIOR_ROWS = 0.25  # the strength of the prior on variances, as a number of imagined rows
_MIN_RELATIVE_MASS = 1e-6  # a component with less, against the largest, is dropped
_MAX_STARTS = 3
_MAX_SAMPLE_ROWS = 4000  # starts and numbers of components are compared on a sample
_MAX_ITERATIONS = 300
_TOLERANCE = 5e-4  # in the mean log-likelihood


@dataclass(frozen=True)
class VariancePrior:
    """What keeps a component from collapsing: each variance is raised by `floor + scatter / (the component's rows)`."""

    floor: Floats  # (d,)
    scatter: Floats  # (d,)

    @classmethod
    def from_data(cls, X: Floats, y: Ints, weights: Floats) -> "VariancePrior":
        """Take the floor from each column's resolution, and the scatter from its variance within the classes."""
        # A value recorded in steps stands for an interval, whose variance is step²/12. This is what keeps a
        # one-hot column that happens to be constant in a component from outvoting all the others.
        resolutions = np.array([np.median(np.diff(np.unique(column))) for column in X.T])
        within_class_scatter = np.zeros(X.shape[1])
        for label in np.unique(y):
            class_X = X[y == label]
            class_weights = weights[y == label]
            mean = np.average(class_X, axis=0, weights=class_weights)
            within_class_scatter += class_weights @ (class_X - mean) ** 2
        return cls(_MIN_VARIANCE + resolutions**2 / 12, _PRIOR_ROWS * within_class_scatter / weights.sum())


@dataclass(frozen=True)
class EMResult:
    """The mixture that EM reached for one class."""

    mixture: Mixture
    log_likelihood: float  # the weighted mean over rows
    converged: bool


def fit_class_mixtures(
    X: Floats, y: Ints, weights: Floats, n_components: int | None, is_full: bool, seed: int
) -> tuple[Mixture, bool]:
    """Fit a mixture to each class that has rows, and return them as one `Mixture`, with whether all converged.

    X has shape (rows, d), and no column may be constant. If `n_components` is None, each class gets the number with
    the best Bayesian information criterion. `is_full` chooses full covariances over diagonal ones.
    """
    prior = VariancePrior.from_data(X, y, weights)
    labels = np.unique(y)
    results = []
    for n_done, label in enumerate(labels):
        progress.report("Fitting Gaussians", n_done / len(labels))
        class_X, class_weights = class_with_neighbours(X, weights, y == label)
        class_weights = class_weights / min(1.0, class_weights.mean())  # weights below 1 are proportions, not counts
        results.append(_fit_class(class_X, class_weights, n_components, is_full, prior, seed))
    class_priors = np.array([weights[y == label].sum() / weights.sum() for label in labels])
    mixture = join_class_mixtures([result.mixture for result in results], labels, class_priors)
    return mixture, all(result.converged for result in results)


def join_class_mixtures(mixtures: list[Mixture], labels: Ints, class_priors: Floats) -> Mixture:
    """Join one mixture for each of the `labels` into one list of components, weighted by the classes' priors."""
    log_weights = [mixture.log_weights + np.log(prior) for mixture, prior in zip(mixtures, class_priors, strict=True)]
    return Mixture(
        owners=np.repeat(labels, [len(mixture.owners) for mixture in mixtures]),
        log_weights=np.concatenate(log_weights),
        means=np.concatenate([mixture.means for mixture in mixtures]),
        whiteners=np.concatenate([mixture.whiteners for mixture in mixtures]),
    )


def canonical_order(X: Floats, rng: np.random.Generator) -> Ints:
    """Return the order of the rows along a random direction.

    In this order, draws by cumulative weight are the same however the rows were ordered or repeated.
    """
    return np.argsort(X @ rng.normal(size=X.shape[1]), kind="stable")


def run_em(
    mixture: Mixture, X: Floats, weights: Floats, prior: VariancePrior, tolerance: float = _TOLERANCE
) -> EMResult:
    """Run EM on one class's rows, (rows, d), from `mixture` until the mean log-likelihood settles."""
    blocks = list(point_blocks(X, len(mixture.owners), mixture.is_full))
    total_weight = weights.sum()
    previous_log_likelihood = -np.inf
    for _ in range(_MAX_ITERATIONS):
        # The E step: each component's responsibility for each row, and the moments that those give.
        sums = np.zeros(())
        log_likelihood = 0.0
        for block in blocks:
            progress.checkpoint()
            responsibilities = mixture.log_joint(block)
            maximum, total = softmax_in_place(responsibilities)
            log_likelihood += weights[block.rows] @ (maximum + np.log(total)) / total_weight
            sums = sums + block.weighted_sums(responsibilities * weights[block.rows])
        if abs(log_likelihood - previous_log_likelihood) < tolerance:
            return EMResult(mixture, log_likelihood, converged=True)
        mixture = _m_step(sums, prior)
        previous_log_likelihood = log_likelihood
    return EMResult(mixture, previous_log_likelihood, converged=False)


def _fit_class(
    X: Floats, weights: Floats, n_components: int | None, is_full: bool, prior: VariancePrior, seed: int
) -> EMResult:
    """Fit one class's mixture: choose its start and size on a sample, and then finish on all its rows."""
    order = canonical_order(X, np.random.default_rng(seed))
    X = X[order]
    weights = weights[order]
    stride = math.ceil(len(X) / _MAX_SAMPLE_ROWS)
    sample_X = X[::stride]
    sample_weights = weights[::stride]
    distinct_X = X[distinct_rows(X)]
    max_components = max(1, len(distinct_X) // MIN_GROUP_SIZE)

    def best_of_starts(size: int) -> EMResult:
        """Run EM on the sample from a few random starts with `size` components, and return the likeliest result."""
        rng = np.random.default_rng(seed)
        results = []
        for _ in range(min(size, _MAX_STARTS)):
            start = _kmeans_plus_plus(sample_X, sample_weights, size, is_full, prior, rng)
            results.append(run_em(start, sample_X, sample_weights, prior))
        return max(results, key=lambda result: round(result.log_likelihood, 9))

    if n_components is None:
        n_rows = float(sample_weights.sum())
        best = best_of_starts(1)
        for size in range(2, min(MAX_AUTOMATIC_COMPONENTS, max_components) + 1):
            candidate = best_of_starts(size)
            if _bic(candidate, n_rows) < _bic(best, n_rows):
                best = candidate
            if size >= len(best.mixture.owners) + 2:  # two larger sizes in a row did no better
                break
    else:
        best = best_of_starts(min(n_components, max_components))

    if stride > 1:
        best = run_em(best.mixture, X, weights, prior)
    while (pruned := _without_tiny_component(best.mixture, distinct_X)) is not None:
        best = run_em(pruned, X, weights, prior)
    return best


def _without_tiny_component(mixture: Mixture, distinct_X: Floats) -> Mixture | None:
    """Return one class's mixture less its smallest component, or None if each rests on five of the distinct rows.

    The mean of a smaller component would give its rows away.
    """
    n_components = len(mixture.owners)
    by_component = replace(mixture, owners=np.arange(n_components))
    sizes = by_component.posteriors(distinct_X, n_components).sum(axis=1)
    if n_components == 1 or round(sizes.min()) >= MIN_GROUP_SIZE:
        return None
    kept = np.arange(n_components) != sizes.argmin()
    log_weights = mixture.log_weights[kept] - np.logaddexp.reduce(mixture.log_weights[kept])
    return Mixture(mixture.owners[kept], log_weights, mixture.means[kept], mixture.whiteners[kept])


def _m_step(sums: Floats, prior: VariancePrior) -> Mixture:
    """Return the one-class mixture that fits the moments packed in `sums`, less any component with almost no mass."""
    moments = Moments.from_sums(sums)
    is_empty = moments.mass < _MIN_RELATIVE_MASS * moments.mass.max()
    if is_empty.any():
        moments = Moments.from_sums(sums[~is_empty])
    mass = moments.mass[:, None]
    means = moments.first / mass
    scatter = moments.scatter(means)
    added_variances = prior.floor + prior.scatter / mass
    if scatter.ndim == 2:
        whiteners = (np.maximum(scatter, 0) / mass + added_variances) ** -0.5
    else:
        covariances = scatter / mass[:, :, None] + added_variances[:, :, None] * np.eye(means.shape[1])
        whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
    log_weights = np.log(moments.mass / mass.sum())
    return Mixture(np.zeros(len(means), dtype=np.intp), log_weights, means, whiteners)


def _kmeans_plus_plus(
    X: Floats, weights: Floats, n_components: int, is_full: bool, prior: VariancePrior, rng: np.random.Generator
) -> Mixture:
    """Return a start for EM: a component on the rows nearest to each k-means++ seed (Arthur and Vassilvitskii, 2007).

    There are fewer components if there are fewer distinct rows.
    """
    nearest_seed = np.zeros(len(X), dtype=np.intp)
    squared_distances = np.full(len(X), np.inf)
    sampling_weights = weights
    for component in range(n_components):
        cumulative = np.cumsum(sampling_weights)
        seed_row = X[np.searchsorted(cumulative, (1 - rng.random()) * cumulative[-1])]
        to_seed = ((X - seed_row) ** 2).sum(axis=1)
        nearest_seed[to_seed < squared_distances - 1e-12] = component
        squared_distances = np.minimum(squared_distances, to_seed)
        sampling_weights = weights * squared_distances

    assignments = (nearest_seed == np.arange(n_components)[:, None]) * weights
    block_sums = [block.weighted_sums(assignments[:, block.rows]) for block in point_blocks(X, n_components, is_full)]
    return _m_step(np.sum(block_sums, axis=0), prior)


def _bic(result: EMResult, n_rows: float) -> float:
    """Return the Bayesian information criterion, for which lower is better."""
    n_components, d = result.mixture.means.shape
    n_covariance_parameters = d * (d + 1) // 2 if result.mixture.is_full else d
    n_parameters = n_components * (1 + d + n_covariance_parameters)
    return float(n_parameters * np.log(n_rows) - 2 * n_rows * result.log_likelihood)
