"""Outliers: values so far from the rest of their column that they may be mistyped.

Scaling clips them, and the reader writes a note about them.
"""

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample

_MAX_DISTANCE_RATIO = 30  # to the distance from the median that most values stay within
_MIN_VALUES_TO_TRIM = 4
_TRIM_ONE_IN = 20
_MAX_SAMPLE_SIZE = 5000


def inlier_mask(columns: Floats) -> Bools:
    """Return which values are not outliers. `columns` and the result have shape (n_columns, n_rows).

    A column's spread is its greatest distance from the median, after trimming the farthest twentieth of the values.
    Values equal to the median do not count towards that twentieth, so a rare flag is not an outlier.
    """
    n_columns, n_rows = columns.shape
    medians = np.sort(columns, axis=1)[:, [n_rows // 2]]
    distances = np.abs(columns - medians)
    n_off_median = np.count_nonzero(distances, axis=1)
    n_trimmed = np.where(n_off_median < _MIN_VALUES_TO_TRIM, 0, np.maximum(1, n_off_median // _TRIM_ONE_IN))
    spreads = np.sort(distances, axis=1)[np.arange(n_columns), n_rows - 1 - n_trimmed]
    return distances <= _MAX_DISTANCE_RATIO * spreads[:, None]


def largest_outlier_row(values: Floats) -> int | None:
    """Return the row of the largest outlier in `values`, shape (n_rows,), or None if there is none.

    It is judged on a sample and the two extremes. NaN is ignored.
    """
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    extremes = {known.max(), known.min()}
    sample = known[spread_sample(len(known), _MAX_SAMPLE_SIZE)]
    sample = np.append(sample, [value for value in extremes if value not in sample])
    outliers = sample[~inlier_mask(sample[None])[0]]
    if not len(outliers):
        return None
    largest = outliers[np.abs(outliers).argmax()]
    return int(np.argmax(values == largest))
