"""A tuned, calibrated support vector machine with the plug-in rule."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.processes import call_cancellable
from csviz.models.base import ProbabilisticClassifier
from csviz.models.parameters import checked_choice, checked_positive, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.peers.base import Peer, parameters
from csviz.models.peers.coupling import fit_sigmoids
from csviz.models.peers.tuning import folds, sample_rows, tuned_part
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.kernels import KernelExpansion, kernel_values
from csviz.runtime.rules.svm import CoupledRule
from csviz.runtime.scaling import SCALINGS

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
class _Fitted:
    rule: CoupledRule
    settings: dict[str, Any]
    rows: int
    converged: bool


@parameters
class SVMPlugIn(Peer, ProbabilisticClassifier):
    """An SVM with LIBSVM's probability estimates, then the action of least risk.

    Parameters left as None are tuned by cross-validated error. With `kernel` ("rbf", "laplacian" or "quadratic") and
    `scaling` ("standard", "minmax" or "rank") None too, it has the same choice as the adversarial model's "auto".
    `gamma` is relative to the spread of the scaled rows.
    """

    rule_type = CoupledRule
    trains_on_costs = False
    keeps_support_vectors = True
    kernel: str | None = "rbf"
    scaling: str | None = "standard"
    gamma: float | None = None
    C: float | None = None

    def effort(self) -> float:
        return 2 * super().effort()

    def _train(self, training: TrainingSet) -> None:
        given = {name: getattr(self, name) for name in ("scaling", "kernel", "gamma", "C")}
        given = {name: None if value == "auto" else value for name, value in given.items()}
        fitted = training.rows.cached(_fit_endably, _candidates(**given), checked_seed(self.random_state), maxsize=6)
        self.rule_, self.chosen_, self.converged_ = fitted.rule, tuned_part(given, fitted.settings), fitted.converged
        if fitted.rows < len(training.y):
            self.notes_.append(f"The SVM was trained on {fitted.rows:,} of the {len(training.y):,} rows.")


def _fit_endably(rows: Rows, candidates: list[Any], seed: int) -> _Fitted:
    if len(seen := np.unique(rows.y)) == 1:
        return _Fitted(CoupledRule(seen, None, np.empty((2, 0))), {}, len(rows.y), True)
    data = (rows.X, rows.y, rows.weights)
    return call_cancellable(_calibrated, *data, call_cancellable(_best, *data, candidates, seed), seed)


def _gamma(X: Floats, kernel: str, relative_gamma: float) -> float:
    """`relative_gamma` is in units of the typical distance between rows: 1 is scikit-learn's "scale"."""
    size = pdist(X[spread_sample(len(X), 500)], "cityblock").mean() if kernel == "laplacian" else X.var(axis=0).sum()
    return relative_gamma / (float(size) or 1.0)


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
        scaled = fit_scaler(X[rows], kept_weights, scaling).transform(X[rows])
        gram = kernel_values(kernel, _gamma(scaled, kernel, gamma), scaled, scaled) + (kernel == "quadratic")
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


def _calibrated(X: Floats, y: Ints, weights: Floats, settings: dict[str, Any], seed: int) -> _Fitted:
    progress.report("Training the SVM")
    scaler = fit_scaler(X, weights, settings["scaling"])
    rows, weights = sample_rows(y, weights, LAPLACIAN_ROWS if settings["kernel"] == "laplacian" else _MOST_ROWS, seed)
    count = len(rows)
    # Calibration holds out every row once and needs every class in training, so a class's only row is halved.
    copies = np.where(np.bincount(y[rows])[y[rows]] == 1, 2, 1)
    rows, weights = np.repeat(rows, copies), np.repeat(weights / weights.mean() / copies, copies)
    scaled = scaler.transform(X[rows])
    name, gamma = settings["kernel"], _gamma(scaled, settings["kernel"], settings["gamma"])
    kernel = {"rbf": "rbf", "quadratic": "poly"}.get(name, partial(kernel_values, name, gamma))
    machine = SVC(C=settings["C"], kernel=kernel, gamma=gamma, degree=2, coef0=1, decision_function_shape="ovo")
    machine.set_params(max_iter=_MOST_ITERATIONS)
    seen, labels = np.unique(y[rows], return_inverse=True)
    margins = np.empty((len(rows), labels.max() * (labels.max() + 1) // 2))
    with unwarned():
        for kept, held in folds(labels, _CALIBRATION_FOLDS, seed):
            machine.fit(scaled[kept], labels[kept], weights[kept])
            margins[held] = machine.decision_function(scaled[held]).reshape(len(held), -1)
        machine.fit(scaled, labels, weights)
    support = machine.support_
    duals = _duals_by_pair(machine.dual_coef_, labels[support])
    machines = KernelExpansion(scaler, name, gamma, scaled[support], duals, machine.intercept_)
    rule = CoupledRule(seen, machines, fit_sigmoids(margins, labels, weights))
    return _Fitted(rule, settings, count, not machine.fit_status_)


def _duals_by_pair(packed: Floats, labels: Ints) -> Floats:
    """(support, pairs), from libsvm's layout, in which a row has one coefficient for each class but its own."""
    first, second = np.triu_indices(len(packed) + 1, 1)
    return packed[second - 1].T * (labels[:, None] == first) + packed[first].T * (labels[:, None] == second)
