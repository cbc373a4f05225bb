"""Training the session's newest experiment, and knowing whether the result on show is out of date."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Qt, Signal

from csviz.common.quality import Quality
from csviz.common.text import shortened
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.limit import Limit, percent
from csviz.costs.sheet import Subject
from csviz.experiment.experiment import Experiment
from csviz.experiment.interpolation import can_interpolate, dragged_subject, run_interpolated
from csviz.experiment.result import Result
from csviz.experiment.run import first_draft, guess_within_limits, run, wants_draft
from csviz.experiment.stages import Stages
from csviz.gui.state.session import Notice, Session, is_same_experiment
from csviz.gui.work.worker import Worker, error_message

_MAX_RECENT_RESULTS = 4  # so that undoing a slow fit is instant
_MAX_DRAFT_COST_RATIO = 1.05  # to the cost of the draft on show; a fit's first iterations are worse than that
_MAX_LIMIT_OFFERS = 3


class Trainer(QObject):
    """The owner of the newest result. It trains the newest edit when the scheduler says so.

    Attributes
    ----------
    result
        The newest result, which may be a draft or out of date.
    before
        The final result from before the last edit, to compare with.
    problem
        Why the experiment cannot be trained, or "".
    retrains
        Whether every edit starts training.
    shows_every_draft
        Whether the user is watching the model learn, so that no draft is skipped and no fit is interpolated.
    is_on_screen
        Whether the window has been painted. Training waits for that, since the first fit may import scikit-learn.
    edits_taken
        How many edits it has responded to.
    """

    result_changed = Signal()  # also when the result goes out of date, or training fails or is stopped

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.session = session
        self.result: Result | None = None
        self.before: Result | None = None
        self.problem = ""
        self.retrains = True
        self.shows_every_draft = False
        self.is_on_screen = False
        self.edits_taken = 0
        self.worker = Worker("train", self, pause_while=lambda: not self.is_on_screen)
        self._taken_experiment = session.experiment  # that of the last edit taken
        self._last_final: Result | None = None  # the newest final result from outside a drag
        self._recent_results: deque[Result] = deque(maxlen=_MAX_RECENT_RESULTS)
        self._limits_notice: Notice | None = None
        self._is_previewing = False  # whether the last job may end with a preview
        self._is_new_document = False  # whether an edit that has not been taken yet opened a file or an example

    @property
    def busy(self) -> bool:
        """Whether it is training, or an edit is waiting to be taken or refined."""
        has_waiting_edit = self._has_new_edit or self.session.waiting_move is not None
        return self.worker.busy or has_waiting_edit or self.awaits_refining

    @property
    def is_current(self) -> bool:
        """Whether `result` is the final result of the newest edit."""
        result = self.result
        return result is not None and result.quality is Quality.FINAL and result.experiment is self.session.experiment

    @property
    def awaits_refining(self) -> bool:
        """Whether the last job has ended with a stand-in for the newest edit, outside a drag."""
        result = self.result
        if result is None or result.quality is Quality.FINAL or result.experiment is not self.session.experiment:
            return False
        return self._is_previewing and not (self.worker.busy or self.problem or self.session.is_dragging)

    @property
    def is_stale(self) -> bool:
        """Whether `result` should look out of date: it is, and no other is about to take its place."""
        is_outdated = self.result is not None and self.result.experiment is not self.session.experiment
        is_next_due = (self.worker.busy or self.session.is_dragging) and not self.worker.is_slow
        return is_outdated and not is_next_due

    @property
    def problem_notice(self) -> Notice | None:
        """The notice that explains `problem`, if there is one."""
        if self._limits_notice and self._limits_notice.text == self.problem:
            return self._limits_notice
        return Notice(self.problem, is_problem=True) if self.problem else None

    @property
    def _has_new_edit(self) -> bool:
        """Whether the session's experiment is newer than the last one taken."""
        return self.session.experiment is not self._taken_experiment

    def known_result(self, experiment: Experiment) -> Result | None:
        """Return a recent final result for this experiment or an equal one, if there is one."""
        for result in self._recent_results:
            if result.experiment is experiment:
                return result
            if is_same_experiment(result.experiment, experiment):
                return replace(result, experiment=experiment)
        return None

    def set_retraining(self, retrains: bool) -> None:
        """Turn training after every edit on or off. Turning it on catches up with any edits made meanwhile."""
        self.retrains = retrains
        if retrains and not self.is_current and not self.worker.busy:
            self.train()
        self.result_changed.emit()

    # Taking edits

    def note_edit(self, is_new_document: bool) -> None:
        """Record an edit, to be taken later. `is_new_document` means a newly opened file or example."""
        self._is_new_document |= is_new_document

    def take_edit(self) -> None:
        """Respond to the session's experiment, if it is new. Any edits that came before it are skipped."""
        is_new_document = self._is_new_document
        self._is_new_document = False
        if not self._has_new_edit and self.result is not None:
            return
        self._taken_experiment = self.session.experiment
        self.edits_taken += 1
        self.before = None if is_new_document else self._comparable_result()
        self.problem = ""
        if self.retrains or is_new_document or self.session.state.opened:
            self.train(may_preview=True)
        else:
            self.stop()

    def refine(self) -> None:
        """Get the final result of the last edit, such as the one at which a drag ended, unless it is on its way."""
        if self.is_current and self.result:
            self._on_result(self.result)
        elif self.retrains and (self._is_previewing or not self.worker.busy):
            self.train()

    def _comparable_result(self) -> Result | None:
        """Return the last final result, unless it has other features than the newest edit or has been undone."""
        last = self._last_final
        if last is None or last.data.features != self._taken_experiment.features:
            return None
        return None if self.session.history.is_undone(last.experiment) else last

    # Training

    def train(self, *, may_preview: bool = False) -> None:
        """Start training the session's experiment, or show its result at once if that is known.

        With `may_preview`, as in any drag, the job may end with a quick stand-in, which `refine` then replaces.
        """
        session = self.session
        experiment = session.experiment
        self.problem = ""
        opened = session.state.opened
        known = opened if opened and opened.experiment is experiment else self.known_result(experiment)
        if known:
            self.worker.cancel()
            self._on_result(known)
            return
        if opened:  # a saved model is not trained, but only decides under the new costs
            from csviz.storage.model_preview import repriced_preview

            reprice = partial(repriced_preview, opened, experiment)
            self.worker.submit(reprice, self._on_result, self._on_error, patient=session.is_dragging)
            self.result_changed.emit()
            return
        may_preview = may_preview or session.is_dragging
        work = partial(
            results_in_turn,
            experiment,
            session.stages,
            is_dragging=session.is_dragging,
            dragged=self._subject_to_interpolate(),
            may_preview=may_preview,
            on_draft=self.worker.send,
        )
        self._is_previewing = may_preview
        is_patient = session.is_dragging and experiment.kind.interruptible
        self.worker.submit(work, self._on_result, self._on_error, patient=is_patient)
        self.result_changed.emit()

    def stop(self) -> None:
        """Cancel training, and keep the last result on show."""
        self._is_previewing = False
        self.worker.cancel()
        self.result_changed.emit()

    def _subject_to_interpolate(self) -> Subject | None:
        """Return the cell or the assumption that is being dragged, if an interpolated model may be shown."""
        if not self.session.is_dragging or self._last_final is None or self.shows_every_draft:
            return None
        session = self.session
        return dragged_subject(self._last_final.experiment.costs, session.experiment.costs, session.viewpoint.cell)

    def _on_result(self, result: Result) -> None:
        """Make `result` the newest, unless it is an early one that is worse than the draft on show."""
        if result.quality is Quality.FINAL:
            if not self.session.is_dragging:
                self._last_final = result
            if result not in self._recent_results:
                self._recent_results.append(result)
        elif not self.shows_every_draft and self._is_worse_than_draft(result):
            return
        self.result = result
        self.result_changed.emit()

    def _is_worse_than_draft(self, result: Result) -> bool:
        """Return whether a draft of the same experiment is on show, and has a clearly lower training cost."""
        shown = self.result
        if shown is None or shown.quality is not Quality.DRAFT or shown.experiment is not result.experiment:
            return False
        return result.train.mean_cost > _MAX_DRAFT_COST_RATIO * shown.train.mean_cost

    def _on_error(self, error: Exception) -> None:
        """Record why training failed. The last result stays on show if it is of the same data."""
        if isinstance(error, UnmetLimits):
            if self._last_final and _undo_unmet_limit(self.session, error, self._last_final.experiment):
                return
            self._limits_notice = _unmet_limits_notice(self.session, error)
            self.problem = error.reason
        else:
            self.problem = error_message(error)
        if self.result and self.result.experiment.data is not self.session.experiment.data:
            self.result = None
            self.before = None
            self._last_final = None
        self.result_changed.emit()


