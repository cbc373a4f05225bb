"""From an experiment to its result."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.memo import remembered
from csviz.common.progress import quietly, report
from csviz.data.splits import split_rows
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result, evaluate, pooled
from csviz.experiment.stages import Stages
from csviz.experiment.training import choose, inputs, open_settings, train
from csviz.models.table_model import TableModel

DRAFT_ROWS = 1500
_SECONDS_BETWEEN_DRAFTS = 0.4


def run(
    experiment: Experiment,
    stages: Stages | None = None,
    *,
    isolate: bool = False,
    on_draft: Callable[[Result], None] | None = None,
) -> Result:
    """Train and evaluate. The result depends on the experiment alone, never on what was run before.

    A long fit hands `on_draft` its state now and then. For `isolate`, see `training.train`.
    """
    train_rows, test_rows, folds = _layout(experiment)
    experiment.kind.build()  # the first call imports scikit-learn, which is no part of the training time
    started = last_shown = time.perf_counter()
    chosen = choose(experiment, train_rows)

    def show(unfinished: Callable[[], TableModel]) -> None:
        nonlocal last_shown
        if on_draft and time.perf_counter() - last_shown > _SECONDS_BETWEEN_DRAFTS:
            on_draft(replace(_draft(experiment, unfinished(), train_rows, test_rows), chosen=chosen))
            last_shown = time.perf_counter()

    report("Training")
    model, _ = train(experiment, train_rows, chosen=chosen, isolate=isolate, on_unfinished=show)
    result = replace(_evaluated(experiment, model, train_rows, test_rows), chosen=chosen)
    if folds and on_draft:
        on_draft(replace(result, draft=True))

    outcomes, estimators = [], [model.estimator]
    for number, (fold_train, fold_test) in enumerate(folds):
        report(f"Cross-validating: fold {number + 1} of {len(folds)}", number / len(folds))
        with quietly():
            fold_model, _ = train(experiment, fold_train, isolate=isolate)
        outcomes.append(evaluate(experiment, fold_model, fold_test))
        estimators.append(fold_model.estimator)
    return replace(
        result,
        test=pooled(experiment, outcomes) if folds else result.test,
        converged=all(getattr(estimator, "converged_", True) for estimator in estimators),
        notes=tuple(dict.fromkeys(note for estimator in estimators for note in getattr(estimator, "notes_", ()))),
        seconds=time.perf_counter() - started,
    )


def wants_draft(experiment: Experiment) -> bool:
    """Whether there are so many rows that a `first_draft` is worth showing first."""
    return len(experiment.data) > 4 * DRAFT_ROWS and experiment.kind.interruptible


def first_draft(experiment: Experiment, stages: Stages | None = None) -> Result:
    """An early result from a sample of the rows."""
    train_rows, test_rows, _ = _layout(experiment)
    chosen = choose(experiment, train_rows) if open_settings(experiment) else {}
    with quietly():
        model, _ = train(experiment, _sampled(experiment, train_rows), chosen=chosen)
    return replace(_draft(experiment, model, train_rows, test_rows), chosen=chosen)


def _layout(experiment: Experiment) -> tuple[Ints, Ints, list[tuple[Ints, Ints]]]:
    """The main model's training and test rows, and the folds if there are any."""
    data = experiment.data
    if len(data) == 0:
        raise InputError("There are no points yet. Paint some, or open a file.")
    pairs = remembered(
        "split",
        lambda: (data.key, experiment.split, experiment.seed),
        lambda: split_rows(data, experiment.split, experiment.seed),
    )
    if len(pairs) == 1:
        return *pairs[0], []
    return np.arange(len(data)), np.arange(0), [pair for pair in pairs if len(pair[0]) and len(pair[1])]


def _sampled(experiment: Experiment, rows: Ints) -> Ints:
    """A fixed sample of `rows` that loses no class."""
    _, firsts = np.unique(experiment.data.y[rows], return_index=True)
    return rows[np.union1d(spread_sample(len(rows), DRAFT_ROWS), firsts)]


def _draft(experiment: Experiment, model: TableModel, train_rows: Ints, test_rows: Ints) -> Result:
    samples = _sampled(experiment, train_rows), _sampled(experiment, test_rows)
    return replace(_evaluated(experiment, model, *samples), draft=True)


def _evaluated(experiment: Experiment, model: TableModel, train_rows: Ints, test_rows: Ints) -> Result:
    test = evaluate(experiment, model, test_rows) if len(test_rows) else None
    return Result(experiment, inputs(experiment), model, evaluate(experiment, model, train_rows), test)
