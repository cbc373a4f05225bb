"""The rule that picks one of the predictor's best strategies where there are many. It is part of the model format.

Of the strategies that are exactly best, take the one of least mean rank. That is the same as adding a vanishing
multiple of each action's rank to its costs.

Any games, solved by one simplex method that pivots all of them together.

The linear program is the predictor's: minimise t subject to `s = t - Cᵀp - ψ ≥ 0`, with p in the simplex. The
adversary's strategy is the reduced cost of s. Variables are numbered with the actions first, then the labels' slacks.
"""

import numpy as np

from csviz.common.arrays import Floats, Ints

ROUNDING = 1e-12  # in normal form, a smaller difference is a tie


def tie_ranks(costs: Floats) -> Floats:
    """From costs in normal form, (actions, classes, games), to ranks, (actions, games)."""
    return costs.mean(axis=1) + 0.01 * np.sqrt(np.arange(len(costs)) + 2)[:, None]


_LARGEST_COST = 1e4
_LEAST_PIVOT = 1e-10
_TIE_WEIGHT = 1e-16  # so small that ranks count only where the payoff ties
_LEAST_GAIN = _TIE_WEIGHT * ROUNDING


def solve_by_simplex(costs: Floats, potentials: Floats, ranks: Floats | None = None) -> tuple[Floats, Floats]:
    """`costs` are in normal form, of shape (actions, classes, games) or (actions, classes, 1).

    Where they are part of a larger game, `ranks` are the actions' tie ranks in that game.
    """
    n_actions, n_classes = costs.shape[:2]
    n_variables = n_actions + n_classes
    shrink = _LARGEST_COST / np.maximum(costs.max(axis=(0, 1)), _LARGEST_COST)  # for a row of outlandish stakes
    tableau, basic, free = _best_pure_start(costs * shrink, potentials * shrink, ranks)
    games = np.arange(len(tableau))
    primal, dual = np.zeros((2, n_variables, len(games)))
    patience, most_pivots = 3 * n_variables, 50 * n_variables
    for pivots in range(most_pivots + 1):
        slopes = tableau[:, -2, :-1]
        gains = np.where(np.abs(slopes) < ROUNDING, _TIE_WEIGHT * tableau[:, -1, :-1], slopes)
        by_bland = pivots >= patience  # Bland's rule is slow, but cannot cycle
        entering = (np.where(gains < -_LEAST_GAIN, free, n_variables) if by_bland else gains).argmin(axis=1)
        going = (gains[np.arange(len(games)), entering] < -_LEAST_GAIN) & (pivots < most_pivots)
        if not going.all():
            done = np.flatnonzero(~going)
            primal[basic[done], games[done, None]] = tableau[done, :-2, -1]
            dual[free[done], games[done, None]] = slopes[done]
            if not going.any():
                break
            tableau, basic, free, games, entering = (part[going] for part in (tableau, basic, free, games, entering))
        _pivot(tableau, basic, free, entering, by_bland)
    predictor, adversary = np.maximum(primal[:n_actions], 0), dual[n_actions:]
    adversary[adversary < ROUNDING] = 0
    return predictor / predictor.sum(axis=0), adversary / adversary.sum(axis=0)


def _best_pure_start(costs: Floats, potentials: Floats, ranks: Floats | None) -> tuple[Floats, Ints, Ints]:
    """The tableaux at the best single action, and the variables of their rows and columns.

    A row gives a basic variable as its last entry plus its other entries times the free variables. The last two rows
    are t and the tie rule's term.
    """
    n_actions, n_classes = costs.shape[:2]
    count = potentials.shape[1]
    games = np.arange(count)
    ranks = tie_ranks(costs) if ranks is None else ranks
    action = (costs + potentials).max(axis=1).argmin(axis=0)
    by_game = np.broadcast_to(costs.T, (count, n_classes, n_actions))
    ranks = np.broadcast_to(ranks.T, (count, n_actions))
    paid = by_game[games, :, action]
    payoff = paid + potentials.T
    label = payoff.argmax(axis=1)

    tableau = np.empty((count, n_classes + 2, n_actions + 1))
    tableau[:, :-2, :-1] = paid[:, :, None] - by_game
    tableau[:, :-2, -1] = -payoff
    tableau[:, -2] = -tableau[games, label]
    tableau[:, :-2] += tableau[:, -2, None].copy()
    tableau[games, :-1, action] = 1  # this column now stands for the slack of `label`
    tableau[games, label] = -1  # and this row for the share of `action`
    tableau[games, label, action], tableau[games, label, -1] = 0, 1
    tableau[:, -1, :-1], tableau[:, -1, -1] = ranks - ranks[games, action, None], 0
    basic, free = np.tile(n_actions + np.arange(n_classes), (count, 1)), np.tile(np.arange(n_actions), (count, 1))
    basic[games, label], free[games, action] = action, n_actions + label
    return tableau, basic, free


def _pivot(tableau: Floats, basic: Ints, free: Ints, entering: Ints, by_bland: bool) -> None:
    games = np.arange(len(tableau))
    column = tableau[games, :, entering]
    falls = -column[:, :-2]
    # The small allowance makes the largest pivot win among rows that reach zero together.
    room = np.maximum(tableau[:, :-2, -1], 0) + (0 if by_bland else 1e-14)
    usable = falls > _LEAST_PIVOT * np.abs(falls).max(axis=1, keepdims=True).clip(max=1e3)
    ratios = np.divide(room, falls, out=np.full_like(room, np.inf), where=usable)
    if by_bland:
        ratios = np.where(ratios <= ratios.min(axis=1, keepdims=True) + 1e-14, basic, np.inf)
    leaving = ratios.argmin(axis=1)
    pivot = column[games, leaving]
    row = tableau[games, leaving] / -pivot[:, None]
    row[games, entering] = 1 / pivot
    tableau[games, :, entering] = 0
    tableau += np.einsum("ni,nj->nij", column, row)
    tableau[games, leaving] = row
    basic[games, leaving], free[games, entering] = free[games, entering], basic[games, leaving]
