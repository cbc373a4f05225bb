"""The rule that decides from an external model's scores or probabilities."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats, softmax
from csviz.runtime.checks import require, require_shapes
from csviz.runtime.decisions import LeastRiskRule

_MIN_GIVEN_PROBABILITY = 1e-6  # so that its logarithm is finite


@dataclass(frozen=True)
class Curve:
    """The log odds of one class, as a monotone, piecewise linear function of one column of scores."""

    column: int
    knots: Floats  # (knots,): scores, in increasing order
    log_odds: Floats  # (knots,)

    def check(self) -> None:
        """Raise `InputError` unless the knots are in order, and each has its log odds."""
        require_shapes(self, knots="knots", log_odds="knots")
        require(len(self.knots) and (np.diff(self.knots) >= 0).all(), "the knots are out of order.")


@dataclass(frozen=True)
class CurveCalibration:
    """A multinomial logistic regression on the curves' log odds or, without curves, on the logs of probabilities."""

    curves: tuple[Curve, ...]
    coef: Floats  # (classes, 1 + terms)

    def terms(self, scores: Floats) -> Floats:
        """Return the regression's inputs, (rows, 1 + terms), for `scores` of shape (rows, columns)."""
        if self.curves:
            terms = [np.interp(scores[:, curve.column], curve.knots, curve.log_odds) for curve in self.curves]
        else:
            terms = list(np.log(np.clip(scores, _MIN_GIVEN_PROBABILITY, 1)).T)
        return np.column_stack([np.ones(len(scores)), *terms])

    def probabilities(self, scores: Floats) -> Floats:
        """Return the class probabilities, (rows, classes), for `scores` of shape (rows, columns)."""
        return softmax(self.terms(scores) @ self.coef.T)

    def check(self) -> None:
        """Raise `InputError` unless the coefficients are a matrix."""
        require_shapes(self, coef="classes terms")


@dataclass(frozen=True)
class ScoreRule(CurveCalibration, LeastRiskRule):
    """Chooses the action of least risk under the calibrated scores."""

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes). The columns of X are the scores."""
        return self.probabilities(X)

    def check(self) -> None:
        """Raise `InputError` unless each column of scores has its curve."""
        n_columns = self.coef.shape[-1] - 1
        require([curve.column for curve in self.curves] == list(range(n_columns)), "a curve is missing.")
