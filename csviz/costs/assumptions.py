"""Named quantities that cost formulas share, such as `margin` in `margin * amount`, and putting in their values."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import product
from typing import Any, NamedTuple

from csviz.common.cache import cached
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ASSUMPTIONS, MAX_COST, MAX_RANGED_ASSUMPTIONS, MAX_RANGES_WITH_ASSUMPTIONS
from csviz.common.records import require
from csviz.common.text import exact_number, format_number, joined, listed, round_up, shortened
from csviz.costs.cell import Cell
from csviz.runtime.formula import FUNCTIONS, NEGATE, Formula, Step, evaluate_postfix

MAX_NAME_LENGTH = 40


@dataclass(frozen=True)
class Assumption:
    """A named quantity that has one value for every row, and that any cost formula may use.

    Attributes
    ----------
    name : str
        The word that stands for it in formulas.
    value : float
        Its value, or the midpoint of its range.
    ends : tuple of float, or None
        The low and high ends, where it is known only to lie in a range.
    is_percentage : bool
        Whether it is written as 8% rather than as 0.08.
    meaning : str
        What it stands for, in a few words.
    """

    name: str
    value: float
    ends: tuple[float, float] | None = None
    is_percentage: bool = False
    meaning: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        if not is_assumption_name(self.name):
            raise InputError(
                f"{shortened(self.name, MAX_NAME_LENGTH)!r} cannot name an assumption. Use one word of at most "
                f"{MAX_NAME_LENGTH} letters, digits and underscores, such as review_fee."
            )
        if not all(abs(number) <= MAX_COST for number in (self.value, *(self.ends or ()))):
            raise InputError(f"The assumption {self.name!r} must be finite, and at most {MAX_COST:g} in size.")

    def check(self) -> None:
        """Raise `InputError` if the fields, as read from a file, contradict each other."""
        if self.ends:
            require(self == self.between(*self.ends), "a range is not one.")

    def __str__(self) -> str:
        """Return the exact text that `--assume` takes, such as `loss=40%..70%`."""
        return f"{self.name}={self.exact}"

    @property
    def exact(self) -> str:
        """The value or the range as text that reads back to the same numbers, such as `40%..70%`."""
        return self._join_ends(_exact_percentage if self.is_percentage else exact_number, "..")

    @property
    def brief(self) -> str:
        """The value or the range as a sentence has it, such as `40% to 70%`."""
        return self._join_ends(self.format, " to ")

    def format(self, value: float, digits: int = 4) -> str:
        """Format any value of this quantity, as a percentage if it is written as one."""
        return f"{format_number(100 * value, digits)}%" if self.is_percentage else format_number(value, digits)

    @property
    def is_share(self) -> bool:
        """Whether it is a percentage of at most 100%, and so is taken to stay one."""
        return self.is_percentage and all(abs(number) <= 1 for number in self.ends or (self.value,))

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest values worth trying: from zero to a round number about twice as far out."""
        low, high = self.ends or (self.value, self.value)
        magnitude = max(abs(low), abs(high))
        reach = round_up(2 * magnitude * (1 - 1e-12))
        if self.is_share:
            reach = min(reach, 1.0)
        lowest = -reach if low < 0 else 0.0
        highest = reach if high > 0 or low >= 0 else 0.0
        return lowest, highest

    def at(self, value: float) -> Assumption:
        """Return the assumption with one known value in place of its value or its range."""
        return replace(self, value=float(value) + 0.0, ends=None)  # adding zero turns -0.0 into 0.0

    def between(self, low: float, high: float) -> Assumption:
        """Return the assumption with a range, or with one value if the two ends are equal."""
        ends = (low + 0.0, high + 0.0) if low < high else None
        return replace(self, value=(low + high) / 2 + 0.0, ends=ends)

    def moved_to(self, value: float, span: tuple[float, float]) -> Assumption:
        """Return the assumption as a drag to `value` leaves it. A range keeps its width, and stays within `span`."""
        low, high = self.ends or (self.value, self.value)
        lowest, highest = span
        shift = min(max(value - self.value, lowest - low), highest - high)
        decimals = 9 - math.floor(math.log10(highest - lowest))  # so that no rounding error is left to be shown
        return self.between(round(low + shift, decimals), round(high + shift, decimals))

    def revised(self, new: Assumption) -> Assumption:
        """Return the assumption with the value or range of `new`. It keeps its meaning, and stays a percentage.

        Raise `InputError` if a share gets a number such as 6, which was surely meant as 6%.
        """
        if self.is_share and not new.is_percentage and max(map(abs, new.ends or (new.value,))) > 1:
            as_percentage = new._join_ends(lambda number: f"{exact_number(number)}%", "..")
            raise InputError(
                f"The assumption {self.name!r} is a share, so {new.exact} would be far above 100%. "
                f"If you mean {as_percentage}, add the % sign."
            )
        is_percentage = self.is_percentage or new.is_percentage
        return replace(new, is_percentage=is_percentage, meaning=new.meaning or self.meaning)

    def to_json(self) -> dict[str, Any]:
        """Return the name and the value. A range adds its ends, and its value is their midpoint."""
        content: dict[str, Any] = {"name": self.name, "value": self.value}
        if self.ends:
            content["low"] = self.ends[0]
            content["high"] = self.ends[1]
        return content

    def _join_ends(self, format_value: Callable[[float], str], separator: str) -> str:
        """Format the value, or both ends of the range with `separator` between them."""
        return separator.join(format_value(number) for number in self.ends or (self.value,))


