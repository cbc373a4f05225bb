"""The legend under a plot, in which a figure's keys and colour bar flow in centred lines."""

from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QLinearGradient, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.common.text import format_number, shortened
from csviz.figures.figure import ColourBar, Key
from csviz.gui.plots.marks import draw_marker, pen, qcolour, scaled_font

# These sizes are in pixels.
_MARKER_WIDTH = 14
_SWATCH_WIDTH = 20
_COLOUR_BAR_WIDTH = 90
_SWATCH_HEIGHT = 10
_ENTRY_GAP = 11

_MAX_LINES = 3
_MAX_LABEL_LENGTH = 40


class _EntryParts(NamedTuple):
    """What an entry shows from left to right: some text, a swatch, and some more text."""

    prefix: str
    swatch_width: int
    suffix: str


class Legend(QWidget):
    """Paints a list of entries. Its height follows its width, and it is hidden while it has none."""

    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Key | ColourBar] = []
        self._widths: list[int] = []  # of each entry, with the gap after it
        self._font = QFont()
        self._line_height = 0
        self._application_font: QFont | None = None  # as it was when the entries were measured
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()

    def show_entries(self, entries: Sequence[Key | ColourBar]) -> None:
        """Measure and show these entries, unless they and the font are unchanged."""
        if list(entries) == self.entries and QApplication.font() == self._application_font:
            return
        self.entries = list(entries)
        self._application_font = QApplication.font()
        self._font = scaled_font(0.92)
        metrics = QFontMetrics(self._font)
        self._line_height = metrics.height() + 1
        self._widths = []
        for entry in entries:
            prefix, swatch_width, suffix = _parts_of(entry)
            self._widths.append(metrics.horizontalAdvance(prefix + suffix) + swatch_width + _ENTRY_GAP)
        self.setAccessibleDescription(", ".join(entry.label for entry in entries))
        self.setVisible(bool(entries))
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        """Return the height of the lines that the entries take at this width."""
        return len(self._lines(width)) * self._line_height

    def sizeHint(self) -> QSize:
        """Ask for one line."""
        return QSize(100, self._line_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the lines of entries, centred both ways."""
        lines = self._lines(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            for line_number, line in enumerate(lines):
                line_width = sum(self._widths[index] for index in line) - _ENTRY_GAP
                x = max(0, (self.width() - line_width) / 2)
                y = self.height() // 2 + (line_number - len(lines) / 2) * self._line_height
                for index in line:
                    self._draw_entry(painter, self.entries[index], QRectF(x, y, self._widths[index], self._line_height))
                    x += self._widths[index]

    def _lines(self, width: int) -> list[list[int]]:
        """Return the indices of the entries on each line. If there are too many, the classes go: tables show them."""
        indices = range(len(self.entries))
        lines = self._wrap(indices, width)
        if len(lines) <= _MAX_LINES:
            return lines
        without_classes = [index for index in indices if not _is_class(self.entries[index])]
        return self._wrap(without_classes, width)[:_MAX_LINES]

    def _wrap(self, indices: Sequence[int], width: int) -> list[list[int]]:
        """Split the entries with these indices into lines, filling each before starting the next."""
        lines: list[list[int]] = []
        remaining_width = 0
        for index in indices:
            if self._widths[index] > remaining_width:
                lines.append([])
                remaining_width = width + _ENTRY_GAP
            lines[-1].append(index)
            remaining_width -= self._widths[index]
        return lines

    def _draw_entry(self, painter: QPainter, entry: Key | ColourBar, box: QRectF) -> None:
        """Draw one entry's text and swatch in `box`."""
        prefix, swatch_width, suffix = _parts_of(entry)
        swatch_left = box.left() + painter.fontMetrics().horizontalAdvance(prefix)
        suffix_box = QRectF(swatch_left + swatch_width, box.top(), box.width(), box.height())
        painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, prefix)
        painter.drawText(suffix_box, Qt.AlignmentFlag.AlignVCenter, suffix)
        swatch = QRectF(swatch_left, box.center().y() - _SWATCH_HEIGHT / 2, swatch_width, _SWATCH_HEIGHT)
        if isinstance(entry, ColourBar):
            _draw_colour_bar(painter, entry, swatch)
        else:
            _draw_key(painter, entry, swatch)


def _draw_colour_bar(painter: QPainter, bar: ColourBar, swatch: QRectF) -> None:
    """Fill the swatch with a gradient through the bar's colours."""
    gradient = QLinearGradient(swatch.left(), 0, swatch.right(), 0)
    for index, colour in enumerate(bar.colours):
        gradient.setColorAt(index / max(len(bar.colours) - 1, 1), qcolour(colour))
    painter.fillRect(swatch, gradient)


def _draw_key(painter: QPainter, key: Key, swatch: QRectF) -> None:
    """Draw a key's hatching, bands, line or marker in the swatch."""
    left = swatch.left()
    centre_y = swatch.center().y()
    width = swatch.width() - 4  # the rest is a gap before the label
    if key.hatched:
        painter.setPen(pen(key.colour, 1))
        painter.drawLines([QLineF(left + x, swatch.bottom(), left + x + 7, swatch.top()) for x in (0, 4.5, 9)])
    elif key.bands:
        band_width = width / len(key.bands)
        for index, colour in enumerate(key.bands):
            band = QRectF(left + index * band_width, swatch.top(), band_width + 0.5, swatch.height())
            painter.fillRect(band, qcolour(colour))
    elif key.dash:
        painter.setPen(pen(key.colour, 1.8, key.dash))
        painter.drawLine(QLineF(left, centre_y, left + width, centre_y))
    else:
        centre = QPointF(left + 6, centre_y)
        size = 8 if key.shape else 11
        draw_marker(painter, centre, key.shape or "square", size=size, colour=key.colour, hollow=key.hollow)


def _parts_of(entry: Key | ColourBar) -> _EntryParts:
    """Return an entry's texts, and the width of the swatch between them."""
    name = shortened(entry.label, _MAX_LABEL_LENGTH)
    if isinstance(entry, ColourBar):
        low, high = entry.span
        return _EntryParts(f"{name}: {format_number(low)} ", _COLOUR_BAR_WIDTH, f" {format_number(high)}")
    is_marker = not (entry.dash or entry.bands or entry.hatched)
    return _EntryParts("", _MARKER_WIDTH if is_marker else _SWATCH_WIDTH, name)


def _is_class(entry: Key | ColourBar) -> bool:
    """Return whether an entry stands for a class, which is so for every filled marker."""
    return isinstance(entry, Key) and entry.shape is not None and not entry.hollow
