"""Painting one layer of a figure. It is done in pixels, so that neither huge nor tiny coordinates reach Qt."""

import math
import struct

import numpy as np
import shiboken6
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPainterPath, QPixmap

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.figures.figure import HALO, Boxes, Image, Layer, Line, Points, Shape, Text
from csviz.gui.plots.mapping import PixelMapping
from csviz.gui.plots.marks import draw_marker, fitted_font, pen, qcolour, scaled_font

FAR = 3e4  # pixels; Qt's rasteriser fails beyond about this
_UNSEEN, _FEW_VERTICES = 0.1, 40  # the first in pixels
_WITHIN_REACH = QRectF(-FAR, -FAR, 2 * FAR, 2 * FAR)
_PATH_ELEMENT = np.dtype([("draws", ">i4"), ("x", ">f8"), ("y", ">f8")])  # as QDataStream holds a QPainterPath
_SMOOTH_EDGES, _SMOOTH_IMAGES = QPainter.RenderHint.Antialiasing, QPainter.RenderHint.SmoothPixmapTransform
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


def paint_layer(painter: QPainter, layer: Layer, mapping: PixelMapping) -> None:
    match layer:
        case Image():
            _image(painter, layer, mapping)
        case Line():
            _line(painter, layer, mapping)
        case Points():
            _points(painter, layer, mapping)
        case Boxes():
            _boxes(painter, layer, mapping)
        case Text():
            _text(painter, layer, mapping)


def _image(painter: QPainter, layer: Image, mapping: PixelMapping) -> None:
    rgba, box = np.ascontiguousarray(layer.rgba), mapping.box(layer.region)
    height, width, _ = rgba.shape
    if max(abs(box.width()), abs(box.height())) < FAR:
        # Qt is quick only with its own format, the right way up.
        given = QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
        image = given.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
        for way, is_reversed in (
            (Qt.Orientation.Horizontal, box.width() < 0),
            (Qt.Orientation.Vertical, box.height() > 0),
        ):
            if is_reversed:
                image.flip(way)
        painter.setRenderHint(_SMOOTH_IMAGES, abs(abs(box.width()) * mapping.density / width - 1) > 0.01)
        painter.drawImage(box.normalized(), image)


def _line(painter: QPainter, layer: Line, mapping: PixelMapping) -> None:
    if len(layer.x) > 1:
        is_thin = layer.width * mapping.density < 1.4  # Qt has a far quicker way to draw lines of one pixel
        stroke = pen(layer.colour, 1 if is_thin else layer.width, layer.dash)
        stroke.setCosmetic(is_thin)
        painter.setRenderHint(_SMOOTH_EDGES)
        x, y = mapping.pixels(np.asarray(layer.x, float), np.asarray(layer.y, float))
        path = _path(x, y) if is_thin else _path(*_simplified(x, y, _UNSEEN / mapping.density))
        if layer.halo:
            painter.strokePath(path, pen(layer.halo, HALO * layer.width))
        painter.strokePath(path, stroke)
        painter.setRenderHint(_SMOOTH_EDGES, False)


def _simplified(x: Floats, y: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Without the vertices that are nearly in line with their neighbours, since Qt strokes each one slowly."""
    points = x + 1j * y
    for _ in range(3 if len(points) > _FEW_VERTICES else 0):
        before, middle, after = points[:-2:2], points[1:-1:2], points[2::2]
        with np.errstate(all="ignore"):
            placed = (middle - before) / (after - before)  # along the chord, and off it
            is_in_line = (np.abs(placed.imag * (after - before)) < tolerance) & (np.abs(placed.real - 0.5) <= 0.5)
        points = np.delete(points, 2 * np.flatnonzero(is_in_line) + 1)
    return points.real, points.imag


def _path(x: Floats, y: Floats) -> QPainterPath:
    """Read from bytes, because adding each vertex from Python is fifty times slower."""
    kept = np.flatnonzero(np.isfinite(x + y))
    elements = np.zeros(len(kept), _PATH_ELEMENT)
    elements["draws"][1:] = kept[1:] == kept[:-1] + 1
    elements["x"], elements["y"] = x[kept].clip(-FAR, FAR), y[kept].clip(-FAR, FAR)
    path, content = QPainterPath(), QByteArray(struct.pack(">i", len(kept)) + elements.tobytes() + bytes(8))
    QDataStream(content) >> path  # type: ignore[operator, unused-ignore]
    return path


def _points(painter: QPainter, layer: Points, mapping: PixelMapping) -> None:
    density, margin = mapping.density, layer.size
    x, y = mapping.pixels(np.asarray(layer.x, float), np.asarray(layer.y, float))
    seen = (x > -margin) & (x < mapping.width + margin) & (y > -margin) & (y < mapping.height + margin)
    if count := int(np.count_nonzero(seen)):
        sprite = _sprite(layer.shape, layer.colour, layer.size, layer.edge, layer.hollow, density)
        # Centre, source rectangle, scale, rotation and opacity, as Qt lays a PixmapFragment out.
        stamps = np.empty((count, 10))
        stamps[:] = (0, 0, 0, 0, sprite.width(), sprite.height(), 1 / density, 1 / density, 0, 1)
        stamps[:, 0], stamps[:, 1] = np.rint(x[seen] * density) / density, np.rint(y[seen] * density) / density
        first = shiboken6.wrapInstance(stamps.ctypes.data, QPainter.PixmapFragment)
        painter.drawPixmapFragments(first, count, sprite)  # type: ignore[arg-type, unused-ignore]


def _boxes(painter: QPainter, layer: Boxes, mapping: PixelMapping) -> None:
    painter.setPen(pen(layer.edge, layer.width))
    for region, fill in zip(layer.regions, layer.fills, strict=True):
        painter.setBrush(qcolour(fill or "#00000000"))
        painter.drawRect(mapping.box(region).normalized().intersected(_WITHIN_REACH))


def _text(painter: QPainter, layer: Text, mapping: PixelMapping) -> None:
    font = scaled_font(layer.scale, layer.bold)
    size, (x, y) = QFontMetricsF(font).size(0, layer.text), mapping.pixels(layer.x, layer.y)
    if size.width() > mapping.width:
        font = fitted_font(font, max(layer.text.splitlines(), key=len), mapping.width)
        size = QFontMetricsF(font).size(0, layer.text)
    box = QRectF(QPointF(x - layer.anchor[0] * size.width(), y - (1 - layer.anchor[1]) * size.height()), size)
    if 0 <= x <= mapping.width and 0 <= y <= mapping.height:  # it moves in from an edge that would cut it
        box.moveTo(
            max(min(box.x(), mapping.width - size.width()), 0), max(min(box.y(), mapping.height - size.height()), 0)
        )
    if layer.backing:
        painter.fillRect(box.adjusted(-6, -3, 6, 3).toRect(), qcolour(layer.backing))
    painter.setFont(font)
    painter.setPen(qcolour(layer.colour))
    painter.drawText(box, _CENTRED, layer.text)


@cached(maxsize=512)
def _sprite(shape: Shape, colour: str, size: float, edge: str | None, hollow: bool, density: float) -> QPixmap:
    side = 2 * math.ceil((0.7 * size + 1) * density)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(_SMOOTH_EDGES)
        painter.translate(side / 2, side / 2)
        painter.scale(density, density)
        draw_marker(painter, QPointF(), size, shape, colour, hollow, edge)
    return sprite
