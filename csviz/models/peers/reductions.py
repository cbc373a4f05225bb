"""Cost-sensitive one-versus-one and one-versus-all: reductions to weighted two-class SVMs (Lin, 2008 and 2010).

A reduction gives every row a signed weight for each SVM: its sign is the row's label there, and its size the row's
weight. The kernel is (γ₁ u·v + γ₀)² on columns scaled to [0, 1].
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.max_sizes import MAX_ROWS
from csviz.common.processes import call_cancellable
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_count, checked_positive, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import ReductionSettings
from csviz.models.peers.svm import ignoring_convergence_warnings
from csviz.models.peers.tuning import convergence_notes, sample_rows, stratified_folds, tuned_settings
from csviz.models.rows import Rows
from csviz.runtime.kernels import KernelExpansion, kernel_values
from csviz.runtime.rules.svm import MarginRule, PairVoteRule, class_pairs

__getattr__ = lazy_estimators(__name__, "CSOVO", "CSOVA")

TUNING_ROWS = 800
# Part of the paper's grid. The two parameters set only the weights of the linear and the quadratic terms.
_GAMMA1 = (5.0, 1.0, 10.0, 0.125)
_GAMMA0 = (10.0, 1.0, 100.0, 900.0)
_N_FOLDS = 3
_ITERATIONS_PER_ROW = 100


@dataclass(frozen=True)
class _Reduction:
    """How a reduction poses its two-class problems, and the rule that combines their answers."""

    # From each row's cost of each class, (n_rows, n_classes), to its signed weights, (n_rows, n_machines).
    signed_weights: Callable[[Floats], Floats]
    rule_type: type[MarginRule]


def fit_one_versus_one(rows: Rows, costs: Floats, settings: ReductionSettings) -> Fit:
    """Fit CSOVO: an SVM for each pair of classes, on all the rows."""
    return _fit(_Reduction(_savings_within_pairs, PairVoteRule), rows, costs, settings)


def fit_one_versus_all(rows: Rows, costs: Floats, settings: ReductionSettings) -> Fit:
    """Fit CSOVA: an SVM for each class, on all the rows."""
    return _fit(_Reduction(_savings_over_best_other, MarginRule), rows, costs, settings)


def _savings_within_pairs(class_costs: Floats) -> Floats:
    """Return how much cheaper each pair's first class is than its second, (n_rows, n_pairs)."""
    return -class_costs @ class_pairs(class_costs.shape[1]).T


def _savings_over_best_other(class_costs: Floats) -> Floats:
    """Return how much cheaper each class is than the best other class, (n_rows, n_classes)."""
    ordered = np.sort(class_costs, axis=1)
    least = ordered[:, :1]
    second_least = ordered[:, :2][:, -1:]  # the least again, if there is only one class
    return np.where(class_costs == least, second_least, least) - class_costs


def _fit(reduction: _Reduction, rows: Rows, costs: Floats, settings: ReductionSettings) -> Fit:
    """Tune the kernel on a small sample, and train the SVMs on at most `max_rows` rows."""
    seed = checked_seed(settings.random_state)
    max_rows = checked_count("max_rows", settings.max_rows, MAX_ROWS)
    scaler = fit_scaler(rows.X, rows.weights, "minmax")
    X = scaler.transform(rows.X)
    class_costs = costs.T[rows.y]

    sample, weights = sample_rows(rows.y, rows.weights, min(max_rows, TUNING_ROWS), seed)
    gamma1, gamma0 = call_cancellable(
        _tune_kernel, reduction, X[sample], rows.y[sample], weights / weights.mean(), class_costs[sample], settings
    )

    progress.report("Training the SVMs")
    sample, weights = sample_rows(rows.y, rows.weights, max_rows, seed)
    notes = []
    if len(sample) < len(X):
        notes.append(f"The SVMs were trained on {len(sample):,} of the {len(X):,} rows.")
        weights = weights / weights.mean()
    signed_weights = reduction.signed_weights(class_costs[sample]) * weights[:, None]
    duals, intercepts, converged = call_cancellable(_train_on_rows, X[sample], gamma1, gamma0, signed_weights)

    is_support = duals.any(axis=1)
    support_vectors = X[sample][is_support]
    machines = KernelExpansion(scaler, "quadratic", gamma1, support_vectors, duals[is_support], intercepts, gamma0)
    chosen = tuned_settings(settings, {"gamma1": gamma1, "gamma0": gamma0})
    return Fit(reduction.rule_type(machines), converged, chosen, notes + convergence_notes(converged))


