"""A tuned, calibrated support vector machine with the plug-in rule."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, fingerprint, spread_sample
from csviz.common.memo import remembered
from csviz.costs.matrix import CostMatrix
from csviz.models.base import TrainingSet
from csviz.models.parameters import checked_choice, checked_positive, checked_seed
from csviz.models.parts.scaling import SCALINGS, Scaler
from csviz.models.peers.base import ProbabilisticPeer, in_pieces
from csviz.models.peers.coupling import couple, fit_sigmoids
from csviz.models.peers.tuning import folds, sample_rows, tuned_part

TUNING_ROWS = 1500
LAPLACIAN_ROWS = 8000  # libsvm lacks this kernel, so it needs the whole kernel matrix in memory
_MOST_ROWS = 50_000
# Candidates run from the usual to the unusual, and the first of equals is kept.
_GAMMAS = {"rbf": (1.0, 0.3, 3.0, 0.1, 10.0), "laplacian": (1.0, 0.3), "quadratic": (1.0,)}
_C_VALUES = (10.0, 1.0, 100.0, 1000.0)
_TUNING_FOLDS = 3
_CALIBRATION_FOLDS = 5
_MOST_ITERATIONS = 2_000_000


@contextmanager
def unwarned() -> Iterator[None]:
    """For libsvm's fits, whose `fit_status_` says the same as the warning."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float

    @classmethod
    def suited_to(cls, X: Floats, name: str, relative_gamma: float) -> "Kernel":
        """`relative_gamma` is in units of the typical distance between rows: 1 is scikit-learn's "scale"."""
        some = X[spread_sample(len(X), 500)]
        size = pdist(some, "cityblock").mean() if name == "laplacian" else X.var(axis=0).sum()
        return cls(name, relative_gamma / (float(size) or 1.0))

    def __call__(self, A: Floats, B: Floats) -> Floats:
        if self.name == "laplacian":
            distances = cdist(A, B, "cityblock")
            return np.exp(np.multiply(distances, -self.gamma, out=distances), out=distances)
        return rbf_kernel(A, B, gamma=self.gamma) if self.name == "rbf" else (self.gamma * A @ B.T + 1) ** 2

    def machine(self, C: float) -> SVC:
        kernel = {"rbf": "rbf", "quadratic": "poly"}.get(self.name, self)
        return SVC(
            C=C,
            kernel=kernel,
            gamma=self.gamma,
            degree=2,
            coef0=1,
            max_iter=_MOST_ITERATIONS,
            decision_function_shape="ovo",
        )


@dataclass(frozen=True)
class _Calibrated:
    scaler: Scaler
    machine: SVC
    sigmoids: Floats
    settings: dict[str, Any]
    rows: int

    def posteriors(self, X: Floats) -> Floats:
        margins = self.machine.decision_function(self.scaler.transform(X)).reshape(len(X), -1)
        return couple(margins, self.sigmoids, len(self.machine.classes_))


class SVMPlugIn(ProbabilisticPeer):
    """An SVM with LIBSVM's probability estimates, then the action of least risk.

    Parameters left as None are tuned by cross-validated error. With `kernel` ("rbf", "laplacian" or "quadratic") and
    `scaling` ("standard", "minmax" or "rank") None too, it has the same choice as the adversarial model's "auto".
    `gamma` is relative to the spread of the scaled rows.
    """

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        kernel: str | None = "rbf",
        scaling: str | None = "standard",
        gamma: float | None = None,
        C: float | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.kernel = kernel
        self.scaling = scaling
        self.gamma = gamma
        self.C = C
        self.random_state = random_state

    def _train(self, training: TrainingSet) -> None:
        X, y, weights, seed = training.X, training.y, training.weights, checked_seed(self.random_state)
        given = {name: getattr(self, name) for name in ("scaling", "kernel", "gamma", "C")}
        given = {name: None if value == "auto" else value for name, value in given.items()}
        candidates = _candidates(**given)
        self.seen_, self.calibrated_ = np.unique(y), None
        if len(self.seen_) == 1:
            return
        self.calibrated_ = remembered(
            "svm",
            lambda: fingerprint(X, y, weights, candidates, seed),
            lambda: _calibrated(X, y, weights, _best(X, y, weights, candidates, seed), seed),
            keep=6,
        )
        self.chosen_ = tuned_part(given, self.calibrated_.settings)
        self.converged_ = not self.calibrated_.machine.fit_status_
        if self.calibrated_.rows < len(y):
            self.notes_.append(f"The SVM was trained on {self.calibrated_.rows:,} of the {len(y):,} rows.")

    def _posteriors(self, X: Floats) -> Floats:
        posteriors, fitted = np.zeros((len(X), len(self.classes_))), self.calibrated_
        if fitted is None:
            posteriors[:, self.seen_] = 1
        else:
            posteriors[:, self.seen_] = in_pieces(fitted.posteriors, X, max(fitted.rows, len(self.seen_) ** 2))
        return posteriors


