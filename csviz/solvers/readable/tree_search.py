"""The search for a tree of a few leaves whose actions have the least total risk.

A greedy tree is often far from the best of its size, and an exact search is too slow. This one keeps a graph of
*regions*, the sets of rows that some questions lead to, and repeats three steps:

1. Grow greedy regression trees on the risks below the regions of the best tree so far, from splits not yet tried.
2. Find the best tree in the whole graph, by dynamic programming over the number of leaves.
3. Refine that tree by alternating optimisation (TAO): replace each split by the best one, given the subtrees below.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.progress import checkpoint
from csviz.solvers.readable.histograms import Binned, principal_axis

_MAX_ROUNDS = 4
_MIN_ROUNDS = 2
_ROUND_BUDGET = 1000  # rounds × variables × actions, which keeps the search of a wide table with many classes quick
_OVERGROWTH = 2  # a greedy tree is grown to this many times the leaves that will be kept of it
_REFINING_PASSES = 2
_MIN_GAIN_PER_LEAF = 0.002  # as a share of the regret of the best single action
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Split:
    """A question about one variable."""

    variable: int
    goes_right: Bools  # (bins,)


@dataclass(frozen=True, eq=False)
class Node:
    """A leaf with its action, or a split with the subtrees to its left and right."""

    action: int = 0
    split: Split | None = None
    children: tuple["Node", ...] = ()

    @property
    def n_leaves(self) -> int:
        """How many leaves the subtree has."""
        return sum(child.n_leaves for child in self.children) or 1


@dataclass(eq=False)
class _Region:
    """The rows that some questions lead to, with the splits of them that have been tried."""

    rows: Ints
    risks: Floats  # (actions,): the total of each
    untried: list[tuple[float, Split]] | None = None  # with their gains, the best last; None until they are needed
    branches: dict[tuple[int, bytes], tuple[Split, "_Region", "_Region"]] = field(default_factory=dict)


class TreeSearch:
    """Finds small trees for one set of rows.

    Parameters
    ----------
    binned : Binned
    risks : array of shape (rows, actions)
        Each action's expected cost at each row.
    weights : array of shape (rows,)
    is_real : array of shape (rows,)
        Every leaf must hold one of these rows. The others are synthetic.
    """

    def __init__(self, binned: Binned, risks: Floats, weights: Floats, is_real: Bools) -> None:
        self._binned = binned
        self._is_real = is_real
        weights = weights / weights.sum()
        self._regrets = (risks - risks.min(axis=1, keepdims=True)) * weights[:, None]
        centred = (risks - risks.mean(axis=1, keepdims=True)) * weights[:, None]
        self._targets = np.column_stack([centred, weights, is_real])
        self._root = self._region(np.arange(len(weights)))
        self._leaf_price = _MIN_GAIN_PER_LEAF * self._root.risks.min() + _TINY

    def best_tree(self, max_leaves: int) -> Node:
        """Return the best tree that is found with at most this many leaves."""
        tree = Node()
        self._grow(self._root, _OVERGROWTH * max_leaves)
        round_size = len(self._binned.is_ordered) * self._regrets.shape[1]
        for round_number in range(min(max(_ROUND_BUDGET // round_size, _MIN_ROUNDS), _MAX_ROUNDS)):
            for region, node in list(self._regions_of(tree, self._root)) if round_number else ():
                self._grow(region, _OVERGROWTH * node.n_leaves)
            tree = self._best_subtrees(self._root, max_leaves)[-1][1]
            for _ in range(_REFINING_PASSES):
                tree = self._refined(tree, self._root.rows)
            list(self._regions_of(tree, self._root))  # which adds the refined tree to the graph
        return self._best_subtrees(self._root, max_leaves)[-1][1]

    def greedy_nodes(self, n_leaves: int) -> list[Ints]:
        """Return the rows of every node of a greedy regression tree with at most this many leaves."""
        return [self._root.rows, *(region.rows for region in self._grow(self._root, n_leaves))]

    # The graph

    def _region(self, rows: Ints) -> _Region:
        """Return a new region of these rows."""
        return _Region(rows, self._regrets[rows].sum(axis=0))

    def _goes_right(self, split: Split, rows: Ints) -> Bools:
        """Return which of the rows a split sends to the right."""
        return split.goes_right[self._binned.codes[rows, split.variable]]

    def _branch(self, region: _Region, split: Split) -> tuple[_Region, ...]:
        """Return the two regions that a split makes, adding them to the graph. Return none if one has no real row."""
        goes_right = self._goes_right(split, region.rows)
        key = (split.variable, np.packbits(goes_right).tobytes())
        if key not in region.branches:
            sides = (region.rows[~goes_right], region.rows[goes_right])
            if not all(self._is_real[side].any() for side in sides):
                return ()
            region.branches[key] = (split, self._region(sides[0]), self._region(sides[1]))
        return region.branches[key][1:]

    def _regions_of(self, node: Node, region: _Region) -> Iterator[tuple[_Region, Node]]:
        """Yield each node of a subtree that starts at `region`, with its region."""
        yield region, node
        if node.split:
            for child, child_region in zip(node.children, self._branch(region, node.split), strict=False):
                yield from self._regions_of(child, child_region)

    def _grow(self, top: _Region, n_leaves: int) -> list[_Region]:
        """Grow a tree best first, starting from the best split of `top` that is untried. Return the new regions."""
        queue: list[tuple[float, int, Split, _Region]] = []
        arrival = count()
        added: list[_Region] = []
        newest: tuple[_Region, ...] = (top,)
        for _ in range(n_leaves - 1):
            checkpoint()
            for region in newest:
                if region.untried is None:
                    region.untried = self._ranked_splits(region)
                if region.untried:
                    gain, split = region.untried[-1]
                    heapq.heappush(queue, (-gain, next(arrival), split, region))
            if not queue:
                break
            _, _, split, region = heapq.heappop(queue)
            assert region.untried
            region.untried.pop()
            newest = self._branch(region, split)
            added += newest
        return added

    def _best_subtrees(self, region: _Region, max_leaves: int) -> list[tuple[float, Node]]:
        """Return the best subtree of at most 1, 2, … leaves, each after its risk plus the price of its leaves."""
        best = [(float(region.risks.min()) + self._leaf_price, Node(int(region.risks.argmin())))]
        if max_leaves == 1:
            return best
        for split, left, right in region.branches.values():
            rights = self._best_subtrees(right, max_leaves - 1)
            for n_left, (left_risk, left_tree) in enumerate(self._best_subtrees(left, max_leaves - 1), start=1):
                for n_right, (right_risk, right_tree) in enumerate(rights[: max_leaves - n_left], start=1):
                    size = n_left + n_right
                    if size > len(best):
                        best.append(best[-1])
                    if left_risk + right_risk < best[size - 1][0] - _TINY:
                        best[size - 1] = (left_risk + right_risk, Node(split=split, children=(left_tree, right_tree)))
        for index in range(1, len(best)):
            if best[index - 1][0] <= best[index][0] + _TINY:
                best[index] = best[index - 1]
        return best

    # Splits

    def _ranked_splits(self, region: _Region) -> list[tuple[float, Split]]:
        """Return the best split of each of a few variables, by the fall in the risks' variance. The best is last.

        The split of least risk is added to the graph at once.
        """
        if region.risks.min() <= self._leaf_price:
            return []
        cuts, totals = self._cuts_of(region)
        weight = totals[-2]
        left = cuts.left_sums
        balance = np.maximum(left[..., -2] * (weight - left[..., -2]), _TINY)
        gains = np.einsum("vbt,vbt->vb", left[..., :-2], left[..., :-2]) * weight / balance

        # The variance looks ahead to further splits. If there are to be none, the split of least risk is best.
        left_risks = np.moveaxis(left[..., :-2] + left[..., -2:-1] * (totals[:-2] / weight), 2, 0).copy()
        risks = left_risks.min(axis=0) + (totals[:-2, None, None] - left_risks).min(axis=0)
        for gain, split in cuts.best(totals[:-2].min() - risks, 1):
            if gain > self._leaf_price:
                self._branch(region, split)
        return cuts.best(gains, _MAX_ROUNDS)[::-1]

    def _cuts_of(self, region: _Region) -> tuple["_Cuts", Floats]:
        """Return a region's cuts, with the risks centred on its mean, and the totals of its targets as they are."""
        histograms = self._binned.histograms(self._targets[region.rows], region.rows)
        totals = histograms[0].sum(axis=0)
        histograms[..., :-2] -= histograms[..., -2:-1] * (totals[:-2] / totals[-2])
        if self._binned.is_ordered.all():
            return _Cuts(self._binned, histograms, None), totals
        bin_weights = np.maximum(histograms[..., -2:-1], _TINY)
        deviations = (histograms[..., :-2] / np.sqrt(bin_weights))[~self._binned.is_ordered]
        axis = principal_axis(deviations.reshape(-1, deviations.shape[-1]))
        return _Cuts(self._binned, histograms, histograms[..., :-2] @ axis / bin_weights[..., 0]), totals

    def _refined(self, node: Node, rows: Ints) -> Node:
        """Return the subtree with each split, from the top down, and then each action, replaced by the best one."""
        checkpoint()
        if not len(rows):
            return node
        if node.split is None:
            return Node(int(self._regrets[rows].sum(axis=0).argmin()))
        left, right = (self._regrets[rows, self._actions(child, rows)] for child in node.children)
        gains_if_left = right - left
        targets = np.column_stack([gains_if_left, self._targets[rows, -2:]])
        histograms = self._binned.histograms(targets, rows)
        cuts = _Cuts(self._binned, histograms, -histograms[..., 0] / np.maximum(histograms[..., 1], _TINY))

        best_gain = gains_if_left[~self._goes_right(node.split, rows)].sum() + _TINY
        split = node.split
        children = node.children
        gains = cuts.left_sums[..., 0]
        for candidate_gains, order in ((gains, node.children), (gains_if_left.sum() - gains, node.children[::-1])):
            for gain, candidate in cuts.best(candidate_gains, 1):
                if gain > best_gain:
                    best_gain = gain + _TINY
                    split = candidate
                    children = order
        goes_right = self._goes_right(split, rows)
        refined = (self._refined(children[0], rows[~goes_right]), self._refined(children[1], rows[goes_right]))
        return Node(split=split, children=refined)

    def _actions(self, node: Node, rows: Ints) -> Ints:
        """Return the action that a subtree gives each of the rows."""
        actions = np.full(len(rows), node.action)
        if node.split:
            goes_right = self._goes_right(node.split, rows)
            actions[~goes_right] = self._actions(node.children[0], rows[~goes_right])
            actions[goes_right] = self._actions(node.children[1], rows[goes_right])
        return actions


