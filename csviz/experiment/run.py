"""Running an experiment: training through `Stages`, and evaluating the model on its rows.

`run` gives the final result. `first_draft` and `guess_within_limits` give quick ones for the window to show meanwhile.
"""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.progress import quietly, report, watching_with
from csviz.common.quality import Quality
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.limit import measure
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result, evaluate, evaluate_training, pool_folds
from csviz.experiment.stages import Parameters, SavedFit, Stages, TrainedModel
from csviz.experiment.table_model import TableModel
from csviz.models.abilities import StoresBlend

DRAFT_ROWS = 1500
_MIN_DRAFT_REDUCTION = 4  # a draft is worth making only if it has this many times fewer rows than the data
_SECONDS_BETWEEN_DRAFTS = 0.4
_RISK_REDUCTIONS = (50, 5)  # a confidence of 95% becomes 99.9% or, if the rows are too few for that, 99%


def run(
    experiment: Experiment,
    stages: Stages | None = None,
    *,
    isolate: bool = False,
    on_draft: Callable[[Result], None] | None = None,
) -> Result:
    """Train and evaluate. The result depends on the experiment alone, never on what `stages` has run before.

    Parameters
    ----------
    stages
        A pipeline whose cache to use. If it has restored this experiment's fit from a file, nothing is trained.
    isolate
        Whether work that cannot be interrupted is done in a process that can be ended.
    on_draft
        Receives an early result now and then during a long fit.
    """
    stages = stages or Stages()
    saved = stages.saved_fit(experiment)
    if saved is not None:
        return _result_of_saved_fit(experiment, stages, saved)
    train_rows, test_rows, folds = _rows_and_folds(experiment, stages)
    experiment.kind.import_fit()  # the first call imports it, which is no part of the training time
    start_time = time.perf_counter()
    last_draft_time = start_time

    def show_draft(build_model: Callable[[], TableModel]) -> None:
        """Evaluate the model so far and pass it on, unless the last draft was only a moment ago."""
        nonlocal last_draft_time
        if on_draft and time.perf_counter() - last_draft_time > _SECONDS_BETWEEN_DRAFTS:
            on_draft(_evaluate_draft(experiment, stages, build_model(), chosen, train_rows, test_rows))
            last_draft_time = time.perf_counter()

    with watching_with(uses_processes=isolate):
        chosen = stages.choose(experiment, train_rows)
        report("Training")
        model = stages.fit(experiment, train_rows, chosen, show_draft)
        model = _tightened_if_broken(experiment, stages, model, chosen, train_rows, test_rows)
        model = stages.with_corners(experiment, train_rows, chosen, model)
        result = evaluate_model(experiment, stages, model, chosen, train_rows, test_rows)
        if folds and on_draft:
            on_draft(replace(result, quality=Quality.DRAFT))
        result = _finish(result, _fit_folds(experiment, stages, folds))
    return replace(result, seconds=time.perf_counter() - start_time)


def _rows_and_folds(experiment: Experiment, stages: Stages) -> tuple[Ints, Ints, list[tuple[Ints, Ints]]]:
    """Return the main model's training and test rows, and those of each fold.

    Under cross-validation the main model trains on all the rows. Otherwise there are no folds.
    """
    n_rows = len(experiment.data)
    if n_rows == 0:
        raise InputError("There are no points yet. Paint some, or open a file.")
    pairs = stages.split(experiment)
    if len(pairs) == 1:
        train_rows, test_rows = pairs[0]
        return train_rows, test_rows, []
    folds = [(train_rows, test_rows) for train_rows, test_rows in pairs if len(train_rows) and len(test_rows)]
    return np.arange(n_rows), np.arange(0), folds


def _tightened_if_broken(
    experiment: Experiment, stages: Stages, model: TableModel, chosen: Parameters, train_rows: Ints, test_rows: Ints
) -> TableModel:
    """Return `model` or, if the test rows show that it breaks a limit, the model found at a far higher confidence.

    Rows that were held out at random are like the training rows, so a clear breach there means that the training rows
    were unlucky. The new search sees only the training rows too. A separate test file or the latest rows may differ
    from the training rows, so they are left to report what they find.
    """
    is_random_sample = len(test_rows) > 0 and not experiment.data.test_rows and experiment.split.kind != "latest"
    if not experiment.limits or experiment.confidence is None or not is_random_sample:
        return model
    outcome = evaluate(experiment, stages.inputs(experiment).data, model, test_rows)
    broken = [limit for limit in experiment.limits if not measure(limit, experiment.costs, outcome).kept]
    if not broken:
        return model
    for factor in _RISK_REDUCTIONS:
        confidence = 1 - (1 - experiment.confidence) / factor
        try:
            stricter = stages.fit(replace(experiment, confidence=confidence), train_rows, chosen)
        except UnmetLimits:
            continue
        note = (
            f"The first rule broke the limit “{broken[0]}” on the test rows, so a stricter one was found on the "
            "training rows. The test rows prompted that, so their figures are slightly optimistic."
        )
        finding = replace(stricter.finding, confidence=experiment.confidence, notes=(*stricter.finding.notes, note))
        return replace(stricter, finding=finding)
    return model


def evaluate_model(
    experiment: Experiment, stages: Stages, model: TableModel, chosen: Parameters, train_rows: Ints, test_rows: Ints
) -> Result:
    """Return the result of a fitted model, with its priced decisions on the training rows and any test rows."""
    data = stages.inputs(experiment).data
    test = evaluate(experiment, data, model, test_rows) if len(test_rows) else None
    train = evaluate_training(experiment, stages, model, train_rows)
    return Result(experiment, data, model, train, test, chosen=chosen or model.estimator.chosen_, stages=stages)


