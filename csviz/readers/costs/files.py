"""Reading and writing cost tables, as text, spreadsheets, pastes and Weka's .cost files."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, atomic_write, write_text
from csviz.common.max_sizes import MAX_ACTIONS, MAX_CLASSES, MAX_FORMULA_LENGTH
from csviz.common.text import counted, listed
from csviz.costs.actions import order_actions
from csviz.costs.assumptions import Assumption, is_assumption_name
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.costs.signs import look_like_gains
from csviz.data.dataset import Dataset, Source
from csviz.readers.costs.assumptions import (
    assumption_rows,
    is_column_name,
    parse_assumptions,
    refuse_column_names,
    split_assumptions,
)
from csviz.readers.costs.cells import UnknownName, parse_cell
from csviz.readers.costs.grid import (
    BRACKETED_MATRIX,
    OTHER_SIDE,
    Grid,
    Side,
    find_gain_word,
    find_grid,
    is_weka,
    read_weka_grid,
    split_bracketed_matrix,
)
from csviz.readers.formats.catalog import refuse_unsupported_file
from csviz.readers.formats.dialect import find_dialect
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.layout import find_decimal
from csviz.readers.formats.parquet import is_parquet
from csviz.readers.formats.spreadsheet import FaultyCell, fill_across, is_workbook, open_sheet
from csviz.readers.formats.table import Row
from csviz.readers.formats.workbook_faults import UNSAVED
from csviz.readers.loading import load_dataset
from csviz.readers.spellings import alike_names
from csviz.readers.writing import csv_cell
from csviz.runtime.reading.cells import MISSING_IN_TEXT, is_number, match_names, name_key

CostReader = Callable[[Dataset], tuple[CostSheet, list[str]]]
_CellsByNames = dict[tuple[str, str], Cell]

_MAX_ROWS = MAX_ACTIONS * MAX_CLASSES + 100  # a row for each pair, and titles
_MAX_CELLS = 4 * _MAX_ROWS
_MAX_RECOGNISED_BYTES = 1_000_000  # a larger file is taken for data without a look
_CALL = re.compile(r"\b(min|max) *\(", re.IGNORECASE)
_ACTION_WORD = re.compile(r"action|decision", re.IGNORECASE)
_DECIMAL_REMEDY = "write the costs as 1250 or 1.25"


class OrientationNeeded(InputError):
    """The table does not say what its rows are. `if_predicted` and `if_actual` read one of its cells each way."""

    def __init__(self, name: str, if_predicted: str, if_actual: str) -> None:
        super().__init__(
            f"{name} does not say which way round it is, so give --cost-rows, or write predicted or actual in its "
            f"corner cell. With --cost-rows predicted: {if_predicted} With --cost-rows actual: {if_actual}"
        )
        self.if_predicted = if_predicted
        self.if_actual = if_actual


def read_costs(
    path: PathLike,
    dataset: Dataset,
    rows: Side | None = None,
    assumed: Sequence[Assumption] = (),
    inherited: Sequence[Assumption] = (),
) -> tuple[CostSheet, list[str]]:
    """Return a file's costs, whose classes begin with the data's in order, and the notes on how it was read.

    `rows` says what the rows are, for a file that does not. Its formulas may use the assumptions in `assumed`, whose
    values replace any that it lists. They may also use those in `inherited`, which belong to the table that this one
    replaces, and yield to any that it lists.
    """
    return _read_cost_table(InputFile(path), dataset, rows, assumed, inherited)


def costs_from_text(
    text: str,
    dataset: Dataset,
    rows: Side | None = None,
    name: str = "The pasted text",
    assumed: Sequence[Assumption] = (),
    inherited: Sequence[Assumption] = (),
) -> tuple[CostSheet, list[str]]:
    """Read a paste as `read_costs` reads a file. A bare block of numbers is in the order of the data's classes."""
    return _read_cost_table(InputFile(text=text, text_name=name), dataset, rows, assumed, inherited)


