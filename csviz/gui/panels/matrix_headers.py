"""The row and column headers of a matrix, which show each action's marker and name, and any limit on that margin.

Names can be long and a panel is narrow, so they are wrapped or turned on their side. They keep the size of the
application's font. Only numbers and badges are ever made smaller, to a `scale` of that size.
"""

import re
from collections.abc import Iterable
from typing import Literal, Protocol

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QIcon, QPainter
from PySide6.QtWidgets import QHeaderView

from csviz.common.text import whole_name
from csviz.constraints.limit import Place
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import marker_icon, qcolour, scaled_font

SMALL_SCALE = 0.82  # for badges and changes
_MIN_SCALE = 0.6
_MAX_LINES_ABOVE = 3  # for a name above its marker

_MAX_WORD_WIDTH = 9  # in line heights; a wider word is broken across lines
_ALIGN_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_ALIGN_BOTTOM = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom


class HeaderSource(Protocol):
    """Describes what the headers need from a matrix's model."""

    palette: Palette

    def badge(self, place: Place) -> str:
        """Return the text of a margin's badge, or "" if it has none."""


class _MatrixHeader(QHeaderView):
    """Holds the drawing steps that the row and column headers share."""

    def __init__(self, orientation: Qt.Orientation, matrix: HeaderSource) -> None:
        super().__init__(orientation)
        self._matrix = matrix
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def _name(self, section: int) -> str:
        """Return the name of an action or a class, with each run of white space as one space."""
        costs = self._matrix.palette.costs
        names = costs.classes if self.orientation() == Qt.Orientation.Horizontal else costs.actions
        return whole_name(names[section])

    def _names(self) -> list[str]:
        """Return the names of all the actions or classes."""
        costs = self._matrix.palette.costs
        names = costs.classes if self.orientation() == Qt.Orientation.Horizontal else costs.actions
        return [self._name(section) for section in range(len(names))]

    def _draw_marker(self, painter: QPainter, section: int, left: float, centre_y: float) -> None:
        """Draw the marker that an action or a class has on the maps."""
        size = _marker_size()
        icon = heading_icon(self._matrix.palette, self.orientation(), section)
        icon.paint(painter, round(left), round(centre_y - size / 2), size, size)

    def _draw_lines(self, painter: QPainter, box: QRectF, lines: list[str], alignment: Qt.AlignmentFlag) -> None:
        """Draw the lines of a name in `box`."""
        painter.setFont(scaled_font(1))
        painter.setPen(qcolour(self._matrix.palette.ink))
        painter.drawText(box, alignment | Qt.TextFlag.TextDontClip, "\n".join(lines))

    def _draw_badge(self, painter: QPainter, box: QRectF, place: Place) -> QRectF:
        """Draw the margin's badge, if it has one, along the bottom of `box`. Return the part that is left."""
        badge = self._matrix.badge(place)
        if not badge:
            return box
        palette = self._matrix.palette
        height = min(_badge_height(), box.height() / 2)
        badge_box = box.adjusted(0, box.height() - height - 1, 0, -1)
        draw_badge(painter, badge_box, badge, fill=palette.accent, ink=palette.paper)
        return box.adjusted(0, 0, 0, -height)


class RowHeader(_MatrixHeader):
    """Shows each action's name beside its marker, on as many lines as it needs."""

    def __init__(self, matrix: HeaderSource) -> None:
        super().__init__(Qt.Orientation.Vertical, matrix)

    def preferred_width(self) -> int:
        """Return the width at which every name and badge fits on one line."""
        names = self._names()
        name_widths = [_text_width(name) + _name_margin() + 4 for name in names]
        badge_widths = [_text_width(self._matrix.badge((section, None))) + 6 for section in range(len(names))]
        return max(name_widths + badge_widths)

    def min_width(self) -> int:
        """Return the least width at which the names break only between words."""
        return widest_word(self._names()) + _name_margin()

    def text_height(self, width: int) -> int:
        """Return the height of the tallest name with its badge, in a header of this width."""
        heights = []
        for section, name in enumerate(self._names()):
            badge_height = _badge_height() if self._matrix.badge((section, None)) else 0
            heights.append(len(wrap(name, width - _name_margin())) * font_height() + badge_height)
        return max(heights)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint one action's badge, marker and name."""
        box = self._draw_badge(painter, QRectF(rect), (section, None))
        self._draw_marker(painter, section, box.left() + 1, box.center().y())
        box.adjust(_name_margin() - 1, 0, -1, 0)
        self._draw_lines(painter, box, wrap(self._name(section), box.width()), _ALIGN_LEFT)


