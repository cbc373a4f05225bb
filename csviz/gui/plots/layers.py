"""Painting a figure's layers. It is done in pixels, so that neither huge nor tiny coordinates reach Qt."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from pyqtgraph.Qt.internals import PrimitiveArray
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QBrush, QFontMetricsF, QImage, QPainter, QPixmap

from csviz.figures.figure import Boxes, Image, Layer, Line, Points, Region, Shape, Text
from csviz.gui.plots.marks import draw_marker, pen, qcolour, scaled_font

_FAR = 3e4  # pixels; Qt's rasteriser fails beyond about this


class LayersItem(pg.GraphicsObject):
    """Covers a view. Its picture is made once for each set of layers: a pan only slides it, until new layers come."""

    def __init__(self, view: pg.ViewBox) -> None:
        self._view = view
        self._layers: Sequence[Layer] = ()
        self._picture: tuple[QPixmap, Region] | None = None
        self._mapping: tuple[float, float, float, float] | None = None  # held while drawing, which asks for it often
        super().__init__()
        self.setParentItem(view)
        self.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
        view.sigResized.connect(self._resized)
        view.sigRangeChanged.connect(self._moved)

    def show_layers(self, layers: Sequence[Layer]) -> None:
        self._layers, self._picture = layers, None
        self.update()

    def boundingRect(self) -> QRectF:
        return self._view.rect()

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        left, top, across, down = self._mapping or self._map()
        return (x - left) * across, (top - y) * down

    def place(self, pixel: QPointF) -> tuple[float, float]:
        """The inverse of `pixels`."""
        left, top, across, down = self._map()
        return left + pixel.x() / across, top - pixel.y() / down

    def _map(self) -> tuple[float, float, float, float]:
        """The top left corner, and the pixels in a unit each way."""
        (left, right), (bottom, top) = self._edges()
        return left, top, max(self._view.width(), 1) / (right - left), max(self._view.height(), 1) / (top - bottom)

    def paint(self, painter: QPainter, *ignored: object) -> None:
        density = painter.device().devicePixelRatioF()
        (left, right), (bottom, top) = self._edges()
        if self._picture is None or self._picture[0].devicePixelRatioF() != density:
            self._picture = self._drawn(density), (left, right, top, bottom)
        picture, region = self._picture
        if region == (left, right, top, bottom):
            painter.drawPixmap(0, 0, picture)
        elif (box := self._box(region)).width() < _FAR:
            painter.drawPixmap(box, picture, QRectF(picture.rect()))

    def _drawn(self, density: float) -> QPixmap:
        picture = QPixmap((self._view.size() * density).toSize().expandedTo(QSize(1, 1)))
        picture.setDevicePixelRatio(density)
        picture.fill(Qt.GlobalColor.transparent)
        painters: dict[type, Any] = {
            Image: self._image,
            Line: self._line,
            Points: self._points,
            Boxes: self._boxes,
            Text: self._text,
        }
        self._mapping = self._map()
        with QPainter(picture) as painter:
            for layer in self._layers:
                painter.save()
                painters[type(layer)](painter, layer)
                painter.restore()
        self._mapping = None
        return picture

    def _resized(self) -> None:
        self.prepareGeometryChange()
        self._picture = None

    def _moved(self, *ignored: object) -> None:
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
            # Qt has a far quicker way to draw lines of one pixel.
            is_thin = layer.width * painter.device().devicePixelRatioF() < 1.4
            stroke = pen(layer.colour, 1 if is_thin else layer.width, layer.dash)
            stroke.setCosmetic(is_thin)
            painter.strokePath(pg.arrayToQPath(x, y, connect="finite"), stroke)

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
