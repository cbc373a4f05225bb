"""What is at stake in a row whose costs are its own, as a few numbers that the potentials can grow with."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.common.records import require_shapes

_MOST_DIRECTIONS = 4
_MOST_SAMPLE_CELLS = 2_000_000


@dataclass(frozen=True)
class Stakes:
    """The directions in which the costs vary. Cells that are multiples of one column share a direction."""

    centre: Floats  # (actions × classes,), in normal form
    directions: Floats  # (directions, actions × classes)

    @classmethod
    def fit(cls, costs: Floats, weights: Floats) -> "Stakes":
        """`costs` are (rows, actions, classes)."""
        cells = costs.reshape(len(costs), -1)
        centre = np.average(cells, axis=0, weights=weights)
        sample = spread_sample(len(cells), _MOST_SAMPLE_CELLS // cells.shape[1])
        deviations = (cells[sample] - centre) * np.sqrt(weights[sample] / weights[sample].sum())[:, None]
        _, sizes, directions = np.linalg.svd(deviations, full_matrices=False)
        return cls(centre, directions[sizes > 1e-6 * max(sizes[0], 1e-3)][:_MOST_DIRECTIONS])

    @property
    def n_factors(self) -> int:
        return len(self.directions) + 1

    def factors(self, costs: Floats) -> Floats:
        """1 and the stakes, of shape (factors, rows). The features are φ times each of them in turn."""
        stakes = self.directions @ (costs.reshape(len(costs), -1) - self.centre).T
        return np.vstack([np.ones(len(costs)), stakes])

    def check(self) -> None:
        require_shapes(self, centre="cells", directions="directions cells")
