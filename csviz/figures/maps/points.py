"""These functions draw the data's rows on a map, and rings round the rows that the selected cell counts."""

import math
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.cache import cached
from csviz.data.dataset import Recipe
from csviz.figures.elements import cell_phrase
from csviz.figures.figure import Key, Layer, Points, Region, Shape
from csviz.figures.maps.projection import Projection
from csviz.figures.scene import Scene

MAX_POINTS = 20_000

_MIN_POINT_BUDGET = 5000
_PIXELS_PER_POINT = 16  # more points than one in this area would only cover each other
_MAX_RINGS = 2000
_MIN_OUTLINED_SIZE = 4
_HASH_BITS = 24
_HASH_MULTIPLIER = 0x9E3779B97F4A7C15  # for Fibonacci hashing


@dataclass(frozen=True, eq=False)
class _PointCloud:
    """The rows that may be drawn, laid out so that a pan only has to mask them. All arrays have shape (n_rows,)."""

    x: Floats
    y: Floats
    classes: Ints
    # Points are thinned by a hash of the row's id. So the same ones stay through a pan, and a periodic order in the
    # file does not bias the sample.
    hashes: Ints


@dataclass(frozen=True)
class _MarkerStyle:
    """The look of each class's markers, as a value that can be part of a cache key."""

    colours: tuple[str, ...]
    shapes: tuple[Shape, ...]
    edge: str
    scale: float


def data_points(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], str]:
    """Return a layer of points for each class, with the rarest on top, and a note if some points are left out."""
    if scene.viewpoint.points == "none":
        return [], ""
    palette = scene.palette
    area = scene.pixels[0] * scene.pixels[1] / scene.density**2
    max_points = min(MAX_POINTS, max(_MIN_POINT_BUDGET, round(area / _PIXELS_PER_POINT)))
    classes = range(len(palette.costs.classes))
    markers = _MarkerStyle(
        colours=tuple(palette.class_colour(label) for label in classes),
        shapes=tuple(palette.class_shape(label) for label in classes),
        edge=palette.ink if scene.style.greyscale else palette.paper,
        scale=scene.style.scale,
    )
    cloud = _point_cloud(projection, _drawn_rows(scene))
    return _point_layers(cloud, region, max_points, scene.plot_size, markers)


def shows_individual_rows(scene: Scene) -> bool:
    """Tell whether the scene's maps draw rows of the user's own data, as opposed to generated rows."""
    return scene.viewpoint.points != "none" and not isinstance(scene.result.data.origin, Recipe)


def is_at_a_row(scene: Scene) -> bool:
    """Tell whether the probe and the slice are on a row of the user's own data, and so reveal its values."""
    viewpoint = scene.viewpoint
    return viewpoint.row is not None and viewpoint.probe_pinned and not isinstance(scene.result.data.origin, Recipe)


def rings(scene: Scene, projection: Projection, region: Region) -> tuple[list[Layer], list[Key]]:
    """Return rings round the rows that the selected cell counts, and their legend entry, if that layer is on."""
    cell = scene.cell
    if cell is None or scene.viewpoint.points == "none" or "rings" not in scene.viewpoint.layers:
        return [], []
    palette = scene.palette
    has_fresh_rows = scene.result.data.fresh_rows
    cell_rows = scene.result.outcome(scene.viewpoint.rows).rows_in(*cell)
    drawn_rows = _drawn_rows(scene)
    points = projection.points[np.intersect1d(cell_rows, drawn_rows) if has_fresh_rows else cell_rows]
    points = points[_is_in_region(points[:, 0], points[:, 1], region)]
    n_visible = len(points)
    x, y = points[spread_sample(n_visible, _MAX_RINGS)].T

    gap, alpha = _ring_style(n_visible)
    size = _marker_size(scene.plot_size, len(drawn_rows)) + gap
    layer = Points(x, y, palette.accent + alpha, size=size * scene.style.scale, hollow=True)

    label = cell_phrase(scene)
    n_total = len(cell_rows) if has_fresh_rows else n_visible
    if len(x) < n_total:
        label += f" ({len(x):,} of {n_total:,})"
    return [layer], [Key(label, palette.accent, "circle", hollow=True)]


def _ring_style(n_rings: int) -> tuple[float, str]:
    """Return how much larger a ring is than its point, and its alpha in hex. Many rings are smaller and fainter."""
    if n_rings <= 12:
        return 6, ""
    if n_rings <= 60:
        return 4, "b8"
    return 2.5, "80"


def _drawn_rows(scene: Scene) -> Ints:
    """Return the indices of the rows to draw.

    A large sample of fresh test rows would hide the map, so no more of them are drawn than there are training rows.
    """
    max_rows = scene.result.data.own_rows
    if scene.viewpoint.points == "all":
        return np.arange(max_rows)
    return scene.result.outcome(scene.viewpoint.rows).rows[:max_rows]


@cached()
def _point_cloud(projection: Projection, rows: Ints) -> _PointCloud:
    """Gather the coordinates, the classes and the hashes of these rows."""
    data = projection.data
    hashes = (data.row_ids[rows].astype(np.uint64) * np.uint64(_HASH_MULTIPLIER)) >> np.uint64(64 - _HASH_BITS)
    x, y = np.ascontiguousarray(projection.points[rows].T)
    return _PointCloud(x, y, data.y[rows], hashes.astype(np.intp))


@cached()  # the same layer objects come back, so the window paints them only once
def _point_layers(
    cloud: _PointCloud, region: Region, max_points: int, plot_size: tuple[float, float], markers: _MarkerStyle
) -> tuple[list[Layer], str]:
    """Thin the cloud to about `max_points` in the region, and return what `data_points` does."""
    is_shown = np.ones(len(cloud.x), dtype=bool)
    if len(is_shown) > max_points:
        is_shown = _is_in_region(cloud.x, cloud.y, region)
    note = ""
    thinning = math.ceil(np.count_nonzero(is_shown) / max_points)
    if thinning > 1:
        is_shown &= cloud.hashes < 2**_HASH_BITS // thinning
        note = f"About one point in {thinning} is drawn; zoom in for more."

    rows = np.flatnonzero(is_shown)
    size = _marker_size(plot_size, len(rows))
    edge = markers.edge if size >= _MIN_OUTLINED_SIZE else None
    classes = cloud.classes[rows]
    counts = np.bincount(classes)
    commonest_first = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    layers: list[Layer] = []
    for label in commonest_first.tolist():
        members = rows[classes == label]
        layers.append(
            Points(
                cloud.x[members],
                cloud.y[members],
                markers.colours[label],
                markers.shapes[label],
                size=size * markers.scale,
                edge=edge,
            )
        )
    return layers, note


def _marker_size(plot_size: tuple[float, float], n_points: int) -> float:
    """Return a marker size, in steps of half a pixel. It is smaller for many points and in a small plot."""
    side = (plot_size[0] * plot_size[1]) ** 0.5
    area_per_point = side**2 / max(n_points, 1)
    size = max(1.5 * area_per_point**0.25, 2.5)
    max_size = min(3 + side / 100, 8)
    return round(2 * min(size, max_size)) / 2


def _is_in_region(x: Floats, y: Floats, region: Region) -> Bools:
    """Return a mask of the points that lie in the region."""
    left, right, bottom, top = region
    return (x >= left) & (x <= right) & (y >= bottom) & (y <= top)
