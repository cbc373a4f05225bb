"""The interior-point method's Newton step.

With `s = t - Cᵀp - ψ ≥ 0` and `r = Cq - v ≥ 0`, the optimum has `p∘r = 0` and `q∘s = 0`. Each row's unknowns are
eliminated on their own, which leaves one system in Θ. Only differences of potentials matter, so that system holds
the last class at zero.
"""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.runtime.zero_sum.games import action_costs, label_costs
from csviz.solvers.adversarial.program import Program

_MOST_WIDTH_FOR_PRODUCTS = 12


class RowBlock:
    """The unknowns of some rows: few enough that the passes over them stay in the processor's cache."""

    def __init__(self, program: Program) -> None:
        self.program = program
        n_actions, n_classes, n_rows = program.shape
        # Stacked so that one pass treats both players: point[0] is p over q, and point[1] is r over s.
        self.point, self.move = np.empty((2, 2, n_actions + n_classes, n_rows))
        self._actions, self._labels = slice(n_actions), slice(n_actions, None)
        (self.p, self.q), (self.r, self.s) = ((half[self._actions], half[self._labels]) for half in self.point)
        self.p[:], self.q[:] = 1 / n_actions, 1 / n_classes
        self.r[:], self.s[:] = action_costs(program.costs, self.q), -label_costs(program.costs, self.p)
        self.r += 1 - self.r.min(axis=0)
        self.s += 1 - self.s.min(axis=0)

    def linearise(self) -> Floats:
        """These rows' part of the system in Θ, `Σ_i w_i H_i ⊗ φ_i φ_iᵀ`: at least its upper triangle."""
        checkpoint()
        costs = self.program.costs
        self._ratios = self.p / self.r
        self._blend = self._ratios / self._ratios.sum(axis=0)
        centred = (costs if costs.ndim == 3 else costs[:, :, None]) - label_costs(costs, self._blend)
        centred *= np.sqrt(self._ratios)[:, None]
        self._roots = _response_roots(centred, self.s / self.q)
        responses = np.einsum("lin,ljn->ijn", self._roots[:, :-1], self._roots[:, :-1])
        return _curvature(responses, self.program.features, self.program.weights)

    def aim(self, targets: Floats) -> Floats:
        """Begin a move that changes `p∘r` and `q∘s` by `targets`. Returns how it alone would shift the moments."""
        self._targets = targets
        dp = np.divide(targets[self._actions], self.r, out=self.move[0, self._actions])
        dp -= self._blend * dp.sum(axis=0)
        self._push = targets[self._labels] / self.q + label_costs(self.program.costs, dp)
        return (self._response(self._push) * self.program.weights) @ self.program.features.T

    def follow(self, coef_move: Floats) -> Floats:
        """Complete `move`, given that of Θ. Returns the longest step that keeps each row's entries positive."""
        checkpoint()
        self._potential_move = coef_move @ self.program.features
        dq = self.move[0, self._labels] = self._response(self._push + self._potential_move)
        dearer = action_costs(self.program.costs, dq)
        dearer -= np.einsum("an,an->n", self._blend, dearer)
        self.move[0, self._actions] -= self._ratios * dearer
        np.divide(self._targets - self.point[1] * self.move[0], self.point[0], out=self.move[1])
        return 1 / np.maximum(-(self.move / self.point).min(axis=(0, 1)), 1e-12)

    def advance(self, length: float, row_lengths: Floats) -> None:
        """Θ goes `length` of its move. A row that goes less far makes up the difference by raising its t."""
        self.move *= row_lengths
        self.point += self.move
        lag = self._potential_move * (length - row_lengths)
        self.s += np.maximum((lag - 0.7 * self.s).max(axis=0), np.einsum("jn,jn->n", self.q, lag)) - lag
        self.p /= self.p.sum(axis=0)
        self.q /= self.q.sum(axis=0)

    def _response(self, push: Floats) -> Floats:
        """`H push`. Multiplying by H itself would lose twice as many digits."""
        return np.einsum("lin,ln->in", self._roots, np.einsum("ljn,jn->ln", self._roots, push))


