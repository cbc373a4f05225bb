"""The work that fills in behind the live result: baselines, sweeps, explanations and pins.

To add a task, add a line to `TASKS`.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from csviz.common.errors import InputError
from csviz.common.quality import Quality
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.frontier import selected_limit
from csviz.evaluation.baselines import bayes_rule, cost_blind, mixture_pair
from csviz.evaluation.blend_suggestion import suggest_blend
from csviz.evaluation.model_pair import model_pair
from csviz.evaluation.size_curve import size_curve, without_size
from csviz.evaluation.sweep import Sweep, sweep, sweep_key
from csviz.experiment.experiment import Experiment
from csviz.experiment.interpolation import fit_stops
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.explain.breakdown import breakdown_of
from csviz.explain.importance import importance_of
from csviz.explain.reliability import reliability_of
from csviz.figures.scene import Viewpoint
from csviz.gui.work.scheduler import Scheduler, Step
from csviz.gui.work.trainer import Trainer
from csviz.gui.work.worker import Worker
from csviz.models.abilities import HasComponents
from csviz.studies.draws import models_of_other_draws

_MAX_SMALL_SIZE = 40_000  # rows × classes × features


def is_small(result: Result) -> bool:
    """Return whether the data is so small that cost-dependent baselines are made with each frame of a drag."""
    data = result.data
    return data.own_rows * len(data.classes) * len(data.features) <= _MAX_SMALL_SIZE


def mixtures_of(result: Result) -> tuple[Result, Result] | None:
    """Return the baseline and the cost-trained mixture, if the model is a mixture and both can be trained."""
    if isinstance(result.model.estimator, HasComponents) and result.quality is not Quality.DRAFT:
        with suppress(UnmetLimits):  # the other mixture may be unable to keep the limits
            return mixture_pair(result)
    return None


def _cost_blind(result: Result, *_: object) -> Result | None:
    """Return the baseline that never saw the costs, or None if it cannot be trained on this data."""
    with suppress(InputError):
        return cost_blind(result, isolate=True)
    return None


def _sweep(result: Result, viewpoint: Viewpoint, stages: Stages) -> Iterator[Sweep]:
    """Yield the sweep of the selected cost each time that it gains a point."""
    assert viewpoint.cell is not None
    so_far = None
    try:
        for so_far in sweep(result.experiment, viewpoint.cell, viewpoint.rows, stages, isolate=True):
            yield so_far
    except InputError:  # a cost on the way is beyond what the model accepts: keep the points so far
        if so_far:
            yield replace(so_far, finished=True)


def _fit_stops(result: Result, viewpoint: Viewpoint, stages: Stages) -> None:
    """Prepare for a drag of the selected cost, if the data is so small that this is quick."""
    if viewpoint.cell is not None and is_small(result):
        fit_stops(result.experiment, viewpoint.cell, stages)


def _train_pins(pins: list[Experiment], stages: Stages) -> Iterator[Result]:
    """Yield each pin's result. A pin that cannot be trained stays listed, without one."""
    for pin in pins:
        with suppress(InputError):
            yield run(pin, stages, isolate=True)


def _result_key(trainer: Trainer) -> object:
    """Return the key of a task that depends on the result alone."""
    return trainer.result


def _cell_key(trainer: Trainer) -> object:
    """Return the key of a task that depends on the result and on the selected cell."""
    return trainer.result, trainer.session.viewpoint.cell


def _rows_key(trainer: Trainer) -> object:
    """Return the key of a task that depends on the result and on which rows are shown."""
    return trainer.result, trainer.session.viewpoint.rows


def _breakdown_key(trainer: Trainer) -> object:
    """Return the key of the breakdown, which also depends on the column that it groups by."""
    return _rows_key(trainer), trainer.session.viewpoint.by


def _pair_key(trainer: Trainer) -> object:
    """Return the key of the two models that are shown side by side."""
    return trainer.result, trainer.session.viewpoint.pair


