"""The stage that comes before the fit where costs are ranges: settling on one value of each to act on."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.quality import Quality
from csviz.constraints.finding import Regret
from csviz.constraints.ranges import Beliefs, fitted_quietly, interpolate, weigh_ranges
from csviz.costs.sheet import CostSheet
from csviz.experiment.encoded import Encoded, cost_columns
from csviz.experiment.table_model import in_estimator_order

Parameters = Mapping[str, Any]


def weigh(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, seed: int, quality: Quality
) -> Regret | None:
    """None for a model that takes no notice of costs. For a preview, no model is trained at the values tried."""
    model = encoded.unfitted(name, parameters, costs)[0]
    if not model.estimator.answers_to_costs:
        return None
    beliefs = encoded.cached(_beliefs, name, parameters, seed).enough_for(len(costs.ranges))
    columns = cost_columns(costs, encoded.data, encoded.positions[beliefs.held])
    classes = np.argsort(costs.classes)
    shown = np.append(classes, np.arange(len(classes), len(costs.actions)))  # the place of each of the estimator's

    def costs_at(settled: CostSheet) -> Floats:
        return replace(model, costs=settled).costs_at(columns)

    def decide(point: Floats) -> Ints:
        settled = costs.settled(interpolate(costs.ends, point))
        fitted = fit_at(encoded, name, parameters, settled)
        return shown[beliefs.decisions_of(fitted, encoded.rows, in_estimator_order(costs_at(settled), costs))]

    low, high = (costs_at(costs.settled(end)) for end in costs.ends)
    places, tries_fits = (
        [place for place, _ in costs.ranges],
        model.estimator.trains_on_costs and quality is Quality.FINAL,
    )
    return weigh_ranges(beliefs, np.argsort(classes), low, high, places, decide if tries_fits else None)


def fit_at(
    encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, surcharges: Floats | None = None
) -> Any:
    """The estimator, trained at these costs plus any surcharges."""
    return encoded.cached(_fit_at, name, parameters, costs, surcharges, maxsize=12)


def _fit_at(encoded: Encoded, name: str, parameters: Parameters, costs: CostSheet, surcharges: Floats | None) -> Any:
    model, row_costs = encoded.unfitted(name, parameters, costs)
    spec = model.estimator
    if surcharges is not None:
        spec = spec.with_cost(costs.matrix(model.costs_at() + surcharges))
        row_costs = None if row_costs is None else row_costs + in_estimator_order(surcharges, costs)
    return fitted_quietly(spec, encoded.rows, row_costs)


def _beliefs(encoded: Encoded, name: str, parameters: Parameters, seed: int) -> Beliefs:
    model = encoded.unfitted(name, parameters, CostSheet.zero_one(encoded.data.classes))[0]
    return Beliefs.of(model.estimator, encoded.rows, seed)
