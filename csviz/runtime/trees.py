"""Decision trees as plain arrays, which outlive any version of the library that grew them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import require, require_shapes

_WALKS_PER_BLOCK = 60_000  # a walk is one row's path down one tree
_STEPS_PER_PASS = 5  # after this many steps, the walks that have ended are set aside
_MAX_FLOAT32 = 3e38


class _TraversalTables(NamedTuple):
    """The trees laid out so that one step of every walk is three lookups.

    Each node has two consecutive slots, for its left and its right branch. A walk stands at a node's first slot, adds
    1 to go right, and looks up `next_slots`. The leaves come after the splits, and lead to themselves.
    """

    root_slots: Ints  # (trees,)
    columns: Ints  # (slots,), as are the next two
    thresholds: NDArray[np.float32]
    next_slots: Ints


@dataclass(frozen=True)
class Trees:
    """A forest, with the splits of all its trees in one list.

    A node number n ≥ 0 is split n, and n < 0 is the leaf `values[-1 - n]`.
    """

    roots: Ints  # (trees,): node numbers
    columns: Ints  # (splits,)
    thresholds: Floats  # (splits,): a row whose value, in single precision, is above this takes the second child
    children: Ints  # (splits, 2): node numbers
    values: Floats  # (leaves, outputs)

    def mean(self, X: Floats) -> Floats:
        """Return the mean over the trees of each row's leaf value, (rows, outputs), for X of shape (rows, columns)."""
        if self.columns.min(initial=0) < 0 or self.columns.max(initial=0) >= X.shape[1]:
            raise IndexError("The trees ask about a column that the rows lack.")
        means = np.empty((len(X), self.values.shape[1]))
        block_size = max(1, _WALKS_PER_BLOCK // len(self.roots))
        for start in range(0, len(X), block_size):
            checkpoint()
            block = slice(start, start + block_size)
            means[block] = self.values.take(self._find_leaves(X[block]), axis=0).mean(axis=0)
        return means

    def _find_leaves(self, X: Floats) -> Ints:
        """Return the index of the leaf that each row reaches in each tree, of shape (trees, rows)."""
        tables = self._traversal_tables
        n_rows, n_columns = X.shape
        n_trees = len(self.roots)
        first_leaf_slot = 2 * len(self.columns)
        cells = X.astype(np.float32).ravel()

        # These three have an entry for each walk that has not ended.
        slots = np.repeat(tables.root_slots, n_rows)
        walks = np.arange(len(slots))
        row_starts = np.tile(np.arange(n_rows) * n_columns, n_trees)

        final_slots = np.empty_like(slots)
        while len(walks):
            for _ in range(_STEPS_PER_PASS):  # "wrap" only spares the checks of the bounds
                cell_indices = tables.columns.take(slots, mode="wrap") + row_starts
                slots += cells.take(cell_indices, mode="wrap") > tables.thresholds.take(slots, mode="wrap")
                slots = tables.next_slots.take(slots, mode="wrap")
            final_slots[walks] = slots
            unfinished = np.flatnonzero(slots < first_leaf_slot)
            walks = walks.take(unfinished)
            slots = slots.take(unfinished)
            row_starts = row_starts.take(unfinished)
        return ((final_slots - first_leaf_slot) // 2).reshape(n_trees, n_rows)

    @property
    def single_precision_thresholds(self) -> NDArray[np.float32]:
        """The thresholds rounded down, so that no comparison with a value in single precision changes."""
        rounded = np.clip(self.thresholds, -_MAX_FLOAT32, _MAX_FLOAT32).astype(np.float32)
        return np.where(rounded > self.thresholds, np.nextafter(rounded, -np.inf), rounded)

    @cached_property
    def _traversal_tables(self) -> _TraversalTables:
        """The trees in the form that `_find_leaves` walks."""
        n_splits = len(self.columns)
        n_leaves = len(self.values)
        n_trees = len(self.roots)
        leaf_nodes = -1 - np.arange(n_leaves)
        nodes = np.concatenate([self.roots, self.children.ravel(), np.repeat(leaf_nodes, 2)])
        slots = 2 * np.where(nodes < 0, n_splits - 1 - nodes, nodes).astype(np.intp)

        return _TraversalTables(
            root_slots=slots[:n_trees],
            columns=np.repeat(np.pad(self.columns, (0, n_leaves)), 2),
            thresholds=np.repeat(np.pad(self.single_precision_thresholds, (0, n_leaves)), 2),
            next_slots=slots[n_trees:],
        )

    def check(self) -> None:
        """Raise `InputError` unless every node exists, and children come after their parents so that walks end."""
        require_shapes(self, roots="trees", columns="n", thresholds="n", children="n 2", values="leaves outputs")
        n_splits = len(self.columns)
        nodes = np.append(self.roots, self.children)
        exists = (nodes >= -len(self.values)) & (nodes < n_splits)
        leads_onward = (self.children < 0) | (self.children > np.arange(n_splits)[:, None])
        require(len(self.roots) and leads_onward.all() and exists.all(), "the nodes do not form trees.")
