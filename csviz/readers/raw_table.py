"""A whole table in memory, before any column has been given a type or a role."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS, MAX_CLASSES, MAX_ROWS
from csviz.common.progress import checkpoint, report
from csviz.common.text import counted, listed
from csviz.data.dataset import ReadOptions
from csviz.readers.column_names import LABEL_NAME, LABEL_WORD, words
from csviz.readers.formats.catalog import open_table
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import plain_number_columns
from csviz.readers.formats.table import Batch, Table, Texts
from csviz.readers.missing_codes import declared_codes
from csviz.readers.totals import find_totals
from csviz.runtime.reading.cells import (
    MISSING_IN_NUMBERS,
    are_codes,
    column_decimal,
    is_number,
    name_key,
    read_numbers,
    shared_unit,
    without_unit,
)

_TEXTS_AT_ONCE = 10_000


@dataclass(frozen=True, eq=False)
class Cells:
    """One column, read both as numbers and as text."""

    numbers: Floats  # NaN where a cell is not a number
    texts: Texts | None = None  # a code of -1, or None for all, where the parser gave a number and no text
    decimal: str = "."  # the mark that the numbers were read with
    unit: str = ""  # what follows the numbers in their texts, as in 4.6 cm

    @classmethod
    def gather(cls, pieces: Sequence[Floats | Texts], decimal: str, decimal_is_sure: bool) -> Cells:
        """Join the batches of one column. Unless `decimal_is_sure`, it may show that it uses the other mark."""
        numbers = np.concatenate([np.full(len(p), np.nan) if isinstance(p, Texts) else p for p in pieces])
        texts = _joined(pieces)
        if texts is None:
            return cls(numbers, None, decimal)
        unit = shared_unit(texts.distinct)
        if not decimal_is_sure:
            decimal = column_decimal(without_unit(texts.distinct, unit), decimal)
        return cls(numbers, texts, decimal)._read(unit, decimal_is_sure)

    def _read(self, unit: str, decimal_is_sure: bool) -> Cells:
        """Return the cells with their texts read as numbers, which may be followed by `unit`."""
        if self.texts is None:
            return self
        read = _as_numbers(list(without_unit(self.texts.distinct, unit)), self.decimal, decimal_is_sure)
        numbers = np.where(self.texts.codes < 0, self.numbers, np.append(read, np.nan)[self.texts.codes])
        return replace(self, numbers=numbers, unit=unit)

    def followed_by(self, other: Cells) -> Cells:
        """Return these cells and then a test file's, which are read in this column's unit."""
        if other.unit != self.unit:
            other = other._read(self.unit, decimal_is_sure=False)
        texts = _joined([self.texts or self.numbers, other.texts or other.numbers])
        return replace(self, numbers=np.concatenate([self.numbers, other.numbers]), texts=texts)

    @cached_property
    def is_word(self) -> Bools:
        """Where a cell is neither a number nor a mark for a missing one."""
        if self.texts is None:
            return np.zeros(len(self.numbers), dtype=bool)
        missing = np.append(self.texts.among(MISSING_IN_NUMBERS), True)
        return np.isnan(self.numbers) & ~missing[self.texts.codes]

    @property
    def n_filled(self) -> int:
        """Return how many cells hold a number or a word."""
        return int(np.count_nonzero(self.is_word | ~np.isnan(self.numbers)))

    def only(self, rows: Bools) -> Cells:
        """Return the cells of some rows, without the texts that only the others have."""
        if self.texts is None:
            return replace(self, numbers=self.numbers[rows])
        codes = self.texts.codes[rows]
        used = np.unique(codes[codes >= 0])
        distinct = [self.texts.distinct[code] for code in used.tolist()]
        texts = Texts(np.where(codes < 0, -1, np.searchsorted(used, codes)), distinct)
        return replace(self, numbers=self.numbers[rows], texts=texts if distinct else None)

    def without_codes(self, codes: Sequence[str]) -> Cells:
        """Return the cells with blanks in place of these codes for a missing value."""
        if not any(codes):
            return self
        is_code = are_codes((), self.numbers, codes)
        numbers = np.where(is_code, np.nan, self.numbers)
        if self.texts is None:
            return replace(self, numbers=numbers)
        distinct = self.texts.distinct
        is_named = np.append(are_codes(distinct, np.full(len(distinct), np.nan), codes), False)
        is_code |= is_named[self.texts.codes]
        blanked = replace(self, numbers=numbers, texts=Texts(np.where(is_code, -1, self.texts.codes), distinct))
        return blanked.only(np.ones(len(numbers), dtype=bool))

    def as_texts(self) -> Texts:
        if self.texts is None:
            return Texts.of_numbers(self.numbers)
        bare = self.texts.codes < 0
        if not bare.any():
            return self.texts
        spelt, codes = Texts.of_numbers(self.numbers[bare]), self.texts.codes.copy()
        codes[bare] = spelt.codes + len(self.texts.distinct)
        merged = Texts.of(self.texts.distinct + spelt.distinct)
        return Texts(merged.codes[codes], merged.distinct)


def _as_numbers(texts: Sequence[str], decimal: str, decimal_is_sure: bool) -> Floats:
    """Read a column's different texts as numbers, in steps that can be cancelled. A long column of words is skipped."""
    numbers = np.full(len(texts), np.nan)
    if len(texts) > _TEXTS_AT_ONCE and not any(is_number(texts[at]) for at in spread_sample(len(texts), 300)):
        return numbers
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        checkpoint()
        step = slice(start, start + _TEXTS_AT_ONCE)
        numbers[step] = read_numbers(texts[step], decimal, decimal_is_sure)
    return numbers


