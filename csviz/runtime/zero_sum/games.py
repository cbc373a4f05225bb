"""Solving many small zero-sum games at once.

Each row of data has one game, with payoff `costs[a, j] + potentials[j]` (Asif et al., 2015). The predictor mixes the
actions a to lower the payoff, and the adversary mixes the labels j to raise it. In formulas, C is the cost matrix, ψ
the potentials, p the predictor's strategy and q the adversary's.

The games lie along the last axis, so that each pass over them is contiguous.
"""

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.decisions import Response, regrets
from csviz.runtime.zero_sum.many_classes import has_shortcut, solve_many_classes
from csviz.runtime.zero_sum.simplex import solve_by_simplex
from csviz.runtime.zero_sum.vertex_table import vertex_table

_GAME_BLOCK_CELLS = 150_000  # keeps a block's working arrays in the processor's cache
_MIN_BLOCK_GAMES = 64
PROBABILITY_TOLERANCE = 1e-9  # probabilities that are closer than this count as equal


def play_games(potentials: Floats, costs: Floats, cost_scale: float) -> Response:
    """Solve each row's game, and choose the action that the predictor plays most.

    `potentials` has shape (classes, rows), and is in normal-form units. `costs` are as a rule's `decide` takes them.
    """
    predictor, adversary = equilibrium_strategies(rows_last(regrets(costs) / cost_scale), potentials)
    return Response(
        decisions=leading_actions(predictor),
        preference=predictor.T,
        belief=adversary.T,
        risk=action_costs(rows_last(costs), adversary).T,
        potentials=cost_scale * potentials.T,
    )


def rows_last(costs: Floats) -> Floats:
    """Return costs of shape (rows, actions, classes) as (actions, classes, rows). Shared costs stay as they are."""
    if costs.ndim == 2:
        return costs
    return np.ascontiguousarray(np.moveaxis(costs, 0, -1))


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
    block_size = max(_MIN_BLOCK_GAMES, _GAME_BLOCK_CELLS // cells_per_game)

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


def _clip_potentials(potentials: Floats, costs: Floats) -> Floats:
    """Shift each game's potentials, (classes, games), so that the largest is zero, and clip the very low ones.

    A label further behind than the largest cost is never played, so its exact potential does not matter.
    """
    floor = -1 - 2 * costs.max(axis=(0, 1))
    return np.maximum(potentials - potentials.max(axis=0), floor)


def leading_actions(predictor: Floats) -> Ints:
    """Return the most probable action in each strategy, (actions, games). A tie up to rounding goes to the earlier."""
    n_games = predictor.shape[1]
    threshold = predictor.max(axis=0) - PROBABILITY_TOLERANCE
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
