"""The blend's learners with few parameters: logistic regression, and regularised discriminant analysis."""

from collections.abc import Iterator

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import top_columns
from csviz.models.blend.sample import Sample
from csviz.runtime.rules.blend_scorers import ClassShapes, Layer, Network
from csviz.solvers.microaggregation import class_with_neighbours
from csviz.solvers.softmax_regression import SoftmaxRegression

_C_PATH = (0.01, 0.1, 1, 10, 100)
_MAX_REGRESSION_CELLS = 1_000_000
_ABSENT_CLASS_LOGIT = -30.0  # for a class that a fold lacks

_MAX_DISCRIMINANT_COLUMNS = 128
_MAX_DISCRIMINANT_ROWS = 30_000
_MAX_COVARIANCE_CELLS = 130_000  # classes × columns²
# Pairs of the pooled covariance's share in each class's, and a ridge that is added to every variance.
_SHRINKAGES = ((1, 0.3), (1, 0.003), (0.6, 0.3), (0.6, 0.02), (0.25, 0.1), (0.25, 0.003), (0.03, 0.03), (0.03, 0.001))


def logistic_regression(sample: Sample) -> Iterator[Network]:
    """Yield multinomial logistic regressions with ever weaker L2 penalties."""
    cells_per_row = sample.n_columns + 8 * sample.n_classes
    sample = sample.subsample(max(2000, _MAX_REGRESSION_CELLS // cells_per_row))
    columns = np.arange(sample.n_columns)
    present_classes, y = np.unique(sample.y, return_inverse=True)
    design = np.column_stack([np.ones(len(y)), sample.inputs(columns)])
    regression = SoftmaxRegression(design, y, sample.weights)
    for C in _C_PATH:
        coef = np.zeros((sample.n_columns + 1, sample.n_classes))
        coef[0] = _ABSENT_CLASS_LOGIT
        coef[:, present_classes], _ = regression.solve(C, tolerance=1e-4)
        yield Network(columns, (Layer(slopes=coef[1:], intercepts=coef[0]),))


def discriminant_analysis(sample: Sample) -> Iterator[ClassShapes]:
    """Yield fits that run from linear discriminant analysis to nearly quadratic (Friedman, 1989)."""
    max_columns = min(_MAX_DISCRIMINANT_COLUMNS, int((_MAX_COVARIANCE_CELLS / sample.n_classes) ** 0.5))
    columns = top_columns(sample, max_columns)
    sample = sample.subsample(_MAX_DISCRIMINANT_ROWS)
    X = sample.inputs(columns).astype(float)
    means = _private_class_means(X, sample)
    class_covariances, pooled_covariance = _covariances(X, sample)
    for pooled_share, ridge in _SHRINKAGES:
        checkpoint()
        covariances = (1 - pooled_share) * class_covariances + pooled_share * pooled_covariance
        cholesky = np.linalg.cholesky(covariances + ridge * np.eye(len(columns)))
        whiteners = np.ascontiguousarray(np.linalg.inv(cholesky).swapaxes(1, 2))
        half_log_determinants = np.log(np.diagonal(cholesky, axis1=1, axis2=2)).sum(axis=1)
        yield ClassShapes(
            columns,
            whiteners,
            centres=np.einsum("kd,kde->ke", means, whiteners),
            log_heights=np.log(sample.priors) - half_log_determinants,
        )


def _private_class_means(X: Floats, sample: Sample) -> Floats:
    """Return the class means, (classes, columns). A tiny class borrows its neighbours, so that no mean is one row."""
    overall_mean = np.average(X, axis=0, weights=sample.weights)
    means = np.tile(overall_mean, (sample.n_classes, 1))
    for label in np.unique(sample.y):
        members, weights = class_with_neighbours(X, sample.weights, sample.y == label)
        means[label] = np.average(members, axis=0, weights=weights)
    return means


def _covariances(X: Floats, sample: Sample) -> tuple[Floats, Floats]:
    """Return each class's covariance, (classes, d, d), and the pooled one, which counts as one more row in each."""
    deviations = (X - sample.class_means(X)[sample.y]) * np.sqrt(sample.weights)[:, None]
    scatters = np.empty((sample.n_classes, X.shape[1], X.shape[1]))
    for label in range(sample.n_classes):
        class_deviations = deviations[sample.y == label]
        scatters[label] = class_deviations.T @ class_deviations
    pooled = scatters.sum(axis=0) / sample.weights.sum()
    class_weights = np.bincount(sample.y, sample.weights, sample.n_classes)
    return (scatters + pooled) / (class_weights + 1)[:, None, None], pooled
