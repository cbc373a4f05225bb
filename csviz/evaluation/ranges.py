"""What the ranges of costs come to, in numbers and in words."""

from typing import Any

from csviz.common.text import counted, format_number
from csviz.constraints.minimax_regret import MOST_LISTED
from csviz.costs.sheet import CostSheet, Place
from csviz.data.encoding import stored_features
from csviz.evaluation.limits import Mark
from csviz.evaluation.note import Note
from csviz.experiment.encoded import cost_columns
from csviz.experiment.result import Result

_MOST_NAMED = 8


def range_figures(result: Result) -> dict[str, Any]:
    """For JSON. Empty without ranges."""
    model, costs, found = result.model, result.model.costs, result.model.finding.regret
    if not costs.ranges:
        return {}
    if_known = [None] * len(costs.ranges) if found is None else found.bounds_if_known.tolist()
    ranges = [
        {"predicted": costs.actions[place[0]], "actual": costs.classes[place[1]]}
        | dict(zip(("low", "high"), cell.ends or (), strict=True))
        | {"acts_on": float(model.settled.factors[place]), "regret_if_known": regret}
        for (place, cell), regret in zip(costs.ranges, if_known, strict=True)
    ]
    return {
        "implied_costs": model.implied_costs_at().tolist(),
        "regret": found and found.bound,
        "regret_margin": found and found.margin,
        "midpoint_regret": found and found.midpoint_bound,
        "ranges": ranges,
        "narrow_first": found and found.narrow_first,
    }


def regret_sentences(result: Result, mark: Mark = str) -> list[str]:
    """What not knowing the costs may cost, and which range to narrow. Empty without ranges."""
    model, costs, found = result.model, result.model.costs, result.model.finding.regret
    if found is None:
        return []
    plural = "s" if len(costs.ranges) > 1 else ""
    bound = mark(costs.amount(found.bound, 2))
    first = found.narrow_first
    if first is None:
        best = f"The range{plural} make{'' if plural else 's'} no difference to this rule."
        return [f"{best} Its regret is at most {bound} a row."] if found.bound else [f"No regret. {best}"]
    worst = "Worst regret"
    if len(costs.ranges) > MOST_LISTED:
        worst += " found"
    if model.finding.limits:
        worst += " before limits"
    midpoint = format_number(found.midpoint_bound, 2)
    regret = f"{worst}: at most {bound} a row, against {midpoint} for the midpoint{plural}."
    narrow = (
        f"Most worth narrowing: {_deed(costs, costs.ranges[first][0], mark)}. "
        f"Knowing that would leave {format_number(found.bounds_if_known[first], 2)}."
    )
    return [regret, narrow] if plural else [regret]


def range_lines(result: Result) -> list[str]:
    """All that there is to say of the ranges, a paragraph each."""
    model, costs, found = result.model, result.model.costs, result.model.finding.regret
    if found is None:
        return []
    acted = [f"{_value(model.settled, place)} for {_deed(costs, place)}" for place, _ in costs.ranges[:_MOST_NAMED]]
    acted += [f"and {len(costs.ranges) - _MOST_NAMED} more"] * (len(costs.ranges) > _MOST_NAMED)
    lines = [f"The rule of least worst regret acts on a cost of {'; '.join(acted)}.", *regret_sentences(result)]
    rows = result.outcome().rows
    stored = stored_features(model.encoder, result.data.feature_columns, result.data.X[rows])
    if (flags := model.depends_on_ranges(stored, cost_columns(costs, result.data, rows))) is not None:
        lines.append(f"For {flags.sum():,} of {result.rows_phrase()}, the decision depends on where the truth lies.")
    whose = "its own" if found.by_own_beliefs else "the blend's"
    basis = (
        "Regret is how much more the rule costs than the best rule for the true costs. The figure is an upper "
        f"bound, meant to hold for 19 training samples in 20: {format_number(found.least.regret, 2)} is expected under "
        f"{whose} probabilities on {counted(found.stakes.fixed.shape[1], 'held-out training row')}, and "
        f"{format_number(found.margin, 2)} allows for their error. Other figures price a range at its midpoint."
    )
    return [" ".join(lines), basis]


def range_notes(result: Result) -> list[Note]:
    if not result.model.costs.ranges or result.model.estimator.answers_to_costs:
        return []
    return [Note("This model takes no notice of costs, so the ranges change nothing. It is priced at their midpoints.")]


def _value(settled: CostSheet, place: Place) -> str:
    cell = settled.cells[place[0]][place[1]]
    return f"{format_number(cell.factor)} × {cell.multiplied}" if cell.by_row else settled.amount(cell.factor)


def _deed(costs: CostSheet, place: Place, mark: Mark = str) -> str:
    verb = "predicting" if place[0] < len(costs.classes) else "choosing"
    return f"{verb} {mark(costs.actions[place[0]])} when it is {mark(costs.classes[place[1]])}"
