"""The row and column headers of a matrix, which show each action's marker and name, and any limit on that margin.

Names can be long and a panel is narrow, so most of this module fits text into a small space. A `scale` is a font size
relative to the application's font.
"""

import re
from typing import Literal, Protocol

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QIcon, QPainter
from PySide6.QtWidgets import QHeaderView

from csviz.constraints.limit import Place
from csviz.figures.palette import Palette
from csviz.gui.plots.marks import marker_icon, qcolour, scaled_font

SMALL_SCALE = 0.82  # for badges, and for names that are short of room
_MIN_SCALE = 0.6
_MAX_LINES_ABOVE = 3  # for a name above its marker
_MAX_ROTATED_LENGTH = 5  # for a name on its side, in line heights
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
        return " ".join(names[section].split())

    def _draw_marker(self, painter: QPainter, section: int, left: float, centre_y: float) -> None:
        """Draw the marker that an action or a class has on the maps."""
        size = _marker_size()
        icon = heading_icon(self._matrix.palette, self.orientation(), section)
        icon.paint(painter, round(left), round(centre_y - size / 2), size, size)

    def _draw_lines(
        self, painter: QPainter, box: QRectF, lines: list[str], scale: float, alignment: Qt.AlignmentFlag
    ) -> None:
        """Draw the lines of a name in `box`."""
        painter.setFont(scaled_font(scale))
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
    """Shows each action's name beside its marker, on up to two lines."""

    def __init__(self, matrix: HeaderSource) -> None:
        super().__init__(Qt.Orientation.Vertical, matrix)

    def preferred_width(self) -> int:
        """Return the width at which every name and badge fits at full size."""
        sections = range(len(self._matrix.palette.costs.actions))
        name_widths = [_text_width(self._name(section)) + _marker_size() + 8 for section in sections]
        badge_widths = [_text_width(self._matrix.badge((section, None))) + 6 for section in sections]
        return max(name_widths + badge_widths)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint one action's badge, marker and name."""
        box = self._draw_badge(painter, QRectF(rect), (section, None))
        self._draw_marker(painter, section, box.left() + 1, box.center().y())
        box.adjust(_marker_size() + 3, 0, 0, 0)
        name = self._name(section)
        scale = 1.0 if _text_width(name) <= box.width() else SMALL_SCALE
        fits_two_lines = box.height() >= 2 * QFontMetrics(scaled_font(SMALL_SCALE)).ascent() + 3
        lines = _wrap(name, box.width(), scale, max_lines=2 if fits_two_lines else 1)
        self._draw_lines(painter, box, lines, scale, _ALIGN_LEFT)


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

    def arrange(self, column_width: int) -> int:
        """Choose the arrangement for columns of this width, and return the header's new height."""
        sections = range(len(self._matrix.palette.costs.classes))
        names_height = self._choose_arrangement([self._name(section) for section in sections], column_width)
        has_badges = any(self._matrix.badge((None, section)) for section in sections)
        self._badges_height = _badge_height() if has_badges else 0
        height = names_height + 6 + self._badges_height
        self.setFixedHeight(height)
        self.viewport().update()
        return height

    def _choose_arrangement(self, names: list[str], column_width: int) -> int:
        """Set the arrangement for these names, and return the height that they and their markers need."""
        line_height = _line_height()
        if max(_text_width(name) for name in names) + _marker_size() + 3 <= column_width:
            self._arrangement = "beside"
            return line_height
        if max(len(name) for name in names) <= 2:
            self._arrangement = "name only"
            return line_height
        wrapped = [_wrap(name, column_width - 2, SMALL_SCALE, _MAX_LINES_ABOVE) for name in names]
        if all(_is_whole(name, lines) for name, lines in zip(names, wrapped, strict=True)):
            self._arrangement = "above"
            n_lines = max(len(lines) for lines in wrapped)
            return round(n_lines * line_height * SMALL_SCALE) + _marker_size()
        self._arrangement = "rotated"
        longest = max(_text_width(name, SMALL_SCALE) for name in names) + 2
        return min(longest, _MAX_ROTATED_LENGTH * line_height) + _marker_size()

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint one class's badge, marker and name."""
        self._draw_badge(painter, QRectF(rect), (None, section))
        box = QRectF(rect).adjusted(0, 0, 0, -self._badges_height)
        name = self._name(section)
        marker_size = _marker_size()
        if self._arrangement == "name only":
            painter.setPen(qcolour(self._matrix.palette.ink))
            draw_fitted_text(painter, box, name)
            return
        if self._arrangement == "beside":
            left = box.center().x() - (marker_size + 2 + _text_width(name)) / 2
            self._draw_marker(painter, section, left, box.center().y())
            name_box = box.adjusted(left - box.left() + marker_size + 2, 0, 0, 0)
            self._draw_lines(painter, name_box, [name], 1, _ALIGN_LEFT)
            return
        self._draw_marker(painter, section, box.center().x() - marker_size / 2, box.bottom() - marker_size / 2 - 2)
        box.adjust(0, 0, 0, -marker_size - 3)
        if self._arrangement == "above":
            lines = _wrap(name, box.width() - 2, SMALL_SCALE, _MAX_LINES_ABOVE)
            self._draw_lines(painter, box, lines, SMALL_SCALE, _ALIGN_BOTTOM)
        else:
            self._draw_rotated(painter, box, name)

    def _draw_rotated(self, painter: QPainter, box: QRectF, name: str) -> None:
        """Draw a name that reads upwards from the bottom of `box`."""
        fits_two_lines = box.width() > 2.4 * _marker_size()
        lines = _wrap(name, box.height(), SMALL_SCALE, max_lines=2 if fits_two_lines else 1)
        painter.save()
        painter.translate(box.bottomLeft())
        painter.rotate(-90)
        self._draw_lines(painter, QRectF(0, 0, box.height(), box.width()), lines, SMALL_SCALE, _ALIGN_LEFT)
        painter.restore()


