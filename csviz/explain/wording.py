"""The three explanations in sentences, the same for the window, the command and the report."""

from csviz.common.text import aligned_numbers, counted, listed, percent, shortened
from csviz.evaluation.savings import span
from csviz.experiment.experiment import Experiment
from csviz.explain.breakdown import Breakdown
from csviz.explain.importance import Importance
from csviz.explain.reliability import Reliability

HIDING = "Columns that repeat each other hide each other."
_LEAST_AGREEMENT = 0.95


def counted_unit(experiment: Experiment) -> str:
    """Return what the experiment's mean costs are means over, as its outcomes' `counted_unit` does."""
    return "row" if experiment.data.weight is None else "case"


def importance_sentence(importance: Importance) -> str:
    if not (clear := importance.clear):
        return "Shuffling any one column raises the cost by no more than chance could."
    costs = importance.experiment.costs
    first, rest = clear[0], [shortened(rise.name, 30) for rise in clear[1:]]
    then = f" Next come{'s' * (len(rest) == 1)} {listed(rest[:2])}." if rest else ""
    return (
        f"It leans most on {shortened(first.name, 30)!r}: shuffling that adds {costs.amount(first.cost_increase)} a "
        f"{counted_unit(importance.experiment)} ({span(first.interval)}).{then}"
    )


def breakdown_sentence(breakdown: Breakdown) -> str:
    column, costs = repr(shortened(breakdown.column, 30)), breakdown.experiment.costs
    worse = [group for group in breakdown.groups if group.is_dearer or group.errs_more]
    if not worse:
        chosen = ", the column that the cost differs most by," * breakdown.was_chosen
        return f"No group of {column}{chosen} clearly costs more than the rest, or gets more mistakes."
    worst = max(
        worse, key=lambda group: (group.is_dearer, group.cost.value if group.is_dearer else group.mistakes.value)
    )
    assert worst.others_cost is not None and worst.others_mistakes is not None
    if worst.is_dearer:
        own, theirs = aligned_numbers([worst.cost.value, worst.others_cost.value])
        how = f"cost clearly more: {f'{own} {costs.unit}'.rstrip()} each, against {theirs}"
    else:
        theirs = percent(worst.others_mistakes.value)
        how = f"get clearly more mistakes: {percent(worst.mistakes.value)}, against {theirs}"
    dearer = [shortened(group.name, 30) for group in worse if group is not worst and group.is_dearer]
    erring = [shortened(group.name, 30) for group in worse if group is not worst and not group.is_dearer]
    return (
        f"The {counted(worst.rows, 'row')} where {column} is {shortened(worst.name, 30)} {how} for the rest."
        + f" Also clearly dearer: {listed(dearer, 3)}." * bool(dearer)
        + f" Not clearly dearer, but with more mistakes: {listed(erring, 3)}." * bool(erring)
    )


def threshold_sentence(reliability: Reliability) -> str:
    """The rule of a two-class model as cut-offs on one chance, or nothing if that is not how it decides."""
    costs, thresholds = reliability.experiment.costs, reliability.curves[reliability.main_class].thresholds
    if len(costs.classes) != 2 or not thresholds or reliability.agreement < _LEAST_AGREEMENT:
        return ""
    about = "about " * (reliability.agreement < 1)
    steps = [f"{costs.actions[at.above]!r} above {about}{at.percent}" for at in thresholds]
    return (
        f"It estimates each row's chance of {costs.classes[reliability.main_class]!r}, and chooses {', '.join(steps)}, "
        f"and otherwise {costs.actions[thresholds[0].below]!r}."
        + " Those cut-offs are at the mean costs; each row has its own."
        * bool(costs.columns)
    )


def reliability_sentence(reliability: Reliability) -> str:
    if (lost := reliability.lost) is None:
        return "There are too few rows to tell what recalibrating would save."
    remedy = "Recalibrating its probabilities" if reliability.has_probabilities else "Calibrating its scores"
    unit = counted_unit(reliability.experiment)
    if lost.mean <= 0:
        return f"{remedy} would save nothing ({span(lost.interval)} a {unit})."
    chance = "" if lost.is_clear else ", which chance could explain"
    saved = reliability.experiment.costs.amount(lost.mean)
    return f"{remedy} would save {saved} a {unit} ({span(lost.interval)}){chance}."
