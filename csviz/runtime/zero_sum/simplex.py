"""The general solver for games: a simplex method that pivots the tableaux of all the games together.

The linear program is the predictor's: minimise t subject to `s = t - Cᵀp - ψ ≥ 0`, where p is a probability vector.
The adversary's strategy is the dual solution, which is the reduced cost of the slacks s. Variables are numbered with
the actions first, then the labels' slacks. See Chvátal, Linear Programming (1983), chapters 2, 3 and 15.

The tie rule, which is part of the model format, is also defined here. Where the predictor has many optimal strategies,
every solver takes the one with the least mean `tie_ranks`. That is the same as adding a vanishing multiple of each
action's rank to its costs.
"""

import numpy as np

from csviz.runtime.arrays import Floats, Ints

TIE_TOLERANCE = 1e-12  # in normal form, a smaller difference is a tie

MAX_GAME_COST = 1e4  # a game with larger costs is scaled down to this
MIN_RELATIVE_PIVOT = 1e-10
RATIO_TOLERANCE = 1e-14
RANK_WEIGHT = 1e-16  # so small that ranks count only where the payoff ties
MIN_IMPROVEMENT = RANK_WEIGHT * TIE_TOLERANCE

# A tableau has one row for each basic variable, and then these two.
_OBJECTIVE_ROW = -2
_RANK_ROW = -1


def tie_ranks(costs: Floats) -> Floats:
    """Return the ranks that break ties, (actions, games), for costs in normal form, (actions, classes, games)."""
    return costs.mean(axis=1) + 0.01 * np.sqrt(np.arange(len(costs)) + 2)[:, None]


def solve_by_simplex(costs: Floats, potentials: Floats, ranks: Floats | None = None) -> tuple[Floats, Floats]:
    """Return the predictor's strategies, (actions, games), and the adversary's, (classes, games).

    Parameters
    ----------
    costs : array of shape (actions, classes, games) or (actions, classes, 1)
        In normal form.
    potentials : array of shape (classes, games)
    ranks : array of shape (actions, games), optional
        Where the games are parts of larger ones, the actions' tie ranks in those.
    """
    n_actions, n_classes = costs.shape[:2]
    n_variables = n_actions + n_classes
    scale = MAX_GAME_COST / np.maximum(costs.max(axis=(0, 1)), MAX_GAME_COST)
    tableau, basic, nonbasic = _initial_tableaux(costs * scale, potentials * scale, ranks)
    unsolved = np.arange(len(tableau))
    primal = np.zeros((n_variables, len(unsolved)))
    dual = np.zeros((n_variables, len(unsolved)))

    max_pivots = 50 * n_variables
    for n_pivots in range(max_pivots + 1):
        reduced_costs = tableau[:, _OBJECTIVE_ROW, :-1]
        is_tie = np.abs(reduced_costs) < TIE_TOLERANCE
        slopes = np.where(is_tie, RANK_WEIGHT * tableau[:, _RANK_ROW, :-1], reduced_costs)

        # Dantzig's rule takes the steepest column. Bland's rule takes the lowest variable: slow, but it cannot cycle.
        use_bland = n_pivots >= 3 * n_variables
        if use_bland:
            entering = np.where(slopes < -MIN_IMPROVEMENT, nonbasic, n_variables).argmin(axis=1)
        else:
            entering = slopes.argmin(axis=1)
        can_improve = slopes[np.arange(len(unsolved)), entering] < -MIN_IMPROVEMENT
        continues = can_improve & (n_pivots < max_pivots)

        if not continues.all():
            done = np.flatnonzero(~continues)
            primal[basic[done], unsolved[done, None]] = tableau[done, :_OBJECTIVE_ROW, -1]
            dual[nonbasic[done], unsolved[done, None]] = reduced_costs[done]
            if not continues.any():
                break
            tableau = tableau[continues]
            basic = basic[continues]
            nonbasic = nonbasic[continues]
            unsolved = unsolved[continues]
            entering = entering[continues]
        _pivot(tableau, basic, nonbasic, entering, use_bland)

    predictor = np.maximum(primal[:n_actions], 0)
    adversary = dual[n_actions:]
    adversary[adversary < TIE_TOLERANCE] = 0
    return predictor / predictor.sum(axis=0), adversary / adversary.sum(axis=0)


