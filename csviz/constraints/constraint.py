"""Each limit as a constraint on the held-out confusion matrix: what is held to a target, and what its price adds.

Every share here is the one that counts against a limit, so for a floor it is 1 minus the precision. Confusion matrices
and surcharges have shape (actions, classes), in the estimator's order.
"""

from abc import ABC, abstractmethod

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.constraints.bounds import (
    RowWeights,
    clopper_pearson_upper_bound,
    kish_sample_size,
    min_limit_for_rows,
    reweighted,
    target_share,
)
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.limit import Limit, sums_by_cell
from csviz.runtime.reading.labels import label_name

_MAX_REWARDED_PRICE = 63  # in typical mistakes; see `PrecisionConstraint.surcharges`


class Constraint(ABC):
    """A limit on some held-out rows, to be kept with a confidence or (if that is None) on average.

    Attributes
    ----------
    n_rows, effective_rows
        The most rows that can bear the limit out, and how many independent rows those amount to.
    """

    n_rows: int
    effective_rows: float

    def __init__(self, limit: Limit, held_out: HeldOutDecisions, confidence: float | None) -> None:
        self.limit = limit
        self._held_out = held_out
        self._confidence = confidence
        self._cells = limit.cells(held_out.outline)

    @property
    def tightest(self) -> float:
        """The least share that the rows can certify, which takes that none of them counts against the limit."""
        return min_limit_for_rows(self.effective_rows, self._confidence)

    @abstractmethod
    def surcharges(self, price: float) -> Floats:
        """Return what a Lagrange multiplier adds to the costs."""

    @abstractmethod
    def total_weight(self, confusion: Floats) -> float:
        """Return the weight of the rows that the share is of."""

    @abstractmethod
    def sample_size(self, confusion: Floats) -> float:
        """Return how many independent rows the share is of."""

    @abstractmethod
    def statistic(self, share: float, confusion: Floats, price: float) -> float:
        """Return the figure that must be within the target, for the rule at this price that has this share."""

    @abstractmethod
    def target(self, max_share: float) -> float | None:
        """Return the highest statistic at which fresh rows keep within `max_share`, or None if rows are too few."""

    @abstractmethod
    def max_share_for(self, target: float) -> float:
        """Return the least `max_share` that has this target. This is the inverse of `target`."""

    def share(self, confusion: Floats) -> float:
        """Return the share that counts against the limit in a confusion matrix."""
        total_weight = self.total_weight(confusion)
        return float(confusion[self._cells].sum() / total_weight) if total_weight else 0.0

    def _effective_sample_size(self, in_scope: Bools) -> float:
        """Return how many independent rows some held-out rows amount to, given their weights and their groups.

        Kish's formula allows for the weights. With groups, it is the size of a simple sample whose share would have the
        cluster-robust variance that this one has. `in_scope` has shape (held-out rows,).
        """
        held_out = self._held_out
        weights = held_out.weights[in_scope] / held_out.weights[in_scope].mean()
        kish_size = kish_sample_size(weights)
        if held_out.rows.groups is None or self._confidence is None:
            return kish_size

        _, groups = np.unique(held_out.rows.groups[held_out.indices][in_scope], return_inverse=True)
        n_groups = int(groups.max()) + 1
        counts_against = self._cells[held_out.own_decisions(), held_out.y][in_scope]
        share = np.average(counts_against, weights=weights)
        residuals = np.bincount(groups, weights * (counts_against - share)) / len(weights)
        min_size = min(kish_size, n_groups)
        if n_groups < 2 or not residuals.any():
            return min_size
        size = share * (1 - share) * (n_groups - 1) / (n_groups * (residuals @ residuals))
        return float(np.clip(size, min_size, kish_size))


class ShareConstraint(Constraint):
    """A limit on a share of a fixed set of rows. The share itself is held to a target that lies below the limit."""

    def __init__(self, limit: Limit, held_out: HeldOutDecisions, confidence: float | None) -> None:
        super().__init__(limit, held_out, confidence)
        _, actual = limit.indices(held_out.outline)
        in_scope = np.ones(len(held_out.y), dtype=bool) if actual is None else held_out.y == actual
        if not in_scope.any():
            raise UnmetLimits(f"No training rows of {label_name(limit.actual)} can be held out to keep {limit}.")
        self.n_rows = int(in_scope.sum())
        self.effective_rows = self._effective_sample_size(in_scope)
        self._total_weight = float(held_out.weights @ in_scope)

    def surcharges(self, price: float) -> Floats:
        """Add the price to each of the limit's cells."""
        return price * self._cells.astype(float)

    def total_weight(self, confusion: Floats) -> float:
        """Return the same weight for every rule."""
        return self._total_weight

    def sample_size(self, confusion: Floats) -> float:
        """Return the same size for every rule."""
        return self.effective_rows

    def statistic(self, share: float, confusion: Floats, price: float) -> float:
        """Return the share as it is."""
        return share

    def target(self, max_share: float) -> float | None:
        """Return the highest share whose upper confidence bound is within `max_share`."""
        return target_share(max_share, self.effective_rows, self._confidence)

    def max_share_for(self, target: float) -> float:
        """Return the upper confidence bound of the share `target`."""
        n_rows = self.effective_rows
        if self._confidence is None:
            return float((target * n_rows + 1) / (n_rows + 1)) if target else 0.0
        count = np.ceil(target * n_rows - 1e-9)
        return float(clopper_pearson_upper_bound(count, n_rows, self._confidence))


