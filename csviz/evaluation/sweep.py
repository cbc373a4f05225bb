"""How the outcome changes as one cost does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.progress import quietly
from csviz.costs.outcome import Outcome
from csviz.costs.presets import cell_span, cell_stops
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part
from csviz.experiment.run import run
from csviz.experiment.stages import Stages


@dataclass(frozen=True, eq=False)
class SweepPoint:
    factor: float  # the cell's cost, or its multiple of a column
    confusion: Floats  # [action, actual]
    workload: Floats
    mean_cost: float  # priced at this point's own costs
    converged: bool
    mistakes: float  # the share that is called another class, weighted as `workload` is

    @classmethod
    def of(cls, factor: float, outcome: Outcome, converged: bool) -> "SweepPoint":
        """Summarise the outcome at one value of the swept cost."""
        confusion = np.asarray(outcome.confusion, dtype=float)
        mistakes = float(np.average(outcome.is_mistake, weights=outcome.weights))
        return cls(factor, confusion, outcome.workload, outcome.mean_cost, converged, mistakes)


@dataclass(frozen=True, eq=False)
class Sweep:
    cell: tuple[int, int]  # (action, actual)
    part: Part
    span: tuple[float, float]
    points: tuple[SweepPoint, ...] = ()  # by rising factor
    finished: bool = False


def sweep_key(experiment: Experiment, cell: tuple[int, int], part: Part) -> object:
    """Equal for requests that have the same sweep. Moving the swept cell within its span changes nothing."""
    blank = experiment.costs.with_factor(cell, 0)
    tuning = (experiment.tuning_costs or experiment.costs) if experiment.open_settings else None
    rest = replace(experiment, costs=blank, colours={}, tuning_costs=tuning)
    return rest, cell, part, cell_span(experiment.costs, *cell)


def sweep(
    experiment: Experiment, cell: tuple[int, int], part: Part, stages: Stages | None = None, *, isolate: bool = False
) -> Iterator[Sweep]:
    """The sweep as it grows, one full run a point."""
    span, stops = cell_span(experiment.costs, *cell), cell_stops(experiment.costs, *cell)
    stages = stages or Stages()
    points: list[SweepPoint] = []
    for factor in stops:
        with quietly():
            result = run(experiment.with_costs(experiment.costs.with_factor(cell, factor)), stages, isolate=isolate)
        points.append(SweepPoint.of(factor, result.outcome(part), result.converged))
        ordered = tuple(sorted(points, key=lambda point: point.factor))
        yield Sweep(cell, result.part(part), span, ordered, finished=len(points) == len(stops))
