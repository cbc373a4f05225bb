"""The solver for games with few classes and shared costs: enumerate the vertices once, and then look each game up.

The adversary's polytope `{(q, v): v ≤ Cq, q a probability vector}` does not depend on the potentials ψ, so its
vertices are listed once for each C, by support enumeration (Shapley and Snow, 1950). A game's optimal vertex is the
one with the largest `v + ψᵀq`, and there the predictor's strategy is affine in ψ.

The tie rule enters as a perturbation: `_RANK_PERTURBATION` times each action's rank is added to its costs.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import comb

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.zero_sum.simplex import TIE_TOLERANCE, tie_ranks

_MAX_BASES = 2000  # six classes and one extra action
_RANK_PERTURBATION = 1e-6
_MAX_SLOPE = 1e5  # past this, rounding in the choice of vertex would show in the strategy


@dataclass(frozen=True)
class VertexTable:
    """The vertices of the adversary's polytope for one cost matrix, with both players' strategies at each."""

    vertices: Floats  # (classes + 1, vertices): q and then v, perturbed by the tie rule
    adversary: Floats  # (classes, vertices): q without the perturbation
    predictor: Floats  # (classes + 1, actions, vertices): p's slope in each potential, and then its intercept

    @property
    def cells_per_game(self) -> int:
        """Roughly how many numbers `solve` holds for each game."""
        return self.vertices.shape[1] + self.predictor.shape[1] * 4

    def solve(self, potentials: Floats) -> tuple[Floats, Floats]:
        """Return the strategies, (actions, games) and (classes, games), for potentials of shape (classes, games)."""
        augmented = np.ones((len(potentials) + 1, potentials.shape[1]))  # [ψ, 1]
        augmented[:-1] = potentials
        best = (augmented.T @ self.vertices).argmax(axis=1)
        predictor = np.einsum("jan,jn->an", self.predictor.take(best, axis=2, mode="clip"), augmented)
        np.maximum(predictor, 0, out=predictor)
        predictor /= predictor.sum(axis=0)
        return predictor, self.adversary.take(best, axis=1, mode="clip")


def vertex_table(costs: Floats) -> VertexTable | None:
    """Return the table for costs in normal form, (actions, classes), or None if it is too long or ill-conditioned."""
    n_actions, n_classes = costs.shape
    if comb(n_actions + n_classes, n_actions) > _MAX_BASES:
        return None
    return _build_table(costs.astype(np.float64).tobytes(), n_actions)


@lru_cache(maxsize=16)
def _build_table(cost_bytes: bytes, n_actions: int) -> VertexTable | None:
    """Build the table, or return None if it is ill-conditioned. The costs come as bytes, which can be a cache's key."""
    costs = np.frombuffer(cost_bytes).reshape(n_actions, -1)
    n_classes = costs.shape[1]
    if costs.max() > _MAX_SLOPE * costs.min(where=costs > 0, initial=np.inf):
        return None

    actions, labels, inverses = _invert_bases(costs)
    n_bases, max_support = actions.shape
    bases = np.arange(n_bases)[:, None]
    # Where each system's unknowns go in [q, v, the padding label].
    unknowns = np.column_stack([labels, np.full(n_bases, n_classes)])
    ranks = tie_ranks(costs[:, :, None])[:, 0]

    # Each basis's solution (q, v), and its derivative in the weight of the ranks.
    points = np.zeros((n_bases, n_classes + 2))
    points[bases, unknowns] = inverses[:, :, max_support]
    points = points[:, :-1]
    derivatives = np.zeros((n_bases, n_classes + 2))
    support_ranks = np.append(ranks, 0)[actions]
    derivatives[bases, unknowns] = -np.einsum("bij,bj->bi", inverses[:, :, :max_support], support_ranks)
    derivatives = derivatives[:, :-1]

    # A vertex is a solution that stays feasible under a vanishing perturbation. The finite one must agree with that.
    slacks, slack_derivatives = _slacks(costs, ranks, actions, points, derivatives)
    is_vertex = (np.where(slacks == 0, slack_derivatives, slacks) > -TIE_TOLERANCE).all(axis=1)
    is_perturbed_vertex = (slacks / _RANK_PERTURBATION + slack_derivatives > -TIE_TOLERANCE).all(axis=1)
    if (is_vertex != is_perturbed_vertex).any():
        return None

    # The predictor's strategy solves the transposed system, so its coefficients are in the same inverse.
    predictor = np.zeros((n_bases, n_classes + 2, n_actions + 1))
    predictor[bases[:, :, None], unknowns[:, :, None], actions[:, None, :]] = -inverses[:, :, :max_support]
    predictor = predictor[is_vertex, :-1, :-1]
    if np.abs(predictor).max() > _MAX_SLOPE:
        return None

    adversary = points[is_vertex, :-1]
    adversary[adversary < TIE_TOLERANCE] = 0
    adversary /= adversary.sum(axis=1, keepdims=True)
    vertices = (points + _RANK_PERTURBATION * derivatives)[is_vertex]
    return VertexTable(_vertices_last(vertices), _vertices_last(adversary), _vertices_last(predictor))


