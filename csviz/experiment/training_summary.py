"""The summary of its training that a saved model carries, for comparing new rows with.

It holds only proportions and means, and never a row. The field names are keys of the model file.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.records import require
from csviz.constraints.limit import Limit, check_limits
from csviz.costs.sheet import CostSheet
from csviz.runtime.reading.encoding import Encoder

_FAR_SPANS = 2.0  # how many times the span of the middle 90% of a column a far value lies beyond that span
_FAR_RATIO = 4.0  # or in a positive column, how many times smaller than its 5% quantile it is
_MIN_CUTS = 6  # with fewer, nearly all of a column's training rows share a few values
_MIN_TRAINING_ROWS = 30  # fewer say too little of how far a column reaches
_MIN_FAR_VALUES = 3  # one or two unusual rows are no sign of another unit


@dataclass(frozen=True)
class Shares:
    """Some proportions, with the sample size behind them."""

    values: tuple[float, ...]
    rows: float  # Kish's effective number of rows, which is below the actual number if the rows are weighted

    def __post_init__(self) -> None:
        """Raise `InputError` unless the values are proportions."""
        require(self.rows >= 0 and all(0 <= share <= 1 for share in self.values), "A share is not from 0 to 1.")


@dataclass(frozen=True)
class ColumnSummary:
    """The distribution of one column in the training rows.

    Attributes
    ----------
    missing
        A single proportion: that of missing cells.
    shares
        Proportions of the cells that are not missing. For numbers, that up to each of `cuts`. For categories, that of
        each of `common`, then of all the other known categories, and then of those that training never saw.
    cuts
        For numbers, rising thresholds.
    common
        For categories, the indices of the commonest ones.
    middle
        For numbers, roughly the quartiles. None for categories.
    """

    name: str
    missing: Shares
    shares: Shares
    cuts: tuple[float, ...] = ()
    common: tuple[int, ...] = ()
    middle: tuple[float, float, float] | None = None

    def __post_init__(self) -> None:
        """Raise `InputError` unless there are as many proportions as the column needs."""
        n_shares = len(self.common) + 2 if self.middle is None else len(self.cuts)
        require(len(self.shares.values) == n_shares and len(self.missing.values) == 1, "A column's summary is damaged.")

    def describes(self, categories: tuple[str, ...] | None) -> bool:
        """Return whether it could be the summary of a column with these categories, or for None of numbers."""
        if categories is None:
            return self.middle is not None
        return self.middle is None and set(self.common) <= set(range(len(categories)))

    def far_values(self, values: Floats) -> tuple[Bools, Bools]:
        """Return which of a numeric column's new values can be judged, and which of those are far outside training's.

        Zero is the same in every unit, so it is not judged in a column that had a good share of other values.
        """
        if not self.cuts or self.shares.rows < _MIN_TRAINING_ROWS:
            return np.zeros(len(values), dtype=bool), np.zeros(len(values), dtype=bool)
        low = self.cuts[0]
        high = self.cuts[-1]
        has_many_values = len(self.cuts) >= _MIN_CUTS
        margin = _FAR_SPANS * (high - low)
        if not has_many_values:  # the cuts then hug the commonest values, and say little of how far the rest reach
            margin = 5 * max(margin, 1.0)
        is_far = (values < low - margin) | (values > high + margin)
        is_judged = ~np.isnan(values)
        if has_many_values:
            is_judged &= values != 0
            if low > 0:
                is_far |= values < low / _FAR_RATIO
        return is_judged, is_far & is_judged


def is_mostly_far(n_far: int, n_judged: int) -> bool:
    """Return whether so many of a column's values are far outside training's that the column itself has changed."""
    return n_far >= _MIN_FAR_VALUES and n_far > n_judged / 2


@dataclass(frozen=True)
class Mean:
    """A mean over rows, with its uncertainty."""

    value: float
    error: float  # its standard error
    spread: float  # the standard deviation of one row

    def __post_init__(self) -> None:
        """Raise `InputError` if the error or the spread is negative."""
        require(min(self.error, self.spread) >= 0, "A standard error is negative.")


@dataclass(frozen=True)
class HeldOutPerformance:
    """The model's mean cost and saving per row on its test rows, which new rows are expected to match."""

    rows: int  # how many test rows there were
    cost: Mean
    interval: tuple[float, float]  # for the cost, as it was shown
    baseline: int | None  # the best single answer that keeps the limits; None if none keeps them
    saving: Mean | None  # against that answer


@dataclass(frozen=True)
class TrainingSummary:
    """The training summary: the distributions of the columns, classes and decisions, and the test result."""

    columns: tuple[ColumnSummary, ...]
    classes: Shares  # in the order of the model's costs, as are the actions
    actions: Shares
    promise: HeldOutPerformance | None  # None if no rows were held out
    former_names: Mapping[str, str] = field(default_factory=dict)  # a renamed class's name in its file, to its name now
    limits: tuple[Limit, ...] = ()  # that the model was trained to keep
    weight: str | None = None  # the column of how many cases each training row stood for
    weights_are_counts: bool = False  # those were counts of cases, and not sampling weights

    def check_against(self, encoder: Encoder, costs: CostSheet) -> None:
        """Raise `InputError` unless this could be the summary of a model with this encoder and these costs."""
        check_limits(self.limits, None, costs.outline)
        categories = dict.fromkeys(costs.columns) | {feature.name: feature.categories for feature in encoder.inputs}
        names_match = {column.name for column in self.columns} == categories.keys()
        columns_match = names_match and all(column.describes(categories[column.name]) for column in self.columns)
        classes_match = len(self.classes.values) == len(costs.classes)
        actions_match = len(self.actions.values) == len(costs.actions)
        is_baseline_known = self.promise is None or self.promise.baseline in (None, *range(len(costs.actions)))
        are_renamed_known = set(self.former_names.values()) <= set(costs.classes)
        require(
            columns_match and classes_match and actions_match and is_baseline_known and are_renamed_known,
            "Its summary is of another model.",
        )


def column_shares(values: Floats, weights: Floats, cuts: tuple[float, ...], common: tuple[int, ...] | None) -> Shares:
    """Return the `ColumnSummary.shares` of `values`, (n_rows,), in stored form. `common` is None for numbers."""
    is_known = ~np.isnan(values)
    values = values[is_known]
    weights = weights[is_known]
    if common is None:
        amounts = np.bincount(np.searchsorted(cuts, values), weights, len(cuts) + 1).cumsum()[:-1]
    else:
        common_weights = np.array([weights[values == index].sum() for index in common])
        unseen_weight = weights[values < 0].sum()
        other_weight = weights.sum() - common_weights.sum() - unseen_weight
        amounts = np.append(common_weights, [other_weight, unseen_weight])
    return shares_of(amounts, weights)


def shares_of(amounts: Floats | Ints, weights: Floats) -> Shares:
    """Return `amounts`, each a sum of some of the row `weights`, as proportions of their total."""
    total = weights.sum()
    effective_rows = total**2 / (weights @ weights) if total else 0.0
    proportions = np.clip(amounts / (total or 1), 0, 1)
    return Shares(tuple(proportions.tolist()), float(effective_rows))
