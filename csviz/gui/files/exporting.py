"""Taking results out of the window. Writers are named rather than imported, so they load off the GUI thread."""

from collections.abc import Callable, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from PySide6.QtWidgets import QApplication, QWidget

from csviz.common.files import refuse_overwriting
from csviz.common.text import counted
from csviz.figures.scene import Scene
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.pages import show_confusion
from csviz.gui.files.jobs import Errands
from csviz.gui.files.saving import Saver
from csviz.gui.widgets.notices import Notice
from csviz.gui.work.renderer import Stage
from csviz.storage.kinds import MODEL_SUFFIX


def _call(name: str, *arguments: Any, **keywords: Any) -> Any:
    return resolve_name(f"csviz.{name}")(*arguments, **keywords)


class Exporter:
    def __init__(self, stage: Stage, errands: Errands, saver: Saver, window: QWidget) -> None:
        self._stage, self._session = stage, stage.session
        self._errands, self._saver, self._window = errands, saver, window

    @property
    def _scene(self) -> Scene:
        assert self._stage.frame is not None
        return self._stage.frame.scene

    @property
    def _result(self) -> Any:
        return self._scene.final

    @property
    def _saved_path(self) -> str | None:
        return None if self._saver.is_modified else self._saver.path

    def figure(self, views: Sequence[str]) -> None:
        from csviz.figures.print.panels import ScenePanels
        from csviz.gui.dialogs.export_dialog import ExportDialog

        dialog = ExportDialog(
            ScenePanels(self._scene), views or ("predictor", "adversary"), self._window, protected=self._saver.inputs
        )
        dialog.saved.connect(lambda path: self._session.told.emit(f"Wrote {Path(path).name}"))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def model(self) -> None:
        result = self._result
        self._write(
            "Export model",
            MODEL_SUFFIX,
            {"csviz model": MODEL_SUFFIX},
            lambda path: _call("storage.model_file:save_model", result.model, path, data=result.data),
        )

    def python(self) -> None:
        model = self._result.model
        self._write(
            "Export model as Python",
            "_model.py",
            {"Python": ".py"},
            lambda path: _call("exports.python:export_python", model, path),
        )

    def table(self, name: str) -> None:
        result, part = self._scene.result, self._scene.viewpoint.rows
        self._write(
            "Export table",
            f"_{name}.csv",
            questions.TABLE_FORMATS,
            lambda path: _call("exports.tables:save_table", result, name, path, part),
        )

    def report(self) -> None:
        scene, saved = self._scene, self._saved_path
        self._write(
            "Export report",
            "_report.html",
            {"Web page": ".html"},
            lambda path: _call("exports.report:write_report", scene, path, saved),
        )

    def points(self) -> None:
        data = self._session.experiment.data
        self._write(
            "Save points",
            "_points.csv",
            {"CSV": ".csv"},
            lambda path: _call("readers.writing:write_dataset", data, path),
        )

    def score(self) -> None:
        model = self._result.model
        source = questions.ask_open_path(self._window, "Choose the rows to score", {"Data": ""})
        suggested = f"{Path(source or '').stem}_scored.csv"
        path = source and questions.ask_save_path(self._window, "Save the scored rows", suggested, {"CSV": ".csv"})
        if not (source and path):
            return
        inputs = self._saver.inputs

        def write() -> Any:
            refuse_overwriting(path, inputs)
            return _call("exports.scored_rows:score_file", model, source, path)

        def done(scored: Any) -> None:
            said, offers = [f"Wrote {counted(scored.rows, 'row')} to {Path(path).name}."], {}
            if scored.mean_cost is not None:
                cost, single = model.costs.amount(scored.mean_cost), model.costs.amount(scored.best_single[1])
                known = int(scored.confusion.sum())
                which = (
                    "By its labels they"
                    if known == scored.rows
                    else f"Only {known:,} have a label that the model knows. Those"
                )
                said.append(f"{which} cost {cost} a row, against {single} for the best single answer.")
                offers["Confusion…"] = lambda: show_confusion(self._window, model.costs, scored.confusion)
            self._session.notify(Notice("\n".join([*said, *scored.notes]), offers=offers))

        self._errands.run("Scoring", write, done)

    def copy_table(self, name: str) -> None:
        result, part = self._scene.result, self._scene.viewpoint.rows
        self._copy(f"the {name} table", lambda: _call("exports.tables:table_text", result, name, "markdown", part))

    def copy_command(self) -> None:
        result, saved = self._result, self._saved_path
        self._copy("the command", lambda: _call("exports.commands:as_command", result, saved))

    def copy_python(self) -> None:
        result, saved = self._result, self._saved_path
        self._copy("the Python", lambda: _call("exports.commands:as_python", result, saved))

    def _copy(self, what: str, make: Callable[[], str]) -> None:
        def done(text: str) -> None:
            QApplication.clipboard().setText(text)
            self._session.told.emit(f"Copied {what}")

        def refused(error: Exception) -> None:
            self._session.notify(Notice(str(error), offers={"Save…": self._saver.save}))

        self._errands.run("Copying", make, done, refused)

    def _write(self, title: str, ending: str, filters: questions.Filters, write: Callable[[str], object]) -> None:
        path = questions.ask_save_path(self._window, title, Path(self._saver.name).stem + ending, filters)
        if path is None:
            return
        inputs = self._saver.inputs

        def work() -> None:
            refuse_overwriting(path, inputs)
            write(path)

        self._errands.run(
            f"Writing {Path(path).name}", work, lambda _: self._session.told.emit(f"Wrote {Path(path).name}")
        )
