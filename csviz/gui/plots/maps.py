"""The live plots of the data's plane, which share one region and can be probed, painted on and cut across.

`LayerMenu` switches what they show.
"""

import sys
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from csviz.common.arrays import Floats
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.figures.maps.section_line import Segment
from csviz.figures.scene import LAYERS
from csviz.gui.plots.area import Point, is_drawable
from csviz.gui.plots.handles import SectionLine
from csviz.gui.plots.lasso import Lasso
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.marks import pen
from csviz.gui.plots.navigation import ARROWS, KEY_STEP
from csviz.gui.plots.view_box import Tool
from csviz.gui.widgets.controls import tool
from csviz.gui.work.renderer import Renderer

_CLICK_RADIUS = 8  # the pixels within which a click is on a point
_CROSS_RADIUS = 10  # of the probe's cross, in pixels
_CANVAS_MARGIN = 4  # how far the blank canvas reaches beyond its region, in multiples of the region's size
_LASSO_KEY = "⌘" if sys.platform == "darwin" else "Ctrl"
_KEYBOARD_HELP = "Arrows move the probe, Shift+arrows pan, + and − zoom, Home fits the data, Enter clicks"


class MapPlot(LivePlot):
    """Shows a view of the data's plane. All maps share one region and one probe, which are in the `Viewpoint`.

    The probe is the point whose decision is explained. It follows the pointer until a click pins it.
    """

    stroked = Signal(object, bool, bool)  # a point of a brush stroke, whether it is the first, and whether the last
    section_moved = Signal(object)  # the `Segment` of the cross-section, at every move of a drag

    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False) -> None:
        super().__init__(name, renderer, optional=optional, captioned=False, is_map=True)
        self.preview = self.area.new_layer_stack()  # painted points that no result holds yet
        self._brush_radius: float | None = None  # while there is a brush, the left button paints and the others pan
        self._is_probed_by_keys = False
        self._has_section = False
        self._cursor_rect = QRect()  # round the probe's cross or the brush's ring, and null if neither is shown
        self._section: SectionLine | None = None  # made when it is first shown
        self._drag_start: Point = (0, 0)  # of the last drag with a tool
        self._lasso = Lasso(self.area, renderer)
        self.area.paint_functions += [self.preview.paint, self._paint_cursor]
        self.setAccessibleDescription(_KEYBOARD_HELP)
        self._connect_map()
        self._follow_viewpoint()

    def _connect_map(self) -> None:
        """Connect the mouse to the viewpoint, and the viewpoint to the region and the cursor."""
        self.area.moved.connect(self._update_cursor)
        self.area.view_box.traced.connect(self._follow_tool)
        self.hovered.connect(self._hover)
        self.clicked.connect(self._click)
        self._session.viewpoint_changed.connect(self._follow_viewpoint)
        self._renderer.frame_ready.connect(self._update_cursor)

    @property
    def shown_region(self) -> Region:
        """The region between the axes, which at equal scales may be larger than the viewpoint's."""
        return self.area.mapping.region

    def placeholder_figure(self) -> Figure:
        """Return an empty canvas to paint on, if the viewpoint has a region for it."""
        region = self._session.viewpoint.region
        if region is None:
            return super().placeholder_figure()
        left, right, bottom, top = region
        experiment = self._session.experiment
        palette = self._session.palette
        x_name, y_name = (*experiment.features, "")[:2]
        x_margin = _CANVAS_MARGIN * (right - left)
        y_margin = _CANVAS_MARGIN * (top - bottom)
        background = Boxes(
            [(left - x_margin, right + x_margin, bottom - y_margin, top + y_margin)], [palette.shade(0.1)]
        )
        message = "" if len(experiment.data) else "Drag here to paint points"
        hint = Text((left + right) / 2, (bottom + top) / 2, message, palette.muted)
        layers: list[Layer] = [background, hint]
        return Figure("", Axis(x_name, (left, right)), Axis(y_name, (bottom, top)), layers, equal_scales=True)

    def menu(self) -> QMenu:
        """Return a new context menu, which also has the lasso and switches the layers."""
        menu = super().menu()
        menu.addSeparator()
        if self._lasso.can_select:
            menu.addAction(f"Select rows with a lasso\t{_LASSO_KEY}+drag", partial(self.use_tool, "lasso"))
        menu.addMenu(LayerMenu(self._renderer, menu))
        return menu

    def legend_tools(self) -> list[QWidget]:
        """Return a new button that switches the layers."""
        return [layer_button(self._renderer)]

    def choose_region(self, region: Region | None) -> None:
        """Set the region of every map."""
        self._session.change_view(region=region)

    def _follow_axes(self, figure: Figure) -> None:
        """Keep the region whatever the axes are, because it is the viewpoint's."""

    def use_tool(self, name: Tool) -> None:
        """Have the next drag use a tool: "zoom", "lasso", or "section" to draw a new line for the cross-section."""
        self.navigation.use_tool(name)

    def set_brush(self, radius: float | None) -> None:
        """Paint with a brush of this radius in pixels, or with None go back to probing."""
        self._brush_radius = radius
        self.navigation.set_usual_tool("pan" if radius is None else "brush")
        self._update_cursor()

    def show_section(self, segment: Segment | None) -> None:
        """Show the line of the cross-section, or with None hide it."""
        self._has_section = segment is not None
        self._update_cursor()
        if segment is not None and self._section is None:
            self._section = SectionLine(self.area.view_box)
            self._section.dragged.connect(self.section_moved)
        if self._section is None:
            return
        if segment is None:
            self._section.hide()
        else:
            self._section.show_segment(segment, self._session.palette)
        self.area.repaint_box()

    def distances(self, points: Floats, origin: Point) -> Floats:
        """Return the distances in pixels from `origin` to points of shape (n_points, 2), with infinity for NaN."""
        x, y = self.area.mapping.to_pixels(*points.T)
        origin_x, origin_y = self.area.mapping.to_pixels(*origin)
        return np.nan_to_num(np.hypot(x - origin_x, y - origin_y), nan=np.inf)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Do from the keyboard what the mouse does."""
        key = Qt.Key(event.key())
        left, right, bottom, top = self.shown_region
        probe = self._probe() or ((left + right) / 2, (bottom + top) / 2)
        if key in ARROWS and not event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            x, y = (probe + KEY_STEP * np.multiply(ARROWS[key], (right - left, top - bottom))).tolist()
            self._is_probed_by_keys = True
            self._session.change_view(probe=(x, y))
            self.read_out(self.area.position_of((x, y)))
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._click(probe)
        else:
            super().keyPressEvent(event)

    def _probe(self) -> Point | None:
        """Return where the probe is: where the viewpoint says, or else where the frame put it."""
        if self._session.viewpoint.probe:
            return self._session.viewpoint.probe
        frame = self._renderer.frame
        return frame.probe.point if frame else None

    def _follow_tool(self, name: Tool, position: QPointF, is_start: bool, is_end: bool) -> None:
        """Act on one point of a drag with the brush or the cross-section's tool."""
        point = self.area.to_data(position)
        if is_start:
            self._drag_start = point
        if name == "brush":
            self._hover(self.point_at(position))
            self._stroke(point, is_start=is_start, is_end=is_end)
        elif name == "section" and point != self._drag_start:
            self.section_moved.emit((*self._drag_start, *point))

    def _stroke(self, point: Point, *, is_start: bool, is_end: bool) -> None:
        """Emit one point of a brush stroke. A click is both the first and the last."""
        if is_start:  # so that no new point can move the map under the brush
            self._session.change_view(region=self.shown_region)
        self.stroked.emit(point, is_start, is_end)

    def _follow_viewpoint(self) -> None:
        """Pan to the viewpoint's region, or if that is unchanged move the cursor to its probe."""
        self.region = self._session.viewpoint.region
        if self.region and self.region != self.area.requested_region and is_drawable(self.region):
            self.area.follow_region(self.region)
        else:
            self._update_cursor()

    def _update_cursor(self) -> None:
        """Move the cross or the ring to the probe, repainting only where it was and where it is now."""
        rect = self._cursor_bounds()
        if rect != self._cursor_rect:
            self.area.viewport().update(self._cursor_rect.united(rect) & self.area.box)
            self._cursor_rect = rect

    def _cursor_bounds(self) -> QRect:
        """Return the rectangle round the cursor, or a null one if it is not shown. The figure draws a pinned probe."""
        is_pinned = self._session.viewpoint.probe_pinned and self._brush_radius is None
        # Beside a cross-section the cross explains nothing, and would only cover the labels.
        is_idle = self._has_section and self._brush_radius is None and not self._is_probed_by_keys
        probe = self._probe() if self.isVisible() and not (is_pinned or is_idle) else None
        if probe is None:
            return QRect()
        position = self.area.position_of(probe)
        if not QRectF(self.area.box).contains(position):
            return QRect()
        radius = round(max(self._brush_radius or 0, _CROSS_RADIUS)) + 3
        side = 2 * radius + 1
        return QRect(round(position.x()) - radius, round(position.y()) - radius, side, side)

    def _paint_cursor(self, painter: QPainter) -> None:
        """Paint the brush's ring or the probe's cross, over a halo that makes it stand out among the points."""
        if self._cursor_rect.isNull():
            return
        palette = self._session.palette
        painter.translate(self._cursor_rect.center() - self.area.box.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in ((palette.paper, 5), (palette.ink, 2)):
            if self._brush_radius:
                painter.setPen(pen(colour, width / 2))
                painter.drawEllipse(QPointF(), self._brush_radius, self._brush_radius)
            else:
                painter.setPen(pen(colour, width))
                horizontal = QLineF(-_CROSS_RADIUS, 0, _CROSS_RADIUS, 0)
                vertical = QLineF(0, -_CROSS_RADIUS, 0, _CROSS_RADIUS)
                painter.drawLines([horizontal, vertical])

    def _hover(self, point: Point | None) -> None:
        """Move the probe to the pointer, unless it is pinned."""
        if point and not self._session.viewpoint.probe_pinned:
            self._session.change_view(probe=point)

    def _click(self, point: Point) -> None:
        """Paint at a point if there is a brush. Otherwise free the probe if it is pinned there, or else pin it."""
        session = self._session
        if self._brush_radius is not None:
            self._stroke(point, is_start=True, is_end=True)
        elif session.viewpoint.probe_pinned and self.distances(np.array([self._probe()]), point)[0] < _CLICK_RADIUS:
            session.change_view(probe=point, probe_pinned=False)
        else:
            self._pin_probe(point)

    def _pin_probe(self, point: Point) -> None:
        """Pin the probe at a point. If a row is drawn there, pin it on that row, and slice through the row."""
        session = self._session
        frame = self._renderer.frame
        row = self._row_at(point)
        if frame is None or row is None:
            session.change_view(probe=point, probe_pinned=True, row=None)
            session.announce("The probe is pinned. Click it again, or press Esc, to free it.")
            return
        x, y = frame.plane.points[row].tolist()
        session.change_view(held=frame.plane.through(row), probe=(x, y), probe_pinned=True, row=row)
        message = "The slice goes through" if frame.plane.is_slice else "The probe is pinned on"
        session.announce(f"{message} row {frame.scene.result.data.row_ids[row]}.")

    def _row_at(self, point: Point) -> int | None:
        """Return the index in the data of the nearest row that is drawn, if the point is on it."""
        frame = self._renderer.frame
        viewpoint = self._session.viewpoint
        if frame is None or self._session.state.opened or viewpoint.points == "none":
            return None
        result = frame.scene.result
        rows = np.arange(len(result.data)) if viewpoint.points == "all" else result.outcome(viewpoint.rows).rows
        distances = self.distances(frame.plane.points[rows], point)
        return int(rows[distances.argmin()]) if distances.min() < _CLICK_RADIUS else None


class LayerMenu(QMenu):
    """Switches each of the maps' layers on or off."""

    def __init__(self, renderer: Renderer, parent: QWidget) -> None:
        super().__init__("Layers", parent)
        self._renderer = renderer
        self.setToolTipsVisible(True)
        self.switches = {name: self.addAction(layer.title) for name, layer in LAYERS.items()}
        for name, switch in self.switches.items():
            switch.setCheckable(True)
            switch.setToolTip(LAYERS[name].meaning)
            show_layer = partial(renderer.session.show_layer, name)
            switch.triggered[bool].connect(show_layer)  # type: ignore[index, unused-ignore]
        self.aboutToShow.connect(self._refresh)

    def _refresh(self) -> None:
        """Tick the layers that are on, and hide those that do not apply to the result."""
        frame = self._renderer.frame
        enabled = self._renderer.session.viewpoint.layers
        for name, switch in self.switches.items():
            switch.setChecked(name in enabled)
            switch.setVisible(frame is None or LAYERS[name].applies(frame.scene.result))


def layer_button(renderer: Renderer) -> QToolButton:
    """Return a button that opens a `LayerMenu`, for the end of a map's legend."""
    menu_button = tool("layers", "Choose what the maps show")
    menu_button.setText("Layers")
    menu_button.setProperty("role", "quiet")
    menu_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    menu_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
    menu_button.setMenu(LayerMenu(renderer, menu_button))
    return menu_button
