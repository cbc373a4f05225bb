"""Undo and redo, as a list of immutable states."""

from dataclasses import dataclass, field
from typing import NamedTuple

from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.lessons.lesson import Lesson, Step

_MAX_STEPS = 500
_MAX_CELLS = 100_000_000  # of data kept alive only for undoing


@dataclass(frozen=True)
class State:
    """Everything that undo restores.

    Attributes
    ----------
    pins
        The experiments that are kept to compare with.
    opened
        The result of a model file that is on show. It has no data, so nothing but its costs can be edited.
    work
        A token that all the edits of one file or example share.
    lesson, step_index
        The lesson that goes with the work, if there is one, and the position in it.
    """

    experiment: Experiment
    pins: tuple[Experiment, ...] = ()
    opened: Result | None = None
    work: object = field(default_factory=object)
    lesson: Lesson | None = None
    step_index: int = 0

    @property
    def step(self) -> Step | None:
        """The lesson's present step, if there is a lesson."""
        return self.lesson.steps[self.step_index] if self.lesson else None

    @property
    def own_lesson(self) -> Lesson | None:
        """The lesson if the user wrote it, and None if it is an example's."""
        return self.lesson if self.lesson and self.lesson.is_own else None


class _Step(NamedTuple):
    """A state, and the title of the edit that led to it."""

    state: State
    title: str


class History:
    """The states that the user has been through, and the position among them."""

    def __init__(self, state: State) -> None:
        self._steps = [_Step(state, "")]
        self._index = 0
        self._last_gesture: object = None

    @property
    def state(self) -> State:
        """The current state."""
        return self._steps[self._index].state

    @property
    def previous(self) -> State:
        """The state that Undo would restore, or the current one if there is nothing to undo."""
        return self._steps[max(self._index - 1, 0)].state

    @property
    def undo_title(self) -> str | None:
        """The title of the edit that Undo would reverse, if there is one."""
        return self._steps[self._index].title if self._index > 0 else None

    @property
    def redo_title(self) -> str | None:
        """The title of the edit that Redo would repeat, if there is one."""
        return self._steps[self._index + 1].title if self._index + 1 < len(self._steps) else None

    def is_undone(self, experiment: Experiment) -> bool:
        """Return whether `experiment` is one that only Redo would bring back."""
        return any(step.state.experiment is experiment for step in self._steps[self._index + 1 :])

    def push(self, state: State, title: str, gesture: object = None) -> None:
        """Add a step, and drop any that were undone. Consecutive pushes with the same `gesture` are one step."""
        continues_gesture = gesture is not None and gesture is self._last_gesture and self._index > 0
        n_kept = self._index if continues_gesture else self._index + 1
        self._steps[n_kept:] = [_Step(state, title)]
        self._last_gesture = gesture
        while len(self._steps) > _MAX_STEPS or (len(self._steps) > 2 and self._count_cells() > _MAX_CELLS):
            del self._steps[0]
        self._index = len(self._steps) - 1

    def move(self, n_steps: int) -> None:
        """Go forward by `n_steps`, or back if it is negative, stopping at either end."""
        self._index = min(max(self._index + n_steps, 0), len(self._steps) - 1)
        self._last_gesture = None

    def _count_cells(self) -> int:
        """Return the size of all the steps' data, counting once the columns that several steps share."""
        datasets = (step.state.experiment.data for step in self._steps)
        distinct = {id(data.columns): data for data in datasets}
        return sum(len(data) * (len(data.columns) + 2) for data in distinct.values())  # with labels and row ids
