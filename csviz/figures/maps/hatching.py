"""Hatching over the parts of a map that are far from every training row, or that a range of costs leaves open."""

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.cache import cached
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Key, Layer, Line, Region
from csviz.figures.maps.lattice import answers
from csviz.figures.maps.plane import Plane
from csviz.figures.maps.projection import Projection
from csviz.figures.maps.surface import Surface
from csviz.figures.scene import Scene

_REACH = 0.055  # how far a row's presence is felt, as a share of the data's extent
_CELLS_IN_REACH = 3
_LEAST_PRESENCE = 0.2  # a lone row's, at 1.8 reaches
_STEP, _STEPS_APART = 3, 3  # screen pixels between the places that are judged, and places between the lines
_DOUBT_STEPS_APART = 2


def far_from_data(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], list[Key]]:
    palette, is_grey = scene.palette, scene.style.greyscale
    if "far" not in scene.viewpoint.layers:
        return [], []
    # In grey, dark lines would pass for an action's texture.
    colour, width = (palette.paper, 2.0) if is_grey else (palette.ink + "48", 1.0)
    key = Key("far from data", colour if is_grey else palette.muted, hatched=True)
    return [hatching(projection, region, scene.room, colour, width * scene.style.scale)], [key]


def depends_on_ranges(scene: Scene, plane: Plane, surface: Surface) -> tuple[list[Layer], list[Key]]:
    if not scene.result.model.can_tell_doubt:
        return [], []
    palette, lattice = scene.palette, surface.lattice
    colour, width = (palette.paper, 2.0) if scene.style.greyscale else (palette.ink + "98", 1.3)
    x, y = _places(lattice.region, scene.room)
    across, up = (_weights(*pair) for pair in ((x, lattice.x), (y, lattice.y)))
    is_doubtful = up @ _doubt(plane, scene.result.model, surface) @ across.T >= 0.5
    key = Key("depends on the range", colour if scene.style.greyscale else palette.ink, hatched=True)
    return [_lines(x, y, is_doubtful, colour, width * scene.style.scale, _DOUBT_STEPS_APART)], [key]


@cached()
def hatching(projection: Projection, region: Region, room: tuple[float, float], colour: str, width: float) -> Line:
    x, y = _places(region, room)
    return _lines(x, y, _presence(projection, x, y) < _LEAST_PRESENCE, colour, width, _STEPS_APART)


@cached(maxsize=3)
def _doubt(plane: Plane, model: TableModel, surface: Surface) -> Floats:
    """1 at each node where the model would decide otherwise at some end of the ranges."""
    others = [answers(plane, corner, surface.lattice.nodes).decisions for corner in model.corners]
    return np.any(np.not_equal(others, surface.response.decisions), axis=0).reshape(surface.lattice.shape) * 1.0


def _weights(places: Floats, nodes: Floats) -> Floats:
    """For interpolating between evenly spaced nodes: (places, nodes)."""
    return np.maximum(1 - np.abs(places[:, None] - nodes) / (nodes[1] - nodes[0]), 0)


def _places(region: Region, room: tuple[float, float]) -> tuple[Floats, Floats]:
    x, y = (
        np.linspace(low, high, min(max(round(pixels / _STEP), 4), 600) + 1)
        for low, high, pixels in zip(region[::2], region[1::2], room, strict=True)
    )
    return x, y


def _lines(x: Floats, y: Floats, is_hatched: Bools, colour: str, width: float, apart: int) -> Line:
    """Rising lines, since the stripes of a belief fall."""
    rows = np.arange(-1, len(y) + 1)
    columns = np.arange(-len(y), len(x), apart)[:, None] + rows
    on_line = np.pad(is_hatched, 1)[rows + 1, columns.clip(-1, len(x)) + 1]
    line, turn = np.nonzero(on_line[:, 1:] != on_line[:, :-1])
    turn[::2] += 1  # each stretch's first place, and then its last
    pen_up = np.full((len(turn) // 2, 1), np.nan)
    across, up = (np.hstack([ends.reshape(-1, 2), pen_up]).ravel() for ends in (x[columns[line, turn]], y[rows[turn]]))
    return Line(across, up, colour, width)


def _presence(projection: Projection, x: Floats, y: Floats) -> Floats:
    """A bell round each cell that holds a row, summed at the points of a grid: (y, x)."""
    corner, cell, taken = _occupied(projection)
    across, up = (
        np.exp(-0.5 * ((((at - start) / size)[:, None] - np.arange(count)) / _CELLS_IN_REACH).clip(-12, 12) ** 2)
        for at, start, size, count in zip((x, y), corner, cell, taken.shape[::-1], strict=True)
    )
    return up @ taken @ across.T


@cached()
def _occupied(projection: Projection) -> tuple[Floats, Floats, Floats]:
    """The first cell's centre, the size of a cell, and 1 for each that holds a training row."""
    corner, cell = np.array(projection.home[::2]), np.diff(projection.home)[::2] * _REACH / _CELLS_IN_REACH
    if len(projection.columns) == 1:
        cell[1] = 1e9  # height means nothing where there is one feature
    places = np.round((projection.points[projection.training] - corner) / cell)
    places = places[(np.abs(places) < 400).all(axis=1)].astype(np.intp)
    low, high = places.min(axis=0, initial=0), places.max(axis=0, initial=0)
    taken = np.zeros((high - low + 1)[::-1])
    taken[places[:, 1] - low[1], places[:, 0] - low[0]] = 1
    return corner + low * cell, cell, taken
