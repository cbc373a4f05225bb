"""Class probabilities from a Gaussian mixture for each class.

How the Gaussian mixture decides.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.records import require, require_shapes
from csviz.models.parts.scaling import Scaler
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.gaussians import Mixture

_LARGEST = 1e50


@dataclass(frozen=True)
class Gaussians:
    """The last four fields are those of a `Mixture` over the scaled, used columns."""

    scaler: Scaler
    used_columns: Ints  # those that were not constant
    owners: Ints
    log_weights: Floats
    means: Floats
    whiteners: Floats

    @cached_property
    def mixture(self) -> Mixture:
        return Mixture(self.owners, self.log_weights, self.means, self.whiteners)

    def class_posteriors(self, X: Floats, n_classes: int) -> Floats:
        """(rows, classes)."""
        scaled = self.scaler.transform(X)
        used = scaled if len(self.used_columns) == X.shape[1] else scaled[:, self.used_columns]
        return self.mixture.posteriors(used, n_classes).T

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """As `HasComponents` asks."""
        lift = (np.eye(len(self.scaler.spread)) * self.scaler.spread)[:, self.used_columns]
        weights = np.exp(self.log_weights - self.log_weights.max())
        weights /= np.maximum(np.bincount(self.owners, weights)[self.owners], 1e-300)
        parts = zip(self.owners.tolist(), weights.tolist(), self.means, self.mixture.covariances, strict=True)
        return [(j, weight, self.scaler.centre + lift @ mean, lift @ cov @ lift.T) for j, weight, mean, cov in parts]

    def check(self) -> None:
        full, used = self.whiteners.ndim == 3, self.used_columns
        require_shapes(self, used_columns="d", owners="m", log_weights="m", means="m d", whiteners="m d" + " d" * full)
        require((np.diff([-1, *used, len(self.scaler.centre)]) > 0).all(), "the columns used are out of order.")
        widths = np.diagonal(self.whiteners, axis1=1, axis2=2) if full else self.whiteners
        triangular = (widths > 1 / _LARGEST).all() and not (full and np.triu(self.whiteners, 1).any())
        require(triangular, "the whiteners must be lower triangular, with a positive diagonal.")
        sizes = (np.abs(values).max(initial=0) for values in (self.log_weights, self.means, self.whiteners))
        require(max(sizes) <= _LARGEST, f"the numbers must be at most {_LARGEST:g} in size.")


@dataclass(frozen=True)
class MixtureRule(Gaussians, LeastRiskRule):
    taught: bool = False  # trained to agree with a teacher, and not to lower the rows' own cost

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        return self.class_posteriors(X, n_classes)
