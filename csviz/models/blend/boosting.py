"""Gradient boosting of trees that ask one question on each level and score every class at once."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats
from csviz.common.progress import checkpoint
from csviz.models.blend.forests import most_relevant
from csviz.models.blend.sample import Sample, Singles
from csviz.models.blend.scorers import LevelTrees
from csviz.models.sampling import chances_of_keeping
from csviz.solvers.gaussians import normalise
from csviz.solvers.microaggregation import value_groups

_MOST_ROWS = 200_000
_ROUND_ROWS = 20_000
_MOST_COLUMNS = 128
_ROUND_COLUMNS = 16
_DIRECTIONS = 3  # with more classes, questions are judged on a few random mixes of their gradients
_PLANS = {20_000: (6, 128, 400), 3000: (5, 64, 200), 0: (4, 32, 120)}  # from so many rows: levels, bins, rounds
_RATE = 0.2
_DAMPING = 2.0


def boosted_trees(sample: Sample) -> Iterator[LevelTrees]:
    """Ever longer sums."""
    levels, bins, rounds = next(plan for least_rows, plan in _PLANS.items() if sample.size >= least_rows)
    used = most_relevant(sample, _MOST_COLUMNS)
    sample, random = sample.thinned(_MOST_ROWS), np.random.default_rng(sample.seed)
    edges, codes = _binned(sample.inputs(used), bins)
    chances = np.minimum(0.8, chances_of_keeping(sample.y, _ROUND_ROWS))
    weights, start = sample.weights / chances, np.log(sample.shares)
    sums = np.tile(start, (len(chances), 1))
    columns, cuts = np.zeros((2, rounds, levels), dtype=np.intp)
    leaves = np.zeros((rounds, 2**levels, sample.n_classes))
    stops = {round(rounds * 0.7**back) for back in range(8)}
    for done in range(rounds):
        checkpoint()
        rows = np.flatnonzero(random.random(len(chances)) < chances)
        shares = np.ascontiguousarray(sums.take(rows, axis=0).T)
        normalise(shares)
        curvatures, pushes = shares * (1 - shares) * weights[rows], -shares
        pushes[sample.y[rows], np.arange(len(rows))] += 1
        pushes *= weights[rows]
        tried = random.permutation(len(used))[: min(_ROUND_COLUMNS, max(3, (len(used) + 1) // 2))]
        mixes = _mixes(pushes, random)
        asked, cuts[done] = _questions(codes[tried].take(rows, axis=1), mixes, curvatures.mean(axis=0), levels, bins)
        columns[done] = tried[asked]
        reached = np.zeros(len(chances), dtype=np.uint8)
        for column, cut in zip(columns[done], cuts[done].tolist(), strict=True):
            reached += reached + (codes[column] > cut)
        own = reached[rows].astype(np.intp)
        for values, push, curvature in zip(leaves[done].T, pushes, curvatures, strict=True):
            values[:] = np.bincount(own, push, 2**levels) / (np.bincount(own, curvature, 2**levels) + _DAMPING)
        leaves[done] = np.clip(leaves[done], -4, 4) * (_RATE * (1 - 1 / sample.n_classes))
        sums += leaves[done].take(reached, axis=0)
        if done + 1 in stops:
            so_far = leaves[: done + 1].copy()
            so_far[0] += start
            yield LevelTrees(used[columns[: done + 1]], edges[columns[: done + 1], cuts[: done + 1]], so_far)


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


def _mixes(pushes: Floats, random: np.random.Generator) -> Floats:
    if len(pushes) == 2:
        return pushes[:1]
    return pushes if len(pushes) <= _DIRECTIONS else random.normal(size=(_DIRECTIONS, len(pushes))) @ pushes


def _questions(
    codes: NDArray[np.uint8], pushes: Floats, curvatures: Floats, levels: int, bins: int
) -> tuple[list[int], list[int]]:
    """For each level, the column and the edge that lower the loss most over all its nodes."""
    width = len(codes)
    amounts = np.tile(np.vstack([curvatures, pushes]), width)
    places = codes + bins * np.arange(width)[:, None]
    columns, cuts = [], []
    for level in range(levels):
        below = np.array([np.bincount(places.ravel(), one, width * bins << level) for one in amounts])
        below = below.reshape(len(amounts), -1, width, bins).cumsum(axis=3)
        sides = (below, below[..., -1:] - below)
        gains = sum(((side[1:] ** 2).sum(axis=0) / (side[0] + _DAMPING)).sum(axis=0) for side in sides)
        column, cut = divmod(int(np.argmax(gains)), bins)
        columns.append(column)
        cuts.append(cut)
        places += (codes[column] > cut) * (width * bins << level)
    return columns, cuts
