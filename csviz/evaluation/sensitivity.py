"""A one-at-a-time sensitivity analysis: what a rule's decisions come to if one named assumption is wrong.

The decisions stay as they are and are only priced again, so nothing is trained. A rule that was chosen afresh for each
value would adapt to it, and so could not show where the rule in hand stops paying.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.common.text import exact_number, format_number, joined
from csviz.constraints.limit import broken_by_constant_action
from csviz.costs.assumptions import Assumption, is_linear_in
from csviz.costs.cell import Cell
from csviz.costs.outcome import Outcome
from csviz.evaluation.current_decisions import current_outcomes
from csviz.evaluation.savings import current_baseline
from csviz.experiment.encoded import cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result

RELATIVE_CHANGE = 0.25  # how far an assumption that has no range is moved each way

_SEARCH_REACH = 100  # a break-even is sought up to this many times an assumption's size
_SEARCH_FRACTIONS = np.linspace(0, 1, 33) ** 3  # of the way to the search's end; closest near the present value
_N_REFINEMENTS = 3
_N_REFINING_POINTS = 9
_RELATIVE_TOLERANCE = 1e-9


@dataclass(frozen=True)
class BreakEven:
    """The value of an assumption at which a baseline does as well as the rule."""

    value: float
    baseline: str  # as a sentence names it


@dataclass(frozen=True)
class Effect:
    """How the outcome moves with one assumption, while the others keep their values or their ranges' midpoints."""

    assumption: Assumption
    ends: tuple[float, float]  # its range, or else its value moved by `RELATIVE_CHANGE` each way
    mean_costs: tuple[float, float]  # at those ends
    below: BreakEven | None  # the nearest under its value
    above: BreakEven | None  # the nearest over its value

    @property
    def swing(self) -> float:
        """How far the mean cost moves between the ends."""
        return float(np.nan_to_num(abs(self.mean_costs[1] - self.mean_costs[0])))

    @property
    def break_evens(self) -> list[BreakEven]:
        """The break-evens that it has, the lower first."""
        return [found for found in (self.below, self.above) if found]

    @property
    def break_even_phrases(self) -> list[str]:
        """A phrase for each break-even, such as "loses to always 'decline' below 4%"."""
        sides = (("below", self.below), ("above", self.above))
        format_value = self.assumption.format
        return [f"loses to {found.baseline} {side} {format_value(found.value, 3)}" for side, found in sides if found]


@dataclass(frozen=True)
class Sensitivity:
    """The effect of each assumption on one outcome.

    Attributes
    ----------
    effects
        The one with the largest swing is first.
    mean_cost
        At the assumptions' own values.
    n_cases
        What a mean cost is multiplied by to give the total that is shown.
    unbeaten
        The baseline that the rule does not beat even at the assumptions' own values, or "".
    """

    experiment: Experiment
    effects: tuple[Effect, ...]
    mean_cost: float
    n_cases: float
    unbeaten: str

    @property
    def quantity(self) -> str:
        """What the totals are called, such as "profit a year"."""
        return f"{self.experiment.costs.wording.noun} {self.experiment.total_phrase}"

    def total(self, mean_cost: float) -> float:
        """Return a mean cost as the total that is shown, which for a table of gains is a profit."""
        return self.experiment.costs.wording.signed(mean_cost * self.n_cases) + 0.0

    def sentences(self) -> list[str]:
        """Say which assumption matters most, and whether the rule stops beating a baseline where it is moved to."""
        largest = self.effects[0]
        if not largest.swing:
            sentences = [f"No assumption moves the {self.quantity} of these decisions."]
        else:
            low, high = (largest.assumption.format(end) for end in largest.ends)
            at_low, at_high = (self.experiment.costs.amount(self.total(cost)) for cost in largest.mean_costs)
            sentences = [
                f"The assumption that matters most is {largest.assumption.name}: from {low} to {high}, "
                f"the {self.quantity} goes from {at_low} to {at_high}."
            ]
            ties = [effect.assumption.name for effect in self.effects[1:] if math.isclose(effect.swing, largest.swing)]
            if ties:  # as the factors of one product do
                sentences.append(f"It moves just as far with {joined(ties)}.")
        if self.unbeaten:
            sentences.append(f"As it stands, the rule does not beat {self.unbeaten}.")
        for effect in self.effects:
            for found in effect.break_evens:
                if effect.ends[0] <= found.value <= effect.ends[1]:
                    value = effect.assumption.format(found.value, 3)
                    name = effect.assumption.name
                    sentences.append(f"The rule stops beating {found.baseline} when {name} reaches {value}.")
        return sentences

    def table(self, exact: bool = False) -> list[list[str]]:
        """Return a header and a row for each assumption. If it is `exact`, numbers are unrounded."""
        quantity = self.quantity.capitalize()
        rows = [["Assumption", "Low", "High", f"{quantity} at low", "At high", "Breaks even below", "Above"]]
        format_total = exact_number if exact else format_number
        for effect in self.effects:
            format_value = exact_number if exact else effect.assumption.format
            row = [effect.assumption.name, *(format_value(end) for end in effect.ends)]
            row += [format_total(self.total(cost)) for cost in effect.mean_costs]
            row += [format_value(found.value) if found else "" for found in (effect.below, effect.above)]
            rows.append(row)
        return rows

    def to_json(self) -> list[dict[str, Any]]:
        """Return each effect as plain values. A mean cost is None where the formulas have no value."""
        return [
            {
                "name": effect.assumption.name,
                "values": list(effect.ends),
                "mean_costs": [cost if np.isfinite(cost) else None for cost in effect.mean_costs],
                "break_even": [{"value": found.value, "against": found.baseline} for found in effect.break_evens],
            }
            for effect in self.effects
        ]


