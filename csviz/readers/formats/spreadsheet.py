"""Reading Excel and OpenDocument workbooks.

`workbook_process` parses one sheet in a process of its own. This module reads its output, gives each merged range's
value to all the cells of the range, and makes a table of the rows.
"""

import json
import re
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, NamedTuple

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_CELLS, MAX_FILE_BYTES
from csviz.common.processes import ProcessCrashed, stream_from_new_process
from csviz.common.text import counted, listed
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.containers import ZIP
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.layout import find_decimal, find_layout
from csviz.readers.formats.table import Format, Row, Table, rows_to_batches, take_first_rows
from csviz.readers.formats.workbook_faults import UNSAVED

_XLS_SIGNATURE = b"\xd0\xcf\x11\xe0"
_FREE_BYTES = 2**24  # any workbook may unpack to this much
_MAX_COMPRESSION_RATIO = 400  # real sheets shrink up to about a hundred times


class MergedRange(NamedTuple):
    """A range of merged cells, with both ends included. A workbook keeps its value in the first cell alone."""

    top: int  # as `Row.line`
    left: int  # a position among `Row.cells`
    bottom: int
    right: int


class FaultyCell(NamedTuple):
    """A cell that holds an error, or a formula with no saved value."""

    line: int
    cell: str  # such as B2
    text: str  # its error, or UNSAVED; this is also the cell's text in its row


@dataclass(frozen=True)
class Sheet:
    """One open sheet of a workbook."""

    name: str
    all_names: tuple[str, ...]  # of the workbook's sheets
    has_fractions: bool  # it stores fractions as numbers, which come with a decimal point whatever the sheet shows
    rows: Iterator[Row]  # merged ranges are filled down, but not yet across
    fraction_read: Callable[[], float]
    merged: list[MergedRange]
    faults: list[FaultyCell]
    text_columns: list[int]  # those whose numbers are typed in as text, with whichever decimal mark


class SheetError(InputError):
    """One sheet cannot be read, but another of `sheets` might be."""

    def __init__(self, message: str, sheet: str, sheets: tuple[str, ...]) -> None:
        super().__init__(message)
        self.sheet = sheet
        self.sheets = sheets


def is_workbook(file: InputFile) -> bool:
    """Return whether a file starts as a workbook does."""
    return file.path is not None and file.start.startswith((ZIP, _XLS_SIGNATURE))


