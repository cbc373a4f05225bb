"""Training rows in the form that an estimator takes, with their costs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import HasCache
from csviz.common.errors import InputError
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
    """Some rows of the data, as an estimator takes them."""

    data: Dataset
    positions: Ints
    encoder: Encoder
    rows: Rows

    def unfitted(self, name: str, parameters: Mapping[str, Any], costs: CostSheet) -> tuple[TableModel, Floats | None]:
        """Return the model with a `ModelSpec` in place of its fit, and the `row_costs` to fit that with."""
        kind, columns = model_kind(name), cost_columns(costs, self.data, self.positions)
        if costs.formulas:
            self.cached(_check_formulas, costs.formulas)
        for column, values in columns.items():
            if np.isnan(values).all():
                raise InputError(f"The column {column!r} gives a cost, but it is empty in every training row.")
        means = {column: float(np.nanmean(values)) for column, values in columns.items()}
        formula_means = costs.formula_means(columns)
        estimator = ModelSpec.of(kind, costs.matrix(costs.at_means(means, formula_means)), **parameters)
        if costs.extra_actions and not kind.takes_extra_actions:
            raise InputError(
                f"{kind.title} can only choose among the classes. Remove the extra action, or pick another."
            )
        if columns and not kind.takes_row_costs:
            raise InputError(f"{kind.title} cannot take costs that differ by row. Use plain numbers, or pick another.")
        model = TableModel(
            name,
            self.encoder,
            estimator,
            costs,
            self.data.label,
            means,
            formula_means=formula_means,
            notation=self.data.notation,
        )
        return model, self.row_costs(model)

    def row_costs(self, model: TableModel) -> Floats | None:
        columns = cost_columns(model.costs, self.data, self.positions)
        return in_estimator_order(model.costs_at(columns), model.costs) if columns else None


def cost_columns(costs: CostSheet, data: Dataset, rows: Ints) -> dict[str, Floats]:
    return {name: data.column(name).values[rows] for name in costs.columns}


def check_rows(formulas: tuple[Formula, ...], data: Dataset) -> None:
    """Refuse formulas that have no value in some row of the data."""

    def row_name(at: int) -> str:
        return f"row {data.row_ids[at]}" + (", counting on into the test file" * (at >= len(data) - data.test_rows))

    check_formulas(formulas, {name: data.column(name).values for one in formulas for name in one.columns}, row_name)


def _check_formulas(encoded: Encoded, formulas: tuple[Formula, ...]) -> None:
    check_rows(formulas, encoded.data)
