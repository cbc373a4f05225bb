"""Reading one cost as a person types it."""

import re
from collections.abc import Iterator, Sequence

from csviz.common.errors import InputError
from csviz.common.limits import MAX_COST
from csviz.common.text import listed, shortened
from csviz.costs.sheet import Cell
from csviz.readers.cells import name_key, parse_number

_TIMES = re.compile(r"[*×·]|\s(?:x|of)\s")
_LONGEST_CELL = 1000


def parse_cell(text: str, columns: Sequence[str], decimal: str = ".") -> Cell:
    """A number, one of `columns`, or a multiple of one. `decimal` settles numbers such as 1,250 that read both ways."""
    cell = next(_readings(text.strip(), columns, decimal), None) if len(text) <= _LONGEST_CELL else None
    shown = repr(shortened(text, 40)) if text.strip() else "An empty cell"
    if cell is None and not columns:
        raise InputError(f"{shown} is not a cost. Type a number.")
    if cell is None:
        multiples = f", or a multiple of a column, such as 0.5 * {columns[0]}. The columns are {listed(columns, 5)}"
        raise InputError(f"{shown} is not a cost. Type a number{multiples}.")
    if not abs(cell.factor) <= MAX_COST:
        raise InputError(f"{shown} is too large. A cost must be finite, and at most {MAX_COST:g} in size.")
    return Cell(cell.factor + 0.0, cell.column)


def _readings(text: str, columns: Sequence[str], decimal: str) -> Iterator[Cell]:
    def number(part: str) -> float | None:
        value = parse_number(part, decimal)
        return parse_number(part, "," if decimal == "." else ".") if value is None else value

    def column(part: str) -> str | None:
        if part.strip() in columns:
            return part.strip()
        alike = [name for name in columns if name_key(name) == name_key(part)]
        return alike[0] if len(alike) == 1 else None

    if text[:1].isalpha() and text in columns:
        yield Cell(1.0, text)
    if (value := number(text)) is not None:
        yield Cell(value)
    if name := column(text):
        yield Cell(1.0, name)
    for times in _TIMES.finditer(text):
        left, right = text[: times.start()], text[times.end() :]
        for factor, name in ((number(left), column(right)), (number(right), column(left))):
            if factor is not None and name:
                yield Cell(factor, name)
    if text.startswith(("-", "−")) and (name := column(text[1:])):
        yield Cell(-1.0, name)
    above, _, below = text.rpartition("/")
    if divisor := number(below):
        if (value := number(above)) is not None:
            yield Cell(value / divisor)
        if name := column(above):
            yield Cell(1 / divisor, name)
