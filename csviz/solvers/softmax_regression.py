"""Multinomial logistic regression. Unlike scikit-learn's, it can be cancelled, and reuses work along a path of C."""

import numpy as np
from scipy.optimize import minimize

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.gaussians import softmax_in_place

_MOST_ITERATIONS = 1000
_MOST_ROTATED_TERMS = 750  # beyond this the eigendecomposition costs more than it saves
_TYPICAL_CURVATURE = 0.02  # of a row's loss near the optimum, where most rows are classified surely
_CONSTANT_PENALTY = 1e-4  # next to nothing, but it keeps the problem strictly convex


class SoftmaxRegression:
    """Minimises Σᵢ wᵢ · log-lossᵢ + ‖Θ‖² / (2C). The first term is the constant, and is all but unpenalised."""

    def __init__(self, terms: Floats, y: Ints, weights: Floats) -> None:
        """`y` runs from 0, and every class has rows."""
        self._y, self._weights, self._n_classes = y, weights, int(y.max()) + 1
        self._centre = weights @ terms[:, 1:] / weights.sum()
        centred = terms[:, 1:] - self._centre
        # L-BFGS runs on centred, decorrelated terms, which takes several times fewer iterations.
        self._rotation = None
        if centred.shape[1] <= _MOST_ROTATED_TERMS:
            self._rotation = np.linalg.eigh((centred.T * weights) @ centred)[1]
            centred = centred @ self._rotation
        self._terms = np.vstack([np.ones(len(y)), centred.T])
        self._sizes = np.einsum("tn,tn,n->t", self._terms, self._terms, weights)
        self._latest = np.zeros((self._n_classes, terms.shape[1]))

    def solve(self, C: float, tolerance: float = 1e-7) -> tuple[Floats, bool]:
        """Θ as (terms, classes), and whether it converged. Each call starts from the last one's answer."""
        penalties = np.append(_CONSTANT_PENALTY, np.full(len(self._sizes) - 1, 1 / C))
        scale = (_TYPICAL_CURVATURE * self._sizes + penalties) ** -0.5
        own = (self._y, np.arange(len(self._y)))

        def objective(flat: Floats) -> tuple[float, Floats]:
            progress.checkpoint()
            theta = flat.reshape(self._n_classes, -1) * scale
            scores = theta @ self._terms
            own_scores = scores[own]
            top, total = softmax_in_place(scores)
            scores[own] -= 1
            loss = self._weights @ (top + np.log(total) - own_scores) + (theta**2 @ penalties).sum() / 2
            return loss, (((scores * self._weights) @ self._terms.T + penalties * theta) * scale).ravel()

        options = {"maxiter": _MOST_ITERATIONS, "ftol": tolerance}
        result = minimize(objective, (self._latest / scale).ravel(), jac=True, method="L-BFGS-B", options=options)
        self._latest = result.x.reshape(self._n_classes, -1) * scale
        slopes = self._latest[:, 1:].T if self._rotation is None else self._rotation @ self._latest[:, 1:].T
        return np.vstack([self._latest[:, 0] - self._centre @ slopes, slopes]), bool(result.success)
