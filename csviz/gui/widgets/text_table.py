"""A read-only table of text that is as tall as its rows, for use on a page that scrolls."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QTableWidget, QTableWidgetItem


class TextTable(QTableWidget):
    """Shows rows of text under a header. The first `n_name_columns` are aligned left, and the numbers right."""

    def __init__(self, name: str, n_name_columns: int = 1) -> None:
        super().__init__()
        self._n_name_columns = n_name_columns
        self.setAccessibleName(name)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        """Fill the table from rows of text, of which the first is the header."""
        header, *body = rows
        self.setRowCount(len(body))
        self.setColumnCount(len(header))
        for column, text in enumerate(header):
            self.setHorizontalHeaderItem(column, self._item(text, column))
        for row, cells in enumerate(body):
            for column, text in enumerate(cells):
                self.setItem(row, column, self._item(text, column))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 5)
        self._fit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the columns to a new width."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            self._fit()

    def _item(self, text: str, column: int) -> QTableWidgetItem:
        """Return a cell with its column's alignment."""
        side = Qt.AlignmentFlag.AlignLeft if column < self._n_name_columns else Qt.AlignmentFlag.AlignRight
        item = QTableWidgetItem(text)
        item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
        return item

    def _fit(self) -> None:
        """Spread the columns over the width, and make the table just tall enough for its rows."""
        header = self.horizontalHeader()
        widths = [max(self.sizeHintForColumn(index), header.sectionSizeHint(index)) for index in range(header.count())]
        spare_width = self.width() - 2 * self.frameWidth() - sum(widths)
        for index, width in enumerate(widths):
            header.resizeSection(index, width + max(spare_width, 0) // len(widths))
        scroll_bar_height = self.horizontalScrollBar().sizeHint().height() if spare_width < 0 else 0
        self.setFixedHeight(header.sizeHint().height() + self.verticalHeader().length() + 2 + scroll_bar_height)
