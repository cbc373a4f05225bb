"""Guessing a table's layout from its first rows, in text and in spreadsheets alike.

The layout is where the header and the data start among titles, comments and blank rows. This module also guesses which
decimal mark the table uses, and which of its columns hold plain numbers.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import filterfalse, pairwise

from csviz.common.errors import InputError
from csviz.common.progress import checkpoint
from csviz.common.text import counted, shortened
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.shifted_rows import ShiftCheck
from csviz.readers.formats.table import Row, check_width
from csviz.runtime.reading.cells import decimal_mark, is_missing, is_number, name_key, parse_number

_COMMENT_MARKS = ("#", "%", "//", ";;")
# A drawn line, a Markdown code fence, or an end-of-file mark.
_DECORATION = re.compile(r"(?=.{0,20}(---|===))[-=:+| ]++|```\w*|\x1a|\x00+")
_UNIT_OR_EMPTY = re.compile(r"([(\[].*[)\]])?")
_MAX_SEARCHED_ROWS = 100
_MAX_SEARCHED_COLUMNS = 100

_AMBIGUOUS_NUMBER = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")  # such as 1,250
# Those who put the currency first group digits with commas, and those who put it last with points.
_GROUPED_MONEY = re.compile(r"[$€£¥₹]\d+,\d|\.\d+\s?€")
# No plus signs, leading zeros or very long whole numbers: in a label or an id, their spelling matters.
_PLAIN_NUMBER = {
    mark: re.compile(rf" *-?(0|[1-9]\d{{0,14}}|(?=[{mark}]\d))([{mark}]\d*)?([eE][-+]?\d+)? *", re.ASCII)
    for mark in ".,"
}


@dataclass(frozen=True)
class Layout:
    """A table's header, and the line on which its data starts."""

    header: list[str]
    header_line: int  # 0 if there is no header
    first_line: int
    shifts: ShiftCheck

    @classmethod
    def from_rows(cls, header: list[str], header_line: int, first_line: int, head: list[Row]) -> "Layout":
        """Return the layout of a table whose first rows, with any titles and header, are `head`."""
        rows = [row.cells for row in head if row.line >= first_line and not is_blank(row.cells) and row.cells != header]
        return cls(header, header_line, first_line, ShiftCheck.from_rows(header, rows))

    def select_data_rows(self, rows: Iterable[Row], notes: Notes, is_aligned: bool = True) -> Iterator[Row]:
        """Yield the rows that are data, each as wide as the header, and raise `InputError` for one that cannot be.

        `is_aligned` is false where an empty cell leaves no trace, as between spaces. A short row is then refused.
        """
        for row in rows:
            if row.line < self.first_line or self._is_spacer(row.cells):
                continue
            if row.cells == self.header and self.header_line:
                notes.tally("Left out {} repeating the header", row.line)
                continue
            first_cell = row.cells[0]
            has_full_width = len(row.cells) == len(self.header)
            if has_full_width and not first_cell.startswith("# "):
                if len(row.cells) > self.shifts.n_columns and _count_filled(row.cells[self.shifts.n_columns :]):
                    self._refuse_extra_cell(row, notes)
                yield row
            elif not first_cell.startswith(_COMMENT_MARKS) or is_missing(first_cell):
                yield self._resize(row, notes, is_aligned)
            elif has_full_width and _count_filled(row.cells) > 1:
                yield row
            else:
                notes.tally("Left out {} of comment", row.line)

    def _is_spacer(self, cells: list[str]) -> bool:
        """Return whether a row is a blank or drawn line. A full row of empty cells is neither."""
        if not is_blank(cells):
            return False
        is_row_without_values = 1 < len(cells) == len(self.header) and not _count_filled(cells)
        return not is_row_without_values

    def _resize(self, row: Row, notes: Notes, is_aligned: bool) -> Row:
        """Return a row with empty cells taken off or added at its end, if that cannot put a value in a wrong column."""
        width = len(self.header)
        if len(row.cells) > width and not _count_filled(row.cells[width:]):
            self._refuse_extra_cell(row, notes)
            return Row(row.line, row.cells[:width])
        if len(row.cells) >= width or not is_aligned:
            raise InputError(f"{notes.locate(row.line)} {self._describe_wrong_width(row.cells)}")

        if _count_filled(row.cells[self.shifts.n_columns :]):
            self._refuse_extra_cell(row, notes)
        if self.shifts.lacks_a_cell(row.cells):
            raise InputError(
                f"{notes.locate(row.line)} has a cell too few, and its values have moved into the wrong columns. "
                "Put the absent cell back, empty if it is not known."
            )
        notes.tally("Cells are absent from the end of {}, and were read as missing", row.line)
        return Row(row.line, _pad(row.cells, width))

    def _refuse_extra_cell(self, row: Row, notes: Notes) -> None:
        """Raise if a row that runs past the last named column has had its values pushed to the right."""
        if self.shifts.has_extra_cell(row.cells):
            raise InputError(
                f"{notes.locate(row.line)} has a cell too many, and its values have moved into the wrong columns. "
                f"Remove the extra cell, or put quotes round a cell that holds the separator. If column "
                f"{self.shifts.n_columns + 1} is meant, name it in the header."
            )

    def _describe_wrong_width(self, cells: list[str]) -> str:
        """Return the rest of a message that begins with the place of a row that is too long or too short."""
        width = len(self.header)
        sizes = f"has {counted(len(cells), 'cell')} where the table has {counted(width, 'column')}"
        if len(cells) < width:
            return f"{sizes}, and spaces do not show which is absent. Write ? in its place."
        return (
            f"{sizes}: {shortened(cells[width], 30)!r} is in column {width + 1}. "
            "Put quotes round any cell that holds the separator, or set the separator or the header row."
        )


