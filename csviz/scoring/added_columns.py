"""The columns that scoring puts after a file's own. People's formulas rely on their order, so new ones go last."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.experiment.table_model import TableModel
from csviz.readers.formats.table import Texts
from csviz.runtime.decisions import expected_costs
from csviz.runtime.reading.new_rows import spread_over
from csviz.scoring.deciding import Decided

AddedColumns = dict[str, Floats | Texts]


def added_columns(model: TableModel, block: Decided) -> AddedColumns:
    """Return the decision and the numbers behind it, for the rows of a block that have one.

    Only calibrated probabilities are called probabilities, or are priced in the person's unit.
    """
    actions = model.costs.actions
    classes = model.costs.classes
    response = block.response
    expected = own_expected_costs(model, block)
    if response.potentials is not None:
        groups = [
            ("predictor", actions, response.preference),
            ("adversary", classes, response.belief),
            ("expected cost", actions, expected),
            ("probability", classes, response.probabilities),
        ]
    elif response.probabilities is not None:
        groups = [("probability", classes, response.probabilities), ("expected cost", actions, expected)]
    elif response.belief is not None:
        groups = [("score", classes, response.belief)]
    else:
        groups = [("preference", actions, response.preference)]

    columns: AddedColumns = {"decision": Texts(response.decisions, list(actions))}
    for title, names, values in groups:
        if values is not None:
            columns |= {f"{title}: {name}": values[:, at] for at, name in enumerate(names)}
    saving = None if expected is None else replace(response, expected=expected).saving
    columns["saving"] = np.full(len(block.rows), np.nan) if saving is None else saving
    if block.doubtful is not None:
        columns["depends on range"] = Texts(block.doubtful.astype(np.intp), ["no", "yes"])
    return columns


def own_expected_costs(model: TableModel, block: Decided) -> Floats | None:
    """Return each action's expected cost, (decided rows, actions), or None if the model has no probabilities.

    These are the person's own costs, without the surcharges by which a rule keeps its limits.
    """
    response = block.response
    if response.probabilities is None:
        return None
    if model.surcharges is None:
        return response.expected
    return expected_costs(model.implied_costs_at(block.cost_columns) - model.surcharges, response.probabilities)


def for_every_row(columns: AddedColumns, block: Decided) -> AddedColumns:
    """Return the columns with an empty cell for each row that has no decision, and then the column `problem`."""
    is_decided = block.problems == ""
    spread: AddedColumns = {}
    for name, column in columns.items():
        if isinstance(column, Texts):
            codes = np.full(len(is_decided), len(column.distinct))
            codes[is_decided] = column.codes
            spread[name] = Texts(codes, [*column.distinct, ""])
        else:
            spread[name] = spread_over(column, is_decided)
    return spread | {"problem": Texts.of(block.problems.tolist())}


def notes_on_columns(model: TableModel) -> list[str]:
    """Return what a person needs to know to read the added numbers."""
    if not model.is_calibrated:
        return ["This model's numbers are not calibrated probabilities, so there is no expected cost or 'saving'."]
    if model.surcharges is not None:
        return ["Where this rule passes over the cheapest action to keep its limits, 'saving' is negative."]
    return []
