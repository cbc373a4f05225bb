"""The checks on the label column: that it holds classes, and which rows have one."""

from collections.abc import Callable
from typing import NoReturn

import numpy as np

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CLASSES
from csviz.common.text import counted, listed
from csviz.data.dataset import Column
from csviz.readers.column_types import Where
from csviz.readers.raw_table import Cells, RawTable

_FEW_CLASSES = 20


def read_labels(label: str, cells: Cells, as_names: Callable[[str], Column]) -> Column:
    def refuse(count: int, why: str = f", and the limit is {MAX_CLASSES} classes") -> NoReturn:
        raise InputError(
            f"The label {label!r} has {count:,} different values{why}. "
            "Choose another column as the label, or group its values into classes."
        )

    count = len(np.unique(cells.numbers)) if cells.texts is None else len(cells.texts.distinct)
    if count > 20 * MAX_CLASSES:  # more than any merging could mend
        refuse(count)
    column = as_names(label)
    if (count := len(column.categories or ())) > MAX_CLASSES:
        refuse(count)
    if count > _FEW_CLASSES and (cells.numbers[np.isfinite(cells.numbers)] % 1).any():
        refuse(count, " with fractions, so it is a measurement and not a class")
    return column


def note_unlabelled(labels: Column, where: Where, notes: list[str]) -> None:
    if len(rows := np.flatnonzero(np.isnan(labels.values))):
        first = "first at " * (len(rows) > 1)
        notes.append(f"Left out {counted(len(rows), 'row')} with no label ({first}{where(rows[0])}).")


def check_labelled(labels: Column, raw: RawTable, test: RawTable | None) -> None:
    found = []
    for table, values in zip((raw, test), np.split(labels.values, [len(raw.lines)]), strict=True):
        found.append([(labels.categories or ())[int(at)] for at in np.unique(values[~np.isnan(values)])])
        if table is not None and not found[-1]:
            raise InputError(f"{table.name} has no row with a label in {labels.name!r}. Choose another label.")
    if test is not None and set(found[0]).isdisjoint(found[1]):
        raise InputError(
            f"The labels of {test.name}, {listed(found[1], 5)}, match none of the classes of {raw.name}, "
            f"{listed(found[0], 5)}. Spell them alike in both files."
        )
