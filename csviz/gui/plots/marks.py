"""The colours, fonts, pens and marker shapes that the plots, the legends and the matrices' headers share."""

import math
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QIcon,
    QPainter,
    QPainterPath,
    QPen,
    QPixmap,
    QPolygonF,
    QTransform,
)
from PySide6.QtWidgets import QApplication

from csviz.common.cache import cached
from csviz.figures.figure import Dash, Shape

_MIN_POINT_SIZE = 6.5  # the smallest font that can be read
_DASH_PATTERNS = {"dashed": [4.0, 3.0], "dotted": [1.2, 2.2]}
# For each polygon, the distance of each corner from the centre, and the angle of the first in degrees from the top.
_POLYGONS = {
    "square": ([0.62] * 4, 45),
    "diamond": ([0.62] * 4, 0),
    "triangle": ([0.66] * 3, 0),
    "wedge": ([0.66] * 3, 180),
    "pentagon": ([0.57] * 5, 0),
    "hexagon": ([0.55] * 6, 0),
    "star": ([0.68, 0.32] * 5, 0),
}


@cached(maxsize=1024, hashable=True)
def qcolour(colour: str) -> QColor:
    """Convert "#rrggbb" or "#rrggbbaa" for Qt, which puts the opacity first. The result is shared: do not change it."""
    rgb = colour[1:7]
    alpha = colour[7:]
    return QColor(f"#{alpha}{rgb}")


def scaled_font(scale: float, bold: bool = False) -> QFont:
    """Return the application's font at `scale` times its size."""
    font = QApplication.font()
    font.setPointSizeF(max(font.pointSizeF() * scale, 1))
    font.setBold(bold)
    return font


def fitted_font(font: QFont, text: str, max_width: float) -> QFont:
    """Return a copy of the font that is small enough for the text to fit, as long as it can still be read."""
    fitted = QFont(font)
    size = font.pointSizeF()
    width = QFontMetrics(font).horizontalAdvance(text)
    while width > max_width and size > _MIN_POINT_SIZE:
        smaller = min(size * max_width / width, size - 0.25)
        size = max(smaller, _MIN_POINT_SIZE)
        fitted.setPointSizeF(size)
        width = QFontMetrics(fitted).horizontalAdvance(text)
    return fitted


def wrapped_lines(text: str, metrics: QFontMetrics, max_width: float) -> list[str]:
    """Break a text between words into lines that fit. A word that is wider than a line gets a line of its own."""
    lines: list[str] = []
    for word in text.split():
        if lines and metrics.horizontalAdvance(f"{lines[-1]} {word}") <= max_width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    return lines


def pen(colour: str | None, width: float = 1.0, dash: Dash = "solid") -> QPen:
    """Return a pen of this colour, or for None one that draws nothing."""
    if colour is None:
        return QPen(Qt.PenStyle.NoPen)
    new_pen = QPen(qcolour(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)
    if dash in _DASH_PATTERNS:
        new_pen.setDashPattern(_DASH_PATTERNS[dash])
    return new_pen


def cosmetic_pen(colour: str | None, width: float = 1.0, dash: Dash = "solid") -> QPen:
    """Return a pen whose width stays the same at any zoom. The result is shared: do not change it."""
    pixel_ratio = QApplication.primaryScreen().devicePixelRatio()  # Qt counts such a width in device pixels
    return _cosmetic_pen(colour, width * pixel_ratio, dash)


@cached(maxsize=512, hashable=True)
def _cosmetic_pen(colour: str | None, device_width: float, dash: Dash) -> QPen:
    """Return a cosmetic pen that is this many device pixels wide."""
    new_pen = pen(colour, device_width, dash)
    new_pen.setCosmetic(True)
    return new_pen


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Hand any error to `sys.excepthook`. PySide6 can crash on one that leaves a graphics item's `paint`."""
    try:
        yield
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


@cache
def marker_path(shape: Shape) -> QPainterPath:
    """Return the outline of a marker, about one unit across and centred on the origin."""
    path = QPainterPath()
    if shape == "circle":
        path.addEllipse(QPointF(0, 0), 0.5, 0.5)
        return path
    if shape in ("plus", "cross"):
        path.addRect(-0.55, -0.18, 1.1, 0.36)
        vertical_bar = QTransform().rotate(90).map(path)
        return QTransform().rotate(45 if shape == "cross" else 0).map(path.united(vertical_bar))
    radii, first_angle = _POLYGONS[shape]
    corners = []
    for index, radius in enumerate(radii):
        angle = math.radians(first_angle + 360 * index / len(radii))
        corners.append(QPointF(radius * math.sin(angle), -radius * math.cos(angle)))
    path.addPolygon(QPolygonF(corners))
    path.closeSubpath()
    return path


def draw_marker(
    painter: QPainter,
    centre: QPointF,
    shape: Shape,
    *,
    size: float,
    colour: str,
    hollow: bool = False,
    edge: str | None = None,
) -> None:
    """Draw a marker about `size` pixels across. A filled one may have an outline of the colour `edge`."""
    path = QTransform().translate(centre.x(), centre.y()).scale(size, size).map(marker_path(shape))
    if hollow:
        painter.strokePath(path, QPen(qcolour(colour), 1.5))
    else:
        painter.strokePath(path, pen(edge, 1.3))
        painter.fillPath(path, qcolour(colour))


@cached(maxsize=512, hashable=True)
def marker_icon(shape: Shape, colour: str) -> QIcon:
    """Return a filled marker as an icon, for buttons, lists and headers."""
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(32, 34), shape, size=44, colour=colour)
    return QIcon(pixmap)
