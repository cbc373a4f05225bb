"""What two columns do together, beyond what each does alone. For a quadratic model that is all the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from csviz.analysis.explain.typical import Categories, Numbers
from csviz.common.arrays import Floats, Ints

_MOST_MOVES, _ROWS_TO_CHECK = 80, 100


@dataclass(frozen=True, eq=False)
class Pairs:
    """A move sets one column of the typical row: a number to one other value, or a category to any other."""

    typical: Sequence[Numbers | Categories]
    row: Floats
    columns: Ints  # of each move
    values: Floats
    effects: Floats  # (classes, moves, moves), on the log leanings

    @classmethod
    def of(
        cls, typical: Sequence[Numbers | Categories], row: Floats, ask: Callable[[Floats], Floats]
    ) -> "Pairs | None":
        """`ask` gives the log leanings of rows. None where there are too many pairs to ask about."""
        moves = [(at, value) for at, one in enumerate(typical) for value in one.moves]
        if not 2 <= len(moves) <= _MOST_MOVES:
            return None
        columns, values = (np.array(part) for part in zip(*moves, strict=True))
        firsts, seconds = np.nonzero(columns[:, None] < columns)
        each = np.eye(len(moves), dtype=bool)
        # In these, each column makes one of its moves or none.
        lots = np.random.default_rng(0).integers(np.bincount(columns) + 1, size=(_ROWS_TO_CHECK, columns.max() + 1))
        mixed = lots[:, columns] == np.arange(len(moves)) - columns.searchsorted(columns)
        made = np.vstack([each, each[firsts] | each[seconds], mixed, np.zeros(len(moves), bool)])
        rows, (places, turns) = np.tile(row, (len(made), 1)), np.nonzero(made)
        rows[places, columns[turns]] = values[turns]
        said = ask(rows)
        alone, together, of_mixed = np.split(said[:-1] - said[-1], [len(moves), len(moves) + len(firsts)])
        effects = np.zeros((said.shape[1], len(moves), len(moves)))
        effects[:, firsts, seconds] = effects[:, seconds, firsts] = (together - alone[firsts] - alone[seconds]).T
        # Pairs foretell little of a model such as a forest, so they count only as far as they are borne out.
        foretold, left = ((mixed @ effects) * mixed).sum(axis=2).T / 2, of_mixed - mixed @ alone
        trust = np.clip(np.sum(foretold * left) / max(np.sum(foretold**2), 1e-300), 0, 1)
        return cls(typical, row, columns, values, trust * effects)

    def likely_changes(self, stored: Floats, slopes: Floats) -> Floats:
        """(rows, columns): what the swap of each takes from a sum of the log leanings, weighted by `slopes`."""
        swapped, weights = np.transpose(
            [one.swapped(v) for one, v in zip(self.typical, stored.T, strict=True)], (1, 2, 0)
        )
        steps = self._steps(stored)
        pulls = sum(slope[:, None] * (steps @ one) for slope, one in zip(slopes.T, self.effects, strict=True))
        return weights * (((steps - self._steps(swapped)) * pulls) @ np.eye(len(self.row))[self.columns])

    def _steps(self, stored: Floats) -> Floats:
        """(rows, moves): how much of each move a row has made."""
        own, start = stored[:, self.columns], self.row[self.columns]
        is_number = np.array([isinstance(self.typical[at], Numbers) for at in self.columns])
        along = np.clip(np.nan_to_num((own - start) / (self.values - start)), -4, 4)
        return np.where(is_number, along, own == self.values)
