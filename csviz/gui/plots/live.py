"""The plots that follow the newest frame.

A `LivePlot` shows one named view, which the `Renderer` draws for it. A `MapPlot` is a live plot of the data's plane,
which can also be panned, zoomed, probed and painted on. `LayerMenu` switches the maps' layers.
"""

from functools import partial
from weakref import ref

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from csviz.common.arrays import Floats
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.figures.scene import LAYERS, Viewpoint
from csviz.gui.plots.area import EMPTY_FIGURE
from csviz.gui.plots.marks import pen
from csviz.gui.plots.plot import Plot
from csviz.gui.state.history import State
from csviz.gui.widgets.controls import tool
from csviz.gui.work.renderer import Renderer

Point = tuple[float, float]

_STALE_OPACITY = 0.4
_CLICK_RADIUS = 8  # the pixels within which a click is on a point
_CROSS_RADIUS = 10  # of the probe's cross, in pixels
# A zoom factor multiplies the region's size, so a factor below 1 zooms in.
_WHEEL_ZOOM = 0.75
_KEY_ZOOM_IN = 0.8
_KEY_ZOOM_OUT = 1.25
_PROBE_STEP = 0.02  # the share of the plot that one press of an arrow moves the probe by
_PROBE_STEPS_PER_PAN = 4
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
_KEYBOARD_HELP = "Arrows move the probe, Shift+arrows pan, + and − zoom, Home fits the data, Enter clicks"


class LivePlot(Plot):
    """Shows one view of the newest frame, faded while the result is out of date."""

    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False, captioned: bool = True) -> None:
        """Create a plot of the view `name`. An `optional` plot hides while that view does not apply to the result."""
        super().__init__(captioned=captioned)
        self.name = name
        self.is_minor = False  # a minor plot may lag a little during a drag
        self.follows_region = False  # otherwise a pan of the maps leaves it as it is
        self.follows_costs = True
        self._renderer = renderer
        self._session = renderer.session
        self._is_optional = optional
        self._before_click: tuple[ref[State], Viewpoint] | None = None
        renderer.add(self)
        self._connect_renderer()
        self._show_stale()
        if optional and renderer.frame and not renderer.frame.has_view(name):
            self.hide()

    def _connect_renderer(self) -> None:
        """Connect the plot's signals to the renderer and the session, and theirs to the plot."""
        renderer = self._renderer
        session = self._session
        name = self.name
        self.area.pressed.connect(self._remember_state)
        self.export_wanted.connect(lambda: renderer.export_wanted.emit(name))
        self.copied.connect(lambda: session.announce("Copied the plot"))
        self.resized.connect(renderer.refresh)
        renderer.frame_ready.connect(self._follow_frame)
        for signal in (renderer.trainer.result_changed, renderer.trainer.worker.changed, session.released):
            signal.connect(self._show_stale)

    def placeholder_figure(self) -> Figure:
        """Return the figure to show while there is no result."""
        return EMPTY_FIGURE

    def can_export(self) -> bool:
        """Return whether the plot shows the finished result of the newest edit."""
        return self._renderer.is_current

    def _remember_state(self) -> None:
        """Remember the state and the viewpoint at a press, in case it turns out to start a double click."""
        self._before_click = (ref(self._session.state), self._session.viewpoint)

    def _handle_double_click(self) -> None:
        """Take back what the first click did, such as pinning the probe or setting a cost, and then enlarge."""
        if self._before_click:
            state_ref, viewpoint = self._before_click
            self._before_click = None
            if self._session.state is not state_ref():
                self._session.undo()
            self._session.change_view(**vars(viewpoint))
            self._session.announce("")
        super()._handle_double_click()

    def _show_stale(self) -> None:
        """Fade the plot while the result is out of date."""
        self.layers.set_opacity(_STALE_OPACITY if self._renderer.trainer.is_stale else 1.0)

    def _follow_frame(self) -> None:
        """Show the placeholder if there is no frame, and show an optional plot only while its view applies."""
        frame = self._renderer.frame
        if frame is None:
            self.show_figure(self.placeholder_figure(), self._session.palette)
        elif self._is_optional:
            applies = frame.has_view(self.name)
            if applies == self.isHidden():
                self.setVisible(applies)
                self._renderer.refresh()


