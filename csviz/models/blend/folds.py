"""The training rows as all the blend's learners share them: scaled, with copies merged, and dealt into folds."""

from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.common.stages import Reusing
from csviz.models.blend.rule import Inputs
from csviz.models.blend.sample import Sample, Singles
from csviz.models.held_out import copy_numbers, held_out_folds
from csviz.models.rows import Rows

_FIVE_FOLD_ROWS = 700
_FOUR_FOLD_CELLS = 20_000  # rows × classes
_MOST_SCALING_ROWS = 50_000
_MOST_JUDGED_CELLS = 100_000
_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Folds(Reusing):
    inputs: Inputs
    seen: Ints  # the classes that have rows; the samples know no others
    whole: Sample
    training: tuple[Sample, ...]  # one for each fold
    judged: tuple[Ints, ...]  # in each fold, those of the held-out rows that choose and weigh the learners
    judges: Sample  # the same rows, joined
    held_in: Ints  # for each row as given, the fold that holds it out, or -1
    fair: Ints  # the rows as given whose fold has seen their class; the others say nothing about a learner

    @classmethod
    def of(cls, rows: Rows, seed: int) -> "Folds":
        seen, y = np.unique(rows.y, return_inverse=True)
        copies = copy_numbers(rows.X, y)
        groups = np.zeros_like(y) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
        first, merged = _merged((copies * (groups.max() + 1) + groups) * len(seen) + y, rows.times)
        weights = np.bincount(merged, np.ldexp(rows.weights, -np.frexp(rows.weights.max())[1]))
        weights, y = np.maximum(weights / weights.mean(), 1e-12), y[first]
        some = spread_sample(len(first), _MOST_SCALING_ROWS)
        inputs = Inputs.fit(rows.X[first[some]], weights[some])
        whole = Sample(_scaled(inputs, rows.X, first), np.arange(len(y)), y, weights, len(seen), seed)

        count = 5 if len(y) <= _FIVE_FOLD_ROWS else 4 if len(y) * len(seen) <= _FOUR_FOLD_CELLS else 3
        times = None if rows.times is None else rows.times[first]
        distinct = Rows(np.empty((len(y), 0)), y, weights, seen, groups[first], times)
        pairs = held_out_folds(distinct, count, seed, copies[first])
        held_in, is_fair = np.full(len(y), -1), np.zeros(len(y), dtype=bool)
        for fold, (kept, held) in enumerate(pairs):
            held_in[held], is_fair[held] = fold, np.isin(y[held], y[kept])
        by_fold = np.argsort(held_in, kind="stable")
        judges = whole.part(by_fold[is_fair[by_fold]]).thinned(max(1500, _MOST_JUDGED_CELLS // len(seen)))
        return cls(
            inputs,
            seen,
            whole,
            tuple(replace(whole.part(kept), seed=(seed + 1 + fold) % 2**32) for fold, (kept, _) in enumerate(pairs)),
            tuple(judges.rows[held_in[judges.rows] == fold] for fold in range(len(pairs))),
            judges,
            held_in[merged],
            np.flatnonzero(is_fair[merged]),
        )


def _merged(keys: Ints, times: Floats | None) -> tuple[Ints, Ints]:
    """The earliest row with each key, and each row's position among those."""
    order = np.arange(len(keys)) if times is None else np.argsort(times, kind="stable")
    first = order[np.unique(keys[order], return_index=True)[1]]
    return first, np.searchsorted(keys[first], keys)


def _scaled(inputs: Inputs, X: Floats, rows: Ints) -> Singles:
    scaled, size = np.empty((len(rows), 2 * X.shape[1]), dtype=np.float32), max(256, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(rows), size):
        checkpoint()
        scaled[start : start + size] = inputs.transform(X[rows[start : start + size]])
    return scaled
