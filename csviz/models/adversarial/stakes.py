"""Finding the principal components of costs that differ by row."""

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.runtime.rules.game import Stakes

_MAX_COMPONENTS = 4
_MAX_SAMPLE_CELLS = 2_000_000


def fit_stakes(costs: Floats, weights: Floats) -> Stakes:
    """Fit `Stakes` to costs of shape (rows, actions, classes), with a weight for each row."""
    cells = costs.reshape(len(costs), -1)
    centre = np.average(cells, axis=0, weights=weights)
    sample = spread_sample(len(cells), _MAX_SAMPLE_CELLS // cells.shape[1])
    deviations = (cells[sample] - centre) * np.sqrt(weights[sample] / weights[sample].sum())[:, None]
    _, singular_values, directions = np.linalg.svd(deviations, full_matrices=False)
    is_significant = singular_values > 1e-6 * max(singular_values[0], 1e-3)
    return Stakes(centre, directions[is_significant][:_MAX_COMPONENTS])
