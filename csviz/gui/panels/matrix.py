"""The base model and view of the cost matrix and the confusion matrix.

Both are indexed `[action, actual]`, so a row is a decision and a column is a true class. They share one selected cell,
which is `Viewpoint.cell`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPalette, QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QHeaderView, QSizePolicy, QTableView, QWidget

from csviz.common.cache import cached
from csviz.constraints.limit import Place
from csviz.figures.palette import Palette
from csviz.gui.panels.matrix_headers import (
    SMALL_SCALE,
    ColumnHeader,
    RowHeader,
    draw_badge,
    draw_fitted_text,
    font_height,
    heading_icon,
    widest_word,
    wrap,
)
from csviz.gui.plots.marks import pen, qcolour, scaled_font
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import label, plain_tip
from csviz.gui.widgets.focus import SHOWS_OWN_FOCUS

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT_INDEX = QModelIndex()
EDIT_TRIGGERS = (
    QTableView.EditTrigger.DoubleClicked | QTableView.EditTrigger.EditKeyPressed | QTableView.EditTrigger.AnyKeyPressed
)

_MAX_VISIBLE_ROWS = 17
_SCROLL_BAR_PIXELS = 9
_CELL_PADDING = 8  # in pixels, on both sides of a formula together
_EASY_COLUMN_WIDTH = 1.35  # in line heights: enough for three digits
_FORMULA_LINES = 2  # the table asks for the width at which a formula takes about this many
_N_SHADES = 32  # shades are rounded to this many, so that a cell's picture is more often in the cache
_STALE_OPACITY = 0.45
# The height of a row in line heights, by the lines of text in a cell, for a small, a medium and a large matrix.
_ROW_HEIGHTS = {1: (1.85, 1.5, 1.1), 2: (2.4, 2.05, 1.6)}


@dataclass(frozen=True)
class CellContent:
    """What one cell shows. Its second line holds the badge if there is one, and otherwise `change`."""

    text: str
    shade: float  # from 0 to 1
    change: str = ""  # the change from another result
    badge: str = ""  # a limit, or what limits add
    is_formula: bool = False  # a formula is wrapped at full size, where a number is made smaller to fit


class MatrixModel(QAbstractTableModel):
    """Is the base of both matrices' models. A subclass gives `entry` and `sentence`, and calls `refresh` on a change.

    The classes and actions come from `palette`, which holds the costs that it was made for.
    """

    badges_changed = Signal()  # the view must be laid out again

    def __init__(self, palette: Palette, parent: QWidget) -> None:
        super().__init__(parent)
        self.palette = palette
        self.stale = False  # the cells are faded while they are out of date
        self.needs_second_line = False
        self.formulas: list[str] = []  # the texts of the cells that are formulas

    def entry(self, action: int, actual: int) -> CellContent:
        """Return what a cell shows."""
        raise NotImplementedError

    def sentence(self, action: int, actual: int) -> str:
        """Describe a cell in words, for its tooltip and for screen readers."""
        raise NotImplementedError

    def badge(self, place: Place) -> str:
        """Return the text that stands out on a patch in a cell or a header, or "" if there is none."""
        return ""

    def refresh(self, palette: Palette, changed_cell: tuple[int, int] | None = None) -> None:
        """Take a new palette and have the view repaint. `changed_cell` is the only cell to repaint, if it is known."""
        if _header_key(palette) != _header_key(self.palette):
            self.beginResetModel()
            self.palette = palette
            self.endResetModel()
            return
        self.palette = palette
        first = changed_cell or (0, 0)
        last = changed_cell or (self.rowCount() - 1, self.columnCount() - 1)
        self.dataChanged.emit(self.index(*first), self.index(*last))

    def rowCount(self, parent: Index = ROOT_INDEX) -> int:
        """Return the number of actions."""
        return 0 if parent.isValid() else len(self.palette.costs.actions)

    def columnCount(self, parent: Index = ROOT_INDEX) -> int:
        """Return the number of classes."""
        return 0 if parent.isValid() else len(self.palette.costs.classes)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text or its sentence."""
        if role == Role.DisplayRole:
            return self.entry(index.row(), index.column()).text
        if role == Role.ToolTipRole:
            return plain_tip(self.sentence(index.row(), index.column()))
        if role == Role.AccessibleTextRole:
            return self.sentence(index.row(), index.column())
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Return the name, marker or tooltip of an action or a class."""
        costs = self.palette.costs
        is_class = orientation == Qt.Orientation.Horizontal
        names = costs.classes if is_class else costs.actions
        if not 0 <= section < len(names):
            return None
        name = names[section]
        if role == Role.DisplayRole:
            return name
        if role == Role.DecorationRole:
            return heading_icon(self.palette, orientation, section)
        if role == Role.ToolTipRole:
            axis_name = "Actual" if is_class else costs.row_heading.capitalize()
            return plain_tip(f"{axis_name}: {name}")
        return None


def _header_key(palette: Palette) -> object:
    """Return everything in a palette that the headers depend on."""
    return palette.costs.outline, palette.style, palette.colours


class MatrixView(QTableView):
    """Paints a `MatrixModel` as a heat map that fills the panel's width, and keeps the shared cell selected."""

    def __init__(
        self, session: Session, model: MatrixModel, object_name: str, title: str, lines_per_cell: int = 1
    ) -> None:
        super().__init__()
        self.session = session
        self.matrix = model
        self._lines_per_cell = lines_per_cell
        self.setObjectName(object_name)
        self.setAccessibleName(f"{title}: rows are predicted, columns are actual")
        self.setProperty("role", "matrix")
        self.setProperty(SHOWS_OWN_FOCUS, True)
        self._column_header = ColumnHeader(model)
        self._row_header = RowHeader(model)
        self.setHorizontalHeader(self._column_header)
        self.setVerticalHeader(self._row_header)
        self.setModel(model)
        self._configure()
        self._connect_signals()
        self._show_selection()

    def _configure(self) -> None:
        """Set how the table selects, scrolls and takes up space."""
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def _connect_signals(self) -> None:
        """Keep the sizes in step with the model, and the selection in step with the session."""
        self.selectionModel().currentChanged.connect(self._select_cell)
        self.matrix.modelReset.connect(self._lay_out)
        self.matrix.badges_changed.connect(self._lay_out)
        self.matrix.modelReset.connect(self._show_selection)
        self.session.viewpoint_changed.connect(self._show_selection)

    def with_axis_names(self) -> QGridLayout:
        """Return a layout that holds this table, with "Actual class" above it and "Predicted" or "Action" beside it."""
        top_label = label("Actual class", "muted")
        top_label.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        grid = QGridLayout()
        grid.setSpacing(0)
        grid.addWidget(top_label, 0, 1)
        side_label = _RotatedLabel(lambda: self.matrix.palette.costs.row_heading.capitalize())
        self.matrix.modelReset.connect(side_label.update)
        grid.addWidget(side_label, 1, 0)
        grid.addWidget(self, 1, 1)
        grid.setColumnStretch(1, 1)
        return grid

    def paintEvent(self, event: QPaintEvent) -> None:
        """Paint the cells directly. With a delegate, Qt asks the model and style sheet several things about each."""
        model = self.matrix
        palette = model.palette
        selected = self.session.viewpoint.cell
        dirty = event.rect()
        rows = _sections_between(self._row_header, dirty.top(), dirty.bottom())
        columns = _sections_between(self._column_header, dirty.left(), dirty.right())
        style = _CellStyle(
            width=self._column_header.defaultSectionSize(),
            height=self._row_header.defaultSectionSize(),
            pixel_ratio=self.devicePixelRatioF(),
            ink=palette.ink,
            accent=palette.accent,
            paper=palette.paper,
            font_scale=palette.style.scale,
            is_stale=model.stale,
            has_focus=self.hasFocus(),
        )
        with QPainter(self.viewport()) as painter:
            for (action, y), (actual, x) in product(rows, columns):
                content = model.entry(action, actual)
                texts = (content.text, content.change, content.badge)
                fill = palette.shade(round(content.shade * _N_SHADES) / _N_SHADES)
                is_selected = selected == (action, actual)
                painter.drawPixmap(x, y, _cell_pixmap(texts, content.is_formula, fill, is_selected, style))

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the cells to the new width."""
        self._lay_out()
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        """Fit the cells to a new font."""
        if event.type() == QEvent.Type.FontChange and self.model():
            self._lay_out()
        super().changeEvent(event)

    def wanted_width(self) -> int:
        """Return the width in pixels at which the names and the formulas read well, with no scrolling."""
        metrics = QFontMetrics(QApplication.font())
        longest = max((metrics.horizontalAdvance(formula) for formula in self.matrix.formulas), default=0)
        easy_width = round(_EASY_COLUMN_WIDTH * font_height())
        column_width = max(self._min_column_width(), easy_width, longest // _FORMULA_LINES)
        return self._row_header.min_width() + column_width * self.matrix.columnCount()

    def _min_column_width(self) -> int:
        """Return the width below which a column's cells could not be read."""
        formula_width = widest_word(self.matrix.formulas) + _CELL_PADDING if self.matrix.formulas else 0
        return max(formula_width, font_height())

    def _row_height(self, names_width: int, column_width: int) -> int:
        """Return the height of a row: a usual one for a table of this size, or more for a long name or formula."""
        model = self.matrix
        lines_per_cell = 2 if model.needs_second_line else self._lines_per_cell
        crowding = int(model.rowCount() > 5) + int(model.columnCount() > 8)
        heights = [round(font_height() * _ROW_HEIGHTS[lines_per_cell][crowding])]
        heights.append(self._row_header.text_height(names_width) + 1)
        for formula in model.formulas:
            n_lines = len(wrap(formula, column_width - _CELL_PADDING)) + int(model.needs_second_line)
            heights.append(n_lines * font_height() + _CELL_PADDING)
        return max(heights)

    def _lay_out(self) -> None:
        """Size the cells, the headers and the table. The cells shrink so that about fifteen classes stay in view."""
        n_rows = self.matrix.rowCount()
        n_columns = self.matrix.columnCount()
        width = self.width() - (_SCROLL_BAR_PIXELS if n_rows > _MAX_VISIBLE_ROWS else 0)
        # The names wrap to leave room for the cells, but no word of theirs is broken unless it takes most of the width.
        min_column_width = self._min_column_width()
        spare_width = width - n_columns * max(min_column_width, round(_EASY_COLUMN_WIDTH * font_height()))
        names_width = min(self._row_header.preferred_width(), 2 * width // 5, spare_width)
        names_width = max(names_width, min(self._row_header.min_width(), 2 * width // 3), 2 * font_height())
        column_width = max((width - names_width) // n_columns, min_column_width)
        row_height = self._row_height(names_width, column_width)

        for header, size in ((self._row_header, row_height), (self._column_header, column_width)):
            header.setMinimumSectionSize(1)
            header.setDefaultSectionSize(size)
        self._row_header.setFixedWidth(names_width)
        header_height = self._column_header.arrange(column_width)
        self._row_header.viewport().update()
        scrolls_sideways = column_width * n_columns > width - names_width
        scroll_bar_height = _SCROLL_BAR_PIXELS if scrolls_sideways else 0
        self.setFixedHeight(header_height + row_height * min(n_rows, _MAX_VISIBLE_ROWS) + scroll_bar_height)
        self.updateGeometries()

    def _select_cell(self, index: QModelIndex) -> None:
        """Tell the session which cell is current, unless this table still shows other actions."""
        if index.isValid() and self.matrix.palette.costs.actions == self.session.experiment.costs.actions:
            self.session.change_view(cell=(index.row(), index.column()))

    def _show_selection(self) -> None:
        """Make the session's selected cell the current one."""
        cell = self.session.viewpoint.cell
        if cell is None:
            return
        index = self.matrix.index(*cell)
        if index != self.currentIndex():
            self.setCurrentIndex(index)


def _sections_between(header: QHeaderView, first_pixel: int, last_pixel: int) -> list[tuple[int, int]]:
    """Return the index and first pixel of each row or column between these pixels. All sections have one size."""
    size = header.defaultSectionSize()
    scroll_offset = header.offset()
    start = (first_pixel + scroll_offset) // size
    stop = min((last_pixel + scroll_offset) // size + 1, header.count())
    return [(section, section * size - scroll_offset) for section in range(start, stop)]


class _CellStyle(NamedTuple):
    """The size and colours that all the cells of a table share."""

    width: int
    height: int
    pixel_ratio: float
    ink: str
    accent: str
    paper: str
    font_scale: float  # only a part of the cache's key, since the text is drawn in the application's font
    is_stale: bool
    has_focus: bool


@cached(maxsize=600, hashable=True)  # most cells are the same from one frame of a drag to the next
def _cell_pixmap(
    texts: tuple[str, str, str], is_formula: bool, fill: str, is_selected: bool, style: _CellStyle
) -> QPixmap:
    """Return the picture of a cell, from its text, change and badge and the colour of its background."""
    text, change, badge = texts
    pixmap = QPixmap(max(round(style.width * style.pixel_ratio), 1), max(round(style.height * style.pixel_ratio), 1))
    pixmap.setDevicePixelRatio(style.pixel_ratio)
    pixmap.fill(Qt.GlobalColor.transparent)
    box = QRectF(1, 1, style.width - 2, style.height - 2)
    with QPainter(pixmap) as painter:
        painter.setOpacity(_STALE_OPACITY if style.is_stale else 1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(qcolour(fill))
        painter.setPen(pen(style.accent if is_selected else None, 2))
        radius = min(4, style.width / 6)
        painter.drawRoundedRect(box, radius, radius)
        if is_selected and style.has_focus:  # a second line tells this table from the other, which selects it too
            painter.setPen(pen(style.accent, 1))
            painter.drawRoundedRect(box.adjusted(2.5, 2.5, -2.5, -2.5), radius / 2, radius / 2)

        painter.setPen(qcolour(style.ink))
        second_line_height = min(box.height() * 0.46, font_height() + 1) if change or badge else 0
        second_line_top = box.height() - second_line_height
        text_box = box.adjusted(0, 1, 0, -second_line_height) if second_line_height else box
        if is_formula:
            painter.setFont(scaled_font(1))
            lines = wrap(text, style.width - _CELL_PADDING)
            painter.drawText(text_box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, "\n".join(lines))
        else:
            draw_fitted_text(painter, text_box, text, bold=is_selected)
        if badge:
            draw_badge(painter, box.adjusted(0, second_line_top - 1, 0, -1), badge, fill=style.accent, ink=style.paper)
        elif change:
            draw_fitted_text(painter, box.adjusted(0, second_line_top - 3, 0, -1), change, SMALL_SCALE)
    return pixmap


class _RotatedLabel(QWidget):
    """Shows text that reads upwards, beside the rows of a table."""

    def __init__(self, get_text: Callable[[], str]) -> None:
        super().__init__()
        self._get_text = get_text
        self.setAccessibleName(get_text())

    def minimumSizeHint(self) -> QSize:
        """Ask for the width of one line."""
        return QSize(self.fontMetrics().height(), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        """Centre the text on the rows, leaving out the column header if the table is tall enough."""
        line_height = self.fontMetrics().height()
        header_height = line_height if self.height() > 4 * line_height else 0
        box = QRectF(-self.height(), 0, self.height() - header_height, self.width())
        with QPainter(self) as painter:
            painter.setFont(scaled_font(0.92))
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            painter.rotate(-90)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, self._get_text())
