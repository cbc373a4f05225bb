"""The reasons for a row's decision: the columns whose typical value would most cut its lead over the next best action.

Each column in turn is set to its typical value, in stored form, and the model is asked again. So the first reason is
always the strongest, and whatever the encoder makes of a column is credited to that column's own name.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.encoding import UNSEEN, Input
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import ColumnSummary
from csviz.explain.class_scores import class_leanings
from csviz.runtime.decisions import Response

# A reason is material if it raises the odds in favour of the decision by at least this factor...
LEAST_ODDS_RATIO = 1.25
# ...and if its effect is at least this share of the largest effect that any column has on the row, either way.
LEAST_SHARE = 0.2

_CELLS_AT_ONCE = 500_000
_FLOOR = 1e-4  # added to a class score, so that a forest's zero has a logarithm
_SECONDS_A_YEAR = 365 * 24 * 3600
_TRIAL_DATES = 200


@dataclass(frozen=True, eq=False)
class Reasons:
    rivals: Ints  # each row's next best action
    columns: Ints  # (rows, count): positions among the inputs, the strongest first; -1 where no more are material


@dataclass(frozen=True)
class _TypicalValue:
    """The one value that stands in for any other of a column of numbers or dates."""

    value: float

    def replacements(self, values: Floats) -> tuple[Floats, Floats]:
        """Return what replaces each of `values`, and the share of the resulting change that counts; each (rows,)."""
        return np.full(len(values), self.value), 1.0 * (values != self.value)


@dataclass(frozen=True, eq=False)
class _TypicalCategories:
    """For each category, the other one that acts most as all the others do on average.

    The change counts by the others' share of the training rows, so even the commonest category can be a reason. Both
    arrays have a place for each category, then one for a blank, and last one for a category that training never saw.
    """

    stand_ins: Floats
    other_shares: Floats

    def replacements(self, values: Floats) -> tuple[Floats, Floats]:
        """Return what replaces each of `values`, and the share of the resulting change that counts; each (rows,)."""
        places = np.nan_to_num(values, nan=-2).astype(np.intp)
        return self.stand_ins[places], self.other_shares[places]


class Reasoner:
    """Finds the reasons for a model's decisions. A row's reasons depend on that row and the model alone."""

    def __init__(self, model: TableModel) -> None:
        self._model = model
        summaries = {column.name: column for column in model.memory.columns} if model.memory else {}
        self.inputs = list(model.inputs)
        for at in range(len(model.features), len(self.inputs)):  # a column that only gives costs is filled by its mean
            summary = summaries.get(self.inputs[at].name)
            if summary and summary.middle:
                self.inputs[at] = replace(self.inputs[at], fill=summary.middle[1])
        self._typical = [
            _typical_of(column, summaries.get(column.name), partial(self._log_scores_on_typical_row, at))
            for at, column in enumerate(self.inputs)
        ]

    def reasons(self, stored: Floats, said: Response, count: int) -> Reasons:
        """Return up to `count` reasons for each row of `stored`, shape (rows, inputs), to which the model `said`."""
        rivals = _rivals(said)
        terms = self._lead_terms(stored, said, said.decisions, rivals)
        columns = np.full((len(stored), count), -1)
        step = max(1, _CELLS_AT_ONCE // stored.shape[1])
        for start in range(0, len(stored), step):
            rows = slice(start, start + step)
            effects = self._effects(stored[rows], terms[rows], said.decisions[rows], rivals[rows])
            strongest = _strongest_material(*effects, has_scale=said.belief is not None)[:, :count]
            columns[rows, : strongest.shape[1]] = strongest
        return Reasons(rivals, columns)

    def _effects(self, stored: Floats, terms: Floats, decisions: Ints, rivals: Ints) -> tuple[Floats, Floats]:
        """Return what each cell adds to its row's lead, and to the log of its odds; each has the shape of `stored`."""
        replacements = np.empty(stored.shape)
        shares = np.empty(stored.shape)
        for at, typical in enumerate(self._typical):
            replacements[:, at], shares[:, at] = typical.replacements(stored[:, at])

        on_lead = np.zeros(stored.shape)
        on_log_odds = np.zeros(stored.shape)
        untypical_rows, untypical_columns = np.nonzero(shares)
        step = max(1, _CELLS_AT_ONCE // stored.shape[1])
        for start in range(0, len(untypical_rows), step):
            checkpoint()
            rows = untypical_rows[start : start + step]
            columns = untypical_columns[start : start + step]
            changed = stored[rows]
            changed[np.arange(len(rows)), columns] = replacements[rows, columns]
            response = self._model.respond_to_inputs(changed)
            changed_terms = self._lead_terms(changed, response, decisions[rows], rivals[rows])
            on_lead[rows, columns] = (terms[rows] - changed_terms).sum(axis=1)
            on_log_odds[rows, columns] = _log_odds(terms[rows]) - _log_odds(changed_terms)
        return shares * on_lead, shares * on_log_odds

    def _lead_terms(self, stored: Floats, said: Response, decisions: Ints, rivals: Ints) -> Floats:
        """Return the terms that add up to each decision's lead over its rival, with one row for each row.

        They are shares of what is at stake, or else every large amount would be a reason.
        """
        if said.belief is None:
            choices = np.eye(said.preference.shape[1])
            return (choices[decisions] - choices[rivals]) * said.preference
        costs = self._costs(stored)
        rows = np.arange(len(stored))
        by_row = np.broadcast_to(costs, (len(rows), *costs.shape[-2:]))
        gains = by_row[rows, rivals] - by_row[rows, decisions]
        stakes = np.maximum(np.abs(gains).sum(axis=1, keepdims=True), 1e-300)
        return gains / stakes * class_leanings(said, costs)

    def _log_scores_on_typical_row(self, column: int, values: Floats) -> Floats:
        """Return the centred log scores of an otherwise typical row with each of `values` in the column."""
        checkpoint()
        stored = np.tile([one.fill for one in self.inputs], (len(values), 1))
        stored[:, column] = values
        said = self._model.respond_to_inputs(stored)
        scores = said.preference if said.belief is None else class_leanings(said, self._costs(stored))
        logs = np.log(scores + _FLOOR)
        return logs - logs.mean(axis=1, keepdims=True)

    def _costs(self, stored: Floats) -> Floats:
        return self._model.implied_costs_at(self._model.cost_columns_of(stored))


def reason_text(column: Input, value: float, written: str) -> str:
    """Return a reason in words, such as "income = 21,000 (low)". `written` is the cell as the person knows it."""
    if math.isnan(value):
        return f"{column.name} is blank"
    if not column.is_number or column.codes:
        return f"{column.name} = {written}"
    return f"{column.name} = {written} ({'high' if value > column.fill else 'low'})"


def _rivals(said: Response) -> Ints:
    """Return each row's next best action."""
    if said.expected is not None:
        losses = said.expected.copy()
    elif said.risk is not None:
        losses = said.risk.copy()
    else:
        losses = -said.preference
    losses[np.arange(len(losses)), said.decisions] = np.inf
    return losses.argmin(axis=1)


def _log_odds(terms: Floats) -> Floats:
    """Return the log of the ratio of the terms for each row's decision to those against it."""
    in_favour = np.maximum(terms, 0).sum(axis=1)
    against = np.maximum(-terms, 0).sum(axis=1)
    return np.log(in_favour + 1e-300) - np.log(against + 1e-300)


def _strongest_material(on_lead: Floats, on_log_odds: Floats, has_scale: bool) -> Ints:
    """Order each row's columns by their effect on its lead, with -1 from the first that is not material onwards.

    Margins and votes have no scale to measure odds on. Without `has_scale`, a row's largest effect always counts.
    """
    on_lead = np.where(np.abs(on_log_odds) > 1e-9, on_lead, 0)  # rounding must not outrank a very sure row's reasons
    largest = np.abs(on_lead).max(axis=1, keepdims=True)
    is_large = on_log_odds >= math.log(LEAST_ODDS_RATIO)
    if not has_scale:
        is_large |= on_lead == largest
    is_material = is_large & (on_lead > LEAST_SHARE * largest)
    order = np.argsort(-on_lead, axis=1, kind="stable")
    is_kept = np.logical_and.accumulate(np.take_along_axis(is_material, order, axis=1), axis=1)
    return np.where(is_kept, order, -1)


def _typical_of(
    column: Input, summary: ColumnSummary | None, log_scores: Callable[[Floats], Floats]
) -> _TypicalValue | _TypicalCategories:
    """Return what stands in for a column's values. `log_scores` gives the model's, at values of this column."""
    if column.categories is not None:
        return _typical_categories(column, summary, log_scores)
    if column.is_date:  # there is no middle hour or weekday, so take a date that acts as dates do on average
        dates = np.random.default_rng(0).integers(_SECONDS_A_YEAR, size=_TRIAL_DATES).astype(float)
        scores = log_scores(dates)
        return _TypicalValue(dates[np.abs(scores - scores.mean(axis=0)).sum(axis=1).argmin()])
    if column.fill in column.codes:  # the median code has an effect of its own, which a value just beside it lacks
        return _TypicalValue(np.nextafter(column.fill, np.inf))
    return _TypicalValue(column.fill)


def _typical_categories(
    column: Input, summary: ColumnSummary | None, log_scores: Callable[[Floats], Floats]
) -> _TypicalCategories:
    """Find each category's stand-in. Without a `summary` of training, the commonest count as equally common."""
    assert column.categories is not None
    levels = np.array([*range(len(column.categories)), np.nan, UNSEEN])
    shares = np.zeros(len(levels))
    if summary is None:
        shares[list(column.marked)] = 1 / len(column.marked)
    else:
        *common_shares, rare_share, unseen_share = summary.shares.values
        shares[list(summary.common)] = common_shares
        shares[-1] = rare_share + unseen_share  # on average, the rare ones act as a new one does
        shares *= 1 - summary.missing.values[0]
        shares[-2] = summary.missing.values[0]

    candidates = np.flatnonzero(shares)
    scores = log_scores(levels[candidates])
    own_parts = np.zeros((len(levels), scores.shape[1]))
    own_parts[candidates] = shares[candidates, None] * scores
    other_shares = shares.sum() - shares
    others_mean = (own_parts.sum(axis=0) - own_parts) / np.maximum(other_shares, 1e-12)[:, None]
    distances = np.array([np.abs(others_mean - one).sum(axis=1) for one in scores])  # (candidates, levels)
    distances -= 1e-9 * shares[candidates, None]  # of equals, the commonest
    distances[np.arange(len(candidates)), candidates] = np.inf
    return _TypicalCategories(levels[candidates[distances.argmin(axis=0)]], other_shares)
