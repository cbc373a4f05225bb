"""The loop from an edit to its frame. It tells the `Scheduler` what happens, and takes the steps that are due."""

from collections.abc import Callable
from functools import partial
from math import ceil
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.gui.state.session import Session
from csviz.gui.work.renderer import Renderer
from csviz.gui.work.scheduler import Activity, Scheduler, Step
from csviz.gui.work.trainer import Trainer


class LiveLoop(QObject):
    """The owner of the trainer, the renderer, the scheduler that paces them, and the scheduler's one timer."""

    phase_changed = Signal()  # the scheduler's phase may have changed

    def __init__(self, session: Session, parent: QObject, clock: Callable[[], float] = monotonic) -> None:
        super().__init__(parent)
        self.session = session
        self.scheduler = Scheduler(clock)
        self.trainer = Trainer(session, self)
        self.renderer = Renderer(self.trainer, self.scheduler, self)
        self._steps = {
            Step.APPLY_MOVE: session.apply_move,
            Step.TRAIN: self._train,
            Step.REFINE: self.trainer.refine,
            Step.DRAW: self.renderer.draw,
            Step.FILL_IN: self.renderer.background.start,
        }
        self._is_stepping = False
        self._region = session.viewpoint.region
        self._result = self.trainer.result
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._take_due_steps)

        session.moved.connect(partial(self._request_now, Step.APPLY_MOVE))
        session.edited.connect(self._on_edit)
        session.released.connect(partial(self._request_now, Step.REFINE))
        session.viewpoint_changed.connect(self._on_viewpoint_changed)
        self.trainer.result_changed.connect(self._on_result_changed)
        self.trainer.worker.changed.connect(self._take_due_steps)
        self.renderer.frame_wanted.connect(partial(self._request_soon, Step.DRAW))
        self.renderer.frame_ready.connect(self._on_frame_ready)
        self.renderer.worker.changed.connect(self._take_due_steps)
        self.renderer.background.start_wanted.connect(partial(self._request_soon, Step.FILL_IN))

    # Events

    def _request_now(self, step: Step) -> None:
        """Request a step, and take it before returning if it is due."""
        self.scheduler.request(step)
        self._take_due_steps()

    def _request_soon(self, step: Step) -> None:
        """Request a step for the next turn of the event loop, so that all the changes of this turn share it."""
        self.scheduler.request(step)
        self._timer.start(0)

    def _on_edit(self, is_new_document: bool) -> None:
        """Ask for an edit to be trained."""
        self.trainer.note_edit(is_new_document)
        self._request_now(Step.TRAIN)

    def _on_viewpoint_changed(self) -> None:
        """Tell the scheduler if the maps were panned or zoomed."""
        region = self.session.viewpoint.region
        if region != self._region:
            self._region = region
            self.scheduler.map_moved()

    def _on_result_changed(self) -> None:
        """Ask for a frame. Outside a drag, a new result cancels the frame of the old one."""
        is_new = self.trainer.result is not self._result
        self._result = self.trainer.result
        if is_new:
            self.scheduler.result_arrived()
        if not self.session.is_dragging:
            self.scheduler.request(Step.DRAW)
            if is_new:
                self.renderer.worker.cancel()
        self._take_due_steps()

    def _on_frame_ready(self) -> None:
        """Let a frame of the newest result be painted. The next step waits until the renderer has done that."""
        frame = self.renderer.frame
        if frame is None or frame.scene.final is self.trainer.result:
            self.scheduler.frame_arrived()
            self.phase_changed.emit()

    # Steps

    def _train(self) -> None:
        """Start training the newest edit, and then let the controls follow it."""
        self.trainer.take_edit()
        self.session.show_dragged_edits()

    def _take_due_steps(self) -> None:
        """Take every step that is due, and set the timer for the next."""
        if self._is_stepping:  # a step has caused an event, and the loop below will come to it
            return
        self._is_stepping = True
        try:
            for step in iter(self._next_step, None):
                self._steps[step]()
        finally:
            self._is_stepping = False
        wait = self.scheduler.seconds_to_wait()
        if wait is None:
            self._timer.stop()
        else:
            self._timer.start(ceil(1000 * wait))
        self.phase_changed.emit()

    def _next_step(self) -> Step | None:
        """Return the step that is due, given what the user and the workers are doing now."""
        if self.trainer.awaits_refining:
            self.scheduler.request(Step.REFINE)
        activity = Activity(
            is_dragging=self.session.is_dragging,
            is_training=self.trainer.worker.busy,
            is_drawing=self.renderer.worker.busy,
        )
        return self.scheduler.next_step(activity)
