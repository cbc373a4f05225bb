"""The sheet that holds a rule's own numbers and names, in small tables one below another."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from openpyxl.utils import get_column_letter

from csviz.export.expressions.nodes import Expression, name_of
from csviz.export.workbook.formulas import WORD_SEPARATOR
from csviz.export.workbook.text import BOLD, LEFT, put_text


class RuleSheet:
    """Writes each table when a formula first asks for it. The lookups of one index share a table."""

    def __init__(self, worksheet: Any) -> None:
        self._sheet = worksheet
        self._next_row = 1
        self._references: dict[object, Any] = {}
        self._tables_by_index: dict[Expression, tuple[int, int]] = {}  # the heading's row, and the next free column
        for column in range(1, 12):
            worksheet.column_dimensions[get_column_letter(column)].width = 34 if column == 1 else 24

    def add_columns(self, names: Sequence[str], headings: str) -> None:
        """List the columns that the model reads, each with its place in the range of pasted `headings`, or 0."""
        top = self._start_table(["Column", "Its place among the pasted columns"], names)
        for row, name in enumerate(names, start=top + 1):
            places = f"COLUMN({headings})-MIN(COLUMN({headings}))+1"
            self._sheet.cell(
                row, 2, f"=SUMPRODUCT(MAX(EXACT(TRIM({headings}),TRIM(A{row}))*({places})))"
            ).alignment = LEFT
            self._references["column", name] = self._range(2, row, 1)
        self._references["columns"] = self._range(2, top + 1, len(names))

    def positions(self) -> str:
        """Return the range of every column's place among the pasted ones."""
        return str(self._references["columns"])

    def position_of(self, column: str) -> str:
        """Return the cell that finds a column among the pasted ones."""
        return str(self._references["column", column])

    def entries_of(self, lookup: Expression) -> str:
        """Return the range of a lookup's entries."""
        if lookup not in self._references:
            index = lookup.operands[0]
            table = lookup.value
            if index not in self._tables_by_index:
                row_names = table.row_names or range(table.first, table.first + len(table.entries))
                self._tables_by_index[index] = (self._start_table([name_of(index)], row_names), 2)
            top, column = self._tables_by_index[index]
            self._tables_by_index[index] = (top, column + 1)
            self._references[lookup] = self._fill(top, column, lookup.label or "gives", table.entries.tolist())
        return str(self._references[lookup])

    def edges_of(self, count: Expression) -> str:
        """Return the range of the edges that a number is counted against."""
        if count not in self._references:
            edges = count.value
            top = self._start_table([name_of(count)], range(1, len(edges.values) + 1))
            self._references[count] = self._fill(
                top, 2, "starts at" if edges.inclusive else "starts above", edges.values
            )
        return str(self._references[count])

    def spellings_of(self, label: str, numbers: Mapping[str, int]) -> tuple[str, str]:
        """Return the range of some texts, and that of the numbers which they stand for."""
        key = ("spellings", id(numbers))
        if key not in self._references:
            top = self._start_table(["Written as"], list(numbers))
            self._references[key] = (self._range(1, top + 1, len(numbers)), self._fill(top, 2, label, numbers.values()))
        texts, values = self._references[key]
        return texts, values

    def words_of(self, words: tuple[str, ...]) -> str:
        """Return the cell that holds some words between separators."""
        if words not in self._references:
            top = self._start_table(["Words that mean a blank"], [WORD_SEPARATOR.join(["", *words, ""])])
            self._references[words] = self._range(1, top + 1, 1)
        return str(self._references[words])

    def _start_table(self, headings: Sequence[str], row_names: Sequence[Any]) -> int:
        """Write a new table's first column and any further headings, and return the row of the headings."""
        top = self._next_row
        self._fill(top, 1, headings[0], row_names)
        for column, heading in enumerate(headings[1:], start=2):
            self._fill(top, column, heading, [])
        self._next_row = top + len(row_names) + 2
        return top

    def _fill(self, top: int, column: int, heading: str, values: Iterable[Any]) -> str:
        """Write a heading with values below it, and return the range of the values."""
        put_text(self._sheet.cell(top, column), heading).font = BOLD
        entries = list(values)
        for row, value in enumerate(entries, start=top + 1):
            cell = self._sheet.cell(row, column)
            cell.alignment = LEFT
            if isinstance(value, str):
                put_text(cell, value)
            else:
                cell.value = value
        return self._range(column, top + 1, len(entries))

    def _range(self, column: int, first_row: int, n_rows: int) -> str:
        """Return the absolute reference to some cells in one column."""
        letter = get_column_letter(column)
        end = f":${letter}${first_row + n_rows - 1}" if n_rows > 1 else ""
        return f"{self._sheet.title}!${letter}${first_row}{end}"