def _tune_kernel(
    reduction: _Reduction, X: Floats, y: Ints, weights: Floats, class_costs: Floats, settings: ReductionSettings
) -> tuple[float, float]:
    """Return the (γ₁, γ₀) of least cross-validated cost. One that `settings` gives is kept."""
    gamma1_values = _GAMMA1 if settings.gamma1 is None else [checked_positive("gamma1", settings.gamma1)]
    gamma0_values = _GAMMA0 if settings.gamma0 is None else [checked_positive("gamma0", settings.gamma0)]
    grid = list(product(gamma1_values, gamma0_values))
    if len(grid) == 1:
        return grid[0]
    signed_weights = reduction.signed_weights(class_costs) * weights[:, None]
    folds = stratified_folds(y, _N_FOLDS, checked_seed(settings.random_state))
    held_out_costs = np.zeros(len(grid))
    for index, (gamma1, gamma0) in enumerate(grid):
        progress.report("Tuning the kernel", index / len(grid))
        gram = kernel_values("quadratic", gamma1, X, X, gamma0)
        for train, test in folds:
            if index > 0 and held_out_costs[index] >= held_out_costs[:index].min():
                break  # it can no longer be the best
            duals, intercepts, _ = _train_on_gram(gram[np.ix_(train, train)], signed_weights[train])
            margins = gram[np.ix_(test, train)] @ duals + intercepts
            decisions = reduction.rule_type.combined(margins, class_costs.shape[1]).argmax(axis=1)
            held_out_costs[index] += weights[test] @ class_costs[test, decisions]
    return grid[held_out_costs.argmin()]


def _train_on_rows(X: Floats, gamma1: float, gamma0: float, signed_weights: Floats) -> tuple[Floats, Floats, bool]:
    """Do as `_train_on_gram`, making the large kernel matrix in the process that uses it."""
    return _train_on_gram(kernel_values("quadratic", gamma1, X, X, gamma0), signed_weights)


def _train_on_gram(gram: Floats, signed_weights: Floats) -> tuple[Floats, Floats, bool]:
    """Train each SVM. Return the duals, (n_rows, n_machines), the intercepts, and whether all converged."""
    duals = np.zeros_like(signed_weights)
    intercepts = np.zeros(signed_weights.shape[1])
    converged = True
    # Centring changes no machine, as each one's duals sum to zero, but libsvm then converges sooner.
    means = gram.mean(axis=0)
    centred = gram - means - means[:, None] + means.mean()
    for index, signed in enumerate(signed_weights.T):
        progress.checkpoint()
        used = np.flatnonzero(np.abs(signed) > 1e-12 * np.abs(signed).max())
        labels = signed[used] > 0
        if labels.all() or not labels.any():
            intercepts[index] = np.sign(signed.sum())
            continue
        machine = SVC(kernel="precomputed", tol=1e-2, max_iter=_ITERATIONS_PER_ROW * max(len(used), 1000))
        used_gram = centred if len(used) == len(gram) else centred[np.ix_(used, used)]
        with ignoring_convergence_warnings(), config_context(assume_finite=True, skip_parameter_validation=True):
            machine.fit(used_gram, labels, np.abs(signed[used]))
        duals[used[machine.support_], index] = machine.dual_coef_[0]
        intercepts[index] = machine.intercept_[0] - means @ duals[:, index]
        converged &= not machine.fit_status_
    return duals, intercepts, converged
