"""What a model remembers of its training, to hold new rows against. It is shares and means, and never a row."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.records import require
from csviz.costs.sheet import CostSheet
from csviz.data.encoding import Encoder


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
    baseline: int  # the action that was the best single answer
    saving: Mean  # against that answer


@dataclass(frozen=True)
class Memory:
    columns: tuple[ColumnSummary, ...]
    classes: Shares  # in the order of the model's costs, as are the actions
    actions: Shares
    promise: Promise | None  # None if no rows were held out
    former_names: Mapping[str, str] = field(default_factory=dict)  # a renamed class's name in its file, to its name now

    def check_against(self, encoder: Encoder, costs: CostSheet) -> None:
        categories = dict.fromkeys(costs.columns) | {feature.name: feature.categories for feature in encoder.inputs}
        fits = {column.name for column in self.columns} == categories.keys() and all(
            column.middle is not None
            if (names := categories[column.name]) is None
            else column.middle is None and set(column.common) <= set(range(len(names)))
            for column in self.columns
        )
        fits &= (len(self.classes.values), len(self.actions.values)) == (len(costs.classes), len(costs.actions))
        fits &= self.promise is None or 0 <= self.promise.baseline < len(costs.actions)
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
