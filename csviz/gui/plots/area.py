"""The `pyqtgraph.PlotWidget` that shows a figure's axes and layers, and reports what the pointer does in data terms."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QSize, Qt, QTimer, Signal
from PySide6.QtGui import (
    QContextMenuEvent,
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QGraphicsItem, QGraphicsScene, QGraphicsView, QScrollArea

from csviz.figures.figure import Axis, Figure, Image, Line, Region
from csviz.figures.palette import Palette
from csviz.gui.plots.axis import FigureAxis
from csviz.gui.plots.handles import ValueHandle
from csviz.gui.plots.items import FigureLayers, PaintedItem
from csviz.gui.plots.layers import LayerStack, PixelMapping
from csviz.gui.plots.marks import qcolour, scaled_font
from csviz.gui.plots.scales import LogScales
from csviz.gui.plots.view_box import PlotViewBox

Point = tuple[float, float]

# The margins are in pixels.
_LEFT_MARGIN = 2
_TOP_MARGIN = 7
_RIGHT_MARGIN = 10
_BOTTOM_MARGIN = 2
_HIDDEN_AXIS = Axis("", (0, 1), visible=False)
EMPTY_FIGURE = Figure("", _HIDDEN_AXIS, _HIDDEN_AXIS)


class PlotArea(pg.PlotWidget):
    """Shows two axes round `box`, the rectangle that holds the data. Positions in its signals are its own pixels.

    Regions are in the view's coordinates, which on a logarithmic axis are decades. Points are in data coordinates.

    The area asks for its own repaints. Qt's scene would ask a turn of the event loop later, which would paint the plots
    apart from the rest of their frame.
    """

    hovered = Signal(object)  # the pointer's position, or None once it has left or begun a drag
    clicked = Signal(QPointF)  # but not for the second click of a double click
    double_clicked = Signal()
    menu_wanted = Signal(QPoint)  # at this position on the screen
    region_chosen = Signal(object)  # the `Region` after a pan or a zoom, or None for the figure's own
    box_resized = Signal()
    moved = Signal()  # the box or the region has changed

    def __init__(self, *, is_map: bool = False) -> None:
        """Create an empty area. With `is_map`, it paints every figure as one item, even one without an image."""
        self._is_built = False  # pyqtgraph sends events while it builds the widget
        view_box = PlotViewBox()
        axes = {side: FigureAxis(side) for side in ("left", "bottom", "top")}
        super().__init__(background=None, viewBox=view_box, axisItems=axes, enableMenu=False)
        self.view_box = view_box
        self.box = QRect(0, 0, 1, 1)
        self.requested_region: Region = (0, 1, 0, 1)  # at equal scales, `mapping.region` may be larger
        self.mapping = PixelMapping(self.requested_region, width=1, height=1, pixel_ratio=1)
        self.scales = LogScales()
        self.handles: dict[str, ValueHandle] = {}
        self.is_chart = False  # whether the figure is shown with pyqtgraph's own items
        stack = self.new_layer_stack()
        self.paint_functions: list[Callable[[QPainter], None]] = [stack.paint]  # from back to front
        self.layers = FigureLayers(view_box, stack, PaintedItem(view_box, self.paint_functions))

        self._axes = axes
        self.is_map = is_map
        self._figure = EMPTY_FIGURE  # in the view's coordinates
        self._laid_out_region: Region = self.requested_region  # that for which the axes' thickness was chosen
        self._is_view_behind = False  # whether the view box has yet to be given the requested region
        self._axes_key: object = None  # all that the axes were last set up for
        self._has_seen_right_button = False
        self._waiting_event: QMouseEvent | QWheelEvent | None = None  # more of a pan or a zoom that is not painted yet
        self._configure_view()
        self._is_built = True

    def _configure_view(self) -> None:
        """Switch off what pyqtgraph and Qt would do unasked, and listen to the scene and the view box."""
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.NoViewportUpdate)
        self.setCacheMode(QGraphicsView.CacheModeFlag.CacheNone)
        self.setAcceptDrops(False)  # a dropped file is for the window
        self.scene().setItemIndexMethod(QGraphicsScene.ItemIndexMethod.NoIndex)
        # pyqtgraph would drop quick moves, and with them where the pointer stopped. Its option for that is global.
        self.scene()._moveEventIsAllowed = lambda: True
        self.scene().contextMenu = []  # it holds pyqtgraph's exporters, and matplotlib draws the files
        self.destroyed.connect(self.plotItem.ctrlMenu.deleteLater)  # it is never shown, and has no parent
        self.plotItem.hideButtons()
        for container in (self.plotItem, self.view_box):  # Qt would call into Python for them to paint nothing
            container.setFlag(QGraphicsItem.GraphicsItemFlag.ItemHasNoContents)
        for axis in self._axes.values():
            axis.hide()
        self.scene().sigMouseClicked.connect(self._report_click)
        self.view_box.region_chosen.connect(self._accept_region)
        self.view_box.reset_wanted.connect(self._report_reset)

    def new_layer_stack(self) -> LayerStack:
        """Return an empty stack with this area's mapping. To show it, add its `paint` to `paint_functions`."""
        return LayerStack(lambda: self.mapping, self.repaint_box)

    def repaint_box(self) -> None:
        """Ask for what is between the axes to be painted again."""
        self.viewport().update(self.box)

    def add_handle(self, name: str) -> ValueHandle:
        """Let the layer with this `handle` be dragged, in any figure that has one."""
        self.handles[name] = ValueHandle(name, self.view_box)
        return self.handles[name]

    # Showing a figure

    def show_figure(self, figure: Figure, region: Region | None, palette: Palette, *, can_zoom: bool) -> None:
        """Show a region of a figure, or by default the figure's own region, on the present `scales`."""
        figure = self.scales.apply(figure)
        self._figure = figure
        if region is None or not is_drawable(region):
            region = (*figure.x.span, *figure.y.span)
        self._set_up_axes(figure, region, palette, can_zoom)

        has_image = any(isinstance(layer, Image) for layer in figure.layers)
        self.is_chart = can_zoom and not (self.is_map or has_image)
        if self.is_chart:
            layers = [
                layer for layer in figure.layers if not (isinstance(layer, Line) and layer.handle in self.handles)
            ]
            self.layers.show_chart(layers)
        else:
            self.layers.show_painted(figure.layers)
        for handle in self.handles.values():
            handle.follow(figure.layers, palette)
        self.repaint_box()

    def follow_region(self, region: Region) -> None:
        """Pan or zoom to the region of a linked map, when the area is next painted or given a figure.

        A mouse moves far more often than frames come. If one is slow, the old picture is moved and stretched meanwhile.
        """
        self.requested_region = region
        self._is_view_behind = True
        self.viewport().update()

    def offer_reset(self, is_offered: bool) -> None:
        """Say whether pyqtgraph's button "A", which resets the region, appears while the pointer is over the plot."""
        if is_offered == self.plotItem.buttonsHidden:
            switch = self.plotItem.showButtons if is_offered else self.plotItem.hideButtons
            switch()

    def _set_up_axes(self, figure: Figure, region: Region, palette: Palette, can_zoom: bool) -> None:
        """Apply the figure's axes and the region. In most frames they are those of the last, and nothing is done."""
        font = scaled_font(0.9)
        axes = [_without_unused_span(axis) for axis in (figure.x, figure.y)]
        key = (axes, figure.equal_scales, self.scales, palette.style, font, can_zoom)
        if key == self._axes_key:
            if region != self._laid_out_region or self._is_view_behind:
                self._fit_region(region)
            return
        self._axes_key = key
        self.setBackground(qcolour(palette.paper))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus if can_zoom else Qt.FocusPolicy.NoFocus)
        self.view_box.use_palette(palette)
        self.view_box.setMouseEnabled(can_zoom, can_zoom)
        self.view_box.setAspectLocked(figure.equal_scales)
        x_side = "top" if figure.x.on_top else "bottom"
        for side in ("top", "bottom"):
            self._axes[side].show_axis(figure.x if side == x_side else _HIDDEN_AXIS, self.scales.x, font, palette)
        self._axes["left"].show_axis(figure.y, self.scales.y, font, palette)
        top_margin = 0 if figure.x.on_top else _TOP_MARGIN
        self.plotItem.layout.setContentsMargins(_LEFT_MARGIN, top_margin, _RIGHT_MARGIN, _BOTTOM_MARGIN)
        self._fit_region(region)

    def _fit_region(self, region: Region) -> None:
        """Show a region, and lay out the axes for it."""
        is_same_view = _is_same_view(region, self._laid_out_region)
        self.requested_region = region
        self._laid_out_region = region
        self._catch_up_view()
        self._lay_out(may_narrow=not is_same_view)

    def _catch_up_view(self) -> None:
        """Give the view box the requested region."""
        self._is_view_behind = False
        self.view_box.show_region(self.requested_region)
        if self._waiting_event is not None:
            QTimer.singleShot(0, self, self._handle_waiting_event)

    def _handle_waiting_event(self) -> None:
        """Handle the newest move of a pan, or the turns of the wheel, that came while the view was behind."""
        event = self._waiting_event
        self._waiting_event = None
        if event is not None:
            QApplication.sendEvent(self.viewport(), event)

    def _lay_out(self, *, may_narrow: bool = False) -> None:
        """Give the axes the room that their labels need.

        At equal scales the y axis's ticks follow the box's width. If the width followed them back, the two could
        alternate for ever, so that axis narrows only when it `may_narrow`.
        """
        for axis in self._axes.values():
            thickness = axis.needed_thickness(self._length_along(axis))
            if axis.is_vertical and thickness and self._figure.equal_scales and not may_narrow:
                thickness = max(thickness, round(axis.maximumWidth()))
            axis.set_thickness(thickness)
        self.plotItem.layout.activate()
        for axis in self._axes.values():
            if axis.isVisible():
                axis.fit_title(self._length_along(axis))
        self._update_mapping()
        self.viewport().update()

    def _length_along(self, axis: FigureAxis) -> int:
        """Return the widget's size in the direction of an axis."""
        return int(self.height() if axis.is_vertical else self.width())

    def _update_mapping(self) -> None:
        """Take the box and the region from the view box, and announce what has changed."""
        old_box = self.box
        old_mapping = self.mapping
        self.box = self.view_box.geometry().toRect()
        size = self.box.size().expandedTo(QSize(1, 1))
        self.mapping = PixelMapping(self.view_box.region, size.width(), size.height(), self.devicePixelRatioF())
        if (self.box, self.mapping) != (old_box, old_mapping):
            self.moved.emit()
        if replace(old_mapping, region=self.mapping.region) != self.mapping:
            self.box_resized.emit()

    # Coordinates

    def to_data(self, position: QPointF) -> Point:
        """Return the data coordinates of a position in this widget."""
        return self.scales.to_data(*self.mapping.to_data(position - QPointF(self.box.topLeft())))

    def position_of(self, point: Point) -> QPointF:
        """Return the position in this widget of a point in data coordinates."""
        return QPointF(*self.mapping.to_pixels(*self.scales.to_view(*point))) + QPointF(self.box.topLeft())

    # Reporting

    def _accept_region(self) -> None:
        """Report a pan or a zoom, or take it back if floating point could no longer tell the pixels apart."""
        region = self.view_box.region
        if is_drawable(region):
            self.follow_region(region)  # as linked maps will, so that they round alike and can share their pixmaps
            self._update_mapping()
            self.region_chosen.emit(region)
        else:
            self._catch_up_view()

    def _report_reset(self) -> None:
        """Ask for the figure's own region."""
        self.region_chosen.emit(None)

    def _report_click(self, event: Any) -> None:
        """Emit the signal for a click that none of pyqtgraph's items has taken."""
        if event.isAccepted():
            return
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_wanted.emit(event.screenPos().toPoint())
        elif event.button() == Qt.MouseButton.LeftButton:
            if event.double() and self.view_box.tool != "brush":
                self.double_clicked.emit()
            else:
                self.clicked.emit(QPointF(event.scenePos()))

    # Qt events

    def sizeHint(self) -> QSize:
        """Ask for little, so that the layout's stretch decides the size."""
        return QSize(120, 80)

    def minimumSizeHint(self) -> QSize:
        """Return the smallest size that leaves room between the axes."""
        return QSize(80, 60)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        """Fit the axes to the new size."""
        super().resizeEvent(event)
        if self._is_built:
            self._lay_out()

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the scene, in the newest region."""
        if self._is_view_behind:
            self._catch_up_view()
            self._update_mapping()
        if self.mapping.pixel_ratio != self.devicePixelRatioF():  # the window has moved to another screen
            self._lay_out()
        for axis in self._axes.values():
            axis.is_exposed = not self.box.contains(event.rect())
        super().paintEvent(event)

    def focusOutEvent(self, event: QFocusEvent) -> None:
        """Hide any values that the keyboard has read out."""
        super().focusOutEvent(event)
        self.hovered.emit(None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """Note whether it is the right button, for `contextMenuEvent`."""
        self._has_seen_right_button = event.button() == Qt.MouseButton.RightButton
        super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        """Keep a double click from the parent. pyqtgraph reports it when the button is released."""
        super().mouseDoubleClickEvent(event)
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        """Let pyqtgraph move or light up its items, and report where the pointer hovers.

        Until a pan has been painted, only its newest move is kept, since pyqtgraph takes a millisecond over each.
        """
        if self._is_view_behind and event.buttons() and self.view_box.is_panning:
            self._waiting_event = _copy_of_move(event)
            return
        self._forget_waiting_move()
        super().mouseMoveEvent(event)
        self.hovered.emit(None if event.buttons() else event.position())
        self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """Let pyqtgraph end a drag or a click, and show what that has changed."""
        self._forget_waiting_move()
        super().mouseReleaseEvent(event)
        self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        """Report that the pointer has left."""
        super().leaveEvent(event)
        self.hovered.emit(None)
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Ask for the menu. The right button asks once it is released instead, because a drag with it zooms."""
        if event.reason() != QContextMenuEvent.Reason.Mouse or not self._has_seen_right_button:
            self.menu_wanted.emit(event.globalPos())
        event.accept()

    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom. On a page that scrolls, the wheel is for the page until the plot has been given the focus."""
        if not any(self.view_box.mouseEnabled()) or (self._is_on_scrolling_page() and not self.hasFocus()):
            event.ignore()
        elif self._is_view_behind:
            self._waiting_event = _sum_of_turns(self._waiting_event, event)
            event.accept()
        else:
            super().wheelEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Leave the keys to the plot that holds this area."""
        event.ignore()

    def _forget_waiting_move(self) -> None:
        """Drop a move that a newer position has overtaken."""
        if isinstance(self._waiting_event, QMouseEvent):
            self._waiting_event = None

    def _is_on_scrolling_page(self) -> bool:
        """Return whether the area is inside a scroll area that has somewhere to scroll to."""
        ancestor = self.parentWidget()
        while ancestor is not None and not isinstance(ancestor, QScrollArea):
            ancestor = ancestor.parentWidget()
        return ancestor is not None and ancestor.verticalScrollBar().maximum() > 0


