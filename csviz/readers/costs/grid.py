"""What the words round a cost table say of its orientation and its sign. Where in doubt, they say nothing.

Finding the names, the costs and any word on orientation in the cells of a cost table.

Weka's .cost: a size and a matrix, a matrix in brackets, or the older line for each mistake.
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

_ACTUAL = r"actuals?|true|truth|real|reality|observed|reference"
_PREDICTED = r"predicted|predictions?|predict|pred|decisions?|decided|actions?|classified"
SIDE = re.compile(rf"(?<![a-z])(?:(?P<actual>{_ACTUAL})|{_PREDICTED})(?![a-z])", re.IGNORECASE)
_AXIS = re.compile(
    r"(?:(?P<down>[↓⬇▼]|\b(?:rows?|down|left|vertical)\b)|[→➡▶►]|->|\b(?:col(?:umn)?s?|across|top|horizontal)\b)"
    r"(?P<leads>\s*(?:[:=]|are\b|is\b))?",
    re.IGNORECASE,
)
# "Actual cost" names no axis, and the others give no order.
_DOUBTFUL = re.compile(r"\b(vs|versus|by|given|when|if|against|and)\b|\bas\W*$", re.IGNORECASE)
_OF_COSTS = re.compile(r"\b(cost|loss|penalt|price|payoff|matri|table|profit|gain|benefit|utilit)", re.IGNORECASE)
_GAINS = re.compile(r"(?<![a-z])(profits?|gains?|benefits?|utility|utilities|rewards?)(?![a-z])", re.IGNORECASE)
_COSTS = re.compile(r"(?<![a-z])(costs?|loss(es)?|lost|forgone|foregone|missed|penalt\w+)(?![a-z])", re.IGNORECASE)


def gain_named(text: str) -> str:
    """The word by which this says that the cells are gains. "Lost profit" and "cost and benefit" do not say so."""
    found = _GAINS.search(text)
    return found[0] if found and not _COSTS.search(text) else ""


def side_named(text: str) -> Side | None:
    found = SIDE.search(text)
    return None if found is None else _side(found)


def rows_side(text: str, across: bool = False) -> Side | None:
    """What the rows are, by a corner cell, or by a label that runs `across` the top.

    An arrow or a word such as "columns" places the side next to it. Otherwise the first side named is the label's own.
    """
    text = re.sub(rf"(?i)\({_GAINS.pattern}\)", "", text)  # in "actual (profit)", actual is not the profit's
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)
    sides, marks = list(SIDE.finditer(text)), list(_AXIS.finditer(text))
    if not sides:
        return None
    if marks:
        leading = marks[0].start() < sides[0].start()
        return agreed(*(_placed(mark, sides, leading or bool(mark["leads"])) for mark in marks))
    names_both = len(set(map(_side, sides))) == 2
    if _DOUBTFUL.search(text[: sides[-1].end()] if across else text) or (across and names_both):
        return None
    if not names_both and _OF_COSTS.search(text):
        return None
    return OTHER_SIDE[_side(sides[0])] if across else _side(sides[0])


def agreed(*claims: Side | None) -> Side | None:
    made = {claim for claim in claims if claim}
    return made.pop() if len(made) == 1 else None


def _side(found: re.Match[str]) -> Side:
    return "actual" if found["actual"] else "predicted"


def _placed(mark: re.Match[str], sides: list[re.Match[str]], leads: bool) -> Side:
    before = [side for side in reversed(sides) if side.start() < mark.start()]
    after = [side for side in sides if side.start() > mark.start()]
    side = _side((after + before if leads else before + after)[0])
    return side if mark["down"] else OTHER_SIDE[side]


_PREFIX = re.compile(rf"{SIDE.pattern}(?: as\b)?[\s:=_]+(?P<name>.+)", re.IGNORECASE)
_NOTES_TITLE = re.compile(r"(note|remark|comment|description|explanation|reason)s?", re.IGNORECASE)
_UNIT = re.compile(r"\[([^\[\]]+)\]$")


@dataclass(frozen=True)
class Grid:
    row_names: list[str]
    column_names: list[str]
    rows: list[Row]  # the costs alone
    says: Side | None = None  # what its rows are
    unit: str = ""
    heading: str = ""  # its corner, or the name of its column of costs
    title: str = ""  # what is written above it
    pair_lines: Mapping[tuple[str, str], int] = field(default_factory=dict)  # where each cost has a line of its own

    def line(self, row: int, column: int) -> int:
        return self.pair_lines.get((self.row_names[row], self.column_names[column]), self.rows[row].line)


def find_grid(all_rows: Sequence[Row], classes: Sequence[str], notes: Notes) -> Grid:
    rows = _trimmed(all_rows)
    if not rows:
        raise InputError(f"{notes.name} is empty.")
    if all(len(row.cells) == 2 for row in rows) and all(map(SIDE.fullmatch, rows[0].cells)):
        raise InputError(f"{notes.name} lists pairs of names, but has no column of costs beside them.")
    if bare := _bare_block(rows, classes, notes):
        return bare
    start = max(range(len(rows)), key=lambda at: (_header_likeness(rows[at].cells, classes), -at))
    for row in rows[:start]:
        notes.tally("Left out {} above the costs", row.line)
    title = " ".join(cell for row in rows[:start] for cell in row.cells)
    indent = min(next(at for at, cell in enumerate(row.cells) if cell) for row in rows[start:])
    rows = [Row(row.line, row.cells[indent:]) for row in rows]  # a title may start further left than the table
    top, *below = _cost_columns(rows[start:], classes, notes)
    header, body, beside = top.cells, [], None
    if below and not any(below[0].cells[1:]) and match_names(below[0].cells[:1], classes) == [None]:
        beside = rows_side(below[0].cells[0])  # as pandas prints it: the corner then names the columns
        below = below[1:] if beside else below
    for row in below:
        aside = row.cells[0].startswith(("# ", "% ")) or is_total(row.cells[0]) or not any(row.cells[1:])
        if aside and match_names(row.cells[:1], classes) == [None]:
            notes.tally("Left out {} of totals or notes", row.line)
        else:
            body.append(row)
    if not body:
        raise InputError(f"{notes.name} has no rows of costs below the names of the classes, {listed(classes)}.")
    if listed_form := _from_list(header, body, notes):
        return replace(listed_form, title=title)
    grid = _labelled(header, body, classes, notes)
    above = [cell for row in rows[max(0, start - 1) : start] for cell in row.cells]
    by_top = rows_side(" ".join(above), across=True) if above and not above[0] else None
    by_corner = rows_side(header[0], across=True) if beside else grid.says
    return _without_prefixes(replace(grid, says=agreed(by_top, by_corner, beside), title=title), classes)


def _trimmed(rows: Sequence[Row]) -> list[Row]:
    """Clean cells, without blank rows, or empty columns at either side."""
    kept = [Row(row.line, list(map(clean_name, row.cells))) for row in rows if not is_blank(row.cells)]
    filled = [at for row in kept for at, cell in enumerate(row.cells) if cell]
    if not filled:
        return []
    first, last = min(filled), max(filled)
    return [Row(row.line, row.cells[first : last + 1]) for row in kept if any(row.cells)]


def _cost_columns(rows: list[Row], classes: Sequence[str], notes: Notes) -> list[Row]:
    """The header and the rows below it, with the names first and no column of totals or notes."""
    header = rows[0].cells
    if len(rows) < 2 or len(rows[1].cells) > len(header):
        return rows
    asides = [
        at
        for at, title in enumerate(header)
        if at and (is_total(title) or _NOTES_TITLE.fullmatch(title)) and match_names([title], classes) == [None]
    ]
    if asides:
        notes.add(f"Left out the column {listed(header[at] for at in asides)}, which is not a class or an action.")
    kept = [Row(row.line, [cell for at, cell in enumerate(row.cells) if at not in asides]) for row in rows]
    first = rows[1].cells
    if SIDE.search(header[-1]) and not SIDE.search(header[0]) and match_names(first[-1:], classes) != [None]:
        return [Row(row.line, row.cells[-1:] + row.cells[:-1]) for row in kept]
    return kept


def _bare_block(rows: list[Row], classes: Sequence[str], notes: Notes) -> Grid | None:
    k = len(classes)
    if len({len(row.cells) for row in rows}) > 1 or not all(all(map(is_number_or_range, row.cells)) for row in rows):
        return None
    if len(rows[0].cells) != k or len(rows) != k:
        raise InputError(
            f"{notes.name} has {counted(len(rows), 'row')} of {counted(len(rows[0].cells), 'number')} and no names, "
            f"but the data has {counted(k, 'class', 'classes')}. Name the classes in its first row and column."
        )
    notes.add(f"The costs have no names, so the classes were taken in the order {listed(classes)}.")
    return Grid(list(classes), list(classes), rows)


def _header_likeness(cells: list[str], classes: Sequence[str]) -> tuple[bool, int]:
    """The header is the first row to name the most classes. Numbers count only in a row that is not a class's own."""
    names = [found["name"] if (found := _PREFIX.fullmatch(cell)) else cell for cell in cells]
    positions = [match_names(variant, classes) for variant in (cells, names)]
    named = max(len(set(found) - {None}) for found in positions)
    cornered = sum(map(bool, cells)) > 1 and SIDE.search(cells[0]) is not None and not _PREFIX.fullmatch(cells[0])
    if _list_columns(cells):
        return True, len(classes) + 1
    if named == 1 and len(classes) > 1:
        named = 0
    return named >= len(classes) or cornered, named or min(2, sum(map(bool, cells))) - 2


