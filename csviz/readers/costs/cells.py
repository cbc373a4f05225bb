"""Parsing one cost as it is typed: a number, a range such as `5..50`, or a formula of columns and assumptions."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COST, MAX_FORMULA_DEPTH, MAX_FORMULA_LENGTH
from csviz.common.text import listed, shortened
from csviz.costs.assumptions import Assumption
from csviz.costs.cell import Cell
from csviz.runtime.formula import FUNCTIONS, NEGATE, Formula, evaluate_postfix, is_well_formed
from csviz.runtime.reading.cells import is_number, name_key, parse_number

_TIMES = re.compile(r"[*×·]|\s(?:x|of)\s")
_DASHED_NUMBERS = re.compile(r"([\d.,]+)[-–]([\d.,]+)")

# The tokens of a formula, and the operator that each spelling stands for.
_SIGN_OPERATORS = {"+": "+", "-": "-", "−": "-", "–": "-"}
_PRODUCT_OPERATORS = {"*": "*", "×": "*", "·": "*", "x": "*", "of": "*", "/": "/", "÷": "/"}
_SIGN = re.compile(r"[-+−–]")
_PRODUCT = re.compile(r"\*(?!\*)|[×·/÷]|(?<=\s)(?:x|of)(?=\s)")
_RANGE_MARK = re.compile(r"\.\.(?!\.)|…|(?<=\s)to(?=\s)")
_CALL = re.compile(r"(\w+)\s*\(")
_QUOTED_NAME = re.compile(r'\[((?:[^\]]|\]\])*)\]|"([^"]*)"|`([^`]*)`|\'([^\']*)\'')
_WORD = re.compile(r"\w+|\*\*|.", re.DOTALL)
_NUMBER_TEMPLATE = r"[$€£¥]?(?:\d+|\.\d+)(?:[{marks}]\d+)*(?:\.(?!\.))?(?:[eE][-+]?\d+)?(?: ?[%€])?"
_NUMBER = re.compile(_NUMBER_TEMPLATE.format(marks=".,"), re.ASCII)
_NUMBER_WITHOUT_COMMAS = re.compile(_NUMBER_TEMPLATE.format(marks="."), re.ASCII)
_COMMA_BETWEEN_DIGITS = re.compile(r"(?<=\d),\d")
_THOUSANDS_COMMA = re.compile(r"(?<=\d),\d{3}(?!\d)")

_MIN_LIKENESS = 0.75  # of an unknown name to a known one, for it to be taken as a misspelling

_Steps = list[Any]  # in postfix order: the steps of a `Formula`, or a `_Range`


class UnknownName(InputError):
    """A formula uses a name that is neither a column of numbers nor an assumption.

    Attributes
    ----------
    name : str
        The name as it was typed.
    suggestion : str or None
        The column or assumption that it may be a misspelling of.
    corrected_text : str
        The whole formula with the suggestion in place of the name.
    """

    def __init__(self, message: str, name: str = "", suggestion: str | None = None, corrected_text: str = "") -> None:
        super().__init__(message)
        self.name = name
        self.suggestion = suggestion
        self.corrected_text = corrected_text


def parse_cell(text: str, columns: Sequence[str], decimal: str = ".", assumed: Sequence[str] = ()) -> Cell:
    """Return a number, a range, or arithmetic on `columns` as a cost. Raise `InputError` for anything else.

    `decimal` settles numbers that read both ways, such as 1,250. `assumed` names the assumptions that it may use.
    """
    text = text.strip()
    quoted_text = repr(shortened(text, 40))
    if not text:
        raise InputError("An empty cell is not a cost. Type a number.")
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"{quoted_text} is too long. A cost may have at most {MAX_FORMULA_LENGTH:,} characters.")
    columns = [name for name in columns if name not in assumed]
    cell = next(_simple_readings(text, columns, decimal), None)
    if cell is None:
        _refuse_dashed_range(text, decimal)
        cell = _FormulaParser(text, columns, decimal, subject="a cost", assumed=assumed).parse_cell()
    if not all(abs(number) <= MAX_COST for number in (cell.factor, *(cell.ends or ()))):
        raise InputError(f"{quoted_text} is too large. A cost must be finite, and at most {MAX_COST:g} in size.")
    return cell if cell.ends else cell.with_factor(cell.factor + 0.0)  # adding zero turns -0.0 into 0.0


def parse_formula(text: str, columns: Sequence[str]) -> Formula:
    """Return arithmetic on `columns`, such as `income_cents / 100`, as a formula."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise InputError(f"A formula may have at most {MAX_FORMULA_LENGTH:,} characters.")
    return _FormulaParser(text.strip(), columns, decimal=".", subject="a formula").parse_formula()


