"""Previews for dragging a cost or an assumption, whose model is interpolated between true fits.

The true fits are at a few fixed values, called stops, and each is made when it is first needed. A cost's stops are
those of its sweep, and an assumption's are round numbers.
"""

import math
from bisect import bisect_left
from contextlib import suppress
from dataclasses import replace

from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.common.progress import quietly
from csviz.common.quality import Quality
from csviz.costs.presets import cell_stops
from csviz.costs.sheet import CostSheet, Place, Subject
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run, wants_draft
from csviz.experiment.stages import OnDraft, Parameters, Stages, parameters_of
from csviz.experiment.table_model import TableModel

_ROUND_STOPS = (0.7, 1, 1.5, 2, 3, 5, 7, 10, 15)  # times the power of ten that is just below an assumption's size


def dragged_subject(before: CostSheet, now: CostSheet, selected: Place | None) -> Subject | None:
    """Return what a drag has moved: an assumption, or else the `selected` cell. Return None if no cost has changed."""
    if before == now:
        return None
    moved = [assumption.name for assumption in now.assumptions if assumption not in before.assumptions]
    return moved[0] if moved and before.cells == now.cells else selected


def can_interpolate(experiment: Experiment, subject: Subject, stages: Stages) -> bool:
    """Return whether to interpolate while a cost or an assumption is dragged.

    The model must vary smoothly with its costs. On large data the true fits must also be there already, since until
    then a draft is quicker.
    """
    if not experiment.kind.varies_smoothly:
        return False
    if not isinstance(subject, str) and not wants_draft(experiment):
        return True
    try:
        below, above, _ = _neighbouring_stops(experiment.costs, subject)
    except InputError:  # a formula has no value at a stop
        return False
    if not wants_draft(experiment):
        return True
    pairs = stages.split(experiment)
    if len(pairs) > 1:
        return False
    train_rows, _ = pairs[0]
    return all(stages.has_fit(experiment.with_costs(costs), train_rows) for costs in (below, above))


def fit_stops(experiment: Experiment, cell: Place, stages: Stages) -> None:
    """Make the true fits along a cost ahead of time, so that no frame of a drag has to wait for one."""
    pairs = stages.split(experiment)
    if not experiment.kind.varies_smoothly or experiment.costs.ranges or len(pairs) > 1:
        return
    train_rows, _ = pairs[0]
    with quietly(), suppress(InputError):
        for factor in cell_stops(experiment.costs, *cell):
            at_stop = experiment.with_costs(experiment.costs.with_factor(cell, factor))
            stages.fit_at_own_costs(at_stop, train_rows, stages.choose(at_stop, train_rows))


def run_interpolated(experiment: Experiment, subject: Subject, stages: Stages) -> Result:
    """Run the experiment with a model that is interpolated along `subject`, and return the preview."""
    result = run(experiment, _InterpolatingStages(stages, subject))
    return replace(result, quality=Quality.PREVIEW)


class _InterpolatingStages(Stages):
    """A pipeline that shares the cache of `exact`, and trains only at the stops of one cost or assumption."""

    def __init__(self, exact: Stages, subject: Subject) -> None:
        self._inputs = exact._inputs
        self._saved_fits = exact._saved_fits
        self._exact = exact
        self._subject = subject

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
        below, above, fraction = _neighbouring_stops(experiment.costs, self._subject)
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


def _neighbouring_stops(costs: CostSheet, subject: Subject) -> tuple[CostSheet, CostSheet, float]:
    """Return the costs at the stops below and above the subject's value, and the fraction of the way that it lies."""
    if isinstance(subject, str):
        value = costs.assumption(subject).value
        low, high, fraction = _bracket(_round_stops(value), value)
        return costs.assuming({subject: low}), costs.assuming({subject: high}), fraction
    action, actual = subject
    low, high, fraction = _bracket(cell_stops(costs, action, actual), costs.cells[action][actual].factor)
    return costs.with_factor(subject, low), costs.with_factor(subject, high), fraction


def _bracket(stops: list[float], value: float) -> tuple[float, float, float]:
    """Return the two stops between which a value lies, and the fraction of the way from the lower that it is."""
    stops = sorted(stops)
    index = min(max(bisect_left(stops, value), 1), len(stops) - 1)
    low = stops[index - 1]
    high = stops[index]
    return low, high, (value - low) / (high - low)


def _round_stops(value: float) -> list[float]:
    """Return round numbers on both sides of a value. Every value between two of them gets the same two."""
    if value == 0:
        return [0.0, 1.0]
    exponent = math.floor(math.log10(abs(value)))
    return [math.copysign(float(f"{stop}e{exponent}"), value) for stop in _ROUND_STOPS]
