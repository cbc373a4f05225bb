"""Guess-averse cost-sensitive boosting (Beijbom, Saberian, Kriegman and Vasconcelos, 2014)."""

import numpy as np
from scipy.optimize import brentq

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.costs.matrix import CostMatrix
from csviz.models.base import TrainingSet
from csviz.models.parameters import checked_choice, checked_count
from csviz.models.peers.base import ScoringPeer
from csviz.models.peers.polynomial import polynomial_map

_LONGEST_STEP = 64.0  # in the score that moves most; separable rows would take an endless one
_MOST_ROUNDS = 100_000


class GuessAverseBoosting(ScoringPeer):
    """Each round fits a linear model to the loss's gradient by least squares, and adds it by line search.

    `loss` is "gel", Σⱼ cⱼ exp(Sⱼ − S_y), or "gll", log(1 + GEL). The authors' scores are Sⱼ = ½⟨uⱼ, f⟩ for simplex
    codewords u. Both losses see only differences of scores, so boosting the scores directly takes the same steps.
    """

    def __init__(
        self,
        cost: CostMatrix | None = None,
        *,
        loss: str = "gll",
        n_rounds: int = 100,
        features: str = "linear",
        random_state: int | None = 0,
    ) -> None:
        self.cost = cost
        self.loss = loss
        self.n_rounds = n_rounds
        self.features = features
        self.random_state = random_state

    def _train(self, training: TrainingSet) -> None:
        logistic = checked_choice("loss", self.loss, ("gll", "gel")) == "gll"
        rounds = checked_count("n_rounds", self.n_rounds, _MOST_ROUNDS)
        weights = training.weights / training.weights.sum()
        self.feature_map_ = polynomial_map(training, self.features)
        terms = self.feature_map_.transform(training.X).T
        least_squares = np.linalg.pinv(terms * np.sqrt(weights)[:, None], rtol=1e-7).T * np.sqrt(weights)[:, None]
        loss = _Loss(training.costs[:, training.y], training.y, weights, logistic)
        self.coef_ = np.zeros((len(self.classes_), terms.shape[1]))
        for done in range(rounds):
            progress.report("Boosting", done / rounds)
            learner = loss.descent() @ least_squares
            change = learner @ terms.T
            size = np.abs(change).max()
            step = loss.advance(change / size) if size > 1e-12 else 0.0
            if not step:
                break
            self.coef_ += step / size * learner

    def _scores(self, X: Floats) -> Floats:
        return self.feature_map_.combine(self.coef_, X).T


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
