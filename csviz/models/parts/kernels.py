"""Nyström features: a kernel's values at some landmark rows, whitened so that their products approximate it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri
from scipy.spatial.distance import cdist

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.models.state import stored_array, stored_choice

KERNELS = ("rbf", "laplacian")
MOST_LANDMARKS = 5000

_STEP_CELLS = 30_000_000  # work between two chances to cancel
_CANDIDATES_A_LANDMARK = 4
_LEAST_NOVELTY = 1e-4  # a row that the landmarks so far explain to within this adds nothing


@dataclass(frozen=True)
class Kernel:
    """`exp(-gamma · distance)`, with the squared Euclidean distance for RBF and the city-block one for Laplacian."""

    kind: str
    gamma: float
    landmarks: Floats  # (landmarks, columns), scaled
    whitening: Floats  # (landmarks, landmarks)

    @classmethod
    def fit(cls, rows: Floats, weights: Floats, kind: str, gamma: float | None, most: int, seed: int) -> "Kernel":
        gamma = gamma or usual_gamma(rows, weights, kind)
        # On a plane few landmarks are needed, so it pays to pick the most telling of many candidates.
        count = most * (_CANDIDATES_A_LANDMARK if rows.shape[1] <= 2 else 1)
        if len(rows) > count:
            rows = rows[np.random.default_rng(seed).choice(len(rows), count, replace=False)]
        # Sorted along one direction, so that the order and the repeats of the rows do not matter.
        keys = (rows * np.random.default_rng(0).normal(size=rows.shape[1])).sum(axis=1)
        candidates = np.ascontiguousarray(rows[np.unique(keys, return_index=True)[1]])
        gram = _similarities(kind, gamma, candidates, candidates)
        factor, order, rank, _ = dpstrf(gram.T, tol=_LEAST_NOVELTY, lower=True, overwrite_a=True)
        rank = min(rank, most)
        whitening, _ = dtrtri(np.tril(factor[:rank, :rank]), lower=True)
        return cls(kind, gamma, candidates[order[:rank] - 1], whitening)

    def similarities(self, rows: Floats) -> Floats:
        """Of shape (landmarks, rows)."""
        return _similarities(self.kind, self.gamma, self.landmarks, rows)

    def to_state(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: Any, n_columns: int) -> "Kernel":
        landmarks, gamma = stored_array(state, "landmarks", None, n_columns), float(stored_array(state, "gamma"))
        if gamma <= 0 or not len(landmarks):
            raise InputError("The saved model's kernel needs a gamma above zero and at least one landmark.")
        whitening = stored_array(state, "whitening", len(landmarks), len(landmarks))
        return cls(stored_choice(state, "kind", KERNELS), gamma, landmarks, whitening)


def usual_gamma(rows: Floats, weights: Floats, kind: str) -> float:
    """A width that suits the rows' spread. It is narrower in few dimensions, where rows lie closer together."""
    deviations = rows - np.average(rows, axis=0, weights=weights)
    sizes = np.average(deviations**2 if kind == "rbf" else np.abs(deviations), axis=0, weights=weights)
    sharpness = 1 + (16 if kind == "rbf" else 4) / max(2, int(np.count_nonzero(sizes))) ** 2
    return float(sharpness / sizes.sum()) if sizes.sum() > 1e-12 else 1.0


def _similarities(kind: str, gamma: float, landmarks: Floats, rows: Floats) -> Floats:
    if kind == "rbf":
        left = np.column_stack([2 * landmarks, -np.ones(len(landmarks)), -(landmarks**2).sum(axis=1)])
        exponents = (gamma * left) @ np.vstack([rows.T, (rows**2).sum(axis=1), np.ones(len(rows))])
    else:
        exponents, rows = np.empty((len(landmarks), len(rows))), np.ascontiguousarray(rows)
        size = max(1, _STEP_CELLS // rows.size)
        for start in range(0, len(landmarks), size):
            checkpoint()
            cdist(landmarks[start : start + size], rows, "cityblock", out=exponents[start : start + size])
        exponents *= -gamma
    np.clip(exponents, -60, 0, out=exponents)  # smaller results would only be slow to compute with
    return np.exp(exponents, out=exponents)
