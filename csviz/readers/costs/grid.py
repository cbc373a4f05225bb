"""Finding a cost table among the cells of a file: its names, its costs as text, and which way round it is.

A table may be a matrix with names along its edges, a bare block of numbers, a list with a row for each pair of names,
or one of Weka's forms. Its orientation comes only from its own words. Where they leave any doubt, it is left unknown.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Literal

from csviz.common.errors import InputError
from csviz.common.text import counted, listed, shortened
from csviz.data.dataset import Dataset
from csviz.readers.costs.cells import is_number_or_range
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.layout import is_blank
from csviz.readers.formats.table import Row
from csviz.runtime.reading.cells import clean_name, is_total, match_names, name_key

Side = Literal["predicted", "actual"]
OTHER_SIDE: dict[Side, Side] = {"predicted": "actual", "actual": "predicted"}
BRACKETED_MATRIX = re.compile(r"\s*\[[-+\d\s.,;eE\[\]]*\]\s*")  # [0 1; 5 0] or [[0, 1], [5, 0]]

_ACTUAL_WORDS = r"actuals?|true|truth|real|reality|observed|reference"
_PREDICTED_WORDS = r"predicted|predictions?|predict|pred|decisions?|decided|actions?|classified"
_SIDE_WORD = re.compile(rf"(?<![a-z])(?:(?P<actual>{_ACTUAL_WORDS})|{_PREDICTED_WORDS})(?![a-z])", re.IGNORECASE)
_AXIS_MARK = re.compile(
    r"(?:(?P<down>[↓⬇▼]|\b(?:rows?|down|left|vertical)\b)|[→➡▶►]|->|\b(?:col(?:umn)?s?|across|top|horizontal)\b)"
    r"(?P<introduces>\s*(?:[:=]|are\b|is\b))?",
    re.IGNORECASE,
)
_GIVES_NO_ORDER = re.compile(r"\b(vs|versus|by|given|when|if|against|and)\b|\bas\W*$", re.IGNORECASE)
_ABOUT_AMOUNTS = re.compile(r"\b(cost|loss|penalt|price|payoff|matri|table|profit|gain|benefit|utilit)", re.IGNORECASE)
_GAIN_WORD = re.compile(r"(?<![a-z])(profits?|gains?|benefits?|utility|utilities|rewards?)(?![a-z])", re.IGNORECASE)
_COST_WORD = re.compile(r"(?<![a-z])(costs?|loss(es)?|lost|forgone|foregone|missed|penalt\w+)(?![a-z])", re.IGNORECASE)
_AMOUNT_TITLE = re.compile(r"\b(cost|loss|lost|penalty|payoff|value)\b", re.IGNORECASE)
_PREFIXED_NAME = re.compile(rf"{_SIDE_WORD.pattern}(?: as\b)?[\s:=_]+(?P<name>.+)", re.IGNORECASE)
_OUTCOME_TITLE = re.compile(r"outcome|class|label|status|result|target", re.IGNORECASE)
_NOTES_TITLE = re.compile(r"(note|remark|comment|description|explanation|reason)s?", re.IGNORECASE)
_ROW_NUMBERS_TITLE = re.compile(r"|#|id|index|no\.?|nr\.?|number", re.IGNORECASE)
_UNIT = re.compile(r"\[([^\[\]]+)\]$")


@dataclass(frozen=True)
class Grid:
    """A cost table as its file has it, before its costs are parsed.

    Attributes
    ----------
    row_names, column_names
        The names down the side and along the top.
    rows
        The costs alone, as text.
    rows_side
        What the file says that its rows are, if it says.
    unit
        The unit in square brackets at the end of its corner cell.
    heading
        The rest of its corner cell or, in a list of pairs, the name of the column of costs.
    title
        What is written above it.
    pair_lines
        In a list of pairs, the line of each pair's cost.
    assumption_rows
        The rows of the file's list of assumptions.
    """

    row_names: list[str]
    column_names: list[str]
    rows: list[Row]
    rows_side: Side | None = None
    unit: str = ""
    heading: str = ""
    title: str = ""
    pair_lines: Mapping[tuple[str, str], int] = field(default_factory=dict)
    assumption_rows: Sequence[Row] = ()

    def line(self, row: int, column: int) -> int:
        """Return the line of the file that holds this cost."""
        return self.pair_lines.get((self.row_names[row], self.column_names[column]), self.rows[row].line)


def find_grid(all_rows: Sequence[Row], classes: Sequence[str], notes: Notes) -> Grid:
    """Return the cost table among a file's rows, which should name the data's `classes`."""
    rows = _trim(all_rows)
    if not rows:
        raise InputError(f"{notes.name} is empty.")
    if all(len(row.cells) == 2 for row in rows) and all(map(_SIDE_WORD.fullmatch, rows[0].cells)):
        raise InputError(f"{notes.name} lists pairs of names, but has no column of costs beside them.")
    is_rectangular = len({len(row.cells) for row in rows}) == 1
    if is_rectangular and all(is_number_or_range(cell) for row in rows for cell in row.cells):
        return _read_bare_block(rows, classes, notes)

    start = max(range(len(rows)), key=lambda position: _rank_as_header(rows[position].cells, classes))
    for row in rows[:start]:
        notes.tally("Left out {} above the costs", row.line)
    title = " ".join(cell for row in rows[:start] for cell in row.cells)
    indent = min(_filled_positions(row)[0] for row in rows[start:])  # a title may start further left than the table
    rows = [Row(row.line, row.cells[indent:]) for row in rows]
    header_row, *body = _select_cost_columns(rows[start:], classes, notes)
    header = header_row.cells

    # pandas prints the name of the rows' axis on a line of its own. The corner then names the columns' axis.
    side_by_index_name = None
    if body and not any(body[0].cells[1:]) and not _names_a_class(body[0].cells[0], classes):
        side_by_index_name = _side_of_rows(body[0].cells[0])
    if side_by_index_name:
        body = body[1:]
    body = _drop_totals_and_notes(body, classes, notes)
    if pair_columns := _find_pair_columns(header):
        return replace(_read_pair_list(header, body, pair_columns, notes), title=title)

    grid = _read_matrix(header, body, classes, notes)
    cells_above = rows[start - 1].cells if start else []
    side_by_top_label = None
    if cells_above and not cells_above[0]:
        side_by_top_label = _side_of_rows(" ".join(cells_above), is_over_columns=True)
    side_by_corner = _side_of_rows(header[0], is_over_columns=True) if side_by_index_name else grid.rows_side
    side = _unanimous_side(side_by_top_label, side_by_corner, side_by_index_name)
    return _strip_side_prefixes(replace(grid, rows_side=side, title=title), classes)


def _names_a_class(text: str, classes: Sequence[str]) -> bool:
    """Return whether a text matches one of the classes."""
    return match_names([text], classes) != [None]


def _filled_positions(row: Row) -> list[int]:
    """Return the positions of a row's cells that are not empty."""
    return [position for position, cell in enumerate(row.cells) if cell]


