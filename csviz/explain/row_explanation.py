"""Explains one row's decision in sentences: the action, the probabilities, the costs and the reasons."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import counted, percent, shortened, whole_name
from csviz.data.encoding import stored_rows
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, reason_text
from csviz.explain.rule_reasons import RuleReasoner, reasoner_for
from csviz.models.readable.entry import MAX_LEAVES
from csviz.runtime.decisions import Response
from csviz.runtime.rules.tree import QuestionTree

_MAX_REASONS = 3
_MAX_PATH = MAX_LEAVES - 1  # a tree's path is given whole
_MAX_LISTED = 4  # classes or actions in one sentence


@dataclass(frozen=True)
class RowExplanation:
    """The explanation of one row's decision. Each field is one or more whole sentences."""

    decision: str
    chances: str  # the probabilities, or the class scores of an uncalibrated model; empty if it has neither
    costs: str
    reasons: str


def explain_row(result: Result, part: Part, row: int) -> RowExplanation:
    """Explain the decision for the row at index `row` of the data, by the model that decided it in `part`."""
    model = next((model for model, rows in result.deciders(part) if row in rows), result.model)
    X = stored_rows(model.inputs, result.data, np.array([row]))
    response = model.respond_to_inputs(X)
    names = [_quoted(action) for action in result.experiment.costs.actions]
    return RowExplanation(
        decision=_describe_decision(result, part, row, int(response.decisions[0]), names),
        chances=_describe_probabilities(model, response),
        costs=_describe_costs(result, model, row, X, response, names),
        reasons=_describe_reasons(result, model, row, X, response, names),
    )


def _quoted(name: str) -> str:
    """Return the name of an action or a class, in quotation marks."""
    return f"“{whole_name(name)}”"


def _describe_decision(result: Result, part: Part, row: int, decision: int, names: list[str]) -> str:
    """State the row's action and its true class. Here and below, `names` are the quoted names of the actions."""
    data = result.data
    sentence = f"Row {data.row_ids[row]} gets {names[decision]}, and is really {_quoted(data.classes[data.y[row]])}."
    if result.part(part) == "train":
        # The training outcome comes from cross-fitted target encodings, so it may count another decision for the row.
        cross_fitted = result.train.decisions[result.train.rows == row]
        if (cross_fitted != decision).any():
            sentence += f" Without its own label in its categories' encodings, it counts as {names[cross_fitted[0]]}."
    return sentence


def _describe_probabilities(model: TableModel, response: Response) -> str:
    """List the likeliest classes with their probabilities or scores. Return "" if the model has neither."""
    names = [_quoted(name) for name in model.costs.classes]
    if response.probabilities is not None and response.expected is not None:
        return f"Chances: {_list_values(names, response.probabilities[0], percent, descending=True)}."
    if response.belief is not None and not model.plays_game:
        return f"Scores, not calibrated: {_list_values(names, response.belief[0], '{:.2f}'.format, descending=True)}."
    return ""


def _describe_costs(
    result: Result, model: TableModel, row: int, X: Floats, response: Response, names: list[str]
) -> str:
    """List the cheapest actions: by expected cost if the model is calibrated, and otherwise by actual cost."""
    wording = result.experiment.costs.wording
    amount = wording.amount
    if response.probabilities is not None and response.expected is not None:
        aside = f", at the implied {wording.plural}" if model.surcharges is not None or model.acted_on else ""
        return f"Expected {wording.noun} of each action{aside}: {_list_values(names, response.expected[0], amount)}."
    row_costs = model.costs_at(model.cost_columns_of(X)).reshape(len(names), -1)
    amounts = _list_values(names, row_costs[:, result.data.y[row]], amount)
    return f"As it turned out, each action {wording.verb}s: {amounts}."


def _describe_reasons(
    result: Result, model: TableModel, row: int, X: Floats, response: Response, names: list[str]
) -> str:
    """List the columns that most favour the decision over the next best action. `X` has shape (1, inputs)."""
    reasoner = _reasoner(result, model)
    is_tree = isinstance(model.estimator.rule_, QuestionTree)
    reasons = reasoner.reasons(X, response, _MAX_PATH if is_tree else _MAX_REASONS)
    phrases = []
    for rank, column in enumerate(reasons.columns[0]):
        if column >= 0:
            cell = result.data.column(model.inputs[column].name).brief(row)
            remark = None if reasons.remarks is None else reasons.remarks[0, rank]
            phrases.append(reason_text(reasoner.inputs[column], X[0, column], shortened(cell, 30), remark))
    if is_tree:
        return f"Its path through the tree: {'; '.join(phrases)}." if phrases else "The tree asks no question."
    choice = f"{names[response.decisions[0]]} over {names[reasons.rivals[0]]}"
    if not phrases:
        return f"No one column makes the model prefer {choice}, much more than on a typical row."
    return f"The model prefers {choice} most for: {'; '.join(phrases)}."


def _list_values(
    names: list[str], values: Floats, format_value: Callable[[float], str], descending: bool = False
) -> str:
    """List the first few names with their values, in order of value, and count the rest."""
    order = np.argsort(-values if descending else values, kind="stable")[:_MAX_LISTED]
    text = ", ".join(f"{names[index]} {format_value(values[index])}" for index in order)
    if len(values) > len(order):
        text += f" and {counted(len(values) - len(order), 'other')}"
    return text


@cached(maxsize=6)
def _reasoner(result: Result, model: TableModel) -> Reasoner | RuleReasoner:
    """Return a `Reasoner` that has the training summary of a saved model, so that scored rows get the same reasons."""
    return reasoner_for(with_training_summary(replace(result, model=model)))
