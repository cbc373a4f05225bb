"""A plot of the data's plane: it pans, zooms, carries the probe and can be painted on."""

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter
from PySide6.QtWidgets import QMenu, QWidget

from csviz.figures.figure import Axis, Boxes, Figure, Layer, Region, Text
from csviz.gui.plots.layer_menu import LayerMenu, layer_button
from csviz.gui.plots.layers import Layers
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.marks import pen
from csviz.gui.work.renderer import Renderer

Point = tuple[float, float]

_REACH = 8  # pixels within which a click is on a point
_ARM = 10  # pixels of the probe's cross
_NOTCH = 0.75  # the zoom for one notch of the wheel
_KEY_STEP = 0.02  # of the plot, for one press of an arrow
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
_KEYS = "Arrows move the probe, Shift+arrows pan, + and − zoom, Home fits the data, Enter clicks"


class MapPlot(LivePlot):
    stroked = Signal(object, bool, bool)  # a point, and whether it starts and ends the stroke

    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False) -> None:
        super().__init__(name, renderer, optional=optional, captioned=False)
        # Points that no result holds yet.
        self.wet_paint = Layers(lambda: self.area.mapping, lambda: self.area.update(self.area.box))
        self._brush: float | None = None  # while there is one, the left button draws and the others pan
        self._pointer = QRect()  # round the probe's cross or the brush's ring
        self.area.paints += [self.wet_paint.paint, self._paint_pointer]
        self.area.takes_wheel = self.follows_region = True
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(_KEYS)
        self.area.moved.connect(self._place_pointer)
        self.area.dragged.connect(self._drag)
        self.area.dropped.connect(self._drop)
        self.area.scrolled.connect(self._scroll)
        self.hovered.connect(self._hover)
        self.clicked.connect(self._click)
        self._session.viewpoint_changed.connect(self._follow)
        renderer.frame_ready.connect(self._place_pointer)
        self._follow()

    @property
    def shown_region(self) -> Region:
        return self.area.mapping.region

    def blank(self) -> Figure:
        if (region := self._session.viewpoint.region) is None:
            return super().blank()
        (left, right, bottom, top), experiment, palette = region, self._session.experiment, self._session.palette
        across, up = (*experiment.features, "")[:2]
        words = "" if len(experiment.data) else "Drag here to paint points"
        hint = Text((left + right) / 2, (bottom + top) / 2, words, palette.muted)
        layers: list[Layer] = [Boxes([_zoomed(region, (9, 9))], [palette.shade(0.1)]), hint]
        return Figure("", Axis(across, region[:2]), Axis(up, region[2:]), layers, equal_scales=True)

    def menu(self) -> QMenu:
        menu = super().menu()
        menu.addSeparator()
        menu.addMenu(LayerMenu(self._renderer, menu))
        menu.addAction("Fit the data", lambda: self._session.change_view(region=None))
        return menu

    def legend_tools(self) -> list[QWidget]:
        return [layer_button(self._renderer)]

    def set_brush(self, radius: float | None) -> None:
        """Paint with a brush of this radius in pixels, or with None go back to probing."""
        self._brush, self.area.is_canvas = radius, radius is not None
        self._place_pointer()
        self.area.setCursor(Qt.CursorShape.ArrowCursor if radius is None else Qt.CursorShape.CrossCursor)

    def distances(self, points: np.ndarray, to: Point) -> np.ndarray:
        """In pixels. Points that cannot be placed are infinitely far."""
        (x, y), (x0, y0) = self.layers.pixels(*points.T), self.layers.pixels(*to)
        return np.nan_to_num(np.hypot(x - x0, y - y0), nan=np.inf)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        (left, right, bottom, top), key = self.shown_region, Qt.Key(event.key())
        probe = self._probe() or ((left + right) / 2, (bottom + top) / 2)
        if key in _ARROWS:
            dx, dy = np.multiply(_ARROWS[key], (right - left, top - bottom)) * _KEY_STEP
            if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
                self._go_to(np.add(self.shown_region, np.repeat([4 * dx, 4 * dy], 2)))
            else:
                self._session.change_view(probe=(float(probe[0] + dx), float(probe[1] + dy)))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self._go_to(_zoomed(self.shown_region, (1.25, 1.25) if key == Qt.Key.Key_Minus else (0.8, 0.8)))
        elif key == Qt.Key.Key_Home:
            self._session.change_view(region=None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._click(probe)
        else:
            super().keyPressEvent(event)

    def _probe(self) -> Point | None:
        return self._session.viewpoint.probe or (self._renderer.frame.probe.point if self._renderer.frame else None)

    def _drag(self, buttons: Qt.MouseButton, start: QPointF, end: QPointF, begins: bool) -> None:
        if self._brush is None or buttons != Qt.MouseButton.LeftButton:
            shift = np.subtract(self.area.place(start), self.area.place(end))
            self._go_to(np.add(self.shown_region, shift.repeat(2)))
            return
        if begins:
            self._begin_stroke(self.area.place(start), ends=False)
        self._hover(self.point_at(end))
        self.stroked.emit(self.area.place(end), False, False)

    def _begin_stroke(self, point: Point, ends: bool) -> None:
        self._session.change_view(region=self.shown_region)  # so that no new point can move the map under the brush
        self.stroked.emit(point, True, ends)

    def _drop(self, button: Qt.MouseButton, position: QPointF) -> None:
        if self._brush is not None and self._session.gesture:
            self.stroked.emit(self.area.place(position), False, True)

    def _scroll(self, position: QPointF, notches: float) -> None:
        """Over an axis, it alone is zoomed, unless the two share a unit."""
        box, factor, is_tied = self.area.box, _NOTCH**notches, self.figure and self.figure.equal_scales
        across = factor if is_tied or position.x() >= box.left() else 1
        up = factor if is_tied or position.y() <= box.bottom() else 1
        self._go_to(_zoomed(self.shown_region, (across, up), self.area.place(position)))

    def _go_to(self, edges: ArrayLike) -> None:
        left, right, bottom, top = np.asarray(edges).tolist()
        # Past these, floating point can no longer tell the pixels apart.
        sizes = np.array([right - left, top - bottom])
        if (sizes > np.maximum(np.abs([left, bottom]) * 1e-12, 1e-100)).all() and (sizes < 1e100).all():
            self._session.change_view(region=(left, right, bottom, top))

    def _follow(self) -> None:
        self.region = self._session.viewpoint.region
        if self.region and self.region != self.area.wanted:
            self.area.slide_to(self.region)
        else:
            self._place_pointer()

    def _place_pointer(self) -> None:
        is_hidden = not self.isVisible() or (self._session.viewpoint.probe_pinned and self._brush is None)
        probe, around = None if is_hidden else self._probe(), QRect()
        if probe and QRectF(self.area.box).contains(position := self.area.position_of(probe)):
            reach = round(max(self._brush or 0, _ARM)) + 3
            around = QRect(round(position.x()) - reach, round(position.y()) - reach, 2 * reach + 1, 2 * reach + 1)
        if around != self._pointer:
            self.area.update(self._pointer.united(around) & self.area.box)
            self._pointer = around

    def _paint_pointer(self, painter: QPainter) -> None:
        if self._pointer.isNull():
            return
        palette = self._session.palette
        painter.translate(self._pointer.center() - self.area.box.topLeft())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in ((palette.paper, 5), (palette.ink, 2)):  # a halo, to stand out among the points
            painter.setPen(pen(colour, width / 2 if self._brush else width))
            if self._brush:
                painter.drawEllipse(QPointF(), self._brush, self._brush)
            else:
                painter.drawLines([QLineF(-_ARM, 0, _ARM, 0), QLineF(0, -_ARM, 0, _ARM)])

    def _hover(self, point: Point | None) -> None:
        if point and not self._session.viewpoint.probe_pinned:
            self._session.change_view(probe=point)

    def _click(self, point: Point) -> None:
        session, frame = self._session, self._renderer.frame
        if self._brush is not None:
            self._begin_stroke(point, ends=True)
        elif session.viewpoint.probe_pinned and self.distances(np.array([self._probe()]), point)[0] < _REACH:
            session.change_view(probe=point, probe_pinned=False)
        elif frame and not session.state.opened and (row := self._row_at(point)) is not None:
            x, y = frame.plane.points[row].tolist()
            session.change_view(held=frame.plane.through(row), probe=(x, y), probe_pinned=True, row=row)
            what = "The slice goes through" if frame.plane.is_slice else "The probe is pinned on"
            session.announce(f"{what} row {frame.scene.result.data.row_ids[row]}.")
        else:
            session.change_view(probe=point, probe_pinned=True, row=None)
            session.announce("The probe is pinned. Click it again, or press Esc, to free it.")

    def _row_at(self, point: Point) -> int | None:
        """The nearest of the rows on show, if the point is on it."""
        frame, viewpoint = self._renderer.frame, self._session.viewpoint
        if frame is None or viewpoint.points == "none":
            return None
        result = frame.scene.result
        rows = np.arange(len(result.data)) if viewpoint.points == "all" else result.outcome(viewpoint.rows).rows
        distances = self.distances(frame.plane.points[rows], point)
        return int(rows[distances.argmin()]) if distances.min() < _REACH else None


def _zoomed(region: Region, factors: tuple[float, float], about: Point | None = None) -> Region:
    spans = np.reshape(region, (2, 2))
    centre = spans.mean(axis=1) if about is None else np.array(about)
    left, right, bottom, top = (
        (centre[:, None] + (spans - centre[:, None]) * np.array(factors)[:, None]).ravel().tolist()
    )
    return left, right, bottom, top