def _trim(rows: Sequence[Row]) -> list[Row]:
    """Return the rows with clean cells, and without blank rows or the empty columns at either side."""
    cleaned = [Row(row.line, list(map(clean_name, row.cells))) for row in rows if not is_blank(row.cells)]
    filled = [position for row in cleaned for position in _filled_positions(row)]
    if not filled:
        return []
    columns = slice(min(filled), max(filled) + 1)
    return [Row(row.line, row.cells[columns]) for row in cleaned if any(row.cells)]


def is_header(cells: list[str], classes: Sequence[str]) -> bool:
    """Return whether a row is clearly the header of a cost table."""
    is_clear, _ = _rank_as_header(cells, classes)
    return is_clear


def _rank_as_header(cells: list[str], classes: Sequence[str]) -> tuple[bool, int]:
    """Return a sort key that is highest for the header: a row that names every class, or a side in its corner.

    Next come the rows that name the most classes. One class counts for nothing, since that class's own row names it.
    """
    if _find_pair_columns(cells):
        return True, len(classes) + 1
    unprefixed = [prefixed["name"] if (prefixed := _PREFIXED_NAME.fullmatch(cell)) else cell for cell in cells]
    n_classes_named = max(len(set(match_names(names, classes)) - {None}) for names in (cells, unprefixed))
    if n_classes_named == 1 and len(classes) > 1:
        n_classes_named = 0
    n_filled = sum(map(bool, cells))
    has_corner = n_filled > 1 and _SIDE_WORD.search(cells[0]) is not None and not _PREFIXED_NAME.fullmatch(cells[0])
    is_clear = n_classes_named >= len(classes) or has_corner
    if n_classes_named:
        return is_clear, n_classes_named
    return is_clear, min(2, n_filled) - 2  # a row of one cell is a title


