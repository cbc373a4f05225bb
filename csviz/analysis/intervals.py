"""95% intervals for a mean over trials."""

import numpy as np
from numpy.typing import ArrayLike


def half_width(values: ArrayLike, overlap: float = 0.0) -> float:
    """Half the width of Student's interval for the mean of `values`; zero if there is only one.

    Splits of one data set share training rows, so their scores agree more than independent ones would. For them,
    `overlap` is test rows over training rows, which gives Nadeau and Bengio's corrected resampled interval.
    """
    from scipy.special import stdtrit

    sample = np.asarray(values, dtype=float)
    if len(sample) < 2:
        return 0.0
    return float(stdtrit(len(sample) - 1, 0.975) * sample.std(ddof=1) * np.sqrt(1 / len(sample) + overlap))
