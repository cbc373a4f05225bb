"""What a capacity is expected to earn: the plan's total with an interval, and the gains curve over other counts.

Amounts are totals over the file's rows, by the model's probabilities and at the user's own costs. Each is a saving
against giving the action to nobody, with any other capacities as they are.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.text import counted, format_number, shortened
from csviz.costs.intervals import Z_95, Interval
from csviz.costs.sheet import CostSheet
from csviz.figures.elements import current_value_line, dots, line, padded_span
from csviz.figures.figure import Axis, Figure, Layer
from csviz.figures.palette import Palette
from csviz.scoring.capacity import Allocation, Candidates, allocate

MORE_ROWS = 100  # a plan says what room for this many more would be worth

_MAX_CURVE_POINTS = 2001
_MAX_SOLVED_POINTS = 13  # with several capacities, each point of a curve takes an allocation of its own


@dataclass(frozen=True, eq=False)
class Plan:
    """What one capacity comes to. It has no amounts if the model has no probabilities, or nobody is not an option."""

    action: str
    at_most: int
    n_given: int  # the rows that got the action, which are fewer than `at_most` if no more gain by it
    expected_saving: float | None = None
    interval: Interval | None = None  # 95%, for the saving that will be realised
    worth_of_more: float | None = None  # what room for `MORE_ROWS` more would add
    curve: tuple[tuple[int, float], ...] = ()  # the expected saving with room for each count

    def to_json(self) -> dict[str, Any]:
        """Return the plan as `csviz predict --json` gives it."""
        return {
            "action": self.action,
            "at_most": self.at_most,
            "rows": self.n_given,
            "expected_saving": self.expected_saving,
            "interval": self.interval,
            "next_100": self.worth_of_more,
            "curve": self.curve,
        }

    def sentences(self, costs: CostSheet) -> str:
        """Say what the plan is expected to bring and what more room would add, or nothing if it has no amounts."""
        if self.expected_saving is None or self.interval is None or self.worth_of_more is None:
            return ""
        action = repr(shortened(self.action, 40))
        low, high = self.interval
        amount = costs.amount(self.expected_saving)
        effect = f"earn {amount} more than" if costs.gains else f"save {amount} against"
        total = (
            f"Giving {action} to {counted(self.n_given, 'row')} is expected to {effect} giving it to nobody "
            f"(95% interval {format_number(low)} to {format_number(high)})."
        )
        if not self.n_given:
            total = f"No row gets {action}."
        if self.n_given < self.at_most:
            return f"{total} There is room for {self.at_most:,}, but the model would give it to no other row."
        return f"{total} Room for {MORE_ROWS} more would add {costs.amount(self.worth_of_more)}."


def plans_of(candidates: Candidates, capacities: Mapping[int, int], allocation: Allocation) -> tuple[Plan, ...]:
    """Return the plan of each of the `capacities`, which are by the index of the action, under their `allocation`."""
    return tuple(_plan(candidates, capacities, allocation, action) for action in capacities)


def _plan(candidates: Candidates, capacities: Mapping[int, int], allocation: Allocation, action: int) -> Plan:
    """Return the plan of one action."""
    name = candidates.model.costs.actions[action]
    at_most = capacities[action]
    n_given = int(np.count_nonzero(allocation.decisions == action))
    without_action = {**capacities, action: 0}
    if not candidates.is_priced or not candidates.has_room(without_action):
        return Plan(name, at_most, n_given)

    n_rows = len(candidates)
    nobody = allocate(candidates, without_action).options
    n_wanting = int(np.count_nonzero(allocate(candidates, {**capacities, action: n_rows}).decisions == action))
    marked = np.minimum([at_most, at_most + MORE_ROWS, 2 * at_most], n_rows) if at_most < n_rows else np.array([n_rows])
    last = min(max(marked.max(), math.ceil(1.1 * n_wanting)), n_rows)
    n_points = _MAX_CURVE_POINTS if len(capacities) == 1 else _MAX_SOLVED_POINTS
    counts = np.union1d(np.linspace(0, last, n_points).round().astype(np.intp), [*marked, n_wanting])

    if len(capacities) == 1:  # each further place goes to the next in rank, until no row wants it
        savings_by_row = candidates.savings(np.zeros(n_rows, np.intp), nobody)
        running_totals = np.append(0.0, savings_by_row[np.argsort(allocation.ranks[action])].cumsum())
        savings = running_totals[np.minimum(counts, n_wanting)]
    else:
        allocations = (allocate(candidates, {**capacities, action: count}) for count in counts.tolist())
        savings = np.array([candidates.savings(other.options, nobody).sum() for other in allocations])

    curve = dict(zip(counts.tolist(), savings.tolist(), strict=True))
    saving = curve[min(at_most, n_rows)]
    worth_of_more = curve[min(at_most + MORE_ROWS, n_rows)] - saving
    half_width = _half_width(candidates, allocation.options, nobody)
    interval = (saving - half_width, saving + half_width)
    return Plan(name, at_most, n_given, saving, interval, worth_of_more, tuple(curve.items()))


def _half_width(candidates: Candidates, options: Ints, other_options: Ints) -> float:
    """Return half the width of a 95% prediction interval for what `options` will save against `other_options`.

    The rows' classes are drawn by chance. The model's probabilities for such rows are uncertain too, since it learnt
    them from the like share of its training rows, which adds the same variance times the ratio of the two samples.
    """
    variance = float(candidates.saving_variances(options, other_options).sum())
    training = candidates.model.memory
    if training and training.classes.rows:
        variance *= 1 + len(candidates) / training.classes.rows
    return Z_95 * math.sqrt(variance)


def gains_curve(plan: Plan, palette: Palette) -> Figure:
    """Draw the expected saving against the count, with the plan's own count and interval. x is the count itself."""
    assert plan.expected_saving is not None and plan.interval is not None
    wording = palette.costs.wording
    points: Floats = np.array(plan.curve)
    counts, savings = points.T
    count = min(plan.at_most, counts[-1])
    y_span = padded_span([*savings, *plan.interval])
    layers: list[Layer] = [
        current_value_line(count, y_span, palette),
        line(counts, savings, palette.ink, palette, width=2),
        line([count, count], plan.interval, palette.accent, palette, width=4),
        dots(count, plan.expected_saving, palette.accent, palette, size=10),
    ]
    unit = f" ({shortened(wording.unit, 12)})" if wording.unit else ""
    return Figure(
        f"What room for “{shortened(plan.action, 20)}” is worth",
        Axis("at most this many rows", padded_span([0, max(counts[-1], 1)], 0.025)),
        Axis(f"expected {wording.saving}{unit}", y_span),
        layers,
    )