def is_assumption_name(name: str) -> bool:
    """Return whether a text can name an assumption: it must be a word that a formula could not read otherwise."""
    is_word = name.isidentifier() and len(name) <= MAX_NAME_LENGTH
    return is_word and name.lower() not in (*FUNCTIONS, "inf", "infinity", "nan")


def _exact_percentage(value: float) -> str:
    """Return a fraction as a percentage, by moving the point in its shortest decimal form so that nothing is lost."""
    return f"{Decimal(repr(value)).scaleb(2).normalize():f}%"


class _Term(NamedTuple):
    """A part of a formula, as a number times the rest. It is a plain number if it has no steps."""

    coefficient: float
    steps: tuple[Step, ...] = ()

    def written_out(self) -> tuple[Step, ...]:
        """Return the postfix steps of the whole product."""
        if not self.steps:
            return (self.coefficient,)
        return self.steps if self.coefficient == 1 else (self.coefficient, *self.steps, "*")


def substitute(cell: Cell, values: Mapping[str, float]) -> Cell:
    """Return a cell with these values in place of its assumptions, and with the arithmetic on numbers carried out.

    So `margin * amount` becomes the very cell that `0.08 * amount` is. Division by zero gives a factor of NaN.
    """
    return _substitute(cell, tuple(values[name] for name in cell.assumed)) if cell.assumed else cell


@cached(maxsize=512, hashable=True)  # each frame of a drag makes several sheets, in which most cells are as they were
def _substitute(cell: Cell, assumed_values: tuple[float, ...]) -> Cell:
    """Do `substitute`, given the value of each of `cell.assumed`."""
    assert cell.formula is not None
    values = dict(zip(cell.assumed, assumed_values, strict=True))
    stack: list[_Term] = []
    for step in cell.formula.steps:
        if isinstance(step, tuple):
            stack.append(_Term(values[step[0]]) if step[0] in cell.assumed else _Term(1.0, (step,)))
        elif not isinstance(step, str):
            stack.append(_Term(step))
        elif step == NEGATE:
            operand = stack.pop()
            stack.append(_Term(-operand.coefficient, operand.steps))
        else:
            right = stack.pop()
            left = stack.pop()
            stack.append(_combine(left, right, step))

    coefficient, steps = stack[0]
    factor = cell.factor * coefficient + 0.0
    if len(steps) > 1:
        plain = Cell(factor, formula=Formula(steps))
    else:
        plain = Cell(factor, next(iter(Formula(steps).columns), None))
    if cell.ends is None:
        return plain
    low, high = sorted(end * coefficient for end in cell.ends)
    return plain.between(low, high)


