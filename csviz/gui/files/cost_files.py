"""Reads and writes the costs, as files and on the clipboard."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, lazy_partial
from csviz.gui.files.saving import ChangedOnDisk, Saver
from csviz.gui.state.session import Notice, Session
from csviz.storage.outputs import (
    COSTS,
    ProtectedFile,
)


class CostFiles:
    """Carries out the window's commands that open, save, copy and paste costs."""

    def __init__(self, session: Session, jobs: FileJobs, saver: Saver, window: QWidget) -> None:
        self._session = session
        self._jobs = jobs
        self._saver = saver
        self._window = window

    def ask(self) -> None:
        """Ask for a cost file, and read it."""
        if path := questions.ask_open_path(self._window, "Open costs", {"Cost tables": ""}):
            self.open(path)

    def open(self, path: str) -> None:
        """Read the costs from a file."""
        inherited = self._session.experiment.costs.assumptions
        self._read(lazy_partial("readers.costs.files:read_costs", path, inherited=inherited), path)

    def paste(self) -> None:
        """Paste a single value into the selected cell, or a table in place of all the costs."""
        text = QApplication.clipboard().text()
        cell = self._session.viewpoint.cell
        is_single_value = len(text.split()) == 1 and not set(text) & set(",;|")
        if is_single_value and cell:
            table: Any = self._window.findChild(QWidget, "costTable")
            table.model().setData(table.model().index(*cell), text.strip())
        else:
            inherited = self._session.experiment.costs.assumptions
            self._read(lazy_partial("readers.costs.files:costs_from_text", text, inherited=inherited))

    def copy(self) -> None:
        """Put the costs on the clipboard, separated by tabs for a spreadsheet."""
        self._jobs.copy(
            "the costs", lazy_partial("readers.costs.writing:costs_as_text", self._session.experiment.costs, "\t")
        )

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
        write_costs = lazy_partial("readers.costs.writing:write_costs", self._session.experiment.costs)
        known_files = [file for file in self._saver.input_files if file.holds_costs and file.content_digest]

        def write(path: str) -> ProtectedFile:
            """Write the file unless it has changed, and return its new record."""
            known_digests = [
                file.content_digest for file in known_files if file.is_at(path) or file.is_recognised_in(path)
            ]
            is_changed = bool(known_digests) and _cost_file(path).content_digest not in known_digests
            if is_changed and not replaces_changes:
                raise ChangedOnDisk(path)
            write_costs(path)
            return _cost_file(path)

        def done(file: ProtectedFile) -> None:
            """Remember the file as it now is, and confirm the write."""
            self._saver.note_input(file)
            self._session.announce(f"Wrote {Path(path).name}")

        def failed(error: Exception) -> None:
            """Ask what to do about a changed file, and report any other error."""
            if isinstance(error, ChangedOnDisk):
                overwrite = partial(self._save_to, path, replaces_changes=True)
                self._saver.ask_about_changes(error, save_as=self.save, overwrite=overwrite)
            else:
                self._jobs.complain(error)

        self._jobs.write(path, COSTS, write, done, failed)

    def _read(self, read: Callable[[Any, str | None], Any], path: str | None = None, rows: str | None = None) -> None:
        """Call `read(data, rows)` in the background, and make the costs that it returns one edit.

        `rows` says whether the table's rows are "predicted" or "actual". It is None until the user has been asked.
        """
        if self._session.why_costs_are_fixed:
            self._session.notify(Notice(self._session.why_costs_are_fixed))
            return
        data = self._session.experiment.data

        def read_file() -> tuple[ProtectedFile | None, Dataset, CostSheet, list[str]]:
            """Return the file's record, the data as the costs need it, the costs, and the reader's notes."""
            from csviz.readers.costs.files import read_costs_for_data

            file = _cost_file(path) if path else None
            return file, *read_costs_for_data(data, lambda dataset: read(dataset, rows))

        def done(answer: tuple[ProtectedFile | None, Dataset, CostSheet, list[str]]) -> None:
            """Apply the costs, and show the reader's notes."""
            file, matching_data, sheet, notes = answer

            def with_costs(experiment: Experiment) -> Experiment:
                """Set the costs, and the data that matches them unless the data was edited meanwhile."""
                if matching_data is not data and experiment.data == data:
                    experiment = experiment.with_data(matching_data)
                return experiment.with_new_costs(sheet)

            if self._session.edit("costs", with_costs):
                self._session.notify(Notice(" ".join(notes)) if notes else None)
                if path and file:
                    self._saver.note_input(file)
                    self._session.announce(f"Read the costs from {Path(path).name}")

        def on_error(error: Exception) -> None:
            """Ask which way round the costs are if that is the problem, and otherwise report it."""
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
                self._read(read, path, rows="predicted" if answer == 0 else "actual")

        self._jobs.run("Reading the costs", read_file, done, on_error, path)


def _cost_file(path: str) -> ProtectedFile:
    """Return the record of a cost file as it is now."""
    return ProtectedFile.at(path, holds_costs=True).fingerprinted()
