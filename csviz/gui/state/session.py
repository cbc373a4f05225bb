"""The window's state, and the one route for every edit: edit → Experiment → run → Result."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.common.errors import explained
from csviz.common.memo import Memo
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import first_draft, run, wants_draft
from csviz.figures.palette import Palette
from csviz.figures.scene import Style, Viewpoint
from csviz.gui.state.history import History, State
from csviz.gui.widgets.notices import Notice
from csviz.gui.work.worker import Lane

_RESULTS_KEPT = 4  # so that undoing a slow fit is instant
# A mouse sends edits faster than they can be answered, and even showing each one starves the workers. So in a drag
# they wait for the last one's result, or for this long.
_SLOWEST_PACE_MS = 90


class Session(QObject):
    experiment_changed = Signal()  # also for the pins, and on undo
    viewpoint_changed = Signal()
    style_changed = Signal()
    result_changed = Signal()  # also when it goes out of date, or training fails or is stopped
    released = Signal()  # a drag has ended
    noticed = Signal(object)  # a Notice, or None to clear it
    told = Signal(str)  # a passing word for the status bar

    def __init__(
        self, experiment: Experiment, viewpoint: Viewpoint, style: Style, parent: QObject | None = None
    ) -> None:
        super().__init__(parent)
        self.history = History(State(experiment))
        self.viewpoint, self.style = viewpoint, style
        self.result: Result | None = None  # the newest, which may be out of date
        self.before: Result | None = None  # the finished result from before the last edit
        self.problem = ""  # why the experiment cannot be trained
        self.retrains = True  # on every edit
        self.shows_every_draft = False  # while a person is watching the model learn
        self.gesture: object = None  # stands for the drag in progress
        self.arrivals = 0  # counts edits, undos and redos
        self.memo = Memo()
        self.is_on_screen = False  # the first fit imports scikit-learn, which would hold up the first paint
        self.lane = Lane("live", self, memo=self.memo, gives_way_to=lambda: not self.is_on_screen)
        self._answered = experiment
        self._pace = QTimer(self, singleShot=True, interval=_SLOWEST_PACE_MS)
        self._pace.timeout.connect(self.catch_up)
        self._settled: Result | None = None
        self._recent: deque[Result] = deque(maxlen=_RESULTS_KEPT)

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def experiment(self) -> Experiment:
        return self.state.experiment

    @property
    def palette(self) -> Palette:
        return Palette(self.style, self.experiment.costs, self.experiment.colours)

    @property
    def busy(self) -> bool:
        return self.lane.busy or self.experiment is not self._answered

    @property
    def is_current(self) -> bool:
        """Whether `result` is the finished result of the newest edit."""
        return self.result is not None and not self.result.draft and self.result.experiment is self.experiment

    def edit(self, title: str, change: Callable[[Experiment], Experiment], gesture: object = None) -> bool:
        """Apply an edit, or say why it cannot be. `title` completes "Undo …"."""
        try:
            changed = change(self.experiment)
        except ValueError as error:
            self.notify(Notice(str(error), is_problem=True))
            self.experiment_changed.emit()  # so that the control goes back to the old value
            return False
        if self.state.opened is None and not _same(changed, self.experiment):
            self.enter(replace(self.state, experiment=changed), title, gesture=gesture)
        return True

    def enter(self, state: State, title: str, viewpoint: Viewpoint | None = None, gesture: object = None) -> None:
        """Go to `state`, as one undo step. With a `viewpoint` it is other work, unlike the last result."""
        self.history.push(state, title, gesture or self.gesture)
        if self.gesture is None or viewpoint is not None or not self._pace.isActive():
            self._arrive(viewpoint)

    def begin(self, state: State, viewpoint: Viewpoint) -> None:
        """Start from `state`, with nothing to undo."""
        self.history = History(state)
        self._arrive(viewpoint)

    def undo(self, steps: int = 1) -> None:
        previous = self.experiment
        self.history.move(-steps)
        same_axes = previous.data.name == self.experiment.data.name and previous.features == self.experiment.features
        self._arrive(None if same_axes else replace(self.viewpoint, region=None, probe=None, probe_pinned=False))

    def redo(self) -> None:
        self.undo(-1)

    def hold(self, is_held: bool) -> None:
        """A drag begins or ends. Its edits are one undo step, and its frames may be coarse."""
        self.gesture = object() if is_held else None
        if self.experiment is not self._answered:
            self.catch_up()
        elif not is_held and self.is_current:
            self._settled = self.result
            self.result_changed.emit()
        elif not is_held and self.retrains:
            self.train()
        if not is_held:
            self.released.emit()

    def pin(self) -> None:
        if self.is_current and not any(pinned is self.experiment for pinned in self.state.pins):
            self.enter(replace(self.state, pins=(*self.state.pins, self.experiment)), "pin")

    def unpin(self, pinned: Experiment | None = None) -> None:
        """Remove one pin, or all."""
        pins = tuple(other for other in self.state.pins if pinned is not None and other is not pinned)
        self.enter(replace(self.state, pins=pins), "unpin")

    def look(self, **changes: Any) -> None:
        """Change the view. It never trains."""
        viewpoint = replace(self.viewpoint, **changes)
        if viewpoint != self.viewpoint:
            self.viewpoint = viewpoint
            self.viewpoint_changed.emit()

    def restyle(self, style: Style) -> None:
        self.style = style
        self.style_changed.emit()

    def notify(self, notice: Notice | None) -> None:
        self.noticed.emit(notice)

    def set_retraining(self, retrains: bool) -> None:
        self.retrains = retrains
        if retrains and not self.is_current and not self.lane.busy:
            self.train()
        self.result_changed.emit()

    def known_result(self, experiment: Experiment) -> Result | None:
        known = next((result for result in self._recent if _same(result.experiment, experiment)), None)
        return known and (known if known.experiment is experiment else replace(known, experiment=experiment))

    def train(self) -> None:
        experiment, dragging, lane = self.experiment, self.gesture is not None, self.lane
        self.problem = ""
        if known := self.state.opened or self.known_result(experiment):
            lane.cancel()
            self._take(known)
            return

        def work() -> Iterator[Result]:
            if wants_draft(experiment):
                yield first_draft(experiment)
                if dragging:
                    return
            yield run(experiment, isolate=True, on_draft=lane.send)

        lane.submit(work, self._take, self._fail, patient=dragging and experiment.kind.interruptible)
        self.result_changed.emit()

    def stop(self) -> None:
        self.lane.cancel()
        self.result_changed.emit()

    def catch_up(self) -> None:
        """Answer the edits of a drag that are waiting their turn."""
        if self.experiment is not self._answered:
            self._arrive(None)

    def _arrive(self, viewpoint: Viewpoint | None) -> None:
        previous, experiment, seen = self._answered, self.experiment, self.viewpoint
        self._answered = experiment
        if self.gesture is not None:
            self._pace.start()
        retrain = experiment is not previous or self.result is None
        if retrain:
            self.arrivals += 1
            comparable = viewpoint is None and self._settled and self._settled.data.features == experiment.features
            self.before = self._settled if comparable else None
        self.viewpoint = replace(
            viewpoint or self.viewpoint, cell=_cell_within(viewpoint or self.viewpoint, experiment)
        )
        if retrain and viewpoint is None:
            self.viewpoint = replace(self.viewpoint, step=None)
        # Train first, so that the worker is busy while the panels catch up.
        if retrain and (self.retrains or viewpoint is not None or self.state.opened):
            self.train()
        elif retrain:
            self.problem = ""
            self.stop()
        self.experiment_changed.emit()
        if self.gesture is None or self.viewpoint != seen:
            self.viewpoint_changed.emit()

    def _take(self, result: Result) -> None:
        shown = self.result
        follows_draft = result.draft and shown and shown.draft and shown.experiment is result.experiment
        if (
            follows_draft
            and shown
            and not self.shows_every_draft
            and result.train.mean_cost > 1.05 * shown.train.mean_cost
        ):
            return  # a fit's first iterations are worse than the draft on screen
        self.result = result
        if not result.draft and self.gesture is None:
            self._settled = result
        if not result.draft and result not in self._recent:
            self._recent.append(result)
        self.result_changed.emit()

    def _fail(self, error: Exception) -> None:
        expected = isinstance(error, ValueError | MemoryError)
        self.problem = explained(error) if expected else "Training failed."
        if self.result and self.result.experiment.data is not self.experiment.data:
            self.result = self._settled = self.before = None
        self.result_changed.emit()
        if not expected:
            raise error


def _same(one: Experiment, other: Experiment) -> bool:
    """Equality that never has to read through large data."""
    return one.data is other.data and one == other


def _cell_within(viewpoint: Viewpoint, experiment: Experiment) -> tuple[int, int]:
    """The selected cell, or where that is not in the table, the top right mistake."""
    n_actions, n_classes = len(experiment.costs.actions), len(experiment.costs.classes)
    if viewpoint.cell and 0 <= viewpoint.cell[0] < n_actions and 0 <= viewpoint.cell[1] < n_classes:
        return viewpoint.cell
    return 0, n_classes - 1
