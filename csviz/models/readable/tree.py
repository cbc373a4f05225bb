"""Fitting the small tree: the questions whose leaves' actions have the least risk under the blend's probabilities."""

from dataclasses import replace

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.models.fitted import Fit
from csviz.models.parameters import checked_count, checked_seed
from csviz.models.readable.binning import Variables, bin_variables
from csviz.models.readable.entry import MAX_LEAVES, TreeSettings
from csviz.models.readable.teaching import TransferSet, encoded_as_new, transfer_set
from csviz.models.rows import Rows
from csviz.runtime.decisions import expected_costs
from csviz.runtime.rules.tree import Question, QuestionTree
from csviz.solvers.readable.tree_search import Node, TreeSearch

_MAX_BINS = 48
_PROTOTYPE_LEAVES = 10
_MIN_DECIMALS = 3
_MAX_DECIMALS = 12


def fit_tree(rows: Rows, costs: Floats, settings: TreeSettings) -> Fit:
    """Fit the tree. A cost edit repeats only the search for its questions."""
    max_leaves = checked_count("max_leaves", settings.max_leaves, MAX_LEAVES)
    transfer = transfer_set(rows, checked_seed(settings.random_state))
    progress.report("Choosing the tree's questions", 0.9)
    variables = transfer.cached(bin_variables, _MAX_BINS)
    if costs.ndim == 2:
        risks = expected_costs(costs, transfer.probabilities)
    else:
        risks = _risks_of_prototypes(transfer, costs[transfer.sources])
    root = TreeSearch(variables.binned, risks, transfer.weights, transfer.is_real).best_tree(max_leaves)
    if costs.ndim == 3:
        root = _pruned(root, np.arange(len(transfer.X)), transfer, variables, costs)

    tree = QuestionTree(_questions(root, variables), np.empty(0), np.empty(0, dtype=np.int64))
    leaves = tree.leaves(transfer.X)
    totals = [np.bincount(leaves, transfer.weights * column, root.n_leaves) for column in transfer.probabilities.T]
    probabilities = np.transpose(totals / np.sum(totals, axis=0))
    n_rows = np.bincount(tree.leaves(encoded_as_new(rows)), minlength=root.n_leaves)
    return Fit(_rounded(replace(tree, probabilities=probabilities, n_rows=n_rows), costs))


def _risks_of_prototypes(transfer: TransferSet, row_costs: Floats) -> Floats:
    """Return each row's risk, (rows, prototypes), if it acted on its own costs and on a prototype's probabilities.

    Where costs differ by row, a leaf gives probabilities and not an action. So the search chooses among some typical
    probabilities in place of the actions.
    """
    risks = expected_costs(row_costs, transfer.probabilities)
    actions = (row_costs @ transfer.cached(_prototypes).T).argmin(axis=1)
    return np.take_along_axis(risks, actions, axis=1)


def _prototypes(transfer: TransferSet) -> Floats:
    """Return probabilities that leaves are likely to have, (prototypes, classes): those in a greedy tree's nodes."""
    variables = transfer.cached(bin_variables, _MAX_BINS)
    log_losses = -np.log(transfer.probabilities + 1e-3)
    scores = np.hstack([log_losses, -log_losses])  # so that no node looks settled
    nodes = TreeSearch(variables.binned, scores, transfer.weights, transfer.is_real).greedy_nodes(_PROTOTYPE_LEAVES)
    return np.array(
        [np.average(transfer.probabilities[rows], axis=0, weights=transfer.weights[rows]) for rows in nodes]
    )


def _pruned(node: Node, indices: Ints, transfer: TransferSet, variables: Variables, costs: Floats) -> Node:
    """Return a subtree, which the transfer set's rows `indices` reach, without the splits that change no decision.

    The search judges a leaf by a prototype, but the leaf then gets its own mean probabilities, under which two siblings
    may decide alike. They are merged only if no row, real or synthetic, gets another action at its own `costs`.
    """
    if node.split is None:
        return node
    goes_right = node.split.goes_right[variables.binned.codes[indices, node.split.variable]]
    sides = (indices[~goes_right], indices[goes_right])
    children = tuple(
        _pruned(child, side, transfer, variables, costs) for child, side in zip(node.children, sides, strict=True)
    )
    if all(child.split is None for child in children):
        merged = _actions_in_leaf(indices, transfer, costs)
        apart = [_actions_in_leaf(side, transfer, costs) for side in sides]
        if np.array_equal(merged[~goes_right], apart[0]) and np.array_equal(merged[goes_right], apart[1]):
            return Node()
    return replace(node, children=children)


def _actions_in_leaf(indices: Ints, transfer: TransferSet, costs: Floats) -> Ints:
    """Return the action that each of these rows of the transfer set gets if they make up one leaf."""
    probabilities = np.average(transfer.probabilities[indices], axis=0, weights=transfer.weights[indices])
    return (costs[transfer.sources[indices]] @ probabilities).argmin(axis=1)


def _questions(root: Node, variables: Variables) -> tuple[Question, ...]:
    """Return a tree's questions in preorder, with its leaves numbered from left to right."""
    splits: list[Node] = []
    leaves: list[Node] = []
    waiting = [root]
    while waiting:
        node = waiting.pop()
        (splits if node.split else leaves).append(node)
        waiting += node.children[::-1]
    numbers = {node: number for number, node in enumerate([*splits, *leaves])}
    questions = []
    for node in splits:
        assert node.split is not None
        left, right = node.children
        bands = variables.bands(node.split.variable, node.split.goes_right.astype(np.intp))
        questions.append(Question(bands, (numbers[left], numbers[right])))
    return tuple(questions)


def _rounded(tree: QuestionTree, costs: Floats) -> QuestionTree:
    """Round the leaves' probabilities to as few decimals as keep their actions, and leave no possible class at 0."""
    mean_costs = costs if costs.ndim == 2 else costs.mean(axis=0)
    actions = tree.leaf_actions(mean_costs, 1.0)
    exact = tree.probabilities
    rarest = exact.max(axis=0)[exact.any(axis=0)].min()
    for decimals in range(_MIN_DECIMALS, _MAX_DECIMALS + 1):
        whole = 10**decimals
        units = np.maximum(np.rint(exact * whole), exact > 0)
        units[np.arange(len(units)), exact.argmax(axis=1)] += whole - units.sum(axis=1)
        rounded = replace(tree, probabilities=units / whole)
        is_fine_enough = rarest * whole >= 10 and exact.shape[1] * 50 <= whole
        if is_fine_enough and (rounded.leaf_actions(mean_costs, 1.0) == actions).all():
            break
    return rounded
