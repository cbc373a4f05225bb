"""A figure's axes and plot area, painted directly. Only what has changed is painted again."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.figures.figure import Axis, Figure, Region, at_equal_scales
from csviz.figures.palette import Palette
from csviz.gui.plots.axis import AxisOnScreen
from csviz.gui.plots.layers import Layers
from csviz.gui.plots.mapping import PixelMapping
from csviz.gui.plots.marks import scaled_font

_LEFT, _TOP, _RIGHT, _BOTTOM = 1, 7, 10, 2  # margins, in pixels
_SLIDE_MS = 25
_HIDDEN = Axis("", (0, 1), visible=False)


class PlotArea(QWidget):
    """Positions in its signals are its own pixels."""

    hovered = Signal(QPointF)
    pressed = Signal()  # but not the second time in a double click
    clicked = Signal(QPointF)
    double_clicked = Signal()
    dragged = Signal(object, QPointF, QPointF, bool)  # the button, from where to where, and whether that is the start
    dropped = Signal(object, QPointF)
    scrolled = Signal(QPointF, float)  # in notches of the wheel
    box_resized = Signal()
    moved = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.box = QRect(0, 0, 1, 1)
        self.mapping = PixelMapping((0, 1, 0, 1), 1, 1, 1)
        self.layers = Layers(lambda: self.mapping, lambda: self.update(self.box))
        self.paints: list[Callable[[QPainter], None]] = [self.layers.paint]  # of the area, from back to front
        self.takes_wheel = False  # otherwise it scrolls the page that the plot is on
        self.is_canvas = False  # then a double click is two clicks, and the right button is free to drag
        self._figure = Figure("", _HIDDEN, _HIDDEN)
        self.wanted: Region = (0, 1, 0, 1)  # equal scales may show more
        self._colours: Palette | None = None
        self._axes: tuple[AxisOnScreen, ...] = ()
        self._beside = 0  # the pixels that the upright axis has
        self._held: QPointF | None = None  # where the pointer was last, while a button is down
        self._is_dragging = False
        self._slide = QTimer(self, singleShot=True, interval=_SLIDE_MS)
        self._slide.timeout.connect(lambda: self.move_to(self.wanted))
        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def show_figure(self, figure: Figure, region: Region, palette: Palette) -> None:
        if self._colours is None or palette.style != self._colours.style:
            self.update()
        self._figure, self._colours = figure, palette
        self.move_to(region)
        self.layers.show_layers(figure.layers)

    def slide_to(self, region: Region) -> None:
        """Painting waits a moment for a figure of the new region, since a mouse reports faster than a screen shows."""
        self.wanted, self.mapping = region, replace(self.mapping, region=self._fitted(region, self.box))
        if not self._slide.isActive():
            self._slide.start()

    def move_to(self, region: Region) -> None:
        self._slide.stop()
        is_refitted, self.wanted = _is_same_view(region, self.wanted), region
        figure, font, old = self._figure, scaled_font(0.9), self.mapping

        def axes_over(shown: Region) -> tuple[AxisOnScreen, ...]:
            across, up = replace(figure.x, span=shown[:2]), replace(figure.y, span=shown[2:])
            axes = AxisOnScreen(across, False, font), AxisOnScreen(up, True, font)
            return self._axes if axes == self._axes else axes

        below, beside = axes_over(region)
        over, under = (below.room, _BOTTOM) if figure.x.on_top else (_TOP, _BOTTOM + below.room)
        # At equal scales the ticks follow the box's width. If it followed them back, the two could alternate for ever.
        holds = is_refitted and figure.equal_scales and figure.y.visible
        self._beside = max(self._beside, beside.room) if holds else beside.room
        box = self.rect().adjusted(_LEFT + self._beside, over, -_RIGHT, -under)
        box.setSize(box.size().expandedTo(QSize(1, 1)))
        region = self._fitted(region, box)
        self.mapping = PixelMapping(region, box.width(), box.height(), self.devicePixelRatioF())
        if (axes := axes_over(region)) is not self._axes or box != self.box:
            self._axes, self.box = axes, box
            self.update()
            self.moved.emit()
        if replace(old, region=region) != self.mapping:
            self.box_resized.emit()

    def _fitted(self, region: Region, box: QRect) -> Region:
        return at_equal_scales(region, (box.width(), box.height())) if self._figure.equal_scales else region

    def place(self, position: QPointF) -> tuple[float, float]:
        return self.mapping.place(position - QPointF(self.box.topLeft()))

    def position_of(self, point: tuple[float, float]) -> QPointF:
        return QPointF(*self.mapping.pixels(*point)) + QPointF(self.box.topLeft())

    def sizeHint(self) -> QSize:
        return QSize(120, 80)

    def minimumSizeHint(self) -> QSize:
        return QSize(80, 60)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.move_to(self.wanted)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self.move_to(self.wanted)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.mapping.density != self.devicePixelRatioF():  # it has moved to another screen
            self.move_to(self.wanted)
        with QPainter(self) as painter:
            paper = self._colours.paper if self._colours else self.palette().color(QPalette.ColorRole.Base)
            painter.fillRect(event.rect(), paper)
            if self._colours and not self.box.contains(event.rect()):
                for axis in self._axes:
                    axis.paint(painter, self.box, self._colours)
            painter.setClipRect(self.box)
            painter.translate(self.box.topLeft())
            for paint in self.paints:
                paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._held, self._is_dragging = event.position(), False
        self.pressed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.is_canvas or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        else:
            self.double_clicked.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        position, held = event.position(), self._held
        if held is None or not event.buttons():
            self.hovered.emit(position)
        elif self._is_dragging or (position - held).manhattanLength() >= QApplication.startDragDistance() / 2:
            starts, self._held, self._is_dragging = not self._is_dragging, position, True
            self.dragged.emit(event.buttons(), held, position, starts)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        was_held, was_dragging = self._held is not None, self._is_dragging
        self._held, self._is_dragging = None, False
        if was_dragging:
            self.dropped.emit(event.button(), event.position())
        elif was_held and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.scrolled.emit(event.position(), event.angleDelta().y() / 120)
        event.setAccepted(self.takes_wheel)


def _is_same_view(one: Region, other: Region) -> bool:
    """Whether they differ only as fitting to a slightly different box would make them."""
    return all(
        abs(sum(new) - sum(old)) <= 1e-6 * (extent := abs(old[1] - old[0])) and abs(new[0] - old[0]) <= 0.07 * extent
        for new, old in ((one[:2], other[:2]), (one[2:], other[2:]))
    )
