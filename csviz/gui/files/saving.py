"""The experiment's own file: saving it, marking unsaved changes, and asking before they are lost."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csviz.data.dataset import Recipe, Source
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs
from csviz.gui.state.history import State
from csviz.gui.state.preferences import note_recent
from csviz.gui.state.session import Session
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.kinds import EXPERIMENT_SUFFIX, MODEL_SUFFIX
from csviz.storage.outputs import place_of, source_files


@dataclass
class _Work:
    path: str | None = None  # of the experiment file
    place: str = ""  # the same, whichever name or link led to it
    original: State | None = None  # without such a file: the state that opening it again would give
    inputs: tuple[str, ...] = ()  # data and model files that it came from
    cost_files: tuple[str, ...] = ()


@dataclass(eq=False)
class _OnDisk:
    state: State | None = None  # None while that is not known
    stamp: object = None


class Saver(QObject):
    changed = Signal()

    def __init__(self, session: Session, jobs: FileJobs, window: QWidget) -> None:
        super().__init__(window)
        self._session, self._jobs, self._window = session, jobs, window
        self._works = {session.state.work: _Work(original=session.state)}  # undo can go back to an earlier one
        self._disk: dict[str, _OnDisk] = {}  # by file, because several works may share one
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
    def stem(self) -> str:
        """To suggest for files made from this work. An example's title holds marks that a file's name cannot."""
        if self.path or isinstance(self._session.experiment.data.origin, Source):
            return Path(self.name).stem
        return " ".join(re.findall(r"[\w-]+", self.name.removesuffix(MODEL_SUFFIX)))

    @property
    def is_modified(self) -> bool:
        """Whether the experiment or the pins differ from what is on disk. The view does not count."""
        state, kept = self._session.state, self._disk[self._work.place].state if self.path else self._work.original
        return not state.opened and (kept is None or _content(state) != _content(kept))

    @property
    def cost_files(self) -> tuple[str, ...]:
        """The files that its costs were read from, the newest last. Only costs may replace them."""
        return self._work.cost_files

    @property
    def inputs(self) -> list[str]:
        """The files that no export may replace."""
        return [*self.inputs_but_costs, *self.cost_files]

    @property
    def inputs_but_costs(self) -> list[str]:
        return [*self._work.inputs, *source_files(self._session.experiment.data), *filter(None, [self.path])]

    def document(self) -> Document:
        session = self._session
        return Document(session.experiment, session.viewpoint, session.state.pins, session.tab, self.cost_files)

    def note_opened(self, path: str | None = None, *, is_saved: bool = True, cost_files: tuple[str, ...] = ()) -> None:
        state = self._session.state
        inputs = tuple(source_files(state.experiment.data))
        self._works[state.work] = _Work(
            path, place_of(path) if path else "", state if is_saved else None, inputs, cost_files
        )
        if path:
            self._disk[place_of(path)] = _OnDisk(state, _stamp(path))
        self.changed.emit()

    def note_input(self, path: str) -> None:
        self._work.inputs += (path,)

    def note_cost_file(self, path: str) -> None:
        newest = os.path.realpath(path)
        self._work.cost_files = (*(other for other in self.cost_files if other != newest), newest)

    def save(self, then: Callable[[], object] | None = None, *, ask: bool = False) -> None:
        suggested = self.stem + EXPERIMENT_SUFFIX
        filters = {"csviz experiment": EXPERIMENT_SUFFIX}
        path = self.path if self.path and not ask else questions.ask_save_path(self._window, "Save", suggested, filters)
        if path is None:
            return
        work, state, place = self._work, self._session.state, place_of(path)
        # A save that is stopped may or may not have landed, so until it reports, the file's content is unknown.
        earlier, on_disk = self._disk.get(place, _OnDisk()), _OnDisk()
        self._disk[place] = on_disk

        def done(nothing: None) -> None:
            work.path, work.place = path, place
            on_disk.state, on_disk.stamp = state, _stamp(path)
            note_recent(path)
            self.changed.emit()
            self._session.announce(f"Saved {Path(path).name}")
            if then:
                then()

        def failed(error: Exception) -> None:
            on_disk.state, on_disk.stamp = earlier.state, earlier.stamp
            self.changed.emit()
            self._jobs.complain(error)

        protected = [other for other in self.inputs if other != self.path]
        self._jobs.write(path, protected, partial(save_experiment, self.document()), done, failed)
        self.changed.emit()

    def leave(self, then: Callable[[], object], *, insist: bool = False) -> None:
        """Call `then` once saves have landed, and unsaved changes are saved or given up.

        Trying things on generated data is no reason to ask, while Undo can still bring them back. `insist` asks even
        then, and waits for exports too.
        """
        again = partial(self.leave, then, insist=insist)
        if self._jobs.is_writing and (insist or any(file.state is None for file in self._disk.values())):
            self._jobs.after_writing(again)
            return
        if self.path and (on_disk := self._disk[self._work.place]).stamp != _stamp(self.path):
            on_disk.state = None  # something else has changed or removed the file
            self.changed.emit()
        data = self._session.experiment.data
        is_play = self.path is None and (isinstance(data.origin, Recipe) or len(data) == 0)
        if not self.is_modified or (is_play and not insist):
            then()
            return
        question = (
            f"Save the changes to {self.name}?" if self.path else f"Save your work on {self.name} as an experiment?"
        )
        answer = questions.ask(self._window, "Unsaved changes", question, ["Save", "Don't save"])
        if answer == 0:
            self.save(again)  # there may be more edits by the time that it lands
        elif answer == 1:
            then()


def _content(state: State) -> list[Experiment]:
    """In one spelling, so that a cost typed back to its old value is no change."""
    return [replace(one, tuning_costs=one.tuning_costs or one.costs) for one in (state.experiment, *state.pins)]


def _stamp(path: str) -> object:
    try:
        found = Path(path).stat()
    except OSError:
        return None
    return found.st_mtime_ns, found.st_size
