"""Logistic regression three ways: with the action of least risk, blind to the costs, and on reweighted rows."""

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.max_sizes import MAX_CELLS
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_positive, checked_seed
from csviz.models.parts.features import polynomial_map
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import CostBlindSettings, LogisticSettings
from csviz.models.peers.tuning import convergence_notes, sample_rows, stratified_folds, tuned_settings
from csviz.models.rows import Rows
from csviz.runtime.arrays import softmax
from csviz.runtime.features import LinearMap, polynomial_width
from csviz.runtime.rules.linear import LikeliestClassRule, LinearScoreRule, LogisticRule
from csviz.solvers.softmax_regression import SoftmaxRegression

__getattr__ = lazy_estimators(__name__, "LogisticPlugIn", "CostBlind", "Reweighted")

TUNING_ROWS = 2000
_C_PATH = (0.01, 0.1, 1.0, 10.0, 100.0, 1000.0, 10000.0)
_N_FOLDS = 5
_MAX_QUADRATIC_COLUMNS = 20  # for the cost-blind model
_MAX_TUNED_TERMS = 5000
_CACHED_FITS = 12
_ABSENT_CLASS_INTERCEPT = -1e30
_PROBABILITY_FLOOR = 1e-4  # keeps one far outlier from deciding the log loss
_MIN_IMPROVEMENT = 0.998  # the ratio of log losses below which a larger C is worth trying


def fit_logistic(rows: Rows, costs: Floats, settings: LogisticSettings) -> Fit:
    """Fit a tuned logistic regression, whose rule takes the action of least risk."""
    return _fit_tuned(rows, settings, np.ones(len(rows.classes)), LogisticRule)


def fit_reweighted(rows: Rows, costs: Floats, settings: LogisticSettings) -> Fit:
    """Fit a logistic regression in which each row weighs the sum of its class's regrets."""
    class_regrets = costs.sum(axis=0)
    mean_regret = np.average(class_regrets[rows.y], weights=rows.weights)
    class_weights = class_regrets / mean_regret if mean_regret else np.ones(len(rows.classes))
    return _fit_tuned(rows, settings, class_weights, LinearScoreRule)


def fit_cost_blind(rows: Rows, costs: Floats, settings: CostBlindSettings) -> Fit:
    """Fit an untuned logistic regression, whose rule predicts the likeliest class."""
    features = settings.features
    if features is None:
        n_rows, n_columns = rows.X.shape
        n_cells = n_rows * polynomial_width("quadratic", n_columns)
        is_small = n_columns <= _MAX_QUADRATIC_COLUMNS and n_cells <= MAX_CELLS // 20
        features = "quadratic" if is_small else "linear"
    class_weights = np.ones(len(rows.classes))
    linear_map, converged = rows.cached(_regress, features, settings.C, class_weights, maxsize=_CACHED_FITS)
    rule = LikeliestClassRule(linear_map.feature_map, linear_map.coef)
    return Fit(rule, converged, notes=convergence_notes(converged))


def _fit_tuned(rows: Rows, settings: LogisticSettings, class_weights: Floats, rule_type: type[LinearMap]) -> Fit:
    """Tune the features and C without the class weights, (n_classes,), and then fit with them."""
    seed = checked_seed(settings.random_state)
    features, C = rows.cached(_tune, settings.features, settings.C, seed, maxsize=_CACHED_FITS)
    linear_map, converged = rows.cached(_regress, features, C, class_weights, maxsize=_CACHED_FITS)
    chosen = tuned_settings(settings, {"features": features, "C": C})
    return Fit(rule_type(linear_map.feature_map, linear_map.coef), converged, chosen, convergence_notes(converged))


def _regress(rows: Rows, features: str, C: float, class_weights: Floats) -> tuple[LinearMap, bool]:
    """Return the fitted map, and whether it converged. A class without rows is never likely."""
    checked_positive("C", C)
    feature_map = polynomial_map(rows, features)
    terms = feature_map.transform(rows.X).T
    weights = rows.weights * class_weights[rows.y]
    is_used = weights > 0
    seen_classes, y = np.unique(rows.y[is_used], return_inverse=True)
    coef = np.zeros((terms.shape[1], len(rows.classes)))
    coef[0] = _ABSENT_CLASS_INTERCEPT
    coef[:, seen_classes], converged = SoftmaxRegression(terms[is_used], y, weights[is_used]).solve(C)
    return LinearMap(feature_map, np.ascontiguousarray(coef.T)), converged


def _tune(rows: Rows, features: str | None, C: float | None, seed: int) -> tuple[str, float]:
    """Return the features and the C of least cross-validated log loss. One that is given is kept."""
    if features is not None and C is not None:
        return features, C
    n_terms = polynomial_width("quadratic", rows.X.shape[1])
    if features is not None:
        feature_choices = [features]
    elif n_terms <= _MAX_TUNED_TERMS and len(rows.X) * n_terms <= MAX_CELLS // 4:
        feature_choices = ["linear", "quadratic"]
    else:
        feature_choices = ["linear"]
    path = _C_PATH if C is None else (checked_positive("C", C),)

    sample, weights = sample_rows(rows.y, rows.weights, TUNING_ROWS, seed)
    _, y = np.unique(rows.y[sample], return_inverse=True)
    results = []
    for choice in feature_choices:
        progress.report(f"Tuning logistic regression with {choice} features")
        terms = polynomial_map(rows, choice).transform(rows.X[sample]).T
        loss, best_C = _best_on_path(terms, y, weights / weights.mean(), path, seed)
        results.append((loss, best_C, choice))
    _, best_C, best_features = min(results)
    return best_features, best_C


def _best_on_path(terms: Floats, y: Ints, weights: Floats, path: tuple[float, ...], seed: int) -> tuple[float, float]:
    """Return the least held-out log loss on `terms`, (n_rows, n_terms), and its C.

    The search walks up `path`, each fit starting from the one before, and stops when the loss stops falling.
    """
    folds = [
        (SoftmaxRegression(terms[train], y[train], weights[train]), test)
        for train, test in stratified_folds(y, _N_FOLDS, seed)
    ]
    if not folds:
        return 0.0, path[len(path) // 2]
    best_loss = np.inf
    best_C = path[0]
    for C in path:
        loss = 0.0
        for regression, test in folds:
            coef, _ = regression.solve(C, tolerance=1e-5)
            probabilities = softmax(terms[test] @ coef)
            of_true_class = probabilities[np.arange(len(test)), y[test]]
            loss -= float(weights[test] @ np.log(of_true_class + _PROBABILITY_FLOOR))
        if loss >= _MIN_IMPROVEMENT * best_loss:
            break
        best_loss = loss
        best_C = C
    return best_loss, best_C
