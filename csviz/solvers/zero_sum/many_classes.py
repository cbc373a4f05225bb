"""Games with many classes, of which only a few are in play at any one point."""

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.progress import checkpoint
from csviz.solvers.zero_sum.projection import project_on_simplex
from csviz.solvers.zero_sum.simplex import ROUNDING, solve_by_simplex, tie_ranks

# With fewer classes, solving the whole game is about as quick.
_MANY_FOR_ZERO_ONE = 12
_MANY = 60
_FIRST_SIZE = 6
_BLOCK_CELLS = 150_000
_CLEAR_LEAD = 1e-9


def is_zero_one(costs: Floats) -> bool:
    """Whether every mistake costs 1, among many classes."""
    size = len(costs)
    return size >= _MANY_FOR_ZERO_ONE and costs.shape == (size, size) and np.array_equal(costs, 1 - np.eye(size))


def has_shortcut(costs: Floats) -> bool:
    """Whether `solve_many_classes` suits these costs, in normal form."""
    return costs.ndim == 2 and (costs.shape[1] >= _MANY or is_zero_one(costs))


def solve_many_classes(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """As `games.play`, for `costs` of shape (actions, classes) and potentials whose largest is zero in each game."""
    if is_zero_one(costs):
        # The predictor levels the highest potentials, and the adversary spreads evenly over those that it touched.
        predictor = project_on_simplex(potentials.copy())
        played = predictor > ROUNDING
        return predictor, played / played.sum(axis=0)
    return _solve_by_growing(costs, potentials)


def _solve_by_growing(costs: Floats, potentials: Floats) -> tuple[Floats, Floats]:
    """Solve each game among a few choices a side, and again among more while a choice left out would gain."""
    predictor, adversary = np.zeros((len(costs), potentials.shape[1])), np.zeros(potentials.shape)
    games, size = np.arange(potentials.shape[1]), _FIRST_SIZE
    label_appeal = potentials
    action_appeal = -costs @ project_on_simplex(potentials.copy())
    while len(games):
        actions, labels = _likeliest(action_appeal, size), _likeliest(label_appeal, size)
        psi = potentials[:, games]
        p, q = _solve_among(costs, psi, actions, labels)
        predictor[:, games], adversary[:, games] = p, q
        label_appeal, action_appeal = costs.T @ p + psi, -costs @ q
        unsettled = _is_rivalled(action_appeal, actions) | _is_rivalled(label_appeal, labels)
        games, label_appeal, action_appeal = games[unsettled], label_appeal[:, unsettled], action_appeal[:, unsettled]
        # What was in play stays, so that two partial answers cannot take turns.
        label_appeal[q[:, unsettled] > 0] = action_appeal[p[:, unsettled] > 0] = np.inf
        size *= 2
    return predictor, adversary


def _likeliest(appeal: Floats, count: int) -> Ints:
    """The `count` choices of most appeal in each game, in their own order: (count, games)."""
    count = min(count, len(appeal))
    return np.sort(np.argpartition(-appeal.T, count - 1, axis=1)[:, :count], axis=1).T


def _is_rivalled(appeal: Floats, included: Ints) -> Bools:
    """Whether a choice left out does as well as the best included. A tie counts, since the tie rule must see it."""
    outside = appeal.copy()
    np.put_along_axis(outside, included, -np.inf, axis=0)
    return np.asarray(outside.max(axis=0) > np.take_along_axis(appeal, included, axis=0).max(axis=0) - _CLEAR_LEAD)


def _solve_among(costs: Floats, potentials: Floats, actions: Ints, labels: Ints) -> tuple[Floats, Floats]:
    count = potentials.shape[1]
    predictor, adversary = np.zeros((len(costs), count)), np.zeros(potentials.shape)
    ranks, size = tie_ranks(costs[:, :, None])[:, 0], max(16, _BLOCK_CELLS // (len(actions) * len(labels)))
    for start in range(0, count, size):
        checkpoint()
        games = np.arange(start, min(start + size, count))
        rows, columns = actions[:, games], labels[:, games]
        predictor[rows, games], adversary[columns, games] = solve_by_simplex(
            costs[rows[:, None], columns], potentials[columns, games], ranks[rows]
        )
    return predictor, adversary
