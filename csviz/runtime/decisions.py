"""The plug-in rule: given class probabilities, take the action whose expected cost is least."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.costs.normal_form import regrets
from csviz.models.response import Response
from csviz.runtime.gaussians import softmax_in_place

_SHADING = 5.0  # an action that leads by a whole mistake is drawn at nearly full strength


def expected_costs(costs: Floats, posteriors: Floats) -> Floats:
    """(points, actions), for `costs` of shape (actions, classes) or (points, actions, classes)."""
    if costs.ndim == 2:
        return (costs @ posteriors.T).T
    return np.einsum("naj,nj->na", costs, posteriors)


def preference_for(scores: Floats) -> Floats:
    """The softmax of each row of `scores`, (points, actions)."""
    shares = np.array(scores.T, dtype=float, order="C")
    softmax_in_place(shares)
    return shares.T


def expected_regrets(posteriors: Floats, costs: Floats, cost_scale: float) -> Floats:
    """Return each action's expected cost in normal form, of shape (points, actions). The least is the decision.

    Regrets decide, so that a large constant in a column of costs cannot round the differences away.
    """
    return expected_costs(regrets(costs) / cost_scale, posteriors)


def least_risk(posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
    """`costs` are in the user's units, and `cost_scale` is one normal-form unit in them."""
    regret = expected_regrets(posteriors, costs, cost_scale)
    risk, preference = expected_costs(costs, posteriors), preference_for(-_SHADING * regret)
    return Response(regret.argmin(axis=1), preference, posteriors, risk, probabilities=posteriors, expected=risk)


class LeastRiskRule:
    """A rule whose cost-free answer is the class probabilities, and which takes the action of least risk."""

    def decide(self, posteriors: Floats, costs: Floats, cost_scale: float) -> Response:
        return least_risk(posteriors, costs, cost_scale)
