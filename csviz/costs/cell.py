"""One cost: a number or a range, which may multiply a column or a formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from csviz.common.max_sizes import MAX_COST
from csviz.common.records import require
from csviz.common.text import exact_number, format_number
from csviz.runtime.formula import Formula


@dataclass(frozen=True)
class Cell:
    """`factor` alone, or `factor` times each row's value of `column` or of `formula`."""

    factor: float
    column: str | None = None
    formula: Formula | None = None
    ends: tuple[float, float] | None = None  # where the factor is known only to lie in a range; it is then the midpoint

    def check(self) -> None:
        require(self.column is None or self.formula is None, "a cost has both a column and a formula.")
        if self.ends:
            low, high = self.ends
            require(-MAX_COST <= low < high <= MAX_COST and self == self.between(low, high), "a range is not one.")

    def __str__(self) -> str:
        """Exact, and readable by `readers.costs.cells.parse_cell`."""
        return self._spelt(exact_number, "*")

    def __neg__(self) -> Cell:
        return self.between(-self.ends[1], -self.ends[0]) if self.ends else self.with_factor(0.0 - self.factor)

    @property
    def brief(self) -> str:
        return self._spelt(lambda value: format_number(value, 4), "×")

    @property
    def columns(self) -> tuple[str, ...]:
        return self.formula.columns if self.formula else () if self.column is None else (self.column,)

    @property
    def by_row(self) -> bool:
        return self.column is not None or self.formula is not None

    @property
    def multiplied(self) -> str:
        """What the factor multiplies, to be read. Empty where that is nothing."""
        return f"({self.with_factor(1).brief})" if self.formula else self.column or ""

    def with_factor(self, factor: float) -> Cell:
        """One known number in place of its number or its range."""
        return replace(self, factor=factor, ends=None)

    def between(self, low: float, high: float) -> Cell:
        return replace(self, factor=(low + high) / 2 + 0.0, ends=(low + 0.0, high + 0.0) if low < high else None)

    def moved_to(self, factor: float) -> Cell:
        """As a drag leaves it. A range keeps its proportions, or its width if it spans zero."""
        if not self.ends:
            return self.with_factor(factor)
        spans_zero = self.ends[0] < 0 < self.ends[1]
        ends = (end + factor - self.factor if spans_zero else end / self.factor * factor for end in self.ends)
        return self.between(*sorted(float(f"{end:.3g}") for end in ends))

    def _spelt(self, number: Callable[[float], str], times: str) -> str:
        factor = "..".join(map(number, self.ends or [self.factor]))
        if not self.by_row:
            return factor
        if self.formula:
            operand = self.formula.format(number, times, as_operand=True)
            if not self.ends and abs(self.factor) == 1:
                return self.formula.format(number, times) if self.factor == 1 else f"-{operand}"
        elif self.ends:
            operand = Formula(((str(self.column),),)).format(number, times)
        else:
            operand = str(self.column)
            if self.factor == 1 and operand[:1].isalpha():
                return operand
        return f"({factor}) {times} {operand}" if self.ends else f"{factor} {times} {operand}"
