"""Runs several models on the same splits. Preprocessing and tuning see only each split's training rows."""

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from csviz.common import progress
from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.costs.presets import random_costs
from csviz.costs.sheet import CostSheet
from csviz.data.generators import with_new_training_sample
from csviz.evaluation.checks import data_checks
from csviz.evaluation.comparison_results import Comparison, Plan, has_one_split
from csviz.evaluation.parallel import map_in_parallel
from csviz.evaluation.trials import Trial, attempt, pooled_over_costs, trial_of
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.run import evaluate_model
from csviz.experiment.stages import Stages

DEFAULT_REPEATS = 5  # of a hold-out split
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
    splits = make_splits(experiment, plan)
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
        comparison = comparison.with_trial(name, trial_or_error)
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


def make_splits(experiment: Experiment, plan: Plan) -> list[tuple[Ints, Ints]]:
    """Return the training rows and the test rows of every split, over all the repeats."""
    data = experiment.data
    split = experiment.split_in_use
    if has_one_split(experiment):
        n_repeats = 1
    elif split.kind == "folds" and not data.fresh_rows:
        n_repeats = plan.repeats or 1
    else:
        n_repeats = plan.repeats or DEFAULT_REPEATS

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
    return task.experiment.model, attempt(_run_task, task, isolate)


def _run_task(task: _Task) -> Trial:
    """Fit and test one model on one split, under each cost matrix. The time and the kept result are the first's."""
    from csviz.common.threads import one_blas_thread

    task.experiment.kind.import_fit()  # so that importing the model is not timed
    stages = Stages()  # with empty caches, so that a fit is timed whole
    trials = []
    result = None
    with one_blas_thread():
        for experiment in _with_each_cost_matrix(task.experiment, task.n_random_costs):
            start_time = time.perf_counter()
            settings = stages.choose(experiment, task.train_rows)
            model = stages.fit(experiment, task.train_rows, settings)
            seconds = time.perf_counter() - start_time
            if task.keep_result and result is None:
                result = evaluate_model(experiment, stages, model, settings, task.train_rows, task.test_rows)
            outcome = evaluate(experiment, stages.inputs(experiment).data, model, task.test_rows)
            trials.append(trial_of(experiment, model, outcome, len(task.train_rows), seconds))

    trial = pooled_over_costs(trials)
    if result is not None:
        result = replace(result, converged=trial.converged, notes=trial.notes, seconds=trial.seconds, stages=Stages())
    return replace(trial, result=result)


def _with_each_cost_matrix(experiment: Experiment, n_random_costs: int) -> list[Experiment]:
    """Return the experiment under each random cost matrix, or as it is for none. Tuning uses the first matrix."""
    if not n_random_costs:
        return [experiment]
    classes = experiment.data.classes
    data = experiment.data.with_features(experiment.features)
    matrices = [random_costs(len(classes), experiment.seed + index) for index in range(n_random_costs)]
    sheets = [CostSheet.of(matrix, classes) for matrix in matrices]
    return [replace(experiment.with_costs(sheet), data=data, tuning_costs=sheets[0]) for sheet in sheets]
