"""The rule of the adversarial classifier when its features come from the blend's probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checks import require_shapes
from csviz.runtime.decisions import Response, expected_costs, regrets
from csviz.runtime.rules.blend import Blend
from csviz.runtime.zero_sum.games import play_games

CHOICE_SHARPNESS = 12  # an action's share of the choice falls as its expected cost to this power


@dataclass(frozen=True)
class BlendFeatures:
    """Features φ with one number for each class: the regret, if that is the class, of acting on the blend.

    With φ as its potentials, negated, the game would decide as the blend does. Training moves on from there.

    In φ, actions that are nearly the cheapest share in the choice. A limit often prices an action, such as a referral,
    until it is only just the cheapest for any row. Sharing then gives it too many rows, up to a price at which it gets
    none. So under limits `follows_costs` is set: the potentials are the negated regrets of the cheapest action alone,
    which minimise the game's loss under the blend's probabilities, at any costs.
    """

    blend: Blend
    scales: Floats  # (classes,): each feature's root mean square in training
    follows_costs: bool = False

    def check(self) -> None:
        """Raise `InputError` unless the scales are a vector."""
        require_shapes(self, scales="classes")


@dataclass(frozen=True)
class BlendGameRule:
    """Solves each row's game, whose potentials are linear in the row's `BlendFeatures`."""

    feature_map: BlendFeatures
    coef: Floats  # (classes, classes), in normal-form units

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the blend's probabilities, (rows, classes)."""
        return self.feature_map.blend.evaluate(X, n_classes)

    def decide(self, probabilities: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the action that the predictor plays most in each row's game."""
        normal_costs = regrets(costs) / cost_scale
        if self.feature_map.follows_costs:
            cheapest = expected_costs(normal_costs, probabilities).argmin(axis=1)
            costs_by_row = np.broadcast_to(normal_costs, (len(cheapest), *normal_costs.shape[-2:]))
            potentials = -costs_by_row[np.arange(len(cheapest)), cheapest].T
        else:
            potentials = self.coef / self.feature_map.scales @ soft_choice_regrets(probabilities, normal_costs)
        response = play_games(potentials, costs, cost_scale)
        return replace(response, probabilities=probabilities, expected=expected_costs(costs, probabilities))

    def check(self) -> None:
        """Raise `InputError` unless the coefficients are a square matrix."""
        require_shapes(self, coef="classes classes")


def soft_choice_regrets(probabilities: Floats, costs: Floats) -> Floats:
    """Return the regret under each class, (classes, rows), of a soft choice among the cheapest actions.

    `probabilities` has shape (rows, classes), and `costs` are in normal form.
    """
    expected = expected_costs(costs, probabilities).T + 1e-300
    choice = np.maximum(expected.min(axis=0) / expected, 1e-6) ** CHOICE_SHARPNESS
    choice /= choice.sum(axis=0)
    if costs.ndim == 2:
        return costs.T @ choice
    return np.einsum("naj,an->jn", costs, choice)