def is_blank(cells: list[str]) -> bool:
    """Return whether a row holds nothing, or only a drawn line, a code fence or an end-of-file mark."""
    if cells and cells[0][:1].isalnum():
        return False
    text = "".join(cells).strip()
    return not text or _DECORATION.fullmatch(text) is not None


def find_layout(head: list[Row], header_line: int | None, notes: Notes) -> Layout:
    """Return the layout of the table that starts with `head`. `header_line` is 0 for no header, and None to guess."""
    rows = [row for row in head if not is_blank(row.cells)]
    if not rows:
        raise InputError(f"{notes.name} is empty.")
    check_width(max(len(row.cells) for row in rows), notes.name)
    if header_line:
        position = next((position for position, row in enumerate(rows) if row.line == header_line), None)
        if position is None:
            raise InputError(f"{notes.name} has no header at {notes.place} {header_line}. Choose another header row.")
        names = _column_names(rows[position], rows[position + 1 :], notes)
        return Layout.from_rows(names, header_line, header_line + 1, rows)

    finder = _HeaderFinder(rows)
    if header_line == 0:
        header = None
        start = finder.first_full_row
    else:
        header, start = finder.find_header_and_start()
    for row in rows[:start]:
        if row is not header:
            notes.tally("Left out {} of titles or comments above the data", row.line)
    first_line = rows[start].line if start < len(rows) else rows[-1].line + 1
    if header is not None:
        return Layout.from_rows(_column_names(header, rows[start:], notes), header.line, first_line, rows)
    if header_line is None:
        notes.add("There seems to be no header, so the columns are named by position.")
    return Layout.from_rows([""] * finder.width, 0, first_line, rows)


def _count_filled(cells: list[str]) -> int:
    """Return how many cells hold more than spaces."""
    return sum(bool(cell.strip()) for cell in cells)


def _pad(cells: list[str], width: int) -> list[str]:
    """Return the cells with empty ones added up to `width`."""
    return cells + [""] * (width - len(cells))


