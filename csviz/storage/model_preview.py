"""A model that came without data, in the forms that the window and the commands work with."""

from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.records import nested_values
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.data.encoding import column_from_stored, stored_features
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result, evaluate
from csviz.experiment.table_model import TableModel
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.reading.labels import label_name
from csviz.runtime.scaling import Scaler
from csviz.storage.model_file import savable_name

_STAND_INS = 601
_DEVIATIONS_SHOWN = 2.5


def as_table_model(model: Any) -> TableModel:
    """A bare estimator's columns are its feature names, or x1, x2…

    If it was fitted with `row_costs`, each cell of the costs is a further column, such as `cost(good|bad)` for
    predicting good when it is really bad.
    """
    if isinstance(model, TableModel):
        return model
    name = savable_name(model)
    estimator = model.model_
    names = getattr(model, "feature_names_in_", [f"x{at + 1}" for at in range(model.n_features_in_)])
    middles = _scaled_ranges(estimator).mean(axis=1).tolist()
    encoder = Encoder(tuple(map(Input, map(str, names), middles)))
    actions = [label_name(action) for action in model.actions_]
    classes = actions[: len(model.classes_)]
    costs, means = CostSheet.of(model.cost_values_, classes, actions[len(classes) :]), {}
    if model.uses_row_costs_:
        cells = tuple(tuple(Cell(1.0, f"cost({action}|{actual})") for actual in classes) for action in actions)
        costs = replace(costs, cells=cells)
        means = dict(zip(costs.columns, model.cost_values_.ravel().tolist(), strict=True))
    label = "class"
    while label in encoder.names:
        label += "_"
    return TableModel(name, encoder, estimator, costs, label, means)


def preview(model: Any) -> Result:
    """A result to draw the model's surfaces from.

    Its rows are stand-ins, spread over the training ranges and labelled by the model itself. They and their outcome
    mean nothing, and must not be shown.
    """
    table = as_table_model(model)
    columns = _stand_ins(table)
    features = [columns[name] for name in table.features]
    stored = stored_features(table.encoder, features, np.array([column.values for column in features]).T)
    response = table.respond(stored, {name: columns[name].values for name in table.costs.columns})
    belief = response.preference[:, : len(table.costs.classes)] if response.belief is None else response.belief
    is_class = response.decisions < len(table.costs.classes)
    data = Dataset(
        name="Saved model",
        columns=tuple(columns.values()),
        features=table.features,
        label=table.label,
        classes=table.costs.classes,
        y=np.where(is_class, response.decisions, belief.argmax(axis=1)),
        row_ids=np.arange(1, _STAND_INS + 1),
    )
    parameters = table.estimator.spec.parameters
    experiment = Experiment(
        data,
        table.costs,
        Split(test_fraction=0),
        table.name,
        {table.name: {setting.name: parameters[setting.name] for setting in table.kind.settings}},
        costs_are_features=True,
    )
    outcome = evaluate(experiment, data, table, np.arange(_STAND_INS))
    return Result(experiment, data, table, outcome, None, converged=table.estimator.converged_)


def _stand_ins(table: TableModel) -> dict[str, Column]:
    """Each column keeps its usual training value as its median or its commonest, so that slices pass through it."""
    saved, scaled = table.estimator.column_ranges, _scaled_ranges(table.estimator)
    shuffled = np.random.default_rng(0).permutation
    steps = np.linspace(0, 2, _STAND_INS)

    def numbers(name: str, usual: float, fallback: Any) -> Column:
        low, high = saved.get(name, fallback)
        return Column(name, shuffled(np.interp(steps, [0, 1, 2], [min(low, usual), usual, max(high, usual)])))

    columns = {name: numbers(name, mean, sorted([mean / 2, mean * 1.5])) for name, mean in table.cost_means.items()}
    for feature in table.encoder.inputs:
        if feature.is_date:
            hours = np.linspace(0, 365 * 24, _STAND_INS // 2, endpoint=False).round()
            usual = np.full(_STAND_INS - len(hours), feature.fill)
            columns[feature.name] = column_from_stored(feature, shuffled(np.append(3600 * hours, usual)))
        elif feature.categories is None:
            fallback = scaled[table.encoder.positions(feature.name)[0]]
            columns[feature.name] = numbers(feature.name, feature.fill, fallback)
        else:
            codes = np.resize([feature.fill, *feature.marked] if feature.categories else [np.nan], _STAND_INS)
            columns[feature.name] = Column(feature.name, shuffled(codes), feature.categories)
    return columns


def _scaled_ranges(estimator: Any) -> Floats:
    """Roughly where the estimator's columns lay in training, (columns, 2), as far as its scaling tells."""
    scaler = next((part for part in nested_values(estimator.rule_) if isinstance(part, Scaler)), None)
    if scaler is None:
        return np.tile([-1.0, 1.0], (estimator.n_features_in_, 1))
    reach = [-_DEVIATIONS_SHOWN, _DEVIATIONS_SHOWN] if scaler.kind == "standard" else [0.0, 1.0]
    return scaler.centre[:, None] + scaler.spread[:, None] * reach
