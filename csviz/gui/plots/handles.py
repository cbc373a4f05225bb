"""What can be dragged on a plot: the line that sets a value on a chart, and the line of a map's cross-section."""

import math
from collections.abc import Sequence

import pyqtgraph as pg
from pyqtgraph.graphicsItems.ROI import Handle
from PySide6.QtCore import QObject, QPointF, Qt, Signal
from PySide6.QtGui import QColor, QPainter

from csviz.figures.figure import Layer, Line, Points
from csviz.figures.maps.section_line import Segment
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import cosmetic_pen, qcolour

_DEPTH = 1000  # in front of every layer
_GRIP_HEIGHT = 0.92  # the place of the two arrows along a handle's line, from the bottom
_GRIP_SIZE = 11  # in pixels
_END_RADIUS = 7  # of the disc at each end of the cross-section, in pixels


class ValueHandle(QObject):
    """A vertical line that follows the layer with its name, and that sets a value when it is dragged."""

    held = Signal(bool)  # a drag has begun or ended
    dragged = Signal(float)  # to this x, in the view's coordinates

    def __init__(self, name: str, view_box: pg.ViewBox) -> None:
        super().__init__(view_box)
        self.name = name
        self.is_held = False
        self._view_box = view_box
        self.line = pg.InfiniteLine(movable=True)
        self.line.addMarker("<|>", _GRIP_HEIGHT, _GRIP_SIZE)
        self.line.setCursor(Qt.CursorShape.SizeHorCursor)
        self.line.setToolTip("Drag to change it")
        self.line.setZValue(_DEPTH)
        self.line.hide()
        view_box.addItem(self.line, ignoreBounds=True)
        self.line.sigDragged.connect(self._follow_drag)
        self.line.sigPositionChangeFinished.connect(self.release)

    def layer_in(self, layers: Sequence[Layer]) -> Line | Points | None:
        """Return the layer that this handle stands for, if it is among these."""
        return next((layer for layer in layers if isinstance(layer, Line | Points) and layer.handle == self.name), None)

    def follow(self, layers: Sequence[Layer], palette: Palette) -> None:
        """Move to the layer, or hide if there is none. While it is held, the line stays under the pointer."""
        if self.is_held:
            return
        layer = self.layer_in(layers)
        if layer is None or not math.isfinite(layer.x[0]):
            self.line.hide()
            return
        width = layer.width if isinstance(layer, Line) else palette.style.scale
        self.line.setPen(cosmetic_pen(layer.colour, width))
        self.line.setHoverPen(cosmetic_pen(layer.colour, 2 * width))
        self.line.setValue(float(layer.x[0]))
        self.line.show()

    def release(self) -> None:
        """End the drag, if there is one."""
        if self.is_held:
            self.is_held = False
            self.line.moving = False
            self.held.emit(False)

    def _follow_drag(self) -> None:
        """Keep the line between the axes, and report where it is."""
        if not self.is_held:
            self.is_held = True
            self.held.emit(True)
        (low, high), _ = self._view_box.viewRange()
        self.line.setValue(min(max(self.line.value(), low), high))
        self.dragged.emit(self.line.value())


class _RoundHandle(Handle):
    """An end of the cross-section, which is filled so that it stands out among a map's points."""

    def __init__(self) -> None:
        super().__init__(_END_RADIUS, typ="r")  # this type is round
        self.fill = QColor()

    def paint(self, painter: QPainter, *arguments: object) -> None:
        """Paint the outline as pyqtgraph does, and the fill with it."""
        painter.setBrush(self.fill)
        super().paint(painter, *arguments)


class SectionLine(pg.LineSegmentROI):
    """The line of the cross-section. Either end can be dragged, and so can the whole line."""

    dragged = Signal(object)  # to this `Segment`

    def __init__(self, view_box: pg.ViewBox) -> None:
        ends = [_RoundHandle(), _RoundHandle()]
        super().__init__([(0, 0), (1, 1)], handles=ends, rotatable=False, resizable=False)
        self._is_following = False  # whether a change comes from `show_segment`, and not from the pointer
        self._style: object = None
        for end in ends:
            end.setParentItem(self)
        self.setZValue(_DEPTH)
        self.setCursor(Qt.CursorShape.SizeAllCursor)
        view_box.addItem(self, ignoreBounds=True)
        self.sigRegionChanged.connect(self._report_drag)

    @property
    def segment(self) -> Segment:
        """The two ends, in data coordinates."""
        start, end = (self.mapToParent(point) for point in self.listPoints())
        return start.x(), start.y(), end.x(), end.y()

    def show_segment(self, segment: Segment, palette: Palette) -> None:
        """Move the line, unless it is being dragged."""
        if palette.style != self._style:
            self._use_palette(palette)
        self.show()
        is_held = self.isMoving or any(end.isMoving for end in self.endpoints)
        if is_held or segment == self.segment:
            return
        self._is_following = True
        self.setPos(0, 0)
        for end, point in zip(self.endpoints, (segment[:2], segment[2:]), strict=True):
            self.movePoint(end, QPointF(*point), finish=False)
        self._is_following = False

    def _use_palette(self, palette: Palette) -> None:
        """Colour the line and its ends."""
        self._style = palette.style
        scale = palette.style.scale
        self.setPen(cosmetic_pen(palette.accent, 2 * scale))
        self.hoverPen = cosmetic_pen(palette.accent, 3.5 * scale)
        for end in self.endpoints:
            end.fill = qcolour(palette.accent)
            end.pen = cosmetic_pen(palette.paper, 1.5)
            end.hoverPen = cosmetic_pen(palette.ink, 1.5)
            end.currentPen = end.pen

    def _report_drag(self) -> None:
        """Emit `dragged` for a change that the pointer made."""
        if not self._is_following:
            self.dragged.emit(self.segment)
