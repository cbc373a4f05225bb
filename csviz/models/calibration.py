"""From scores to class probabilities, by a few numbers fitted on held-out rows."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.common.records import require_shapes
from csviz.runtime.gaussians import softmax_in_place

# "shares" estimate the probabilities themselves, and may stray outside 0 to 1. "logits" estimate their logarithms.
Scale = Literal["shares", "logits"]

_FLOOR = 0.02  # below about this share, a score says little more than "unlikely"
_LEAST_LOGIT = -12.0
_SHARE_STRETCH = 5.0  # brings shares to about the range of logits
_BIAS_PULL = 1.0
_SLOPE_PULL = 0.5


@dataclass(frozen=True)
class Calibration:
    """The softmax of a weighted sum of two readings of the scores, plus a bias for each class."""

    scale: Scale
    floors: Floats  # (classes,)
    slopes: Floats  # (2,), not negative
    biases: Floats  # (classes,)

    @classmethod
    def fit(cls, scores: Floats, y: Ints, weights: Floats, scale: Scale, shares: Floats) -> "Calibration":
        """`scores` are held out, (rows, classes). `shares` are the classes' in training, all above zero."""
        floors = rarity_floors(_FLOOR, shares)
        neutral = _readings((shares if scale == "shares" else np.log(shares))[None], scale, floors)[:, :, 0]
        fitted = fit_softmax(_readings(scores, scale, floors), neutral, shares, y, weights, _SLOPE_PULL)
        return cls(scale, floors, *fitted)

    def probabilities(self, scores: Floats) -> Floats:
        """(rows, classes)."""
        return weighted_softmax(_readings(scores, self.scale, self.floors), self.slopes, self.biases).T

    def check(self) -> None:
        require_shapes(self, floors="classes", slopes="2", biases="classes")


def rarity_floors(floor: float, shares: Floats) -> Floats:
    """`floor` for each class, but lower for a rare one, whose small probabilities still decide."""
    return floor * np.minimum(1, len(shares) * shares)


def weighted_softmax(readings: Floats, slopes: Floats, biases: Floats) -> Floats:
    """(classes, rows), from `readings` of shape (readings, classes, rows)."""
    logits = np.tensordot(slopes, readings, 1) + biases[:, None]
    softmax_in_place(logits)
    return logits


def fit_softmax(
    readings: Floats, neutral: Floats, shares: Floats, y: Ints, weights: Floats, pull: float
) -> tuple[Floats, Floats]:
    """The slopes, none negative, and the biases of `weighted_softmax` with the least summed log loss.

    `neutral`, (readings, classes), is what a row that tells nothing would read. Few rows move the fit little from its
    start, where the slopes are equal and sum to 1, and such a row gets the classes' `shares`.
    """
    from scipy.optimize import minimize

    count, own = len(readings), (y, np.arange(len(y)))
    centred = readings - neutral[:, :, None]
    start = np.append(np.full(count, 1 / count), np.zeros(len(shares)))
    pulls = np.append(np.full(count, 2 * pull), np.full(len(shares), 2 * _BIAS_PULL))
    # Steps are measured against each number's curvature, which for a rare class's bias is tiny.
    units = (pulls + weights.sum() * np.append(np.full(count, 0.5), shares / 4)) ** -0.5

    def objective(moves: Floats) -> tuple[float, Floats]:
        checkpoint()
        moved = moves * units
        slopes, biases = np.split(start + moved, [count])
        errors = weighted_softmax(centred, slopes, biases + np.log(shares))
        loss = pulls @ moved**2 / 2 - weights @ np.log(errors[own])
        errors[own] -= 1
        errors *= weights
        return loss, (np.append(np.tensordot(centred, errors, 2), errors.sum(axis=1)) + pulls * moved) * units

    bounds = [(-1 / count / unit, None) for unit in units[:count]] + [(None, None)] * len(shares)
    options = {"maxiter": 100, "ftol": 1e-7, "gtol": 1e-2}
    moves = minimize(objective, 0 * start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
    slopes, biases = np.split(start + moves * units, [count])
    slopes = np.maximum(slopes, 0)
    return slopes, biases + np.log(shares) - slopes @ neutral


def _readings(scores: Floats, scale: Scale, floors: Floats) -> Floats:
    """(2, classes, rows): the scores much as they are, and the logarithm of the shares that they stand for."""
    scores = np.array(scores.T, dtype=float, order="C")
    if scale == "shares":
        plain, shares = _SHARE_STRETCH * scores, (scores + np.sqrt(scores**2 + floors[:, None] ** 2)) / 2
    else:
        shares = scores.copy()
        top, total = softmax_in_place(shares)
        plain = np.maximum(scores - top - np.log(total), _LEAST_LOGIT)
    return np.stack([plain, np.log(shares + floors[:, None])])
