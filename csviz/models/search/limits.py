"""From limits to the surcharges that keep them, or to the reason why none do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import counted
from csviz.costs.labels import label_name
from csviz.costs.limit import Limit, aim, percent, rounded_up, rows_needed, upper_bound
from csviz.models.search.finding import Finding, PricedLimit, UnmetLimits
from csviz.models.search.held_out import HeldOut
from csviz.models.search.prices import Pricing, Trial, holds

_ATTEMPTS = 6


class LimitSearch:
    def __init__(self, held_out: HeldOut, limits: Sequence[Limit], confidence: float | None) -> None:
        self._held_out, self._limits, self._confidence = held_out, tuple(limits), confidence
        names = held_out.estimator.actions_, held_out.estimator.classes_
        cells = np.array([limit.cells(*names) for limit in limits])
        actuals = [limit.place(*names)[1] for limit in limits]
        members = [np.ones(len(held_out.y), dtype=bool) if j is None else held_out.y == j for j in actuals]
        for limit, among in zip(limits, members, strict=True):
            if not among.any():
                raise UnmetLimits(f"No training rows of {label_name(limit.actual)} can be held out to keep {limit}.")
        self._counts = [int(among.sum()) for among in members]
        self._rows = np.array([self._effective_rows(*pair) for pair in zip(cells, members, strict=True)])
        totals = np.array([held_out.weights @ among for among in members])
        self._pricing = Pricing(held_out, cells.astype(float), totals, self._rows)

    def find(self) -> tuple[Floats, Finding]:
        """The surcharges, in the estimator's order, and what there is to say of them."""
        aims = self._promised_aims()
        best = self._pricing.solve(aims)
        if best is None:
            raise self._clash(aims)
        best, doubts = (best, ()) if self._confidence is None else self._confirmed(best, aims)
        priced = []
        for number, (limit, price) in enumerate(zip(self._limits, self._pricing.prices(best.levels), strict=True)):
            looser = (self._pricing.solve(aims, without=[number]) if price else None) or best
            share, added = float(best.shares[number]), best.cost - looser.cost
            priced.append(PricedLimit(limit, float(price), share, self._counts[number], added))
        finding = Finding(tuple(priced), self._confidence, len(self._held_out.y), best.cost, self._notes(best) + doubts)
        return self._pricing.surcharges(best.levels), finding

    def cost_under(self, number: int, at_most: float) -> float | None:
        """The held-out cost a row with one limit at another value; None where that cannot be kept."""
        found = self._solved({number: at_most})
        return None if found is None else found.cost

    def free_from(self, number: int) -> float:
        """The value from which one limit changes nothing."""
        found = self._solved({number: 1.0})
        return 1.0 if found is None else self._least_limit(number, found.shares[number])

    def _confirmed(self, best: Trial, aims: Floats) -> tuple[Trial, tuple[str, ...]]:
        """The folds' models only stand in for the one that ships, so aim lower until that one passes too."""
        lowered, found = aims, best
        for _ in range(_ATTEMPTS):
            confusion = self._held_out.shipped_confusion(self._pricing.surcharges(found.levels))
            if confusion is None or holds(shares := self._pricing.shares(confusion), aims):
                return found, ()
            excess = shares - aims
            lowered = np.where(excess > 0, np.maximum(0, np.minimum(lowered, found.shares) - excess), lowered)
            if (stricter := self._pricing.solve(lowered)) is None:
                break
            found = stricter
        return best, ("Trained on all the rows, the model runs closer to a limit than the confidence allows.",)

    def _effective_rows(self, cells: Bools, among: Bools) -> float:
        """How many independent rows these are worth: fewer with uneven weights, or where a group's rows go together."""
        held_out = self._held_out
        weights = held_out.weights[among] / held_out.weights[among].mean()
        rows = round(float(len(weights) ** 2 / (weights @ weights)), 6)
        if held_out.rows.groups is None or self._confidence is None:
            return rows
        _, group = np.unique(held_out.rows.groups[held_out.held][among], return_inverse=True)
        against = cells[held_out.respond(np.zeros(cells.shape)).decisions, held_out.y][among]
        share, groups = np.average(against, weights=weights), int(group.max()) + 1
        sums = np.bincount(group, weights * (against - share)) / len(weights)
        if groups < 2 or not sums.any():
            return min(rows, groups)
        return float(np.clip(share * (1 - share) * (groups - 1) / (groups * (sums @ sums)), min(rows, groups), rows))

    def _aims(self, changes: dict[int, float]) -> list[float | None]:
        values = [changes.get(number, limit.at_most) for number, limit in enumerate(self._limits)]
        return [aim(value, rows, self._confidence) for value, rows in zip(values, self._rows, strict=True)]

    def _solved(self, changes: dict[int, float]) -> Trial | None:
        aims = self._aims(changes)
        return None if None in aims else self._pricing.solve(np.array(aims))

    def _least_limit(self, number: int, share: float) -> float:
        """Undo `aim`."""
        rows = self._rows[number]
        if self._confidence is None:
            return float((share * rows + 1) / (rows + 1)) if share else 0.0
        return float(upper_bound(np.ceil(share * rows - 1e-9), rows, self._confidence))

    def _promised_aims(self) -> Floats:
        aims = self._aims({})
        short = {number: rounded_up(self._least_limit(number, 0)) for number, one in enumerate(aims) if one is None}
        if short:
            raise UnmetLimits(" ".join(self._too_few(*item) for item in short.items()), (self._changed(short),))
        return np.array(aims)

    def _too_few(self, number: int, least: float) -> str:
        limit, count, confidence = self._limits[number], self._counts[number], self._confidence
        assert confidence is not None
        promise = f"promise {limit} with {percent(confidence)} confidence"
        allows = f"even 0 of {count:,} would still allow {percent(least)}"
        if limit.at_most == 0:
            return f"No number of rows can {promise}: {allows}."
        needed = int(np.ceil(rows_needed(limit.at_most, confidence) * count / self._rows[number] - 1e-6))
        whose = "" if limit.actual is None else f" of {label_name(limit.actual)}"
        return f"There are too few rows to {promise}: {allows}. It would take {needed:,} held-out training rows{whose}."

    def _clash(self, aims: Floats) -> UnmetLimits:
        tried = list(self._pricing.seen)
        if all(np.array_equal(trial.confusion, tried[0].confusion) for trial in tried):
            return UnmetLimits(
                "This model's decisions do not change with the costs, so it cannot keep a limit. Choose another model."
            )
        involved = np.flatnonzero(np.any([trial.shares > aims for trial in tried], axis=0)).tolist()
        # A limit belongs to the clash if the others can hold without it.
        rests = {number: self._pricing.solve(aims, without=[number]) for number in involved}
        clashing = [number for number, rest in rests.items() if rest is not None]
        ways = [self._nearest(aims, [number]) for number in clashing] or [self._nearest(aims, involved)]
        nearest = tuple(self._changed(way) for way in ways if way)
        names = [f"“{self._limits[number]}”" for number in clashing or involved]
        sure = "" if self._confidence is None else f" with {percent(self._confidence)} confidence"
        message = (
            f"This model cannot keep {names[0]}{sure}."
            if len(names) == 1
            else f"The limits {', '.join(names[:-1])} and {names[-1]} clash: this model cannot keep them all{sure}."
        )
        if nearest:
            message += f" The nearest it can keep: {'; or '.join(' and '.join(map(str, way)) for way in nearest)}."
        return UnmetLimits(message, nearest)

    def _nearest(self, aims: Floats, loosened: list[int]) -> dict[int, float]:
        """Values for those limits under which a search is known to succeed. Empty if none were found."""
        others = np.isin(np.arange(len(aims)), loosened, invert=True)
        able = [trial for trial in self._pricing.seen if holds(trial.shares[others], aims[others])]
        closest = min(able, key=lambda trial: (trial.shares - aims)[loosened].max())
        over = [number for number in loosened if closest.shares[number] > aims[number]]
        values = {number: self._least_limit(number, closest.shares[number]) for number in over}
        for attempt in range(_ATTEMPTS):
            values = {number: rounded_up(value * (1 + 0.02 * (2**attempt - 1))) for number, value in values.items()}
            if self._solved(values) is not None:
                return values
        return {}

    def _changed(self, values: dict[int, float]) -> tuple[Limit, ...]:
        return tuple(replace(self._limits[number], at_most=value) for number, value in values.items())

    def _notes(self, best: Trial) -> tuple[str, ...]:
        notes = []
        given = np.flatnonzero(best.confusion.sum(axis=1))
        if best.levels.any() and len(given) == 1:
            answer = label_name(self._held_out.estimator.actions_[given[0]])
            limits = "limits are" if len(self._limits) > 1 else "limit is"
            notes.append(f"The {limits} kept only by giving everybody the same answer, {answer!r}.")
        for limit, rows, count in zip(self._limits, self._rows, self._counts, strict=True):
            if limit.at_most * (rows + 1) < 1:
                notes.append(
                    f"“{limit}” is finer than {counted(count, 'held-out training row')} can show. None of them "
                    f"breaks it, but up to {percent(1 / (rows + 1), 2)} of fresh rows may, on average."
                )
        return tuple(notes)