def parse_assumption(name: str, text: str, decimal: str = ".") -> Assumption:
    """Return the assumption `name` with the value or range in `text`: `0.08`, `8%`, `0.4..0.7` or `40%..70%`."""
    assumption = Assumption(name.strip(), 0.0, is_percentage="%" in text)
    ends = _RANGE_MARK.split(text.strip())
    if len(ends) == 2 and "%" in ends[1] and "%" not in ends[0] and _parse_number(ends[0], decimal) is not None:
        ends[0] = f"{ends[0].strip()}%"  # 40..70% is how people write 40%..70%
    numbers = [_parse_number(end, decimal) for end in ends]
    subject = f"The assumption {assumption.name!r}"
    quoted_text = repr(shortened(text.strip(), 40))
    if len(numbers) > 2 or numbers[0] is None or numbers[-1] is None:
        raise InputError(f"{subject} must be a number or a range, such as 0.08, 8% or 40%..70%; got {quoted_text}.")
    if numbers[0] > numbers[-1]:
        raise InputError(f"{subject} is a range, which starts with its lower end; got {quoted_text}.")
    return assumption.between(numbers[0], numbers[-1])


def is_number_or_range(text: str) -> bool:
    """Return whether a text is a cost that names no column."""
    if ".." in text:
        with suppress(InputError):
            return parse_cell(text, ()).ends is not None
    return is_number(text)


def _parse_number(text: str, decimal: str) -> float | None:
    """Return a number written with this decimal mark or, failing that, with the other; or None."""
    value = parse_number(text, decimal)
    if value is None:
        return parse_number(text, "," if decimal == "." else ".")
    return value


def _match_column(text: str, columns: Sequence[str]) -> str | None:
    """Return the column of this name, or the only one that differs just in case and spacing; or None."""
    if text.strip() in columns:
        return text.strip()
    matches = [name for name in columns if name_key(name) == name_key(text)]
    return matches[0] if len(matches) == 1 else None


def _simple_readings(text: str, columns: Sequence[str], decimal: str) -> Iterator[Cell]:
    """Yield the readings of a text as one number, one column, or a multiple of one, the likeliest first.

    Unlike a formula, these accept every way in which a data file may write a number.
    """
    if text[:1].isalpha() and text in columns:  # a name such as "inf" would also read as a number
        yield Cell(1.0, text)
    if (value := _parse_number(text, decimal)) is not None:
        yield Cell(value)
    if column := _match_column(text, columns):
        yield Cell(1.0, column)

    for times in _TIMES.finditer(text):
        left = text[: times.start()]
        right = text[times.end() :]
        for factor_text, column_text in ((left, right), (right, left)):
            factor = _parse_number(factor_text, decimal)
            column = _match_column(column_text, columns)
            if factor is not None and column:
                yield Cell(factor, column)
    if text.startswith(("-", "−")) and (column := _match_column(text[1:], columns)):
        yield Cell(-1.0, column)

    numerator, _, denominator = text.rpartition("/")
    if divisor := _parse_number(denominator, decimal):
        if (value := _parse_number(numerator, decimal)) is not None:
            yield Cell(value / divisor)
        if column := _match_column(numerator, columns):
            yield Cell(1 / divisor, column)


def _refuse_dashed_range(text: str, decimal: str) -> None:
    """Raise `InputError` for a text such as `5-50`, which could be a range or a subtraction."""
    match = _DASHED_NUMBERS.fullmatch(text)
    if match is None:
        return
    low, high = match.groups()
    if (_parse_number(low, decimal) or 0) < (_parse_number(high, decimal) or 0):
        raise InputError(
            f"{shortened(text, 40)!r} could mean two things. "
            f"Type {low}..{high} for a range, or {low} - {high} to subtract."
        )


