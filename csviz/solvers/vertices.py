"""Games with few classes, solved by looking up a table.

The adversary's polytope `{(q, v): v ≤ Cq, q in the simplex}` does not depend on the potentials ψ, so its vertices are
listed once for each C. The best has the largest `v + ψᵀq`, and there the predictor's strategy is affine in ψ.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from math import comb

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.solvers.ties import ROUNDING, tie_ranks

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
    sizes = range(1, min(costs.shape) + 1)
    *parts, faithful = map(np.concatenate, zip(*(_vertices(costs, size) for size in sizes), strict=True))
    if not faithful.all() or np.abs(parts[-1]).max() > _MOST_SLOPE:
        return None
    return VertexTable(*(np.ascontiguousarray(np.moveaxis(part, 0, -1)) for part in parts))


def _vertices(costs: Floats, size: int) -> tuple[Floats, Floats, Floats, Bools]:
    """The vertices at which each player mixes `size` choices, and whether the tie rule's weight only broke ties."""
    n_actions, n_classes = costs.shape
    action_sets, label_sets = (np.array(list(combinations(range(count), size))) for count in costs.shape)
    actions, labels = np.repeat(action_sets, len(label_sets), axis=0), np.tile(label_sets, (len(action_sets), 1))
    # Each system is [[C, -1], [1, 0]] [q, v] = [0, 1], on the chosen actions and labels.
    systems = np.zeros((len(actions), size + 1, size + 1))
    systems[:, :size, :size] = costs[actions[:, :, None], labels[:, None, :]]
    systems[:, :size, size], systems[:, size, :size] = -1, 1
    regular = np.linalg.det(systems) != 0
    inverses = np.linalg.inv(systems[regular])
    sound = np.abs(inverses).max(axis=(1, 2)) < 1 / ROUNDING
    inverses, actions, labels = inverses[sound], actions[regular][sound], labels[regular][sound]

    rows = np.arange(len(inverses))[:, None]
    places = np.column_stack([labels, np.full(len(labels), n_classes)])
    ranks = tie_ranks(costs[:, :, None])[:, 0]
    exact, shift = np.zeros((2, len(inverses), n_classes + 1))
    exact[rows, places] = inverses[:, :, size]
    shift[rows, places] = -np.einsum("bij,bj->bi", inverses[:, :, :size], ranks[actions])
    constraints = np.block([[np.eye(n_classes), np.zeros((n_classes, 1))], [costs, -np.ones((n_actions, 1))]])
    slack = exact @ constraints.T
    slack_shift = shift @ constraints.T + np.concatenate([np.zeros(n_classes), ranks])
    slack[rows, n_classes + actions] = slack_shift[rows, n_classes + actions] = 0
    slack[np.abs(slack) < ROUNDING] = 0
    feasible = (np.where(slack == 0, slack_shift, slack) > -ROUNDING).all(axis=1)
    faithful = feasible == (slack / _TIE_WEIGHT + slack_shift > -ROUNDING).all(axis=1)

    predictor = np.zeros((len(inverses), n_classes + 1, n_actions))
    predictor[rows[:, :, None], places[:, :, None], actions[:, None, :]] = -inverses[:, :, :size]
    adversary = exact[feasible, :-1]
    adversary[adversary < ROUNDING] = 0
    adversary /= adversary.sum(axis=1, keepdims=True)
    return (exact + _TIE_WEIGHT * shift)[feasible], adversary, predictor[feasible], faithful
