"""The rows that a learner trains on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import HasCache
from csviz.models.sampling import chances_of_keeping

Singles = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Sample(HasCache):
    all_inputs: Singles  # of every row, held out or not. Learners size their work by it, so each fold does the same
    rows: Ints
    y: Ints  # of `rows`; a class may have none
    weights: Floats  # of `rows`, with a mean of about 1
    n_classes: int
    seed: int

    @property
    def size(self) -> int:
        return len(self.all_inputs)

    @property
    def width(self) -> int:
        """How many columns the data has. The inputs have these, and then their ranks."""
        return self.all_inputs.shape[1] // 2

    @cached_property
    def shares(self) -> Floats:
        """Of each class, and above zero."""
        totals = np.bincount(self.y, self.weights, self.n_classes) + 1e-3
        return totals / totals.sum()

    def inputs(self, columns: Ints) -> Singles:
        return self.all_inputs[np.ix_(self.rows, columns)]

    def part(self, positions: Ints) -> "Sample":
        return replace(self, rows=self.rows[positions], y=self.y[positions], weights=self.weights[positions])

    def thinned(self, most: int) -> "Sample":
        """About `most` of the rows, weighted to stand for them all."""
        if len(self.y) <= most:
            return self
        chances = chances_of_keeping(self.y, most)
        kept = np.flatnonzero(np.random.default_rng(self.seed).random(len(chances)) < chances)
        weights = self.weights[kept] / chances[kept]
        return replace(self.part(kept), weights=weights / weights.mean())
