"""Saying what scoring a file came to, in the same words for the window, the command and the report."""

from csviz.common.text import counted, format_number
from csviz.costs.sheet import CostSheet
from csviz.exports.scored_rows.tally import Scored


def cost_sentences(scored: Scored, costs: CostSheet) -> list[str]:
    """Nothing, where no row has a label."""
    if scored.confusion is None or scored.mean_cost is None or scored.best_single is None:
        return []
    (action, single), known = scored.best_single, int(scored.confusion.sum())
    said = [
        f"Cost a row: {costs.amount(scored.mean_cost)}, or {costs.amount(scored.mean_cost * known)} in total on "
        f"{counted(known, 'labelled row')}.",
        f"Best single answer: {costs.actions[action]}, {costs.amount(single)} a row.",
    ]
    if (promise := scored.promise) is not None:
        low, high = map(format_number, promise.interval)
        said.append(
            f"Promised on {counted(promise.rows, 'test row')}: {costs.amount(promise.cost.value)} a row (95% interval "
            f"{low} to {high}), saving {costs.amount(promise.saving.value)} against always choosing "
            f"{costs.actions[promise.baseline]!r}."
        )
        said.append(promise_verdict(scored))
    return said


def promise_verdict(scored: Scored) -> str:
    """Empty without labels or a promise."""
    if scored.saving is None:
        return ""
    if scored.as_promised is None:
        return "The counts changed some decisions, so the promise does not apply."
    if scored.as_promised:
        return "The cost and the saving are within what was promised."
    return "The cost or the saving is outside what was promised."