def _joined(pieces: Sequence[Floats | Texts]) -> Texts | None:
    if not (texts := [piece for piece in pieces if isinstance(piece, Texts)]):
        return None
    merged = Texts.of(list(chain.from_iterable(piece.distinct for piece in texts)))
    moved = iter(np.split(merged.codes, np.cumsum([len(piece.distinct) for piece in texts])))
    codes = [np.append(next(moved), -1)[p.codes] if isinstance(p, Texts) else np.full(len(p), -1) for p in pieces]
    return Texts(np.concatenate(codes), merged.distinct)


@dataclass(frozen=True, eq=False)
class RawTable:
    name: str
    table: Table  # closed, but it still has its header, first rows and settings
    columns: dict[str, Cells]  # without those that have neither a name nor any cell
    lines: Ints
    complete: bool
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # declared to mean missing, and now blank

    def find(self, wanted: str) -> str:
        if (name := find_column(self.table, wanted, self.name)) not in self.columns:
            raise InputError(f"{self.name} has nothing in {name}.")
        return name


def find_column(table: Table, wanted: str, file_name: str) -> str:
    """A column by its name or, failing that, by its position from 1."""
    names = table.names
    found = [wanted] if wanted in names else []
    found += [name for name, written in zip(names, table.header, strict=True) if wanted == written]
    found += [name for position, name in enumerate(names, 1) if str(position) == wanted.strip()]
    if found := found or list(match_columns([wanted], names).values()):
        return found[0]
    raise InputError(
        f"{file_name} has no column {wanted!r}. It has {listed(names, 12)}; "
        f"give a name, or a position from 1 to {len(names)}."
    )


def match_columns(wanted: Iterable[str], names: Collection[str]) -> dict[str, str]:
    """The name for each wanted column that has one: the same, or the only one alike but for case and punctuation."""
    wanted, taken = list(wanted), set(names)
    found = {name: name for name in wanted if name in taken}
    for key in (name_key, lambda name: re.sub(r"[\s_.-]", "", name_key(name))):
        spare: dict[str, list[str]] = {}
        for name in taken.difference(found.values()):
            spare.setdefault(key(name), []).append(name)
        for name in wanted:
            if name not in found and len(spare.get(key(name), ())) == 1:
                found[name] = spare.pop(key(name))[0]
    return found


