"""How far any model leans to each class."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.costs.normal_form import regrets
from csviz.costs.outcome import Outcome
from csviz.models.least_risk import preference_for
from csviz.models.response import Response


def stated_chances(said: Response | Outcome) -> Floats | None:
    """(rows, classes): the model's probabilities, calibrated or not. An adversary's strategy is none."""
    return said.belief if said.probabilities is None and said.potentials is None else said.probabilities


def class_leanings(said: Response | Outcome, costs: Floats) -> Floats:
    """(rows, classes), summing to 1. They are the probabilities where there are any, and otherwise only rank rows."""
    if (chances := stated_chances(said)) is not None:
        return chances
    if said.potentials is not None:  # the strategies are flat away from the boundary, but these are not
        stakes = regrets(costs).max(axis=(-2, -1))
        return preference_for(said.potentials / np.where(stakes > 0, stakes, 1)[..., None])
    for_classes = said.preference[:, : costs.shape[-1]] + 1e-300
    return for_classes / for_classes.sum(axis=1, keepdims=True)
