"""What a set of decisions costs."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints

_Z = 1.959964  # two-sided 95%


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

    def __len__(self) -> int:
        return len(self.rows)

    def randomised(self) -> Outcome:
        return replace(self, is_randomised=True)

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

    @property
    def workload(self) -> Floats:
        """The share of rows that each action gets."""
        return self.weights @ self._choices / len(self)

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
    def interval(self) -> tuple[float, float]:
        """A 95% interval for the mean cost of these decisions on new rows.

        A plain normal interval has no width when no mistake was seen, and is too low when dear mistakes are rare.
        So, as Agresti and Coull do for a proportion, about two rows are added at each extreme of the costs.
        """
        table = self.costs.mean(axis=0) if self.costs.ndim == 3 else self.costs
        values = np.append(self.paid, [table.min(), table.max()])
        weights = np.append(self.weights, [1, 1])
        counts = np.append(np.ones(len(self)), [_Z**2 / 2] * 2)
        centre = np.average(values, weights=weights * counts)
        half = _Z * np.sqrt(counts @ (weights * (values - centre)) ** 2) / counts.sum()
        low, high = np.clip([centre - half, centre + half], self.costs.min(), self.costs.max())
        return min(float(low), self.mean_cost), max(float(high), self.mean_cost)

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