def _labelled(header: list[str], body: list[Row], classes: Sequence[str], notes: Notes) -> Grid:
    beside = ""
    if len(header) > 3 and not header[1] and len(down := {row.cells[0] for row in body} - {""}) <= 1:
        beside = " ".join([header[0], *down])  # a label down the side
        header, body = header[1:], [Row(row.line, row.cells[1:]) for row in body]
    width = max(len(row.cells) for row in body[:1]) - 1
    if None not in match_names(header, classes) and len(header) == width + 1 == len(body):  # names along the top only
        body, width = [Row(row.line, [top, *row.cells]) for top, row in zip(header, body, strict=True)], width + 1
    if len(header) > width + 1 and match_names(header[1:2], classes) != [None]:
        width = len(header) - 1  # the first row is short, and is reported below
    corner, names = " ".join([beside, *header[: max(0, len(header) - width)]]).strip(), header[-width:]
    for row in body:
        if len(row.cells) - 1 != len(names) or not row.cells[0] or not all(names):
            raise InputError(
                f"{notes.at(row.line)} should be a name and then a cost for each of {listed(names)}; "
                f"got {shortened(' | '.join(row.cells), 60)!r}."
            )
    unit = _UNIT.search(corner)
    rows = [Row(row.line, row.cells[1:]) for row in body]
    heading = _UNIT.sub("", corner)
    return Grid([row.cells[0] for row in body], names, rows, rows_side(heading), unit[1] if unit else "", heading)


