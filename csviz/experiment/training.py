"""Fitting an experiment's model on some of its rows. Everything that is learnt is learnt here, from those rows."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints, fingerprint
from csviz.common.errors import InputError
from csviz.common.memo import remembered
from csviz.common.progress import taking_offers
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Dataset
from csviz.data.encoding import Encoder
from csviz.experiment.experiment import Experiment
from csviz.models.table_model import TableModel, in_estimator_order

Unfinished = Callable[[Callable[[], TableModel]], None]


def inputs(experiment: Experiment) -> Dataset:
    """The data with the features that the model sees."""
    data, features = experiment.data, experiment.features
    if features == data.features:
        return data
    return remembered("inputs", lambda: (data, features), lambda: data.with_features(features))


def cost_columns(costs: CostSheet, data: Dataset, rows: Ints) -> dict[str, Floats]:
    return {name: data.column(name).values[rows] for name in costs.columns}


def train(
    experiment: Experiment,
    rows: Ints,
    *,
    chosen: Mapping[str, Any] | None = None,
    isolate: bool = False,
    on_unfinished: Unfinished | None = None,
) -> tuple[TableModel, Mapping[str, Any]]:
    """The fitted model, and the settings that were chosen for it, unless `chosen` gives them.

    With `isolate`, a model that cannot be interrupted is fitted in a process that can be ended.
    """
    chosen = choose(experiment, rows) if chosen is None else chosen
    model, X, y, extras = _prepared(experiment, rows, chosen)
    if isolate and not experiment.kind.interruptible:
        from csviz.common.isolation import fit_isolated

        return replace(model, estimator=fit_isolated(model.estimator, X, y, **extras)), chosen

    def pass_on(estimator: Callable[[], Any]) -> None:
        if on_unfinished:
            on_unfinished(lambda: replace(model, estimator=estimator()))

    with taking_offers(pass_on):
        model.estimator.fit(X, y, **extras)
    return model, chosen


def open_settings(experiment: Experiment) -> tuple[str, ...]:
    """The settings that cross-validation will choose. The estimator's own defaults suit two columns of numbers."""
    if experiment.kind.family != "game":
        return ()
    given = experiment.parameters
    if given.get("features") == "auto":
        return ("features", *(name for name in ("alpha", "scaling") if name not in given))
    columns = [experiment.data.column(name) for name in experiment.features]
    if len(columns) <= 2 and all(len(column.categories or ()) <= 2 for column in columns):
        return ()
    return tuple(name for name in ("features", "alpha") if name not in given)


def choose(experiment: Experiment, rows: Ints) -> Mapping[str, Any]:
    """Values for the open settings, by cross-validation within `rows`."""
    free = open_settings(experiment)
    if not free:
        return {}
    tuning = replace(experiment, costs=experiment.tuning_costs or experiment.costs)

    def search() -> Mapping[str, Any]:
        from csviz.models.adversarial.choosing import choose_settings

        model, X, y, extras = _prepared(tuning, rows, {})
        thorough = tuning.parameters.get("features") == "auto"
        return choose_settings(model.estimator, X, y, **extras, free=free, thorough=thorough)

    def key() -> str:
        given = sorted(tuning.parameters.items())
        return fingerprint(inputs(tuning).key, rows, tuning.costs.cells, given, tuning.seed, tuning.class_shares)

    return remembered("choice", key, search, keep=64)


def _prepared(
    experiment: Experiment, rows: Ints, chosen: Mapping[str, Any]
) -> tuple[TableModel, Floats, Any, dict[str, Any]]:
    """The unfitted model, and the arguments of its estimator's `fit`."""
    data, costs, kind = inputs(experiment), experiment.costs, experiment.kind
    if costs.extra_actions and not kind.extra_actions:
        raise InputError(f"{kind.title} can only choose among the classes. Remove the extra action, or pick another.")
    if costs.columns and not kind.row_costs:
        raise InputError(f"{kind.title} cannot take costs that differ by row. Use plain numbers, or pick another.")

    def encode() -> tuple[Encoder, Floats]:
        encoder = Encoder.fit(data.feature_columns, rows)
        return encoder, encoder.transform(data.X[rows])

    encoder, X = remembered("encoded", lambda: fingerprint(data.key, rows), encode)
    stakes = cost_columns(costs, data, rows)
    for name, values in stakes.items():
        if np.isnan(values).all():
            raise InputError(f"The column {name!r} gives a cost, but it is empty in every training row.")
    means = {name: float(np.nanmean(values)) for name, values in stakes.items()}
    parameters = {"random_state": experiment.seed, **experiment.parameters, **chosen}
    if "cost" in parameters:
        raise InputError("The costs are not a setting. Give them as a cost file.")
    estimator = kind.build(cost=costs.matrix(costs.evaluate(means)), **parameters)
    model = TableModel(kind.name, encoder, estimator, costs, data.label, means)

    extras: dict[str, Any] = {}
    if experiment.class_shares:
        extras["sample_weight"] = share_weights(data.y[rows], experiment.class_shares)
    if stakes:
        extras["row_costs"] = in_estimator_order(model.costs_at(stakes), costs)
    return model, X, np.array(data.classes)[data.y[rows]], extras
