"""Fitting a `FeatureMap`: its scaling and, for a kernel, the landmarks of its Nyström approximation."""

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri

from csviz.common.arrays import Floats
from csviz.models.parameters import checked_choice
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.runtime.features import FeatureMap
from csviz.runtime.kernels import KERNELS, Landmarks, kernel_values
from csviz.solvers.microaggregation import MIN_GROUP_SIZE, distinct_rows, group_means

MAX_LANDMARKS = 5000

_CANDIDATES_PER_LANDMARK = 4
_MIN_CANDIDATES = 20
_PIVOT_TOLERANCE = 1e-4  # a candidate that the landmarks so far explain to within this adds nothing


def fit_feature_map(
    X: Floats, weights: Floats, kind: str, scaling: str, gamma: float | None, max_landmarks: int, seed: int
) -> FeatureMap:
    """Fit features of this kind to X, (rows, columns). The last three arguments matter only for a kernel."""
    if kind == "precomputed":
        return FeatureMap(kind)
    scaler = fit_scaler(X, weights, scaling)
    if kind not in KERNELS:
        return FeatureMap(kind, scaler)
    scaled = scaler.transform(X)
    if not gamma:
        gamma = default_gamma(scaled, weights, kind)
    return FeatureMap(kind, scaler, _fit_landmarks(scaled, kind, gamma, max_landmarks, seed))


def polynomial_map(rows: Rows, features: str, scaling: str = "standard") -> FeatureMap:
    """Fit linear or quadratic features, of which the first is the constant."""
    checked_choice("features", features, ("linear", "quadratic"))
    return FeatureMap(features, fit_scaler(rows.X, rows.weights, scaling))


def default_gamma(X: Floats, weights: Floats, kind: str) -> float:
    """Return a kernel's gamma that suits the spread of X. It is larger in few dimensions, where rows lie closer."""
    deviations = X - np.average(X, axis=0, weights=weights)
    spreads = np.average(deviations**2 if kind == "rbf" else np.abs(deviations), axis=0, weights=weights)
    if not spreads.sum() > 1e-12:
        return 1.0
    n_dimensions = max(2, int(np.count_nonzero(spreads)))
    sharpness = 1 + (16 if kind == "rbf" else 4) / n_dimensions**2
    return float(sharpness / spreads.sum())


def _fit_landmarks(X: Floats, kind: str, gamma: float, max_landmarks: int, seed: int) -> Landmarks:
    """Choose landmarks for the scaled rows X, by a pivoted Cholesky factorisation of the candidates' kernel matrix."""
    # On a plane few landmarks are needed, so it pays to pick the most telling of many candidates.
    n_candidates = max_landmarks * (_CANDIDATES_PER_LANDMARK if X.shape[1] <= 2 else 1)
    candidates = _candidate_landmarks(X, n_candidates, seed)
    gram = kernel_values(kind, gamma, candidates, candidates)
    cholesky, pivots, rank, _ = dpstrf(gram.T, tol=_PIVOT_TOLERANCE, lower=True, overwrite_a=True)
    rank = min(rank, max_landmarks)
    whitening, _ = dtrtri(np.tril(cholesky[:rank, :rank]), lower=True)
    landmarks = candidates[pivots[:rank] - 1]  # LAPACK counts from 1
    return Landmarks(kind, gamma, landmarks, whitening, holds_training_rows=False)


def _candidate_landmarks(X: Floats, max_candidates: int, seed: int) -> Floats:
    """Return means of groups of rows, (candidates, columns), which cover the rows without being any of them.

    Very few rows give too few means for a kernel to bend, so random points of the same spread are added.
    """
    rng = np.random.default_rng(seed)
    sample = X[rng.permutation(distinct_rows(X))[: max_candidates * MIN_GROUP_SIZE]]
    means = group_means(sample)
    n_missing = max(0, min(max_candidates, _MIN_CANDIDATES) - len(means))
    random_points = rng.normal(sample.mean(axis=0), sample.std(axis=0), (n_missing, X.shape[1]))
    return np.vstack([means, random_points])
