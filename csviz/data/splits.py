"""Choosing the rows to train on and the rows to test on."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, listed
from csviz.data.dataset import Column, Dataset
from csviz.data.dates import parse_dates

Kind = Literal["random", "group", "latest", "folds"]
MAX_FOLDS = 100


@dataclass(frozen=True)
class Split:
    kind: Kind = "random"
    test_fraction: float = 0.3
    column: str | None = None  # names the groups, or orders the rows; "latest" goes by file order without one
    folds: int = 5

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f"There is no split {self.kind!r}. Choose from {listed(get_args(Kind))}.")
        if not (isinstance(self.test_fraction, Real) and 0 <= self.test_fraction < 1):
            raise InputError(f"The test fraction must be at least 0 and below 1; got {self.test_fraction!r}.")
        if not (isinstance(self.folds, Integral) and 2 <= self.folds <= MAX_FOLDS):
            raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS}; got {self.folds!r}.")
        if not isinstance(self.column, str | None):
            raise InputError(f"The split's column must be a name; got {self.column!r}.")
        if self.kind == "group" and self.column is None:
            raise InputError("A split by group needs the column that names the groups.")


def split_rows(dataset: Dataset, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    """Sorted (training, test) rows: one pair, or one a fold. Every class that has rows keeps one for training."""
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in _test_masks(dataset, split, seed)]


def groups_and_times(dataset: Dataset, split: Split) -> tuple[Ints | None, Floats | None]:
    """Each row's group, or its time, where the split goes by one."""
    if dataset.test_rows or split.kind not in ("group", "latest"):
        return None, None
    column = _column(dataset, split)
    return (np.unique(column.values, return_inverse=True)[1], None) if split.kind == "group" else (None, _times(column))


def _column(dataset: Dataset, split: Split) -> Column:
    return Column("row", np.arange(len(dataset), dtype=float)) if split.column is None else dataset.column(split.column)


def _test_masks(dataset: Dataset, split: Split, seed: int) -> list[Bools]:
    if dataset.test_rows:
        return [np.arange(len(dataset)) >= len(dataset) - dataset.test_rows]
    if split.kind == "folds":
        return _folds(dataset, split.folds, seed)
    if split.test_fraction == 0 or len(dataset) < 2:
        return [np.zeros(len(dataset), dtype=bool)]
    wanted = max(1, round(split.test_fraction * len(dataset)))
    if split.kind == "random":
        return [_ranks_in_class(dataset, seed) < _test_counts(dataset.class_counts, wanted)[dataset.y]]
    groups, times = groups_and_times(dataset, split)
    keys = times if groups is None else _shuffled(groups, seed)
    assert keys is not None
    return [_last_blocks(dataset, keys, wanted, _column(dataset, split).name, whole_blocks=groups is not None)]


def _shuffled(ids: Ints, seed: int) -> NDArray[np.uint64]:
    """A sort key that depends on the id and the seed alone (SplitMix64), so other rows do not disturb it."""
    key = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    key += np.random.SeedSequence(seed % 2**64).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        key = (key ^ (key >> np.uint64(shift))) * np.uint64(factor)
    return key ^ (key >> np.uint64(31))


def _ranks_in_class(dataset: Dataset, seed: int) -> Ints:
    order = np.lexsort((_shuffled(dataset.row_ids, seed), dataset.y))
    starts = np.cumsum(dataset.class_counts) - dataset.class_counts
    ranks = np.empty(len(dataset), dtype=np.intp)
    ranks[order] = np.arange(len(dataset)) - starts[dataset.y[order]]
    return ranks


def _test_counts(counts: Ints, wanted: int) -> Ints:
    """`wanted` rows shared among the classes by largest remainder, leaving each class one."""
    taken, remainder = np.divmod(counts * wanted, counts.sum())
    spare = np.maximum(counts - 1, 0)
    taken = np.minimum(taken, spare)
    able = [j for j in np.argsort(-remainder, kind="stable") if taken[j] < spare[j]]
    taken[able[: wanted - taken.sum()]] += 1
    return taken


def _folds(dataset: Dataset, folds: int, seed: int) -> list[Bools]:
    counts = dataset.class_counts
    testable = np.where(counts > 1, counts, 0)
    if testable.sum() < folds:
        raise InputError(
            f"{folds} folds need at least {folds} rows to test on, but there are only "
            f"{counted(int(testable.sum()), 'row')} in classes of two or more. Use fewer folds or more rows."
        )
    ranks, fold_of_row = _ranks_in_class(dataset, seed), np.full(len(dataset), -1)
    # Dealing in turn evens the folds out. Sorting each class's deal means that one more row shifts only a few.
    deals = np.split(np.arange(testable.sum()) % folds, np.cumsum(testable)[:-1])
    for j in np.flatnonzero(testable):
        members = dataset.y == j
        fold_of_row[members] = np.sort(deals[j])[ranks[members]]
    return [fold_of_row == fold for fold in range(folds)]


def _times(column: Column) -> Floats:
    """The column as numbers that grow with time. Rows without one count as the earliest."""
    times = column.values
    if column.categories is not None:
        dates = parse_dates(column.categories)
        if dates is None:
            raise InputError(
                f"{column.name!r} holds neither dates nor numbers throughout, so it cannot say which rows are latest. "
                "Write its dates as 2024-12-31."
            )
        times = np.append(dates, np.nan)[np.nan_to_num(times, nan=-1).astype(np.intp)]
    return np.nan_to_num(times, nan=-np.inf)


def _last_blocks(
    dataset: Dataset, keys: Floats | NDArray[np.uint64], wanted: int, name: str, whole_blocks: bool
) -> Bools:
    """About `wanted` rows with the greatest keys. Rows that share a key are a block, and stay together."""
    _, block, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise InputError(f"{name!r} is the same in every row, so it cannot set test rows apart. Choose another column.")
    rows_after = len(dataset) - np.cumsum(sizes)[:-1]
    test = block > np.argmin(np.abs(rows_after - wanted))
    for j in np.flatnonzero(dataset.class_counts):
        members = np.flatnonzero(dataset.y == j)
        if test[members].all():
            first = members[np.argmin(block[members])]
            test[block == block[first] if whole_blocks else first] = False
    if not test.any():
        raise InputError(
            f"Splitting by {name!r} leaves no test rows once every class has some to train on. Choose another column."
        )
    return test
