"""Painting a figure's layers. It is done in pixels, so that neither huge nor tiny coordinates reach Qt."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QBrush, QFontMetricsF, QImage, QPainter, QPixmap
from PySide6.QtWidgets import QGraphicsItem

from csviz.figures.figure import Boxes, Image, Layer, Line, Points, Region, Shape, Text
from csviz.gui.plots.marks import draw_marker, pen, qcolour, scaled_font

_FAR = 3e4  # pixels; Qt's rasteriser fails beyond about this


class LayersItem(pg.GraphicsObject):
    """Covers a view. It is cached, so a pointer moving over it repaints nothing."""

    def __init__(self, view: pg.ViewBox) -> None:
        self._view = view
        self._layers: Sequence[Layer] = ()
        super().__init__()
        self.setParentItem(view)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        self.setCacheMode(QGraphicsItem.CacheMode.DeviceCoordinateCache)
        view.sigResized.connect(self._moved)
        view.sigRangeChanged.connect(self._moved)

    def show_layers(self, layers: Sequence[Layer]) -> None:
        self._layers = layers
        self.update()

    def boundingRect(self) -> QRectF:
        return self._view.rect()

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        (left, right), (bottom, top) = self._edges()
        return (x - left) / (right - left) * self._view.width(), (top - y) / (top - bottom) * self._view.height()

    def place(self, pixel: QPointF) -> tuple[float, float]:
        """The inverse of `pixels`."""
        (left, right), (bottom, top) = self._edges()
        across, down = pixel.x() / self._view.width(), pixel.y() / self._view.height()
        return left + across * (right - left), top - down * (top - bottom)

    def paint(self, painter: QPainter, *ignored: object) -> None:
        painters: dict[type, Any] = {
            Image: self._image,
            Line: self._line,
            Points: self._points,
            Boxes: self._boxes,
            Text: self._text,
        }
        for layer in self._layers:
            painter.save()
            painters[type(layer)](painter, layer)
            painter.restore()

    def _moved(self, *ignored: object) -> None:
        self.prepareGeometryChange()
        self.update()

    def _edges(self) -> tuple[list[float], list[float]]:
        across, up = self._view.viewRange()
        return across[:: -1 if self._view.xInverted() else 1], up[:: -1 if self._view.yInverted() else 1]

    def _box(self, region: Region) -> QRectF:
        return QRectF(QPointF(*self.pixels(region[0], region[2])), QPointF(*self.pixels(region[1], region[3])))

    def _image(self, painter: QPainter, layer: Image) -> None:
        rgba = np.ascontiguousarray(layer.rgba)
        height, width, _ = rgba.shape
        box = self._box(layer.region)
        stretch = box.width() * painter.device().devicePixelRatioF() / width
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, abs(stretch - 1) > 0.01)
        painter.translate(box.topLeft())
        painter.scale(box.width() / width, box.height() / height)
        painter.drawImage(0, 0, QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888))

    def _line(self, painter: QPainter, layer: Line) -> None:
        if len(layer.x) > 1:
            x, y = np.clip(self.pixels(np.asarray(layer.x, float), np.asarray(layer.y, float)), -_FAR, _FAR)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.strokePath(pg.arrayToQPath(x, y, connect="finite"), pen(layer.colour, layer.width, layer.dash))

    def _points(self, painter: QPainter, layer: Points) -> None:
        density = painter.device().devicePixelRatioF()
        sprite = _sprite(layer.shape, layer.colour, layer.size, layer.edge, layer.hollow, density)
        x, y = self.pixels(np.asarray(layer.x, float), np.asarray(layer.y, float))
        margin = layer.size
        seen = (x > -margin) & (x < self._view.width() + margin) & (y > -margin) & (y < self._view.height() + margin)
        if not seen.any():
            return
        stamps = PrimitiveArray(QPainter.PixmapFragment, 10)
        stamps.resize(int(seen.sum()))
        # Centre, source rectangle, scale, rotation and opacity, as Qt lays a fragment out.
        stamps.ndarray()[:] = (0, 0, 0, 0, sprite.width(), sprite.height(), 1 / density, 1 / density, 0, 1)
        stamps.ndarray()[:, :2] = np.round(np.column_stack([x[seen], y[seen]]) * density) / density
        painter.drawPixmapFragments(*stamps.drawargs(), sprite)  # type: ignore[call-arg]

    def _boxes(self, painter: QPainter, layer: Boxes) -> None:
        painter.setPen(pen(layer.edge, layer.width))
        for region, fill in zip(layer.regions, layer.fills, strict=True):
            painter.setBrush(QBrush(qcolour(fill)) if fill else Qt.BrushStyle.NoBrush)
            painter.drawRect(self._box(region).normalized().intersected(QRectF(-_FAR, -_FAR, 2 * _FAR, 2 * _FAR)))

    def _text(self, painter: QPainter, layer: Text) -> None:
        font = scaled_font(layer.scale, layer.bold)
        size = QFontMetricsF(font).size(0, layer.text)
        x, y = self.pixels(layer.x, layer.y)
        corner = QPointF(x - layer.anchor[0] * size.width(), y - (1 - layer.anchor[1]) * size.height())
        painter.setFont(font)
        painter.setPen(qcolour(layer.colour))
        painter.drawText(QRectF(corner, size), Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, layer.text)


@lru_cache(maxsize=512)
def _sprite(shape: Shape, colour: str, size: float, edge: str | None, hollow: bool, density: float) -> QPixmap:
    side = 2 * math.ceil((0.7 * size + 1) * density)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(density, density)
        draw_marker(painter, QPointF(), size, shape, colour, hollow, edge)
    return sprite
