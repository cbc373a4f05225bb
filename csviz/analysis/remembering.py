"""Summing up a result, so that its model can later tell whether new rows are like the old."""

from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.costs.outcome import Outcome
from csviz.data.dataset import Column
from csviz.experiment.result import Result
from csviz.models.memory import ColumnSummary, Mean, Memory, Promise, column_shares, shares_of
from csviz.models.table_model import TableModel

_LEVELS = np.linspace(0.05, 0.95, 19)
_MOST_CATEGORIES = 32


def with_memory(result: Result) -> TableModel:
    """The result's model, as it should leave: to a file, or to score new rows."""
    model, train, held_out = result.model, result.train, result.outcome("test")
    names = dict.fromkeys([*model.features, *model.costs.columns])
    memory = Memory(
        tuple(_summary(result.experiment.data.column(name), train) for name in names),
        shares_of(np.bincount(train.actual, train.weights, len(model.costs.classes)), train.weights),
        shares_of(np.bincount(held_out.decisions, held_out.weights, len(model.costs.actions)), held_out.weights),
        None if result.test is None else _promise(result.test),
        {old: new for old, new in result.experiment.former_names.items() if new in model.costs.classes},
    )
    return replace(model, memory=memory)


def _summary(column: Column, train: Outcome) -> ColumnSummary:
    values, weights = column.values[train.rows], train.weights
    is_missing = np.isnan(values)
    missing, known = shares_of(np.array([weights[is_missing].sum()]), weights), values[~is_missing]
    if column.categories is not None:
        counts = np.bincount(known.astype(np.intp), minlength=1)
        common = tuple(np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)].tolist())
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), common), common=common)
    if not len(known):
        return ColumnSummary(column.name, missing, column_shares(values, weights, (), None), middle=(0.0, 0.0, 0.0))
    cuts = _cuts(known)
    low, median, high = (float(f"{value:.4g}") for value in np.quantile(known, [0.25, 0.5, 0.75]))
    shares = column_shares(values, weights, cuts, None)
    return ColumnSummary(column.name, missing, shares, cuts, middle=(low, median, high))


def _cuts(known: Floats) -> tuple[float, ...]:
    """Halfway between neighbouring values, on both sides of each quantile: no cut is a row's value or splits a tie."""
    distinct, counts = np.unique(known, return_counts=True)
    at = np.searchsorted(counts.cumsum(), _LEVELS * len(known))
    step = (distinct[-1] - distinct[0]) / len(distinct) or abs(distinct[0]) / 100 or 0.01
    padded = np.concatenate([[distinct[0] - step], distinct, [distinct[-1] + step]])
    between = (padded[:-1] + padded[1:]) / 2
    return tuple(np.unique(between[np.concatenate([at[counts[at] > 1], at + 1])]).tolist())


def _promise(test: Outcome) -> Promise:
    baseline, _ = test.best_single
    single = test.deciding(baseline)
    saving = _mean(single.paid - test.paid, test.weights, test.saving_over(single).interval)
    return Promise(len(test), _mean(test.paid, test.weights, test.interval), test.interval, baseline, saving)


def _mean(values: Floats, weights: Floats, interval: tuple[float, float]) -> Mean:
    """The error comes from the 95% interval, which allows for groups and for dear mistakes too rare to be seen."""
    mean = float(np.average(values, weights=weights))
    spread = float(np.sqrt(np.average((values - mean) ** 2, weights=weights)))
    return Mean(mean, (interval[1] - interval[0]) / 3.92, spread)
