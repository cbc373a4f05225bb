"""Kernels: as Nyström features at some landmarks, and as weighted sums over support vectors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.scaling import Scaler

KERNELS = ("rbf", "laplacian")

_EXPANSION_BLOCK_CELLS = 500_000
MIN_KERNEL_EXPONENT = -60  # smaller kernel values would only be slow to compute with


@dataclass(frozen=True)
class Landmarks:
    """Nyström features: a kernel's values at some points, whitened so that their products approximate it."""

    kind: str  # one of KERNELS
    gamma: float
    landmarks: Floats  # (landmarks, columns), scaled
    whitening: Floats  # (landmarks, landmarks)
    holds_training_rows: bool = True  # as the landmarks of version 1 and 2 files do, which lack this field

    def similarities(self, X: Floats) -> Floats:
        """Return the kernel's values, (landmarks, rows), for scaled rows X of shape (rows, columns)."""
        return kernel_values(self.kind, self.gamma, self.landmarks, X)

    def check(self) -> None:
        """Raise `InputError` unless the kernel is known and has landmarks."""
        require_shapes(self, landmarks="landmarks columns", whitening="landmarks landmarks")
        require(self.kind in KERNELS and self.gamma > 0 and len(self.landmarks), "the kernel is unknown or empty.")


@dataclass(frozen=True)
class KernelExpansion:
    """The decision functions of some SVMs: weighted sums of a kernel's values at their support vectors."""

    scaler: Scaler
    kind: Literal["rbf", "laplacian", "quadratic"]
    gamma: float
    support: Floats  # (support vectors, columns), scaled
    duals: Floats  # (support vectors, outputs): the dual coefficients
    intercepts: Floats  # (outputs,)
    offset: float = 1.0  # the constant inside the quadratic kernel

    def scores(self, X: Floats) -> Floats:
        """Return the decision values, (rows, outputs), for X of shape (rows, columns)."""
        scaled = self.scaler.transform(X)
        scores = np.tile(self.intercepts, (len(X), 1))
        block_size = max(16, _EXPANSION_BLOCK_CELLS // max(1, len(self.support)))
        for start in range(0, len(X), block_size):
            checkpoint()
            block = slice(start, start + block_size)
            gram = kernel_values(self.kind, self.gamma, self.support, scaled[block], self.offset)
            scores[block] += gram.T @ self.duals
        return scores

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree."""
        require_shapes(self, support="support columns", duals="support outputs", intercepts="outputs")


def kernel_values(kind: str, gamma: float, landmarks: Floats, X: Floats, offset: float = 1.0) -> Floats:
    """Return the kernel matrix, (landmarks, rows), between `landmarks` and the rows of X.

    The RBF and Laplacian kernels are `exp(-gamma · distance)`, with the squared Euclidean and the Manhattan distance.
    The quadratic kernel is `(gamma u·v + offset)²` less its constant, which an intercept absorbs and libsvm's single
    precision could not.
    """
    if kind == "quadratic":
        products = gamma * landmarks @ X.T
        products *= products + 2 * offset
        return products
    if kind == "rbf":
        # -|u - v|² = 2 u·v - |v|² - |u|², as one matrix product.
        left = np.column_stack([2 * landmarks, -np.ones(len(landmarks)), -(landmarks**2).sum(axis=1)])
        right = np.vstack([X.T, (X**2).sum(axis=1), np.ones(len(X))])
        exponents = (gamma * left) @ right
    else:
        exponents = _manhattan_implementation(landmarks, X)
        exponents *= -gamma
    np.clip(exponents, MIN_KERNEL_EXPONENT, 0, out=exponents)
    return np.exp(exponents, out=exponents)


def manhattan_distances(landmarks: Floats, X: Floats) -> Floats:
    """Return the Manhattan distances, (landmarks, rows), between `landmarks` and the rows of X."""
    distances = np.zeros((len(landmarks), len(X)))
    for landmark_column, column in zip(landmarks.T, X.T, strict=True):
        checkpoint()
        distances += np.abs(landmark_column[:, None] - column)
    return distances


_manhattan_implementation: Callable[[Floats, Floats], Floats] = manhattan_distances


def use_manhattan_implementation(implementation: Callable[[Floats, Floats], Floats]) -> None:
    """Make the Laplacian kernel use a faster equivalent of `manhattan_distances`. csviz passes SciPy's."""
    global _manhattan_implementation
    _manhattan_implementation = implementation
