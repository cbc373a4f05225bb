"""The columns that scoring puts after a file's own: the decision, the numbers behind it, reasons and `problem`.

Users' spreadsheet formulas rely on the order of these columns, so new ones go just before `problem`, which is last.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, reason_text
from csviz.explain.rule_reasons import RuleReasoner, reasoner_for
from csviz.runtime.decisions import Response, expected_costs
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import Input
from csviz.runtime.reading.new_rows import spread_over
from csviz.scoring.deciding import DecidedBlock
from csviz.scoring.writers import WholeNumbers

AddedColumns = dict[str, Floats | Texts | WholeNumbers]

MAX_REASONS = 20


def decision_columns(model: TableModel, block: DecidedBlock, *, as_profit: bool) -> AddedColumns:
    """Return the decision and the numbers behind it, for the rows of a block that have one.

    Only calibrated probabilities are called probabilities, or are priced in the user's unit.
    """
    actions = model.costs.actions
    classes = model.costs.classes
    response = block.response
    expected = expected_costs_as_given(model, block)
    amounts = ("expected cost", actions, expected)
    if as_profit and expected is not None:
        amounts = ("expected profit", actions, 0.0 - expected)
    if response.potentials is not None:
        groups = [
            ("predictor", actions, response.preference),
            ("adversary", classes, response.belief),
            amounts,
            ("probability", classes, response.probabilities),
        ]
    elif response.probabilities is not None:
        groups = [("probability", classes, response.probabilities), amounts]
    elif response.belief is not None:
        groups = [("score", classes, response.belief)]
    else:
        groups = [("preference", actions, response.preference)]

    columns: AddedColumns = {"decision": Texts(response.decisions, list(actions))}
    for title, names, values in groups:
        if values is not None:
            columns |= {f"{title}: {name}": values[:, index] for index, name in enumerate(names)}
    saving = None if expected is None else replace(response, expected=expected).saving
    columns["saving"] = np.full(len(block.rows), np.nan) if saving is None else saving
    if block.depends_on_range is not None:
        columns["depends on range"] = Texts(block.depends_on_range.astype(np.intp), ["no", "yes"])
    return columns


def profit_columns(model: TableModel, block: DecidedBlock) -> AddedColumns:
    """Return each action's expected profit, if the table holds gains and the model has probabilities."""
    expected = expected_costs_as_given(model, block) if model.costs.gains else None
    if expected is None:
        return {}
    return {f"expected profit: {action}": 0.0 - expected[:, index] for index, action in enumerate(model.costs.actions)}


def rank_columns(model: TableModel, ranks: Mapping[int, Ints]) -> AddedColumns:
    """Return `rank` for the first action that has a capacity, and a column that names its action for each other."""
    names = [f"rank: {model.costs.actions[action]}" for action in ranks]
    names[0] = "rank"
    return {name: WholeNumbers(values.astype(float)) for name, values in zip(names, ranks.values(), strict=True)}


def expected_costs_as_given(model: TableModel, block: DecidedBlock) -> Floats | None:
    """Return each action's expected cost, (n_decided, n_actions), or None if the model has no probabilities.

    These are the user's own costs, without the surcharges by which a rule keeps its limits.
    """
    response = block.response
    if response.probabilities is None:
        return None
    if model.surcharges is None:
        return response.expected
    return expected_costs(model.implied_costs_at(block.cost_columns) - model.surcharges, response.probabilities)


def expand_to_all_rows(columns: AddedColumns, block: DecidedBlock) -> AddedColumns:
    """Return the columns with an empty cell for each row that has no decision."""
    is_decided = block.problems == ""
    expanded: AddedColumns = {}
    for name, column in columns.items():
        if isinstance(column, Texts):
            codes = np.full(len(is_decided), len(column.distinct))
            codes[is_decided] = column.codes
            expanded[name] = Texts(codes, [*column.distinct, ""])
        elif isinstance(column, WholeNumbers):
            expanded[name] = WholeNumbers(spread_over(column.values, is_decided))
        else:
            expanded[name] = spread_over(column, is_decided)
    return expanded


