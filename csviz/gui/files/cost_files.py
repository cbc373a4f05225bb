"""Costs to and from files and the clipboard."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, later
from csviz.gui.files.saving import Saver
from csviz.gui.state.notice import Notice
from csviz.gui.state.session import Session


class CostFiles:
    def __init__(self, session: Session, jobs: FileJobs, saver: Saver, window: QWidget) -> None:
        self._session, self._jobs, self._saver, self._window = session, jobs, saver, window

    def ask(self) -> None:
        if path := questions.ask_open_path(self._window, "Open costs", {"Cost tables": ""}):
            self.open(path)

    def open(self, path: str) -> None:
        self._read(later("readers.costs.files:read_costs", path), path)

    def paste(self) -> None:
        text = QApplication.clipboard().text()
        if len(text.split()) == 1 and not set(text) & set(",;|") and (cell := self._session.viewpoint.cell):
            table: Any = self._window.findChild(QWidget, "costTable")
            table.model().setData(table.model().index(*cell), text.strip())
        else:
            self._read(later("readers.costs.files:costs_from_text", text))

    def copy(self) -> None:
        self._jobs.copy("the costs", later("readers.costs.files:costs_as_text", self._session.experiment.costs, "\t"))

    def save(self) -> None:
        filters = {"CSV": ".csv", "Excel workbook": ".xlsx", "Tab-separated": ".tsv"}
        # Saving over a workbook would lose its other sheets, so that is never the suggestion.
        texts = [name for name in self._saver.cost_files[-1:] if Path(name).suffix.lower() in (".csv", ".tsv")]
        if path := questions.ask_save_path(self._window, "Save costs", texts[0] if texts else "costs.csv", filters):
            write = later("readers.costs.files:write_costs", self._session.experiment.costs)
            self._jobs.write(path, self._saver.inputs_but_costs, write)

    def _read(self, read: Callable[[Any, str | None], Any], path: str | None = None, rows: str | None = None) -> None:
        if self._session.state.opened:
            self._session.notify(Notice("A saved model's costs cannot be changed. Open some data first."))
            return
        data = self._session.experiment.data

        def done(found: tuple[Dataset, CostSheet, list[str]]) -> None:
            fitting, sheet, notes = found

            def change(old: Experiment) -> Experiment:
                return (old if fitting is data or old.data != data else old.with_data(fitting)).with_new_costs(sheet)

            if self._session.edit("costs", change):
                self._session.notify(Notice(" ".join(notes)) if notes else None)
                if path:
                    self._saver.note_cost_file(path)
                    self._session.announce(f"Read the costs from {Path(path).name}")

        def refused(error: Exception) -> None:
            from csviz.readers.costs.files import OrientationNeeded

            if not isinstance(error, OrientationNeeded):
                self._jobs.complain(error)
                return
            question = (
                "These costs do not say which way round they are. Which is right?\n\n"
                f"Rows are predicted:\n{error.if_predicted}\n\nRows are actual:\n{error.if_actual}"
            )
            answer = questions.ask(
                self._window, "Which way round?", question, ["Rows are predicted", "Rows are actual"]
            )
            if answer is not None:
                self._read(read, path, ("predicted", "actual")[answer])

        work = later("readers.costs.for_data:costs_for", data, lambda dataset: read(dataset, rows))
        self._jobs.run("Reading the costs", work, done, refused, path)
