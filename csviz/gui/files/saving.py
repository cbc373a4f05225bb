"""Saves the experiment, tracks unsaved changes, and asks before they are lost."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from csviz.common.errors import InputError
from csviz.data.dataset import Recipe, Source
from csviz.evaluation.baselines import cost_blind_needs_training, is_same_learner
from csviz.experiment.experiment import Experiment
from csviz.gui.dialogs import questions
from csviz.gui.files.jobs import FileJobs
from csviz.gui.state.history import State
from csviz.gui.state.preferences import note_recent
from csviz.gui.work.renderer import Renderer
from csviz.storage.container import DIGEST_LENGTH, EXPERIMENT_SUFFIX, MODEL_SUFFIX
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.outputs import EXPERIMENT, ProtectedFile, place_of, source_files


@dataclass
class _Work:
    """Where one piece of work came from. Each opened file or example begins a new one."""

    path: str | None = None  # of the experiment file
    place: str = ""  # the same, whichever name or link led to it
    original: State | None = None  # without such a file: the state that opening it again would give
    input_files: tuple[ProtectedFile, ...] = ()  # the data, cost and model files that it came from, the newest last
    source: object = None  # the origin of its data when `input_files` was last brought up to date


@dataclass(eq=False)
class _OnDisk:
    """What an experiment file holds, as far as the window knows."""

    state: State | None = None  # None while that is not known


class ChangedOnDisk(InputError):
    """Another program has changed a file since the window read or wrote it."""

    def __init__(self, path: str) -> None:
        super().__init__(f"Another program has changed {Path(path).name} since it was opened or saved here.")


class Saver(QObject):
    """Owns the experiment's file, and emits `changed` when its name or `is_modified` may have changed."""

    changed = Signal()

    def __init__(self, renderer: Renderer, jobs: FileJobs, window: QWidget) -> None:
        super().__init__(window)
        session = renderer.session
        self._renderer = renderer
        self._session = session
        self._jobs = jobs
        self._window = window
        self._works = {session.state.work: _Work(original=session.state)}  # undo can go back to an earlier one
        self._on_disk: dict[str, _OnDisk] = {}  # by file, because several works may share one
        self._stamps: dict[str, object] = {}  # by file, as the window last read or wrote it; the writing thread sets it
        session.protected_files = self.protected_files
        session.experiment_changed.connect(self._note_source)
        session.experiment_changed.connect(self.changed)

    @property
    def _work(self) -> _Work:
        """Return the record of the work that the session's present state belongs to."""
        return self._works.setdefault(self._session.state.work, _Work())

    @property
    def path(self) -> str | None:
        """Return the experiment's file, or None if it has none yet."""
        return self._work.path

    @property
    def name(self) -> str:
        """Return the name of the experiment's file, or else that of the data."""
        return Path(self.path).name if self.path else self._session.experiment.data.name

    @property
    def stem(self) -> str:
        """Return the stem to suggest for exported files, without the punctuation that an example's title may have."""
        if self.path or isinstance(self._session.experiment.data.origin, Source):
            return Path(self.name).stem
        return " ".join(re.findall(r"[\w-]+", self.name.removesuffix(MODEL_SUFFIX)))

    @property
    def is_modified(self) -> bool:
        """Return whether the experiment, the pins or the lesson differ from what is on disk.

        The view does not count, and nor does going to another step of the lesson.
        """
        state = self._session.state
        saved_state = self._on_disk[self._work.place].state if self.path else self._work.original
        if state.opened:
            return False
        if saved_state is None or state.own_lesson is not saved_state.own_lesson:
            return True
        step = state.step
        has_steps_on_record = state.own_lesson or not self.path  # a file does not hold an example's steps
        is_at_step = has_steps_on_record and step and step.is_set_up(state.experiment) and step.pins == state.pins
        return not is_at_step and _normalised_experiments(state) != _normalised_experiments(saved_state)

    @property
    def input_files(self) -> tuple[ProtectedFile, ...]:
        """Return the files that the work's rows, costs or model were read from, the newest last."""
        return self._work.input_files

    def protected_files(self) -> list[ProtectedFile]:
        """Return the files that no output may replace."""
        return self.document().protected_files

    def document(self) -> Document:
        """Return what an experiment file of the present work would hold."""
        session = self._session
        state = session.state
        document = Document(state.experiment, session.viewpoint, state.pins, session.tab, self.input_files)
        return replace(document, lesson=state.lesson, step_index=state.step_index) if state.own_lesson else document

    def note_opened(
        self, path: str | None = None, *, is_saved: bool = True, input_files: tuple[ProtectedFile, ...] = ()
    ) -> None:
        """Begin a new work with the session's state, which came from the experiment file at `path` if there is one."""
        state = self._session.state
        data = state.experiment.data
        self._works[state.work] = _Work(
            path=path,
            place=place_of(path) if path else "",
            original=state if is_saved else None,
            input_files=input_files or tuple(source_files(data)),
            source=data.origin,
        )
        if path:
            self._on_disk[place_of(path)] = _OnDisk(state)
            self._stamps[place_of(path)] = _file_stamp(path)
        self.changed.emit()

    def note_input(self, file: ProtectedFile) -> None:
        """Add a file to the work's inputs, in place of any earlier record of the same path."""
        others = [other for other in self.input_files if other.path != file.path]
        self._work.input_files = (*others, file)

    def _note_source(self) -> None:
        """Remember a test file that was added, since the data forgets its files once it is edited by hand."""
        data = self._session.experiment.data
        if data.origin is not self._work.source:
            self._work.source = data.origin
            known = {file.path for file in self.input_files}
            self._work.input_files += tuple(file for file in source_files(data) if file.path not in known)

    def save(self, then: Callable[[], object] | None = None, *, ask: bool = False) -> None:
        """Save the experiment and call `then`. A name is asked for if it has none, or if `ask`."""
        suggested = self.stem + EXPERIMENT_SUFFIX
        filters = {"csviz experiment": EXPERIMENT_SUFFIX}
        path = self.path if self.path and not ask else questions.ask_save_path(self._window, "Save", suggested, filters)
        if path is not None:
            self._save_to(path, then)

    def _save_to(self, path: str, then: Callable[[], object] | None, *, replaces_changes: bool = False) -> None:
        """Write the experiment. Unless it `replaces_changes`, ask first if another program has changed the file."""
        work = self._work
        state = self._session.state
        place = place_of(path)
        document_with_fits = self._with_known_fits(self.document())
        # A save that is stopped may or may not have completed, so until it reports, the file's content is unknown.
        earlier = self._on_disk.get(place, _OnDisk())
        on_disk = _OnDisk()
        self._on_disk[place] = on_disk

        def write(path: str) -> None:
            """Write the file, unless another program has changed it."""
            document = document_with_fits()
            stamp = _file_stamp(path)
            is_changed = stamp is not None and stamp != self._stamps.get(place, stamp)
            if is_changed and not replaces_changes:
                raise ChangedOnDisk(path)
            save_experiment(document, path)
            self._stamps[place] = _file_stamp(path)

        def done(_: None) -> None:
            """Record what the file now holds, and go on to `then`."""
            work.path = path
            work.place = place
            on_disk.state = state
            note_recent(path)
            self.changed.emit()
            self._session.announce(f"Saved {Path(path).name}")
            if then:
                then()

        def failed(error: Exception) -> None:
            """Ask what to do about a changed file, and report any other error."""
            is_conflict = isinstance(error, ChangedOnDisk)
            on_disk.state = None if is_conflict else earlier.state
            self.changed.emit()
            if is_conflict and self._work is work:
                self.ask_about_changes(
                    error,
                    save_as=partial(self.save, then, ask=True),
                    overwrite=partial(self._save_to, path, then, replaces_changes=True),
                )
            else:
                self._jobs.complain(error)

        self._jobs.write(path, EXPERIMENT, write, done, failed)
        self.changed.emit()

    def _with_known_fits(self, document: Document) -> Callable[[], Document]:
        """Note which results are finished now. The function returned adds their fits, which is work for a thread."""
        background = self._renderer.background
        result = self._renderer.trainer.known_result(document.experiment)
        results = [result, *background.pins] if result else list(background.pins)
        cost_blind = background.answers["blind"]
        is_its_baseline = (
            result and cost_blind and is_same_learner(result, cost_blind) and cost_blind.data == result.data
        )
        if not (result and is_its_baseline and cost_blind_needs_training(result)):
            cost_blind = None
        return partial(document.with_fits, self._session.stages, results, cost_blind)

    def ask_about_changes(
        self, error: Exception, *, save_as: Callable[[], object], overwrite: Callable[[], object]
    ) -> None:
        """Ask what to do about a file that another program has changed, and do it."""
        question = f"{error} Replacing it will lose those changes."
        answer = questions.ask(self._window, "The file has changed", question, ["Save as…", "Replace"])
        if answer == 0:
            save_as()
        elif answer == 1:
            overwrite()

    def leave(self, then: Callable[[], object], *, insist: bool = False) -> None:
        """Call `then` once running saves have completed, and unsaved changes are saved or given up.

        Changes to generated data are no reason to ask, while Undo can still bring them back, unless there is a lesson.
        `insist` asks even then, and waits for exports too.
        """
        retry = partial(self.leave, then, insist=insist)
        if self._jobs.is_writing and (insist or any(file.state is None for file in self._on_disk.values())):
            self._jobs.after_writing(retry)
            return
        if self.path and self._stamps[self._work.place] != _file_stamp(self.path):
            self._on_disk[self._work.place].state = None  # something else has changed or removed the file
            self.changed.emit()
        data = self._session.experiment.data
        is_generated = self.path is None and (isinstance(data.origin, Recipe) or len(data) == 0)
        if not self.is_modified or (is_generated and not insist and not self._session.state.own_lesson):
            then()
            return
        question = (
            f"Save the changes to {self.name}?" if self.path else f"Save your work on {self.name} as an experiment?"
        )
        answer = questions.ask(self._window, "Unsaved changes", question, ["Save", "Don't save"])
        if answer == 0:
            self.save(retry)  # there may be more edits by the time that the save completes
        elif answer == 1:
            then()


def _normalised_experiments(state: State) -> list[Experiment]:
    """Return the experiment and the pins in a form in which a cost typed back to its old value is no change."""
    return [
        replace(experiment, tuning_costs=experiment.tuning_costs or experiment.costs)
        for experiment in (state.experiment, *state.pins)
    ]


def _file_stamp(path: str) -> object:
    """Return a value that changes when the file does, or None if there is none. An experiment ends in its checksum."""
    try:
        status = Path(path).stat()
        with Path(path).open("rb") as stream:
            stream.seek(max(status.st_size - DIGEST_LENGTH, 0))
            return status.st_mtime_ns, status.st_size, stream.read()
    except OSError:
        return None
