"""Reading a whole table into memory, before any column has been given a type or a role."""

from __future__ import annotations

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
from csviz.readers.column_names import LABEL_NAME, LABEL_WORD, find_column, match_columns, split_words
from csviz.readers.formats.catalog import open_table
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import plain_number_columns
from csviz.readers.formats.table import Batch, Table
from csviz.readers.missing_codes import declared_codes
from csviz.readers.number_formats import column_decimal, shared_unit
from csviz.readers.totals import find_totals
from csviz.runtime.reading.cells import MISSING_IN_NUMBERS, are_codes, is_number, read_numbers, without_unit
from csviz.runtime.reading.columns import Texts

_TEXTS_PER_CHECKPOINT = 10_000
_READING_FRACTION = 0.9  # of the progress bar; the rest is for building the data set


@dataclass(frozen=True, eq=False)
class RawColumn:
    """One column, read both as numbers and as text.

    Attributes
    ----------
    numbers : (n_rows,)
        Each cell as a number, or NaN if it is not one.
    texts
        Each cell as text. The code is -1 where the parser gave a number and no text, and `texts` is None if it did so
        for every cell.
    decimal
        The decimal mark that the numbers were read with.
    unit
        What follows the numbers in their texts, as in `4.6 cm`.
    """

    numbers: Floats
    texts: Texts | None = None
    decimal: str = "."
    unit: str = ""

    @classmethod
    def from_pieces(cls, pieces: Sequence[Floats | Texts], decimal: str, decimal_is_sure: bool) -> RawColumn:
        """Join one column's batches. Unless `decimal_is_sure`, the column may show that it uses the other mark."""
        parts = [np.full(len(piece), np.nan) if isinstance(piece, Texts) else piece for piece in pieces]
        numbers = np.concatenate(parts)
        texts = _concatenate_texts(pieces)
        if texts is None:
            return cls(numbers, None, decimal)
        unit = shared_unit(texts.distinct)
        if not decimal_is_sure:
            decimal = column_decimal(without_unit(texts.distinct, unit), decimal)
        return cls(numbers, texts, decimal)._parse_texts(unit, decimal_is_sure)

    @cached_property
    def is_word(self) -> Bools:
        """Return which cells are neither a number nor a mark for a missing one, (n_rows,)."""
        if self.texts is None:
            return np.zeros(len(self.numbers), dtype=bool)
        is_missing = np.append(self.texts.among(MISSING_IN_NUMBERS), True)  # the last entry is for the code -1
        return np.isnan(self.numbers) & ~is_missing[self.texts.codes]

    @property
    def n_filled(self) -> int:
        """Return how many cells hold a number or a word."""
        return int(np.count_nonzero(self.is_word | ~np.isnan(self.numbers)))

    def concatenate(self, other: RawColumn) -> RawColumn:
        """Return these cells and then a test file's, which are read in this column's unit."""
        if other.unit != self.unit:
            other = other._parse_texts(self.unit, decimal_is_sure=False)
        pieces = [column.numbers if column.texts is None else column.texts for column in (self, other)]
        return replace(self, numbers=np.concatenate([self.numbers, other.numbers]), texts=_concatenate_texts(pieces))

    def select_rows(self, mask: Bools) -> RawColumn:
        """Return the cells where `mask`, (n_rows,), is true, without the texts that only the others have."""
        if self.texts is None:
            return replace(self, numbers=self.numbers[mask])
        codes = self.texts.codes[mask]
        used_codes = np.unique(codes[codes >= 0])
        distinct = [self.texts.distinct[code] for code in used_codes.tolist()]
        texts = Texts(np.where(codes < 0, -1, np.searchsorted(used_codes, codes)), distinct)
        return replace(self, numbers=self.numbers[mask], texts=texts if distinct else None)

    def without_codes(self, missing_codes: Sequence[str]) -> RawColumn:
        """Return the cells with blanks in place of these codes for a missing value."""
        if not any(missing_codes):
            return self
        is_missing = are_codes((), self.numbers, missing_codes)
        numbers = np.where(is_missing, np.nan, self.numbers)
        if self.texts is None:
            return replace(self, numbers=numbers)
        distinct = self.texts.distinct
        is_missing_text = are_codes(distinct, np.full(len(distinct), np.nan), missing_codes)
        is_missing |= np.append(is_missing_text, False)[self.texts.codes]
        texts = Texts(np.where(is_missing, -1, self.texts.codes), distinct)
        all_rows = np.ones(len(numbers), dtype=bool)
        return replace(self, numbers=numbers, texts=texts).select_rows(all_rows)  # which drops the unused texts

    def as_texts(self) -> Texts:
        """Return every cell as text, writing out the numbers that came without one."""
        if self.texts is None:
            return Texts.of_numbers(self.numbers)
        lacks_text = self.texts.codes < 0
        if not lacks_text.any():
            return self.texts
        formatted = Texts.of_numbers(self.numbers[lacks_text])
        codes = self.texts.codes.copy()
        codes[lacks_text] = formatted.codes + len(self.texts.distinct)
        merged = Texts.of(self.texts.distinct + formatted.distinct)
        return Texts(merged.codes[codes], merged.distinct)

    def _parse_texts(self, unit: str, decimal_is_sure: bool) -> RawColumn:
        """Return the cells with their texts read as numbers, which may be followed by `unit`."""
        if self.texts is None:
            return self
        parsed = _parse_numbers(list(without_unit(self.texts.distinct, unit)), self.decimal, decimal_is_sure)
        numbers = np.where(self.texts.codes < 0, self.numbers, np.append(parsed, np.nan)[self.texts.codes])
        return replace(self, numbers=numbers, unit=unit)


