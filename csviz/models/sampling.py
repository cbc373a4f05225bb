"""Thinning rows without losing the rare classes."""

import numpy as np

from csviz.common.arrays import Floats, Ints


def chances_of_keeping(y: Ints, most: int) -> Floats:
    """Each row's chance of being among about `most`, when the commonest classes are thinned first."""
    if len(y) <= most:
        return np.ones(len(y))
    counts = np.bincount(y)
    ordered = np.sort(counts)
    quota = np.max((most - np.cumsum(ordered) + ordered) / np.arange(len(ordered), 0, -1))
    return np.minimum(1, quota / counts[y])
