"""Summing up a result, so that its model can later tell whether new rows are like the old."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.costs.limit import Limit, best_allowed_answer
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column
from csviz.data.encoding import FEWEST_ROWS, FEWEST_ROWS_FOR_A_MEAN, stored_values
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import ColumnSummary, Mean, Memory, Promise, column_shares, shares_of
from csviz.models.held_out import rows_without_copies
from csviz.runtime.reading.encoding import UNSEEN, Input
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, value_groups

_LEVELS = np.linspace(0.05, 0.95, 19)
_MOST_CATEGORIES = 32
_MOST_RUNS = 1000
_COMMON_SHARE = 0.01


def with_memory(result: Result) -> TableModel:
    """The result's model, as it should leave: to a file, or to score new rows."""
    model, train, held_out = result.model, result.train, result.outcome("test")
    data = result.experiment.data
    originals = rows_without_copies(data.X[train.rows], train.actual)
    memory = Memory(
        tuple(_summary(one, data.column(one.name), train, originals) for one in model.inputs),
        shares_of(np.bincount(train.actual, train.weights, len(model.costs.classes)), train.weights),
        shares_of(np.bincount(held_out.decisions, held_out.weights, len(model.costs.actions)), held_out.weights),
        None if result.test is None else _promise(result.test, result.experiment.limits, model.costs),
        {old: new for old, new in result.experiment.former_names.items() if new in model.costs.classes},
        limits=result.experiment.limits,
        weight=result.experiment.data.weight,
        weights_are_counts=result.experiment.data.from_counts,
    )
    return replace(model, memory=memory)


def _summary(feature: Input, column: Column, train: Outcome, originals: Ints) -> ColumnSummary:
    """Sum up one of the model's columns over the training rows. Of dates, only the share of blanks is kept.

    Cuts and quartiles come from the rows at the positions `originals`, since a mean of copies would be their value.
    """
    values = stored_values(feature, column, column.values[train.rows])
    weights = train.weights
    is_missing = np.isnan(values)
    missing, known = shares_of(np.array([weights[is_missing].sum()]), weights), values[~is_missing]
    if feature.is_date:
        usual = (feature.fill, feature.fill, feature.fill)
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), None), middle=usual)
    if feature.categories is not None:
        counts = np.bincount(known[known != UNSEEN].astype(np.intp), minlength=1)
        # Without this row, its category would have been too rare to keep: so is a new row's, just as often.
        is_barely_kept = counts <= (FEWEST_ROWS_FOR_A_MEAN if feature.target_encodings else FEWEST_ROWS)
        values = np.where(np.isin(values, np.flatnonzero(is_barely_kept)), UNSEEN, values)
        counts[is_barely_kept] = 0
        common = tuple(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)].tolist())
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), common), common=common)
    means, sizes = value_groups(values[originals[~is_missing[originals]]], _MOST_RUNS)
    if not len(means):
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), None), middle=(0.0, 0.0, 0.0))
    cuts = _cuts(means, sizes)
    quartiles = means[_runs_at(sizes, np.array([0.25, 0.5, 0.75]))]
    low, median, high = (float(f"{value:.4g}") for value in quartiles)
    shares = column_shares(values, weights, cuts, None)
    return ColumnSummary(column.name, missing, shares, cuts, middle=(low, median, high))


def _runs_at(sizes: Ints, levels: Floats) -> Ints:
    """Return the positions of the runs of sorted values, of these sizes, in which the quantiles at `levels` fall."""
    return np.searchsorted(sizes.cumsum(), levels * sizes.sum())


def _cuts(means: Floats, sizes: Ints) -> tuple[float, ...]:
    """Return a cut above each quantile, from the means and sizes of a column's runs of values, so none is a row's.

    A cut lies halfway between two runs' means. A value that very many rows share has one below it too.
    """
    runs = _runs_at(sizes, _LEVELS)
    step = (means[-1] - means[0]) / len(means) or abs(means[0]) / 100 or 0.01
    padded = np.concatenate([[means[0] - step], means, [means[-1] + step]])
    between = (padded[:-1] + padded[1:]) / 2
    is_common = sizes[runs] > max(MIN_GROUP_SIZE, _COMMON_SHARE * sizes.sum())
    return tuple(np.unique(between[np.concatenate([runs[is_common], runs + 1])]).tolist())


def _promise(test: Outcome, limits: tuple[Limit, ...], costs: CostSheet) -> Promise:
    """Return the cost on the test rows, and the saving against the best single answer that keeps the limits."""
    cost = _mean(test.paid, test.weights, test.interval)
    single_costs = np.array([test.deciding(action).mean_cost for action in range(len(costs.actions))])
    baseline = best_allowed_answer(limits, costs, single_costs)
    saving = None
    if baseline is not None:
        single = test.deciding(baseline)
        saving = _mean(single.paid - test.paid, test.weights, test.saving_over(single).interval)
    return Promise(len(test), cost, test.interval, baseline, saving)


def _mean(values: Floats, weights: Floats, interval: tuple[float, float]) -> Mean:
    """The error comes from the 95% interval, which allows for groups and for dear mistakes too rare to be seen."""
    mean = float(np.average(values, weights=weights))
    spread = float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
    return Mean(mean, (interval[1] - interval[0]) / 3.92, spread)