def _parse_numbers(texts: Sequence[str], decimal: str, decimal_is_sure: bool) -> Floats:
    """Read a column's distinct texts as numbers, in steps that can be cancelled. A long column of words is skipped."""
    numbers = np.full(len(texts), np.nan)
    if len(texts) > _TEXTS_PER_CHECKPOINT:
        sample = [texts[position] for position in spread_sample(len(texts), 300)]
        if not any(map(is_number, sample)):
            return numbers
    for start in range(0, len(texts), _TEXTS_PER_CHECKPOINT):
        checkpoint()
        step = slice(start, start + _TEXTS_PER_CHECKPOINT)
        numbers[step] = read_numbers(texts[step], decimal, decimal_is_sure)
    return numbers


def _concatenate_texts(pieces: Sequence[Floats | Texts]) -> Texts | None:
    """Return the pieces' texts as one column, with the code -1 for numbers; or None if every piece is numbers."""
    text_pieces = [piece for piece in pieces if isinstance(piece, Texts)]
    if not text_pieces:
        return None
    merged = Texts.of(list(chain.from_iterable(piece.distinct for piece in text_pieces)))
    codes = []
    start = 0
    for piece in pieces:
        if isinstance(piece, Texts):
            new_codes = merged.codes[start : start + len(piece.distinct)]
            codes.append(np.append(new_codes, -1)[piece.codes])
            start += len(piece.distinct)
        else:
            codes.append(np.full(len(piece), -1))
    return Texts(np.concatenate(codes), merged.distinct)


@dataclass(frozen=True, eq=False)
class RawTable:
    """The cells of a file, by column.

    Attributes
    ----------
    name
        The file's name, for messages.
    table
        The table that was read. It is closed, but it still has its header, first rows, notes and settings.
    columns
        The columns by name, without those that have neither a name nor any cell.
    lines : (n_rows,)
        Each row's line in the file.
    complete
        Whether these are all of the file's rows. A preview reads only the first.
    codes
        By column, the codes that were declared to mean missing. Their cells are now blank.
    """

    name: str
    table: Table
    columns: dict[str, RawColumn]
    lines: Ints
    complete: bool
    codes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def find(self, wanted: str) -> str:
        """Return the name of the column that a person's name or position for it means."""
        name = find_column(self.table, wanted, self.name)
        if name not in self.columns:
            raise InputError(f"{self.name} has nothing in {name}.")
        return name


def read_table(file: InputFile, options: ReadOptions, keep_as_text: Iterable[str] = ()) -> RawTable:
    """Read a file's cells, without empty rows and rows of totals.

    The columns in `keep_as_text`, given by name or position, keep their spelling even if they hold plain numbers.
    """
    report(f"Reading {file.name}", 0.0)
    with open_table(file, options) as table:
        decimal = table.settings.decimal or "."
        _check_size(file.name, table.max_rows, len(table.header))
        numeric = plain_number_columns(table.head, decimal) - _find_possible_categories(table, options, keep_as_text)
        batches, is_complete = _read_batches(file, table, numeric)
    if not batches:
        raise InputError(f"{file.name} has a header but no rows of data.")

    decimal_is_sure = options.decimal is not None and table.settings.decimal is not None
    columns = {}
    for name, written_name in zip(table.names, table.header, strict=True):
        checkpoint()
        pieces = [batch.columns.pop(0) for batch in batches]  # popped, so that the table is never held twice
        column = RawColumn.from_pieces(pieces, decimal, decimal_is_sure)
        if written_name.strip() or column.n_filled:
            columns[name] = column
    lines = np.concatenate([batch.lines for batch in batches])
    raw = RawTable(file.name, table, columns, lines, is_complete)
    raw = _drop_totals(raw, options)
    return _blank_declared_codes(raw, options)


