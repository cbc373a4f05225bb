"""A model's decisions, and the two usual ways to make them: by least expected cost, and by highest score.

Costs have shape (actions, classes), or (rows, actions, classes) where they differ by row. They are in the user's units,
and `cost_scale` is the size in those units of 1 in normal form, which is the mean regret of a mistake.
"""

from dataclasses import dataclass, field

import numpy as np

from csviz.runtime.arrays import Floats, Ints, softmax

_SHADING = 5.0  # an action that leads by a whole mistake is drawn at nearly full strength


@dataclass(frozen=True)
class Response:
    """A model's decisions for some rows, with the numbers behind them. Those that the model lacks are None."""

    decisions: Ints  # (rows,): indices of actions
    # (rows, actions), summing to 1, continuous where the model is, and largest at the decision.
    # For the adversarial model it is the predictor's strategy; for the others it is only for shading and contours.
    preference: Floats
    belief: Floats | None = None  # (rows, classes): the adversary's strategy, or the posteriors
    risk: Floats | None = None  # (rows, actions): each action's cost under `belief`, in the user's units
    potentials: Floats | None = None  # (rows, classes), in the user's units: the game's payoff is regret + this
    probabilities: Floats | None = None  # (rows, classes), where the model has calibrated ones
    expected: Floats | None = None  # (rows, actions): each action's cost under `probabilities`

    @property
    def expected_costs(self) -> Floats | None:
        """Each action's cost under the calibrated probabilities, or failing those under the model's belief."""
        return self.risk if self.expected is None else self.expected

    @property
    def saving(self) -> Floats | None:
        """The expected gain of each decision over the next best action, of shape (rows,)."""
        costs = self.expected_costs
        if costs is None:
            return None
        n_actions = costs.shape[1]
        is_chosen = np.arange(n_actions) == self.decisions[:, None]
        next_best = np.where(is_chosen & (n_actions > 1), np.inf, costs).min(axis=1)
        return next_best - costs[is_chosen]


def regrets(costs: Floats) -> Floats:
    """Return what each action costs above the best action for the same actual class, in the shape of `costs`."""
    return costs - costs.min(axis=-2, keepdims=True)


def expected_costs(costs: Floats, posteriors: Floats) -> Floats:
    """Return each action's expected cost, (rows, actions), under class probabilities of shape (rows, classes)."""
    if costs.ndim == 2:
        return (costs @ posteriors.T).T
    return np.einsum("naj,nj->na", costs, posteriors)


def expected_regrets(posteriors: Floats, costs: Floats, cost_scale: float) -> Floats:
    """Return each action's expected cost in normal form, of shape (rows, actions). The least is the decision.

    Regrets decide, so that a large constant in a column of costs cannot round the differences away.
    """
    return expected_costs(regrets(costs) / cost_scale, posteriors)


def least_risk(posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
    """Choose the action of least expected cost under class probabilities of shape (rows, classes)."""
    regret = expected_regrets(posteriors, costs, cost_scale)
    risk = expected_costs(costs, posteriors)
    return Response(
        decisions=regret.argmin(axis=1),
        preference=softmax(-_SHADING * regret),
        belief=posteriors,
        risk=risk,
        probabilities=posteriors,
        expected=risk,
    )


class LeastRiskRule:
    """The base of plug-in rules, whose `evaluate` returns class probabilities."""

    def decide(self, posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the action of least expected cost."""
        return least_risk(posteriors, costs, cost_scale)


@dataclass(frozen=True)
class ClassChoosingRule:
    """The base of rules that choose a class, and then take that class's right action."""

    # The index of each class's right action. It is empty where the classes are themselves the first actions.
    right_actions: tuple[int, ...] = field(default=(), kw_only=True)

    def choose(self, class_preference: Floats, chosen_classes: Ints, n_actions: int) -> tuple[Ints, Floats]:
        """Return the decisions, (rows,), and the preference, (rows, actions), for these choices of class."""
        n_classes = class_preference.shape[1]
        right_actions = np.array(self.right_actions or range(n_classes))
        preference = np.zeros((len(class_preference), n_actions))
        for actual, action in enumerate(right_actions):
            preference[:, action] = np.maximum(preference[:, action], class_preference[:, actual])
        if len(set(right_actions)) < n_classes:  # a shared action has only the greatest of its classes' preferences
            preference /= preference.sum(axis=1, keepdims=True)
        return right_actions[chosen_classes], preference


class HighestScoreRule(ClassChoosingRule):
    """The base of rules that were trained on the costs, and whose `evaluate` returns a score for each class."""

    def decide(self, scores: Floats, costs: Floats, cost_scale: float) -> Response:
        """Choose the class with the highest score. A lead of 3 or so is drawn as a sure decision."""
        decisions, preference = self.choose(softmax(scores), scores.argmax(axis=1), costs.shape[-2])
        return Response(decisions, preference)