def results_in_turn(
    experiment: Experiment,
    stages: Stages,
    *,
    is_dragging: bool,
    dragged: Subject | None,
    may_preview: bool = True,
    on_draft: Callable[[Result], None] | None = None,
) -> Iterator[Result]:
    """Yield a quick result if there is one, and then the final result.

    In a drag a quick one is enough. So is a guess at a limit, since its frame is drawn sooner while nothing else runs.

    This runs on a worker's thread.
    """
    if stages.saved_fit(experiment):
        yield run(experiment, stages)
        return
    if dragged and can_interpolate(experiment, dragged, stages):
        yield run_interpolated(experiment, dragged, stages)
        return
    quick_result = None
    if wants_draft(experiment):
        with suppress(UnmetLimits):  # all the rows may keep a limit that a sample cannot
            quick_result = first_draft(experiment, stages)
    elif may_preview:
        quick_result = guess_within_limits(experiment, stages, is_dragging)
    if quick_result is not None:
        yield quick_result
        if is_dragging or not wants_draft(experiment):
            return
    yield run(experiment, stages, isolate=True, on_draft=on_draft)


# Limits that cannot be kept


def _undo_unmet_limit(session: Session, error: UnmetLimits, last_trained: Experiment) -> bool:
    """If the newest step edited the limits of `last_trained`, undo it and say why. Return whether it was undone."""
    history = session.history
    if session.is_dragging or history.redo_title or history.undo_title not in ("limit", "confidence"):
        return False
    if history.previous.experiment is not last_trained:
        return False
    notice = _unmet_limits_notice(session, error, "The last rule stays.")
    session.undo()
    session.notify(notice)

    def dismiss() -> None:
        """Remove the notice, whose offers are for this state alone."""
        if session.notice is notice:
            session.notify(None)

    session.edited.connect(dismiss, Qt.ConnectionType.SingleShotConnection)
    return True


