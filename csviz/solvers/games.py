"""The public function that solves zero-sum games. The methods are in `csviz.runtime.zero_sum`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.costs.matrix import CostMatrix, require_cost_matrix
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.runtime.zero_sum.games import equilibrium_strategies


@dataclass(frozen=True)
class GameSolutions:
    """Both players' optimal strategies in a batch of games, and each game's value."""

    predictor: Floats  # (games, actions)
    adversary: Floats  # (games, classes)
    value: Floats  # (games,), the potentials included


def solve_games(costs: CostMatrix, potentials: ArrayLike) -> GameSolutions:
    """Find both players' best strategies in the game `costs.values[a, j] + potentials[i, j]`, for each row i.

    Parameters
    ----------
    costs : CostMatrix
        Used as given: in its own units and its own order.
    potentials : array-like of shape (games, classes)

    Returns
    -------
    GameSolutions
        `predictor` (games, actions), `adversary` (games, classes) and `value`, which includes the potentials.

    Examples
    --------
    >>> solve_games(CostMatrix([[0, 1], [3, 0]], rows="predicted"), [[0, 0]]).adversary.round(2).tolist()
    [[0.25, 0.75]]
    """
    cost_values = require_cost_matrix(costs).values
    by_class = _check_potentials(potentials, n_classes=cost_values.shape[1])

    # The normal form subtracts each column's minimum from the costs. Adding it to the potentials keeps the same game.
    scale = cost_scale(cost_values)
    with np.errstate(over="ignore"):  # a label that is infinitely far behind is simply never played
        shifted = by_class + cost_values.min(axis=0)[:, None]
        shifted = (shifted - shifted.max(axis=0)) / scale
    predictor, adversary = equilibrium_strategies(normal_form(cost_values, scale), shifted)
    value = (cost_values.T @ predictor + by_class).max(axis=0)
    return GameSolutions(predictor.T, adversary.T, value)


def _check_potentials(potentials: ArrayLike, n_classes: int) -> Floats:
    """Validate a user's potentials, (games, classes), and return them transposed to (classes, games)."""
    try:
        array = np.asarray(potentials, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"potentials must hold only numbers, in rows of equal length ({error}).") from None
    if array.ndim != 2 or array.shape[1] != n_classes:
        raise InputError(f"potentials must have shape (games, {n_classes}); got {array.shape}.")
    if not np.isfinite(array).all():
        raise InputError("potentials must be finite.")
    return np.ascontiguousarray(array.T)
