"""Rows that stand for several cases each: tables of counts, and samples with sampling weights.

The two need different treatment. A sampled row is one observation however large its weight, so it is held out whole,
and intervals count it once. A row of a table of counts is many independent cases. Holding it out whole would take all
the cases of one class out of a cell and leave the other classes in, so its cases are spread over several rows, which
the split then treats like any others.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.data.dataset import Column, Dataset, row_keys

_MAX_ADDED_ROWS = 50_000  # beyond this a row of a table of counts stands for several cases again
_MAX_COUNT = 2**53  # the largest whole number that a float holds exactly


def is_count_table(data: Dataset) -> bool:
    """Return whether the weights count the cases of each combination of values, rather than weigh a sample.

    The training rows decide. In a table of counts the weights are whole numbers, each combination of values has at most
    one row for each class, and most combinations that occur with a rarer class also occur with another class. In a
    sample, either the rows differ in their values, or rows of the same class repeat too.
    """
    rows = np.arange(len(data) - data.test_rows)
    weights = data.case_weights[rows]
    if (weights % 1).any() or not 1 < weights.max() <= _MAX_COUNT:
        return False
    all_columns = [column for column in data.columns if column.name != data.weight]
    return _is_aggregated(data.feature_columns, data.y, rows) or _is_aggregated(all_columns, data.y, rows)


def _is_aggregated(columns: Sequence[Column], y: Ints, rows: Ints) -> bool:
    """Return whether `rows` hold one row for each class and combination of the values in `columns`."""
    labels = y[rows]
    keys = row_keys((column.values[rows] for column in columns), len(rows))
    _, cells, rows_in_cell = np.unique(keys, return_inverse=True, return_counts=True)
    cell_and_class = cells * (labels.max() + 1) + labels
    if len(np.unique(cell_and_class)) < len(rows):
        return False
    is_rarer_class = labels != np.bincount(labels).argmax()
    shares_its_cell = rows_in_cell[cells[is_rarer_class]] > 1
    return bool(shares_its_cell.size and shares_its_cell.mean() >= 0.5)


def expand_counts(data: Dataset) -> Dataset:
    """Return a table of counts with one row for each case.

    Where that would be too many, the common classes get rows of several cases, and the rare ones stay exact.
    The rows that come from one row of the file keep its number in `row_ids`.
    """
    counts = data.case_weights
    rows_per_class = _MAX_ADDED_ROWS / len(data.classes)
    cases_per_row = np.ceil(data.class_cases / rows_per_class)
    if counts.sum() <= _MAX_ADDED_ROWS:
        cases_per_row[:] = 1
    pieces = np.ceil(counts / cases_per_row[data.y]).astype(np.intp)
    source_rows = np.repeat(np.arange(len(data)), pieces)
    weights = _divide_evenly(counts, pieces)
    columns = tuple(
        replace(column, values=weights if column.name == data.weight else column.values[source_rows])
        for column in data.columns
    )
    return replace(
        data,
        columns=columns,
        y=data.y[source_rows],
        row_ids=data.row_ids[source_rows],
        test_rows=int(pieces[len(data) - data.test_rows :].sum()),
        from_counts=True,
    )


def _divide_evenly(counts: Floats, pieces: Ints) -> Floats:
    """Return each count as that many parts, which differ by at most 1 and sum to it; shape (pieces.sum(),)."""
    quotients, remainders = np.divmod(counts, pieces)
    first_piece = np.cumsum(pieces) - pieces
    piece_number = np.arange(pieces.sum()) - np.repeat(first_piece, pieces)
    extra = np.clip(np.repeat(remainders, pieces) - piece_number, 0, 1)
    return np.repeat(quotients, pieces) + extra
