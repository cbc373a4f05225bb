"""The trade-off frontier: what the rule costs as one limit tightens, on held-out training rows and never test rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from csviz.common.progress import quietly
from csviz.constraints.limit import PRECISION, Limit, Place
from csviz.constraints.limit_search import LimitSearch

# How far each value lies from the tightest limit that can be certified to the first that does not bind. The coarse
# steps come first, and they are closer together at the tight end, where the cost climbs.
_FRACTIONS = (1.0, 0.0, 0.5, 0.25, 0.75, 0.125, 0.375, 0.625, 0.875, 0.0625, 0.1875, 0.03)


@dataclass(frozen=True, eq=False)
class Frontier:
    """The points of one limit's frontier that have been computed so far."""

    limit: Limit  # its own value is of no account
    rows: int  # the number of held-out training rows
    free_from: float  # the value from which the limit does not bind
    points: tuple[tuple[float, float | None], ...] = ()  # rising values, each with its cost per row, or None if unmet
    finished: bool = False


def selected_limit(limit_places: Iterable[Place], cell: tuple[int, int] | None) -> int | None:
    """Return the index of the limit whose frontier is shown, or None if there are no limits.

    It is the limit on the selected `cell` of the confusion matrix, or on its column or its row, or else the newest.
    """
    places = list(limit_places)
    if cell:
        action, actual = cell
        for place in (cell, (None, actual), (action, None), (action, PRECISION)):
            if place in places:
                return places.index(place)
    return len(places) - 1 if places else None


def trace_frontier(search: LimitSearch, index: int, n_rows: int) -> Iterator[Frontier]:
    """Yield the frontier of the limit at `index` after each new point. `n_rows` is the number of held-out rows."""
    with quietly():
        tightest = search.tightest(index)
        loosest = search.non_binding_from(index)
    frontier = Frontier(search.limits[index], n_rows, free_from=loosest)
    points = []
    for fraction in _FRACTIONS:
        value = (1 - fraction) * tightest + fraction * loosest
        with quietly():
            points.append((value, search.cost_at(index, value)))
        points.sort(key=lambda point: point[0])
        yield replace(frontier, points=tuple(points), finished=len(points) == len(_FRACTIONS))
