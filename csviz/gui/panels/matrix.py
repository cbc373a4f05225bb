"""The table that shows costs and confusion alike: `[action, actual]`, both axes named, one shared selected cell."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QEvent, QModelIndex, QPersistentModelIndex, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QFontMetrics, QPainter, QPaintEvent, QPalette, QPixmap, QResizeEvent
from PySide6.QtWidgets import QApplication, QGridLayout, QHeaderView, QSizePolicy, QTableView, QWidget

from csviz.costs.limit import Place
from csviz.figures.palette import Palette
from csviz.gui.panels.headings import ColumnHeadings, RowHeadings, draw_fitted, draw_mark
from csviz.gui.plots.marks import marker_icon, pen, qcolour, scaled_font
from csviz.gui.state.session import Session
from csviz.gui.widgets.controls import label, plain_tip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_ROOT = QModelIndex()
_MOST_ROWS_SHOWN = 17
_SCROLL_BAR = 9
_ROW_HEIGHTS = {1: (1.85, 1.5, 1.1), 2: (2.4, 2.05, 1.6)}  # in lines, by lines of text and then by crowding


@dataclass(frozen=True)
class Entry:
    text: str
    shade: float  # from 0 to 1
    change: str = ""
    mark: str = ""  # a limit, or what limits add


class MatrixModel(QAbstractTableModel):
    """A subclass provides `entry` and `sentence`, and calls `refresh` when they change."""

    marks_changed = Signal()

    def __init__(self, palette: Palette, parent: QWidget) -> None:
        super().__init__(parent)
        self.palette = palette
        self.stale = self.has_marks = False

    def entry(self, action: int, actual: int) -> Entry:
        raise NotImplementedError

    def sentence(self, action: int, actual: int) -> str:
        raise NotImplementedError

    def mark(self, place: Place) -> str:
        """What stands out in a cell, or in a heading."""
        return ""

    def refresh(self, palette: Palette, changed: tuple[int, int] | None = None) -> None:
        """`changed` is the only cell that needs painting again, if that is known."""

        def headings(of: Palette) -> object:
            return of.costs.classes, of.costs.actions, of.style, of.colours

        if headings(palette) != headings(self.palette):
            self.beginResetModel()
            self.palette = palette
            self.endResetModel()
        else:
            self.palette = palette
            first, last = (changed, changed) if changed else ((0, 0), (self.rowCount() - 1, self.columnCount() - 1))
            self.dataChanged.emit(self.index(*first), self.index(*last))

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.palette.costs.actions)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.palette.costs.classes)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.DisplayRole:
            return self.entry(index.row(), index.column()).text
        if role == Role.ToolTipRole:
            return plain_tip(self.sentence(index.row(), index.column()))
        if role == Role.AccessibleTextRole:
            return self.sentence(index.row(), index.column())
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if not 0 <= section < len(self.palette.costs.actions):
            return None
        name = self.palette.costs.actions[section]
        if role == Role.DisplayRole:
            return name
        if role == Role.DecorationRole:
            return marker_icon(self.palette.shape(section), self.palette.colour(section))
        if role == Role.ToolTipRole:
            return plain_tip(f"{'Actual' if orientation == Qt.Orientation.Horizontal else 'Predicted'}: {name}")
        return None


class MatrixView(QTableView):
    def __init__(self, session: Session, model: MatrixModel, name: str, title: str, lines: int = 1) -> None:
        super().__init__()
        self.session, self.matrix, self._lines = session, model, lines
        self.setObjectName(name)
        self.setAccessibleName(f"{title}: rows are predicted, columns are actual")
        self.setProperty("role", "matrix")
        self._across, self._down = ColumnHeadings(model), RowHeadings(model)
        self.setHorizontalHeader(self._across)
        self.setVerticalHeader(self._down)
        self.setModel(model)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setShowGrid(False)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.selectionModel().currentChanged.connect(self._selected)
        model.modelReset.connect(self._lay_out)
        model.marks_changed.connect(self._lay_out)
        model.modelReset.connect(self._follow_selection)
        session.viewpoint_changed.connect(self._follow_selection)
        self._follow_selection()

    def with_axis_names(self) -> QGridLayout:
        across = label("Actual class", "muted")
        across.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        grid = QGridLayout()
        grid.setSpacing(0)
        grid.addWidget(across, 0, 1)
        grid.addWidget(_SidewaysLabel("Predicted"), 1, 0)
        grid.addWidget(self, 1, 1)
        grid.setColumnStretch(1, 1)
        return grid

    def paintEvent(self, event: QPaintEvent) -> None:
        """Without a delegate, since Qt would ask the model and the style sheet several things about each cell."""
        model, palette, selected = self.matrix, self.matrix.palette, self.session.viewpoint.cell
        dirty, density = event.rect(), self.devicePixelRatioF()
        rows, columns = (
            _sections(self._down, dirty.top(), dirty.bottom()),
            _sections(self._across, dirty.left(), dirty.right()),
        )
        inks = (palette.ink, palette.accent, palette.paper)
        with QPainter(self.viewport()) as painter:
            for (action, y, height), (actual, x, width) in product(rows, columns):
                entry = model.entry(action, actual)
                texts, fill = (entry.text, entry.change, entry.mark), palette.shade(round(entry.shade * 32) / 32)
                looks = (selected == (action, actual), model.stale, palette.style.scale)
                painter.drawPixmap(x, y, _cell_picture(texts, (fill, *inks), looks, (width, height, density)))

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        super().resizeEvent(event)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange and self.model():
            self._lay_out()
        super().changeEvent(event)

    def _lay_out(self) -> None:
        """Many classes pack into a heat map, so that all of a table of about fifteen is in view."""
        metrics, costs = QFontMetrics(QApplication.font()), self.matrix.palette.costs
        line, n_rows, n_columns = metrics.height(), len(costs.actions), len(costs.classes)
        crowding = (n_rows > 5) + (n_columns > 8)
        tall = round(line * _ROW_HEIGHTS[2 if self.matrix.has_marks else self._lines][crowding])
        width = self.width() - (_SCROLL_BAR if n_rows > _MOST_ROWS_SHOWN else 0)
        beside = width - n_columns * line  # where even that is too little, the table scrolls anyway
        names = min(self._down.wanted_width(), width // 3, max(beside, round(2.2 * line)) if beside > 0 else width)
        wide = max((width - names) // n_columns, round(0.85 * line))
        for header, size in ((self.verticalHeader(), tall), (self.horizontalHeader(), wide)):
            header.setMinimumSectionSize(1)
            header.setDefaultSectionSize(size)
        self.verticalHeader().setFixedWidth(names)
        top = self._across.arrange(wide)
        self._down.viewport().update()
        bar = _SCROLL_BAR if wide * n_columns > width - names else 0
        self.setFixedHeight(top + tall * min(n_rows, _MOST_ROWS_SHOWN) + bar)
        self.updateGeometries()

    def _selected(self, index: QModelIndex) -> None:
        if index.isValid() and self.matrix.palette.costs.actions == self.session.experiment.costs.actions:
            self.session.change_view(cell=(index.row(), index.column()))

    def _follow_selection(self) -> None:
        if (cell := self.session.viewpoint.cell) and (index := self.matrix.index(*cell)) != self.currentIndex():
            self.setCurrentIndex(index)


def _sections(header: QHeaderView, first: int, last: int) -> list[tuple[int, int, int]]:
    """The number, position and size of each that lies between those pixels. All are of one size."""
    size, offset = header.defaultSectionSize(), header.offset()
    numbers = range((first + offset) // size, min((last + offset) // size + 1, header.count()))
    return [(number, number * size - offset, size) for number in numbers]


@lru_cache(maxsize=600)  # most cells are the same from one frame of a drag to the next
def _cell_picture(
    texts: tuple[str, str, str], colours: tuple[str, ...], looks: tuple[bool, bool, float], size: tuple[int, int, float]
) -> QPixmap:
    (fill, ink, accent, paper), (is_selected, is_stale, _), (width, height, density) = colours, looks, size
    picture = QPixmap(max(round(width * density), 1), max(round(height * density), 1))
    picture.setDevicePixelRatio(density)
    picture.fill(Qt.GlobalColor.transparent)
    box = QRectF(1, 1, width - 2, height - 2)
    with QPainter(picture) as painter:
        painter.setOpacity(0.45 if is_stale else 1)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(qcolour(fill))
        painter.setPen(pen(accent if is_selected else None, 2))
        radius = min(4, width / 6)
        painter.drawRoundedRect(box, radius, radius)
        painter.setPen(qcolour(ink))
        text, change, mark = texts
        lower = box.height() * 0.46 if change or mark else 0
        draw_fitted(painter, box.adjusted(0, 1 if lower else 0, 0, -lower), text, 1.0, is_selected)
        if mark:
            draw_mark(painter, box.adjusted(0, box.height() - lower - 1, 0, -1), mark, accent, paper)
        elif change:
            draw_fitted(painter, box.adjusted(0, box.height() - lower - 3, 0, -1), change, 0.82, False)
    return picture


class _SidewaysLabel(QWidget):
    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text
        self.setAccessibleName(text)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().height(), 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setFont(scaled_font(0.92))
            painter.setPen(self.palette().color(QPalette.ColorRole.PlaceholderText))
            painter.rotate(-90)
            header = self.fontMetrics().height()
            beside_rows = QRectF(-self.height(), 0, self.height() - header * (self.height() > 4 * header), self.width())
            painter.drawText(beside_rows, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextDontClip, self._text)
