"""Costs to and from files and the clipboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, later
from csviz.gui.files.saving import ChangedOnDisk, Saver
from csviz.gui.state.session import Notice, Session
from csviz.storage.outputs import (
    COSTS,
    ProtectedFile,
)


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
        """Ask for a name and write the costs, which may go back to the file that they came from."""
        filters = {"CSV": ".csv", "Excel workbook": ".xlsx", "Tab-separated": ".tsv"}
        paths = [file.path for file in self._saver.input_files if file.holds_costs and file.path]
        # Saving over a workbook would lose its other sheets, so that is never the suggestion.
        suggested = paths[-1] if paths and Path(paths[-1]).suffix.lower() in (".csv", ".tsv") else "costs.csv"
        if path := questions.ask_save_path(self._window, "Save costs", suggested, filters):
            self._save_to(path)

    def _save_to(self, path: str, *, replaces_changes: bool = False) -> None:
        """Write the costs. Unless it `replaces_changes`, ask first if another program has changed their file."""
        write_costs = later("readers.costs.files:write_costs", self._session.experiment.costs)
        known = [file for file in self._saver.input_files if file.holds_costs and file.content_digest]

        def write(path: str) -> ProtectedFile:
            known_digests = [file.content_digest for file in known if file.is_at(path) or file.is_recognised_in(path)]
            is_changed = known_digests and _cost_file(path).content_digest not in known_digests
            if is_changed and not replaces_changes:
                raise ChangedOnDisk(path)
            write_costs(path)
            return _cost_file(path)

        def done(file: ProtectedFile) -> None:
            self._saver.note_input(file)
            self._session.announce(f"Wrote {Path(path).name}")

        def failed(error: Exception) -> None:
            if isinstance(error, ChangedOnDisk):
                overwrite = partial(self._save_to, path, replaces_changes=True)
                self._saver.ask_about_changes(error, save_as=self.save, overwrite=overwrite)
            else:
                self._jobs.complain(error)

        self._jobs.write(path, COSTS, write, done, failed)

    def _read(self, read: Callable[[Any, str | None], Any], path: str | None = None, rows: str | None = None) -> None:
        if self._session.state.opened:
            self._session.notify(Notice("A saved model's costs cannot be changed. Open some data first."))
            return
        data = self._session.experiment.data

        def work() -> tuple[ProtectedFile | None, Dataset, CostSheet, list[str]]:
            from csviz.readers.costs.files import read_costs_for_data

            file = _cost_file(path) if path else None
            return file, *read_costs_for_data(data, lambda dataset: read(dataset, rows))

        def done(found: tuple[ProtectedFile | None, Dataset, CostSheet, list[str]]) -> None:
            file, fitting, sheet, notes = found

            def change(old: Experiment) -> Experiment:
                return (old if fitting is data or old.data != data else old.with_data(fitting)).with_new_costs(sheet)

            if self._session.edit("costs", change):
                self._session.notify(Notice(" ".join(notes)) if notes else None)
                if path and file:
                    self._saver.note_input(file)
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

        self._jobs.run("Reading the costs", work, done, refused, path)


def _cost_file(path: str) -> ProtectedFile:
    """Return the record of a cost file as it is now."""
    return ProtectedFile.at(path, holds_costs=True).fingerprinted()
