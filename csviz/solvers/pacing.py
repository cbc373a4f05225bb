"""How far ADMM's two players may step in each row.

The product of their steps is limited by the costs that link them, so one very dear mistake would slow everything.
But a dear cell is only ever played with a tiny share on one side, so only that side's step need shrink.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats

_DEAR = 3  # times the usual cost
_POWER_STEPS = 6


@dataclass(frozen=True)
class Pacing:
    coupling: Floats  # each row's costs as a map between the players' moves: its squared norm
    # Each choice's step as a share of the full one, (choices, rows). None where no cost is dear.
    actions: Floats | None = None
    labels: Floats | None = None


def usual_cost(costs: Floats) -> float:
    """The median cost of a mistake."""
    mistakes = costs[costs > 0]
    return float(np.median(mistakes)) if mistakes.size else 1.0


def has_dear_cells(costs: Floats) -> bool:
    typical = costs if costs.ndim == 2 else costs.mean(axis=2)
    return bool(typical.max() > 2 * _DEAR * usual_cost(typical))


def pacing(costs: Floats, predictor: Floats, adversary: Floats, strictly: bool) -> Pacing:
    """Steps that suit rows whose strategies are near these. Less `strictly`, a row that was misjudged can get free."""
    n_rows = predictor.shape[1]
    dear = _DEAR * usual_cost(costs)
    if costs.ndim == 2 and not has_dear_cells(costs):
        centred = costs - costs.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        return Pacing(np.full(n_rows, max(float(np.linalg.norm(centred, 2)), 1e-3 * dear) ** 2))

    cells = costs if costs.ndim == 3 else costs[:, :, None]
    if costs.ndim == 3:  # a row whose costs are all high has no dear cell
        dear = np.maximum(dear, _DEAR * costs.max(axis=0).min(axis=0))
    allowed = (dear / np.maximum(cells, dear)) ** (1 if strictly else 0.75)
    actions = np.where(np.maximum(predictor[:, None], allowed * strictly) < adversary, allowed, 1).min(axis=1)
    labels = np.minimum((allowed / actions[:, None]).min(axis=0), 1)
    actions, labels = (np.maximum(part / part.max(axis=0), 1e-6) for part in (actions, labels))
    centred = cells - np.einsum("an,ajn->jn", actions**2 / (actions**2).sum(axis=0), cells)
    centred -= np.einsum("jn,ajn->an", labels**2 / (labels**2).sum(axis=0), centred)[:, None]
    centred *= actions[:, None] * labels
    return Pacing(np.maximum(_squared_norms(centred), (1e-3 * dear) ** 2), actions**2, labels**2)


def _squared_norms(matrices: Floats) -> Floats:
    """Each matrix's largest squared singular value, by the power method with a margin."""
    vectors = np.random.default_rng(0).normal(size=matrices.shape[1:])
    for _ in range(_POWER_STEPS):
        vectors /= np.linalg.norm(vectors, axis=0) + 1e-300
        vectors = np.einsum("ajn,an->jn", matrices, np.einsum("ajn,jn->an", matrices, vectors))
    return 1.2 * np.linalg.norm(vectors, axis=0)
