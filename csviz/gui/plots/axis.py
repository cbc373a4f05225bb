"""pyqtgraph's axis, with a figure's title and ticks, labels that never collide, and a thickness that holds still."""

import html
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPicture

from csviz.common.text import format_number, round_up
from csviz.figures.figure import Axis
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import qcolour, reporting_errors, wrapped_lines
from csviz.gui.plots.scales import format_to_step, is_plain

Ticks = Sequence[tuple[float, str]]

# These sizes are in pixels.
_TICK_LENGTH = 3
_TEXT_OFFSET = 2  # between a tick and its label
_LABEL_GAP = 6  # between two labels
_MAX_OVERHANG = 80  # how far a label may reach past the end of the axis

_TICK_DENSITY = 1.7  # relative to pyqtgraph's default
_MAX_TICKS = 12  # the thickness allows for the digits of this many ticks
_MAX_DECADES = 300
_MAX_TITLE_LINES = 4
# The ticks in each decade of a logarithmic axis, by the most decades that may be in view.
_LOG_MULTIPLES = {1.0: (1, 2, 3, 5, 7), 3.5: (1, 2, 5), math.inf: (1,)}
_MIN_DECADES_FOR_LOG_TICKS = 0.5

# For each side, the picture that was last recorded, after its key. Linked maps have equal axes, so they share one.
_last_pictures: dict[str, tuple[object, QPicture | None]] = {}


