"""The columns that scoring puts after a file's own. People's formulas rely on their order, so new ones go last.

The columns `reason 1`, `reason 2`… of scored rows.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, reason_text
from csviz.runtime.decisions import Response, expected_costs
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.new_rows import spread_over
from csviz.scoring.deciding import DecidedBlock

AddedColumns = dict[str, Floats | Texts]


def added_columns(model: TableModel, block: DecidedBlock) -> AddedColumns:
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


def own_expected_costs(model: TableModel, block: DecidedBlock) -> Floats | None:
    """Return each action's expected cost, (decided rows, actions), or None if the model has no probabilities.

    These are the person's own costs, without the surcharges by which a rule keeps its limits.
    """
    response = block.response
    if response.probabilities is None:
        return None
    if model.surcharges is None:
        return response.expected
    return expected_costs(model.implied_costs_at(block.cost_columns) - model.surcharges, response.probabilities)


def for_every_row(columns: AddedColumns, block: DecidedBlock) -> AddedColumns:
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


MAX_REASONS = 20


class ReasonColumns:
    def __init__(self, model: TableModel, count: int) -> None:
        if not 0 <= count <= MAX_REASONS:
            raise InputError(f"The number of reasons must be from 0 to {MAX_REASONS}; got {count}.")
        self._model, self._count = model, count
        self._reasoner: Reasoner | None = None

    def of(self, rows: DecidedBlock, own: Response, positions: Mapping[str, int]) -> dict[str, Texts]:
        """`own` is the model's answer before any counts overruled it. `positions` place its columns in the file."""
        if not self._count:
            return {}
        if not len(rows.rows):
            return {f"reason {turn + 1}": Texts(rows.rows, []) for turn in range(self._count)}
        self._reasoner = reasoner = self._reasoner or Reasoner(self._model)
        found = reasoner.reasons(rows.stored, own, self._count).columns
        is_overruled = own.decisions != rows.response.decisions
        found[is_overruled] = -1
        codes, texts = np.zeros(found.shape, np.intp), [""]
        for at in np.unique(found[found >= 0]):
            column, (places, turns) = reasoner.inputs[at], np.nonzero(found == at)
            if column.name in positions:
                written = rows.cells[positions[column.name]]
                cells = Texts(written.codes[rows.rows], written.distinct)
            elif column.is_number:  # it comes from a formula, or a sparse file leaves it out
                cells = Texts.of_numbers(rows.stored[:, at])
            else:
                cells = Texts(np.zeros(len(found), np.intp), ["0"])
            used, firsts, order = np.unique(cells.codes[places], return_index=True, return_inverse=True)
            codes[places, turns] = len(texts) + order
            pairs = zip(rows.stored[places[firsts], at].tolist(), used.tolist(), strict=True)
            texts += [reason_text(column, value, cells.distinct[code].strip()) for value, code in pairs]
        codes[is_overruled, 0] = len(texts) + own.decisions[is_overruled]
        texts += [f"moved from {action!r} to keep to the counts" for action in self._model.costs.actions]
        return {f"reason {turn + 1}": _only_used(column, texts) for turn, column in enumerate(codes.T)}


def _only_used(codes: np.ndarray, texts: list[str]) -> Texts:
    used, places = np.unique(codes, return_inverse=True)
    return Texts(places, [texts[code] for code in used.tolist()])