@dataclass(frozen=True)
class _Range:
    """A range of numbers within a formula."""

    low: float
    high: float
    position: int  # where it starts in the text


class _FormulaParser:
    """A recursive-descent parser for one text. `subject` is what the text should be, for messages.

    The grammar is::

        sum     = product {("+" | "-") product}
        product = signed {("*" | "/") signed}
        signed  = {"+" | "-"} value [".." signed]
        value   = number | column | assumption | "(" sum ")" | ("min" | "max") "(" sum {"," sum} ")"
    """

    def __init__(
        self, text: str, columns: Sequence[str], decimal: str, subject: str, assumed: Sequence[str] = ()
    ) -> None:
        self._text = text
        self._columns = columns
        self._assumed = assumed
        self._names = [*columns, *assumed]
        self._decimal = decimal
        self._subject = subject
        self._position = 1 if text.startswith("=") else 0
        self._depth = 0
        self._commas_separate_arguments = False

    def parse_cell(self) -> Cell:
        """Return the text as a cost, with any number or range that multiplies the rest as its factor."""
        factor, factor_range, steps = _extract_factor(self._parse_whole_text())
        self._refuse_ranges(steps, "a range must be the whole cost, or multiply it, as in (1..2) * (a + b)")
        formula = Formula(tuple(steps))
        assumed = tuple(name for name in formula.columns if name in self._assumed)
        if not steps:
            cell = Cell(factor)
        elif assumed:
            cell = Cell(factor, formula=formula, assumed=assumed)
        elif not formula.columns:
            cell = Cell(factor * float(evaluate_postfix(steps, {})))
        elif len(steps) == 1:
            cell = Cell(factor, formula.columns[0])
        else:
            cell = Cell(factor, formula=formula)
        if factor_range is None:
            return cell
        low, high = sorted((cell.factor * factor_range.low, cell.factor * factor_range.high))
        return cell.between(low, high)

    def parse_formula(self) -> Formula:
        """Return the text as a formula on at least one column, with its steps as they were written."""
        steps = self._parse_whole_text()
        self._refuse_ranges(steps, "only a cost can be a range")
        formula = Formula(tuple(steps))
        if not formula.columns:
            raise self._error("it names no column")
        return formula

    def _parse_whole_text(self) -> _Steps:
        """Parse a sum that must take up the whole text."""
        steps = self._parse_sum()
        if self._peek() == ")":
            raise self._unexpected_word("has no opening bracket")
        if self._peek():
            raise self._unexpected_word("needs + - * or / before it")
        return steps

    def _parse_sum(self) -> _Steps:
        """Parse terms that are added and subtracted."""
        steps = self._parse_product()
        while token := self._take(_SIGN):
            steps += [*self._parse_product(), _SIGN_OPERATORS[token[0]]]
        return steps

    def _parse_product(self) -> _Steps:
        """Parse factors that are multiplied and divided."""
        steps = self._parse_signed()
        while token := self._take(_PRODUCT):
            operator = _PRODUCT_OPERATORS[token[0]]
            operand = self._parse_signed()
            is_constant = all(isinstance(step, float | str) for step in operand)
            if operator == "/" and is_constant and evaluate_postfix(operand, {}) == 0:
                raise self._error("it divides by zero", token.start())
            steps += [*operand, operator]
        return steps

    def _parse_signed(self, may_be_range: bool = True) -> _Steps:
        """Parse a value with any signs before it, or a range between two such numbers."""
        self._skip_spaces()
        start = self._position
        is_negative = False
        while token := self._take(_SIGN):
            if _SIGN_OPERATORS[token[0]] == "-":
                is_negative = not is_negative
        steps = self._parse_value()
        if is_negative:
            steps = [0.0 - steps[0]] if _is_one_number(steps) else [*steps, NEGATE]

        range_mark = self._take(_RANGE_MARK) if may_be_range else None
        if range_mark is None:
            return steps
        high_steps = self._parse_signed(may_be_range=False)
        if not (_is_one_number(steps) and _is_one_number(high_steps)):
            problem = "a range runs between two numbers, as in 5..50 or (0.4..0.8) * amount"
            raise self._error(problem, range_mark.start())
        if steps[0] > high_steps[0]:
            raise self._error("a range starts with its lower end", start)
        return [_Range(steps[0], high_steps[0], start)]

    def _parse_value(self) -> _Steps:
        """Parse a number, a column, a sum in brackets, or a call."""
        if self._peek() == "(":
            return self._parse_brackets(function=None)
        start = self._position
        call = _CALL.match(self._text, start)
        if call and call[1].lower() in FUNCTIONS:
            self._position = call.end() - 1
            return self._parse_brackets(function=call[1].lower())
        if quoted := self._take(_QUOTED_NAME):
            name = quoted[quoted.lastindex or 0]
            return self._column_steps(name.replace("]]", "]") if quoted[0].startswith("[") else name, start)

        # A column's name may start with digits, so the longer of a name and a number wins.
        number_pattern = _NUMBER_WITHOUT_COMMAS if self._commas_separate_arguments else _NUMBER
        number = number_pattern.match(self._text, start)
        name_end = self._find_end_of_column_name()
        if name_end > (number.end() if number else start):
            self._position = name_end
            return self._column_steps(self._text[start:name_end], start)
        if number:
            self._position = number.end()
            return self._number_steps(number[0], start)

        if call:
            raise self._error(f"there is no function {shortened(call[1], 30)!r}, only min and max")
        if not self._peek():
            raise self._error("a number or a column should follow")
        if self._peek().isalnum() or self._peek() == "_":
            word = self._peek_word()
            self._position += len(word)
            return self._column_steps(word, start)
        raise self._unexpected_word("stands where a number or a column should")

    def _parse_brackets(self, function: str | None) -> _Steps:
        """Parse a sum in brackets, or the arguments of `function`, starting at the opening bracket."""
        opening = self._position
        self._position += 1
        self._depth += 1
        if self._depth > MAX_FORMULA_DEPTH:
            raise self._error(f"brackets may be at most {MAX_FORMULA_DEPTH} deep", opening)
        outer_setting = self._commas_separate_arguments
        self._commas_separate_arguments = function is not None and ";" not in self._text

        steps = self._parse_sum()
        separator_positions = []
        while function and self._peek() in (",", ";"):
            separator_positions.append(self._position)
            self._position += 1
            steps += [*self._parse_sum(), function]
        if not self._peek():
            raise self._error("this bracket is never closed", opening)
        if self._peek() != ")":
            raise self._unexpected_word("needs + - * or / before it")
        if function and not separator_positions:
            raise self._error(f"{function} needs two or more values, as in {function}(amount, 100)", opening)
        self._refuse_ambiguous_commas(separator_positions)

        self._position += 1
        self._depth -= 1
        self._commas_separate_arguments = outer_setting
        return steps

    def _number_steps(self, text: str, position: int) -> _Steps:
        """Return the steps of the number `text`, which is at `position`."""
        value = _parse_number(text, self._decimal)
        if value is None:
            raise self._error(f"{text!r} is not a number", position)
        if abs(value) > MAX_COST:
            raise self._error(f"{text!r} is too large", position)
        return [value]

    def _column_steps(self, name: str, position: int) -> _Steps:
        """Return the steps of the column or assumption `name`, which starts at `position` and has just been read."""
        known_name = _match_column(name, self._names)
        if known_name is None:
            raise self._unknown_name(name, position)
        return [(known_name,)]

    def _unknown_name(self, name: str, position: int) -> UnknownName:
        """Return the error for a name that has just been read, with the known name that is most like it."""
        names_by_key = {name_key(known): known for known in self._names}
        similar_keys = get_close_matches(name_key(name), names_by_key, n=1, cutoff=_MIN_LIKENESS)
        suggestion = names_by_key[similar_keys[0]] if similar_keys else None
        corrected_text = ""
        if suggestion is not None:
            advice = f"Did you mean {suggestion!r}"
            corrected_text = f"{self._text[:position]}{Formula(((suggestion,),))}{self._text[self._position :]}"
        elif self._columns:
            advice = f"The columns are {listed(self._columns, 5)}"
        else:
            advice = "Type a number"
        kinds = "column of numbers or assumption" if self._assumed else "column of numbers"
        message = str(self._error(f"no {kinds} is called {shortened(name, 30)!r}. {advice}", position))
        if suggestion is not None:
            message = f"{message.removesuffix('.')}?"
        return UnknownName(message, name, suggestion, corrected_text)

    def _find_end_of_column_name(self) -> int:
        """Return where the longest column name that starts here ends, so that names with spaces need no quoting."""
        start = self._position
        longest_end = start
        for name in self._names:
            end = start + len(name)
            if _is_same_name(self._text[start:end], name) and not re.fullmatch(r"\w\w", self._text[end - 1 : end + 1]):
                longest_end = max(longest_end, end)
        return longest_end

    def _refuse_ranges(self, steps: _Steps, problem: str) -> None:
        """Raise `InputError` with `problem` if the steps hold a range."""
        for step in steps:
            if isinstance(step, _Range):
                raise self._error(problem, step.position)

    def _refuse_ambiguous_commas(self, separator_positions: list[int]) -> None:
        """Raise `InputError` if one of a call's commas may be within a number, as in min(0,6 * amount, 100).

        A lone comma is never ambiguous, since a call needs two arguments.
        """
        if len(separator_positions) < 2:
            return
        has_spaced_comma = any(self._text[position + 1].isspace() for position in separator_positions)
        ambiguous = _COMMA_BETWEEN_DIGITS if self._decimal == "," or has_spaced_comma else _THOUSANDS_COMMA
        for position in separator_positions:
            if ambiguous.match(self._text, position):
                raise self._error("this comma may be part of a number, so put ; between the values", position)

    def _skip_spaces(self) -> None:
        """Move past any spaces."""
        while self._text[self._position : self._position + 1].isspace():
            self._position += 1

    def _peek(self) -> str:
        """Move past any spaces, and return the next character, or "" at the end."""
        self._skip_spaces()
        return self._text[self._position : self._position + 1]

    def _peek_word(self) -> str:
        """Return the word or the symbol that starts here."""
        return _WORD.findall(self._text, self._position)[0]

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Move past the next token and return it, if it matches `pattern`."""
        self._skip_spaces()
        token = pattern.match(self._text, self._position)
        if token:
            self._position = token.end()
        return token

    def _unexpected_word(self, problem: str) -> InputError:
        """Return the error for the word that starts here. `problem` applies only if it could be in a formula at all."""
        word = self._peek_word()
        is_valid_token = word[0].isalnum() or word in (*_SIGN_OPERATORS, *_PRODUCT_OPERATORS, "(", ")", "[")
        return self._error(f"{shortened(word, 30)!r} {problem if is_valid_token else 'cannot stand here'}")

    def _error(self, problem: str, position: int | None = None) -> InputError:
        """Return the error for a problem at `position`, which is by default the current one."""
        if position is None:
            position = self._position
        place = "at its end" if position >= len(self._text) else f"at character {position + 1}"
        return InputError(f"{shortened(self._text, 60)!r} is not {self._subject}: {place}, {problem}.")


def _is_one_number(steps: _Steps) -> bool:
    """Return whether the steps are a single number."""
    return len(steps) == 1 and isinstance(steps[0], float)


def _is_same_name(typed: str, name: str) -> bool:
    """Return whether two texts differ at most in case and in the kind of space."""
    return len(typed) == len(name) > 0 and typed.lower().split() == name.lower().split()


def _extract_factor(steps: _Steps) -> tuple[float, _Range | None, _Steps]:
    """Return the number and the range that multiply all the rest, and the rest's steps. A slider moves the number."""
    factor = 1.0
    factor_range = None
    while steps:
        is_product = steps[-1] == "*"
        first_is_factor = len(steps) == 1 or (is_product and is_well_formed(steps[1:-1]))
        if steps[-1] == NEGATE:
            factor = -factor
            steps = steps[:-1]
        elif first_is_factor and isinstance(steps[0], float):
            factor *= steps[0]
            steps = steps[1:-1]
        elif first_is_factor and isinstance(steps[0], _Range) and factor_range is None:
            factor_range = steps[0]
            steps = steps[1:-1]
        elif is_product and isinstance(steps[-2], _Range) and factor_range is None:
            factor_range = steps[-2]
            steps = steps[:-2]
        elif is_product and isinstance(steps[-2], float):
            factor *= steps[-2]
            steps = steps[:-2]
        elif steps[2:] == ["/"] and isinstance(steps[1], float):
            factor /= steps[1]
            steps = steps[:1]
        else:
            break
    return factor, factor_range, steps
