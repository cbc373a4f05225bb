"""Detecting test rows that repeat training rows, so that a model could look good by memorising them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.data.dataset import Dataset, row_keys
from csviz.data.encoding import fit_encoder, stored_rows
from csviz.data.splits import Split, split_rows

_MIN_ROWS = 12  # fewer prove nothing
_N_SCREENING_COLUMNS = 6
_MIN_EXCESS_FRACTION = 0.05  # of the test rows, that are copies beyond what chance gives
_MIN_EXCESS_DEVIATIONS = 3
_MAX_COPY_ERROR = 0.1  # the fraction of copies whose label differs from their original's
_MIN_GAIN_FRACTION = 0.02  # of the test rows, that memorising gets right and a nearest neighbour would not
_MAX_QUERY_ROWS = 400
_MAX_REFERENCE_ROWS = 4000
_MAX_NEIGHBOUR_COLUMNS = 100


@dataclass(frozen=True)
class Repeats:
    """How many test rows repeat a training row, and whether that matters."""

    tested: int  # all the test rows
    repeated: int  # those that equal a training row in every feature
    flatter: bool = False  # whether they would make a model look better than it is


def safe_split(data: Dataset, features: tuple[str, ...], split: Split, seed: int) -> Split:
    """Return `split`, changed to keep copies together if test rows that copy training rows would flatter a model.

    Copies are rows that are the same in all of `features`. A separate test file is never rearranged.
    """
    if split.copies_together or data.test_rows or not len(data):
        return split
    if features != data.features:
        data = data.with_features(features)
    repeats = find_repeats(data, split_rows(data, split, seed))
    return replace(split, copies_together=repeats.flatter)


def find_repeats(data: Dataset, pairs: list[tuple[Ints, Ints]]) -> Repeats:
    """Count the test rows that copy a training row, over the (training, test) `pairs` of a split."""
    n_tested = sum(len(test) for _, test in pairs)
    columns = [column.values for column in data.identifying_columns]
    screening_keys = row_keys(columns[:_N_SCREENING_COLUMNS], len(data))
    if len(np.unique(screening_keys)) == len(data):  # most data ends here, without a pass over the other columns
        return Repeats(n_tested, 0)
    copies, originals = _find_copies(row_keys(columns, len(data)), pairs)
    return Repeats(n_tested, len(copies), _would_flatter(data, pairs, copies, originals))


def _would_flatter(data: Dataset, pairs: list[tuple[Ints, Ints]], copies: Ints, originals: Ints) -> bool:
    """Return whether these test rows, which copy the training rows `originals`, would flatter a model.

    Repeats are normal where the columns have few values. They flatter only if there are far more than chance gives,
    and they share their label far more often than rows that are merely alike.
    """
    if len(copies) < _MIN_ROWS or data.from_counts:
        return False
    n_tested = sum(len(test) for _, test in pairs)
    chance_copies, _ = _find_copies(row_keys(_shuffled_within_classes(data), len(data)), pairs)
    n_by_chance = len(chance_copies)
    chance_deviation = np.sqrt(2 * n_by_chance * (1 - n_by_chance / n_tested))  # of a difference of two such counts
    n_excess = len(copies) - n_by_chance
    if n_excess < max(_MIN_ROWS, _MIN_EXCESS_FRACTION * n_tested, _MIN_EXCESS_DEVIATIONS * chance_deviation):
        return False
    copy_error = float(np.mean(data.y[copies] != data.y[originals]))
    if copy_error > _MAX_COPY_ERROR:
        return False
    if n_by_chance < 0.01 * n_tested and len(copies) > n_tested / 2:
        return True  # at the least, there are fewer rows than it seems
    neighbour_error = _nearest_neighbour_error(data, copies)
    n_gained = n_excess * (neighbour_error - copy_error)
    return copy_error < neighbour_error / 4 and n_gained >= max(_MIN_ROWS, _MIN_GAIN_FRACTION * n_tested)


def _shuffled_within_classes(data: Dataset) -> Iterator[Floats]:
    """Yield each feature's values, shuffled among the rows of each class, so that any copies are by chance."""
    random = np.random.default_rng(0)
    rows_by_class = [np.flatnonzero(data.y == label) for label in np.unique(data.y)]
    for column in data.identifying_columns:
        shuffled = column.values.copy()
        for rows in rows_by_class:
            shuffled[rows] = random.permutation(column.values[rows])
        yield shuffled


def _find_copies(keys: NDArray[np.uint64], pairs: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """Return the test rows that have a training row's key, and one such training row for each."""
    _, codes = np.unique(keys, return_inverse=True)
    copies = []
    originals = []
    for train, test in pairs:
        train_row_by_code = np.full(len(keys), -1)
        train_row_by_code[codes[train]] = train
        matches = train_row_by_code[codes[test]]
        copies.append(test[matches >= 0])
        originals.append(matches[matches >= 0])
    return np.concatenate(copies), np.concatenate(originals)


def _nearest_neighbour_error(data: Dataset, rows: Ints) -> float:
    """Estimate, on a sample, the fraction of `rows` whose nearest different row has another label."""
    queries = rows[spread_sample(len(rows), _MAX_QUERY_ROWS)]
    references = spread_sample(len(data), _MAX_REFERENCE_ROWS)
    both = np.concatenate([queries, references])
    n_queries = len(queries)

    all_columns = data.identifying_columns
    columns = [all_columns[index] for index in spread_sample(len(all_columns), _MAX_NEIGHBOUR_COLUMNS)]
    encoder = fit_encoder(columns, references)
    X = encoder.transform(stored_rows(encoder.inputs, data, both))
    X = X / np.maximum(np.abs(X).max(axis=0), 1e-300)  # first, so that the variance cannot overflow
    X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-12)

    # Squared distances, without the query's own norm, which does not change their order.
    distances = (X[n_queries:] ** 2).sum(axis=1) - 2 * X[:n_queries] @ X[n_queries:].T
    keys = row_keys((column.values[both] for column in data.identifying_columns), len(both))
    distances[keys[:n_queries, None] == keys[n_queries:]] = np.inf
    neighbours = references[distances.argmin(axis=1)]
    return float(np.mean(data.y[queries] != data.y[neighbours]))