@contextmanager
def open_spreadsheet(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open one sheet of a workbook as a table."""
    with open_sheet(file, options.sheet) as sheet:
        notes = Notes(f"{file.name}, sheet {sheet.name!r}", "row")
        if options.sheet is None and len(sheet.all_names) > 1:
            notes.add(f"Read the sheet {sheet.name!r}, the largest table among {listed(sheet.all_names)}.")
        _note_faults(sheet.faults, notes)
        top_rows = take_first_rows(sheet.rows)
        layout = find_layout(top_rows, options.header_row, notes)
        if any(merged.bottom > layout.first_line or merged.top == layout.first_line for merged in sheet.merged):
            notes.add("Each merged cell's value was given to the whole of its range.")

        def data_rows(rows: Iterable[Row]) -> Iterator[Row]:
            """Yield those of `rows` that are data, with their merged ranges filled."""
            filled = fill_across(rows, sheet.merged, is_data=lambda line, _: line >= layout.first_line)
            return layout.select_data_rows(filled, notes)

        head = list(data_rows(top_rows))
        rows = chain(head, data_rows(sheet.rows))
        decimal = None
        if not sheet.has_fractions:
            decimal = options.decimal or find_decimal(head, "\t", notes)
        yield Table(
            header=layout.header,
            head=head,
            batches=lambda numeric: rows_to_batches(rows, len(layout.header), () if decimal == "," else numeric),
            fraction_read=sheet.fraction_read,
            notes=notes,
            settings=ReadOptions(sheet=sheet.name, header_row=layout.header_line, decimal=decimal),
            sheets=sheet.all_names,
            text_columns=sheet.text_columns,
        )


def _note_faults(faults: list[FaultyCell], notes: Notes) -> None:
    """Add one note on the formulas with no saved value, and one on the errors."""
    unsaved = [fault for fault in faults if fault.text == UNSAVED]
    if unsaved:
        notes.add(
            f"{counted(len(unsaved), 'formula')} with no saved value (first at {unsaved[0].cell}) counted as missing. "
            "To get the values, open the workbook in a spreadsheet and save it."
        )
    errors = [fault for fault in faults if fault.text != UNSAVED]
    if errors:
        example = f"{errors[0].text} at {errors[0].cell}"
        notes.add(f"{counted(len(errors), 'cell')} with an error ({example}) counted as missing.")


@contextmanager
def open_sheet(file: InputFile, name: str | None, hint: str = "") -> Iterator[Sheet]:
    """Open the sheet `name`; or else the largest table, among the sheets with `hint` in their name if there are any.

    An `InputError` that is raised while the sheet is open becomes a `SheetError`.
    """
    if file.start.startswith(ZIP):
        _check_unpacked_size(file)
    max_cells = 2 * (file.max_cells or MAX_CELLS)  # more than is wanted, to show that there is more
    with tempfile.TemporaryFile() as output:
        _convert_to_json(file, name, hint, max_cells, output)
        size = output.tell()
        output.seek(0)
        description = json.loads(output.readline())
        all_names = tuple(description["sheets"])
        if description["sheet"] is None:
            raise InputError(f"{file.name} has no sheet {name!r}. It has {listed(all_names) or 'none'}.")
        merged = [MergedRange(*corners) for corners in description["merged"]]
        rows = (Row(*json.loads(line)) for line in output)
        sheet = Sheet(
            name=description["sheet"],
            all_names=all_names,
            has_fractions=description["fractions"],
            rows=_fill_down(rows, merged),
            fraction_read=lambda: output.tell() / size,
            merged=merged,
            faults=[FaultyCell(*fields) for fields in description["faults"]],
            text_columns=description["text_columns"],
        )
        try:
            yield sheet
        except InputError as error:
            raise SheetError(str(error), sheet.name, all_names) from error


def _check_unpacked_size(file: InputFile) -> None:
    """Raise `InputError` for a zipped workbook that would unpack to far more than a real one does."""
    with zipfile.ZipFile(str(file.path)) as archive:
        size = sum(member.file_size for member in archive.infolist())
    if size > min(MAX_FILE_BYTES, _FREE_BYTES + _MAX_COMPRESSION_RATIO * file.size):
        raise InputError(f"{file.name} would unpack to {size / 2**20:,.0f} MB, which is too much. Save it as CSV.")


def _convert_to_json(file: InputFile, sheet: str | None, hint: str, max_cells: int, output: IO[bytes]) -> None:
    """Parse one sheet in a worker process, and write it to `output` as lines of JSON."""
    from csviz.readers.formats.workbook_process import sheet_as_json  # loads the parser

    too_large = "it is damaged, or a sheet is too large or has a stray cell far from the table"
    try:
        with closing(stream_from_new_process(sheet_as_json, str(file.path), sheet, hint, max_cells)) as chunks:
            output.writelines(chunks)
        return
    except ProcessCrashed:  # the parser aborts when it cannot allocate memory
        reason = too_large
    except ValueError as error:
        if "password" in str(error).lower():
            reason = "it is protected by a password"
        elif re.search(r"(?i)memory|limit exceeded", str(error)):
            reason = too_large
        else:
            reason = "it is damaged, or is not a workbook"
    raise InputError(f"Could not read {file.name}: {reason}. Save the table again, or as CSV.")


def _fill_down(rows: Iterable[Row], ranges: Sequence[MergedRange]) -> Iterator[Row]:
    """Yield the rows, with each merged range's value copied down its first column."""
    values: dict[MergedRange, str] = {}
    for row, crossing_ranges in _pair_with_ranges(rows, ranges):
        for merged in crossing_ranges:
            if row.line == merged.top:
                values[merged] = row.cells[merged.left]
            elif merged in values:
                row.cells[merged.left] = values[merged]
        yield row


def fill_across(
    rows: Iterable[Row], ranges: Sequence[MergedRange], is_data: Callable[[int, str], bool]
) -> Iterator[Row]:
    """Yield the rows, with each merged range's value copied across it where `is_data(line, value)` is true.

    A value that is alone in its row is left too, since a title spread over the table would pass for its header.
    """
    wide_ranges = [merged for merged in ranges if merged.right > merged.left]
    for row, crossing_ranges in _pair_with_ranges(rows, wide_ranges):
        for merged in crossing_ranges:
            value = row.cells[merged.left]
            end = min(merged.right + 1, len(row.cells))
            has_other_values = any(row.cells[: merged.left]) or any(row.cells[end:])
            if has_other_values and is_data(row.line, value):
                row.cells[merged.left : end] = [value] * (end - merged.left)
        yield row


def _pair_with_ranges(rows: Iterable[Row], ranges: Sequence[MergedRange]) -> Iterator[tuple[Row, list[MergedRange]]]:
    """Yield each row with the merged ranges that cross it."""
    upcoming = sorted(ranges, reverse=True)
    crossing: list[MergedRange] = []
    for row in rows:
        while upcoming and upcoming[-1].top <= row.line:
            crossing.append(upcoming.pop())
        crossing = [merged for merged in crossing if merged.bottom >= row.line and 0 <= merged.left < len(row.cells)]
        yield row, crossing


FORMAT = Format(suffixes=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), recognises=is_workbook, open=open_spreadsheet)
