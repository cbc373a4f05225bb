"""Reading a file or a paste as a cost sheet: which way round it is, which labels it names, and what its cells hold."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import product

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.common.max_sizes import MAX_ACTIONS, MAX_CLASSES
from csviz.common.text import counted, listed
from csviz.costs.actions import order_actions
from csviz.costs.assumptions import Assumption, is_assumption_name
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.costs.signs import look_like_gains
from csviz.data.dataset import Dataset, Source
from csviz.readers.costs.assumptions import (
    is_column_name,
    parse_assumptions,
    refuse_column_names,
)
from csviz.readers.costs.cells import UnknownName, parse_cell
from csviz.readers.costs.formats import read_grid, too_large_error
from csviz.readers.costs.grid import (
    OTHER_SIDE,
    Grid,
    Side,
    find_gain_word,
)
from csviz.readers.formats.catalog import refuse_unsupported_file
from csviz.readers.formats.input_file import InputFile, Notes
from csviz.readers.formats.parquet import is_parquet
from csviz.readers.loading import load_dataset
from csviz.readers.spellings import alike_names
from csviz.runtime.reading.cells import MISSING_IN_TEXT, match_names, name_key

CostReader = Callable[[Dataset], tuple[CostSheet, list[str]]]
_CellsByNames = dict[tuple[str, str], Cell]

_ACTION_WORD = re.compile(r"action|decision", re.IGNORECASE)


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
    grid, decimal, notes = read_grid(file, dataset)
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


def _respell(names: Sequence[str], known: Sequence[str], file_name: str) -> list[str]:
    """Return the names of one side, spelt as in `known` wherever they match. Raise `InputError` for a repeated one."""
    if len(names) > MAX_ACTIONS:
        raise too_large_error(file_name)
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
