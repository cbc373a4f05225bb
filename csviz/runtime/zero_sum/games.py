"""Solving many small zero-sum games at once.

Each row of data has one game, with payoff `costs[a, j] + potentials[j]` (Asif et al., 2015). The predictor mixes the
actions a to lower the payoff, and the adversary mixes the labels j to raise it. In formulas, C is the cost matrix, ψ
the potentials, p the predictor's strategy and q the adversary's.

Except in the public `solve_games`, the games lie along the last axis, so that each pass over them is contiguous.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.costs.matrix import CostMatrix, require_cost_matrix
from csviz.costs.normal_form import cost_scale, normal_form
from csviz.runtime.zero_sum.many_classes import has_shortcut, solve_many_classes
from csviz.runtime.zero_sum.simplex import solve_by_simplex
from csviz.runtime.zero_sum.vertex_table import vertex_table

_BLOCK_CELLS = 150_000  # keeps a block's working arrays in the processor's cache
_MIN_BLOCK_GAMES = 64
_PROBABILITY_TOLERANCE = 1e-9  # probabilities that are closer than this count as equal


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


def equilibrium_strategies(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """Solve every game by the fastest method that suits the costs. All methods give the predictor the same strategy.

    Parameters
    ----------
    costs : array of shape (actions, classes) or (actions, classes, games)
        In normal form.
    potentials : array of shape (classes, games)

    Returns
    -------
    predictor : array of shape (actions, games)
    adversary : array of shape (classes, games)
    """
    n_actions, n_classes = costs.shape[:2]
    n_games = potentials.shape[1]
    table = vertex_table(costs) if costs.ndim == 2 else None
    has_many_classes = has_shortcut(costs)
    if has_many_classes:
        cells_per_game = n_classes
    elif table:
        cells_per_game = table.cells_per_game
    else:
        cells_per_game = (n_actions + 1) * (n_classes + 2)  # a simplex tableau
    block_size = max(_MIN_BLOCK_GAMES, _BLOCK_CELLS // cells_per_game)

    predictor = np.empty((n_actions, n_games))
    adversary = np.empty((n_classes, n_games))
    for start in range(0, n_games, block_size):
        checkpoint()
        block = slice(start, start + block_size)
        block_costs = costs[:, :, None] if costs.ndim == 2 else costs[:, :, block]
        block_potentials = _clip_potentials(potentials[:, block], block_costs)
        if has_many_classes:
            strategies = solve_many_classes(costs, block_potentials)
        elif table:
            strategies = table.solve(block_potentials)
        else:
            strategies = solve_by_simplex(block_costs, block_potentials)
        predictor[:, block], adversary[:, block] = strategies
    return predictor, adversary


def exported_equilibrium_strategies(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """Return the predictor's strategies, (actions, games), and the adversary's, (classes, games)."""
    costs = costs[:, :, None] if costs.ndim == 2 else costs
    return solve_by_simplex(costs, _clip_potentials(potentials, costs))


def _clip_potentials(potentials: Floats, costs: Floats) -> Floats:
    """Shift each game's potentials, (classes, games), so that the largest is zero, and clip the very low ones.

    A label further behind than the largest cost is never played, so its exact potential does not matter.
    """
    floor = -1 - 2 * costs.max(axis=(0, 1))
    return np.maximum(potentials - potentials.max(axis=0), floor)


def leading_actions(predictor: Floats) -> Ints:
    """Return the most probable action in each strategy, (actions, games). A tie up to rounding goes to the earlier."""
    n_games = predictor.shape[1]
    threshold = predictor.max(axis=0) - _PROBABILITY_TOLERANCE
    # The decision is the number of actions that come before the first one to reach the threshold.
    decisions = np.zeros(n_games, dtype=np.intp)
    undecided = np.ones(n_games, dtype=bool)
    for probabilities in predictor[:-1]:
        undecided &= probabilities < threshold
        decisions += undecided
    return decisions


def action_costs(costs: Floats, adversary: Floats) -> Floats:
    """Return `Cq`, each action's expected cost against the adversary's strategy, of shape (actions, games)."""
    if costs.ndim == 2:
        return costs @ adversary
    return np.einsum("ajn,jn->an", costs, adversary)


def label_costs(costs: Floats, predictor: Floats) -> Floats:
    """Return `Cᵀp`, the expected cost of the predictor's strategy under each label, of shape (classes, games)."""
    if costs.ndim == 2:
        return costs.T @ predictor
    return np.einsum("ajn,an->jn", costs, predictor)
