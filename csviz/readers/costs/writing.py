"""Writing a cost table as delimited text or as a workbook, in the form that `files` reads back."""

from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write, write_text
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.readers.costs.assumptions import (
    assumption_rows,
)
from csviz.readers.writing import csv_cell


def costs_as_text(sheet: CostSheet, separator: str = "\t") -> str:
    """Return the costs as delimited text, with predicted rows and a corner cell that says so."""
    lines = []
    for row in _table_with_names(sheet):
        lines.append(separator.join(csv_cell(str(entry), separator) for entry in row) + "\n")
    return "".join(lines)


def write_costs(sheet: CostSheet, path: PathLike) -> None:
    """Write the costs as CSV, tab-separated text or an Excel workbook, according to the path's suffix."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(sheet, path)
    elif suffix in (".csv", ".tsv", ".txt"):
        write_text(path, costs_as_text(sheet, "," if suffix == ".csv" else "\t"))
    else:
        raise InputError(f"Costs are saved as .csv, .tsv or .xlsx; got {Path(path).name!r}.")


def _table_with_names(sheet: CostSheet) -> list[list[str | Cell]]:
    """Return a header of the classes, and then each action's name and costs or gains, and then any assumptions."""
    corner = f"{sheet.row_heading} \\ actual"
    if sheet.gains:
        corner += " (profit)"
    if sheet.unit:
        corner += f" [{sheet.unit}]"
    table: list[list[str | Cell]] = [[corner, *sheet.classes]]
    for action, row in zip(sheet.actions, sheet.shown_cells, strict=True):
        table.append([action, *row])
    table += map(list, assumption_rows(sheet.assumptions, width=len(table[0])))
    return table


def _write_workbook(sheet: CostSheet, path: PathLike) -> None:
    """Write the costs as a workbook, with plain costs as numbers and all else as text."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    workbook = Workbook()
    worksheet = workbook.active
    worksheet.title = "Costs"
    worksheet.column_dimensions["A"].width = 24
    for row, entries in enumerate(_table_with_names(sheet), 1):
        for column, entry in enumerate(entries, 1):
            if isinstance(entry, Cell) and not (entry.is_multiple or entry.ends):
                worksheet.cell(row, column, entry.factor)
                continue
            cell = worksheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", str(entry)))
            cell.data_type = "s"  # or a name such as =SUM(A1) would be a formula
            cell.font = Font(bold=row == 1 or column == 1)
    with atomic_write(path) as stream:
        workbook.save(stream)
