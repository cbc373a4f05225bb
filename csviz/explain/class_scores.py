"""How far any model leans to each class."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.costs.outcome import Outcome
from csviz.runtime.arrays import softmax
from csviz.runtime.decisions import Response, regrets


def class_leanings(said: Response | Outcome, costs: Floats) -> Floats:
    """Return the scores by which every figure ranks rows: shape (rows, classes), with each row summing to 1.

    They are the model's probabilities if it has any. An adversary's strategy is never used, as it is flat over regions.
    """
    if said.probabilities is not None:
        return said.probabilities
    if said.belief is not None and said.potentials is None:
        return said.belief
    if said.potentials is not None:
        stakes = regrets(costs).max(axis=(-2, -1))
        return softmax(said.potentials / np.where(stakes > 0, stakes, 1)[..., None])
    for_classes = said.preference[:, : costs.shape[-1]] + 1e-300
    return for_classes / for_classes.sum(axis=1, keepdims=True)
