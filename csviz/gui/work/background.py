"""What fills in behind the live result: baselines, the sweep and pins. A line in `TASKS` adds to it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.constraints.finding import UnmetLimits
from csviz.evaluation.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.evaluation.blend_suggestion import blend_lead
from csviz.evaluation.frontier import frontier, frontier_key
from csviz.evaluation.sweep import Sweep, sweep, sweep_key
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.explain.breakdown import breakdown_of
from csviz.explain.importance import importance_of
from csviz.explain.reliability import reliability_of
from csviz.figures.scene import Viewpoint
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker
from csviz.models.abilities import HasComponents

_PAUSE_MS = 120  # a run of quick edits starts no background work
_SMALL = 40_000  # rows × classes × features


def _result_key(trainer: Trainer) -> object:
    return trainer.result


@dataclass(frozen=True)
class Task:
    work: Callable[[Result, Viewpoint, Stages], Any]  # off the GUI thread; a generator's values are shown as they come
    key: Callable[[Trainer], object] = _result_key  # the answer stands while this is equal
    always: bool = False  # otherwise it runs only while a view on show has its name among its `needs`
    lingers: bool = False  # an outdated answer stays until the next one comes
    follows_result: bool = True  # otherwise its key is of the experiment alone


def is_small(result: Result) -> bool:
    """Then the baselines that follow the costs are made with the frame, and so keep up with a drag."""
    return result.data.own_rows * len(result.data.classes) * len(result.data.features) <= _SMALL


def mixtures_of(result: Result) -> tuple[Result, Result] | None:
    if isinstance(result.model.estimator, HasComponents) and result.quality is not Quality.DRAFT:
        with suppress(UnmetLimits):  # by the other of the two
            return mixture_pair(result)
    return None


def _blind(result: Result, *_: object) -> Result | None:
    with suppress(InputError):  # data that it cannot be trained on has no such baseline
        return cost_blind(result, isolate=True)
    return None


def _sweep(result: Result, viewpoint: Viewpoint, stages: Stages) -> Iterator[Sweep]:
    assert viewpoint.cell is not None
    grown = None
    try:
        for grown in sweep(result.experiment, viewpoint.cell, viewpoint.rows, stages, isolate=True):
            yield grown
    except InputError:  # a cost on the way is past what the model takes: keep the points so far
        if grown:
            yield replace(grown, finished=True)


def _sweep_key(trainer: Trainer) -> object:
    experiment, viewpoint = trainer.session.experiment, trainer.session.viewpoint
    # The data is told apart by identity, which spares the GUI thread a read through it.
    return id(experiment.data), viewpoint.cell and sweep_key(experiment, viewpoint.cell, viewpoint.rows)


def _frontier_key(trainer: Trainer) -> object:
    session = trainer.session
    return id(session.experiment.data), frontier_key(session.experiment, session.viewpoint.cell)


def _rows_key(trainer: Trainer) -> object:
    return trainer.result, trainer.session.viewpoint.rows


def _breakdown_key(trainer: Trainer) -> object:
    return _rows_key(trainer), trainer.session.viewpoint.by


TASKS = {  # by the field of `Scene` or `Frame` that each fills
    "bayes": Task(lambda result, *_: None if is_small(result) else bayes_rule(result), always=True),
    "mixtures": Task(lambda result, *_: None if is_small(result) else mixtures_of(result)),
    "blind": Task(_blind, always=True, lingers=True),
    "blend": Task(lambda result, *_: blend_lead(result), always=True, lingers=True),
    "sweep": Task(_sweep, _sweep_key, follows_result=False),
    "frontier": Task(
        lambda result, viewpoint, _: frontier(result, viewpoint.cell), _frontier_key, follows_result=False
    ),
    "importance": Task(lambda result, view, _: importance_of(result, view.rows), _rows_key, lingers=True),
    "breakdown": Task(lambda result, view, _: breakdown_of(result, view.rows, view.by), _breakdown_key, lingers=True),
    "reliability": Task(lambda result, view, _: reliability_of(result, view.rows), _rows_key, lingers=True),
}


class Background(QObject):
    changed = Signal()

    def __init__(self, trainer: Trainer, is_urgent: Callable[[], bool], parent: QObject) -> None:
        """The work waits while `is_urgent()`."""
        super().__init__(parent)
        self.answers: dict[str, Any] = dict.fromkeys(TASKS)
        self._trainer, self._session = trainer, trainer.session
        self._workers = {name: Worker(name, self, gives_way_to=is_urgent) for name in (*TASKS, "pins")}
        self._keys: dict[str, object] = {}  # of the tasks that are answered or under way
        self._needs: frozenset[str] = frozenset()
        self._pins: list[Result] = []
        self._viewpoint: Viewpoint | None = None
        self._pause = QTimer(self, singleShot=True, interval=_PAUSE_MS)
        self._pause.timeout.connect(self._start)
        self._session.experiment_changed.connect(self._drop_outdated)
        self._session.viewpoint_changed.connect(self._follow_view)
        trainer.result_changed.connect(self._follow_result)

    @property
    def busy(self) -> bool:
        return self._pause.isActive() or any(worker.busy for worker in self._workers.values())

    @property
    def pins(self) -> tuple[Result, ...]:
        """Those of the pinned results that are ready."""
        return tuple(filter(None, map(self._pinned, self._session.state.pins)))

    def set_needs(self, needs: frozenset[str]) -> None:
        if needs != self._needs:
            self._needs = needs
            self._pause.start()

    def _pinned(self, pin: Experiment) -> Result | None:
        return next((result for result in self._pins if result.experiment is pin), self._trainer.known_result(pin))

    def _follow_view(self) -> None:
        viewpoint = replace(self._session.viewpoint, probe=None, region=None)  # these change with every mouse move
        if viewpoint != self._viewpoint:
            self._viewpoint = viewpoint
            self._drop_outdated()

    def _follow_result(self) -> None:
        self._drop([name for name in self._keys if TASKS[name].follows_result])

    def _drop_outdated(self) -> None:
        self._drop(list(self._keys))

    def _drop(self, suspects: list[str]) -> None:
        self._pins = list(self.pins)
        for name in [name for name in suspects if self._keys[name] != TASKS[name].key(self._trainer)]:
            del self._keys[name]
            self._workers[name].cancel()
            if not TASKS[name].lingers:
                self.answers[name] = None
        self._pause.start()

    def _start(self) -> None:
        session, result = self._session, self._trainer.result
        if result is None or not self._trainer.is_current or session.gesture or session.state.opened:
            return
        for name, task in TASKS.items():
            if name not in self._keys and (task.always or name in self._needs):
                self._keys[name] = task.key(self._trainer)
                work = partial(task.work, result, session.viewpoint, session.stages)
                self._workers[name].submit(work, partial(self._keep, name))
        if missing := [pin for pin in session.state.pins if self._pinned(pin) is None]:
            self._workers["pins"].submit(partial(_trained, missing, session.stages), self._keep_pin, patient=True)

    def _keep(self, name: str, answer: object) -> None:
        if answer is not self.answers[name]:
            self.answers[name] = answer
            self.changed.emit()

    def _keep_pin(self, result: Result) -> None:
        self._pins.append(result)
        self.changed.emit()


def _trained(pins: list[Experiment], stages: Stages) -> Iterator[Result]:
    for pin in pins:
        with suppress(InputError):  # a pin that cannot be trained stays listed, without a figure
            yield run(pin, stages, isolate=True)
