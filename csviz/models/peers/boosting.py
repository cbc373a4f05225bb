"""Guess-averse cost-sensitive boosting (Beijbom, Saberian, Kriegman and Vasconcelos, 2014).

Each round fits a linear model to the loss's negative gradient by least squares, and adds it by line search. The loss is
"gel", Σⱼ cⱼ exp(Sⱼ − S_y), or "gll", log(1 + GEL). The authors' scores are Sⱼ = ½⟨uⱼ, f⟩ for simplex codewords u. Both
losses see only differences of scores, so boosting the scores directly takes the same steps.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy.optimize import brentq

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_choice, checked_count, checked_positive, checked_seed
from csviz.models.parts.features import polynomial_map
from csviz.models.peers import lazy_estimators
from csviz.models.peers.entry import BoostingSettings
from csviz.models.peers.tuning import sample_rows, stratified_folds, tuned_settings
from csviz.models.rows import Rows
from csviz.runtime.rules.linear import LinearScoreRule

__getattr__ = lazy_estimators(__name__, "GuessAverseBoosting")

TUNING_ROWS = 1000
_RIDGES = (0.0, 0.01, 0.1, 1.0)
_N_FOLDS = 3
_MAX_STEP = 64.0  # in the score that moves most; separable rows would take an endless step
_MAX_ROUNDS = 100_000
_MAX_EXPONENT = 200


def fit_boosting(rows: Rows, costs: Floats, settings: BoostingSettings) -> Fit:
    """Boost linear scores for the classes, under `costs` of shape (n_classes, n_classes)."""
    checked_choice("loss", settings.loss, ("gll", "gel"))
    checked_count("n_rounds", settings.n_rounds, _MAX_ROUNDS)
    feature_map = polynomial_map(rows, settings.features)
    terms = feature_map.transform(rows.X)
    if settings.ridge is None:
        ridge = _tune_ridge(terms, rows, costs, settings)
    elif settings.ridge == 0:
        ridge = 0.0
    else:
        ridge = checked_positive("ridge, unless it is 0,", settings.ridge)
    progress.report("Boosting")
    coef = _boost(terms, rows.y, rows.weights, costs, replace(settings, ridge=ridge))
    return Fit(LinearScoreRule(feature_map, coef), chosen=tuned_settings(settings, {"ridge": ridge}))


def _tune_ridge(terms: Floats, rows: Rows, costs: Floats, settings: BoostingSettings) -> float:
    """Return the ridge penalty of least cross-validated cost, on a sample of the rows."""
    seed = checked_seed(settings.random_state)
    sample, weights = sample_rows(rows.y, rows.weights, TUNING_ROWS, seed)
    terms = terms[:, sample]
    y = rows.y[sample]
    held_out_costs = np.zeros(len(_RIDGES))
    for index, ridge in enumerate(_RIDGES):
        progress.report("Tuning the weak learner", index / len(_RIDGES))
        for train, test in stratified_folds(y, _N_FOLDS, seed):
            coef = _boost(terms[:, train], y[train], weights[train], costs, replace(settings, ridge=ridge))
            decisions = (coef @ terms[:, test]).argmax(axis=0)
            held_out_costs[index] += weights[test] @ costs[decisions, y[test]]
    return _RIDGES[held_out_costs.argmin()]


def _boost(terms: Floats, y: Ints, weights: Floats, costs: Floats, settings: BoostingSettings) -> Floats:
    """Return the coefficients, (n_classes, n_terms), for `terms` of shape (n_terms, n_rows)."""
    assert settings.ridge is not None
    weights = weights / weights.sum()
    least_squares = _least_squares_operator(terms, weights, settings.ridge)
    loss = _Loss(costs[:, y], y, weights, is_logistic=settings.loss == "gll")
    coef = np.zeros((len(costs), len(terms)))
    for _ in range(settings.n_rounds):
        weak_learner = loss.negative_gradient() @ least_squares
        score_changes = weak_learner @ terms
        largest_change = np.abs(score_changes).max()
        step = loss.line_search(score_changes / largest_change) if largest_change > 1e-12 else 0.0
        if not step:
            break
        coef += step / largest_change * weak_learner
    return coef


def _least_squares_operator(terms: Floats, weights: Floats, ridge: float) -> Floats:
    """Return the matrix, (n_rows, n_terms), that maps targets to their weighted ridge regression on `terms`."""
    left, singular_values, right = np.linalg.svd(terms * np.sqrt(weights), full_matrices=False)
    gains = np.divide(
        singular_values,
        singular_values**2 + ridge,
        out=np.zeros_like(singular_values),
        where=singular_values > 1e-7 * singular_values[0],
    )
    return (right * np.sqrt(weights)).T @ (left * gains).T


class _Loss:
    """The loss at the scores so far. It keeps the logs of its terms cⱼ exp(Sⱼ − S_y), (n_classes, n_rows)."""

    def __init__(self, row_costs: Floats, y: Ints, weights: Floats, is_logistic: bool) -> None:
        self._log_terms = np.log(np.maximum(row_costs, 1e-300), order="C")
        self._true_class_cells = (y, np.arange(len(y)))
        self._weights = weights
        self._is_logistic = is_logistic
        self._last_step = 1.0

    def negative_gradient(self) -> Floats:
        """Return minus the gradient of each row's loss in its scores, (n_classes, n_rows)."""
        direction = -self._derivatives(self._log_terms)
        direction[self._true_class_cells] -= direction.sum(axis=0)
        return direction

    def line_search(self, score_changes: Floats) -> float:
        """Move the scores along `score_changes`, (n_classes, n_rows), to the least loss, and return the step."""
        log_changes = score_changes - score_changes[self._true_class_cells]

        @cache
        def slope(step: float) -> float:
            """Return the derivative of the loss in the step."""
            progress.checkpoint()
            derivatives = self._derivatives(self._log_terms + step * log_changes)
            return float(np.einsum("jn,jn->n", derivatives, log_changes) @ self._weights)

        low = 0.0
        high = self._last_step
        while slope(high) < 0 and high < _MAX_STEP:
            low = high
            high = min(3 * high, _MAX_STEP)
        if slope(low) >= 0:
            return 0.0
        step = high if slope(high) < 0 else brentq(slope, low, high, rtol=1e-3)
        self._log_terms += step * log_changes
        self._last_step = step
        return step

    def _derivatives(self, log_terms: Floats) -> Floats:
        """Return the derivative of each row's loss in each log term; for GEL, up to one positive factor."""
        if not self._is_logistic:
            return np.exp(np.maximum(log_terms - log_terms.max(), -_MAX_EXPONENT))
        terms = np.exp(np.clip(log_terms, -_MAX_EXPONENT, _MAX_EXPONENT))
        terms *= 1 / (1 + terms.sum(axis=0))
        return terms
