"""Weighted ridge regression for ADMM, factorised once and then applied to many targets.

It finds the Θ that minimises `α/2 ‖Θ‖² + <linear_term, Θ> + ½ Σ_i weight_i ‖Θ φ_i - target_i‖²`. Targets and fitted
values have shape (classes, rows), and Θ has shape (classes, features).
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.solvers.adversarial.program import Program

_MIN_ROWS_PER_FEATURE_FOR_PRIMAL = 1.3
_FLOPS_PER_CHECKPOINT = 1e9


class PrimalRidge:
    """Ridge regression through the (features, features) normal equations, for more rows than features."""

    def __init__(self, program: Program, weights: Floats) -> None:
        self._program = program
        self._weights = weights
        # Whichever is smaller takes the weights: the features once, or the targets each time.
        n_classes = program.shape[1]
        self._weighted_features = program.features * weights if len(program.features) <= n_classes else None
        self._inverse = _regularised_gram_inverse(program.features * np.sqrt(weights), program.alpha)

    def coef(self, targets: Floats) -> Floats:
        """Return the coefficients Θ that fit the targets."""
        if self._weighted_features is None:
            moments = (targets * self._weights) @ self._program.features.T
        else:
            moments = targets @ self._weighted_features.T
        return (moments - self._program.linear_term) @ self._inverse

    def fitted(self, targets: Floats) -> Floats:
        """Return the fitted values ΘΦ."""
        return self.coef(targets) @ self._program.features


class DualRidge:
    """The same regression through the (rows, rows) kernel matrix, for more features than rows."""

    def __init__(self, program: Program, weights: Floats) -> None:
        self._program = program
        self._sqrt_weights = np.sqrt(weights)
        self._inverse = _regularised_gram_inverse((program.features * self._sqrt_weights).T, program.alpha)
        # The linear term moves the centre of the penalty from zero to here.
        self._prior_coef = np.zeros((program.shape[1], len(program.features))) - program.linear_term / program.alpha
        self._prior_fitted = self._prior_coef @ program.features

    def coef(self, targets: Floats) -> Floats:
        """Return the coefficients Θ that fit the targets."""
        return self._prior_coef + (self._dual_coef(targets) * self._sqrt_weights) @ self._program.features.T

    def fitted(self, targets: Floats) -> Floats:
        """Return the fitted values ΘΦ, without forming Θ."""
        return targets - self._dual_coef(targets) * (self._program.alpha / self._sqrt_weights)

    def _dual_coef(self, targets: Floats) -> Floats:
        """Return the dual coefficients, of shape (classes, rows)."""
        return ((targets - self._prior_fitted) * self._sqrt_weights) @ self._inverse


def factorise_ridge(program: Program, weights: Floats) -> PrimalRidge | DualRidge:
    """Return the cheaper form of the regression on the program's features, with these `weights`, (rows,)."""
    n_features, n_rows = program.features.shape
    if n_rows < _MIN_ROWS_PER_FEATURE_FOR_PRIMAL * n_features:
        return DualRidge(program, weights)
    return PrimalRidge(program, weights)


def _regularised_gram_inverse(matrix: Floats, alpha: float) -> Floats:
    """Return `(A Aᵀ + αI)⁻¹` for a matrix A."""
    size = len(matrix)
    gram = np.zeros((size, size))
    block_size = max(256, int(_FLOPS_PER_CHECKPOINT / size**2))
    for start in range(0, matrix.shape[1], block_size):
        checkpoint()
        block = matrix[:, start : start + block_size]
        gram += block @ block.T
    diagonal = np.einsum("ii->i", gram)
    diagonal += np.maximum(alpha, 1e-13 * size * diagonal)  # an α that is lost in rounding would leave it singular

    factor, _ = dpotrf(gram.T, lower=True, overwrite_a=True)
    checkpoint()
    lower_triangle, _ = dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower_triangle + lower_triangle.T
    np.einsum("ii->i", inverse)[:] /= 2
    return inverse
