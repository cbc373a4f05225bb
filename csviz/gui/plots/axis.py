"""One axis of a plot on screen, which chooses its ticks, measures the space that it needs and paints itself."""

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

_TICK_LENGTH = 3  # in pixels
_LABEL_GAP = 6  # the pixels between two tick labels
_MIN_TICKS = 2.5
_MAX_TICKS = 12  # finer ticks would have more digits than `thickness` allows for
_UNLIMITED_WIDTH = 10_000


@dataclass(frozen=True)
class AxisOnScreen:
    """A figure's `Axis` with a direction and a font. Its ticks are round numbers, unless the `Axis` gives its own."""

    axis: Axis
    is_vertical: bool
    font: QFont

    @cached_property
    def thickness(self) -> int:
        """The pixels that the axis takes beside the plot. It seldom changes, since that would redraw the surfaces."""
        axis = self.axis
        if not axis.visible:
            return 0
        line_height = self._metrics.height()
        if self.is_vertical:
            labels_size = self._label_column_width()
        else:
            has_ticks = axis.ticks is None or len(axis.ticks) > 0
            labels_size = line_height if has_ticks else 0
        title_size = line_height if axis.label else 0
        return labels_size + _TICK_LENGTH + 2 + title_size

    def _label_column_width(self) -> int:
        """Return the width of the widest label that the finest ticks would have, rounded up to whole digits."""
        ticks = self.axis.ticks
        if ticks is None:
            ticks = self._numeric_ticks(round_up(self._extent / _MAX_TICKS))
        widest = max((self._metrics.horizontalAdvance(text) for _, text in ticks), default=0)
        digit_width = self._metrics.horizontalAdvance("0")
        return math.ceil(widest / digit_width + 0.3) * digit_width

    def paint(self, painter: QPainter, box: QRect, palette: Palette) -> None:
        """Paint the axis's line, ticks, labels and title beside `box`, which is where the data is drawn."""
        if not self.axis.visible:
            return
        painter.setFont(self.font)
        painter.setPen(qcolour(palette.muted))
        if self.is_vertical:
            lines = self._paint_vertical_labels(painter, box)
        else:
            lines = self._paint_horizontal_labels(painter, box)
        self._paint_title(painter, box)
        painter.setPen(qcolour(palette.grid))
        painter.drawLines(lines)

    def labels(self, length: int) -> list[tuple[int, str]]:
        """Return the offset in pixels and the text of each tick in view, on an axis `length` pixels long.

        Where labels would collide, only every n-th is kept. Names along the x axis are also shortened.
        """
        metrics = self._metrics
        start, end = self.axis.span
        ticks = [(round((value - start) / (end - start) * length), text) for value, text in self._ticks(length)]
        ticks = sorted((offset, text) for offset, text in ticks if 0 <= offset <= length)

        sizes = [
            metrics.ascent() if self.is_vertical else metrics.horizontalAdvance(text) + _LABEL_GAP for _, text in ticks
        ]
        gaps = [following - offset for (offset, _), (following, _) in pairwise(ticks)]
        if all(sum(pair) / 2 <= gap for pair, gap in zip(pairwise(sizes), gaps, strict=True)):
            return ticks

        can_shorten = self.axis.ticks is not None and not self.is_vertical
        min_spacing = min(max(sizes), 3 * metrics.height()) if can_shorten else max(sizes)
        stride = math.ceil(min_spacing / max(min(gaps), 1))
        max_width = stride * min(gaps) - _LABEL_GAP if can_shorten else _UNLIMITED_WIDTH
        return [
            (offset, metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, max_width))
            for offset, text in ticks[::stride]
        ]

    def _paint_vertical_labels(self, painter: QPainter, box: QRect) -> list[QLineF]:
        """Paint the tick labels to the left of `box`. Return the axis's line and ticks, which have another colour."""
        metrics = self._metrics
        x = box.x() - 1
        bottom = box.y() + box.height()
        lines = [QLineF(x, box.y(), x, bottom)]
        for offset, text in self.labels(box.height()):
            y = bottom - offset
            lines.append(QLineF(x - _TICK_LENGTH, y, x, y))
            baseline = min(y + (metrics.ascent() - metrics.descent()) // 2, painter.device().height() - 1)
            painter.drawText(x - _TICK_LENGTH - 2 - metrics.horizontalAdvance(text), baseline, text)
        return lines

    def _paint_horizontal_labels(self, painter: QPainter, box: QRect) -> list[QLineF]:
        """Paint the tick labels above or below `box`. Return the axis's line and ticks, which have another colour."""
        metrics = self._metrics
        if self.axis.on_top:
            y = box.y() - 1
            tick_end = y - _TICK_LENGTH
            baseline = tick_end - metrics.descent()
        else:
            y = box.y() + box.height()
            tick_end = y + _TICK_LENGTH
            baseline = tick_end + 1 + metrics.ascent()
        lines = [QLineF(box.x(), y, box.x() + box.width(), y)]
        # From right to left, because the last label may have to move in from the edge, and push the others along.
        right_limit = painter.device().width()
        for offset, text in reversed(self.labels(box.width())):
            x = box.x() + offset
            lines.append(QLineF(x, y, x, tick_end))
            width = metrics.horizontalAdvance(text)
            left = max(0, min(x - width // 2, right_limit - width))
            painter.drawText(left, baseline, text)
            right_limit = left - _LABEL_GAP // 2
        return lines

    def _paint_title(self, painter: QPainter, box: QRect) -> None:
        """Paint the title, centred on `box`. One that is longer than the box may take the whole widget."""
        title = shortened(self.axis.label, 60)
        if self._origin:
            title += f", from {format_number(self._origin, 15)}"
        widget_length = painter.device().height() if self.is_vertical else painter.device().width()
        font = fitted_font(self.font, title, widget_length)
        title = QFontMetrics(font).elidedText(title, Qt.TextElideMode.ElideRight, widget_length + 1)
        width = QFontMetrics(font).horizontalAdvance(title)
        line_height = self._metrics.height()
        centre = widget_length - box.center().y() if self.is_vertical else box.center().x()
        start = max(0, min(centre - width // 2, widget_length - width))

        painter.save()
        painter.setFont(font)
        if self.is_vertical:
            painter.rotate(-90)
            title_box = QRect(start - widget_length, box.x() - self.thickness - 1, width, line_height)
        elif self.axis.on_top:
            title_box = QRect(start, box.y() - self.thickness, width, line_height)
        else:
            title_box = QRect(start, box.bottom() + self.thickness - line_height, width, line_height)
        painter.drawText(title_box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, title)
        painter.restore()

    @cached_property
    def _metrics(self) -> QFontMetrics:
        """The measurements of the axis's font."""
        return QFontMetrics(self.font)

    @property
    def _extent(self) -> float:
        """The length of the axis in data units."""
        start, end = self.axis.span
        return abs(end - start)

    @cached_property
    def _origin(self) -> float:
        """A round number for the labels to count from, if they would differ only in the last of many digits, or 0."""
        start = self.axis.span[0]
        if self.axis.ticks is not None or abs(start) < 1e5 * self._extent:
            return 0.0
        unit = 10.0 ** math.ceil(math.log10(self._extent) + 1)
        return round(start / unit) * unit

    def _ticks(self, length: int) -> Sequence[tuple[float, str]]:
        """Return the value and the text of each tick, for an axis `length` pixels long."""
        if self.axis.ticks is not None:
            return self.axis.ticks
        if self.is_vertical:
            spacing_in_lines = 1.8
        else:
            n_characters = max(len(format_number(end - self._origin)) for end in self.axis.span)
            spacing_in_lines = max(2.6, 0.5 * n_characters)
        n_ticks = length / (self._metrics.height() * spacing_in_lines)
        n_ticks = min(max(n_ticks, _MIN_TICKS), _MAX_TICKS)
        return self._numeric_ticks(round_up(self._extent / n_ticks))

    def _numeric_ticks(self, step: float) -> list[tuple[float, str]]:
        """Return a tick at each multiple of `step`, with as many digits as it takes to tell neighbours apart."""
        low, high = sorted(end - self._origin for end in self.axis.span)
        values = [multiple * step for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]
        largest = max([step] + [abs(value) for value in values])
        n_digits = min(15, math.floor(math.log10(largest)) - math.floor(math.log10(step)) + 1)
        return [(value + self._origin, format_number(value, n_digits).replace("-", "−")) for value in values]
