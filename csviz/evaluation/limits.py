"""How each limit stands on some rows, in numbers and in words."""

from collections.abc import Callable
from typing import Any

import numpy as np

from csviz.common.quality import Quality
from csviz.common.text import counted, format_number
from csviz.constraints.finding import PricedLimit
from csviz.constraints.limit import Limit, Measure, measure, percent, tightest_promise, upper_bound
from csviz.evaluation.note import Note
from csviz.experiment.result import Part, Result

Mark = Callable[[str], str]  # dresses the person's own text, to escape or embolden it


def limit_figures(result: Result) -> dict[str, Any]:
    """For JSON. Shares are on the test rows, and None where there are none to measure."""
    model, limits = result.model, []
    for priced in model.finding.limits:
        found = result.test and measure(priced.limit, result.experiment.costs, result.test)
        tested: dict[str, Any] = {"share": None, "interval": None, "kept": None}
        if found and found.rows:
            tested = {"share": found.share, "interval": list(found.interval), "kept": found.kept}
        figures = {"price": priced.price, "added_cost": priced.added_cost, "held_out_share": priced.share}
        limits.append(vars(priced.limit) | tested | figures)
    implied = model.implied_costs_at().tolist()
    return {"implied_costs": implied, "limits": limits, "confidence": model.finding.confidence} if limits else {}


def limit_sentences(result: Result, priced: PricedLimit, part: Part = "test", mark: Mark = str) -> list[str]:
    """What it implies, what it costs, and how it fares on the rows `part`."""
    figures = (
        [] if result.quality is not Quality.FINAL else [*_price(result, priced, mark), *_overshoot(result, priced)]
    )
    return [_implication(result, priced, mark), *figures, _standing(result, priced.limit, part)]


def promise_sentence(result: Result) -> str:
    """Say how surely the limits hold on fresh data, unless the test rows have shown that one does not."""
    if broken := _broken_on_test_rows(result):
        return " ".join(_broken_sentence(result, found) for found in broken)
    finding = result.model.finding
    each = "Each limit" if len(finding.limits) > 1 else "The limit"
    if finding.confidence is None:
        return f"{each} holds on fresh data on average, so up to about half of such rules exceed it."
    return f"{each} is kept on fresh data with {percent(finding.confidence)} confidence."


def limit_notes(result: Result) -> list[Note]:
    """Return a warning for each limit that the test rows show to be broken."""
    return [Note(_broken_sentence(result, found), is_warning=True) for found in _broken_on_test_rows(result)]


def tightest_limit(result: Result, limit: Limit) -> float:
    """Return the least value that a limit in this place can be promised at, with the result's training rows."""
    place = result.experiment.place_of(limit)
    for priced in result.model.finding.limits:
        if result.experiment.place_of(priced.limit) == place and result.quality is not Quality.DRAFT:
            return priced.tightest
    rows = measure(limit, result.experiment.costs, result.train).effective_rows
    return tightest_promise(rows, result.experiment.confidence) if rows and result.quality is not Quality.DRAFT else 0.0


def limit_that_allows(result: Result, limit: Limit, share: float) -> float:
    """Return the value of a limit in this place under which the rule would aim at `share`."""
    confidence = result.experiment.confidence
    rows = measure(limit, result.experiment.costs, result.train).effective_rows
    if confidence is None or not rows:
        return share
    return float(upper_bound(share * rows, rows, confidence))


def limit_lines(result: Result) -> list[str]:
    """All that there is to say of the limits, a paragraph each."""
    found = result.model.finding.limits
    lines = [f"{heading(one.limit)}. {' '.join(limit_sentences(result, one))}" for one in found]
    return [*lines, promise_sentence(result)] if found else []


def heading(limit: Limit, mark: Mark = str) -> str:
    return f"At most {percent(limit.at_most)} {limit.subject(mark)}"


