"""Previews for dragging a cost, whose model is interpolated between true fits.

The true fits are at a few fixed values of the cost, called stops. They are the fits of that cost's sweep, and each is
made when it is first needed.
"""

from bisect import bisect_left
from dataclasses import replace

from csviz.common.arrays import Ints
from csviz.common.progress import quietly
from csviz.common.quality import Quality
from csviz.costs.presets import cell_stops
from csviz.costs.sheet import CostSheet
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run, wants_draft
from csviz.experiment.stages import OnDraft, Parameters, Stages, parameters_of
from csviz.experiment.table_model import TableModel


def can_interpolate(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> bool:
    """Return whether to interpolate while the cost in `cell` is dragged.

    The model must vary smoothly with its costs. On large data the true fits must also be there already, since until
    then a draft is quicker.
    """
    if not experiment.kind.varies_smoothly:
        return False
    if not wants_draft(experiment):
        return True
    pairs = stages.split(experiment)
    if len(pairs) > 1:
        return False
    train_rows, _ = pairs[0]
    below, above, _ = _neighbouring_stops(experiment.costs, cell)
    return all(stages.has_fit(experiment.with_costs(costs), train_rows) for costs in (below, above))


def run_interpolated(experiment: Experiment, cell: tuple[int, int], stages: Stages) -> Result:
    """Run the experiment with a model that is interpolated along the cost in `cell`, and return the preview."""
    result = run(experiment, _InterpolatingStages(stages, cell))
    return replace(result, quality=Quality.PREVIEW)


class _InterpolatingStages(Stages):
    """A pipeline that shares the cache of `exact`, and trains only at the stops of one cost."""

    def __init__(self, exact: Stages, cell: tuple[int, int]) -> None:
        self._inputs = exact._inputs
        self._saved_fits = exact._saved_fits
        self._exact = exact
        self._cell = cell

    def fit(
        self, experiment: Experiment, rows: Ints, chosen: Parameters, on_draft: OnDraft | None = None
    ) -> TableModel:
        """Return the model that decides, with ranges and limits worked out without further fits where possible."""
        if experiment.costs.ranges:  # all the settled values move together, so there are no stops to lie between
            return self._exact.fit_within_ranges(experiment, rows, chosen, quality=Quality.PREVIEW)
        if experiment.limits:
            return self.searcher(experiment, rows, chosen).preview(experiment.limits, experiment.confidence)
        return self.fit_at_own_costs(experiment, rows, chosen)

    def fit_at_own_costs(
        self, experiment: Experiment, rows: Ints, chosen: Parameters, on_draft: OnDraft | None = None
    ) -> TableModel:
        """Return the model interpolated between the fits at the stops on either side of the cost."""
        if not experiment.kind.varies_smoothly:  # as a baseline's model may not
            return super().fit_at_own_costs(experiment, rows, chosen)
        below, above, fraction = _neighbouring_stops(experiment.costs, self._cell)
        encoded = self.encode(experiment, rows)
        parameters = parameters_of(experiment, chosen)
        fit = self._cached_fit(experiment, encoded)
        with quietly():
            lower = fit(experiment.model, parameters, below).estimator
            upper = fit(experiment.model, parameters, above).estimator
        model, row_costs = encoded.unfitted(experiment.model, parameters, experiment.costs)
        estimator = lower.between(upper, fraction, model.estimator.cost, encoded.rows, row_costs)
        return replace(model, estimator=estimator)

    def with_corners(self, experiment: Experiment, rows: Ints, chosen: Parameters, model: TableModel) -> TableModel:
        """Return `model` as it is, since a preview has no time for the fits at the ends of the ranges."""
        return model


def _neighbouring_stops(costs: CostSheet, cell: tuple[int, int]) -> tuple[CostSheet, CostSheet, float]:
    """Return the costs at the stops below and above the cell's value, and the fraction of the way that it lies."""
    action, actual = cell
    stops = sorted(cell_stops(costs, action, actual))
    factor = costs.cells[action][actual].factor
    index = min(max(bisect_left(stops, factor), 1), len(stops) - 1)
    low = stops[index - 1]
    high = stops[index]
    return costs.with_factor(cell, low), costs.with_factor(cell, high), (factor - low) / (high - low)