class CoefSystem:
    """The factorised system in Θ."""

    def __init__(self, curvature: Floats, n_classes: int, alpha: float) -> None:
        n_free = n_classes - 1
        by_class = curvature.reshape(n_free, -1, n_free, len(curvature) // n_free)
        np.einsum("adbd->dab", by_class)[:] += alpha * (np.eye(n_free) - 1 / n_classes)
        for jitter in (1e-14, 1e-11, 1e-8, 1e-5):
            np.einsum("ii->i", curvature)[:] *= 1 + jitter
            self._factor, failed = dpotrf(curvature.T, lower=True, clean=False)
            if not failed:
                return
        self._factor[:] = np.nan

    def move(self, residual: Floats) -> Floats:
        """The move of Θ that cancels `residual`."""
        move = np.zeros_like(residual)
        move[:-1] = dpotrs(self._factor, -residual[:-1].ravel(), lower=True)[0].reshape(len(move) - 1, -1)
        return move - move.sum(axis=0) / len(move)


def _curvature(responses: Floats, features: Floats, weights: Floats) -> Floats:
    n_free, width = len(responses), len(features)
    if width <= _MOST_WIDTH_FOR_PRODUCTS and n_free > 1:
        (first, second), class_pairs, positions = _pairs(n_free, width)
        return ((responses[class_pairs] * weights) @ (features[first] * features[second]).T).take(positions)
    blocks = np.zeros((n_free, width, n_free, width))
    for row in range(n_free):
        scaled = features * np.sqrt(responses[row, row] * weights)
        blocks[row, :, row] = scaled @ scaled.T
        for column in range(row + 1, n_free):
            checkpoint()
            blocks[row, :, column] = (features * (responses[row, column] * weights)) @ features.T
    return blocks.reshape(n_free * width, -1)


@cache
def _pairs(n_free: int, width: int) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints], Ints]:
    """The distinct pairs of features and of classes, and where each entry of the system lies among their products."""
    by_class, by_feature = _triangle_positions(n_free), _triangle_positions(width)
    positions = by_class[:, None, :, None] * (by_feature.max() + 1) + by_feature[None, :, None, :]
    return np.triu_indices(width), np.triu_indices(n_free), positions.reshape(n_free * width, -1)


def _triangle_positions(count: int) -> Ints:
    positions = np.zeros((count, count), dtype=np.intp)
    positions[np.triu_indices(count)] = np.arange(count * (count + 1) // 2)
    return np.maximum(positions, positions.T)


def _response_roots(centred: Floats, stiffness: Floats) -> Floats:
    """For each row a B with `BᵀB = H`, where H is how q moves with the potentials.

    H is the inverse of `M = centredᵀ centred + diag(stiffness)` among moves that sum to zero. M itself can be
    singular, so 11ᵀ is added, which leaves H unchanged.
    """
    n_classes, n_rows = stiffness.shape
    work = np.zeros((n_classes, 2 * n_classes, n_rows))
    matrix, inverse_root = work[:, :n_classes], work[:, n_classes:]
    np.einsum("ain,ajn->ijn", centred, centred, out=matrix)
    matrix += 1
    diagonal = np.einsum("iin->in", matrix)
    diagonal += stiffness
    least_pivot = 1e-14 * diagonal
    diagonal += least_pivot
    np.einsum("iin->in", inverse_root)[:] = 1
    for j in range(n_classes):  # elimination on [M, I] leaves the inverse of M's Cholesky factor on the right
        live = slice(j + 1, n_classes + j + 1)
        work[j, live] /= np.sqrt(np.maximum(work[j, j], least_pivot[j]))
        work[j + 1 :, live] -= work[j, j + 1 : n_classes, None] * work[j, live]
    ones = inverse_root.sum(axis=1)
    along = np.einsum("in,ijn->jn", ones / np.einsum("in,in->n", ones, ones), inverse_root)
    return inverse_root - ones[:, None] * along
