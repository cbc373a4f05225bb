"""95% confidence intervals for a mean over rows, which may be weighted and may come in groups."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, Ints

Interval = tuple[float, float]

Z_95 = 1.959964  # the normal quantile for a two-sided 95% interval


@dataclass(frozen=True)
class Saving:
    """How much less one rule costs than another, on the same rows. A negative saving means that it costs more."""

    mean: float  # for each case
    interval: Interval  # for `mean`
    rows: int
    cases: float  # how many cases the rows stand for

    @property
    def total(self) -> float:
        """The saving over all the cases."""
        return self.mean * self.cases

    @property
    def total_interval(self) -> Interval:
        """The confidence interval for `total`."""
        low, high = self.interval
        return low * self.cases, high * self.cases

    @property
    def is_clear(self) -> bool:
        """Whether the interval excludes zero, so that chance alone is unlikely to explain the saving or the loss."""
        low, high = self.interval
        return low > 0 or high < 0


def mean_interval(
    values: Floats,
    extremes: Interval,
    weights: Floats | None = None,
    groups: Ints | None = None,
    actual: Ints | None = None,
    folds: int = 1,
    pseudo_row_weight: float = 1.0,
) -> Interval:
    """Return a 95% confidence interval for the mean of `values` on new rows.

    A plain normal interval has no width when no mistake was seen, and is too low when costly mistakes are rare. So, as
    Agresti and Coull (1998) do for a proportion, about two pseudo-rows are added at each extreme.

    Parameters
    ----------
    values : array of shape (rows,)
    extremes : (float, float)
        The least and the greatest value that a typical row can have.
    weights : array of shape (rows,), optional
    groups : array of shape (rows,), optional
        Rows of one group count for less the more they agree, and few groups widen the interval as Student's t does.
    actual : array of shape (rows,), optional
        Each row's class. Where the classes come in groups, so will the mistakes that were not seen, and the
        pseudo-rows are made as large.
    folds : int
        How many held-out folds are pooled. Their models trained on each other's rows, so their mistakes are
        correlated. No unbiased estimate of that exists (Bengio and Grandvalet, 2004), and as an allowance the rows
        count for only as many as each model trained on.
    pseudo_row_weight : float
        The weight of a pseudo-row, relative to the mean weight of the rows.
    """
    values = np.asarray(values, dtype=float)
    pseudo_values = np.array(extremes, dtype=float)
    minimum = float(min(pseudo_values[0], values.min()))
    maximum = float(max(pseudo_values[1], values.max()))
    weights = np.ones(len(values)) if weights is None else weights / weights.mean()
    mean = float(weights @ values / len(values))

    variance_inflation = 1.0
    pseudo_row_size = 1.0
    quantile = Z_95
    if groups is not None:
        _, group_codes = np.unique(groups, return_inverse=True)
        group_sizes = np.bincount(group_codes, weights).astype(float)
        if len(group_sizes) < 2:
            return minimum, maximum
        quantile = _t_quantile(group_sizes)
        variance_inflation = design_effect(values, weights, group_codes)
        pseudo_row_size = variance_inflation
        if actual is not None:
            for label in np.unique(actual):
                class_effect = design_effect((actual == label).astype(float), weights, group_codes)
                pseudo_row_size = max(pseudo_row_size, class_effect)

    pseudo_row_size *= pseudo_row_weight
    pseudo_weight = pseudo_row_size * Z_95**2 / 2  # at each extreme
    total_weight = len(values) + 2 * pseudo_weight
    centre = (mean * len(values) + pseudo_weight * pseudo_values.sum()) / total_weight
    row_squares = variance_inflation * np.sum((weights * (values - centre)) ** 2)
    pseudo_squares = pseudo_row_size * pseudo_weight * np.sum((pseudo_values - centre) ** 2)
    half_width = quantile * np.sqrt((row_squares + pseudo_squares) * folds / max(folds - 1, 1)) / total_weight
    low, high = np.clip([centre - half_width, centre + half_width], minimum, maximum)
    return min(float(low), mean), max(float(high), mean)


def design_effect(values: Floats, weights: Floats, group_codes: Ints) -> float:
    """Return how many of these grouped rows tell as much about the mean as one independent row would (Kish, 1965).

    All three arrays have shape (rows,). The codes number two or more groups from 0.
    """
    group_sizes = np.bincount(group_codes, weights)
    if values.min() == values.max():  # nothing shows that a group's rows ever differ
        return float(group_sizes @ group_sizes / (weights @ weights))
    residuals = weights * (values - np.average(values, weights=weights))
    residuals /= np.abs(residuals).max()
    # A large group pulls the mean towards itself, which hides part of its residual.
    leverages = group_sizes / group_sizes.sum()
    clustered_variance = np.sum(np.bincount(group_codes, residuals) ** 2 / np.maximum(1 - leverages, 1e-12))
    return max(1.0, float(clustered_variance / (residuals @ residuals)))


def _t_quantile(group_sizes: Floats) -> float:
    """Return Student's 97.5% quantile for the effective number of groups, which a few large groups lower."""
    from scipy.special import stdtrit  # slow to import

    n_effective_groups = group_sizes.sum() ** 2 / (group_sizes @ group_sizes)
    return float(stdtrit(max(n_effective_groups - 1, 1), 0.975))
