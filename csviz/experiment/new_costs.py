"""Making a trained model decide under other costs, with no rows and no training.

That is sound wherever the model's probabilities do not rest on the old costs. Whatever was found by searching the
training rows under the old costs cannot be found again: the surcharges that keep limits, the values to act on within
ranges, and the cost on the test rows.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.alignment import align
from csviz.costs.normal_form import cost_scale
from csviz.costs.sheet import CostSheet
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import Shares, TrainingSummary
from csviz.models.abilities import FollowsCosts
from csviz.models.fitted import ModelCosts


def why_costs_are_fixed(model: TableModel) -> str:
    """Return why a model cannot decide under other costs without training, or "" if it can."""
    estimator = model.estimator
    name = f"This model ({model.kind.title})"
    if not estimator.is_cost_sensitive:
        return f"{name} takes no notice of costs, so others would change no decision."
    has_neutral_scores = model.kind.has_probabilities and not estimator.trains_on_costs
    if not (model.is_calibrated or has_neutral_scores):
        return (
            f"{name} was trained on its costs and has no calibrated probabilities, so it cannot decide under others. "
            "Train it again with them, or use the blend, which can."
        )
    if model.surcharges is not None or (model.memory and model.memory.limits):
        return (
            "This model's limits were priced for its own costs, and under others they might not hold. "
            "Use its experiment file, which has the rows to price them again."
        )
    return ""


def with_new_costs(model: TableModel, costs: CostSheet, column_means: Mapping[str, float] | None = None) -> TableModel:
    """Return the model deciding by `costs`, or raise `InputError` if it cannot.

    `column_means` has a typical value for each column of the costs that the model does not already read.
    """
    if replace(costs, gains=model.costs.gains, unit=model.costs.unit) == model.costs:
        return replace(model, costs=costs)
    reason = why_costs_are_fixed(model)
    if reason:
        raise InputError(reason)
    if costs.classes != model.costs.classes:
        raise InputError(
            f"The costs must be for the model's classes, {listed(model.costs.classes)}; got {listed(costs.classes)}."
        )

    known_means = {**(column_means or {}), **{column.name: column.fill for column in model.inputs}, **model.cost_means}
    cost_means = {name: known_means[name] for name in costs.columns}
    at_means = costs.formula_means({name: np.array([mean]) for name, mean in cost_means.items()})
    formula_means = {text: model.formula_means.get(text, value) for text, value in at_means.items()}
    matrix = costs.matrix(costs.at_means(cost_means, formula_means))
    estimator = model.estimator
    if isinstance(estimator, FollowsCosts):
        estimator = estimator.following_costs() or estimator
    aligned = align(matrix, estimator.classes_)
    scale = cost_scale(aligned.values)
    model_costs = ModelCosts(aligned.classes, aligned.actions, aligned.values, scale, bool(costs.columns))
    return TableModel(
        model.name,
        model.encoder,
        replace(estimator, spec=estimator.spec.with_cost(matrix), costs=model_costs),
        costs,
        model.label,
        cost_means,
        memory=_summary_under(model, costs),
        formula_means=formula_means,
        acted_on=tuple(costs.ends.mean(axis=0).tolist()),
        notation=model.notation,
    )


def new_costs_notes(old: TableModel, new: TableModel) -> list[str]:
    """Return what the user should know of how `new`, which `with_new_costs` made of `old`, decides."""
    if new.estimator is old.estimator:
        return []
    notes = []
    if old.memory and old.memory.promise:
        notes.append(f"The model's test result was under its own {old.costs.wording.plural}, so it is not quoted.")
    if new.costs.ranges:
        notes.append("Each range is taken at its midpoint, since the rule of least regret needs the training rows.")
    if new.plays_game:
        notes.append("The game is played on its blend's probabilities; training again could change a few decisions.")
    elif new.estimator.trains_on_costs:
        notes.append("The model's structure was chosen for its own costs, so training again might do better.")
    return notes


def _summary_under(model: TableModel, costs: CostSheet) -> TrainingSummary | None:
    """Return what still holds of the training summary: its classes and the columns in use, but not its decisions."""
    if model.memory is None:
        return None
    names = {*model.features, *costs.columns}
    columns = tuple(column for column in model.memory.columns if column.name in names)
    return replace(model.memory, columns=columns, actions=Shares((0.0,) * len(costs.actions), rows=0), promise=None)
