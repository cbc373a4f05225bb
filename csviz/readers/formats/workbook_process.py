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
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from csviz.readers.formats.workbook_faults import Found, Place, cell_name, find_faults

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
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, (2**29 + 200 * file_size,) * 2)


def _text(cell: Any) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime.datetime) else str(cell)


def _table_size(sheet: CalamineSheet) -> float:
    """Roughly how many cells are in rows of two or more, which prose is not."""
    if not sheet.height:
        return 0
    fills = [sum(cell != "" for cell in row) for row in sheet.to_python(nrows=200)]
    return sum(fill for fill in fills if fill > 1) * sheet.height / len(fills)


def _choose(workbook: CalamineWorkbook, wanted: str | None, hint: str) -> tuple[list[str], CalamineSheet | None]:
    worksheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    if wanted is not None:
        found = [name for name in names if name == wanted]
        found += [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        found += [name for position, name in enumerate(names, 1) if str(position) == wanted]
        return names, workbook.get_sheet_by_name(found[0]) if found else None
    shown = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible] or names
    hinted = [name for name in shown if hint.casefold() in name.casefold()] or shown
    return names, max(map(workbook.get_sheet_by_name, hinted), key=_table_size, default=None)


def _rows(sheet: CalamineSheet, faults: dict[Place, str], left: int, width: int) -> Iterator[tuple[int, list[Any]]]:
    """Those that are not empty, by number. Faulty cells may lie outside what the parser takes for the sheet."""
    by_row = defaultdict(list)
    for (row, column), text in faults.items():
        by_row[row].append((column - left, text))
    indent, height = (sheet.start[1] - left, sheet.end[0] + 1) if sheet.start and sheet.end else (0, 0)
    parsed = sheet.iter_rows() if height else ()
    for row, cells in chain(enumerate(parsed), zip(sorted(row for row in by_row if row >= height), repeat([]))):
        if row in by_row or cells.count("") < len(cells):
            cells = [""] * indent + cells + [""] * (width - indent - len(cells))
            for position, text in by_row.get(row, ()):
                cells[position] = text
            yield row + 1, cells


def _text_columns(rows: list[list[Any]]) -> Iterator[int]:
    """Yield the columns in which a number that reads both ways, such as 1.250, is a text and never a stored number."""
    for position, cells in enumerate(zip(*rows, strict=True)):
        kinds = {type(cell) for cell in cells if re.search(r"\d[.,]\d{3}(?!\d)", str(cell))}
        if str in kinds and float not in kinds:
            yield position


def _sheet_records(path: str, sheet: str | None, hint: str, max_cells: int) -> Iterator[Any]:
    """Yield the chosen sheet's description, and then its rows."""
    with Path(path).open("rb") as stream:  # not by path, which would trust the suffix
        is_zip = stream.read(2) == b"PK"
        stream.seek(0)
        names, chosen = _choose(CalamineWorkbook.from_filelike(stream), sheet, hint)
    if chosen is None:
        yield {"sheets": names, "sheet": None}
        return
    found = Found()
    if is_zip:
        with zipfile.ZipFile(path) as archive:
            found = find_faults(archive, chosen.name)
    columns = [place[1] for place in (chosen.start, chosen.end, *found.faults) if place] or [0]
    left, width = min(columns), max(columns) - min(columns) + 1
    start = chosen.to_python(nrows=1000) if chosen.height else []
    ranges = chosen.merged_cell_ranges or found.merged
    facts = {
        "sheets": names,
        "sheet": chosen.name,
        "fractions": any(isinstance(cell, float) and not cell.is_integer() for row in start for cell in row),
        "text_columns": [at + chosen.start[1] - left for at in _text_columns(start)] if chosen.start else [],
        "merged": [(first[0] + 1, first[1] - left, last[0] + 1, last[1] - left) for first, last in ranges],
        "faults": [(place[0] + 1, cell_name(place), text) for place, text in found.faults.items()],
    }
    yield facts
    for number, row in islice(_rows(chosen, found.faults, left, width), max_cells // width + 100):
        yield [number, list(map(_text, row))]
