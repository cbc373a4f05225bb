"""Trying several models on the same splits. Preprocessing and tuning see only each split's training rows."""

import itertools
import logging
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.common.processes import call_in_process
from csviz.costs.limit import Measure, measure
from csviz.costs.presets import random_costs
from csviz.costs.sheet import CostSheet
from csviz.data.generators import with_new_training_sample
from csviz.data.splits import split_rows
from csviz.evaluation.checks import data_checks
from csviz.evaluation.comparison_results import Comparison, Plan, Trial, has_one_split
from csviz.evaluation.parallel import fan_out
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.run import evaluated
from csviz.experiment.stages import Stages

_HOLD_OUTS = 5
_SEEDS = 2**32


def compare(experiment: Experiment, plan: Plan, *, isolate: bool = False) -> Iterator[Comparison]:
    """An empty comparison, and then a fuller one as each trial comes in. Each model has its `experiment.settings`.

    With `isolate`, a model that cannot be interrupted is tried in a process that can be ended.
    """
    if plan.folds is not None:
        experiment = replace(experiment, split=experiment.split.in_folds(plan.folds))
    splits = _splits(experiment, plan)
    warnings = tuple(check.warning for check in data_checks(experiment, Stages()) if check.warning)
    comparison = Comparison(experiment, plan, len(splits), warnings=warnings)
    yield comparison

    pieces = (
        (replace(sample, model=name), plan.random_costs, *rows, number == 0, isolate and plan.jobs == 1)
        for number, (sample, rows) in enumerate(zip(_samples(experiment), splits, strict=False))
        for name in plan.models
        if name not in comparison.errors
    )
    progress.report("Comparing models", 0)
    for name, found in fan_out(_attempt, pieces, plan.jobs):
        if isinstance(found, str):
            comparison = replace(comparison, errors={name: found, **comparison.errors})
        else:
            trials = (*comparison.trials.get(name, ()), found)
            comparison = replace(comparison, trials={**comparison.trials, name: trials})
        progress.report("Comparing models", comparison.share_done)
        yield comparison


def _samples(experiment: Experiment) -> Iterator[Experiment]:
    """Yield the experiment for each split. Where fresh rows are tested on, each has a new training sample."""
    yield experiment
    for number in itertools.count(1):
        if experiment.data.fresh_rows:
            yield replace(experiment, data=with_new_training_sample(experiment.data, number))
        else:
            yield experiment


def _splits(experiment: Experiment, plan: Plan) -> list[tuple[Ints, Ints]]:
    """Return the training rows and the test rows of every split, over all the repeats."""
    data = experiment.data
    split = experiment.split_in_use
    if has_one_split(experiment):
        repeats = 1
    elif split.kind == "folds" and not data.fresh_rows:
        repeats = plan.repeats or 1
    else:
        repeats = plan.repeats or _HOLD_OUTS
    seeds = [(experiment.seed + repeat) % _SEEDS for repeat in range(repeats)]
    seen = data.with_features(experiment.features)  # copies are rows that look the same to a model
    splits = [pair for seed in seeds for pair in split_rows(seen, split, seed)] if len(data) else []
    if not splits or not all(len(training) and len(test) for training, test in splits):
        raise InputError("A comparison needs rows to test on. Hold some out, or use folds.")
    return splits


def _attempt(
    experiment: Experiment, n_random: int, training: Ints, test: Ints, keep_result: bool, isolate: bool
) -> tuple[str, Trial | str]:
    """The model's name, with its trial or with why it failed."""
    arguments = (experiment, n_random, training, test, keep_result)
    try:
        with progress.quietly():
            apart = isolate and not experiment.kind.interruptible
            return experiment.model, call_in_process(_trial, *arguments) if apart else _trial(*arguments)
    except InputError as error:
        return experiment.model, str(error)
    except Exception as error:
        logging.getLogger(__name__).exception("A bug in csviz stopped the model %s", experiment.model)
        return experiment.model, f"This is a bug in csviz: {type(error).__name__}: {error}"


def _trial(experiment: Experiment, n_random: int, training: Ints, test: Ints, keep_result: bool) -> Trial:
    from csviz.common.threads import one_blas_thread

    experiment.kind.import_fit()  # so that importing it is not timed
    paid, by_costs, noise, extremes, gaps = np.zeros(len(test)), [], [], [], []
    notes: dict[str, None] = {}
    measures: list[Measure] = []
    converged = True
    tasks = _tasks(experiment, n_random)
    stages = Stages()  # fresh ones, so that a fit is timed whole
    with one_blas_thread():
        for task in tasks:
            started = time.perf_counter()
            model = stages.fit(task, training, chosen := stages.choose(task, training))
            seconds = time.perf_counter() - started
            outcome = evaluate(task, stages.inputs(task).data, model, test)
            paid += outcome.paid * outcome.weights / len(tasks)
            by_costs.append(outcome.mean_cost)
            noise.append(np.abs(np.subtract(outcome.interval, outcome.mean_cost)))
            extremes += [float(outcome.costs.min()), float(outcome.costs.max())]
            gaps.append(np.ptp(outcome.typical_costs, axis=0).max())
            measures += [measure(limit, task.costs, outcome) for limit in task.limits]
            notes |= dict.fromkeys([*model.estimator.notes_, *model.finding.notes])
            converged &= bool(model.estimator.converged_)
            if task is tasks[0]:
                first_seconds = seconds
                kept = evaluated(task, stages, model, chosen, training, test) if keep_result else None
    below, above = np.mean(noise, axis=0)
    return Trial(
        test,
        len(training),
        paid,
        np.array(by_costs),
        (below, above),
        (min(extremes), max(extremes)),
        first_seconds,
        (*notes,),
        converged,
        kept and replace(kept, converged=converged, notes=(*notes,), seconds=first_seconds, stages=Stages()),
        float(np.mean(gaps)),
        tuple(measures),
    )


def _tasks(experiment: Experiment, n_random: int) -> list[Experiment]:
    """The experiment under each cost matrix. Open settings are chosen once, under the first."""
    if not n_random:
        return [experiment]
    classes, data = experiment.data.classes, experiment.data.with_features(experiment.features)
    sheets = [CostSheet.of(random_costs(len(classes), experiment.seed + task), classes) for task in range(n_random)]
    return [replace(experiment.with_costs(sheet), data=data, tuning_costs=sheets[0]) for sheet in sheets]
