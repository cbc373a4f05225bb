"""The list of assumptions in a cost file, which stands below or above the table of costs.

Its header is `assumption, value`, and it has a row for each name. A third column may say what each one means.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from csviz.common.errors import InputError
from csviz.costs.assumptions import Assumption, is_assumption_name
from csviz.readers.costs.cells import is_number_or_range, parse_assumption
from csviz.readers.costs.grid import is_header
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.table import Row
from csviz.runtime.reading.cells import clean_name, name_key

_HEADER = ("assumption", "value", "meaning")


def split_assumptions(rows: Sequence[Row], classes: Sequence[str]) -> tuple[list[Row], list[Row]]:
    """Return a file's rows without its list of assumptions, and that list's rows as a name, a value and a meaning."""
    other_rows = []
    listed_rows = []
    positions = None  # of the list's columns, while its rows are being read
    for row in rows:
        cells = [clean_name(cell) for cell in row.cells]
        if header_positions := _find_columns(cells):
            positions = header_positions
            continue
        entry = [cells[position] if position < len(cells) else "" for position in positions or ()]
        if positions and not _is_entry(entry) and is_header(cells, classes):
            positions = None
        if positions and (entry[1] or is_assumption_name(entry[0])):
            listed_rows.append(Row(row.line, entry))
        else:
            other_rows.append(row)
    return other_rows, listed_rows


def _find_columns(cells: Sequence[str]) -> tuple[int, int, int] | None:
    """Return the positions of the names, the values and the meanings, or None unless this is the list's header."""
    titles = [cell.lower().removesuffix("s") for cell in cells]
    if "assumption" not in titles or "value" not in titles:
        return None
    name = titles.index("assumption")
    value = titles.index("value")
    meaning = titles.index("meaning") if "meaning" in titles else max(name, value) + 1
    return name, value, meaning


def _is_entry(cells: Sequence[str]) -> bool:
    """Return whether a row is plainly a name and its value."""
    return is_assumption_name(cells[0]) and is_number_or_range(cells[1])


def parse_assumptions(rows: Sequence[Row], decimal: str, notes: Notes) -> list[Assumption]:
    """Return the assumptions in the rows of a list, or raise an `InputError` that names the faulty line."""
    assumptions: dict[str, Assumption] = {}
    for row in rows:
        name, value, meaning = row.cells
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


def assumption_rows(assumptions: Sequence[Assumption], width: int) -> list[list[str]]:
    """Return the list as it is written below a table that is `width` cells wide, or no rows if it is empty."""
    entries = [[assumption.name, assumption.exact, assumption.meaning] for assumption in assumptions]
    rows = [[], list(_HEADER), *entries] if entries else []
    return [row + [""] * (width - len(row)) for row in rows]