def _copy_of_move(event: QMouseEvent) -> QMouseEvent:
    """Return a copy of a move of the mouse, which outlasts Qt's own event."""
    positions = (event.position(), event.globalPosition())
    return QMouseEvent(event.type(), *positions, event.button(), event.buttons(), event.modifiers())


def _sum_of_turns(earlier: QEvent | None, event: QWheelEvent) -> QWheelEvent:
    """Return a copy of a turn of the wheel, with an earlier turn added to it if there is one."""
    angle = event.angleDelta() + (earlier.angleDelta() if isinstance(earlier, QWheelEvent) else QPoint())
    positions = (event.position(), event.globalPosition())
    return QWheelEvent(*positions, QPoint(), angle, event.buttons(), event.modifiers(), event.phase(), event.inverted())


def is_drawable(region: Region) -> bool:
    """Return whether a region is neither too small nor too large for floating point to tell its pixels apart."""
    left, right, bottom, top = region
    sizes = np.abs([right - left, top - bottom])
    min_sizes = np.maximum(np.abs([left, bottom]) * 1e-12, 1e-100)
    return bool((sizes > min_sizes).all() and (sizes < 1e100).all())


def _without_unused_span(axis: Axis) -> Axis:
    """Return an axis that compares equal after a pan. Its span matters only for telling whether its own ticks suit."""
    return replace(axis, span=(0, 1)) if axis.ticks is None else axis


def _is_same_view(new: Region, old: Region) -> bool:
    """Return whether two regions differ only as fitting one view to slightly different boxes would make them."""
    return _is_same_span(new[:2], old[:2]) and _is_same_span(new[2:], old[2:])


def _is_same_span(new: tuple[float, float], old: tuple[float, float]) -> bool:
    """Return whether two ranges of an axis have the same centre, and nearly the same length."""
    extent = abs(old[1] - old[0])
    has_same_centre = abs(sum(new) - sum(old)) <= 1e-6 * extent
    return has_same_centre and abs(new[0] - old[0]) <= 0.07 * extent
