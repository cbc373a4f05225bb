"""The linear algebra of the interior-point method's Newton step.

Each row's game has the slacks `r = Cq - v ≥ 0` and `s = t - Cᵀp - ψ ≥ 0`, where v and t are the two players' values.
At the optimum `p∘r = 0` and `q∘s = 0`, where ∘ is the elementwise product. Newton's method linearises those
conditions. Each row's unknowns are eliminated on their own, which leaves one system in Θ, the Schur complement:

    Σ_i w_i H_i ⊗ φ_i φ_iᵀ + αI

H_i is the derivative of row i's q in its potentials. Only differences of potentials matter, so the system holds the
last class at zero.
"""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.runtime.zero_sum.games import action_costs, label_costs
from csviz.solvers.adversarial.program import Program

_MAX_FEATURES_FOR_PAIRWISE_PRODUCTS = 12
_JITTERS = (1e-14, 1e-11, 1e-8, 1e-5)  # relative additions to the diagonal, until a factorisation succeeds


class RowBlock:
    """The variables of a block of rows, which is small enough that passes over it stay in the processor's cache.

    One step calls `linearise`, then `eliminate` and `back_substitute` for each direction, and then `take_step`.

    Attributes
    ----------
    point : array of shape (2, actions + classes, rows)
        `point[0]` is p above q, and `point[1]` is r above s, so that one pass treats both players.
    p, q, r, s : arrays
        Views of `point`.
    direction : array in the shape of `point`
        The latest Newton direction.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        n_actions, n_classes, n_rows = program.shape
        self.point, self.direction = np.empty((2, 2, n_actions + n_classes, n_rows))
        self._actions = slice(n_actions)
        self._labels = slice(n_actions, None)
        self.p = self.point[0, self._actions]
        self.q = self.point[0, self._labels]
        self.r = self.point[1, self._actions]
        self.s = self.point[1, self._labels]

        # Start from uniform strategies, with the v and t that make the least slack 1.
        self.p[:] = 1 / n_actions
        self.q[:] = 1 / n_classes
        self.r[:] = action_costs(program.costs, self.q)
        self.r += 1 - self.r.min(axis=0)
        self.s[:] = -label_costs(program.costs, self.p)
        self.s += 1 - self.s.min(axis=0)

    def linearise(self) -> Floats:
        """Return these rows' part of the system in Θ, `Σ_i w_i H_i ⊗ φ_i φ_iᵀ`. Only its upper triangle is certain."""
        checkpoint()
        costs = self.program.costs
        self._p_over_r = self.p / self.r
        self._action_weights = self._p_over_r / self._p_over_r.sum(axis=0)
        costs_by_row = costs if costs.ndim == 3 else costs[:, :, None]
        centred_costs = costs_by_row - label_costs(costs, self._action_weights)
        centred_costs *= np.sqrt(self._p_over_r)[:, None]
        self._hessian_roots = _row_hessian_roots(centred_costs, self.s / self.q)
        free_roots = self._hessian_roots[:, :-1]  # without the last class
        row_hessians = np.einsum("lin,ljn->ijn", free_roots, free_roots)
        return _sum_kronecker_products(row_hessians, self.program.features, self.program.weights)

    def eliminate(self, product_changes: Floats) -> Floats:
        """Begin a direction that changes `p∘r` and `q∘s` by `product_changes`, (actions + classes, rows).

        Returns how it would change the moments, (classes, features), if Θ stayed still.
        """
        self._product_changes = product_changes
        dp = np.divide(product_changes[self._actions], self.r, out=self.direction[0, self._actions])
        dp -= self._action_weights * dp.sum(axis=0)
        self._right_side = product_changes[self._labels] / self.q + label_costs(self.program.costs, dp)
        dq = self._apply_hessians(self._right_side)
        return (dq * self.program.weights) @ self.program.features.T

    def back_substitute(self, coef_direction: Floats) -> Floats:
        """Complete `direction`, given that of Θ, and return the longest step that keeps each row positive, (rows,)."""
        checkpoint()
        self._potential_direction = coef_direction @ self.program.features
        dq = self._apply_hessians(self._right_side + self._potential_direction)
        self.direction[0, self._labels] = dq
        cost_changes = action_costs(self.program.costs, dq)
        cost_changes -= np.einsum("an,an->n", self._action_weights, cost_changes)
        self.direction[0, self._actions] -= self._p_over_r * cost_changes
        # The slacks follow from the linearised conditions, such as r∘dp + p∘dr = the change in p∘r.
        np.divide(self._product_changes - self.point[1] * self.direction[0], self.point[0], out=self.direction[1])
        fastest_relative_fall = -(self.direction / self.point).min(axis=(0, 1))
        return 1 / np.maximum(fastest_relative_fall, 1e-12)

    def take_step(self, length: float, row_lengths: Floats) -> None:
        """Move each row by its own step length, (rows,), while Θ moves by `length`.

        A row that lags behind Θ makes up the difference by raising its t, which keeps its slacks s positive.
        """
        self.direction *= row_lengths
        self.point += self.direction
        lag = self._potential_direction * (length - row_lengths)
        t_increase = np.maximum((lag - 0.7 * self.s).max(axis=0), np.einsum("jn,jn->n", self.q, lag))
        self.s += t_increase - lag
        self.p /= self.p.sum(axis=0)
        self.q /= self.q.sum(axis=0)

    def _apply_hessians(self, vectors: Floats) -> Floats:
        """Multiply each row's vector by its H. It uses the roots, since H itself would lose twice as many digits."""
        halfway = np.einsum("ljn,jn->ln", self._hessian_roots, vectors)
        return np.einsum("lin,ln->in", self._hessian_roots, halfway)


