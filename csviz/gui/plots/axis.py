"""An axis of a plot: the room that it takes, and its ticks and label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from PySide6.QtCore import QLineF, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from csviz.common.text import format_number, round_up, shortened
from csviz.figures.figure import Axis
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import qcolour

_TICK = 3  # pixels


@dataclass(frozen=True)
class AxisOnScreen:
    axis: Axis
    is_upright: bool
    font: QFont

    @cached_property
    def room(self) -> int:
        """The pixels that it takes beside the plot area. It seldom changes, as that would redraw the surfaces."""
        if not self.axis.visible:
            return 0
        line, advance = self._metrics.height(), self._metrics.horizontalAdvance
        room = line if self.axis.ticks is None or len(self.axis.ticks) else 0
        if self.is_upright:
            ticks = self._numbers(round_up(self._extent / 12)) if self.axis.ticks is None else self.axis.ticks
            widest = max((advance(text) for _, text in ticks), default=0)
            room = math.ceil(widest / advance("0") + 0.3) * advance("0")
        return room + _TICK + 2 + (line if self.axis.label else 0)

    def paint(self, painter: QPainter, area: QRect, palette: Palette) -> None:
        if not self.axis.visible:
            return
        (start, end), metrics = self.axis.span, self._metrics
        left, top, width, height = area.x(), area.y(), area.width(), area.height()
        bottom, line, middle = top + height, metrics.height(), (metrics.ascent() - metrics.descent()) // 2
        marks = [
            QLineF(left - 1, top, left - 1, bottom) if self.is_upright else QLineF(left, bottom, left + width, bottom)
        ]
        painter.setFont(self.font)
        painter.setPen(qcolour(palette.muted))
        for value, text in self._ticks(height if self.is_upright else width):
            if not -1e-9 <= (along := (value - start) / (end - start)) <= 1 + 1e-9:
                continue
            size = metrics.horizontalAdvance(text)
            if self.is_upright:
                y = round(bottom - along * height)
                marks.append(QLineF(left - 1 - _TICK, y, left - 1, y))
                painter.drawText(left - _TICK - 3 - size, y + middle, text)
            else:
                x = round(left + along * width)
                marks.append(QLineF(x, bottom, x, bottom + _TICK))
                x = max(0, min(x - size // 2, painter.device().width() - size))
                painter.drawText(x, bottom + _TICK + 1 + metrics.ascent(), text)
        title = shortened(self.axis.label, 60) + (f", from {format_number(self._offset, 15)}" if self._offset else "")
        painter.save()
        if self.is_upright:
            painter.rotate(-90)
            box = QRect(-bottom - top, left - self.room - 1, height + 2 * top, line)
        else:
            box = QRect(left - 10, bottom + self.room - line, width + 20, line)
        title = metrics.elidedText(title, Qt.TextElideMode.ElideRight, box.width())
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter, title)
        painter.restore()
        painter.setPen(qcolour(palette.grid))
        painter.drawLines(marks)

    @cached_property
    def _metrics(self) -> QFontMetrics:
        return QFontMetrics(self.font)

    @property
    def _extent(self) -> float:
        return abs(self.axis.span[1] - self.axis.span[0])

    @cached_property
    def _offset(self) -> float:
        """A round number to count from, where the ticks would differ only in their last of many figures."""
        if self.axis.ticks is not None or abs(self.axis.span[0]) < 1e5 * self._extent:
            return 0.0
        unit = 10.0 ** math.ceil(math.log10(self._extent) + 1)
        return round(self.axis.span[0] / unit) * unit

    def _ticks(self, pixels: int) -> Sequence[tuple[float, str]]:
        if self.axis.ticks is not None:
            return self.axis.ticks
        letters = max(len(format_number(end - self._offset)) for end in self.axis.span)
        apart = self._metrics.height() * (1.8 if self.is_upright else max(2.6, 0.5 * letters))
        return self._numbers(round_up(self._extent / max(pixels / apart, 2.5)))

    def _numbers(self, step: float) -> list[tuple[float, str]]:
        """The multiples of `step`, with as many figures as tell neighbours apart."""
        low, high = sorted(end - self._offset for end in self.axis.span)
        values = [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        digits = min(15, math.floor(math.log10(max([step, *map(abs, values)]))) - math.floor(math.log10(step)) + 1)
        return [(value + self._offset, format_number(value, digits).replace("-", "−")) for value in values]
