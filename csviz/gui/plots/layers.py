"""Painting a figure's layers: its images, lines, points, boxes and text.

`PixelMapping` converts everything to pixels first, so that neither huge nor tiny coordinates reach Qt. `LayerStack`
keeps what is slow to paint as pixmaps, which all the frames and maps that show it share. The functions after it each
paint one kind of layer.
"""

import math
import struct
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import shiboken6
from PySide6.QtCore import QByteArray, QDataStream, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QImage, QPainter, QPainterPath, QPixmap, QTransform

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.figures.figure import HALO, Boxes, Image, Layer, Line, Points, Region, Shape, Text
from csviz.gui.plots.marks import draw_marker, fitted_font, pen, qcolour, scaled_font

_MAX_PIXEL = 3e4  # Qt's rasteriser fails beyond about this
_PAINTABLE_RECT = QRectF(-_MAX_PIXEL, -_MAX_PIXEL, 2 * _MAX_PIXEL, 2 * _MAX_PIXEL)
_MAX_UNCACHED_VERTICES = 200  # more points or vertices than this take longer to paint than a pixmap of them does

_MAX_THIN_WIDTH = 1.4  # in device pixels; Qt has a far quicker way to draw lines of one pixel
_MAX_UNSIMPLIFIED_VERTICES = 40
_SIMPLIFY_TOLERANCE = 0.1  # in device pixels, and too little to see
_SIMPLIFY_PASSES = 3
_PATH_ELEMENT = np.dtype([("is_line_to", ">i4"), ("x", ">f8"), ("y", ">f8")])  # as QDataStream holds a QPainterPath

_ANTIALIASING = QPainter.RenderHint.Antialiasing
_SMOOTH_SCALING = QPainter.RenderHint.SmoothPixmapTransform
_CENTRED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip


