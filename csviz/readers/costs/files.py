"""Reading and writing cost tables: text, spreadsheets, pastes and Weka's .cost.

Telling a cost table from a data file.

Reading costs for some data, whose labels may then have to be read again.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write, write_text
from csviz.common.max_sizes import MAX_ACTIONS, MAX_CLASSES, MAX_FORMULA_LENGTH
from csviz.common.text import counted, listed
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.costs.signs import look_like_gains
from csviz.data.dataset import Dataset, Source
from csviz.readers.costs.cells import parse_cell
from csviz.readers.costs.grid import (
    BRACKETED,
    OTHER_SIDE,
    Grid,
    Side,
    bracketed_rows,
    find_grid,
    gain_named,
    is_weka,
    weka_grid,
)
from csviz.readers.formats.catalog import refuse_other_files
from csviz.readers.formats.dialect import find_dialect
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.layout import find_decimal
from csviz.readers.formats.parquet import is_parquet
from csviz.readers.formats.spreadsheet import Fault, filled_across, is_workbook, open_sheet
from csviz.readers.formats.table import Row
from csviz.readers.formats.workbook_faults import UNSAVED
from csviz.readers.loading import load_dataset
from csviz.readers.spellings import alike_names
from csviz.readers.writing import csv_cell
from csviz.runtime.reading.cells import MISSING_IN_TEXT, is_number, match_names, name_key

_MOST_ROWS = MAX_ACTIONS * MAX_CLASSES + 100  # a row for each pair, and titles
_MOST_CELLS = 4 * _MOST_ROWS
_CALL = re.compile(r"\b(min|max) *\(", re.IGNORECASE)
_RETYPE = "write the costs as 1250 or 1.25"


class OrientationNeeded(InputError):
    """The table does not say what its rows are. The two sentences read one of its cells each way."""

    def __init__(self, name: str, if_predicted: str, if_actual: str) -> None:
        super().__init__(
            f"{name} does not say which way round it is, so give --cost-rows, or write predicted or actual in its "
            f"corner cell. With --cost-rows predicted: {if_predicted} With --cost-rows actual: {if_actual}"
        )
        self.if_predicted, self.if_actual = if_predicted, if_actual


def read_costs(path: PathLike, dataset: Dataset, rows: Side | None = None) -> tuple[CostSheet, list[str]]:
    """The costs, whose classes begin with the data's in order, and notes. `rows` is for a file that does not say."""
    return _read(InputFile(path), dataset, rows)


def costs_from_text(
    text: str, dataset: Dataset, rows: Side | None = None, name: str = "The pasted text"
) -> tuple[CostSheet, list[str]]:
    """As `read_costs`, for a paste. A bare block of numbers is in the order of the data's classes."""
    return _read(InputFile(text=text, text_name=name), dataset, rows)


