"""The graphics items that show a figure's layers.

A chart's lines, points and bars are pyqtgraph's own items. A map changes all over in every frame of a drag, and a table
has hundreds of texts, so each of those is one item that paints a `LayerStack`, in less than half the time.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QBrush, QPainter, QPainterPath, QTransform

from csviz.common.cache import cached
from csviz.figures.figure import HALO, Boxes, Layer, Line, Points, Shape, Text
from csviz.gui.plots.layers import LayerStack
from csviz.gui.plots.marks import cosmetic_pen, marker_path, qcolour, reporting_errors

_MARKER_REACH = 1.4  # a marker's corners reach beyond its size, and pyqtgraph would cut them off
_NO_FILL = "#00000000"


class PaintedItem(pg.GraphicsObject):
    """Covers a view box, and calls its functions with a painter whose coordinates are the box's pixels."""

    def __init__(self, view_box: pg.ViewBox, paint_functions: Sequence[Callable[[QPainter], None]]) -> None:
        super().__init__()
        self._paint_functions = paint_functions
        self._bounds = QRectF()
        self.setParentItem(view_box)
        view_box.sigResized.connect(self._cover)

    def _cover(self, view_box: pg.ViewBox) -> None:
        """Take the size of the view box."""
        self.prepareGeometryChange()
        self._bounds = view_box.rect()

    def boundingRect(self) -> QRectF:
        """Return the rectangle of the view box."""
        return self._bounds

    @reporting_errors()
    def paint(self, painter: QPainter, *ignored: object) -> None:
        """Call each function, from back to front."""
        painter.setClipRect(self._bounds.toRect())
        for paint in self._paint_functions:
            paint(painter)


class _InView:
    """A mixin for pyqtgraph's items that takes the whole view as their bounds, and leaves every click to the plot.

    Measuring their own bounds, in pixels of their pens, would take longer than painting them.
    """

    def boundingRect(self: Any) -> QRectF:
        """Return the region in view."""
        view_box = self.getViewBox()
        return view_box.viewRect() if isinstance(view_box, pg.ViewBox) else QRectF()

    def mouseClickEvent(self, event: Any) -> None:
        """Ignore a click."""


class _Curve(_InView, pg.PlotCurveItem):
    """The item for a `Line`."""

    def show_layer(self, layer: Line) -> None:
        """Show a line, over its halo if it has one."""
        is_drawn = np.isfinite(layer.x + layer.y).any()
        self.setData(
            x=layer.x if is_drawn else [],
            y=layer.y if is_drawn else [],
            pen=cosmetic_pen(layer.colour, layer.width, layer.dash),
            shadowPen=cosmetic_pen(layer.halo, HALO * layer.width),
            connect="finite",
            antialias=True,
        )


class _Scatter(_InView, pg.ScatterPlotItem):
    """The item for `Points`."""

    def show_layer(self, layer: Points) -> None:
        """Show markers that all look alike."""
        is_finite = np.isfinite(layer.x + layer.y)
        self.setData(
            x=layer.x[is_finite],
            y=layer.y[is_finite],
            symbol=_symbol(layer.shape),
            size=_MARKER_REACH * layer.size,
            pen=cosmetic_pen(layer.colour, 1.5) if layer.hollow else cosmetic_pen(layer.edge, 0.7),
            brush=_brush(None if layer.hollow else layer.colour),
        )


class _Bars(_InView, pg.BarGraphItem):
    """The item for `Boxes`."""

    def __init__(self) -> None:
        super().__init__(x0=[], x1=[], y0=[], y1=[])

    def show_layer(self, layer: Boxes) -> None:
        """Show rectangles, each with its own fill or none."""
        left, right, bottom, top = np.reshape(np.array(layer.regions, dtype=float), (-1, 4)).T
        brushes = [_brush(fill) for fill in layer.fills]
        self.setOpts(x0=left, x1=right, y0=bottom, y1=top, brushes=brushes, pen=cosmetic_pen(layer.edge, layer.width))


_ITEM_KINDS: dict[type, type] = {Line: _Curve, Points: _Scatter, Boxes: _Bars}


class FigureLayers:
    """Shows the layers of one figure after another in a view box.

    Items are reused from frame to frame, because making one takes far longer than giving it new data.
    """

    def __init__(self, view_box: pg.ViewBox, stack: LayerStack, painted_item: PaintedItem) -> None:
        self._stack = stack
        self._painted_item = painted_item
        self._items: dict[type, list[Any]] = defaultdict(list)  # by the kind of layer that they show
        self._shown: dict[Any, Layer] = {}  # the layer that each item was last given
        self._group = pg.ItemGroup()
        view_box.addItem(self._group, ignoreBounds=True)

    def show_painted(self, layers: Sequence[Layer]) -> None:
        """Show a map or a table, behind anything that can be dragged."""
        self._show_items([])
        self._painted_item.setZValue(-1)
        self._stack.show_layers(layers)

    def show_chart(self, layers: Sequence[Layer]) -> None:
        """Show a chart. Its texts are painted in front, as on a map, so that they shrink and move to stay whole."""
        self._show_items([layer for layer in layers if type(layer) in _ITEM_KINDS])
        self._painted_item.setZValue(1)
        self._stack.show_layers([layer for layer in layers if isinstance(layer, Text)])

    def opacity(self) -> float:
        """Return the opacity of all the layers, from 0 to 1."""
        return self._stack.opacity()

    def set_opacity(self, opacity: float) -> None:
        """Set the opacity of all the layers, from 0 to 1."""
        if opacity != self.opacity():
            self._group.setOpacity(opacity)
            self._stack.set_opacity(opacity)

    def _show_items(self, layers: Sequence[Layer]) -> None:
        """Give each layer an item of its kind, and hide the items that are left over."""
        n_used: dict[type, int] = defaultdict(int)
        for depth, layer in enumerate(layers):
            kind = type(layer)
            items = self._items[kind]
            if n_used[kind] == len(items):
                items.append(_ITEM_KINDS[kind]())
                self._group.addItem(items[-1])
            item = items[n_used[kind]]
            n_used[kind] += 1
            if not _is_same_layer(layer, self._shown.get(item)):
                self._shown[item] = layer
                item.show_layer(layer)
            item.setZValue(depth)
            item.show()
        for kind, items in self._items.items():
            for item in items[n_used[kind] :]:
                item.hide()


def _is_same_layer(layer: Layer, other: Layer | None) -> bool:
    """Return whether two layers of one kind hold the same values, as most of a chart's do from frame to frame."""
    if other is None:
        return False
    pairs = zip(vars(layer).values(), vars(other).values(), strict=True)
    return all(np.array_equal(new, old) if isinstance(new, np.ndarray) else new == old for new, old in pairs)


@cache
def _symbol(shape: Shape) -> QPainterPath:
    """Return a marker's outline within the unit square, as pyqtgraph wants it."""
    return QTransform.fromScale(1 / _MARKER_REACH, 1 / _MARKER_REACH).map(marker_path(shape))


@cached(maxsize=512, hashable=True)
def _brush(colour: str | None) -> QBrush:
    """Return a brush of this colour, or for None a clear one. pyqtgraph keeps a picture of a marker for each brush."""
    return QBrush(qcolour(colour or _NO_FILL))