def _sweep_key(trainer: Trainer) -> object:
    """Return the key of the sweep. The data counts by identity, which spares the GUI thread a pass over it."""
    experiment = trainer.session.experiment
    viewpoint = trainer.session.viewpoint
    if viewpoint.cell is None:
        return None
    return id(experiment.data), sweep_key(experiment, viewpoint.cell, viewpoint.rows)


def _sizes_key(trainer: Trainer) -> object:
    """Return the key of a readable model's curve of cost by size, which leaves out the size itself."""
    experiment = trainer.session.experiment
    return id(experiment.data), without_size(experiment), trainer.session.viewpoint.rows


def _frontier_key(trainer: Trainer) -> object:
    """Return the key of the frontier, which leaves out its limit's own value. The data counts by identity."""
    experiment = trainer.session.experiment
    index = selected_limit(experiment.limits_by_place, trainer.session.viewpoint.cell)
    if index is None:
        return id(experiment.data), None
    limits = list(experiment.limits)
    limits[index] = limits[index].with_value(1)
    return id(experiment.data), index, replace(experiment, limits=tuple(limits), colours={})


@dataclass(frozen=True)
class Task:
    """One kind of background work.

    Attributes
    ----------
    work
        Computes the value, off the GUI thread. A generator's values are shown as they come.
    key
        Gives what the value depends on. The value is outdated once this changes.
    always
        Whether it always runs. Otherwise it runs only while a visible view has its name among its `needs`.
    keeps_outdated
        Whether an outdated value stays on show until the next one is ready.
    follows_result
        Whether its key depends on the result. Otherwise it depends on the experiment and viewpoint alone.
    """

    work: Callable[[Result, Viewpoint, Stages], Any]
    key: Callable[[Trainer], object] = _result_key
    always: bool = False
    keeps_outdated: bool = False
    follows_result: bool = True


# By the field of `Scene` that each fills. "blend" gives a note of the `Frame` instead, and "stops" only fills a cache.
TASKS = {
    "bayes": Task(lambda result, *_: None if is_small(result) else bayes_rule(result), always=True),
    "mixtures": Task(lambda result, *_: None if is_small(result) else mixtures_of(result)),
    "pair": Task(
        lambda result, viewpoint, _: model_pair(result, viewpoint.pair, isolate=True), _pair_key, keeps_outdated=True
    ),
    "blind": Task(_cost_blind, always=True, keeps_outdated=True),
    "draws": Task(lambda result, *_: models_of_other_draws(result, isolate=True)),
    "blend": Task(lambda result, *_: suggest_blend(result), always=True, keeps_outdated=True),
    "stops": Task(_fit_stops, key=_cell_key, always=True),
    "sweep": Task(_sweep, key=_sweep_key, follows_result=False),
    "frontier": Task(
        lambda result, viewpoint, _: result.frontier(viewpoint.cell), key=_frontier_key, follows_result=False
    ),
    "sizes": Task(
        lambda result, viewpoint, _: size_curve(result, viewpoint.rows) if result.model.is_readable else None,
        key=_sizes_key,
        keeps_outdated=True,
        follows_result=False,
    ),
    "importance": Task(
        lambda result, viewpoint, _: importance_of(result, viewpoint.rows), key=_rows_key, keeps_outdated=True
    ),
    "breakdown": Task(
        lambda result, viewpoint, _: breakdown_of(result, viewpoint.rows, viewpoint.by),
        key=_breakdown_key,
        keeps_outdated=True,
    ),
    "reliability": Task(
        lambda result, viewpoint, _: reliability_of(result, viewpoint.rows), key=_rows_key, keeps_outdated=True
    ),
}