class PrecisionConstraint(Constraint):
    """A floor on an action's precision.

    Its share is of the rows that get the action, which differ from rule to rule. So no share can be fixed as a target,
    and each rule's own upper confidence bound is held to the limit. That bound rises again once few rows are left.
    """

    def __init__(self, limit: Limit, held_out: HeldOutDecisions, confidence: float | None) -> None:
        super().__init__(limit, held_out, confidence)
        action, _ = limit.indices(held_out.outline)
        assert action is not None
        self._action = action
        self._is_hit = limit.hits(held_out.outline)
        if not self._is_hit.any():
            raise UnmetLimits(
                f"{label_name(limit.predicted)!r} is the right action for no class, so it has no precision. To put a "
                "floor on one class's share of its rows, name that class in the limit as actual."
            )
        could_hit = self._is_hit[held_out.y]
        if not could_hit.any():
            raise UnmetLimits(f"No training rows that can be held out would count towards {limit}.")
        self.n_rows = int(could_hit.sum())
        self._row_weights = self._estimate_row_weights(could_hit)
        self.effective_rows = self._row_weights.effective_rows(float(held_out.weights @ could_hit), 0.0)

    def surcharges(self, price: float) -> Floats:
        """Add the price to each miss, and reward each hit for the room that it makes for misses.

        A floor π is the linear constraint π × misses − (1 − π) × hits ≤ 0, which gives the two their proportion. That
        alone would never ask more of a row than a probability of π, which may be too little to be sure of the floor.
        So the reward stops growing at a high price.
        """
        floor = self.limit.value
        rewarded_price = min(price, _MAX_REWARDED_PRICE * self._held_out.estimator.cost_scale_)
        surcharges = price * self._cells.astype(float)
        if price:
            surcharges[self._action, self._is_hit] = -rewarded_price * (1 - floor) / floor
        return surcharges

    def total_weight(self, confusion: Floats) -> float:
        """Return the weight of the rows that get the action."""
        return float(confusion[self._action].sum())

    def sample_size(self, confusion: Floats) -> float:
        """Return how many independent rows get the action."""
        row = confusion[self._action]
        return self._row_weights.effective_rows(row[self._is_hit].sum(), row[~self._is_hit].sum())

    def statistic(self, share: float, confusion: Floats, price: float) -> float:
        """Return the upper confidence bound on the share of misses, or on average its mean with one more miss.

        If the user's own costs give no row the action, the floor holds. A price that does so has failed to keep it.
        """
        n_rows = self.sample_size(confusion)
        if not n_rows:
            return 1.0 if price else 0.0
        weight_ratio = self._row_weights.miss / self._row_weights.hit
        n_misses = round(reweighted(share, 1 / weight_ratio) * n_rows, 6)
        if self._confidence is None:
            bound = (n_misses + 1) / (n_rows + 1)
        else:
            bound = float(clopper_pearson_upper_bound(n_misses, n_rows, self._confidence))
        return reweighted(bound, weight_ratio)

    def target(self, max_share: float) -> float | None:
        """Return `max_share` itself, since the statistic already allows for chance."""
        return max_share

    def max_share_for(self, target: float) -> float:
        """Return the target as it is."""
        return float(target)

    def _estimate_row_weights(self, could_hit: Bools) -> RowWeights:
        """Return what one independent hit and miss weigh, from the rows that get the action at the user's own costs."""
        held_out = self._held_out
        decisions = held_out.own_decisions()
        counts, weights, squares = sums_by_cell(decisions, held_out.y, held_out.weights, self._cells.shape)
        alone = RowWeights.of(counts, weights, squares, self._action, self._is_hit)
        gets_action = decisions == self._action
        in_scope = gets_action if gets_action.any() else could_hit
        design_effect = kish_sample_size(held_out.weights[in_scope]) / self._effective_sample_size(in_scope)
        return RowWeights(alone.hit * design_effect, alone.miss * design_effect)


def constraint_for(limit: Limit, held_out: HeldOutDecisions, confidence: float | None) -> Constraint:
    """Return a limit's constraint, or raise `UnmetLimits` if no held-out row could bear it out."""
    constraint_type = PrecisionConstraint if limit.is_floor else ShareConstraint
    return constraint_type(limit, held_out, confidence)
