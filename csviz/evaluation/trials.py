"""A trial is one fitted model's results on some test rows. Comparisons and studies are made of many."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process
from csviz.constraints.limit import Measure, measure
from csviz.costs.intervals import Interval
from csviz.costs.outcome import Outcome
from csviz.evaluation.game_bound import game_bound
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel


@dataclass(frozen=True, eq=False)
class Trial:
    """The test results of one model on one split, under each cost matrix."""

    rows: Ints  # the indices of the test rows
    n_train_rows: int
    row_costs: Floats  # (test rows,): each row's weighted cost, averaged over the cost matrices
    mean_costs: Floats  # (cost matrices,)
    error_bar: Interval  # how far the interval from these rows alone reaches below and above the mean
    cost_bounds: Interval  # the least and the most that any decision can cost
    seconds: float  # for one fit, its tuning included
    notes: tuple[str, ...]
    converged: bool
    result: Result | None  # kept for the first split only
    max_cost_gap: float = 0.0  # the most by which two decisions on a typical row can differ in cost
    measures: tuple[Measure, ...] = ()  # of each limit on the test rows, under each cost matrix
    confusion: Floats | None = None  # (actions, classes), at the class shares in use, averaged over the cost matrices
    bound: float | None = None  # that of Theorem 4, for a model that plays a game
    randomised_cost: float | None = None  # the cost that `bound` is for


def trial_of(experiment: Experiment, model: TableModel, outcome: Outcome, n_train_rows: int, seconds: float) -> Trial:
    """Return the trial of a model that has this outcome on its test rows, under one cost matrix."""
    low, high = outcome.interval
    multipliers = outcome.class_multipliers
    bound = game_bound(model, outcome)
    return Trial(
        rows=outcome.rows,
        n_train_rows=n_train_rows,
        row_costs=outcome.paid * outcome.weights,
        mean_costs=np.array([outcome.mean_cost]),
        error_bar=(outcome.mean_cost - low, high - outcome.mean_cost),
        cost_bounds=(float(outcome.costs.min()), float(outcome.costs.max())),
        seconds=seconds,
        notes=tuple(dict.fromkeys([*model.estimator.notes_, *model.finding.notes])),
        converged=bool(model.estimator.converged_),
        result=None,
        max_cost_gap=float(np.ptp(outcome.typical_costs, axis=0).max()),
        measures=tuple(measure(limit, experiment.costs, outcome) for limit in experiment.limits),
        confusion=outcome.confusion.astype(float) * (1.0 if multipliers is None else multipliers),
        bound=bound,
        randomised_cost=None if bound is None else outcome.randomised().mean_cost,
    )


def pooled_over_costs(trials: Sequence[Trial]) -> Trial:
    """Return one trial for several that differ only in their cost matrices. Its time is the first one's."""
    if len(trials) == 1:
        return trials[0]
    below, above = np.mean([trial.error_bar for trial in trials], axis=0)
    extreme_costs = [cost for trial in trials for cost in trial.cost_bounds]
    return replace(
        trials[0],
        row_costs=np.mean([trial.row_costs for trial in trials], axis=0),
        mean_costs=np.concatenate([trial.mean_costs for trial in trials]),
        error_bar=(below, above),
        cost_bounds=(min(extreme_costs), max(extreme_costs)),
        notes=tuple(dict.fromkeys(note for trial in trials for note in trial.notes)),
        converged=all(trial.converged for trial in trials),
        max_cost_gap=float(np.mean([trial.max_cost_gap for trial in trials])),
        measures=tuple(limit_measure for trial in trials for limit_measure in trial.measures),
        confusion=np.mean(np.array([trial.confusion for trial in trials]), axis=0),
        bound=None,
        randomised_cost=None,
    )


class TrainsOneModel(Protocol):
    """A piece of work that trains one model. It may be sent to another process."""

    @property
    def experiment(self) -> Experiment:
        """The experiment, which names the model."""


_Task = TypeVar("_Task", bound=TrainsOneModel)
_Answer = TypeVar("_Answer")


def attempt(work: Callable[[_Task], _Answer], task: _Task, isolate: bool) -> _Answer | str:
    """Return `work(task)`, or the message that says why it failed, so that one model cannot stop the others.

    With `isolate`, a model that cannot be interrupted runs in a separate process, so that it can be cancelled.
    """
    try:
        with progress.quietly():
            if isolate and not task.experiment.kind.interruptible:
                return call_in_process(work, task)
            return work(task)
    except InputError as error:
        return str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A bug in csviz stopped the model %s", task.experiment.model)
        return f"This is a bug in csviz: {type(error).__name__}: {error}"
