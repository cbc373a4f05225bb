"""Runs a study: every model is trained and tested on every draw, at every value of what varies."""

import math
import time
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.outcome import share_weights
from csviz.data.dataset import Recipe
from csviz.data.generators import labels_of_generated_classes, true_posteriors
from csviz.evaluation.checks import data_checks
from csviz.evaluation.comparison_results import Comparison, Plan
from csviz.evaluation.parallel import map_in_parallel
from csviz.evaluation.trials import Trial, attempt, trial_of
from csviz.experiment.encoded import cost_columns
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.stages import Stages
from csviz.studies.backtest import Backtest
from csviz.studies.draws import Draw, with_guards_settled
from csviz.studies.results import Study, StudyPlan
from csviz.studies.variations import (
    MAX_VALUES,
    ClassShare,
    FeatureShift,
    LabelNoise,
    TrainingRows,
    Variation,
    has_known_densities,
)

VARIATIONS: dict[str, type[Variation]] = {
    variation.name: variation for variation in (TrainingRows, ClassShare, FeatureShift, LabelNoise, Backtest)
}


@dataclass(frozen=True, eq=False)
class _Task:
    """One model to fit on one draw: at one value, or frozen for all. It may be sent to another process."""

    variation: Variation
    draw: Draw
    index: int | None  # of the value, or None for the frozen model

    @property
    def experiment(self) -> Experiment:
        """The draw's experiment, which names the model."""
        return self.draw.experiment

    @property
    def tested_indices(self) -> Sequence[int]:
        """The indices of the values at which the model is tested."""
        return range(len(self.variation.values)) if self.index is None else [self.index]


@dataclass(frozen=True)
class _Answer:
    """What a task found at each of its values: trials, or the message that says why it failed."""

    model: str
    is_frozen: bool
    by_index: dict[int, Trial | str]


def run_study(experiment: Experiment, plan: StudyPlan, *, isolate: bool = False) -> Iterator[Study]:
    """Yield an empty study, and then a fuller one as each fit finishes. `isolate` is as in `compare`."""
    variation = _set_up(experiment, plan)
    warnings = tuple(check.warning for check in data_checks(experiment, Stages()) if check.warning)
    empty = Comparison(variation.experiment, plan.comparison, len(variation.draws), warnings=warnings)
    points = (empty,) * len(variation.values)
    study = Study(experiment, plan, variation, points, points if variation.has_frozen_models else ())
    if has_known_densities(variation.experiment):
        study = replace(study, bayes_costs=_bayes_costs(variation))
    yield study

    jobs = plan.comparison.jobs
    calls = ((task, isolate and jobs == 1) for task in _tasks(variation, plan.comparison))
    progress.report("Running the study", 0)
    for answer in map_in_parallel(_try_task, calls, jobs):
        if answer.is_frozen:
            study = replace(study, frozen=_with_answer(study.frozen, answer))
        else:
            study = replace(study, retrained=_with_answer(study.retrained, answer))
        progress.report("Running the study", study.share_done)
        yield study


def finished_study(experiment: Experiment, plan: StudyPlan) -> Study:
    """Run a study to its end, passing over the partial results that it yields on the way."""
    return deque(run_study(experiment, plan), maxlen=1).pop()


def _set_up(experiment: Experiment, plan: StudyPlan) -> Variation:
    """Return the plan's variation, or raise `InputError` if the plan does not suit the experiment."""
    if plan.vary not in VARIATIONS:
        raise InputError(f"There is no study of {plan.vary!r}. Choose from {listed(VARIATIONS)}.")
    if plan.comparison.random_costs:
        raise InputError("A study is made at your own costs, so it cannot also average over random ones.")
    if len(plan.values) > MAX_VALUES or not all(math.isfinite(value) for value in plan.values):
        raise InputError(f"A study takes at most {MAX_VALUES} values, and each must be a finite number.")
    if not len(experiment.data):
        raise InputError("There are no points yet. Paint some, or open a file.")
    kind = VARIATIONS[plan.vary]
    experiment = with_guards_settled(experiment)
    subject = kind.chosen_subject(experiment, plan.subject)
    return kind.of(experiment, plan.comparison, subject, sorted(set(plan.values)))


