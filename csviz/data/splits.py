"""Choosing the rows to train on and the rows to test on.

A random split is stratified, and orders the rows by a hash of their ids. So adding or removing a few rows moves few
others from one side to the other, and the picture holds still while the user paints.
"""

from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.text import counted, listed, shortened
from csviz.data.dataset import Column, Dataset, Source, first_copies
from csviz.data.dates import parse_dates

Kind = Literal["random", "group", "latest", "folds"]
MAX_FOLDS = 100


@dataclass(frozen=True)
class Split:
    """How rows are held out for testing.

    Attributes
    ----------
    kind
        A stratified random sample, whole groups, the latest rows, or cross-validation.
    test_fraction
        The fraction of the rows to hold out, except under cross-validation.
    column
        The column that names the groups, or orders the rows. Without one, "latest" goes by the order of the file.
    folds
        The number of folds.
    group_folds
        Whether the folds hold out whole groups of `column`.
    copies_together
        Whether rows that are the same in every feature stay on one side.
    """

    kind: Kind = "random"
    test_fraction: float = 0.3
    column: str | None = None
    folds: int = 5
    group_folds: bool = False
    copies_together: bool = False

    def __post_init__(self) -> None:
        """Raise `InputError` unless the fields make a valid split."""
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
        """Whether whole groups of `column` are held out."""
        return self.kind == "group" or (self.kind == "folds" and self.group_folds)

    def in_folds(self, folds: int) -> "Split":
        """Return cross-validation that keeps together whatever this split does."""
        column = self.column if self.by_group else None
        return Split(
            "folds", column=column, folds=folds, group_folds=self.by_group, copies_together=self.copies_together
        )