def _read_batches(file: InputFile, table: Table, numeric: Collection[int]) -> tuple[list[Batch], bool]:
    """Return the table's batches without their empty rows, and whether they reach the end of the file."""
    width = len(table.header)
    batches: list[Batch] = []
    n_rows = 0
    for batch in table.batches(numeric):
        if file.max_cells is not None and n_rows * width >= file.max_cells:
            return batches, False
        n_rows += len(batch.lines)
        is_empty = batch.empty_rows()
        if is_empty.any():
            for line in batch.lines[is_empty].tolist():
                table.notes.tally("Left out {} with no values", line)
            batch = batch.select_rows(~is_empty)
        if len(batch.lines):
            batches.append(batch)
        _check_size(file.name, n_rows, width)
        report(f"Reading {file.name}", _READING_FRACTION * table.fraction_read())
    return batches, True


def _drop_totals(raw: RawTable, options: ReadOptions) -> RawTable:
    """Leave out the rows that sum up others, before they can make a class, a category or an id of a number."""
    as_written = set(match_columns(options.as_written, raw.columns).values())
    total_rows = find_totals(raw.columns, raw.complete, as_written)
    if not total_rows:
        return raw
    for row in total_rows:
        raw.table.notes.tally("Left out {} of totals or averages of the other rows", int(raw.lines[row]))
    is_kept = ~np.isin(np.arange(len(raw.lines)), total_rows)
    columns = {name: column.select_rows(is_kept) for name, column in raw.columns.items()}
    return replace(raw, columns=columns, lines=raw.lines[is_kept])


def _blank_declared_codes(raw: RawTable, options: ReadOptions) -> RawTable:
    """Blank the declared codes before the columns get their types, since a code may be a word among numbers."""
    codes = declared_codes(options.missing, raw.find, raw.table.settings.decimal or ".")
    columns = dict(raw.columns)
    for name, column_codes in codes.items():
        columns[name] = raw.columns[name].without_codes(column_codes)
        is_absent = columns[name].n_filled == raw.columns[name].n_filled
        if any(column_codes) and is_absent and raw.complete:
            raw.table.notes.add(f"No cell of {name!r} holds the code {listed(filter(None, column_codes))}.")
    return replace(raw, columns=columns, codes=codes)


def _find_possible_categories(table: Table, options: ReadOptions, keep_as_text: Iterable[str]) -> set[int]:
    """Return the positions of the columns that may turn out to be classes or categories, where 1.1 and 1.10 differ."""
    given = [*keep_as_text, *options.categorical, *options.as_written, *options.merge]
    if options.label:
        given.append(options.label)
    names_and_numbers = {*match_columns(given, table.names).values(), *(text.strip() for text in given)}
    is_label_known = options.label is not None or any(column.role == "label" for column in table.declared.values())

    positions = set()
    for position, declared in table.declared.items():
        if declared.kind == "category" or declared.role == "label":
            positions.add(position)
    for position, name in enumerate(table.names):
        is_given = name in names_and_numbers or str(position + 1) in names_and_numbers
        if is_given or (not is_label_known and _may_be_label(table, position)):
            positions.add(position)
    return positions


def _may_be_label(table: Table, position: int) -> bool:
    """Return whether a column might be guessed to be the label, going by its name, its place and its first cells."""
    distinct = {row.cells[position] for row in table.head}
    if len(distinct) > MAX_CLASSES:
        return False
    words = split_words(table.names[position])
    is_named_as_label = bool(LABEL_NAME.fullmatch(words) or LABEL_WORD.search(words))
    may_be_binary = len(distinct) < 5 and not all(map(str.isdigit, distinct))
    return position in (0, len(table.names) - 1) or is_named_as_label or may_be_binary


def _check_size(name: str, n_rows: int, width: int) -> None:
    """Raise `InputError` if the file `name` has too many rows or cells."""
    if n_rows > MAX_ROWS:
        raise InputError(f"{name} has more than the limit of {MAX_ROWS:,} rows. Save a sample of them.")
    if n_rows * width > MAX_CELLS:
        raise InputError(
            f"{name} has {counted(width, 'column')} and {n_rows:,} or more rows, and the limit is {MAX_CELLS:,} cells. "
            "Save fewer rows or columns."
        )
