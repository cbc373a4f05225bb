"""A figure's layers on a plot. What is slow to paint is painted once, for all the frames and maps that show it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from weakref import WeakValueDictionary

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from csviz.figures.figure import Layer, Line, Points
from csviz.gui.plots.mapping import PixelMapping
from csviz.gui.plots.painters import FAR, paint_layer

_MANY = 200  # points or vertices, which take longer to paint than a picture of them does


@dataclass(frozen=True, eq=False)
class _Picture:
    pixmap: QPixmap
    mapping: PixelMapping


_in_use: WeakValueDictionary[tuple[tuple[Layer, ...], PixelMapping], _Picture] = WeakValueDictionary()


class Layers:
    """New layers go straight to the screen. If they are needed again, a picture is made, which a pan only slides."""

    def __init__(self, mapping: Callable[[], PixelMapping], repaint: Callable[[], None]) -> None:
        self._mapping, self._repaint = mapping, repaint
        self._layers: Sequence[Layer] = ()
        self._lasting: Collection[int] = ()  # the identities of those that the last figure had too
        self._painted_at: PixelMapping | None = None
        self._picture: QPixmap | None = None
        self._parts: list[_Picture] = []  # which stay in `_in_use` for as long as they are on show
        self._opacity = 1.0

    def show_layers(self, layers: Sequence[Layer]) -> None:
        if layers or self._layers:
            self._lasting = set(map(id, self._layers))
            self._layers, self._painted_at, self._picture = layers, None, None
            self._repaint()

    def opacity(self) -> float:
        return self._opacity

    def setOpacity(self, opacity: float) -> None:
        if opacity != self._opacity:
            self._opacity = opacity
            self._repaint()

    def pixels(self, x: Any, y: Any) -> tuple[Any, Any]:
        return self._mapping().pixels(x, y)

    def place(self, pixel: QPointF) -> tuple[float, float]:
        return self._mapping().place(pixel)

    def paint(self, painter: QPainter) -> None:
        mapping, earlier = self._mapping(), self._painted_at
        if not self._layers:
            self._parts = []
            return
        painter.save()
        if is_new := earlier is None or replace(earlier, region=mapping.region) != mapping:
            self._painted_at, self._picture = mapping, None
        if is_new and self._opacity == 1:
            self._paint_all(painter, mapping)
        else:
            self._paint_picture(painter, self._painted_at or mapping, mapping)
        painter.restore()

    def _paint_picture(self, painter: QPainter, made_at: PixelMapping, mapping: PixelMapping) -> None:
        if self._picture is None:
            self._picture = _blank(made_at)
            with QPainter(self._picture) as on_picture:
                self._paint_all(on_picture, made_at)
        painter.setOpacity(self._opacity)
        if made_at == mapping:
            painter.drawPixmap(0, 0, self._picture)
        elif (box := mapping.box(made_at.region)).width() < FAR:
            painter.drawPixmap(box, self._picture, QRectF(self._picture.rect()))

    def _paint_all(self, painter: QPainter, mapping: PixelMapping) -> None:
        parts = []
        for _, alike in groupby(self._layers, self._part_of):
            group = tuple(alike)
            if sum(len(layer.x) for layer in group if isinstance(layer, Line | Points)) > _MANY:
                parts.append(_part(group, mapping))
                painter.drawPixmap(0, 0, parts[-1].pixmap)
            else:
                for layer in group:
                    paint_layer(painter, layer, mapping)
        self._parts = parts

    def _part_of(self, layer: Layer) -> object:
        """What lasts through a drag makes one part, and so do the classes' points, which change together."""
        if id(layer) in self._lasting and isinstance(layer, Line | Points):
            return "lasting"
        return "points" if isinstance(layer, Points) and not layer.hollow else id(layer)


def _part(layers: tuple[Layer, ...], mapping: PixelMapping) -> _Picture:
    if (picture := _in_use.get((layers, mapping))) is None:
        picture = _in_use[layers, mapping] = _Picture(_blank(mapping), mapping)
        with QPainter(picture.pixmap) as painter:
            for layer in layers:
                paint_layer(painter, layer, mapping)
    return picture


def _blank(mapping: PixelMapping) -> QPixmap:
    pixmap = QPixmap(round(mapping.width * mapping.density), round(mapping.height * mapping.density))
    pixmap.setDevicePixelRatio(mapping.density)
    pixmap.fill(Qt.GlobalColor.transparent)
    return pixmap
