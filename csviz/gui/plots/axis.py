"""An axis of a plot: the room that it takes, and its ticks and label."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from PySide6.QtCore import QLineF, QRect, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter

from csviz.common.text import format_number, round_up, shortened
from csviz.figures.figure import Axis
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import fitted_font, qcolour

_TICK, _GAP = 3, 6  # pixels
_MOST_TICKS = 12  # finer ones would have more figures than `room` allows for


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
            ticks = self._numbers(round_up(self._extent / _MOST_TICKS)) if self.axis.ticks is None else self.axis.ticks
            widest = max((advance(text) for _, text in ticks), default=0)
            room = math.ceil(widest / advance("0") + 0.3) * advance("0")
        return room + _TICK + 2 + (line if self.axis.label else 0)

    def paint(self, painter: QPainter, area: QRect, palette: Palette) -> None:
        if not self.axis.visible:
            return
        painter.setFont(self.font)
        painter.setPen(qcolour(palette.muted))
        marks = self._paint_upright(painter, area) if self.is_upright else self._paint_level(painter, area)
        self._paint_title(painter, area)
        painter.setPen(qcolour(palette.grid))
        painter.drawLines(marks)

    def labels(self, pixels: int) -> list[tuple[int, str]]:
        """The ticks in view, each with its pixel from the start. Texts that would collide are cut or left out."""
        (start, end), metrics = self.axis.span, self._metrics
        placed = [(round((value - start) / (end - start) * pixels), text) for value, text in self._ticks(pixels)]
        placed = sorted(tick for tick in placed if 0 <= tick[0] <= pixels)
        sizes = [metrics.ascent() if self.is_upright else metrics.horizontalAdvance(text) + _GAP for _, text in placed]
        gaps = [later - at for (at, _), (later, _) in pairwise(placed)]
        if all(sum(pair) / 2 <= gap for pair, gap in zip(pairwise(sizes), gaps, strict=True)):
            return placed
        are_names = self.axis.ticks is not None and not self.is_upright
        least = min(max(sizes), 3 * metrics.height()) if are_names else max(sizes)
        every = math.ceil(least / max(min(gaps), 1))
        room = every * min(gaps) - _GAP if are_names else 10_000
        return [(at, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, room)) for at, text in placed[::every]]

    def _paint_upright(self, painter: QPainter, area: QRect) -> list[QLineF]:
        metrics, x, bottom = self._metrics, area.x() - 1, area.y() + area.height()
        marks = [QLineF(x, area.y(), x, bottom)]
        for along, text in self.labels(area.height()):
            y = bottom - along
            marks.append(QLineF(x - _TICK, y, x, y))
            baseline = min(y + (metrics.ascent() - metrics.descent()) // 2, painter.device().height() - 1)
            painter.drawText(x - _TICK - 2 - metrics.horizontalAdvance(text), baseline, text)
        return marks

    def _paint_level(self, painter: QPainter, area: QRect) -> list[QLineF]:
        metrics, on_top = self._metrics, self.axis.on_top
        y, tick = (area.y() - 1, -_TICK) if on_top else (area.y() + area.height(), _TICK)
        baseline = y + tick + (-metrics.descent() if on_top else 1 + metrics.ascent())
        marks, free = [QLineF(area.x(), y, area.x() + area.width(), y)], painter.device().width()
        for along, text in reversed(self.labels(area.width())):  # the last may have to move in, and push the others
            x, size = area.x() + along, metrics.horizontalAdvance(text)
            marks.append(QLineF(x, y, x, y + tick))
            painter.drawText(left := max(0, min(x - size // 2, free - size)), baseline, text)
            free = left - _GAP // 2
        return marks

    def _paint_title(self, painter: QPainter, area: QRect) -> None:
        """In the middle of the plot area. One that is longer may take the whole widget."""
        title = shortened(self.axis.label, 60) + (f", from {format_number(self._offset, 15)}" if self._offset else "")
        length = painter.device().height() if self.is_upright else painter.device().width()
        font, line = fitted_font(self.font, title, length), self._metrics.height()
        title = QFontMetrics(font).elidedText(title, Qt.TextElideMode.ElideRight, length + 1)
        size = QFontMetrics(font).horizontalAdvance(title)
        middle = length - area.center().y() if self.is_upright else area.center().x()
        start = max(0, min(middle - size // 2, length - size))
        painter.save()
        painter.setFont(font)
        if self.is_upright:
            painter.rotate(-90)
            box = QRect(start - length, area.x() - self.room - 1, size, line)
        else:
            box = QRect(
                start, area.y() - self.room if self.axis.on_top else area.bottom() + self.room - line, size, line
            )
        painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, title)
        painter.restore()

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
        return self._numbers(round_up(self._extent / min(max(pixels / apart, 2.5), _MOST_TICKS)))

    def _numbers(self, step: float) -> list[tuple[float, str]]:
        """The multiples of `step`, with as many figures as tell neighbours apart."""
        low, high = sorted(end - self._offset for end in self.axis.span)
        values = [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]
        digits = min(15, math.floor(math.log10(max([step, *map(abs, values)]))) - math.floor(math.log10(step)) + 1)
        return [(value + self._offset, format_number(value, digits).replace("-", "−")) for value in values]
