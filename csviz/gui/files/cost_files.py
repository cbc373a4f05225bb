"""Costs to and from files and the clipboard."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from csviz.common.files import refuse_overwriting
from csviz.costs.sheet import CostSheet
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import Errands
from csviz.gui.files.saving import Saver
from csviz.gui.state.session import Session
from csviz.gui.widgets.notices import Notice


def _library() -> Any:
    from csviz.readers.costs import files as cost_files  # it brings pandas, so it is imported off the GUI thread

    return cost_files


class CostFiles:
    def __init__(self, session: Session, errands: Errands, saver: Saver, window: QWidget) -> None:
        self._session, self._errands, self._saver, self._window = session, errands, saver, window

    def ask(self) -> None:
        if path := questions.ask_open_path(self._window, "Open costs", {"Cost tables": ""}):
            self.open(path)

    def open(self, path: str) -> None:
        self._saver.note_input(path)
        self._read(lambda data, rows: _library().read_costs(path, data, rows))

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        if len(text.split()) == 1 and not set(text) & set(",;|") and (cell := self._session.viewpoint.cell):
            table: Any = self._window.findChild(QWidget, "costTable")
            table.model().setData(table.model().index(*cell), text.strip())
        else:
            self._read(lambda data, rows: _library().costs_from_text(text, data, rows))

    def copy(self) -> None:
        costs = self._session.experiment.costs

        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._session.told.emit("Copied the costs")

        self._errands.run("Copying", lambda: _library().costs_as_text(costs, "\t"), done)

    def save(self) -> None:
        filters = {"CSV": ".csv", "Excel workbook": ".xlsx", "Tab-separated": ".tsv"}
        if path := questions.ask_save_path(self._window, "Save costs", "costs.csv", filters):
            costs, inputs = self._session.experiment.costs, self._saver.inputs

            def write() -> None:
                refuse_overwriting(path, inputs)
                _library().write_costs(costs, path)

            self._errands.run("Saving", write, lambda _: self._session.told.emit(f"Saved {Path(path).name}"))

    def _read(self, read: Callable[[Any, str | None], Any], rows: str | None = None) -> None:
        data = self._session.experiment.data

        def done(found: tuple[CostSheet, tuple[str, ...]]) -> None:
            sheet, notes = found
            if self._session.edit("costs", lambda old: old.with_new_costs(sheet)):
                self._session.notify(Notice(" ".join(notes)) if notes else None)

        def refused(error: Any) -> None:
            if not isinstance(error, _library().OrientationNeeded):
                self._errands.complain(error)
                return
            question = (
                "These costs do not say which way round they are. Which is right?\n\n"
                f"Rows are predicted:\n{error.if_predicted}\n\nRows are actual:\n{error.if_actual}"
            )
            answer = questions.ask(
                self._window, "Which way round?", question, ["Rows are predicted", "Rows are actual"]
            )
            if answer is not None:
                self._read(read, ("predicted", "actual")[answer])

        self._errands.run("Reading the costs", lambda: read(data, rows), done, refused)
