"""Arithmetic on a row's columns, held as a list of steps. No text is ever run."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.max_sizes import MAX_COST, MAX_FORMULA_LENGTH
from csviz.common.records import require
from csviz.common.text import exact_number

Step = float | str | tuple[str]  # a number, an operation, or a column's name in a tuple
FUNCTIONS = ("min", "max")
NEGATE = "negate"

# How tightly a piece of text holds together.
_SUM = 0
_PRODUCT = 1
_SIGNED = 2
_ATOM = 3
_BINDING = {"+": _SUM, "-": _SUM, "*": _PRODUCT, "/": _PRODUCT}


@dataclass(frozen=True)
class Formula:
    """In postfix order: `0.6 * amount - 25` is `(0.6, ("amount",), "*", 25.0, "-")`."""

    steps: tuple[Step, ...]

    def check(self) -> None:
        fits = len(self.steps) <= MAX_FORMULA_LENGTH and is_well_formed(self.steps) and self.columns
        require(fits, "a formula is too long, or its steps do not fit together.")
        require(all(abs(step) <= MAX_COST for step in self.steps if isinstance(step, float)), "a number is too large.")

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(step[0] for step in self.steps if isinstance(step, tuple)))

    def __str__(self) -> str:
        return self.spelt(exact_number, "*")

    def spelt(self, number: Callable[[float], str], times: str, as_operand: bool = False) -> str:
        """With no more brackets than it needs, alone or to the right of a multiplication sign."""

        def held(piece: tuple[str, int], least: int) -> str:
            return piece[0] if piece[1] >= least else f"({piece[0]})"

        pieces: list[tuple[str, int]] = []
        last_steps: list[Step] = []  # of each piece
        for step in self.steps:
            if isinstance(step, tuple):
                piece = _quoted(step[0]), _ATOM
            elif not isinstance(step, str):
                piece = number(step), _SIGNED if step < 0 else _ATOM
            elif step == NEGATE:
                piece = f"-{held(pieces.pop(), _ATOM)}", _SIGNED
            elif step in FUNCTIONS:
                right, left = pieces.pop()[0], pieces.pop()[0]
                opening = left[:-1] if last_steps[len(pieces)] == step else f"{step}({left}"
                piece = f"{opening}, {right})", _ATOM
            else:
                binding = _BINDING[step]
                right, left = held(pieces.pop(), binding + 1), held(pieces.pop(), binding)
                piece = f"{left} {times if step == '*' else step} {right}", binding
            last_steps[len(pieces) :] = [step]
            pieces.append(piece)
        return held(pieces[0], _SIGNED if as_operand else _SUM)

    def values(self, columns: Mapping[str, Floats | float]) -> Floats:
        """NaN where there is no usable answer."""
        found = evaluate_postfix(self.steps, columns)
        return np.where(np.abs(found) <= MAX_COST, found, np.nan)

    def first_fault(self, columns: Mapping[str, Floats]) -> tuple[int, str] | None:
        """The position of the first row that it has no value for, and why."""
        faulty = np.flatnonzero(np.isnan(self.values(columns)))
        if not len(faulty):
            return None
        row = {name: columns[name][faulty[0]] for name in self.columns}
        if absent := [name for name, value in row.items() if not np.isfinite(value)]:
            return int(faulty[0]), f"{absent[0]!r} is missing"
        divides = "/" in self.steps and np.isnan(evaluate_postfix(self.steps, row))
        return int(faulty[0]), "it divides by zero" if divides else f"it is beyond {MAX_COST:g} in size"


def evaluate_postfix(steps: Sequence[Any], columns: Mapping[str, Any]) -> Floats:
    """A formula's value. Each step is a number, a [column], or an operation on the values before it."""
    operations: dict[str, Any] = {
        "+": np.add,
        "-": np.subtract,
        "*": np.multiply,
        "/": lambda above, below: above / np.where(below == 0, np.nan, below),
        "min": np.minimum,
        "max": np.maximum,
    }
    values: list[Any] = []
    with np.errstate(all="ignore"):
        for step in steps:
            if step == NEGATE:
                values.append(-values.pop())
            elif isinstance(step, str):
                values[-2:] = [operations[step](*values[-2:])]
            else:
                values.append(columns[step[0]] if isinstance(step, tuple | list) else step)
    return np.asarray(values[0], dtype=float)


def is_well_formed(steps: Sequence[object]) -> bool:
    """Whether the steps leave just one value, and no operation lacks its values."""
    waiting = 0
    for step in steps:
        if not isinstance(step, str):
            waiting += 1
        elif step in _BINDING or step in FUNCTIONS:
            waiting -= 1
        elif step != NEGATE:
            return False
        if waiting < 1:
            return False
    return waiting == 1


def _quoted(name: str) -> str:
    is_plain = name.isidentifier() and name.lower() not in FUNCTIONS
    return name if is_plain else f"[{name.replace(']', ']]')}]"
