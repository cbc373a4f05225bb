"""Saying what scoring a file came to, in the same words for the window, the command and the report."""

from csviz.common.text import counted, format_count, format_number
from csviz.costs.limit import Measure, percent
from csviz.costs.sheet import CostSheet
from csviz.scoring.tally import Scored


def undecided_sentence(scored: Scored) -> str:
    """Return how many rows got no decision and why, or nothing if all got one."""
    if not scored.undecided:
        return ""
    rows = counted(scored.undecided, "row")
    others = ", and other causes" if len(scored.causes) > 1 else ""
    return f"{rows} got no decision ({scored.causes[0]}{others}). See the column 'problem'."


def limit_verdict(measure: Measure) -> str:
    """Return whether a limit held on the file's rows, as a sentence without its full stop."""
    if not measure.kept:
        verdict = "was broken"
    elif measure.is_over:
        verdict = "was exceeded, but by no more than chance explains"
    else:
        verdict = "held"
    return f"The limit of {measure.limit} {verdict}"


def limit_sentence(measure: Measure) -> str:
    """Return whether a limit held on the file's rows, with the share and its interval."""
    low, high = (percent(end, 2) for end in measure.interval)
    weighted = "" if measure.effective_rows == measure.rows else " by weight"
    return (
        f"{limit_verdict(measure)}: {measure.count:,} of {measure.rows:,}, "
        f"{percent(measure.share)}{weighted} (95% interval {low} to {high})."
    )


def cost_sentences(scored: Scored, costs: CostSheet) -> list[str]:
    """Return what the labelled rows cost, beside the best single answer and the promise. Without labels, nothing."""
    if scored.confusion is None or scored.mean_cost is None:
        return []
    cases = scored.confusion.sum()
    unit = "row"
    basis = counted(scored.labelled, "labelled row")
    if scored.weight is not None:
        unit = "case"
        basis = f"{format_count(cases)} cases, by the weights in {scored.weight!r} of {basis}"
    total = costs.amount(scored.mean_cost * cases)
    said = [f"Cost a {unit}: {costs.amount(scored.mean_cost)}, or {total} in total on {basis}."]
    if scored.best_single is not None:
        action, single = scored.best_single
        allowed = " that keeps the limits" if scored.limits else ""
        said.append(f"Best single answer{allowed}: {costs.actions[action]}, {costs.amount(single)} a {unit}.")
    promise = scored.promise
    if promise is not None and not scored.overruled:
        low, high = map(format_number, promise.interval)
        saving = ""
        if promise.saving is not None and promise.baseline is not None:
            against = costs.actions[promise.baseline]
            saving = f", saving {costs.amount(promise.saving.value)} against always choosing {against!r}"
        said.append(
            f"Promised on {counted(promise.rows, 'test row')}: {costs.amount(promise.cost.value)} a {unit} "
            f"(95% interval {low} to {high}){saving}."
        )
    verdict = promise_verdict(scored)
    return [*said, verdict] if verdict else said


def promise_verdict(scored: Scored) -> str:
    """Return whether the model did as it did on its test rows, or nothing if the file cannot tell."""
    if scored.promise is not None and scored.overruled:
        return "The counts changed some decisions, so the cost on the test rows does not apply."
    if not scored.keeps_limits:
        return "The model did not keep its promise: a limit was broken."
    if scored.as_promised is None:
        return ""
    if scored.saving is None:
        return f"The cost is {'within' if scored.as_promised else 'outside'} what was promised."
    if scored.as_promised:
        return "The cost and the saving are within what was promised."
    return "The cost or the saving is outside what was promised."
