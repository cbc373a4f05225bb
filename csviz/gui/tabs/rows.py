"""The Rows tab, which lists the rows behind the selected cell of the confusion matrix and explains each decision."""

from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLineEdit, QTableView, QWidget

from csviz.common.quality import Quality
from csviz.common.text import counted, shortened
from csviz.experiment.result import Result
from csviz.explain.row_listing import COST_COLUMN, Listing, Query, listing_of
from csviz.gui.panels.matrix import ROOT_INDEX, Index, Role
from csviz.gui.tabs.components import DecisionExplanation, tab_layout
from csviz.gui.widgets.controls import button, grey_out, label, row, strong, with_accessible_name
from csviz.gui.widgets.inputs import Choice
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

_EMPTY_LISTING = Listing(np.arange(0), ())
_ROW_FILTERS = {"cell": "Selected cell", "dear": "Worst first", "all": "All rows"}
_LASSO_FILTER = {"lasso": "Lassoed rows"}  # on offer while there are some
_ROW_HINT = "Select a row to see why it was decided so. Click a heading to sort."
_SEARCH_TOOLTIP = "A text or a number in any column, or a comparison such as: cost > 0 and home = rent"
_MAX_TEXT_LENGTH = 30
# Only this many columns are fitted to their text, and only to this many rows of it.
_MAX_MEASURED_COLUMNS = 200
_MAX_MEASURED_ROWS = 30


class RowsModel(QAbstractTableModel):
    """Presents a `Listing` to a table view."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.listing = _EMPTY_LISTING

    def show_listing(self, listing: Listing) -> None:
        """Replace all the rows and columns."""
        self.beginResetModel()
        self.listing = listing
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT_INDEX) -> int:
        """Return the number of rows listed."""
        return 0 if parent.isValid() else len(self.listing.rows)

    def columnCount(self, parent: Index = ROOT_INDEX) -> int:
        """Return the number of columns listed."""
        return 0 if parent.isValid() else len(self.listing.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        """Return a column's name or alignment."""
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        if role == Role.TextAlignmentRole:
            return self._alignment(section)
        if role == Role.DisplayRole:
            return shortened(self.listing.columns[section].name, _MAX_TEXT_LENGTH)
        return None

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        """Return a cell's text or alignment."""
        if role == Role.TextAlignmentRole:
            return self._alignment(index.column())
        if role == Role.DisplayRole:
            return self.listing.text(index.row(), index.column())
        return None

    def _alignment(self, column_index: int) -> Qt.AlignmentFlag:
        """Return the alignment of a column, which is right for numbers and centred for categories."""
        if self.listing.columns[column_index].categories is None:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        return Qt.AlignmentFlag.AlignCenter


