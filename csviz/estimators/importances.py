"""Permutation importances: how much each column sways a fitted model's decisions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.fitted import FittedModel
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, neighbour_groups

_MAX_ROWS = 1000


@dataclass(frozen=True)
class ImportanceSample:
    """Means of small groups of training rows, kept so that importances cost nothing until they are asked for.

    Being means, they reveal no single row. They are in random order.
    """

    X: Floats  # (n_groups, n_columns)
    weights: Floats  # (n_groups,)
    row_costs: Floats | None  # (n_groups, n_actions, n_classes)

    @classmethod
    def of(cls, rows: Rows, row_costs: Floats | None) -> Self:
        """Group a sample of the rows with their neighbours. `row_costs` are (n_rows, n_actions, n_classes), or None."""
        random = np.random.default_rng(0)
        sample = random.permutation(len(rows.y))[:_MAX_ROWS]
        scaled = fit_scaler(rows.X[sample]).transform(rows.X[sample])
        groups = sample[random.permutation(neighbour_groups(scaled))]
        means = (rows.X[groups] / MIN_GROUP_SIZE).sum(axis=1)  # dividing first, since a sum may overflow
        mean_costs = None if row_costs is None else row_costs[groups].mean(axis=1)
        return cls(means, rows.weights[groups].mean(axis=1), mean_costs)

    def importances(self, model: FittedModel) -> Floats:
        """Return how far the model's preferences move when each column is shuffled, as shares, (n_columns,)."""
        changes = np.zeros(self.X.shape[1])
        if not len(self.X):
            return changes
        costs = model.costs.for_rows(len(self.X), self.row_costs)
        unshuffled = model.respond_at_costs(self.X, costs).preference
        for column in np.flatnonzero(np.ptp(self.X, axis=0)):
            X = self.X.copy()
            X[:, column] = np.roll(self.X[:, column], 1)  # a shuffle, since the rows are in random order
            shuffled = model.respond_at_costs(X, costs).preference
            changes[column] = self.weights @ np.abs(shuffled - unshuffled).sum(axis=1)
        return changes / (changes.sum() or 1.0)
