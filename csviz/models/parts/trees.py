"""Decision trees as plain arrays, which outlive any version of the library that grew them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.common.records import require, require_shapes

_WALKS_AT_ONCE = 60_000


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
        means, size = np.empty((len(X), self.values.shape[1])), max(1, _WALKS_AT_ONCE // len(self.roots))
        for start in range(0, len(X), size):
            checkpoint()
            leaves = self._leaves(X[start : start + size])
            means[start : start + size] = self.values.take(leaves, axis=0).mean(axis=0)
        return means

    def _leaves(self, X: Floats) -> Ints:
        """(trees, rows)."""
        cells, children = X.astype(np.float32).ravel(), self.children.ravel()
        ends = np.repeat(self.roots, len(X))
        walks = np.flatnonzero(ends >= 0)
        nodes, firsts = ends[walks], walks % len(X) * X.shape[1]
        while len(walks):
            above = cells.take(firsts + self.columns.take(nodes)) > self.thresholds.take(nodes)
            ends[walks] = nodes = children.take(2 * nodes + above)
            if len(going := np.flatnonzero(nodes >= 0)) < len(nodes):
                walks, nodes, firsts = walks.take(going), nodes.take(going), firsts.take(going)
        return (-1 - ends).reshape(len(self.roots), len(X))

    def check(self) -> None:
        require_shapes(self, roots="trees", columns="forks", thresholds="forks", children="forks 2", values="leaves k")
        nodes, forks = np.append(self.roots, self.children), len(self.columns)
        forward = (self.children < 0) | (self.children > np.arange(forks)[:, None])  # so that every walk ends
        inside = (nodes >= -len(self.values)) & (nodes < forks)
        require(len(self.roots) and forward.all() and inside.all(), "the nodes do not form trees.")