METHOD_NOTE = (
    f"Each assumption moves alone, over its range or by {RELATIVE_CHANGE:.0%} each way, and the decisions stay as they "
    "are. It breaks even where the best baseline does as well as the rule."
)


def sensitivity_of(result: Result, part: Part = "test") -> Sensitivity:
    """Return the effect of each of the costs' assumptions on the outcome of a result's decisions."""
    experiment = result.experiment
    outcome = result.outcome(part)
    pricing = _Pricing(result, outcome)
    effects = [_effect(_Curve(pricing, assumption)) for assumption in experiment.costs.assumptions]
    effects.sort(key=lambda effect: -effect.swing)
    n_cases = experiment.cases_in_total(outcome.n_cases)
    return Sensitivity(experiment, tuple(effects), outcome.mean_cost, n_cases, pricing.unbeaten)


class _Pricing:
    """The decisions on some rows, and those of the baselines that keep the limits, ready to be priced again.

    Its *sums* are the rule's mean cost, its saving against today's decisions, and the mean cost of each single action.
    All are weighted sums of the rows' costs, so they can be updated one cell of the cost table at a time.
    """

    def __init__(self, result: Result, outcome: Outcome) -> None:
        experiment = result.experiment
        self.costs = experiment.costs
        self.outcome = outcome
        columns = cost_columns(self.costs, result.data, outcome.rows)
        means = result.model.cost_means
        self._columns = {name: np.nan_to_num(values, nan=means[name]) for name, values in columns.items()}
        self._allowed_actions = [
            action
            for action in range(len(self.costs.actions))
            if not broken_by_constant_action(experiment.limits, self.costs, action, outcome.class_totals)
        ]
        self.baselines = [f"always {self.costs.actions[action]!r}" for action in self._allowed_actions]

        # A row that has no decision today has no weight in the comparison with today.
        self._today_weights = np.zeros(len(outcome))
        self._today_decisions = np.zeros(len(outcome), dtype=np.intp)
        today = current_baseline(result, outcome)
        both_outcomes = current_outcomes(result, outcome)
        self._has_today = False
        saving_today = 0.0
        if today and both_outcomes and not today.breaks:
            _, today_outcome = both_outcomes
            is_known = np.isin(outcome.rows, today_outcome.rows)
            self._today_weights[is_known] = today_outcome.weights / len(today_outcome)
            self._today_decisions[is_known] = today_outcome.decisions
            self._has_today = True
            self.baselines.append(today.phrase)
            saving_today = today.saving.mean
        self.sums = np.array([outcome.mean_cost, saving_today, *outcome.single_costs])
        self.tolerance = _RELATIVE_TOLERANCE * np.abs(self.sums).max()  # a smaller saving is rounding error

    @property
    def unbeaten(self) -> str:
        """The best baseline if the rule does not beat it at the assumptions' own values, and otherwise ""."""
        savings = self.savings(self.sums[None])[0]
        if savings.size and savings.min() <= self.tolerance:
            return self.baselines[int(savings.argmin())]
        return ""

    def savings(self, sums: Floats) -> Floats:
        """Return the saving against each baseline, of shape (points, baselines), from the sums at some points."""
        against_actions = sums[:, 2:][:, self._allowed_actions] - sums[:, :1]
        return np.column_stack([against_actions, sums[:, 1]]) if self._has_today else against_actions

    def cell_sums(self, action: int, actual: int, name: str, values: Sequence[float]) -> Floats:
        """Return one cell's part of the sums at each of `values` of the assumption `name`, of shape (points, sums)."""
        outcome = self.outcome
        cell = self.costs.cells[action][actual]
        assert cell.formula is not None
        rows = np.flatnonzero(outcome.actual == actual)
        weights = outcome.weights[rows] / len(outcome)
        is_chosen = (outcome.decisions[rows] == action).astype(float)
        today_weights = self._today_weights[rows] * ((self._today_decisions[rows] == action) - is_chosen)
        row_weights = np.array([weights * is_chosen, today_weights, weights])

        inputs: dict[str, Floats | float] = {column: self._columns[column][rows] for column in cell.columns}
        inputs |= {assumed: self.costs.assumption(assumed).value for assumed in cell.assumed}
        sums = np.zeros((len(values), len(self.sums)))
        for index, value in enumerate(values):
            checkpoint()
            row_costs = cell.factor * cell.formula.values(inputs | {name: value})
            sums[index, [0, 1, 2 + action]] = row_weights @ np.broadcast_to(row_costs, len(rows))
        return sums


