"""Class probabilities from an SVM's pairwise margins, in LIBSVM's way: Platt's sigmoids, then pairwise coupling."""

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.solvers.softmax_regression import SoftmaxRegression

_SIGMOID_C = 1e4  # all but unpenalised


def fit_sigmoids(margins: Floats, y: Ints, weights: Floats) -> Floats:
    """Intercepts and slopes, (2, pairs), for held-out `margins` of shape (rows, pairs). `y` runs from 0."""
    sigmoids = []
    for margin, first, second in zip(margins.T, *np.triu_indices(y.max() + 1, 1), strict=True):
        rows = np.flatnonzero((y == first) | (y == second))
        is_first = y[rows] == first
        # Platt's softened targets: each row also counts a little for the other class.
        doubt = 1 / (np.where(is_first, is_first.sum(), (~is_first).sum()) + 2)
        terms = np.column_stack([np.ones(2 * len(rows)), np.tile(margin[rows], 2)])
        shares = np.concatenate([weights[rows] * (1 - doubt), weights[rows] * doubt])
        theta, _ = SoftmaxRegression(terms, np.append(is_first, ~is_first).astype(np.intp), shares).solve(_SIGMOID_C)
        sigmoids.append(theta[:, 1] - theta[:, 0])
    return np.array(sigmoids).T
