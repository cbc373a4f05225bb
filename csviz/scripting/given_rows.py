"""A model that is already fitted, and a caller's rows, as a result that views can be drawn from."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.frozen import FrozenEstimator

from csviz.common.errors import InputError
from csviz.common.text import counted
from csviz.costs.matrix import CostMatrix
from csviz.data.encoding import column_from_stored
from csviz.data.splits import Split
from csviz.estimators.catalog import kind_of
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result, evaluate
from csviz.experiment.run import run
from csviz.experiment.table_model import TableModel
from csviz.readers.arrays import from_arrays
from csviz.runtime.reading.encoding import Input
from csviz.runtime.reading.new_rows import RowReader, columns_by_name
from csviz.scripting.own_model import with_estimator
from csviz.storage.model_file import plain_model
from csviz.storage.model_preview import as_table_model

_ALL_ROWS = Split(test_fraction=0)


@dataclass(frozen=True, eq=False)
class _OnGivenRows(Result):
    """A result on rows that are neither training nor test rows, since only the caller knows which they are."""

    def rows_phrase(self, wanted: Part = "test") -> str:
        """Return a phrase such as "512 given rows"."""
        return counted(len(self.train), "given row")


def result_on(model: Any, X: Any, y: Any, row_costs: Any = None) -> Result:
    """Return a fitted model's decisions on the caller's rows as a `Result`, without training it again."""
    import csviz

    model = plain_model(getattr(model, "best_estimator_", model))
    if isinstance(model, csviz.LeastCostClassifier):
        return _OnGivenRows(**vars(run(_frozen(model, X, y))))
    if not isinstance(model, TableModel) and kind_of(model) is None:
        raise InputError(
            f"{type(model).__name__} is not an estimator of csviz's. Wrap a classifier in LeastCostClassifier. Of a "
            "pipeline that ends in one of ours, give its last step, and the rows as they reach it."
        )
    table = as_table_model(model)
    has_names = table is model or hasattr(model, "feature_names_in_")
    columns = columns_by_name(X if has_names else np.asarray(X), table.features)
    if table is not model and table.costs.columns:
        if np.shape(row_costs) != (len(y), *model.cost_values_.shape):
            raise InputError("This model was fitted with row_costs, so give them too: (rows, actions, classes).")
        columns |= dict(zip(table.costs.columns, np.reshape(row_costs, (len(y), -1)).T, strict=True))
    cost_inputs = [Input(name, 0.0) for name in table.costs.columns if name not in table.features]
    inputs = [*table.encoder.inputs, *cost_inputs]
    stored = RowReader(tuple(inputs), table.notation).read_table(columns, table.features).stored
    data, _ = from_arrays(pd.DataFrame(stored), y, table.costs.matrix(table.costs_at()))
    named = tuple(column_from_stored(model_input, values) for model_input, values in zip(inputs, stored.T, strict=True))
    data = replace(data, columns=named, features=table.features, label=table.label).with_classes(table.costs.classes)
    settings = table.estimator.spec.parameters
    experiment = Experiment(data, table.costs, _ALL_ROWS, table.name, {table.name: settings}, costs_are_features=True)
    outcome = evaluate(experiment, data, table, np.arange(len(data)))
    return _OnGivenRows(experiment, data, table, outcome, None, converged=table.estimator.converged_)


def _frozen(model: Any, X: Any, y: Any) -> Experiment:
    """Return an experiment that uses a fitted `LeastCostClassifier` as it is, with no further calibration."""
    if not hasattr(model, "rule_") or model.uses_row_costs_:
        raise InputError("A LeastCostClassifier can be drawn once it is fitted, with costs that all rows share.")
    costs = CostMatrix(model.cost_values_, rows="predicted", classes=model.classes_, actions=model.actions_)
    trusted = type(model)(FrozenEstimator(model), calibration=None)
    return with_estimator(Experiment.start(*from_arrays(X, y, costs), split=_ALL_ROWS), trusted, X)
