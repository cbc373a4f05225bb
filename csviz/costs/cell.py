"""One cell of a cost table: a number or a range, which may multiply a column or a formula."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from csviz.common.max_sizes import MAX_COST
from csviz.common.records import require
from csviz.common.text import exact_number, format_number
from csviz.runtime.formula import Formula


@dataclass(frozen=True)
class Cell:
    """A cost that is `factor` alone, or `factor` times each row's value of `column` or of `formula`.

    Where the factor is known only to lie in a range, `ends` holds its low and high ends, and `factor` its midpoint.
    The formula's names are columns, except those in `assumed`, which are assumptions of the sheet that holds the cell.
    """

    factor: float
    column: str | None = None
    formula: Formula | None = None
    ends: tuple[float, float] | None = None
    assumed: tuple[str, ...] = ()

    def check(self) -> None:
        """Raise `InputError` if the fields, as read from a file, contradict each other."""
        require(self.column is None or self.formula is None, "a cost has both a column and a formula.")
        names = self.formula.columns if self.formula else ()
        require(set(self.assumed) <= set(names), "a cost has an assumption that its formula does not use.")
        if self.ends:
            low, high = self.ends
            require(-MAX_COST <= low < high <= MAX_COST and self == self.between(low, high), "a range is not one.")

    def __str__(self) -> str:
        """Return the exact text, which the readers' `parse_cell` reads back."""
        return self._format(exact_number, "*")

    def __neg__(self) -> Cell:
        if self.ends:
            low, high = self.ends
            return self.between(-high, -low)
        return self.with_factor(0.0 - self.factor)  # never -0.0

    @property
    def brief(self) -> str:
        """The text to display, with numbers rounded to four significant figures."""
        return self._format(lambda value: format_number(value, 4), "×")

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the data columns that the cost depends on."""
        if self.formula:
            return tuple(name for name in self.formula.columns if name not in self.assumed)
        return () if self.column is None else (self.column,)

    @property
    def by_row(self) -> bool:
        """Whether the cost differs from row to row."""
        return bool(self.columns)

    @property
    def is_multiple(self) -> bool:
        """Whether the factor multiplies a column or a formula, and so is not itself the cost."""
        return self.column is not None or self.formula is not None

    @property
    def multiplied(self) -> str:
        """The text of the column or formula that the factor multiplies, or an empty text if there is none."""
        if self.formula:
            return f"({self.with_factor(1).brief})"
        return "" if self.column is None else self.column

    def with_factor(self, factor: float) -> Cell:
        """Return the cell with one known number in place of its number or its range."""
        return replace(self, factor=factor, ends=None)

    def between(self, low: float, high: float) -> Cell:
        """Return the cell with a range as its factor, or with one number if the two ends are equal."""
        # Adding zero turns -0.0 into 0.0.
        ends = (low + 0.0, high + 0.0) if low < high else None
        return replace(self, factor=(low + high) / 2 + 0.0, ends=ends)

    def moved_to(self, factor: float) -> Cell:
        """Return the cell as a drag to `factor` leaves it. A range keeps its ratio, or its width if it spans zero."""
        if not self.ends:
            return self.with_factor(factor)
        if self.ends[0] < 0 < self.ends[1]:
            ends = [end + factor - self.factor for end in self.ends]
        else:
            ends = [end / self.factor * factor for end in self.ends]
        low, high = sorted(float(f"{end:.3g}") for end in ends)
        return self.between(low, high)

    def _format(self, format_value: Callable[[float], str], times_sign: str) -> str:
        """Return the cell as text, leaving out a factor of 1 where the rest still reads back as the same cell."""
        if self.ends:
            low, high = self.ends
            range_text = f"{format_value(low)}..{format_value(high)}"
            if not self.is_multiple:
                return range_text
            formula = self.formula if self.formula else Formula(((str(self.column),),))
            return f"({range_text}) {times_sign} {formula.format(format_value, times_sign, as_operand=True)}"

        factor_text = format_value(self.factor)
        if self.formula:
            if self.factor == 1:
                return self.formula.format(format_value, times_sign)
            operand = self.formula.format(format_value, times_sign, as_operand=True)
            return f"-{operand}" if self.factor == -1 else f"{factor_text} {times_sign} {operand}"
        if self.column is None:
            return factor_text
        if self.factor == 1 and self.column[:1].isalpha():
            return self.column
        return f"{factor_text} {times_sign} {self.column}"
