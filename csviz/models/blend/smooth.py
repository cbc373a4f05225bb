"""The learners with few parameters: logistic regression, and a bell for each class."""

from collections.abc import Iterator

import numpy as np

from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant
from csviz.models.blend.kernels import class_means
from csviz.models.blend.sample import Sample
from csviz.runtime.rules.blend_scorers import ClassShapes, Layer, Network
from csviz.solvers.microaggregation import class_with_neighbours
from csviz.solvers.softmax_regression import SoftmaxRegression

_MOST_CELLS = 1_000_000
_MOST_SHAPE_CELLS = 130_000
_UNSEEN = -30.0  # the logit of a class that a fold lacks
# How far each class's spread is drawn to the common one, and what is added to every variance.
_SHRINKINGS = ((1, 0.3), (1, 0.003), (0.6, 0.3), (0.6, 0.02), (0.25, 0.1), (0.25, 0.003), (0.03, 0.03), (0.03, 0.001))


def logistic_regression(sample: Sample) -> Iterator[Network]:
    """Ever less penalised fits."""
    sample = sample.thinned(max(2000, _MOST_CELLS // (sample.width + 8 * sample.n_classes)))
    columns, (present, y) = np.arange(sample.width), np.unique(sample.y, return_inverse=True)
    regression = SoftmaxRegression(np.column_stack([np.ones(len(y)), sample.inputs(columns)]), y, sample.weights)
    for C in (0.01, 0.1, 1, 10, 100):
        terms = np.zeros((sample.width + 1, sample.n_classes))
        terms[0] = _UNSEEN
        terms[:, present] = regression.solve(C, tolerance=1e-4)[0]
        yield Network(columns, (Layer(terms[1:], terms[0]),))


def discriminant_analysis(sample: Sample) -> Iterator[ClassShapes]:
    """From one spread for all the classes to one for each."""
    columns = most_relevant(sample, min(128, int((_MOST_SHAPE_CELLS / sample.n_classes) ** 0.5)))
    sample = sample.thinned(30_000)
    X = sample.inputs(columns).astype(float)
    means = np.tile(np.average(X, axis=0, weights=sample.weights), (sample.n_classes, 1))
    for label in np.unique(sample.y):
        members, weights = class_with_neighbours(X, sample.weights, sample.y == label)
        means[label] = np.average(members, axis=0, weights=weights)
    gaps = (X - class_means(X, sample)[sample.y]) * np.sqrt(sample.weights)[:, None]
    scatters = np.array([own.T @ own for own in (gaps[sample.y == one] for one in range(sample.n_classes))])
    common = scatters.sum(axis=0) / sample.weights.sum()
    own = (scatters + common) / (np.bincount(sample.y, sample.weights, sample.n_classes) + 1)[:, None, None]
    for pooled, added in _SHRINKINGS:
        checkpoint()
        roots = np.linalg.cholesky((1 - pooled) * own + pooled * common + added * np.eye(len(columns)))
        whiteners = np.ascontiguousarray(np.linalg.inv(roots).swapaxes(1, 2))
        heights = np.log(sample.shares) - np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        yield ClassShapes(columns, whiteners, np.einsum("kd,kde->ke", means, whiteners), heights)
