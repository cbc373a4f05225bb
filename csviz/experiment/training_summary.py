"""What a model remembers of its training, to hold new rows against. It is shares and means, and never a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.records import require
from csviz.costs.limit import Limit, check_limits
from csviz.costs.sheet import CostSheet
from csviz.data.encoding import Encoder

_FAR_SPANS = 2.0  # how many times the span of the middle 90% of a column a far value lies beyond that span
_FAR_RATIO = 4.0  # or in a positive column, how many times smaller than its 5% quantile it is
_FEWEST_CUTS = 6  # with fewer, nearly all of a column's training rows share a few values
_FEWEST_TRAINING_ROWS = 30  # fewer say too little of how far a column reaches
_FEWEST_FAR = 3  # one or two unusual rows are no sign of another unit


@dataclass(frozen=True)
class Shares:
    values: tuple[float, ...]
    rows: float  # how many they rest on; fewer than there were, if rows were weighted

    def __post_init__(self) -> None:
        require(self.rows >= 0 and all(0 <= share <= 1 for share in self.values), "A share is not from 0 to 1.")


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    missing: Shares  # of one value
    # Of the cells that are not missing: for numbers, the share below each of `cuts`; for categories, the share of each
    # of `common` (positions among the column's categories), of all the rest, and of those that training never saw.
    shares: Shares
    cuts: tuple[float, ...] = ()
    common: tuple[int, ...] = ()
    middle: tuple[float, float, float] | None = None  # roughly the quartiles

    def __post_init__(self) -> None:
        wanted = len(self.common) + 2 if self.middle is None else len(self.cuts)
        require(len(self.shares.values) == wanted and len(self.missing.values) == 1, "A column's summary is damaged.")

    def far_values(self, values: Floats) -> tuple[Bools, Bools]:
        """Return which of a numeric column's new values can be judged, and which of those are far outside training's.

        Zero is the same in every unit, so it is not judged in a column that had a good share of other values.
        """
        if not self.cuts or self.shares.rows < _FEWEST_TRAINING_ROWS:
            return np.zeros(len(values), dtype=bool), np.zeros(len(values), dtype=bool)
        low = self.cuts[0]
        high = self.cuts[-1]
        has_many_values = len(self.cuts) >= _FEWEST_CUTS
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
    return n_far >= _FEWEST_FAR and n_far > n_judged / 2


@dataclass(frozen=True)
class Mean:
    value: float
    error: float  # its standard error
    spread: float  # the standard deviation of one row

    def __post_init__(self) -> None:
        require(min(self.error, self.spread) >= 0, "A standard error is negative.")


@dataclass(frozen=True)
class Promise:
    """What the model did on its test rows, a row."""

    rows: int
    cost: Mean
    interval: tuple[float, float]  # for the cost, as it was shown
    baseline: int | None  # the best single answer that keeps the limits; None if none keeps them
    saving: Mean | None  # against that answer


@dataclass(frozen=True)
class Memory:
    columns: tuple[ColumnSummary, ...]
    classes: Shares  # in the order of the model's costs, as are the actions
    actions: Shares
    promise: Promise | None  # None if no rows were held out
    former_names: Mapping[str, str] = field(default_factory=dict)  # a renamed class's name in its file, to its name now
    limits: tuple[Limit, ...] = ()  # that the model was trained to keep
    weight: str | None = None  # the column of how many cases each training row stood for
    weights_are_counts: bool = False  # those were counts of cases, and not sampling weights

    def check_against(self, encoder: Encoder, costs: CostSheet) -> None:
        categories = dict.fromkeys(costs.columns) | {feature.name: feature.categories for feature in encoder.inputs}
        fits = {column.name for column in self.columns} == categories.keys() and all(
            column.middle is not None
            if (names := categories[column.name]) is None
            else column.middle is None and set(column.common) <= set(range(len(names)))
            for column in self.columns
        )
        fits &= (len(self.classes.values), len(self.actions.values)) == (len(costs.classes), len(costs.actions))
        fits &= self.promise is None or self.promise.baseline in (None, *range(len(costs.actions)))
        check_limits(self.limits, None, costs.actions, costs.classes)
        require(fits and set(self.former_names.values()) <= set(costs.classes), "Its summary is of another model.")


def column_shares(values: Floats, weights: Floats, cuts: tuple[float, ...], common: tuple[int, ...] | None) -> Shares:
    """As `ColumnSummary.shares`, of values in stored form. `common` is None for numbers."""
    known = ~np.isnan(values)
    values, weights = values[known], weights[known]
    if common is None:
        amounts = np.bincount(np.searchsorted(cuts, values), weights, len(cuts) + 1).cumsum()[:-1]
    else:
        named = np.array([weights[values == position].sum() for position in common])
        unseen = weights[values < 0].sum()
        amounts = np.append(named, [weights.sum() - named.sum() - unseen, unseen])
    return shares_of(amounts, weights)


def shares_of(amounts: Floats | Ints, weights: Floats) -> Shares:
    """`amounts` are sums of some of `weights`."""
    total = weights.sum()
    rows = total**2 / (weights @ weights) if total else 0.0
    return Shares(tuple(np.clip(amounts / (total or 1), 0, 1).tolist()), float(rows))
