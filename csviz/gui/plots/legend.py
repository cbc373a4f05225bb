"""A figure's keys and colour bar, flowing in lines under the plot."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QLinearGradient, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.common.text import format_number, shortened
from csviz.figures.figure import ColourBar, Key
from csviz.gui.plots.marks import draw_marker, pen, qcolour, scaled_font

_SWATCH, _BAR, _GAP, _MOST_LINES = 20, 90, 11, 3


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: list[Key | ColourBar] = []
        self._widths: list[int] = []
        self._font, self._line = QFont(), 0
        self._font_of_app: QFont | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()

    def show_entries(self, entries: Sequence[Key | ColourBar]) -> None:
        if list(entries) == self.entries and QApplication.font() == self._font_of_app:
            return
        self.entries, self._font_of_app, self._font = list(entries), QApplication.font(), scaled_font(0.92)
        metrics = QFontMetrics(self._font)
        self._line = metrics.height() + 1
        self._widths = [metrics.horizontalAdvance(a + b) + picture + _GAP for a, picture, b in map(_parts, entries)]
        self.setAccessibleDescription(", ".join(entry.label for entry in entries))
        self.setVisible(bool(entries))
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return len(self._lines(width)) * self._line

    def sizeHint(self) -> QSize:
        return QSize(100, self._line)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font)
            lines = self._lines(self.width())
            for number, line in enumerate(lines):
                y = self.height() // 2 + (number - len(lines) / 2) * self._line
                x = max(0, (self.width() - sum(self._widths[at] for at in line) + _GAP) / 2)
                for at in line:
                    self._draw(painter, self.entries[at], QRectF(x, y, self._widths[at], self._line))
                    x += self._widths[at]

    def _lines(self, width: int) -> list[list[int]]:
        """The entries on each line. Where there are too many, the classes give way: the tables show them too."""
        everything = range(len(self.entries))
        if len(lines := self._flowed(everything, width)) <= _MOST_LINES:
            return lines
        return self._flowed([at for at in everything if not _is_class(self.entries[at])], width)[:_MOST_LINES]

    def _flowed(self, positions: Sequence[int], width: int) -> list[list[int]]:
        lines: list[list[int]] = []
        room = 0
        for at in positions:
            if self._widths[at] > room:
                lines.append([])
                room = width + _GAP
            lines[-1].append(at)
            room -= self._widths[at]
        return lines

    def _draw(self, painter: QPainter, entry: Key | ColourBar, box: QRectF) -> None:
        before, picture, after = _parts(entry)
        x, y = box.left() + painter.fontMetrics().horizontalAdvance(before), box.center().y()
        painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
        painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, before)
        painter.drawText(
            QRectF(x + picture, box.top(), box.width(), box.height()), Qt.AlignmentFlag.AlignVCenter, after
        )
        if isinstance(entry, ColourBar):
            gradient = QLinearGradient(x, 0, x + picture, 0)
            for at, colour in enumerate(entry.colours):
                gradient.setColorAt(at / max(len(entry.colours) - 1, 1), qcolour(colour))
            painter.fillRect(QRectF(x, y - 5, picture, 10), gradient)
        elif entry.hatched:
            painter.setPen(pen(entry.colour, 1))
            painter.drawLines([QLineF(x + at, y + 5, x + at + 7, y - 5) for at in (0, 4.5, 9)])
        elif entry.bands:
            band = (picture - 4) / len(entry.bands)
            for at, colour in enumerate(entry.bands):
                painter.fillRect(QRectF(x + at * band, y - 5, band + 0.5, 10), qcolour(colour))
        elif entry.dash:
            painter.setPen(pen(entry.colour, 1.8, entry.dash))
            painter.drawLine(QLineF(x, y, x + picture - 4, y))
        else:
            draw_marker(
                painter,
                QPointF(x + 6, y),
                8 if entry.shape else 11,
                entry.shape or "square",
                entry.colour,
                entry.hollow,
            )


def _parts(entry: Key | ColourBar) -> tuple[str, int, str]:
    """The text before the picture, the picture's width, and the text after it."""
    if isinstance(entry, ColourBar):
        low, high = map(format_number, entry.span)
        return f"{shortened(entry.label, 40)}: {low} ", _BAR, f" {high}"
    return "", _SWATCH if entry.dash or entry.bands or entry.hatched else _SWATCH - 6, shortened(entry.label, 40)


def _is_class(entry: Key | ColourBar) -> bool:
    return isinstance(entry, Key) and entry.shape is not None and not entry.hollow
