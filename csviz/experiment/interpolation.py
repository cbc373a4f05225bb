"""Approximate results for a drag: the model is interpolated between true fits at a few values of the dragged cost."""

from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from csviz.common.arrays import Ints
from csviz.common.progress import quietly
from csviz.costs.presets import cell_stops
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run, wants_draft
from csviz.experiment.stages import Stages, parameters_of
from csviz.models.table_model import TableModel


def can_interpolate(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> bool:
    """On large data, only once the true fits are there: until then a draft is quicker."""
    return stages.is_smooth(experiment) and (not wants_draft(experiment) or _has_fits(experiment, cell, stages))


def interpolated(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> Result:
    """As `run`, for a cost that is being dragged. The true fits are those of its sweep, made when first needed."""
    return replace(run(experiment, _Interpolating(stages, cell)), approximate=True)


def _has_fits(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> bool:
    (rows, _), *folds = stages.split(experiment)
    return not folds and all(stages.has_fit(one, rows) for one in _around(experiment, cell)[:2])


class _Interpolating(Stages):
    def __init__(self, exact: Stages, cell: tuple[int, int]) -> None:
        vars(self).update(vars(exact))
        self._exact, self._cell = exact, cell

    def fit(self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any], on_draft: Any = None) -> TableModel:
        if experiment.costs.ranges:  # all the values acted on move together, so there are no stops to lie between
            return self._exact.fit_within_ranges(experiment, rows, chosen, is_rough=True)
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
        below, above, share = _around(experiment, self._cell)
        with quietly():
            one, other = (Stages.fit_at_own_costs(self, stop, rows, chosen).estimator for stop in (below, above))
        encoded = self.encode(experiment, rows)
        model, row_costs = encoded.unfitted(experiment.model, parameters_of(experiment, chosen), experiment.costs)
        return replace(model, estimator=one.between(other, share, model.estimator.cost, encoded.rows, row_costs))


def _around(experiment: Experiment, cell: tuple[int, int]) -> tuple[Experiment, Experiment, float]:
    """The experiment at the stops on either side of the cell's cost, and how far it is from the first to the second."""
    costs, dragged = experiment.costs, experiment.costs.cells[cell[0]][cell[1]]
    stops, factor = sorted(cell_stops(costs, *cell)), dragged.factor
    at = min(max(bisect_left(stops, factor), 1), len(stops) - 1)
    low, high = stops[at - 1 : at + 1]
    below, above = (experiment.with_costs(costs.with_factor(cell, stop)) for stop in (low, high))
    return below, above, (factor - low) / (high - low)
