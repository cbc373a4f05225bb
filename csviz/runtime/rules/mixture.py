"""The rule of the Gaussian mixture classifier."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.gaussians import Mixture
from csviz.runtime.scaling import Scaler

_MAX_MIXTURE_PARAMETER = 1e50


@dataclass(frozen=True)
class Gaussians:
    """A Gaussian mixture for each class. The last four fields are a `Mixture` over the scaled, used columns."""

    scaler: Scaler
    used_columns: Ints  # those that were not constant in training
    owners: Ints
    log_weights: Floats
    means: Floats
    whiteners: Floats

    @cached_property
    def mixture(self) -> Mixture:
        """The components as a `Mixture`."""
        return Mixture(self.owners, self.log_weights, self.means, self.whiteners)

    def class_posteriors(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes), for X of shape (rows, columns)."""
        scaled = self.scaler.transform(X)
        if len(self.used_columns) != X.shape[1]:
            scaled = scaled[:, self.used_columns]
        return self.mixture.posteriors(scaled, n_classes).T

    def components(self) -> list[tuple[int, float, Floats, Floats]]:
        """Return each component's class, its weight within the class, and its mean and covariance in X's own units."""
        n_columns = len(self.scaler.spread)
        unscale = (np.eye(n_columns) * self.scaler.spread)[:, self.used_columns]
        weights = np.exp(self.log_weights - self.log_weights.max())
        class_totals = np.bincount(self.owners, weights)
        weights /= np.maximum(class_totals[self.owners], 1e-300)
        components = []
        for index, covariance in enumerate(self.mixture.covariances):
            mean = self.scaler.centre + unscale @ self.means[index]
            components.append((int(self.owners[index]), float(weights[index]), mean, unscale @ covariance @ unscale.T))
        return components

    def check(self) -> None:
        """Raise `InputError` unless the arrays describe Gaussians that can be computed with."""
        is_full = self.whiteners.ndim == 3
        whitener_shape = "m d d" if is_full else "m d"
        require_shapes(self, used_columns="d", owners="m", log_weights="m", means="m d", whiteners=whitener_shape)
        n_columns = len(self.scaler.centre)
        require((np.diff([-1, *self.used_columns, n_columns]) > 0).all(), "the columns used are out of order.")

        diagonals = np.diagonal(self.whiteners, axis1=1, axis2=2) if is_full else self.whiteners
        is_positive = (diagonals > 1 / _MAX_MIXTURE_PARAMETER).all()
        is_triangular = not is_full or not np.triu(self.whiteners, 1).any()
        require(is_positive and is_triangular, "the whiteners must be lower triangular, with a positive diagonal.")

        largest = max(np.abs(values).max(initial=0) for values in (self.log_weights, self.means, self.whiteners))
        require(largest <= _MAX_MIXTURE_PARAMETER, f"the numbers must be at most {_MAX_MIXTURE_PARAMETER:g} in size.")


@dataclass(frozen=True)
class MixtureRule(Gaussians, LeastRiskRule):
    """Chooses the action of least risk under the mixture's posteriors."""

    taught: bool = False  # trained to agree with a teacher model, and not to lower the rows' own cost

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        return self.class_posteriors(X, n_classes)
