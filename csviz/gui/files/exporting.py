"""Exports figures, models, tables and code from the window.

The writers are imported only inside their jobs, so that they load off the GUI thread.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from csviz.figures.scene import Scene
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, lazy_partial
from csviz.gui.files.saving import Saver
from csviz.gui.files.scoring import ROW_FORMATS, Scorer
from csviz.gui.state.session import Notice
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import error_message
from csviz.storage.container import MODEL_SUFFIX
from csviz.storage.outputs import (
    EXPORT,
    MODEL,
    PAGE,
    POINTS,
    REPORT,
    ROWS,
    TABLE,
    OutputKind,
)

if TYPE_CHECKING:
    from csviz.evaluation.comparison_results import Comparison
    from csviz.explain.row_listing import Listing

_RUNNABLE_FORMATS = {"Python": ".py", "SQL": ".sql", "Excel workbook": ".xlsx", "ONNX": ".onnx"}


class Exporter:
    """Carries out the window's commands that export or copy the result on screen."""

    def __init__(self, renderer: Renderer, jobs: FileJobs, saver: Saver, window: QWidget) -> None:
        self._renderer = renderer
        self._session = renderer.session
        self._jobs = jobs
        self._saver = saver
        self._window = window
        self.scorer = Scorer(renderer, jobs, saver, window)

    @property
    def _scene(self) -> Scene:
        """Return the scene of the frame on screen."""
        assert self._renderer.frame is not None
        return self._renderer.frame.scene

    @property
    def _final_result(self) -> Any:
        """Return the full-quality result of the frame on screen."""
        return self._scene.final

    @property
    def _saved_path(self) -> str | None:
        """Return the experiment's file if it holds the present experiment, and otherwise None."""
        return None if self._saver.is_modified else self._saver.path

    def figure(self, views: Sequence[str]) -> None:
        """Open the figure export dialog, with these views ticked."""
        from csviz.figures.print.panels import ScenePanels
        from csviz.gui.dialogs.export_dialog import ExportDialog

        panels = ScenePanels(self._scene, has_rows=self._session.state.opened is None)
        dialog = ExportDialog(
            panels, views or ("predictor", "adversary"), self._window, protected=self._saver.protected_files()
        )
        dialog.saved.connect(lambda path: self._session.announce(f"Wrote {Path(path).name}"))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def model(self) -> None:
        """Ask for a name, and write the model file."""
        result = self._final_result
        inputs = self._saver.input_files

        def write(path: str, with_training_rows: bool) -> None:
            """Save the model with its training summary and the record of its input files."""
            from csviz.evaluation.summarise_training import with_training_summary
            from csviz.storage.model_file import save_model, with_input_files

            model = with_input_files(with_training_summary(result), inputs)
            save_model(model, path, data=result.data, with_training_rows=with_training_rows)

        self._write_model("Export model", MODEL_SUFFIX, {"csviz model": MODEL_SUFFIX}, MODEL, write)

    def runnable_model(self) -> None:
        """Ask for a name, and write the model in the format that its suffix picks."""
        model = self._final_result.model
        write = lazy_partial("export.formats:export_model", model)
        self._write_model("Export model to run elsewhere", "_model", _RUNNABLE_FORMATS, EXPORT, write)

    def table(self, name: str) -> None:
        """Ask for a name, and write the "costs", "confusion" or "results" table."""
        save = lazy_partial("export.tables:save_table", self._scene.result, name)
        row_subset = self._scene.viewpoint.rows
        self._write("Export table", f"_{name}.csv", questions.TABLE_FORMATS, TABLE, lambda path: save(path, row_subset))

    def report(self, comparison: Comparison | None) -> None:
        """Ask for a name, and write the HTML report, with the comparison of models if one is given."""
        write = lazy_partial("report.result_report:write_report", self._scene)
        experiment_path = self._saved_path
        self._write(
            "Export report",
            "_report.html",
            {"Web page": ".html"},
            REPORT,
            lambda path: write(path, experiment_path, comparison),
        )

    def page(self) -> None:
        """Ask what there is to ask, and write the interactive page."""
        from csviz.gui.dialogs.page_dialog import PageDialog

        scene = self._scene
        dialog = PageDialog(scene, self._window)

        def write() -> None:
            """Ask for a name, and write the page as the dialog has it."""
            choices = {"assumption": dialog.subject.value, "with_rows": dialog.with_rows.isChecked()}
            write_page = lazy_partial("report.interactive_page:write_interactive_page", scene, **choices)
            self._write("Export page", "_page.html", {"Web page": ".html"}, PAGE, write_page)

        dialog.accepted.connect(write)
        if dialog.has_questions:
            dialog.open()
        else:
            dialog.accept()

    def points(self) -> None:
        """Ask for a name, and write the data set as CSV."""
        write = lazy_partial("readers.writing:write_dataset", self._session.experiment.data)
        self._write("Save points", "_points.csv", {"CSV": ".csv"}, POINTS, write)

    def rows(self, listing: Listing) -> None:
        """Ask for a name, and write the listed rows."""
        self._write(
            "Export rows", "_rows.csv", ROW_FORMATS, ROWS, lazy_partial("scoring.listed_rows:write_listing", listing)
        )

    def score(self) -> None:
        """Ask for a file of new rows, and score it."""
        self.scorer.score()

    def copy_table(self, name: str) -> None:
        """Put a table on the clipboard as Markdown."""
        result = self._scene.result
        row_subset = self._scene.viewpoint.rows
        self._jobs.copy(
            f"the {name} table", lazy_partial("export.tables:table_text", result, name, "markdown", row_subset)
        )

    def copy_command(self) -> None:
        """Put the command line that reproduces the result on the clipboard."""
        self._copy_code("the command", "as_command")

    def copy_python(self) -> None:
        """Put the Python that reproduces the result on the clipboard."""
        self._copy_code("the Python", "as_python")

    def _copy_code(self, description: str, function: str) -> None:
        """Copy the text that the function of this name in `export.commands` returns."""

        def offer_to_save(error: Exception) -> None:
            """Show why there is no such code. Saving the experiment gives the code a file to refer to."""
            self._session.notify(Notice(error_message(error), offers={"Save…": self._saver.save}))

        self._jobs.copy(
            description,
            lazy_partial(f"export.commands:{function}", self._final_result, self._saved_path),
            offer_to_save,
        )

    def _write_model(
        self, title: str, name_ending: str, filters: questions.Filters, kind: OutputKind, write: Callable[..., object]
    ) -> None:
        """Export the model, first refusing one that cannot be stored, and asking if it would reveal training rows."""
        from csviz.storage.model_file import savable_name, why_rows_are_held

        model = self._final_result.model
        if not model.kind.savable:
            # `savable_name` raises the error that explains why, and the job shows it.
            self._jobs.run("Exporting", partial(savable_name, model), lambda name: None)
            return
        holds_rows = model.estimator.holds_training_rows
        if holds_rows:
            question = f"{why_rows_are_held(model.estimator)}\n\nExport it with the training rows?"
            if questions.ask(self._window, title, question, [questions.Risky("Export with rows")]) is None:
                return
        if path := questions.ask_save_path(self._window, title, self._saver.stem + name_ending, filters):
            write_file = partial(write, with_training_rows=holds_rows)
            self._jobs.write(path, kind, write_file, partial(self._confirm_export, path), self._explain_refusal)

    def _confirm_export(self, path: str, notes: Sequence[str] | None) -> None:
        """Say that a model was written, with any notes on using its file."""
        self._session.announce(f"Wrote {Path(path).name}")
        if notes:
            self._session.notify(Notice(" ".join([f"Wrote {Path(path).name}.", *notes])))

    def _explain_refusal(self, error: Exception) -> None:
        """Show why a model was not written. If the format cannot hold it, offer the scorecard."""
        from csviz.export.formats import FormatCannotHoldModel

        if not isinstance(error, FormatCannotHoldModel):
            self._jobs.complain(error)
            return
        use_scorecard = partial(self._session.edit, "model", lambda old: old.with_model("scorecard"))
        self._session.notify(Notice(error.reason, is_problem=True, offers={"Use a scorecard": use_scorecard}))

    def _write(
        self, title: str, name_ending: str, filters: questions.Filters, kind: OutputKind, write: Callable[[str], object]
    ) -> None:
        """Ask for a path, suggesting the work's name followed by `name_ending`, and call `write(path)` as a job."""
        if path := questions.ask_save_path(self._window, title, self._saver.stem + name_ending, filters):
            self._jobs.write(path, kind, write)
