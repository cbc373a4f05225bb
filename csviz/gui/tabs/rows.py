"""The rows behind the selected cell of the confusion matrix."""

from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QTableView, QWidget

from csviz.common.text import counted, format_number, shortened
from csviz.costs.outcome import Outcome
from csviz.experiment.result import Result
from csviz.gui.panels.matrix import Index, Role
from csviz.gui.tabs.parts import page
from csviz.gui.widgets.controls import Choice, label, named, row, strong
from csviz.gui.work.renderer import Renderer

_LEADING = ("Data row", "Actual", "Predicted", "Cost")
_ROOT = QModelIndex()


class RowsModel(QAbstractTableModel):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._shown: tuple[Result, Outcome] | None = None
        self._places = np.arange(0)  # within the outcome

    def show_rows(self, shown: tuple[Result, Outcome] | None, places: np.ndarray) -> None:
        self.beginResetModel()
        self._shown, self._places = shown, places
        self.endResetModel()

    def data_row(self, index: Index) -> int:
        assert self._shown is not None
        return int(self._shown[1].rows[self._places[index.row()]])

    def rowCount(self, parent: Index = _ROOT) -> int:
        return 0 if parent.isValid() else len(self._places)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(_LEADING) + len(self._shown[0].data.columns) if self._shown and not parent.isValid() else 0

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if role != Role.DisplayRole or orientation != Qt.Orientation.Horizontal or not self._shown:
            return None
        extra = section - len(_LEADING)
        return _LEADING[section] if extra < 0 else shortened(self._shown[0].data.columns[extra].name, 30)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        if role == Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignCenter
        if role != Role.DisplayRole or not self._shown:
            return None
        (result, outcome), place, at = self._shown, self._places[index.row()], self.data_row(index)
        if index.column() >= len(_LEADING):
            feature = result.data.columns[index.column() - len(_LEADING)]
            text = feature.text(at)
            return format_number(feature.values[at], 5) if feature.categories is None and "." in text else text
        actions = result.experiment.costs.actions
        leading = (result.data.row_ids[at], actions[outcome.actual[place]], actions[outcome.decisions[place]])
        return (*map(str, leading), format_number(outcome.paid[place], 4))[index.column()]


class RowsTab(QWidget):
    def __init__(self, renderer: Renderer) -> None:
        super().__init__()
        self._renderer = renderer
        self._shown: object = None
        self.which = Choice(
            "Rows to list", {"cell": "Selected cell", "dear": "Dearest first", "all": "All rows"}, letters=11
        )
        self.heading = label(rich=True, wrap=True)
        self.model = RowsModel(self)
        self.table = named(QTableView(showGrid=False), "Rows")
        self.table.setAlternatingRowColors(True)
        self.table.setTabKeyNavigation(False)
        self.table.setModel(self.model)
        self.table.verticalHeader().hide()
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.table.setToolTip("Select a row to pin the probe on it")
        self.table.selectionModel().currentRowChanged.connect(self._probe)
        bar = row(self.heading, self.which)
        bar.setStretch(0, 1)
        self.setLayout(page((bar, 0), (self.table, 1)))
        self.which.chosen.connect(self._follow)
        renderer.frame_ready.connect(self._follow)

    def showEvent(self, event: object) -> None:
        self._follow()

    def _probe(self, index: QModelIndex) -> None:
        if index.isValid() and (frame := self._renderer.frame):
            at = self.model.data_row(index)
            if np.isfinite(point := frame.plane.points[at]).all():
                self._renderer.session.change_view(
                    probe=tuple(point.tolist()), probe_pinned=True, held=frame.plane.through(at)
                )

    def _follow(self, *ignored: object) -> None:
        frame = None if self._renderer.session.state.opened else self._renderer.frame
        shown = frame and (frame.scene.result, frame.scene.viewpoint.cell, frame.scene.viewpoint.rows, self.which.value)
        if not self.isVisible() or shown == self._shown:
            return
        self._shown = shown
        if frame is None:
            self.model.show_rows(None, np.arange(0))
            self.heading.setText("There are no rows to show.")
            return
        result, viewpoint = frame.scene.result, frame.scene.viewpoint
        outcome, actions = result.outcome(viewpoint.rows), result.experiment.costs.actions
        places, heading = np.arange(len(outcome)), f"All {result.rows_phrase(viewpoint.rows)}"
        if self.which.value == "dear":
            places = np.argsort(-outcome.paid, kind="stable")
        elif self.which.value == "cell" and viewpoint.cell and max(viewpoint.cell) < len(actions):
            action, actual = viewpoint.cell
            places = np.flatnonzero((outcome.decisions == action) & (outcome.actual == actual))
            mistake = f"of {strong(actions[actual])} predicted as {strong(actions[action])}"
            heading = f"{counted(len(places), 'row')} {mistake}, among {result.rows_phrase(viewpoint.rows)}"
        self.model.show_rows((result, outcome), places)
        header = self.table.horizontalHeader()
        columns = range(min(self.model.columnCount(), 200))
        even = self.table.viewport().width() // len(columns)
        for at in columns:
            header.resizeSection(at, max(header.sectionSizeHint(at), even, 5 * self.fontMetrics().height()))
        self.heading.setText(heading)
