"""Mehrotra's predictor-corrector method for the training program. For narrow features; exact in a few dozen steps.

With `s = t - Cᵀp - ψ ≥ 0` and `r = Cq - v ≥ 0`, the optimum has `p∘r = 0` and `q∘s = 0`. Each row's unknowns are
eliminated on their own, which leaves one Cholesky factorisation of size features × (classes - 1) a step.
"""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.solvers.games import action_costs, label_costs
from csviz.solvers.program import Iterate, Program

_MOST_STEPS = 200
_LEAST_COMPLEMENTARITY = 1e-17
_BLOCK_CELLS = 100_000
_MOST_PRODUCT_CELLS = 8_000_000


def interior_point(program: Program) -> Iterator[Iterate]:
    """Ever better answers, until rounding allows no more."""
    n_actions, n_classes, n_rows = program.shape
    normal = _NormalEquations(program)
    coef = np.zeros((n_classes, len(program.features)))
    # Stacked so that one pass treats both players: point[0] is p over q, and point[1] is r over s.
    point = np.empty((2, n_actions + n_classes, n_rows))
    (p, q), (r, s) = (np.split(half, [n_actions]) for half in point)
    p[:], q[:] = 1 / n_actions, 1 / n_classes
    r[:], s[:] = action_costs(program.costs, q), -label_costs(program.costs, p)
    r += 1 - r.min(axis=0)
    s += 1 - s.min(axis=0)
    shares = program.weights / (program.weights.sum() * (n_actions + n_classes))

    for _ in range(_MOST_STEPS):
        p /= p.sum(axis=0)
        q /= q.sum(axis=0)
        excess = program.moment_excess(q)
        upper = program.upper_bound(coef, coef @ program.features, p)
        yield Iterate(coef, upper, program.lower_bound(q, excess), q.copy())

        products = point[0] * point[1]
        mean = (products @ shares).sum()
        if not mean > _LEAST_COMPLEMENTARITY:
            return
        with np.errstate(all="ignore"):  # a breakdown shows as a step that is not finite
            newton = _NewtonSystem(program, normal, point, program.alpha * coef + excess)
            _, move = newton.direction(-products)
            length = min(1.0, _reach(point, move))
            second_order = move[0] * move[1]
            shrinkage = 1 - length + length**2 * (second_order @ shares).sum() / mean
            coef_move, move = newton.direction(mean * shrinkage**3 - products - second_order)
            length = min(1.0, 0.99 * _reach(point, move))
        if not (length > 1e-9 and np.isfinite(move.sum() + coef_move.sum())):
            return
        coef = coef + length * coef_move
        move *= length
        point += move


def _reach(point: Floats, move: Floats) -> float:
    """The longest step that keeps every entry positive."""
    return 1 / max(-float((move / point).min()), 1e-12)


class _NormalEquations:
    """`αI + Σ_i w_i H_i ⊗ φ_i φ_iᵀ`. Only differences of potentials matter, so the last class is held at zero."""

    def __init__(self, program: Program) -> None:
        self._program = program
        width, n_rows = program.features.shape
        n_free = program.shape[1] - 1
        self._penalty = np.kron(np.eye(n_free) - 1 / (n_free + 1), program.alpha * np.eye(width))
        self._products = None
        if n_free > 1 and width**2 * n_rows <= 2 * _MOST_PRODUCT_CELLS:
            first, second = np.triu_indices(width)
            self._products = program.features[first] * program.features[second] * program.weights
            class_pairs, feature_pairs = _pair_positions(n_free), _pair_positions(width)
            self._class_pairs = np.triu_indices(n_free)
            positions = class_pairs[:, None, :, None] * len(first) + feature_pairs[None, :, None, :]
            self._positions = positions.reshape(self._penalty.shape)

    def factorise(self, responses: Floats) -> Floats:
        matrix = self._assemble(responses) + self._penalty
        for jitter in (1e-14, 1e-11, 1e-8, 1e-5):
            np.einsum("ii->i", matrix)[:] *= 1 + jitter
            factor, failed = dpotrf(matrix.T, lower=True, clean=False)
            if not failed:
                return factor
        return np.full_like(matrix, np.nan)

    def _assemble(self, responses: Floats) -> Floats:
        """The sum, of which only the upper triangle is sure to be filled."""
        if self._products is not None:
            return (responses[self._class_pairs] @ self._products.T).take(self._positions)
        features, n_free = self._program.features, len(responses) - 1
        blocks = np.zeros((n_free, len(features), n_free, len(features)))
        for first, second in zip(*np.triu_indices(n_free), strict=True):
            checkpoint()
            weights = responses[first, second] * self._program.weights
            if first == second:
                scaled = features * np.sqrt(weights)
                blocks[first, :, first] = scaled @ scaled.T
            else:
                blocks[first, :, second] = (features * weights) @ features.T
        return blocks.reshape(self._penalty.shape)