def _unmet_limits_notice(session: Session, error: UnmetLimits, ending: str = "") -> Notice:
    """Return the error's notice, with a button for each of the nearest feasible limits, and one for "on average"."""
    requested = session.experiment

    def with_looser_limits(looser: tuple[Limit, ...], experiment: Experiment) -> Experiment:
        """Return `experiment` with the requested limits, of which `looser` replace some."""
        return replace(experiment, limits=requested.limits, confidence=requested.confidence).with_limits(looser)

    def with_limits_on_average(experiment: Experiment) -> Experiment:
        """Return `experiment` with the requested limits, kept only on average."""
        return replace(experiment, limits=requested.limits, confidence=None)

    offers: dict[str, Callable[[], object]] = {}
    for looser in error.nearest[:_MAX_LIMIT_OFFERS]:
        title = f"Use {percent(looser[0].value)}" if len(looser) == 1 else "Use those"
        if title in offers:
            title += " " + looser[0].subject(_button_text)
        offers[title] = partial(session.edit, "limit", partial(with_looser_limits, looser))
    if error.hold_on_average:
        offers["Keep it on average"] = partial(session.edit, "confidence", with_limits_on_average)
    return Notice(f"{error.reason} {ending}".strip(), is_problem=True, offers=offers)


def _button_text(name: str) -> str:
    """Shorten a name for a button, where a single & would mark a shortcut."""
    return shortened(name, 10).replace("&", "&&")
