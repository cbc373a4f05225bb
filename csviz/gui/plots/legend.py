"""The legend under a plot, in which a figure's keys and colour bar flow in centred lines."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.figures.figure import ColourBar, Key
from csviz.gui.plots.colour_bar import colour_bar_height, colour_bar_width, draw_colour_bar
from csviz.gui.plots.marks import draw_marker, pen, qcolour, scaled_font, wrapped_lines

# These sizes are in pixels.
_MARKER_WIDTH = 14
_SWATCH_WIDTH = 20
_SWATCH_HEIGHT = 10
_ENTRY_GAP = 11

_MAX_LINES = 3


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
        old_sizes = (self._widths, self._line_height)
        self.entries = list(entries)
        self._application_font = QApplication.font()
        self._font = scaled_font(0.92)
        metrics = QFontMetrics(self._font)
        self._line_height = metrics.height() + 1
        self._widths = [_entry_width(entry, metrics) + _ENTRY_GAP for entry in entries]
        self.setAccessibleDescription(", ".join(entry.label for entry in entries))
        self.setVisible(bool(entries))
        if (self._widths, self._line_height) != old_sizes:
            self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        """Return the height of the lines that the entries take at this width."""
        return sum(self._height_of(line, width) for line in self._lines(width))

    def sizeHint(self) -> QSize:
        """Ask for one line."""
        return QSize(100, self._line_height)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the lines of entries, centred both ways."""
        lines = self._lines(self.width())
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            y = (self.height() - self.heightForWidth(self.width())) // 2
            for line in lines:
                line_width = sum(self._widths[index] for index in line) - _ENTRY_GAP
                line_height = self._height_of(line, self.width())
                x = max(0, (self.width() - line_width) / 2)
                for index in line:
                    width = min(self._widths[index] - _ENTRY_GAP, self.width())
                    self._draw_entry(painter, self.entries[index], QRectF(x, y, width, line_height))
                    x += self._widths[index]
                y += line_height

    def _height_of(self, line: Sequence[int], width: int) -> int:
        """Return the height of the line that holds the entries with these indices, in a legend of this width."""
        return max(self._entry_height(index, width) for index in line)

    def _entry_height(self, index: int, width: int) -> int:
        """Return the height of an entry. One that is wider than the legend takes several lines."""
        entry = self.entries[index]
        if isinstance(entry, ColourBar):
            return colour_bar_height(entry, QFontMetrics(self._font), width)
        if self._widths[index] - _ENTRY_GAP <= width:
            return self._line_height
        return self._line_height * max(len(_label_lines(entry, QFontMetrics(self._font), width)), 1)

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
        text_colour = self.palette().color(QPalette.ColorRole.PlaceholderText)
        if isinstance(entry, ColourBar):
            draw_colour_bar(painter, entry, box, text_colour)
            return
        swatch = QRectF(box.left(), box.center().y() - _SWATCH_HEIGHT / 2, _swatch_width(entry), _SWATCH_HEIGHT)
        text_box = box.adjusted(swatch.width(), 0, _ENTRY_GAP, 0)
        painter.setPen(text_colour)
        lines = _label_lines(entry, painter.fontMetrics(), self.width())
        painter.drawText(text_box, Qt.AlignmentFlag.AlignVCenter, "\n".join(lines))
        _draw_key(painter, entry, swatch)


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


def _entry_width(entry: Key | ColourBar, metrics: QFontMetrics) -> int:
    """Return the width of an entry's swatch and text."""
    if isinstance(entry, ColourBar):
        return colour_bar_width(entry, metrics)
    return _swatch_width(entry) + metrics.horizontalAdvance(" ".join(entry.label.split()))


def _label_lines(key: Key, metrics: QFontMetrics, width: int) -> list[str]:
    """Return the lines of a key's label, in a legend of this width."""
    return wrapped_lines(key.label, metrics, width - _swatch_width(key))


def _swatch_width(key: Key) -> int:
    """Return the width of a key's marker, line or patch."""
    is_marker = not (key.dash or key.bands or key.hatched)
    return _MARKER_WIDTH if is_marker else _SWATCH_WIDTH


def _is_class(entry: Key | ColourBar) -> bool:
    """Return whether an entry stands for a class, which is so for every filled marker."""
    return isinstance(entry, Key) and entry.shape is not None and not entry.hollow
