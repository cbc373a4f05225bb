"""The solvers for games with many classes, of which only a few have positive probability in any one game.

Zero-one costs have a closed form. Other costs use the double oracle method (McMahan, Gordon and Blum, 2003).
"""

import numpy as np

from csviz.runtime.arrays import Bools, Floats, Ints
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.zero_sum.projection import project_on_simplex
from csviz.runtime.zero_sum.simplex import TIE_TOLERANCE, solve_by_simplex, tie_ranks

# With fewer classes than these, solving the whole game is about as quick.
_MIN_CLASSES_FOR_ZERO_ONE = 12
_MIN_CLASSES_FOR_DOUBLE_ORACLE = 60

_INITIAL_SUBGAME_SIZE = 6
_SUBGAME_BLOCK_CELLS = 150_000
_MIN_BLOCK_SUBGAMES = 16
_MIN_LEAD = 1e-9


def is_zero_one(costs: Floats) -> bool:
    """Return whether every mistake costs 1, and there are enough classes for that to be worth using."""
    n_classes = len(costs)
    if n_classes < _MIN_CLASSES_FOR_ZERO_ONE or costs.shape != (n_classes, n_classes):
        return False
    return np.array_equal(costs, 1 - np.eye(n_classes))


def has_shortcut(costs: Floats) -> bool:
    """Return whether `solve_many_classes` suits these costs, which are in normal form."""
    return costs.ndim == 2 and (costs.shape[1] >= _MIN_CLASSES_FOR_DOUBLE_ORACLE or is_zero_one(costs))


def solve_many_classes(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """Return the predictor's strategies, (actions, games), and the adversary's, (classes, games).

    `costs` has shape (actions, classes). `potentials` has shape (classes, games), and its maximum in each game is 0.
    """
    if is_zero_one(costs):
        # The predictor levels the highest potentials, and the adversary is uniform over the predictor's support.
        predictor = project_on_simplex(potentials.copy())
        support = predictor > TIE_TOLERANCE
        return predictor, support / support.sum(axis=0)
    return _double_oracle(costs, potentials)


def _double_oracle(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """Solve each game on a few actions and labels, and again on twice as many while an excluded one would gain."""
    n_games = potentials.shape[1]
    predictor = np.zeros((len(costs), n_games))
    adversary = np.zeros(potentials.shape)
    unsolved = np.arange(n_games)
    subgame_size = _INITIAL_SUBGAME_SIZE
    # A score is what a pure strategy gains for its player against the opponent's current strategy.
    label_scores = potentials
    action_scores = -costs @ project_on_simplex(potentials.copy())

    while len(unsolved):
        actions = _top_k(action_scores, subgame_size)
        labels = _top_k(label_scores, subgame_size)
        unsolved_potentials = potentials[:, unsolved]
        p, q = _solve_subgames(costs, unsolved_potentials, actions, labels)
        predictor[:, unsolved] = p
        adversary[:, unsolved] = q

        label_scores = costs.T @ p + unsolved_potentials
        action_scores = -costs @ q
        must_grow = _excludes_best_response(action_scores, actions) | _excludes_best_response(label_scores, labels)
        unsolved = unsolved[must_grow]
        label_scores = label_scores[:, must_grow]
        action_scores = action_scores[:, must_grow]
        # The current supports stay in the subgame, so that two partial answers cannot take turns.
        label_scores[q[:, must_grow] > 0] = np.inf
        action_scores[p[:, must_grow] > 0] = np.inf
        subgame_size *= 2
    return predictor, adversary


def _top_k(scores: Floats, k: int) -> Ints:
    """Return the indices, (k, games), of the k highest scores in each game, in increasing order of index."""
    k = min(k, len(scores))
    highest = np.argpartition(-scores.T, k - 1, axis=1)[:, :k]
    return np.sort(highest, axis=1).T


def _excludes_best_response(scores: Floats, included: Ints) -> Bools:
    """Return for each game whether an excluded choice scores as well as the best of the `included`, (k, games).

    A tie counts, since the tie rule must see it.
    """
    best_included = np.take_along_axis(scores, included, axis=0).max(axis=0)
    excluded_scores = scores.copy()
    np.put_along_axis(excluded_scores, included, -np.inf, axis=0)
    return np.asarray(excluded_scores.max(axis=0) > best_included - _MIN_LEAD)


def _solve_subgames(costs: Floats, potentials: Floats, actions: Ints, labels: Ints) -> tuple[Floats, Floats]:
    """Solve each game on its own `actions` and `labels`, both (k, games), and return strategies of full length."""
    n_games = potentials.shape[1]
    predictor = np.zeros((len(costs), n_games))
    adversary = np.zeros(potentials.shape)
    ranks = tie_ranks(costs[:, :, None])[:, 0]
    block_size = max(_MIN_BLOCK_SUBGAMES, _SUBGAME_BLOCK_CELLS // (len(actions) * len(labels)))
    for start in range(0, n_games, block_size):
        checkpoint()
        games = np.arange(start, min(start + block_size, n_games))
        rows = actions[:, games]
        columns = labels[:, games]
        p, q = solve_by_simplex(costs[rows[:, None], columns], potentials[columns, games], ranks[rows])
        predictor[rows, games] = p
        adversary[columns, games] = q
    return predictor, adversary
