"""Values so far from the rest of their column that they may be mistyped. Scaling clips them, and the reader says so."""

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample

_FAR = 30  # times the distance from the median that most values stay within


def near(columns: Floats) -> Bools:
    """Which values are not far. Values equal to the median are no measure of spread, so a rare flag is not far."""
    count = columns.shape[1]
    distances = np.abs(columns - np.sort(columns, axis=1)[:, [count // 2]])
    differing = np.count_nonzero(distances, axis=1)
    set_aside = np.where(differing < 4, 0, np.maximum(1, differing // 20))
    usual = np.sort(distances, axis=1)[np.arange(len(columns)), count - 1 - set_aside]
    return distances <= _FAR * usual[:, None]


def far_row(values: Floats) -> int | None:
    """The row of the largest far value, judged on a sample and the two extremes. NaN is passed over."""
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    extremes = {known.max(), known.min()}
    sample = known[spread_sample(len(known), 5000)]
    sample = np.append(sample, [value for value in extremes if value not in sample])
    far = sample[~near(sample[None])[0]]
    return int(np.argmax(values == far[np.abs(far).argmax()])) if len(far) else None
