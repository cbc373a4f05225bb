"""The cheapest way to give each row one column, where each column has room for only so many rows.

Both steps keep every row at its cheapest column under some price for each, with a price only on columns that are full.
So the answer is exact as soon as none is overfull.
"""

import heapq
from itertools import pairwise, permutations

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint

_STEPS = 2.0**50  # costs become whole numbers, so that rounding cannot make a cycle look profitable
_SWEEPS = 30


def assign(costs: Floats, room: Ints) -> Ints:
    """Each row's column. `room` must sum to at least the rows."""
    costs = costs - costs.min(axis=1, keepdims=True)
    whole = np.rint(costs / (costs.max() or 1) * _STEPS).astype(np.int64)
    chosen = whole.argmin(axis=1)
    _raise_prices(whole, room, chosen)
    _move_along_paths(whole, room, chosen)
    return chosen


def _raise_prices(costs: Ints, room: Ints, chosen: Ints) -> None:
    """Price the spare rows out of each overfull column in turn. With one such column, that is the whole answer."""
    prices = np.zeros(len(room), np.int64)
    for column in list(range(len(room))) * _SWEEPS:
        rows = np.flatnonzero(chosen == column)
        if len(rows) > room[column]:
            checkpoint()
            others = np.delete(np.arange(len(room)), column)
            elsewhere = costs[rows][:, others] + prices[others]
            gains = elsewhere.min(axis=1) - costs[rows, column]
            leaving = np.argsort(-gains, kind="stable")[room[column] :]
            prices[column] = gains[leaving[0]]
            chosen[rows[leaving]] = others[elsewhere[leaving].argmin(axis=1)]


def _move_along_paths(costs: Ints, room: Ints, chosen: Ints) -> None:
    """Pass each row that is still spare down the cheapest chain of moves that ends in a column with room."""
    spare = np.bincount(chosen, minlength=len(room)) - room
    if not (total := int(spare.clip(0).sum())):
        return
    moves: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for start, end in permutations(range(len(room)), 2):
        rows = np.flatnonzero(chosen == start)
        rises = costs[rows, end] - costs[rows, start]
        cheapest = np.argsort(rises)[:total]  # no more than these can leave; a sorted list is a heap
        moves[start, end] = list(zip(rises[cheapest].tolist(), rows[cheapest].tolist(), strict=True))
    for source in np.repeat(np.arange(len(room)), spare.clip(0)).tolist():
        checkpoint()
        for (start, _), heap in moves.items():
            while heap and chosen[heap[0][1]] != start:
                heapq.heappop(heap)
        paths = _shortest_paths({pair: heap[0][0] for pair, heap in moves.items() if heap}, source)
        _, path = min(found for end, found in paths.items() if spare[end] < 0)
        for row, end in [(moves[pair][0][1], pair[1]) for pair in pairwise(path)]:
            chosen[row], prices = end, costs[row].tolist()
            for other, price in enumerate(prices):
                if other != end:
                    heapq.heappush(moves[end, other], (price - prices[end], row))
        spare[path[-1]] += 1


def _shortest_paths(lengths: dict[tuple[int, int], int], source: int) -> dict[int, tuple[int, tuple[int, ...]]]:
    """By Bellman and Ford: the length and the stops of the path to each end. Single steps may be negative."""
    paths: dict[int, tuple[int, tuple[int, ...]]] = {source: (0, (source,))}
    improved = True
    while improved:
        improved = False
        for (start, end), length in lengths.items():
            if start in paths and (end not in paths or paths[start][0] + length < paths[end][0]):
                paths[end], improved = (paths[start][0] + length, (*paths[start][1], end)), True
    return paths
