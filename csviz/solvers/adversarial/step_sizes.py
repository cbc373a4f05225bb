"""How far ADMM's two players may step in each row.

The product of their steps is limited by the costs that link them, so one very dear mistake would slow everything.
But a dear cell is only ever played with a tiny share on one side, so only that side's step need shrink.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats

_DEAR = 3  # times the usual cost
_POWER_STEPS = 6
_PATIENCE = 6  # rounds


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


class Strengths:
    """The strength of pacing for each round.

    A row whose wrong side was slowed gets stuck, so full rounds alternate with gentler ones. Some programs do better
    with no pacing at all, so it is turned off, or on again, whenever the gap stalls.
    """

    def __init__(self) -> None:
        self._on, self._rounds = True, 0
        self._gaps: list[float] = []

    @property
    def current(self) -> float:
        return self._on * (0.75 if self._rounds % 2 else 1.0)

    def note(self, gap: float) -> None:
        self._rounds += 1
        self._gaps.append(min([gap, *self._gaps[-1:]]))
        if len(self._gaps) > _PATIENCE and self._gaps[-1] > 0.7 * self._gaps[-1 - _PATIENCE]:
            self._on, self._gaps = not self._on, []


def has_dear_cells(costs: Floats) -> bool:
    typical = costs if costs.ndim == 2 else costs.mean(axis=2)
    return bool(typical.max() > 2 * _DEAR * usual_cost(typical))


def pacing(costs: Floats, predictor: Floats, adversary: Floats, strength: float) -> Pacing:
    """Steps that suit rows whose strategies are near these. At a `strength` of 0, no step shrinks."""
    n_rows = predictor.shape[1]
    dear = _DEAR * usual_cost(costs)
    if costs.ndim == 2 and not has_dear_cells(costs):
        centred = costs - costs.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        return Pacing(np.full(n_rows, max(float(np.linalg.norm(centred, 2)), 1e-3 * dear) ** 2))

    cells = costs if costs.ndim == 3 else costs[:, :, None]
    if costs.ndim == 3:  # a row whose costs are all high has no dear cell
        dear = np.maximum(dear, _DEAR * costs.max(axis=0).min(axis=0))
    allowed = (dear / np.maximum(cells, dear)) ** strength
    actions = np.where(np.maximum(predictor[:, None], allowed * (strength == 1)) < adversary, allowed, 1).min(axis=1)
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
