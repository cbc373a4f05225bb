"""The transportation problem: the cheapest way to assign each row to one column, where each column has a capacity.

An auction (Bertsekas, 1988) does most of the work, and successive shortest paths finish it. Both keep every row at its
cheapest column under some price for each column, with a price only on columns that are full. So the assignment is
optimal as soon as no column is overfull.
"""

import heapq
from itertools import pairwise, permutations

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint

_INTEGER_SCALE = 2.0**50  # costs become integers, so that rounding cannot make a cycle look profitable
_SWEEPS = 30  # of the auction, over all the columns

_Edge = tuple[int, int]  # from one column to another
_Path = tuple[int, tuple[int, ...]]  # its length, and the columns along it


def assign(costs: Floats, capacities: Ints) -> Ints:
    """Return each row's column, for `costs` of shape (rows, columns). The `capacities` must have room for all rows."""
    costs = costs - costs.min(axis=1, keepdims=True)
    largest = costs.max() if costs.any() else 1
    integer_costs = np.rint(costs / largest * _INTEGER_SCALE).astype(np.int64)
    assignment = integer_costs.argmin(axis=1)
    _auction(integer_costs, capacities, assignment)
    _successive_shortest_paths(integer_costs, capacities, assignment)
    return assignment


def _auction(costs: Ints, capacities: Ints, assignment: Ints) -> None:
    """Price the excess rows out of each overfull column in turn, in place. With one such column, that is enough."""
    n_columns = len(capacities)
    prices = np.zeros(n_columns, np.int64)
    for _ in range(_SWEEPS):
        for column in range(n_columns):
            rows = np.flatnonzero(assignment == column)
            if len(rows) <= capacities[column]:
                continue
            checkpoint()
            other_columns = np.delete(np.arange(n_columns), column)
            other_costs = costs[rows][:, other_columns] + prices[other_columns]
            bids = other_costs.min(axis=1) - costs[rows, column]  # the most that each row would pay to stay
            outbid = np.argsort(-bids, kind="stable")[capacities[column] :]
            prices[column] = bids[outbid[0]]
            assignment[rows[outbid]] = other_columns[other_costs[outbid].argmin(axis=1)]


def _successive_shortest_paths(costs: Ints, capacities: Ints, assignment: Ints) -> None:
    """Remove each remaining excess row, in place, by the cheapest chain of moves that ends in a column with room."""
    n_columns = len(capacities)
    excess = np.bincount(assignment, minlength=n_columns) - capacities
    total_excess = int(excess.clip(0).sum())
    if total_excess == 0:
        return

    # Each edge has a heap of the rows that could move along it, as (increase in cost, row).
    heaps: dict[_Edge, list[tuple[int, int]]] = {}
    for start, end in permutations(range(n_columns), 2):
        rows = np.flatnonzero(assignment == start)
        increases = costs[rows, end] - costs[rows, start]
        cheapest = np.argsort(increases)[:total_excess]  # no more than these can leave; a sorted list is a heap
        heaps[start, end] = list(zip(increases[cheapest].tolist(), rows[cheapest].tolist(), strict=True))

    for source in np.repeat(np.arange(n_columns), excess.clip(0)).tolist():
        checkpoint()
        edge_lengths = {}
        edge_rows = {}
        for (start, end), heap in heaps.items():
            while heap and assignment[heap[0][1]] != start:  # that row has moved since
                heapq.heappop(heap)
            if heap:
                edge_lengths[start, end], edge_rows[start, end] = heap[0]

        paths = _bellman_ford(edge_lengths, source)
        _, columns = min(path for end, path in paths.items() if excess[end] < 0)
        for start, end in pairwise(columns):
            row = edge_rows[start, end]
            assignment[row] = end
            row_costs = costs[row].tolist()
            for other, cost in enumerate(row_costs):
                if other != end:
                    heapq.heappush(heaps[end, other], (cost - row_costs[end], row))
        excess[columns[-1]] += 1


def _bellman_ford(edge_lengths: dict[_Edge, int], source: int) -> dict[int, _Path]:
    """Return the shortest path from `source` to each column that it can reach. Edges may have negative lengths."""
    paths: dict[int, _Path] = {source: (0, (source,))}
    has_improved = True
    while has_improved:
        has_improved = False
        for (start, end), edge_length in edge_lengths.items():
            if start not in paths:
                continue
            length, columns = paths[start]
            if end not in paths or length + edge_length < paths[end][0]:
                paths[end] = (length + edge_length, (*columns, end))
                has_improved = True
    return paths
