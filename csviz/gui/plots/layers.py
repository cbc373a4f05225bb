"""A figure's layers on a plot. What is slow to paint is painted once, for all the frames and maps that show it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any
from weakref import WeakValueDictionary

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPixmap

from csviz.figures.figure import Layer, Line, Points
from csviz.gui.plots.mapping import PixelMapping
from csviz.gui.plots.painters import FAR, paint_layer

_MANY = 60  # points or vertices, which take longer to paint than a picture of them does


@dataclass(frozen=True, eq=False)
class _Picture:
    pixmap: QPixmap
    mapping: PixelMapping
    parts: Sequence["_Picture"] = ()  # which stay in `_in_use` for as long as this is on show


_in_use: WeakValueDictionary[tuple[tuple[Layer, ...], PixelMapping], _Picture] = WeakValueDictionary()


class Layers:
    """Their picture is made once: a pan only slides it, until new layers come."""

    def __init__(self, mapping: Callable[[], PixelMapping], repaint: Callable[[], None]) -> None:
        self._mapping, self._repaint = mapping, repaint
        self._layers: Sequence[Layer] = ()
        self._picture: _Picture | None = None
        self._is_new = False
        self._opacity = 1.0

    def show_layers(self, layers: Sequence[Layer]) -> None:
        if layers or self._layers:
            self._layers, self._is_new = layers, True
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
        mapping, picture = self._mapping(), self._picture
        if not self._layers:
            self._picture = None
            return
        if picture is None or self._is_new or replace(picture.mapping, region=mapping.region) != mapping:
            self._picture = picture = _composed(self._layers, mapping)
            self._is_new = False
        painter.setOpacity(self._opacity)
        if picture.mapping == mapping:
            painter.drawPixmap(0, 0, picture.pixmap)
        elif (box := mapping.box(picture.mapping.region)).width() < FAR:
            painter.drawPixmap(box, picture.pixmap, QRectF(picture.pixmap.rect()))
        painter.setOpacity(1)


def _composed(layers: Sequence[Layer], mapping: PixelMapping) -> _Picture:
    pixmap, parts = _blank(mapping), []
    with QPainter(pixmap) as painter:
        for _, alike in groupby(layers, lambda layer: (isinstance(layer, Points) and not layer.hollow) or id(layer)):
            group = tuple(alike)  # the classes' points change together, and so make one part
            if sum(len(layer.x) for layer in group if isinstance(layer, Line | Points)) > _MANY:
                parts.append(_part(group, mapping))
                painter.drawPixmap(0, 0, parts[-1].pixmap)
            else:
                for layer in group:
                    paint_layer(painter, layer, mapping)
    return _Picture(pixmap, mapping, parts)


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
