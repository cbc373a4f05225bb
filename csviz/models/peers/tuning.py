"""What the comparison methods share: samples and folds that keep rare classes, and the record of a tuned fit."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints

_NEVER_HELD_OUT = -1


def sample_rows(y: Ints, weights: Floats, max_rows: int, seed: int) -> tuple[Ints, Floats]:
    """Return the indices and weights of at most about `max_rows` rows.

    The commonest classes are thinned first, and the weights keep each class's total.
    """
    if len(y) <= max_rows:
        return np.arange(len(y)), weights
    counts = np.bincount(y)
    quotas = np.arange(1, counts.max() + 1)
    sample_sizes = sum(np.minimum(quotas, count) for count in counts)
    quota = max(1, int(np.searchsorted(sample_sizes, max_rows, side="right")))
    sample = np.flatnonzero(_shuffled_ranks(y, seed) < quota)
    class_totals = np.bincount(y, weights)
    sample_totals = np.bincount(y[sample], weights[sample])
    return sample, weights[sample] * class_totals[y[sample]] / sample_totals[y[sample]]


def stratified_folds(y: Ints, n_folds: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Return (train, test) indices. A class's only row is never held out, so there may be no folds at all."""
    counts = np.bincount(y)
    class_starts = np.cumsum(counts) - counts
    fold_of_row = np.where(counts[y] > 1, (_shuffled_ranks(y, seed) + class_starts[y]) % n_folds, _NEVER_HELD_OUT)
    folds = np.unique(fold_of_row[fold_of_row != _NEVER_HELD_OUT])
    return [(np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold)) for fold in folds]


def tuned_settings(given: Any, used: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of the `used` values whose field in the settings `given` is None."""
    return {name: value for name, value in used.items() if getattr(given, name) is None}


def convergence_notes(converged: bool) -> list[str]:
    """Return a note if training did not converge."""
    return [] if converged else ["Training stopped at its limit of iterations, before it had converged."]


def _shuffled_ranks(y: Ints, seed: int) -> Ints:
    """Return each row's rank in a random order of its class, (n_rows,)."""
    counts = np.bincount(y)
    class_starts = np.cumsum(counts) - counts
    order = np.lexsort((np.random.default_rng(seed).random(len(y)), y))
    ranks = np.empty(len(y), dtype=np.intp)
    ranks[order] = np.arange(len(y)) - class_starts[y[order]]
    return ranks
