"""The headings of a matrix: each action's marker and name, and any limit on that margin."""

import re
from typing import Literal, Protocol

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter
from PySide6.QtWidgets import QHeaderView

from csviz.costs.limit import Place
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import marker_icon, qcolour, scaled_font

_SMALL = 0.82  # of the font, for names that are short of room
_LONGEST_UPRIGHT = 5  # lines
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class Headed(Protocol):
    palette: Palette

    def mark(self, place: Place) -> str: ...


class _Headings(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, matrix: Headed) -> None:
        super().__init__(orientation)
        self._matrix = matrix
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def _name(self, section: int) -> str:
        return " ".join(self._matrix.palette.costs.actions[section].split())

    def _draw_marker(self, painter: QPainter, section: int, left: float, middle: float) -> None:
        palette, side = self._matrix.palette, _marker_side()
        icon = marker_icon(palette.shape(section), palette.colour(section))
        icon.paint(painter, round(left), round(middle - side / 2), side, side)

    def _draw_lines(
        self, painter: QPainter, box: QRectF, lines: list[str], scale: float, align: Qt.AlignmentFlag
    ) -> None:
        painter.setFont(scaled_font(scale))
        painter.setPen(qcolour(self._matrix.palette.ink))
        painter.drawText(box, align | Qt.TextFlag.TextDontClip, "\n".join(lines))

    def _draw_mark(self, painter: QPainter, box: QRectF, place: Place) -> QRectF:
        """Along the bottom of `box`. Gives what is left."""
        if not (mark := self._matrix.mark(place)):
            return box
        palette, height = self._matrix.palette, min(_mark_height(), box.height() / 2)
        draw_mark(painter, box.adjusted(0, box.height() - height - 1, 0, -1), mark, palette.accent, palette.paper)
        return box.adjusted(0, 0, 0, -height)


class RowHeadings(_Headings):
    def __init__(self, matrix: Headed) -> None:
        super().__init__(Qt.Orientation.Vertical, matrix)

    def wanted_width(self) -> int:
        sections = range(len(self._matrix.palette.costs.actions))
        names = [_width(self._name(section), 1) + _marker_side() + 8 for section in sections]
        return max(*names, *(_width(self._matrix.mark((section, None)), 1) + 6 for section in sections))

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        box, name = self._draw_mark(painter, QRectF(rect), (section, None)), self._name(section)
        self._draw_marker(painter, section, box.left() + 1, box.center().y())
        box.adjust(_marker_side() + 3, 0, 0, 0)
        scale = 1.0 if _width(name, 1) <= box.width() else _SMALL
        has_two_lines = box.height() >= 2 * QFontMetrics(scaled_font(_SMALL)).ascent() + 3
        self._draw_lines(painter, box, _broken(name, box.width(), scale, 1 + has_two_lines), scale, _LEFT)


class ColumnHeadings(_Headings):
    """Names stand beside their markers where all fit; failing that above them; and failing that, on end."""

    def __init__(self, matrix: Headed) -> None:
        super().__init__(Qt.Orientation.Horizontal, matrix)
        self._form: Literal["beside", "bare", "above", "upright"] = "beside"
        self._marks_height = 0

    def arrange(self, width: int) -> int:
        """Suit columns of that width, and give the height taken."""
        sections = range(len(self._matrix.palette.costs.classes))
        names, line = [self._name(section) for section in sections], QFontMetrics(scaled_font(1)).height()
        broken = [_broken(name, width - 2, _SMALL, 3) for name in names]
        if max(_width(name, 1) for name in names) + _marker_side() + 3 <= width:
            self._form, height = "beside", line
        elif max(map(len, names)) <= 2:
            self._form, height = "bare", line
        elif all(
            "".join(lines).replace(" ", "") == name.replace(" ", "") for lines, name in zip(broken, names, strict=True)
        ):
            self._form, height = "above", round(max(map(len, broken)) * line * _SMALL) + _marker_side()
        else:
            longest = max(_width(name, _SMALL) for name in names) + 2
            self._form, height = "upright", min(longest, _LONGEST_UPRIGHT * line) + _marker_side()
        self._marks_height = _mark_height() * any(self._matrix.mark((None, section)) for section in sections)
        self.setFixedHeight(height + 6 + self._marks_height)
        self.viewport().update()
        return height + 6 + self._marks_height

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        self._draw_mark(painter, QRectF(rect), (None, section))
        box, name, side = QRectF(rect).adjusted(0, 0, 0, -self._marks_height), self._name(section), _marker_side()
        if self._form == "bare":  # there is no room for both, and the name says more
            painter.setPen(qcolour(self._matrix.palette.ink))
            draw_fitted(painter, box, name, 1.0, False)
            return
        if self._form == "beside":
            left = box.center().x() - (side + 2 + _width(name, 1)) / 2
            self._draw_marker(painter, section, left, box.center().y())
            self._draw_lines(painter, box.adjusted(left - box.left() + side + 2, 0, 0, 0), [name], 1, _LEFT)
            return
        self._draw_marker(painter, section, box.center().x() - side / 2, box.bottom() - side / 2 - 2)
        box.adjust(0, 0, 0, -side - 3)
        if self._form == "above":
            centred = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
            self._draw_lines(painter, box, _broken(name, box.width() - 2, _SMALL, 3), _SMALL, centred)
            return
        painter.save()
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        lines = _broken(name, box.height(), _SMALL, 1 + (box.width() > 2.4 * side))
        self._draw_lines(painter, QRectF(0, 0, box.height(), box.width()), lines, _SMALL, _LEFT)
        painter.restore()


def draw_fitted(painter: QPainter, box: QRectF, text: str, scale: float, bold: bool) -> None:
    """Shrink a long entry before cutting it short."""
    metrics, room = QFontMetrics(scaled_font(1, bold)), box.width() + 1 - box.width() // 12
    fit = min(room / (metrics.horizontalAdvance(text) + 5), box.height() / metrics.ascent())
    painter.setFont(scaled_font(max(0.6, min(scale, fit)), bold))
    fitted = text if len(text) <= 4 else painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(room))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, fitted)


def draw_mark(painter: QPainter, box: QRectF, text: str, fill: str, ink: str) -> None:
    """A small label on a rounded patch, in the middle of `box`."""
    spare = max(0.0, box.width() - _width(text, _SMALL) - 9) / 2
    patch = box.adjusted(spare, 0, -spare, 0)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(qcolour(fill))
    painter.drawRoundedRect(patch, 4, 4)
    painter.setPen(qcolour(ink))
    draw_fitted(painter, patch, text, _SMALL, False)
    painter.restore()


def _broken(name: str, room: float, scale: float, most_lines: int) -> list[str]:
    """Broken between words. What is still too long loses its middle, since names often begin alike."""
    lines = [""]
    for word in re.split("(?<=[ _/-])", name):
        if lines[-1] and len(lines) < most_lines and _width((lines[-1] + word).strip(), scale) > room:
            lines.append("")
        lines[-1] += word
    lines = [line.strip() for line in lines]
    metrics = QFontMetrics(scaled_font(scale))
    return [
        line if _width(line, scale) <= room else metrics.elidedText(line, Qt.TextElideMode.ElideMiddle, int(room))
        for line in lines
    ]


def _width(text: str, scale: float) -> int:
    return QFontMetrics(scaled_font(scale)).horizontalAdvance(text)


def _marker_side() -> int:
    return round(QFontMetrics(scaled_font(1)).height() * 0.85)


def _mark_height() -> int:
    return round(QFontMetrics(scaled_font(1)).height() * 0.95)
