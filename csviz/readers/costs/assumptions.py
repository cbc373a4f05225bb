"""The list of assumptions in a cost file, which stands below or above the table of costs.

Its header is `assumption, value`, and it has a row for each name. A third column may say what each one means.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from csviz.common.errors import InputError
from csviz.costs.assumptions import Assumption, is_assumption_name
from csviz.readers.costs.cells import is_number_or_range, parse_assumption
from csviz.readers.costs.grid import is_header
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.table import Row
from csviz.runtime.reading.cells import clean_name, name_key

HEADER = ("assumption", "value", "meaning")

_HEADER_START = re.compile(r"assumptions?\tvalues?", re.IGNORECASE)


def split_assumptions(rows: Sequence[Row], classes: Sequence[str]) -> tuple[list[Row], list[Row]]:
    """Return a file's rows without its list of assumptions, and the rows of that list, each starting with its name."""
    other_rows = []
    listed_rows = []
    is_in_list = False
    for row in rows:
        cells = _without_indent(row.cells)
        if _HEADER_START.fullmatch("\t".join(cells[:2])):
            is_in_list = True
            continue
        if is_in_list and not _is_entry(cells) and is_header(cells, classes):
            is_in_list = False
        is_note = not any(cells[1:]) and not (cells and is_assumption_name(cells[0]))
        if is_in_list and not is_note:
            listed_rows.append(Row(row.line, cells))
        else:
            other_rows.append(row)
    return other_rows, listed_rows


def _without_indent(cells: Sequence[str]) -> list[str]:
    """Return a row's clean cells, from the first that is not empty."""
    cleaned = [clean_name(cell) for cell in cells]
    while cleaned and not cleaned[0]:
        del cleaned[0]
    return cleaned


def _is_entry(cells: Sequence[str]) -> bool:
    """Return whether a row is plainly a name and its value."""
    return len(cells) > 1 and is_assumption_name(cells[0]) and is_number_or_range(cells[1])


def parse_assumptions(rows: Sequence[Row], decimal: str, notes: Notes) -> list[Assumption]:
    """Return the assumptions in the rows of a list, or raise an `InputError` that names the faulty line."""
    assumptions: dict[str, Assumption] = {}
    for row in rows:
        name, value, meaning = [*row.cells, "", ""][:3]
        try:
            if name in assumptions:
                raise InputError(f"The assumption {name!r} is listed twice. Keep one.")
            if value.lstrip("-").isdecimal() and meaning.rstrip("%").isdecimal():
                raise InputError(f"The value of {name!r} seems to be split at a comma. Put it in quotes.")
            assumptions[name] = replace(parse_assumption(name, value, decimal), meaning=meaning)
        except InputError as error:
            raise InputError(f"{notes.locate(row.line)}: {error}") from None
    return list(assumptions.values())


def refuse_column_names(assumptions: Iterable[Assumption], columns: Sequence[str]) -> None:
    """Raise `InputError` if an assumption has the name of a column, since a formula could then mean either."""
    for assumption in assumptions:
        if is_column_name(assumption.name, columns):
            raise InputError(
                f"The data has a column called {assumption.name!r}, so an assumption cannot have that name. "
                "Give the assumption another."
            )


def is_column_name(name: str, columns: Sequence[str]) -> bool:
    """Return whether a formula would take this name for one of the columns."""
    return name_key(name) in map(name_key, columns)


def assumption_rows(assumptions: Sequence[Assumption]) -> list[list[str]]:
    """Return the list as it is written to a file, with its header."""
    return [list(HEADER), *([assumption.name, assumption.exact, assumption.meaning] for assumption in assumptions)]