class FigureAxis(pg.AxisItem):
    """Shows a figure's `Axis`. Its ticks are round numbers, unless the `Axis` gives its own."""

    def __init__(self, orientation: str) -> None:
        super().__init__(orientation, maxTickLength=_TICK_LENGTH)
        self.axis = Axis("", (0, 1), visible=False)
        self.is_vertical = orientation == "left"
        self.picture: QPicture | None = None
        self.is_exposed = True  # otherwise only the box beside it is being painted
        self._font = QFont()
        self._metrics = QFontMetrics(self._font)
        self._look: object = None  # the font and the style that were last applied
        self._title_key: object = None  # all that the title was last fitted for
        self._texts: dict[float, str] = {}  # the label of each tick that was last chosen
        self.enableAutoSIPrefix(False)
        self.setTickDensity(_TICK_DENSITY)
        self.setStyle(
            autoExpandTextSpace=False, hideOverlappingLabels=_MAX_OVERHANG, maxTickLevel=0, tickTextOffset=_TEXT_OFFSET
        )
        self.label.document().setDocumentMargin(0)

    def show_axis(self, axis: Axis, is_log: bool, font: QFont, palette: Palette) -> None:
        """Take on an axis's title and ticks. The range comes from the view."""
        self.axis = axis
        self.logMode = is_log
        if (font, palette.style) != self._look:
            self._look = (font, palette.style)
            self._font = font
            self._metrics = QFontMetrics(font)
            self.setTickFont(font)
            self.setPen(qcolour(palette.grid))
            self.setTextPen(qcolour(palette.muted))
        self.setVisible(axis.visible)
        self.setTicks(None)  # this has pyqtgraph ask for them again

    def needed_thickness(self, widget_length: int) -> int:
        """Return the pixels that the axis needs beside the plot. It seldom changes, since that redraws the maps."""
        if not self.axis.visible:
            return 0
        line_height = self._metrics.height()
        if self.is_vertical:
            labels_size = self._label_column_width()
        else:
            texts = ["0"] if self.axis.ticks is None else [text for _, text in self.axis.ticks]
            labels_size = line_height * max((text.count("\n") + 1 for text in texts), default=0)
        title_size = line_height * len(self._title_lines(widget_length))
        return labels_size + _TICK_LENGTH + _TEXT_OFFSET + title_size

    def set_thickness(self, thickness: int) -> None:
        """Fix the axis's width or height."""
        if self.is_vertical and thickness != self.maximumWidth():
            self.setWidth(thickness)
        elif not self.is_vertical and thickness != self.maximumHeight():
            self.setHeight(thickness)

    def fit_title(self, widget_length: int) -> None:
        """Show the title, centred on the plot. One that is longer than the plot takes the whole widget, and wraps."""
        lines = self._title_lines(widget_length)
        key = (lines, self._look)
        if key != self._title_key:
            self._title_key = key
            self.label.setFont(self._font)
            self.label.setTextWidth(-1)
            markup = "<br>".join(map(html.escape, lines))  # pyqtgraph's labels are HTML
            self.setLabel(f"<center>{markup}</center>" if len(lines) > 1 else markup)
            self.label.setTextWidth(math.ceil(self.label.document().idealWidth()))  # without a width, nothing centres
        self._place_title(widget_length)

    def _title_lines(self, widget_length: int) -> list[str]:
        """Return the lines of the title, in a widget of this length."""
        title = self.axis.label
        if self._origin:
            title += f", from {format_number(self._origin, 15)}"
        return wrapped_lines(title, self._metrics, widget_length)[:_MAX_TITLE_LINES]

    def _place_title(self, widget_length: int) -> None:
        """Move the title to the outer edge of the axis."""
        box = self.geometry()
        size = self.label.boundingRect().size()
        centre = box.center().y() if self.is_vertical else box.center().x()
        start = round(max(0, min(centre - size.width() / 2, widget_length - size.width())))
        if self.is_vertical:
            self.label.setPos(0, start + round(size.width()) - box.top())
        elif self.orientation == "top":
            self.label.setPos(start - box.left(), 0)
        else:
            self.label.setPos(start - box.left(), box.height() - round(size.height()))

    # What pyqtgraph asks of an axis

    @reporting_errors()
    def paint(self, *arguments: Any) -> None:
        """Paint the axis if it is exposed. Qt also asks whenever the box that it touches is painted."""
        if not self.is_exposed:
            return
        if self.picture is not None:
            super().paint(*arguments)
            return
        key = self._picture_key()
        last_key, last_picture = _last_pictures.get(self.orientation, (None, None))
        self.picture = last_picture if key == last_key else None
        super().paint(*arguments)
        _last_pictures[self.orientation] = (key, self.picture)

    def _picture_key(self) -> object:
        """Return all that pyqtgraph's recorded picture of the axis depends on."""
        place = (self.geometry(), self.getViewWidget().size())
        return self.axis, self.axis.format_value, list(self.range), self.logMode, self._look, place

    def tickValues(self, minVal: float, maxVal: float, size: float) -> list[tuple[None, list[float]]]:
        """Return one level of ticks, for an axis `size` pixels long."""
        (step, _), *_ = self.tickSpacing(minVal, maxVal, size)
        step = max(step, round_up(self._extent / _MAX_TICKS))
        self._texts = dict(self._without_collisions(self._ticks(step), size))
        return [(None, list(self._texts))]

    def tickStrings(self, values: list[float], scale: float, spacing: float | None) -> list[str]:
        """Return the labels of the ticks that `tickValues` chose. pyqtgraph draws them as plain text."""
        return [self._texts[value] for value in values]

    def generateDrawSpecs(self, p: QPainter) -> Any:
        """Lay out the ticks, and move in any label that the edge of the widget would cut."""
        specs = super().generateDrawSpecs(p)
        if specs is not None:
            widget = self.mapRectFromScene(self.getViewWidget().sceneRect())
            _, _, labels = specs
            for box, _, _ in labels:
                box.moveLeft(max(widget.left(), min(box.left(), widget.right() - box.width())))
                box.moveTop(max(widget.top(), min(box.top(), widget.bottom() - box.height())))
        return specs

    # Choosing the ticks

    @property
    def _extent(self) -> float:
        """The length of the axis in the view's coordinates."""
        start, end = self.range
        return float(abs(end - start))

    @property
    def _origin(self) -> float:
        """A round number for the labels to count from, if they would differ only in the last of many digits, or 0."""
        start = self.range[0]
        if abs(start) < 1e5 * self._extent or self.logMode or not is_plain(self.axis):
            return 0.0
        unit = 10.0 ** math.ceil(math.log10(self._extent) + 1)
        return float(round(start / unit) * unit)

    def _width_of(self, label: str) -> int:
        """Return the width of a label's longest line."""
        return max(self._metrics.horizontalAdvance(line) for line in label.split("\n"))

    def _label_column_width(self) -> int:
        """Return the width of the widest label that the finest ticks would have, rounded up to whole digits."""
        ticks = self._ticks(round_up(self._extent / _MAX_TICKS))
        widest = max((self._width_of(text) for _, text in ticks), default=0)
        digit_width = self._metrics.horizontalAdvance("0")
        return math.ceil(widest / digit_width + 0.3) * digit_width

    def _ticks(self, step: float) -> Ticks:
        """Return the figure's own ticks, or round numbers `step` apart if it has none or they no longer suit."""
        axis = self.axis
        low, high = sorted(self.range)
        if self.logMode:
            return _log_ticks(max(low, -_MAX_DECADES), min(high, _MAX_DECADES))
        is_zoomed = [low, high] != sorted(axis.span)
        can_label_any_position = is_plain(axis) or axis.format_value is not None
        if axis.ticks is not None and not (is_zoomed and can_label_any_position):
            return axis.ticks
        origin = self._origin
        offsets = _multiples(step, low - origin, high - origin)
        if axis.format_value is not None:
            return [(position, axis.format_value(position)) for position in offsets]
        return [(origin + offset, format_to_step(offset, step)) for offset in offsets]

    def _without_collisions(self, ticks: Ticks, length: float) -> Ticks:
        """Return the ticks in view. Where labels would collide only every n-th is kept, and names are shortened."""
        metrics = self._metrics
        low, high = sorted(self.range)
        ticks = sorted((position, text) for position, text in ticks if low <= position <= high)
        if self.is_vertical:
            sizes = [metrics.ascent()] * len(ticks)
        else:
            sizes = [self._width_of(text) + _LABEL_GAP for _, text in ticks]
        gaps = [(following - position) * length / self._extent for (position, _), (following, _) in pairwise(ticks)]
        if all(sum(pair) / 2 <= gap for pair, gap in zip(pairwise(sizes), gaps, strict=True)):
            return ticks

        can_shorten = not self.is_vertical and not is_plain(self.axis)
        min_spacing = min(max(sizes), 3 * metrics.height()) if can_shorten else max(sizes)
        stride = math.ceil(min_spacing / max(min(gaps), 1))
        if not can_shorten:
            return ticks[::stride]
        max_width = int(stride * min(gaps)) - _LABEL_GAP
        return [(position, self._elided(text, max_width)) for position, text in ticks[::stride]]

    def _elided(self, label: str, max_width: int) -> str:
        """Return a label whose lines fit. This is for categories: a figure fits the names of classes itself."""
        lines = label.split("\n")
        return "\n".join(self._metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, max_width) for line in lines)


def _multiples(step: float, low: float, high: float) -> list[float]:
    """Return the multiples of `step` from `low` to `high`."""
    return [multiple * step for multiple in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _log_ticks(low: float, high: float) -> Ticks:
    """Return ticks at round numbers for a logarithmic axis, whose ends and positions are in decades."""
    n_decades = high - low
    if n_decades <= 0:
        return []
    if n_decades < _MIN_DECADES_FOR_LOG_TICKS:
        step = round_up((10**high - 10**low) / 5)
        return [(math.log10(value), format_to_step(value, step)) for value in _multiples(step, 10**low, 10**high)]
    multiples = next(multiples for max_decades, multiples in _LOG_MULTIPLES.items() if n_decades <= max_decades)
    values = [multiple * 10.0**power for power in range(math.floor(low), math.ceil(high)) for multiple in multiples]
    return [(math.log10(value), format_number(value)) for value in values]
