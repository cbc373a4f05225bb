"""An axis of a settled size. pyqtgraph's own resizes itself while painting, which would redraw every surface twice."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QFontMetrics

from csviz.common.text import format_number, round_up, shortened
from csviz.figures.figure import Axis
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import scaled_font


class AxisItem(pg.AxisItem):
    def __init__(self, side: str, view: pg.ViewBox) -> None:
        self._line = 14  # the height of a line of text
        self._offset = 0.0
        self._shown: object = None
        super().__init__(side, linkView=view, maxTickLength=3)
        self.enableAutoSIPrefix(False)
        self.hide()

    def show_axis(self, axis: Axis, span: tuple[float, float], palette: Palette) -> None:
        font = scaled_font(0.9)
        metrics = QFontMetrics(font)
        ticks = None if axis.ticks is None else [(float(at), text) for at, text in axis.ticks]
        room = metrics.height() if ticks != [] else 0
        self._offset = 0.0 if ticks is not None else _shared_part(span)
        title = shortened(axis.label, 60) + (f", from {format_number(self._offset, 15)}" if self._offset else "")
        span = (span[0] - self._offset, span[1] - self._offset)
        if self.orientation == "left":
            step = round_up(abs(span[1] - span[0]) / 12)
            ends = [(round(end / step) + nudge) * step for end in span for nudge in (-1, 0, 1)]
            texts = (
                _spelt([x for x in ends if min(span) <= x <= max(span)], step)
                if ticks is None
                else dict(ticks).values()
            )
            digit = metrics.horizontalAdvance("0")
            room = math.ceil(max(map(metrics.horizontalAdvance, texts), default=0) / digit + 0.3) * digit
        wanted = (title, ticks, axis.visible, palette.style, room)
        if wanted == self._shown:  # laying an axis out is slow
            return
        self._shown, self._line = wanted, metrics.height()
        self.setStyle(tickFont=font, tickTextOffset=2, hideOverlappingLabels=False, autoExpandTextSpace=False)
        self.setStyle(textFillLimits=[(0, 1.0)])
        self.setPen(palette.grid)
        self.setTextPen(palette.muted)
        self.label.setFont(font)
        self.setLabel(html.escape(title), color=palette.muted)
        self.setTicks(None if ticks is None else [ticks])
        self.setVisible(axis.visible)
        size = room + 5 + (self._line if axis.label else 0) if axis.visible else 0
        (self.setWidth if self.orientation == "left" else self.setHeight)(size)
        self.resizeEvent()  # which centres the new label

    def tickSpacing(self, low: float, high: float, size: float) -> list[tuple[float, int]]:
        if high == low:
            return []
        letters = max(len(format_number(end - self._offset)) for end in (low, high))
        apart = self._line * (1.8 if self.orientation == "left" else max(2.6, 0.5 * letters))
        return [(round_up(abs(high - low) / max(size / apart, 2.5)), 0)]

    def tickStrings(self, values: Any, scale: float, spacing: float) -> list[str]:
        return _spelt([value - self._offset for value in values], spacing)


def _shared_part(span: tuple[float, float]) -> float:
    """A round number to count from, where the ticks would differ only in their last of many figures."""
    width = abs(span[1] - span[0])
    if abs(span[0]) < 1e5 * width or width == 0:
        return 0.0
    unit = 10.0 ** math.ceil(math.log10(width) + 1)
    return round(span[0] / unit) * unit


def _spelt(values: Any, step: float) -> list[str]:
    """With as many figures as tell neighbours apart."""
    largest = max([step, *map(abs, values)])
    digits = min(15, math.floor(math.log10(largest)) - math.floor(math.log10(step)) + 1)
    return [format_number(value if abs(value) > step / 2 else 0, max(digits, 1)).replace("-", "−") for value in values]
