"""Arithmetic on a row's columns, held as a list of steps in postfix order. No text is ever run as code."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from csviz.runtime.arrays import Floats
from csviz.runtime.checks import MAX_COST, MAX_FORMULA_LENGTH, require
from csviz.runtime.text import exact_number

Step = float | str | tuple[str]  # a number, an operation, or a column's name in a tuple
FUNCTIONS = ("min", "max")
NEGATE = "negate"

# Precedences, from the loosest binding to the tightest.
_SUM = 0
_PRODUCT = 1
_SIGNED = 2
_ATOM = 3
_OPERATOR_PRECEDENCE = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


class _Expression(NamedTuple):
    """The text of a part of a formula, with its outermost step and that step's precedence."""

    text: str
    precedence: int
    outermost_step: Step

    def as_operand(self, min_precedence: int) -> str:
        """Return the text, in brackets if it binds more loosely than `min_precedence`."""
        return self.text if self.precedence >= min_precedence else f"({self.text})"


@dataclass(frozen=True)
class Formula:
    """An arithmetic expression over a row's columns.

    `steps` is in postfix order, so `0.6 * amount - 25` is `(0.6, ("amount",), "*", 25.0, "-")`.
    """

    steps: tuple[Step, ...]

    def check(self) -> None:
        """Raise `InputError` if the steps, as read from a file, are not a formula that uses a column."""
        is_valid = len(self.steps) <= MAX_FORMULA_LENGTH and is_well_formed(self.steps) and len(self.columns) > 0
        require(is_valid, "a formula is too long, or its steps do not fit together.")
        numbers = [step for step in self.steps if isinstance(step, float)]
        require(all(abs(number) <= MAX_COST for number in numbers), "a number is too large.")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the formula uses, in order of first use."""
        return tuple(dict.fromkeys(step[0] for step in self.steps if isinstance(step, tuple)))

    def __str__(self) -> str:
        return self._text

    @cached_property
    def _text(self) -> str:
        """The exact text, which is often asked for because it is the formula's key among the training means."""
        return self.format(exact_number, "*")

    def format(self, format_number: Callable[[float], str], times_sign: str, as_operand: bool = False) -> str:
        """Return the formula in infix notation, with no more brackets than it needs.

        With `as_operand`, the text can stand to the right of a multiplication sign.
        """
        stack: list[_Expression] = []
        for step in self.steps:
            if isinstance(step, tuple):
                text = _quote_column(step[0])
                precedence = _ATOM
            elif not isinstance(step, str):
                text = format_number(step)
                precedence = _SIGNED if step < 0 else _ATOM
            elif step == NEGATE:
                text = f"-{stack.pop().as_operand(_ATOM)}"
                precedence = _SIGNED
            elif step in FUNCTIONS:
                right = stack.pop()
                left = stack.pop()
                # min(min(a, b), c) is written as min(a, b, c).
                opening = left.text[:-1] if left.outermost_step == step else f"{step}({left.text}"
                text = f"{opening}, {right.text})"
                precedence = _ATOM
            else:
                right = stack.pop()
                left = stack.pop()
                precedence = _OPERATOR_PRECEDENCE[step]
                sign = times_sign if step == "*" else step
                text = f"{left.as_operand(precedence)} {sign} {right.as_operand(precedence + 1)}"
            stack.append(_Expression(text, precedence, step))
        return stack[0].as_operand(_SIGNED if as_operand else _SUM)

    def values(self, columns: Mapping[str, Floats | float]) -> Floats:
        """Return the formula's value in each row, or NaN where it is undefined or too large to be a cost."""
        values = evaluate_postfix(self.steps, columns)
        return np.where(np.abs(values) <= MAX_COST, values, np.nan)

    def first_fault(self, columns: Mapping[str, Floats]) -> tuple[int, str] | None:
        """Return the index of the first row that has no value and the reason, or None if every row has one."""
        faulty_rows = np.flatnonzero(np.isnan(self.values(columns)))
        if not len(faulty_rows):
            return None
        index = int(faulty_rows[0])
        row = {name: columns[name][index] for name in self.columns}
        for name, value in row.items():
            if not np.isfinite(value):
                return index, f"{name!r} is missing"
        if "/" in self.steps and np.isnan(evaluate_postfix(self.steps, row)):
            return index, "it divides by zero"
        return index, f"it is beyond {MAX_COST:g} in size"


def evaluate_postfix(steps: Sequence[Any], columns: Mapping[str, Any]) -> Floats:
    """Return a formula's value. Each step is a number, a [column], or an operation on the values before it.

    Division by zero gives NaN.
    """
    operations: dict[str, Any] = {
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": lambda numerator, denominator: numerator / np.where(denominator == 0, np.nan, denominator),
        "min": np.minimum,
        "max": np.maximum,
    }
    stack: list[Any] = []
    with np.errstate(all="ignore"):
        for step in steps:
            if step == NEGATE:
                stack.append(-stack.pop())
            elif isinstance(step, str):
                right = stack.pop()
                left = stack.pop()
                stack.append(operations[step](left, right))
            elif isinstance(step, tuple | list):
                stack.append(columns[step[0]])
            else:
                stack.append(step)
    return np.asarray(stack[0], dtype=float)


def is_well_formed(steps: Sequence[object]) -> bool:
    """Return whether every operation is known and has its operands, and the steps leave exactly one value."""
    stack_depth = 0
    for step in steps:
        if not isinstance(step, str):
            stack_depth += 1
        elif step in _OPERATOR_PRECEDENCE or step in FUNCTIONS:
            stack_depth -= 1
        elif step != NEGATE:
            return False
        if stack_depth < 1:
            return False
    return stack_depth == 1


def _quote_column(name: str) -> str:
    """Return a column's name as a formula writes it: in square brackets unless it is a plain identifier."""
    if name.isidentifier() and name.lower() not in FUNCTIONS:
        return name
    escaped = name.replace("]", "]]")
    return f"[{escaped}]"
