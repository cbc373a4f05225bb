"""Finding a row whose cells have slid into the wrong columns, where the number of its cells does not show it.

A stray separator goes unnoticed if the row's last cell is empty, or if the table has an empty column at its right, as
when every line ends in a separator. An absent cell looks like a row that merely ends early. Such a row is told by its
values: they fit the columns better once a cell is taken out or put in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from csviz.runtime.reading.cells import is_missing, is_total, name_key, parse_number

_FEW_VALUES = 20
_SAMPLE_CELLS = 10_000


@dataclass(frozen=True)
class _ColumnValues:
    """What a column's cells are usually like."""

    names: frozenset[str] = frozenset()  # all its values, if it repeats a few
    span: tuple[float, float] | None = None  # a generous range, if it holds numbers
    is_text: bool = False

    @classmethod
    def of(cls, cells: Sequence[str]) -> "_ColumnValues":
        filled = [cell for cell in cells if not is_missing(cell)]
        numbers = [number for number in map(_number, filled) if number is not None]
        if len(numbers) > 0.8 * len(filled):
            width = max(numbers) - min(numbers)
            return cls(span=(min(numbers) - width, max(numbers) + width))
        names = frozenset(map(name_key, filled))
        if len(names) <= min(_FEW_VALUES, len(filled) / 2):
            return cls(names)
        return cls(is_text=not numbers)

    def holds(self, cell: str) -> bool:
        """Return whether `cell` is recognisably one of this column's values."""
        return bool(self.names or self.span) and not is_missing(cell) and self.fits(cell)

    def fits(self, cell: str) -> bool:
        """Return whether `cell` could be in this column."""
        if is_missing(cell):
            return True
        if self.names:
            return name_key(cell) in self.names
        number = _number(cell)
        if self.span:
            return number is not None and self.span[0] <= number <= self.span[1]
        return number is None or not self.is_text


@dataclass(frozen=True)
class ShiftCheck:
    """Judges rows against the first rows of their table."""

    rows: Sequence[list[str]]  # each has a cell for every column, and none beyond
    n_columns: int  # without the unnamed and mostly empty ones at the right
    spare_is_unused: bool  # those have no name in a header, and hardly any row fills them

    @classmethod
    def of(cls, header: list[str], rows: Sequence[list[str]]) -> "ShiftCheck":
        """`header` is all empty if the table has none."""
        width = len(header)
        rows = [cells for cells in rows if len(cells) <= width]
        n_columns = width
        while n_columns > 1 and not header[n_columns - 1].strip():
            if 2 * sum(bool("".join(cells[n_columns - 1 : n_columns]).strip()) for cells in rows) >= len(rows):
                break
            n_columns -= 1
        regular = [cells for cells in rows if not "".join(cells[n_columns:]).strip()]
        is_rare = len(rows) - len(regular) <= max(1, 0.05 * len(rows))
        whole = [cells for cells in regular if len(cells) >= n_columns]
        return cls(whole[: max(30, _SAMPLE_CELLS // width)], n_columns, any(header) and is_rare)

    @cached_property
    def _columns(self) -> list[_ColumnValues]:
        return [_ColumnValues.of([cells[at] for cells in self.rows]) for at in range(self.n_columns)]

    def has_extra_cell(self, cells: list[str]) -> bool:
        """Return whether a row that runs past the last column does so because its cells have moved to the right."""
        last_filled = max((at for at, cell in enumerate(cells) if cell.strip()), default=0)
        n_extra = max(1, last_filled + 1 - self.n_columns)
        as_written = self._misfits(cells)
        if last_filled >= self.n_columns and self.spare_is_unused:
            last_column = self._columns[-1]
            # Anything else out there is a remark in the margin.
            if last_column.holds(cells[last_filled]):
                return True
        if not any(as_written):
            return False
        moved_back = self._misfits(cells[n_extra:])
        # The stray separator may be anywhere: the cells before it stay, and the rest move back.
        fewest = min(sum(as_written[:at]) + sum(moved_back[at:]) for at in range(self.n_columns))
        if fewest == 0:
            return self._moves_a_value(cells[n_extra:], as_written)
        return fewest < sum(as_written) - 1

    def lacks_a_cell(self, cells: list[str]) -> bool:
        """Return whether a short row lacks a cell from its middle, so that the later ones have moved to the left."""
        if len(cells) != self.n_columns - 1 or len(cells) < 2 or any(is_total(cell.strip()) for cell in cells):
            return False
        as_written = self._misfits(cells)
        if not any(as_written):
            return False
        moved_on = ["", *cells]
        later_misfits = self._misfits(moved_on)[as_written.index(True) + 1 :]
        return not any(later_misfits) and self._moves_a_value(moved_on, as_written)

    def _moves_a_value(self, moved: list[str], misfits: list[bool]) -> bool:
        """Return whether the move gives a value to a column from the first misfit on, and does not just empty them."""
        first = misfits.index(True)
        pairs = zip(self._columns[first:], moved[first:], strict=False)
        return any(column.holds(cell) for column, cell in pairs)

    def _misfits(self, cells: list[str]) -> list[bool]:
        return [not column.fits(cell) for column, cell in zip(self._columns, cells, strict=False)]


def _number(cell: str) -> float | None:
    number = parse_number(cell)
    return parse_number(cell, ",") if number is None else number
