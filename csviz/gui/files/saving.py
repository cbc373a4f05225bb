"""The experiment's own file: saving it, marking unsaved changes, and asking before they are lost."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csviz.data.dataset import Recipe
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs
from csviz.gui.state.history import State
from csviz.gui.state.preferences import note_recent
from csviz.gui.state.session import Session
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.kinds import EXPERIMENT_SUFFIX
from csviz.storage.outputs import source_files


@dataclass
class _Work:
    path: str | None = None  # of the experiment file
    saved: State | None = None  # as it was last opened or saved
    inputs: tuple[str, ...] = ()  # other files that it came from


class Saver(QObject):
    changed = Signal()

    def __init__(self, session: Session, jobs: FileJobs, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._jobs, self._window = session, jobs, window
        self._works = {session.state.work: _Work(saved=session.state)}  # undo can go back to an earlier one
        session.experiment_changed.connect(self.changed)

    @property
    def _work(self) -> _Work:
        return self._works.setdefault(self._session.state.work, _Work())

    @property
    def path(self) -> str | None:
        return self._work.path

    @property
    def name(self) -> str:
        return Path(self.path).name if self.path else self._session.experiment.data.name

    @property
    def is_modified(self) -> bool:
        return self._session.state is not self._work.saved and not self._session.state.opened

    @property
    def inputs(self) -> list[str]:
        """The files that no export may replace."""
        return [*self._work.inputs, *source_files(self._session.experiment.data), *filter(None, [self.path])]

    def document(self) -> Document:
        return Document(self._session.experiment, self._session.viewpoint, self._session.state.pins)

    def note_opened(self, path: str | None = None, *, is_saved: bool = True) -> None:
        state = self._session.state
        self._works[state.work] = _Work(path, state if is_saved else None, tuple(source_files(state.experiment.data)))
        self.changed.emit()

    def note_input(self, path: str) -> None:
        self._work.inputs += (path,)

    def save(self, then: Callable[[], object] | None = None, *, ask: bool = False) -> None:
        suggested = Path(self.name).stem + EXPERIMENT_SUFFIX
        filters = {"csviz experiment": EXPERIMENT_SUFFIX}
        path = self.path if self.path and not ask else questions.ask_save_path(self._window, "Save", suggested, filters)
        if path is None:
            return
        work, state, document = self._work, self._session.state, self.document()
        protected = [other for other in self.inputs if other != self.path]

        def done(nothing: None) -> None:
            work.path, work.saved = path, state
            note_recent(path)
            self.changed.emit()
            self._session.announce(f"Saved {Path(path).name}")
            if then:
                then()

        self._jobs.write(path, protected, partial(save_experiment, document), done)

    def leave(self, then: Callable[[], object], *, for_good: bool = False) -> None:
        """Call `then` once unsaved changes are saved or given up.

        Trying things on generated data is no reason to ask, while Undo can still bring them back.
        """
        data = self._session.experiment.data
        is_play = self.path is None and (isinstance(data.origin, Recipe) or len(data) == 0)
        if not self.is_modified or (is_play and not for_good):
            then()
            return
        question = (
            f"Save the changes to {self.name}?" if self.path else f"Save your work on {self.name} as an experiment?"
        )
        answer = questions.ask(self._window, "Unsaved changes", question, ["Save", "Don't save"])
        if answer == 0:
            self.save(then)
        elif answer == 1:
            then()
