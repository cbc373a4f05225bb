"""Which decisions differ between two rules on the same rows, and what each kind of change is worth."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.progress import quietly, report
from csviz.common.text import format_count, format_number
from csviz.constraints.finding import UnmetLimits
from csviz.costs.outcome import Outcome
from csviz.evaluation.current_decisions import current_outcomes
from csviz.experiment.differences import distinguishing_name
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.run import run


@dataclass(frozen=True)
class Change:
    """The rows that had one action and now have another."""

    before: str
    after: str
    cases: float
    saving: float  # this change's part of the mean saving, which is a mean over all the compared cases


@dataclass(frozen=True)
class DecisionChanges:
    """How a result's decisions differ from those of another rule. Both are priced at the result's costs."""

    experiment: Experiment
    against: str  # the other rule, as it is named after "from"
    changes: tuple[Change, ...]  # the one that moves the cost most is first
    cases: float  # how many were compared
    unit: str  # what a case is called: "row" or "case"

    @classmethod
    def between(cls, experiment: Experiment, against: str, outcome: Outcome, other: Outcome) -> "DecisionChanges":
        """Return the changes from `other` to `outcome`, which have the same rows and costs."""
        actions = experiment.costs.actions
        pairs = other.decisions * len(actions) + outcome.decisions
        cases = np.bincount(pairs, outcome.cases)
        savings = np.bincount(pairs, (other.paid - outcome.paid) * outcome.weights) / len(outcome)
        changes = []
        for pair in np.flatnonzero(cases).tolist():
            before, after = divmod(pair, len(actions))
            if before != after:
                changes.append(Change(actions[before], actions[after], float(cases[pair]), float(savings[pair])))
        changes.sort(key=lambda change: -abs(change.saving))
        return cls(experiment, against, tuple(changes), outcome.n_cases, outcome.counted_unit)

    @property
    def caption(self) -> str:
        """A sentence on how many decisions changed."""
        changed = sum(change.cases for change in self.changes)
        if not changed:
            return f"No decision changed from {self.against}."
        return f"{format_count(changed)} of {format_count(self.cases)} decisions changed from {self.against}."

    def worth(self, changes: Sequence[Change]) -> float:
        """Return what some of the changes save: in a year if the rows a year are known, and otherwise on these rows."""
        return sum(change.saving for change in changes) * self.experiment.cases_in_total(self.cases)

    def table(self, max_lines: int = 12) -> list[list[str]]:
        """Return a header and at most `max_lines` lines of text, the last of which sums any that do not fit."""
        lines = [(f"{change.before} → {change.after}", [change]) for change in self.changes]
        if len(lines) > max_lines:
            rest = list(self.changes[max_lines - 1 :])
            lines[max_lines - 1 :] = [(f"{len(rest)} other changes", rest)]
        worth_heading = "Worth" if self.experiment.rows_a_year is None else "Worth a year"
        rows = [["Was → now", f"{self.unit.capitalize()}s", worth_heading]]
        for title, changes in lines:
            worth = self.worth(changes)
            sign = "+" if worth > 0 else ""
            count = format_count(sum(change.cases for change in changes))
            rows.append([title, count, f"{sign}{format_number(worth)}"])
        return rows

    def to_json(self) -> list[dict[str, Any]]:
        """Return each change, with its part of the mean saving and of the total saving on these rows."""
        return [
            {
                "from": change.before,
                "to": change.after,
                "rows": change.cases,
                "saving": change.saving,
                "total_saving": change.saving * self.cases,
            }
            for change in self.changes
        ]


def changes_from_today(result: Result, part: Part = "test") -> DecisionChanges | None:
    """Return the changes from the current decisions, on the rows that have one, or None if there are none."""
    outcomes = current_outcomes(result, result.outcome(part))
    if outcomes is None:
        return None
    model_outcome, current_outcome = outcomes
    return DecisionChanges.between(result.experiment, "today", model_outcome, current_outcome)


def changes_from_kept(result: Result, kept: Result, part: Part = "test") -> DecisionChanges | None:
    """Return the changes from a kept result, or None if that is for other rows or actions."""
    kept_outcome = kept.priced_like(result, part)
    if kept_outcome is None:
        return None
    name = distinguishing_name(kept.experiment, [result.experiment])
    return DecisionChanges.between(result.experiment, f"the kept result ({name})", result.outcome(part), kept_outcome)


def kept_results(result: Result, pins: Sequence[Experiment]) -> list[Result]:
    """Return the result of each kept experiment whose limits can be met, reusing what `result` has fitted."""
    results = []
    for index, pin in enumerate(pins):
        report("Training the kept results", index / len(pins))
        with suppress(UnmetLimits), quietly():
            results.append(run(pin, result.stages))
    return results


def all_changes(result: Result, kept: Sequence[Result], part: Part = "test") -> list[DecisionChanges]:
    """Return the changes from today and from each kept result, as far as those can be compared with."""
    found = [changes_from_today(result, part), *(changes_from_kept(result, other, part) for other in kept)]
    return [changes for changes in found if changes is not None]
