"""The widget that paints a figure's axes and layers, and turns mouse events into signals.

It repaints only what has changed, so new layers leave the axes alone.
"""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QFont, QMouseEvent, QPainter, QPaintEvent, QPalette, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.figures.figure import Axis, Figure, Region, at_equal_scales
from csviz.figures.palette import Palette
from csviz.gui.plots.axis import AxisOnScreen
from csviz.gui.plots.layers import LayerStack, PixelMapping
from csviz.gui.plots.marks import scaled_font

# The margins are in pixels.
_LEFT_MARGIN = 1
_TOP_MARGIN = 7
_RIGHT_MARGIN = 10
_BOTTOM_MARGIN = 2
_PAN_DELAY_MS = 25
_WHEEL_NOTCH = 120  # in the units of `QWheelEvent.angleDelta`
_HIDDEN_AXIS = Axis("", (0, 1), visible=False)
EMPTY_FIGURE = Figure("", _HIDDEN_AXIS, _HIDDEN_AXIS)


class PlotArea(QWidget):
    """Paints two axes round `box`, the rectangle that holds the data. Positions in its signals are its own pixels."""

    hovered = Signal(QPointF)
    pressed = Signal()  # but not for the second press of a double click
    clicked = Signal(QPointF)
    double_clicked = Signal()
    dragged = Signal(object, QPointF, QPointF, bool)  # the buttons, from where, to where, and whether this is the start
    dropped = Signal(object, QPointF)  # the button that ended a drag, and where
    scrolled = Signal(QPointF, float)  # where, and by how many notches of the wheel
    box_resized = Signal()
    moved = Signal()  # the box or the axes have changed

    def __init__(self) -> None:
        super().__init__()
        self.box = QRect(0, 0, 1, 1)
        self.requested_region: Region = (0, 1, 0, 1)  # at equal scales, `mapping.region` may be larger
        self.mapping = PixelMapping(self.requested_region, width=1, height=1, pixel_ratio=1)
        self.layers = self.new_layer_stack()
        self.paint_functions: list[Callable[[QPainter], None]] = [self.layers.paint]  # from back to front
        self.accepts_wheel = False  # otherwise the wheel scrolls the page that the plot is on
        self.is_canvas = False  # then a double click is two clicks, and the right button is free to drag

        self._figure = EMPTY_FIGURE
        self._palette: Palette | None = None
        self._axes: tuple[AxisOnScreen, ...] = ()
        self._y_axis_width = 0
        self._drag_position: QPointF | None = None  # where the pointer was last, while a button is down
        self._is_dragging = False
        self._pan_timer = QTimer(self, singleShot=True, interval=_PAN_DELAY_MS)
        self._pan_timer.timeout.connect(self._refit)

        self.setMouseTracking(True)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def new_layer_stack(self) -> LayerStack:
        """Return an empty stack with this area's mapping. To show it, add its `paint` to `paint_functions`."""
        return LayerStack(lambda: self.mapping, lambda: self.update(self.box))

    def show_figure(self, figure: Figure, region: Region, palette: Palette) -> None:
        """Show a region of a figure."""
        if self._palette is None or palette.style != self._palette.style:
            self.update()
        self._figure = figure
        self._palette = palette
        self.set_region(region)
        self.layers.show_layers(figure.layers)

    def pan_to(self, region: Region) -> None:
        """Map a new region at once, but wait a moment for its figure before painting.

        A mouse reports its moves faster than a screen can show them.
        """
        self.requested_region = region
        self.mapping = replace(self.mapping, region=self._fit_region(region, self.box))
        if not self._pan_timer.isActive():
            self._pan_timer.start()

    def set_region(self, region: Region) -> None:
        """Lay out the axes and the box for a region, and repaint if they have changed."""
        self._pan_timer.stop()
        is_same_view = _is_same_view(region, self.requested_region)
        self.requested_region = region
        font = scaled_font(0.9)
        x_axis, y_axis = self._axes_for(region, font)

        # At equal scales the ticks follow the box's width. If it followed them back, the two could alternate for ever.
        if is_same_view and self._figure.equal_scales and self._figure.y.visible:
            self._y_axis_width = max(self._y_axis_width, y_axis.thickness)
        else:
            self._y_axis_width = y_axis.thickness
        box = self._box_inside(x_axis)

        shown_region = self._fit_region(region, box)
        old_mapping = self.mapping
        self.mapping = PixelMapping(shown_region, box.width(), box.height(), self.devicePixelRatioF())
        axes = self._axes_for(shown_region, font)
        if axes is not self._axes or box != self.box:
            self._axes = axes
            self.box = box
            self.update()
            self.moved.emit()
        if replace(old_mapping, region=shown_region) != self.mapping:
            self.box_resized.emit()

    def _refit(self) -> None:
        """Lay out the requested region again."""
        self.set_region(self.requested_region)

    def _axes_for(self, region: Region, font: QFont) -> tuple[AxisOnScreen, ...]:
        """Return the x and y axes for a region. The present ones are reused if equal, as they cache their sizes."""
        x_axis = AxisOnScreen(replace(self._figure.x, span=region[:2]), is_vertical=False, font=font)
        y_axis = AxisOnScreen(replace(self._figure.y, span=region[2:]), is_vertical=True, font=font)
        axes = (x_axis, y_axis)
        return self._axes if axes == self._axes else axes

    def _box_inside(self, x_axis: AxisOnScreen) -> QRect:
        """Return the rectangle that the margins and the two axes leave for the data."""
        if self._figure.x.on_top:
            top = x_axis.thickness
            bottom = _BOTTOM_MARGIN
        else:
            top = _TOP_MARGIN
            bottom = _BOTTOM_MARGIN + x_axis.thickness
        box = self.rect().adjusted(_LEFT_MARGIN + self._y_axis_width, top, -_RIGHT_MARGIN, -bottom)
        box.setSize(box.size().expandedTo(QSize(1, 1)))
        return box

    def _fit_region(self, region: Region, box: QRect) -> Region:
        """Return the region, widened to the shape of the box if the figure's axes have equal scales."""
        return at_equal_scales(region, (box.width(), box.height())) if self._figure.equal_scales else region

    def to_data(self, position: QPointF) -> tuple[float, float]:
        """Return the data coordinates of a position in this widget."""
        return self.mapping.to_data(position - QPointF(self.box.topLeft()))

    def position_of(self, point: tuple[float, float]) -> QPointF:
        """Return the position in this widget of a point in data coordinates."""
        return QPointF(*self.mapping.to_pixels(*point)) + QPointF(self.box.topLeft())

    def sizeHint(self) -> QSize:
        """Ask for little, so that the layout's stretch decides the size."""
        return QSize(120, 80)

    def minimumSizeHint(self) -> QSize:
        """Return the smallest size that leaves room between the axes."""
        return QSize(80, 60)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the axes to the new size."""
        self._refit()

    def changeEvent(self, event: QEvent) -> None:
        """Fit the axes to a new font."""
        if event.type() == QEvent.Type.FontChange:
            self._refit()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the box, and the axes too if the dirty rectangle reaches them."""
        if self.mapping.pixel_ratio != self.devicePixelRatioF():  # the window has moved to another screen
            self._refit()
        with QPainter(self) as painter:
            background = self._palette.paper if self._palette else self.palette().color(QPalette.ColorRole.Base)
            painter.fillRect(event.rect(), background)
            if self._palette and not self.box.contains(event.rect()):
                for axis in self._axes:
                    axis.paint(painter, self.box, self._palette)
            painter.setClipRect(self.box)
            painter.translate(self.box.topLeft())
            for paint in self.paint_functions:
                paint(painter)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Start what may become a click or a drag."""
        self._drag_position = event.position()
        self._is_dragging = False
        self.pressed.emit()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Emit `double_clicked`, or on a canvas treat it as another press."""
        if self.is_canvas or event.button() != Qt.MouseButton.LeftButton:
            self.mousePressEvent(event)
        else:
            self.double_clicked.emit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Emit `hovered`, or `dragged` once a pressed pointer has moved far enough."""
        position = event.position()
        previous = self._drag_position
        if previous is None or not event.buttons():
            self.hovered.emit(position)
        elif self._is_dragging or (position - previous).manhattanLength() >= QApplication.startDragDistance() / 2:
            is_start = not self._is_dragging
            self._drag_position = position
            self._is_dragging = True
            self.dragged.emit(event.buttons(), previous, position, is_start)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Emit `dropped` after a drag, and otherwise `clicked`."""
        was_pressed = self._drag_position is not None
        was_dragging = self._is_dragging
        self._drag_position = None
        self._is_dragging = False
        if was_dragging:
            self.dropped.emit(event.button(), event.position())
        elif was_pressed and event.button() == Qt.MouseButton.LeftButton:
            self.clicked.emit(event.position())

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Emit `scrolled`."""
        self.scrolled.emit(event.position(), event.angleDelta().y() / _WHEEL_NOTCH)
        event.setAccepted(self.accepts_wheel)


def _is_same_view(new: Region, old: Region) -> bool:
    """Return whether two regions differ only as fitting one view to slightly different boxes would make them."""
    return _is_same_span(new[:2], old[:2]) and _is_same_span(new[2:], old[2:])


def _is_same_span(new: tuple[float, float], old: tuple[float, float]) -> bool:
    """Return whether two ranges of an axis have the same centre, and nearly the same length."""
    extent = abs(old[1] - old[0])
    has_same_centre = abs(sum(new) - sum(old)) <= 1e-6 * extent
    return has_same_centre and abs(new[0] - old[0]) <= 0.07 * extent
