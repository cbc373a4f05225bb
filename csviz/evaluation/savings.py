"""What a result saves against each baseline on the same rows, in numbers and in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from csviz.common.text import format_count, format_number
from csviz.constraints.limit import Limit, best_feasible_action, broken_by_constant_action, broken_limits
from csviz.costs.intervals import Interval, Saving
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.current_decisions import compare_with_current
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result

BREAKS_A_LIMIT = "breaks a limit"


@dataclass(frozen=True)
class Baseline:
    """Another rule on the same rows, with what the model saves against it."""

    title: str  # for a table
    phrase: str  # for a sentence
    mean_cost: float
    saving: Saving
    unit: str = "row"  # what the costs are a mean over: `Outcome.counted_unit`
    breaks: tuple[Limit, ...] = ()  # the limits that it exceeds, which make it no fair comparison

    @property
    def marked_title(self) -> str:
        """The title, marked if the baseline breaks a limit."""
        return mark_if_over_limit(self.title, self.breaks)


def mark_if_over_limit(title: str, breaks: Sequence[Limit]) -> str:
    """Return the title of a rule, with a mark if it breaks any limit."""
    return f"{title} ({BREAKS_A_LIMIT})" if breaks else title


def current_baseline(result: Result, outcome: Outcome) -> Baseline | None:
    """Return the current decisions as a baseline, if the data has them."""
    comparison = compare_with_current(result, outcome)
    if comparison is None:
        return None
    current, saving = comparison
    breaks = broken_limits(result.experiment.limits, result.experiment.costs, current)
    return Baseline("Today's decisions", "today's decisions", current.mean_cost, saving, outcome.counted_unit, breaks)


def other_baseline(title: str, phrase: str, outcome: Outcome, other: Outcome, breaks: tuple[Limit, ...]) -> Baseline:
    """Return the decisions of `other`, on the same rows as `outcome`, as a baseline."""
    return Baseline(title, phrase, other.mean_cost, outcome.saving_over(other), outcome.counted_unit, breaks)


def constant_baseline(result: Result, outcome: Outcome, action: int) -> Baseline:
    """Return the baseline that gives every row the action at this index."""
    costs = result.experiment.costs
    name = costs.actions[action]
    breaks = broken_by_constant_action(result.experiment.limits, costs, action)
    return other_baseline(f"Always {name}", f"always choosing {name!r}", outcome, outcome.deciding(action), breaks)


def best_constant_action(limits: Sequence[Limit], costs: CostSheet, outcome: Outcome) -> int:
    """Return the cheapest action for all rows among those that keep the limits, or if none does, among all."""
    allowed = best_feasible_action(limits, costs, outcome.single_costs)
    return outcome.best_single[0] if allowed is None else allowed


def main_baseline(result: Result, outcome: Outcome) -> Baseline | None:
    """Return the baseline to beat: the current decisions, or else the best constant action. It breaks no limit."""
    current = current_baseline(result, outcome)
    if current and not current.breaks:
        return current
    action = best_feasible_action(result.experiment.limits, result.experiment.costs, outcome.single_costs)
    return None if action is None else constant_baseline(result, outcome, action)


def baselines_of(result: Result, outcome: Outcome, blind: Outcome | None = None) -> list[Baseline]:
    """Return the current decisions, each constant action from the cheapest, and the cost-blind outcome if given.

    Those that break a limit come last.
    """
    experiment = result.experiment
    constants = [constant_baseline(result, outcome, action) for action in range(len(experiment.costs.actions))]
    baselines = [current_baseline(result, outcome), *sorted(constants, key=lambda baseline: baseline.mean_cost)]
    if blind is not None:
        breaks = broken_limits(experiment.limits, experiment.costs, blind)
        baselines.append(
            other_baseline("Cost-blind model", "the same model ignoring the costs", outcome, blind, breaks)
        )
    return sorted(filter(None, baselines), key=lambda baseline: bool(baseline.breaks))


def verdict(result: Result, outcome: Outcome, subject: str = "The model") -> str:
    """Say what the model saves against the baseline to beat, or that the limits leave none."""
    baseline = main_baseline(result, outcome)
    if baseline is None:
        message = "No single answer for everybody keeps the limits, so there is no saving to state."
    else:
        message = saving_sentence(result.experiment.costs, baseline, subject)
    current = current_baseline(result, outcome) if result.experiment.limits else None
    if current and current.breaks:
        message += f" Today's decisions break the limit “{current.breaks[0]}”."
    return message


def counted_unit(experiment: Experiment) -> str:
    """Return what the experiment's mean costs are means over, as its outcomes' `counted_unit` does."""
    return "row" if experiment.data.weight is None else "case"


def format_interval(interval: Interval | None) -> str:
    """Format an interval as "low to high", or None as an empty string."""
    return " to ".join(format_number(end) for end in interval or ())


def saving_sentence(costs: CostSheet, baseline: Baseline, subject: str = "The model") -> str:
    """State the saving per row and in total, each with its interval, and whether chance could explain it."""
    saving = baseline.saving
    if abs(saving.mean) <= 1e-9 * abs(baseline.mean_cost):
        return f"{subject} costs the same as {baseline.phrase}."
    sign = 1 if saving.mean > 0 else -1
    low, high = sorted(sign * end for end in saving.interval)
    each = costs.amount(abs(saving.mean))
    total = costs.amount(abs(saving.total))
    claim = f"saves {each} a {baseline.unit} against" if sign > 0 else f"costs {each} a {baseline.unit} more than"
    sentence = (
        f"{subject} {claim} {baseline.phrase} (95% interval {format_interval((low, high))}), or {total} over these "
        f"{format_count(saving.cases)} {baseline.unit}s ({format_interval((low * saving.cases, high * saving.cases))})."
    )
    return sentence if saving.is_clear else f"{sentence} Chance alone could explain that."
