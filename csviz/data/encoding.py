"""Fitting an `Encoder` to a data set's columns, and converting those columns to a model's stored form and back.

`csviz.runtime.reading.encoding` defines the stored form and the encodings. Nothing here looks at the labels: the
target encodings are added by `target_encoding`. Nothing that is learnt may be particular to one training row.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.data.dataset import Column, Dataset
from csviz.runtime.reading.encoding import MAX_ONE_HOT, SECONDS_PER_HOUR, UNSEEN, Cycle, Encoder, Input, date_part

MIN_ROWS_PER_CATEGORY = 2  # a category needs this many rows for the model to know it
MIN_ROWS_PER_TARGET_MEAN = 3  # from the mean of two labels, either person could work out the other's

_COMMON_SHARE = 0.05  # in a column of more than MAX_ONE_HOT categories, an indicator needs this share of the rows
_MIN_BLANK_NUMBERS = 5  # a numeric column needs this many blanks to get an indicator of them
_MIN_ROWS_IN_MEDIAN = 5
_MIN_GROUPS = 10  # fewer groups are sites or years, and not people

_HOUR = SECONDS_PER_HOUR
_DAY = 24 * _HOUR
# The seconds that the training dates must span for a cycle to come round. In less, it would only tell their order.
_MIN_SPANS: dict[Cycle, int] = {"hour": 23 * _HOUR, "weekday": 6 * _DAY, "month": 330 * _DAY}


class StoredEncoder(Encoder):
    """Passes the stored form on to an external estimator, which handles blanks and categories for itself.

    It is never written to a file.
    """

    def transform(self, X: Floats) -> Floats:
        """Return X as it is."""
        return X


def fit_encoder(columns: Sequence[Column], rows: Ints, groups: Ints | None = None) -> Encoder:
    """Fit an encoder to the training `rows` of these columns. `groups` has one entry for each of those rows."""
    return Encoder(tuple(fit_input(column, rows, groups) for column in columns))


def fit_score_encoder(columns: Sequence[Column], rows: Ints) -> Encoder:
    """Fit an encoder that leaves each column of scores one number, with the median in place of a blank."""
    return Encoder(tuple(replace(fit_input(column, rows), blanks="filled") for column in columns))


def fit_stored_encoder(columns: Sequence[Column], rows: Ints) -> StoredEncoder:
    """Fit a `StoredEncoder`. It keeps every category, since the estimator may know some that these rows lack."""
    inputs = []
    for column in columns:
        if column.categories is None:
            inputs.append(fit_input(column, rows))
            continue
        values = column.values[rows]
        counts = np.bincount(values[~np.isnan(values)].astype(np.intp), minlength=1)
        commonest = _commonest(counts, min(int(np.count_nonzero(counts)), MAX_ONE_HOT))
        feature = Input(
            column.name,
            fill=float(commonest[0]),
            categories=column.categories,
            marked=tuple(sorted(commonest)),
            blanks="flagged" if np.isnan(values).any() else "pooled",
        )
        inputs.append(feature)
    return StoredEncoder(tuple(inputs))


def fit_input(column: Column, rows: Ints, groups: Ints | None = None) -> Input:
    """Fit the encoding of one column to the training `rows`. `groups` has one entry for each of those rows."""
    if column.is_date:
        return _fit_dates(column.name, column.moments(column.values[rows]))
    if column.categories is not None:
        return _fit_categories(column, rows, groups)
    values = column.values[rows]
    known = values[np.isfinite(values)]
    has_blanks = len(values) - len(known) >= _MIN_BLANK_NUMBERS
    return Input(column.name, _private_median(known), blanks="flagged" if has_blanks else "filled")


def _private_median(values: Floats) -> float:
    """Return the median or, where that would be one row's own value, the mean of the five or six in the middle."""
    if not len(values):
        return 0.0
    median = np.median(values)
    if np.count_nonzero(values == median) >= _MIN_ROWS_IN_MEDIAN:
        return float(median)
    n_trimmed = max(0, (len(values) - _MIN_ROWS_IN_MEDIAN) // 2)
    return float(np.sort(values)[n_trimmed : len(values) - n_trimmed].mean())


def _fit_categories(column: Column, rows: Ints, groups: Ints | None) -> Input:
    """Keep the categories that several training rows have. All others are pooled with those never seen."""
    assert column.categories is not None
    n_categories = len(column.categories)
    levels = np.nan_to_num(column.values[rows], nan=n_categories).astype(np.intp)  # a blank is the last level
    n_sources = count_sources(levels, n_categories + 1, groups)
    kept = np.flatnonzero(n_sources[:-1] >= MIN_ROWS_PER_CATEGORY)
    are_many = len(kept) > MAX_ONE_HOT
    if are_many:
        kept = np.flatnonzero(n_sources[:-1] >= MIN_ROWS_PER_TARGET_MEAN)
    counts = np.bincount(levels, minlength=n_categories)[kept]
    n_common = max(1, int(np.count_nonzero(counts >= _COMMON_SHARE * len(rows))))
    commonest = _commonest(counts, n_common if are_many else len(kept))
    return Input(
        column.name,
        fill=float(commonest[0]),
        categories=tuple(column.categories[index] for index in kept),
        marked=tuple(sorted(commonest)),
        blanks="flagged" if n_sources[-1] >= MIN_ROWS_PER_CATEGORY else "pooled",
    )


def count_sources(levels: Ints, n_levels: int, groups: Ints | None) -> Ints:
    """Count the rows that have each level or, where rows come in many groups such as patients, the groups.

    Rows of level -1 are not counted. The result has shape (n_levels,).
    """
    has_level = levels >= 0
    if groups is None or np.count_nonzero(np.bincount(groups)) < _MIN_GROUPS:
        return np.bincount(levels[has_level], minlength=n_levels)
    pairs = np.unique(groups[has_level] * n_levels + levels[has_level])
    return np.bincount(pairs % n_levels, minlength=n_levels)


def _commonest(counts: Ints, k: int) -> list[int]:
    """Return the indices of the k largest counts, largest first. Every column needs one, even if it is empty."""
    indices: list[int] = np.argsort(-counts, kind="stable")[:k].tolist()
    return indices if indices else [0]


def _fit_dates(name: str, moments: Floats) -> Input:
    """Fit to the training rows' dates, given as seconds from 1970, without keeping any of them."""
    known = moments[~np.isnan(moments)]
    blanks: Literal["flagged", "pooled"] = "flagged" if len(moments) - len(known) >= MIN_ROWS_PER_CATEGORY else "pooled"
    if not len(known):
        return Input(name, 0.0, blanks=blanks, is_date=True)
    # The typical date is made up: the commonest hour, weekday and month, in 1970.
    hours_of_1970 = np.arange(0.0, 365 * _DAY, _HOUR)
    modes = {cycle: np.bincount(date_part(known, cycle)).argmax() for cycle in _MIN_SPANS}
    matches = [date_part(hours_of_1970, cycle) == mode for cycle, mode in modes.items()]
    typical = hours_of_1970[np.all(matches, axis=0).argmax()]
    return Input(name, float(typical), blanks=blanks, is_date=True, cycles=recurring_cycles(known))


def recurring_cycles(moments: Floats) -> tuple[Cycle, ...]:
    """Return the parts of these dates, given as seconds from 1970, that vary and that come round within them."""
    known = moments[~np.isnan(moments)]
    if not len(known):
        return ()
    are_monthly = (np.diff(np.unique(known // _DAY)) >= 28).all()
    cycles = []
    for cycle, min_span in _MIN_SPANS.items():
        if are_monthly and cycle == "weekday":  # a month's first weekday says nothing but the year
            continue
        if np.ptp(known) >= min_span and np.ptp(date_part(known, cycle)) > 0:
            cycles.append(cycle)
    return tuple(cycles)


def stored_values(feature: Input, column: Column, values: Floats) -> Floats:
    """Convert some values of a data set's `column`, shape (rows,), to the stored form of a model's `feature`."""
    if feature.is_date:
        return column.moments(values)
    if feature.categories is None or column.categories is None or feature.categories == column.categories:
        return values
    lookup = np.full(len(column.categories) + 1, UNSEEN)  # never empty, since a blank looks up index 0
    column_indices = np.array([column.position_of.get(name, -1) for name in feature.categories], dtype=np.intp)
    is_shared = column_indices >= 0
    lookup[column_indices[is_shared]] = np.flatnonzero(is_shared)
    return np.where(np.isnan(values), np.nan, lookup[np.nan_to_num(values).astype(np.intp)])


def stored_features(encoder: Encoder, columns: Sequence[Column], X: Floats) -> Floats:
    """Convert rows X of a data set's `columns`, shape (rows, columns), to stored form, shape (rows, inputs).

    The encoder's inputs are found among the columns by name. If they are all the columns, and numbers, X is not copied.
    """
    names = tuple(column.name for column in columns)
    if names == encoder.names and all(feature.is_number for feature in encoder.inputs):
        return X
    index_of = {name: index for index, name in enumerate(names)}
    stored = []
    for feature in encoder.inputs:
        index = index_of[feature.name]
        stored.append(stored_values(feature, columns[index], X[:, index]))
    return np.array(stored).T


def stored_rows(inputs: Sequence[Input], data: Dataset, rows: Ints) -> Floats:
    """Return rows of a data set in the stored form of a model's `inputs`, shape (rows, inputs)."""
    stored = []
    for feature in inputs:
        column = data.column(feature.name)
        stored.append(stored_values(feature, column, column.values[rows]))
    return np.column_stack(stored)


def column_from_stored(feature: Input, stored: Floats) -> Column:
    """Make a data set's column from values in stored form, shape (rows,). Unseen categories become one more."""
    if feature.categories is not None and (stored == UNSEEN).any():
        other = "(other)"
        while other in feature.categories:
            other = f"({other})"
        indices = np.where(stored == UNSEEN, len(feature.categories), stored)
        return Column(feature.name, indices, (*feature.categories, other))
    if not feature.is_date:
        return Column(feature.name, stored, feature.categories)
    is_known = ~np.isnan(stored)
    moments, codes = np.unique(stored[is_known].astype("datetime64[s]"), return_inverse=True)
    values = np.full(len(stored), np.nan)
    values[is_known] = codes
    return Column(feature.name, values, tuple(str(moment) for moment in moments), is_date=True)
