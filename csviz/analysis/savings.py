"""What a result saves over each baseline, on the same rows."""

from dataclasses import dataclass

from csviz.analysis.today import against_today
from csviz.common.text import format_count, format_number
from csviz.costs.intervals import Interval, Saving
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.experiment.result import Result


@dataclass(frozen=True)
class Baseline:
    title: str  # for a table
    phrase: str  # for a sentence
    mean_cost: float
    saving: Saving
    unit: str = "row"  # what the costs are a mean over: `Outcome.counted_unit`


def today_baseline(result: Result, outcome: Outcome) -> Baseline | None:
    found = against_today(result, outcome)
    if found is None:
        return None
    today, saving = found
    return Baseline("Today's decisions", "today's decisions", today.mean_cost, saving, outcome.counted_unit)


def other_baseline(title: str, phrase: str, outcome: Outcome, other: Outcome) -> Baseline:
    return Baseline(title, phrase, other.mean_cost, outcome.saving_over(other), outcome.counted_unit)


def single_answer(result: Result, outcome: Outcome, action: int) -> Baseline:
    name = result.experiment.costs.actions[action]
    return other_baseline(f"Always {name}", f"always choosing {name!r}", outcome, outcome.deciding(action))


def first_baseline(result: Result, outcome: Outcome) -> Baseline:
    """The one to beat: today's decisions where they are known, and otherwise the best single answer."""
    return today_baseline(result, outcome) or single_answer(result, outcome, outcome.best_single[0])


def baselines_of(result: Result, outcome: Outcome, blind: Outcome | None = None) -> list[Baseline]:
    """Today's decisions, each single answer from the cheapest, and the cost-blind model's outcome if it is given."""
    singles = [single_answer(result, outcome, action) for action in range(len(result.experiment.costs.actions))]
    baselines = [today_baseline(result, outcome), *sorted(singles, key=lambda single: single.mean_cost)]
    if blind is not None:
        baselines.append(other_baseline("Cost-blind model", "a cost-blind model", outcome, blind))
    return [baseline for baseline in baselines if baseline]


def span(interval: Interval | None) -> str:
    return " to ".join(map(format_number, interval or ()))


def saving_sentence(costs: CostSheet, baseline: Baseline, subject: str = "The model") -> str:
    """A row and in total, each with its interval, and whether chance could explain it."""
    saving, amount = baseline.saving, costs.amount
    if abs(saving.mean) <= 1e-9 * abs(baseline.mean_cost):
        return f"{subject} costs the same as {baseline.phrase}."
    sign = 1 if saving.mean > 0 else -1
    low, high = sorted(sign * end for end in saving.interval)
    each, whole = amount(abs(saving.mean)), amount(abs(saving.total))
    claim = f"saves {each} a {baseline.unit} against" if sign > 0 else f"costs {each} a {baseline.unit} more than"
    return (
        f"{subject} {claim} {baseline.phrase} (95% interval {span((low, high))}), or {whole} over these "
        f"{format_count(saving.cases)} {baseline.unit}s ({span((low * saving.cases, high * saving.cases))})."
        + " Chance alone could explain that."
        * (not saving.is_clear)
    )
