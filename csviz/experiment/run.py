"""From an experiment to its result."""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.progress import quietly, report, watching_with
from csviz.common.quality import Quality
from csviz.constraints.finding import UnmetLimits
from csviz.costs.limit import measure
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result, evaluate, evaluate_training, pooled
from csviz.experiment.saved_fit import SavedFit, TrainedModel
from csviz.experiment.stages import Stages
from csviz.experiment.table_model import TableModel
from csviz.models.abilities import StoresBlend

Chosen = Mapping[str, Any]
DRAFT_ROWS = 1500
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

    A long fit hands `on_draft` its state now and then. With `isolate`, work that cannot be interrupted is done in a
    process that can be ended. If `stages` has restored this experiment's fit from a file, nothing is trained.
    """
    stages = stages or Stages()
    saved = stages.saved_fit(experiment)
    if saved is not None:
        return _from_saved_fit(experiment, stages, saved)
    train_rows, test_rows, folds = _layout(experiment, stages)
    experiment.kind.import_fit()  # the first call imports it, which is no part of the training time
    started = last_shown = time.perf_counter()

    def show(draft: Callable[[], TableModel]) -> None:
        nonlocal last_shown
        if on_draft and time.perf_counter() - last_shown > _SECONDS_BETWEEN_DRAFTS:
            on_draft(_draft(experiment, stages, draft(), chosen, train_rows, test_rows))
            last_shown = time.perf_counter()

    with watching_with(uses_processes=isolate):
        chosen = stages.choose(experiment, train_rows)
        report("Training")
        model = stages.fit(experiment, train_rows, chosen, show)
        model = _tightened_if_broken(experiment, stages, model, chosen, train_rows, test_rows)
        model = stages.with_corners(experiment, train_rows, chosen, model)
        result = evaluated(experiment, stages, model, chosen, train_rows, test_rows)
        if folds and on_draft:
            on_draft(replace(result, quality=Quality.DRAFT))
        fold_models = []
        for number, (fold_train, fold_test) in enumerate(folds):
            report(f"Cross-validating: fold {number + 1} of {len(folds)}", number / len(folds))
            with quietly():
                fold_model = stages.fit(experiment, fold_train, stages.choose(experiment, fold_train))
            fold_models.append((fold_model, fold_test))
        result = _finished(result, fold_models)
    return replace(result, seconds=time.perf_counter() - started)


def _tightened_if_broken(
    experiment: Experiment, stages: Stages, model: TableModel, chosen: Chosen, train_rows: Ints, test_rows: Ints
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


def fit_to_save(result: Result, *, with_blends: bool = False) -> SavedFit:
    """Return what a finished result's training gave. `with_blends` adds the blend of each model's rows, where known."""
    experiment = result.experiment
    stages = result.stages
    saved = stages.saved_fit(experiment)
    if saved is not None:
        return saved

    def trained(model: TableModel, train_rows: Ints, test_rows: Ints) -> TrainedModel:
        blend = None
        if with_blends and model.learner_shares and isinstance(model.estimator, StoresBlend):
            blend = model.estimator.blend_content(stages.encode(experiment, train_rows).rows)
        return TrainedModel(model, train_rows, test_rows, blend)

    train_rows, test_rows, fold_rows = _layout(experiment, stages)
    main = trained(result.model, train_rows, test_rows)
    folds = tuple(trained(model, *rows) for (model, _), rows in zip(result.folds, fold_rows, strict=True))
    return SavedFit(experiment, main, folds, result.chosen, result.seconds)


def _from_saved_fit(experiment: Experiment, stages: Stages, saved: SavedFit) -> Result:
    """Evaluate the saved models on the rows that they were judged on."""
    main = saved.main
    result = evaluated(experiment, stages, main.model, saved.chosen, main.train_rows, main.test_rows)
    result = _finished(result, [(fold.model, fold.test_rows) for fold in saved.folds])
    return replace(result, seconds=saved.seconds)


def _finished(result: Result, folds: list[tuple[TableModel, Ints]]) -> Result:
    """Add the notes from training and, for each fold's model and held-out rows, the pooled test outcome."""
    experiment = result.experiment
    fold_models = [model for model, _ in folds]
    models = [result.model, *fold_models]
    noted = [result.model, *(model for model in fold_models if not model.estimator.converged_)]
    notes = [note for model in noted for note in model.estimator.notes_]
    notes += [note for model in models for note in model.finding.notes]
    outcomes = [evaluate(experiment, result.data, model, rows) for model, rows in folds]
    return replace(
        result,
        test=pooled(experiment, outcomes) if folds else result.test,
        folds=tuple(folds),
        converged=all(model.estimator.converged_ for model in models),
        notes=tuple(dict.fromkeys(notes)),
    )


