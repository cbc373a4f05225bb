"""These functions draw a surface's contours, and write its values on them and on its plateaus.

A label goes where it covers the fewest points, no other label, and if it can neither the cross-section's line nor the
probe. Positions here are in pixels from the plot's bottom left corner, unless they are said to be in plot coordinates.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.figures.figure import Layer, Line, Region, Text
from csviz.figures.maps.lattice import Lattice, depth_inside
from csviz.figures.maps.outlines import contour_vertices
from csviz.figures.maps.points import MAX_POINTS
from csviz.figures.maps.probe import probe_at
from csviz.figures.maps.projection import Projection
from csviz.figures.maps.section_line import section_line
from csviz.figures.scene import Scene

_LABEL_SCALE = 0.85
_LINE_ALPHA = "70"
_BACKING_ALPHA = "d8"
_MAX_LABELS_PER_LEVEL = 3
_MAX_CANDIDATES = 80  # the places that are tried for one label
_MAX_PLATEAU_DEPTH = 3  # in nodes; a label that lies this far inside a plateau is clear of its edges
_POINTS_ON_A_LINE = 100
_CROSSED_OUT_PENALTY = 10.0  # more than any crowd of points gives
# The next six are in screen pixels.
_LETTER_WIDTH = 7.0
_LINE_HEIGHT = 15.0
_LABEL_GAP = 10.0
_MARK_RADIUS = 6.0  # how far the probe's cross or the line's handles reach into the gap round a label
_BIN_SIDE = 12
_MIN_CONTOUR_GAP = 3  # contours that would lie closer than this are left out, as they would only thicken the boundary


class Annotator:
    """Collects the contours and the labels of one map, and keeps the labels apart."""

    def __init__(self, scene: Scene, projection: Projection, lattice: Lattice) -> None:
        self.lines: list[Layer] = []
        self.labels: list[Layer] = []
        self._scene = scene
        self._lattice = lattice
        self._size = np.array(scene.plot_size)
        self._cell_size = self._size * lattice.step / (lattice.width, lattice.height)
        self._crowding = _crowding(projection, lattice.region, scene.plot_size)
        self._has_points = scene.viewpoint.points != "none"
        self._label_boxes: list[tuple[Floats, Floats]] = []  # the centre and the size of each label so far

    def add_contours(self, values: Floats, levels: Sequence[tuple[float, str]], max_change: float) -> None:
        """Add a labelled contour of `values`, shape (n_nodes,), at each pair of a level and its label.

        Where the values change by more than `max_change` in a few pixels, the surface is a cliff and gets none. In
        a drag the contours have no labels, which would jump about from frame to frame.
        """
        grid = values.reshape(self._lattice.shape)
        low = values.min()
        high = values.max()
        pieces = []
        for level, label in levels:
            if not low < level < high:
                continue
            vertices = contour_vertices(grid, level)
            vertices[self._slopes(grid, vertices) * _MIN_CONTOUR_GAP > max_change] = np.nan
            pieces += [vertices, np.full((1, 2), np.nan)]
            if self._scene.quality is not Quality.PREVIEW:
                self._label_contour(label, vertices * self._cell_size)
        if pieces:
            x, y = self._in_plot_coordinates(np.concatenate(pieces) * self._cell_size).T
            self.lines.append(Line(x, y, self._scene.palette.ink + _LINE_ALPHA, width=self._scene.style.scale))

    def add_plateaus(self, plateaus: Mapping[str, Bools]) -> None:
        """Write each label well inside its plateau, which is a mask of the nodes, shape (n_nodes,)."""
        for label, mask in plateaus.items():
            depth = depth_inside(mask.reshape(self._lattice.shape), _MAX_PLATEAU_DEPTH)
            if depth.any():
                rows, columns = np.nonzero(depth == depth.max())
                self._add_label(label, np.column_stack([columns, rows]) * self._cell_size)

    def _label_contour(self, label: str, vertices: Floats) -> None:
        """Label a contour, shape (n_vertices, 2) with NaN between its lines. A long one gets several labels."""
        length = np.nansum(np.hypot(*np.diff(vertices, axis=0).T))
        n_labels = int(np.clip(length / self._size.sum(), 1, _MAX_LABELS_PER_LEVEL))
        candidates = vertices[np.isfinite(vertices[:, 0])]
        for _ in range(n_labels):
            centre = self._add_label(label, candidates)
            if centre is None:
                return
            candidates = candidates[np.hypot(*(candidates - centre).T) > self._size.mean() / 3]

    def _slopes(self, grid: Floats, vertices: Floats) -> Floats:
        """Return the change in value for each pixel, at vertices given as (column, row), shape (n_vertices, 2)."""
        n_rows, n_columns = grid.shape
        cells = np.fmin(vertices, (n_columns - 2, n_rows - 2))  # this also gives each NaN a cell
        columns, rows = cells.astype(np.intp).T
        corner = grid[rows, columns]
        cell_width, cell_height = self._cell_size
        across = (grid[rows, columns + 1] - corner) / cell_width
        up = (grid[rows + 1, columns] - corner) / cell_height
        return np.hypot(across, up)

    def _add_label(self, label: str, candidates: Floats) -> Floats | None:
        """Write a label at the best of some positions, shape (n_candidates, 2), and return it, if any has room."""
        lines = label.splitlines()
        size = np.array([_LETTER_WIDTH * max(map(len, lines)), _LINE_HEIGHT * len(lines)]) + _LABEL_GAP
        candidates = candidates[spread_sample(len(candidates), _MAX_CANDIDATES)]
        offsets = np.abs(candidates - self._size / 2)
        fits = (offsets < (self._size - size) / 2).all(axis=1)
        for other_centre, other_size in self._label_boxes:
            fits &= (np.abs(candidates - other_centre) > (size + other_size) / 2).any(axis=1)
        if not fits.any():
            return None

        # Of the places that are equally clear of points, that nearest the middle of the plot is best.
        candidates = candidates[fits]
        penalties = np.hypot(*(offsets[fits] / self._size).T)
        if self._has_points:
            columns, rows = (candidates // _BIN_SIDE).astype(np.intp).T
            penalties += self._crowding[rows, columns]
        is_over_mark = (np.abs(candidates[:, None] - self._marks) < size / 2 + _MARK_RADIUS).all(axis=2)
        penalties += _CROSSED_OUT_PENALTY * is_over_mark.any(axis=1)
        centre = candidates[penalties.argmin()]
        self._label_boxes.append((centre, size))
        x, y = self._in_plot_coordinates(centre).tolist()
        palette = self._scene.palette
        self.labels.append(Text(x, y, label, palette.ink, scale=_LABEL_SCALE, backing=palette.paper + _BACKING_ALPHA))
        return centre

    @cached_property
    def _marks(self) -> Floats:
        """The positions of what the window draws over the labels, shape (n_marks, 2)."""
        scene = self._scene
        points = np.zeros((0, 2))
        if scene.viewpoint.shows_section:
            start, end = np.reshape(section_line(scene), (2, 2))
            points = np.linspace(start, end, _POINTS_ON_A_LINE)
        elif not scene.on_paper and scene.quality is not Quality.PREVIEW:
            points = np.array([probe_at(scene).point])
        left, right, bottom, top = self._lattice.region
        return (points - (left, bottom)) / (right - left, top - bottom) * self._size

    def _in_plot_coordinates(self, positions: Floats) -> Floats:
        """Convert positions of shape (..., 2) from pixels."""
        left, right, bottom, top = self._lattice.region
        return (left, bottom) + positions / self._size * (right - left, top - bottom)


@cached()
def _crowding(projection: Projection, region: Region, plot_size: tuple[float, float]) -> Floats:
    """Return how crowded with points a label would be in each square bin of the plot, shape (n_rows, n_columns)."""
    left, right, bottom, top = region
    width, height = plot_size
    x_edges = left + np.arange(0, width + 2 * _BIN_SIDE, _BIN_SIDE) / width * (right - left)
    y_edges = bottom + np.arange(0, height + 2 * _BIN_SIDE, _BIN_SIDE) / height * (top - bottom)
    n_rows = projection.data.own_rows
    x, y = projection.points[spread_sample(n_rows, MAX_POINTS)].T
    counts, _, _ = np.histogram2d(y, x, (y_edges, x_edges))
    # A label covers about three rows of five bins.
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(counts, ((1, 1), (2, 2))), (3, 5))
    return 0.2 * np.log1p(windows.sum(axis=(2, 3)))
