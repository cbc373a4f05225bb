"""The lasso of a map, which selects the rows inside a line that is drawn by hand, and shows the selection."""

import numpy as np
from PySide6.QtCore import QObject, QPointF, Qt

from csviz.common.arrays import Floats, spread_sample
from csviz.explain.selection import rows_inside
from csviz.figures.figure import Layer, Line, Points
from csviz.gui.plots.area import PlotArea, Point
from csviz.gui.plots.view_box import Tool
from csviz.gui.state.selection import Selection
from csviz.gui.work.renderer import Renderer

_MAX_RINGS = 2000
_RING_SIZE = 11  # in pixels


class Lasso(QObject):
    """Turns a drag with the lasso on one map into the session's selection, and shows that selection on the map."""

    def __init__(self, area: PlotArea, renderer: Renderer) -> None:
        super().__init__(area)
        self._area = area
        self._renderer = renderer
        self._session = renderer.session
        self._trace: list[Point] = []  # the outline so far, while one is being drawn
        self._stack = area.new_layer_stack()
        area.paint_functions.append(self._stack.paint)
        area.view_box.modifier_tools[Qt.KeyboardModifier.ControlModifier] = "lasso"
        area.view_box.traced.connect(self._follow_drag)
        for signal in (self._session.selection_changed, renderer.frame_ready, area.moved):
            signal.connect(self._redraw)

    @property
    def can_select(self) -> bool:
        """Whether there are rows to select. A model file holds none."""
        return self._renderer.frame is not None and not self._session.state.opened

    def _follow_drag(self, tool: Tool, position: QPointF, is_start: bool, is_end: bool) -> None:
        """Extend the outline, and at the end of the drag select the rows inside it."""
        if tool != "lasso":
            return
        if is_start:
            self._trace = []
        self._trace.append(self._area.to_data(position))
        if is_end:
            outline = np.array(self._trace)
            self._trace = []
            self._select(outline)
        self._redraw()

    def _select(self, outline: Floats) -> None:
        """Select the rows inside an outline. One round no rows clears the selection."""
        frame = self._renderer.frame
        if frame is None or not self.can_select:
            return
        points = frame.plane.points
        rows = rows_inside(points, outline)
        if len(rows):
            self._session.select(Selection(frame.scene.result.experiment.data, rows, outline, points))
        else:
            self._session.select(None)
            self._session.announce("There are no rows inside that line.")

    def _redraw(self) -> None:
        """Show the outline. Once the map has other axes, ring the selected rows instead."""
        selection = self._session.selection
        frame = self._renderer.frame
        layers: list[Layer] = []
        if self._trace:
            layers = [self._closed_line(np.array(self._trace))]
        elif selection is not None and frame is not None:
            points = frame.plane.points
            if points is selection.points or np.array_equal(points, selection.points, equal_nan=True):
                layers = [self._closed_line(selection.outline)]
            else:
                layers = [self._rings(points[np.intersect1d(selection.rows, frame.scene.outcome.rows)])]
        self._stack.show_layers(layers)

    def _closed_line(self, outline: Floats) -> Line:
        """Return the line through vertices of shape (n_vertices, 2), and back to the first."""
        palette = self._session.palette
        x, y = np.vstack([outline, outline[:1]]).T
        return Line(x, y, palette.accent, 1.8 * palette.style.scale, "dashed", halo=palette.paper)

    def _rings(self, points: Floats) -> Points:
        """Return rings round points of shape (n_points, 2), or round a sample if there are many."""
        palette = self._session.palette
        x, y = points[spread_sample(len(points), _MAX_RINGS)].T
        return Points(x, y, palette.ink, size=_RING_SIZE * palette.style.scale, hollow=True)
