"""Gaussian components: their log densities at many points, and the moments that fitting them needs.

Arrays over points are component-major, (components, points), because numpy reduces long rows fastest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints

_BLOCK_CELLS = 65_536  # a block's arrays stay in the processor's cache
_LEAST_LOG_SHARE = -200.0  # smaller shares lead to subnormal numbers, which are very slow


@dataclass(frozen=True)
class Mixture:
    """The components of every class, in one list."""

    owners: Ints  # each component's class
    log_weights: Floats  # the class's prior times the weight within it
    means: Floats  # (components, d)
    whiteners: Floats  # 1/σ as (components, d), or the inverse Cholesky factors as (components, d, d)

    @property
    def is_full(self) -> bool:
        return self.whiteners.ndim == 3

    @property
    def covariances(self) -> Floats:
        """(components, d, d), whatever the shape fitted."""
        if not self.is_full:
            return self.whiteners[:, :, None] ** -2 * np.eye(self.means.shape[1])
        roots = np.linalg.inv(self.whiteners)
        return roots @ roots.mT

    @cached_property
    def _log_heights(self) -> Floats:
        diagonals = np.diagonal(self.whiteners, axis1=1, axis2=2) if self.is_full else self.whiteners
        return self.log_weights + np.log(diagonals).sum(axis=1) - self.means.shape[1] * np.log(2 * np.pi) / 2

    @cached_property
    def _coefficients(self) -> Floats:
        """What multiplies `Points.powers`: to give the log density, or for full covariances the whitened point."""
        if self.is_full:
            return np.concatenate([-self.whiteners @ self.means[:, :, None], self.whiteners], axis=2)
        precisions = self.whiteners**2
        slopes = precisions * self.means
        constants = self._log_heights - (slopes * self.means).sum(axis=1) / 2
        return np.concatenate([constants[:, None], slopes, precisions / -2], axis=1)

    def log_joint(self, points: "PointBlock") -> Floats:
        """The log of each component's weight times its density, (components, points)."""
        if not self.is_full:
            return self._coefficients @ points.powers
        whitened = self._coefficients @ points.powers
        return self._log_heights[:, None] - np.einsum("mdn,mdn->mn", whitened, whitened) / 2

    def membership(self, n_classes: int) -> Floats:
        """(classes, components): the matrix that sums components into their classes."""
        return (self.owners == np.arange(n_classes)[:, None]).astype(float)

    def posteriors(self, X: Floats, n_classes: int) -> Floats:
        """(classes, points). A class without components gets zero."""
        membership = self.membership(n_classes)
        posteriors = np.empty((n_classes, len(X)))
        for points in point_blocks(X, len(self.owners), self.is_full):
            shares = self.log_joint(points)
            softmax_in_place(shares)
            posteriors[:, points.rows] = membership @ shares
        return posteriors


@dataclass(frozen=True)
class Moments:
    """Weighted sums over points, one for each component."""

    mass: Floats  # Σ w
    first: Floats  # Σ w x
    second: Floats  # Σ w x², or Σ w x xᵀ

    @classmethod
    def of(cls, sums: Floats) -> "Moments":
        """From the total of `Points.sums`."""
        if sums.ndim == 3:
            return cls(sums[:, 0, 0], sums[:, 0, 1:], sums[:, 1:, 1:])
        d = sums.shape[1] // 2
        return cls(sums[:, 0], sums[:, 1 : d + 1], sums[:, d + 1 :])

    def scatter(self, means: Floats) -> Floats:
        """The second moments about `means`."""
        lever = self.first - self.mass[:, None] * means / 2
        if self.second.ndim == 2:
            return self.second - 2 * means * lever
        cross = means[:, :, None] * lever[:, None, :]
        return self.second - cross - cross.mT


@dataclass(frozen=True)
class PointBlock:
    """A block of rows as their powers: [1, x, x²], or [1, x] for full covariances."""

    rows: slice
    powers: Floats  # (powers, points)
    full: bool

    def sums(self, weights: Floats) -> Floats:
        """Add these over blocks, and read the total with `Moments.of`. `weights` is (components, points)."""
        return (weights[:, None, :] * self.powers if self.full else weights) @ self.powers.T


def point_blocks(X: Floats, n_components: int, full: bool) -> Iterator[PointBlock]:
    d = X.shape[1]
    size = max(256, _BLOCK_CELLS // (n_components * (d + 1) if full else n_components))
    for first in range(0, len(X), size):
        columns = X[first : first + size].T
        powers = np.empty((1 + d if full else 1 + 2 * d, columns.shape[1]))
        powers[0], powers[1 : d + 1] = 1, columns
        if not full:
            np.square(powers[1 : d + 1], out=powers[d + 1 :])
        yield PointBlock(slice(first, first + size), powers, full)


def softmax_in_place(logs: Floats) -> tuple[Floats, Floats]:
    """Turn each column of `logs` into its softmax, in place. Its log-sum-exp is `top + log(total)`."""
    top = logs.max(axis=0)
    logs -= top
    np.maximum(logs, _LEAST_LOG_SHARE, out=logs)
    np.exp(logs, out=logs)
    total = logs.sum(axis=0)
    logs *= 1 / total
    return top, total
