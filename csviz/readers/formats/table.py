"""What every format gives: a header, and the cells below it a batch at a time."""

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
from csviz.common.text import exact_number
from csviz.data.dataset import ReadOptions
from csviz.readers.cells import clean_name
from csviz.readers.formats.input_file import InputFile, Notes

BATCH_CELLS = 100_000
MANY_TEXTS = 20_000  # a column with more different texts than this is not worth tidying one by one

Kind = Literal["number", "category", "date"]


class Row(NamedTuple):
    line: int  # its line in the file, or its row in the sheet, from 1
    cells: list[str]


@dataclass(frozen=True)
class Texts:
    """Cells of one column, with each different text held once."""

    codes: Ints
    distinct: list[str]

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def of(cls, cells: Sequence[str]) -> Texts:
        if len(set(cells[:100])) == 100 and len(set(cells)) == len(cells):  # ids
            return cls(np.arange(len(cells)), list(cells))
        position = {text: at for at, text in enumerate(dict.fromkeys(cells))}
        return cls(np.fromiter(map(position.__getitem__, cells), np.intp, len(cells)), list(position))

    @classmethod
    def of_numbers(cls, numbers: Floats) -> Texts:
        distinct, codes = np.unique(numbers, return_inverse=True)
        return cls(codes, ["" if number != number else exact_number(number) for number in distinct.tolist()])

    def among(self, marks: Collection[str]) -> Bools:
        """Which of `distinct` are among the lower-case `marks`. If very many, only usual spellings count."""
        if len(self.distinct) <= MANY_TEXTS:
            return np.array([text.strip().lower() in marks for text in self.distinct], dtype=bool)
        cased = {spelt for mark in marks for spelt in (mark, mark.upper(), mark.title())} | {"NaN"}
        spellings = cased | {f" {spelt}" for spelt in cased}
        return np.fromiter(map(spellings.__contains__, self.distinct), bool, len(self.distinct))

    def cells(self) -> list[str]:
        return list(map(self.distinct.__getitem__, self.codes.tolist()))


@dataclass(frozen=True)
class Batch:
    lines: Ints
    columns: list[Floats | Texts]

    def empty_rows(self) -> Bools:
        empty = np.ones(len(self.lines), dtype=bool)
        for column in sorted(self.columns, key=lambda column: isinstance(column, Texts)):
            if not empty.any():
                break
            if isinstance(column, Texts):
                empty &= np.array([not text.strip() for text in column.distinct])[column.codes]
            else:
                empty &= np.isnan(column)
        return empty

    def only(self, rows: Bools) -> Batch:
        def kept(column: Floats | Texts) -> Floats | Texts:
            if not isinstance(column, Texts):
                return column[rows]
            used, codes = np.unique(column.codes[rows], return_inverse=True)
            return Texts(codes, [column.distinct[code] for code in used.tolist()])

        return Batch(self.lines[rows], list(map(kept, self.columns)))


@dataclass(frozen=True)
class Declared:
    """What a file says of one of its columns."""

    kind: Kind | None = None
    role: Literal["label", "weight", "ignored"] | None = None
    values: tuple[str, ...] = ()  # all that it may hold
    is_exact: bool = False  # its different texts are different values, though it does not list them
    month_first: bool = False
    reason: str = "the file says so"  # why it is ignored, if it is


@dataclass
class Table:
    """`batches` can be run once. It takes the columns that may come as numbers; the rest come as text."""

    header: list[str]  # as written; all empty where the file has none
    head: list[Row]  # the first rows, which `batches` gives again
    batches: Callable[[Collection[int]], Iterator[Batch]]
    share_read: Callable[[], float]
    notes: Notes
    settings: ReadOptions = field(default_factory=ReadOptions)  # as given or as found; None where they do not apply
    declared: dict[int, Declared] = field(default_factory=dict)
    sheets: tuple[str, ...] = ()
    omits_zeros: bool = False  # a column that is absent is all zeros
    most_rows: int = 0  # known before reading, so that too large a file is refused at once
    text_columns: Collection[int] | None = None  # in a format that has types, those that hold numbers as text

    def stores_numbers(self, position: int) -> bool:
        """Return whether the format fixes how a column's numbers are written, so that they have a decimal point."""
        if self.text_columns is None:
            return self.settings.decimal is None
        return position not in self.text_columns

    @cached_property
    def names(self) -> list[str]:
        """A different name for every column."""
        written = [" ".join(clean_name(text).split()) for text in self.header]
        names: dict[str, None] = {}
        reserved, copies = set(written), dict.fromkeys(written, 1)
        for position, text in enumerate(written, 1):
            name = stem = text or f"column {position}"
            while name in names or (name != text and name in reserved):
                copies[text] += 1
                name = f"{stem} ({copies[text]})"
            names[name] = None
        return list(names)


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]  # for file choosers; a file is known by what it holds
    recognises: Callable[[InputFile], bool]
    open: Callable[[InputFile, ReadOptions], AbstractContextManager[Table]]


def check_width(width: int, name: str) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has {width:,} columns, and the limit is {MAX_COLUMNS:,}. Save fewer of them.")


def first_rows(rows: Iterator[Row]) -> list[Row]:
    """Enough rows to guess from."""
    head: list[Row] = []
    cells = 0
    for row in rows:
        if len(row.cells) > 1 or any(row.cells):
            head.append(row)
            cells += len(row.cells)
        if len(head) >= 1000 or (cells > BATCH_CELLS and len(head) >= 30):
            break
    return head


def batches_of(rows: Iterable[Row], width: int, numeric: Collection[int] = ()) -> Iterator[Batch]:
    """From rows that all have `width` cells. Columns among `numeric` must use a decimal point."""

    def column(position: int, cells: Sequence[str]) -> Floats | Texts:
        if position in numeric:
            with suppress(ValueError):
                return np.fromiter(map(float, cells), float, len(cells))
        return Texts.of(cells)

    remaining = iter(rows)
    while some := list(islice(remaining, max(100, BATCH_CELLS // width))):
        checkpoint()
        lines, cells = zip(*some, strict=True)
        yield Batch(np.array(lines), [column(*each) for each in enumerate(zip(*cells, strict=True))])
