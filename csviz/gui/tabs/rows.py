"""The rows behind the selected cell of the confusion matrix, or all of them, and why each was decided as it was."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from csviz.common.quality import Quality
from csviz.common.text import counted, shortened
from csviz.experiment.result import Result
from csviz.explain.row_listing import COST, Listing, Query, listing_of
from csviz.gui.panels.matrix import Index, Role
from csviz.gui.tabs.parts import page
from csviz.gui.tabs.why import Why
from csviz.gui.widgets.controls import Choice, button, label, named, row, strong
from csviz.gui.widgets.grey import grey_out
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

_ROOT = QModelIndex()
_NOTHING = Listing(np.arange(0), ())
_ROW_HINT = "Select a row to see why it was decided so. Click a heading to sort."
_SEARCH_TIP = "A text or a number in any column, or a comparison such as: cost > 0 and home = rent"


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.listing = _NOTHING

    def show_listing(self, listing: Listing) -> None:
        self.beginResetModel()
        self.listing = listing
        self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.listing.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self.listing.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        return shortened(self.listing.columns[section].name, 30) if role == Role.DisplayRole else None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        return self.listing.text(index.row(), index.column()) if role == Role.DisplayRole else None

    def _alignment(self, at: int) -> Qt.AlignmentFlag:
        is_number = self.listing.columns[at].categories is None
        return (
            Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter if is_number else Qt.AlignmentFlag.AlignCenter
        )


class RowsTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer, self._session = renderer, renderer.session
        self._asked: tuple[Result, Query] | None = None
        self.worker = Worker("rows", self)
        self.which = Choice(
            "Rows to list", {"cell": "Selected cell", "dear": "Dearest first", "all": "All rows"}, letters=11
        )
        self.search = named(QLineEdit(placeholderText="Search", clearButtonEnabled=True), "Search the rows")
        self.search.setToolTip(_SEARCH_TIP)
        self.export_button = button(
            "Export…", "Save the individual rows that are listed, with all their columns", self._export
        )
        self.heading = label(rich=True, wrap=True)
        self.model = RowsModel(self)
        self.table = named(QTableView(showGrid=False), "Rows")
        self.table.setProperty("role", "rows")
        self.table.setAlternatingRowColors(True)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.setModel(self.model)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.selectionModel().currentRowChanged.connect(self._pick)
        self._header = self.table.horizontalHeader()
        self._header.setHighlightSections(False)
        self._header.setSortIndicatorShown(True)
        self._header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self.why = Why(renderer, lambda probe: _ROW_HINT if self.model.rowCount() else "")
        bar = row(self.which, self.search, self.export_button)
        self.setLayout(page((bar, 0), (self.heading, 0), (self.table, 1), (self.why, 0)))
        self.which.chosen.connect(self._choose)
        for signal in (renderer.frame_ready, self.search.textChanged, self._header.sortIndicatorChanged):
            signal.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._follow()

    def resizeEvent(self, event: object) -> None:
        self._size_columns()

    def _choose(self, which: str) -> None:
        if which == "dear":
            self._header.setSortIndicator(COST, Qt.SortOrder.DescendingOrder)
        elif which == "all":
            self._header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self._follow()

    def _pick(self, index: QModelIndex) -> None:
        frame = self._renderer.frame
        if not (index.isValid() and frame):
            return
        at, plane = int(self.model.listing.rows[index.row()]), frame.plane
        if at < len(plane.points) and np.isfinite(point := plane.points[at]).all():
            self._session.change_view(probe=tuple(point.tolist()), probe_pinned=True, held=plane.through(at), row=at)

    def _follow(self, *ignored: object) -> None:
        frame = None if self._session.state.opened else self._renderer.frame
        if not self.isVisible():
            return
        if frame is None:
            self._asked = None
            self.worker.cancel()
            return self._show("There are no rows to show.", _NOTHING)
        result, scene = frame.scene.result, frame.scene
        is_descending = self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        query = Query(
            scene.viewpoint.rows, None, self.search.text(), self._header.sortIndicatorSection(), is_descending
        )
        query = replace(query, cell=scene.cell) if self.which.value == "cell" else query
        if (result, query) != self._asked:
            self._asked = result, query

            def show(listing: Listing) -> None:
                self._show(_heading(result, query, len(listing.rows)), listing)

            self.worker.submit(partial(listing_of, result, query), show, patient=scene.quality is Quality.PREVIEW)

    def _show(self, heading: str, listing: Listing) -> None:
        names = [column.name for column in self.model.listing.columns]
        self.model.show_listing(listing)
        self.heading.setText(heading)
        self.why.follow()
        grey_out(self.export_button, "" if len(listing.rows) else "No rows are listed.")
        if names != [column.name for column in listing.columns]:
            self._size_columns()
        picked = self._renderer.frame and self._renderer.frame.picked_row
        for at in np.flatnonzero(listing.rows == picked).tolist():
            self.table.selectRow(at)

    def _size_columns(self) -> None:
        columns, metrics = self.model.listing.columns[:200], self.fontMetrics()
        widths = []
        for at, column in enumerate(columns):
            cells = (shortened(column.brief(first), 30) for first in range(min(len(column.values), 30)))
            widest = max(map(metrics.horizontalAdvance, cells), default=0) + metrics.height()
            widths.append(max(self._header.sectionSizeHint(at), widest))
        room = self.table.width() - self.table.verticalScrollBar().sizeHint().width() - 2 * self.table.frameWidth()
        for at, width in enumerate(widths):
            self._header.resizeSection(at, width + max(room - sum(widths), 0) // len(widths))

    def _export(self) -> None:
        window: Any = self.window()
        window.exporter.rows(self.model.listing)


def _heading(result: Result, query: Query, count: int) -> str:
    actions, among = result.experiment.costs.actions, result.rows_phrase(query.part)
    if query.cell is None and not query.search.strip():
        return f"All {among}"
    cell = f" of {strong(actions[query.cell[1]])} predicted as {strong(actions[query.cell[0]])}" if query.cell else ""
    elsewhere = ". Click another cell of the confusion matrix." * (not count and not query.search.strip())
    return f"{counted(count, 'row')}{cell}{' found' * bool(query.search.strip())}, among {among}{elsewhere}"
