"""Choosing the rows to train on and the rows to test on."""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, listed, shortened
from csviz.data.copies import first_copies
from csviz.data.dataset import Column, Dataset, Source
from csviz.runtime.reading.dates import parse_dates

Kind = Literal["random", "group", "latest", "folds"]
MAX_FOLDS = 100


@dataclass(frozen=True)
class Split:
    kind: Kind = "random"
    test_fraction: float = 0.3
    column: str | None = None  # names the groups, or orders the rows; "latest" goes by file order without one
    folds: int = 5
    group_folds: bool = False  # folds hold out whole groups of `column`
    copies_together: bool = False  # rows that are the same in every feature stay on one side

    def __post_init__(self) -> None:
        if self.kind not in get_args(Kind):
            raise InputError(f"There is no split {self.kind!r}. Choose from {listed(get_args(Kind))}.")
        if not (isinstance(self.test_fraction, Real) and 0 <= self.test_fraction < 1):
            raise InputError(f"The test fraction must be at least 0 and below 1; got {self.test_fraction!r}.")
        if not (isinstance(self.folds, Integral) and 2 <= self.folds <= MAX_FOLDS):
            raise InputError(f"The number of folds must be from 2 to {MAX_FOLDS}; got {self.folds!r}.")
        if not isinstance(self.column, str | None):
            raise InputError(f"The split's column must be a name; got {self.column!r}.")
        if self.by_group and self.column is None:
            raise InputError("A split by group needs the column that names the groups.")

    @property
    def by_group(self) -> bool:
        return self.kind == "group" or (self.kind == "folds" and self.group_folds)

    def in_folds(self, folds: int) -> "Split":
        """Cross-validation that keeps together whatever this split does."""
        column = self.column if self.by_group else None
        return Split(
            "folds", column=column, folds=folds, group_folds=self.by_group, copies_together=self.copies_together
        )


def split_rows(dataset: Dataset, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    """Sorted (training, test) rows: one pair, or one a fold. Every class that has rows keeps one for training."""
    present = [dataset.classes[at] for at in np.flatnonzero(dataset.class_counts)]
    if len(present) == 1 and (len(dataset.classes) == 1 or isinstance(dataset.origin, Source)):  # not while painting
        raise InputError(one_class_complaint(dataset.label, present[0]))
    return [(np.flatnonzero(~test), np.flatnonzero(test)) for test in _test_masks(dataset, split, seed)]


def one_class_complaint(label: str, name: str) -> str:
    return (
        f"The label {shortened(label, 60)!r} has only one class, {shortened(name, 60)!r}, so there is nothing to tell "
        "apart. Choose another label, or add rows of another class."
    )


def groups_and_times(dataset: Dataset, split: Split) -> tuple[Ints | None, Floats | None]:
    """Each row's group, or its time, where the split goes by one. Copies that are kept together are a group too."""
    if dataset.test_rows:
        return None, None
    copies = first_copies(dataset) if split.copies_together else None
    if split.kind == "latest":
        times = _times(_column(dataset, split))
        return copies, times if copies is None else _earliest(times, copies)
    if not split.by_group:
        return copies, None
    groups = np.unique(_column(dataset, split).values, return_inverse=True)[1]
    return groups if copies is None else _joined(groups, copies), None


def _earliest(times: Floats, copies: Ints) -> Floats:
    earliest = times.copy()
    np.minimum.at(earliest, copies, times)
    return earliest[copies]


def _joined(groups: Ints, copies: Ints) -> Ints:
    """Groups that share a copy become one."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(groups)), (groups, groups[copies])), shape=(groups.max() + 1,) * 2)
    return connected_components(links.tocsr(), directed=False)[1].astype(np.intp)[groups]


def _column(dataset: Dataset, split: Split) -> Column:
    return Column("row", np.arange(len(dataset), dtype=float)) if split.column is None else dataset.column(split.column)


def _test_masks(dataset: Dataset, split: Split, seed: int) -> list[Bools]:
    if dataset.test_rows:
        return [np.arange(len(dataset)) >= len(dataset) - dataset.test_rows]
    groups, times = groups_and_times(dataset, split)
    if groups is not None and split.kind in ("random", "folds"):
        return _masks_of_whole_groups(dataset, groups, split, seed)
    if split.kind == "folds":
        return _folds(dataset, split.folds, seed)
    if split.test_fraction == 0 or len(dataset) < 2:
        return [np.zeros(len(dataset), dtype=bool)]
    wanted = max(1, round(split.test_fraction * len(dataset)))
    if split.kind == "random":
        return [_ranks_in_class(dataset, seed) < _test_counts(dataset.class_counts, wanted)[dataset.y]]
    keys = _shuffled(groups, seed) if times is None and groups is not None else times
    assert keys is not None
    return [_last_blocks(dataset, keys, wanted, _column(dataset, split).name, whole_blocks=groups is not None)]


def _masks_of_whole_groups(dataset: Dataset, groups: Ints, split: Split, seed: int) -> list[Bools]:
    """Each group goes where one of its rows would. That row is of its rarest class, so rare classes are shared out."""
    order = np.argsort(dataset.class_counts[dataset.y], kind="stable")
    _, firsts = np.unique(groups[order], return_index=True)
    leaders, places = order[firsts], np.unique(groups, return_inverse=True)[1]
    one_each = replace(dataset, columns=(), features=(), y=dataset.y[leaders], row_ids=dataset.row_ids[leaders])
    if split.kind == "folds" and (testable := int((one_each.class_counts[one_each.y] > 1).sum())) < split.folds:
        what = f"groups of {split.column!r}" if split.by_group else "different rows"
        raise InputError(f"{split.folds} folds need as many {what} to test on; there are {testable}. Use fewer folds.")
    return [
        mask[places] for mask in _test_masks(one_each, Split(split.kind, split.test_fraction, None, split.folds), seed)
    ]


def _shuffled(ids: Ints, seed: int) -> NDArray[np.uint64]:
    """A sort key that depends on the id and the seed alone (SplitMix64), so other rows do not disturb it."""
    key = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    key += np.random.SeedSequence(seed % 2**64).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        key = (key ^ (key >> np.uint64(shift))) * np.uint64(factor)
    return key ^ (key >> np.uint64(31))


def _ranks_in_class(dataset: Dataset, seed: int) -> Ints:
    # The cases that come from one row of a table of counts share its number, and must not stay together.
    ids = np.arange(len(dataset)) if dataset.from_counts else dataset.row_ids
    order = np.lexsort((_shuffled(ids, seed), dataset.y))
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