class MapPlot(LivePlot):
    """Shows a view of the data's plane. All maps share one region and one probe, which are in the `Viewpoint`.

    The probe is the point whose decision is explained. It follows the pointer until a click pins it.
    """

    stroked = Signal(object, bool, bool)  # a point of a brush stroke, whether it is the first, and whether the last

    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False) -> None:
        super().__init__(name, renderer, optional=optional, captioned=False)
        self.follows_region = True
        self.preview = self.area.new_layer_stack()  # painted points that no result holds yet
        self._brush_radius: float | None = None  # while there is a brush, the left button paints and the others pan
        self._cursor_rect = QRect()  # round the probe's cross or the brush's ring, and null if neither is shown
        self.area.paint_functions += [self.preview.paint, self._paint_cursor]
        self.area.accepts_wheel = True
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(_KEYBOARD_HELP)
        self._connect_map()
        self._follow_viewpoint()

    def _connect_map(self) -> None:
        """Connect the mouse to the viewpoint, and the viewpoint to the region and the cursor."""
        self.area.moved.connect(self._update_cursor)
        self.area.dragged.connect(self._drag)
        self.area.dropped.connect(self._end_stroke)
        self.area.scrolled.connect(self._zoom_with_wheel)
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
        background = Boxes([_zoom_region(region, (9, 9))], [palette.shade(0.1)])  # larger than any box can show
        message = "" if len(experiment.data) else "Drag here to paint points"
        hint = Text((left + right) / 2, (bottom + top) / 2, message, palette.muted)
        layers: list[Layer] = [background, hint]
        return Figure("", Axis(x_name, (left, right)), Axis(y_name, (bottom, top)), layers, equal_scales=True)

    def menu(self) -> QMenu:
        """Return a new context menu, which also switches the layers and resets the region."""
        menu = super().menu()
        menu.addSeparator()
        menu.addMenu(LayerMenu(self._renderer, menu))
        menu.addAction("Fit the data", lambda: self._session.change_view(region=None))
        return menu

    def legend_tools(self) -> list[QWidget]:
        """Return a new button that switches the layers."""
        return [layer_button(self._renderer)]

    def set_brush(self, radius: float | None) -> None:
        """Paint with a brush of this radius in pixels, or with None go back to probing."""
        self._brush_radius = radius
        self.area.is_canvas = radius is not None
        self._update_cursor()
        self.area.setCursor(Qt.CursorShape.ArrowCursor if radius is None else Qt.CursorShape.CrossCursor)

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
        if key in _ARROWS:
            step = np.multiply(_ARROWS[key], (right - left, top - bottom)) * _PROBE_STEP
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._pan_by(_PROBE_STEPS_PER_PAN * step)
            else:
                self._session.change_view(probe=(float(probe[0] + step[0]), float(probe[1] + step[1])))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            factor = _KEY_ZOOM_OUT if key == Qt.Key.Key_Minus else _KEY_ZOOM_IN
            self._request_region(_zoom_region(self.shown_region, (factor, factor)))
        elif key == Qt.Key.Key_Home:
            self._session.change_view(region=None)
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

    def _drag(self, buttons: Qt.MouseButton, start: QPointF, end: QPointF, is_start: bool) -> None:
        """Pan by one step of a drag, or with a brush and the left button paint it."""
        if self._brush_radius is None or buttons != Qt.MouseButton.LeftButton:
            self._pan_by(np.subtract(self.area.to_data(start), self.area.to_data(end)))
            return
        if is_start:
            self._start_stroke(self.area.to_data(start), is_end=False)
        self._hover(self.point_at(end))
        self.stroked.emit(self.area.to_data(end), False, False)

    def _start_stroke(self, point: Point, *, is_end: bool) -> None:
        """Emit the first point of a brush stroke, which for a click is also the last."""
        self._session.change_view(region=self.shown_region)  # so that no new point can move the map under the brush
        self.stroked.emit(point, True, is_end)

    def _end_stroke(self, button: Qt.MouseButton, position: QPointF) -> None:
        """Emit the last point of a brush stroke, if the drag that ended was one."""
        if self._brush_radius is not None and self._session.gesture:
            self.stroked.emit(self.area.to_data(position), False, True)

    def _zoom_with_wheel(self, position: QPointF, notches: float) -> None:
        """Zoom about the pointer. Over an axis, only that axis is zoomed, unless the two have equal scales."""
        box = self.area.box
        factor = _WHEEL_ZOOM**notches
        has_equal_scales = self.figure is not None and self.figure.equal_scales
        x_factor = factor if has_equal_scales or position.x() >= box.left() else 1
        y_factor = factor if has_equal_scales or position.y() <= box.bottom() else 1
        self._request_region(_zoom_region(self.shown_region, (x_factor, y_factor), self.area.to_data(position)))

    def _pan_by(self, shift: Floats) -> None:
        """Move the region by (dx, dy), in data units."""
        self._request_region(np.add(self.shown_region, shift.repeat(2)))

    def _request_region(self, edges: ArrayLike) -> None:
        """Set the region of every map, unless it is too small or large for floating point to tell its pixels apart."""
        left, right, bottom, top = np.asarray(edges).tolist()
        sizes = np.array([right - left, top - bottom])
        min_sizes = np.maximum(np.abs([left, bottom]) * 1e-12, 1e-100)
        if (sizes > min_sizes).all() and (sizes < 1e100).all():
            self._session.change_view(region=(left, right, bottom, top))

    def _follow_viewpoint(self) -> None:
        """Pan to the viewpoint's region, or if that is unchanged move the cursor to its probe."""
        self.region = self._session.viewpoint.region
        if self.region and self.region != self.area.requested_region:
            self.area.pan_to(self.region)
        else:
            self._update_cursor()

    def _update_cursor(self) -> None:
        """Move the cross or the ring to the probe, repainting only where it was and where it is now."""
        rect = self._cursor_bounds()
        if rect != self._cursor_rect:
            self.area.update(self._cursor_rect.united(rect) & self.area.box)
            self._cursor_rect = rect

    def _cursor_bounds(self) -> QRect:
        """Return the rectangle round the cursor, or a null one if it is not shown. The figure draws a pinned probe."""
        is_pinned = self._session.viewpoint.probe_pinned and self._brush_radius is None
        probe = self._probe() if self.isVisible() and not is_pinned else None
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
            self._start_stroke(point, is_end=True)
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


def _zoom_region(region: Region, factors: tuple[float, float], fixed_point: Point | None = None) -> Region:
    """Scale a region's width and height by `factors`, about a point that stays in place, or else about its centre."""
    left, right, bottom, top = region
    x, y = fixed_point or ((left + right) / 2, (bottom + top) / 2)
    x_factor, y_factor = factors
    return (
        x + (left - x) * x_factor,
        x + (right - x) * x_factor,
        y + (bottom - y) * y_factor,
        y + (top - y) * y_factor,
    )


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
