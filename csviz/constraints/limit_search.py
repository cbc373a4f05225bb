"""From limits to the surcharges that keep them, or to the reason why none do.

A limit should hold on fresh rows, but can only be measured on held-out ones. So `constraint.py` gives each limit a
*target* for those rows, which allows for chance, and `multipliers.py` finds the surcharges that meet the targets.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import HasCache
from csviz.common.text import counted, joined
from csviz.constraints.bounds import min_rows_for_limit, round_up_share
from csviz.constraints.constraint import constraint_for
from csviz.constraints.finding import CostSearchResult, PricedLimit, UnmetLimits
from csviz.constraints.held_out_decisions import HeldOutDecisions, NeedsFit
from csviz.constraints.limit import Limit, percent
from csviz.constraints.multipliers import Candidate, MultiplierSearch, meets_targets
from csviz.runtime.reading.labels import label_name

Model = TypeVar("Model")
Indices = tuple[int, ...]  # of some limits

_MAX_ATTEMPTS = 6
_MAX_CONFLICTS = 3


class LimitSearch:
    """Finds the surcharges at which a model keeps some limits, with a confidence or (if that is None) on average.

    Limits are referred to by their index in `limits`.
    """

    def __init__(self, held_out: HeldOutDecisions, limits: Sequence[Limit], confidence: float | None) -> None:
        self._held_out = held_out
        self.limits = tuple(limit.worded_for(held_out.outline) for limit in limits)
        self._confidence = confidence
        self._constraints = [constraint_for(limit, held_out, confidence) for limit in self.limits]
        self._multipliers = MultiplierSearch(held_out, self._constraints)

    def find(self) -> tuple[Floats, CostSearchResult]:
        """Return the surcharges, of shape (actions, classes) in the estimator's order, and what was found.

        Raise `UnmetLimits` if the limits cannot be kept.
        """
        targets = self._checked_targets()
        best = self._multipliers.solve(targets)
        if best is None:
            raise self._conflict_error(targets)
        if self._held_out.refits and self._confidence is not None:
            best = self._confirm_on_final_model(best, targets)
        priced = [self._price_limit(index, best, targets) for index in range(len(self.limits))]
        finding = CostSearchResult(
            tuple(priced), self._confidence, rows=len(self._held_out.y), cost=best.cost, notes=self._notes(best)
        )
        return self._multipliers.surcharges(best.levels), finding

    def cost_at(self, index: int, value: float) -> float | None:
        """Return the held-out cost per row with one limit at another value, or None if that cannot be kept."""
        candidate = self._solve_with({index: self.limits[index].against(value)})
        return None if candidate is None else candidate.cost

    def non_binding_from(self, index: int) -> float:
        """Return the value from which one limit changes nothing, or its tightest if that is looser."""
        constraint = self._constraints[index]
        candidate = self._solve_with({index: 1.0})
        max_share = 1.0 if candidate is None else constraint.max_share_for(candidate.statistics[index])
        return self.limits[index].against(max(max_share, constraint.tightest))

    def tightest(self, index: int) -> float:
        """Return the tightest value of one limit that its rows can certify, if none of them counts against it."""
        return self.limits[index].against(self._constraints[index].tightest)

    # Targets

    def _targets(self, max_shares: dict[int, float]) -> list[float | None]:
        """Return each limit's target, or None where it has too few rows. `max_shares` replace some limits' own."""
        return [
            constraint.target(max_shares.get(index, constraint.limit.max_against))
            for index, constraint in enumerate(self._constraints)
        ]

    def _checked_targets(self) -> Floats:
        """Return each limit's target, or raise `UnmetLimits` if some have too few rows to be certified."""
        targets = self._targets({})
        tightest = {index: self._constraints[index].tightest for index, target in enumerate(targets) if target is None}
        if tightest:
            reason = " ".join(self._too_few_rows_message(index) for index in tightest)
            raise UnmetLimits(reason, (self._limits_at(tightest),), self._hold_on_average())
        return np.array(targets)

    # Solving

    def _solve_with(self, max_shares: dict[int, float]) -> Candidate | None:
        """Return a rule that keeps the limits, with new shares allowed against some, or None if none is found."""
        if any(self.limits[index].is_floor for index in max_shares):  # a floor's surcharges depend on its value
            changed = dict(zip(max_shares, self._limits_at(max_shares), strict=True))
            limits = [changed.get(index, limit) for index, limit in enumerate(self.limits)]
            return LimitSearch(self._held_out, limits, self._confidence)._solve_with({})
        targets = self._targets(max_shares)
        return None if None in targets else self._multipliers.solve(np.array(targets))

    def _confirm_on_final_model(self, best: Candidate, targets: Floats) -> Candidate:
        """Lower the targets until the final model, trained anew on all the rows, meets the original ones too."""
        lowered = targets
        candidate: Candidate | None = best
        for attempt in range(_MAX_ATTEMPTS):
            if candidate is None:
                break
            confusion = self._held_out.final_confusion(self._multipliers.surcharges(candidate.levels))
            final = self._multipliers.statistics(candidate.levels, confusion, self._multipliers.shares(confusion))
            if meets_targets(final, targets):
                return candidate
            # A band of tied rows makes a large excess, which a small step may already remove.
            step = np.minimum(final - targets, 2**attempt * targets / 8)
            stricter = np.maximum(0, np.minimum(lowered, candidate.statistics) - step)
            lowered = np.where(final > targets, stricter, lowered)
            candidate = self._multipliers.solve(lowered)
        raise UnmetLimits(
            f"This model cannot keep {self._list_limits(range(len(targets)))}{self._confidence_phrase}: its decisions "
            "change too much when it is trained on all the rows. Choose another model, such as the blend.",
            hold_on_average=self._hold_on_average(),
        )

    def _price_limit(self, index: int, best: Candidate, targets: Floats) -> PricedLimit:
        """Return one limit's multiplier in the rule `best`, and what the limit adds to the cost."""
        price = float(self._multipliers.prices(best.levels)[index])
        without_limit = self._multipliers.solve(targets, without=[index]) if price else None
        constraint = self._constraints[index]
        limit = constraint.limit
        return PricedLimit(
            limit,
            price=price,
            share=limit.against(constraint.share(best.confusion)),
            rows=round(constraint.sample_size(best.confusion)) if limit.is_floor else constraint.n_rows,
            added_cost=0.0 if without_limit is None else float(best.cost - without_limit.cost),
            tightest=self.tightest(index),
        )

    def _notes(self, best: Candidate) -> tuple[str, ...]:
        """Return notes on a rule that is constant, and on limits that the held-out rows cannot show."""
        notes = []
        actions_used = np.flatnonzero(best.confusion.sum(axis=1))
        if best.levels.any() and len(actions_used) == 1:
            action = label_name(self._held_out.estimator.actions_[actions_used[0]])
            subject = "limits are" if len(self.limits) > 1 else "limit is"
            notes.append(f"The {subject} kept only by giving everybody the same answer, {action!r}.")
        for constraint in self._constraints:
            limit = constraint.limit
            effective_rows = constraint.effective_rows
            if not constraint.total_weight(best.confusion):
                notes.append(
                    f"No held-out training row is given {label_name(limit.predicted)!r}, so nothing breaks “{limit}”. "
                    "The floor is not promised for any new row that is."
                )
            elif limit.max_against * (effective_rows + 1) < 1:
                rows = counted(constraint.n_rows, "held-out training row")
                notes.append(
                    f"“{limit}” is finer than {rows} can show. None of them "
                    f"breaks it, but up to {percent(1 / (effective_rows + 1), 2)} of fresh rows may, on average."
                )
        return tuple(notes)

    # Explaining a failure

    def _too_few_rows_message(self, index: int) -> str:
        """Say what one limit's rows can certify, and how many rows its own value would take."""
        assert self._confidence is not None
        limit = self.limits[index]
        constraint = self._constraints[index]
        rows = counted(constraint.n_rows, "held-out training row")
        if limit.actual is not None:
            rows += f" of {label_name(limit.actual)}"
        elif limit.is_floor:
            rows += f" for which {label_name(limit.predicted)} is right"
        possible = f"With {rows}, the tightest limit that can be promised is {percent(self.tightest(index))}."
        if limit.is_floor:  # what can be promised then depends on the model too
            possible = f"It has {rows}."
        wanted = f"{limit}{self._confidence_phrase}"
        if limit.max_against == 0:
            return f"No number of rows can promise {wanted}. {possible}"
        min_effective_rows = min_rows_for_limit(limit.max_against, self._confidence)
        n_needed = int(np.ceil(min_effective_rows * constraint.n_rows / constraint.effective_rows - 1e-6))
        return f"There are too few rows to promise {wanted}: that would take {n_needed:,}. {possible}"

    def _conflict_error(self, targets: Floats) -> UnmetLimits:
        """Return the error that names the limits which cannot be kept together, and the nearest that can."""
        history = list(self._multipliers.history)
        if all(np.array_equal(candidate.confusion, history[0].confusion) for candidate in history):
            return UnmetLimits(
                "This model's decisions do not change with the costs, so it cannot keep a limit. Choose another model."
            )
        was_exceeded = np.any([candidate.statistics > targets for candidate in history], axis=0)
        involved = tuple(np.flatnonzero(was_exceeded).tolist())

        @cache
        def is_feasible(indices: Indices) -> bool:
            """Return whether these limits can be kept when the others are ignored."""
            ignored = [index for index in range(len(targets)) if index not in indices]
            return self._multipliers.solve(targets, without=ignored) is not None

        conflicts = _minimal_conflicts(involved, is_feasible)
        sentences = [self._conflict_message(conflict) for conflict in conflicts]

        # Loosen a single limit wherever that is enough, and otherwise all that are involved.
        singles = [[index] for index in conflicts[0] if is_feasible(_without(involved, index))]
        relaxations = [self._nearest_values(targets, indices) for indices in singles or [list(involved)]]
        nearest = tuple(self._limits_at(values) for values in relaxations if values)
        if nearest:
            options = [" and ".join(str(limit) for limit in limits) for limits in nearest]
            sentences.append(f"The nearest it can keep: {'; or '.join(options)}.")
        return UnmetLimits(" ".join(sentences), nearest, self._hold_on_average())

    def _conflict_message(self, conflict: Indices) -> str:
        """Say that these limits cannot be kept together."""
        limits = self._list_limits(conflict)
        if len(conflict) == 1:
            constraint = self._constraints[conflict[0]]
            if constraint.limit.is_floor and constraint.limit.max_against < constraint.tightest:
                return self._too_few_rows_message(conflict[0])
            return f"This model cannot keep {limits}{self._confidence_phrase}."
        return f"The limits {limits} clash: this model cannot keep them together{self._confidence_phrase}."

    def _nearest_values(self, targets: Floats, loosened: list[int]) -> dict[int, float]:
        """Return shares to allow against the limits `loosened`, at which a search succeeds. There may be none."""
        is_fixed = np.isin(np.arange(len(targets)), loosened, invert=True)
        candidates = [
            candidate
            for candidate in self._multipliers.history
            if meets_targets(candidate.statistics[is_fixed], targets[is_fixed])
        ]
        closest = min(candidates, key=lambda candidate: (candidate.statistics - targets)[loosened].max())
        exceeded = [index for index in loosened if closest.statistics[index] > targets[index]]
        values = {index: self._constraints[index].max_share_for(closest.statistics[index]) for index in exceeded}
        for attempt in range(_MAX_ATTEMPTS):
            growth = 1 + 0.02 * (2**attempt - 1)
            values = {index: round_up_share(value * growth) for index, value in values.items()}
            if self._solve_with(values) is not None:
                return values
        return {}

    def _hold_on_average(self) -> bool:
        """Return whether the limits, which cannot be kept with the confidence, can be on average."""
        if self._confidence is None:
            return False
        return LimitSearch(self._held_out, self.limits, confidence=None)._solve_with({}) is not None

    def _limits_at(self, max_shares: dict[int, float]) -> tuple[Limit, ...]:
        """Return the limits at these indices, each with the value that allows this share against it."""
        limits = self.limits
        return tuple(limits[index].with_value(limits[index].against(share)) for index, share in max_shares.items())

    def _list_limits(self, indices: Iterable[int]) -> str:
        """Return these limits in quotes, joined by commas and "and"."""
        return joined([f"“{self.limits[index]}”" for index in indices])

    @property
    def _confidence_phrase(self) -> str:
        """The words " with 95% confidence", or nothing for limits that hold on average."""
        return "" if self._confidence is None else f" with {percent(self._confidence)} confidence"


