"""Permutation importance, measured in cost: how far the mean cost rises when each column is shuffled."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import cached
from csviz.common.progress import checkpoint, report
from csviz.common.text import listed, shortened
from csviz.costs.intervals import Interval
from csviz.costs.outcome import Outcome
from csviz.data.encoding import stored_rows
from csviz.evaluation.savings import counted_unit, format_interval
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Part, Result
from csviz.experiment.table_model import TableModel
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.decisions import regrets

CORRELATED_COLUMNS_CAVEAT = "Columns that repeat each other hide each other."

_PREDICTION_BUDGET = 2_000_000  # predictions of a small linear model, over all the columns; slower models get fewer
_MIN_ROWS = 300
_MAX_ROWS = 20_000
_MAX_SHUFFLES = 10
_CELLS_PER_BATCH = 100_000  # small enough that cancelling never waits long
_MIN_ROWS_PER_BATCH = 64


@dataclass(frozen=True)
class ColumnImportance:
    """How much shuffling one column raises the mean cost, with a 95% interval."""

    name: str
    cost_increase: float  # per row
    interval: Interval


@dataclass(frozen=True)
class Importance:
    """The permutation importance of every feature of a result's model."""

    experiment: Experiment
    columns: tuple[ColumnImportance, ...]  # the largest increase first
    rows: int  # how many were used, which for a large file is a sample
    shuffles: int  # of each column

    @property
    def clear(self) -> list[ColumnImportance]:
        """The columns whose whole interval lies above zero."""
        return [column for column in self.columns if column.interval[0] > 0]


@cached()
def importance_of(result: Result, part: Part) -> Importance:
    """Compute the permutation importance of each feature on the rows `part`.

    Each row is decided by the model that decided it in the result (its fold's, in cross-validation), and keeps its own
    costs.
    """
    rng = np.random.default_rng(result.experiment.seed)
    features = result.model.features
    budget_per_column = _PREDICTION_BUDGET / len(features) / result.model.effort
    max_rows = int(np.clip(budget_per_column, _MIN_ROWS, _MAX_ROWS))
    outcome = _subsample(result.outcome(part), max_rows, rng)
    n_shuffles = int(np.clip(budget_per_column / len(outcome), 1, _MAX_SHUFFLES))
    permutations = np.array([_weighted_permutation(outcome.weights, rng) for _ in range(n_shuffles)])

    fold_models = []
    for model, rows in result.deciders(part):
        X = stored_rows(model.inputs, result.data, outcome.rows)
        own_rows = np.flatnonzero(np.isin(outcome.rows, rows))
        fold_models.append((model, X, own_rows))

    columns = []
    for index, name in enumerate(features):
        report("Shuffling the columns", index / len(features))
        decisions = np.tile(outcome.decisions, (n_shuffles, 1))  # unchanged, where a fold's model lacks the column
        for model, X, own_rows in fold_models:
            if name in model.features:
                column = model.features.index(name)
                shuffled_values = X[permutations[:, own_rows], column]
                decisions[:, own_rows] = _decide_with_column_replaced(model, X[own_rows], column, shuffled_values)
        columns.append(_cost_increase(name, outcome, decisions))
    columns.sort(key=lambda column: -column.cost_increase)
    return Importance(result.experiment, tuple(columns), rows=len(outcome), shuffles=n_shuffles)


def importance_sentence(importance: Importance) -> str:
    """Describe the most important column, and name the next two that clearly matter."""
    gains = importance.experiment.costs.gains
    if not importance.clear:
        effect = "lowers the profit" if gains else "raises the cost"
        return f"Shuffling any one column {effect} by no more than chance could."
    first, *others = importance.clear
    amount = importance.experiment.costs.amount(first.cost_increase)
    sentence = (
        f"It leans most on {shortened(first.name, 30)!r}: shuffling that {'loses' if gains else 'adds'} {amount} a "
        f"{counted_unit(importance.experiment)} ({format_interval(first.interval)})."
    )
    if not others:
        return sentence
    verb = "comes" if len(others) == 1 else "come"
    names = [shortened(column.name, 30) for column in others[:2]]
    return f"{sentence} Next {verb} {listed(names)}."


def _cost_increase(name: str, outcome: Outcome, shuffled_decisions: Ints) -> ColumnImportance:
    """Estimate how much more the decisions after shuffling, of shape (shuffles, rows), cost than the outcome's own."""
    increases = np.mean([outcome.deciding(decisions).paid - outcome.paid for decisions in shuffled_decisions], axis=0)
    # The interval needs a bound on one row's increase. A row's mean over many shuffles seldom comes near the extremes
    # that one shuffle can reach.
    max_regret = float(regrets(outcome.typical_costs).max())
    largest_seen = min(float(np.abs(increases).max()), max_regret)
    bound = max(max_regret / np.sqrt(len(shuffled_decisions)), largest_seen)
    mean = float(np.average(increases, weights=outcome.weights))
    return ColumnImportance(name, mean, outcome.interval_of(increases, (-bound, bound)))


def _subsample(outcome: Outcome, max_rows: int, rng: np.random.Generator) -> Outcome:
    """Sample about `max_rows` rows. Rare classes are kept whole, and inverse-probability weights correct for that."""
    probabilities = chances_of_keeping(outcome.actual, max_rows)
    is_kept = rng.random(len(outcome)) < probabilities
    return replace(outcome, weights=outcome.weights / probabilities).among(is_kept)


def _weighted_permutation(weights: Floats, rng: np.random.Generator) -> Ints:
    """Return shuffled row indices, of shape (rows,), in which each row occurs in proportion to its weight.

    This is systematic resampling, so with equal weights it is an ordinary permutation.
    """
    points = (np.arange(len(weights)) + rng.uniform(0.01, 0.99)) * weights.mean()
    return rng.permutation(np.searchsorted(weights.cumsum(), points))


def _decide_with_column_replaced(model: TableModel, X: Floats, column: int, values: Floats) -> Ints:
    """Return the decisions for `X`, of shape (rows, inputs), with each row of `values` in turn in place of a column.

    `values` and the decisions have shape (shuffles, rows). The rows' costs still come from the unchanged `X`.
    """
    flat_values = values.ravel()
    decisions = np.empty(values.size, np.intp)
    batch_size = max(_MIN_ROWS_PER_BATCH, int(_CELLS_PER_BATCH / X.shape[1] / np.sqrt(model.effort)))
    for start in range(0, len(flat_values), batch_size):
        checkpoint()
        batch = np.arange(start, min(start + batch_size, len(flat_values)))
        original = X[batch % len(X)]
        changed = original[:, : len(model.features)].copy()
        changed[:, column] = flat_values[batch]
        decisions[batch] = model.respond(changed, model.cost_columns_of(original)).decisions
    return decisions.reshape(values.shape)
