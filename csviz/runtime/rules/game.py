"""How the adversarial classifier decides."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.records import require_shapes
from csviz.costs.normal_form import regrets
from csviz.models.adversarial.stakes import Stakes
from csviz.models.parts.features import FeatureMap
from csviz.models.response import Response
from csviz.runtime.zero_sum.games import action_costs, equilibrium_strategies, leading_actions


@dataclass(frozen=True)
class GameRule:
    """Solves each row's game, and takes the action that the predictor plays most."""

    feature_map: FeatureMap
    stakes: Stakes | None
    coef: Floats  # (classes, features), in normal-form units; with stakes, one block of features for each factor

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """The potentials, (rows, classes × factors)."""
        return self.feature_map.combine(self.coef.reshape(-1, self.feature_map.width(X.shape[1])), X).T

    def decide(self, evaluated: Floats, costs: Floats, cost_scale: float) -> Response:
        potentials = evaluated.T
        if self.stakes:
            factors = self.stakes.factors(regrets(costs) / cost_scale)
            potentials = (potentials.reshape(len(self.coef), -1, len(costs)) * factors).sum(axis=1)
        return played(potentials, costs, cost_scale)

    def check(self) -> None:
        require_shapes(self, coef="classes features")


def played(potentials: Floats, costs: Floats, cost_scale: float) -> Response:
    """The games with these potentials, (classes, rows), which are in normal-form units."""
    predictor, adversary = equilibrium_strategies(rows_last(regrets(costs) / cost_scale), potentials)
    risk = action_costs(rows_last(costs), adversary)
    return Response(leading_actions(predictor), predictor.T, adversary.T, risk.T, cost_scale * potentials.T)


def rows_last(costs: Floats) -> Floats:
    """Costs laid out as the solvers take them."""
    return costs if costs.ndim == 2 else np.ascontiguousarray(np.moveaxis(costs, 0, -1))
