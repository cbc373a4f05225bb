"""A colour bar as a legend shows it: its name, and a strip of its colours with a value under each tick."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QLinearGradient, QPainter

from csviz.figures.figure import ColourBar
from csviz.gui.plots.marks import qcolour

_STRIP_LENGTH = 11  # in lines of text, and more if the ticks' labels need it
# These sizes are in pixels.
_STRIP_HEIGHT = 9
_TICK_LENGTH = 2
_GAP = 8


def colour_bar_width(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return the width that a bar asks for."""
    return metrics.horizontalAdvance(bar.label) + _GAP + _strip_length(bar, metrics) + 2 * _overhang(bar, metrics)


def colour_bar_height(metrics: QFontMetrics) -> int:
    """Return the height of any bar."""
    return 1 + _STRIP_HEIGHT + _TICK_LENGTH + metrics.height()


def draw_colour_bar(painter: QPainter, bar: ColourBar, box: QRectF, text_colour: QColor) -> None:
    """Draw a bar in `box`. If that is narrower than the bar asks for, its name is shortened before its strip is."""
    metrics = painter.fontMetrics()
    overhang = _overhang(bar, metrics)
    length = min(_strip_length(bar, metrics), box.width() - 2 * overhang)
    strip = QRectF(round(box.right() - overhang - length) + 0.5, round(box.top()) + 1.5, length, _STRIP_HEIGHT)
    name_box = QRectF(box.left(), box.top(), strip.left() - overhang - box.left(), box.height())
    name = metrics.elidedText(bar.label, Qt.TextElideMode.ElideRight, int(name_box.width()))

    gradient = QLinearGradient(strip.left(), 0, strip.right(), 0)
    for index, colour in enumerate(bar.colours):
        gradient.setColorAt(index / max(len(bar.colours) - 1, 1), qcolour(colour))
    painter.fillRect(strip, gradient)
    painter.setPen(text_colour)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(strip)
    painter.drawText(name_box, Qt.AlignmentFlag.AlignVCenter, name)

    low, high = bar.span
    tick_end = strip.bottom() + _TICK_LENGTH
    for value, text in bar.ticks:
        x = strip.left() + round(length * (value - low) / (high - low))
        painter.drawLine(QLineF(x, strip.bottom() - _TICK_LENGTH, x, tick_end))
        painter.drawText(QPointF(x - metrics.horizontalAdvance(text) / 2, tick_end + metrics.ascent()), text)


def _strip_length(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return the length of the strip, in which the ticks' labels do not touch if they are evenly spaced."""
    spacing = 2 * _overhang(bar, metrics) + _GAP // 2
    return max(_STRIP_LENGTH * metrics.height(), len(bar.ticks) * spacing)


def _overhang(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return how far a label may reach past an end of the strip, which is half the width of the widest."""
    return max((metrics.horizontalAdvance(text) for _, text in bar.ticks), default=0) // 2 + 1
