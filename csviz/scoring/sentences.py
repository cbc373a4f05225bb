"""The summary of a scored file in words, which are the same in the window, on the command line and in the report."""

from csviz.common.text import counted, format_count
from csviz.constraints.limit import Measure, percent
from csviz.costs.sheet import CostSheet
from csviz.experiment.training_summary import HeldOutPerformance
from csviz.scoring.summary import ScoringSummary


def undecided_sentence(summary: ScoringSummary) -> str:
    """Say how many rows got no decision and why, or nothing if all got one."""
    if not summary.undecided:
        return ""
    rows = counted(summary.undecided, "row")
    others = ", and other causes" if len(summary.causes) > 1 else ""
    return f"{rows} got no decision ({summary.causes[0]}{others}). See the column 'problem'."


def limit_verdict(measure: Measure) -> str:
    """Say whether a limit held on the file's rows, in a sentence without its full stop."""
    if not measure.kept:
        verdict = "was broken"
    elif measure.is_over:
        verdict = f"was {'missed' if measure.limit.is_floor else 'exceeded'}, but by no more than chance explains"
    else:
        verdict = "held"
    return f"The limit of {measure.limit} {verdict}"


def limit_sentence(measure: Measure) -> str:
    """Say whether a limit held on the file's rows, with the share and its interval."""
    low, high = measure.interval
    weighted = "" if measure.effective_rows == measure.rows else " by weight"
    return (
        f"{limit_verdict(measure)}: {measure.count:,} of {measure.rows:,}, "
        f"{percent(measure.share)}{weighted} (95% interval {percent(low, 2)} to {percent(high, 2)})."
    )


def cost_sentences(summary: ScoringSummary, costs: CostSheet) -> list[str]:
    """Say what the labelled rows cost, beside the best single answer and the promise; or without labels, nothing."""
    if summary.confusion is None or summary.mean_cost is None:
        return []
    n_cases = summary.confusion.sum()
    unit = "row"
    basis = counted(summary.labelled, "labelled row")
    if summary.weight is not None:
        unit = "case"
        basis = f"{format_count(n_cases)} cases, by the weights in {summary.weight!r} of {basis}"
    wording = costs.wording
    mean = wording.amount(summary.mean_cost)
    total = wording.amount(summary.mean_cost * n_cases)
    sentences = [f"{wording.noun.capitalize()} a {unit}: {mean}, or {total} in total on {basis}."]
    if summary.best_single is not None:
        action, mean_cost = summary.best_single
        kept = [noun for noun, limits in (("limits", summary.limits), ("counts", summary.count_limits)) if limits]
        allowed = f" that keeps the {' and '.join(kept)}" if kept else ""
        sentences.append(f"Best single answer{allowed}: {costs.actions[action]}, {wording.amount(mean_cost)} a {unit}.")
    if summary.promise is not None and not summary.overruled:
        sentences.append(_promise_sentence(summary.promise, costs, unit))
    verdict = promise_verdict(summary, costs)
    if verdict:
        sentences.append(verdict)
    return sentences


def _promise_sentence(promise: HeldOutPerformance, costs: CostSheet, unit: str) -> str:
    """Say what the model cost and saved on its test rows. `unit` is "row" or "case"."""
    wording = costs.wording
    saving = ""
    if promise.saving is not None and promise.baseline is not None:
        baseline = costs.actions[promise.baseline]
        amount = costs.amount(promise.saving.value)
        comparison = f"{amount} more than" if costs.gains else f"saving {amount} against"
        saving = f", {comparison} always choosing {baseline!r}"
    return (
        f"Promised on {counted(promise.rows, 'test row')}: {wording.amount(promise.cost.value)} a {unit} "
        f"(95% interval {wording.range(promise.interval)}){saving}."
    )


def promise_verdict(summary: ScoringSummary, costs: CostSheet) -> str:
    """Say whether the model did as it did on its test rows, or nothing if the file cannot tell."""
    noun = costs.wording.noun
    saving = costs.wording.saving
    if summary.promise is not None and summary.overruled:
        return f"The counts changed some decisions, so the {noun} on the test rows does not apply."
    if not summary.keeps_limits:
        return "The model did not keep its promise: a limit was broken."
    if summary.as_promised is None:
        return ""
    if summary.saving is None:
        return f"The {noun} is {'within' if summary.as_promised else 'outside'} what was promised."
    if summary.as_promised:
        return f"The {noun} and the {saving} are within what was promised."
    return f"The {noun} or the {saving} is outside what was promised."
