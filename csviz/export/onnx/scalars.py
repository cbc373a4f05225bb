"""Expressions over one row as tensors of shape (rows,), and the cells that they start from."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import numpy as np

from csviz.export.expressions import nodes
from csviz.export.expressions.columns import DateCell, NameCell, NumberCell
from csviz.export.expressions.nodes import Expression, Spellings, apply, choose
from csviz.export.onnx.graph import ML_DOMAIN, Graph, Tensor, count_passed
from csviz.runtime.reading.encoding import SECONDS_PER_HOUR, Cycle

_OPERATORS = {
    "+": "Add",
    "-": "Sub",
    "*": "Mul",
    "/": "Div",
    "negate": "Neg",
    "abs": "Abs",
    "exp": "Exp",
    "min": "Min",
    "max": "Max",
    "<": "Less",
    "<=": "LessOrEqual",
    "=": "Equal",
    "and": "And",
    "or": "Or",
    "not": "Not",
    "is NaN": "IsNaN",
}
_CODE_OFFSET = 3  # added to what a text stands for, which may be as low as -2, so that 0 can mean no match
_SPACE = r"[\s\x{a0}\x{2000}-\x{200b}\x{202f}\x{3000}\x{feff}]"
_PLAIN_NUMBER = r"\s*[-+]?(\d{1,99}\.?\d{0,99}|\.\d{1,99})([eE][-+]?\d\d?)?\s*"

_DAYS_PER_CYCLE = 146_097  # the calendar repeats after 400 years, which are also a whole number of weeks
_SECONDS_BEFORE_1970 = 5 * _DAYS_PER_CYCLE * 24 * SECONDS_PER_HOUR  # added so that no date is negative


class OnnxCells:
    """The inputs of a graph: doubles in which NaN is a blank, and strings. A date is its seconds from 1970."""

    def name(self, name: str, characters: Mapping[str, str]) -> NameCell:
        """Read a string. It stays as it is, since `match` allows for its spacing and its characters."""
        text = apply("column", value=name)
        is_number = apply("is plain number", text)
        return NameCell(text, text, is_number, apply("parse", is_number, text))

    def number(self, name: str) -> NumberCell:
        """Read a double."""
        number = apply("column", value=name)
        return NumberCell(~apply("is NaN", number), number, None)

    def date(self, name: str) -> DateCell:
        """Read a double as a date."""
        is_date, seconds, _ = self.number(name)
        hours = apply("truncate", (choose([(is_date, seconds)], 0.0) + _SECONDS_BEFORE_1970) / SECONDS_PER_HOUR)
        days = apply("truncate", hours / 24)
        month_starts = np.arange(1, 400 * 12).astype("datetime64[M]").astype("datetime64[D]").astype(float)
        months = nodes.count_passed(apply("remainder", days, value=_DAYS_PER_CYCLE), month_starts)
        parts: dict[Cycle, Expression] = {
            "hour": apply("remainder", hours, value=24),
            "weekday": apply("remainder", days + 3, value=7),  # 1970 began on a Thursday
            "month": apply("remainder", months, value=12),
        }
        return DateCell(is_date, parts, None)


class Scalars:
    """Adds expressions to a graph, each only once. All their numbers are doubles."""

    def __init__(self, graph: Graph, first_input: str) -> None:
        self._graph = graph
        self._rows = Tensor(graph, first_input).apply("Shape")
        self._tensors: dict[Expression, Tensor] = {}

    def matrix(self, expressions: Sequence[Expression]) -> Tensor:
        """Return some expressions side by side, of shape (rows, expressions)."""
        return self._graph.stack([self.column(expression) for expression in expressions])

    def column(self, expression: Expression) -> Tensor:
        """Return an expression's value in each row, of shape (rows,) even if it is a constant."""
        tensor = self._tensor(expression)
        return tensor.apply("Expand", self._rows) if expression.is_constant else tensor

    def _tensor(self, expression: Expression) -> Tensor:
        """Return the tensor of an expression, adding it if it is new."""
        if expression not in self._tensors:
            operands = [self._tensor(operand) for operand in expression.operands]
            self._tensors[expression] = self._add(expression, operands)
        return self._tensors[expression]

    def _add(self, expression: Expression, operands: list[Tensor]) -> Tensor:
        """Add the nodes of one operation."""
        value = expression.value
        match expression.operation:
            case "constant":
                return self._graph.tensor(value if isinstance(value, bool) else float(value))
            case "column":
                return Tensor(self._graph, value)
            case "choose":
                result = operands[-1]
                for place in reversed(range(0, len(operands) - 1, 2)):
                    result = operands[place].where(operands[place + 1], result)
                return result
            case "lookup":
                entries = value.entries if value.entries.dtype == bool else value.entries.astype(float)
                return (operands[0].as_integers() - value.first).index_into(entries)
            case "count":
                return count_passed(operands[0], np.array([value.values]), value.inclusive).as_floats()
            case "match":
                return _match(operands[0], value, otherwise=operands[1])
            case "word":
                return _is_any_of(operands[0], value)
            case "is plain number":
                return operands[0].apply("RegexFullMatch", pattern=_PLAIN_NUMBER)
            case "parse":  # a cast of any other text would stop the graph
                return operands[0].apply("Where", operands[1], "0").as_floats()
            case "truncate":
                return operands[0].as_integers().as_floats()
            case "remainder":
                return operands[0].as_integers().apply("Mod", value).as_floats()
        operator = _OPERATORS[expression.operation]
        if len(operands) == 1 and operator not in ("Min", "Max"):
            return operands[0].apply(operator)
        return reduce(lambda left, right: left.apply(operator, right), operands)


