"""A saved model, which comes without data, in the forms that the window and the commands work with.

The commands need a `TableModel`, and the window draws a `Result`, for which `preview` makes up rows.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.records import nested_values
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.data.encoding import column_from_stored, stored_features
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.new_costs import with_new_costs
from csviz.experiment.result import Result, evaluate
from csviz.experiment.table_model import TableModel
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.reading.labels import label_name
from csviz.runtime.scaling import Scaler
from csviz.storage.model_file import savable_name

_N_SYNTHETIC_ROWS = 601  # odd, so that one row has each column's median
_DEVIATIONS_SHOWN = 2.5
_HOURS_PER_YEAR = 365 * 24
_SECONDS_PER_HOUR = 3600


def as_table_model(model: Any) -> TableModel:
    """Return a `TableModel` as it is, and wrap a bare estimator in one.

    An estimator's columns are its feature names, or x1, x2 and so on. If it was fitted with `row_costs`, each cell of
    the costs is a further column, such as `cost(good|bad)` for predicting good when it is really bad.
    """
    if isinstance(model, TableModel):
        return model
    name = savable_name(model)
    fitted = model.model_
    feature_names = getattr(model, "feature_names_in_", [f"x{index + 1}" for index in range(model.n_features_in_)])
    midpoints = _ranges_from_scaler(fitted).mean(axis=1).tolist()
    inputs = [Input(str(feature), midpoint) for feature, midpoint in zip(feature_names, midpoints, strict=True)]
    encoder = Encoder(tuple(inputs))

    actions = [label_name(action) for action in model.actions_]
    classes = [label_name(actual) for actual in model.classes_]
    costs = CostSheet.of(model.cost_values_, classes, actions=actions)
    cost_means = {}
    if model.uses_row_costs_:
        cells = tuple(tuple(Cell(1.0, f"cost({action}|{actual})") for actual in classes) for action in actions)
        costs = replace(costs, cells=cells).judged_by(model.cost_values_)
        cost_means = dict(zip(costs.columns, model.cost_values_.ravel().tolist(), strict=True))

    label = "class"
    while label in encoder.names:
        label += "_"
    return TableModel(name, encoder, fitted, costs, label, cost_means)


def preview(model: Any) -> Result:
    """Return a result to draw the model's surfaces from.

    Its rows are synthetic: they are spread over the training ranges, and labelled by the model itself. They and their
    outcome mean nothing, and must not be shown.
    """
    table_model = as_table_model(model)
    columns = _synthetic_columns(table_model)
    data = Dataset(
        name="Saved model",
        columns=tuple(columns.values()),
        features=table_model.features,
        label=table_model.label,
        classes=table_model.costs.classes,
        y=_predicted_classes(table_model, columns),
        row_ids=np.arange(1, _N_SYNTHETIC_ROWS + 1),
    )
    parameters = table_model.estimator.spec.parameters
    settings = {setting.name: parameters[setting.name] for setting in table_model.kind.settings}
    experiment = Experiment(
        data,
        table_model.costs,
        split=Split(test_fraction=0),
        model=table_model.name,
        settings={table_model.name: settings},
        costs_are_features=True,
    )
    outcome = evaluate(experiment, data, table_model, np.arange(_N_SYNTHETIC_ROWS))
    return Result(experiment, data, table_model, outcome, None, converged=table_model.estimator.converged_)


def repriced_preview(shown: Result, experiment: Experiment) -> Result:
    """Return a model file's preview under the costs of `experiment`, on the same synthetic rows."""
    model = with_new_costs(shown.model, experiment.costs)
    outcome = evaluate(experiment, shown.data, model, shown.train.rows)
    return replace(shown, experiment=experiment, model=model, train=outcome)


def _predicted_classes(model: TableModel, columns: dict[str, Column]) -> Ints:
    """Return each row's likeliest class among those for which its decision is right, or among all if there are none."""
    features = [columns[name] for name in model.features]
    X = stored_features(model.encoder, features, np.array([column.values for column in features]).T)
    response = model.respond(X, {name: columns[name].values for name in model.costs.columns})
    scores = response.preference[:, model.costs.right_actions] if response.belief is None else response.belief
    is_right = model.costs.is_right[response.decisions]
    return (scores + 2 * is_right).argmax(axis=1)  # the scores lie between 0 and 1


def _synthetic_columns(model: TableModel) -> dict[str, Column]:
    """Return made-up values for each of the model's columns, which are shuffled independently.

    Each column keeps its typical training value as its median or its mode, so that slices pass through it.
    """
    saved_ranges = model.estimator.column_ranges
    scaler_ranges = _ranges_from_scaler(model.estimator)
    shuffle = np.random.default_rng(0).permutation

    def numeric_column(name: str, median: float, fallback_range: Any) -> Column:
        """Return a column that is spread evenly over its range on each side of its median."""
        low, high = saved_ranges.get(name, fallback_range)
        knots = [min(low, median), median, max(high, median)]
        return Column(name, shuffle(np.interp(np.linspace(0, 2, _N_SYNTHETIC_ROWS), [0, 1, 2], knots)))

    columns = {}
    for name, mean in model.cost_means.items():
        columns[name] = numeric_column(name, mean, sorted([mean / 2, mean * 1.5]))
    for feature in model.encoder.inputs:
        if feature.is_date:
            hours = np.linspace(0, _HOURS_PER_YEAR, _N_SYNTHETIC_ROWS // 2, endpoint=False).round()
            typical = np.full(_N_SYNTHETIC_ROWS - len(hours), feature.fill)
            columns[feature.name] = column_from_stored(feature, shuffle(np.append(_SECONDS_PER_HOUR * hours, typical)))
        elif feature.categories is None:
            position = model.encoder.positions(feature.name)[0]
            columns[feature.name] = numeric_column(feature.name, feature.fill, scaler_ranges[position])
        else:
            codes = [feature.fill, *feature.marked] if feature.categories else [np.nan]
            values = shuffle(np.resize(codes, _N_SYNTHETIC_ROWS))
            columns[feature.name] = Column(feature.name, values, feature.categories)
    return columns


def _ranges_from_scaler(estimator: Any) -> Floats:
    """Return roughly where the model's features lay in training, (n_features, 2), as far as its scaler tells."""
    scaler = next((part for part in nested_values(estimator.rule_) if isinstance(part, Scaler)), None)
    if scaler is None:
        return np.tile([-1.0, 1.0], (estimator.n_features_in_, 1))
    scaled_range = [-_DEVIATIONS_SHOWN, _DEVIATIONS_SHOWN] if scaler.kind == "standard" else [0.0, 1.0]
    return scaler.centre[:, None] + scaler.spread[:, None] * scaled_range
