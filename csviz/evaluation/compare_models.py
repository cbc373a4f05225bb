"""Runs several models on the same splits. Preprocessing and tuning see only each split's training rows."""

import itertools
import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process
from csviz.constraints.limit import Measure, measure
from csviz.costs.presets import random_costs
from csviz.costs.sheet import CostSheet
from csviz.data.generators import with_new_training_sample
from csviz.evaluation.checks import data_checks
from csviz.evaluation.comparison_results import Comparison, Plan, Trial, has_one_split
from csviz.evaluation.parallel import map_in_parallel
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.run import evaluate_model
from csviz.experiment.stages import Stages

_DEFAULT_REPEATS = 5  # of a hold-out split
_N_SEEDS = 2**32


@dataclass(frozen=True, eq=False)
class _Task:
    """One model to fit and test on one split. It may be sent to another process."""

    experiment: Experiment
    n_random_costs: int  # 0 for the experiment's own costs
    train_rows: Ints
    test_rows: Ints
    keep_result: bool


def compare(experiment: Experiment, plan: Plan, *, isolate: bool = False) -> Iterator[Comparison]:
    """Yield an empty comparison, and then a fuller one as each trial finishes.

    Each model takes its settings from `experiment.settings`. With `isolate`, a model that cannot be interrupted runs in
    a separate process, so that it can be cancelled.
    """
    if plan.folds is not None:
        experiment = replace(experiment, split=experiment.split.in_folds(plan.folds))
    splits = _make_splits(experiment, plan)
    warnings = tuple(check.warning for check in data_checks(experiment, Stages()) if check.warning)
    comparison = Comparison(experiment, plan, len(splits), warnings=warnings)
    yield comparison

    def pending_calls() -> Iterator[tuple[_Task, bool]]:
        """Yield the arguments of each call lazily, so that a model that has already failed is skipped."""
        for index, (sample, (train, test)) in enumerate(zip(_training_samples(experiment), splits, strict=False)):
            for name in plan.models:
                if name not in comparison.errors:
                    task = _Task(replace(sample, model=name), plan.random_costs, train, test, keep_result=index == 0)
                    yield task, isolate and plan.jobs == 1

    progress.report("Comparing models", 0)
    for name, trial_or_error in map_in_parallel(_try_task, pending_calls(), plan.jobs):
        if isinstance(trial_or_error, str):
            comparison = replace(comparison, errors={name: trial_or_error, **comparison.errors})
        else:
            trials = (*comparison.trials.get(name, ()), trial_or_error)
            comparison = replace(comparison, trials={**comparison.trials, name: trials})
        progress.report("Comparing models", comparison.share_done)
        yield comparison


def _training_samples(experiment: Experiment) -> Iterator[Experiment]:
    """Yield the experiment for each split. Where fresh rows are tested on, each has a new training sample."""
    yield experiment
    for index in itertools.count(1):
        if experiment.data.fresh_rows:
            yield replace(experiment, data=with_new_training_sample(experiment.data, index))
        else:
            yield experiment


def _make_splits(experiment: Experiment, plan: Plan) -> list[tuple[Ints, Ints]]:
    """Return the training rows and the test rows of every split, over all the repeats."""
    data = experiment.data
    split = experiment.split_in_use
    if has_one_split(experiment):
        n_repeats = 1
    elif split.kind == "folds" and not data.fresh_rows:
        n_repeats = plan.repeats or 1
    else:
        n_repeats = plan.repeats or _DEFAULT_REPEATS

    stages = Stages()
    splits: list[tuple[Ints, Ints]] = []
    if len(data):
        for repeat in range(n_repeats):
            seed = (experiment.seed + repeat) % _N_SEEDS
            splits += stages.split(replace(experiment, split=split, seed=seed))
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("A comparison needs rows to test on. Hold some out, or use folds.")
    return splits


def _try_task(task: _Task, isolate: bool) -> tuple[str, Trial | str]:
    """Run a task, and return the model's name with its trial, or with the message that says why it failed."""
    name = task.experiment.model
    try:
        with progress.quietly():
            if isolate and not task.experiment.kind.interruptible:
                return name, call_in_process(_run_task, task)
            return name, _run_task(task)
    except InputError as error:
        return name, str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A bug in csviz stopped the model %s", name)
        return name, f"This is a bug in csviz: {type(error).__name__}: {error}"


def _run_task(task: _Task) -> Trial:
    """Fit and test one model on one split, under each cost matrix. The time and the kept result are the first's."""
    from csviz.common.threads import one_blas_thread

    task.experiment.kind.import_fit()  # so that importing the model is not timed
    experiments = _with_each_cost_matrix(task.experiment, task.n_random_costs)
    stages = Stages()  # with empty caches, so that a fit is timed whole
    row_costs = np.zeros(len(task.test_rows))
    mean_costs = []
    error_bars = []
    extreme_costs = []
    max_gaps = []
    measures: list[Measure] = []
    notes: dict[str, None] = {}  # an ordered set
    converged = True
    result = None

    with one_blas_thread():
        for index, experiment in enumerate(experiments):
            start_time = time.perf_counter()
            settings = stages.choose(experiment, task.train_rows)
            model = stages.fit(experiment, task.train_rows, settings)
            if index == 0:
                seconds = time.perf_counter() - start_time
                if task.keep_result:
                    result = evaluate_model(experiment, stages, model, settings, task.train_rows, task.test_rows)

            outcome = evaluate(experiment, stages.inputs(experiment).data, model, task.test_rows)
            row_costs += outcome.paid * outcome.weights / len(experiments)
            mean_costs.append(outcome.mean_cost)
            error_bars.append(np.abs(np.subtract(outcome.interval, outcome.mean_cost)))
            extreme_costs += [float(outcome.costs.min()), float(outcome.costs.max())]
            max_gaps.append(np.ptp(outcome.typical_costs, axis=0).max())
            measures += [measure(limit, experiment.costs, outcome) for limit in experiment.limits]
            notes |= dict.fromkeys([*model.estimator.notes_, *model.finding.notes])
            converged &= bool(model.estimator.converged_)

    if result is not None:
        result = replace(result, converged=converged, notes=tuple(notes), seconds=seconds, stages=Stages())
    below, above = np.mean(error_bars, axis=0)
    return Trial(
        rows=task.test_rows,
        n_train_rows=len(task.train_rows),
        row_costs=row_costs,
        mean_costs=np.array(mean_costs),
        error_bar=(below, above),
        cost_bounds=(min(extreme_costs), max(extreme_costs)),
        seconds=seconds,
        notes=tuple(notes),
        converged=converged,
        result=result,
        max_cost_gap=float(np.mean(max_gaps)),
        measures=tuple(measures),
    )


def _with_each_cost_matrix(experiment: Experiment, n_random_costs: int) -> list[Experiment]:
    """Return the experiment under each random cost matrix, or as it is for none. Tuning uses the first matrix."""
    if not n_random_costs:
        return [experiment]
    classes = experiment.data.classes
    data = experiment.data.with_features(experiment.features)
    matrices = [random_costs(len(classes), experiment.seed + index) for index in range(n_random_costs)]
    sheets = [CostSheet.of(matrix, classes) for matrix in matrices]
    return [replace(experiment.with_costs(sheet), data=data, tuning_costs=sheets[0]) for sheet in sheets]
