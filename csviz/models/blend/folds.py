"""The training rows as all the blend's learners share them: scaled, with copies merged, and dealt into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.cache import HasCache
from csviz.common.progress import checkpoint
from csviz.models.blend.sample import Sample, Singles
from csviz.models.held_out import copy_numbers, encoded_for_fold, held_out_folds
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.runtime.rules.blend import Inputs

_FIVE_FOLD_ROWS = 700
_FOUR_FOLD_CELLS = 20_000  # rows × classes
_MOST_SCALING_ROWS = 50_000
_MOST_JUDGED_CELLS = 100_000
_MIN_TUNING_ROWS = 900
_MIN_TUNING_MINORITY = 80  # rows outside the commonest class
_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Folds(HasCache):
    inputs: Inputs
    seen: Ints  # the classes that have rows; the samples know no others
    whole: Sample
    training: tuple[Sample, ...]  # one for each fold
    judged: tuple[Ints, ...]  # in each fold, those of the held-out rows that choose and weigh the learners
    all_judges: Sample  # the same rows, joined
    merged: Ints  # for each row as given, its position among the samples' inputs
    held_in: Ints  # for each row as given, the fold that holds it out, or -1
    fair: Ints  # the rows as given whose fold has seen their class; the others say nothing about a learner

    @classmethod
    def of(cls, rows: Rows, seed: int) -> "Folds":
        """Prepare the training rows. Each fold gets target encodings that know nothing of the rows it holds out."""
        seen, given_y = np.unique(rows.y, return_inverse=True)
        copies = copy_numbers(rows.unencoded, given_y)
        groups = np.zeros_like(given_y) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
        keys = (copies * (groups.max() + 1) + groups) * len(seen) + given_y
        first, merged = _merged(keys, rows.times)
        y = given_y[first]
        weights = np.bincount(merged, np.ldexp(rows.weights, -np.frexp(rows.weights.max())[1]))
        weights = np.maximum(weights / weights.mean(), 1e-12)

        scaling_rows = spread_sample(len(first), _MOST_SCALING_ROWS)
        inputs = fit_inputs(rows.X[first[scaling_rows]], weights[scaling_rows])
        whole = Sample(_scaled(inputs, rows.X, first), np.arange(len(y)), y, weights, len(seen), seed)

        times = None if rows.times is None else rows.times[first]
        distinct = Rows(np.empty((len(y), 0)), y, weights, seen, groups[first], times)
        pairs = held_out_folds(distinct, _fold_count(len(y), len(seen)), seed, copies[first])
        held_in = np.full(len(y), -1)
        is_fair = np.zeros(len(y), dtype=bool)
        training = []
        for fold, (kept, held) in enumerate(pairs):
            held_in[held] = fold
            is_fair[held] = np.isin(y[held], y[kept])
            encoded = encoded_for_fold(rows, np.flatnonzero(np.isin(merged, kept)))
            all_inputs = whole.all_inputs if encoded is rows.X else _scaled(inputs, encoded, first)
            training.append(replace(whole.part(kept), all_inputs=all_inputs, seed=(seed + 1 + fold) % 2**32))

        by_fold = np.argsort(held_in, kind="stable")
        judges = whole.part(by_fold[is_fair[by_fold]]).thinned(max(1500, _MOST_JUDGED_CELLS // len(seen)))
        judged = tuple(judges.rows[held_in[judges.rows] == fold] for fold in range(len(pairs)))
        fair = np.flatnonzero(is_fair[merged])
        return cls(inputs, seen, whole, tuple(training), judged, judges, merged, held_in[merged], fair)

    def judges(self, folds: Sequence[int]) -> Sample:
        """Return the judged rows of some folds, which must be in rising order, as one sample."""
        fold_of_judge = np.repeat(np.arange(len(self.judged)), [len(rows) for rows in self.judged])
        return self.all_judges.part(np.flatnonzero(np.isin(fold_of_judge, folds)))

    @cached_property
    def tuning_folds(self) -> Sequence[int]:
        """The folds in which every learner is tried: the last alone if it has rows enough to judge by, or else all."""
        all_folds = range(len(self.training))
        class_counts = np.bincount(self.judges(all_folds[-1:]).y, minlength=1)
        n_rows = class_counts.sum()
        is_enough = n_rows >= _MIN_TUNING_ROWS and n_rows - class_counts.max() >= _MIN_TUNING_MINORITY
        return all_folds[-1:] if is_enough else all_folds


def _fold_count(n_rows: int, n_classes: int) -> int:
    """Return how many folds to use: fewer for more rows, where each is dearer and the estimates are steadier."""
    if n_rows <= _FIVE_FOLD_ROWS:
        return 5
    return 4 if n_rows * n_classes <= _FOUR_FOLD_CELLS else 3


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


def fit_inputs(X: Floats, weights: Floats) -> Inputs:
    """Fit the two scalings of X, (rows, columns), that the learners take."""
    standard = fit_scaler(X, weights, "standard")
    minimum = X.min(axis=0)
    maximum = X.max(axis=0)
    # A binary column is scaled by half its range. Standardised, a rare category would lie far from every other row.
    is_binary = ((minimum == X) | (maximum == X)).all(axis=0) & (standard.low < standard.high)
    spread = np.where(is_binary, np.maximum(maximum / 2 - minimum / 2, standard.spread), standard.spread)
    return Inputs(replace(standard, spread=spread), fit_scaler(X, weights, "rank"))