def _without_prefixes(grid: Grid, classes: Sequence[str]) -> Grid:
    """For names such as "Predicted good" and "actual: bad"."""

    def stripped(names: list[str]) -> tuple[list[str], Side | None]:
        found = list(filter(None, map(_PREFIX.fullmatch, names)))
        if len(found) < len(names) or any(at is not None for at in match_names(names, classes)):
            return names, None
        return [each["name"] for each in found], side_named(names[0])

    (row_names, down), (column_names, across) = stripped(grid.row_names), stripped(grid.column_names)
    says = agreed(down, across and OTHER_SIDE[across]) if down or across else grid.says
    return replace(grid, row_names=row_names, column_names=column_names, says=says)


def _list_columns(header: list[str]) -> list[int] | None:
    """Where the predicted name, the actual name and the cost are, in a table with a row for each pair."""
    sides = ["cost" if cell.lower().startswith("cost") else side_named(cell) or _amount(cell) for cell in header]
    wanted = ["predicted", "actual", "cost"]
    return [sides.index(side) for side in wanted] if len(sides) == 3 and set(sides) == set(wanted) else None


def _amount(name: str) -> str | None:
    return "cost" if gain_named(name) or re.search(r"(?i)\b(cost|loss|lost|penalty|payoff|value)\b", name) else None