def _read_cost_table(
    file: InputFile, dataset: Dataset, rows: Side | None, assumed: Sequence[Assumption], inherited: Sequence[Assumption]
) -> tuple[CostSheet, list[str]]:
    """Return the costs in a file or a paste, and the notes."""
    if rows not in (None, *OTHER_SIDE):
        raise InputError(f'The rows of the costs must be "predicted" or "actual"; got {rows!r}.')
    refuse_unsupported_file(file)
    if is_parquet(file):
        raise InputError(f"{file.name} is Parquet, and a cost table must be text or a workbook.")
    grid, decimal, notes = _read_grid(file, dataset)
    if rows and grid.rows_side and rows != grid.rows_side:
        raise InputError(
            f"{file.name} says that its rows are {grid.rows_side}, but --cost-rows says {rows}. Leave that out."
        )

    row_names = _respell(grid.row_names, dataset.classes, file.name)
    column_names = _respell(grid.column_names, dataset.classes, file.name)
    column_names = _respell(column_names, row_names, file.name)
    in_file = parse_assumptions(grid.assumption_rows, decimal, notes)
    assumptions = _all_assumptions(inherited, in_file, assumed, dataset)
    cells = _parse_cells(grid, row_names, column_names, dataset, decimal=decimal, notes=notes, assumptions=assumptions)
    side = rows or grid.rows_side or _side_by_names(row_names, column_names, dataset.classes)
    if side is None:
        _require_symmetry(cells, assumptions, file.name, are_gains=bool(find_gain_word(grid.heading)))
        side = "predicted"
    if side == "predicted":
        actions = row_names
        classes = column_names
    else:
        actions = column_names
        classes = row_names
        cells = {(action, actual): cell for (actual, action), cell in cells.items()}
    _check_classes(classes, actions, dataset, side, file.name)
    if not _ACTION_WORD.search(grid.heading):
        _refuse_forgotten_predictions(actions, classes, side, file.name)

    classes_without_rows = [label for label in classes if label not in dataset.classes]
    if classes_without_rows:
        notes.add(f"The costs have the class {listed(classes_without_rows)}, but the data has no rows of it.")
    ordered_classes = (*dataset.classes, *classes_without_rows)
    ordered_actions = tuple(actions[action] for action in order_actions(actions, ordered_classes))
    table = []
    for action in ordered_actions:
        table.append(tuple(cells[action, actual] for actual in ordered_classes))
    sheet = CostSheet(ordered_classes, tuple(table), ordered_actions, grid.unit, assumptions=assumptions)
    if unused := [row.cells[0] for row in grid.assumption_rows if row.cells[0] not in sheet.assumption_names]:
        notes.add(f"Left out the assumption {listed(unused)}, which no cost uses.")
    sheet = _negate_if_gains(sheet, grid, dataset, notes)
    return sheet, list(notes)


def _side_by_names(row_names: list[str], column_names: list[str], labels: Sequence[str]) -> Side | None:
    """Return what the rows are if one side names none of the data's labels, so that it can only hold actions."""
    if set(labels).isdisjoint(row_names):
        return "predicted"
    if set(labels).isdisjoint(column_names):
        return "actual"
    return None


