"""The bound of Asif et al.'s Theorem 4, beside the cost that it bounds.

The mean cost of the game between the predictor and the adversary bounds the real cost of the randomised predictor, if
the true distribution meets the moment constraints. A training sample meets that condition only approximately, and a
world that has changed need not meet it at all.
"""

import numpy as np

from csviz.costs.outcome import Outcome
from csviz.experiment.table_model import TableModel


def game_bound(model: TableModel, outcome: Outcome) -> float | None:
    """Return the mean cost of the model's games at the outcome's rows. It uses none of their labels.

    Return None unless the model plays a game at the costs that price the outcome. Under limits or ranges it plays at
    other costs, and the theorem says nothing.
    """
    if not model.plays_game or model.surcharges is not None or model.costs.ranges:
        return None
    assert outcome.belief is not None
    risks = np.einsum("...aj,...j->...a", outcome.costs, outcome.belief)
    game_costs = (outcome.preference * risks).sum(axis=1)
    return float(np.average(game_costs, weights=outcome.weights))
