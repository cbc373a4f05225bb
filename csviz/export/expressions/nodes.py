"""A small language of expressions over one row, and the functions that build them.

An expression is a number, a text or a condition, and is never missing. The operations are:

| operation | meaning |
| --- | --- |
| `constant` | its `value` |
| `column` | the raw cell in the column whose name is `value` |
| `+ - * /`, `negate`, `abs`, `exp`, `min`, `max` | arithmetic; `+`, `min` and `max` take any number of operands |
| `< <= =`, `and`, `or`, `not` | conditions; `and` and `or` take any number of operands |
| `choose` | the operands are pairs of a condition and a result, and then the result where none holds |
| `lookup` | the entry of the `Table` in `value` at a whole number |
| `count` | how many of the `Edges` in `value` a number has passed |
| `match` | the number that the `Spellings` in `value` give a text, or else the second operand |
| `word` | whether a text is one of the lower-case words in `value`, ignoring case and outer spaces |

A writer may add operations of its own, to read cells with. What depends only on constants and on one lookup's index is
worked out here, so that a tree under fixed costs, say, becomes a plain table from leaves to actions.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

CONDITIONS = frozenset({"<", "<=", "=", "and", "or", "not", "word"})

_NUMPY_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: sum(terms),
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "negate": np.negative,
    "abs": np.abs,
    "exp": np.exp,
    "min": lambda *operands: reduce(np.minimum, operands),
    "max": lambda *operands: reduce(np.maximum, operands),
    "<": np.less,
    "<=": np.less_equal,
    "=": np.equal,
    "and": lambda *operands: reduce(np.logical_and, operands),
    "or": lambda *operands: reduce(np.logical_or, operands),
    "not": np.logical_not,
    "choose": lambda *operands: np.select(operands[:-1:2], operands[1::2], operands[-1]),
}

Operand: TypeAlias = "Expression | float | str"


@dataclass(frozen=True, eq=False)
class Table:
    """The entries of a lookup, of which the first is at the index `first`. `row_names` say what the indices mean."""

    entries: NDArray[Any]
    first: int = 0
    row_names: Sequence[str] = ()


@dataclass(frozen=True)
class Edges:
    """Numbers in increasing order. If `inclusive`, a value exactly at an edge has passed it."""

    values: tuple[float, ...]
    inclusive: bool = True


@dataclass(frozen=True, eq=False)
class Spellings:
    """The number that each text stands for. `exact` comes first, and `loose` is keyed by `name_key`."""

    exact: Mapping[str, int]
    loose: Mapping[str, int]
    characters: Mapping[str, str] = field(default_factory=dict)  # what a key has for them, apart from A to Z


@dataclass(frozen=True, eq=False)
class Expression:
    """An operation on other expressions. One that has a label is worked out as a step of its own, under that name."""

    operation: str
    operands: tuple[Expression, ...] = ()
    value: Any = None
    label: str = ""

    @property
    def is_constant(self) -> bool:
        """Whether it is the same for every row."""
        return self.operation == "constant"

    def named(self, label: str) -> Expression:
        """Return the expression as a labelled step. A constant needs no step, and a step keeps its first label."""
        return self if self.is_constant or self.label else replace(self, label=label)

    def equals(self, other: Operand) -> Expression:
        """Return the condition that the two are equal."""
        return apply("=", self, other)

    def __add__(self, other: Operand) -> Expression:
        return total([self, other])

    def __sub__(self, other: Operand) -> Expression:
        return self if _is_number(other, 0) else apply("-", self, other)

    def __mul__(self, other: Operand) -> Expression:
        if _is_number(self, 0) or _is_number(other, 1):
            return self
        if _is_number(self, 1) or _is_number(other, 0):
            return as_expression(other)
        return apply("*", self, other)

    def __truediv__(self, other: Operand) -> Expression:
        return self if _is_number(other, 1) else apply("/", self, other)

    def __neg__(self) -> Expression:
        return apply("negate", self)

    def __abs__(self) -> Expression:
        return apply("abs", self)

    def __lt__(self, other: Operand) -> Expression:
        return apply("<", self, other)

    def __le__(self, other: Operand) -> Expression:
        return apply("<=", self, other)

    def __gt__(self, other: Operand) -> Expression:
        return apply("<", other, self)

    def __ge__(self, other: Operand) -> Expression:
        return apply("<=", other, self)

    def __and__(self, other: Expression) -> Expression:
        return all_of([self, other])

    def __or__(self, other: Expression) -> Expression:
        return any_of([self, other])

    def __invert__(self) -> Expression:
        return apply("not", self)


def as_expression(operand: Operand) -> Expression:
    """Return an expression as it is, and a number, a text or a truth value as a constant."""
    if isinstance(operand, Expression):
        return operand
    return Expression("constant", value=operand.item() if isinstance(operand, np.generic) else operand)


ALWAYS = as_expression(True)
NEVER = as_expression(False)


def apply(operation: str, *operands: Operand, value: Any = None) -> Expression:
    """Return an operation on some operands, worked out already if they are constants or lookups of one index."""
    parts = tuple(as_expression(operand) for operand in operands)
    varying = [part for part in parts if not part.is_constant]
    are_tabulated = all(part.operation == "lookup" and part.operands == varying[0].operands for part in varying)
    if operation not in _NUMPY_OPERATIONS or not are_tabulated:
        return Expression(operation, parts, value)
    arrays = [part.value if part.is_constant else part.value.entries for part in parts]
    entries = np.asarray(_NUMPY_OPERATIONS[operation](*arrays))
    if not varying:
        return as_expression(entries.item())
    table = varying[0].value
    return lookup(varying[0].operands[0], entries, table.first, table.row_names)


def lookup(index: Expression, entries: ArrayLike, first: int = 0, row_names: Sequence[str] = ()) -> Expression:
    """Return the entry at `index`, where the first entry is at `first`. All lookups of one index must span the same."""
    table = np.asarray(entries)
    if index.is_constant:
        return as_expression(table[index.value - first])
    if (table == table[0]).all():
        return as_expression(table[0])
    if index.operation == "lookup" and not index.label:
        inner = index.value
        return lookup(index.operands[0], table[inner.entries - first], inner.first, inner.row_names)
    return Expression("lookup", (index,), Table(table, first, row_names))


def count_passed(number: Expression, edges: Iterable[float], inclusive: bool = True) -> Expression:
    """Return how many of the increasing `edges` a number is above or, if `inclusive`, is at or above."""
    values = tuple(float(edge) for edge in edges)
    if number.is_constant or not values:
        side: Any = "right" if inclusive else "left"
        return as_expression(int(np.searchsorted(values, number.value, side)) if values else 0)
    return Expression("count", (number,), Edges(values, inclusive))


def total(terms: Iterable[Operand]) -> Expression:
    """Return a sum, in which the constants are added up, and so are the lookups of each index."""
    groups: dict[object, list[Expression]] = {}
    for place, operand in enumerate(terms):
        term = as_expression(operand)
        if term.is_constant:
            groups.setdefault("constants", []).append(term)
        else:
            groups.setdefault(term.operands[0] if term.operation == "lookup" else place, []).append(term)
    sums = [group[0] if len(group) == 1 else apply("+", *group) for group in groups.values()]
    sums = [term for term in sums if not _is_number(term, 0)] or [as_expression(0.0)]
    return sums[0] if len(sums) == 1 else apply("+", *sums)


def weighted_sum(terms: Iterable[Expression], weights: Iterable[Operand]) -> Expression:
    """Return the sum of the terms, each times its weight."""
    return total(as_expression(weight) * term for term, weight in zip(terms, weights, strict=True))


def all_of(conditions: Iterable[Expression]) -> Expression:
    """Return the condition that all of these hold."""
    return _connect("and", conditions, neutral=True)


def any_of(conditions: Iterable[Expression]) -> Expression:
    """Return the condition that at least one of these holds."""
    return _connect("or", conditions, neutral=False)


def is_among(number: Expression, values: Iterable[float]) -> Expression:
    """Return the condition that a number is one of a few values."""
    return any_of(number.equals(value) for value in values)


def is_word(text: Expression, words: Iterable[str]) -> Expression:
    """Return the condition that a text is one of some lower-case words, ignoring case and outer spaces."""
    ordered = tuple(sorted(words))
    return apply("word", text, value=ordered) if ordered else NEVER


def choose(cases: Iterable[tuple[Expression, Operand]], otherwise: Operand) -> Expression:
    """Return the result of the first case whose condition holds."""
    operands: list[Operand] = []
    for condition, result in cases:
        if not condition.is_constant:
            operands += [condition, result]
        elif condition.value:
            otherwise = result
            break
    return apply("choose", *operands, otherwise) if operands else as_expression(otherwise)


def steps_of(results: Iterable[Expression], repeats_operands: Iterable[str] = ()) -> list[Expression]:
    """Return the expressions that are worth a step of their own, each after the steps that it uses.

    They are those with a label, and the numbers and texts that are used more than once. `repeats_operands` names the
    operations that a writer spells by repeating their operands.
    """
    repeating = set(repeats_operands)
    uses: Counter[Expression] = Counter()
    ordered = []

    def visit(expression: Expression, weight: int) -> None:
        """Count some uses of an expression, and list it after its operands if it is new."""
        is_new = expression not in uses
        uses[expression] += weight
        if is_new:
            for operand in expression.operands:
                visit(operand, 2 if expression.operation in repeating else 1)
            ordered.append(expression)

    for result in results:
        visit(result, 1)
    return [part for part in ordered if part.label or (uses[part] > 1 and part.operands and not is_condition(part))]


def name_of(step: Expression) -> str:
    """Return a step's label or, if it has none, words made from that of the first step which it uses."""
    if step.label:
        return step.label
    pending = list(step.operands)
    for part in pending:
        if part.label:
            return f"{part.label.removesuffix(' value')} {'step' if step.operation == 'count' else 'working'}"
        pending += part.operands
    return "working"


def is_condition(expression: Expression) -> bool:
    """Return whether an expression is true or false, which not every format can keep as a step."""
    if expression.operation == "lookup":
        return bool(expression.value.entries.dtype == bool)
    return expression.operation in CONDITIONS


def _connect(operation: str, conditions: Iterable[Expression], neutral: bool) -> Expression:
    """Join conditions by "and" or "or", without the constants that equal `neutral`."""
    operands: list[Expression] = []
    for condition in conditions:
        if condition.operation == operation:
            operands += condition.operands
        elif not condition.is_constant:
            operands.append(condition)
        elif condition.value != neutral:
            return condition
    if len(operands) < 2:
        return operands[0] if operands else as_expression(neutral)
    return apply(operation, *operands)


def _is_number(operand: Operand, number: float) -> bool:
    """Return whether an operand is this constant."""
    expression = as_expression(operand)
    return expression.is_constant and expression.value == number