def _read(file: InputFile, dataset: Dataset, rows: Side | None) -> tuple[CostSheet, list[str]]:
    if rows not in (None, *OTHER_SIDE):
        raise InputError(f'The rows of the costs must be "predicted" or "actual"; got {rows!r}.')
    refuse_other_files(file)
    if is_parquet(file):
        raise InputError(f"{file.name} is Parquet, and a cost table must be text or a workbook.")
    grid, decimal, notes = _grid(file, dataset)
    name = file.name
    if rows and grid.says and rows != grid.says:
        raise InputError(f"{name} says that its rows are {grid.says}, but --cost-rows says {rows}. Leave that out.")
    down, across = (_renamed(names, dataset.classes, name) for names in (grid.row_names, grid.column_names))
    across = _renamed(across, down, name)
    cells = _cells(grid, down, across, dataset, decimal, notes)
    side = rows or grid.says or _either_side(cells, name, are_gains=bool(gain_named(grid.heading)))
    actions, classes = (down, across) if side == "predicted" else (across, down)
    if absent := [label for label in dataset.classes if label not in classes]:
        raise InputError(
            f"{name} has no costs for the label {listed(absent)}. Its actual classes are {listed(classes)}. "
            "Add a row and a column for each label, spelt as in the data."
        )
    if absent := [label for label in classes if label not in actions]:
        raise InputError(
            f"{name} has no costs for predicting {listed(absent)}. Add them; or, if that is an extra action and not "
            f"a class, the rows are {OTHER_SIDE[side]} and not {side}."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{name} has {len(classes)} classes, and the limit is {MAX_CLASSES}.")
    if unused := [label for label in classes if label not in dataset.classes]:
        notes.add(f"The costs have the class {listed(unused)}, but the data has no rows of it.")
    ordered, extra = (*dataset.classes, *unused), tuple(action for action in actions if action not in classes)
    if side == "actual":
        cells = {(action, actual): cell for (actual, action), cell in cells.items()}
    table = tuple(tuple(cells[action, actual] for actual in ordered) for action in ordered + extra)
    return _as_costs(CostSheet(ordered, table, extra, grid.unit), grid, dataset, notes), list(notes)


def _as_costs(sheet: CostSheet, grid: Grid, dataset: Dataset, notes: Notes) -> CostSheet:
    """A title or a unit may speak of gains in passing, so it counts only where the numbers agree."""
    word = gain_named(grid.heading)
    if not word and look_like_gains(sheet.typical(lambda name: dataset.column(name).values)):
        word = gain_named(f"{grid.heading} {grid.title} {grid.unit}")
    if not word:
        return sheet
    notes.add(f"{notes.name} says {word!r}, so it was read as gains: each cost is its cell with the sign changed.")
    return sheet.flipped()


def _grid(file: InputFile, dataset: Dataset) -> tuple[Grid, str, Notes]:
    """The grid, its decimal mark, and the notes so far."""
    name = file.name
    if is_workbook(file):
        notes = Notes(name, "row")
        with open_sheet(file, None, hint="cost") as sheet:
            if len(sheet.all_names) > 1:
                notes.add(f"The costs were read from the sheet {sheet.name!r}.")
            rows = _few(filled_across(sheet.rows, sheet.merged, lambda _, value: is_number(value)), name)
        try:
            grid = find_grid(rows, dataset.classes, notes)
        except InputError:
            _refuse_faults(sheet.faults, name)
            raise
        used = {(grid.line(down, at), cell) for down, row in enumerate(grid.rows) for at, cell in enumerate(row.cells)}
        names = {*grid.row_names, *grid.column_names}
        _refuse_faults([one for one in sheet.faults if (one.line, one.text) in used or one.text in names], name)
        grid = replace(grid, title=grid.title.strip() or sheet.name)
        return grid, "." if sheet.has_fractions else find_decimal(grid.rows, "\t", notes, _RETYPE), notes
    with file.lines() as lines:
        text, notes = lines.read_block(1 << 20), lines.notes
        if is_weka(file.suffix, text):
            return weka_grid(text, dataset, notes), ".", notes
        if BRACKETED.fullmatch(text):
            return find_grid(bracketed_rows(text), dataset.classes, notes), ".", notes
        lines.put_back(text)
        dialect = find_dialect(lines, None)
        grid = find_grid(
            _few((_with_calls_whole(row, dialect.separator) for row in dialect.rows(lines)), name),
            dataset.classes,
            notes,
        )
    return grid, find_decimal(grid.rows, dialect.separator, notes, _RETYPE), notes


def _with_calls_whole(row: Row, separator: str) -> Row:
    """In a file typed by hand, min(a, b) is seldom quoted, so its comma has split it."""
    cells: list[str] = []
    for cell in row.cells:
        last = cells[-1] if cells else ""
        if len(last) <= MAX_FORMULA_LENGTH and _CALL.search(last) and last.count("(") > last.count(")"):
            cells[-1] += separator + cell
        else:
            cells.append(cell)
    return Row(row.line, cells) if cells and cells[-1].count("(") == cells[-1].count(")") else row


def _refuse_faults(faults: Sequence[Fault], name: str) -> None:
    if faults and faults[0].text == UNSAVED:
        raise InputError(
            f"{name}, cell {faults[0].cell}: the formula has no saved value. Open the workbook in a spreadsheet and "
            "save it, or type the number."
        )
    if faults:
        raise InputError(f"{name}, cell {faults[0].cell} holds the error {faults[0].text}. Correct it, or type a cost.")


def _few(rows: Iterable[Row], name: str) -> list[Row]:
    kept, cells = [], 0
    for row in (row for row in rows if any(row.cells)):
        kept.append(row)
        if len(kept) > _MOST_ROWS or (cells := cells + len(row.cells)) > _MOST_CELLS:
            raise InputError(f"{name} is too large to be a cost table, which has at most {MAX_ACTIONS} actions.")
    return kept


def _renamed(names: Sequence[str], known: Sequence[str], name: str) -> list[str]:
    """Spelt as in `known` wherever they match."""
    if len(names) > MAX_ACTIONS:
        raise InputError(f"{name} is too large to be a cost table, which has at most {MAX_ACTIONS} actions.")
    found = match_names(names, known)
    # Names that differ stay different, even where both are like one of `known`.
    rivals = Counter(at for _, at in set(zip(names, found, strict=True)))
    spelt = [text if at is None or rivals[at] > 1 else known[at] for text, at in zip(names, found, strict=True)]
    if repeated := [text for text, count in Counter(spelt).items() if count > 1]:
        raise InputError(f"{name} names {listed(repeated)} more than once on one side. Keep one.")
    return spelt


def _cells(
    grid: Grid, down: list[str], across: list[str], dataset: Dataset, decimal: str, notes: Notes
) -> dict[tuple[str, str], Cell]:
    """By row's name and column's name."""
    if not set(dataset.classes) & set(down + across):
        raise InputError(
            f"{notes.name} has no costs for the label {listed(dataset.classes)}. A cost table names the classes in "
            f"its first row and column, but this one has {listed(across, 5)} along the top."
        )
    columns = [column.name for column in dataset.columns if column.categories is None]
    cells, blanks = {}, 0
    for (row, row_name), (column, column_name) in product(enumerate(down), enumerate(across)):
        text = grid.rows[row].cells[column]
        if row_name == column_name and text in ("", "-", "–", "—"):
            text, blanks = "0", blanks + 1
        try:
            cells[row_name, column_name] = parse_cell(text, columns, decimal)
        except InputError as error:
            place = notes.at(grid.line(row, column)) + ("" if grid.pair_lines else f", column {column_name!r}")
            raise InputError(f"{place}: {error}") from None
    if blanks:
        notes.add(f"{counted(blanks, 'right answer')} had no cost, which was read as 0.")
    return cells


def _either_side(cells: dict[tuple[str, str], Cell], name: str, are_gains: bool) -> Side:
    """For a table that does not say, which will do only if it is symmetric.

    A name on one side alone settles nothing: it may be an extra action, a class that the data lacks, or a note.
    """
    differing = [(row, column) for row, column in cells if cells[row, column] != cells.get((column, row))]
    if not differing:
        return "predicted"
    row, column = max(differing, key=lambda pair: (pair[::-1] in cells, abs(cells[pair].factor)))
    both = CostSheet((row, column), ((cells[row, column],) * 2,) * 2)
    both = both.flipped() if are_gains else both
    raise OrientationNeeded(name, both.sentence(0, 1), both.sentence(1, 0))


def costs_as_text(sheet: CostSheet, separator: str = "\t") -> str:
    """With predicted rows, and a corner cell that says so."""
    return "".join(separator.join(csv_cell(str(cell), separator) for cell in row) + "\n" for row in _table(sheet))


def write_costs(sheet: CostSheet, path: PathLike) -> None:
    """The suffix picks CSV, tab-separated text or an Excel workbook."""
    suffix = Path(path).suffix.lower()
    if suffix == ".xlsx":
        _write_workbook(sheet, path)
    elif suffix in (".csv", ".tsv", ".txt"):
        write_text(path, costs_as_text(sheet, "," if suffix == ".csv" else "\t"))
    else:
        raise InputError(f"Costs are saved as .csv, .tsv or .xlsx; got {Path(path).name!r}.")


def _table(sheet: CostSheet) -> list[list[str | Cell]]:
    corner = "predicted \\ actual" + (f" [{sheet.unit}]" if sheet.unit else "")
    table: list[list[str | Cell]] = [[corner, *sheet.classes]]
    table.extend([action, *row] for action, row in zip(sheet.actions, sheet.cells, strict=True))
    return table


def _write_workbook(sheet: CostSheet, path: PathLike) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    workbook = Workbook()
    page = workbook.active
    page.title = "Costs"
    page.column_dimensions["A"].width = 24
    for row, entries in enumerate(_table(sheet), 1):
        for column, entry in enumerate(entries, 1):
            if isinstance(entry, Cell) and not (entry.by_row or entry.ends):
                page.cell(row, column, entry.factor)
                continue
            cell = page.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", str(entry)))
            cell.data_type = "s"  # or a name such as =SUM(A1) would be a formula
            cell.font = Font(bold=isinstance(entry, str))
    with atomic_write(path) as stream:
        workbook.save(stream)


_MOST_BYTES = 1_000_000  # a larger file is taken for data without a look


def is_cost_file(path: PathLike, dataset: Dataset) -> bool:
    """Whether two of three signs hold: the same names down and across, the data's classes, a corner that names a side.

    Such a table may still not suit the data. `read_costs` then says why.
    """
    if Path(path).suffix.lower() == ".cost":
        return True
    try:
        if Path(path).stat().st_size > _MOST_BYTES:
            return False
        grid = _grid(InputFile(path), dataset)[0]
    except (InputError, OSError):
        return False
    classes, actions = sorted((grid.row_names, grid.column_names), key=len)
    if len(set(classes)) < 2 or len(set(actions)) < len(actions):
        return False
    is_square = None not in match_names(classes, actions)
    # Rows numbered 0, 1, 2… under columns named 0 and 1 are data, so extra actions must be few for this to count.
    names_classes = len(actions) <= len(classes) + 3 and any(
        None not in match_names(dataset.classes, names) for names in (classes, actions)
    )
    return is_square + names_classes + (grid.says is not None) >= 2


CostReader = Callable[[Dataset], tuple[CostSheet, list[str]]]


def costs_for(data: Dataset, read: CostReader) -> tuple[Dataset, CostSheet, list[str]]:
    """The data, its costs, and notes. Labels that the costs name as different classes do not stay merged or missing."""
    sheet, notes = read(data)
    absent = set(sheet.classes) - set(data.classes)
    merged = [name for group in alike_names(sheet.classes) if absent.intersection(group) for name in group]
    dropped = [name for name in absent if name_key(name) in MISSING_IN_TEXT]
    if (merged or dropped) and (again := _as_written(data, sorted(absent))) is not None:
        with suppress(*([] if merged else [InputError])):  # the other words for a missing label may have no costs
            sheet, notes = read(again)
            return again, sheet, [f"The costs name more classes, so {data.label!r} was read again as written.", *notes]
    return data, sheet, notes


def _as_written(data: Dataset, wanted: Sequence[str]) -> Dataset | None:
    """The data with its labels as written, if that finds a `wanted` class and its file still gives the same rows."""
    source = data.origin
    if not isinstance(source, Source) or data.label in (*source.options.as_written, *source.options.merge):
        return None
    options = replace(source.options, as_written=(*source.options.as_written, data.label))
    with suppress(InputError):
        again = load_dataset(replace(source, options=options))
        fresh = load_dataset(source)
        is_alike = set(fresh.classes) <= set(data.classes)
        is_unchanged = is_alike and fresh.with_classes(data.classes).rows_key == data.rows_key
        if is_unchanged and again.label == data.label and not set(wanted).isdisjoint(again.classes):
            return again.with_features(data.features)
    return None
