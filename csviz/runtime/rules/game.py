"""The rule of the adversarial classifier, which solves a zero-sum game for each row (Asif et al., 2015)."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checks import require_shapes
from csviz.runtime.decisions import Response, regrets
from csviz.runtime.features import FeatureMap
from csviz.runtime.zero_sum.games import play_games


@dataclass(frozen=True)
class Stakes:
    """The principal components of costs that differ by row, which let a row's potentials grow with its costs.

    Cells of the cost matrix that are multiples of one column of the data share a component.
    """

    centre: Floats  # (actions × classes,): the mean costs, in normal form
    directions: Floats  # (components, actions × classes)

    @property
    def n_factors(self) -> int:
        """How many numbers `factors` gives for a row."""
        return len(self.directions) + 1

    def factors(self, costs: Floats) -> Floats:
        """Return 1 and the component scores, (factors, rows), for costs of shape (rows, actions, classes).

        The model's features are φ times each of these in turn.
        """
        component_scores = self.directions @ (costs.reshape(len(costs), -1) - self.centre).T
        return np.vstack([np.ones(len(costs)), component_scores])

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree."""
        require_shapes(self, centre="cells", directions="directions cells")


@dataclass(frozen=True)
class GameRule:
    """Solves each row's game, whose potentials are linear in the row's features."""

    feature_map: FeatureMap
    stakes: Stakes | None  # None unless the training costs differed by row
    coef: Floats  # (classes, features), in normal-form units; with stakes, one block of features for each factor

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the potentials, of shape (rows, classes × factors)."""
        n_features = self.feature_map.width(X.shape[1])
        return self.feature_map.combine(self.coef.reshape(-1, n_features), X).T

    def decide(self, evaluated: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the action that the predictor plays most in each row's game."""
        potentials = evaluated.T
        if self.stakes is not None:
            factors = self.stakes.factors(regrets(costs) / cost_scale)
            by_factor = potentials.reshape(len(self.coef), -1, len(costs))
            potentials = (by_factor * factors).sum(axis=1)
        return play_games(potentials, costs, cost_scale)

    def check(self) -> None:
        """Raise `InputError` unless the coefficients are a matrix."""
        require_shapes(self, coef="classes features")
