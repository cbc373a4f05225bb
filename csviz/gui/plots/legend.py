"""A figure's keys and colour bar, flowing in lines under the plot."""

from collections.abc import Sequence

from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QFontMetrics, QLinearGradient, QPainter, QPaintEvent, QPalette
from PySide6.QtWidgets import QApplication, QSizePolicy, QWidget

from csviz.common.text import format_number, shortened
from csviz.figures.figure import ColourBar, Key
from csviz.gui.plots.marks import draw_marker, pen, qcolour

_SWATCH, _BAR, _GAP, _MOST_LINES = 20, 90, 11, 3


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.entries: Sequence[Key | ColourBar] = ()
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        self.hide()

    def show_entries(self, entries: Sequence[Key | ColourBar]) -> None:
        if list(entries) != list(self.entries):
            self.entries = entries
            self.setAccessibleDescription(", ".join(entry.label for entry in entries))
            self.setVisible(bool(entries))
            self.updateGeometry()
            self.update()

    def heightForWidth(self, width: int) -> int:
        return min(len(self._lines(width)), _MOST_LINES) * (self._metrics().height() + 1)

    def sizeHint(self) -> QSize:
        return QSize(100, self._metrics().height() + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        height = self._metrics().height() + 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setFont(self._font())
            for number, line in enumerate(self._lines(self.width())[:_MOST_LINES]):
                x = max(0, (self.width() - sum(map(self._width, line)) + _GAP) / 2)
                for entry in line:
                    self._draw(painter, entry, QRectF(x, number * height, self._width(entry), height))
                    x += self._width(entry)

    def _font(self) -> QFont:
        font = QApplication.font()
        font.setPointSizeF(font.pointSizeF() * 0.92)
        return font

    def _metrics(self) -> QFontMetrics:
        return QFontMetrics(self._font())

    def _width(self, entry: Key | ColourBar) -> int:
        before, picture, after = _parts(entry)
        return self._metrics().horizontalAdvance(before + after) + picture + _GAP

    def _lines(self, width: int) -> list[list[Key | ColourBar]]:
        lines: list[list[Key | ColourBar]] = [[]]
        for entry in self.entries:
            if lines[-1] and sum(map(self._width, [*lines[-1], entry])) > width + _GAP:
                lines.append([])
            lines[-1].append(entry)
        return lines

    def _draw(self, painter: QPainter, entry: Key | ColourBar, box: QRectF) -> None:
        before, picture, after = _parts(entry)
        x, y = box.left() + self._metrics().horizontalAdvance(before), box.center().y()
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
    return "", _SWATCH if entry.dash else _SWATCH - 6, shortened(entry.label, 40)
