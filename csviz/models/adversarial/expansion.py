"""From training rows and a choice of features to the program that the solvers take."""

from dataclasses import dataclass

from csviz.common.arrays import Floats
from csviz.models.adversarial.stakes import fit_stakes
from csviz.models.parts.features import fit_feature_map
from csviz.models.rows import Rows, TrainingSet
from csviz.runtime.features import FeatureMap, require_room
from csviz.runtime.rules.game import Stakes
from csviz.runtime.zero_sum.games import rows_last
from csviz.solvers.adversarial.program import Program

_MOST_KERNEL_CELLS = 40_000_000


@dataclass(frozen=True)
class Expansion:
    """The estimator's parameters that decide its features."""

    features: str
    scaling: str
    gamma: float | None = None
    n_landmarks: int | None = None

    def expand(self, training: TrainingSet, seed: int) -> tuple[FeatureMap, Floats]:
        """The fitted map and the training rows' features. Neither depends on the costs' values."""
        landmarks = self.n_landmarks or affordable_landmarks(training, 150 if training.X.shape[1] <= 2 else 1000)
        return training.rows.cached(_expanded, self, landmarks, seed, maxsize=2)

    def program(self, training: TrainingSet, features: Floats, alpha: float) -> tuple[Stakes | None, Program]:
        weights, costs = training.weights / training.weights.max(), training.costs
        stakes = fit_stakes(costs, weights) if costs.ndim == 3 and self.features != "precomputed" else None
        if stakes:
            require_room(self.features, len(features) * stakes.n_factors, len(weights))
            features = (stakes.factors(costs)[:, None] * features).reshape(-1, len(weights))
        return stakes, Program(features, training.y, weights / weights.sum(), rows_last(costs), alpha)


def affordable_landmarks(training: TrainingSet, wanted: int) -> int:
    """`wanted`, or fewer where there are so many rows that their features would take too much memory."""
    cells_a_landmark = len(training.X) * (4 if training.costs.ndim == 3 else 1)
    return min(wanted, max(30, _MOST_KERNEL_CELLS // cells_a_landmark))


def _expanded(rows: Rows, expansion: Expansion, landmarks: int, seed: int) -> tuple[FeatureMap, Floats]:
    settings = (expansion.features, expansion.scaling, expansion.gamma, landmarks, seed)
    feature_map = fit_feature_map(rows.X, rows.weights / rows.weights.max(), *settings)
    return feature_map, feature_map.transform(rows.X)
