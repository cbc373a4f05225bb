"""Expressions as sqlglot's syntax trees, which it can write in any dialect."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from typing import Any

from sqlglot import exp

from csviz.export.expressions.nodes import Expression, Spellings, Table, as_expression

Node = Any  # a node of a syntax tree; their base class has a different name in different versions of sqlglot

REPEATS_OPERANDS = ("min", "max", "count", "lookup", "match")

_WORD_SEPARATOR = "|"
_MAX_TERMS = 50  # a longer sum is bracketed in parts, since the engines limit an expression's depth
_MAX_SHORT_LITERAL = 12  # characters; DuckDB takes a number without an exponent for a decimal, and rounds a long one

_INFIX: dict[str, tuple[Any, int]] = {  # each operator's node, and how tightly it binds
    "or": (exp.Or, 1),
    "and": (exp.And, 2),
    "<": (exp.LT, 4),
    "<=": (exp.LTE, 4),
    "=": (exp.EQ, 4),
    "LIKE": (exp.Like, 4),
    "||": (exp.DPipe, 5),
    "+": (exp.Add, 5),
    "-": (exp.Sub, 5),
    "*": (exp.Mul, 6),
    "/": (exp.Div, 6),
    "%": (exp.Mod, 6),
}
_PRECEDENCES = {
    **dict(_INFIX.values()),
    exp.Not: 3,
    exp.NEQ: 4,
    exp.GT: 4,
    exp.GTE: 4,
    exp.In: 4,
    exp.Is: 4,
    exp.Neg: 6,
}
_TIGHTEST = 7
_MIRRORED = {"<": exp.GT, "<=": exp.GTE}

_FUNCTIONS: dict[str, Callable[..., Node]] = {
    "abs": lambda number: exp.Abs(this=number),
    "exp": lambda number: exp.Exp(this=number),
    "negate": lambda number: exp.Neg(this=_bracketed(number, _TIGHTEST)),
    "not": lambda condition: exp.Not(this=_bracketed(condition, _TIGHTEST)),
    "COALESCE": lambda first, second: exp.Coalesce(this=first, expressions=[second]),
    "IN ITS TYPE": lambda column, text: _case([(_infix(exp.EQ, [literal(0), literal(1)]), column)], text),
    "IN": lambda value, *options: exp.In(this=value, expressions=list(options)),
    "INTEGER": lambda text: exp.Cast(this=text, to=exp.DataType.build("int")),
    "IS NULL": lambda value: exp.Is(this=value, expression=exp.Null()),
    "LENGTH": lambda text: exp.Length(this=text),
    "LOWER": lambda text: exp.Lower(this=text),
    "LTRIM": lambda text, characters: exp.Trim(this=text, expression=characters, position="LEADING"),
    "ONLY IF": lambda condition, value: exp.Case(ifs=[exp.If(this=condition, true=value)]),
    "REPLACE": lambda text, old, new: exp.Replace(this=text, expression=old, replacement=new),
    "RTRIM": lambda text, characters: exp.Trim(this=text, expression=characters, position="TRAILING"),
    "SUBSTRING": lambda text, start, length: exp.Substring(this=text, start=start, length=length),
    "TEXT": lambda value: exp.Cast(this=value, to=exp.DataType.build("text")),
    "TRIM": lambda text: exp.Trim(this=text),
}


@dataclass(frozen=True)
class Syntax:
    """Turns expressions into syntax trees, in which a step or a list of words is a reference to its column."""

    names: Mapping[object, str]  # of the steps, and of the tuples of words that have a column
    table: str | None  # the name that qualifies the raw columns
    is_portable: bool  # whether it is written as SQLite, but must run on DuckDB and PostgreSQL too

    def reference(self, expression: Expression) -> Node:
        """Return the name of an expression if it is a step, and otherwise its definition."""
        if expression in self.names:
            return exp.column(self.names[expression], quoted=True)
        return self.definition(expression)

    def definition(self, expression: Expression) -> Node:
        """Return the tree that works an expression out."""
        operation = expression.operation
        if operation == "constant":
            is_truth = isinstance(expression.value, bool)
            return _infix(exp.EQ, [literal(expression.value), literal(1)]) if is_truth else literal(expression.value)
        if operation == "column":
            return exp.column(expression.value, table=self.table, quoted=True)
        if operation == "lookup":
            return self._lookup(expression.operands[0], expression.value)
        if operation == "count":
            return self._by_edges(expression, list(range(len(expression.value.values) + 1)))
        if operation in _MIRRORED and expression.operands[0].is_constant:
            return _infix(_MIRRORED[operation], [self.reference(operand) for operand in expression.operands[::-1]])
        if operation == "or" and _tests_one_value(expression.operands):
            subject = self.reference(expression.operands[0].operands[0])
            return _is_in(subject, [test.operands[1].value for test in expression.operands])
        if operation == "not" and expression.operands[0].operation == "=":
            return _infix(exp.NEQ, [self.reference(operand) for operand in expression.operands[0].operands])

        operands = [self.reference(operand) for operand in expression.operands]
        if operation in _INFIX:
            return _infix(_INFIX[operation][0], operands, is_typed=self.is_portable)
        if operation in ("min", "max"):
            return _extreme(exp.LTE if operation == "min" else exp.GTE, operands)
        if operation == "choose":
            return _case(list(zip(operands[:-1:2], operands[1::2], strict=True)), operands[-1])
        if operation == "match":
            return _match(operands[0], expression.value, otherwise=operands[1])
        if operation == "word":
            return self._is_word(operands[0], expression.value)
        if operation == "DOUBLE":
            return self._as_double(operands[0])
        return _FUNCTIONS[operation](*operands)

    def _as_double(self, value: Node) -> Node:
        """Cast to double precision. sqlglot would write SQLite's REAL, which is single precision elsewhere."""
        portable_type = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind="DOUBLE PRECISION")
        return exp.Cast(this=value, to=portable_type if self.is_portable else exp.DataType.build("double"))

    def _lookup(self, index: Expression, table: Table) -> Node:
        """Return a table's entry: by ranges of the index where that is shorter, and otherwise by lists of indices."""
        entries = table.entries.tolist()
        indices_by_entry: dict[Any, list[int]] = {}
        for place, entry in enumerate(entries, start=table.first):
            indices_by_entry.setdefault(entry, []).append(place)
        commonest = max(indices_by_entry, key=lambda entry: len(indices_by_entry[entry]))
        runs = _runs(entries)

        if index.operation == "count" and not index.label:
            found = self._by_edges(index, entries)
        elif len(indices_by_entry) == len(entries):
            cases = [(literal(place), literal(entry)) for place, entry in enumerate(entries[:-1], start=table.first)]
            found = _case(cases, literal(entries[-1]), subject=self.reference(index))
        elif 2 * len(runs) <= len(entries) - len(indices_by_entry[commonest]) or len(runs) == 2 < len(entries):
            cases = [(self.reference(index <= table.first + last), literal(entry)) for entry, last in runs[:-1]]
            found = _case(cases, literal(entries[-1]))
        else:
            del indices_by_entry[commonest]
            cases = [(_is_in(self.reference(index), places), literal(key)) for key, places in indices_by_entry.items()]
            found = _case(cases, literal(commonest))
        if table.entries.dtype.kind == "b":  # not every engine has truth values
            return _infix(exp.EQ, [found, literal(1)])
        return self._as_double(found) if table.entries.dtype.kind == "f" else found

    def _by_edges(self, count: Expression, entries: Sequence[Any]) -> Node:
        """Return the entry for the count of edges that a number has passed, by comparing the number with them."""
        number = count.operands[0]
        edges = count.value
        cases = []
        for entry, last in _runs(entries)[:-1]:
            is_below = number < edges.values[last] if edges.inclusive else number <= edges.values[last]
            cases.append((self.reference(is_below), literal(entry)))
        return _case(cases, literal(entries[-1]))

    def _is_word(self, text: Node, words: tuple[str, ...]) -> Node:
        """Test a text against some words. A long list is one string, which shrinks if the text is taken out of it."""
        lowered = exp.Lower(this=text)
        if words not in self.names:
            return _is_in(lowered, words)
        listing = exp.column(self.names[words], quoted=True)
        delimited = _infix(exp.DPipe, [literal(_WORD_SEPARATOR), lowered, literal(_WORD_SEPARATOR)])
        return exp.NEQ(this=_FUNCTIONS["REPLACE"](listing, delimited, literal("")), expression=listing.copy())


