"""What a set of decisions costs: the confusion matrix, the total and mean cost, and their confidence intervals."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.costs.actions import mistake_cells, right_cells
from csviz.costs.intervals import Interval, Saving, mean_interval
from csviz.runtime.decisions import regrets

# The fields that have one entry for each row, apart from the weights and the costs.
_ROW_FIELDS = ("rows", "actual", "decisions", "preference", "belief", "potentials", "probabilities", "groups", "cases")


@dataclass(frozen=True, eq=False)
class Outcome:
    """Decisions on some labelled rows, priced in the user's units. Every table has shape (actions, classes).

    Attributes
    ----------
    rows : array of shape (rows,)
        The rows' indices in the data set.
    actual, decisions : arrays of shape (rows,)
        Each row's class, and the action chosen for it.
    costs : array of shape (actions, classes) or (rows, actions, classes)
    weights : array of shape (rows,)
        Sample weights with mean 1. They follow `cases` and the class shares in use.
    preference : array of shape (rows, actions)
    belief, potentials, probabilities : arrays of shape (rows, classes), optional
        These four are the model's own numbers, from its `Response`.
    is_randomised : bool
        Whether each row draws its action from `preference`. Counts and costs are then expectations.
    groups : array of shape (rows,), optional
        Rows of one group are not independent, and every interval allows for that.
    folds : int
        How many held-out folds are pooled here.
    cases : array of shape (rows,), optional
        How many cases each row stands for, where the data has weights.
    right_actions : tuple of int, optional
        Each class's right action. By default the classes are the first actions.
    """

    rows: Ints
    actual: Ints
    decisions: Ints
    costs: Floats
    weights: Floats
    preference: Floats
    belief: Floats | None = None
    potentials: Floats | None = None
    probabilities: Floats | None = None
    is_randomised: bool = False
    groups: Ints | None = None
    folds: int = 1
    cases: Floats | None = None
    right_actions: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        if not self.right_actions:
            object.__setattr__(self, "right_actions", tuple(range(self._n_classes)))

    def __len__(self) -> int:
        return len(self.rows)

    # Related outcomes.

    def randomised(self) -> Outcome:
        """Return the outcome of drawing each row's action from its `preference`."""
        return replace(self, is_randomised=True)

    def deciding(self, decisions: Ints | int) -> Outcome:
        """Return the outcome on the same rows and costs of other decisions, (rows,), or of one action for all."""
        decisions = np.broadcast_to(decisions, len(self))
        return Outcome(
            rows=self.rows,
            actual=self.actual,
            decisions=decisions,
            costs=self.costs,
            weights=self.weights,
            preference=np.eye(self._n_actions)[decisions],
            groups=self.groups,
            cases=self.cases,
            right_actions=self.right_actions,
        )

    def among(self, selection: Bools | Ints) -> Outcome:
        """Return the outcome on one or more of the rows, selected by a mask or by their positions in this outcome."""
        selected = {name: getattr(self, name)[selection] for name in _ROW_FIELDS if getattr(self, name) is not None}
        weights = self.weights[selection]
        costs = self.costs[selection] if self.costs.ndim == 3 else self.costs
        return replace(self, costs=costs, weights=weights / weights.mean(), **selected)

    # Counts.

    @cached_property
    def n_cases(self) -> float:
        """How many cases the rows stand for, which is their number unless the data has weights."""
        return len(self) if self.cases is None else float(self.cases.sum())

    @property
    def counted_unit(self) -> str:
        """The word for what the confusion matrix counts."""
        return "row" if self.cases is None else "case"

    @cached_property
    def confusion(self) -> Floats | Ints:
        """The confusion matrix: the number of cases in each cell, whatever the class shares in use.

        The counts are integers unless the decisions are randomised or the weights have fractions.
        """
        cases = np.ones(len(self)) if self.cases is None else self.cases
        counts = self._sum_by_cell(cases[:, None])
        are_integers = not self.is_randomised and not (counts % 1).any() and counts.max() < 2**53
        return counts.astype(np.intp) if are_integers else counts

    def rows_in(self, action: int, actual: int) -> Ints:
        """Return the data set's indices of the rows in one cell of the confusion matrix."""
        return self.rows[(self.decisions == action) & (self.actual == actual)]

    @property
    def shares(self) -> Floats:
        """The confusion matrix with each cell as a fraction of its actual class."""
        class_totals = self.confusion.sum(axis=0)
        return self.confusion / np.where(class_totals > 0, class_totals, 1)

    @property
    def class_rows(self) -> Ints:
        """How many rows each class has, whatever their weights, of shape (classes,)."""
        return np.bincount(self.actual, minlength=self._n_classes)

    @cached_property
    def class_multipliers(self) -> Floats | None:
        """How many times `bill` counts each case of a class, of shape (classes,), or None if all count once.

        They differ from 1 where the class shares in use are not those of these rows.
        """
        weighted_cases = np.bincount(self.actual, self.weights, self._n_classes) * (self.n_cases / len(self))
        cases = self.confusion.sum(axis=0)
        multipliers = np.divide(weighted_cases, cases, out=np.ones(self._n_classes), where=cases > 0)
        return None if np.allclose(multipliers, 1) else multipliers

    @property
    def workload(self) -> Floats:
        """The weighted fraction of the rows that each action gets, of shape (actions,)."""
        return self.weights @ self._action_probabilities / len(self)

    @property
    def accuracy(self) -> float | None:
        """The weighted fraction of right answers among the rows that get no extra action, or None if all get one."""
        n_right = self._weighted_confusion[self._is_right].sum()
        n_wrong = self._weighted_confusion[mistake_cells(self.right_actions, self._n_actions)].sum()
        return float(n_right / (n_right + n_wrong)) if n_right + n_wrong else None

    @property
    def class_totals(self) -> Floats:
        """The weight of each class's rows, of shape (classes,)."""
        return self._weighted_confusion.sum(axis=0)

    @property
    def recall(self) -> Floats:
        """The fraction of each class that gets its right action, (classes,), or NaN for a class with no rows."""
        counts = self._weighted_confusion
        with np.errstate(invalid="ignore"):
            return (counts * self._is_right).sum(axis=0) / counts.sum(axis=0)

    @property
    def precision(self) -> Floats:
        """The weighted fraction of each action's rows for which it is right, of shape (actions,).

        It is NaN for an extra action, and for an action that no row gets.
        """
        counts = self._weighted_confusion
        with np.errstate(invalid="ignore"):
            precision = (counts * self._is_right).sum(axis=1) / counts.sum(axis=1)
        return np.where(self._is_right.any(axis=1), precision, np.nan)

    @property
    def is_mistake(self) -> Bools:
        """Whether each row is given another class's right action. An extra action is not a mistake."""
        return mistake_cells(self.right_actions, self._n_actions)[self.decisions, self.actual]

    # Costs.

    @cached_property
    def paid(self) -> Floats:
        """The cost of each row's decision, of shape (rows,)."""
        return (self._action_probabilities * self._action_costs).sum(axis=1)

    @property
    def mean_cost(self) -> float:
        """The weighted mean cost of a decision."""
        return float(self.paid @ self.weights) / len(self)

    @property
    def total_cost(self) -> float:
        """The cost of the decisions on all the cases."""
        return float(self.paid @ self.weights) * (self.n_cases / len(self))

    @cached_property
    def bill(self) -> Floats:
        """Each cell's part of `total_cost`."""
        return self._sum_by_cell(self._action_costs * self.weights[:, None]) * (self.n_cases / len(self))

    @property
    def regret_totals(self) -> Floats:
        """How much more each cell's rows cost in all than they would under the best action for each of them."""
        row_regrets = self._action_costs - self._action_costs.min(axis=1, keepdims=True)
        return self._sum_by_cell(row_regrets * self.weights[:, None]) * (self.n_cases / len(self))

    @cached_property
    def burden(self) -> Floats:
        """How darkly to shade each cell: by its cost, or where no cell costs anything, by the gain that it forgoes."""
        if (self.bill > 0).any():
            return np.maximum(self.bill, 0)
        return self.confusion * regrets(self.typical_costs)

    @cached_property
    def typical_costs(self) -> Floats:
        """The cost matrix, averaged over the rows if it differs by row."""
        return self.costs.mean(axis=0) if self.costs.ndim == 3 else self.costs

    @cached_property
    def single_costs(self) -> Floats:
        """The mean cost of giving every one of these rows the same action, of shape (actions,)."""
        return self.weights @ self._action_costs / len(self)

    @cached_property
    def best_single(self) -> tuple[int, float]:
        """The action that is cheapest when given to every one of these rows, and its mean cost."""
        return int(self.single_costs.argmin()), float(self.single_costs.min())

    # Confidence intervals.

    @cached_property
    def interval(self) -> Interval:
        """A 95% interval for the mean cost of these decisions on new rows."""
        return self.interval_of(self.paid, (self.typical_costs.min(), self.typical_costs.max()))

    def interval_of(self, values: Floats, extremes: Interval) -> Interval:
        """Return a 95% interval for the mean of any `values`, (rows,), that lie between the two `extremes`."""
        return mean_interval(
            values,
            extremes,
            self.weights,
            groups=self.groups,
            actual=self.actual,
            folds=self.folds,
            pseudo_row_weight=self._unseen_mistake_weight,
        )

    @cached_property
    def _unseen_mistake_weight(self) -> float:
        """Return the weight, at most 1, of a row with the largest cost that matters as much as any unseen mistake.

        In weighted data the class with the costly mistakes is often the one whose rows stand for few cases.
        """
        cost_ranges = np.ptp(self.typical_costs, axis=0)
        if self.cases is None or not cost_ranges.any() or not self.class_rows.all():
            return 1.0
        class_weights = np.bincount(self.actual, self.weights) / self.class_rows
        return min(1.0, float((class_weights * cost_ranges).max() / cost_ranges.max()))

    def saving_over(self, other: Outcome) -> Saving:
        """Return how much less these decisions cost than `other`'s, on the same rows at the same costs.

        The interval is of the paired differences, so it is narrower than the two rules' own intervals suggest.
        """
        # Only the actions that `other` takes count. Against one action for all, a row can gain or lose only so much.
        other_actions = other.workload > 0
        # Against one fixed amount, such as declining everybody, the saving has the interval of the cost itself.
        is_fixed_amount = np.ptp(self.costs[..., other_actions, :]) == 0
        deviations = 0.0 if is_fixed_amount else self._cost_deviations
        lowest_costs = self.typical_costs - deviations
        highest_costs = self.typical_costs + deviations
        min_saving = (lowest_costs[other_actions].min(axis=0) - highest_costs.max(axis=0)).min()
        max_saving = (highest_costs[other_actions].max(axis=0) - lowest_costs.min(axis=0)).max()
        interval = self.interval_of(other.paid - self.paid, (min_saving, max_saving))
        return Saving(other.mean_cost - self.mean_cost, interval, len(self), self.n_cases)

    @cached_property
    def _cost_deviations(self) -> Floats | float:
        """Each cost's standard deviation over the rows. The few rows on which two rules differ may be costly ones."""
        return self.costs.std(axis=0) if self.costs.ndim == 3 else 0.0

    # Shared steps.

    @property
    def _n_actions(self) -> int:
        """The number of actions."""
        return self.costs.shape[-2]

    @property
    def _n_classes(self) -> int:
        """The number of classes."""
        return self.costs.shape[-1]

    @property
    def _is_right(self) -> Bools:
        """Which cells are right answers."""
        return right_cells(self.right_actions, self._n_actions)

    @cached_property
    def _weighted_confusion(self) -> Floats:
        """The sum of the rows' weights in each cell, which follows the class shares in use."""
        return self._sum_by_cell(self.weights[:, None])

    @cached_property
    def _action_costs(self) -> Floats:
        """What each action would cost on each row, given its actual class, of shape (rows, actions)."""
        if self.costs.ndim == 3:
            return self.costs[np.arange(len(self)), :, self.actual]
        return self.costs.T[self.actual]

    @cached_property
    def _action_probabilities(self) -> Floats:
        """The probability of each action on each row, (rows, actions). It is one-hot unless randomised."""
        return self.preference if self.is_randomised else np.eye(self._n_actions)[self.decisions]

    def _sum_by_cell(self, amounts: Floats) -> Floats:
        """Sum `amounts`, (rows, actions) or (rows, 1), into each row's cell of the confusion matrix."""
        by_action = (self._action_probabilities * amounts).T
        return np.array([np.bincount(self.actual, row_amounts, self._n_classes) for row_amounts in by_action], float)


def share_weights(y: Ints, shares: tuple[float, ...] | None, cases: Floats | None = None) -> Floats:
    """Return weights with mean 1 that follow each row's `cases`, rescaled so that the classes have these `shares`."""
    weights = np.ones(len(y)) if cases is None else cases
    if shares is not None:
        class_totals = np.bincount(y, weights)
        weights = weights * np.array(shares)[y] / class_totals[y]
    return weights / weights.mean() if len(y) else weights