class _Cuts:
    """Every way to cut the variables' bins in two, once they are put in a line.

    An ordered variable has a line with its blanks last and, if it has any, another with them first. Categories are
    lined up by their `scores`, (variables, bins). The last two targets of `histograms` are the weight and the count of
    real rows.
    """

    def __init__(self, binned: Binned, histograms: Floats, scores: Floats | None) -> None:
        n_variables, n_bins, _ = histograms.shape
        self._histograms = histograms
        self._is_ordered = binned.is_ordered
        self._variables = np.arange(n_variables)
        self._lines = np.tile(np.arange(n_bins), (n_variables, 1))
        lined_up = histograms
        with_blanks = np.flatnonzero(binned.is_ordered & (histograms[:, -1, -2] > 0))
        if len(with_blanks) or not binned.is_ordered.all():
            if scores is not None:
                self._lines[~binned.is_ordered] = np.argsort(scores[~binned.is_ordered], axis=1, kind="stable")
            self._variables = np.append(self._variables, with_blanks)
            self._lines = np.vstack([self._lines, np.roll(self._lines[with_blanks], 1, axis=1)])
            lined_up = histograms[self._variables[:, None], self._lines]
        self.left_sums = lined_up.cumsum(axis=1)  # (lines, bins, targets), for a cut after each bin
        n_real = self.left_sums[..., -1]
        self._is_allowed = (n_real > 0) & (n_real < n_real[:, -1:])
        self._is_allowed[n_variables:, 0] = False  # the blanks alone are cut off in the other line

    def best(self, gains: Floats, n_splits: int) -> list[tuple[float, Split]]:
        """Return the best cut of each of the best lines, with its gain. `gains` has shape (lines, bins)."""
        gains = np.where(self._is_allowed, gains, -np.inf)
        best_gains = gains.max(axis=1)
        lines = np.argsort(-best_gains, kind="stable")[:n_splits]
        return [
            (float(best_gains[line]), self._split(line, int(gains[line].argmax())))
            for line in lines
            if best_gains[line] > -np.inf
        ]

    def _split(self, line: int, last_left: int) -> Split:
        """Return the split after a place in a line, deciding too where the bins that hold no row go."""
        variable = int(self._variables[line])
        bins = self._lines[line]
        weights = self._histograms[variable, :, -2]
        is_empty = weights == 0
        if self._is_ordered[variable]:  # cut in the middle of a gap, unless only the blanks lie beyond it
            first_right = last_left + 1 + int(is_empty[bins[last_left + 1 :]].argmin())
            last_left = first_right - 1 if bins[first_right] == len(bins) - 1 else (last_left + first_right) // 2
        goes_right = np.zeros(len(bins), dtype=bool)
        goes_right[bins[last_left + 1 :]] = True
        is_right_heavier = weights[goes_right].sum() > weights.sum() / 2
        if not self._is_ordered[variable]:
            goes_right[is_empty] = is_right_heavier
        elif is_empty[-1]:
            goes_right[-1] = is_right_heavier
        return Split(variable, goes_right)
