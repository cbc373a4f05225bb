"""A plot of the data's plane: it pans, zooms, carries the probe and can be painted on."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter

from csviz.figures.figure import Axis, Boxes, Figure, Region, Text
from csviz.figures.palette import Palette
from csviz.gui.plots.layers import LayersItem
from csviz.gui.plots.live import LivePlot
from csviz.gui.plots.marks import pen
from csviz.gui.work.renderer import Renderer

Point = tuple[float, float]

_REACH = 8  # pixels within which a click is on a point
_KEY_STEP = 0.02  # of the plot, for one press of an arrow
_ARROWS = {Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Down: (0, -1), Qt.Key.Key_Up: (0, 1)}
_KEYS = "Arrows move the probe, Shift+arrows pan, + and − zoom, Home fits the data, Enter clicks"


class _MapView(pg.ViewBox):
    """While `painting`, the left button draws and the others pan."""

    stroked = Signal(object, bool, bool)  # scene position, and whether it starts and ends the stroke

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.painting = False

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not (self.painting and axis is None and event.button() == Qt.MouseButton.LeftButton):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        if event.isStart():
            self.stroked.emit(event.buttonDownScenePos(), True, False)
        self.stroked.emit(event.scenePos(), False, event.isFinish())


class MapPlot(LivePlot):
    stroked = Signal(object, bool, bool)  # a point, and whether it starts and ends the stroke

    def __init__(self, name: str, renderer: Renderer, *, optional: bool = False) -> None:
        super().__init__(name, renderer, optional=optional, captioned=False, view=_MapView())
        self.wet_paint = LayersItem(self.view)  # points that no result holds yet
        self.wet_paint.hide()
        self._pointer = _Pointer(self.view)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleDescription(_KEYS)
        self.view.sigRangeChangedManually.connect(self._navigated)
        self.view.stroked.connect(self._stroke)
        self.hovered.connect(self._hover)
        self.clicked.connect(self._click)
        self._session.viewpoint_changed.connect(self._follow)
        renderer.frame_ready.connect(self._place_pointer)
        self._follow()

    @property
    def shown_region(self) -> Region:
        (left, right), (bottom, top) = self.view.viewRange()
        return float(left), float(right), float(bottom), float(top)

    def blank(self) -> Figure:
        if (region := self._session.viewpoint.region) is None:
            return super().blank()
        (left, right, bottom, top), experiment, palette = region, self._session.experiment, self._session.palette
        across, up = (*experiment.features, "")[:2]
        words = "" if len(experiment.data) else "Drag here to paint points"
        hint = Text((left + right) / 2, (bottom + top) / 2, words, palette.muted)
        return Figure("", Axis(across, region[:2]), Axis(up, region[2:]), [Boxes([region], [palette.shade(0.1)]), hint])

    def set_brush(self, radius: float | None) -> None:
        """Paint with a brush of this radius in pixels, or with None go back to probing."""
        self.view.painting = radius is not None
        self._pointer.set_ring(radius or 0)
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
                self.view.translateBy(x=4 * dx, y=4 * dy)
                self._navigated()
            else:
                self._session.change_view(probe=(float(probe[0] + dx), float(probe[1] + dy)))
        elif key in (Qt.Key.Key_Plus, Qt.Key.Key_Equal, Qt.Key.Key_Minus):
            self.view.scaleBy((1.25, 1.25) if key == Qt.Key.Key_Minus else (0.8, 0.8))
            self._navigated()
        elif key == Qt.Key.Key_Home:
            self._session.change_view(region=None)
        elif key in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._click(probe)
        else:
            super().keyPressEvent(event)

    def _probe(self) -> Point | None:
        return self._session.viewpoint.probe or (self._renderer.frame.probe.point if self._renderer.frame else None)

    def _navigated(self, *ignored: object) -> None:
        left, right, bottom, top = region = self.shown_region
        # Past these, floating point can no longer tell the pixels apart.
        sizes = np.array([right - left, top - bottom])
        if (sizes > np.maximum(np.abs([left, bottom]) * 1e-12, 1e-100)).all() and (sizes < 1e100).all():
            self._session.change_view(region=region)
        elif self.region:
            self.move_to(self.region)

    def _follow(self) -> None:
        self.region = self._session.viewpoint.region
        if self.region:
            self.move_to(self.region)
        self._place_pointer()

    def _place_pointer(self) -> None:
        if self.isVisible():
            probe = None if self._session.viewpoint.probe_pinned and not self.view.painting else self._probe()
            self._pointer.place(probe and QPointF(*self.layers.pixels(*probe)), self._session.palette)

    def _hover(self, point: Point | None) -> None:
        if point and not self._session.viewpoint.probe_pinned:
            self._session.change_view(probe=point)

    def _click(self, point: Point) -> None:
        session, frame = self._session, self._renderer.frame
        if self.view.painting:
            self.stroked.emit(point, True, True)
        elif session.viewpoint.probe_pinned and self.distances(np.array([self._probe()]), point)[0] < _REACH:
            session.change_view(probe=point, probe_pinned=False)
        elif frame and frame.plane.is_slice and not session.state.opened and (row := self._row_at(point)) is not None:
            x, y = frame.plane.points[row].tolist()
            session.change_view(held=frame.plane.through(row), probe=(x, y), probe_pinned=True)
            session.announce(f"The slice goes through row {frame.scene.result.data.row_ids[row]}.")
        else:
            session.change_view(probe=point, probe_pinned=True)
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

    def _stroke(self, position: QPointF, starts: bool, ends: bool) -> None:
        self.stroked.emit(self.layers.place(self.view.mapFromScene(position)), starts, ends)


class _Pointer(pg.GraphicsObject):
    """The probe's cross, with the brush's ring around it."""

    def __init__(self, view: pg.ViewBox) -> None:
        self._ring, self._colours = 0.0, ("#ffffff", "#000000")
        super().__init__()
        self.setParentItem(view)
        self.setZValue(10)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.hide()

    def set_ring(self, radius: float) -> None:
        self.prepareGeometryChange()
        self._ring = radius

    def place(self, pixel: QPointF | None, palette: Palette) -> None:
        self._colours = (palette.paper, palette.ink)
        self.setVisible(pixel is not None and self.parentItem().rect().contains(pixel))
        if self.isVisible():
            self.setPos(pixel)

    def boundingRect(self) -> QRectF:
        reach = max(self._ring, 10) + 3
        return QRectF(-reach, -reach, 2 * reach, 2 * reach)

    def paint(self, painter: QPainter, *ignored: object) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for colour, width in zip(self._colours, (5, 2), strict=True):  # a halo, to stand out among the points
            painter.setPen(pen(colour, width / 2 if self._ring else width))
            if self._ring:
                painter.drawEllipse(QPointF(), self._ring, self._ring)
            else:
                painter.drawLines([QLineF(-10, 0, 10, 0), QLineF(0, -10, 0, 10)])
