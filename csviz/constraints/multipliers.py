"""The least prices at which a rule keeps its limits.

A limit is linear in the confusion matrix, so the cheapest rule within the limits is the ordinary rule for costs that
carry a price on each limit's cells. Each price is found in turn by bisection, until all the limits hold.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.threads import one_blas_thread
from csviz.constraints.held_out_decisions import HeldOutDecisions

_SLACK = 1e-12
_FINE = 2**-11  # bisection goes beyond this only while many rows still lie between its ends


@dataclass(frozen=True, eq=False)
class Trial:
    """A rule on the held-out rows."""

    levels: Floats  # one a limit: log₂(1 + price), where a typical mistake costs 1
    shares: Floats  # what each limit measures, as estimated for the rule that ships
    confusion: Floats  # held out
    cost: float  # a row, in the person's own costs

    def towards(self, other: "Trial", part: float) -> "Trial":
        return Trial(*(a + part * (b - a) for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))


class Pricing:
    """`cells` is (limits, actions, classes)."""

    def __init__(self, held_out: HeldOutDecisions, cells: Floats, totals: Floats, rows: Floats) -> None:
        """A limit's share is the weight in its cells over its `totals`, and is as sure as one among its `rows`."""
        self._held_out, self._cells, self._totals, self._rows = held_out, cells, totals, rows
        self._refits = held_out.refits
        # Training cannot resolve costs that are much further apart; probabilities can be far smaller.
        self._top, self._finest, self._rounds = (12.0, 2**-6, 8) if self._refits else (32.0, 2**-20, 60)
        if held_out.quality is Quality.PREVIEW:
            self._finest, self._rounds = 2**-6, 2
        self.seen: list[Trial] = []

    def prices(self, levels: Floats) -> Floats:
        return self._held_out.estimator.cost_scale_ * (2**levels - 1)

    def surcharges(self, levels: Floats) -> Floats:
        return np.tensordot(self.prices(levels), self._cells, 1)

    def shares(self, confusion: Floats) -> Floats:
        return (self._cells * confusion).sum(axis=(1, 2)) / self._totals

    def trial(self, levels: Floats) -> Trial:
        """Try the rule at these levels, and remember it."""
        progress.report("Searching for the costs that keep the limits")
        surcharges = self.surcharges(levels)
        confusion, cost = self._held_out.tally(surcharges)
        shares = self.shares(confusion)
        in_sample = self._held_out.in_sample_confusions(surcharges)
        if in_sample is not None:
            shipped, by_folds = in_sample
            shares = self._shipped_shares(shares, self.shares(shipped), self.shares(by_folds))
        self.seen.append(Trial(levels, shares, confusion, cost))
        return self.seen[-1]

    def _shipped_shares(self, held_out: Floats, shipped: Floats, by_folds: Floats) -> Floats:
        """Estimate each limit's share on fresh rows for the rule that ships. All arrays have shape (limits,).

        The held-out shares are the fold models'. The shipped rule's probabilities differ a little, which is enough to
        move a whole band of tied rows across a threshold. So its shares on the training rows are checked too, corrected
        for overfitting: by how much the fold models' shares change from rows they trained on to rows they held out.
        A correction in the rule's favour counts only as far as it exceeds one standard error.
        """
        correction = held_out - by_folds
        standard_error = np.sqrt(np.maximum(held_out * (1 - held_out), 0) / self._rows)
        correction = np.maximum(correction, np.minimum(0, correction + standard_error))
        return np.clip(shipped + correction, held_out, 1)

    @one_blas_thread()
    def solve(self, aims: Floats, without: Collection[int] = ()) -> Trial | None:
        """A rule whose shares are within `aims`, leaving out the limits `without`. None if none was found."""
        aims = np.where([limit in without for limit in range(len(aims))], np.inf, aims)
        first = len(self.seen)
        least_move = max(self._finest, _FINE) / 2
        now = self.trial(np.zeros(len(aims)))
        for round_ in range(self._rounds):
            before = now
            for limit, aim in enumerate(aims):
                over = now.shares[limit] > aim + _SLACK
                slack = now.levels[limit] > 0 and now.shares[limit] < aim - self._tolerance(limit, aim)
                if over or slack:
                    # Interpolated rules creep up on two limits for ever, unless each round aims a little inside.
                    inside = round_ * self._noise(limit, aim) / 8 if self._refits else 0.0
                    now = self._least_level(now, limit, max(0.0, aim - inside))
            move = np.abs(now.levels - before.levels).max(initial=0)
            has_settled = move < (least_move if holds(now.shares, aims) else self._finest / 2)
            if has_settled or self._is_hopeless(now, aims):
                break
        if holds(now.shares, aims):
            return now
        passing = (one for one in self.seen[first:] if holds(one.shares, aims))
        return min(passing, key=lambda one: one.cost, default=None)

    def _least_level(self, now: Trial, limit: int, aim: float) -> Trial:
        """Along one limit's level. The points tried lie on a fixed lattice, so that another aim reuses most of them."""

        def at(level: float) -> Trial:
            return self.trial(np.where(np.arange(len(now.levels)) == limit, level, now.levels))

        def passes(trial: Trial) -> bool:
            return bool(trial.shares[limit] <= aim + _SLACK)

        rising, near, step = not passes(now), now, 0.5 if now.levels[limit] else 1.0
        while True:
            level = near.levels[limit]
            if level == (self._top if rising else 0):
                return near
            onward = np.floor(level / step) + 1 if rising else np.ceil(level / step) - 1
            far = at(float(np.clip(onward * step, 0, self._top)))
            if passes(far) == rising:
                break
            near, step = far, 2 * step
        low, high = (near, far) if rising else (far, near)
        while (width := high.levels[limit] - low.levels[limit]) > self._finest:
            if self._refits and width <= 1 and low.shares[limit] - high.shares[limit] <= self._tolerance(limit, aim):
                break
            if width <= _FINE and low.shares[limit] - high.shares[limit] <= 2 * self._tolerance(limit, aim):
                break
            middle, gap = at(low.levels[limit] + width / 2), low.shares[limit] - high.shares[limit]
            low, high = (low, middle) if passes(middle) else (middle, high)
            if self._refits and width <= 0.25 and low.shares[limit] - high.shares[limit] > 0.8 * gap:
                break  # a jump, which is not worth more fits
        gap = low.shares[limit] - high.shares[limit]
        if not self._refits or gap > self._tolerance(limit, aim):
            return high  # across a jump, no rule lies between
        between = low.towards(high, (low.shares[limit] - aim) / gap)
        self.seen.append(between)
        return between

    def _is_hopeless(self, now: Trial, aims: Floats) -> bool:
        """By duality, a rule within the aims costs at least this one's cost plus its priced excesses."""
        priced = np.flatnonzero(now.levels).tolist()
        excess = [now.shares[limit] - aims[limit] - self._noise(limit, aims[limit]) for limit in priced]
        least = now.cost + (self.prices(now.levels) * self._totals)[priced] @ excess / now.confusion.sum()
        return bool(least > self._held_out.worst_cost)

    def _noise(self, limit: int, aim: float) -> float:
        """The standard error of a share, but at least one row."""
        return float(max(np.sqrt(aim * (1 - aim) / self._rows[limit]), 1 / self._rows[limit]))

    def _tolerance(self, limit: int, aim: float) -> float:
        """A difference in a share that is not worth another step."""
        return 2.5 * self._noise(limit, aim) if self._refits else float(1 / self._rows[limit])


def holds(shares: Floats, aims: Floats) -> bool:
    return bool((shares <= aims + _SLACK).all())
