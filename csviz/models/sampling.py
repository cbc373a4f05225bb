"""Subsampling rows without losing the rare classes."""

import numpy as np

from csviz.common.arrays import Floats, Ints


def chances_of_keeping(y: Ints, max_rows: int) -> Floats:
    """Return each row's probability, (n_rows,), of being in a sample of about `max_rows`.

    Every class has the same quota. One with fewer rows keeps them all, so the commonest classes are thinned first.
    """
    if len(y) <= max_rows:
        return np.ones(len(y))
    counts = np.bincount(y)
    sorted_counts = np.sort(counts)
    rows_in_rarer_classes = np.cumsum(sorted_counts) - sorted_counts
    n_classes_left = np.arange(len(sorted_counts), 0, -1)
    quota = np.max((max_rows - rows_in_rarer_classes) / n_classes_left)
    return np.minimum(1, quota / counts[y])
