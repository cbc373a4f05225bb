"""The rule that picks one of the predictor's best strategies where there are many. It is part of the model format.

Of the strategies that are exactly best, take the one of least mean rank. That is the same as adding a vanishing
multiple of each action's rank to its costs.
"""

import numpy as np

from csviz.common.arrays import Floats

ROUNDING = 1e-12  # in normal form, a smaller difference is a tie


def tie_ranks(costs: Floats) -> Floats:
    """From costs in normal form, (actions, classes, games), to ranks, (actions, games)."""
    return costs.mean(axis=1) + 0.01 * np.sqrt(np.arange(len(costs)) + 2)[:, None]
