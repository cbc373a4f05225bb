"""Preparing columns for scikit-learn's decision trees, and converting the grown trees to plain arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.runtime.trees import Trees
from csviz.solvers.microaggregation import MIN_GROUP_SIZE

_MIN_RANK_STEPS = 16
_RANK_RANGE = 12**0.5  # the range of a column after rank scaling


def rounded_ranks(ranks: NDArray[np.floating], n_rows: int) -> NDArray[np.float32]:
    """Round rank-scaled columns, (rows, columns), to a grid with a step for every five of `n_rows` training rows.

    A tree puts each threshold halfway between two rows' values, and from many such midpoints the values can be
    solved for. Trees that are grown on this grid have thresholds that tell only of the grid.
    """
    step = _RANK_RANGE / max(_MIN_RANK_STEPS, n_rows // MIN_GROUP_SIZE)
    return (np.round(ranks / step) * step).astype(np.float32)


def trees_from_sklearn(trees: Sequence[Any]) -> Trees:
    """Convert the `tree_` attributes of fitted scikit-learn trees."""
    # First put all the trees' nodes in one list.
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children_by_tree = [np.column_stack([tree.children_left, tree.children_right]) for tree in trees]
    children = np.vstack([pairs + root for pairs, root in zip(children_by_tree, roots, strict=True)])
    is_split = np.concatenate([tree.children_left >= 0 for tree in trees])
    columns = np.concatenate([tree.feature for tree in trees])
    thresholds = np.concatenate([tree.threshold for tree in trees])
    values = np.vstack([tree.value[:, 0] for tree in trees])

    # Most leaves of a deep tree are pure, so few of them differ.
    leaf_values, leaf_indices = np.unique(values[~is_split], return_inverse=True, axis=0)
    node_numbers = np.cumsum(is_split) - 1
    node_numbers[~is_split] = -1 - leaf_indices.ravel()
    return Trees(
        roots=node_numbers[roots],
        columns=columns[is_split],
        thresholds=thresholds[is_split],
        children=node_numbers[children[is_split]],
        values=leaf_values,
    )
