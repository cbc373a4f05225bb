"""Finds the smallest Lagrange multipliers at which a rule meets the target of every limit.

A limit is linear in the confusion matrix, so the cheapest rule within the limits is the ordinary rule for costs that
carry a multiplier, the limit's price, on each limit's cells. The prices are found by coordinate ascent on the dual
problem: each in turn by bisection, until all the targets are met.

The search runs on a logarithmic scale. A limit's *level* is log2(1 + price), where a typical mistake costs 1.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.constraints.constraint import Constraint
from csviz.constraints.held_out_decisions import HeldOutDecisions

_ROUNDING = 1e-12
_FINE_STEP = 2**-11  # bisection goes below this only while many rows still lie between its ends


@dataclass(frozen=True, eq=False)
class Candidate:
    """The rule at one set of multipliers, with its results on the held-out rows."""

    levels: Floats  # (limits,)
    statistics: Floats  # (limits,): what each constraint holds to its target, as estimated for the final model
    confusion: Floats  # (actions, classes)
    cost: float  # per row, at the user's own costs

    def interpolate(self, other: "Candidate", fraction: float) -> "Candidate":
        """Return the candidate that lies this fraction of the way to `other`, assuming that all changes linearly."""
        return Candidate(
            levels=self.levels + fraction * (other.levels - self.levels),
            statistics=self.statistics + fraction * (other.statistics - self.statistics),
            confusion=self.confusion + fraction * (other.confusion - self.confusion),
            cost=self.cost + fraction * (other.cost - self.cost),
        )


def meets_targets(statistics: Floats, targets: Floats) -> bool:
    """Return whether no statistic exceeds its target. Both have shape (limits,)."""
    return bool((statistics <= targets + _ROUNDING).all())


class MultiplierSearch:
    """Searches for the multipliers of some limits, which are referred to by index.

    Parameters
    ----------
    held_out : HeldOutDecisions
    constraints : sequence of Constraint
        One for each limit.

    Attributes
    ----------
    history : list of Candidate
        Every rule that has been tried, over all the calls of `solve`.
    """

    def __init__(self, held_out: HeldOutDecisions, constraints: Sequence[Constraint]) -> None:
        self._held_out = held_out
        self._constraints = constraints
        self._refits = held_out.refits
        self.history: list[Candidate] = []
        # Training cannot resolve costs that are much further apart than 2**12; probabilities can be far smaller.
        self._max_level = 12.0 if self._refits else 32.0
        if held_out.quality is Quality.PREVIEW:
            self._min_step = 2**-6
            self._max_rounds = 2
        elif self._refits:
            self._min_step = 2**-6
            self._max_rounds = 8
        else:
            self._min_step = 2**-20
            self._max_rounds = 60

    def prices(self, levels: Floats) -> Floats:
        """Convert levels to multipliers in the user's units. Both have shape (limits,)."""
        return self._held_out.estimator.cost_scale_ * (2**levels - 1)

    def surcharges(self, levels: Floats) -> Floats:
        """Return what these levels add to the costs, of shape (actions, classes)."""
        priced = zip(self._constraints, self.prices(levels), strict=True)
        return np.sum([constraint.surcharges(price) for constraint, price in priced], axis=0)

    def shares(self, confusion: Floats) -> Floats:
        """Return the share that counts against each limit in a confusion matrix, of shape (limits,)."""
        return np.array([constraint.share(confusion) for constraint in self._constraints])

    def statistics(self, levels: Floats, confusion: Floats, shares: Floats) -> Floats:
        """Return the figures that must meet the targets, for the rule at these levels. Each has shape (limits,)."""
        priced = zip(self._constraints, shares, self.prices(levels), strict=True)
        return np.array([constraint.statistic(share, confusion, price) for constraint, share, price in priced])

    @one_blas_thread()
    def solve(self, targets: Floats, without: Collection[int] = ()) -> Candidate | None:
        """Return a rule that meets `targets`, of shape (limits,), ignoring the limits `without`, if one is found."""
        targets = np.where([limit in without for limit in range(len(targets))], np.inf, targets)
        history_start = len(self.history)
        current = self._evaluate(np.zeros(len(targets)))
        for round_index in range(self._max_rounds):
            previous = current
            is_out_of_reach = False
            for limit, target in enumerate(targets):
                if self._needs_adjusting(current, limit, target):
                    # Interpolated rules creep up on two limits for ever, unless each round aims a little inside.
                    inset = round_index * self._standard_error(limit, target) / 8 if self._refits else 0.0
                    adjusted = self._adjust(current, limit, max(0.0, target - inset))
                    is_out_of_reach |= adjusted is None
                    current = adjusted or current
            if is_out_of_reach and round_index:  # in the first round, a later limit may yet bring it within reach
                break
            if self._has_converged(previous, current, targets) or self._is_infeasible(current, targets):
                break
        if meets_targets(current.statistics, targets):
            return current
        feasible = [
            candidate for candidate in self.history[history_start:] if meets_targets(candidate.statistics, targets)
        ]
        return min(feasible, key=lambda candidate: candidate.cost, default=None)

    def _needs_adjusting(self, candidate: Candidate, limit: int, target: float) -> bool:
        """Return whether a limit is exceeded, or has a price although it has slack (complementary slackness)."""
        share = candidate.statistics[limit]
        if share > target + _ROUNDING:
            return True
        return bool(candidate.levels[limit] > 0 and share < target - self._tolerance(limit, target))

    def _has_converged(self, previous: Candidate, current: Candidate, targets: Floats) -> bool:
        """Return whether a round barely moved the levels. Once the targets are met, a coarser test is enough."""
        step = max(self._min_step, _FINE_STEP) if meets_targets(current.statistics, targets) else self._min_step
        return bool(np.abs(current.levels - previous.levels).max(initial=0) < step / 2)

    def _is_infeasible(self, candidate: Candidate, targets: Floats) -> bool:
        """Return whether the dual bound proves that no rule meets the targets.

        By weak duality, a rule that meets them costs at least this one's cost plus its priced excesses. No rule costs
        more than the worst decisions do.
        """
        priced = np.flatnonzero(candidate.levels).tolist()
        if any(self._constraints[limit].limit.is_floor for limit in priced):
            return False  # a floor's statistic is not linear, and `_scan` notices when it is out of reach
        excesses = [
            candidate.statistics[limit] - targets[limit] - self._standard_error(limit, targets[limit])
            for limit in priced
        ]
        total_weights = [constraint.total_weight(candidate.confusion) for constraint in self._constraints]
        weighted_prices = (self.prices(candidate.levels) * total_weights)[priced]
        dual_bound = candidate.cost + weighted_prices @ excesses / candidate.confusion.sum()
        return bool(dual_bound > self._held_out.worst_cost)

    def _adjust(self, start: Candidate, limit: int, target: float) -> Candidate | None:
        """Return the rule with one limit's level set to meet its target, or None for a floor that no level keeps."""
        if not self._constraints[limit].limit.is_floor or _meets_target(start, limit, target):
            return self._line_search(start, limit, target)
        found = self._scan(start, limit, target)
        if found is None and start.levels[limit]:  # the other limits may have left too few rows at this level
            found = self._scan(self._evaluate_at(start, limit, 0.0), limit, target)
        return found

    def _scan(self, start: Candidate, limit: int, target: float) -> Candidate | None:
        """Raise a floor's level in small steps until it meets its target, or return None if it never does.

        It is met only between the levels that allow too many misses and those that leave too few rows to be sure.
        Doubling the step could leap over that gap.
        """
        if _meets_target(start, limit, target):
            return start
        step = 1.0 if self._refits else 0.25
        near = start
        for position in range(int(start.levels[limit] / step) + 1, int(self._max_level / step) + 1):
            far = self._evaluate_at(start, limit, position * step)
            if _meets_target(far, limit, target):
                return self._bisect(near, far, limit, target)
            near = far
        return None

    def _line_search(self, start: Candidate, limit: int, target: float) -> Candidate:
        """Return the rule at the lowest level of one limit that meets its target, with the other levels fixed.

        The levels that are tried lie on a fixed lattice, so that a search for another target reuses most of the fits.
        """
        # Step away from the start, doubling the step, until the target is bracketed.
        is_rising = not _meets_target(start, limit, target)
        last_level = self._max_level if is_rising else 0
        near = start
        step = 0.5 if start.levels[limit] else 1.0
        while near.levels[limit] != last_level:
            position = near.levels[limit] / step
            next_position = np.floor(position) + 1 if is_rising else np.ceil(position) - 1
            far = self._evaluate_at(start, limit, float(np.clip(next_position * step, 0, self._max_level)))
            if _meets_target(far, limit, target) == is_rising:
                low, high = (near, far) if is_rising else (far, near)
                return self._bisect(low, high, limit, target)
            near = far
            step *= 2
        return near

    def _bisect(self, low: Candidate, high: Candidate, limit: int, target: float) -> Candidate:
        """Narrow a bracket of one limit's level, in which `low` exceeds the target and `high` meets it."""
        tolerance = self._tolerance(limit, target)
        while True:
            width = high.levels[limit] - low.levels[limit]
            gap = low.statistics[limit] - high.statistics[limit]
            if width <= self._min_step or (width <= _FINE_STEP and gap <= 2 * tolerance):
                break
            if self._refits and width <= 1 and gap <= tolerance:
                break
            middle = self._evaluate_at(low, limit, low.levels[limit] + width / 2)
            if _meets_target(middle, limit, target):
                high = middle
            else:
                low = middle
            if self._refits and width <= 0.25 and low.statistics[limit] - high.statistics[limit] > 0.8 * gap:
                break  # the share jumps here, which is not worth more fits

        gap = low.statistics[limit] - high.statistics[limit]
        if not self._refits or gap > tolerance:
            return high  # across a jump, no rule lies between
        interpolated = low.interpolate(high, (low.statistics[limit] - target) / gap)
        self.history.append(interpolated)
        return interpolated

    def _evaluate_at(self, candidate: Candidate, limit: int, level: float) -> Candidate:
        """Evaluate the rule with a candidate's levels, but this `level` for one limit."""
        levels = candidate.levels.copy()
        levels[limit] = level
        return self._evaluate(levels)

    def _evaluate(self, levels: Floats) -> Candidate:
        """Evaluate the rule at these levels on the held-out rows, and add it to the history."""
        progress.report("Searching for the costs that keep the limits")
        surcharges = self.surcharges(levels)
        confusion, cost = self._held_out.tally(surcharges)
        shares = self.shares(confusion)
        in_sample = self._held_out.in_sample_confusions(surcharges)
        if in_sample is not None:
            final, by_folds = in_sample
            sizes = np.array([constraint.sample_size(confusion) or 1.0 for constraint in self._constraints])
            shares = _final_model_shares(shares, self.shares(final), self.shares(by_folds), sizes)
        candidate = Candidate(levels, self.statistics(levels, confusion, shares), confusion, cost)
        self.history.append(candidate)
        return candidate

    def _standard_error(self, limit: int, share: float) -> float:
        """Return the standard error of a limit's share, but at least one row's worth."""
        n_rows = self._constraints[limit].effective_rows
        return float(max(np.sqrt(share * (1 - share) / n_rows), 1 / n_rows))

    def _tolerance(self, limit: int, target: float) -> float:
        """Return the difference in a limit's share that is not worth another step."""
        if self._refits:
            return 2.5 * self._standard_error(limit, target)
        return float(1 / self._constraints[limit].effective_rows)


def _final_model_shares(held_out: Floats, final: Floats, by_folds: Floats, sample_sizes: Floats) -> Floats:
    """Estimate each limit's share on fresh rows for the final model. All arrays have shape (limits,).

    The `held_out` shares are the fold models'. The final model's probabilities differ a little, which is enough to
    move a whole band of tied rows across a threshold. So its shares on the training rows are checked too, corrected
    for overfitting: by how much the fold models' shares change from rows they trained on to rows they held out.
    A correction in the rule's favour counts only as far as it exceeds one standard error.
    """
    correction = held_out - by_folds
    standard_error = np.sqrt(np.maximum(held_out * (1 - held_out), 0) / sample_sizes)
    correction = np.maximum(correction, np.minimum(0, correction + standard_error))
    return np.clip(final + correction, held_out, 1)


def _meets_target(candidate: Candidate, limit: int, target: float) -> bool:
    """Return whether a candidate's share for one limit is within its target."""
    return bool(candidate.statistics[limit] <= target + _ROUNDING)
