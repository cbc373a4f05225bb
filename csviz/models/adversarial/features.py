"""From training rows and costs to the features of the game, and the `Program` that the solvers take.

The features are an `Expansion` of the columns, or are made from the blend's probabilities. Throughout, `costs` are in
normal form, of shape (n_actions, n_classes) or (n_rows, n_actions, n_classes).
"""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.models.blend.fitted import FittedBlend
from csviz.models.parts.features import fit_feature_map
from csviz.models.rows import Rows
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.features import FeatureMap, require_room
from csviz.runtime.rules.blend_game import BlendFeatures, soft_choice_regrets
from csviz.runtime.rules.game import Stakes
from csviz.runtime.zero_sum.games import rows_last
from csviz.solvers.adversarial.program import Program

_LANDMARKS_IN_A_PLANE = 150
_LANDMARKS_FOR_WIDE_DATA = 1000
_MIN_LANDMARKS = 30
_MAX_KERNEL_CELLS = 40_000_000
_MAX_STAKE_DIRECTIONS = 4
_MAX_STAKE_SAMPLE_CELLS = 2_000_000
_MAX_BLEND_ROWS = 2000
_MAX_BLEND_CELLS = 40_000  # rows × classes


@dataclass(frozen=True)
class Expansion:
    """The settings that determine how the columns are expanded into features."""

    features: str
    scaling: str
    gamma: float | None = None
    n_landmarks: int | None = None

    def expand(self, rows: Rows, costs: Floats, seed: int) -> tuple[FeatureMap, Floats]:
        """Return the fitted map and the features, (n_expanded_features, n_rows). Both outlast a change of costs."""
        usual_landmarks = _LANDMARKS_IN_A_PLANE if rows.X.shape[1] <= 2 else _LANDMARKS_FOR_WIDE_DATA
        n_landmarks = self.n_landmarks or affordable_landmarks(rows, costs, usual_landmarks)
        return rows.cached(_expand, self, n_landmarks, seed, maxsize=2)

    def program(self, rows: Rows, costs: Floats, features: Floats, alpha: float) -> tuple[Stakes | None, Program]:
        """Return the program on `features`. Where the costs differ by row, the features grow with the stakes."""
        n_rows = len(rows.y)
        weights = rows.weights / rows.weights.max()
        stakes = None
        if costs.ndim == 3 and self.features != "precomputed":
            stakes = fit_stakes(costs, weights)
            require_room(self.features, len(features) * stakes.n_factors, n_rows)
            features = (stakes.factors(costs)[:, None] * features).reshape(-1, n_rows)
        return stakes, Program(features, rows.y, weights / weights.sum(), rows_last(costs), alpha)


def affordable_landmarks(rows: Rows, costs: Floats, wanted: int) -> int:
    """Return `wanted`, or fewer where there are so many rows that their features would take too much memory."""
    cells_per_landmark = len(rows.X) * (_MAX_STAKE_DIRECTIONS if costs.ndim == 3 else 1)
    return min(wanted, max(_MIN_LANDMARKS, _MAX_KERNEL_CELLS // cells_per_landmark))


def _expand(rows: Rows, expansion: Expansion, n_landmarks: int, seed: int) -> tuple[FeatureMap, Floats]:
    """Fit the feature map, and apply it to the rows."""
    weights = rows.weights / rows.weights.max()
    feature_map = fit_feature_map(
        rows.X, weights, expansion.features, expansion.scaling, expansion.gamma, n_landmarks, seed
    )
    return feature_map, feature_map.transform(rows.X)


def fit_stakes(costs: Floats, weights: Floats) -> Stakes:
    """Return the principal directions in which `costs`, (n_rows, n_actions, n_classes), vary between rows."""
    cells = costs.reshape(len(costs), -1)
    centre = np.average(cells, axis=0, weights=weights)
    sample = spread_sample(len(cells), _MAX_STAKE_SAMPLE_CELLS // cells.shape[1])
    sample_weights = weights[sample] / weights[sample].sum()
    deviations = (cells[sample] - centre) * np.sqrt(sample_weights)[:, None]
    _, singular_values, directions = np.linalg.svd(deviations, full_matrices=False)
    is_significant = singular_values > 1e-6 * max(singular_values[0], 1e-3)
    return Stakes(centre, directions[is_significant][:_MAX_STAKE_DIRECTIONS])


def fit_blend_features(fitted: FittedBlend, rows: Rows, costs: Floats, alpha: float) -> tuple[BlendFeatures, Program]:
    """Return the features of the blend, and the program on a sample of its held-out probabilities."""
    n_classes = len(rows.classes)
    seen_classes = fitted.blend.seen
    row_shares = rows.weights / rows.weights.max()
    row_shares /= row_shares.sum()

    chances = chances_of_keeping(rows.y[fitted.fair], min(_MAX_BLEND_ROWS, _MAX_BLEND_CELLS // n_classes))
    if costs.ndim == 3:  # a few rows may hold most of what is at stake
        stakes = costs[fitted.fair].sum(axis=(1, 2))
        relative_stakes = stakes * len(stakes) / max(stakes.sum(), 1e-300)
        chances = np.minimum(1, chances * np.maximum(1, relative_stakes))
    is_sampled = np.random.default_rng(0).random(len(chances)) < chances
    sample = fitted.fair[is_sampled]

    # Add a row for each class, of which the blend is sure and right. These decide where the real rows are too few to.
    y = np.append(rows.y[sample], seen_classes)
    probabilities = np.vstack([fitted.held_out[sample], np.eye(n_classes)[seen_classes]])
    added_weights = np.full(len(seen_classes), 1 / fitted.distinct_rows)
    weights = np.append(row_shares[sample] / chances[is_sampled], added_weights)
    weights /= weights.sum()
    if costs.ndim == 3:
        mean_costs = np.tensordot(row_shares, costs, 1)
        costs = np.concatenate([costs[sample], np.tile(mean_costs, (len(seen_classes), 1, 1))])

    features = soft_choice_regrets(probabilities, costs)
    scales = np.sqrt(features**2 @ weights)
    scales[scales < 1e-12] = 1
    program = Program(features / scales[:, None], y, weights, rows_last(costs), alpha)
    return BlendFeatures(fitted.blend, scales), program
