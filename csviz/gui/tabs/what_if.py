"""The What if tab, which shows how far each assumption moves the outcome, and the kept results as scenarios."""

import textwrap

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QApplication, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from csviz.common.quality import Quality
from csviz.export.table_formats import csv_line
from csviz.gui.files.jobs import lazy_partial
from csviz.gui.plots.live import LivePlot
from csviz.gui.tabs.components import tab_layout
from csviz.gui.widgets.controls import button, label, plain_tip, row, with_accessible_name
from csviz.gui.widgets.sections import hidden_in_projector
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import Worker

_HINT = "Keep this one, then move an assumption to compare."
_EXPLANATION = "Each is decided and priced under its own assumptions."
_MAX_VISIBLE_ROWS = 6
_HEADING_LETTERS = 13  # on one line


class WhatIfTab(QWidget):
    """Shows the sensitivity chart above the table of scenarios, which appears once a result has been kept."""

    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._session = renderer.session
        self._request: object = None  # what the worker was last asked to tabulate
        self.rows: list[list[str]] = []  # the table's header and rows
        self.worker = Worker("scenarios", self, pause_while=renderer.is_urgent)
        self.chart = LivePlot("sensitivity", renderer, optional=True)
        self._build_table()
        self._hint = label(_HINT, "muted", wrap=True)
        self.keep_button = button("Keep as a scenario", "Keep this result to compare with", self._session.pin)
        self.copy_button = button("Copy", "Copy the table of scenarios as CSV", self._copy)
        self.copy_button.hide()

        copy = hidden_in_projector(self._session, self.copy_button)
        heading = row(label("Scenarios", "title"), self._hint, copy, self.keep_button, spacing=8)
        heading.setStretch(1, 1)
        layout = tab_layout((self.chart, 1), (heading, 0), (self.table, 0))
        layout.addStretch(0)
        self.setLayout(layout)
        renderer.frame_ready.connect(self._refresh)

    def _build_table(self) -> None:
        """Create the table, which is only to be read."""
        self.table = with_accessible_name(QTableWidget(), "Scenarios")
        self.table.setProperty("role", "rows")
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.table.setSelectionMode(QTableWidget.SelectionMode.NoSelection)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setSectionsClickable(False)
        self.table.hide()

    def showEvent(self, event: QShowEvent) -> None:
        """Catch up with the frames that came while it was hidden."""
        self._refresh()

    def _refresh(self) -> None:
        """Ask the worker for the table of the newest frame. In a drag the table is greyed, and waits for its end."""
        frame = self._renderer.frame
        if frame is None or not self.isVisible():
            return
        scene = frame.scene
        request = (scene.result, scene.pins, scene.viewpoint.rows)
        if scene.quality is Quality.PREVIEW or scene.result.quality is not Quality.FINAL:
            self._request = None
            self.worker.cancel()
            self.table.setEnabled(False)
        elif request != self._request:
            self._request = request
            self.worker.submit(lazy_partial("evaluation.scenarios:scenario_table", *request), self._show_rows)

    def _show_rows(self, rows: list[list[str]]) -> None:
        """Fill the table from its header and rows, and hide it if there is only the present result."""
        self.rows = rows
        header, *body = rows
        has_kept_results = len(body) > 1
        table = self.table
        table.setRowCount(len(body))
        table.setColumnCount(len(header))
        for position, texts in enumerate(zip(*rows, strict=True)):
            side = Qt.AlignmentFlag.AlignRight if position else Qt.AlignmentFlag.AlignLeft
            heading, *items = (_item(text, side) for text in texts)
            heading.setText(textwrap.fill(texts[0], _HEADING_LETTERS, break_long_words=False))
            table.setHorizontalHeaderItem(position, heading)
            for line, item in enumerate(items):
                table.setItem(line, position, item)
        self._fit_table()
        table.setEnabled(True)
        table.setVisible(has_kept_results)
        self.copy_button.setVisible(has_kept_results)
        self._hint.setText(_EXPLANATION if has_kept_results else _HINT)

    def _fit_table(self) -> None:
        """Fit the columns to their text, and the table's height to its rows, with room for a scroll bar."""
        table = self.table
        table.horizontalHeader().resizeSections(QHeaderView.ResizeMode.ResizeToContents)
        table.resizeRowsToContents()
        rows_height = min(table.rowCount(), _MAX_VISIBLE_ROWS) * table.rowHeight(0)
        margins = table.horizontalScrollBar().sizeHint().height() + 2 * table.frameWidth()
        table.setFixedHeight(table.horizontalHeader().sizeHint().height() + rows_height + margins)

    def _copy(self) -> None:
        """Put the table on the clipboard."""
        QApplication.clipboard().setText("".join(f"{csv_line(texts)}\n" for texts in self.rows))
        self._session.announce("Copied the scenarios")


def _item(text: str, side: Qt.AlignmentFlag) -> QTableWidgetItem:
    """Return a cell or a heading with this text, aligned to one side."""
    item = QTableWidgetItem(text)
    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
    item.setToolTip(plain_tip(text))
    return item
