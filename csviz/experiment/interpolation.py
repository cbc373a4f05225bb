"""Approximate results for a drag: the model is interpolated between true fits at a few values of the dragged cost."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from csviz.common.arrays import Ints
from csviz.common.progress import quietly
from csviz.common.quality import Quality
from csviz.costs.presets import cell_stops
from csviz.costs.sheet import CostSheet
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run, wants_draft
from csviz.experiment.stages import Stages, parameters_of
from csviz.experiment.table_model import TableModel


def can_interpolate(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> bool:
    """On large data, only once the true fits are there: until then a draft is quicker."""
    return stages.is_smooth(experiment) and (not wants_draft(experiment) or _has_fits(experiment, cell, stages))


def interpolated(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> Result:
    """As `run`, for a cost that is being dragged. The true fits are those of its sweep, made when first needed."""
    return replace(run(experiment, _Interpolating(stages, cell)), quality=Quality.PREVIEW)


def _has_fits(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> bool:
    (rows, _), *folds = stages.split(experiment)
    return not folds and all(
        stages.has_fit(experiment.with_costs(one), rows) for one in _around(experiment.costs, cell)[:2]
    )


class _Interpolating(Stages):
    def __init__(self, exact: Stages, cell: tuple[int, int]) -> None:
        vars(self).update(vars(exact))
        self._exact, self._cell = exact, cell

    def fit(self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any], on_draft: Any = None) -> TableModel:
        if experiment.costs.ranges:  # all the values acted on move together, so there are no stops to lie between
            return self._exact.fit_within_ranges(experiment, rows, chosen, quality=Quality.PREVIEW)
        if not experiment.limits:
            return super().fit(experiment, rows, chosen)
        return self.searcher(experiment, rows, chosen).roughly_within(experiment.limits, experiment.confidence)

    def with_corners(
        self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any], model: TableModel
    ) -> TableModel:
        return model

    def fit_at_own_costs(
        self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any], on_draft: Any = None
    ) -> TableModel:
        if not self.is_smooth(experiment):  # a baseline's model
            return super().fit_at_own_costs(experiment, rows, chosen)
        below, above, share = _around(experiment.costs, self._cell)
        encoded, settings = self.encode(experiment, rows), (experiment.model, parameters_of(experiment, chosen))
        with quietly():
            one, other = (self._fits(experiment, encoded)(*settings, stop).estimator for stop in (below, above))
        model, row_costs = encoded.unfitted(*settings, experiment.costs)
        return replace(model, estimator=one.between(other, share, model.estimator.cost, encoded.rows, row_costs))


def _around(costs: CostSheet, cell: tuple[int, int]) -> tuple[CostSheet, CostSheet, float]:
    """The costs at the stops on either side of the cell's, and how far it is from the first to the second."""
    stops, factor = sorted(cell_stops(costs, *cell)), costs.cells[cell[0]][cell[1]].factor
    at = min(max(bisect_left(stops, factor), 1), len(stops) - 1)
    low, high = stops[at - 1 : at + 1]
    return costs.with_factor(cell, low), costs.with_factor(cell, high), (factor - low) / (high - low)
