"""Guess-averse cost-sensitive boosting (Beijbom, Saberian, Kriegman and Vasconcelos, 2014)."""

import numpy as np
from scipy.optimize import brentq

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.models.parameters import checked_choice, checked_count, checked_positive, checked_seed
from csviz.models.parts.features import polynomial_map
from csviz.models.peers.base import ScoringPeer, parameters
from csviz.models.peers.tuning import folds, sample_rows
from csviz.models.rows import TrainingSet
from csviz.runtime.rules.linear import LinearScoreRule

TUNING_ROWS = 1000
_RIDGES = (0.0, 0.01, 0.1, 1.0)
_FOLDS = 3
_LONGEST_STEP = 64.0  # in the score that moves most; separable rows would take an endless one
_MOST_ROUNDS = 100_000


@parameters
class GuessAverseBoosting(ScoringPeer):
    """Each round fits a linear model to the loss's gradient by least squares, and adds it by line search.

    `loss` is "gel", Σⱼ cⱼ exp(Sⱼ − S_y), or "gll", log(1 + GEL). The authors' scores are Sⱼ = ½⟨uⱼ, f⟩ for simplex
    codewords u. Both losses see only differences of scores, so boosting the scores directly takes the same steps.

    `ridge` penalises the least-squares fits, which overfit wide data; 0 is none. If None, it is tuned by
    cross-validated cost.
    """

    loss: str = "gll"
    n_rounds: int = 100
    features: str = "linear"
    ridge: float | None = None

    def _train(self, training: TrainingSet) -> None:
        checked_choice("loss", self.loss, ("gll", "gel"))
        checked_count("n_rounds", self.n_rounds, _MOST_ROUNDS)
        feature_map = polynomial_map(training.rows, self.features)
        terms = feature_map.transform(training.X)
        if self.ridge is None:
            ridge = self._tuned_ridge(terms, training)
            self.chosen_ = {"ridge": ridge}
        else:
            ridge = 0.0 if self.ridge == 0 else checked_positive("ridge, unless it is 0,", self.ridge)
        progress.report("Boosting")
        coef = self._boosted(terms, training.y, training.weights, training.costs, ridge)
        self.rule_ = LinearScoreRule(feature_map, coef)

    def _tuned_ridge(self, terms: Floats, training: TrainingSet) -> float:
        seed = checked_seed(self.random_state)
        rows, weights = sample_rows(training.y, training.weights, TUNING_ROWS, seed)
        terms, y, costs = terms[:, rows], training.y[rows], np.zeros(len(_RIDGES))
        for at, ridge in enumerate(_RIDGES):
            progress.report("Tuning the weak learner", at / len(_RIDGES))
            for kept, held in folds(y, _FOLDS, seed):
                coef = self._boosted(terms[:, kept], y[kept], weights[kept], training.costs, ridge)
                costs[at] += weights[held] @ training.costs[(coef @ terms[:, held]).argmax(axis=0), y[held]]
        return _RIDGES[costs.argmin()]

    def _boosted(self, terms: Floats, y: Ints, weights: Floats, costs: Floats, ridge: float) -> Floats:
        """The coefficients, (classes, terms), for `terms` of shape (terms, rows)."""
        weights = weights / weights.sum()
        left, sizes, right = np.linalg.svd(terms * np.sqrt(weights), full_matrices=False)
        gains = np.divide(sizes, sizes**2 + ridge, out=np.zeros_like(sizes), where=sizes > 1e-7 * sizes[0])
        least_squares = (right * np.sqrt(weights)).T @ (left * gains).T
        loss = _Loss(costs[:, y], y, weights, logistic=self.loss == "gll")
        coef = np.zeros((len(costs), len(terms)))
        for _ in range(self.n_rounds):
            learner = loss.descent() @ least_squares
            change = learner @ terms
            size = np.abs(change).max()
            step = loss.advance(change / size) if size > 1e-12 else 0.0
            if not step:
                break
            coef += step / size * learner
        return coef


class _Loss:
    """The loss at the scores so far. Arrays are (classes, rows), and kept as logs of the terms cⱼ exp(Sⱼ − S_y)."""

    def __init__(self, paid: Floats, y: Ints, weights: Floats, logistic: bool) -> None:
        self._logs = np.log(np.maximum(paid, 1e-300), order="C")
        self._own, self._weights, self._logistic = (y, np.arange(len(y))), weights, logistic
        self._last_step = 1.0

    def _pressures(self, logs: Floats) -> Floats:
        """The derivative of each row's loss in each log term; for GEL, up to one positive factor."""
        if not self._logistic:
            return np.exp(np.maximum(logs - logs.max(), -200))
        terms = np.exp(np.clip(logs, -200, 200))
        terms *= 1 / (1 + terms.sum(axis=0))
        return terms

    def descent(self) -> Floats:
        """Minus the gradient of each row's loss in its scores."""
        descent = -self._pressures(self._logs)
        descent[self._own] -= descent.sum(axis=0)
        return descent

    def advance(self, change: Floats) -> float:
        """Move the scores along `change` to the least loss, and return the step."""
        relative = change - change[self._own]
        slopes: dict[float, float] = {}

        def slope(step: float) -> float:
            if step not in slopes:
                progress.checkpoint()
                pressures = self._pressures(self._logs + step * relative)
                slopes[step] = float(np.einsum("jn,jn->n", pressures, relative) @ self._weights)
            return slopes[step]

        low, high = 0.0, self._last_step
        while slope(high) < 0 and high < _LONGEST_STEP:
            low, high = high, min(3 * high, _LONGEST_STEP)
        if slope(low) >= 0:
            return 0.0
        step = high if slope(high) < 0 else brentq(slope, low, high, rtol=1e-3)
        self._logs += step * relative
        self._last_step = step
        return step