def _tasks(variation: Variation, plan: Plan) -> Iterator[_Task]:
    """Yield the tasks draw by draw, so that every curve appears early and is then refined."""
    without_draws = replace(variation, draws=())  # which a task need not carry to another process
    frozen = [None] if variation.has_frozen_models else []
    for draw in variation.draws:
        for index in (*frozen, *range(len(variation.values))):
            for name in plan.models:
                yield _Task(without_draws, replace(draw, experiment=replace(draw.experiment, model=name)), index)


def _with_answer(points: tuple[Comparison, ...], answer: _Answer) -> tuple[Comparison, ...]:
    """Return the comparisons at all the values, with a task's answer added."""
    updated = list(points)
    for index, trial_or_error in answer.by_index.items():
        updated[index] = points[index].with_trial(answer.model, trial_or_error)
    return tuple(updated)


def _try_task(task: _Task, isolate: bool) -> _Answer:
    """Run a task, and return its trials or its failure."""
    trials = attempt(_run_task, task, isolate)
    answers: Sequence[Trial | str] = [trials] * len(task.tested_indices) if isinstance(trials, str) else trials
    return _Answer(task.experiment.model, task.index is None, dict(zip(task.tested_indices, answers, strict=True)))


def _run_task(task: _Task) -> list[Trial]:
    """Fit one model, and test it at each of the task's values."""
    from csviz.common.threads import one_blas_thread

    variation = task.variation
    if task.index is None:
        training = variation.frozen_world(task.draw)
    else:
        training = variation.world(task.draw, variation.values[task.index])
    stages = Stages()
    trials = []
    with one_blas_thread():
        start_time = time.perf_counter()
        settings = stages.choose(training.experiment, training.train_rows)
        model = stages.fit(training.experiment, training.train_rows, settings)
        seconds = time.perf_counter() - start_time
        for index in task.tested_indices:
            world = training if index == task.index else variation.world(task.draw, variation.values[index])
            outcome = evaluate(world.experiment, stages.inputs(world.experiment).data, model, world.test_rows)
            # A sample of the training rows overlaps the other splits no more than all of them do.
            trials.append(trial_of(world.experiment, model, outcome, len(task.draw.train_rows), seconds))
    return trials


def _bayes_costs(variation: Variation) -> tuple[float, ...]:
    """Return the test rows' mean cost under the Bayes rule of the world at each value. It keeps no limits.

    Of all that can vary, only the class shares change it: the rule of a shifted world moves with the rows.
    """
    draw = variation.draws[0]
    sheet = variation.experiment.costs
    data = variation.experiment.data
    assert isinstance(data.origin, Recipe)
    rows = draw.test_rows
    actual = data.y[rows]
    points = np.column_stack([column.values[rows] for column in data.columns])
    posteriors = np.zeros((len(rows), len(data.classes)))
    posteriors[:, labels_of_generated_classes(data)] = true_posteriors(data.origin, points)
    costs = np.broadcast_to(sheet.evaluate(cost_columns(sheet, data, rows)), (len(rows), *sheet.factors.shape))

    mean_costs = []
    for value in variation.values:
        weights = share_weights(actual, variation.world(draw, value).experiment.class_shares)
        class_weights = np.ones(len(data.classes))
        class_weights[actual] = weights  # the rows of a class share one weight
        decisions = np.einsum("iaj,ij->ia", costs, posteriors * class_weights).argmin(axis=1)
        paid = costs[np.arange(len(rows)), decisions, actual]
        mean_costs.append(float(np.average(paid, weights=weights)))
    return tuple(mean_costs)
