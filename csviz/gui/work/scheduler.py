"""The state machine that decides when the window trains, draws, paints and works in the background.

It has no threads, timers or Qt. Its owner requests steps, reports what happens, and asks for the next step that is due.
Training, drawing and painting share one interpreter, so they take turns: overlapping them gives longer pauses and no
more frames. Each edit goes round these phases, and a pan or a zoom joins them at DRAWING:

    IDLE ── edit taken ──▶ TRAINING ── result ──▶ DRAWING ── frame ──▶ IDLE
                              └────── too long ──────┴──▶ OVERDUE ── all done ──▶ IDLE
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

PATIENCE_SECONDS = 0.07  # how long the screen and a drag's next move wait for the frame of an edit
QUIET_SECONDS = 0.15  # how long edits, pans and zooms must have ceased before background work runs
SLOW_SECONDS = 0.18  # work that ends sooner shows no sign of waiting, so that nothing flickers


class Step(Enum):
    """A piece of work that the scheduler starts. If several are due, the earliest in this list goes first."""

    APPLY_MOVE = auto()  # turn the newest move of a drag into an edit
    TRAIN = auto()  # respond to the newest edit
    REFINE = auto()  # replace a preview with the final result
    DRAW = auto()  # make a frame of the newest result
    FILL_IN = auto()  # start the background work


class Phase(Enum):
    """How far the answer to the last edit has come."""

    IDLE = auto()  # it is on screen
    TRAINING = auto()  # there is no result yet
    DRAWING = auto()  # there is a result, but no frame yet
    OVERDUE = auto()  # it is slow to come, so nothing waits for it


@dataclass(frozen=True)
class Activity:
    """What the user and the workers are doing at one moment."""

    is_dragging: bool = False
    is_training: bool = False
    is_drawing: bool = False


class Scheduler:
    """Holds each requested step until it is due. Several requests for one step count as one.

    `clock` gives the time in seconds.
    """

    def __init__(self, clock: Callable[[], float]) -> None:
        self.clock = clock
        self.phase = Phase.IDLE
        self._requested: set[Step] = set()
        self._activity = Activity()
        self._deadline = 0.0  # when the wait for the last edit's frame ends
        self._quiet_time = 0.0  # when background work may run again

    @property
    def holds_painting(self) -> bool:
        """Whether the screen should wait for a frame, so that an edit and its answer appear together."""
        return self.phase in (Phase.TRAINING, Phase.DRAWING)

    def is_urgent(self) -> bool:
        """Return whether background work should pause. Any thread may ask."""
        return self._activity != Activity() or self.clock() < self._quiet_time

    def is_requested(self, step: Step) -> bool:
        """Return whether `step` is waiting for its turn."""
        return step in self._requested

    # Events

    def request(self, step: Step) -> None:
        """Ask for a step. A frame of the old result is not worth drawing when a new result is due in a moment."""
        if step is not Step.DRAW or self.phase is not Phase.TRAINING:
            self._requested.add(step)

    def result_arrived(self) -> None:
        """Record that training has given a new result, which needs a frame."""
        if self.phase is Phase.TRAINING:
            self.phase = Phase.DRAWING
        self._requested.add(Step.DRAW)

    def frame_arrived(self) -> None:
        """Record that the frame of the newest result is ready to be painted."""
        if self.phase is Phase.DRAWING:
            self.phase = Phase.IDLE

    def map_moved(self) -> None:
        """Record a pan or a zoom. A wheel has no release, so it counts as going on until the map has been still.

        The screen waits for the new frame, since sliding the old picture at each move of the mouse would delay it. If
        the frame is overdue, the old picture is painted once, and the wait begins again.
        """
        now = self.clock()
        self._quiet_time = now + QUIET_SECONDS
        if not (self.holds_painting or self._activity.is_training):
            self.phase = Phase.DRAWING
            self._deadline = now + PATIENCE_SECONDS

    # Decisions

    def next_step(self, activity: Activity) -> Step | None:
        """Return the step to take now, or None. The caller must take it, and then ask again."""
        self._activity = activity
        self._update_phase()
        for step in Step:
            if step in self._requested and self._is_due(step):
                self._start(step)
                return step
        return None

    def seconds_to_wait(self) -> float | None:
        """Return how soon the passing of time alone may change something, or None if it cannot."""
        now = self.clock()
        times = []
        if self.holds_painting or self._requested & {Step.APPLY_MOVE, Step.TRAIN}:
            times.append(self._deadline)
        if Step.FILL_IN in self._requested and self._activity == Activity():
            times.append(self._quiet_time)
        return max(min(times) - now, 0.0) if times else None

    def _update_phase(self) -> None:
        """Make the changes of phase that follow from the time and from the workers' activity."""
        activity = self._activity
        if self.phase is Phase.TRAINING and not activity.is_training:  # it failed, or had nothing to do
            self.phase = Phase.IDLE
            self._requested.add(Step.DRAW)
        if self.holds_painting and self.clock() >= self._deadline:
            self.phase = Phase.OVERDUE
        is_working = activity.is_training or activity.is_drawing or Step.DRAW in self._requested
        if self.phase is Phase.OVERDUE and not is_working:
            self.phase = Phase.IDLE

    def _is_due(self, step: Step) -> bool:
        """Return whether a requested step may start now."""
        activity = self._activity
        if step in (Step.APPLY_MOVE, Step.TRAIN):
            is_answered = self.phase is Phase.IDLE and not activity.is_training
            return not activity.is_dragging or is_answered or self.clock() >= self._deadline
        if step is Step.REFINE:
            return not activity.is_dragging and not self.holds_painting  # a preview's frame comes first
        if step is Step.DRAW:
            return not activity.is_drawing
        return not self.is_urgent()

    def _start(self, step: Step) -> None:
        """Record that `step` is being taken."""
        self._requested.remove(step)
        if step not in (Step.TRAIN, Step.REFINE):
            return
        now = self.clock()
        self._quiet_time = now + QUIET_SECONDS
        if not self.holds_painting:  # or a run of quick edits could keep the screen waiting for ever
            self._deadline = now + PATIENCE_SECONDS
        if self.phase is not Phase.OVERDUE:
            self.phase = Phase.TRAINING
            self._requested.discard(Step.DRAW)