class ColumnHeader(_MatrixHeader):
    """Shows each class's name and marker, in the first of these arrangements that suits every name.

    - "beside": the name is beside the marker.
    - "name only": for names of one or two letters. There is no room for both, and the name says more.
    - "above": the name is wrapped above the marker.
    - "rotated": the name is on its side, above the marker.
    """

    def __init__(self, matrix: HeaderSource) -> None:
        super().__init__(Qt.Orientation.Horizontal, matrix)
        self._arrangement: Literal["beside", "name only", "above", "rotated"] = "beside"
        self._badges_height = 0
        self._text_width = 0  # at which the names are wrapped

    def arrange(self, column_width: int) -> int:
        """Choose the arrangement for columns of this width, and return the header's new height."""
        sections = range(len(self._matrix.palette.costs.classes))
        names_height = self._choose_arrangement(self._names(), column_width)
        has_badges = any(self._matrix.badge((None, section)) for section in sections)
        self._badges_height = _badge_height() if has_badges else 0
        height = names_height + 6 + self._badges_height
        self.setFixedHeight(height)
        self.viewport().update()
        return height

    def _choose_arrangement(self, names: list[str], column_width: int) -> int:
        """Set the arrangement for these names, and return the height that they and their markers need."""
        line_height = font_height()
        if max(_text_width(name) for name in names) + _marker_size() + 3 <= column_width:
            self._arrangement = "beside"
            return line_height
        self._text_width = column_width - 2
        if max(len(name) for name in names) <= 2 and widest_word(names) <= column_width:
            self._arrangement = "name only"
            return line_height
        n_lines = _most_lines(names, self._text_width)
        if widest_word(names) <= self._text_width and n_lines <= _MAX_LINES_ABOVE:
            self._arrangement = "above"
            return n_lines * line_height + _marker_size()
        self._arrangement = "rotated"
        self._text_width = widest_word(names)
        while _most_lines(names, self._text_width) > max(column_width // line_height, 1):
            self._text_width += line_height
        return self._text_width + _marker_size()

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint one class's badge, marker and name."""
        self._draw_badge(painter, QRectF(rect), (None, section))
        box = QRectF(rect).adjusted(0, 0, 0, -self._badges_height)
        name = self._name(section)
        marker_size = _marker_size()
        if self._arrangement == "name only":
            self._draw_lines(painter, box, [name], Qt.AlignmentFlag.AlignCenter)
            return
        if self._arrangement == "beside":
            left = box.center().x() - (marker_size + 2 + _text_width(name)) / 2
            self._draw_marker(painter, section, left, box.center().y())
            name_box = box.adjusted(left - box.left() + marker_size + 2, 0, 0, 0)
            self._draw_lines(painter, name_box, [name], _ALIGN_LEFT)
            return
        self._draw_marker(painter, section, box.center().x() - marker_size / 2, box.bottom() - marker_size / 2 - 2)
        box.adjust(0, 0, 0, -marker_size - 3)
        if self._arrangement == "above":
            self._draw_lines(painter, box, wrap(name, self._text_width), _ALIGN_BOTTOM)
        else:
            self._draw_rotated(painter, box, name)

    def _draw_rotated(self, painter: QPainter, box: QRectF, name: str) -> None:
        """Draw a name that reads upwards from the bottom of `box`."""
        lines = wrap(name, self._text_width)
        painter.save()
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        self._draw_lines(painter, QRectF(0, 0, box.height(), box.width()), lines, _ALIGN_LEFT)
        painter.restore()


def heading_icon(palette: Palette, orientation: Qt.Orientation, section: int) -> QIcon:
    """Return the marker of the class that heads a column, or of the action that heads a row."""
    if orientation == Qt.Orientation.Horizontal:
        return marker_icon(palette.class_shape(section), palette.class_colour(section))
    return marker_icon(palette.shape(section), palette.colour(section))


def draw_fitted_text(painter: QPainter, box: QRectF, text: str, scale: float = 1.0, *, bold: bool = False) -> None:
    """Draw a number or a badge in the centre of `box`. One that is too long is made smaller, and only then cut."""
    metrics = QFontMetrics(scaled_font(1, bold))
    max_width = box.width() + 1 - box.width() // 12
    fitting_scale = min(max_width / (metrics.horizontalAdvance(text) + 5), box.height() / metrics.ascent())
    painter.setFont(scaled_font(max(_MIN_SCALE, min(scale, fitting_scale)), bold))
    if len(text) > 4:
        text = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(max_width))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, text)


def draw_badge(painter: QPainter, box: QRectF, text: str, *, fill: str, ink: str) -> None:
    """Draw small text on a rounded patch, in the centre of `box`."""
    margin = max(0.0, box.width() - _text_width(text, SMALL_SCALE) - 9) / 2
    patch = box.adjusted(margin, 0, -margin, 0)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(qcolour(fill))
    painter.drawRoundedRect(patch, 4, 4)
    painter.setPen(qcolour(ink))
    draw_fitted_text(painter, patch, text, SMALL_SCALE)
    painter.restore()


def wrap(text: str, max_width: float) -> list[str]:
    """Break text into lines between words, and inside any word that is wider than a line. Nothing is left out."""
    lines = [""]
    for word in _words(text):
        pieces = [word] if _text_width(word.strip()) <= max_width else list(word)
        for piece in pieces:
            if lines[-1] and _text_width((lines[-1] + piece).strip()) > max_width:
                lines.append("")
            lines[-1] += piece
    return [line.strip() for line in lines]


def widest_word(texts: Iterable[str]) -> int:
    """Return the least width at which `wrap` keeps the words whole, apart from extremely long ones."""
    widths = [_text_width(word.strip()) for text in texts for word in _words(text)]
    return min(max(widths, default=0), _MAX_WORD_WIDTH * font_height())


def _words(text: str) -> list[str]:
    """Split text at each place where a line may break. The pieces keep their spaces."""
    return re.split("(?<=[ _/(-])", text)


def _most_lines(texts: Iterable[str], max_width: float) -> int:
    """Return the largest number of lines that any of the texts takes."""
    return max(len(wrap(text, max_width)) for text in texts)


def _name_margin() -> int:
    """Return the width in pixels that a row's heading needs besides its name."""
    return _marker_size() + 5


def _text_width(text: str, scale: float = 1) -> int:
    """Return the width of the text in pixels."""
    return QFontMetrics(scaled_font(scale)).horizontalAdvance(text)


def font_height() -> int:
    """Return the height of a line of full-size text in pixels."""
    return QFontMetrics(scaled_font(1)).height()


def _marker_size() -> int:
    """Return the width and height of a marker in pixels."""
    return round(font_height() * 0.85)


def _badge_height() -> int:
    """Return the height of a badge in pixels."""
    return round(font_height() * 0.95)
