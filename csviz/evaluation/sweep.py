"""A sensitivity analysis: how the outcome changes as one cell of the cost matrix is swept over a range of values."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.progress import quietly
from csviz.constraints.finding import UnmetLimits
from csviz.costs.outcome import Outcome
from csviz.costs.presets import cell_span, cell_stops
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part
from csviz.experiment.run import run
from csviz.experiment.stages import Stages


@dataclass(frozen=True, eq=False)
class SweepPoint:
    """The outcome of training and testing at one value of the swept cost."""

    factor: float  # the cell's cost, or its multiple of a column
    confusion: Floats  # [action, actual]
    workload: Floats  # (actions,): the share of the rows that gets each action
    mean_cost: float  # priced at this point's own costs
    converged: bool
    mistakes: float  # the share that gets another class's action, weighted as `workload` is

    @classmethod
    def of(cls, factor: float, outcome: Outcome, converged: bool) -> "SweepPoint":
        """Summarise the outcome at one value of the swept cost."""
        confusion = np.asarray(outcome.confusion, dtype=float)
        mistakes = float(np.average(outcome.is_mistake, weights=outcome.weights))
        return cls(factor, confusion, outcome.workload, outcome.mean_cost, converged, mistakes)


@dataclass(frozen=True, eq=False)
class Sweep:
    """The points of a sweep that have been computed so far."""

    cell: tuple[int, int]  # (action, actual)
    part: Part
    span: tuple[float, float]  # the lowest and the highest factor
    points: tuple[SweepPoint, ...] = ()  # by rising factor
    finished: bool = False


def sweep_key(experiment: Experiment, cell: tuple[int, int], part: Part) -> object:
    """Return a key that is equal for requests with the same sweep. Moving the swept cell within its span keeps it."""
    other_costs = experiment.costs.with_factor(cell, 0)
    tuning_costs = None
    if experiment.settings_to_tune:
        tuning_costs = experiment.tuning_costs or experiment.costs
    fixed_part = replace(experiment, costs=other_costs, colours={}, tuning_costs=tuning_costs)
    return fixed_part, cell, part, cell_span(experiment.costs, *cell)


def sweep(
    experiment: Experiment, cell: tuple[int, int], part: Part, stages: Stages | None = None, *, isolate: bool = False
) -> Iterator[Sweep]:
    """Yield the sweep after each new point. Every point takes a full run; for `isolate`, see `run`.

    A value of the cost at which the limits cannot be kept has no point.
    """
    span = cell_span(experiment.costs, *cell)
    factors = cell_stops(experiment.costs, *cell)
    stages = stages or Stages()
    points: list[SweepPoint] = []
    for n_done, factor in enumerate(factors, start=1):
        with suppress(UnmetLimits), quietly():
            result = run(experiment.with_costs(experiment.costs.with_factor(cell, factor)), stages, isolate=isolate)
            points.append(SweepPoint.of(factor, result.outcome(part), result.converged))
            part = result.part(part)
        ordered = tuple(sorted(points, key=lambda point: point.factor))
        yield Sweep(cell, part, span, ordered, finished=n_done == len(factors))