class RowsTab(QWidget):
    """Shows the rows in a table. They are filtered, searched and sorted on a worker."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._request: tuple[Result, Query] | None = None  # what the worker was last asked to list
        self._selected_rows: frozenset[int] | None = None
        self.worker = Worker("rows", self)
        self._build_toolbar()
        self._build_table()
        self.why = DecisionExplanation(renderer, lambda probe: _ROW_HINT if self.model.rowCount() else "")
        toolbar = row(self.row_filter, self.search, hidden_in_projector(self._session, self.export_button))
        self.setLayout(tab_layout((toolbar, 0), (self.heading, 0), (self.table, 1), (self.why, 0)))
        self._connect_signals()
        self._follow_selection()

    def _build_toolbar(self) -> None:
        """Create the controls and the heading above the table."""
        self.row_filter = Choice("Rows to list", _ROW_FILTERS, letters=11)
        self.search = with_accessible_name(
            QLineEdit(placeholderText="Search", clearButtonEnabled=True), "Search the rows"
        )
        self.search.setToolTip(_SEARCH_TOOLTIP)
        self.export_button = button(
            "Export…", "Save the individual rows that are listed, with all their columns", self._export
        )
        self.heading = label(rich=True, wrap=True)

    def _build_table(self) -> None:
        """Create the table, in which one whole row can be selected."""
        self.model = RowsModel(self)
        self.table = with_accessible_name(QTableView(showGrid=False), "Rows")
        self.table.setProperty("role", "rows")
        self.table.setAlternatingRowColors(True)
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        self.table.setModel(self.model)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self._header = self.table.horizontalHeader()
        self._header.setHighlightSections(False)
        self._header.setSortIndicatorShown(True)
        self._header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)

    def _connect_signals(self) -> None:
        """List the rows again whenever the frame, the filter, the search or the order changes."""
        self.table.selectionModel().currentRowChanged.connect(self._pick_row)
        self.row_filter.chosen.connect(self._choose_filter)
        self._session.selection_changed.connect(self._follow_selection)
        for signal in (self._renderer.frame_ready, self.search.textChanged, self._header.sortIndicatorChanged):
            signal.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        """Catch up with the frames that came while it was hidden."""
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Fit the columns to the new width."""
        self._size_columns()

    def _choose_filter(self, row_filter: str) -> None:
        """List other rows, in the order that suits them."""
        if row_filter == "dear":
            gains = self._session.experiment.costs.gains
            order = Qt.SortOrder.AscendingOrder if gains else Qt.SortOrder.DescendingOrder
            self._header.setSortIndicator(COST_COLUMN, order)
        elif row_filter == "all":
            self._header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        self._refresh()

    def _follow_selection(self) -> None:
        """List the rows that the lasso has selected, or once there are none go back to the other lists."""
        selection = self._session.selection
        if selection is None:
            self._selected_rows = None
            row_filter = self.row_filter.value
            self.row_filter.show_value(row_filter if row_filter in _ROW_FILTERS else "cell", _ROW_FILTERS)
        else:
            self._selected_rows = frozenset(selection.rows.tolist())
            self.row_filter.show_value("lasso", _LASSO_FILTER | _ROW_FILTERS)
        self._refresh()

    def _pick_row(self, index: QModelIndex) -> None:
        """Pin the probe on the selected row and slice the maps through it, if the row has a place on them."""
        frame = self._renderer.frame
        if frame is None or not index.isValid():
            return
        data_row = int(self.model.listing.rows[index.row()])
        plane = frame.plane
        if data_row >= len(plane.points):
            return
        point = plane.points[data_row]
        if np.isfinite(point).all():
            self._session.change_view(
                probe=tuple(point.tolist()), probe_pinned=True, held=plane.through(data_row), row=data_row
            )

    def _refresh(self, *ignored: object) -> None:
        """Ask the worker for a new listing, if the result or the query has changed."""
        if not self.isVisible():
            return
        frame = self._renderer.frame
        if frame is None or self._session.state.opened:
            self._request = None
            self.worker.cancel()
            self._show_listing("There are no rows to show.", _EMPTY_LISTING)
            return
        scene = frame.scene
        result = scene.result
        cell = scene.cell if self.row_filter.value == "cell" else None
        sort_column = self._header.sortIndicatorSection()
        is_descending = self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        among = self._selected_rows if self.row_filter.value == "lasso" else None
        query = Query(scene.viewpoint.rows, cell, self.search.text(), sort_column, is_descending, among)
        if (result, query) == self._request:
            return
        self._request = (result, query)

        def show(listing: Listing) -> None:
            """Show the listing under a heading for the query that made it."""
            self._show_listing(_heading(result, query, len(listing.rows)), listing)

        self.worker.submit(partial(listing_of, result, query), show, patient=scene.quality is Quality.PREVIEW)

    def _show_listing(self, heading: str, listing: Listing) -> None:
        """Show a listing, and select the row that the probe is pinned on."""
        old_names = [column.name for column in self.model.listing.columns]
        self.model.show_listing(listing)
        self.heading.setText(heading)
        self.why.refresh()
        grey_out(self.export_button, "" if len(listing.rows) else "No rows are listed.")
        if old_names != [column.name for column in listing.columns]:
            self._size_columns()
        frame = self._renderer.frame
        picked_row = frame.picked_row if frame else None
        for table_row in np.flatnonzero(listing.rows == picked_row).tolist():
            self.table.selectRow(table_row)

    def _size_columns(self) -> None:
        """Fit each column to its heading and first rows, and share any spare width equally."""
        metrics = self.fontMetrics()
        widths = []
        for index, column in enumerate(self.model.listing.columns[:_MAX_MEASURED_COLUMNS]):
            n_rows = min(len(column.values), _MAX_MEASURED_ROWS)
            texts = [shortened(column.brief(row_index), _MAX_TEXT_LENGTH) for row_index in range(n_rows)]
            text_width = max((metrics.horizontalAdvance(text) for text in texts), default=0)
            widths.append(max(self._header.sectionSizeHint(index), text_width + metrics.height()))
        available = self.table.width() - self.table.verticalScrollBar().sizeHint().width() - 2 * self.table.frameWidth()
        spare_width = max(available - sum(widths), 0)
        for index, width in enumerate(widths):
            self._header.resizeSection(index, width + spare_width // len(widths))

    def _export(self) -> None:
        """Have the main window save the rows that are listed."""
        window: Any = self.window()
        window.exporter.rows(self.model.listing)


def _heading(result: Result, query: Query, n_rows: int) -> str:
    """Return the line above the table, which says which rows are listed and how many."""
    among = result.rows_phrase(query.part)
    is_search = bool(query.search.strip())
    if query.cell is None and query.among is None and not is_search:
        return f"All {among}"
    text = counted(n_rows, "row")
    if query.cell:
        action, actual = query.cell
        costs = result.experiment.costs
        text += f" of {strong(costs.classes[actual])} {costs.decided_as(action)} {strong(costs.actions[action])}"
    if query.among is not None:
        text += " in the lasso"
    if is_search:
        text += " found"
    text += f", among {among}"
    if n_rows == 0 and query.cell and not is_search:
        text += ". Click another cell of the confusion matrix."
    return text
