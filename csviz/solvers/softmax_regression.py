"""Multinomial logistic regression. Unlike scikit-learn's, it can be cancelled, and reuses work along a path of C."""

import numpy as np
from scipy.optimize import minimize

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.arrays import softmax_in_place

_MAX_ITERATIONS = 1000
_MAX_FEATURES_FOR_ROTATION = 750  # beyond this the eigendecomposition costs more than it saves
_TYPICAL_HESSIAN = 0.02  # of a row's loss near the optimum, where most rows are classified confidently
_INTERCEPT_PENALTY = 1e-4  # next to nothing, but it keeps the problem strictly convex


class SoftmaxRegression:
    """Minimises Σᵢ wᵢ · log-lossᵢ + ‖Θ‖² / (2C) on one set of rows, for any number of values of C.

    L-BFGS runs on centred, decorrelated and rescaled features, which takes several times fewer iterations.

    Parameters
    ----------
    X : array of shape (rows, features)
        The first column is all ones. Its coefficient, the intercept, is all but unpenalised.
    y : array of shape (rows,)
        The classes, numbered from 0. Every class must have rows.
    weights : array of shape (rows,)
    """

    def __init__(self, X: Floats, y: Ints, weights: Floats) -> None:
        self._y = y
        self._weights = weights
        self._n_classes = int(y.max()) + 1
        self._feature_means = weights @ X[:, 1:] / weights.sum()
        centred = X[:, 1:] - self._feature_means
        self._rotation = None
        if centred.shape[1] <= _MAX_FEATURES_FOR_ROTATION:
            _, self._rotation = np.linalg.eigh((centred.T * weights) @ centred)
            centred = centred @ self._rotation
        self._features = np.vstack([np.ones(len(y)), centred.T])  # (features, rows)
        self._squared_norms = np.einsum("tn,tn,n->t", self._features, self._features, weights)
        self._coef = np.zeros((self._n_classes, X.shape[1]))  # the latest solution, on the transformed features

    def solve(self, C: float, tolerance: float = 1e-7) -> tuple[Floats, bool]:
        """Return Θ, (features, classes), and whether it converged. Each call starts from the last one's solution."""
        penalties = np.append(_INTERCEPT_PENALTY, np.full(len(self._features) - 1, 1 / C))
        scale = (_TYPICAL_HESSIAN * self._squared_norms + penalties) ** -0.5  # a diagonal preconditioner
        true_class = (self._y, np.arange(len(self._y)))

        def objective(parameters: Floats) -> tuple[float, Floats]:
            """Return the penalised loss and its gradient."""
            progress.checkpoint()
            coef = parameters.reshape(self._n_classes, -1) * scale
            scores = coef @ self._features
            true_scores = scores[true_class]
            maximum, total = softmax_in_place(scores)
            loss = self._weights @ (maximum + np.log(total) - true_scores) + (coef**2 @ penalties).sum() / 2
            residuals = scores  # the probabilities, less the one-hot labels
            residuals[true_class] -= 1
            gradient = (residuals * self._weights) @ self._features.T + penalties * coef
            return loss, (gradient * scale).ravel()

        options = {"maxiter": _MAX_ITERATIONS, "ftol": tolerance}
        result = minimize(objective, (self._coef / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        self._coef = result.x.reshape(self._n_classes, -1) * scale

        slopes = self._coef[:, 1:].T
        if self._rotation is not None:
            slopes = self._rotation @ slopes
        intercepts = self._coef[:, 0] - self._feature_means @ slopes
        return np.vstack([intercepts, slopes]), bool(result.success)