def _from_list(header: list[str], body: list[Row], notes: Notes) -> Grid | None:
    if (columns := _list_columns(header)) is None:
        return None
    named = [row for row in body if any("".join(row.cells[at : at + 1]) for at in columns[:2])]  # not a row of units
    if short := [row for row in named if len(row.cells) != 3]:
        raise InputError(f"{notes.at(short[0].line)} must give a pair of names, and one cost.")
    pairs = [Row(row.line, [row.cells[at] for at in columns]) for row in named]
    try:
        grid = _of_pairs(pairs, notes)
    except InputError:  # names that are alike are different classes only if each has all its costs
        spelt: dict[str, str] = {}
        for row in pairs:
            row.cells[:2] = [spelt.setdefault(name_key(name), name) for name in row.cells[:2]]
        grid = _of_pairs(pairs, notes)
        notes.add("Names in the costs that differ only in case, spacing or a full stop were taken as one.")
    return replace(grid, heading=header[columns[2]])


def _of_pairs(pairs: list[Row], notes: Notes) -> Grid:
    """From rows of an action, an actual class and a cost."""
    costs: dict[tuple[str, str], str] = {}
    lines: dict[tuple[str, str], int] = {}
    for line, (action, actual, cost) in pairs:
        if (action, actual) in costs:
            raise InputError(f"{notes.at(line)} repeats the pair of names at {notes.place} {lines[action, actual]}.")
        costs[action, actual], lines[action, actual] = cost, line
    actions, actuals = (list(dict.fromkeys(pair[side] for pair in costs)) for side in (0, 1))
    for action, actual in product(actions, actuals):
        if action != actual and (action, actual) not in costs:
            raise InputError(f"{notes.name} has no cost for predicting {action!r} when it is really {actual!r}.")
    rows = [Row(0, [costs.get((action, actual), "") for actual in actuals]) for action in actions]
    return Grid(actions, actuals, rows, "predicted", pair_lines=lines)


BRACKETED = re.compile(r"\s*\[[-+\d\s.,;eE\[\]]*\]\s*")  # [0 1; 5 0] or [[0, 1], [5, 0]]


def bracketed_rows(text: str) -> list[Row]:
    parts = filter(None, (re.findall(r"[^\s,\[]+", part) for part in re.split(r"[;\]\n]", text)))
    return [Row(number, cells) for number, cells in enumerate(parts, 1)]


def is_weka(suffix: str, text: str) -> bool:
    if re.match(r"\s*%\s*Rows\s+Columns", text):
        return True
    return suffix == ".cost" and not re.search(r"[^\d\s.,;eE\[\]+-]", re.sub(r"%[^\r\n]*", "", text))


def weka_grid(text: str, dataset: Dataset, notes: Notes) -> Grid:
    name, classes = notes.name, list(dataset.declared_classes)
    if not classes:
        raise InputError(
            f"{name} is in Weka's format, which has no names and relies on the class order that an ARFF file declares. "
            "Open the data as ARFF, or write the costs as a table with names."
        )
    k = len(classes)
    rows = [Row(number, line.partition("%")[0].split()) for number, line in enumerate(text.splitlines(), 1)]
    rows = [row for row in rows if row.cells]
    if BRACKETED.fullmatch(text):
        rows = bracketed_rows(text)
    elif rows and all(len(row.cells) == 3 for row in rows):
        rows = _from_mistakes(rows, k, notes)
    else:
        rows = rows[1:] if rows and rows[0].cells == [str(k)] * 2 else []
    if len(rows) != k or any(len(row.cells) != k for row in rows):
        raise InputError(f"{name} must give its size, {k} {k}, and then {k} rows of {k} costs for {listed(classes)}.")
    notes.add(f"Read as Weka does: rows are actual, and the classes are in the declared order, {listed(classes)}.")
    return Grid(classes, classes, rows, "actual")


def _from_mistakes(lines: list[Row], k: int, notes: Notes) -> list[Row]:
    rows = [Row(lines[0].line, [str(int(actual != predicted)) for predicted in range(k)]) for actual in range(k)]
    positions = {spelt: position for position in range(k) for spelt in (f"{position}", f"{position}.0")}
    for line, (actual, predicted, cost) in lines:
        if actual not in positions or predicted not in positions or positions[actual] == positions[predicted]:
            raise InputError(
                f"{notes.at(line)} must give two different classes by number, from 0 to {k - 1}, and then a cost. "
                f"If the file is a whole matrix, put its size, {k} {k}, on a line above it."
            )
        cells = rows[positions[actual]].cells
        cells[positions[predicted]] = cost
        rows[positions[actual]] = Row(line, cells)
    notes.add("Each line gave an actual class, a predicted one and a cost. Any mistake that is not listed costs 1.")
    return rows