def _commonest_width(rows: list[Row]) -> int:
    """Return the commonest number of cells. A row of one cell may be prose, so it counts for a quarter."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width] * min(width, 2) ** 2, width))


def _column_names(header: Row, rows_below: list[Row], notes: Notes) -> list[str]:
    """Return the header's names without any comment mark, with one for each column of the rows below."""
    names = list(header.cells)
    width = _commonest_width(rows_below) if rows_below else len(names)
    if names[0] in _COMMENT_MARKS and len(names) == width + 1:
        del names[0]
    elif re.match(r"# (?!of\b)\S", names[0]):  # as numpy.savetxt writes it; "# of children" is a name
        names[0] = names[0][2:]

    is_one_short = len(names) == width - 1
    if not is_one_short or not any(row.cells[-1].strip() for row in rows_below if len(row.cells) == width):
        return _pad(names, width)
    if len(rows_below) > 1 and all(len(row.cells) != len(names) for row in rows_below):
        notes.add("The header is one name short, so the first column was taken to be the unnamed one.")
        return ["", *names]
    return names  # only some rows are too long, and the first of them is reported when it is read


def _is_comment(row: Row) -> bool:
    """Return whether a row starts with a comment mark, or with a caption such as `Source:`."""
    first_cell = row.cells[0]
    return first_cell.startswith(("# ", "% ", "//", ";;")) or first_cell.rstrip().endswith(":")


