"""How much each column sways a fitted model's decisions."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.response import Response
from csviz.models.rows import Rows

_MOST_ROWS = 200


@dataclass(frozen=True)
class Specimens:
    """A few training rows, kept so that importances cost nothing until they are asked for."""

    X: Floats
    weights: Floats
    row_costs: Floats | None

    @classmethod
    def of(cls, rows: Rows, row_costs: Floats | None) -> Self:
        kept = np.random.default_rng(0).permutation(len(rows.y))[:_MOST_ROWS]
        return cls(rows.X[kept], rows.weights[kept], None if row_costs is None else row_costs[kept])

    def importances(self, respond: Callable[[Floats, Floats | None], Response]) -> Floats:
        """How far the preferences move when each column is shuffled, as shares of the total."""
        usual, moves = respond(self.X, self.row_costs).preference, np.zeros(self.X.shape[1])
        for column in np.flatnonzero(np.ptp(self.X, axis=0)):
            shuffled = self.X.copy()
            shuffled[:, column] = np.roll(self.X[:, column], 1)  # the rows are in random order
            moves[column] = self.weights @ np.abs(respond(shuffled, self.row_costs).preference - usual).sum(axis=1)
        return moves / (moves.sum() or 1.0)