class Background(QObject):
    """The runner of `TASKS` and of the pins' training, each on its own worker. They give way to edits and frames.

    `answers` holds the newest value of each task, or None.
    """

    changed = Signal()  # `answers` or `pins` has changed
    start_wanted = Signal()  # there may be work to start

    def __init__(self, trainer: Trainer, scheduler: Scheduler, parent: QObject) -> None:
        super().__init__(parent)
        self.answers: dict[str, Any] = dict.fromkeys(TASKS)
        self._trainer = trainer
        self._session = trainer.session
        self._scheduler = scheduler
        self._workers = {name: Worker(name, self, pause_while=scheduler.is_urgent) for name in (*TASKS, "pins")}
        self._task_keys: dict[str, object] = {}  # of the tasks that are finished or under way
        self._needs: frozenset[str] = frozenset()
        self._pin_results: list[Result] = []
        self._viewpoint: Viewpoint | None = None
        self._session.experiment_changed.connect(self._on_experiment_changed)
        self._session.viewpoint_changed.connect(self._on_viewpoint_changed)
        trainer.result_changed.connect(self._on_result_changed)

    @property
    def busy(self) -> bool:
        """Whether any task is running or about to start."""
        return self._scheduler.is_requested(Step.FILL_IN) or any(worker.busy for worker in self._workers.values())

    @property
    def pins(self) -> tuple[Result, ...]:
        """The results of those pins that have been trained."""
        results = (self._pin_result(pin) for pin in self._session.state.pins)
        return tuple(result for result in results if result is not None)

    def set_needs(self, needs: frozenset[str]) -> None:
        """Set the names of the tasks that the visible views need."""
        if needs != self._needs:
            self._needs = needs
            self.start_wanted.emit()

    def _pin_result(self, pin: Experiment) -> Result | None:
        """Return a pin's result, if it is known."""
        for result in self._pin_results:
            if result.experiment is pin:
                return result
        return self._trainer.known_result(pin)

    def _on_experiment_changed(self) -> None:
        """Drop the values that an edit has outdated."""
        self._drop_outdated(list(self._task_keys))

    def _on_viewpoint_changed(self) -> None:
        """Drop the values that a new viewpoint has outdated."""
        viewpoint = replace(self._session.viewpoint, probe=None, region=None, section=None)  # these follow the mouse
        if viewpoint != self._viewpoint:
            self._viewpoint = viewpoint
            self._drop_outdated(list(self._task_keys))

    def _on_result_changed(self) -> None:
        """Drop the values that a new result has outdated."""
        self._drop_outdated([name for name in self._task_keys if TASKS[name].follows_result])

    def _drop_outdated(self, names: list[str]) -> None:
        """Cancel those of the named tasks whose keys have changed, and schedule a new start."""
        self._pin_results = list(self.pins)  # which forgets the results of removed pins
        outdated = [name for name in names if self._task_keys[name] != TASKS[name].key(self._trainer)]
        for name in outdated:
            del self._task_keys[name]
            self._workers[name].cancel()
            if not TASKS[name].keeps_outdated:
                self.answers[name] = None
        self.start_wanted.emit()

    def start(self) -> None:
        """Start the wanted tasks and the untrained pins, if the result is final and has data behind it."""
        session = self._session
        result = self._trainer.result
        if result is None or not self._trainer.is_current or session.state.opened:
            return
        for name, task in TASKS.items():
            if name not in self._task_keys and (task.always or name in self._needs):
                self._task_keys[name] = task.key(self._trainer)
                work = partial(task.work, result, session.viewpoint, session.stages)
                self._workers[name].submit(work, partial(self._on_value, name))
        untrained = [pin for pin in session.state.pins if self._pin_result(pin) is None]
        if untrained:
            train = partial(_train_pins, untrained, session.stages)
            self._workers["pins"].submit(train, self._on_pin_trained, patient=True)

    def _on_value(self, name: str, value: object) -> None:
        """Publish a task's value."""
        if value is not self.answers[name]:
            self.answers[name] = value
            self.changed.emit()

    def _on_pin_trained(self, result: Result) -> None:
        """Publish a pin's result."""
        self._pin_results.append(result)
        self.changed.emit()
