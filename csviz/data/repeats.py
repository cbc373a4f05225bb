"""Whether test rows repeat training rows, so that a model can look good by remembering them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.data.copies import row_keys
from csviz.data.dataset import Dataset
from csviz.data.encoding import Encoder, stored_rows
from csviz.data.splits import Split, split_rows

_FEWEST = 12  # rows; fewer prove nothing
_ROWS_ASKED, _ROWS_SEARCHED, _COLUMNS_SEARCHED = 400, 4000, 100


@dataclass(frozen=True)
class Repeats:
    tested: int
    repeated: int  # test rows that are the same as a training row in every feature
    flatter: bool = False


def safe_split(data: Dataset, features: tuple[str, ...], split: Split, seed: int) -> Split:
    """Return `split`, changed to keep copies together if test rows that copy training rows would flatter a model.

    Copies are rows that are the same in all of `features`. A separate test file is never rearranged.
    """
    if split.copies_together or data.test_rows or not len(data):
        return split
    if features != data.features:
        data = data.with_features(features)
    repeats = find_repeats(data, split_rows(data, split, seed))
    return replace(split, copies_together=bool(repeats.flatter))


def find_repeats(data: Dataset, pairs: list[tuple[Ints, Ints]]) -> Repeats:
    """Over the (training, test) `pairs` of a split.

    Repeats are normal where the columns have few values. They flatter only if there are far more than chance gives,
    and they share their label far more often than rows that are merely alike.
    """
    tested, columns = sum(len(test) for _, test in pairs), [column.values for column in data.feature_columns]
    if len(np.unique(row_keys(columns[:6], len(data)))) == len(data):  # most data ends here, unread
        return Repeats(tested, 0)
    copies, originals = _copies(row_keys(columns, len(data)), pairs)
    if len(copies) < _FEWEST or data.from_counts:
        return Repeats(tested, len(copies))
    by_chance = len(_copies(row_keys(_shuffled_within_classes(columns, data.y), len(data)), pairs)[0])
    excess, differing = len(copies) - by_chance, float(np.mean(data.y[copies] != data.y[originals]))
    if excess < max(_FEWEST, 0.05 * tested, 3 * np.sqrt(2 * by_chance * (1 - by_chance / tested))) or differing > 0.1:
        return Repeats(tested, len(copies))
    if by_chance < 0.01 * tested and len(copies) > tested / 2:  # at the least, there are fewer rows than it seems
        return Repeats(tested, len(copies), True)
    alike_differing = _neighbours_differing(data, copies)
    flatter = differing < alike_differing / 4 and excess * (alike_differing - differing) >= max(_FEWEST, 0.02 * tested)
    return Repeats(tested, len(copies), flatter)


def _shuffled_within_classes(columns: list[Floats], y: Ints) -> Iterator[Floats]:
    random, classes = np.random.default_rng(0), [np.flatnonzero(y == one) for one in np.unique(y)]
    for values in columns:
        shuffled = values.copy()
        for rows in classes:
            shuffled[rows] = random.permutation(values[rows])
        yield shuffled


def _copies(keys: np.ndarray, pairs: list[tuple[Ints, Ints]]) -> tuple[Ints, Ints]:
    """The test rows that have a training row's key, and such a row for each."""
    places, copies, originals = np.unique(keys, return_inverse=True)[1], [], []
    for training, test in pairs:
        holder = np.full(len(keys), -1)
        holder[places[training]] = training
        found = holder[places[test]]
        copies.append(test[found >= 0])
        originals.append(found[found >= 0])
    return np.concatenate(copies), np.concatenate(originals)


def _neighbours_differing(data: Dataset, rows: Ints) -> float:
    """The share of `rows` whose nearest different row has another label."""
    asked, searched = rows[spread_sample(len(rows), _ROWS_ASKED)], spread_sample(len(data), _ROWS_SEARCHED)
    both = np.concatenate([asked, searched])
    columns = [data.feature_columns[at] for at in spread_sample(len(data.features), _COLUMNS_SEARCHED)]
    encoder = Encoder.fit(columns, searched)
    X = encoder.transform(stored_rows(encoder.inputs, data, both))
    X = X / np.maximum(np.abs(X).max(axis=0), 1e-300)
    X = (X - X.mean(axis=0)) / np.maximum(X.std(axis=0), 1e-12)
    keys, count = row_keys((column.values[both] for column in data.feature_columns), len(both)), len(asked)
    distances = (X[count:] ** 2).sum(axis=1) - 2 * X[:count] @ X[count:].T
    distances[keys[:count, None] == keys[count:]] = np.inf
    return float(np.mean(data.y[asked] != data.y[searched[distances.argmin(axis=1)]]))
