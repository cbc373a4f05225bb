"""Turning a learner's scores into class probabilities, by a few numbers that were fitted on held-out rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from csviz.runtime.arrays import Floats, softmax_in_place
from csviz.runtime.checks import require_shapes

# "shares" estimate the probabilities themselves, and may stray outside 0 to 1. "logits" estimate their logarithms.
Scale = Literal["shares", "logits"]

MIN_LOGIT = -12.0
SHARE_STRETCH = 5.0  # brings shares to about the range of logits


@dataclass(frozen=True)
class Calibration:
    """The softmax of a weighted sum of the two `calibration_terms` of the scores, plus a bias for each class."""

    scale: Scale
    floors: Floats  # (classes,): added to the probabilities before their logarithm is taken
    slopes: Floats  # (2,), not negative
    biases: Floats  # (classes,)

    def probabilities(self, scores: Floats) -> Floats:
        """Return the class probabilities for `scores`. Both have shape (rows, classes)."""
        terms = calibration_terms(scores, self.scale, self.floors)
        return weighted_softmax(terms, self.slopes, self.biases).T

    def check(self) -> None:
        """Raise `InputError` unless the arrays' shapes agree."""
        require_shapes(self, floors="classes", slopes="2", biases="classes")


def calibration_terms(scores: Floats, scale: Scale, floors: Floats) -> Floats:
    """Return two transforms, (2, classes, rows), of `scores`, (rows, classes).

    The first is about linear in the scores. The second is the logarithm of the probabilities that they stand for.
    """
    scores = np.array(scores.T, dtype=float, order="C")
    if scale == "shares":
        linear = SHARE_STRETCH * scores
        probabilities = (scores + np.sqrt(scores**2 + floors[:, None] ** 2)) / 2  # a smooth max(scores, 0)
    else:
        probabilities = scores.copy()
        maximum, total = softmax_in_place(probabilities)
        linear = np.maximum(scores - maximum - np.log(total), MIN_LOGIT)
    return np.stack([linear, np.log(probabilities + floors[:, None])])


def weighted_softmax(terms: Floats, slopes: Floats, biases: Floats) -> Floats:
    """Return the softmax, (classes, rows), of a weighted sum of `terms`, (terms, classes, rows), plus the biases."""
    logits = np.tensordot(slopes, terms, 1) + biases[:, None]
    softmax_in_place(logits)
    return logits