@dataclass(frozen=True)
class PixelMapping:
    """Converts between a figure's data coordinates and pixels, which count from the plot's top left corner."""

    region: Region  # either axis may run backwards
    width: int
    height: int
    pixel_ratio: float  # device pixels for each of these pixels

    def to_pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return the pixel coordinates of a point, or of arrays of points."""
        left, right, bottom, top = self.region
        pixel_x = (x - left) * (self.width / (right - left))
        pixel_y = (top - y) * (self.height / (top - bottom))
        return pixel_x, pixel_y

    def to_data(self, pixel: QPointF) -> tuple[float, float]:
        """Return the data coordinates of a pixel."""
        left, right, bottom, top = self.region
        x = left + pixel.x() / self.width * (right - left)
        y = top - pixel.y() / self.height * (top - bottom)
        return x, y

    def to_rect(self, region: Region) -> QRectF:
        """Return a region in pixels, from its top left corner to its bottom right, so its size may be negative."""
        left, right, bottom, top = region
        x0, y0 = self.to_pixels(left, top)
        x1, y1 = self.to_pixels(right, bottom)
        return QRectF(x0, y0, x1 - x0, y1 - y0)


# The pixmap of each group of layers that some `LayerStack` shows now. An entry goes when no stack refers to it.
_shared_pixmaps: WeakValueDictionary[tuple[tuple[Layer, ...], PixelMapping], QPixmap] = WeakValueDictionary()


class LayerStack:
    """Paints a list of layers, from back to front.

    New layers are painted straight to the screen. If they have to be painted again, they go into one pixmap, which a
    pan or a zoom then only moves and stretches until new layers come.
    """

    def __init__(self, get_mapping: Callable[[], PixelMapping], request_repaint: Callable[[], None]) -> None:
        self._get_mapping = get_mapping
        self._request_repaint = request_repaint
        self._layers: Sequence[Layer] = ()
        self._previous_ids: Collection[int] = ()  # the identities of the last figure's layers
        self._first_mapping: PixelMapping | None = None  # with which these layers were first painted at this size
        self._pixmap: QPixmap | None = None  # of all the layers, with that mapping
        self._group_pixmaps: list[QPixmap] = []  # these references keep their entries in `_shared_pixmaps`
        self._opacity = 1.0

    def show_layers(self, layers: Sequence[Layer]) -> None:
        """Replace the layers, and ask for a repaint."""
        if not layers and not self._layers:
            return
        self._previous_ids = {id(layer) for layer in self._layers}
        self._layers = layers
        self._first_mapping = None
        self._pixmap = None
        self._request_repaint()

    def opacity(self) -> float:
        """Return the opacity of the whole stack, from 0 to 1."""
        return self._opacity

    def set_opacity(self, opacity: float) -> None:
        """Set the opacity of the whole stack, from 0 to 1."""
        if opacity != self._opacity:
            self._opacity = opacity
            self._request_repaint()

    def paint(self, painter: QPainter) -> None:
        """Paint the layers, with a painter whose origin is the plot's top left corner."""
        if not self._layers:
            self._group_pixmaps = []
            return
        mapping = self._get_mapping()
        first = self._first_mapping
        is_new_or_resized = first is None or replace(first, region=mapping.region) != mapping
        if is_new_or_resized:
            self._first_mapping = mapping
            self._pixmap = None
        painter.save()
        if is_new_or_resized and self._opacity == 1:
            self._paint_layers(painter, mapping)
        else:
            self._paint_from_pixmap(painter, self._first_mapping or mapping, mapping)
        painter.restore()

    def _paint_from_pixmap(self, painter: QPainter, pixmap_mapping: PixelMapping, mapping: PixelMapping) -> None:
        """Paint the pixmap of all the layers, which is made with `pixmap_mapping`, where `mapping` now puts it."""
        if self._pixmap is None:
            self._pixmap = _transparent_pixmap(pixmap_mapping)
            with QPainter(self._pixmap) as pixmap_painter:
                self._paint_layers(pixmap_painter, pixmap_mapping)
        painter.setOpacity(self._opacity)
        if pixmap_mapping == mapping:
            painter.drawPixmap(0, 0, self._pixmap)
            return
        target = mapping.to_rect(pixmap_mapping.region)
        if target.width() < _MAX_PIXEL:
            painter.drawPixmap(target, self._pixmap, QRectF(self._pixmap.rect()))

    def _paint_layers(self, painter: QPainter, mapping: PixelMapping) -> None:
        """Paint each group of layers, from a shared pixmap if it has many vertices."""
        group_pixmaps = []
        for _, members in groupby(self._layers, self._group_key):
            group = tuple(members)
            n_vertices = sum(len(layer.x) for layer in group if isinstance(layer, Line | Points))
            if n_vertices > _MAX_UNCACHED_VERTICES:
                pixmap = _group_pixmap(group, mapping)
                group_pixmaps.append(pixmap)
                painter.drawPixmap(0, 0, pixmap)
            else:
                for layer in group:
                    _paint_layer(painter, layer, mapping)
        self._group_pixmaps = group_pixmaps

    def _group_key(self, layer: Layer) -> object:
        """Return a key that neighbouring layers share if they change together, and so can share a pixmap.

        The lines and points that last through a drag make one group, and so do the classes' points.
        """
        if id(layer) in self._previous_ids and isinstance(layer, Line | Points):
            return "unchanged"
        if isinstance(layer, Points) and not layer.hollow:
            return "points"
        return id(layer)


def _group_pixmap(layers: tuple[Layer, ...], mapping: PixelMapping) -> QPixmap:
    """Return a pixmap of these layers, painting it only if no stack has one already."""
    pixmap = _shared_pixmaps.get((layers, mapping))
    if pixmap is None:
        pixmap = _transparent_pixmap(mapping)
        _shared_pixmaps[layers, mapping] = pixmap
        with QPainter(pixmap) as painter:
            for layer in layers:
                _paint_layer(painter, layer, mapping)
    return pixmap


