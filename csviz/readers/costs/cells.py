"""Reading arithmetic on numbers, ranges and columns.

Reading one cost as a person types it.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COST, MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from csviz.common.text import listed, shortened
from csviz.costs.cell import Cell
from csviz.runtime.formula import FUNCTIONS, NEGATE, Formula, evaluate_postfix, is_well_formed
from csviz.runtime.reading.cells import is_number, name_key, parse_number

_SIGNS = {"+": "+", "-": "-", "−": "-", "–": "-"}
_PRODUCTS = {"*": "*", "×": "*", "·": "*", "x": "*", "of": "*", "/": "/", "÷": "/"}
_SIGN = re.compile(r"[-+−–]")
_PRODUCT = re.compile(r"\*(?!\*)|[×·/÷]|(?<=\s)(?:x|of)(?=\s)")
_TO = re.compile(r"\.\.(?!\.)|…|(?<=\s)to(?=\s)")
_CALL = re.compile(r"(\w+)\s*\(")
_QUOTED = re.compile(r'\[((?:[^\]]|\]\])*)\]|"([^"]*)"|`([^`]*)`|\'([^\']*)\'')
_WORD = re.compile(r"\w+|\*\*|.", re.DOTALL)
_NUMBER = {
    has_commas: re.compile(rf"[$€£¥]?(?:\d+|\.\d+)(?:[{marks}]\d+)*(?:\.(?!\.))?(?:[eE][-+]?\d+)?(?: ?[%€])?", re.ASCII)
    for has_commas, marks in ((True, ".,"), (False, "."))
}
_TIGHT_COMMA, _THOUSANDS_COMMA = re.compile(r"(?<=\d),\d"), re.compile(r"(?<=\d),\d{3}(?!\d)")

Steps = list[Any]  # those of a `Formula`, or a `_Range`


@dataclass(frozen=True)
class _Range:
    low: float
    high: float
    at: int


class FormulaReader:
    """`number` reads one number, and `column` finds the column that a name means. Each gives None for neither."""

    def __init__(
        self,
        text: str,
        columns: Sequence[str],
        decimal: str,
        number: Callable[[str], float | None],
        column: Callable[[str], str | None],
        subject: str = "a cost",
    ) -> None:
        self._subject = subject  # what the text should be, for messages
        self._text, self._columns, self._decimal, self._number, self._column = text, columns, decimal, number, column
        self._at = 1 if text.startswith("=") else 0
        self._depth = 0
        self._commas_part_values = False

    def cell(self) -> Cell:
        factor, span, steps = _without_factor(self._whole_text())
        if stray := next((step for step in steps if isinstance(step, _Range)), None):
            raise self._mistake("a range must be the whole cost, or multiply it, as in (1..2) * (a + b)", stray.at)
        formula = Formula(tuple(steps))
        if not formula.columns:
            cell = Cell(factor * float(evaluate_postfix(steps, {})) if steps else factor)
        else:
            cell = Cell(factor, formula.columns[0]) if len(steps) == 1 else Cell(factor, formula=formula)
        return cell.between(*sorted((cell.factor * span.low, cell.factor * span.high))) if span else cell

    def formula(self) -> Formula:
        """Return the text as a formula on at least one column, with its steps as they were written."""
        steps = self._whole_text()
        for step in steps:
            if isinstance(step, _Range):
                raise self._mistake("only a cost can be a range", step.at)
        formula = Formula(tuple(steps))
        if not formula.columns:
            raise self._mistake("it names no column")
        return formula

    def _whole_text(self) -> Steps:
        """Return the steps of the whole text, which must have nothing left over."""
        steps = self._sum()
        if self._next():
            raise self._unexpected("has no opening bracket" if self._next() == ")" else "needs + - * or / before it")
        return steps

    def _sum(self) -> Steps:
        steps = self._product()
        while sign := self._take(_SIGN):
            steps += [*self._product(), _SIGNS[sign[0]]]
        return steps

    def _product(self) -> Steps:
        steps = self._signed()
        while sign := self._take(_PRODUCT):
            right, operation = self._signed(), _PRODUCTS[sign[0]]
            is_fixed = all(isinstance(step, float | str) for step in right)
            if operation == "/" and is_fixed and evaluate_postfix(right, {}) == 0:
                raise self._mistake("it divides by zero", sign.start())
            steps += [*right, operation]
        return steps

    def _signed(self, may_be_range: bool = True) -> Steps:
        self._next()
        start, is_negative = self._at, False
        while sign := self._take(_SIGN):
            is_negative ^= _SIGNS[sign[0]] == "-"
        steps = self._value()
        is_number = len(steps) == 1 and isinstance(steps[0], float)
        if is_negative:
            steps = [0.0 - steps[0]] if is_number else [*steps, NEGATE]
        if not may_be_range or not (to := self._take(_TO)):
            return steps
        high = self._signed(may_be_range=False)
        if not is_number or len(high) > 1 or not isinstance(high[0], float):
            raise self._mistake("a range runs between two numbers, as in 5..50 or (0.4..0.8) * amount", to.start())
        if steps[0] > high[0]:
            raise self._mistake("a range starts with its lower end", start)
        return [_Range(steps[0], high[0], start)]

    def _value(self) -> Steps:
        if self._next() == "(":
            return self._bracketed(None)
        text, start = self._text, self._at
        call, number = _CALL.match(text, start), _NUMBER[not self._commas_part_values].match(text, start)
        if call and call[1].lower() in FUNCTIONS:
            self._at = call.end() - 1
            return self._bracketed(call[1].lower())
        if quoted := self._take(_QUOTED):
            name = quoted[quoted.lastindex or 0]
            return self._named(name.replace("]]", "]") if quoted[0][0] == "[" else name, start)
        if (end := self._end_of_name()) > (number.end() if number else start):
            self._at = end
            return self._named(text[start:end], start)
        if number:
            value, self._at = self._number(number[0]), number.end()
            if value is None or abs(value) > MAX_COST:
                raise self._mistake(f"{number[0]!r} is {'not a number' if value is None else 'too large'}", start)
            return [value]
        if call:
            raise self._mistake(f"there is no function {shortened(call[1], 30)!r}, only min and max")
        if not self._next():
            raise self._mistake("a number or a column should follow")
        if self._next().isalnum() or self._next() == "_":
            return self._named(self._word(), start)
        raise self._unexpected("stands where a number or a column should")

    def _bracketed(self, function: str | None) -> Steps:
        opened, outer = self._at, self._commas_part_values
        self._at, self._depth = opened + 1, self._depth + 1
        if self._depth > MAX_FORMULA_DEPTH:
            raise self._mistake(f"brackets may be at most {MAX_FORMULA_DEPTH} deep", opened)
        self._commas_part_values = function is not None and ";" not in self._text
        steps, partings = self._sum(), []
        while function and self._next() in (",", ";"):
            partings.append(self._at)
            self._at += 1
            steps += [*self._sum(), function]
        if not self._next():
            raise self._mistake("this bracket is never closed", opened)
        if self._next() != ")":
            raise self._unexpected("needs + - * or / before it")
        if function and not partings:
            raise self._mistake(f"{function} needs two or more values, as in {function}(amount, 100)", opened)
        self._refuse_doubtful_commas(partings)
        self._at, self._depth, self._commas_part_values = self._at + 1, self._depth - 1, outer
        return steps

    def _refuse_doubtful_commas(self, partings: list[int]) -> None:
        """A lone comma must part two values. One of several may be within a number, as in min(0,6 * amount, 100)."""
        text = self._text
        is_mixed = self._decimal == "," or any(text[at + 1].isspace() for at in partings)
        for at in partings if len(partings) > 1 else ():
            if (_TIGHT_COMMA if is_mixed else _THOUSANDS_COMMA).match(text, at):
                raise self._mistake("this comma may be part of a number, so put ; between the values", at)

    def _end_of_name(self) -> int:
        """Where the longest column name that starts here ends, so that names with spaces need no quoting."""
        text, start = self._text, self._at
        ends = (start + len(name) for name in self._columns if _is_alike(text[start : start + len(name)], name))
        return max((end for end in ends if not re.fullmatch(r"\w\w", text[end - 1 : end + 1])), default=start)

    def _named(self, name: str, at: int) -> Steps:
        if (found := self._column(name)) is None:
            known = f"The columns are {listed(self._columns, 5)}" if self._columns else "Type a number"
            raise self._mistake(f"no column of numbers is called {shortened(name, 30)!r}. {known}", at)
        return [(found,)]

    def _next(self) -> str:
        """The next character that is not a space. Empty at the end."""
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._text[self._at : self._at + 1]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        self._next()
        if found := pattern.match(self._text, self._at):
            self._at = found.end()
        return found

    def _word(self) -> str:
        return _WORD.findall(self._text, self._at)[0]

    def _unexpected(self, problem: str) -> InputError:
        word = self._word()
        is_known = word[0].isalnum() or word in (*_SIGNS, *_PRODUCTS, "(", ")", "[")
        return self._mistake(f"{shortened(word, 30)!r} {problem if is_known else 'cannot stand here'}")

    def _mistake(self, problem: str, at: int | None = None) -> InputError:
        at = self._at if at is None else at
        place = "at its end" if at >= len(self._text) else f"at character {at + 1}"
        return InputError(f"{shortened(self._text, 60)!r} is not {self._subject}: {place}, {problem}.")


def _is_alike(typed: str, name: str) -> bool:
    """But for case, and the kind of space."""
    return len(typed) == len(name) > 0 and typed.lower().split() == name.lower().split()


def _without_factor(steps: Steps) -> tuple[float, _Range | None, Steps]:
    """The number and the range that multiply all the rest, and that rest. A slider moves the number."""
    factor, span = 1.0, None
    while steps:
        is_product = steps[-1] == "*"
        leads = len(steps) == 1 or (is_product and is_well_formed(steps[1:-1]))
        if steps[-1] == NEGATE:
            factor, steps = -factor, steps[:-1]
        elif leads and isinstance(steps[0], float):
            factor, steps = factor * steps[0], steps[1:-1]
        elif leads and isinstance(steps[0], _Range) and span is None:
            span, steps = steps[0], steps[1:-1]
        elif is_product and isinstance(steps[-2], _Range) and span is None:
            span, steps = steps[-2], steps[:-2]
        elif is_product and isinstance(steps[-2], float):
            factor, steps = factor * steps[-2], steps[:-2]
        elif steps[2:] == ["/"] and isinstance(steps[1], float):
            factor, steps = factor / steps[1], steps[:1]
        else:
            break
    return factor, span, steps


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
