"""Samples and folds of the training rows that keep rare classes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints


def sample_rows(y: Ints, weights: Floats, most: int, seed: int) -> tuple[Ints, Floats]:
    """At most about `most` rows, thinning the commonest classes first, with weights that keep each class's total."""
    counts = np.bincount(y)
    if len(y) <= most:
        return np.arange(len(y)), weights
    quotas = np.arange(1, counts.max() + 1)
    totals = sum(np.minimum(quotas, count) for count in counts)
    quota = max(1, int(np.searchsorted(totals, most, side="right")))
    rows = np.flatnonzero(_shuffled_ranks(y, seed) < quota)
    kept = np.bincount(y[rows], weights[rows])
    return rows, weights[rows] * np.bincount(y, weights)[y[rows]] / kept[y[rows]]


def folds(y: Ints, count: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Stratified (training, held-out) rows. A class's only row is never held out, so there may be no folds at all."""
    counts = np.bincount(y)
    fold = np.where(counts[y] > 1, (_shuffled_ranks(y, seed) + (np.cumsum(counts) - counts)[y]) % count, -1)
    return [(np.flatnonzero(fold != held), np.flatnonzero(fold == held)) for held in np.unique(fold[fold >= 0])]


def tuned_part(given: Mapping[str, Any], used: Mapping[str, Any]) -> dict[str, Any]:
    """Those of the `used` parameters that were `given` as None."""
    return {name: value for name, value in used.items() if given[name] is None}


def _shuffled_ranks(y: Ints, seed: int) -> Ints:
    """Each row's place in a random order of its class."""
    counts = np.bincount(y)
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    ranks = np.empty(len(y), dtype=np.intp)
    ranks[order] = np.arange(len(y)) - (np.cumsum(counts) - counts)[y[order]]
    return ranks
