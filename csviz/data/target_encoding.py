"""Target encoding: describing each level of a variable by the classes of the training rows that have it.

A level's class shares are shrunk towards those of all the rows, by as much as a beta-binomial model of the column calls
for, and encoded as log ratios to them. So a level that says nothing, or that the model does not know, is zero.

A row's own label is part of its level's shares, and a model trained on them would trust them too much. Training rows
are therefore *cross-fitted*: each is encoded from other rows, just as a new row will be.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.encoding import MIN_ROWS_PER_TARGET_MEAN, count_sources
from csviz.runtime.reading.encoding import CYCLE_LENGTHS, MAX_ONE_HOT, Encoder, Input

_MAX_DIRECTIONS = 8  # encoded columns for one variable, however many classes there are
_MIN_PRIOR_ROWS = 2.0  # bounds on how many rows the prior may count as
_MAX_PRIOR_ROWS = 100.0
_DECIMALS = 2  # so that a level's counts by class cannot be worked out exactly from a model file
_MAX_TENTATIVE_P_VALUE = 0.005  # for a tentative column to be used
_MAX_CYCLE_P_VALUE = 0.15  # for a part of a date to be used, which costs little if it is noise
_MIN_CODE_Z_SCORE = 4.0  # of the difference between neighbouring values
_MAX_CODE_SHARE = 0.25  # of the rows; a value that has more is a quantity's resting point, such as 0
_DISTANT_PAIRINGS = 8
_MIN_ROUGHNESS = 0.7  # how much neighbouring codes differ, as a share of how much distant ones do


@dataclass(frozen=True)
class Labels:
    """What is known of some training rows besides their features. Each array has shape (rows,)."""

    n_classes: int
    y: Ints
    weights: Floats
    groups: Ints | None = None

    def among(self, rows: Ints) -> "Labels":
        """Return the labels of the rows at these indices."""
        groups = None if self.groups is None else self.groups[rows]
        return Labels(self.n_classes, self.y[rows], self.weights[rows], groups)


def detect_code_columns(encoder: Encoder, stored: Floats, labels: Labels) -> Encoder:
    """Find the columns of whole numbers that are codes, such as branch numbers, and give their inputs those codes.

    `stored` is training rows in stored form, shape (rows, inputs). No two may be copies, or share a group.
    """
    inputs = []
    for feature, values in zip(encoder.inputs, stored.T, strict=True):
        checkpoint()
        codes = _codes_among(values, labels) if feature.is_number else ()
        inputs.append(replace(feature, codes=codes) if codes else feature)
    return Encoder(tuple(inputs))


def drop_uninformative(encoder: Encoder, stored: Floats, labels: Labels, tentative: Collection[str]) -> Encoder:
    """Drop the parts of dates over which the classes do not vary, and the `tentative` inputs with no clear link.

    Rows to score then need no such column. `stored` is the training rows in stored form, shape (rows, inputs).
    """
    inputs = []
    kept = []
    for feature, values in zip(encoder.inputs, stored.T, strict=True):
        p_values: list[float] = []
        if feature.is_date:
            parts = zip(feature.cycles, feature.levels(values), strict=True)
            by_cycle = {cycle: _cycle_p_value(levels, CYCLE_LENGTHS[cycle], labels) for cycle, levels in parts}
            p_values += by_cycle.values()
            feature = replace(
                feature, cycles=tuple(cycle for cycle in by_cycle if by_cycle[cycle] < _MAX_CYCLE_P_VALUE)
            )
        elif feature.name in tentative:
            p_values.append(_p_value(np.nan_to_num(values, nan=-2).astype(np.intp), labels.y))
        if feature.name in tentative and feature.blanks == "flagged":
            p_values.append(_p_value(np.isnan(values).astype(np.intp), labels.y))
        inputs.append(feature)
        if feature.name not in tentative or min(p_values, default=1) < _MAX_TENTATIVE_P_VALUE:
            kept.append(feature)
    return Encoder(tuple(kept or inputs))


def needs_target_encoding(encoder: Encoder) -> bool:
    """Return whether any of the encoder's inputs has levels to encode."""
    return any(feature.level_counts for feature in encoder.inputs)


def fit_transform(
    encoder: Encoder, stored: Floats, labels: Labels, folds: Sequence[tuple[Ints, Ints]]
) -> tuple[Encoder, Floats]:
    """Fit an encoder's target encodings to training rows, and encode those rows by cross-fitting.

    Parameters
    ----------
    encoder : Encoder
        Any target encodings that it has are replaced by others of the same width.
    stored : ndarray of shape (rows, inputs)
        The training rows in stored form.
    labels : Labels
        Those rows' classes, weights and groups.
    folds : sequence of (rows to learn from, rows to encode)
        A row that no fold encodes gets zeros, like a row of a new category.

    Returns
    -------
    encoder : Encoder
        The encoder for new rows, fitted to all the training rows.
    X : ndarray of shape (rows, encoder.width)
    """
    fitted_inputs = []
    blocks = []
    for feature, values in zip(encoder.inputs, stored.T, strict=True):
        fitted, block = _fit_transform_input(feature, values, labels, folds)
        fitted_inputs.append(fitted)
        blocks.append(block)
    return Encoder(tuple(fitted_inputs)), np.hstack(blocks)


