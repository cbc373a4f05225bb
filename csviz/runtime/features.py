"""The features φ(x) that linear models are built on, and linear maps of them.

Arrays of features have shape (features, rows).
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import MAX_CELLS, require, require_shapes
from csviz.runtime.errors import InputError
from csviz.runtime.kernels import KERNELS, Landmarks
from csviz.runtime.scaling import Scaler

FEATURES = ("linear", "quadratic", *KERNELS, "precomputed")

_FEATURE_BLOCK_CELLS = 100_000
_MIN_FEATURE_BLOCK_ROWS = 256
_MAX_PRECOMPUTED_VALUE = 1e50


@dataclass(frozen=True)
class FeatureMap:
    """Maps a row to its features φ. With z the scaled row, they are:

    - "linear": `[1, z]`
    - "quadratic": the upper triangle of `[1, z][1, z]ᵀ`
    - "rbf" and "laplacian": 1, and then the Nyström features of z
    - "precomputed": the row itself, unscaled
    """

    kind: str
    scaler: Scaler | None = None
    kernel: Landmarks | None = None

    def width(self, n_columns: int) -> int:
        """Return the number of features for rows of `n_columns` columns."""
        if self.kernel is not None:
            return len(self.kernel.landmarks) + 1
        return polynomial_width(self.kind, n_columns)

    def transform(self, X: Floats) -> Floats:
        """Return the features, (features, rows), of X, (rows, columns)."""
        n_features = self.width(X.shape[1])
        require_room(self.kind, n_features, len(X))
        features = np.empty((n_features, len(X)))
        for block, terms in self._blocks_of_terms(X):
            if self.kernel is None:
                features[:, block] = terms
            else:
                features[0, block] = 1
                features[1:, block] = self.kernel.whitening @ terms
        return features

    def combine(self, coef: Floats, X: Floats) -> Floats:
        """Return `coef @ transform(X)`, of shape (outputs, rows), without holding or whitening the features."""
        term_coef = coef if self.kernel is None else coef[:, 1:] @ self.kernel.whitening
        outputs = np.empty((len(coef), len(X)))
        for block, terms in self._blocks_of_terms(X):
            outputs[:, block] = term_coef @ terms
        if self.kernel is None:
            return outputs
        return outputs + coef[:, :1]

    def _blocks_of_terms(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield blocks of rows with their features or, for a kernel, with its values before whitening."""
        if self.scaler is None and max(X.max(), -X.min()) > _MAX_PRECOMPUTED_VALUE:
            raise InputError(
                f"Precomputed features must be at most {_MAX_PRECOMPUTED_VALUE:g} in size. Scale them first."
            )
        scaled = X if self.scaler is None else self.scaler.transform(X)
        n_features = self.width(X.shape[1])
        block_size = max(_MIN_FEATURE_BLOCK_ROWS, _FEATURE_BLOCK_CELLS // n_features)
        for start in range(0, len(X), block_size):
            checkpoint()
            block = slice(start, start + block_size)
            if self.kernel is not None:
                yield block, self.kernel.similarities(scaled[block])
            elif self.scaler is not None:
                yield block, _polynomial_terms(scaled[block].T, n_features)
            else:
                yield block, scaled[block].T

    def check(self) -> None:
        """Raise `InputError` unless the kind is known, and has exactly the parts that it needs."""
        scaler_fits = (self.scaler is None) == (self.kind == "precomputed")
        kernel_fits = (self.kernel is not None) == (self.kind in KERNELS)
        is_valid = self.kind in FEATURES and scaler_fits and kernel_fits
        require(is_valid, "the features are of an unknown kind, or lack a part.")


@dataclass(frozen=True)
class LinearMap:
    """Scores that are linear in the features of a row."""

    feature_map: FeatureMap
    coef: Floats  # (outputs, features)

    def scores(self, X: Floats) -> Floats:
        """Return the scores, (rows, outputs), for X of shape (rows, columns)."""
        return self.feature_map.combine(self.coef, X).T

    def check(self) -> None:
        """Raise `InputError` unless the coefficients are a matrix."""
        require_shapes(self, coef="outputs features")


def polynomial_width(kind: str, n_columns: int) -> int:
    """Return the number of linear, quadratic or precomputed features for rows of `n_columns` columns."""
    if kind == "linear":
        return n_columns + 1
    if kind == "quadratic":
        return (n_columns + 1) * (n_columns + 2) // 2
    return n_columns


def require_room(kind: str, n_features: int, n_rows: int) -> None:
    """Raise `InputError` if so many features for so many rows would take too much memory."""
    if n_features * max(n_rows, _MIN_FEATURE_BLOCK_ROWS) > MAX_CELLS:
        advice = "fewer rows or columns" if kind in ("linear", "precomputed") else "linear features, or fewer rows"
        raise InputError(
            f"There would be {n_features:,} {kind} features for each of {n_rows:,} rows, "
            f"which needs too much memory. Use {advice}."
        )


def _polynomial_terms(columns: Floats, n_terms: int) -> Floats:
    """Return 1, the `columns`, (columns, rows), and their pairwise products if `n_terms` leaves room for those."""
    n_columns = len(columns)
    terms = np.empty((n_terms, columns.shape[1]))
    terms[0] = 1
    terms[1 : n_columns + 1] = columns
    start = n_columns + 1
    if n_terms > start:
        for first in range(n_columns):
            stop = start + n_columns - first
            np.multiply(columns[first], columns[first:], out=terms[start:stop])
            start = stop
    return terms
