"""What a result saves against each baseline on the same rows, in numbers and in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass

from csviz.common.text import format_count, format_number, joined
from csviz.constraints.limit import Limit, best_feasible_action, broken_by_constant_action, broken_limits
from csviz.costs.intervals import Interval, Saving
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.evaluation.current_decisions import current_outcomes
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result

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
    outcomes = current_outcomes(result, outcome)
    if outcomes is None:
        return None
    model_outcome, current = outcomes
    breaks = broken_limits(result.experiment.limits, result.experiment.costs, current)
    return other_baseline("Today's decisions", "today's decisions", model_outcome, current, breaks)


def other_baseline(title: str, phrase: str, outcome: Outcome, other: Outcome, breaks: tuple[Limit, ...]) -> Baseline:
    """Return the decisions of `other`, on the same rows as `outcome`, as a baseline."""
    return Baseline(title, phrase, other.mean_cost, outcome.saving_over(other), outcome.counted_unit, breaks)


def constant_baseline(result: Result, outcome: Outcome, action: int) -> Baseline:
    """Return the baseline that gives every row the action at this index."""
    costs = result.experiment.costs
    name = costs.actions[action]
    breaks = broken_by_constant_action(result.experiment.limits, costs, action, outcome.class_totals)
    return other_baseline(f"Always {name}", f"always choosing {name!r}", outcome, outcome.deciding(action), breaks)


def best_constant_action(limits: Sequence[Limit], costs: CostSheet, outcome: Outcome) -> int:
    """Return the cheapest action for all rows among those that keep the limits, or if none does, among all."""
    allowed = best_feasible_action(limits, costs, outcome.single_costs, outcome.class_totals)
    return outcome.best_single[0] if allowed is None else allowed


def baselines_to_beat(result: Result, outcome: Outcome) -> list[Baseline]:
    """Return the current decisions and then the best constant action, as far as they exist and break no limit."""
    baselines = []
    current = current_baseline(result, outcome)
    if current and not current.breaks:
        baselines.append(current)
    action = best_feasible_action(
        result.experiment.limits, result.experiment.costs, outcome.single_costs, outcome.class_totals
    )
    if action is not None:
        baselines.append(constant_baseline(result, outcome, action))
    return baselines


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


def outcome_sentence(result: Result, part: Part) -> str:
    """Say what the model's decisions cost or earn for each row, and in a year if the rows a year are known."""
    experiment = result.experiment
    wording = experiment.costs.wording
    outcome = result.outcome(part)
    unit = outcome.counted_unit
    sentence = f"On {result.rows_phrase(part)}, the model {wording.phrase(outcome.mean_cost)} a {unit}."
    if experiment.rows_a_year is None:
        return sentence
    yearly = experiment.costs.amount(abs(outcome.mean_cost) * experiment.rows_a_year)
    return f"{sentence} At {format_count(experiment.rows_a_year)} {unit}s a year, that is {yearly} a year."


def verdict(result: Result, outcome: Outcome, subject: str = "The model") -> str:
    """Say what the model saves against today and against the best allowed single answer, and on what assumptions."""
    experiment = result.experiment
    sentences = []
    for baseline in baselines_to_beat(result, outcome):
        sentences.append(saving_sentence(experiment.costs, baseline, subject, experiment.rows_a_year))
        subject = "It"
    if not sentences:
        saving = experiment.costs.wording.saving
        sentences.append(f"No single answer for everybody keeps the limits, so there is no {saving} to state.")
    current = current_baseline(result, outcome) if experiment.limits else None
    if current and current.breaks:
        sentences.append(f"Today's decisions break the limit “{current.breaks[0]}”.")
    if experiment.costs.assumptions:
        sentences.append(assumptions_sentence(experiment.costs))
    return " ".join(sentences)


def assumptions_sentence(costs: CostSheet) -> str:
    """State the named assumptions that every amount rests on, or nothing if the costs have none."""
    clauses = [f"{assumption.name} is {assumption.brief}" for assumption in costs.assumptions]
    return f"This assumes that {joined(clauses)}." if clauses else ""


def counted_unit(experiment: Experiment) -> str:
    """Return what the experiment's mean costs are means over, as its outcomes' `counted_unit` does."""
    return "row" if experiment.data.weight is None else "case"


def format_interval(interval: Interval | None) -> str:
    """Format an interval as "low to high", or None as an empty string."""
    return " to ".join(format_number(end) for end in interval or ())


def saving_sentence(
    costs: CostSheet, baseline: Baseline, subject: str = "The model", rows_a_year: float | None = None
) -> str:
    """State the saving per row and in total, each with its interval, and whether chance could explain it.

    With `rows_a_year`, the total is a year's.
    """
    saving = baseline.saving
    wording = costs.wording
    if abs(saving.mean) <= 1e-9 * abs(baseline.mean_cost):
        return f"{subject} {wording.verb}s the same as {baseline.phrase}."
    sign = 1 if saving.mean > 0 else -1
    low, high = sorted(sign * end for end in saving.interval)
    each = f"{costs.amount(abs(saving.mean))} a {baseline.unit}"
    if wording.gains:
        claim = f"earns {each} {'more' if sign > 0 else 'less'} than"
    else:
        claim = f"saves {each} against" if sign > 0 else f"costs {each} more than"
    n_cases = rows_a_year or saving.cases
    period = "a year" if rows_a_year else f"over these {format_count(n_cases)} {baseline.unit}s"
    sentence = (
        f"{subject} {claim} {baseline.phrase} (95% interval {format_interval((low, high))}), or "
        f"{costs.amount(abs(saving.mean) * n_cases)} {period} ({format_interval((low * n_cases, high * n_cases))})."
    )
    return sentence if saving.is_clear else f"{sentence} Chance alone could explain that."
