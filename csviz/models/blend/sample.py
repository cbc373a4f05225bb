"""The rows that one of the blend's learners trains on."""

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
    """Some of the training rows, such as those of one fold, with their labels and weights."""

    all_inputs: Singles  # (all rows, 2 × columns): the standardised columns and then their ranks, held out or not
    rows: Ints  # the sample's rows, as indices into `all_inputs`
    y: Ints  # (rows,); a class may have no rows
    weights: Floats  # (rows,), with a mean of about 1
    n_classes: int
    seed: int

    @property
    def n_total_rows(self) -> int:
        """The number of rows, held out or not. Learners size their models by it, so that all folds agree."""
        return len(self.all_inputs)

    @property
    def n_columns(self) -> int:
        """The number of columns in the data, which is half the number of inputs."""
        return self.all_inputs.shape[1] // 2

    @cached_property
    def priors(self) -> Floats:
        """Each class's share of the weight, of shape (classes,), smoothed so that none is zero."""
        totals = np.bincount(self.y, self.weights, self.n_classes) + 1e-3
        return totals / totals.sum()

    def inputs(self, columns: Ints) -> Singles:
        """Return these columns of the inputs for the sample's rows, of shape (rows, columns)."""
        return self.all_inputs[np.ix_(self.rows, columns)]

    def class_means(self, X: Floats) -> Floats:
        """Return each class's weighted mean, (classes, columns), of X, which has a row for each of the sample's."""
        class_weights = (self.y == np.arange(self.n_classes)[:, None]) * self.weights
        return class_weights @ X / np.maximum(class_weights.sum(axis=1), 1e-300)[:, None]

    def subset(self, indices: Ints) -> "Sample":
        """Return the sample of the rows at these indices into `rows`."""
        return replace(self, rows=self.rows[indices], y=self.y[indices], weights=self.weights[indices])

    def subsample(self, max_rows: int) -> "Sample":
        """Return about `max_rows` rows at most, thinning the commonest classes first, with importance weights."""
        if len(self.y) <= max_rows:
            return self
        keep_probabilities = chances_of_keeping(self.y, max_rows)
        kept = np.flatnonzero(np.random.default_rng(self.seed).random(len(self.y)) < keep_probabilities)
        weights = self.weights[kept] / keep_probabilities[kept]
        return replace(self.subset(kept), weights=weights / weights.mean())
