"""What the user has chosen, and the one route for every edit. It knows nothing of results or widgets."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from csviz.common.errors import InputError
from csviz.experiment.experiment import Experiment
from csviz.experiment.new_costs import why_costs_are_fixed, with_new_costs
from csviz.experiment.stages import Stages
from csviz.figures.palette import Palette, Style
from csviz.figures.scene import Viewpoint
from csviz.gui.state.history import History, State
from csviz.gui.state.selection import Selection
from csviz.storage.outputs import ProtectedFile


@dataclass(frozen=True)
class Notice:
    """A message for the bar above the plots."""

    text: str
    is_problem: bool = False
    offers: Mapping[str, Callable[[], object]] = field(default_factory=dict)  # what each button does, by its title


class Session(QObject):
    """The history of experiments, with the viewpoint and style that they are shown in.

    Attributes
    ----------
    gesture
        A token for the drag in progress, or None.
    selection
        The rows that are selected with the lasso, or None. A change of data clears it.
    tab
        The title of the visible tab.
    notice
        The newest notice, or None if it was cleared.
    stages
        The pipeline, whose cache all of this window's training shares.
    waiting_move
        The newest move of a drag, until the scheduler has it applied.
    protected_files
        The function that lists the files that no output may replace. The saver sets it.
    """

    edited = Signal(bool)  # at once, for the trainer; true for other work, which is unrelated to the last result
    experiment_changed = Signal()  # for widgets, and in a drag only for the edits that are trained; also for the pins
    moved = Signal()  # a drag has a `waiting_move`
    viewpoint_changed = Signal()
    style_changed = Signal()
    selection_changed = Signal()
    released = Signal()  # a drag has ended
    noticed = Signal(object)  # a Notice, or None to clear it
    announced = Signal(str)  # a passing message for the status bar

    def __init__(self, experiment: Experiment, viewpoint: Viewpoint, style: Style, parent: QObject) -> None:
        super().__init__(parent)
        self.history = History(State(experiment))
        self.viewpoint = viewpoint
        self.style = style
        self.gesture: object = None
        self.selection: Selection | None = None
        self.tab = ""
        self.notice: Notice | None = None
        self.stages = Stages()
        self.waiting_move: Callable[[], object] | None = None
        self.protected_files: Callable[[], list[ProtectedFile]] = list
        self._has_unshown_edit = False  # whether the widgets have yet to hear of an edit in a drag

    @property
    def state(self) -> State:
        """The current state of the history."""
        return self.history.state

    @property
    def experiment(self) -> Experiment:
        """The current experiment."""
        return self.state.experiment

    @property
    def palette(self) -> Palette:
        """The colours for the current style, classes and actions."""
        return Palette(self.style, self.experiment.costs, self.experiment.colours)

    @property
    def why_costs_are_fixed(self) -> str:
        """Why the costs cannot be edited, as for some saved models, or "" if they can."""
        return why_costs_are_fixed(self.state.opened.model) if self.state.opened else ""

    @property
    def is_dragging(self) -> bool:
        """Whether a drag is in progress."""
        return self.gesture is not None

    @property
    def is_projecting(self) -> bool:
        """Whether the window is in projector mode, which is the only reason for enlarged text."""
        return self.style.scale > 1

    # Edits

    def edit(self, title: str, change: Callable[[Experiment], Experiment], gesture: object = None) -> bool:
        """Apply `change` to the experiment and return True, or show why it cannot be applied and return False.

        `title` completes "Undo …". Consecutive edits with the same `gesture` are one undo step. Of a saved model,
        only the costs can change.
        """
        try:
            changed = change(self.experiment)
            if self.state.opened is not None:
                with_new_costs(self.state.opened.model, changed.costs)  # to refuse those that it cannot decide under
                changed = replace(self.experiment, costs=changed.costs)
        except InputError as error:
            self.notify(Notice(str(error), is_problem=True))
            self.experiment_changed.emit()  # so that the control goes back to the old value
            return False
        if not is_same_experiment(changed, self.experiment):
            self.enter(replace(self.state, experiment=changed), title, gesture=gesture)
        return True

    def enter(self, state: State, title: str, viewpoint: Viewpoint | None = None, gesture: object = None) -> None:
        """Go to `state`, as one undo step. Give a `viewpoint` if it is other work, such as a newly opened file."""
        previous = self.experiment
        self.history.push(state, title, gesture or self.gesture)
        self._publish(previous, viewpoint, can_wait=self.is_dragging and viewpoint is None)

    def begin(self, state: State, viewpoint: Viewpoint) -> None:
        """Start from `state`, with nothing to undo."""
        self.history = History(state)
        self._publish(state.experiment, viewpoint)

    def undo(self, steps: int = 1) -> None:
        """Go back by `steps`. If that changes the data or the features, the maps are fitted to them afresh."""
        previous = self.experiment
        self.history.move(-steps)
        if previous.data.name == self.experiment.data.name and previous.features == self.experiment.features:
            self._publish(previous, None)
        else:
            self._publish(previous, replace(self.viewpoint, region=None, probe=None, probe_pinned=False, section=None))

    def redo(self) -> None:
        """Go forward by one step."""
        self.undo(-1)

    def pin(self) -> None:
        """Keep the current experiment to compare with, unless it is kept already."""
        if not any(pinned is self.experiment for pinned in self.state.pins):
            self.enter(replace(self.state, pins=(*self.state.pins, self.experiment)), "keep")

    def unpin(self, pinned: Experiment | None = None) -> None:
        """Forget one kept experiment, or by default all of them."""
        pins = () if pinned is None else tuple(other for other in self.state.pins if other is not pinned)
        self.enter(replace(self.state, pins=pins), "forget")

    def _publish(self, previous: Experiment, new_viewpoint: Viewpoint | None, can_wait: bool = False) -> None:
        """Fit the viewpoint to the new state, and emit the signals. If it `can_wait`, widgets are told later."""
        self.waiting_move = None  # it was meant for the state that has gone
        self.select(self.selection)
        old_viewpoint = self.viewpoint
        if new_viewpoint is not None:
            viewpoint = new_viewpoint
        elif self.experiment is previous:
            viewpoint = old_viewpoint
        else:
            viewpoint = replace(old_viewpoint, step=None)
        self.viewpoint = replace(viewpoint, cell=_valid_cell(viewpoint, self.experiment))
        can_wait = can_wait and self.viewpoint == old_viewpoint
        self._has_unshown_edit = can_wait
        self.edited.emit(new_viewpoint is not None)  # first, so that training is under way while the widgets follow
        if not can_wait:
            self.experiment_changed.emit()
            self.viewpoint_changed.emit()

    # Drags

    def set_dragging(self, is_dragging: bool) -> None:
        """Begin or end a drag. Its edits are one undo step, and its frames may be previews."""
        self.apply_move()
        self.gesture = object() if is_dragging else None
        if not is_dragging:
            self._has_unshown_edit = False
            self.released.emit()
            self.experiment_changed.emit()

    def slide(self, title: str, change: Callable[[Experiment], Experiment]) -> None:
        """Make an edit that the next move of its drag would replace. In a drag it waits for the scheduler."""
        if self.is_dragging:
            self.waiting_move = partial(self.edit, title, change)
            self.moved.emit()
        else:
            self.edit(title, change)

    def apply_move(self) -> None:
        """Turn the waiting move of a drag into an edit, if there is one."""
        move = self.waiting_move
        self.waiting_move = None
        if move is not None:
            move()

    def show_dragged_edits(self) -> None:
        """Tell the widgets of a drag's edits so far. A mouse makes them too fast for each one to be shown."""
        if self._has_unshown_edit:
            self._has_unshown_edit = False
            self.experiment_changed.emit()

    # Changes that never train

    def change_view(self, **changes: Any) -> None:
        """Set the named fields of the viewpoint."""
        viewpoint = replace(self.viewpoint, **changes)
        if viewpoint != self.viewpoint:
            self.viewpoint = viewpoint
            self.viewpoint_changed.emit()

    def select(self, selection: Selection | None) -> None:
        """Select some rows. With None, or with rows of other data than the experiment's, clear the selection."""
        if selection is not None and selection.data is not self.experiment.data:
            selection = None
        if selection is not self.selection:
            self.selection = selection
            self.selection_changed.emit()

    def show_layer(self, name: str, on: bool = True) -> None:
        """Show or hide a layer of the maps."""
        self.change_view(layers=self.viewpoint.with_layer(name, on).layers)

    def restyle(self, style: Style) -> None:
        """Change the style that figures are drawn in."""
        self.style = style
        self.style_changed.emit()

    def notify(self, notice: Notice | None) -> None:
        """Show a notice above the plots, or with None clear it."""
        self.notice = notice
        self.noticed.emit(notice)

    def announce(self, message: str) -> None:
        """Show a passing message in the status bar."""
        self.announced.emit(message)


def is_same_experiment(first: Experiment, second: Experiment) -> bool:
    """Return whether two experiments are equal and share one data set, which never takes a pass over large data."""
    return first.data is second.data and first == second


def _valid_cell(viewpoint: Viewpoint, experiment: Experiment) -> tuple[int, int]:
    """Return the selected cell or, if that is not in the cost table, the topmost mistake for the last class."""
    n_actions = len(experiment.costs.actions)
    n_classes = len(experiment.costs.classes)
    if viewpoint.cell and 0 <= viewpoint.cell[0] < n_actions and 0 <= viewpoint.cell[1] < n_classes:
        return viewpoint.cell
    is_right = n_classes > 1 and n_actions > 1 and experiment.costs.right_actions[-1] == 0
    return int(is_right), n_classes - 1
