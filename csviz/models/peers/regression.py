"""Fitting a logistic regression."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.parameters import checked_positive
from csviz.models.parts.features import polynomial_map
from csviz.models.rows import Rows
from csviz.runtime.features import LinearMap
from csviz.solvers.softmax_regression import SoftmaxRegression


def regress(rows: Rows, features: str, C: float, class_weights: Floats) -> tuple[LinearMap, bool]:
    """The map, and whether it converged. A class without rows has a constant so low that it is never likely."""
    checked_positive("C", C)
    feature_map, weights = polynomial_map(rows, features), rows.weights * class_weights[rows.y]
    terms, used = feature_map.transform(rows.X).T, weights > 0
    seen, y = np.unique(rows.y[used], return_inverse=True)
    coefficients = np.zeros((terms.shape[1], len(rows.classes)))
    coefficients[0] = -1e30
    coefficients[:, seen], converged = SoftmaxRegression(terms[used], y, weights[used]).solve(C)
    return LinearMap(feature_map, np.ascontiguousarray(coefficients.T)), converged
