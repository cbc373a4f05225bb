"""Getting a cost table's cells, still as text, out of delimited text, a workbook, a bracketed matrix or a Weka file."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ACTIONS, MAX_CLASSES, MAX_FORMULA_LENGTH
from csviz.data.dataset import Dataset
from csviz.readers.costs.assumptions import (
    split_assumptions,
)
from csviz.readers.costs.grid import (
    BRACKETED_MATRIX,
    Grid,
    find_grid,
    is_weka,
    read_weka_grid,
    split_bracketed_matrix,
)
from csviz.readers.formats.dialect import find_dialect
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.layout import find_decimal
from csviz.readers.formats.spreadsheet import FaultyCell, fill_across, is_workbook, open_sheet
from csviz.readers.formats.table import Row
from csviz.readers.formats.workbook_faults import UNSAVED
from csviz.runtime.reading.cells import is_number

_MAX_ROWS = MAX_ACTIONS * MAX_CLASSES + 100  # a row for each pair, and titles
_MAX_CELLS = 4 * _MAX_ROWS
_CALL = re.compile(r"\b(min|max) *\(", re.IGNORECASE)
_DECIMAL_REMEDY = "write the costs as 1250 or 1.25"


def read_grid(file: InputFile, dataset: Dataset) -> tuple[Grid, str, Notes]:
    """Return the table in a file, its decimal mark, and the notes so far."""
    if is_workbook(file):
        return _read_workbook_grid(file, dataset)
    with file.lines() as lines:
        notes = lines.notes
        text = lines.read_block(1 << 20)
        if is_weka(file.suffix, text):
            return read_weka_grid(text, dataset, notes), ".", notes
        if BRACKETED_MATRIX.fullmatch(text):
            return find_grid(split_bracketed_matrix(text), dataset.classes, notes), ".", notes
        lines.put_back(text)
        dialect = find_dialect(lines, separator=None)
        rows = _collect_rows((_rejoin_calls(row, dialect.separator) for row in dialect.rows(lines)), file.name)
    grid = _find_grid_and_assumptions(rows, dataset, notes)
    return grid, _find_decimal(grid, dialect.separator, notes), notes


def _find_grid_and_assumptions(rows: Sequence[Row], dataset: Dataset, notes: Notes) -> Grid:
    """Return the table among a file's rows, with the rows of any list of assumptions."""
    table_rows, listed_rows = split_assumptions(rows, dataset.classes)
    if listed_rows and not table_rows:
        raise InputError(f"{notes.name} lists assumptions, but has no table of costs that uses them.")
    return replace(find_grid(table_rows, dataset.classes, notes), assumption_rows=listed_rows)


def _find_decimal(grid: Grid, separator: str, notes: Notes) -> str:
    """Return the decimal mark of the costs and of the assumptions' values."""
    width = len(grid.column_names)
    values = [Row(row.line, row.cells[1:2] * width) for row in grid.assumption_rows]
    return find_decimal([*grid.rows, *values], separator, notes, _DECIMAL_REMEDY)


def _read_workbook_grid(file: InputFile, dataset: Dataset) -> tuple[Grid, str, Notes]:
    """Return the table in a workbook, its decimal mark, and the notes so far. A sheet named for costs is preferred."""
    notes = Notes(file.name, "row")
    with open_sheet(file, None, hint="cost") as sheet:
        if len(sheet.all_names) > 1:
            notes.add(f"The costs were read from the sheet {sheet.name!r}.")
        filled_rows = fill_across(sheet.rows, sheet.merged, is_data=lambda _, value: is_number(value))
        rows = _collect_rows(filled_rows, file.name)
    try:
        grid = _find_grid_and_assumptions(rows, dataset, notes)
    except InputError:
        _refuse_faults(sheet.faults, file.name)  # a faulty cell is the likelier cause
        raise

    # Faulty cells outside the table do no harm.
    used_cells = set()
    for row_position, row in enumerate(grid.rows):
        used_cells |= {(grid.line(row_position, column), cell) for column, cell in enumerate(row.cells)}
    used_cells |= {(row.line, cell) for row in grid.assumption_rows for cell in row.cells[:2]}
    names = {*grid.row_names, *grid.column_names}
    faults = [fault for fault in sheet.faults if (fault.line, fault.text) in used_cells or fault.text in names]
    _refuse_faults(faults, file.name)
    decimal = "." if sheet.has_fractions else _find_decimal(grid, "\t", notes)
    return replace(grid, title=grid.title.strip() or sheet.name), decimal, notes


def _rejoin_calls(row: Row, separator: str) -> Row:
    """Return a row in which each `min(a, b)` is one cell. Typed by hand it is seldom quoted, so its comma splits it."""
    cells: list[str] = []
    for cell in row.cells:
        previous = cells[-1] if cells else ""
        if len(previous) <= MAX_FORMULA_LENGTH and _CALL.search(previous) and previous.count("(") > previous.count(")"):
            cells[-1] += separator + cell
        else:
            cells.append(cell)
    is_balanced = bool(cells) and cells[-1].count("(") == cells[-1].count(")")
    return Row(row.line, cells) if is_balanced else row


def _refuse_faults(faults: Sequence[FaultyCell], file_name: str) -> None:
    """Raise `InputError` for the first of a workbook's faulty cells, if there are any."""
    if not faults:
        return
    fault = faults[0]
    if fault.text == UNSAVED:
        raise InputError(
            f"{file_name}, cell {fault.cell}: the formula has no saved value. Open the workbook in a spreadsheet and "
            "save it, or type the number."
        )
    raise InputError(f"{file_name}, cell {fault.cell} holds the error {fault.text}. Correct it, or type a cost.")


def _collect_rows(rows: Iterable[Row], file_name: str) -> list[Row]:
    """Return the rows that are not empty. Raise `InputError` as soon as they are too many for a cost table."""
    kept = []
    n_cells = 0
    for row in rows:
        if not any(row.cells):
            continue
        kept.append(row)
        n_cells += len(row.cells)
        if len(kept) > _MAX_ROWS or n_cells > _MAX_CELLS:
            raise too_large_error(file_name)
    return kept


def too_large_error(file_name: str) -> InputError:
    """Return the error for a table that is too large to hold costs."""
    return InputError(f"{file_name} is too large to be a cost table, which has at most {MAX_ACTIONS} actions.")
