"""The data's rows on a map, and rings round those of the selected cell."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.data.dataset import Recipe
from csviz.figures.elements import cell_phrase
from csviz.figures.figure import Key, Layer, Points, Region, Shape
from csviz.figures.maps.projection import Projection
from csviz.figures.scene import Scene

MOST_POINTS = 20_000
_MOST_RINGS = 2000


@dataclass(frozen=True, eq=False)
class _Cloud:
    """Some rows, laid out so that a pan need only mask them."""

    x: Floats
    y: Floats
    actual: Ints
    lots: Ints  # fixed for a row, so that the same points stay through a pan, and blind to any rhythm in the file


@dataclass(frozen=True)
class _Markers:
    colours: tuple[str, ...]
    shapes: tuple[Shape, ...]
    edge: str
    scale: float


def data_points(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], str]:
    """A layer for each class, the rarest on top, and a note if some points are left out."""
    viewpoint, palette = scene.viewpoint, scene.palette
    if viewpoint.points == "none":
        return [], ""
    rows = _drawn_rows(scene)
    area = scene.pixels[0] * scene.pixels[1] / scene.density**2
    most = min(MOST_POINTS, max(5000, round(area / 16)))  # more would only cover each other
    classes, edge = range(len(palette.costs.classes)), palette.ink if scene.style.greyscale else palette.paper
    markers = _Markers(tuple(map(palette.colour, classes)), tuple(map(palette.shape, classes)), edge, scene.style.scale)
    return _points(_cloud(projection, rows), region, most, scene.room, markers)


def shows_individual_rows(scene: Scene) -> bool:
    """Tell whether the scene's maps draw rows that a person brought, as opposed to generated ones."""
    return scene.viewpoint.points != "none" and not isinstance(scene.result.data.origin, Recipe)


def is_at_a_row(scene: Scene) -> bool:
    """Tell whether the probe and the slice were put on a row that a person brought, and so give its values."""
    viewpoint = scene.viewpoint
    return viewpoint.row is not None and viewpoint.probe_pinned and not isinstance(scene.result.data.origin, Recipe)


def rings(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], list[Key]]:
    palette, cell = scene.palette, scene.cell
    if cell is None or scene.viewpoint.points == "none" or "rings" not in scene.viewpoint.layers:
        return [], []
    counted, drawn = scene.result.outcome(scene.viewpoint.rows).rows_in(*cell), _drawn_rows(scene)
    places = projection.points[np.intersect1d(counted, drawn) if scene.result.data.fresh_rows else counted]
    places = places[_within(places[:, 0], places[:, 1], region)]
    count, (x, y) = len(places), places[spread_sample(len(places), _MOST_RINGS)].T
    size = _marker_size(scene.room, len(drawn)) + (6 if count <= 12 else 4 if count <= 60 else 2.5)
    colour = palette.accent + ("" if count <= 12 else "b8" if count <= 60 else "80")  # a crowd is fainter
    whole = len(counted) if scene.result.data.fresh_rows else count
    label = cell_phrase(scene) + (f" ({len(x):,} of {whole:,})" if len(x) < whole else "")
    layer = Points(x, y, colour, size=size * scene.style.scale, hollow=True)
    return [layer], [Key(label, palette.accent, "circle", hollow=True)]


def _drawn_rows(scene: Scene) -> Ints:
    """A large fresh sample would hide the map, so no more of it is drawn than there are training rows."""
    most = scene.result.data.own_rows
    return (
        np.arange(most) if scene.viewpoint.points == "all" else scene.result.outcome(scene.viewpoint.rows).rows[:most]
    )


@cached()
def _cloud(projection: Projection, rows: Ints) -> _Cloud:
    data = projection.data
    lots = data.row_ids[rows].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)
    x, y = np.ascontiguousarray(projection.points[rows].T)
    return _Cloud(x, y, data.y[rows], lots.astype(np.intp))


@cached()  # the very same layers come back, and so the window paints them only once
def _points(
    cloud: _Cloud, region: Region, most: int, room: tuple[float, float], markers: _Markers
) -> tuple[list[Layer], str]:
    shown, note = np.ones(len(cloud.x), dtype=bool), ""
    if len(shown) > most:
        shown = _within(cloud.x, cloud.y, region)
    if (every := -(-int(np.count_nonzero(shown)) // most)) > 1:
        shown &= cloud.lots < 2**24 // every
        note = f"About one point in {every} is drawn; zoom in for more."
    rows = np.flatnonzero(shown)
    size, actual, layers = _marker_size(room, len(rows)), cloud.actual[rows], list[Layer]()
    counts, edge = np.bincount(actual), markers.edge if size >= 4 else None
    for label in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        own, colour, shape = rows[actual == label], markers.colours[label], markers.shapes[label]
        layers.append(Points(cloud.x[own], cloud.y[own], colour, shape, size * markers.scale, edge))
    return layers, note


def _marker_size(room: tuple[float, float], count: int) -> float:
    """Smaller in a crowd and in a small plot, in steps of half a pixel."""
    side = (room[0] * room[1]) ** 0.5
    return round(2 * min(max(1.5 * (side**2 / max(count, 1)) ** 0.25, 2.5), 3 + side / 100, 8)) / 2


def _within(x: Floats, y: Floats, region: Region) -> Bools:
    return (x >= region[0]) & (x <= region[1]) & (y >= region[2]) & (y <= region[3])
