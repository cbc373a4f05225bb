"""A richer density than the mixture's own, for it to learn from: the mean of many mixtures of tilted Gaussians.

One mixture of a few hundred rows is noisy, and the noise differs from one start and size to the next. Their mean is
much steadier, but has too many Gaussians to be the model.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.gaussians import Mixture, Moments, softmax_in_place
from csviz.solvers.mixtures.em import VariancePrior

_SIZES = np.array([-1, 0, 1, 2])  # components, against the class's own count
_LEAST_COUNT = 3
_FEW_COLUMNS = 4  # with more, EM settles sooner and each step is dearer
# Priors, as numbers of imagined rows: for a component's weight, for its mean, and (for each column) for its shape.
_WEIGHT_ROWS = 10.0
_MEAN_ROWS = 0.5
_SHAPE_ROWS = 0.5
_UPRIGHT_SHARE = 0.2  # of the prior shape, which keeps it from being singular
_CANDIDATES_A_DRAW = 4
_LEAST_DOUBT = 0.01


@dataclass(frozen=True)
class Sample:
    X: Floats
    posteriors: Floats  # (classes, points)
    weights: Floats  # they sum to 1


def fit_teacher(X: Floats, y: Ints, weights: Floats, counts: Ints, seed: int) -> Mixture:
    """For scaled rows with no constant column. `counts` are the components that each class has in the pupil."""
    floor, shape = VariancePrior.suited_to(X, y, weights).floor, _component_shape(X, y, weights)
    starts, steps = (4, 30) if X.shape[1] <= _FEW_COLUMNS else (1, 10)
    labels, parts = np.unique(y), []
    for done, label in enumerate(labels):
        progress.report("Fitting the teacher", done / len(labels))
        sizes = np.tile(max(_LEAST_COUNT, counts[label]) + _SIZES, starts)
        parts.append(_fit_class(X[y == label], weights[y == label], sizes, shape, floor, steps, seed))
    priors = np.bincount(y, weights)[labels] / weights.sum()
    return Mixture(
        np.repeat(labels, [len(part.owners) for part in parts]),
        np.concatenate([part.log_weights + np.log(prior) for part, prior in zip(parts, priors, strict=True)]),
        np.concatenate([part.means for part in parts]),
        np.concatenate([part.whiteners for part in parts]),
    )


def sample_teacher(teacher: Mixture, count: int, n_classes: int, seed: int) -> Sample:
    """Points that stand for the teacher's density. Most lie where the class is in doubt, and weigh less for it."""
    components = _evenly(np.exp(teacher.log_weights), _CANDIDATES_A_DRAW * count)
    X = np.random.default_rng(seed).normal(size=(len(components), teacher.means.shape[1]))
    for own, mean, root in zip(
        np.split(X, np.searchsorted(components, np.arange(1, len(teacher.owners)))),
        teacher.means,
        np.linalg.inv(teacher.whiteners),
        strict=True,
    ):
        own[:] = mean + own @ root.T
    posteriors = teacher.posteriors(X, n_classes)
    doubt = 1 + _LEAST_DOUBT - (posteriors**2).sum(axis=0)
    kept, copies = np.unique(_evenly(doubt, count), return_counts=True)
    weights = copies / doubt[kept]
    return Sample(X[kept], posteriors[:, kept], weights / weights.sum())


def _evenly(odds: Floats, count: int) -> Ints:
    """`count` rising positions, each about as often as its odds say."""
    return np.searchsorted(np.cumsum(odds) / odds.sum(), (np.arange(count) + 0.5) / count)


def _component_shape(X: Floats, y: Ints, weights: Floats) -> Floats:
    """The covariance expected of a component: that within the classes, shrunk to half its volume."""
    member = (y == np.unique(y)[:, None]) * weights
    offsets = X - (member > 0).T @ (member @ X / member.sum(axis=1, keepdims=True))
    within = (offsets.T * weights) @ offsets / weights.sum()
    return np.asarray(0.25 ** (1 / len(within)) * (within + _UPRIGHT_SHARE * (np.diag(np.diag(within)) - within)))


def _fit_class(X: Floats, weights: Floats, sizes: Ints, shape: Floats, floor: Floats, steps: int, seed: int) -> Mixture:
    """EM on one mixture of each of the `sizes`, all in step. The result holds every one's components."""
    random, d = np.random.default_rng(seed), X.shape[1]
    # In this order, draws by cumulative weight are the same however the rows were ordered or repeated.
    order = np.argsort(X @ random.normal(size=d), kind="stable")
    X, weights = X[order], weights[order]
    lifted = np.column_stack([np.ones(len(X)), X])
    products = (lifted[:, :, None] * lifted[:, None, :]).reshape(len(X), -1)
    prior_mean = np.append(1, np.average(X, axis=0, weights=weights))
    prior_sums, shape_rows = _MEAN_ROWS * np.outer(prior_mean, prior_mean), _SHAPE_ROWS * d

    present = np.arange(sizes.max())[:, None] < sizes  # (components, mixtures)
    logs = np.full((*present.shape, len(X)), -np.inf)
    centres = X[np.searchsorted(np.cumsum(weights), random.random(present.sum()) * weights.sum())]
    logs[present] = (centres @ X.T - (centres**2).sum(axis=1)[:, None] / 2) / (np.diag(shape) + floor).mean()
    for _ in range(steps):
        progress.checkpoint()
        shares = logs.copy()
        softmax_in_place(shares)
        moments = Moments.from_sums(((shares[present] * weights) @ products).reshape(-1, d + 1, d + 1) + prior_sums)
        means, rows = moments.first / moments.mass[:, None], (moments.mass + shape_rows)[:, None, None]
        covariances = (moments.scatter(means) + shape_rows * shape) / rows + np.diag(floor)
        masses = np.zeros(present.shape)
        masses[present] = moments.mass + _WEIGHT_ROWS
        log_weights = np.log((masses / masses.sum(axis=0))[present] / len(sizes))
        whiteners = np.tril(np.linalg.inv(np.linalg.cholesky(covariances)))
        maps = np.concatenate([-whiteners @ means[:, :, None], whiteners], axis=2)
        heights = log_weights + np.log(np.diagonal(whiteners, axis1=1, axis2=2)).sum(axis=1)
        logs[present] = heights[:, None] - (maps.mT @ maps).reshape(len(means), -1) @ products.T / 2
    # New rows fall further from a component than the few that it was fitted to.
    return Mixture(np.zeros(len(means), dtype=np.intp), log_weights, means, whiteners / np.sqrt(1 + d / rows))
