"""What is typical of a column, and what the model makes of its other values on an otherwise typical row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.data.encoding import Input
from csviz.models.memory import ColumnSummary

_LEVELS = np.array([0.03, 0.15, 0.35, 0.65, 0.85, 0.97])


@dataclass(frozen=True, eq=False)
class Numbers:
    """A number's typical value is its median."""

    median: float
    knots: Floats  # rising
    effects: Floats  # (knots, classes): the change in the log leanings from the median to each

    @property
    def moves(self) -> Floats:
        """One value that is well away from the median but not extreme, if there is any other."""
        others = self.knots[self.knots != self.median]
        return others[np.argsort(np.abs(others - self.median))][len(others) // 2 :][:1]

    def swapped(self, values: Floats) -> tuple[Floats, Floats]:
        """The typical value to put in place of each, and what share of the change then counts."""
        return np.full(len(values), self.median), 1.0 * (values != self.median)

    def likely_effects(self, values: Floats) -> Floats:
        """(rows, classes). Beyond the knots they carry on in a straight line."""
        if len(self.knots) == 1:
            return np.zeros((len(values), self.effects.shape[1]))
        values = np.nan_to_num(values, nan=self.median)
        left = np.clip(self.knots.searchsorted(values) - 1, 0, len(self.knots) - 2)
        along = np.clip((values - self.knots[left]) / np.diff(self.knots)[left], -3, 4)
        return self.effects[left] + along[:, None] * np.diff(self.effects, axis=0)[left]


@dataclass(frozen=True, eq=False)
class Categories:
    """A category gives way to the one that acts most like the others do on average, so even the commonest can count.

    Each of the last three arrays has a place for every category, and then one for a category that training never saw.
    """

    commonest: float
    moves: Floats  # the other categories that training saw
    others: Floats
    other_shares: Floats  # of the training rows, that have another category
    effects: Floats

    def swapped(self, values: Floats) -> tuple[Floats, Floats]:
        places, is_missing = np.nan_to_num(values).astype(np.intp), np.isnan(values)
        others = np.where(is_missing, self.commonest, self.others[places])
        return others, np.where(is_missing, 1, self.other_shares[places])

    def likely_effects(self, values: Floats) -> Floats:
        return self.effects[np.nan_to_num(values).astype(np.intp)] * ~np.isnan(values)[:, None]


def typical_of(
    column: Input, summary: ColumnSummary | None, seen: Floats, ask: Callable[[Floats], Floats]
) -> Numbers | Categories:
    """`ask` gives the log leanings at values of the column. Without a `summary` of training, `seen` stands in."""
    if column.categories is None:
        knots = np.unique(np.append(_spread(summary, seen), column.fill))
        said = ask(knots)
        return Numbers(column.fill, knots, said - said[knots == column.fill])
    shares = np.zeros(len(column.categories) + 1)
    if summary and summary.common:
        shares[list(summary.common)] = summary.shares.values[:-2]
    else:
        shares[list(column.marked)] = 1 / len(column.marked)
    common = np.flatnonzero(shares)
    said = ask(np.append(common, -1.0))
    logs = np.tile(said[-1], (len(shares), 1))
    logs[common] = said[:-1]
    rest = shares.sum() - shares
    mean_of_rest = (shares @ logs - shares[:, None] * logs) / np.maximum(rest, 1e-12)[:, None]
    gaps = np.array([np.abs(mean_of_rest - logs[one]).sum(axis=1) - 1e-9 * shares[one] for one in common])
    gaps[np.arange(len(common)), common] = np.inf
    others = common[gaps.argmin(axis=0)]
    moves = common[common != column.fill].astype(float)
    return Categories(column.fill, moves, others.astype(float), rest, rest[:, None] * (logs - logs[others]))


def _spread(summary: ColumnSummary | None, seen: Floats) -> Floats:
    if summary is None:
        return np.nanquantile(seen, _LEVELS) if np.isfinite(seen).any() else np.empty(0)
    places = np.minimum(np.searchsorted(summary.shares.values, _LEVELS), len(summary.cuts) - 1)
    return np.array(summary.cuts)[places] if summary.cuts else np.empty(0)
