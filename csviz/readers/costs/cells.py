"""Reading one cost as a person types it."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COST, MAX_FORMULA_LENGTH
from csviz.common.text import shortened
from csviz.costs.cell import Cell
from csviz.costs.formula import Formula
from csviz.readers.cells import is_number, name_key, parse_number
from csviz.readers.costs.formulas import FormulaReader

_TIMES = re.compile(r"[*×·]|\s(?:x|of)\s")
_DASHED = re.compile(r"([\d.,]+)[-–]([\d.,]+)")


def parse_cell(text: str, columns: Sequence[str], decimal: str = ".") -> Cell:
    """A number, a range, or arithmetic on `columns`. `decimal` settles numbers such as 1,250 that read both ways."""
    number = partial(_number, decimal=decimal)
    column = partial(_column, columns=columns)
    text = text.strip()
    shown = repr(shortened(text, 40))
    if not text:
        raise InputError("An empty cell is not a cost. Type a number.")
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"{shown} is too long. A cost may have at most {MAX_FORMULA_LENGTH:,} characters.")
    cell = next(_multiples(text, columns, number, column), None)
    if cell is None and (dashed := _DASHED.fullmatch(text)) and (number(dashed[1]) or 0) < (number(dashed[2]) or 0):
        low, high = dashed.groups()
        raise InputError(
            f"{shown} could mean two things. Type {low}..{high} for a range, or {low} - {high} to subtract."
        )
    cell = cell or FormulaReader(text, columns, decimal, number, column).cell()
    if not all(abs(size) <= MAX_COST for size in (cell.factor, *(cell.ends or ()))):
        raise InputError(f"{shown} is too large. A cost must be finite, and at most {MAX_COST:g} in size.")
    return cell if cell.ends else cell.with_factor(cell.factor + 0.0)


def is_number_or_range(text: str) -> bool:
    if ".." in text:
        with suppress(InputError):
            return parse_cell(text, ()).ends is not None
    return is_number(text)


def parse_formula(text: str, columns: Sequence[str]) -> Formula:
    """Return arithmetic on `columns`, such as `income_cents / 100`, as a formula."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"A formula may have at most {MAX_FORMULA_LENGTH:,} characters.")
    number = partial(_number, decimal=".")
    column = partial(_column, columns=columns)
    return FormulaReader(text.strip(), columns, ".", number, column, "a formula").formula()


def _number(text: str, decimal: str) -> float | None:
    """Return a number written with this decimal mark or, failing that, with the other; or None."""
    value = parse_number(text, decimal)
    return parse_number(text, "," if decimal == "." else ".") if value is None else value


def _column(text: str, columns: Sequence[str]) -> str | None:
    """Return the column of this name, or the only one alike but for case and spacing; or None."""
    if text.strip() in columns:
        return text.strip()
    alike = [name for name in columns if name_key(name) == name_key(text)]
    return alike[0] if len(alike) == 1 else None


def _multiples(
    text: str, columns: Sequence[str], number: Callable[[str], float | None], column: Callable[[str], str | None]
) -> Iterator[Cell]:
    """Readings as one number, one column, or a multiple of one. These take every spelling that a data file may use."""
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