def notes_on_columns(model: TableModel) -> list[str]:
    """Return what the user needs to know to read the added numbers."""
    if not model.is_calibrated:
        noun = model.costs.wording.noun
        return [f"This model's numbers are not calibrated probabilities, so there is no expected {noun} or 'saving'."]
    if model.surcharges is not None:
        return ["Where this rule passes over the best action to keep its limits, 'saving' is negative."]
    return []


class ReasonColumns:
    """Makes the columns `reason 1`, `reason 2` and so on, which quote the cells that count most for each decision."""

    def __init__(self, model: TableModel, n_reasons: int) -> None:
        if not 0 <= n_reasons <= MAX_REASONS:
            raise InputError(f"The number of reasons must be from 0 to {MAX_REASONS}; got {n_reasons}.")
        self._model = model
        self._names = [f"reason {rank}" for rank in range(1, n_reasons + 1)]
        self._reasoner: Reasoner | RuleReasoner | None = None

    def for_block(self, block: DecidedBlock, model_response: Response, positions: Mapping[str, int]) -> AddedColumns:
        """Return the reasons for the rows of a block that have a decision.

        `model_response` is the model's answer before any capacities overruled it, and `positions` say where the
        model's columns are in the file.
        """
        if not self._names or not len(block.rows):
            return {name: Texts(block.rows, []) for name in self._names}
        if self._reasoner is None:
            self._reasoner = reasoner_for(self._model)
        reasons = self._reasoner.reasons(block.inputs, model_response, len(self._names))
        reason_inputs = reasons.columns  # (n_decided, n_reasons): the input that is each reason, or -1 for none
        is_overruled = model_response.decisions != block.response.decisions
        reason_inputs[is_overruled] = -1

        # Each distinct cell of each input is put into words once, and `codes` index these texts.
        texts = [""]
        codes = np.zeros(reason_inputs.shape, np.intp)
        for index in np.unique(reason_inputs[reason_inputs >= 0]):
            feature = self._reasoner.inputs[index]
            values = block.inputs[:, index]
            cells = _cells_as_written(feature, values, block, positions)
            rows, ranks = np.nonzero(reason_inputs == index)
            cases = cells.codes[rows].astype(np.int64)
            if reasons.remarks is not None:
                cases += Texts.of(reasons.remarks[rows, ranks].tolist()).codes.astype(np.int64) * len(cells.distinct)
            _, first_uses, inverse = np.unique(cases, return_index=True, return_inverse=True)
            codes[rows, ranks] = len(texts) + inverse
            for row, rank in zip(rows[first_uses].tolist(), ranks[first_uses].tolist(), strict=True):
                remark = None if reasons.remarks is None else reasons.remarks[row, rank]
                texts.append(reason_text(feature, values[row], cells.distinct[cells.codes[row]].strip(), remark))

        codes[is_overruled, 0] = len(texts) + model_response.decisions[is_overruled]
        texts += [f"moved from {action!r} to keep to the counts" for action in self._model.costs.actions]
        return {name: _without_unused_texts(codes[:, rank], texts) for rank, name in enumerate(self._names)}


def _cells_as_written(feature: Input, values: Floats, block: DecidedBlock, positions: Mapping[str, int]) -> Texts:
    """Return the text of one of the model's columns in a block's decided rows, where the model read `values`."""
    if feature.name in positions:
        column = block.cells[positions[feature.name]]
        return Texts(column.codes[block.rows], column.distinct)
    # The column comes from a formula, or a sparse file leaves it out.
    if feature.is_number:
        return Texts.of_numbers(values)
    return Texts(np.zeros(len(values), np.intp), ["0"])


def _without_unused_texts(codes: Ints, texts: list[str]) -> Texts:
    """Return the column `texts[codes]`, holding only the texts that occur in it."""
    used_codes, new_codes = np.unique(codes, return_inverse=True)
    return Texts(new_codes, [texts[code] for code in used_codes.tolist()])