class _Curve:
    """The sums of a `_Pricing` as a function of one assumption. Cells that are linear in it are priced only twice."""

    def __init__(self, pricing: _Pricing, assumption: Assumption) -> None:
        self.pricing = pricing
        self.assumption = assumption
        self._slopes = np.zeros_like(pricing.sums)
        self._bent_places = []
        value = assumption.value
        step = abs(value) or 1.0
        for action, actual, cell in self._dependent_cells():
            if is_linear_in(cell, assumption.name):
                here, further = pricing.cell_sums(action, actual, assumption.name, [value, value + step])
                self._slopes += (further - here) / step
            else:
                self._bent_places.append((action, actual))

    def _dependent_cells(self) -> list[tuple[int, int, Cell]]:
        """Return the action, the class and the cell wherever a formula uses the assumption."""
        return [
            (action, actual, cell)
            for action, row in enumerate(self.pricing.costs.cells)
            for actual, cell in enumerate(row)
            if self.assumption.name in cell.assumed
        ]

    def sums(self, values: Floats) -> Floats:
        """Return the sums at each of `values`, of shape (points, sums). They are NaN where a formula has no value."""
        own_value = self.assumption.value
        sums = self.pricing.sums + np.outer(values - own_value, self._slopes)
        for action, actual in self._bent_places:
            parts = self.pricing.cell_sums(action, actual, self.assumption.name, [own_value, *values])
            sums += parts[1:] - parts[0]
        return sums


def _effect(curve: _Curve) -> Effect:
    """Return the effect of the assumption along which `curve` runs."""
    assumption = curve.assumption
    pricing = curve.pricing
    lowest, highest = _search_bounds(assumption, pricing.outcome)
    moved = [float(f"{assumption.value * (1 + sign * RELATIVE_CHANGE):.12g}") for sign in (-1, 1)]
    low, high = assumption.ends or sorted(moved)
    ends = (max(low, lowest), min(high, highest))
    at_low, at_high = curve.sums(np.array(ends))[:, 0].tolist()
    has_lead = bool(pricing.baselines) and not pricing.unbeaten
    below = _nearest_break_even(curve, lowest) if has_lead else None
    above = _nearest_break_even(curve, highest) if has_lead else None
    return Effect(assumption, ends, (at_low, at_high), below, above)


def _search_bounds(assumption: Assumption, outcome: Outcome) -> tuple[float, float]:
    """Return the values between which a break-even is sought. The assumption keeps its sign, and a share stays one."""
    low, high = assumption.ends or (assumption.value, assumption.value)
    size = max(abs(low), abs(high)) or float(np.abs(outcome.typical_costs).max()) or 1.0
    reach = 1.0 if assumption.is_share else _SEARCH_REACH * size
    lowest = -reach if low < 0 else 0.0
    highest = reach if high > 0 or low >= 0 else 0.0
    return lowest, highest


def _nearest_break_even(curve: _Curve, bound: float) -> BreakEven | None:
    """Return the first value on the way to `bound` past which a baseline does better, or None if none ever does.

    The first step without a lead is divided again and again, and the last is bridged by a straight line.
    """
    start = curve.assumption.value
    values = start + (bound - start) * _SEARCH_FRACTIONS
    for _ in range(_N_REFINEMENTS + 1):
        savings = curve.pricing.savings(curve.sums(values))
        steps_without_lead = np.flatnonzero(savings[1:].min(axis=1) < -curve.pricing.tolerance)
        if not len(steps_without_lead):
            return None
        step = steps_without_lead[0]
        near, far = values[step : step + 2]
        values = np.linspace(near, far, _N_REFINING_POINTS)
    baseline = int(savings[step + 1].argmin())
    lead, shortfall = savings[step : step + 2, baseline]
    fraction = 1.0 if np.isnan(lead) else max(lead, 0) / (lead - shortfall)
    return BreakEven(float(near + fraction * (far - near)), curve.pricing.baselines[baseline])
