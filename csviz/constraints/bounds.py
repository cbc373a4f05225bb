"""Confidence bounds on a share of some rows, and the limits that those rows can certify.

Counts of rows are effective sample sizes, so they need not be whole numbers.
"""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from csviz.common.arrays import Bools, Floats


def kish_sample_size(weights: Floats) -> float:
    """Return how many equally weighted rows these weights, of shape (rows,), amount to (Kish, 1965).

    The result is rounded, so that equal weights give exactly the number of rows.
    """
    return round(float(weights.sum() ** 2 / (weights @ weights)), 6)


@dataclass(frozen=True)
class RowWeights:
    """What one independent row weighs among an action's *hits*, for which it is right, and among its *misses*.

    A bound on precision must count the two apart. Where class shares make a miss weigh as much as fifty hits, a hundred
    hits and no miss are little evidence, though their weights are all equal.
    """

    hit: float
    miss: float

    @classmethod
    def of(cls, counts: Floats, weights: Floats, squared_weights: Floats, action: int, is_hit: Bools) -> Self:
        """Estimate the weights from the rows in each cell, the sum of their weights and that of their squared weights.

        Those have shape (actions, classes), and `is_hit` has shape (classes,).
        """

        def weight_among(classes: Bools) -> float:
            """Apply Kish's formula to the action's rows of these classes and, as there may be none, one typical row."""
            pool = classes if weights[:, classes].any() else np.ones_like(classes)
            typical = weights[:, pool].sum() / counts[:, pool].sum()
            return float(
                (squared_weights[action, classes].sum() + typical**2) / (weights[action, classes].sum() + typical)
            )

        return cls(weight_among(is_hit), weight_among(~is_hit))

    def effective_rows(self, hit_weight: float, miss_weight: float) -> float:
        """Return how many independent rows these total weights of hits and of misses amount to."""
        return round(float(hit_weight / self.hit + miss_weight / self.miss), 6)


def reweighted(share: float, weight_ratio: float) -> float:
    """Return what a share of rows becomes when each of them weighs `weight_ratio` times as much as each of the rest."""
    if weight_ratio == 1:
        return share
    return share * weight_ratio / (share * weight_ratio + 1 - share)


def clopper_pearson_upper_bound(count: Floats | float, n_rows: float, confidence: float) -> Any:
    """Return the one-sided upper confidence bound on a binomial proportion, from `count` cases in `n_rows`."""
    from scipy.special import betaincinv

    bound = betaincinv(count + 1, np.maximum(n_rows - count, 1e-9), confidence)
    return np.where(count < n_rows, bound, 1.0)


def clopper_pearson_interval(count: float, n_rows: float) -> tuple[float, float]:
    """Return the two-sided 95% confidence interval for a binomial proportion, from `count` cases in `n_rows`."""
    low = 1 - float(clopper_pearson_upper_bound(n_rows - count, n_rows, 0.975))
    high = float(clopper_pearson_upper_bound(count, n_rows, 0.975))
    return low, high


def target_share(at_most: float, n_rows: float, confidence: float | None) -> float | None:
    """Return the highest share of `n_rows` held-out rows at which a limit holds on fresh rows with this confidence.

    A confidence of None asks that it hold on average. Return None if not even a share of zero is enough.
    """
    if confidence is None:
        # A rule that just passes k of n rows gets (k + 1) / (n + 1) of fresh ones on average.
        return max(0.0, at_most * (n_rows + 1) - 1) / n_rows
    if at_most == 1:
        return 1.0
    # Bisect for the highest count whose upper bound is within the limit.
    low = -1
    high = math.ceil(n_rows)
    while high - low > 1:
        middle = (low + high) // 2
        if clopper_pearson_upper_bound(middle, n_rows, confidence) <= at_most:
            low = middle
        else:
            high = middle
    return None if low < 0 else low / n_rows


def min_rows_for_limit(at_most: float, confidence: float) -> int:
    """Return the fewest rows that can certify a limit above zero, which they do if none of them counts against it."""
    return math.ceil(math.log1p(-confidence) / math.log1p(-max(at_most, 1e-300)))


def min_limit_for_rows(n_rows: float, confidence: float | None) -> float:
    """Return the tightest limit, to two figures, that this many independent rows can certify. On average that is 0."""
    if confidence is None:
        return 0.0
    return round_up_share(float(clopper_pearson_upper_bound(0, n_rows, confidence)))


def round_up_share(share: float) -> float:
    """Round a share up to two significant figures, so that it can be typed."""
    step = 10.0 ** (math.floor(math.log10(share or 1)) - 1)
    rounded = math.ceil(share / step - 1e-9) * step
    return min(1.0, float(f"{rounded:.2g}"))
