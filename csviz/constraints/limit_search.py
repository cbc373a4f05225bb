"""From limits to the surcharges that keep them, or to the reason why none do."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import counted
from csviz.constraints.finding import Finding, PricedLimit, UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.limit import Limit, aim, percent, rounded_up, rows_needed, tightest_promise, upper_bound
from csviz.constraints.multipliers import Pricing, Trial, holds
from csviz.runtime.reading.labels import label_name

_ATTEMPTS = 6
_MOST_CLASHES = 3


class LimitSearch:
    """Finds the surcharges at which a model keeps some limits, with a confidence or (if that is None) on average.

    Limits are referred to by number. A limit's *aim* is the highest share of held-out rows that keeps it on fresh ones.
    """

    def __init__(self, held_out: HeldOutDecisions, limits: Sequence[Limit], confidence: float | None) -> None:
        self._held_out = held_out
        self._limits = tuple(limits)
        self._confidence = confidence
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
        """Return the surcharges, of shape (actions, classes) in the estimator's order, and what to say of them."""
        aims = self._promised_aims()
        best = self._pricing.solve(aims)
        if best is None:
            raise self._clash(aims)
        if self._held_out.refits and self._confidence is not None:
            best = self._confirmed(best, aims)
        prices = self._pricing.prices(best.levels)
        shares = self._pricing.shares(best.confusion)
        priced = []
        for number, limit in enumerate(self._limits):
            looser = self._pricing.solve(aims, without=[number]) if prices[number] else None
            added_cost = 0.0 if looser is None else float(best.cost - looser.cost)
            figures = (float(prices[number]), float(shares[number]), self._counts[number], added_cost)
            priced.append(PricedLimit(limit, *figures, tightest=self.tightest(number)))
        finding = Finding(tuple(priced), self._confidence, len(self._held_out.y), best.cost, self._notes(best))
        return self._pricing.surcharges(best.levels), finding

    def cost_under(self, number: int, at_most: float) -> float | None:
        """The held-out cost a row with one limit at another value; None where that cannot be kept."""
        found = self._solved({number: at_most})
        return None if found is None else found.cost

    def free_from(self, number: int) -> float:
        """The value from which one limit changes nothing."""
        found = self._solved({number: 1.0})
        return 1.0 if found is None else self._least_limit(number, found.shares[number])

    def tightest(self, number: int) -> float:
        """Return the least value of one limit that its rows can promise, which takes that none of them breaks it."""
        return tightest_promise(self._rows[number], self._confidence)

    def _confirmed(self, best: Trial, aims: Floats) -> Trial:
        """Aim lower until the model that ships passes too, where it is trained anew at the costs found."""
        lowered = aims
        found: Trial | None = best
        for attempt in range(_ATTEMPTS):
            if found is None:
                break
            confusion = self._held_out.refitted_confusion(self._pricing.surcharges(found.levels))
            shares = self._pricing.shares(confusion)
            if holds(shares, aims):
                return found
            # A band of tied rows makes a large excess, of which a small step may already be rid.
            step = np.minimum(shares - aims, 2**attempt * aims / 8)
            stricter = np.maximum(0, np.minimum(lowered, found.shares) - step)
            lowered = np.where(shares > aims, stricter, lowered)
            found = self._pricing.solve(lowered)
        raise UnmetLimits(
            f"This model cannot keep {self._named(range(len(aims)))}{self._how_surely}: its decisions change too much "
            "when it is trained on all the rows. Choose another model, such as the blend.",
            hold_on_average=self._hold_on_average(),
        )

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
        """Return each limit's aim, or raise `UnmetLimits` if some have too few rows to be promised."""
        aims = self._aims({})
        short = {number: self.tightest(number) for number, one in enumerate(aims) if one is None}
        if short:
            reason = " ".join(self._too_few(number) for number in short)
            raise UnmetLimits(reason, (self._changed(short),), self._hold_on_average())
        return np.array(aims)

    def _too_few(self, number: int) -> str:
        """Say what one limit's rows can promise, and how many rows its own value would take."""
        limit = self._limits[number]
        count = self._counts[number]
        assert self._confidence is not None
        whose = "" if limit.actual is None else f" of {label_name(limit.actual)}"
        rows = counted(count, "held-out training row")
        possible = f"With {rows}{whose}, the tightest limit that can be promised is {percent(self.tightest(number))}."
        if limit.at_most == 0:
            return f"No number of rows can promise {limit}{self._how_surely}. {possible}"
        needed = int(np.ceil(rows_needed(limit.at_most, self._confidence) * count / self._rows[number] - 1e-6))
        return f"There are too few rows to promise {limit}{self._how_surely}: that would take {needed:,}. {possible}"

    @property
    def _how_surely(self) -> str:
        return "" if self._confidence is None else f" with {percent(self._confidence)} confidence"

    def _named(self, numbers: Iterable[int]) -> str:
        """Return these limits in quotes, joined by commas and "and"."""
        *others, last = (f"“{self._limits[number]}”" for number in numbers)
        return f"{', '.join(others)} and {last}" if others else last

    def _hold_on_average(self) -> bool:
        """Return whether the limits, which cannot be kept with the confidence, can be on average."""
        if self._confidence is None:
            return False
        aims = [aim(limit.at_most, rows, None) for limit, rows in zip(self._limits, self._rows, strict=True)]
        return self._pricing.solve(np.array(aims)) is not None

    def _clash(self, aims: Floats) -> UnmetLimits:
        """Return the error that names the limits which cannot be kept together, and the nearest that can."""
        tried = list(self._pricing.seen)
        if all(np.array_equal(trial.confusion, tried[0].confusion) for trial in tried):
            return UnmetLimits(
                "This model's decisions do not change with the costs, so it cannot keep a limit. Choose another model."
            )
        involved = tuple(np.flatnonzero(np.any([trial.shares > aims for trial in tried], axis=0)).tolist())

        @cache
        def can_keep(numbers: tuple[int, ...]) -> bool:
            left_out = [number for number in range(len(aims)) if number not in numbers]
            return self._pricing.solve(aims, without=left_out) is not None

        clashes = _minimal_clashes(involved, can_keep)
        sentences = [
            f"This model cannot keep {self._named(clash)}{self._how_surely}."
            if len(clash) == 1
            else f"The limits {self._named(clash)} clash: this model cannot keep them together{self._how_surely}."
            for clash in clashes
        ]
        sufficient = [number for number in clashes[0] if can_keep(_without(involved, number))]
        ways = [self._nearest(aims, [number]) for number in sufficient] or [self._nearest(aims, list(involved))]
        nearest = tuple(self._changed(way) for way in ways if way)
        if nearest:
            options = "; or ".join(" and ".join(map(str, way)) for way in nearest)
            sentences.append(f"The nearest it can keep: {options}.")
        return UnmetLimits(" ".join(sentences), nearest, self._hold_on_average())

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


def _minimal_clashes(numbers: tuple[int, ...], can_keep: Callable[[tuple[int, ...]], bool]) -> list[tuple[int, ...]]:
    """Return a few sets of limits that cannot be kept together, but can as soon as any one is left out.

    `numbers` are limits that cannot all be kept. Further sets are sought among what remains without each member of
    the first, so that a person who loosens one limit is not surprised by the next clash.
    """

    def narrowed(clash: tuple[int, ...]) -> tuple[int, ...]:
        for number in clash:
            rest = _without(clash, number)
            if not can_keep(rest):
                clash = rest
        return clash

    clashes = [narrowed(numbers)]
    for number in clashes[0]:
        rest = _without(numbers, number)
        if len(clashes) < _MOST_CLASHES and not can_keep(rest) and narrowed(rest) not in clashes:
            clashes.append(narrowed(rest))
    return clashes


def _without(numbers: tuple[int, ...], left_out: int) -> tuple[int, ...]:
    return tuple(number for number in numbers if number != left_out)
