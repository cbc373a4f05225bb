"""One row's decision, in plain words."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.cache import cached
from csviz.common.text import counted, percent, shortened
from csviz.data.encoding import stored_rows
from csviz.evaluation.summarise_training import with_memory
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.explain.reasons import Reasoner, reason_text

_REASONS, _MOST_NAMED = 3, 4


@dataclass(frozen=True)
class Account:
    """Whole sentences."""

    decision: str
    chances: str  # or the class scores of an uncalibrated model, if it has any
    costs: str
    reasons: str


def account_of(result: Result, part: Part, row: int) -> Account:
    """`row` is a position in the data."""
    data, costs = result.data, result.experiment.costs
    model = next((model for model, rows in result.deciders(part) if row in rows), result.model)
    stored = stored_rows(model.inputs, data, np.array([row]))
    said, actual, names = model.respond_to_inputs(stored), data.y[row], [_quoted(name) for name in costs.actions]
    decision = int(said.decisions[0])

    def each(values: Floats, order: Floats, spell: Callable[[float], str]) -> str:
        shown = [f"{names[at]} {spell(values[at])}" for at in np.argsort(order, kind="stable")[:_MOST_NAMED]]
        return ", ".join(shown) + f" and {counted(len(values) - len(shown), 'other')}" * (len(values) > len(shown))

    if said.probabilities is not None and said.expected is not None:
        chances = f"Chances: {each(said.probabilities[0], -said.probabilities[0], percent)}."
        implied = ", at the implied costs" * (model.surcharges is not None or bool(model.acted_on))
        priced = f"Expected cost of each action{implied}: {each(said.expected[0], said.expected[0], costs.amount)}."
    else:
        chances = ""
        if said.belief is not None and not model.plays_game:
            chances = f"Scores, not calibrated: {each(said.belief[0], -said.belief[0], '{:.2f}'.format)}."
        prices = model.costs_at(model.cost_columns_of(stored)).reshape(len(names), -1)[:, actual]
        priced = f"As it turned out, each action costs: {each(prices, prices, costs.amount)}."
    reasoner = _reasoner(result, model)
    found = reasoner.reasons(stored, said, _REASONS)
    pushes = [
        reason_text(reasoner.inputs[at], stored[0, at], shortened(data.column(model.inputs[at].name).brief(row), 30))
        for at in found.columns[0]
        if at >= 0
    ]
    over = f"{names[decision]} over {names[found.rivals[0]]}"
    verdict = f"Row {data.row_ids[row]} gets {names[decision]}, and is really {names[actual]}."
    if result.part(part) == "train":
        counted_as = result.train.decisions[result.train.rows == row]
        if (counted_as != decision).any():
            verdict += f" Without its own label in its categories' encodings, it counts as {names[counted_as[0]]}."
    return Account(
        verdict,
        chances,
        priced,
        f"The model prefers {over} most for: {'; '.join(pushes)}."
        if pushes
        else f"No one column makes the model prefer {over}, much more than on a typical row.",
    )


@cached(maxsize=6)
def _reasoner(result: Result, model: TableModel) -> Reasoner:
    """With the memory that the model would have in a file, so that scored rows get the same reasons."""
    return Reasoner(with_memory(replace(result, model=model)))


def _quoted(name: str) -> str:
    return f"“{shortened(name, 24)}”"
