"""Gaussian mixtures, and their log densities at many points.

Arrays over points have shape (components, points), because numpy reduces long rows fastest. In shapes, d is the number
of features.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.runtime.arrays import Floats, Ints, softmax_in_place

_BLOCK_CELLS = 65_536  # a block's arrays stay in the processor's cache
_MIN_BLOCK_POINTS = 256


@dataclass(frozen=True)
class Mixture:
    """The Gaussian components of every class, in one list. Their covariances are all diagonal or all full."""

    owners: Ints  # (components,): the class of each component
    log_weights: Floats  # (components,): the log of the class's prior times the weight within the class
    means: Floats  # (components, d)
    whiteners: Floats  # 1/σ, (components, d), or the inverses of the covariances' Cholesky factors, (components, d, d)

    @property
    def is_full(self) -> bool:
        """Whether the covariances are full matrices rather than diagonal."""
        return self.whiteners.ndim == 3

    @property
    def covariances(self) -> Floats:
        """The covariance matrices, of shape (components, d, d) even if they are diagonal."""
        if not self.is_full:
            return self.whiteners[:, :, None] ** -2 * np.eye(self.means.shape[1])
        cholesky_factors = np.linalg.inv(self.whiteners)
        return cholesky_factors @ cholesky_factors.mT

    @cached_property
    def log_peaks(self) -> Floats:
        """The log of each component's weight times its density at its own mean, of shape (components,)."""
        diagonals = np.diagonal(self.whiteners, axis1=1, axis2=2) if self.is_full else self.whiteners
        n_features = self.means.shape[1]
        return self.log_weights + np.log(diagonals).sum(axis=1) - n_features * np.log(2 * np.pi) / 2

    @cached_property
    def coefficients(self) -> Floats:
        """The linear map of `PointBlock.powers` that gives the log joint, or with full covariances whitened points."""
        if self.is_full:
            return np.concatenate([-self.whiteners @ self.means[:, :, None], self.whiteners], axis=2)
        precisions = self.whiteners**2
        slopes = precisions * self.means
        intercepts = self.log_peaks - (slopes * self.means).sum(axis=1) / 2
        return np.concatenate([intercepts[:, None], slopes, precisions / -2], axis=1)

    def log_joint(self, block: "PointBlock") -> Floats:
        """Return the log of each component's weight times its density, of shape (components, points)."""
        if not self.is_full:
            return self.coefficients @ block.powers
        whitened = self.coefficients @ block.powers
        return self.log_peaks[:, None] - np.einsum("mdn,mdn->mn", whitened, whitened) / 2

    def membership(self, n_classes: int) -> Floats:
        """Return the indicator matrix, (classes, components), that sums components into their classes."""
        return (self.owners == np.arange(n_classes)[:, None]).astype(float)

    def posteriors(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (classes, points), at X, (points, d). A class without components gets 0."""
        membership = self.membership(n_classes)
        posteriors = np.empty((n_classes, len(X)))
        for block in point_blocks(X, len(self.owners), self.is_full):
            responsibilities = self.log_joint(block)
            softmax_in_place(responsibilities)
            posteriors[:, block.rows] = membership @ responsibilities
        return posteriors


@dataclass(frozen=True)
class PointBlock:
    """Some consecutive rows of X, expanded so that log densities and moments are matrix products."""

    rows: slice
    powers: Floats  # [1, x, x²], (1 + 2d, points), or for full covariances [1, x], (1 + d, points)
    is_full: bool

    def weighted_sums(self, weights: Floats) -> Floats:
        """Return the block's moments under `weights`, (components, points), packed for `Moments.from_sums`."""
        if self.is_full:
            return (weights[:, None, :] * self.powers) @ self.powers.T
        return weights @ self.powers.T


def point_blocks(X: Floats, n_components: int, is_full: bool) -> Iterator[PointBlock]:
    """Yield the rows of X, (points, d), in blocks that fit the processor's cache."""
    n_features = X.shape[1]
    cells_per_point = n_components * (n_features + 1) if is_full else n_components
    block_size = max(_MIN_BLOCK_POINTS, _BLOCK_CELLS // cells_per_point)
    n_powers = 1 + n_features if is_full else 1 + 2 * n_features
    for start in range(0, len(X), block_size):
        rows = slice(start, start + block_size)
        columns = X[rows].T
        powers = np.empty((n_powers, columns.shape[1]))
        powers[0] = 1
        powers[1 : n_features + 1] = columns
        if not is_full:
            np.square(powers[1 : n_features + 1], out=powers[n_features + 1 :])
        yield PointBlock(rows, powers, is_full)