def _implication(result: Result, priced: PricedLimit, mark: Mark) -> str:
    if not priced.price:
        return "On held-out training rows it holds anyway, so it costs nothing."
    costs = result.experiment.costs
    cells = priced.limit.cells(costs.actions, costs.classes)
    action, actual = priced.limit.place(costs.actions, costs.classes)
    if action is None:
        deed = f"missing {mark(costs.classes[actual or 0])}"
    elif actual is None:
        deed = f"choosing {mark(costs.actions[action])}"
    elif action < len(costs.classes):
        deed = f"predicting {mark(costs.actions[action])} for {mark(costs.classes[actual])}"
    else:
        deed = f"choosing {mark(costs.actions[action])} for {mark(costs.classes[actual])}"
    own, implied = result.model.costs_at()[cells], result.model.implied_costs_at()[cells]
    by_row = any(costs.cells[a][j].by_row for a, j in np.argwhere(cells))
    if by_row or np.ptp(own) or np.ptp(implied):
        return f"It acts as if {deed} cost {mark(costs.amount(priced.price))} more."
    return f"It acts as if {deed} cost {mark(costs.amount(implied[0]))}, not {format_number(own[0])}."


def _price(result: Result, priced: PricedLimit, mark: Mark) -> list[str]:
    if not priced.price:
        return []
    costs, rows = result.experiment.costs, result.model.finding.rows
    where = counted(rows, "held-out training row")
    if priced.added_cost <= 0:
        return [f"That adds nothing to the cost of {where}."]
    total, each = mark(costs.amount(priced.added_cost * rows)), format_number(priced.added_cost, 2)
    return [f"That adds {total} to the cost of {where}, or {each} a row."]


def _overshoot(result: Result, priced: PricedLimit) -> list[str]:
    """Why the rule is stricter than was asked."""
    share, spare = percent(priced.share, 2), priced.limit.at_most - priced.share
    confidence = result.model.finding.confidence
    if priced.price and confidence is not None:
        is_tightest = priced.limit.at_most <= priced.tightest
        tightest = [f"{counted(priced.rows, 'row')} can promise no tighter limit."] if is_tightest else []
        return [f"To be {percent(confidence)} sure, it aims at {share} on those rows.", *tightest]
    if priced.price and spare > max(0.2 * priced.limit.at_most, 4 / priced.rows):
        return [f"This model has no rule between that and {share}."]
    return []


def _standing(result: Result, limit: Limit, part: Part) -> str:
    """Say what the limit measures on the rows `part`, and whether it holds there."""
    found = measure(limit, result.experiment.costs, result.outcome(part))
    rows = result.rows_phrase(part).split(" ", 1)[1].removesuffix("s").capitalize() + "s"
    if not found.rows:
        return f"{rows}: none of that class."
    low, high = (percent(end, 2) for end in found.interval)
    weighted = " when weighted" if found.effective_rows < found.rows else ""
    if not found.is_over:
        verdict = "It holds on these rows."
    elif found.kept:
        verdict = "That is over the limit, but within chance."
    else:
        verdict = "It is broken on these rows."
    share = f"{percent(found.share, 2)}{weighted} (95% interval {low} to {high})"
    return f"{rows}: {found.count:,} of {found.rows:,}, {share}. {verdict}"


def _broken_on_test_rows(result: Result) -> list[Measure]:
    """Return the limits that the test rows exceed by more than chance explains. An early result has none."""
    if result.test is None or result.quality is not Quality.FINAL:
        return []
    costs = result.experiment.costs
    measures = [measure(priced.limit, costs, result.test) for priced in result.model.finding.limits]
    return [found for found in measures if not found.kept]


def _broken_sentence(result: Result, found: Measure) -> str:
    """Say that the test rows break a limit, and what to do about it."""
    advice = "Do not rely on it: use more rows, a higher confidence or a tighter limit."
    if result.model.finding.confidence is None:
        advice = "It was aimed at on average only: set a confidence to keep it."
    return f"On {result.rows_phrase()} the limit “{found.limit}” is broken, at {percent(found.share, 2)}. {advice}"
