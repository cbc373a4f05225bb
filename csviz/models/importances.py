"""How much each column sways a fitted model's decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.runtime.decisions import Response
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, neighbour_groups

_MOST_ROWS = 1000


@dataclass(frozen=True)
class Specimens:
    """Means of small groups of training rows, kept so that importances cost nothing until they are asked for."""

    X: Floats
    weights: Floats
    row_costs: Floats | None

    @classmethod
    def of(cls, rows: Rows, row_costs: Floats | None) -> Self:
        """Group a sample of the rows with their neighbours. `row_costs` are (rows, actions, classes), or None."""
        random = np.random.default_rng(0)
        sample = random.permutation(len(rows.y))[:_MOST_ROWS]
        scaled = fit_scaler(rows.X[sample]).transform(rows.X[sample])
        groups = sample[random.permutation(neighbour_groups(scaled))]
        means = (rows.X[groups] / MIN_GROUP_SIZE).sum(axis=1)  # dividing first, since a sum may overflow
        mean_costs = None if row_costs is None else row_costs[groups].mean(axis=1)
        return cls(means, rows.weights[groups].mean(axis=1), mean_costs)

    def importances(self, respond: Callable[[Floats, Floats | None], Response]) -> Floats:
        """How far the preferences move when each column is shuffled, as shares of the total."""
        if not len(self.X):
            return np.zeros(self.X.shape[1])
        usual, moves = respond(self.X, self.row_costs).preference, np.zeros(self.X.shape[1])
        for column in np.flatnonzero(np.ptp(self.X, axis=0)):
            shuffled = self.X.copy()
            shuffled[:, column] = np.roll(self.X[:, column], 1)  # the rows are in random order
            moves[column] = self.weights @ np.abs(respond(shuffled, self.row_costs).preference - usual).sum(axis=1)
        return moves / (moves.sum() or 1.0)
