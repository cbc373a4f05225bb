"""The features φ(x) from which the adversarial classifier makes its potentials. Arrays of them are (features, rows)."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.limits import MAX_CELLS
from csviz.common.progress import checkpoint
from csviz.models.parts.kernels import KERNELS, Kernel
from csviz.models.parts.scaling import Scaler
from csviz.models.state import stored, stored_array, stored_choice

FEATURES = ("linear", "quadratic", *KERNELS, "precomputed")

_BLOCK_CELLS = 100_000
_LARGEST_GIVEN = 1e50


@dataclass(frozen=True)
class FeatureMap:
    """With z the scaled row, φ is `[1, z]`, the upper triangle of `[1, z][1, z]ᵀ`, or 1 and the kernel's features."""

    kind: str
    n_columns: int
    scaler: Scaler | None = None
    kernel: Kernel | None = None

    @classmethod
    def fit(
        cls, X: Floats, weights: Floats, kind: str, scaling: str, gamma: float | None, landmarks: int, seed: int
    ) -> "FeatureMap":
        if kind == "precomputed":
            return cls(kind, X.shape[1])
        scaler = Scaler.fit(X, weights, scaling)
        kernel = Kernel.fit(scaler.transform(X), weights, kind, gamma, landmarks, seed) if kind in KERNELS else None
        return cls(kind, X.shape[1], scaler, kernel)

    @property
    def width(self) -> int:
        if self.kernel:
            return len(self.kernel.landmarks) + 1
        return polynomial_width(self.kind, self.n_columns)

    def transform(self, X: Floats) -> Floats:
        require_room(self.kind, self.width, len(X))
        features = np.empty((self.width, len(X)))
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
        size = max(256, _BLOCK_CELLS // self.width)
        for start in range(0, len(X), size):
            checkpoint()
            block = slice(start, start + size)
            if self.kernel:
                yield block, self.kernel.similarities(rows[block])
            else:
                yield block, _polynomial(rows[block].T, self.width) if self.scaler else rows[block].T

    def to_state(self) -> dict[str, Any]:
        scaler, kernel = (part.to_state() if part else None for part in (self.scaler, self.kernel))
        return {"kind": self.kind, "scaler": scaler, "kernel": kernel}

    @classmethod
    def from_state(cls, state: Any, n_columns: int) -> "FeatureMap":
        kind = stored_choice(state, "kind", FEATURES)
        if kind == "precomputed":
            return cls(kind, n_columns)
        stored_array(stored(state, "scaler"), "centre", n_columns)
        kernel = Kernel.from_state(stored(state, "kernel"), n_columns) if kind in KERNELS else None
        return cls(kind, n_columns, Scaler.from_state(state["scaler"]), kernel)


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
