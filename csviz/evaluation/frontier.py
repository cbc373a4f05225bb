"""The frontier: what the rule costs as one limit tightens. It is on held-out training rows, never test rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from csviz.common.progress import quietly
from csviz.constraints.limit import Limit
from csviz.constraints.limit_search import LimitSearch
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result

# How far each value lies from the tightest limit that can be promised to the one that is free. The coarse stops come
# first, and they are closer at the tight end, where the cost climbs.
_STOPS = (1.0, 0.0, 0.5, 0.25, 0.75, 0.125, 0.375, 0.625, 0.875, 0.0625, 0.1875, 0.03)


@dataclass(frozen=True, eq=False)
class Frontier:
    limit: Limit  # with whatever value
    rows: int  # held-out training rows
    free_from: float  # a looser limit changes nothing
    points: tuple[tuple[float, float | None], ...] = ()  # rising values, each with its cost a row, or None if unmet
    finished: bool = False


def selected_limit(experiment: Experiment, cell: tuple[int, int] | None) -> int | None:
    """The limit on the selected cell, or else on its column or its row, or else the newest."""
    places = list(experiment.limits_by_place)
    wanted = [cell, (None, cell[1]), (cell[0], None)] if cell else []
    return next((places.index(place) for place in wanted if place in places), len(places) - 1 if places else None)


def frontier_key(experiment: Experiment, cell: tuple[int, int] | None) -> object:
    """Equal for requests that have the same frontier."""
    if (number := selected_limit(experiment, cell)) is None:
        return None
    limits = tuple(replace(limit, at_most=1) if at == number else limit for at, limit in enumerate(experiment.limits))
    return number, replace(experiment, limits=limits, colours={})


def frontier(result: Result, cell: tuple[int, int] | None) -> Iterator[Frontier]:
    """The frontier as it grows. There is none without a limit."""
    experiment, stages = result.experiment, result.stages
    if (number := selected_limit(experiment, cell)) is None:
        return
    costs, rows = experiment.costs, result.train.rows
    settled = costs.settled(result.model.acted_on or costs.ends.mean(axis=0)) if costs.ranges else costs
    with quietly():
        searcher = stages.searcher(replace(experiment, costs=settled), rows, stages.choose(experiment, rows))
        search = LimitSearch(searcher.held_out, experiment.limits, experiment.confidence)
        tightest = search.tightest(number)
        free_from = max(search.free_from(number), tightest)
    grown = Frontier(experiment.limits[number], result.model.finding.rows, free_from)
    for done, stop in enumerate(_STOPS, 1):
        with quietly():
            value = (1 - stop) * tightest + stop * free_from
            point = (value, search.cost_under(number, value))
        points = tuple(sorted((*grown.points, point), key=lambda point: point[0]))
        yield (grown := replace(grown, points=points, finished=done == len(_STOPS)))
