"""The training rows as all the blend's learners share them: scaled, with duplicates merged, and split into folds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.cache import HasCache
from csviz.common.progress import checkpoint
from csviz.models.blend.sample import Sample, Singles
from csviz.models.held_out import copy_numbers_of, encoded_for_fold, held_out_folds
from csviz.models.parts.scaling import fit_scaler
from csviz.models.rows import Rows
from csviz.runtime.rules.blend import Inputs

_MAX_ROWS_FOR_FIVE_FOLDS = 700
_MAX_CELLS_FOR_FOUR_FOLDS = 20_000  # rows × classes
_MAX_SCALING_ROWS = 50_000
_MAX_VALIDATION_CELLS = 100_000  # rows × classes
_MIN_VALIDATION_LIMIT = 1500  # rows, however many classes there are
_MIN_TUNING_ROWS = 900
_MIN_TUNING_MINORITY = 80  # rows outside the commonest class
_BLOCK_CELLS = 200_000


@dataclass(frozen=True, eq=False)
class Folds(HasCache):
    """The cross-validation folds of a blend.

    Duplicate rows are merged into one heavier row, so the samples' rows differ from the *original* rows.
    """

    inputs: Inputs
    seen: Ints  # the classes that have rows; the samples know no others
    whole: Sample  # all the rows, for the final fits
    training: tuple[Sample, ...]  # the training rows of each fold
    validation_rows: tuple[Ints, ...]  # in each fold, the held-out rows on which the learners are tuned and weighed
    all_validation: Sample  # the same rows, fold after fold
    merged: Ints  # for each original row, its index among the samples' inputs
    held_in: Ints  # for each original row, the fold that holds it out, or -1
    fair: Ints  # the held-out original rows whose fold has seen their class; the others say nothing about a learner

    @classmethod
    def of(cls, rows: Rows, seed: int) -> "Folds":
        """Prepare the training rows. Each fold gets target encodings that know nothing of the rows it holds out."""
        seen, original_y = np.unique(rows.y, return_inverse=True)
        n_classes = len(seen)

        # Merge the rows that are equal in their features, group and class.
        copies = copy_numbers_of(rows)
        groups = np.zeros_like(original_y) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
        keys = (copies * (groups.max() + 1) + groups) * n_classes + original_y
        distinct, merged = _merge_duplicates(keys, rows.times)
        n_rows = len(distinct)
        y = original_y[distinct]
        weights = _merged_weights(rows.weights, merged)

        scaling_rows = spread_sample(n_rows, _MAX_SCALING_ROWS)
        inputs = fit_inputs(rows.X[distinct[scaling_rows]], weights[scaling_rows])
        all_inputs = _transform_in_blocks(inputs, rows.X, distinct)
        whole = Sample(all_inputs, rows=np.arange(n_rows), y=y, weights=weights, n_classes=n_classes, seed=seed)

        times = None if rows.times is None else rows.times[distinct]
        rows_to_split = Rows(np.empty((n_rows, 0)), y, weights, seen, groups=groups[distinct], times=times)
        splits = held_out_folds(rows_to_split, _fold_count(n_rows, n_classes), seed, copies[distinct])
        held_in = np.full(n_rows, -1)
        is_fair = np.zeros(n_rows, dtype=bool)
        training = []
        for fold, (train, held_out) in enumerate(splits):
            held_in[held_out] = fold
            is_fair[held_out] = np.isin(y[held_out], y[train])
            encoded = encoded_for_fold(rows, np.flatnonzero(np.isin(merged, train)))
            fold_inputs = all_inputs if encoded is rows.X else _transform_in_blocks(inputs, encoded, distinct)
            training.append(replace(whole.subset(train), all_inputs=fold_inputs, seed=(seed + 1 + fold) % 2**32))

        in_fold_order = np.argsort(held_in, kind="stable")
        max_validation_rows = max(_MIN_VALIDATION_LIMIT, _MAX_VALIDATION_CELLS // n_classes)
        validation = whole.subset(in_fold_order[is_fair[in_fold_order]]).subsample(max_validation_rows)
        return cls(
            inputs=inputs,
            seen=seen,
            whole=whole,
            training=tuple(training),
            validation_rows=tuple(validation.rows[held_in[validation.rows] == fold] for fold in range(len(splits))),
            all_validation=validation,
            merged=merged,
            held_in=held_in[merged],
            fair=np.flatnonzero(is_fair[merged]),
        )

    def validation(self, folds: Sequence[int]) -> Sample:
        """Return the validation rows of some folds, which must be in increasing order, as one sample."""
        fold_sizes = [len(rows) for rows in self.validation_rows]
        fold_of_row = np.repeat(np.arange(len(fold_sizes)), fold_sizes)
        return self.all_validation.subset(np.flatnonzero(np.isin(fold_of_row, folds)))

    @cached_property
    def tuning_folds(self) -> Sequence[int]:
        """The folds in which every learner is tried: the last alone if it has enough validation rows, or else all."""
        all_folds = range(len(self.training))
        last_fold = all_folds[-1:]
        class_counts = np.bincount(self.validation(last_fold).y, minlength=1)
        n_rows = class_counts.sum()
        is_enough = n_rows >= _MIN_TUNING_ROWS and n_rows - class_counts.max() >= _MIN_TUNING_MINORITY
        return last_fold if is_enough else all_folds


def fit_inputs(X: Floats, weights: Floats) -> Inputs:
    """Fit the two scalings of X, (rows, columns), that the learners take."""
    standard = fit_scaler(X, weights, "standard")
    minimum = X.min(axis=0)
    maximum = X.max(axis=0)
    # A binary column is scaled by half its range. Standardised, a rare category would lie far from every other row.
    is_binary = ((minimum == X) | (maximum == X)).all(axis=0) & (standard.low < standard.high)
    spread = np.where(is_binary, np.maximum(maximum / 2 - minimum / 2, standard.spread), standard.spread)
    return Inputs(replace(standard, spread=spread), fit_scaler(X, weights, "rank"))


def _fold_count(n_rows: int, n_classes: int) -> int:
    """Return how many folds to use: fewer for more rows, where each is slower and the estimates are steadier."""
    if n_rows <= _MAX_ROWS_FOR_FIVE_FOLDS:
        return 5
    return 4 if n_rows * n_classes <= _MAX_CELLS_FOR_FOUR_FOLDS else 3


def _merge_duplicates(keys: Ints, times: Floats | None) -> tuple[Ints, Ints]:
    """Return the index of the earliest row with each key, and for every row the index of its key among those."""
    order = np.arange(len(keys)) if times is None else np.argsort(times, kind="stable")
    _, first_in_order = np.unique(keys[order], return_index=True)
    earliest = order[first_in_order]
    return earliest, np.searchsorted(keys[earliest], keys)


def _merged_weights(weights: Floats, merged: Ints) -> Floats:
    """Return the total weight of each merged row, scaled to a mean of 1."""
    # Dividing by a power of two is exact, and keeps the sums from overflowing.
    _, exponent = np.frexp(weights.max())
    totals = np.bincount(merged, np.ldexp(weights, -exponent))
    return np.maximum(totals / totals.mean(), 1e-12)


def _transform_in_blocks(inputs: Inputs, X: Floats, rows: Ints) -> Singles:
    """Return `inputs.transform(X[rows])` in single precision."""
    transformed = np.empty((len(rows), 2 * X.shape[1]), dtype=np.float32)
    block_size = max(256, _BLOCK_CELLS // X.shape[1])
    for start in range(0, len(rows), block_size):
        checkpoint()
        block = slice(start, start + block_size)
        transformed[block] = inputs.transform(X[rows[block]])
    return transformed