def heading_icon(palette: Palette, orientation: Qt.Orientation, section: int) -> QIcon:
    """Return the marker of the class that heads a column, or of the action that heads a row."""
    if orientation == Qt.Orientation.Horizontal:
        return marker_icon(palette.class_shape(section), palette.class_colour(section))
    return marker_icon(palette.shape(section), palette.colour(section))


def draw_fitted_text(painter: QPainter, box: QRectF, text: str, scale: float = 1.0, *, bold: bool = False) -> None:
    """Draw text in the centre of `box`. Text that is too long is made smaller first, and only then cut short."""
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


def _wrap(name: str, max_width: float, scale: float, max_lines: int) -> list[str]:
    """Break a name into lines between words. A line that is still too long loses its middle, as names begin alike."""
    lines = [""]
    for word in re.split("(?<=[ _/-])", name):
        can_break = bool(lines[-1]) and len(lines) < max_lines
        if can_break and _text_width((lines[-1] + word).strip(), scale) > max_width:
            lines.append("")
        lines[-1] += word
    return [_elide_middle(line.strip(), max_width, scale) for line in lines]


def _elide_middle(text: str, max_width: float, scale: float) -> str:
    """Return the text, with an ellipsis for its middle if it is wider than `max_width`."""
    metrics = QFontMetrics(scaled_font(scale))
    if metrics.horizontalAdvance(text) <= max_width:
        return text
    return metrics.elidedText(text, Qt.TextElideMode.ElideMiddle, int(max_width))


def _is_whole(name: str, lines: list[str]) -> bool:
    """Return whether the wrapped lines still hold all of the name."""
    return "".join(lines).replace(" ", "") == name.replace(" ", "")


def _text_width(text: str, scale: float = 1) -> int:
    """Return the width of the text in pixels."""
    return QFontMetrics(scaled_font(scale)).horizontalAdvance(text)


def _line_height() -> int:
    """Return the height of a line of full-size text in pixels."""
    return QFontMetrics(scaled_font(1)).height()


def _marker_size() -> int:
    """Return the width and height of a marker in pixels."""
    return round(_line_height() * 0.85)


def _badge_height() -> int:
    """Return the height of a badge in pixels."""
    return round(_line_height() * 0.95)