def _fit_transform_input(
    feature: Input, values: Floats, labels: Labels, folds: Sequence[tuple[Ints, Ints]]
) -> tuple[Input, Floats]:
    """Do `fit_transform` for one input, whose `values` have shape (rows,)."""
    blocks = [replace(feature, target_encodings=()).transform(values)]
    encodings = []
    for levels, n_levels in zip(feature.levels(values), feature.level_counts, strict=True):
        overall = _LevelStatistics.of(levels, n_levels, labels)
        prior_rows = overall.prior_rows()
        directions = overall.directions(prior_rows)

        tables = []
        by_fold = [_LevelStatistics.of(levels[train], n_levels, labels.among(train)) for train, _ in folds]
        for statistics in (overall, *by_fold):
            checkpoint()
            table = statistics.log_ratios(prior_rows) @ directions
            if not feature.is_date:  # how common a category is often says something too
                table = np.column_stack([table, np.log1p(statistics.frequencies * len(levels))])
            tables.append(table.round(_DECIMALS))

        cross_fitted = np.zeros((len(levels), tables[0].shape[1]))
        for table, (_, held_out) in zip(tables[1:], folds, strict=True):
            with_level = held_out[levels[held_out] >= 0]
            cross_fitted[with_level] = table[levels[with_level]]
        blocks.append(cross_fitted)
        encodings.append(tuple(tuple(column) for column in tables[0].T.tolist()))
    return replace(feature, target_encodings=tuple(encodings)), np.hstack(blocks)


@dataclass(frozen=True)
class _LevelStatistics:
    """The class distribution of each level. A level that only one or two people have counts as having no rows."""

    shares: Floats  # (levels, classes): each class's share of the level's rows
    sizes: Floats  # (levels,): Kish's effective number of rows
    frequencies: Floats  # (levels,): the share of the rows that have the level
    prior: Floats  # (classes,): each class's share of all the rows, kept above zero

    @classmethod
    def of(cls, levels: Ints, n_levels: int, labels: Labels) -> "_LevelStatistics":
        """Compute the statistics of rows whose `levels`, shape (rows,), are indices, or negative for none."""
        weights = labels.weights / labels.weights.max()
        class_totals = np.bincount(labels.y, weights, labels.n_classes)
        prior = np.maximum(class_totals / class_totals.sum(), 1e-9)

        is_shared = count_sources(levels, n_levels, labels.groups) >= MIN_ROWS_PER_TARGET_MEAN
        used = np.flatnonzero(np.append(is_shared, False)[levels])
        cells = levels[used] * labels.n_classes + labels.y[used]
        by_class = np.bincount(cells, weights[used], n_levels * labels.n_classes).reshape(n_levels, -1)
        totals = by_class.sum(axis=1)
        squares = np.bincount(levels[used], weights[used] ** 2, n_levels)
        tiny = np.finfo(float).tiny
        shares = by_class / np.maximum(totals, tiny)[:, None]
        sizes = totals**2 / np.maximum(squares, tiny)
        return cls(shares, sizes, np.bincount(levels[used], minlength=n_levels) / len(levels), prior)

    def prior_rows(self) -> float:
        """Estimate how many rows the prior is worth, by the method of moments on Pearson's chi-squared statistic."""
        n_levels = np.count_nonzero(self.sizes)
        n_classes = np.count_nonzero(self.sizes @ self.shares)
        if min(n_levels, n_classes) < 2:
            return _MAX_PRIOR_ROWS
        n_rows = self.sizes.sum()
        chi_squared = self.sizes @ ((self.shares - self.prior) ** 2 / self.prior).sum(axis=1)
        excess = chi_squared / (n_classes - 1) - (n_levels - 1)
        excess_if_pure = n_rows - self.sizes @ self.sizes / n_rows - (n_levels - 1)
        if excess <= 0:
            return _MAX_PRIOR_ROWS
        return float(np.clip(excess_if_pure / excess - 1, _MIN_PRIOR_ROWS, _MAX_PRIOR_ROWS))

    def log_ratios(self, prior_rows: float) -> Floats:
        """Return the log of each level's shrunk class shares over the prior's, centred; shape (levels, classes)."""
        level_weight = (self.sizes / (self.sizes + prior_rows))[:, None]
        logs = np.log(level_weight * self.shares / self.prior + (1 - level_weight))
        return logs - logs.mean(axis=1, keepdims=True)

    def directions(self, prior_rows: float) -> Floats:
        """Return the map from log ratios to encoded columns, shape (classes, columns).

        Two classes give the log odds, and a few give a column each. Many give their leading principal components.
        """
        n_classes = len(self.prior)
        if n_classes == 2:
            return np.array([[-1.0], [1.0]])
        if n_classes <= _MAX_DIRECTIONS:
            return np.eye(n_classes)
        logs = self.log_ratios(prior_rows)
        _, components = np.linalg.eigh((logs.T * self.sizes) @ logs)
        leading = components[:, ::-1][:, :_MAX_DIRECTIONS]
        largest_entries = leading[np.abs(leading).argmax(axis=0), np.arange(_MAX_DIRECTIONS)]
        return leading * np.sign(largest_entries)  # the same signs on every machine


