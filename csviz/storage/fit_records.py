"""The fitted models in an experiment file.

Each is stored as a model file holds it, together with what that leaves out: its training and test rows, what the search
for limits and ranges found, and its training history. The fields of the dataclasses here are the file's keys.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.records import Scalar, nested_values, plain, record, require, require_shapes
from csviz.constraints.finding import CostSearchResult
from csviz.constraints.grid_regret import GridCosts
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import evaluate
from csviz.experiment.stages import SavedFit, TrainedModel
from csviz.experiment.table_model import TableModel
from csviz.models.abilities import StoresBlend, TrainsInSteps
from csviz.models.history import Step
from csviz.runtime.gaussians import Mixture
from csviz.storage.model_file import model_content, model_from_content

_MISMATCH_ERRORS = (ValueError, TypeError, LookupError)  # what arrays that do not fit each other raise


@dataclass(frozen=True)
class _Step:
    """One step of training, with the model's parameters after it as `state`."""

    iteration: int
    objective: float
    gap_or_cost: float
    state: Floats | Mixture


@dataclass(frozen=True)
class _TrainedModel:
    """A model that was trained on one split of the rows."""

    model: Mapping[str, Any]  # the content of a model file
    train_rows: Ints
    test_rows: Ints
    finding: CostSearchResult
    history: tuple[_Step, ...] = ()
    best_step: int | None = None
    blend: Any = None  # the estimator's own, which it checks


@dataclass(frozen=True)
class _Fit:
    """An experiment's main model, the models of its folds, the settings that were chosen, and the time it all took."""

    data_key: str  # a digest of the rows that it was trained and tested on
    main: _TrainedModel
    folds: tuple[_TrainedModel, ...]
    chosen: Mapping[str, Scalar]
    seconds: float


def fit_content(fit: SavedFit) -> dict[str, Any]:
    """Return a fit, without its experiment, as plain values and arrays."""
    main = _to_record(fit.main, with_history=True)
    folds = tuple(_to_record(fold, with_history=False) for fold in fit.folds)
    return plain(_Fit(fit.experiment.data.key, main, folds, fit.chosen, fit.seconds))


def fit_from_content(content: Mapping[str, Any], experiment: Experiment) -> SavedFit:
    """Undo `fit_content`, trusting nothing. Raise `InputError` unless the fit is whole and suits the experiment."""
    stored = record(_Fit, content, "file.fits")
    require(stored.data_key == experiment.data.key, "It was trained on other rows.")
    try:
        main = _from_record(stored.main, experiment)
        folds = tuple(_from_record(fold, experiment) for fold in stored.folds)
    except InputError:
        raise
    except _MISMATCH_ERRORS:
        raise InputError("Its parts do not match each other, or the data.") from None
    require(all(len(fold.test_rows) for fold in folds), "A fold has no test rows.")
    return SavedFit(experiment, main, folds, stored.chosen, stored.seconds)


def _to_record(trained: TrainedModel, with_history: bool) -> _TrainedModel:
    """Return a trained model in the form in which it is stored."""
    model = trained.model
    stored = _TrainedModel(model_content(model), trained.train_rows, trained.test_rows, model.finding)
    best_step = model.estimator.training.best_step
    if with_history and isinstance(model.estimator, TrainsInSteps):
        history = tuple(
            _Step(step.iteration, step.objective, step.check, step.state) for step in model.estimator.history_
        )
        stored = replace(stored, history=history, best_step=best_step)
    return replace(stored, blend=trained.blend)


def _from_record(stored: _TrainedModel, experiment: Experiment) -> TrainedModel:
    """Undo `_to_record`, after checking that the model suits the experiment and its data."""
    model = model_from_content(dict(stored.model))
    is_for_experiment = isinstance(model, TableModel) and model.name == experiment.model
    require(is_for_experiment and model.costs == experiment.costs, "It is of another model, or for other costs.")

    n_rows = len(experiment.data)
    _check_row_indices(stored.train_rows, n_rows)
    _check_row_indices(stored.test_rows, n_rows)
    require(len(stored.train_rows), "It has no training rows.")
    require(not np.isin(stored.test_rows, stored.train_rows).any(), "A test row is also a training row.")
    data = experiment.data.with_features(experiment.features)
    evaluate(experiment, data, model, stored.train_rows[:1])  # fails if it cannot read the data's columns

    _check_finding(stored.finding, experiment)
    if stored.history:
        model = replace(model, estimator=_with_history(model.estimator, stored))
    if stored.blend is not None:
        require(isinstance(model.estimator, StoresBlend), "It has a blend that its model cannot use.")
        model.estimator.check_blend_content(stored.blend, len(stored.train_rows))
    return TrainedModel(replace(model, finding=stored.finding), stored.train_rows, stored.test_rows, stored.blend)


def _check_row_indices(rows: Ints, n_rows: int) -> None:
    """Raise `InputError` unless `rows` are distinct indices from 0 to `n_rows - 1`."""
    are_in_range = rows.ndim == 1 and ((rows >= 0) & (rows < n_rows)).all()
    require(are_in_range and len(np.unique(rows)) == len(rows), "Its rows are not rows of the data.")


def _check_finding(finding: CostSearchResult, experiment: Experiment) -> None:
    """Check that what a search found is about the experiment's own limits and ranges."""
    require(all(priced.limit in experiment.limits for priced in finding.limits), "It was made for other limits.")
    if finding.regret is None:
        return
    costs = experiment.costs
    n_ranges = len(costs.ranges)
    stakes = finding.regret.stakes
    per_range = f"{n_ranges}"
    if isinstance(stakes, GridCosts):
        require(len(stakes.levels) == n_ranges and min(stakes.levels, default=0) >= 2, "Its grid does not fit.")
        per_rule = f"{math.prod(stakes.levels)}"
        require_shapes(stakes, risks=f"{per_rule} {len(costs.actions)} rows")
    else:
        per_rule = f"{n_ranges + 1}"
        require_shapes(stakes, fixed=f"{len(costs.actions)} rows", slopes=f"{n_ranges} rows", actions=per_range)
        require(np.isin(stakes.actions, range(len(costs.actions))).all(), "A range belongs to no action.")
    require_shapes(finding.regret.least, point=per_range, if_known=per_range, rule=per_rule, midpoint_rule=per_rule)
    require(all(np.isfinite(array).all() for array in _arrays_in(finding)), "Its regrets are not finite.")


def _with_history(estimator: Any, stored: _TrainedModel) -> Any:
    """Return a fitted model with its steps of training, after checking that each has the form of the fitted rule."""
    require(isinstance(estimator, TrainsInSteps), "It has a history, but is not trained in steps.")
    history = [Step(step.iteration, step.objective, step.gap_or_cost, step.state) for step in stored.history]
    if stored.best_step is not None:
        require(0 <= stored.best_step < len(stored.history), "The step that was kept is not in its history.")
    estimator = estimator.with_training(history=history, best_step=stored.best_step)
    shapes = [array.shape for array in _arrays_in(estimator.rule_)]
    for index, step in enumerate(stored.history):
        step_shapes = [array.shape for array in _arrays_in(estimator.at_step(index).rule_)]
        is_finite = all(np.isfinite(array).all() for array in _arrays_in(step.state))
        require(step_shapes == shapes and is_finite, "A step of its history does not match its rule.")
    return estimator


def _arrays_in(value: Any) -> list[np.ndarray[Any, Any]]:
    """Return all the arrays that are nested in a value."""
    return [part for part in nested_values(value) if isinstance(part, np.ndarray)]