def read_table(file: InputFile, options: ReadOptions, spelt: Iterable[str] = ()) -> RawTable:
    """The columns in `spelt` keep their spelling even if they hold plain numbers."""
    report(f"Reading {file.name}", 0.0)
    with open_table(file, options) as table:
        width, decimal = len(table.header), table.settings.decimal or "."
        _check_size(file.name, table.most_rows, width)
        batches: list[Batch] = []
        rows, complete = 0, True
        for batch in table.batches(plain_number_columns(table.head, decimal) - _may_be_names(table, options, spelt)):
            if file.cells_wanted is not None and rows * width >= file.cells_wanted:
                complete = False
                break
            rows += len(batch.lines)
            if (empty := batch.empty_rows()).any():
                for line in batch.lines[empty].tolist():
                    table.notes.tally("Left out {} with no values", line)
                batch = batch.only(~empty)
            batches += [batch] if len(batch.lines) else []
            _check_size(file.name, rows, width)
            report(f"Reading {file.name}", 0.9 * table.share_read())
    if not batches:
        raise InputError(f"{file.name} has a header but no rows of data.")
    columns = {}
    sure = options.decimal is not None and table.settings.decimal is not None
    for name, written in zip(table.names, table.header, strict=True):
        checkpoint()
        cells = Cells.gather([batch.columns.pop(0) for batch in batches], decimal, sure)
        if written.strip() or cells.is_word.any() or not np.isnan(cells.numbers).all():
            columns[name] = cells
    raw = RawTable(file.name, table, columns, np.concatenate([batch.lines for batch in batches]), complete)
    return _without_declared_codes(_without_totals(raw, options), options)


def _without_declared_codes(raw: RawTable, options: ReadOptions) -> RawTable:
    """Blank the declared codes before the columns get their types, since a code may be a word among numbers."""
    codes = declared_codes(options.missing, raw.find, raw.table.settings.decimal or ".")
    columns = dict(raw.columns)
    for name, column_codes in codes.items():
        columns[name] = raw.columns[name].without_codes(column_codes)
        is_absent = columns[name].n_filled == raw.columns[name].n_filled
        if any(column_codes) and is_absent and raw.complete:
            raw.table.notes.add(f"No cell of {name!r} holds the code {listed(filter(None, column_codes))}.")
    return replace(raw, columns=columns, codes=codes)


def _without_totals(raw: RawTable, options: ReadOptions) -> RawTable:
    """Leave out the rows that sum up others, before they can make a class, a category or an id of a number."""
    as_written = set(match_columns(options.as_written, raw.columns).values())
    totals = find_totals(raw.columns, raw.complete, as_written)
    if not totals:
        return raw
    for row in totals:
        raw.table.notes.tally("Left out {} of totals or averages of the other rows", int(raw.lines[row]))
    kept = ~np.isin(np.arange(len(raw.lines)), totals)
    return replace(raw, columns={name: cells.only(kept) for name, cells in raw.columns.items()}, lines=raw.lines[kept])


def _may_be_names(table: Table, options: ReadOptions, spelt: Iterable[str]) -> set[int]:
    """The columns that may turn out to hold classes or categories, where 1.1 and 1.10 differ."""
    told = [*spelt, *options.categorical, *options.as_written, *options.merge, *filter(None, [options.label])]
    named = {*match_columns(told, table.names).values(), *(text.strip() for text in told)}
    declared = {at for at, column in table.declared.items() if column.kind == "category" or column.role == "label"}
    found = declared | {at for at, name in enumerate(table.names) if name in named or str(at + 1) in named}
    if options.label is None and not any(column.role == "label" for column in table.declared.values()):
        for at, name in enumerate(table.names):
            cells, title = {row.cells[at] for row in table.head}, words(name)
            is_named = LABEL_NAME.fullmatch(title) or LABEL_WORD.search(title)
            is_binary = len(cells) < 5 and not all(map(str.isdigit, cells))
            if len(cells) <= MAX_CLASSES and (at in (0, len(table.names) - 1) or is_named or is_binary):
                found.add(at)
    return found


def _check_size(name: str, rows: int, width: int) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Save a sample of them.")
    if rows * width > MAX_CELLS:
        raise InputError(
            f"{name} has {counted(width, 'column')} and {rows:,} or more rows, and the limit is {MAX_CELLS:,} cells. "
            "Save fewer rows or columns."
        )