def _cycle_p_value(levels: Ints, n_levels: int, labels: Labels) -> float:
    """Test whether the classes vary over a cycle: level by level and, to catch a slow wave, quarter by quarter."""
    has_level = levels >= 0
    y = labels.y[has_level]
    return 2 * min(_p_value(levels[has_level], y), _p_value(levels[has_level] * 4 // n_levels, y))


def _p_value(levels: Ints, y: Ints) -> float:
    """Test whether rows' levels and classes are independent, by Pearson's chi-squared statistic.

    Most levels may have only a few rows. So the statistic is referred to a scaled chi-squared distribution, which has
    its exact mean and variance over all permutations of the labels (Haldane and Dawson's formulas).
    """
    from scipy.special import chdtrc

    _, levels, level_sizes = np.unique(levels, return_inverse=True, return_counts=True)
    _, y, class_sizes = np.unique(y, return_inverse=True, return_counts=True)
    n_rows = len(y)
    if min(len(level_sizes), len(class_sizes)) < 2 or n_rows < 4:
        return 1.0
    cells, observed = np.unique(levels * len(class_sizes) + y, return_counts=True)
    expected = level_sizes[cells // len(class_sizes)] * (class_sizes[cells % len(class_sizes)] / n_rows)
    chi_squared = (observed**2 / expected).sum() - n_rows

    mean = n_rows * (len(level_sizes) - 1) * (len(class_sizes) - 1) / (n_rows - 1)
    margins = (level_sizes, class_sizes)
    freedom = np.array([(len(sizes) - 1) * (n_rows - len(sizes)) / (n_rows - 1) for sizes in margins])
    unevenness = np.array([(n_rows * (1 / sizes).sum() - len(sizes) ** 2) / (n_rows - 2) for sizes in margins])
    variance = 2 * n_rows / (n_rows - 3) * (freedom - unevenness).prod() + n_rows**2 / (n_rows - 1) * unevenness.prod()
    if variance <= 0:
        return 1.0
    return float(chdtrc(2 * mean**2 / variance, 2 * mean * max(chi_squared, 0) / variance))


def _codes_among(values: Floats, labels: Labels) -> tuple[float, ...]:
    """Return the repeated values of a column of whole numbers if they act as categories, and otherwise nothing.

    Neighbouring values of a quantity have much the same classes. Neighbouring codes differ beyond chance, and about as
    much as distant ones do.
    """
    is_known = np.isfinite(values)
    if (values[is_known] % 1).any():
        return ()
    distinct, levels, counts = np.unique(values[is_known], return_inverse=True, return_counts=True)
    is_repeated = counts >= MIN_ROWS_PER_TARGET_MEAN
    if is_repeated.sum() <= MAX_ONE_HOT or counts.max() > _MAX_CODE_SHARE * len(levels):
        return ()
    cells = levels * labels.n_classes + labels.y[is_known]
    by_class = np.bincount(cells, minlength=len(distinct) * labels.n_classes).reshape(len(distinct), -1)[is_repeated]
    # One pairing of a few dozen levels is noisy, so each figure is the mean over several.
    n_pairs = (len(by_class) - 1) // 2
    neighbour_pairings = [(by_class[first::2], by_class[first + 1 :: 2]) for first in (0, 1)]
    second_half = by_class[n_pairs : 2 * n_pairs]
    shifts = np.arange(_DISTANT_PAIRINGS) * n_pairs // _DISTANT_PAIRINGS
    neighbours = np.mean([_pair_z_score(left[:n_pairs], right[:n_pairs]) for left, right in neighbour_pairings])
    distant = np.mean([_pair_z_score(by_class[:n_pairs], np.roll(second_half, shift, axis=0)) for shift in shifts])
    are_codes = neighbours > max(_MIN_CODE_Z_SCORE, _MIN_ROUGHNESS * distant)
    return tuple(distinct[is_repeated].tolist()) if are_codes else ()


def _pair_z_score(first: Ints, second: Ints) -> float:
    """Return by how many standard deviations pairs of levels differ in their classes, by a sum of chi-squared tests.

    Each argument has shape (pairs, classes), and holds the counts of one level of every pair.
    """
    both = first + second
    n_rows = both.sum(axis=1)
    first_share = first.sum(axis=1) / n_rows
    deviations = first - first_share[:, None] * both
    chi_squared = (deviations**2 / np.maximum(both, 1)).sum(axis=1) / (first_share * (1 - first_share))
    unbiased = chi_squared * (n_rows - 1) / n_rows
    degrees_of_freedom = (np.count_nonzero(both, axis=1) - 1).sum()
    return float((unbiased.sum() - degrees_of_freedom) / np.sqrt(2 * max(degrees_of_freedom, 1)))
