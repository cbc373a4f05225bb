"""How the adversarial classifier decides."""

from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.solvers.simplex import solve_by_simplex


def decide(model: dict[str, Any], Z: Floats, costs: Floats) -> Ints:
    """Solve each row's game, and take the action that the predictor plays most. Ties go to the earlier action."""
    stakes = np.ones((len(Z), 1))
    if model["stakes"] is not None:
        deviations = costs.reshape(len(Z), -1) - model["stakes"]["centre"]
        stakes = np.hstack([stakes, deviations @ model["stakes"]["directions"].T])
    potentials = ((model["weights"] @ expanded(model, Z).T) * stakes.T).sum(axis=1)
    # A label further behind than the largest cost is never played, so its exact potential does not matter.
    potentials = np.maximum(potentials - potentials.max(axis=0), -1 - 2 * costs.max(axis=(1, 2)))
    predictor, _ = solve_by_simplex(np.moveaxis(costs, 0, -1), potentials)
    return (predictor >= predictor.max(axis=0) - 1e-9).argmax(axis=0)


def expanded(model: dict[str, Any], Z: Floats) -> Floats:
    """The features of each scaled row."""
    kind, ones = model["expansion"], np.ones((len(Z), 1))
    if kind == "precomputed":
        return Z
    if kind == "linear":
        return np.hstack([ones, Z])
    if kind == "quadratic":
        return np.hstack([ones, Z, *(Z[:, [first]] * Z[:, first:] for first in range(Z.shape[1]))])
    power = 2 if kind == "rbf" else 1
    distances = np.column_stack([(np.abs(Z - landmark) ** power).sum(axis=1) for landmark in model["landmarks"]])
    return np.hstack([ones, np.exp(np.maximum(-model["gamma"] * distances, -60))])