def word_list(words: Sequence[str]) -> Expression:
    """Return the one string that holds a long list of words."""
    return as_expression(_WORD_SEPARATOR.join(["", *words, ""]))


def literal(value: Any) -> Node:
    """Return a text or a number as a literal. A float never looks like an integer, which would divide as one."""
    if isinstance(value, str):
        return exp.Literal.string(value)
    digits = repr(abs(value))  # this also turns a truth value into 0 or 1
    if isinstance(value, float) and len(digits) > _MAX_SHORT_LITERAL and "e" not in digits:
        digits += "e0"
    number = exp.Literal(this=digits, is_string=False)
    return exp.Neg(this=number) if value < 0 else number


def _tests_one_value(conditions: Sequence[Expression]) -> bool:
    """Return whether each condition is that one and the same expression equals a constant."""
    are_tests = all(test.operation == "=" and test.operands[1].is_constant for test in conditions)
    return are_tests and len({test.operands[0] for test in conditions}) == 1


def _runs(entries: Sequence[Any]) -> list[tuple[Any, int]]:
    """Return each run of equal entries, as the entry and the index of its last place."""
    return [(entry, list(places)[-1]) for entry, places in groupby(range(len(entries)), key=entries.__getitem__)]


def _bracketed(node: Node, min_precedence: int) -> Node:
    """Return a node, in brackets if it binds more loosely than `min_precedence`."""
    return node if _PRECEDENCES.get(type(node), _TIGHTEST) >= min_precedence else exp.Paren(this=node)


