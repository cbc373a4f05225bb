"""The features φ(x) that linear models are built on. Arrays of them are (features, rows)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS
from csviz.common.progress import checkpoint
from csviz.common.records import require
from csviz.models.parts.kernels import KERNELS, Landmarks
from csviz.models.parts.scaling import Scaler

FEATURES = ("linear", "quadratic", *KERNELS, "precomputed")

_BLOCK_CELLS = 100_000
_LARGEST_GIVEN = 1e50


@dataclass(frozen=True)
class FeatureMap:
    """With z the scaled row, φ is `[1, z]`, the upper triangle of `[1, z][1, z]ᵀ`, or 1 and the kernel's features."""

    kind: str
    scaler: Scaler | None = None
    kernel: Landmarks | None = None

    @classmethod
    def fit(
        cls, X: Floats, weights: Floats, kind: str, scaling: str, gamma: float | None, landmarks: int, seed: int
    ) -> "FeatureMap":
        if kind == "precomputed":
            return cls(kind)
        scaler = Scaler.fit(X, weights, scaling)
        kernel = Landmarks.fit(scaler.transform(X), weights, kind, gamma, landmarks, seed) if kind in KERNELS else None
        return cls(kind, scaler, kernel)

    def width(self, n_columns: int) -> int:
        return len(self.kernel.landmarks) + 1 if self.kernel else polynomial_width(self.kind, n_columns)

    def transform(self, X: Floats) -> Floats:
        require_room(self.kind, width := self.width(X.shape[1]), len(X))
        features = np.empty((width, len(X)))
        for block, terms in self._terms(X):
            if self.kernel:
                features[0, block], features[1:, block] = 1, self.kernel.whitening @ terms
            else:
                features[:, block] = terms
        return features

    def combine(self, coef: Floats, X: Floats) -> Floats:
        """`coef @ transform(X)`, without holding or whitening the features."""
        folded = coef[:, 1:] @ self.kernel.whitening if self.kernel else coef
        result = np.empty((len(coef), len(X)))
        for block, terms in self._terms(X):
            result[:, block] = folded @ terms
        return result + coef[:, :1] if self.kernel else result

    def _terms(self, X: Floats) -> Iterator[tuple[slice, Floats]]:
        if not self.scaler and max(X.max(), -X.min()) > _LARGEST_GIVEN:
            raise InputError(f"Precomputed features must be at most {_LARGEST_GIVEN:g} in size. Scale them first.")
        rows = self.scaler.transform(X) if self.scaler else X
        width = self.width(X.shape[1])
        size = max(256, _BLOCK_CELLS // width)
        for start in range(0, len(X), size):
            checkpoint()
            block = slice(start, start + size)
            if self.kernel:
                yield block, self.kernel.similarities(rows[block])
            else:
                yield block, _polynomial(rows[block].T, width) if self.scaler else rows[block].T

    def check(self) -> None:
        whole = (self.scaler is None, self.kernel is None) == (self.kind == "precomputed", self.kind not in KERNELS)
        require(self.kind in FEATURES and whole, "the features are of an unknown kind, or lack a part.")


def polynomial_width(kind: str, n_columns: int) -> int:
    return {"linear": n_columns + 1, "quadratic": (n_columns + 1) * (n_columns + 2) // 2}.get(kind, n_columns)


def require_room(kind: str, width: int, n_rows: int) -> None:
    if width * max(n_rows, 256) > MAX_CELLS:
        way_out = "fewer rows or columns" if kind in ("linear", "precomputed") else "linear features, or fewer rows"
        raise InputError(
            f"There would be {width:,} {kind} features for each of {n_rows:,} rows, "
            f"which needs too much memory. Use {way_out}."
        )


def _polynomial(columns: Floats, width: int) -> Floats:
    count = len(columns)
    terms = np.empty((width, columns.shape[1]))
    terms[0], terms[1 : count + 1] = 1, columns
    start = count + 1
    for first in range(count if width > start else 0):
        np.multiply(columns[first], columns[first:], out=terms[start : start + count - first])
        start += count - first
    return terms
