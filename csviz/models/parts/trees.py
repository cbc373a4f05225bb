"""Decision trees as plain arrays, which outlive any version of the library that grew them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes
from csviz.solvers.microaggregation import MIN_GROUP_SIZE

_WALKS_AT_ONCE = 60_000
_STEPS_AT_ONCE = 5  # before the walks that have ended are set aside
_MIN_RANK_STEPS = 16
_RANK_RANGE = 12**0.5  # of a column after rank scaling


@dataclass(frozen=True)
class Trees:
    """The forks of all the trees, in one list. A node n ≥ 0 is a fork, and n < 0 is the leaf `values[-1 - n]`."""

    roots: Ints
    columns: Ints
    thresholds: Floats  # a row whose value, in single precision, is above this takes the second child
    children: Ints  # (forks, 2)
    values: Floats  # (leaves, outputs)

    @classmethod
    def of(cls, trees: Sequence[Any]) -> "Trees":
        """From the `tree_` of scikit-learn's trees."""
        is_fork = np.concatenate([tree.children_left >= 0 for tree in trees])
        starts = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
        pairs = [np.column_stack([t.children_left, t.children_right]) + at for t, at in zip(trees, starts, strict=True)]
        # Most leaves of a deep tree are pure, so few of them differ.
        values, leaves = np.unique(np.vstack([tree.value[:, 0] for tree in trees])[~is_fork], True, True, axis=0)[::2]
        nodes = np.cumsum(is_fork) - 1
        nodes[~is_fork] = -1 - leaves.ravel()
        columns = np.concatenate([tree.feature for tree in trees])[is_fork]
        thresholds = np.concatenate([tree.threshold for tree in trees])[is_fork]
        return cls(nodes[starts], columns, thresholds, nodes[np.vstack(pairs)[is_fork]], values)

    def mean(self, X: Floats) -> Floats:
        """The mean over the trees of each row's leaf, (rows, outputs)."""
        if not 0 <= self.columns.min(initial=0) <= self.columns.max(initial=0) < X.shape[1]:
            raise IndexError("The trees ask about a column that the rows lack.")
        means, size = np.empty((len(X), self.values.shape[1])), max(1, _WALKS_AT_ONCE // len(self.roots))
        for start in range(0, len(X), size):
            checkpoint()
            leaves = self._leaves(X[start : start + size])
            means[start : start + size] = self.values.take(leaves, axis=0).mean(axis=0)
        return means

    def _leaves(self, X: Floats) -> Ints:
        """(trees, rows)."""
        (roots, columns, thresholds, following), first_leaf = self._paths, 2 * len(self.columns)
        cells, places = X.astype(np.float32).ravel(), np.repeat(roots, len(X))
        walks, firsts = np.arange(len(places)), np.tile(np.arange(len(X)) * X.shape[1], len(roots))
        ends = np.empty_like(places)
        while len(walks):
            for _ in range(_STEPS_AT_ONCE):  # "wrap" only spares the checks of the bounds
                asked = columns.take(places, mode="wrap") + firsts
                places += cells.take(asked, mode="wrap") > thresholds.take(places, mode="wrap")
                places = following.take(places, mode="wrap")
            ends[walks], going = places, np.flatnonzero(places < first_leaf)
            walks, places, firsts = walks.take(going), places.take(going), firsts.take(going)
        return ((ends - first_leaf) // 2).reshape(len(roots), len(X))

    @cached_property
    def _paths(self) -> tuple[Ints, Ints, Any, Ints]:
        """Two places for each node, one for either answer. Leaves come last, and lead to themselves."""
        forks, leaves = len(self.columns), len(self.values)
        nodes = np.concatenate([self.roots, self.children.ravel(), np.repeat(-1 - np.arange(leaves), 2)])
        roots, following = np.split(
            2 * np.where(nodes < 0, forks - 1 - nodes, nodes).astype(np.intp), [len(self.roots)]
        )
        singles = np.clip(self.thresholds, -3e38, 3e38).astype(np.float32)
        singles = np.where(singles > self.thresholds, np.nextafter(singles, -np.inf), singles)  # so no answer changes
        columns, thresholds = (np.repeat(np.pad(part, (0, leaves)), 2) for part in (self.columns, singles))
        return roots, columns, thresholds, following

    def check(self) -> None:
        require_shapes(self, roots="trees", columns="forks", thresholds="forks", children="forks 2", values="leaves k")
        nodes, forks = np.append(self.roots, self.children), len(self.columns)
        forward = (self.children < 0) | (self.children > np.arange(forks)[:, None])  # so that every walk ends
        inside = (nodes >= -len(self.values)) & (nodes < forks)
        require(len(self.roots) and forward.all() and inside.all(), "the nodes do not form trees.")


def rounded_ranks(ranks: NDArray[np.floating], n_rows: int) -> NDArray[np.float32]:
    """Round rank-scaled columns, (rows, columns), to a grid with a step for every five of `n_rows` training rows.

    A tree puts each threshold halfway between two rows' values, and from many such midpoints the values can be
    solved for. Trees that are grown on this grid have thresholds that tell only of the grid.
    """
    step = _RANK_RANGE / max(_MIN_RANK_STEPS, n_rows // MIN_GROUP_SIZE)
    return (np.round(ranks / step) * step).astype(np.float32)
