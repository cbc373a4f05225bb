"""Solving many small zero-sum games at once.

The payoff is `costs[a, j] + potentials[j]`. The predictor mixes actions a to lower it, and the adversary mixes
labels j to raise it. Inside this package the games lie along the last axis, so that each pass over them is contiguous.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.costs.matrix import CostMatrix, require_cost_matrix
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.solvers.zero_sum.many_classes import has_shortcut, solve_many_classes
from csviz.solvers.zero_sum.simplex import solve_by_simplex
from csviz.solvers.zero_sum.vertex_table import vertex_table

_BLOCK_CELLS = 150_000  # keeps a block's working arrays in the processor's cache
_EQUAL_SHARES = 1e-9


@dataclass(frozen=True)
class GameSolutions:
    predictor: Floats  # (games, actions)
    adversary: Floats  # (games, classes)
    value: Floats  # (games,), the potentials included


def solve_games(costs: CostMatrix, potentials: ArrayLike) -> GameSolutions:
    """Both players' best strategies in the game `costs.values[a, j] + potentials[i, j]`, for each row i.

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
    values = require_cost_matrix(costs).values
    try:
        psi = np.asarray(potentials, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"potentials must hold only numbers, in rows of equal length ({error}).") from None
    if psi.ndim != 2 or psi.shape[1] != values.shape[1]:
        raise InputError(f"potentials must have shape (games, {values.shape[1]}); got {psi.shape}.")
    if not np.isfinite(psi).all():
        raise InputError("potentials must be finite.")
    psi = np.ascontiguousarray(psi.T)
    scale = cost_scale(values)
    with np.errstate(over="ignore"):  # a label that is infinitely far behind is simply never played
        shifted = psi + values.min(axis=0)[:, None]
        shifted = (shifted - shifted.max(axis=0)) / scale
    predictor, adversary = equilibrium_strategies(normal_form(values, scale), shifted)
    return GameSolutions(predictor.T, adversary.T, (values.T @ predictor + psi).max(axis=0))


def equilibrium_strategies(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """The strategies, of shapes (actions, games) and (classes, games).

    `costs` are in normal form, (actions, classes) or (actions, classes, games). `potentials` are (classes, games).
    """
    n_actions, n_classes = costs.shape[:2]
    count = potentials.shape[1]
    predictor, adversary = np.empty((n_actions, count)), np.empty((n_classes, count))
    table = vertex_table(costs) if costs.ndim == 2 else None
    many = has_shortcut(costs)
    cells_a_game = n_classes if many else table.cells_a_game if table else (n_actions + 1) * (n_classes + 2)
    size = max(64, _BLOCK_CELLS // cells_a_game)
    for start in range(0, count, size):
        checkpoint()
        block = slice(start, start + size)
        block_costs = costs[:, :, None] if costs.ndim == 2 else costs[:, :, block]
        psi = _within_reach(potentials[:, block], block_costs)
        predictor[:, block], adversary[:, block] = (
            solve_many_classes(costs, psi)
            if many
            else table.solve(psi)
            if table
            else solve_by_simplex(block_costs, psi)
        )
    return predictor, adversary


def exported_equilibrium_strategies(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """The predictor's and the adversary's strategies in each game."""
    costs = costs[:, :, None] if costs.ndim == 2 else costs
    return solve_by_simplex(costs, _within_reach(potentials, costs))


def _within_reach(potentials: Floats, costs: Floats) -> Floats:
    """A label further behind than the largest cost is never played, so its exact potential does not matter."""
    return np.maximum(potentials - potentials.max(axis=0), -1 - 2 * costs.max(axis=(0, 1)))


def leading_actions(predictor: Floats) -> Ints:
    """The action with the largest share in each game. Shares that differ only by rounding go to the earlier one."""
    decisions = np.zeros(predictor.shape[1], dtype=np.intp)
    threshold = predictor.max(axis=0) - _EQUAL_SHARES
    undecided = np.ones(predictor.shape[1], dtype=bool)
    for shares in predictor[:-1]:
        undecided &= shares < threshold
        decisions += undecided
    return decisions


def action_costs(costs: Floats, adversary: Floats) -> Floats:
    """`Cq`: each action's cost against the adversary's strategy, of shape (actions, games)."""
    return costs @ adversary if costs.ndim == 2 else np.einsum("ajn,jn->an", costs, adversary)


def label_costs(costs: Floats, predictor: Floats) -> Floats:
    """`Cᵀp`: the cost of the predictor's strategy under each label, of shape (classes, games)."""
    return costs.T @ predictor if costs.ndim == 2 else np.einsum("ajn,an->jn", costs, predictor)
