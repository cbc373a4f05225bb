"""How the Gaussian mixture decides."""

from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints


def decide(model: dict[str, Any], Z: Floats, costs: Floats) -> Ints:
    """The action of least expected cost under the posteriors. Ties go to the earlier action."""
    return np.einsum("naj,nj->na", costs, posteriors(model, Z)).argmin(axis=1)


def posteriors(model: dict[str, Any], Z: Floats) -> Floats:
    """(rows, classes). A whitener is 1/σ for each column, or the inverse Cholesky factor of a full covariance."""
    used, logs = Z[:, model["used_columns"]], []
    for log_weight, mean, whitener in zip(model["log_weights"], model["means"], model["whiteners"], strict=True):
        full = whitener.ndim == 2
        whitened = (used - mean) @ whitener.T if full else (used - mean) * whitener
        height = log_weight + np.log(np.diag(whitener) if full else whitener).sum()
        logs.append(height - (whitened**2).sum(axis=1) / 2)
    shares = np.exp(np.maximum(np.array(logs) - np.max(logs, axis=0), -200)).T
    by_class = shares @ (model["owners"][:, None] == np.arange(len(model["classes"])))
    return by_class / by_class.sum(axis=1, keepdims=True)