def wants_draft(experiment: Experiment) -> bool:
    """Whether there are so many rows that a `first_draft` is worth showing first."""
    return experiment.data.own_rows > 4 * DRAFT_ROWS and experiment.kind.interruptible


def first_draft(experiment: Experiment, stages: Stages | None = None) -> Result:
    """Return an early result from a sample of the rows. A restored blend is quicker to reuse than a sample to fit."""
    stages = stages or Stages()
    train_rows, test_rows, _ = _layout(experiment, stages)
    chosen = stages.choose(experiment, train_rows)
    rows = train_rows if stages.has_saved_blend(experiment) else _sampled(experiment, train_rows)
    with quietly():
        model = stages.fit(replace(experiment, confidence=None), rows, chosen)
    return _draft(experiment, stages, model, chosen, train_rows, test_rows)


def guessed(experiment: Experiment, stages: Stages, in_drag: bool = False) -> Result | None:
    """An early result for an edit of the limits, where the search would take many fits.

    All the frames of a drag are guessed alike, so that they follow on from each other.
    """
    if experiment.costs.ranges or not (experiment.limits and stages.is_smooth(experiment)):
        return None
    train_rows, test_rows, _ = _layout(experiment, stages)
    chosen = stages.choose(experiment, train_rows)
    model = stages.searcher(experiment, train_rows, chosen).guess(experiment.limits, experiment.confidence, in_drag)
    if model is None:
        return None
    result = evaluated(experiment, stages, model, chosen, train_rows, test_rows)
    return replace(result, quality=Quality.PREVIEW if in_drag else Quality.DRAFT)


def evaluated(
    experiment: Experiment, stages: Stages, model: TableModel, chosen: Chosen, train_rows: Ints, test_rows: Ints
) -> Result:
    data, chosen = stages.inputs(experiment).data, chosen or model.estimator.chosen_
    test = evaluate(experiment, data, model, test_rows) if len(test_rows) else None
    train = evaluate_training(experiment, stages, model, train_rows)
    return Result(experiment, data, model, train, test, chosen, stages=stages)


def _layout(experiment: Experiment, stages: Stages) -> tuple[Ints, Ints, list[tuple[Ints, Ints]]]:
    """The main model's training and test rows, and the folds if there are any."""
    data = experiment.data
    if len(data) == 0:
        raise InputError("There are no points yet. Paint some, or open a file.")
    pairs = stages.split(experiment)
    if len(pairs) == 1:
        return *pairs[0], []
    return np.arange(len(data)), np.arange(0), [pair for pair in pairs if len(pair[0]) and len(pair[1])]


def _sampled(experiment: Experiment, rows: Ints) -> Ints:
    """A fixed sample of `rows` that loses no class."""
    _, firsts = np.unique(experiment.data.y[rows], return_index=True)
    return rows[np.union1d(spread_sample(len(rows), DRAFT_ROWS), firsts)]


def _draft(experiment: Experiment, stages: Stages, model: TableModel, chosen: Chosen, *rows: Ints) -> Result:
    return replace(
        evaluated(experiment, stages, model, chosen, *(_sampled(experiment, r) for r in rows)), quality=Quality.DRAFT
    )