def _minimal_conflicts(indices: Indices, is_feasible: Callable[[Indices], bool]) -> list[Indices]:
    """Return a few irreducible infeasible subsets of the limits `indices`, which cannot all be kept.

    Such a subset cannot be kept together, but can as soon as any one is left out. Further subsets are sought among what
    remains without each member of the first, so that a user who loosens one limit is not surprised by the next.
    """

    def deletion_filter(conflict: Indices) -> Indices:
        """Drop each limit in turn, unless the rest would then be feasible."""
        for index in conflict:
            rest = _without(conflict, index)
            if not is_feasible(rest):
                conflict = rest
        return conflict

    conflicts = [deletion_filter(indices)]
    for index in conflicts[0]:
        rest = _without(indices, index)
        if len(conflicts) < _MAX_CONFLICTS and not is_feasible(rest):
            conflict = deletion_filter(rest)
            if conflict not in conflicts:
                conflicts.append(conflict)
    return conflicts


def _without(indices: Indices, left_out: int) -> Indices:
    """Return the indices other than `left_out`."""
    return tuple(index for index in indices if index != left_out)


@dataclass(frozen=True, eq=False)
class Searcher(HasCache, Generic[Model]):
    """Runs a `LimitSearch` for any limits on one model's held-out decisions, which outlast edits of the limits.

    `build_model` is given the final fitted model, its surcharges and the findings, and returns the caller's kind of
    model, which is cached.
    """

    held_out: HeldOutDecisions
    build_model: Callable[[Any, Floats, CostSearchResult], Model]

    def solve(self, limits: tuple[Limit, ...], confidence: float | None) -> Model:
        """Return the model that keeps the limits, or raise `UnmetLimits`."""
        return self.cached(Searcher._search, limits, confidence)

    def preview(self, limits: tuple[Limit, ...], confidence: float | None) -> Model:
        """Return an approximate model that takes no fit if one is found, and otherwise that of `solve`."""
        return self.approximate(limits, confidence, always=True) or self.solve(limits, confidence)

    def approximate(self, limits: tuple[Limit, ...], confidence: float | None, always: bool) -> Model | None:
        """Return an approximate model that takes no fit, or None if there is none or `solve` never refits.

        Unless `always`, also return None where the fits that the search needs are already cached.
        """
        try:
            if self.held_out.refits and (always or self._needs_fits(limits, confidence)):
                return self.cached(Searcher._without_refits)._search(limits, confidence)
        except UnmetLimits:
            pass  # the exact search will report it, or may yet succeed
        return None

    def _search(self, limits: tuple[Limit, ...], confidence: float | None) -> Model:
        """Search for the surcharges, and build the model that acts on them."""
        surcharges, finding = LimitSearch(self.held_out, limits, confidence).find()
        return self.build_model(self.held_out.final_model(surcharges), surcharges, finding)

    def _without_refits(self) -> "Searcher[Model]":
        """Return a searcher on the quick approximation of the held-out decisions."""
        return Searcher(self.held_out.preview(), self.build_model)

    def _needs_fits(self, limits: tuple[Limit, ...], confidence: float | None) -> bool:
        """Return whether the search would take any fit that is not cached."""
        try:
            LimitSearch(self.held_out.cached_only(), limits, confidence).find()
        except NeedsFit:
            return True
        return False