def _pair_positions(count: int) -> np.ndarray:
    """Where each entry of a symmetric matrix lies in its upper triangle."""
    positions = np.zeros((count, count), dtype=np.intp)
    positions[np.triu_indices(count)] = np.arange(count * (count + 1) // 2)
    return np.maximum(positions, positions.T)


class _NewtonSystem:
    """The optimality conditions, linearised at one point."""

    def __init__(self, program: Program, normal: _NormalEquations, point: Floats, residual: Floats) -> None:
        n_actions, n_classes, n_rows = program.shape
        self._program, self._point, self._residual = program, point, residual
        self._ratios = point[0, :n_actions] / point[1, :n_actions]
        self._blend = self._ratios / self._ratios.sum(axis=0)
        costs = program.costs if program.costs.ndim == 3 else program.costs[:, :, None]
        mean_costs = label_costs(program.costs, self._blend)
        stiffness, roots = point[1, n_actions:] / point[0, n_actions:], np.sqrt(self._ratios)
        self._responses = np.empty((n_classes, n_classes, n_rows))
        size = max(64, _BLOCK_CELLS // (n_actions * n_classes))
        for start in range(0, n_rows, size):
            checkpoint()
            block = np.s_[..., start : start + size]
            centred = (costs[block] if program.costs.ndim == 3 else costs) - mean_costs[block]
            centred *= roots[block][:, None]
            _responses(centred, stiffness[block], self._responses[block])
        self._factor = normal.factorise(self._responses)

    def direction(self, targets: Floats) -> tuple[Floats, Floats]:
        """The moves of Θ and of the point that change the products `p∘r` and `q∘s` by `targets`, to first order."""
        program, (strategies, slacks) = self._program, self._point
        n_actions = len(self._ratios)
        move = np.empty_like(self._point)
        dp, dq = move[0, :n_actions], move[0, n_actions:]
        np.divide(targets[:n_actions], slacks[:n_actions], out=dp)
        dp -= self._blend * dp.sum(axis=0)
        push = targets[n_actions:] / strategies[n_actions:] + label_costs(program.costs, dp)
        drift = np.einsum("ijn,jn->in", self._responses[:-1], push)
        right = -self._residual[:-1] - (drift * program.weights) @ program.features.T
        coef_move = np.zeros_like(self._residual)
        coef_move[:-1] = dpotrs(self._factor, right.ravel(), lower=True)[0].reshape(right.shape)
        coef_move -= coef_move.sum(axis=0) / len(coef_move)
        push += coef_move @ program.features
        np.einsum("ijn,jn->in", self._responses, push, out=dq)
        dearer = action_costs(program.costs, dq)
        dearer -= np.einsum("an,an->n", self._blend, dearer)
        dp -= self._ratios * dearer
        np.divide(targets - slacks * move[0], strategies, out=move[1])
        return coef_move, move


def _responses(centred: Floats, stiffness: Floats, out: Floats) -> None:
    """H for each row: how q moves with the potentials.

    It is the inverse of `M = centredᵀ centred + diag(stiffness)` among moves that sum to zero. M itself can be
    singular, so 11ᵀ is added, which leaves H unchanged. H is formed as BᵀB, which no rounding can make indefinite.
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
    inverse_root -= ones[:, None] * along
    np.einsum("lin,ljn->ijn", inverse_root, inverse_root, out=out)