def _select_cost_columns(rows: list[Row], classes: Sequence[str], notes: Notes) -> list[Row]:
    """Return the header and the rows below it, with the names first and no column of totals, notes or row numbers."""
    header = rows[0].cells
    if len(rows) < 2 or len(rows[1].cells) > len(header):
        return rows
    names_position = _position_of_names(header, rows[1:], classes)
    dropped = []
    for position, title in enumerate(header):
        is_row_numbers = position == 0 and _ROW_NUMBERS_TITLE.fullmatch(title)
        is_aside = is_row_numbers or is_total(title) or _NOTES_TITLE.fullmatch(title)
        if is_aside and position != names_position and not _names_a_class(title, classes):
            dropped.append(position)
    if dropped:
        titles = listed(header[position] for position in dropped)
        notes.add(f"Left out the column {titles}, which is not a class or an action.")

    selected = []
    for row in rows:
        costs = [cell for position, cell in enumerate(row.cells) if position not in (names_position, *dropped)]
        name = row.cells[names_position : names_position + 1]
        selected.append(Row(row.line, name + costs))
    return selected


def _position_of_names(header: list[str], body: list[Row], classes: Sequence[str]) -> int:
    """Return the position of the column that names the rows, which is the first unless another clearly does."""
    if _SIDE_WORD.search(header[0]) or _find_pair_columns(header):
        return 0
    last = len(header) - 1
    if _SIDE_WORD.search(header[last]) and _names_a_class(body[0].cells[-1], classes):
        return last

    def has_numbers(position: int) -> bool:
        """Return whether a column holds any number."""
        return any(is_number_or_range(row.cells[position]) for row in body if position < len(row.cells))

    begins_with_class = _names_a_class(header[0], classes)
    if not (begins_with_class or (_ROW_NUMBERS_TITLE.fullmatch(header[0]) and has_numbers(0))):
        return 0
    for position, title in enumerate(header[1:], 1):
        names_a_side = _SIDE_WORD.search(title) and not _PREFIXED_NAME.fullmatch(title)
        if names_a_side and not _names_a_class(title, classes) and (begins_with_class or not has_numbers(position)):
            return position
        if not title and begins_with_class and has_numbers(0) and not has_numbers(position):
            return position
    return 0


def _drop_totals_and_notes(rows: list[Row], classes: Sequence[str], notes: Notes) -> list[Row]:
    """Return the rows of costs. Raise `InputError` if there are none."""
    kept = []
    for row in rows:
        name = row.cells[0]
        is_total_or_note = name.startswith(("# ", "% ")) or is_total(name) or not any(row.cells[1:])
        if is_total_or_note and not _names_a_class(name, classes):
            notes.tally("Left out {} of totals or notes", row.line)
        else:
            kept.append(row)
    if not kept:
        raise InputError(f"{notes.name} has no rows of costs below the names of the classes, {listed(classes)}.")
    return kept


