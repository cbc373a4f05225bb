"""Array types, and a fast softmax."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.intp]
Bools = NDArray[np.bool_]

MIN_LOG_PROBABILITY = -200.0  # smaller probabilities lead to subnormal numbers, which are very slow


def softmax_in_place(logits: Floats) -> tuple[Floats, Floats]:
    """Replace `logits` by their softmax along the first axis.

    Returns `(maximum, total)`, from which the log-sum-exp of the logits is `maximum + log(total)`.
    """
    maximum = logits.max(axis=0)
    logits -= maximum
    np.maximum(logits, MIN_LOG_PROBABILITY, out=logits)
    np.exp(logits, out=logits)
    total = logits.sum(axis=0)
    logits *= 1 / total
    return maximum, total


def softmax(scores: Floats) -> Floats:
    """Return the softmax of each row of `scores`, which has shape (rows, choices)."""
    probabilities = np.array(scores.T, dtype=float, order="C")
    softmax_in_place(probabilities)
    return probabilities.T
