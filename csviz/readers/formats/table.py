"""What every format's reader gives: a `Table`, which has a header and yields the cells below it in batches."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COLUMNS
from csviz.common.progress import checkpoint
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.runtime.reading.cells import clean_name
from csviz.runtime.reading.columns import Texts

BATCH_CELLS = 100_000
_MIN_BATCH_ROWS = 100
_MIN_HEAD_ROWS = 30
_MAX_HEAD_ROWS = 1000

ColumnKind = Literal["number", "category", "date"]


class Row(NamedTuple):
    """One row's cells, as text, and where it is in its file."""

    line: int  # its line in the file, or its row in the sheet, from 1
    cells: list[str]


@dataclass(frozen=True)
class Batch:
    """Consecutive rows of a table, held by column. `lines`, (n_rows,), has each row's `Row.line`."""

    lines: Ints
    columns: list[Floats | Texts]

    def empty_rows(self) -> Bools:
        """Return which rows have no value in any column, (n_rows,)."""
        is_empty = np.ones(len(self.lines), dtype=bool)
        numbers_first = sorted(self.columns, key=lambda column: isinstance(column, Texts))  # they are quicker to test
        for column in numbers_first:
            if not is_empty.any():
                break
            if isinstance(column, Texts):
                is_empty &= np.array([not text.strip() for text in column.distinct])[column.codes]
            else:
                is_empty &= np.isnan(column)
        return is_empty

    def select_rows(self, mask: Bools) -> Batch:
        """Return the rows where `mask`, (n_rows,), is true."""
        columns: list[Floats | Texts] = []
        for column in self.columns:
            if isinstance(column, Texts):
                used_codes, codes = np.unique(column.codes[mask], return_inverse=True)
                columns.append(Texts(codes, [column.distinct[code] for code in used_codes.tolist()]))
            else:
                columns.append(column[mask])
        return Batch(self.lines[mask], columns)


@dataclass(frozen=True)
class ColumnDeclaration:
    """What a file declares about one of its columns, as ARFF, Orange and Parquet files can."""

    kind: ColumnKind | None = None
    role: Literal["label", "weight", "ignored"] | None = None
    values: tuple[str, ...] = ()  # all that it may hold
    is_exact: bool = False  # its distinct texts are distinct values, though the file does not list them
    month_first: bool = False
    reason: str = "the file says so"  # why it is ignored, if it is


@dataclass
class Table:
    """An open table.

    Attributes
    ----------
    header
        The column names as written. They are all empty if the file has none.
    head
        The first rows, which `batches` gives again.
    batches
        Yields all the rows, and can be run once. It takes the positions of the columns that may come as numbers; the
        rest come as text.
    fraction_read
        Returns the fraction of the file that has been read so far.
    settings
        The options in effect, as given or as guessed. Those that do not apply to the format are None.
    declared
        What the file declares about its columns, by position.
    sheets
        The names of a workbook's sheets.
    omits_zeros
        Whether the format is sparse, so that an absent column is all zeros.
    max_rows
        An upper estimate that is known before reading, so that too large a file is refused at once.
    text_columns
        In a format that has types, the positions of the columns that hold their numbers as text.
    """

    header: list[str]
    head: list[Row]
    batches: Callable[[Collection[int]], Iterator[Batch]]
    fraction_read: Callable[[], float]
    notes: Notes
    settings: ReadOptions = field(default_factory=ReadOptions)
    declared: dict[int, ColumnDeclaration] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    omits_zeros: bool = False
    max_rows: int = 0
    text_columns: Collection[int] | None = None

    def stores_numbers(self, position: int) -> bool:
        """Return whether the format fixes how a column's numbers are written, so that they have a decimal point."""
        if self.text_columns is None:
            return self.settings.decimal is None
        return position not in self.text_columns

    @cached_property
    def names(self) -> list[str]:
        """Return a unique name for every column. An unnamed one is `column 3`, and a second `x` is `x (2)`."""
        written_names = [" ".join(clean_name(text).split()) for text in self.header]
        reserved = set(written_names)
        n_copies = dict.fromkeys(written_names, 1)
        names: dict[str, None] = {}  # an ordered set
        for number, written in enumerate(written_names, 1):
            stem = written or f"column {number}"
            name = stem
            while name in names or (name != written and name in reserved):
                n_copies[written] += 1
                name = f"{stem} ({n_copies[written]})"
            names[name] = None
        return list(names)


@dataclass(frozen=True)
class Format:
    """A file format: how to recognise a file of it, and how to open one."""

    suffixes: tuple[str, ...]  # for file dialogs only; a file is recognised by its content
    recognises: Callable[[InputFile], bool]
    open: Callable[[InputFile, ReadOptions], AbstractContextManager[Table]]


def check_width(width: int, name: str) -> None:
    """Raise `InputError` if the file `name` has too many columns."""
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Save fewer of them.")


def take_first_rows(rows: Iterator[Row]) -> list[Row]:
    """Take enough rows to guess the table's layout from, skipping empty lines."""
    head: list[Row] = []
    n_cells = 0
    for row in rows:
        if len(row.cells) > 1 or any(row.cells):
            head.append(row)
            n_cells += len(row.cells)
        if len(head) >= _MAX_HEAD_ROWS or (n_cells > BATCH_CELLS and len(head) >= _MIN_HEAD_ROWS):
            break
    return head


def rows_to_batches(rows: Iterable[Row], width: int, numeric: Collection[int] = ()) -> Iterator[Batch]:
    """Yield rows that all have `width` cells as batches. The columns in `numeric` must use a decimal point."""
    remaining = iter(rows)
    batch_size = max(_MIN_BATCH_ROWS, BATCH_CELLS // width)
    while batch_rows := list(islice(remaining, batch_size)):
        checkpoint()
        lines, row_cells = zip(*batch_rows, strict=True)
        columns = []
        for position, cells in enumerate(zip(*row_cells, strict=True)):
            columns.append(_convert_column(cells, position in numeric))
        yield Batch(np.array(lines), columns)


def _convert_column(cells: Sequence[str], may_be_numeric: bool) -> Floats | Texts:
    """Return cells as numbers if that is allowed and every one is a plain number, and otherwise as text."""
    if may_be_numeric:
        with suppress(ValueError):
            return np.fromiter(map(float, cells), float, len(cells))
    return Texts.of(cells)
