"""From the session's experiment to its result, and whether that result is out of date."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from csviz.common.quality import Quality
from csviz.constraints.finding import UnmetLimits
from csviz.experiment.experiment import Experiment
from csviz.experiment.interpolation import can_interpolate, interpolated
from csviz.experiment.result import Result
from csviz.experiment.run import first_draft, guessed, run, wants_draft
from csviz.gui.state.notice import Notice
from csviz.gui.state.session import Session, is_same
from csviz.gui.work.clashes import clash_notice, withdraw_limit
from csviz.gui.work.worker import Worker, message_of

_RESULTS_KEPT = 4  # so that undoing a slow fit is instant


class Trainer(QObject):
    result_changed = Signal()  # also when it goes out of date, or training fails or is stopped

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.result: Result | None = None  # the newest, which may be out of date
        self.before: Result | None = None  # the finished result from before the last edit
        self.problem = ""  # why the experiment cannot be trained
        self.retrains = True  # on every edit
        self.shows_every_draft = False  # while a person is watching the model learn
        self.is_on_screen = False  # the first fit imports scikit-learn, which would hold up the first paint
        self.edits_taken = 0
        self.worker = Worker("train", self, gives_way_to=lambda: not self.is_on_screen)
        self._clash: Notice | None = None
        self._taken = session.experiment
        self._settled: Result | None = None
        self._recent: deque[Result] = deque(maxlen=_RESULTS_KEPT)
        self._wait = session.frame_wait
        self._wait.timeout.connect(self.take_waiting_edit)
        session.edited.connect(self._edited)
        session.released.connect(self._released)

    @property
    def busy(self) -> bool:
        return self.worker.busy or self.session.experiment is not self._taken or bool(self.session.waiting_slide)

    @property
    def is_current(self) -> bool:
        """Whether `result` is the finished result of the newest edit."""
        result = self.result
        return result is not None and result.quality is Quality.FINAL and result.experiment is self.session.experiment

    @property
    def is_stale(self) -> bool:
        """Whether `result` should look out of date: it is, and no other is about to take its place."""
        is_old = self.result is not None and self.result.experiment is not self.session.experiment
        return is_old and (self.worker.is_slow or not (self.worker.busy or self.session.gesture))

    @property
    def problem_notice(self) -> Notice | None:
        if self._clash and self._clash.text == self.problem:
            return self._clash
        return Notice(self.problem, is_problem=True) if self.problem else None

    def set_retraining(self, retrains: bool) -> None:
        self.retrains = retrains
        if retrains and not self.is_current and not self.worker.busy:
            self.train()
        self.result_changed.emit()

    def known_result(self, experiment: Experiment) -> Result | None:
        known = next((result for result in self._recent if is_same(result.experiment, experiment)), None)
        return known and (known if known.experiment is experiment else replace(known, experiment=experiment))

    def train(self) -> None:
        experiment, stages, dragging = self.session.experiment, self.session.stages, self.session.gesture is not None
        self.problem = ""
        if known := self.session.state.opened or self.known_result(experiment):
            self.worker.cancel()
            self._accept(known)
            return

        cell = self.session.viewpoint.cell
        drags_cost = dragging and self._settled is not None and self._settled.experiment.costs != experiment.costs

        def work() -> Iterator[Result]:
            if stages.saved_fit(experiment):
                yield run(experiment, stages)
                return
            if cell and drags_cost and not self.shows_every_draft and can_interpolate(experiment, cell, stages):
                yield interpolated(experiment, cell, stages)
                return
            if wants_draft(experiment):
                with suppress(UnmetLimits):  # all the rows may keep what a sample cannot
                    yield first_draft(experiment, stages)
                    if dragging:
                        return
            elif guess := guessed(experiment, stages, dragging):
                yield guess
                if dragging:
                    return
            yield run(experiment, stages, isolate=True, on_draft=self.worker.send)

        self.worker.submit(work, self._accept, self._fail, patient=dragging and experiment.kind.interruptible)
        self.result_changed.emit()

    def stop(self) -> None:
        self.worker.cancel()
        self.result_changed.emit()

    def take_waiting_edit(self) -> None:
        """A drag's edits come faster than they can be answered, so only the newest is taken, frame by frame."""
        self._wait.stop()  # if none is waiting, the next need not
        self.session.take_slide()
        if self.session.experiment is not self._taken:
            self._take_edit(False)

    def _edited(self, is_other_work: bool) -> None:
        must_wait = self.session.gesture is not None and self._wait.isActive() and not is_other_work
        if not must_wait and (self.session.experiment is not self._taken or self.result is None):
            self._take_edit(is_other_work)

    def _take_edit(self, is_other_work: bool) -> None:
        self._taken = self.session.experiment
        self.edits_taken += 1
        if self.session.gesture is not None:
            self._wait.start()
        self.before = None if is_other_work else self._comparable_result()
        self.problem = ""
        if self.retrains or is_other_work or self.session.state.opened:
            self.train()
        else:
            self.stop()

    def _comparable_result(self) -> Result | None:
        """Return the last finished result, unless it has other features than the newest edit or has been undone."""
        last = self._settled
        if last is None or last.data.features != self._taken.features:
            return None
        return None if self.session.history.is_undone(last.experiment) else last

    def _released(self) -> None:
        if self.session.experiment is not self._taken:
            self._take_edit(False)
        elif self.is_current and self.result:
            self._accept(self.result)
        elif self.retrains:
            self.train()

    def _accept(self, result: Result) -> None:
        shown = self.result
        if result.quality is Quality.FINAL:
            self._settled = self._settled if self.session.gesture else result
            if result not in self._recent:
                self._recent.append(result)
        elif (
            shown
            and shown.quality is Quality.DRAFT
            and shown.experiment is result.experiment
            and not self.shows_every_draft
        ):
            is_worse = result.train.mean_cost > 1.05 * shown.train.mean_cost
            if is_worse:  # as a fit's first iterations are
                return
        self.result = result
        self.result_changed.emit()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, UnmetLimits):
            if self._settled and withdraw_limit(self.session, error, self._settled.experiment):
                return
            self._clash = clash_notice(self.session, error)
        self.problem = error.reason if isinstance(error, UnmetLimits) else message_of(error)
        if self.result and self.result.experiment.data is not self.session.experiment.data:
            self.result = self._settled = self.before = None
        self.result_changed.emit()