def _transparent_pixmap(mapping: PixelMapping) -> QPixmap:
    """Return an empty pixmap of the plot's size, at the screen's resolution."""
    pixmap = QPixmap(round(mapping.width * mapping.pixel_ratio), round(mapping.height * mapping.pixel_ratio))
    pixmap.setDevicePixelRatio(mapping.pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap


def _paint_layer(painter: QPainter, layer: Layer, mapping: PixelMapping) -> None:
    """Paint one layer of any kind."""
    match layer:
        case Image():
            _paint_image(painter, layer, mapping)
        case Line():
            _paint_line(painter, layer, mapping)
        case Points():
            _paint_points(painter, layer, mapping)
        case Boxes():
            _paint_boxes(painter, layer, mapping)
        case Text():
            _paint_text(painter, layer, mapping)


def _paint_image(painter: QPainter, layer: Image, mapping: PixelMapping) -> None:
    """Paint an RGBA array of shape (height, width, 4), whose first row is at the bottom of its region."""
    target = mapping.to_rect(layer.region)
    rgba = np.ascontiguousarray(layer.rgba)
    height, width, _ = rgba.shape
    # Qt is quick only with its own format, the right way up.
    source = QImage(rgba.data, width, height, 4 * width, QImage.Format.Format_RGBA8888)
    image = source.convertToFormat(QImage.Format.Format_ARGB32_Premultiplied)
    if target.width() < 0:
        image.flip(Qt.Orientation.Horizontal)
    if target.height() > 0:
        image.flip(Qt.Orientation.Vertical)
    magnification = abs(target.width()) * mapping.pixel_ratio / width
    painter.setRenderHint(_SMOOTH_SCALING, abs(magnification - 1) > 0.01)
    target = target.normalized()
    if _PAINTABLE_RECT.contains(target):
        painter.drawImage(target, image)
        return
    # After a deep zoom, only the part that is in view is within Qt's reach.
    in_view = target.intersected(QRectF(0, 0, mapping.width, mapping.height))
    if in_view.isEmpty():
        return
    to_image = QTransform.fromScale(width / target.width(), height / target.height())
    painter.drawImage(in_view, image, to_image.mapRect(in_view.translated(-target.topLeft())))


def _paint_line(painter: QPainter, layer: Line, mapping: PixelMapping) -> None:
    """Paint a line, over its halo if it has one."""
    if len(layer.x) <= 1:
        return
    is_thin = layer.width * mapping.pixel_ratio < _MAX_THIN_WIDTH
    line_pen = pen(layer.colour, 1 if is_thin else layer.width, layer.dash)
    line_pen.setCosmetic(is_thin)
    x, y = mapping.to_pixels(np.asarray(layer.x, float), np.asarray(layer.y, float))
    if not is_thin and len(x) > _MAX_UNSIMPLIFIED_VERTICES:
        x, y = _simplify_line(x, y, _SIMPLIFY_TOLERANCE / mapping.pixel_ratio)
    path = _line_path(x, y)
    painter.setRenderHint(_ANTIALIASING)
    if layer.halo:
        painter.strokePath(path, pen(layer.halo, HALO * layer.width))
    painter.strokePath(path, line_pen)
    painter.setRenderHint(_ANTIALIASING, False)


def _simplify_line(x: Floats, y: Floats, tolerance: float) -> tuple[Floats, Floats]:
    """Drop the vertices that are nearly in line with their neighbours, since Qt strokes each one slowly.

    `x` and `y` have shape (n_vertices,). Each pass tests every other vertex against the chord between its neighbours.
    """
    points = x + 1j * y
    for _ in range(_SIMPLIFY_PASSES):
        before = points[:-2:2]
        middle = points[1:-1:2]
        after = points[2::2]
        with np.errstate(all="ignore"):
            chord = after - before
            # In units of the chord, the real part is the distance along it, and the imaginary part that off it.
            relative = (middle - before) / chord
            is_near_chord = np.abs(relative.imag * chord) < tolerance
            is_between_ends = np.abs(relative.real - 0.5) <= 0.5
        points = np.delete(points, 2 * np.flatnonzero(is_near_chord & is_between_ends) + 1)
    return points.real, points.imag


def _line_path(x: Floats, y: Floats) -> QPainterPath:
    """Return the path through vertices of shape (n_vertices,), with a gap wherever one is not finite.

    The path is read from bytes, because adding each vertex from Python is fifty times slower.
    """
    finite = np.flatnonzero(np.isfinite(x + y))
    elements = np.zeros(len(finite), _PATH_ELEMENT)
    elements["is_line_to"][1:] = finite[1:] == finite[:-1] + 1
    elements["x"] = x[finite].clip(-_MAX_PIXEL, _MAX_PIXEL)
    elements["y"] = y[finite].clip(-_MAX_PIXEL, _MAX_PIXEL)
    header = struct.pack(">i", len(finite))
    footer = bytes(8)  # two integers that Qt reads after the elements, for which zero will do
    content = QByteArray(header + elements.tobytes() + footer)
    path = QPainterPath()
    QDataStream(content) >> path  # type: ignore[operator, unused-ignore]
    return path


def _paint_points(painter: QPainter, layer: Points, mapping: PixelMapping) -> None:
    """Stamp one marker's pixmap on every point that is in view, in a single call to Qt."""
    x, y = mapping.to_pixels(np.asarray(layer.x, float), np.asarray(layer.y, float))
    margin = layer.size
    in_view = (x > -margin) & (x < mapping.width + margin) & (y > -margin) & (y < mapping.height + margin)
    n_points = int(np.count_nonzero(in_view))
    if n_points == 0:
        return
    ratio = mapping.pixel_ratio
    sprite = _marker_sprite(layer.shape, layer.colour, layer.size, edge=layer.edge, hollow=layer.hollow, ratio=ratio)
    # Each row is laid out as a Qt PixmapFragment: centre (2), source rectangle (4), scale (2), rotation and opacity.
    fragments = np.empty((n_points, 10))
    fragments[:] = (0, 0, 0, 0, sprite.width(), sprite.height(), 1 / ratio, 1 / ratio, 0, 1)
    fragments[:, 0] = np.rint(x[in_view] * ratio) / ratio
    fragments[:, 1] = np.rint(y[in_view] * ratio) / ratio
    first_fragment = shiboken6.wrapInstance(fragments.ctypes.data, QPainter.PixmapFragment)
    painter.drawPixmapFragments(first_fragment, n_points, sprite)  # type: ignore[arg-type, unused-ignore]


@cached(maxsize=512, hashable=True)
def _marker_sprite(shape: Shape, colour: str, size: float, *, edge: str | None, hollow: bool, ratio: float) -> QPixmap:
    """Return a square pixmap of one marker, with `ratio` device pixels for each pixel of its size."""
    side = 2 * math.ceil((0.7 * size + 1) * ratio)
    sprite = QPixmap(side, side)
    sprite.fill(Qt.GlobalColor.transparent)
    with QPainter(sprite) as painter:
        painter.setRenderHint(_ANTIALIASING)
        painter.translate(side / 2, side / 2)
        painter.scale(ratio, ratio)
        draw_marker(painter, QPointF(), shape, size=size, colour=colour, hollow=hollow, edge=edge)
    return sprite


def _paint_boxes(painter: QPainter, layer: Boxes, mapping: PixelMapping) -> None:
    """Paint rectangles, each with its own fill or none."""
    painter.setPen(pen(layer.edge, layer.width))
    for region, fill in zip(layer.regions, layer.fills, strict=True):
        painter.setBrush(qcolour(fill or "#00000000"))
        painter.drawRect(mapping.to_rect(region).normalized().intersected(_PAINTABLE_RECT))


def _paint_text(painter: QPainter, layer: Text, mapping: PixelMapping) -> None:
    """Paint text at its anchor, smaller if it is wider than the plot, and moved in from an edge that would cut it."""
    font = scaled_font(layer.scale, layer.bold)
    size = QFontMetricsF(font).size(0, layer.text)
    if size.width() > mapping.width:
        longest_line = max(layer.text.splitlines(), key=len)
        font = fitted_font(font, longest_line, mapping.width)
        size = QFontMetricsF(font).size(0, layer.text)

    x, y = mapping.to_pixels(layer.x, layer.y)
    left = x - layer.anchor[0] * size.width()
    top = y - (1 - layer.anchor[1]) * size.height()
    if 0 <= x <= mapping.width and 0 <= y <= mapping.height:
        left = max(min(left, mapping.width - size.width()), 0)
        top = max(min(top, mapping.height - size.height()), 0)
    box = QRectF(QPointF(left, top), size)

    if layer.backing:
        painter.fillRect(box.adjusted(-6, -3, 6, 3).toRect(), qcolour(layer.backing))
    painter.setFont(font)
    painter.setPen(qcolour(layer.colour))
    painter.drawText(box, _CENTRED, layer.text)
