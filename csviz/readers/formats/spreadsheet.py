"""A workbook keeps a merged range's value in its first cell alone. These give it to the others.

Excel and OpenDocument workbooks.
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
from csviz.readers.formats.table import Format, Row, Table, batches_of, first_rows
from csviz.readers.formats.workbook_faults import UNSAVED


class Merged(NamedTuple):
    top: int  # as `Row.line`
    left: int  # a position among `Row.cells`
    bottom: int
    right: int


def filled_down(rows: Iterable[Row], ranges: Sequence[Merged]) -> Iterator[Row]:
    values: dict[Merged, str] = {}
    for row, crossing in _with_ranges(rows, ranges):
        for merged in crossing:
            if row.line == merged.top:
                values[merged] = row.cells[merged.left]
            row.cells[merged.left] = values.get(merged, row.cells[merged.left])
        yield row


def filled_across(rows: Iterable[Row], ranges: Sequence[Merged], is_data: Callable[[int, str], bool]) -> Iterator[Row]:
    """Only where the line and the value are data: a title spread over the table would pass for its header."""
    for row, crossing in _with_ranges(rows, [merged for merged in ranges if merged.right > merged.left]):
        for merged in crossing:
            value, end = row.cells[merged.left], min(merged.right + 1, len(row.cells))
            if is_data(row.line, value) and (any(row.cells[: merged.left]) or any(row.cells[end:])):
                row.cells[merged.left : end] = [value] * (end - merged.left)
        yield row


def _with_ranges(rows: Iterable[Row], ranges: Sequence[Merged]) -> Iterator[tuple[Row, list[Merged]]]:
    waiting = sorted(ranges, reverse=True)
    crossing: list[Merged] = []
    for row in rows:
        while waiting and waiting[-1].top <= row.line:
            crossing.append(waiting.pop())
        crossing = [merged for merged in crossing if merged.bottom >= row.line and 0 <= merged.left < len(row.cells)]
        yield row, crossing


_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_MOST_COMPRESSION = 400  # real sheets shrink up to about a hundred times


class Fault(NamedTuple):
    line: int
    cell: str  # such as B2
    text: str  # its error, or UNSAVED; the cell shows it too


@dataclass(frozen=True)
class Sheet:
    name: str
    all_names: tuple[str, ...]
    has_fractions: bool  # stored as numbers, which come with a decimal point whatever the sheet shows
    rows: Iterator[Row]  # merged ranges are filled down, but not yet across
    share_read: Callable[[], float]
    merged: list[Merged]
    faults: list[Fault]
    text_columns: list[int]  # those whose numbers are typed in as text, with whichever decimal mark


class SheetProblem(InputError):
    """One sheet cannot be read, but another of `sheets` might be."""

    def __init__(self, message: str, sheet: str, sheets: tuple[str, ...]) -> None:
        super().__init__(message)
        self.sheet, self.sheets = sheet, sheets


def is_workbook(file: InputFile) -> bool:
    return file.path is not None and file.start.startswith((ZIP, _OLD_EXCEL))


@contextmanager
def open_sheet(file: InputFile, name: str | None, hint: str = "") -> Iterator[Sheet]:
    """The sheet `name`; or else the largest table, among sheets with `hint` in their name if there are any."""
    if file.start.startswith(ZIP):
        _check_archive(file)
    max_cells = 2 * (file.cells_wanted or MAX_CELLS)  # more than is wanted, to show that there is more
    with tempfile.TemporaryFile() as output:
        _convert(file, name, hint, max_cells, output)
        size = output.seek(0, 2)
        output.seek(0)
        found = json.loads(output.readline())
        if found["sheet"] is None:
            raise InputError(f"{file.name} has no sheet {name!r}. It has {listed(found['sheets']) or 'none'}.")
        merged, faults = [Merged(*one) for one in found["merged"]], [Fault(*one) for one in found["faults"]]
        rows = filled_down((Row(*json.loads(line)) for line in output), merged)
        sheets = tuple(found["sheets"])
        try:
            yield Sheet(
                found["sheet"],
                sheets,
                found["fractions"],
                rows,
                lambda: output.tell() / size,
                merged,
                faults,
                found["text_columns"],
            )
        except InputError as error:
            raise SheetProblem(str(error), found["sheet"], sheets) from error


def _check_archive(file: InputFile) -> None:
    with zipfile.ZipFile(str(file.path)) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_FILE_BYTES, 2**24 + _MOST_COMPRESSION * file.size):
        raise InputError(f"{file.name} would unpack to {unpacked / 2**20:,.0f} MB, which is too much. Save it as CSV.")


def _convert(file: InputFile, sheet: str | None, hint: str, max_cells: int, output: IO[bytes]) -> None:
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


@contextmanager
def open_spreadsheet(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    with open_sheet(file, options.sheet) as sheet:
        notes = Notes(f"{file.name}, sheet {sheet.name!r}", "row")
        if options.sheet is None and len(sheet.all_names) > 1:
            notes.add(f"Read the sheet {sheet.name!r}, the largest table among {listed(sheet.all_names)}.")
        if unsaved := [fault.cell for fault in sheet.faults if fault.text == UNSAVED]:
            notes.add(
                f"{counted(len(unsaved), 'formula')} with no saved value (first at {unsaved[0]}) counted as missing. "
                "To get the values, open the workbook in a spreadsheet and save it."
            )
        if errors := [fault for fault in sheet.faults if fault.text != UNSAVED]:
            first = f"{errors[0].text} at {errors[0].cell}"
            notes.add(f"{counted(len(errors), 'cell')} with an error ({first}) counted as missing.")
        start = first_rows(sheet.rows)
        layout = find_layout(start, options.header_row, notes)
        if any(merged.bottom > layout.first_line or merged.top == layout.first_line for merged in sheet.merged):
            notes.add("Each merged cell's value was given to the whole of its range.")

        def tidy(rows: Iterable[Row]) -> Iterator[Row]:
            return layout.tidy(filled_across(rows, sheet.merged, lambda line, _: line >= layout.first_line), notes)

        head = list(tidy(start))
        rows = chain(head, tidy(sheet.rows))
        decimal = None if sheet.has_fractions else options.decimal or find_decimal(head, "\t", notes)
        yield Table(
            layout.header,
            head,
            lambda numeric: batches_of(rows, len(layout.header), () if decimal == "," else numeric),
            sheet.share_read,
            notes,
            ReadOptions(sheet=sheet.name, header_row=layout.header_line, decimal=decimal),
            sheets=sheet.all_names,
            text_columns=sheet.text_columns,
        )


FORMAT = Format((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), is_workbook, open_spreadsheet)
