"""Builds the training summary that is saved with a model, so that it can later detect drift in new rows.

No stored number may be one row's own value, so quantiles come from the means of groups of rows (microaggregation).
"""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.constraints.limit import Limit, best_feasible_action
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column
from csviz.data.encoding import MIN_ROWS_PER_CATEGORY, MIN_ROWS_PER_TARGET_MEAN, stored_values
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import (
    ColumnSummary,
    HeldOutPerformance,
    Mean,
    TrainingSummary,
    column_shares,
    shares_of,
)
from csviz.models.held_out import rows_without_copies
from csviz.runtime.reading.encoding import UNSEEN, Input
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, value_groups

_QUANTILE_LEVELS = np.linspace(0.05, 0.95, 19)
_QUARTILE_LEVELS = np.array([0.25, 0.5, 0.75])
_MAX_CATEGORIES = 32
_MAX_GROUPS = 1000
_FREQUENT_VALUE_SHARE = 0.01
_STANDARD_ERRORS_PER_INTERVAL = 3.92  # the width of a 95% interval


def with_training_summary(result: Result) -> TableModel:
    """Return the result's model with its training summary, as it is saved or used to score new rows."""
    experiment = result.experiment
    data = experiment.data
    model = result.model
    train = result.train
    held_out = result.outcome("test")
    unique_rows = rows_without_copies(data.X[train.rows], train.actual)
    columns = [_summarise_column(feature, data.column(feature.name), train, unique_rows) for feature in model.inputs]
    class_totals = np.bincount(train.actual, train.weights, len(model.costs.classes))
    action_totals = np.bincount(held_out.decisions, held_out.weights, len(model.costs.actions))
    summary = TrainingSummary(
        columns=tuple(columns),
        classes=shares_of(class_totals, train.weights),
        actions=shares_of(action_totals, held_out.weights),
        promise=None if result.test is None else _test_performance(result.test, experiment.limits, model.costs),
        former_names={old: new for old, new in experiment.former_names.items() if new in model.costs.classes},
        limits=experiment.limits,
        weight=data.weight,
        weights_are_counts=data.from_counts,
    )
    return replace(model, memory=summary)


def _summarise_column(feature: Input, column: Column, train: Outcome, unique_rows: Ints) -> ColumnSummary:
    """Summarise one of the model's columns over the training rows. Of dates, only the share of blanks is kept.

    Cuts and quartiles come from `unique_rows`, indices among the training rows: a mean of duplicates is their value.
    """
    values = stored_values(feature, column, column.values[train.rows])
    weights = train.weights
    is_missing = np.isnan(values)
    missing = shares_of(np.array([weights[is_missing].sum()]), weights)
    if feature.is_date:
        quartiles = (feature.fill, feature.fill, feature.fill)
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), None), middle=quartiles)
    if feature.categories is not None:
        values, frequent = _frequent_categories(feature, values)
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), frequent), common=frequent)

    known_rows = unique_rows[~is_missing[unique_rows]]
    means, sizes = value_groups(values[known_rows], _MAX_GROUPS)
    if not len(means):
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), None), middle=(0.0, 0.0, 0.0))
    cuts = _quantile_cuts(means, sizes)
    low, median, high = (float(f"{mean:.4g}") for mean in means[_groups_at(sizes, _QUARTILE_LEVELS)])
    shares = column_shares(values, weights, cuts, None)
    return ColumnSummary(column.name, missing, shares, cuts, middle=(low, median, high))


def _frequent_categories(feature: Input, codes: Floats) -> tuple[Floats, tuple[int, ...]]:
    """Return `codes`, of shape (rows,), with the rarest categories marked unseen, and the most frequent categories.

    Without one of its rows, a category at the encoder's minimum size would have been dropped. A new row meets a dropped
    category just as often, so those rows estimate the share of unseen categories, as in leave-one-out.
    """
    is_known = ~np.isnan(codes) & (codes != UNSEEN)
    counts = np.bincount(codes[is_known].astype(np.intp), minlength=1)
    min_rows = MIN_ROWS_PER_TARGET_MEAN if feature.target_encodings else MIN_ROWS_PER_CATEGORY
    is_barely_kept = counts <= min_rows
    codes = np.where(np.isin(codes, np.flatnonzero(is_barely_kept)), UNSEEN, codes)
    counts[is_barely_kept] = 0
    n_frequent = min(np.count_nonzero(counts), _MAX_CATEGORIES)
    return codes, tuple(np.argsort(-counts, kind="stable")[:n_frequent].tolist())


def _groups_at(sizes: Ints, levels: Floats) -> Ints:
    """Return the index of the group of sorted values, of these `sizes`, in which each quantile at `levels` falls."""
    return np.searchsorted(sizes.cumsum(), levels * sizes.sum())


def _quantile_cuts(means: Floats, sizes: Ints) -> tuple[float, ...]:
    """Return a bin edge above each quantile, from the means and sizes of a column's groups of sorted values.

    An edge lies halfway between two groups' means. A value that very many rows share has an edge below it too.
    """
    groups = _groups_at(sizes, _QUANTILE_LEVELS)
    padding = (means[-1] - means[0]) / len(means)
    if padding == 0:  # a constant column
        padding = abs(means[0]) / 100 or 0.01
    padded = np.concatenate([[means[0] - padding], means, [means[-1] + padding]])
    edges = (padded[:-1] + padded[1:]) / 2
    is_frequent = sizes[groups] > max(MIN_GROUP_SIZE, _FREQUENT_VALUE_SHARE * sizes.sum())
    return tuple(np.unique(edges[np.concatenate([groups[is_frequent], groups + 1])]).tolist())


def _test_performance(test: Outcome, limits: tuple[Limit, ...], costs: CostSheet) -> HeldOutPerformance:
    """Return the cost on the test rows, and the saving against the best constant action that keeps the limits."""
    cost = _estimate_mean(test.paid, test.weights, test.interval)
    constant_costs = np.array([test.deciding(action).mean_cost for action in range(len(costs.actions))])
    baseline = best_feasible_action(limits, costs, constant_costs, test.class_totals)
    saving = None
    if baseline is not None:
        constant = test.deciding(baseline)
        saving = _estimate_mean(constant.paid - test.paid, test.weights, test.saving_over(constant).interval)
    return HeldOutPerformance(len(test), cost, test.interval, baseline, saving)


def _estimate_mean(values: Floats, weights: Floats, interval: tuple[float, float]) -> Mean:
    """Return the weighted mean of `values`, of shape (rows,), with its standard error and their standard deviation.

    The error comes from the 95% `interval`, which allows for groups and for costly mistakes too rare to be seen.
    """
    mean = float(np.average(values, weights=weights))
    std = float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
    low, high = interval
    return Mean(mean, error=(high - low) / _STANDARD_ERRORS_PER_INTERVAL, spread=std)
