"""Games with few classes, solved by looking up a table.

The adversary's polytope `{(q, v): v ≤ Cq, q in the simplex}` does not depend on the potentials ψ, so its vertices are
listed once for each C. The best has the largest `v + ψᵀq`, and there the predictor's strategy is affine in ψ.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import comb

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.solvers.zero_sum.simplex import ROUNDING, tie_ranks

_MOST_BASES = 2000  # six classes and one extra action
_TIE_WEIGHT = 1e-6
_MOST_SLOPE = 1e5  # past this, rounding in the choice of vertex would show in the strategy


@dataclass(frozen=True)
class VertexTable:
    scores: Floats  # (classes + 1, vertices): q and v, with the tie rule
    adversary: Floats  # (classes, vertices): q without it
    predictor: Floats  # (classes + 1, actions, vertices): p's slope in each potential, then its intercept

    @property
    def cells_a_game(self) -> int:
        return self.scores.shape[1] + self.predictor.shape[1] * 4

    def solve(self, potentials: Floats) -> tuple[Floats, Floats]:
        lifted = np.ones((len(potentials) + 1, potentials.shape[1]))
        lifted[:-1] = potentials
        best = (lifted.T @ self.scores).argmax(axis=1)
        predictor = np.einsum("jan,jn->an", self.predictor.take(best, axis=2, mode="clip"), lifted)
        np.maximum(predictor, 0, out=predictor)
        predictor /= predictor.sum(axis=0)
        return predictor, self.adversary.take(best, axis=1, mode="clip")


def vertex_table(costs: Floats) -> VertexTable | None:
    """The table for costs in normal form, or None where it would be too long or too ill-conditioned."""
    if comb(sum(costs.shape), len(costs)) > _MOST_BASES:
        return None
    return _table(costs.astype(np.float64).tobytes(), len(costs))


@lru_cache(maxsize=16)
def _table(cost_bytes: bytes, n_actions: int) -> VertexTable | None:
    costs = np.frombuffer(cost_bytes).reshape(n_actions, -1)
    if costs.max() > _MOST_SLOPE * costs.min(where=costs > 0, initial=np.inf):
        return None
    *parts, faithful = _vertices(costs)
    if not faithful.all() or np.abs(parts[-1]).max() > _MOST_SLOPE:
        return None
    return VertexTable(*(np.ascontiguousarray(np.moveaxis(part, 0, -1)) for part in parts))


@lru_cache(maxsize=16)
def _bases(n_actions: int, n_classes: int) -> tuple[Ints, Ints, Floats]:
    """Each equal number of actions and labels that the players could mix, and its system without the costs.

    A system is [[C, -1], [1, 0]] [q, v] = [0, 1]. So that all are inverted in one call, the smaller ones are filled out
    with the identity, under an action and a label past the real ones.
    """
    most = min(n_actions, n_classes)
    sets = [
        ([*actions, *[n_actions] * (most - size)], [*labels, *[n_classes + 1] * (most - size)])
        for size in range(1, most + 1)
        for actions, labels in product(combinations(range(n_actions), size), combinations(range(n_classes), size))
    ]
    actions, labels = np.array(sets).transpose(1, 0, 2)
    is_real, systems = actions < n_actions, np.zeros((len(sets), most + 1, most + 1))
    systems[:, range(most), range(most)] = ~is_real
    systems[:, :most, most], systems[:, most, :most] = -1.0 * is_real, is_real
    return actions, labels, systems


def _vertices(costs: Floats) -> tuple[Floats, Floats, Floats, Bools]:
    """The vertices, and whether the tie rule's weight only broke ties."""
    (n_actions, n_classes), size = costs.shape, min(costs.shape)
    actions, labels, systems = _bases(n_actions, n_classes)
    padded, systems = np.zeros((n_actions + 1, n_classes + 2)), systems.copy()
    padded[:n_actions, :n_classes] = costs
    systems[:, :size, :size] += padded[actions[:, :, None], labels[:, None, :]]
    regular = np.linalg.det(systems) != 0
    inverses = np.linalg.inv(systems[regular])
    sound = np.abs(inverses).max(axis=(1, 2)) < 1 / ROUNDING
    inverses, actions, labels = inverses[sound], actions[regular][sound], labels[regular][sound]

    rows = np.arange(len(inverses))[:, None]
    places = np.column_stack([labels, np.full(len(labels), n_classes)])
    ranks = tie_ranks(costs[:, :, None])[:, 0]
    exact, shift = np.zeros((2, len(inverses), n_classes + 2))
    exact[rows, places] = inverses[:, :, size]
    shift[rows, places] = -np.einsum("bij,bj->bi", inverses[:, :, :size], np.append(ranks, 0)[actions])
    exact, shift = exact[:, :-1], shift[:, :-1]
    constraints = np.zeros((n_classes + n_actions + 1, n_classes + 1))  # the last is the filler's, and always holds
    constraints[:n_classes, :-1], constraints[n_classes:-1, :-1] = np.eye(n_classes), costs
    constraints[n_classes:-1, -1] = -1
    slack, slack_shift = exact @ constraints.T, shift @ constraints.T
    slack_shift[:, n_classes:-1] += ranks
    slack[rows, n_classes + actions] = slack_shift[rows, n_classes + actions] = 0
    slack[np.abs(slack) < ROUNDING] = 0
    feasible = (np.where(slack == 0, slack_shift, slack) > -ROUNDING).all(axis=1)
    faithful = feasible == (slack / _TIE_WEIGHT + slack_shift > -ROUNDING).all(axis=1)

    predictor = np.zeros((len(inverses), n_classes + 2, n_actions + 1))
    predictor[rows[:, :, None], places[:, :, None], actions[:, None, :]] = -inverses[:, :, :size]
    adversary = exact[feasible, :-1]
    adversary[adversary < ROUNDING] = 0
    adversary /= adversary.sum(axis=1, keepdims=True)
    return (exact + _TIE_WEIGHT * shift)[feasible], adversary, predictor[feasible, :-1, :-1], faithful
