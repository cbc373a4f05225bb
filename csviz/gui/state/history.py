"""Undo and redo: a list of immutable states."""

from dataclasses import dataclass, field

from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result

_MOST_STEPS = 500
_MOST_CELLS = 100_000_000  # of data kept alive only for undoing


@dataclass(frozen=True)
class State:
    experiment: Experiment
    pins: tuple[Experiment, ...] = ()
    opened: Result | None = None  # a model file on show: it has no data, so nothing can be edited or trained
    work: object = field(default_factory=object)  # shared by all edits of one file or example


class History:
    def __init__(self, state: State) -> None:
        self._steps = [(state, "")]
        self._at = 0
        self._gesture: object = None

    @property
    def state(self) -> State:
        return self._steps[self._at][0]

    @property
    def previous(self) -> State:
        return self._steps[max(self._at - 1, 0)][0]

    @property
    def undo_title(self) -> str | None:
        return self._steps[self._at][1] if self._at else None

    @property
    def redo_title(self) -> str | None:
        return self._steps[self._at + 1][1] if self._at + 1 < len(self._steps) else None

    def is_undone(self, experiment: Experiment) -> bool:
        """Tell whether `experiment` is one that only Redo would bring back."""
        return any(state.experiment is experiment for state, _ in self._steps[self._at + 1 :])

    def push(self, state: State, title: str, gesture: object = None) -> None:
        """Pushes in a row with the same `gesture` are one step."""
        continues = gesture is not None and gesture is self._gesture and self._at > 0
        self._steps[self._at + (not continues) :] = [(state, title)]
        self._gesture = gesture
        while len(self._steps) > _MOST_STEPS or (len(self._steps) > 2 and self._cells() > _MOST_CELLS):
            del self._steps[0]
        self._at = len(self._steps) - 1

    def move(self, steps: int) -> None:
        self._at = min(max(self._at + steps, 0), len(self._steps) - 1)
        self._gesture = None

    def _cells(self) -> int:
        tables = {id(state.experiment.data.columns): state.experiment.data for state, _ in self._steps}
        return sum(len(data) * (len(data.columns) + 2) for data in tables.values())