class SchurSystem:
    """The Cholesky factorisation of the system in Θ. If it fails, every solution is NaN."""

    def __init__(self, hessian: Floats, n_classes: int, alpha: float) -> None:
        """Add the penalty to the rows' `hessian`, in place, and factorise it."""
        n_free_classes = n_classes - 1
        n_features = len(hessian) // n_free_classes
        by_class = hessian.reshape(n_free_classes, -1, n_free_classes, n_features)
        # The penalty is on Θ after it is centred across the classes. Both einsums are writable views of diagonals.
        np.einsum("adbd->dab", by_class)[:] += alpha * (np.eye(n_free_classes) - 1 / n_classes)
        diagonal = np.einsum("ii->i", hessian)
        for jitter in _JITTERS:
            diagonal *= 1 + jitter
            self._factor, failed = dpotrf(hessian.T, lower=True, clean=False)
            if not failed:
                return
        self._factor[:] = np.nan

    def solve(self, residual: Floats) -> Floats:
        """Return the direction of Θ, centred across the classes, that cancels `residual`, (classes, features)."""
        n_classes = len(residual)
        solution, _ = dpotrs(self._factor, -residual[:-1].ravel(), lower=True)
        direction = np.zeros_like(residual)
        direction[:-1] = solution.reshape(n_classes - 1, -1)
        return direction - direction.sum(axis=0) / n_classes


def _row_hessian_roots(centred_costs: Floats, s_over_q: Floats) -> Floats:
    """Return for each row a matrix B with `BᵀB = H`, of shape (classes, classes, rows).

    H is the inverse of `M = AᵀA + diag(s/q)` among directions that sum to zero, where A is the row's `centred_costs`,
    (actions, classes). M itself can be singular, so 11ᵀ is added, which leaves H unchanged.
    """
    n_classes, n_rows = s_over_q.shape
    augmented = np.zeros((n_classes, 2 * n_classes, n_rows))  # [M, I]
    matrix = augmented[:, :n_classes]
    inverse_factor = augmented[:, n_classes:]
    np.einsum("ain,ajn->ijn", centred_costs, centred_costs, out=matrix)
    matrix += 1
    diagonal = np.einsum("iin->in", matrix)
    diagonal += s_over_q
    min_pivot = 1e-14 * diagonal
    diagonal += min_pivot
    np.einsum("iin->in", inverse_factor)[:] = 1

    # Elimination on [M, I] leaves the inverse of M's Cholesky factor on the right.
    for j in range(n_classes):
        nonzero = slice(j + 1, n_classes + j + 1)
        augmented[j, nonzero] /= np.sqrt(np.maximum(augmented[j, j], min_pivot[j]))
        augmented[j + 1 :, nonzero] -= augmented[j, j + 1 : n_classes, None] * augmented[j, nonzero]

    # Project out the image of the vector of ones, which restricts H to directions that sum to zero.
    image = inverse_factor.sum(axis=1)
    components = np.einsum("in,ijn->jn", image / np.einsum("in,in->n", image, image), inverse_factor)
    return inverse_factor - image[:, None] * components


def _sum_kronecker_products(row_hessians: Floats, features: Floats, weights: Floats) -> Floats:
    """Return at least the upper triangle of `Σ_i w_i H_i ⊗ φ_i φ_iᵀ`, for `row_hessians` of shape (k, k, rows)."""
    n_classes = len(row_hessians)
    n_features = len(features)
    if n_features <= _MAX_FEATURES_FOR_PAIRWISE_PRODUCTS and n_classes > 1:
        # One matrix product gives every distinct entry: a pair of classes by a pair of features.
        (first, second), class_pairs, positions = _pair_indices(n_classes, n_features)
        distinct_entries = (row_hessians[class_pairs] * weights) @ (features[first] * features[second]).T
        return distinct_entries.take(positions)

    total = np.zeros((n_classes, n_features, n_classes, n_features))
    for i in range(n_classes):
        scaled = features * np.sqrt(row_hessians[i, i] * weights)
        total[i, :, i] = scaled @ scaled.T
        for j in range(i + 1, n_classes):
            checkpoint()
            total[i, :, j] = (features * (row_hessians[i, j] * weights)) @ features.T
    return total.reshape(n_classes * n_features, -1)


@cache
def _pair_indices(n_classes: int, n_features: int) -> tuple[tuple[Ints, Ints], tuple[Ints, Ints], Ints]:
    """Return the distinct pairs of features, those of classes, and each system entry's position among the products."""
    class_pair = _pair_numbers(n_classes)
    feature_pair = _pair_numbers(n_features)
    n_feature_pairs = feature_pair.max() + 1
    positions = class_pair[:, None, :, None] * n_feature_pairs + feature_pair[None, :, None, :]
    return np.triu_indices(n_features), np.triu_indices(n_classes), positions.reshape(n_classes * n_features, -1)


def _pair_numbers(size: int) -> Ints:
    """Return a symmetric (size, size) table of each pair's position in the order of `np.triu_indices`."""
    numbers = np.zeros((size, size), dtype=np.intp)
    numbers[np.triu_indices(size)] = np.arange(size * (size + 1) // 2)
    return np.maximum(numbers, numbers.T)
