"""What a set of decisions costs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.costs.intervals import Interval, Saving, mean_interval
from csviz.costs.normal_form import regrets


@dataclass(frozen=True, eq=False)
class Outcome:
    """Decisions on some rows, priced in the user's units. Tables are `[action, actual]`."""

    rows: Ints  # positions in the data set
    actual: Ints
    decisions: Ints
    costs: Floats  # (actions, classes), or (rows, actions, classes)
    weights: Floats  # with mean 1; all 1 unless the class shares in use differ from the rows'
    preference: Floats  # (rows, actions), as in `Response`
    belief: Floats | None = None  # (rows, classes), as in `Response`
    potentials: Floats | None = None
    probabilities: Floats | None = None
    is_randomised: bool = False  # each row draws its action from `preference`, and figures are expectations
    groups: Ints | None = None  # rows of one group are not independent, and every interval allows for that
    folds: int = 1  # how many held-out folds are pooled here

    def __len__(self) -> int:
        return len(self.rows)

    def randomised(self) -> Outcome:
        return replace(self, is_randomised=True)

    def deciding(self, decisions: Ints | int) -> Outcome:
        """The same rows and costs under other decisions, or under one action for all."""
        decisions = np.broadcast_to(decisions, len(self))
        preference = np.eye(self.costs.shape[-2])[decisions]
        return Outcome(self.rows, self.actual, decisions, self.costs, self.weights, preference, groups=self.groups)

    def among(self, kept: Bools | Ints) -> Outcome:
        """Some of the rows, at least one, by their positions here."""
        names = ("rows", "actual", "decisions", "preference", "belief", "potentials", "probabilities", "groups")
        parts = {name: getattr(self, name)[kept] for name in names if getattr(self, name) is not None}
        weights = self.weights[kept]
        costs = self.costs[kept] if self.costs.ndim == 3 else self.costs
        return replace(self, costs=costs, weights=weights / weights.mean(), **parts)

    def rows_in(self, action: int, actual: int) -> Ints:
        """The data set's rows behind one cell of the confusion matrix."""
        return self.rows[(self.decisions == action) & (self.actual == actual)]

    @cached_property
    def confusion(self) -> Floats | Ints:
        """Counts of rows, never weighted. Whole numbers unless randomised."""
        counts = self._by_cell(np.ones_like(self._prices))
        return counts if self.is_randomised else counts.astype(np.intp)

    @property
    def shares(self) -> Floats:
        """Each cell's share of its actual class."""
        return self.confusion / np.maximum(self.confusion.sum(axis=0), 1)

    @cached_property
    def bill(self) -> Floats:
        """Each cell's part of `total_cost`."""
        return self._by_cell(self._prices * self.weights[:, None])

    @cached_property
    def burden(self) -> Floats:
        """What each cell costs, to shade it by. Where no cell costs anything, the gain that it forgoes."""
        return np.maximum(self.bill, 0) if (self.bill > 0).any() else self.confusion * regrets(self.typical_costs)

    @property
    def workload(self) -> Floats:
        """The share of rows that each action gets."""
        return self.weights @ self._choices / len(self)

    @property
    def accuracy(self) -> float | None:
        """The share of right answers among the rows that get a class, if any does."""
        answered = self._by_cell(self.weights[:, None])[: self.costs.shape[-1]]
        return float(np.trace(answered) / answered.sum()) if answered.any() else None

    @cached_property
    def paid(self) -> Floats:
        """Each row's cost."""
        return (self._choices * self._prices).sum(axis=1)

    @property
    def total_cost(self) -> float:
        return float(self.paid @ self.weights)

    @property
    def mean_cost(self) -> float:
        return self.total_cost / len(self)

    @cached_property
    def best_single(self) -> tuple[int, float]:
        """The action that is cheapest when given to every one of these rows, and its mean cost."""
        means = self.weights @ self._prices / len(self)
        return int(means.argmin()), float(means.min())

    @cached_property
    def interval(self) -> Interval:
        """A 95% interval for the mean cost of these decisions on new rows."""
        return self.interval_of(self.paid, (self.typical_costs.min(), self.typical_costs.max()))

    def interval_of(self, values: Floats, extremes: Interval) -> Interval:
        """A 95% interval for the mean of any figure that each of these rows has, such as 1 for a mistake."""
        return mean_interval(values, extremes, self.weights, self.groups, self.actual, self.folds)

    def saving_over(self, other: Outcome) -> Saving:
        """How much less these decisions cost than `other`'s, on the same rows at the same costs.

        The interval is of the differences row by row, so it is narrower than the two rules' own intervals suggest.
        """
        # Against one action for all, a row can gain or lose only so much.
        theirs, table = other.workload > 0, self.typical_costs
        least, most = table - self._cost_spread, table + self._cost_spread
        extremes = (
            (least[theirs].min(axis=0) - most.max(axis=0)).min(),
            (most[theirs].max(axis=0) - least.min(axis=0)).max(),
        )
        return Saving(other.mean_cost - self.mean_cost, self.interval_of(other.paid - self.paid, extremes), len(self))

    @cached_property
    def _cost_spread(self) -> Floats | float:
        """Where costs differ by row, the few rows on which two rules differ may well be dear ones."""
        return self.costs.std(axis=0) if self.costs.ndim == 3 else 0.0

    @cached_property
    def typical_costs(self) -> Floats:
        return self.costs.mean(axis=0) if self.costs.ndim == 3 else self.costs

    @cached_property
    def _prices(self) -> Floats:
        """What each action would cost on each row."""
        if self.costs.ndim == 3:
            return self.costs[np.arange(len(self)), :, self.actual]
        return self.costs.T[self.actual]

    @cached_property
    def _choices(self) -> Floats:
        return self.preference if self.is_randomised else np.eye(self.costs.shape[-2])[self.decisions]

    def _by_cell(self, amounts: Floats) -> Floats:
        n_classes = self.costs.shape[-1]
        return np.array([np.bincount(self.actual, taken, n_classes) for taken in (self._choices * amounts).T], float)


def share_weights(y: Ints, shares: tuple[float, ...] | None) -> Floats:
    """Weights, with mean 1, under which the classes among `y` have the given shares."""
    if shares is None:
        return np.ones(len(y))
    weights = (np.array(shares) / np.maximum(np.bincount(y, minlength=len(shares)), 1))[y]
    return weights / weights.mean()