def _fit_folds(experiment: Experiment, stages: Stages, folds: list[tuple[Ints, Ints]]) -> list[tuple[TableModel, Ints]]:
    """Tune and fit a model on each fold's training rows, and return each with its held-out rows."""
    fitted = []
    for index, (train_rows, test_rows) in enumerate(folds):
        report(f"Cross-validating: fold {index + 1} of {len(folds)}", index / len(folds))
        with quietly():
            model = stages.fit(experiment, train_rows, stages.choose(experiment, train_rows))
        fitted.append((model, test_rows))
    return fitted


def _finish(result: Result, folds: list[tuple[TableModel, Ints]]) -> Result:
    """Add the notes from training and, from each fold's model and held-out rows, the pooled test outcome."""
    experiment = result.experiment
    fold_models = [model for model, _ in folds]
    all_models = [result.model, *fold_models]
    unconverged = [model for model in fold_models if not model.estimator.converged_]
    notes = [note for model in (result.model, *unconverged) for note in model.estimator.notes_]
    notes += [note for model in all_models for note in model.finding.notes]
    outcomes = [evaluate(experiment, result.data, model, rows) for model, rows in folds]
    return replace(
        result,
        test=pool_folds(experiment, outcomes) if folds else result.test,
        folds=tuple(folds),
        converged=all(model.estimator.converged_ for model in all_models),
        notes=tuple(dict.fromkeys(notes)),
    )


# Saved fits


def fit_to_save(result: Result, *, with_blends: bool = False) -> SavedFit:
    """Return a final result's models, to store. `with_blends` adds the blend of each model's rows, where known."""
    experiment = result.experiment
    stages = result.stages
    saved = stages.saved_fit(experiment)
    if saved is not None:
        return saved

    def trained(model: TableModel, train_rows: Ints, test_rows: Ints) -> TrainedModel:
        """Return a model with its rows, and with its blend if that is wanted."""
        blend = None
        if with_blends and (model.learner_shares or model.is_readable) and isinstance(model.estimator, StoresBlend):
            blend = model.estimator.blend_content(stages.encode(experiment, train_rows).rows)
        return TrainedModel(model, train_rows, test_rows, blend)

    train_rows, test_rows, fold_rows = _rows_and_folds(experiment, stages)
    main = trained(result.model, train_rows, test_rows)
    folds = tuple(trained(model, *rows) for (model, _), rows in zip(result.folds, fold_rows, strict=True))
    return SavedFit(experiment, main, folds, result.chosen, result.seconds)


def _result_of_saved_fit(experiment: Experiment, stages: Stages, saved: SavedFit) -> Result:
    """Evaluate the saved models on the rows that they were first evaluated on."""
    main = saved.main
    result = evaluate_model(experiment, stages, main.model, saved.chosen, main.train_rows, main.test_rows)
    result = _finish(result, [(fold.model, fold.test_rows) for fold in saved.folds])
    return replace(result, seconds=saved.seconds)


# Quick results


def wants_draft(experiment: Experiment) -> bool:
    """Return whether there are so many rows that a `first_draft` is worth showing first."""
    return experiment.data.own_rows > _MIN_DRAFT_REDUCTION * DRAFT_ROWS and experiment.kind.interruptible


def first_draft(experiment: Experiment, stages: Stages | None = None) -> Result:
    """Return an early result from a sample of the rows. A restored blend is quicker to reuse than a sample to fit."""
    stages = stages or Stages()
    train_rows, test_rows, _ = _rows_and_folds(experiment, stages)
    chosen = stages.choose(experiment, train_rows)
    rows = train_rows if stages.has_saved_blend(experiment) else _sample_rows(experiment, train_rows)
    with quietly():
        model = stages.fit(replace(experiment, confidence=None), rows, chosen)
    return _evaluate_draft(experiment, stages, model, chosen, train_rows, test_rows)


def guess_within_limits(experiment: Experiment, stages: Stages, in_drag: bool = False) -> Result | None:
    """Return a quick result for an experiment with limits, or None unless the true search would take many fits.

    In a drag it guesses whenever it can, so that the frames follow on from each other.
    """
    if experiment.costs.ranges or not experiment.limits or not experiment.kind.varies_smoothly:
        return None
    train_rows, test_rows, _ = _rows_and_folds(experiment, stages)
    chosen = stages.choose(experiment, train_rows)
    searcher = stages.searcher(experiment, train_rows, chosen)
    model = searcher.approximate(experiment.limits, experiment.confidence, always=in_drag)
    if model is None:
        return None
    result = evaluate_model(experiment, stages, model, chosen, train_rows, test_rows)
    return replace(result, quality=Quality.PREVIEW if in_drag else Quality.DRAFT)


def _evaluate_draft(
    experiment: Experiment, stages: Stages, model: TableModel, chosen: Parameters, train_rows: Ints, test_rows: Ints
) -> Result:
    """Return an early model's result on samples of the training and test rows."""
    train_sample = _sample_rows(experiment, train_rows)
    test_sample = _sample_rows(experiment, test_rows)
    result = evaluate_model(experiment, stages, model, chosen, train_sample, test_sample)
    return replace(result, quality=Quality.DRAFT)


def _sample_rows(experiment: Experiment, rows: Ints) -> Ints:
    """Return a fixed sample of about `DRAFT_ROWS` of `rows`, which includes the first row of every class."""
    _, first_of_each_class = np.unique(experiment.data.y[rows], return_index=True)
    return rows[np.union1d(spread_sample(len(rows), DRAFT_ROWS), first_of_each_class)]
