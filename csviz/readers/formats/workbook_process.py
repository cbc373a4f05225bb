"""Converting one sheet of a workbook to lines of JSON. This runs in a worker process.

The parser cannot be interrupted, and aborts its process when a damaged file or one far-off cell asks for too much
memory. In a process of its own it can be ended, and takes nothing down with it.
"""

import datetime
import json
import os
import re
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from csviz.readers.formats.workbook_faults import CellPosition, SheetFindings, cell_name, find_faults

_ROWS_PER_CHUNK = 500


def sheet_as_json(path: str, sheet: str | None, hint: str, max_cells: int) -> Iterator[bytes]:
    """Yield chunks of JSON lines: first the sheet's description, then `[row number, cells]` for each row.

    It limits the memory of its process and silences it, so call it only through `stream_from_new_process`. Any failure
    is raised as a `ValueError` that holds the parser's own words.
    """
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the parser prints its panics
    try:
        _limit_memory(Path(path).stat().st_size)
        lines = (json.dumps(record) + "\n" for record in _sheet_records(path, sheet, hint, max_cells))
        while chunk := "".join(islice(lines, _ROWS_PER_CHUNK)):
            yield chunk.encode()
    except BaseException as error:  # a panic is not an `Exception`, and cannot be pickled
        raise ValueError(f"{type(error).__name__}: {error}") from None


def _limit_memory(file_size: int) -> None:
    """Limit this process to the memory that a real workbook of `file_size` bytes needs, and turn off core dumps."""
    if sys.platform != "win32":
        import resource

        max_bytes = 2**29 + 200 * file_size
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (max_bytes, max_bytes))


def _sheet_records(path: str, name: str | None, hint: str, max_cells: int) -> Iterator[Any]:
    """Yield the chosen sheet's description, and then its rows."""
    with Path(path).open("rb") as stream:  # not by path, which would trust the suffix
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        all_names, sheet = _choose_sheet(CalamineWorkbook.from_filelike(stream), name, hint)
    if sheet is None:
        yield {"sheets": all_names, "sheet": None}
        return
    findings = SheetFindings()
    if is_zip:
        with zipfile.ZipFile(path) as archive:
            findings = find_faults(archive, sheet.name)

    columns = [position[1] for position in (sheet.start, sheet.end, *findings.faults) if position] or [0]
    left = min(columns)
    width = max(columns) - left + 1
    top_rows = sheet.to_python(nrows=1000) if sheet.height else []
    indent = sheet.start[1] - left if sheet.start else 0
    merged = findings.merged
    with suppress(CalamineError):  # the parser knows the merged cells of only some formats
        merged = sheet.merged_cell_ranges or merged
    yield {
        "sheets": all_names,
        "sheet": sheet.name,
        "fractions": any(isinstance(cell, float) and not cell.is_integer() for row in top_rows for cell in row),
        "text_columns": [indent + position for position in _find_text_columns(top_rows)],
        "merged": [(first[0] + 1, first[1] - left, last[0] + 1, last[1] - left) for first, last in merged],
        "faults": [(position[0] + 1, cell_name(position), text) for position, text in findings.faults.items()],
    }
    max_rows = max_cells // width + 100
    for number, cells in islice(_filled_rows(sheet, findings.faults, left, width), max_rows):
        yield [number, list(map(_format_cell, cells))]


def _choose_sheet(workbook: CalamineWorkbook, wanted: str | None, hint: str) -> tuple[list[str], CalamineSheet | None]:
    """Return the names of the worksheets, and the one to read, or None if there is no such sheet.

    `wanted` is a name or a position from 1. Without it, the largest visible table is chosen, among the sheets with
    `hint` in their name if there are any.
    """
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if wanted is not None:
        matches = [name for name in names if name == wanted]
        matches += [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        matches += [name for number, name in enumerate(names, 1) if str(number) == wanted]
        return names, workbook.get_sheet_by_name(matches[0]) if matches else None
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible] or names
    hinted = [name for name in visible if hint.casefold() in name.casefold()] or visible
    return names, max(map(workbook.get_sheet_by_name, hinted), key=_estimate_table_size, default=None)


def _estimate_table_size(sheet: CalamineSheet) -> float:
    """Return roughly how many cells are in rows of two or more, which prose is not."""
    if not sheet.height:
        return 0
    fills = [sum(cell != "" for cell in row) for row in sheet.to_python(nrows=200)]
    return sum(fill for fill in fills if fill > 1) * sheet.height / len(fills)


def _filled_rows(
    sheet: CalamineSheet, faults: dict[CellPosition, str], left: int, width: int
) -> Iterator[tuple[int, list[Any]]]:
    """Yield the number and the `width` cells, from column `left`, of each row that is not empty.

    Each fault's text is put in its cell, which may lie outside what the parser takes for the sheet.
    """
    faults_by_row = defaultdict(list)
    for (row, column), text in faults.items():
        faults_by_row[row].append((column - left, text))
    indent = 0
    height = 0
    if sheet.start and sheet.end:
        indent = sheet.start[1] - left
        height = sheet.end[0] + 1
    parsed_rows = enumerate(sheet.iter_rows() if height else ())
    rows_below: list[tuple[int, list[Any]]] = [(row, []) for row in sorted(faults_by_row) if row >= height]
    for row, parsed_cells in chain(parsed_rows, rows_below):
        if row in faults_by_row or parsed_cells.count("") < len(parsed_cells):
            cells = [""] * indent + parsed_cells + [""] * (width - indent - len(parsed_cells))
            for position, text in faults_by_row.get(row, ()):
                cells[position] = text
            yield row + 1, cells


def _find_text_columns(rows: list[list[Any]]) -> Iterator[int]:
    """Yield the columns in which a number that reads both ways, such as 1.250, is a text and never a stored number."""
    for position, cells in enumerate(zip(*rows, strict=True)):
        types = {type(cell) for cell in cells if re.search(r"\d[.,]\d{3}(?!\d)", str(cell))}
        if str in types and float not in types:
            yield position


def _format_cell(cell: Any) -> str:
    """Return a cell's value as text: a whole number without its point, and a date without its midnight."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell)
