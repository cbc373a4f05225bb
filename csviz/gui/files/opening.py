"""Bringing in examples, data, experiments and models. A failed load leaves the present work untouched."""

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
from csviz.examples.catalog import EXAMPLES, Example
from csviz.experiment.experiment import Experiment
from csviz.figures.scene import Viewpoint
from csviz.gui.dialogs import questions
from csviz.gui.files.cost_files import CostFiles
from csviz.gui.files.jobs import FileJobs, later
from csviz.gui.files.recovery import Recovery
from csviz.gui.files.saving import Saver
from csviz.gui.state.history import State
from csviz.gui.state.preferences import note_recent
from csviz.gui.state.session import Notice, Session
from csviz.gui.work.worker import OnValue, error_message
from csviz.storage.container import EXPERIMENT_SUFFIX, MODEL_SUFFIX, file_kind
from csviz.storage.experiment_file import Document, load_experiment
from csviz.storage.outputs import ProtectedFile, same_file

_DRAG_POLL_MS = 100
_FEW_FEATURES = 4
Scores = Mapping[str, str]  # by class, the column of its scores


class Opener(QObject):
    tab_wanted = Signal(str)

    def __init__(self, session: Session, jobs: FileJobs, saver: Saver, cost_files: CostFiles, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._jobs, self._saver, self._window = session, jobs, saver, window
        self._cost_files = cost_files
        self.recovery = Recovery(session, saver, self)
        self._is_first = True
        self._cancel_load: Callable[[], None] = lambda: None

    def start(self, start: PathLike | Experiment | None) -> None:
        """A file named at the start is read on its guesses, without a question."""
        if start is None:
            self.example(EXAMPLES["opening"])
        elif isinstance(start, Experiment):
            self._enter(State(start), Viewpoint())
            self._show_telling_tab()
        else:
            self.open(fspath(start), preview=False)
        self.recovery.offer(self._recover)

    def example(self, example: Example) -> None:
        def show() -> None:
            self._cancel_load()
            self._enter(State(example.experiment()), example.viewpoint)
            self._session.notify(Notice(example.point, next_step=example.exercise, title=example.title))
            self.tab_wanted.emit(example.tab)

        self._saver.leave(show)

    def ask(self) -> None:
        from csviz.readers.formats.catalog import DATA_SUFFIXES

        known = " ".join([*DATA_SUFFIXES, ".cost", EXPERIMENT_SUFFIX, MODEL_SUFFIX])
        if path := questions.ask_open_path(
            self._window, "Open", {"Data, costs, experiments and models": known, "All files": ""}
        ):
            self.open(path)

    def open(self, path: str, *, preview: bool = True) -> None:
        kind = file_kind(path)

        def proceed() -> None:
            if kind == "experiment":
                self._load(
                    path, partial(self._read_experiment, path), lambda document: self._show_document(document, path)
                )
            elif kind == "model":
                self._load(path, lambda: _previewed(path), lambda result: self._show_model(result, path))
            elif preview:
                self._preview(lambda options, scores: self._read(Source(path, options), scores), path=path)
            else:
                self._read(Source(path), None)

        def route(is_costs: bool) -> None:
            if is_costs:
                self._cost_files.open(path)
            else:
                self._saver.leave(proceed)

        if kind != "data" or self._is_first:
            route(False)
        else:
            self._cancel_load()
            check = later("readers.costs.files:is_cost_file", path, self._session.experiment.data)
            self._cancel_load = self._jobs.run(f"Reading {Path(path).name}", check, route, path=path)

    def paste_data(self) -> None:
        text = QApplication.clipboard().text()

        def read(options: ReadOptions, scores: Scores) -> None:
            parse = later("readers.loading:dataset_from_text", text, options)
            self._load(None, lambda: _keyed(parse()), partial(self._show_data, scores))

        if text.strip():
            self._saver.leave(lambda: self._preview(read, text=text))
        else:
            self._session.notify(Notice("The clipboard holds no table. Copy some cells in a spreadsheet first."))

    def review_columns(self) -> None:
        experiment = self._session.experiment
        if isinstance(source := experiment.data.origin, Source):
            in_file = {now: written for written, now in experiment.former_names.items()}
            self._preview(
                lambda options, scores: self._read(replace(source, options=options), scores, is_edit=True),
                path=source.path,
                options=source.options,
                scores={in_file.get(name, name): column for name, column in experiment.scores.items()},
            )

    def ask_test_file(self) -> None:
        source = self._session.experiment.data.origin
        if not isinstance(source, Source):
            self._session.notify(Notice("A test file goes with data that was opened from a file and not edited."))
        elif path := questions.ask_open_path(self._window, "Test file", {"Data": ""}):
            self._read(replace(source, test_path=path), None, is_edit=True)

    def _preview(self, accepted: Callable[[ReadOptions, Scores], None], **what: Any) -> None:
        from csviz.gui.dialogs.import_dialog import ImportDialog

        dialog = ImportDialog(self._window, **what)
        dialog.accepted.connect(lambda: accepted(dialog.options(), dialog.scores))
        dialog.finished.connect(dialog.deleteLater)
        dialog.open()

    def _read(self, source: Source, scores: Scores | None, is_edit: bool = False) -> None:
        def refused(error: Exception) -> None:
            self._refused(error, {"Review the columns…": lambda: self.open(source.path)})

        read, done = later("readers.loading:load_dataset", source), self._change_data if is_edit else self._show_data
        self._load(source.path, lambda: _keyed(read()), partial(done, scores), refused, is_edit)

    def _load(
        self, path: str | None, work: Callable[[], Any], done: OnValue, refused: Any = None, is_edit: bool = False
    ) -> None:
        """What is loaded takes the place of the present work, unless it `is_edit` of that work."""
        started, was_first = self._session.state, self._is_first

        def show(then: OnValue, answer: Any) -> None:
            then(answer)
            if was_first:  # the file's own notice has taken the offer's place
                self.recovery.offer(self._recover, self._session.notice)

        def finish(loaded: Any) -> None:
            state = self._session.state
            if path:
                note_recent(path)
            if self._session.gesture:  # a question now would swallow the release of the mouse
                QTimer.singleShot(_DRAG_POLL_MS, self, partial(finish, loaded))
            elif state is started or (is_edit and state.work is started.work):
                show(done, loaded)
            elif not is_edit:  # nobody has been asked about the edits made meanwhile
                self._saver.leave(partial(resume, loaded), insist=True)

        def resume(loaded: Any) -> None:
            if path and self._saver.path and same_file(path, self._saver.path):  # the answer may have been to save
                self._load(path, work, done, refused)
            else:
                show(done, loaded)

        self._cancel_load()
        doing = f"Reading {Path(path).name}" if path else "Reading"
        self._cancel_load = self._jobs.run(doing, work, finish, partial(show, refused or self._refused), path)

    def _refused(self, error: Exception, offers: dict[str, Callable[[], object]] | None = None) -> None:
        if self._is_first and not self._saver.is_modified:
            self.example(EXAMPLES["opening"])
        self._session.notify(Notice(error_message(error), True, offers or {}))

    def _enter(self, state: State, viewpoint: Viewpoint, path: str | None = None, **details: Any) -> None:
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
        state = State(document.experiment, document.pins)
        self._enter(state, document.viewpoint, path, is_saved=path is not None, input_files=document.input_files)
        if document.notes:
            self._session.notify(Notice("\n".join(document.notes)))
        if document.tab:
            self.tab_wanted.emit(document.tab)

    def _recover(self, path: str) -> None:
        def show(document: Document) -> None:
            self._show_document(document, None)
            self.recovery.adopt(path)

        self._saver.leave(lambda: self._load(None, lambda: load_experiment(path), show))

    def _show_model(self, result: Any, path: str) -> None:
        from csviz.storage.model_file import input_files_of

        experiment = replace(result.experiment, data=replace(result.experiment.data, name=Path(path).name))
        state = State(experiment, opened=replace(result, experiment=experiment))
        self._enter(state, Viewpoint(), input_files=(ProtectedFile.at(path), *input_files_of(result.model)))
        self.tab_wanted.emit("Surfaces")

    def _show_data(self, scores: Scores | None, data: Dataset) -> None:
        experiment = Experiment.start(data).with_opening_model(self._session.experiment.model)
        self._enter(State(_with_scores(experiment, scores)), Viewpoint(), is_saved=data.origin is not None)
        self._show_telling_tab()
        self._show_notes(data)

    def _show_telling_tab(self) -> None:
        """One slice says little about many columns."""
        self.tab_wanted.emit("Explain" if len(self._session.experiment.features) > _FEW_FEATURES else "Surfaces")

    def _change_data(self, scores: Scores | None, data: Dataset) -> None:
        """The same file read another way: the costs and the model stay."""
        state = self._session.state
        viewpoint = Viewpoint(cell=self._session.viewpoint.cell)
        experiment = _with_scores(state.experiment.with_reread(data), scores)
        self._session.enter(replace(state, experiment=experiment), "columns", viewpoint)
        self._show_notes(data)

    def _show_notes(self, data: Dataset) -> None:
        offers = {"Columns…": self.review_columns} if data.origin else {}
        self._session.notify(Notice("\n".join(data.notes), offers=offers) if data.notes else None)


def _with_scores(experiment: Experiment, scores: Scores | None) -> Experiment:
    """The preview knows classes by their names in the file. Unless the scores are new, the model stays."""
    if scores is None:
        return experiment
    named = {experiment.former_names.get(name, name): column for name, column in scores.items()}
    known = {name: column for name, column in named.items() if name in experiment.data.classes}
    return experiment if known == experiment.scores else experiment.with_scores(known)


def _keyed(data: Dataset) -> Dataset:
    """Read through the data for its key here, so that the GUI thread never has to."""
    hash(data)
    return data


def _previewed(path: str) -> Any:
    from csviz.storage.model_file import load_model
    from csviz.storage.model_preview import preview

    return preview(load_model(path))
