"""Rows that are the same in every feature."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.dataset import Dataset


def row_keys(columns: Iterable[Floats], count: int) -> NDArray[np.uint64]:
    """A 64-bit digest of each of `count` rows. A missing cell equals another."""
    keys = np.zeros(count, dtype=np.uint64)
    for values in columns:
        checkpoint()
        keys ^= np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        for factor in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
            keys ^= keys >> np.uint64(31)
            keys *= np.uint64(factor)
    return keys


def first_copies(data: Dataset) -> Ints:
    """For each row, the first row with the same features: itself, if it repeats none."""
    keys = row_keys((column.values for column in data.feature_columns), len(data))
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    return firsts[places]
