"""Taking results out of the window. Writers are named rather than imported, so they load off the GUI thread."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtWidgets import QWidget

from csviz.figures.scene import Scene
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs, later
from csviz.gui.files.saving import Saver
from csviz.gui.files.scoring import ROW_FORMATS, Scorer
from csviz.gui.state.session import Notice
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.worker import error_message
from csviz.storage.container import MODEL_SUFFIX
from csviz.storage.outputs import (
    MODEL,
    POINTS,
    PYTHON,
    REPORT,
    ROWS,
    TABLE,
    OutputKind,
)

if TYPE_CHECKING:
    from csviz.evaluation.comparison_results import Comparison
    from csviz.explain.row_listing import Listing


class Exporter:
    def __init__(self, renderer: Renderer, jobs: FileJobs, saver: Saver, window: QWidget) -> None:
        self._renderer, self._session = renderer, renderer.session
        self._jobs, self._saver, self._window = jobs, saver, window
        self.scorer = Scorer(renderer, jobs, saver, window)

    @property
    def _scene(self) -> Scene:
        assert self._renderer.frame is not None
        return self._renderer.frame.scene

    @property
    def _result(self) -> Any:
        return self._scene.final

    @property
    def _saved_path(self) -> str | None:
        return None if self._saver.is_modified else self._saver.path

    def figure(self, views: Sequence[str]) -> None:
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
        result = self._result
        inputs = self._saver.input_files

        def write(path: str, with_training_rows: bool) -> None:
            from csviz.evaluation.summarise_training import with_training_summary
            from csviz.storage.model_file import save_model, with_input_files

            model = with_input_files(with_training_summary(result), inputs)
            save_model(model, path, data=result.data, with_training_rows=with_training_rows)

        self._write_model("Export model", MODEL_SUFFIX, {"csviz model": MODEL_SUFFIX}, MODEL, write)

    def python(self) -> None:
        """Ask for a name, and write the model as Python."""
        model = self._result.model

        def write(path: str, with_training_rows: bool) -> None:
            from csviz.export.python.module import export_python

            export_python(model, path, with_training_rows=with_training_rows)

        self._write_model("Export model as Python", "_model.py", {"Python": ".py"}, PYTHON, write)

    def table(self, name: str) -> None:
        save, part = later("export.tables:save_table", self._scene.result, name), self._scene.viewpoint.rows
        self._write("Export table", f"_{name}.csv", questions.TABLE_FORMATS, TABLE, lambda path: save(path, part))

    def report(self, comparison: Comparison | None) -> None:
        write, saved = later("report.result_report:write_report", self._scene), self._saved_path
        self._write(
            "Export report", "_report.html", {"Web page": ".html"}, REPORT, lambda path: write(path, saved, comparison)
        )

    def points(self) -> None:
        write = later("readers.writing:write_dataset", self._session.experiment.data)
        self._write("Save points", "_points.csv", {"CSV": ".csv"}, POINTS, write)

    def rows(self, listing: Listing) -> None:
        self._write("Export rows", "_rows.csv", ROW_FORMATS, ROWS, later("scoring.listed_rows:write_listing", listing))

    def score(self) -> None:
        self.scorer.score()

    def copy_table(self, name: str) -> None:
        result, part = self._scene.result, self._scene.viewpoint.rows
        self._jobs.copy(f"the {name} table", later("export.tables:table_text", result, name, "markdown", part))

    def copy_command(self) -> None:
        self._copy_code("the command", "as_command")

    def copy_python(self) -> None:
        self._copy_code("the Python", "as_python")

    def _copy_code(self, what: str, function: str) -> None:
        def refused(error: Exception) -> None:
            self._session.notify(Notice(error_message(error), offers={"Save…": self._saver.save}))

        self._jobs.copy(what, later(f"export.commands:{function}", self._result, self._saved_path), refused)

    def _write_model(
        self, title: str, ending: str, filters: questions.Filters, kind: OutputKind, write: Callable[..., object]
    ) -> None:
        """Before a name is asked for, refuse a model that cannot be stored, and ask if it would reveal rows."""
        from csviz.storage.model_file import savable_name, why_rows_are_held

        model = self._result.model
        if not model.kind.savable:
            self._jobs.run("Exporting", partial(savable_name, model), lambda name: None)
            return
        holds_rows = model.estimator.holds_training_rows
        if holds_rows:
            question = f"{why_rows_are_held(model.estimator)}\n\nExport it with the training rows?"
            if questions.ask(self._window, title, question, [questions.Risky("Export with rows")]) is None:
                return
        self._write(title, ending, filters, kind, partial(write, with_training_rows=holds_rows))

    def _write(
        self, title: str, ending: str, filters: questions.Filters, kind: OutputKind, write: Callable[[str], object]
    ) -> None:
        if path := questions.ask_save_path(self._window, title, self._saver.stem + ending, filters):
            self._jobs.write(path, kind, write)