def _candidates(scaling: Any, kernel: Any, gamma: Any, C: Any) -> list[tuple[str, str, float, tuple[float, ...]]]:
    scalings = SCALINGS if scaling is None else [checked_choice("scaling", scaling, SCALINGS)]
    kernels = list(_GAMMAS) if kernel is None else [checked_choice("kernel", kernel, _GAMMAS)]
    C_values = _C_VALUES if C is None else (checked_positive("C", C),)
    return [
        (one_scaling, one_kernel, one_gamma, C_values)
        for one_scaling, one_kernel in product(scalings, kernels)
        for one_gamma in (_GAMMAS[one_kernel] if gamma is None else [checked_positive("gamma", gamma)])
    ]


def _best(X: Floats, y: Ints, weights: Floats, candidates: list[Any], seed: int) -> dict[str, Any]:
    rows, kept_weights = sample_rows(y, weights, TUNING_ROWS, seed)
    labels, kept_weights = y[rows], kept_weights / kept_weights.mean()
    is_choice = len(candidates) > 1 or len(candidates[0][-1]) > 1
    splits = folds(labels, _TUNING_FOLDS, seed) if is_choice else []
    found = []
    for done, (scaling, kernel, gamma, C_values) in enumerate(candidates):
        progress.report("Tuning the SVM", done / len(candidates))
        scaled = Scaler.fit(X[rows], kept_weights, scaling).transform(X[rows])
        gram = Kernel.suited_to(scaled, kernel, gamma)(scaled, scaled)
        errors = np.zeros(len(C_values))
        for kept, held in splits:
            inner, outer = gram[np.ix_(kept, kept)], gram[np.ix_(held, kept)]
            for at, C in enumerate(C_values):
                machine = SVC(C=C, kernel="precomputed", max_iter=50 * len(kept))
                with unwarned():
                    machine.fit(inner, labels[kept], kept_weights[kept])
                errors[at] += kept_weights[held] @ (machine.predict(outer) != labels[held])
        settings = {"scaling": scaling, "kernel": kernel, "gamma": gamma, "C": C_values[errors.argmin()]}
        found.append((errors.min(), done, settings))
    return min(found)[-1]


def _calibrated(X: Floats, y: Ints, weights: Floats, settings: dict[str, Any], seed: int) -> _Calibrated:
    progress.report("Training the SVM")
    scaler = Scaler.fit(X, weights, settings["scaling"])
    rows, weights = sample_rows(y, weights, LAPLACIAN_ROWS if settings["kernel"] == "laplacian" else _MOST_ROWS, seed)
    count = len(rows)
    # Calibration holds out every row once and needs every class in training, so a class's only row is halved.
    copies = np.where(np.bincount(y[rows])[y[rows]] == 1, 2, 1)
    rows, weights = np.repeat(rows, copies), np.repeat(weights / weights.mean() / copies, copies)
    scaled = scaler.transform(X[rows])
    machine = Kernel.suited_to(scaled, settings["kernel"], settings["gamma"]).machine(settings["C"])
    labels = np.unique(y[rows], return_inverse=True)[1]
    margins = np.empty((len(rows), labels.max() * (labels.max() + 1) // 2))
    with unwarned():
        for kept, held in folds(labels, _CALIBRATION_FOLDS, seed):
            machine.fit(scaled[kept], labels[kept], weights[kept])
            margins[held] = machine.decision_function(scaled[held]).reshape(len(held), -1)
        machine.fit(scaled, labels, weights)
    return _Calibrated(scaler, machine, fit_sigmoids(margins, labels, weights), settings, count)