def _read_bare_block(rows: list[Row], classes: Sequence[str], notes: Notes) -> Grid:
    """Return a block of numbers that has no names, as a table in the order of `classes`."""
    n_classes = len(classes)
    if len(rows[0].cells) != n_classes or len(rows) != n_classes:
        raise InputError(
            f"{notes.name} has {counted(len(rows), 'row')} of {counted(len(rows[0].cells), 'number')} and no names, "
            f"but the data has {counted(n_classes, 'class', 'classes')}. Name the classes in its first row and column."
        )
    notes.add(f"The costs have no names, so the classes were taken in the order {listed(classes)}.")
    return Grid(list(classes), list(classes), rows)


def _read_matrix(header: list[str], body: list[Row], classes: Sequence[str], notes: Notes) -> Grid:
    """Return a table that has names along its top, and usually down its side."""
    corner_texts = []
    first_column = {row.cells[0] for row in body} - {""}
    if len(header) > 3 and not header[1] and len(first_column) <= 1:  # a label runs down the side, left of the names
        corner_texts = [header[0], *first_column]
        header = header[1:]
        body = [Row(row.line, row.cells[1:]) for row in body]

    n_costs = len(body[0].cells) - 1
    lacks_row_names = None not in match_names(header, classes) and len(header) == n_costs + 1 == len(body)
    if lacks_row_names:
        body = [Row(row.line, [name, *row.cells]) for name, row in zip(header, body, strict=True)]
        n_costs += 1
    if len(header) > n_costs + 1 and _names_a_class(header[1], classes):
        n_costs = len(header) - 1  # the first row is short, and is reported below
    column_names = header[-n_costs:]
    for row in body:
        if len(row.cells) - 1 != len(column_names) or not row.cells[0] or not all(column_names):
            raise InputError(
                f"{notes.locate(row.line)} should be a name and then a cost for each of {listed(column_names)}; "
                f"got {shortened(' | '.join(row.cells), 60)!r}."
            )

    corner_texts += header[: max(0, len(header) - n_costs)]
    corner = " ".join(corner_texts).strip()
    unit = _UNIT.search(corner)
    heading = _UNIT.sub("", corner)
    return Grid(
        row_names=[row.cells[0] for row in body],
        column_names=column_names,
        rows=[Row(row.line, row.cells[1:]) for row in body],
        rows_side=_side_of_rows(heading),
        unit=unit[1] if unit else "",
        heading=heading,
    )


def _strip_side_prefixes(grid: Grid, classes: Sequence[str]) -> Grid:
    """Return the grid without the prefixes of names such as "Predicted good", and oriented by them if it had any."""
    row_names, rows_side = _split_side_prefix(grid.row_names, classes)
    column_names, columns_side = _split_side_prefix(grid.column_names, classes)
    if not rows_side and not columns_side:
        return grid
    side = _unanimous_side(rows_side, OTHER_SIDE[columns_side] if columns_side else None)
    return replace(grid, row_names=row_names, column_names=column_names, rows_side=side)


def _split_side_prefix(names: list[str], classes: Sequence[str]) -> tuple[list[str], Side | None]:
    """Return the names without their prefix, and its side, if all have one and none is a class as it stands."""
    matches = list(filter(None, map(_PREFIXED_NAME.fullmatch, names)))
    if len(matches) < len(names) or any(match is not None for match in match_names(names, classes)):
        return names, None
    return [match["name"] for match in matches], _side_of_match(matches[0])


# Lists with a row for each pair of names


def _find_pair_columns(header: list[str]) -> list[int] | None:
    """Return the positions of the predicted name, the actual name and the cost, or None if this is no such header."""
    contents = list(map(_content_of_column, header))
    wanted = ["predicted", "actual", "cost"]
    if len(contents) != len(wanted) or set(contents) != set(wanted):
        return None
    return [contents.index(content) for content in wanted]


def _content_of_column(title: str) -> str | None:
    """Return "predicted", "actual" or "cost" if a column's title says that it holds one of those."""
    if title.lower().startswith("cost"):
        return "cost"
    if side_word := _SIDE_WORD.search(title):
        return _side_of_match(side_word)
    if _OUTCOME_TITLE.fullmatch(title):
        return "actual"
    return "cost" if find_gain_word(title) or _AMOUNT_TITLE.search(title) else None


