"""Finding a row whose cells have slid into the wrong columns, where the number of its cells does not show it.

A stray separator goes unnoticed if the row's last cell is empty, or if the table has an empty column at its right, as
when every line ends in a separator. An absent cell looks like a row that merely ends early. Such a row is recognised
by its values: they fit the columns better once a cell is taken out or put in.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from csviz.runtime.reading.cells import is_missing, is_total, name_key, parse_number

_MAX_CATEGORIES = 20
_SAMPLE_CELLS = 10_000
_MIN_SAMPLE_ROWS = 30


@dataclass(frozen=True)
class _ColumnProfile:
    """What a column's cells are usually like."""

    categories: frozenset[str] = frozenset()  # the `name_key` of all its values, if it repeats a few
    bounds: tuple[float, float] | None = None  # a generous range, if it holds numbers
    is_text: bool = False  # it holds free text, and no numbers

    @classmethod
    def from_cells(cls, cells: Sequence[str]) -> "_ColumnProfile":
        """Return the profile of a column that has these cells."""
        filled = [cell for cell in cells if not is_missing(cell)]
        numbers = [number for number in map(_parse_with_either_mark, filled) if number is not None]
        if len(numbers) > 0.8 * len(filled):
            spread = max(numbers) - min(numbers)
            return cls(bounds=(min(numbers) - spread, max(numbers) + spread))
        categories = frozenset(map(name_key, filled))
        if len(categories) <= min(_MAX_CATEGORIES, len(filled) / 2):
            return cls(categories)
        return cls(is_text=not numbers)

    def recognises(self, cell: str) -> bool:
        """Return whether `cell` is clearly one of this column's values."""
        return bool(self.categories or self.bounds) and not is_missing(cell) and self.allows(cell)

    def allows(self, cell: str) -> bool:
        """Return whether `cell` could be in this column."""
        if is_missing(cell):
            return True
        if self.categories:
            return name_key(cell) in self.categories
        number = _parse_with_either_mark(cell)
        if self.bounds:
            return number is not None and self.bounds[0] <= number <= self.bounds[1]
        return number is None or not self.is_text


@dataclass(frozen=True)
class ShiftCheck:
    """Compares rows with the first rows of their table.

    Attributes
    ----------
    sample_rows
        Some first rows that have a cell for every column, and nothing beyond.
    n_columns
        The number of columns, without the spare ones: those at the right that are unnamed and mostly empty.
    spare_is_unused
        Whether the table has a header, and hardly any row fills a spare column.
    """

    sample_rows: Sequence[list[str]]
    n_columns: int
    spare_is_unused: bool

    @classmethod
    def from_rows(cls, header: list[str], rows: Sequence[list[str]]) -> "ShiftCheck":
        """Return the check for a table with these first rows. `header` is all empty if the table has none."""
        width = len(header)
        rows = [cells for cells in rows if len(cells) <= width]
        n_columns = width
        while n_columns > 1 and not header[n_columns - 1].strip():
            n_filled = sum(len(cells) >= n_columns and bool(cells[n_columns - 1].strip()) for cells in rows)
            if 2 * n_filled >= len(rows):
                break
            n_columns -= 1
        regular_rows = [cells for cells in rows if not "".join(cells[n_columns:]).strip()]
        spare_is_rare = len(rows) - len(regular_rows) <= max(1, 0.05 * len(rows))
        full_rows = [cells for cells in regular_rows if len(cells) >= n_columns]
        n_sample_rows = max(_MIN_SAMPLE_ROWS, _SAMPLE_CELLS // width)
        return cls(full_rows[:n_sample_rows], n_columns, any(header) and spare_is_rare)

    def has_extra_cell(self, cells: list[str]) -> bool:
        """Return whether a row that runs past the last column does so because its cells have moved to the right."""
        last_filled = max((position for position, cell in enumerate(cells) if cell.strip()), default=0)
        # Anything but a value of the last column, out there, is a remark in the margin.
        is_in_unused_column = last_filled >= self.n_columns and self.spare_is_unused
        if is_in_unused_column and self._profiles[-1].recognises(cells[last_filled]):
            return True
        misfits = self._find_misfits(cells)
        if not any(misfits):
            return False

        # The stray separator may be anywhere: the cells before it stay, and the rest move back.
        n_extra = max(1, last_filled + 1 - self.n_columns)
        moved_left = cells[n_extra:]
        moved_misfits = self._find_misfits(moved_left)
        min_misfits = min(sum(misfits[:cut]) + sum(moved_misfits[cut:]) for cut in range(self.n_columns))
        if min_misfits == 0:
            return self._restores_a_value(moved_left, misfits)
        return min_misfits < sum(misfits) - 1

    def lacks_a_cell(self, cells: list[str]) -> bool:
        """Return whether a short row lacks a cell from its middle, so that the later ones have moved to the left."""
        if len(cells) != self.n_columns - 1 or len(cells) < 2 or any(is_total(cell.strip()) for cell in cells):
            return False
        misfits = self._find_misfits(cells)
        if not any(misfits):
            return False
        moved_right = ["", *cells]
        later_misfits = self._find_misfits(moved_right)[misfits.index(True) + 1 :]
        return not any(later_misfits) and self._restores_a_value(moved_right, misfits)

    @cached_property
    def _profiles(self) -> list[_ColumnProfile]:
        """Return each column's profile. Most tables have no odd row, and never need them."""
        columns = ([cells[position] for cells in self.sample_rows] for position in range(self.n_columns))
        return [_ColumnProfile.from_cells(cells) for cells in columns]

    def _restores_a_value(self, moved_cells: list[str], misfits: list[bool]) -> bool:
        """Return whether the move gives a value to a column from the first misfit on, and does not just empty them."""
        first = misfits.index(True)
        pairs = zip(self._profiles[first:], moved_cells[first:], strict=False)
        return any(profile.recognises(cell) for profile, cell in pairs)

    def _find_misfits(self, cells: list[str]) -> list[bool]:
        """Return which cells could not be in their columns."""
        return [not profile.allows(cell) for profile, cell in zip(self._profiles, cells, strict=False)]


def _parse_with_either_mark(cell: str) -> float | None:
    """Return a cell as a number with a decimal point or, failing that, a decimal comma; or None."""
    number = parse_number(cell)
    return parse_number(cell, ",") if number is None else number