def _check_classes(classes: list[str], actions: list[str], dataset: Dataset, side: Side, file_name: str) -> None:
    """Raise `InputError` unless every label of the data is a class, and there is a choice of actions."""
    if absent := [label for label in dataset.classes if label not in classes]:
        remedy = "Add a row and a column for each label, spelt as in the data."
        if set(dataset.classes) <= set(actions):
            remedy = f"If those are its actions, the rows are {OTHER_SIDE[side]} and not {side}."
        raise InputError(
            f"{file_name} has no costs for the label {listed(absent)}. Its actual classes are {listed(classes)}. "
            + remedy
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(f"{file_name} has {len(classes)} classes, and the limit is {MAX_CLASSES}.")
    if len(actions) == 1 and actions != classes:
        raise InputError(f"{file_name} has costs for {listed(actions)} alone. Add another action to choose from.")


def _refuse_forgotten_predictions(actions: list[str], classes: list[str], side: Side, file_name: str) -> None:
    """Raise `InputError` if the actions are some of the classes, and the rest seem to be left out or misspelt."""
    absent = [label for label in classes if label not in actions]
    own_names = [action for action in actions if action not in classes]
    if not absent or own_names == actions:
        return
    is_misspelt = any(get_close_matches(label, own_names, cutoff=0.65) for label in absent)
    if is_misspelt or len(actions) < len(classes):
        raise InputError(
            f"{file_name} has no costs for predicting {listed(absent)}. Add them; or, if that is an extra action and "
            f"not a class, the rows are {OTHER_SIDE[side]} and not {side}. If {listed(actions)} are all that can be "
            "decided, write action in place of predicted in its corner cell."
        )


def _all_assumptions(
    inherited: Sequence[Assumption], in_file: Sequence[Assumption], assumed: Sequence[Assumption], dataset: Dataset
) -> tuple[Assumption, ...]:
    """Return the assumptions that formulas may use. `assumed` overrules the file, which overrules `inherited`."""
    by_name = {assumption.name: assumption for assumption in in_file}
    taken_names = [*_numeric_columns(dataset), *by_name]
    by_name |= {old.name: old for old in inherited if not is_column_name(old.name, taken_names)}
    for assumption in assumed:
        by_name[assumption.name] = by_name.get(assumption.name, assumption).revised(assumption)
    refuse_column_names(by_name.values(), _numeric_columns(dataset))
    return tuple(by_name.values())


def _numeric_columns(dataset: Dataset) -> list[str]:
    """Return the names of the columns that a formula may use."""
    return [column.name for column in dataset.columns if column.categories is None]


def _negate_if_gains(sheet: CostSheet, grid: Grid, dataset: Dataset, notes: Notes) -> CostSheet:
    """Return the sheet as one of gains if the table says that it holds gains.

    A title or a unit may speak of gains in passing, so it counts only where the numbers agree. They cannot tell where
    the actions have their own names, and then the corner cell must say.
    """
    word = find_gain_word(grid.heading)
    if not sheet.predicts_classes:
        word = find_gain_word(f"{grid.heading} {grid.unit}")
    passing_word = find_gain_word(f"{grid.heading} {grid.title} {grid.unit}")
    if not word and passing_word:
        if not sheet.predicts_classes:
            raise InputError(
                f"{notes.name} says {passing_word!r}, but not in its corner cell, so it may hold gains or costs. "
                "Write (profit) or (cost) in that cell."
            )
        if look_like_gains(sheet.typical(lambda name: dataset.column(name).values)):
            word = passing_word
    if not word:
        return sheet
    notes.add(f"{notes.name} says {word!r}, so it was read as gains, where more is better.")
    return sheet.flipped()


def _read_grid(file: InputFile, dataset: Dataset) -> tuple[Grid, str, Notes]:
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
            raise _too_large(file_name)
    return kept


def _too_large(file_name: str) -> InputError:
    """Return the error for a table that is too large to hold costs."""
    return InputError(f"{file_name} is too large to be a cost table, which has at most {MAX_ACTIONS} actions.")


def _respell(names: Sequence[str], known: Sequence[str], file_name: str) -> list[str]:
    """Return the names of one side, spelt as in `known` wherever they match. Raise `InputError` for a repeated one."""
    if len(names) > MAX_ACTIONS:
        raise _too_large(file_name)
    matches = match_names(names, known)
    # Names that differ stay different, even where both are like one of `known`.
    n_spellings = Counter(match for _, match in set(zip(names, matches, strict=True)))
    respelt = []
    for name, match in zip(names, matches, strict=True):
        respelt.append(name if match is None or n_spellings[match] > 1 else known[match])
    if repeated := [name for name, count in Counter(respelt).items() if count > 1]:
        raise InputError(f"{file_name} names {listed(repeated)} more than once on one side. Keep one.")
    return respelt


def _parse_cells(
    grid: Grid,
    row_names: list[str],
    column_names: list[str],
    dataset: Dataset,
    *,
    decimal: str,
    notes: Notes,
    assumptions: Sequence[Assumption],
) -> _CellsByNames:
    """Return each cost by the names of its row and its column. A right answer with no cost costs 0."""
    if set(dataset.classes).isdisjoint(row_names + column_names):
        raise InputError(
            f"{notes.name} has no costs for the label {listed(dataset.classes)}. A cost table names the classes in "
            f"its first row and column, but this one has {listed(column_names, 5)} along the top."
        )
    numeric_columns = _numeric_columns(dataset)
    assumed = [assumption.name for assumption in assumptions]
    cells = {}
    n_blanks = 0
    for (row, row_name), (column, column_name) in product(enumerate(row_names), enumerate(column_names)):
        text = grid.rows[row].cells[column]
        if row_name == column_name and text in ("", "-", "–", "—"):
            text = "0"
            n_blanks += 1
        try:
            cells[row_name, column_name] = parse_cell(text, numeric_columns, decimal, assumed)
        except InputError as error:
            place = notes.locate(grid.line(row, column))
            if not grid.pair_lines:
                place += f", column {column_name!r}"
            raise InputError(f"{place}: {error}{_advice_on_assuming(error)}") from None
    if n_blanks:
        notes.add(f"{counted(n_blanks, 'right answer')} had no cost, which was read as 0.")
    return cells


def _advice_on_assuming(error: InputError) -> str:
    """Return a sentence to follow the error, if its cause may be an assumption that has no value."""
    if not (isinstance(error, UnknownName) and is_assumption_name(error.name)):
        return ""
    return (
        f" If it is an assumption, give --assume {error.name}=VALUE, or list it in the file under the heading "
        "'assumption, value'."
    )


def _require_symmetry(
    cells: _CellsByNames, assumptions: tuple[Assumption, ...], file_name: str, are_gains: bool
) -> None:
    """Raise `OrientationNeeded` unless a table reads the same either way round.

    A name on one side alone settles nothing: it may be an extra action, a class that the data lacks, or a note.
    """
    asymmetric = [(row, column) for row, column in cells if cells[row, column] != cells.get((column, row))]
    if not asymmetric:
        return
    # The example is the largest cost, if possible between two names that are on both sides.
    names = max(asymmetric, key=lambda pair: (pair[::-1] in cells, abs(cells[pair].factor)))
    cell = cells[names]
    example = CostSheet(names, ((cell, cell), (cell, cell)), assumptions=assumptions)
    if are_gains:
        example = example.flipped()
    raise OrientationNeeded(file_name, example.sentence(0, 1), example.sentence(1, 0))


def is_cost_file(path: PathLike, dataset: Dataset) -> bool:
    """Return whether a file is a cost table rather than data.

    It is if two of three signs hold: the same names down and across, the data's classes, and a corner that names a
    side. In place of the same names, one side may have only words that are not classes, as actions with their own names
    do. Such a table may still not suit the data. `read_costs` then says why.
    """
    if Path(path).suffix.lower() == ".cost":
        return True
    try:
        if Path(path).stat().st_size > _MAX_RECOGNISED_BYTES:
            return False
        grid, _, _ = _read_grid(InputFile(path), dataset)
    except (InputError, OSError):
        return False
    classes, actions = sorted((grid.row_names, grid.column_names), key=len)
    if len(set(classes)) < 2 or len(set(actions)) < len(actions):
        return False
    has_same_names = None not in match_names(classes, actions)
    # Rows numbered 0, 1, 2… under columns named 0 and 1 are data, so extra actions must be few for this to count.
    has_data_classes = len(actions) <= len(classes) + 3 and any(
        None not in match_names(dataset.classes, names) for names in (classes, actions)
    )
    has_own_names = any(
        not any(map(is_number, names)) and set(match_names(names, dataset.classes)) == {None}
        for names in (classes, actions)
    )
    return (
        sum([has_same_names or (has_own_names and has_data_classes), has_data_classes, grid.rows_side is not None]) >= 2
    )


def read_costs_for_data(data: Dataset, read: CostReader) -> tuple[Dataset, CostSheet, list[str]]:
    """Return the data, the costs that `read` gives for it, and the notes.

    The data is read again if the costs name classes that were merged with others, or were taken to mean missing.
    """
    sheet, notes = read(data)
    absent = set(sheet.classes) - set(data.classes)
    were_merged = any(absent.intersection(group) for group in alike_names(sheet.classes))
    were_missing = any(name_key(name) in MISSING_IN_TEXT for name in absent)
    reread = _reread_labels_as_written(data, absent) if were_merged or were_missing else None
    if reread is None:
        return data, sheet, notes
    try:
        sheet, notes = read(reread)
    except InputError:
        if were_merged:
            raise
        return data, sheet, notes  # the other words for a missing label have no costs
    return reread, sheet, [f"The costs name more classes, so {data.label!r} was read again as written.", *notes]


def _reread_labels_as_written(data: Dataset, wanted: set[str]) -> Dataset | None:
    """Return the data with its labels as written, if that finds a `wanted` class and its file has not changed."""
    source = data.origin
    if not isinstance(source, Source) or data.label in (*source.options.as_written, *source.options.merge):
        return None
    options = replace(source.options, as_written=(*source.options.as_written, data.label))
    try:
        as_written = load_dataset(replace(source, options=options))
        as_before = load_dataset(source)
        has_no_new_class = set(as_before.classes) <= set(data.classes)
        is_unchanged = has_no_new_class and as_before.with_classes(data.classes).rows_key == data.rows_key
        if is_unchanged and as_written.label == data.label and not wanted.isdisjoint(as_written.classes):
            return as_written.with_features(data.features)
    except InputError:
        pass
    return None


# Writing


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
    for action, row in zip(sheet.actions, sheet.cells, strict=True):
        table.append([action, *map(sheet.wording.signed, row)])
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
