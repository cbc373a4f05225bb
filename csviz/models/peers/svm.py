"""A tuned support vector machine, with class probabilities in LIBSVM's way and then the action of least risk.

Platt's sigmoids turn each pair of classes' held-out margins into probabilities, which the rule then couples.
"""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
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
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_choice, checked_positive, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import SVMSettings
from csviz.models.peers.tuning import convergence_notes, sample_rows, stratified_folds, tuned_settings
from csviz.models.rows import Rows
from csviz.runtime.kernels import KernelExpansion, kernel_values
from csviz.runtime.rules.svm import CoupledRule
from csviz.runtime.scaling import SCALINGS
from csviz.solvers.softmax_regression import SoftmaxRegression

__getattr__ = lazy_estimators(__name__, "SVMPlugIn")

TUNING_ROWS = 1500
LAPLACIAN_ROWS = 8000  # libsvm lacks this kernel, so it needs the whole kernel matrix in memory
_MAX_ROWS = 50_000
# The candidates run from the usual to the unusual, and the first of equals is kept.
_GAMMAS = {"rbf": (1.0, 0.3, 3.0, 0.1, 10.0), "laplacian": (1.0, 0.3), "quadratic": (1.0,)}
_C_VALUES = (10.0, 1.0, 100.0, 1000.0)
_LIBSVM_KERNELS = {"rbf": "rbf", "quadratic": "poly"}
_TUNING_FOLDS = 3
_CALIBRATION_FOLDS = 5
_DISTANCE_SAMPLE_ROWS = 500
_MAX_ITERATIONS = 2_000_000
_TUNING_ITERATIONS_PER_ROW = 50
_SIGMOID_C = 1e4  # all but unpenalised


@dataclass(frozen=True)
class _Kernel:
    """A kernel on scaled rows. `gamma` is relative to their spread: 1 is scikit-learn's "scale"."""

    scaling: str
    kernel: Any  # "rbf", "laplacian" or "quadratic"
    gamma: float

    def absolute_gamma(self, scaled: Floats) -> float:
        """Return the kernel's own gamma for the `scaled` rows, (n_rows, n_columns)."""
        if self.kernel == "laplacian":
            spread = pdist(scaled[spread_sample(len(scaled), _DISTANCE_SAMPLE_ROWS)], "cityblock").mean()
        else:
            spread = scaled.var(axis=0).sum()
        return self.gamma / (float(spread) or 1.0)


