"""Reason codes: the columns that most support each row's decision, found by ablation.

A decision's *margin* is its advantage over the next best action, its *rival*. Each column in turn is set to its typical
value, in stored form, and the model is called again; the column's effect is the fall in the margin. So the first reason
is always the strongest, and whatever the encoder makes of a column is credited to that column's own name.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import ColumnSummary
from csviz.explain.reliability import class_scores
from csviz.runtime.decisions import Response
from csviz.runtime.reading.encoding import UNSEEN, Input

# A reason is material if it raises the odds in favour of the decision by at least this factor...
MIN_ODDS_RATIO = 1.25
# ...and if its effect is at least this share of the largest effect that any column has on the row, either way.
MIN_EFFECT_SHARE = 0.2

_CELLS_PER_BATCH = 500_000
_SCORE_FLOOR = 1e-4  # added to a class score, so that a forest's zero has a logarithm
_SECONDS_PER_YEAR = 365 * 24 * 3600
_N_TRIAL_DATES = 200
_TINY = 1e-300
# In an array with an entry for each category, the last two entries are for these.
_MISSING_INDEX = -2
_UNSEEN_INDEX = -1


@dataclass(frozen=True, eq=False)
class Reasons:
    """The reasons for the decisions on some rows."""

    rivals: Ints  # (rows,): each row's next best action
    columns: Ints  # (rows, count): indices into the inputs, the strongest first; -1 where no more are material
    remarks: NDArray[Any] | None = None  # (rows, count): texts to put after the cells, if the model has its own


@dataclass(frozen=True)
class _TypicalValue:
    """Replaces every value of a numeric or date column by one typical value."""

    value: float

    def replacements(self, values: Floats) -> tuple[Floats, Floats]:
        """Return what replaces each of `values`, and the share of the resulting change that counts; each (rows,)."""
        return np.full(len(values), self.value), (values != self.value).astype(float)


@dataclass(frozen=True, eq=False)
class _TypicalCategories:
    """Replaces each category by the one whose effect is closest to the mean effect of all the other categories.

    The change counts by the others' share of the training rows, so even the commonest category can be a reason. Both
    arrays have an entry for each category, then one for a missing cell, then one for a category unseen in training.
    """

    substitutes: Floats
    other_shares: Floats

    def replacements(self, values: Floats) -> tuple[Floats, Floats]:
        """Return what replaces each of `values`, and the share of the resulting change that counts; each (rows,)."""
        codes = np.nan_to_num(values, nan=_MISSING_INDEX).astype(np.intp)
        return self.substitutes[codes], self.other_shares[codes]


class Reasoner:
    """Finds the reasons for a model's decisions. A row's reasons depend on that row and the model alone."""

    def __init__(self, model: TableModel) -> None:
        self._model = model
        summaries = {column.name: column for column in model.memory.columns} if model.memory else {}
        self.inputs = list(model.inputs)
        # The fill value of a column that only gives costs is its mean, but its typical value is its median.
        for index in range(len(model.features), len(self.inputs)):
            summary = summaries.get(self.inputs[index].name)
            if summary and summary.middle:
                self.inputs[index] = replace(self.inputs[index], fill=summary.middle[1])
        self._typical = [
            _typical_replacement(column, summaries.get(column.name), partial(self._log_scores_on_typical_row, index))
            for index, column in enumerate(self.inputs)
        ]

    def reasons(self, X: Floats, response: Response, count: int) -> Reasons:
        """Return up to `count` reasons for each row of `X`, of shape (rows, inputs), given the model's `response`."""
        rivals = next_best_actions(response)
        terms = self._margin_terms(X, response, response.decisions, rivals)
        columns = np.full((len(X), count), -1)
        batch_size = max(1, _CELLS_PER_BATCH // X.shape[1])
        for start in range(0, len(X), batch_size):
            rows = slice(start, start + batch_size)
            on_margin, on_log_odds = self._effects(X[rows], terms[rows], response.decisions[rows], rivals[rows])
            strongest = _rank_material_columns(on_margin, on_log_odds, has_scale=response.belief is not None)[:, :count]
            columns[rows, : strongest.shape[1]] = strongest
        return Reasons(rivals, columns)

    def _effects(self, X: Floats, terms: Floats, decisions: Ints, rivals: Ints) -> tuple[Floats, Floats]:
        """Return what each cell adds to its row's margin, and to its log odds. Both have the shape of `X`."""
        replacements = np.empty(X.shape)
        shares = np.empty(X.shape)
        for index, typical in enumerate(self._typical):
            replacements[:, index], shares[:, index] = typical.replacements(X[:, index])

        on_margin = np.zeros(X.shape)
        on_log_odds = np.zeros(X.shape)
        untypical_rows, untypical_columns = np.nonzero(shares)
        batch_size = max(1, _CELLS_PER_BATCH // X.shape[1])
        for start in range(0, len(untypical_rows), batch_size):
            checkpoint()
            rows = untypical_rows[start : start + batch_size]
            columns = untypical_columns[start : start + batch_size]
            changed = X[rows]
            changed[np.arange(len(rows)), columns] = replacements[rows, columns]
            changed_response = self._model.respond_to_inputs(changed)
            changed_terms = self._margin_terms(changed, changed_response, decisions[rows], rivals[rows])
            on_margin[rows, columns] = (terms[rows] - changed_terms).sum(axis=1)
            on_log_odds[rows, columns] = _log_odds(terms[rows]) - _log_odds(changed_terms)
        return shares * on_margin, shares * on_log_odds

    def _margin_terms(self, X: Floats, response: Response, decisions: Ints, rivals: Ints) -> Floats:
        """Return the terms that add up to each decision's margin: shape (rows, classes), or else (rows, actions).

        They are divided by what is at stake in the row, or else every large amount of money would be a reason.
        """
        if response.belief is None:
            choices = np.eye(response.preference.shape[1])
            return (choices[decisions] - choices[rivals]) * response.preference
        costs = self._costs(X)
        rows = np.arange(len(X))
        by_row = np.broadcast_to(costs, (len(rows), *costs.shape[-2:]))
        gains = by_row[rows, rivals] - by_row[rows, decisions]
        stakes = np.maximum(np.abs(gains).sum(axis=1, keepdims=True), _TINY)
        return gains / stakes * class_scores(response, costs, self._model.costs.right_actions)

    def _log_scores_on_typical_row(self, column: int, values: Floats) -> Floats:
        """Return the centred log scores of an otherwise typical row with each of `values` in the column."""
        checkpoint()
        X = np.tile([feature.fill for feature in self.inputs], (len(values), 1))
        X[:, column] = values
        response = self._model.respond_to_inputs(X)
        scores = response.preference
        if response.belief is not None:
            scores = class_scores(response, self._costs(X), self._model.costs.right_actions)
        logs = np.log(scores + _SCORE_FLOOR)
        return logs - logs.mean(axis=1, keepdims=True)

    def _costs(self, X: Floats) -> Floats:
        """Return the implied costs of the rows `X`: shape (actions, classes), or (rows, actions, classes)."""
        return self._model.implied_costs_at(self._model.cost_columns_of(X))


def reason_text(column: Input, value: float, cell_text: str, remark: str | None = None) -> str:
    """Return a reason in words, such as "income = 21,000 (low)". `cell_text` is the cell as the user wrote it.

    A `remark` takes the place of "low" or "high".
    """
    if remark is not None:
        cell = f"{column.name} is blank" if math.isnan(value) else f"{column.name} = {cell_text}"
        return f"{cell} ({remark})" if remark else cell
    if math.isnan(value):
        return f"{column.name} is blank"
    if not column.is_number or column.codes:
        return f"{column.name} = {cell_text}"
    direction = "high" if value > column.fill else "low"
    return f"{column.name} = {cell_text} ({direction})"


def next_best_actions(response: Response) -> Ints:
    """Return each row's next best action."""
    if response.expected is not None:
        losses = response.expected.copy()
    elif response.risk is not None:
        losses = response.risk.copy()
    else:
        losses = -response.preference
    losses[np.arange(len(losses)), response.decisions] = np.inf
    return losses.argmin(axis=1)


def _log_odds(terms: Floats) -> Floats:
    """Return the log of the ratio of the terms for each row's decision to those against it."""
    in_favour = np.maximum(terms, 0).sum(axis=1)
    against = np.maximum(-terms, 0).sum(axis=1)
    return np.log(in_favour + _TINY) - np.log(against + _TINY)


def _rank_material_columns(on_margin: Floats, on_log_odds: Floats, has_scale: bool) -> Ints:
    """Order each row's columns by their effect on its margin, with -1 from the first that is not material onwards.

    SVM scores and votes have no scale to measure odds on. Without `has_scale`, a row's largest effect always counts.
    """
    on_margin = np.where(
        np.abs(on_log_odds) > 1e-9, on_margin, 0
    )  # rounding must not outrank a very sure row's reasons
    largest = np.abs(on_margin).max(axis=1, keepdims=True)
    is_large = on_log_odds >= math.log(MIN_ODDS_RATIO)
    if not has_scale:
        is_large |= on_margin == largest
    is_material = is_large & (on_margin > MIN_EFFECT_SHARE * largest)
    order = np.argsort(-on_margin, axis=1, kind="stable")
    is_kept = np.logical_and.accumulate(np.take_along_axis(is_material, order, axis=1), axis=1)
    return np.where(is_kept, order, -1)


def _typical_replacement(
    column: Input, summary: ColumnSummary | None, log_scores: Callable[[Floats], Floats]
) -> _TypicalValue | _TypicalCategories:
    """Return what replaces a column's values. `log_scores` gives the model's log scores at values of this column."""
    if column.categories is not None:
        return _typical_categories(column, summary, log_scores)
    if column.is_date:  # there is no middle hour or weekday, so take a date that acts as dates do on average
        dates = np.random.default_rng(0).integers(_SECONDS_PER_YEAR, size=_N_TRIAL_DATES).astype(float)
        scores = log_scores(dates)
        distances = np.abs(scores - scores.mean(axis=0)).sum(axis=1)
        return _TypicalValue(dates[distances.argmin()])
    if column.fill in column.codes:  # the median code has an effect of its own, which a value just beside it lacks
        return _TypicalValue(np.nextafter(column.fill, np.inf))
    return _TypicalValue(column.fill)


def _typical_categories(
    column: Input, summary: ColumnSummary | None, log_scores: Callable[[Floats], Floats]
) -> _TypicalCategories:
    """Find each category's replacement. Without a training `summary`, the frequent categories count equally."""
    assert column.categories is not None
    levels = np.array([*range(len(column.categories)), np.nan, UNSEEN])
    shares = np.zeros(len(levels))
    if summary is None:
        shares[list(column.marked)] = 1 / len(column.marked)
    else:
        *common_shares, rare_share, unseen_share = summary.shares.values
        shares[list(summary.common)] = common_shares
        shares[_UNSEEN_INDEX] = rare_share + unseen_share  # on average, the rare ones act as a new one does
        shares *= 1 - summary.missing.values[0]
        shares[_MISSING_INDEX] = summary.missing.values[0]

    candidates = np.flatnonzero(shares)
    scores = log_scores(levels[candidates])
    contributions = np.zeros((len(levels), scores.shape[1]))
    contributions[candidates] = shares[candidates, None] * scores
    other_shares = shares.sum() - shares
    others_mean = (contributions.sum(axis=0) - contributions) / np.maximum(other_shares, 1e-12)[:, None]
    distances = np.array([np.abs(others_mean - score).sum(axis=1) for score in scores])  # (candidates, levels)
    distances -= 1e-9 * shares[candidates, None]  # ties go to the most frequent
    distances[np.arange(len(candidates)), candidates] = np.inf
    return _TypicalCategories(levels[candidates[distances.argmin(axis=0)]], other_shares)
