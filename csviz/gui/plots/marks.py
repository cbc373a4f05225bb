"""Fonts, pens and marker shapes, shared by the plots, the legends and the tables' headers."""

import math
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

_LEAST_POINTS = 6.5
_DASHES = {"dashed": [4.0, 3.0], "dotted": [1.2, 2.2]}


@cached(maxsize=1024)
def qcolour(colour: str) -> QColor:
    """Figures put the opacity last, and Qt first. The colour is shared, so it must not be changed."""
    return QColor(f"#{colour[7:]}{colour[1:7]}")


def scaled_font(scale: float, bold: bool = False) -> QFont:
    font = QApplication.font()
    font.setPointSizeF(max(font.pointSizeF() * scale, 1))
    font.setBold(bold)
    return font


def fitted_font(font: QFont, text: str, room: float) -> QFont:
    """Smaller if the text needs it to be, for as long as that can be read."""
    size, needed = font.pointSizeF(), QFontMetrics(font).horizontalAdvance(text)
    fitted = QFont(font)
    while needed > room and size > _LEAST_POINTS:
        size = max(min(size * room / needed, size - 0.25), _LEAST_POINTS)
        fitted.setPointSizeF(size)
        needed = QFontMetrics(fitted).horizontalAdvance(text)
    return fitted


def pen(colour: str | None, width: float = 1.0, dash: Dash = "solid") -> QPen:
    if colour is None:
        return QPen(Qt.PenStyle.NoPen)
    made = QPen(qcolour(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.FlatCap, Qt.PenJoinStyle.BevelJoin)
    if dash in _DASHES:
        made.setDashPattern(_DASHES[dash])
    return made


@cache
def outline(shape: Shape) -> QPainterPath:
    """The shape, about one unit across, centred on the origin."""
    path = QPainterPath()
    if shape == "circle":
        path.addEllipse(QPointF(0, 0), 0.5, 0.5)
    elif shape in ("plus", "cross"):
        path.addRect(-0.55, -0.18, 1.1, 0.36)
        upright = QTransform().rotate(90).map(path)
        path = QTransform().rotate(45 if shape == "cross" else 0).map(path.united(upright))
    else:
        radii, turn = {
            "square": ([0.62] * 4, 45),
            "diamond": ([0.62] * 4, 0),
            "triangle": ([0.66] * 3, 0),
            "wedge": ([0.66] * 3, 180),
            "pentagon": ([0.57] * 5, 0),
            "hexagon": ([0.55] * 6, 0),
            "star": ([0.68, 0.32] * 5, 0),
        }[shape]
        angles = [math.radians(turn + 360 * corner / len(radii)) for corner in range(len(radii))]
        path.addPolygon(
            QPolygonF([QPointF(r * math.sin(a), -r * math.cos(a)) for r, a in zip(radii, angles, strict=True)])
        )
        path.closeSubpath()
    return path


def draw_marker(
    painter: QPainter, centre: QPointF, size: float, shape: Shape, colour: str, hollow: bool, edge: str | None = None
) -> None:
    path = QTransform().translate(centre.x(), centre.y()).scale(size, size).map(outline(shape))
    if hollow:
        painter.strokePath(path, QPen(qcolour(colour), 1.5))
    else:
        painter.strokePath(path, pen(edge, 1.3))
        painter.fillPath(path, qcolour(colour))


@cached(maxsize=512)
def marker_icon(shape: Shape, colour: str) -> QIcon:
    pixmap = QPixmap(64, 64)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        draw_marker(painter, QPointF(32, 34), 44, shape, colour, hollow=False)
    return QIcon(pixmap)
