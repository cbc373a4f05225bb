"""Opens examples, data, experiments and models. A failed load leaves the present work untouched."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from os import fspath
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QApplication, QWidget

from csviz.common.files import PathLike
from csviz.data.dataset import Dataset, ReadOptions, Source
from csviz.examples.catalog import EXAMPLES
from csviz.examples.example import Example
from csviz.experiment.experiment import Experiment
from csviz.figures.scene import Viewpoint
from csviz.gui.dialogs import questions
from csviz.gui.files.cost_files import CostFiles
from csviz.gui.files.jobs import FileJobs, lazy_partial
from csviz.gui.files.recovery import Recovery
from csviz.gui.files.saving import Saver
from csviz.gui.state.history import State
from csviz.gui.state.preferences import note_recent
from csviz.gui.state.session import Notice, Session
from csviz.gui.work.worker import OnError, OnValue, error_message
from csviz.storage.container import EXPERIMENT_SUFFIX, MODEL_SUFFIX, file_kind
from csviz.storage.experiment_file import Document, load_experiment
from csviz.storage.outputs import ProtectedFile, same_file

_DRAG_POLL_MS = 100
_MAX_FEATURES_FOR_MAPS = 4
Scores = Mapping[str, str]  # the name of the column that holds each class's scores


class Opener(QObject):
    """Carries out the window's commands that replace the present work, or read its data again."""

    tab_wanted = Signal(str)  # the title of the tab that suits what was opened

    def __init__(self, session: Session, jobs: FileJobs, saver: Saver, cost_files: CostFiles, window: QWidget) -> None:
        super().__init__(window)
        self._session = session
        self._jobs = jobs
        self._saver = saver
        self._window = window
        self._cost_files = cost_files
        self.recovery = Recovery(session, saver, self)
        self._is_first = True  # nothing has been opened yet
        self._cancel_load: Callable[[], None] = lambda: None

    def start(self, start: PathLike | Experiment | None) -> None:
        """Open what the window starts with. A file is read with the reader's guesses, without the import dialog."""
        if start is None:
            self.example(EXAMPLES["opening"])
        elif isinstance(start, Experiment):
            self._begin_work(State(start), Viewpoint())
            self._show_best_tab()
        else:
            self.open(fspath(start), preview=False)
        self.recovery.offer(self._recover)

    def example(self, example: Example) -> None:
        """Open an example, once any unsaved changes are dealt with."""

        def show() -> None:
            """Show the example with its lesson."""
            self._cancel_load()
            lesson = example.lesson()
            first = lesson.steps[0]
            self._begin_work(State(first.experiment, lesson=lesson), first.viewpoint)
            self.tab_wanted.emit(first.tab)

        self._saver.leave(show)

    def ask(self) -> None:
        """Ask for a file of any kind, and open it."""
        from csviz.readers.formats.catalog import DATA_SUFFIXES

        suffixes = " ".join([*DATA_SUFFIXES, ".cost", EXPERIMENT_SUFFIX, MODEL_SUFFIX])
        filters = {"Data, costs, experiments and models": suffixes, "All files": ""}
        if path := questions.ask_open_path(self._window, "Open", filters):
            self.open(path)

    def open(self, path: str, *, preview: bool = True) -> None:
        """Open a file of any kind, as told from its content. With `preview`, data goes through the import dialog."""
        kind = file_kind(path)

        def route(is_costs: bool) -> None:
            """Add a cost file to the present work, and let any other file replace it."""
            if is_costs:
                self._cost_files.open(path)
            else:
                self._saver.leave(partial(self._open_as, kind, path, preview))

        if kind != "data" or self._is_first:
            route(is_costs=False)
        else:
            self._cancel_load()
            check = lazy_partial("readers.costs.recognising:is_cost_file", path, self._session.experiment.data)
            self._cancel_load = self._jobs.run(f"Reading {Path(path).name}", check, route, path=path)

    def _open_as(self, kind: str, path: str, preview: bool) -> None:
        """Start to load a file whose kind is known."""
        if kind == "experiment":
            self._load(path, partial(self._read_experiment, path), partial(self._show_document, path=path))
        elif kind == "model":
            self._load(path, partial(_load_model_preview, path), partial(self._show_model, path=path))
        elif preview:
            self._open_import_dialog(lambda options, scores: self._load_data(Source(path, options), scores), path=path)
        else:
            self._load_data(Source(path), None)

    def paste_data(self) -> None:
        """Open the table on the clipboard, through the import dialog."""
        text = QApplication.clipboard().text()

        def read(options: ReadOptions, scores: Scores) -> None:
            """Parse the text with the options that the user accepted."""
            parse = lazy_partial("readers.loading:dataset_from_text", text, options)
            self._load(None, lambda: _with_hash_cached(parse()), partial(self._show_data, scores))

        if text.strip():
            self._saver.leave(lambda: self._open_import_dialog(read, text=text))
        else:
            self._session.notify(Notice("The clipboard holds no table. Copy some cells in a spreadsheet first."))

    def review_columns(self) -> None:
        """Open the import dialog on the present data's file, to read it another way."""
        experiment = self._session.experiment
        source = experiment.data.origin
        if isinstance(source, Source):
            names_in_file = {renamed: original for original, renamed in experiment.former_names.items()}
            self._open_import_dialog(
                lambda options, scores: self._load_data(replace(source, options=options), scores, is_edit=True),
                path=source.path,
                options=source.options,
                scores={names_in_file.get(name, name): column for name, column in experiment.scores.items()},
            )

    def ask_test_file(self) -> None:
        """Ask for a file of test rows, and read the data again with it."""
        source = self._session.experiment.data.origin
        if not isinstance(source, Source):
            self._session.notify(Notice("A test file goes with data that was opened from a file and not edited."))
        elif path := questions.ask_open_path(self._window, "Test file", {"Data": ""}):
            self._load_data(replace(source, test_path=path), None, is_edit=True)

    def _open_import_dialog(self, on_accepted: Callable[[ReadOptions, Scores], None], **arguments: Any) -> None:
        """Open the import dialog with these arguments, and pass on its options and scores if it is accepted."""
        from csviz.gui.dialogs.import_dialog import ImportDialog

        dialog = ImportDialog(self._window, **arguments)
        dialog.accepted.connect(lambda: on_accepted(dialog.options(), dialog.scores))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _load_data(self, source: Source, scores: Scores | None, is_edit: bool = False) -> None:
        """Load a data file as a new work, or if `is_edit` as a change to the present one."""

        def on_error(error: Exception) -> None:
            """Show the error, with a button that opens the import dialog."""
            self._show_error(error, {"Review the columns…": lambda: self.open(source.path)})

        read = lazy_partial("readers.loading:load_dataset", source)
        done = self._change_data if is_edit else self._show_data
        self._load(source.path, lambda: _with_hash_cached(read()), partial(done, scores), on_error, is_edit=is_edit)

    def _load(
        self,
        path: str | None,
        work: Callable[[], Any],
        done: OnValue,
        on_error: OnError | None = None,
        is_edit: bool = False,
    ) -> None:
        """Run `work` in place of any load in progress, and pass its result to `done` once that would lose nothing.

        What is loaded replaces the present work, unless it `is_edit` of that work.
        """
        state_at_start = self._session.state
        was_first = self._is_first

        def show(then: OnValue, answer: Any) -> None:
            """Pass on the result or the error, and renew the offer of recovery if this was the first file."""
            then(answer)
            if was_first:  # the file's own notice has taken the offer's place
                self.recovery.offer(self._recover, self._session.notice)

        def finish(loaded: Any) -> None:
            """Show what was loaded, after any drag has ended and any edits made meanwhile are dealt with."""
            state = self._session.state
            if path:
                note_recent(path)
            if self._session.gesture:  # a question now would swallow the release of the mouse
                QTimer.singleShot(_DRAG_POLL_MS, self, partial(finish, loaded))
            elif state is state_at_start or (is_edit and state.work is state_at_start.work):
                show(done, loaded)
            elif not is_edit:  # nobody has been asked about the edits made meanwhile
                self._saver.leave(partial(resume, loaded), insist=True)

        def resume(loaded: Any) -> None:
            """Show what was loaded, or load it again if the user may have just saved over it."""
            if path and self._saver.path and same_file(path, self._saver.path):  # the answer may have been to save
                self._load(path, work, done, on_error)
            else:
                show(done, loaded)

        self._cancel_load()
        status = f"Reading {Path(path).name}" if path else "Reading"
        self._cancel_load = self._jobs.run(status, work, finish, partial(show, on_error or self._show_error), path)

    def _show_error(self, error: Exception, offers: dict[str, Callable[[], object]] | None = None) -> None:
        """Show why a load failed. A window that would be left blank gets the opening example."""
        if self._is_first and not self._saver.is_modified:
            self.example(EXAMPLES["opening"])
        self._session.notify(Notice(error_message(error), is_problem=True, offers=offers or {}))

    def _begin_work(self, state: State, viewpoint: Viewpoint, path: str | None = None, **details: Any) -> None:
        """Make `state` the present work. `details` go to `Saver.note_opened`."""
        self._session.notify(None)
        if self._is_first and not self._saver.is_modified:
            self._session.begin(state, viewpoint)
        else:
            self._session.enter(state, "open", viewpoint)
        self._is_first = False
        self._saver.note_opened(path, **details)

    def _read_experiment(self, path: str) -> Document:
        """Read an experiment file, off the GUI thread, and hand its fits to the session's stages."""
        document = load_experiment(path)
        self._session.stages.restore(document.fits)
        return document

    def _show_document(self, document: Document, path: str | None) -> None:
        """Show an experiment that was read from `path`, or recovered if that is None."""
        state = State(document.experiment, document.pins, lesson=document.lesson, step_index=document.step_index)
        self._begin_work(state, document.viewpoint, path, is_saved=path is not None, input_files=document.input_files)
        if document.notes:
            self._session.notify(Notice("\n".join(document.notes)))
        if document.tab:
            self.tab_wanted.emit(document.tab)

    def _recover(self, path: str) -> None:
        """Open the copy of unsaved work that a crash left."""

        def show(document: Document) -> None:
            """Show the recovered work, and take over its copy."""
            self._show_document(document, None)
            self.recovery.adopt(path)

        self._saver.leave(lambda: self._load(None, lambda: load_experiment(path), show))

    def _show_model(self, result: Any, path: str) -> None:
        """Show a saved model, which can be explored but not trained."""
        from csviz.storage.model_file import input_files_of

        experiment = replace(result.experiment, data=replace(result.experiment.data, name=Path(path).name))
        state = State(experiment, opened=replace(result, experiment=experiment))
        self._begin_work(state, Viewpoint(), input_files=(ProtectedFile.at(path), *input_files_of(result.model)))
        self.tab_wanted.emit("Surfaces")

    def _show_data(self, scores: Scores | None, data: Dataset) -> None:
        """Begin a new experiment on the data."""
        experiment = Experiment.start(data).with_opening_model(self._session.experiment.model)
        self._begin_work(State(_with_scores(experiment, scores)), Viewpoint(), is_saved=data.origin is not None)
        self._show_best_tab()
        self._show_notes(data)

    def _show_best_tab(self) -> None:
        """Ask for the maps, unless there are so many features that one slice through them says little."""
        n_features = len(self._session.experiment.features)
        self.tab_wanted.emit("Explain" if n_features > _MAX_FEATURES_FOR_MAPS else "Surfaces")

    def _change_data(self, scores: Scores | None, data: Dataset) -> None:
        """Replace the data with the same file read another way, keeping the costs and the model."""
        state = self._session.state
        viewpoint = Viewpoint(cell=self._session.viewpoint.cell)
        experiment = _with_scores(state.experiment.with_reread(data), scores)
        self._session.enter(replace(state, experiment=experiment), "columns", viewpoint)
        self._show_notes(data)

    def _show_notes(self, data: Dataset) -> None:
        """Show what the reader guessed, with a button to correct it."""
        offers = {"Columns…": self.review_columns} if data.origin else {}
        self._session.notify(Notice("\n".join(data.notes), offers=offers) if data.notes else None)


def _with_scores(experiment: Experiment, scores: Scores | None) -> Experiment:
    """Apply the import dialog's score columns, which go by the classes' names in the file.

    The model stays as it is unless the scores have changed.
    """
    if scores is None:
        return experiment
    renamed = {experiment.former_names.get(name, name): column for name, column in scores.items()}
    known = {name: column for name, column in renamed.items() if name in experiment.data.classes}
    return experiment if known == experiment.scores else experiment.with_scores(known)


def _with_hash_cached(data: Dataset) -> Dataset:
    """Compute the data's hash, which reads all of it, so that the GUI thread never has to."""
    hash(data)
    return data


def _load_model_preview(path: str) -> Any:
    """Read a model file, and return a stand-in result that the window can draw."""
    from csviz.storage.model_file import load_model
    from csviz.storage.model_preview import preview

    return preview(load_model(path))
