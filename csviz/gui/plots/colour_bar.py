"""A colour bar as a legend shows it: its name, and a strip of its colours with a value under each tick."""

from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFontMetrics, QLinearGradient, QPainter

from csviz.figures.figure import ColourBar
from csviz.gui.plots.marks import qcolour, wrapped_lines

_STRIP_LENGTH = 11  # in lines of text, and more if the ticks' labels need it
# These sizes are in pixels.
_STRIP_HEIGHT = 9
_TICK_LENGTH = 2
_GAP = 8


def colour_bar_width(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return the width that a bar asks for."""
    return metrics.horizontalAdvance(bar.label) + _GAP + _strip_length(bar, metrics) + 2 * _overhang(bar, metrics)


def colour_bar_height(bar: ColourBar, metrics: QFontMetrics, width: float) -> int:
    """Return the height of a bar that has this much width."""
    name_height = len(_lines_above(bar, metrics, width)) * metrics.height()
    return name_height + 1 + _STRIP_HEIGHT + _TICK_LENGTH + metrics.height()


def draw_colour_bar(painter: QPainter, bar: ColourBar, box: QRectF, text_colour: QColor) -> None:
    """Draw a bar in `box`. If that is narrower than the bar asks for, its name goes above its strip."""
    metrics = painter.fontMetrics()
    overhang = _overhang(bar, metrics)
    length = min(_strip_length(bar, metrics), box.width() - 2 * overhang)
    lines_above = _lines_above(bar, metrics, box.width())
    top = box.top() + len(lines_above) * metrics.height()
    left = box.center().x() - length / 2 if lines_above else box.right() - overhang - length
    strip = QRectF(round(left) + 0.5, round(top) + 1.5, length, _STRIP_HEIGHT)

    gradient = QLinearGradient(strip.left(), 0, strip.right(), 0)
    for index, colour in enumerate(bar.colours):
        gradient.setColorAt(index / max(len(bar.colours) - 1, 1), qcolour(colour))
    painter.fillRect(strip, gradient)
    painter.setPen(text_colour)
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawRect(strip)
    if lines_above:
        painter.drawText(box, Qt.AlignmentFlag.AlignHCenter, "\n".join(lines_above))
    else:
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, bar.label)

    low, high = bar.span
    tick_end = strip.bottom() + _TICK_LENGTH
    for value, text in bar.ticks:
        x = strip.left() + round(length * (value - low) / (high - low))
        painter.drawLine(QLineF(x, strip.bottom() - _TICK_LENGTH, x, tick_end))
        painter.drawText(QPointF(x - metrics.horizontalAdvance(text) / 2, tick_end + metrics.ascent()), text)


def _lines_above(bar: ColourBar, metrics: QFontMetrics, width: float) -> list[str]:
    """Return the lines of the bar's name if it must stand above the strip, and none if it fits beside it."""
    return [] if colour_bar_width(bar, metrics) <= width else wrapped_lines(bar.label, metrics, width)


def _strip_length(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return the length of the strip, in which the ticks' labels do not touch if they are evenly spaced."""
    spacing = 2 * _overhang(bar, metrics) + _GAP // 2
    return max(_STRIP_LENGTH * metrics.height(), len(bar.ticks) * spacing)


def _overhang(bar: ColourBar, metrics: QFontMetrics) -> int:
    """Return how far a label may reach past an end of the strip, which is half the width of the widest."""
    return max((metrics.horizontalAdvance(text) for _, text in bar.ticks), default=0) // 2 + 1
