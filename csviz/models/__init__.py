"""Fitting the models, and the table that lists them. The fitted rules themselves are in `csviz.runtime`."""

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.runtime.kernels import use_manhattan_implementation

_CELLS_PER_CHECKPOINT = 30_000_000


def _manhattan_distances_by_scipy(landmarks: Floats, X: Floats) -> Floats:
    """Return the same as the runtime's `manhattan_distances`, (landmarks, rows), several times faster."""
    from scipy.spatial.distance import cdist  # slow to import

    X = np.ascontiguousarray(X)
    distances = np.empty((len(landmarks), len(X)))
    block_size = max(1, _CELLS_PER_CHECKPOINT // X.size)
    for start in range(0, len(landmarks), block_size):
        checkpoint()
        block = slice(start, start + block_size)
        cdist(landmarks[block], X, "cityblock", out=distances[block])
    return distances


use_manhattan_implementation(_manhattan_distances_by_scipy)
