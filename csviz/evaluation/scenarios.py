"""A result and its kept results side by side, as scenarios. Each is decided and priced under its own assumptions."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.text import exact_number, format_count, format_number
from csviz.constraints.limit import best_feasible_action
from csviz.experiment.differences import distinguishing_name
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result


@dataclass(frozen=True)
class Scenario:
    """One experiment's outcome, under its own costs.

    Attributes
    ----------
    rows_phrase, n_cases
        The rows that it was judged on, and how many cases those stand for.
    best_single_cost
        The mean cost of the best single answer that keeps its limits, or None if none does.
    n_changed, mean_cost_if_unchanged
        How many cases it decides otherwise than the present result, and the mean cost of the present result's
        decisions under its costs. They are None if it has other rows or actions.
    """

    name: str
    experiment: Experiment
    rows_phrase: str
    n_cases: float
    mean_cost: float
    best_single_cost: float | None
    n_changed: float | None
    mean_cost_if_unchanged: float | None

    def to_json(self) -> dict[str, Any]:
        """Return the scenario as plain values."""
        return {
            "name": self.name,
            "assumptions": [assumption.to_json() for assumption in self.experiment.costs.assumptions],
            "mean_cost": self.mean_cost,
            "changed": self.n_changed,
            "mean_cost_if_unchanged": self.mean_cost_if_unchanged,
        }


def scenarios_of(result: Result, kept: Sequence[Result], part: Part = "test") -> list[Scenario]:
    """Return the present result as a scenario, and then each kept result."""
    scenarios = [_scenario("Now", result, result, part)]
    for other in kept:
        name = distinguishing_name(other.experiment, [result.experiment])
        scenarios.append(_scenario(f"Kept: {name}", other, result, part))
    return scenarios


def _scenario(name: str, result: Result, present: Result, part: Part) -> Scenario:
    """Return the scenario of `result`, compared with the `present` one."""
    experiment = result.experiment
    outcome = result.outcome(part)
    best_action = best_feasible_action(experiment.limits, experiment.costs, outcome.single_costs, outcome.class_totals)
    best_single_cost = None if best_action is None else float(outcome.single_costs[best_action])
    unchanged = present.priced_like(result, part)
    n_changed = None
    if unchanged is not None:
        cases = np.ones(len(outcome)) if outcome.cases is None else outcome.cases
        n_changed = float(cases[unchanged.decisions != outcome.decisions].sum())
    return Scenario(
        name=name,
        experiment=experiment,
        rows_phrase=result.rows_phrase(part),
        n_cases=outcome.n_cases,
        mean_cost=outcome.mean_cost,
        best_single_cost=best_single_cost,
        n_changed=n_changed,
        mean_cost_if_unchanged=None if unchanged is None else unchanged.mean_cost,
    )


def scenario_table(result: Result, kept: Sequence[Result], part: Part = "test", exact: bool = False) -> list[list[str]]:
    """Return a header and a row for each scenario, in the terms of `result`. If it is `exact`, numbers are unrounded.

    There is a column for each assumption on which the scenarios differ, and one for the rows if those differ.
    """
    scenarios = scenarios_of(result, kept, part)
    present = result.experiment
    wording = present.costs.wording
    format_total = exact_number if exact else format_number
    format_cases = exact_number if exact else format_count

    def total(scenario: Scenario, mean_cost: float | None) -> str:
        """Return a mean cost on the scenario's rows as the total that is shown."""
        if mean_cost is None:
            return ""
        return format_total(wording.signed(mean_cost) * present.cases_in_total(scenario.n_cases) + 0.0)

    inputs = _assumption_columns(scenarios, exact) | {"Judged on": [scenario.rows_phrase for scenario in scenarios]}
    differing = {heading: texts for heading, texts in inputs.items() if len(set(texts)) > 1}
    unit = f" ({wording.unit})" if wording.unit else ""
    quantity = f"{wording.noun.capitalize()} {present.total_phrase}{unit}"
    rows = [["Scenario", *differing, quantity, "If decided as now", "Best single answer", "Decisions changed"]]
    for index, scenario in enumerate(scenarios):
        row = [scenario.name, *(texts[index] for texts in differing.values())]
        mean_costs = (scenario.mean_cost, scenario.mean_cost_if_unchanged, scenario.best_single_cost)
        row += [total(scenario, mean_cost) for mean_cost in mean_costs]
        row.append("" if scenario.n_changed is None else format_cases(scenario.n_changed))
        rows.append(row)
    return rows


def _assumption_columns(scenarios: Sequence[Scenario], exact: bool) -> dict[str, list[str]]:
    """Return each assumption's value in every scenario, by its name. It is "" where the scenario has none."""
    columns: dict[str, list[str]] = {}
    for index, scenario in enumerate(scenarios):
        for assumption in scenario.experiment.costs.assumptions:
            texts = columns.setdefault(assumption.name, [""] * len(scenarios))
            texts[index] = assumption.exact if exact else assumption.brief
    return columns
