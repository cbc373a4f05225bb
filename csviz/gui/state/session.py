"""What the person has chosen, and the one route for every edit. It knows nothing of results or widgets."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.common.errors import InputError
from csviz.experiment.experiment import Experiment
from csviz.experiment.stages import Stages
from csviz.figures.palette import Palette, Style
from csviz.figures.scene import Viewpoint
from csviz.gui.state.history import History, State
from csviz.gui.state.notice import Notice
from csviz.storage.outputs import ProtectedFile

_DRAG_REFRESH_MS = 60  # a mouse sends edits so fast that showing each one would starve the workers
_LONGEST_WAIT_MS = 90  # of an edit in a drag, for the last one's frame


class Session(QObject):
    edited = Signal(bool)  # at once, for the trainer; true if this is other work, unlike the last result
    experiment_changed = Signal()  # for widgets, and in a drag not for every edit; also for the pins, and on undo
    viewpoint_changed = Signal()
    style_changed = Signal()
    released = Signal()  # a drag has ended
    noticed = Signal(object)  # a Notice, or None to clear it
    announced = Signal(str)  # a passing word for the status bar

    def __init__(self, experiment: Experiment, viewpoint: Viewpoint, style: Style, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History(State(experiment))
        self.viewpoint, self.style = viewpoint, style
        self.gesture: object = None  # stands for the drag in progress
        self.tab = ""  # the title of the one on show
        self.notice: Notice | None = None  # the newest
        self.stages = Stages(is_light=True)
        self.refresh_timer = QTimer(self, singleShot=True, interval=_DRAG_REFRESH_MS)
        self.refresh_timer.timeout.connect(self.experiment_changed)
        self.frame_wait = QTimer(self, singleShot=True, interval=_LONGEST_WAIT_MS)  # the trainer runs it
        self.protected_files: Callable[[], list[ProtectedFile]] = list  # that no output may replace; the saver knows
        self.waiting_slide: Callable[[], object] | None = None

    @property
    def state(self) -> State:
        return self.history.state

    @property
    def experiment(self) -> Experiment:
        return self.state.experiment

    @property
    def palette(self) -> Palette:
        return Palette(self.style, self.experiment.costs, self.experiment.colours)

    def edit(self, title: str, change: Callable[[Experiment], Experiment], gesture: object = None) -> bool:
        """Apply an edit, or say why it cannot be. `title` completes "Undo …"."""
        try:
            changed = change(self.experiment)
        except InputError as error:
            self.notify(Notice(str(error), is_problem=True))
            self.experiment_changed.emit()  # so that the control goes back to the old value
            return False
        if self.state.opened is None and not is_same(changed, self.experiment):
            self.enter(replace(self.state, experiment=changed), title, gesture=gesture)
        return True

    def slide(self, title: str, change: Callable[[Experiment], Experiment]) -> None:
        """An edit that the next of its drag would replace. So while a frame is being made, only the newest is kept."""
        self.waiting_slide = partial(self.edit, title, change)
        if not (self.gesture and self.frame_wait.isActive()):
            self.take_slide()

    def take_slide(self) -> None:
        slide, self.waiting_slide = self.waiting_slide, None
        if slide:
            slide()

    def enter(self, state: State, title: str, viewpoint: Viewpoint | None = None, gesture: object = None) -> None:
        """Go to `state`, as one undo step. With a `viewpoint` it is other work."""
        previous = self.experiment
        self.history.push(state, title, gesture or self.gesture)
        self._publish(previous, viewpoint, can_wait=self.gesture is not None and viewpoint is None)

    def begin(self, state: State, viewpoint: Viewpoint) -> None:
        """Start from `state`, with nothing to undo."""
        self.history = History(state)
        self._publish(state.experiment, viewpoint)

    def undo(self, steps: int = 1) -> None:
        previous = self.experiment
        self.history.move(-steps)
        same_axes = previous.data.name == self.experiment.data.name and previous.features == self.experiment.features
        refitted = replace(self.viewpoint, region=None, probe=None, probe_pinned=False)
        self._publish(previous, None if same_axes else refitted)

    def redo(self) -> None:
        self.undo(-1)

    def set_dragging(self, is_dragging: bool) -> None:
        """A drag's edits are one undo step, and its frames may be coarse."""
        self.take_slide()
        self.gesture = object() if is_dragging else None
        if not is_dragging:
            self.released.emit()
            self.refresh_timer.stop()
            self.experiment_changed.emit()

    def pin(self) -> None:
        if not any(pinned is self.experiment for pinned in self.state.pins):
            self.enter(replace(self.state, pins=(*self.state.pins, self.experiment)), "keep")

    def unpin(self, pinned: Experiment | None = None) -> None:
        """Forget one kept result, or all."""
        pins = tuple(other for other in self.state.pins if pinned is not None and other is not pinned)
        self.enter(replace(self.state, pins=pins), "forget")

    def change_view(self, **changes: Any) -> None:
        """It never trains."""
        viewpoint = replace(self.viewpoint, **changes)
        if viewpoint != self.viewpoint:
            self.viewpoint = viewpoint
            self.viewpoint_changed.emit()

    def show_layer(self, name: str, on: bool = True) -> None:
        self.change_view(layers=self.viewpoint.with_layer(name, on).layers)

    def restyle(self, style: Style) -> None:
        self.style = style
        self.style_changed.emit()

    def notify(self, notice: Notice | None) -> None:
        self.notice = notice
        self.noticed.emit(notice)

    def announce(self, word: str) -> None:
        self.announced.emit(word)

    def _publish(self, previous: Experiment, viewpoint: Viewpoint | None, can_wait: bool = False) -> None:
        seen, self.waiting_slide = self.viewpoint, None  # which was meant for the state that has gone
        wanted = viewpoint or (seen if self.experiment is previous else replace(seen, step=None))
        self.viewpoint = replace(wanted, cell=_cell_within(wanted, self.experiment))
        self.edited.emit(viewpoint is not None)  # first, so that training is under way while the widgets follow
        if not can_wait or self.viewpoint != seen:
            self.experiment_changed.emit()
            self.viewpoint_changed.emit()
        elif not self.refresh_timer.isActive():
            self.refresh_timer.start()


def is_same(one: Experiment, other: Experiment) -> bool:
    """Equality that never has to read through large data."""
    return one.data is other.data and one == other


def _cell_within(viewpoint: Viewpoint, experiment: Experiment) -> tuple[int, int]:
    """The selected cell, or where that is not in the table, the top right mistake."""
    n_actions, n_classes = len(experiment.costs.actions), len(experiment.costs.classes)
    if viewpoint.cell and 0 <= viewpoint.cell[0] < n_actions and 0 <= viewpoint.cell[1] < n_classes:
        return viewpoint.cell
    return 0, n_classes - 1
