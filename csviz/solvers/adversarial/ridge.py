"""Weighted ridge regression, factorised once and then applied to many targets.

It finds the Θ that minimises `α/2 ‖Θ‖² + <pull, Θ> + ½ Σ_i stiffness_i ‖Θ φ_i - target_i‖²`.
"""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotri

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.solvers.adversarial.program import Program

_STEP_FLOPS = 1e9  # work between two chances to cancel


class RidgeByFeatures:
    """For more rows than features."""

    def __init__(self, program: Program, stiffness: Floats) -> None:
        self._program, self._stiffness = program, stiffness
        # Whichever is narrower takes the stiffness: the features once, or the targets each time.
        self._stiff_features = program.features * stiffness if len(program.features) <= program.shape[1] else None
        self._inverse = _regularised_inverse(program.features * np.sqrt(stiffness), program.alpha)

    def coef(self, targets: Floats) -> Floats:
        if self._stiff_features is None:
            moments = (targets * self._stiffness) @ self._program.features.T
        else:
            moments = targets @ self._stiff_features.T
        return (moments - self._program.pull) @ self._inverse

    def fitted(self, targets: Floats) -> Floats:
        return self.coef(targets) @ self._program.features


class RidgeByRows:
    """For more features than rows: the same answer from a matrix with one line a row."""

    def __init__(self, program: Program, stiffness: Floats) -> None:
        self._program, self._roots = program, np.sqrt(stiffness)
        self._inverse = _regularised_inverse((program.features * self._roots).T, program.alpha)
        self._rest = np.zeros((program.shape[1], len(program.features))) - program.pull / program.alpha
        self._potentials_at_rest = self._rest @ program.features

    def coef(self, targets: Floats) -> Floats:
        return self._rest + (self._multipliers(targets) * self._roots) @ self._program.features.T

    def fitted(self, targets: Floats) -> Floats:
        return targets - self._multipliers(targets) * (self._program.alpha / self._roots)

    def _multipliers(self, targets: Floats) -> Floats:
        return ((targets - self._potentials_at_rest) * self._roots) @ self._inverse


def ridge(program: Program, stiffness: Floats) -> RidgeByFeatures | RidgeByRows:
    width, n_rows = program.features.shape
    return (RidgeByRows if n_rows < 1.3 * width else RidgeByFeatures)(program, stiffness)


def _regularised_inverse(vectors: Floats, alpha: float) -> Floats:
    """`(vectors vectorsᵀ + αI)⁻¹`."""
    count = len(vectors)
    gram = np.zeros((count, count))
    size = max(256, int(_STEP_FLOPS / count**2))
    for start in range(0, vectors.shape[1], size):
        checkpoint()
        gram += vectors[:, start : start + size] @ vectors[:, start : start + size].T
    diagonal = np.einsum("ii->i", gram)
    diagonal += np.maximum(alpha, 1e-13 * count * diagonal)  # an α that is lost in rounding would leave it singular
    factor, _ = dpotrf(gram.T, lower=True, overwrite_a=True)
    checkpoint()
    lower, _ = dpotri(factor, lower=True, overwrite_c=True)
    inverse = lower + lower.T
    np.einsum("ii->i", inverse)[:] /= 2
    return inverse
