"""95% intervals for a mean over rows, which may come in groups."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints

Interval = tuple[float, float]

_Z = 1.959964  # two-sided 95%


@dataclass(frozen=True)
class Saving:
    """What one rule costs less than another, on the same rows. Below zero, it costs more."""

    mean: float  # a row
    interval: Interval
    rows: int
    cases: float  # how many cases the rows stand for

    @property
    def total(self) -> float:
        return self.mean * self.cases

    @property
    def total_interval(self) -> Interval:
        return self.interval[0] * self.cases, self.interval[1] * self.cases

    @property
    def is_clear(self) -> bool:
        """Whether chance alone is unlikely to explain it, whichever way it goes."""
        return self.interval[0] > 0 or self.interval[1] < 0


def mean_interval(
    values: Floats,
    extremes: Interval,
    weights: Floats | None = None,
    groups: Ints | None = None,
    actual: Ints | None = None,
    folds: int = 1,
) -> Interval:
    """For the mean of `values` on new rows. `extremes` are the least and the most that a typical row can have.

    A plain normal interval has no width when no mistake was seen, and is too low when dear mistakes are rare. So, as
    Agresti and Coull do for a proportion, about two rows are added at each extreme.

    Rows of one group count for less the more they agree, and few groups widen it as Student's t does. Where the
    `actual` classes come in groups, so will the mistakes that were not seen, and the added rows are as large.

    Pooled `folds` trained on each other's rows, so their mistakes go together. No unbiased estimate of that exists
    (Bengio and Grandvalet, 2004), and as an allowance the rows count for only as many as each model trained on.
    """
    values, ends = np.asarray(values, dtype=float), np.array(extremes, dtype=float)
    least, most = float(min(ends[0], values.min())), float(max(ends[1], values.max()))
    weights = np.ones(len(values)) if weights is None else weights / weights.mean()
    mean, inflation, added_size, quantile = float(weights @ values / len(values)), 1.0, 1.0, _Z
    if groups is not None:
        from scipy.special import stdtrit

        places = np.unique(groups, return_inverse=True)[1]
        sizes = np.bincount(places, weights)
        if len(sizes) < 2:
            return least, most
        inflation = design_effect(values, weights, places)
        classes = () if actual is None else np.unique(actual)
        added_size = max([inflation, *(design_effect(1.0 * (actual == one), weights, places) for one in classes)])
        quantile = stdtrit(max(sizes.sum() ** 2 / (sizes @ sizes) - 1, 1), 0.975)  # large groups leave fewer that count
    added = added_size * _Z**2 / 2
    count = len(values) + 2 * added
    centre = (mean * len(values) + added * ends.sum()) / count
    squares = inflation * np.sum((weights * (values - centre)) ** 2) + added_size * added * np.sum((ends - centre) ** 2)
    half = quantile * np.sqrt(squares * folds / max(folds - 1, 1)) / count
    low, high = np.clip([centre - half, centre + half], least, most)
    return min(float(low), mean), max(float(high), mean)


def design_effect(values: Floats, weights: Floats, places: Ints) -> float:
    """How many rows tell as much as one independent row would. `places` number two or more groups from 0."""
    sizes = np.bincount(places, weights)
    if values.min() == values.max():
        return float(sizes @ sizes / (weights @ weights))  # nothing shows that a group's rows ever differ
    residuals = weights * (values - np.average(values, weights=weights))
    residuals /= np.abs(residuals).max()
    # A large group pulls the mean towards itself, which hides part of its residual.
    between = np.sum(np.bincount(places, residuals) ** 2 / np.maximum(1 - sizes / sizes.sum(), 1e-12))
    return max(1.0, float(between / (residuals @ residuals)))
