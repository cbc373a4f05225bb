"""The first rows of a file, under a row of pickers for what each column is."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QPalette, QResizeEvent
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QTableView, QWidget

from csviz.common.text import shortened
from csviz.gui.widgets.controls import Choice, plain_tip
from csviz.readers.preview import Preview
from csviz.readers.roles import ColumnUse, Role

ROLES: dict[Role, str] = {"number": "Number", "category": "Category", "label": "Label", "ignored": "Ignored"}
_MEANINGS = {
    "number": "A feature, read as numbers",
    "category": "A feature, read as categories",
    "label": "The class to predict",
    "ignored": "Not shown to the model, but still there for costs, groups and dates",
}
_LONGEST_CELL = 28
Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractTableModel):
    def __init__(self, preview: Preview | None, view: QWidget) -> None:
        super().__init__(view)
        self.uses = list(preview.uses.items()) if preview else []
        self.rows, self._lines = (preview.rows, preview.lines) if preview else ([], [])
        self._muted = view.palette().color(QPalette.ColorRole.PlaceholderText)
        self._tint = QColor(view.palette().color(QPalette.ColorGroup.Active, QPalette.ColorRole.Highlight))
        self._tint.setAlphaF(0.16)

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.uses)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        use = self.uses[index.column()][1]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(self.rows[index.row()][index.column()], 200)
            case Qt.ItemDataRole.TextAlignmentRole:
                side = Qt.AlignmentFlag.AlignRight if use.numeric else Qt.AlignmentFlag.AlignLeft
                return side | Qt.AlignmentFlag.AlignVCenter
            case Qt.ItemDataRole.ForegroundRole if use.role == "ignored":
                return self._muted
            case Qt.ItemDataRole.BackgroundRole if use.role == "label":
                return self._tint
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self._lines[section]) if role == Qt.ItemDataRole.DisplayRole else None
        name, use = self.uses[section]
        match role:
            case Qt.ItemDataRole.DisplayRole:
                return shortened(name, _LONGEST_CELL)
            case Qt.ItemDataRole.ToolTipRole:
                return plain_tip(name)
            case Qt.ItemDataRole.TextAlignmentRole:
                return Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop
            case Qt.ItemDataRole.ForegroundRole if use.role == "ignored":
                return self._muted
        return None


class ImportTable(QTableView):
    """The pickers sit in the header, under the names. Each is made when it first scrolls into view."""

    role_chosen = Signal(str, str)  # the column, and its role

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("The first rows")
        self.setSelectionMode(QAbstractItemView.SelectionMode.NoSelection)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setCornerButtonEnabled(False)
        self.pickers: dict[int, Choice] = {}
        self._rows = _Rows(None, self)
        specimen = Choice("", ROLES, letters=7)
        specimen.ensurePolished()
        self._picker_size = specimen.sizeHint()
        line = self.fontMetrics().height()
        self.horizontalHeader().setFixedHeight(line + self._picker_size.height() + 16)
        self.horizontalHeader().setSectionsClickable(False)
        self.verticalHeader().setDefaultSectionSize(line + 8)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.horizontalHeader().sectionResized.connect(self._place_pickers)

    def show_preview(self, preview: Preview | None) -> None:
        old, self._rows = self._rows, _Rows(preview, self)
        widths = [self.columnWidth(position) for position in range(len(old.uses))]
        if [name for name, _ in old.uses] != [name for name, _ in self._rows.uses]:
            widths = list(map(self._natural_width, range(len(self._rows.uses))))
            while self.pickers:
                picker = self.pickers.popitem()[1]
                picker.hide()
                picker.deleteLater()
        scrolled = self.horizontalScrollBar().value()
        self.setModel(self._rows)
        old.deleteLater()
        self.horizontalHeader().blockSignals(True)
        for position, width in enumerate(widths):
            self.setColumnWidth(position, width)
        self.horizontalHeader().blockSignals(False)
        self.updateGeometries()
        self.horizontalScrollBar().setValue(scrolled)
        for position, picker in self.pickers.items():
            _show_use(picker, self._rows.uses[position][1])
        self._place_pickers()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self._place_pickers()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._place_pickers()

    def _natural_width(self, position: int) -> int:
        texts = [self._rows.uses[position][0], *(row[position] for row in self._rows.rows[:20])]
        longest = shortened(max(texts, key=len), _LONGEST_CELL)
        return max(self._picker_size.width() + 8, round(1.1 * self.fontMetrics().horizontalAdvance(longest)) + 16)

    def _place_pickers(self) -> None:
        header, count = self.horizontalHeader(), len(self._rows.uses)
        first, last = max(0, self.columnAt(0)), self.columnAt(self.viewport().width())
        for position in range(first, min(count, first + 60) if last < 0 else min(count, last + 1)):
            if position not in self.pickers:
                self._add_picker(position)
        height = self._picker_size.height()
        for position, picker in self.pickers.items():
            left = header.sectionViewportPosition(position)
            picker.setGeometry(left + 4, header.height() - height - 5, header.sectionSize(position) - 8, height)

    def _add_picker(self, position: int) -> None:
        name, use = self._rows.uses[position]
        picker = Choice(f"Role of {name}", ROLES)
        picker.setParent(self.horizontalHeader().viewport())
        picker.chosen.connect(partial(self.role_chosen.emit, name))
        _show_use(picker, use)
        QWidget.setTabOrder(self.pickers.get(position - 1, self), picker)
        self.pickers[position] = picker
        picker.show()


def _show_use(picker: Choice, use: ColumnUse) -> None:
    picker.show_value(use.role)
    picker.setToolTip(plain_tip(f"{_MEANINGS[use.role]}{f' ({use.reason})' if use.reason else ''}."))
    font = picker.font()
    font.setBold(use.role == "label")
    picker.setFont(font)