@contextmanager
def ignoring_convergence_warnings() -> Iterator[None]:
    """Silence libsvm's warning, since its `fit_status_` says the same."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def fit_svm(rows: Rows, costs: Floats, settings: SVMSettings) -> Fit:
    """Tune, train and calibrate the SVM, none of which depends on the costs. A setting of "auto" is as None."""
    automatic = [name for name in ("scaling", "kernel", "gamma", "C") if getattr(settings, name) == "auto"]
    settings = replace(settings, **dict.fromkeys(automatic))
    scalings = SCALINGS if settings.scaling is None else [checked_choice("scaling", settings.scaling, SCALINGS)]
    names = list(_GAMMAS) if settings.kernel is None else [checked_choice("kernel", settings.kernel, _GAMMAS)]
    C_values = _C_VALUES if settings.C is None else (checked_positive("C", settings.C),)
    kernels = []
    for scaling, name in product(scalings, names):
        gammas = _GAMMAS[name] if settings.gamma is None else [checked_positive("gamma", settings.gamma)]
        kernels += [_Kernel(scaling, name, gamma) for gamma in gammas]
    fit = rows.cached(_tune_and_train, kernels, C_values, checked_seed(settings.random_state), maxsize=6)
    return replace(fit, chosen=tuned_settings(settings, fit.chosen))


def _tune_and_train(rows: Rows, kernels: list[_Kernel], C_values: tuple[float, ...], seed: int) -> Fit:
    """Return the fit of the best kernel and C, with all four settings as `chosen`."""
    seen_classes = np.unique(rows.y)
    if len(seen_classes) == 1:
        return Fit(CoupledRule(seen_classes, None, np.empty((2, 0))))
    kernel, C = call_cancellable(_tune, rows.X, rows.y, rows.weights, kernels, C_values, seed)
    return call_cancellable(_train_and_calibrate, rows.X, rows.y, rows.weights, kernel, C, seed)


def _tune(
    X: Floats, y: Ints, weights: Floats, kernels: list[_Kernel], C_values: tuple[float, ...], seed: int
) -> tuple[_Kernel, float]:
    """Return the kernel and the C of least cross-validated error, on a sample of the rows."""
    sample, weights = sample_rows(y, weights, TUNING_ROWS, seed)
    X = X[sample]
    y = y[sample]
    weights = weights / weights.mean()
    has_choice = len(kernels) > 1 or len(C_values) > 1
    folds = stratified_folds(y, _TUNING_FOLDS, seed) if has_choice else []

    errors = np.zeros((len(kernels), len(C_values)))
    for kernel_index, kernel in enumerate(kernels):
        progress.report("Tuning the SVM", kernel_index / len(kernels))
        scaled = fit_scaler(X, weights, kernel.scaling).transform(X)
        gram = kernel_values(kernel.kernel, kernel.absolute_gamma(scaled), scaled, scaled)
        if kernel.kernel == "quadratic":
            gram = gram + 1
        for train, test in folds:
            train_gram = gram[np.ix_(train, train)]
            test_gram = gram[np.ix_(test, train)]
            for C_index, C in enumerate(C_values):
                machine = SVC(C=C, kernel="precomputed", max_iter=_TUNING_ITERATIONS_PER_ROW * len(train))
                with ignoring_convergence_warnings():
                    machine.fit(train_gram, y[train], weights[train])
                errors[kernel_index, C_index] += weights[test] @ (machine.predict(test_gram) != y[test])
    best_kernel, best_C = divmod(int(errors.argmin()), len(C_values))
    return kernels[best_kernel], C_values[best_C]


def _train_and_calibrate(X: Floats, y: Ints, weights: Floats, kernel: _Kernel, C: float, seed: int) -> Fit:
    """Train the SVM, and fit a sigmoid to each pair of classes' out-of-fold margins."""
    progress.report("Training the SVM")
    scaler = fit_scaler(X, weights, kernel.scaling)
    sample, weights = sample_rows(y, weights, LAPLACIAN_ROWS if kernel.kernel == "laplacian" else _MAX_ROWS, seed)
    notes = []
    if len(sample) < len(y):
        notes.append(f"The SVM was trained on {len(sample):,} of the {len(y):,} rows.")

    # Calibration holds out every row once and needs every class in training, so a class's only row is halved.
    n_copies = np.where(np.bincount(y[sample])[y[sample]] == 1, 2, 1)
    sample = np.repeat(sample, n_copies)
    weights = np.repeat(weights / weights.mean() / n_copies, n_copies)
    scaled = scaler.transform(X[sample])
    seen_classes, labels = np.unique(y[sample], return_inverse=True)

    gamma = kernel.absolute_gamma(scaled)
    machine = SVC(
        C=C,
        kernel=_LIBSVM_KERNELS.get(kernel.kernel, partial(kernel_values, kernel.kernel, gamma)),
        gamma=gamma,
        degree=2,
        coef0=1,
        decision_function_shape="ovo",
        max_iter=_MAX_ITERATIONS,
    )
    n_pairs = len(seen_classes) * (len(seen_classes) - 1) // 2
    margins = np.empty((len(sample), n_pairs))
    with ignoring_convergence_warnings():
        for train, test in stratified_folds(labels, _CALIBRATION_FOLDS, seed):
            machine.fit(scaled[train], labels[train], weights[train])
            margins[test] = machine.decision_function(scaled[test]).reshape(len(test), -1)
        machine.fit(scaled, labels, weights)

    duals = _duals_by_pair(machine.dual_coef_, labels[machine.support_])
    machines = KernelExpansion(scaler, kernel.kernel, gamma, scaled[machine.support_], duals, machine.intercept_)
    rule = CoupledRule(seen_classes, machines, _fit_sigmoids(margins, labels, weights))
    converged = not machine.fit_status_
    return Fit(rule, converged, {**asdict(kernel), "C": C}, notes + convergence_notes(converged))


def _duals_by_pair(dual_coef: Floats, labels: Ints) -> Floats:
    """Return the duals as (n_support, n_pairs). In libsvm's layout a row has one for each class but its own."""
    first, second = np.triu_indices(len(dual_coef) + 1, 1)
    as_first = dual_coef[second - 1].T * (labels[:, None] == first)
    as_second = dual_coef[first].T * (labels[:, None] == second)
    return as_first + as_second


def _fit_sigmoids(margins: Floats, y: Ints, weights: Floats) -> Floats:
    """Return Platt's intercepts and slopes, (2, n_pairs), for held-out `margins` of shape (n_rows, n_pairs)."""
    sigmoids = []
    firsts, seconds = np.triu_indices(y.max() + 1, 1)
    for pair_margins, first, second in zip(margins.T, firsts, seconds, strict=True):
        rows = np.flatnonzero((y == first) | (y == second))
        is_first = y[rows] == first
        # Platt's softened targets: each row appears twice, and counts a little for the other class.
        smoothing = 1 / (np.where(is_first, is_first.sum(), (~is_first).sum()) + 2)
        terms = np.column_stack([np.ones(2 * len(rows)), np.tile(pair_margins[rows], 2)])
        targets = np.append(is_first, ~is_first).astype(np.intp)
        target_weights = np.concatenate([weights[rows] * (1 - smoothing), weights[rows] * smoothing])
        coef, _ = SoftmaxRegression(terms, targets, target_weights).solve(_SIGMOID_C)
        sigmoids.append(coef[:, 1] - coef[:, 0])
    return np.array(sigmoids).T