def split_rows(dataset: Dataset, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    """Return the sorted indices of the (training, test) rows: one pair, or one for each fold.

    Every class that has rows keeps at least one for training.
    """
    present = [dataset.classes[label] for label in np.flatnonzero(dataset.class_counts)]
    may_gain_classes = len(dataset.classes) != 1 and not isinstance(dataset.origin, Source)  # as while painting
    if len(present) == 1 and not may_gain_classes:
        raise InputError(one_class_message(dataset.label, present[0]))
    return [(np.flatnonzero(~is_test), np.flatnonzero(is_test)) for is_test in _test_masks(dataset, split, seed)]


def one_class_message(label: str, name: str) -> str:
    """Return the message for a label column in which every row has the class `name`."""
    return (
        f"The label {shortened(label, 60)!r} has only one class, {shortened(name, 60)!r}, so there is nothing to tell "
        "apart. Choose another label, or add rows of another class."
    )


# Groups and times


def groups_and_times(dataset: Dataset, split: Split) -> tuple[Ints | None, Floats | None]:
    """Return each row's group and its time, shape (n_rows,), or None for either that the split does not use.

    Copies that are kept together form a group too, and share the time of the earliest.
    """
    if dataset.test_rows:
        return None, None
    copies = first_copies(dataset) if split.copies_together else None
    if split.kind == "latest":
        times = times_of(_split_column(dataset, split))
        if copies is not None:
            times = _earliest_among_copies(times, copies)
        return copies, times
    if not split.by_group:
        return copies, None
    _, groups = np.unique(_split_column(dataset, split).values, return_inverse=True)
    if copies is not None:
        groups = _merge_groups_with_copies(groups, copies)
    return groups, None


def _split_column(dataset: Dataset, split: Split) -> Column:
    """Return the column that the split goes by, or the row numbers if it names none."""
    if split.column is None:
        return Column("row", np.arange(len(dataset), dtype=float))
    return dataset.column(split.column)


def times_of(column: Column) -> Floats:
    """Return the column as numbers that grow with time. Rows without a value count as the earliest."""
    times = column.values
    if column.categories is not None:
        dates = parse_dates(column.categories)
        if dates is None:
            raise InputError(
                f"{column.name!r} holds neither dates nor numbers throughout, so it cannot say which rows are latest. "
                "Write its dates as 2024-12-31."
            )
        codes = np.nan_to_num(times, nan=-1).astype(np.intp)
        times = np.append(dates, np.nan)[codes]
    return np.nan_to_num(times, nan=-np.inf)


def _earliest_among_copies(times: Floats, copies: Ints) -> Floats:
    """Return, for each row, the earliest time of any row that is a copy of it."""
    earliest = times.copy()
    np.minimum.at(earliest, copies, times)
    return earliest[copies]


def _merge_groups_with_copies(groups: Ints, copies: Ints) -> Ints:
    """Return each row's group, after merging the groups that hold copies of the same row."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    n_groups = groups.max() + 1
    links = coo_array((np.ones(len(groups)), (groups, groups[copies])), shape=(n_groups, n_groups))
    _, components = connected_components(links.tocsr(), directed=False)
    return components.astype(np.intp)[groups]


# Which rows are test rows


def _test_masks(dataset: Dataset, split: Split, seed: int) -> list[Bools]:
    """Return a mask of the test rows, shape (n_rows,), for the one split or for each fold."""
    if dataset.test_rows:
        return [np.arange(len(dataset)) >= len(dataset) - dataset.test_rows]
    groups, times = groups_and_times(dataset, split)
    if groups is not None and split.kind in ("random", "folds"):
        return _stratified_group_masks(dataset, groups, split, seed)
    if split.kind == "folds":
        return _fold_masks(dataset, split.folds, seed)
    if split.test_fraction == 0 or len(dataset) < 2:
        return [np.zeros(len(dataset), dtype=bool)]
    n_test = max(1, round(split.test_fraction * len(dataset)))
    if split.kind == "random":
        n_test_by_class = _allocate_test_rows(dataset.class_counts, n_test)
        return [_ranks_in_class(dataset, seed) < n_test_by_class[dataset.y]]
    keys = _random_keys(groups, seed) if times is None and groups is not None else times
    assert keys is not None
    name = _split_column(dataset, split).name
    return [_last_blocks_mask(dataset, keys, n_test, name, whole_blocks=groups is not None)]


def _stratified_group_masks(dataset: Dataset, groups: Ints, split: Split, seed: int) -> list[Bools]:
    """Split one representative row of each group, and send the rest of the group with it.

    The representative is of the group's rarest class, so that rare classes are shared out.
    """
    rarest_first = np.argsort(dataset.class_counts[dataset.y], kind="stable")
    _, first_indices = np.unique(groups[rarest_first], return_index=True)
    rows = rarest_first[first_indices]
    representatives = replace(dataset, columns=(), features=(), y=dataset.y[rows], row_ids=dataset.row_ids[rows])
    n_testable = int((representatives.class_counts[representatives.y] > 1).sum())
    if split.kind == "folds" and n_testable < split.folds:
        what = f"groups of {split.column!r}" if split.by_group else "different rows"
        raise InputError(
            f"{split.folds} folds need as many {what} to test on; there are {n_testable}. Use fewer folds."
        )
    _, group_of_row = np.unique(groups, return_inverse=True)
    ungrouped = Split(split.kind, split.test_fraction, folds=split.folds)
    return [mask[group_of_row] for mask in _test_masks(representatives, ungrouped, seed)]


def _fold_masks(dataset: Dataset, n_folds: int, seed: int) -> list[Bools]:
    """Return the masks of stratified folds. The only row of a class is never tested on."""
    counts = dataset.class_counts
    testable_counts = np.where(counts > 1, counts, 0)
    n_testable = int(testable_counts.sum())
    if n_testable < n_folds:
        raise InputError(
            f"{n_folds} folds need at least {n_folds} rows to test on, but there are only "
            f"{counted(n_testable, 'row')} in classes of two or more. Use fewer folds or more rows."
        )
    # Round-robin evens the folds out. Sorting each class's folds means that one more row shifts only a few others.
    folds_by_class = np.split(np.arange(n_testable) % n_folds, np.cumsum(testable_counts)[:-1])
    ranks = _ranks_in_class(dataset, seed)
    fold_of_row = np.full(len(dataset), -1)
    for label in np.flatnonzero(testable_counts):
        is_member = dataset.y == label
        fold_of_row[is_member] = np.sort(folds_by_class[label])[ranks[is_member]]
    return [fold_of_row == fold for fold in range(n_folds)]


def _last_blocks_mask(
    dataset: Dataset, keys: Floats | NDArray[np.uint64], n_test: int, column_name: str, whole_blocks: bool
) -> Bools:
    """Return a mask of about `n_test` rows with the greatest keys. Rows that share a key form a block.

    A class that would have no training rows gets its first row back or, with `whole_blocks`, that row's block.
    """
    _, block_of_row, block_sizes = np.unique(keys, return_inverse=True, return_counts=True)
    if len(block_sizes) < 2:
        raise InputError(
            f"{column_name!r} is the same in every row, so it cannot set test rows apart. Choose another column."
        )
    n_rows_after = len(dataset) - np.cumsum(block_sizes)[:-1]
    last_training_block = np.argmin(np.abs(n_rows_after - n_test))
    is_test = block_of_row > last_training_block
    for label in np.flatnonzero(dataset.class_counts):
        members = np.flatnonzero(dataset.y == label)
        if not is_test[members].all():
            continue
        first = members[np.argmin(block_of_row[members])]
        if whole_blocks:
            is_test[block_of_row == block_of_row[first]] = False
        else:
            is_test[first] = False
    if not is_test.any():
        raise InputError(
            f"Splitting by {column_name!r} leaves no test rows once every class has some to train on. "
            "Choose another column."
        )
    return is_test


def _allocate_test_rows(class_counts: Ints, n_test: int) -> Ints:
    """Share `n_test` rows among the classes by largest remainder, leaving each class one to train on."""
    allocated, remainders = np.divmod(class_counts * n_test, class_counts.sum())
    available = np.maximum(class_counts - 1, 0)
    allocated = np.minimum(allocated, available)
    candidates = [label for label in np.argsort(-remainders, kind="stable") if allocated[label] < available[label]]
    n_left = n_test - allocated.sum()
    allocated[candidates[:n_left]] += 1
    return allocated


def _ranks_in_class(dataset: Dataset, seed: int) -> Ints:
    """Return each row's rank from 0 in a random order of its class, shape (n_rows,)."""
    # The cases that come from one row of a table of counts share its id, and must not stay together.
    ids = np.arange(len(dataset)) if dataset.from_counts else dataset.row_ids
    order = np.lexsort((_random_keys(ids, seed), dataset.y))
    class_starts = np.cumsum(dataset.class_counts) - dataset.class_counts
    ranks = np.empty(len(dataset), dtype=np.intp)
    ranks[order] = np.arange(len(dataset)) - class_starts[dataset.y[order]]
    return ranks


def _random_keys(ids: Ints, seed: int) -> NDArray[np.uint64]:
    """Return a sort key for each id (SplitMix64). It depends on that id and the seed alone."""
    keys = ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    keys += np.random.SeedSequence(seed % 2**64).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
