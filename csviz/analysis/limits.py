"""How each limit stands on some rows, in numbers and in words."""

from collections.abc import Callable
from typing import Any

import numpy as np

from csviz.common.text import counted, format_number
from csviz.costs.limit import Limit, measure, percent
from csviz.experiment.result import Part, Result
from csviz.models.search.finding import PricedLimit

Mark = Callable[[str], str]  # dresses the person's own text, to escape or embolden it


def limit_figures(result: Result) -> dict[str, Any]:
    """For JSON. Shares are on the test rows, and None where there are none to measure."""
    model, limits = result.model, []
    for priced in model.finding.limits:
        found = result.test and measure(priced.limit, result.experiment.costs, result.test)
        tested = {"share": found.share, "interval": list(found.interval)} if found and found.rows else {}
        figures = {"price": priced.price, "added_cost": priced.added_cost, "held_out_share": priced.share}
        limits.append(vars(priced.limit) | {"share": None, "interval": None} | tested | figures)
    implied = model.implied_costs_at().tolist()
    return {"implied_costs": implied, "limits": limits, "confidence": model.finding.confidence} if limits else {}


def limit_sentences(result: Result, priced: PricedLimit, part: Part = "test", mark: Mark = str) -> list[str]:
    """What it implies, what it costs, and how it fares on the rows `part`."""
    figures = [] if result.draft or result.approximate else [*_price(result, priced, mark), *_overshoot(result, priced)]
    return [_implication(result, priced, mark), *figures, _standing(result, priced.limit, part)]


def promise_sentence(result: Result) -> str:
    found = result.model.finding
    each = "Each limit" if len(found.limits) > 1 else "The limit"
    if found.confidence is None:
        return f"{each} holds on average, so up to about half of fresh samples will exceed it."
    return f"{each} is kept on fresh data with {percent(found.confidence)} confidence."


def limit_lines(result: Result) -> list[str]:
    """All that there is to say of the limits, a paragraph each."""
    found = result.model.finding.limits
    lines = [f"{heading(one.limit)}. {' '.join(limit_sentences(result, one))}" for one in found]
    return [*lines, promise_sentence(result)] if found else []


def heading(limit: Limit, mark: Mark = str) -> str:
    return f"At most {percent(limit.at_most)} {limit.subject(mark)}"


def _implication(result: Result, priced: PricedLimit, mark: Mark) -> str:
    if not priced.price:
        return "It holds anyway, so it costs nothing."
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
    if priced.price and result.model.finding.confidence is not None:
        return [f"To be that sure, it aims at {share}."]
    if priced.price and spare > max(0.2 * priced.limit.at_most, 4 / priced.rows):
        return [f"This model has no rule between that and {share}."]
    return []


def _standing(result: Result, limit: Limit, part: Part) -> str:
    found = measure(limit, result.experiment.costs, result.outcome(part))
    rows = result.rows_phrase(part).split(" ", 1)[1].removesuffix("s").capitalize() + "s"
    if not found.rows:
        return f"{rows}: none of that class."
    low, high = (percent(end, 2) for end in found.interval)
    weighed = " at the class shares in use" * (found.effective_rows < found.rows)
    return (
        f"{rows}: {found.count:,} of {found.rows:,}, {percent(found.share, 2)}{weighed} (95% interval {low} to {high})."
    )