def _read_pair_list(header: list[str], body: list[Row], columns: list[int], notes: Notes) -> Grid:
    """Return the table of a list whose predicted name, actual name and cost are at the positions `columns`."""
    pairs = []
    for row in body:
        if not any(row.cells[position] for position in columns[:2] if position < len(row.cells)):
            continue  # a row of units
        if len(row.cells) != 3:
            raise InputError(f"{notes.locate(row.line)} must give a pair of names, and one cost.")
        pairs.append(Row(row.line, [row.cells[position] for position in columns]))
    try:
        grid = _grid_from_pairs(pairs, notes)
    except InputError:  # names that are alike are different classes only if each has all its costs
        first_spellings: dict[str, str] = {}
        for row in pairs:
            row.cells[:2] = [first_spellings.setdefault(name_key(name), name) for name in row.cells[:2]]
        grid = _grid_from_pairs(pairs, notes)
        notes.add("Names in the costs that differ only in case, spacing or a full stop were taken as one.")
    return replace(grid, heading=header[columns[2]])


def _grid_from_pairs(pairs: list[Row], notes: Notes) -> Grid:
    """Return the table of rows that each hold an action, an actual class and a cost. Right answers may be left out."""
    costs: dict[tuple[str, str], str] = {}
    lines: dict[tuple[str, str], int] = {}
    for line, (action, actual, cost) in pairs:
        if (action, actual) in costs:
            raise InputError(
                f"{notes.locate(line)} repeats the pair of names at {notes.place} {lines[action, actual]}."
            )
        costs[action, actual] = cost
        lines[action, actual] = line
    actions = list(dict.fromkeys(action for action, _ in costs))
    actuals = list(dict.fromkeys(actual for _, actual in costs))
    for action, actual in product(actions, actuals):
        if action != actual and (action, actual) not in costs:
            raise InputError(f"{notes.name} has no cost for predicting {action!r} when it is really {actual!r}.")
    rows = [Row(0, [costs.get((action, actual), "") for actual in actuals]) for action in actions]
    return Grid(actions, actuals, rows, "predicted", pair_lines=lines)


# What the words round a table say of its orientation and its sign


def find_gain_word(text: str) -> str:
    """Return the word by which a text says that the cells are gains, or "". "Lost profit" does not say so."""
    gain_word = _GAIN_WORD.search(text)
    return gain_word[0] if gain_word and not _COST_WORD.search(text) else ""


def _side_of_rows(text: str, is_over_columns: bool = False) -> Side | None:
    """Return what a corner cell, or a label over the columns, says that the rows are; or None.

    An arrow or a word such as "columns" places the side next to it. Otherwise the first side that a corner names is
    the rows', and the side that a label over the columns names is the columns'.
    """
    text = re.sub(rf"(?i)\({_GAIN_WORD.pattern}\)", "", text)  # in "actual (profit)", actual is not the profit's
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    side_words = list(_SIDE_WORD.finditer(text))
    if not side_words:
        return None
    if marks := list(_AXIS_MARK.finditer(text)):
        marks_come_first = marks[0].start() < side_words[0].start()
        return _unanimous_side(*(_side_by_mark(mark, side_words, marks_come_first) for mark in marks))

    names_both = len(set(map(_side_of_match, side_words))) == 2
    if not names_both and _ABOUT_AMOUNTS.search(text):  # "Actual cost" names no axis
        return None
    first_side = _side_of_match(side_words[0])
    if not is_over_columns:
        return None if _GIVES_NO_ORDER.search(text) else first_side
    if names_both or _GIVES_NO_ORDER.search(text[: side_words[-1].end()]):
        return None
    return OTHER_SIDE[first_side]


