"""What a set of decisions costs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.costs.intervals import Interval, Saving, mean_interval
from csviz.runtime.decisions import regrets


@dataclass(frozen=True, eq=False)
class Outcome:
    """Decisions on some rows, priced in the user's units. Tables are `[action, actual]`."""

    rows: Ints  # positions in the data set
    actual: Ints
    decisions: Ints
    costs: Floats  # (actions, classes), or (rows, actions, classes)
    weights: Floats  # with mean 1; they follow `cases` and the class shares in use
    preference: Floats  # (rows, actions), as in `Response`
    belief: Floats | None = None  # (rows, classes), as in `Response`
    potentials: Floats | None = None
    probabilities: Floats | None = None
    is_randomised: bool = False  # each row draws its action from `preference`, and figures are expectations
    groups: Ints | None = None  # rows of one group are not independent, and every interval allows for that
    folds: int = 1  # how many held-out folds are pooled here
    cases: Floats | None = None  # how many cases each row stands for, where the data has weights

    def __len__(self) -> int:
        return len(self.rows)

    def randomised(self) -> Outcome:
        return replace(self, is_randomised=True)

    def deciding(self, decisions: Ints | int) -> Outcome:
        """The same rows and costs under other decisions, or under one action for all."""
        decisions = np.broadcast_to(decisions, len(self))
        preference = np.eye(self.costs.shape[-2])[decisions]
        shared = (self.rows, self.actual, decisions, self.costs, self.weights, preference)
        return Outcome(*shared, groups=self.groups, cases=self.cases)

    def among(self, kept: Bools | Ints) -> Outcome:
        """Some of the rows, at least one, by their positions here."""
        names = (
            "rows",
            "actual",
            "decisions",
            "preference",
            "belief",
            "potentials",
            "probabilities",
            "groups",
            "cases",
        )
        parts = {name: getattr(self, name)[kept] for name in names if getattr(self, name) is not None}
        weights = self.weights[kept]
        costs = self.costs[kept] if self.costs.ndim == 3 else self.costs
        return replace(self, costs=costs, weights=weights / weights.mean(), **parts)

    def rows_in(self, action: int, actual: int) -> Ints:
        """The data set's rows behind one cell of the confusion matrix."""
        return self.rows[(self.decisions == action) & (self.actual == actual)]

    @cached_property
    def n_cases(self) -> float:
        """Return how many cases the rows stand for: their number, unless the data has weights."""
        return len(self) if self.cases is None else float(self.cases.sum())

    @property
    def counted_unit(self) -> str:
        """Return the word for what the confusion matrix counts."""
        return "row" if self.cases is None else "case"

    @cached_property
    def confusion(self) -> Floats | Ints:
        """Return the number of cases in each cell, whatever the class shares in use.

        The counts are integers unless the decisions are randomised or the weights have fractions.
        """
        cases = np.ones(len(self)) if self.cases is None else self.cases
        counts = self._by_cell(cases[:, None])
        is_whole = not self.is_randomised and not (counts % 1).any() and counts.max() < 2**53
        return counts.astype(np.intp) if is_whole else counts

    @property
    def class_rows(self) -> Ints:
        """Return how many rows each class has, whatever their weights; shape (classes,)."""
        return np.bincount(self.actual, minlength=self.costs.shape[-1])

    @cached_property
    def class_multipliers(self) -> Floats | None:
        """Return how many times `bill` counts each case of a class, shape (classes,); None if all count once.

        They differ from 1 where the class shares in use are not those of these rows.
        """
        billed = np.bincount(self.actual, self.weights, self.costs.shape[-1]) * (self.n_cases / len(self))
        counted = self.confusion.sum(axis=0)
        multipliers = np.divide(billed, counted, out=np.ones(len(billed)), where=counted > 0)
        return None if np.allclose(multipliers, 1) else multipliers

    @property
    def shares(self) -> Floats:
        """Each cell's share of its actual class."""
        class_totals = self.confusion.sum(axis=0)
        return self.confusion / np.where(class_totals > 0, class_totals, 1)

    @cached_property
    def bill(self) -> Floats:
        """Each cell's part of `total_cost`."""
        return self._by_cell(self._prices * self.weights[:, None]) * (self.n_cases / len(self))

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

    @property
    def is_mistake(self) -> Bools:
        """Return whether each row is called another class than its own. An extra action is no mistake."""
        return (self.decisions != self.actual) & (self.decisions < self.costs.shape[-1])

    @cached_property
    def paid(self) -> Floats:
        """Each row's cost."""
        return (self._choices * self._prices).sum(axis=1)

    @property
    def total_cost(self) -> float:
        return float(self.paid @ self.weights) * (self.n_cases / len(self))

    @property
    def mean_cost(self) -> float:
        return float(self.paid @ self.weights) / len(self)

    @cached_property
    def single_costs(self) -> Floats:
        """The mean cost of giving every one of these rows the same action, of shape (actions,)."""
        return self.weights @ self._prices / len(self)

    @cached_property
    def best_single(self) -> tuple[int, float]:
        """The action that is cheapest when given to every one of these rows, and its mean cost."""
        return int(self.single_costs.argmin()), float(self.single_costs.min())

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
        interval = self.interval_of(other.paid - self.paid, extremes)
        return Saving(other.mean_cost - self.mean_cost, interval, len(self), self.n_cases)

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


def share_weights(y: Ints, shares: tuple[float, ...] | None, cases: Floats | None = None) -> Floats:
    """Return weights with mean 1 that follow each row's `cases`, rescaled so that the classes have these `shares`."""
    weights = np.ones(len(y)) if cases is None else cases
    if shares is not None:
        class_totals = np.bincount(y, weights)
        weights = weights * np.array(shares)[y] / class_totals[y]
    return weights / weights.mean() if len(y) else weights