def _match(text: Tensor, spellings: Spellings, otherwise: Tensor) -> Tensor:
    """Return the number that each text stands for.

    ONNX cannot trim a string, and changes case only by the locale. So the loose spellings are found by regular
    expressions, one for each bit of the answer.
    """
    result = otherwise
    codes = {key: number + _CODE_OFFSET for key, number in spellings.loose.items()}
    exact = {key: number + _CODE_OFFSET for key, number in spellings.exact.items()}
    if codes:
        bits = [2**bit for bit in range(max(codes.values()).bit_length())]
        words_by_bit = {bit: [key for key, code in codes.items() if code & bit] for bit in bits}
        found = [
            _is_any_of(text, words, spellings.characters).where(bit, 0) for bit, words in words_by_bit.items() if words
        ]
        result = _unless_zero(reduce(Tensor.__add__, found), result)
    if exact:
        table = {"keys_strings": list(exact), "values_int64s": list(exact.values()), "default_int64": 0}
        result = _unless_zero(text.apply("LabelEncoder", domain=ML_DOMAIN, **table), result)
    return result


def _unless_zero(codes: Tensor, otherwise: Tensor) -> Tensor:
    """Return the numbers that some codes stand for, and `otherwise` where there is no code."""
    return (codes > 0).where((codes - _CODE_OFFSET).as_floats(), otherwise)


def _is_any_of(text: Tensor, words: Iterable[str], characters: Mapping[str, str] | None = None) -> Tensor:
    """Return whether each text is one of the words, but for case, spacing, `characters` and a full stop at its end."""
    ways_to_write: dict[str, list[str]] = {}
    for written, key in (characters or {}).items():
        if key.strip():
            ways_to_write.setdefault(key, [key]).append(written)
    parts = re.compile("|".join([*map(re.escape, sorted(ways_to_write, key=len, reverse=True)), "."]), re.DOTALL)

    def pattern_of(part: re.Match[str]) -> str:
        """Return the pattern of a part of a word, however it is written."""
        ways = ways_to_write.get(part[0])
        return f"(?:{'|'.join(map(_escape, ways))})" if ways else _escape(part[0])

    words = list(words)
    patterns = [parts.sub(pattern_of, word) + ("" if word.endswith(".") else r"\.?") for word in words if word]
    is_optional = "?" if "" in words else ""
    return text.apply("RegexFullMatch", pattern=f"(?i){_SPACE}*(?:{'|'.join(patterns)}){is_optional}{_SPACE}*")


def _escape(text: str) -> str:
    """Return the pattern of a text for the RE2 library, in which a space stands for any spacing."""
    signs = re.compile(r"[^\w\x80-\U0010ffff]")
    return signs.sub(lambda sign: f"{_SPACE}+" if sign[0] == " " else rf"\x{ord(sign[0]):02x}", text)