class _HeaderFinder:
    """Finds the header among a table's first rows, by comparing them with the later half, which is taken to be data.

    Attributes
    ----------
    width
        The number of cells in a row of data.
    first_full_row
        The position of the first row that is neither a title nor a comment.
    """

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        later_rows = [row for row in rows[len(rows) // 2 :] if not row.cells[0].startswith("# ")] or rows
        self.width = _commonest_width(later_rows)
        typical_rows = [row.cells for row in later_rows if len(row.cells) == self.width][-_MAX_SEARCHED_ROWS:]
        fills = sorted(map(_count_filled, typical_rows))
        median_fill = fills[len(fills) // 2]
        self._min_fill = max(min(2, fills[-1]), 0.6 * median_fill)
        self._numeric_columns = []
        for column in range(min(self.width, _MAX_SEARCHED_COLUMNS)):
            known = [cells[column] for cells in typical_rows if not is_missing(cells[column])]
            if sum(map(is_number, known)) > len(known) / 2:
                self._numeric_columns.append(column)
        self.first_full_row = next((position for position, row in enumerate(rows) if self._may_come_first(row)), 0)

    def find_header_and_start(self) -> tuple[Row | None, int]:
        """Return the header, or None if there is none, and the position of the first row of data."""
        candidates = self._find_text_rows_above_data()
        if candidates:
            best = max(candidates, key=self._rank_as_header)
            data_like = [position for position in candidates if position > best and self._repeats_categories(position)]
            start = min(data_like, default=candidates[-1] + 1)
            if start == best + 1 and self._is_row_of_units(self._rows[start]):
                start += 1
            return self._rows[best], start

        start = self.first_full_row
        if self._is_header_of_text_or_years(start):
            return self._rows[start], start + 1
        while start and self._is_sparse_data(start - 1):
            start -= 1
        return None, start

    def _find_text_rows_above_data(self) -> list[int]:
        """Return the positions of the full rows that have text in the numeric columns, if rows of numbers follow."""
        candidates = []
        n_data_rows = 0
        for position, row in enumerate(self._rows[:_MAX_SEARCHED_ROWS]):
            if not self._is_full(row):
                continue
            if not self._has_text_for_numbers(row):
                n_data_rows += 1
            elif not n_data_rows:
                candidates.append(position)
            elif n_data_rows <= min(5, len(self._rows) - position - 2) and self._starts_new_table(position):
                candidates = [position]  # the rows above were details, such as "Rows, 150"
                n_data_rows = 0
        if not n_data_rows:
            return []
        return [position for position in candidates if not self._is_prose(self._rows[position])]

    def _rank_as_header(self, position: int) -> tuple[bool, bool, bool, int, int]:
        """Return a sort key that puts column names above data, titles, group names and units."""
        row = self._rows[position]
        is_units = all(_UNIT_OR_EMPTY.fullmatch(cell.strip()) for cell in row.cells)
        fits_width = abs(len(row.cells) - self.width) <= 1 and not is_units
        n_names = min(len({cell.strip() for cell in row.cells} - {""}), self.width)
        blank_lines_above = row.line - position  # of equals, the first after the last blank line wins
        return not self._repeats_categories(position), fits_width, not _is_comment(row), n_names, blank_lines_above

    def _is_header_of_text_or_years(self, position: int) -> bool:
        """Return whether the first row is a header though text in numeric columns does not show it.

        That is so in a table of text, and where the names are numbers, such as years or 0, 1, 2.
        """
        row = self._rows[position]
        if self._repeats_categories(position):
            return False
        number_cells = self._number_cells(row)
        n_known = len(self._cells_in_numeric_columns(row))
        if not number_cells or n_known >= 2 * len(number_cells):
            return True

        numbers = [parse_number(cell) or 0.0 for cell in number_cells]
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if len(numbers) < _count_filled(row.cells[:_MAX_SEARCHED_COLUMNS]):
            has_new_text = bool(self._category_matches(position)) or n_known > len(numbers)
            is_series = len(numbers) >= 4 or all(cell.strip().isdigit() for cell in number_cells)
            return has_new_text and is_series and all(step > 0 for step in steps)
        last_cell = row.cells[-1]
        if len(row.cells) > _MAX_SEARCHED_COLUMNS and not is_number(last_cell):
            return all(other.cells[-1] != last_cell for other in self._rows[position + 1 :])
        return len(numbers) >= 3 and numbers[0] == 0 and steps == {1} and all(map(str.isdigit, number_cells))

    def _is_sparse_data(self, position: int) -> bool:
        """Return whether a row with few filled cells is data rather than a title."""
        row = self._rows[position]
        return len(row.cells) == self.width and (bool(self._number_cells(row)) or self._repeats_categories(position))

    def _starts_new_table(self, position: int) -> bool:
        """Return whether a row of text is set apart from the rows above it, as a header is from details."""
        row = self._rows[position]
        rows_above = self._rows[:position]
        is_set_apart = (
            row.line > rows_above[-1].line + 1
            or all(_count_filled(other.cells) < _count_filled(row.cells) for other in rows_above)
            or (bool(self._category_matches(position)) and not any(map(self._repeats_categories, range(position))))
        )
        is_new = all(row.cells != other.cells for other in rows_above)
        return is_set_apart and is_new and not self._repeats_categories(position)

    def _may_come_first(self, row: Row) -> bool:
        """Return whether a row could be the header or the first row of data."""
        return self._is_full(row) and not _is_comment(row) and not self._is_prose(row)

    def _is_full(self, row: Row) -> bool:
        """Return whether a row fills about as many cells as data does. Of two columns, the first may be unnamed."""
        if len(row.cells) == self.width == 2 and not row.cells[0].strip():
            return True
        return _count_filled(row.cells) >= self._min_fill

    def _cells_in_numeric_columns(self, row: Row) -> list[str]:
        """Return the row's cells in the numeric columns, without missing ones. A row one short lacks its first."""
        cells = ["", *row.cells] if len(row.cells) == self.width - 1 else row.cells
        in_numeric_columns = [cells[column] for column in self._numeric_columns if column < len(cells)]
        return list(filterfalse(is_missing, in_numeric_columns))

    def _number_cells(self, row: Row) -> list[str]:
        """Return the row's cells in the numeric columns that are numbers."""
        return list(filter(is_number, self._cells_in_numeric_columns(row)))

    def _has_text_for_numbers(self, row: Row) -> bool:
        """Return whether a row has mostly text where the data has numbers."""
        return self._is_prose(row) or len(self._cells_in_numeric_columns(row)) > 2 * len(self._number_cells(row))

    def _is_prose(self, row: Row) -> bool:
        """Return whether a row is a comment that cannot be the header, having too many or too few words."""
        return (_is_comment(row) or row.cells[0] in _COMMENT_MARKS) and abs(len(row.cells) - self.width) > 1

    def _is_row_of_units(self, row: Row) -> bool:
        """Return whether a row has text in numeric columns, and nothing else."""
        n_known = sum(not is_missing(cell) for cell in row.cells)
        return not self._number_cells(row) and 0 < len(self._cells_in_numeric_columns(row)) == n_known

    def _category_matches(self, position: int) -> list[bool]:
        """Return, for each column of a few repeated texts, whether this row's cell is among those below it."""
        rows_below = [row.cells for row in self._rows[position + 1 :] if len(row.cells) == self.width]
        matches = []
        for column, cell in enumerate(self._rows[position].cells[: min(self.width, _MAX_SEARCHED_COLUMNS)]):
            if column in self._numeric_columns or not cell.strip():
                continue
            categories = set(map(name_key, {cells[column] for cells in rows_below}))
            is_match = name_key(cell) in categories
            if is_match or len(categories) <= len(rows_below) / 2:
                matches.append(is_match)
        return matches

    def _repeats_categories(self, position: int) -> bool:
        """Return whether most of a row's texts recur below it, as those of data do."""
        matches = self._category_matches(position)
        return sum(matches) > len(matches) / 2


# How the numbers are written


def evident_decimal(head: list[Row]) -> str | None:
    """Return the decimal mark that most columns of these rows show, or None if all their numbers read both ways."""
    votes = Counter(decimal_mark(_cells_with_marks(cells)) for cells in _distinct_cells_by_column(head))
    if not votes[","] and not votes["."]:
        return None
    return "," if votes[","] > votes["."] else "."


def find_decimal(head: list[Row], separator: str, notes: Notes, remedy: str = "set the decimal mark") -> str:
    """Return the decimal mark of these rows. If it had to be guessed, add a note that ends with the `remedy`."""
    if mark := evident_decimal(head):
        return mark
    for cells in _distinct_cells_by_column(head):
        marked_cells = _cells_with_marks(cells)
        example = next(filter(is_number, marked_cells), "")
        ambiguous = _AMBIGUOUS_NUMBER.search(example)
        if not ambiguous or (ambiguous[1] == "." and separator == ","):
            continue
        mark = ambiguous[1]
        has_hundreds = any(re.fullmatch(r"\D*[1-9]\d\d\D*", cell) for cell in cells)
        are_round = len(marked_cells) >= 10 and all(cell.endswith("0") for cell in marked_cells)  # 38.200 is not 38.2
        is_grouped_money = _GROUPED_MONEY.search(example) is not None
        if mark == "." and separator != ";" and not (has_hundreds or are_round or is_grouped_money):
            continue
        marks_thousands = is_grouped_money or (has_hundreds if separator == ";" else mark == ",")
        meaning = "a thousands separator" if marks_thousands else "the decimal mark"
        notes.add(f"In numbers such as {example.strip()}, {mark!r} was read as {meaning}. If not, {remedy}.")
        other_mark = "," if mark == "." else "."
        return other_mark if marks_thousands else mark
    return "."


def plain_number_columns(head: list[Row], decimal: str) -> set[int]:
    """Return the positions of the columns whose cells in `head` are plain numbers, apart from missing ones."""
    positions = set()
    for position, cells in enumerate(zip(*(row.cells for row in head), strict=True)):
        checkpoint()
        distinct = set(cells)
        others = list(filterfalse(_PLAIN_NUMBER[decimal].fullmatch, distinct))
        if len(others) < len(distinct) and all(map(is_missing, others)):
            positions.add(position)
    return positions


def _distinct_cells_by_column(head: list[Row]) -> list[list[str]]:
    """Return the distinct cells of each of the first 200 columns."""
    return [list(dict.fromkeys(cells)) for cells in zip(*(row.cells[:200] for row in head), strict=True)]


def _cells_with_marks(cells: list[str]) -> list[str]:
    """Return the first 50 cells that hold a comma or a point."""
    return [cell for cell in cells if "," in cell or "." in cell][:50]