@lru_cache(maxsize=16)
def _enumerate_bases(n_actions: int, n_classes: int) -> tuple[Ints, Ints, Floats]:
    """List every basis: a set of actions and an equally large set of labels that the players could mix.

    A basis has the linear system `[[C, -1], [1, 0]] [q, v] = [0, 1]`. So that all can be inverted in one call, the
    smaller ones are padded with the identity, under the action `n_actions` and the label `n_classes + 1`.

    Returns
    -------
    actions, labels : arrays of shape (bases, m), where m is the smaller of `n_actions` and `n_classes`
    systems : array of shape (bases, m + 1, m + 1), with zeros in place of C
    """
    max_support = min(n_actions, n_classes)
    supports = []
    for size in range(1, max_support + 1):
        action_padding = (n_actions,) * (max_support - size)
        label_padding = (n_classes + 1,) * (max_support - size)
        action_sets = combinations(range(n_actions), size)
        label_sets = combinations(range(n_classes), size)
        for action_set, label_set in product(action_sets, label_sets):
            supports.append((action_set + action_padding, label_set + label_padding))
    actions, labels = np.array(supports).transpose(1, 0, 2)

    is_real = actions < n_actions
    systems = np.zeros((len(supports), max_support + 1, max_support + 1))
    systems[:, range(max_support), range(max_support)] = ~is_real
    systems[:, :max_support, max_support] = -1.0 * is_real
    systems[:, max_support, :max_support] = is_real
    return actions, labels, systems


def _invert_bases(costs: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the actions, the labels and the inverse system of each basis whose system is well-conditioned."""
    n_actions, n_classes = costs.shape
    actions, labels, empty_systems = _enumerate_bases(n_actions, n_classes)
    padded_costs = np.zeros((n_actions + 1, n_classes + 2))
    padded_costs[:n_actions, :n_classes] = costs
    systems = empty_systems.copy()
    systems[:, :-1, :-1] += padded_costs[actions[:, :, None], labels[:, None, :]]

    is_invertible = np.linalg.det(systems) != 0
    inverses = np.linalg.inv(systems[is_invertible])
    is_stable = np.abs(inverses).max(axis=(1, 2)) < 1 / TIE_TOLERANCE
    return actions[is_invertible][is_stable], labels[is_invertible][is_stable], inverses[is_stable]


def _slacks(costs: Floats, ranks: Floats, actions: Ints, points: Floats, derivatives: Floats) -> tuple[Floats, Floats]:
    """Return the slacks of `q ≥ 0` and `Cq - v ≥ 0` at each point, and their derivatives in the weight of the ranks.

    Both have shape (bases, classes + actions + 1). The last constraint is the padding action's, and always holds.
    """
    n_actions, n_classes = costs.shape
    constraints = np.zeros((n_classes + n_actions + 1, n_classes + 1))
    constraints[:n_classes, :-1] = np.eye(n_classes)
    constraints[n_classes:-1, :-1] = costs
    constraints[n_classes:-1, -1] = -1
    slacks = points @ constraints.T
    slack_derivatives = derivatives @ constraints.T
    slack_derivatives[:, n_classes:-1] += ranks

    # The constraints of a basis's own actions are tight by construction, whatever the rounding.
    tight = (np.arange(len(points))[:, None], n_classes + actions)
    slacks[tight] = 0
    slack_derivatives[tight] = 0
    slacks[np.abs(slacks) < TIE_TOLERANCE] = 0
    return slacks, slack_derivatives


def _vertices_last(values: Floats) -> Floats:
    """Return a contiguous copy with the first axis moved to the end."""
    return np.ascontiguousarray(np.moveaxis(values, 0, -1))
