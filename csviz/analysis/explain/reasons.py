"""The columns that pushed a row to its decision: those whose typical value would most cut its lead over the next best.

Asking the model about every column would take as many times as long as scoring. So what the columns do to a typical
row, alone and in pairs, picks a few candidates for each row, and the model is asked about those.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csviz.analysis.explain.leanings import class_leanings
from csviz.analysis.explain.pairs import Pairs
from csviz.analysis.explain.typical import Categories, Numbers, typical_of
from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.encoding import Input
from csviz.models.response import Response
from csviz.models.table_model import TableModel

CANDIDATES = 7  # so the model is asked eight times in all
_NOISE = 1e-14
_FLOOR = 1e-4  # of a leaning, so that a forest's zero has a logarithm
_LEAST_PUSH = 0.01  # of the row's largest change, either way


@dataclass(frozen=True, eq=False)
class Reasons:
    rivals: Ints  # each row's next best action
    columns: Ints  # (rows, count): positions among the inputs, the strongest first; -1 where no more pushed


class Reasoner:
    def __init__(self, model: TableModel, seen: Floats) -> None:
        """Rows have a column for each of `model.inputs`. Those `seen` matter only if the model has no memory."""
        self._model = model
        self.inputs = list(model.inputs)
        summaries = {column.name: column for column in model.memory.columns} if model.memory else {}
        for at, one in enumerate(model.inputs):  # a column that only gives costs is filled with its mean
            if at >= len(model.features) and (summary := summaries.get(one.name)) and summary.middle:
                self.inputs[at] = replace(one, fill=summary.middle[1])
        self._typical_row = np.array([one.fill for one in self.inputs])
        self._typical: list[Numbers | Categories] = [
            typical_of(one, summaries.get(one.name), values, partial(self._on_typical_row, at))
            for at, (one, values) in enumerate(zip(self.inputs, seen.T, strict=True))
        ]
        is_wide = len(self.inputs) > CANDIDATES
        self._pairs = Pairs.of(self._typical, self._typical_row, self._log_leanings) if is_wide else None

    def reasons(self, stored: Floats, said: Response, count: int, candidates: int = CANDIDATES) -> Reasons:
        """`said` is the model's answer for the rows."""
        rivals, rows = _rivals(said), np.arange(len(stored))
        terms = self._lead_terms(stored, said, said.decisions, rivals)
        asked = self._candidates(stored, said, terms, max(candidates, count))
        pushes = np.zeros(asked.shape)
        for turn, columns in enumerate(asked.T):
            checkpoint()
            changed, weights = stored.copy(), np.zeros(len(stored))
            for column in np.unique(columns):
                own = np.flatnonzero(columns == column)
                changed[own, column], weights[own] = self._typical[column].swapped(stored[own, column])
            after = self._lead_terms(changed, self._model.respond_to_inputs(changed), said.decisions, rivals)
            pushes[:, turn] = weights * (terms - after).sum(axis=1)
        least = np.maximum(_LEAST_PUSH * np.abs(pushes).max(axis=1, keepdims=True), _NOISE)
        order = np.argsort(-pushes, axis=1, kind="stable")[:, :count]
        found = np.where(pushes > least, asked, -1)[rows[:, None], order]
        return Reasons(rivals, np.pad(found, ((0, 0), (0, count - found.shape[1])), constant_values=-1))

    def _lead_terms(self, stored: Floats, said: Response, decisions: Ints, rivals: Ints) -> Floats:
        """Each class's part of the lead. It is a share of what is at stake, or every large amount would be a reason."""
        rows, costs = np.arange(len(stored)), self._costs(stored)
        if said.belief is None:
            choices = np.eye(said.preference.shape[1])
            return (choices[decisions] - choices[rivals]) * said.preference
        by_row = np.broadcast_to(costs, (len(rows), *costs.shape[-2:]))
        gains = by_row[rows, rivals] - by_row[rows, decisions]
        return gains / np.maximum(np.abs(gains).sum(axis=1, keepdims=True), 1e-300) * class_leanings(said, costs)

    def _candidates(self, stored: Floats, said: Response, terms: Floats, most: int) -> Ints:
        """(rows, at most `most`)."""
        if len(self.inputs) <= most:
            return np.tile(np.arange(len(self.inputs)), (len(stored), 1))
        # How the lead answers to each log leaning.
        slopes = terms - self._leanings(stored, said) * terms.sum(axis=1, keepdims=True)
        slopes = np.where(np.abs(slopes).sum(axis=1, keepdims=True) > _NOISE, slopes, np.sign(terms) - (terms == 0))
        likely = np.empty(stored.shape)
        for at, (one, typical) in enumerate(zip(self.inputs, self._typical, strict=True)):
            checkpoint()
            likely[:, at] = np.einsum("nj,nj->n", slopes, typical.likely_effects(stored[:, at]))
            if one.name in self._model.costs.columns:  # it moves the threshold, which the leanings do not show
                likely[:, at] = np.inf
        if self._pairs:
            likely += self._pairs.likely_changes(stored, slopes)
        return np.sort(np.argpartition(-likely, most - 1, axis=1)[:, :most], axis=1)

    def _on_typical_row(self, column: int, values: Floats) -> Floats:
        stored = np.tile(self._typical_row, (len(values), 1))
        stored[:, column] = values
        return self._log_leanings(stored)

    def _log_leanings(self, stored: Floats) -> Floats:
        checkpoint()
        logs = np.log(self._leanings(stored, self._model.respond_to_inputs(stored)) + _FLOOR)
        return logs - logs.mean(axis=1, keepdims=True)

    def _leanings(self, stored: Floats, said: Response) -> Floats:
        return said.preference if said.belief is None else class_leanings(said, self._costs(stored))

    def _costs(self, stored: Floats) -> Floats:
        return self._model.implied_costs_at(self._model.cost_columns_of(stored))


def reason_text(column: Input, value: float, written: str) -> str:
    """Such as "income = 21,000 (low)". `written` is the cell as the person knows it."""
    if math.isnan(value):
        return f"{column.name} is missing"
    side = "" if column.categories is not None else " (high)" if value > column.fill else " (low)"
    return f"{column.name} = {written}{side}"


def _rivals(said: Response) -> Ints:
    costs = said.expected_costs
    losses = -said.preference if costs is None else costs.copy()
    losses[np.arange(len(losses)), said.decisions] = np.inf
    return losses.argmin(axis=1)