def _combine(left: _Term, right: _Term, operation: str) -> _Term:
    """Apply a binary operation to two terms, keeping numbers that multiply the rest in the coefficient."""
    is_on_numbers = not left.steps and not right.steps
    only_scales = operation == "*" or (operation == "/" and not right.steps)
    if not (is_on_numbers or only_scales):
        return _Term(1.0, (*left.written_out(), *right.written_out(), operation))
    coefficient = float(evaluate_postfix((left.coefficient, right.coefficient, operation), {}))
    if left.steps and right.steps:
        return _Term(coefficient, (*left.steps, *right.steps, "*"))
    return _Term(coefficient, left.steps or right.steps)


def is_linear_in(cell: Cell, name: str) -> bool:
    """Return whether a cell's cost is surely a straight line in one assumption, while all else stays fixed."""
    degrees: list[float] = []  # of each part of the formula as a polynomial, or infinity if it is none
    for step in cell.formula.steps if cell.formula else (cell.factor,):
        if not isinstance(step, str):
            degrees.append(1 if step == (name,) else 0)
        elif step != NEGATE:
            right = degrees.pop()
            left = degrees.pop()
            if step in ("+", "-"):
                degrees.append(max(left, right))
            elif step == "*" or (step == "/" and right == 0):
                degrees.append(left + right)
            else:
                degrees.append(math.inf if left or right else 0)
    return degrees[0] <= 1


def assumptions_in_use(assumptions: Sequence[Assumption], cells: Sequence[Sequence[Cell]]) -> tuple[Assumption, ...]:
    """Return those of the assumptions that the rows of cells use. Raise `InputError` unless they give each a cost."""
    dependent_cells = [cell for row in cells for cell in row if cell.assumed]
    if not dependent_cells:
        return ()
    used_names = {name for cell in dependent_cells for name in cell.assumed}
    used = tuple(assumption for assumption in assumptions if assumption.name in used_names)
    if sorted(assumption.name for assumption in used) != sorted(used_names):
        raise InputError(f"Each of the assumptions {listed(sorted(used_names))} needs one value.")
    _check_counts(used, n_ranged_cells=sum(cell.ends is not None for row in cells for cell in row))

    values = {assumption.name: assumption.value for assumption in used}
    trials = [values]
    for assumption in used:
        trials += [{**values, assumption.name: end} for end in assumption.ends or ()]
    for trial, cell in product(trials, dict.fromkeys(dependent_cells)):
        if not abs(substitute(cell, trial).factor) <= MAX_COST:
            setting = joined([f"{name} is {format_number(trial[name])}" for name in cell.assumed])
            raise InputError(
                f"The cost {shortened(str(cell), 60)!r} has no value when {setting}: "
                f"it divides by zero, or is beyond {MAX_COST:g} in size."
            )
    return used


def _check_counts(assumptions: Sequence[Assumption], n_ranged_cells: int) -> None:
    """Raise `InputError` if there are too many assumptions, or too many ranges to try every combination of."""
    n_ranged = sum(assumption.ends is not None for assumption in assumptions)
    if len(assumptions) > MAX_ASSUMPTIONS:
        raise InputError(f"There can be at most {MAX_ASSUMPTIONS} assumptions; got {len(assumptions):,}.")
    if n_ranged > MAX_RANGED_ASSUMPTIONS:
        raise InputError(f"At most {MAX_RANGED_ASSUMPTIONS} assumptions can be ranges; got {n_ranged}.")
    if n_ranged and n_ranged + n_ranged_cells > MAX_RANGES_WITH_ASSUMPTIONS:
        raise InputError(
            f"Once an assumption is a range, there can be at most {MAX_RANGES_WITH_ASSUMPTIONS} ranges in all; "
            f"got {n_ranged + n_ranged_cells}."
        )