def _side_by_mark(mark: re.Match[str], side_words: list[re.Match[str]], marks_come_first: bool) -> Side:
    """Return what the rows are, according to one arrow or axis word and the side that is named next to it."""
    before = [word for word in reversed(side_words) if word.start() < mark.start()]
    after = [word for word in side_words if word.start() > mark.start()]
    nearest_first = after + before if marks_come_first or mark["introduces"] else before + after
    side = _side_of_match(nearest_first[0])
    return side if mark["down"] else OTHER_SIDE[side]


def _side_of_match(side_word: re.Match[str]) -> Side:
    """Return the side that a match of `_SIDE_WORD` names."""
    return "actual" if side_word["actual"] else "predicted"


def _unanimous_side(*claims: Side | None) -> Side | None:
    """Return the side on which all the claims that are not None agree, or None."""
    sides = {claim for claim in claims if claim}
    return sides.pop() if len(sides) == 1 else None


# Weka's .cost files: a size and a matrix, a matrix in brackets, or the older line for each mistake


def is_weka(suffix: str, text: str) -> bool:
    """Return whether a file with this suffix and text is one of Weka's cost files."""
    if re.match(r"\s*%\s*Rows\s+Columns", text):
        return True
    without_comments = re.sub(r"%[^\r\n]*", "", text)
    return suffix == ".cost" and not re.search(r"[^\d\s.,;eE\[\]+-]", without_comments)


def split_bracketed_matrix(text: str) -> list[Row]:
    """Return the rows of a matrix in brackets, numbered from 1."""
    parts = [re.findall(r"[^\s,\[]+", part) for part in re.split(r"[;\]\n]", text)]
    return [Row(number, cells) for number, cells in enumerate(filter(None, parts), 1)]


def read_weka_grid(text: str, dataset: Dataset, notes: Notes) -> Grid:
    """Return the table in one of Weka's cost files, whose classes are in the order that the data's file declares."""
    classes = list(dataset.declared_classes)
    n_classes = len(classes)
    if not classes:
        raise InputError(
            f"{notes.name} is in Weka's format, which has no names and relies on the class order that an ARFF file "
            "declares. Open the data as ARFF, or write the costs as a table with names."
        )
    lines = [Row(number, line.partition("%")[0].split()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [line for line in lines if line.cells]
    if BRACKETED_MATRIX.fullmatch(text):
        rows = split_bracketed_matrix(text)
    elif lines and all(len(line.cells) == 3 for line in lines):
        rows = _matrix_from_mistakes(lines, n_classes, notes)
    elif lines and lines[0].cells == [str(n_classes), str(n_classes)]:
        rows = lines[1:]
    else:
        rows = []
    if len(rows) != n_classes or any(len(row.cells) != n_classes for row in rows):
        raise InputError(
            f"{notes.name} must give its size, {n_classes} {n_classes}, and then {n_classes} rows of {n_classes} costs "
            f"for {listed(classes)}."
        )
    notes.add(f"Read as Weka does: rows are actual, and the classes are in the declared order, {listed(classes)}.")
    return Grid(classes, classes, rows, "actual")


def _matrix_from_mistakes(lines: list[Row], n_classes: int, notes: Notes) -> list[Row]:
    """Return a row for each actual class, from lines that each give two classes by number and then a cost."""
    rows = []
    position_of = {}
    for position in range(n_classes):
        rows.append(Row(lines[0].line, ["0" if predicted == position else "1" for predicted in range(n_classes)]))
        position_of[f"{position}"] = position
        position_of[f"{position}.0"] = position
    for line, (actual_text, predicted_text, cost) in lines:
        actual = position_of.get(actual_text)
        predicted = position_of.get(predicted_text)
        if actual is None or predicted is None or actual == predicted:
            raise InputError(
                f"{notes.locate(line)} must give two different classes by number, from 0 to {n_classes - 1}, and "
                f"then a cost. If the file is a whole matrix, put its size, {n_classes} {n_classes}, "
                "on a line above it."
            )
        rows[actual].cells[predicted] = cost
        rows[actual] = Row(line, rows[actual].cells)
    notes.add("Each line gave an actual class, a predicted one and a cost. Any mistake that is not listed costs 1.")
    return rows
