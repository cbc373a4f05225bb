"""Training rows in the form that an estimator takes, and their costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import HasCache
from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.costs.sheet import CostSheet, check_formulas
from csviz.data.dataset import Dataset
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.models.catalog import model_kind
from csviz.models.fitted import ModelSpec
from csviz.models.rows import Rows
from csviz.runtime.formula import Formula
from csviz.runtime.reading.encoding import Encoder


@dataclass(frozen=True, eq=False)
class Encoded(HasCache):
    """Some rows of the data, encoded for training. It owns the cached fits to those rows."""

    data: Dataset
    positions: Ints  # (n_rows,); the rows' indices in `data`
    encoder: Encoder  # fitted to these rows
    rows: Rows

    def unfitted(self, name: str, parameters: Mapping[str, Any], costs: CostSheet) -> tuple[TableModel, Floats | None]:
        """Return the named model with a `ModelSpec` in place of its fit, and the `row_costs` to fit that with.

        Raise `InputError` if the costs have no value on these rows, or are of a kind that the model cannot take.
        """
        kind = model_kind(name)
        columns = cost_columns(costs, self.data, self.positions)
        if costs.formulas:
            self.cached(_check_formulas, costs.formulas)
        for column, values in columns.items():
            if np.isnan(values).all():
                raise InputError(f"The column {column!r} gives a cost, but it is empty in every training row.")
        cost_means = {column: float(np.nanmean(values)) for column, values in columns.items()}
        formula_means = costs.formula_means(columns)
        mean_costs = costs.matrix(costs.at_means(cost_means, formula_means))
        spec = ModelSpec.of(kind, mean_costs, **parameters)
        has_choice = costs.predicts_classes or len(set(costs.right_actions)) > 1  # or else one action is always best
        if costs.extra_actions and has_choice and not kind.takes_extra_actions:
            raise InputError(
                f"{kind.title} can only choose among the classes, and {listed(costs.extra_actions)} is right for none. "
                "Remove the extra action, or pick another."
            )
        if columns and not kind.takes_row_costs:
            raise InputError(f"{kind.title} cannot take costs that differ by row. Use plain numbers, or pick another.")
        model = TableModel(
            name=name,
            encoder=self.encoder,
            estimator=spec,
            costs=costs,
            label=self.data.label,
            cost_means=cost_means,
            formula_means=formula_means,
            notation=self.data.notation,
        )
        return model, self.row_costs(model)

    def row_costs(self, model: TableModel) -> Floats | None:
        """Return the rows' costs in the estimator's order, (n_rows, n_actions, n_classes), or None if all agree."""
        columns = cost_columns(model.costs, self.data, self.positions)
        return in_estimator_order(model.costs_at(columns), model.costs) if columns else None


def cost_columns(costs: CostSheet, data: Dataset, rows: Ints) -> dict[str, Floats]:
    """Return the values in `rows` of each column that the costs use, by name."""
    return {name: data.column(name).values[rows] for name in costs.columns}


def check_formulas_on_data(formulas: tuple[Formula, ...], data: Dataset) -> None:
    """Raise `InputError` if a cost formula has no value in some row of the data."""

    def row_name(index: int) -> str:
        """Return what the message calls the row at `index`."""
        name = f"row {data.row_ids[index]}"
        is_in_test_file = index >= len(data) - data.test_rows
        return f"{name}, counting on into the test file" if is_in_test_file else name

    columns = {name: data.column(name).values for formula in formulas for name in formula.columns}
    check_formulas(formulas, columns, row_name)


def _check_formulas(encoded: Encoded, formulas: tuple[Formula, ...]) -> None:
    """Do `check_formulas_on_data` in a form that `encoded` can cache."""
    check_formulas_on_data(formulas, encoded.data)