def _infix(operator: Any, operands: Sequence[Node], is_typed: bool = False) -> Node:
    """Join operands from the left by an operator. `is_typed` keeps sqlglot from adding casts to a division."""
    if len(operands) > _MAX_TERMS:
        parts = [operands[start : start + _MAX_TERMS] for start in range(0, len(operands), _MAX_TERMS)]
        return _infix(operator, [exp.Paren(this=_infix(operator, part)) for part in parts])
    precedence = _PRECEDENCES.get(operator, _PRECEDENCES[exp.EQ])
    options = {"typed": is_typed} if operator is exp.Div else {}
    return reduce(
        lambda left, right: operator(this=left, expression=_bracketed(right, precedence + 1), **options),
        operands[1:],
        _bracketed(operands[0], precedence),
    )


def _case(cases: Sequence[tuple[Node, Node]], otherwise: Node, subject: Node | None = None) -> Node:
    """Return CASE over pairs of a condition, or of a value of `subject`, and a result."""
    if not cases:
        return otherwise
    return exp.Case(this=subject, ifs=[exp.If(this=test, true=result) for test, result in cases], default=otherwise)


def _is_in(value: Node, options: Sequence[Any]) -> Node:
    """Return the condition that a value is one of some constants."""
    if len(options) == 1:
        return _infix(exp.EQ, [value, literal(options[0])])
    return exp.In(this=_bracketed(value, _TIGHTEST), expressions=[literal(option) for option in options])


def _extreme(beats: Any, operands: Sequence[Node]) -> Node:
    """Return the first operand that beats all those after it. SQLite has no LEAST or GREATEST."""
    cases = []
    for place, operand in enumerate(operands[:-1]):
        comparisons = [_infix(beats, [operand.copy(), later.copy()]) for later in operands[place + 1 :]]
        cases.append((_infix(exp.And, comparisons), operand))
    return _case(cases, operands[-1])


def _match(text: Node, spellings: Spellings, otherwise: Node) -> Node:
    """Return the number that a text stands for: as written, or else ignoring case and a full stop at its end."""
    folded = _FUNCTIONS["RTRIM"](exp.Lower(this=text.copy()), literal("."))
    with_stop = {key: number for key, number in spellings.loose.items() if key.endswith(".")}  # such as u.s.
    without_stop = {key: number for key, number in spellings.loose.items() if key not in with_stop}
    found = otherwise
    for numbers, subject in [(without_stop, folded), (with_stop, exp.Lower(this=text.copy())), (spellings.exact, text)]:
        found = _case([(literal(key), literal(number)) for key, number in numbers.items()], found, subject=subject)
    return found
