"""The cheapest decisions from columns of another system's probabilities or raw scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.records import require
from csviz.common.text import exact_number, listed
from csviz.costs.alignment import positions
from csviz.costs.matrix import CostMatrix
from csviz.models.base import ProbabilisticClassifier
from csviz.models.brought.calibration import Calibration, calibrate
from csviz.models.least_risk import LeastRiskRule
from csviz.models.rows import Rows, TrainingSet

_STEPS_A_KNOT = 8


@dataclass(frozen=True)
class ScoreRule(Calibration, LeastRiskRule):
    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        return self.probabilities(X)

    def check(self) -> None:
        require([curve.column for curve in self.curves] == list(range(self.coef.shape[-1] - 1)), "a curve is missing.")


class ScoreClassifier(ProbabilisticClassifier):
    """`score_classes` names the class that each column of X speaks for."""

    rule_type = ScoreRule
    trains_on_costs = False

    def __init__(
        self, cost: CostMatrix | None = None, *, score_classes: Sequence[str] = (), random_state: int | None = 0
    ) -> None:
        self.cost = cost
        self.score_classes = score_classes
        self.random_state = random_state

    def _fit(self, training: TrainingSet) -> None:
        if len(self.score_classes) != self.n_features_in_:
            raise InputError("Say which columns hold the scores: --scores CLASS=COLUMN, or their role under Columns….")
        owners = positions(np.array(self.score_classes, dtype=object), self.classes_).tolist()
        self.rule_ = training.rows.reuse(_calibrated, owners)
        falling = [curve.log_odds[-1] < curve.log_odds[0] for curve in self.rule_.curves]
        if any(falling):
            names = listed(np.array(self.score_classes)[falling])
            self.notes_.append(f"A higher score makes {names} less likely, not more, and it is used that way round.")

    def rule_in_words(self, columns: Sequence[str]) -> str:
        """With one score, the ranges of it that get each action."""
        if len(columns) > 1:
            return ""
        knots = self.rule_.curves[0].knots
        scores = np.interp(np.arange(_STEPS_A_KNOT * (len(knots) - 1) + 1) / _STEPS_A_KNOT, range(len(knots)), knots)
        decisions = self._decide_at(scores)
        changes = np.flatnonzero(np.diff(decisions))
        cuts = [self._threshold(scores[at], scores[at + 1]) for at in changes]
        lowest, *higher = (repr(str(action)) for action in self.actions_[decisions[[0, *(changes + 1)]]])
        clauses = [f"{action} above {cut}" for action, cut in zip(higher, cuts, strict=True)][::-1]
        words = f"{', '.join(clauses)}, and otherwise {lowest}" if cuts else f"{lowest}, whatever the score"
        at_mean = " That is at the mean costs; each row's own move it." * self.uses_row_costs_
        return f"The rule on {columns[0]!r}: {words}.{at_mean}"

    def _decide_at(self, scores: Floats) -> Ints:
        return self._respond(scores[:, None], self.cost_values_).decisions

    def _threshold(self, low: float, high: float) -> str:
        """Where the decision changes, to the fewest figures, from three, that put it between the same two scores."""
        near, far, below = low, high, self._decide_at(np.array([low]))
        for _ in range(40):
            middle = (near + far) / 2
            near, far = (middle, far) if self._decide_at(np.array([middle])) == below else (near, middle)
        rounded = (float(f"{near:.{digits}g}") for digits in range(3, 18))
        return exact_number(next(value for value in rounded if abs(value - near) <= high - low))


def _calibrated(rows: Rows, owners: Sequence[int]) -> ScoreRule:
    return ScoreRule(**vars(calibrate(rows.X, rows.y, rows.weights, owners, len(rows.classes))))
