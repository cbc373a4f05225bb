"""The game on the blend's probabilities."""

import numpy as np

from csviz.models.blend.fitted import FittedBlend
from csviz.models.rows import TrainingSet
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.rules.blend_game import BlendFeatures, soft_choice_regrets
from csviz.runtime.zero_sum.games import rows_last
from csviz.solvers.adversarial.program import Program

_MOST_ROWS = 2000
_MOST_CELLS = 40_000  # rows × classes


def fit_blend_features(fitted: FittedBlend, training: TrainingSet, alpha: float) -> tuple[BlendFeatures, Program]:
    """The features, and the program on the held-out probabilities."""
    n_classes, costs, seen = len(training.rows.classes), training.costs, fitted.blend.seen
    shares = training.weights / training.weights.max()
    shares /= shares.sum()
    chances = chances_of_keeping(training.y[fitted.fair], min(_MOST_ROWS, _MOST_CELLS // n_classes))
    if costs.ndim == 3:  # a few rows may hold most of what is at stake
        stakes = costs[fitted.fair].sum(axis=(1, 2))
        chances = np.minimum(1, chances * np.maximum(1, stakes * len(stakes) / max(stakes.sum(), 1e-300)))
    kept = np.random.default_rng(0).random(len(chances)) < chances
    rows = fitted.fair[kept]
    # One row more for each class, of which the blend is sure and right. It decides where the rows are too few to.
    probabilities = np.vstack([fitted.held_out[rows], np.eye(n_classes)[seen]])
    weights = np.append(shares[rows] / chances[kept], np.full(len(seen), 1 / fitted.distinct_rows))
    weights /= weights.sum()
    if costs.ndim == 3:
        costs = np.concatenate([costs[rows], np.tile(np.tensordot(shares, costs, 1), (len(seen), 1, 1))])
    features = soft_choice_regrets(probabilities, costs)
    scales = np.sqrt(features**2 @ weights)
    scales[scales < 1e-12] = 1
    y = np.append(training.y[rows], seen)
    return BlendFeatures(fitted.blend, scales), Program(features / scales[:, None], y, weights, rows_last(costs), alpha)
