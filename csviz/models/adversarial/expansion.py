"""From training rows and a choice of features to the program that the solvers take."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.adversarial.stakes import Stakes
from csviz.models.base import TrainingSet
from csviz.models.parts.features import FeatureMap, require_room
from csviz.solvers.program import Program

_MOST_KERNEL_CELLS = 40_000_000


@dataclass(frozen=True)
class Recipe:
    """The estimator's parameters that decide its features."""

    features: str
    scaling: str
    gamma: float | None = None
    n_landmarks: int | None = None

    def expand(self, training: TrainingSet, seed: int) -> tuple[FeatureMap, Floats]:
        """The fitted map and the training rows' features. Neither depends on the costs' values."""
        landmarks = self.n_landmarks or affordable_landmarks(training, 150 if training.X.shape[1] <= 2 else 1000)
        weights = training.weights / training.weights.max()
        feature_map = FeatureMap.fit(training.X, weights, self.features, self.scaling, self.gamma, landmarks, seed)
        return feature_map, feature_map.transform(training.X)

    def program(self, training: TrainingSet, features: Floats, alpha: float) -> tuple[Stakes | None, Program]:
        weights, costs = training.weights / training.weights.max(), training.costs
        stakes = Stakes.fit(costs, weights) if costs.ndim == 3 and self.features != "precomputed" else None
        if stakes:
            require_room(self.features, len(features) * stakes.n_factors, len(weights))
            features = (stakes.factors(costs)[:, None] * features).reshape(-1, len(weights))
        return stakes, Program(features, training.y, weights / weights.sum(), rows_last(costs), alpha)


def affordable_landmarks(training: TrainingSet, wanted: int) -> int:
    """`wanted`, or fewer where there are so many rows that their features would take too much memory."""
    cells_a_landmark = len(training.X) * (4 if training.costs.ndim == 3 else 1)
    return min(wanted, max(30, _MOST_KERNEL_CELLS // cells_a_landmark))


def rows_last(costs: Floats) -> Floats:
    """Costs laid out as the solvers take them."""
    return costs if costs.ndim == 2 else np.ascontiguousarray(np.moveaxis(costs, 0, -1))
