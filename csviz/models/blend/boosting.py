"""Gradient boosting of trees that ask one question on each level and score every class at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant
from csviz.models.blend.sample import Sample, Singles
from csviz.models.sampling import chances_of_keeping
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.rules.blend_scorers import LevelTrees
from csviz.solvers.microaggregation import value_groups

_MOST_ROWS = 200_000
_ROUND_ROWS = 20_000
_MOST_COLUMNS = 128
_ROUND_COLUMNS = 16
_DIRECTIONS = 3  # with more classes, questions are judged on a few random mixes of their gradients
_PLANS = {20_000: (6, 128, 400), 3000: (5, 64, 200), 0: (4, 32, 120)}  # from so many rows: levels, bins, rounds
_ROW_SHARE = 0.8  # that a round sees
_LARGEST_LEAF = 4.0
# From the first round to the last, the learning rate rises and the damping (an L2 penalty on the leaves) falls.
# Noisy tables stop early and so get only careful steps, while classes that are nearly separable go on to bold ones.
_RATES = (0.08, 0.3)
_LEAST_DAMPING = 2.0
_MOST_DAMPING = 20.0
_DAMPING_A_ROW = 0.005


def boosted_trees(sample: Sample) -> Iterator[LevelTrees]:
    """Yield ever longer sums of trees, each fitted by a Newton step on the log loss of some rows and columns."""
    levels, bins, rounds = next(plan for least_rows, plan in _PLANS.items() if sample.size >= least_rows)
    used = most_relevant(sample, _MOST_COLUMNS)
    n_tried = min(_ROUND_COLUMNS, max(3, (len(used) + 1) // 2))
    sample = sample.thinned(_MOST_ROWS)
    random = np.random.default_rng(sample.seed)
    edges, codes = _binned(sample.inputs(used), bins)
    chances = np.minimum(_ROW_SHARE, chances_of_keeping(sample.y, _ROUND_ROWS))
    weights = sample.weights / chances
    rates = np.geomspace(*_RATES, rounds) * (1 - 1 / sample.n_classes)
    first_damping = np.clip(_DAMPING_A_ROW * sample.size, _LEAST_DAMPING, _MOST_DAMPING)
    dampings = np.geomspace(first_damping, _LEAST_DAMPING, rounds)
    stops = {round(rounds * 0.7**back) for back in range(8)}

    prior_logits = np.log(sample.shares)
    logits = np.tile(prior_logits, (len(chances), 1))
    columns = np.zeros((rounds, levels), dtype=np.intp)
    cuts = np.zeros((rounds, levels), dtype=np.intp)
    leaves = np.zeros((rounds, 2**levels, sample.n_classes))
    for done in range(rounds):
        checkpoint()
        rows = np.flatnonzero(random.random(len(chances)) < chances)
        residuals, hessians = _derivatives(logits.take(rows, axis=0), sample.y[rows], weights[rows])
        tried = random.permutation(len(used))[:n_tried]
        tried_codes = codes[tried].take(rows, axis=1)
        mixes = _mixes(residuals, random)
        asked, cuts[done] = _questions(tried_codes, mixes, hessians.mean(axis=0), levels, bins, dampings[done])
        columns[done] = tried[asked]

        reached = np.zeros(len(chances), dtype=np.uint8)
        for column, cut in zip(columns[done], cuts[done].tolist(), strict=True):
            reached += reached + (codes[column] > cut)
        leaf_of_row = reached[rows].astype(np.intp)
        for label in range(sample.n_classes):
            residual_sums = np.bincount(leaf_of_row, residuals[label], 2**levels)
            hessian_sums = np.bincount(leaf_of_row, hessians[label], 2**levels)
            leaves[done, :, label] = residual_sums / (hessian_sums + dampings[done])
        leaves[done] = np.clip(leaves[done], -_LARGEST_LEAF, _LARGEST_LEAF) * rates[done]
        logits += leaves[done].take(reached, axis=0)

        if done + 1 in stops:
            so_far = slice(done + 1)
            values = leaves[so_far].copy()
            values[0] += prior_logits
            yield LevelTrees(used[columns[so_far]], edges[columns[so_far], cuts[so_far]], values)


def _derivatives(logits: Floats, y: Ints, weights: Floats) -> tuple[Floats, Floats]:
    """Return the weighted log loss's negative gradient and diagonal Hessian in the `logits`, (rows, classes).

    Both have shape (classes, rows).
    """
    probabilities = np.array(logits.T, order="C")
    softmax_in_place(probabilities)
    hessians = probabilities * (1 - probabilities) * weights
    residuals = -probabilities
    residuals[y, np.arange(len(y))] += 1
    return residuals * weights, hessians


def _binned(X: Singles, bins: int) -> tuple[Floats, NDArray[np.uint8]]:
    """Return each column's edges, (columns, bins), and how many of them each value is above, (columns, rows).

    An edge lies halfway between the means of two runs of at least five values, so it gives no row's value away.
    """
    edges = np.full((X.shape[1], bins), 1e9)
    codes = np.empty(X.shape[::-1], dtype=np.uint8)
    for position, column in enumerate(X.T):
        checkpoint()
        means, _ = value_groups(column.astype(float), bins)
        between = (means[:-1] + means[1:]) / 2
        edges[position, : len(between)] = between
        codes[position] = np.searchsorted(between, column)
    return edges, codes


def _mixes(residuals: Floats, random: np.random.Generator) -> Floats:
    """Reduce the classes' residuals, (classes, rows), to the few directions on which questions are judged."""
    if len(residuals) == 2:
        return residuals[:1]
    if len(residuals) <= _DIRECTIONS:
        return residuals
    return random.normal(size=(_DIRECTIONS, len(residuals))) @ residuals


def _questions(
    codes: NDArray[np.uint8], residuals: Floats, hessians: Floats, levels: int, bins: int, damping: float
) -> tuple[list[int], list[int]]:
    """Return, for each level, the column and the edge that lower the loss most over all its nodes.

    `codes` are (columns, rows), `residuals` are (directions, rows), and `hessians` are (rows,).
    """
    width = len(codes)
    amounts = np.tile(np.vstack([hessians, residuals]), width)
    cells = codes + bins * np.arange(width)[:, None]  # each value's place in a histogram by node, column and bin
    columns = []
    cuts = []
    for level in range(levels):
        n_cells = 2**level * width * bins
        histograms = np.array([np.bincount(cells.ravel(), amount, n_cells) for amount in amounts])
        below = histograms.reshape(len(amounts), -1, width, bins).cumsum(axis=3)
        above = below[..., -1:] - below
        gains = sum(((side[1:] ** 2).sum(axis=0) / (side[0] + damping)).sum(axis=0) for side in (below, above))
        column, cut = divmod(int(np.argmax(gains)), bins)
        columns.append(column)
        cuts.append(cut)
        cells += (codes[column] > cut) * n_cells
    return columns, cuts