def _initial_tableaux(costs: Floats, potentials: Floats, ranks: Floats | None) -> tuple[Floats, Ints, Ints]:
    """Build each game's tableau at the predictor's best pure strategy.

    Returns
    -------
    tableau : array of shape (games, classes + 2, actions + 1)
        A row gives a basic variable as its last entry plus its other entries times the nonbasic variables. The last
        two rows give t and the mean rank in the same way.
    basic : array of shape (games, classes)
        The variable of each row.
    nonbasic : array of shape (games, actions)
        The variable of each column.
    """
    n_actions, n_classes = costs.shape[:2]
    n_games = potentials.shape[1]
    games = np.arange(n_games)
    if ranks is None:
        ranks = tie_ranks(costs)
    ranks = np.broadcast_to(ranks.T, (n_games, n_actions))
    costs_by_game = np.broadcast_to(costs.T, (n_games, n_classes, n_actions))

    # The action whose worst payoff is least, and the label that gives it that payoff.
    action = (costs + potentials).max(axis=1).argmin(axis=0)
    costs_of_action = costs_by_game[games, :, action]
    payoff = costs_of_action + potentials.T
    label = payoff.argmax(axis=1)

    # Substitute p[action] = 1 - the other probabilities into each slack, and then t from the slack of `label`.
    tableau = np.empty((n_games, n_classes + 2, n_actions + 1))
    slack_rows = tableau[:, :_OBJECTIVE_ROW]
    slack_rows[:, :, :-1] = costs_of_action[:, :, None] - costs_by_game
    slack_rows[:, :, -1] = -payoff
    tableau[:, _OBJECTIVE_ROW] = -tableau[games, label]
    slack_rows += tableau[:, _OBJECTIVE_ROW, None].copy()

    # The column of `action` now stands for the slack of `label`, and the row of `label` for p[action].
    tableau[games, :_RANK_ROW, action] = 1
    tableau[games, label] = -1
    tableau[games, label, action] = 0
    tableau[games, label, -1] = 1
    tableau[:, _RANK_ROW, :-1] = ranks - ranks[games, action, None]
    tableau[:, _RANK_ROW, -1] = 0

    basic = np.tile(n_actions + np.arange(n_classes), (n_games, 1))
    basic[games, label] = action
    nonbasic = np.tile(np.arange(n_actions), (n_games, 1))
    nonbasic[games, action] = n_actions + label
    return tableau, basic, nonbasic


def _pivot(tableau: Floats, basic: Ints, nonbasic: Ints, entering: Ints, use_bland: bool) -> None:
    """Bring each game's `entering` column into the basis, in place. The ratio test picks the row that leaves."""
    games = np.arange(len(tableau))
    column = tableau[games, :, entering]

    decrease_rates = -column[:, :_OBJECTIVE_ROW]
    # The small allowance makes the largest pivot win among rows that reach zero together.
    allowance = 0 if use_bland else RATIO_TOLERANCE
    values = np.maximum(tableau[:, :_OBJECTIVE_ROW, -1], 0) + allowance
    largest_rate = np.abs(decrease_rates).max(axis=1, keepdims=True).clip(max=1e3)
    is_usable = decrease_rates > MIN_RELATIVE_PIVOT * largest_rate
    ratios = np.divide(values, decrease_rates, out=np.full_like(values, np.inf), where=is_usable)
    if use_bland:
        is_least = ratios <= ratios.min(axis=1, keepdims=True) + RATIO_TOLERANCE
        leaving = np.where(is_least, basic, np.inf).argmin(axis=1)
    else:
        leaving = ratios.argmin(axis=1)

    # Solve the leaving row for the entering variable, and substitute that into the other rows.
    pivot = column[games, leaving]
    row = tableau[games, leaving] / -pivot[:, None]
    row[games, entering] = 1 / pivot
    tableau[games, :, entering] = 0
    tableau += np.einsum("ni,nj->nij", column, row)
    tableau[games, leaving] = row

    leaving_variable = basic[games, leaving]
    basic[games, leaving] = nonbasic[games, entering]
    nonbasic[games, entering] = leaving_variable
