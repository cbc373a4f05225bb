"""The diagonal preconditioner that sets how far ADMM's two players may step in each row.

The product of their step sizes is limited by the squared norm of the cost matrix that links them (Pock and Chambolle,
2011), so one outlying cost would slow everything. But such a cell is only ever played with a tiny probability on one
side, so only that side's step need shrink.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats

_OUTLIER_RATIO = 3  # a cost above this many times the median shrinks a step
_MIN_SCALE = 1e-6
_POWER_ITERATIONS = 6
_POWER_METHOD_MARGIN = 1.2
_PATIENCE = 6  # rounds
_STALL_RATIO = 0.7  # the gap has stalled if `_PATIENCE` rounds leave more than this of it


@dataclass(frozen=True)
class Preconditioner:
    """The fraction of the full step that each action and label takes, and the norm that then limits the steps."""

    squared_norms: Floats  # (rows,): of each row's scaled costs, as a map between the players' steps
    action_scales: Floats | None = None  # (actions, rows), or None where no cost is outlying
    label_scales: Floats | None = None  # (classes, rows), likewise


class StrengthSchedule:
    """The strength of the preconditioner in each round, from 0 (off) to 1 (full).

    A row whose wrong side was slowed gets stuck, so rounds at full strength alternate with gentler ones. Some programs
    do better with no preconditioner at all, so it is turned off, or on again, whenever the gap stalls.
    """

    def __init__(self) -> None:
        self._is_on = True
        self._n_rounds = 0
        self._best_gaps: list[float] = []  # after each round since the last switch

    @property
    def strength(self) -> float:
        """The strength for the next round."""
        if not self._is_on:
            return 0.0
        return 0.75 if self._n_rounds % 2 else 1.0

    def update(self, gap: float) -> None:
        """Record the duality gap at the end of a round."""
        self._n_rounds += 1
        gaps = self._best_gaps
        gaps.append(min(gap, gaps[-1]) if gaps else gap)
        if len(gaps) > _PATIENCE and gaps[-1] > _STALL_RATIO * gaps[-1 - _PATIENCE]:
            self._is_on = not self._is_on
            gaps.clear()


def median_mistake_cost(costs: Floats) -> float:
    """Return the median of the positive costs, or 1 if there are none."""
    mistakes = costs[costs > 0]
    return float(np.median(mistakes)) if mistakes.size else 1.0


def has_outlying_costs(costs: Floats) -> bool:
    """Return whether some mistake costs, on average over the rows, far more than the median one."""
    mean_costs = costs if costs.ndim == 2 else costs.mean(axis=2)
    return bool(mean_costs.max() > 2 * _OUTLIER_RATIO * median_mistake_cost(mean_costs))


def build_preconditioner(costs: Floats, predictor: Floats, adversary: Floats, strength: float) -> Preconditioner:
    """Return the preconditioner for strategies near `predictor`, (actions, rows), and `adversary`, (classes, rows).

    At a `strength` of 0, no step shrinks.
    """
    n_rows = predictor.shape[1]
    threshold = _OUTLIER_RATIO * median_mistake_cost(costs)
    if costs.ndim == 2 and not has_outlying_costs(costs):
        # A step on the simplex sums to zero, so only the doubly centred costs link the players.
        centred = costs - costs.mean(axis=0)
        centred -= centred.mean(axis=1, keepdims=True)
        norm = max(float(np.linalg.norm(centred, 2)), 1e-3 * threshold)
        return Preconditioner(np.full(n_rows, norm**2))

    costs_by_row = costs if costs.ndim == 3 else costs[:, :, None]
    if costs.ndim == 3:  # a row whose costs are all high has no outlier
        threshold = np.maximum(threshold, _OUTLIER_RATIO * costs.max(axis=0).min(axis=0))

    # Each cell limits the product of its action's and its label's factors. The less likely of the two gives way.
    max_products = (threshold / np.maximum(costs_by_row, threshold)) ** strength
    min_label_probability = max_products if strength == 1 else 0.0
    action_gives_way = np.maximum(predictor[:, None], min_label_probability) < adversary
    action_factors = np.where(action_gives_way, max_products, 1).min(axis=1)
    label_factors = np.minimum((max_products / action_factors[:, None]).min(axis=0), 1)
    action_factors = np.maximum(action_factors / action_factors.max(axis=0), _MIN_SCALE)
    label_factors = np.maximum(label_factors / label_factors.max(axis=0), _MIN_SCALE)
    action_scales = action_factors**2
    label_scales = label_factors**2

    centred = costs_by_row - np.einsum("an,ajn->jn", action_scales / action_scales.sum(axis=0), costs_by_row)
    centred -= np.einsum("jn,ajn->an", label_scales / label_scales.sum(axis=0), centred)[:, None]
    centred *= action_factors[:, None] * label_factors
    squared_norms = np.maximum(_squared_spectral_norms(centred), (1e-3 * threshold) ** 2)
    return Preconditioner(squared_norms, action_scales, label_scales)


def _squared_spectral_norms(matrices: Floats) -> Floats:
    """Estimate the largest squared singular value of each matrix, (actions, classes, rows), by the power method."""
    vectors = np.random.default_rng(0).normal(size=matrices.shape[1:])
    for _ in range(_POWER_ITERATIONS):
        vectors /= np.linalg.norm(vectors, axis=0) + 1e-300
        images = np.einsum("ajn,jn->an", matrices, vectors)
        vectors = np.einsum("ajn,an->jn", matrices, images)
    return _POWER_METHOD_MARGIN * np.linalg.norm(vectors, axis=0)
