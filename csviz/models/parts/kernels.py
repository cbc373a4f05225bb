"""Kernels: as features at some landmarks, and as weighted sums over support rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.models.parts.scaling import Scaler
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, distinct_rows, group_means

KERNELS = ("rbf", "laplacian")
MOST_LANDMARKS = 5000

_BLOCK_CELLS = 500_000
_STEP_CELLS = 30_000_000  # work between two chances to cancel
_CANDIDATES_A_LANDMARK = 4
_MIN_CANDIDATES = 20
_LEAST_NOVELTY = 1e-4  # a row that the landmarks so far explain to within this adds nothing


@dataclass(frozen=True)
class Landmarks:
    """Nyström features: a kernel's values at some points, whitened so that their products approximate it."""

    kind: str
    gamma: float
    landmarks: Floats  # (landmarks, columns), scaled
    whitening: Floats  # (landmarks, landmarks)
    holds_training_rows: bool = True  # as the landmarks of version 1 and 2 files do, which lack this field

    @classmethod
    def fit(cls, rows: Floats, weights: Floats, kind: str, gamma: float | None, most: int, seed: int) -> "Landmarks":
        """Choose at most `most` landmarks among means of groups of the scaled `rows`, (rows, columns)."""
        gamma = gamma or usual_gamma(rows, weights, kind)
        # On a plane few landmarks are needed, so it pays to pick the most telling of many candidates.
        n_candidates = most * (_CANDIDATES_A_LANDMARK if rows.shape[1] <= 2 else 1)
        candidates = _candidate_landmarks(rows, n_candidates, seed)
        gram = kernel_values(kind, gamma, candidates, candidates)
        factor, order, rank, _ = dpstrf(gram.T, tol=_LEAST_NOVELTY, lower=True, overwrite_a=True)
        rank = min(rank, most)
        whitening, _ = dtrtri(np.tril(factor[:rank, :rank]), lower=True)
        return cls(kind, gamma, candidates[order[:rank] - 1], whitening, holds_training_rows=False)

    def similarities(self, rows: Floats) -> Floats:
        """Of shape (landmarks, rows)."""
        return kernel_values(self.kind, self.gamma, self.landmarks, rows)

    def check(self) -> None:
        require_shapes(self, landmarks="landmarks columns", whitening="landmarks landmarks")
        require(self.kind in KERNELS and self.gamma > 0 and len(self.landmarks), "the kernel is unknown or empty.")


@dataclass(frozen=True)
class KernelExpansion:
    """Scores that are weighted sums of a kernel's values at some support rows."""

    scaler: Scaler
    kind: Literal["rbf", "laplacian", "quadratic"]
    gamma: float
    support: Floats  # (support, columns), scaled
    duals: Floats  # (support, outputs)
    intercepts: Floats
    offset: float = 1.0  # of the quadratic kernel

    def scores(self, X: Floats) -> Floats:
        """(rows, outputs)."""
        rows, scores = self.scaler.transform(X), np.tile(self.intercepts, (len(X), 1))
        size = max(16, _BLOCK_CELLS // max(1, len(self.support)))
        for start in range(0, len(X), size):
            checkpoint()
            values = kernel_values(self.kind, self.gamma, self.support, rows[start : start + size], self.offset)
            scores[start : start + size] += values.T @ self.duals
        return scores

    def check(self) -> None:
        require_shapes(self, support="support columns", duals="support outputs", intercepts="outputs")


def _candidate_landmarks(rows: Floats, most: int, seed: int) -> Floats:
    """Return at most `most` points, (points, columns), that cover the rows without being any of them.

    Very few rows give too few means for a kernel to bend, so random points of the same spread are added.
    """
    random = np.random.default_rng(seed)
    distinct = distinct_rows(rows)
    sample = rows[random.permutation(distinct)[: most * MIN_GROUP_SIZE]]
    means = group_means(sample)
    n_missing = max(0, min(most, _MIN_CANDIDATES) - len(means))
    random_points = random.normal(sample.mean(axis=0), sample.std(axis=0), (n_missing, rows.shape[1]))
    return np.vstack([means, random_points])


def usual_gamma(rows: Floats, weights: Floats, kind: str) -> float:
    """A width that suits the rows' spread. It is narrower in few dimensions, where rows lie closer together."""
    deviations = rows - np.average(rows, axis=0, weights=weights)
    sizes = np.average(deviations**2 if kind == "rbf" else np.abs(deviations), axis=0, weights=weights)
    sharpness = 1 + (16 if kind == "rbf" else 4) / max(2, int(np.count_nonzero(sizes))) ** 2
    return float(sharpness / sizes.sum()) if sizes.sum() > 1e-12 else 1.0


def kernel_values(kind: str, gamma: float, landmarks: Floats, rows: Floats, offset: float = 1.0) -> Floats:
    """(landmarks, rows) of `exp(-gamma · distance)`: squared Euclidean for RBF, and city-block for Laplacian.

    The quadratic kernel is (gamma u·v + offset)² less its constant, which an intercept absorbs and libsvm's single
    precision could not.
    """
    if kind == "quadratic":
        products = gamma * landmarks @ rows.T
        products *= products + 2 * offset
        return products
    if kind == "rbf":
        left = np.column_stack([2 * landmarks, -np.ones(len(landmarks)), -(landmarks**2).sum(axis=1)])
        exponents = (gamma * left) @ np.vstack([rows.T, (rows**2).sum(axis=1), np.ones(len(rows))])
    else:
        exponents = city_block(landmarks, rows)
        exponents *= -gamma
    np.clip(exponents, -60, 0, out=exponents)  # smaller results would only be slow to compute with
    return np.exp(exponents, out=exponents)


def city_block(landmarks: Floats, rows: Floats) -> Floats:
    from scipy.spatial.distance import cdist  # slow to import

    distances, rows = np.empty((len(landmarks), len(rows))), np.ascontiguousarray(rows)
    size = max(1, _STEP_CELLS // rows.size)
    for start in range(0, len(landmarks), size):
        checkpoint()
        cdist(landmarks[start : start + size], rows, "cityblock", out=distances[start : start + size])
    return distances


def exported_city_block(landmarks: Floats, rows: Floats) -> Floats:
    return np.array([np.abs(rows - landmark).sum(axis=1) for landmark in landmarks])
