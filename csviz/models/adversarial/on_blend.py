"""The game on the blend's probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.records import require_shapes
from csviz.costs.normal_form import regrets
from csviz.models.blend.fitted import FittedBlend
from csviz.models.response import Response
from csviz.models.rows import TrainingSet
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.decisions import expected_costs
from csviz.runtime.rules.blend import Blend
from csviz.runtime.rules.game import played, rows_last
from csviz.solvers.adversarial.program import Program

_SHARPNESS = 12
_MOST_ROWS = 2000
_MOST_CELLS = 40_000  # rows × classes


@dataclass(frozen=True)
class BlendFeatures:
    """φ has a number for each class: the regret, if that is the class, of acting on the blend's probabilities.

    With φ as its potentials, negated, the game would decide as the blend does. Training moves on from there.

    In φ, actions that are nearly the cheapest share in the choice. A limit often prices an action, such as a referral,
    until it is only just the cheapest for any row. Sharing then gives it too many rows, up to a price at which it gets
    none. So under limits `follows_costs` is set: the potentials are the negated regrets of the cheapest action alone,
    which minimise the game's loss under the blend's probabilities, at any costs.
    """

    blend: Blend
    scales: Floats  # (classes,): the typical size of each
    follows_costs: bool = False

    @classmethod
    def fit(cls, fitted: FittedBlend, training: TrainingSet, alpha: float) -> tuple["BlendFeatures", Program]:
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
        features = _regrets_of_acting(probabilities, costs)
        scales = np.sqrt(features**2 @ weights)
        scales[scales < 1e-12] = 1
        y = np.append(training.y[rows], seen)
        return cls(fitted.blend, scales), Program(features / scales[:, None], y, weights, rows_last(costs), alpha)

    def check(self) -> None:
        require_shapes(self, scales="classes")


@dataclass(frozen=True)
class BlendGameRule:
    feature_map: BlendFeatures
    coef: Floats  # (classes, classes), in normal-form units

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """The blend's probabilities."""
        return self.feature_map.blend.evaluate(X, n_classes)

    def decide(self, probabilities: Floats, costs: Floats, cost_scale: float) -> Response:
        """Play each row's game, for the blend's `probabilities` of shape (rows, classes)."""
        normal_costs = regrets(costs) / cost_scale
        if self.feature_map.follows_costs:
            cheapest = expected_costs(normal_costs, probabilities).argmin(axis=1)
            by_row = np.broadcast_to(normal_costs, (len(cheapest), *normal_costs.shape[-2:]))
            potentials = -by_row[np.arange(len(cheapest)), cheapest].T
        else:
            potentials = self.coef / self.feature_map.scales @ _regrets_of_acting(probabilities, normal_costs)
        response = played(potentials, costs, cost_scale)
        return replace(response, probabilities=probabilities, expected=expected_costs(costs, probabilities))

    def check(self) -> None:
        require_shapes(self, coef="classes classes")


def _regrets_of_acting(probabilities: Floats, costs: Floats) -> Floats:
    """(classes, rows), for `costs` in normal form. Actions that are nearly the cheapest share in the choice."""
    expected = expected_costs(costs, probabilities).T + 1e-300
    choice = np.maximum(expected.min(axis=0) / expected, 1e-6) ** _SHARPNESS
    choice /= choice.sum(axis=0)
    return costs.T @ choice if costs.ndim == 2 else np.einsum("naj,an->jn", costs, choice)
