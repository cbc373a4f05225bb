"""Finding the table among titles, comments and blank rows, in text and in spreadsheets alike.

Which decimal mark a table uses, and which of its columns hold plain numbers.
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

_COMMENT = ("#", "%", "//", ";;")
_RULE = re.compile(
    r"(?=.{0,20}(---|===))[-=:+| ]++|```\w*|\x1a|\x00+"
)  # drawn lines, code fences and end-of-file marks
_UNIT = re.compile(r"([(\[].*[)\]])?")
_SEARCHED_ROWS = 100
_SEARCHED_COLUMNS = 100


@dataclass(frozen=True)
class Layout:
    header: list[str]
    header_line: int  # 0 for none
    first_line: int  # of the data
    shifts: ShiftCheck

    @classmethod
    def of(cls, header: list[str], header_line: int, first_line: int, head: list[Row]) -> "Layout":
        """Return the layout of a table whose first rows, with any titles and header, are `head`."""
        rows = [row.cells for row in head if row.line >= first_line and not is_blank(row.cells) and row.cells != header]
        return cls(header, header_line, first_line, ShiftCheck.of(header, rows))

    def tidy(self, rows: Iterable[Row], notes: Notes, aligned: bool = True) -> Iterator[Row]:
        """The data rows, each as wide as the header. Cells are not `aligned` if an empty one leaves no trace."""
        width = len(self.header)
        n_columns = self.shifts.n_columns
        for row in rows:
            line, cells = row
            if line < self.first_line or (is_blank(cells) and (_filled(cells) or not 1 < len(cells) == width)):
                continue
            if cells == self.header and self.header_line:
                notes.tally("Left out {} repeating the header", line)
            elif len(cells) == width and not cells[0].startswith("# "):
                if width > n_columns and _filled(cells[n_columns:]):
                    self._refuse_extra_cell(row, notes)
                yield row
            elif cells[0].startswith(_COMMENT) and not is_missing(cells[0]):
                if len(cells) == width and _filled(cells) > 1:
                    yield row
                else:
                    notes.tally("Left out {} of comment", line)
            elif len(cells) > width and not any(cell.strip() for cell in cells[width:]):
                self._refuse_extra_cell(row, notes)
                yield Row(line, cells[:width])
            elif len(cells) < width and aligned:
                if _filled(cells[n_columns:]):
                    self._refuse_extra_cell(row, notes)
                if self.shifts.lacks_a_cell(cells):
                    raise InputError(
                        f"{notes.at(line)} has a cell too few, and its values have moved into the wrong columns. "
                        "Put the absent cell back, empty if it is not known."
                    )
                notes.tally("Cells are absent from the end of {}, and were read as missing", line)
                yield Row(line, cells + [""] * (width - len(cells)))
            else:
                raise InputError(f"{notes.at(line)} {self._misfit(cells)}")

    def _refuse_extra_cell(self, row: Row, notes: Notes) -> None:
        """Raise if a row that runs past the last named column has had its values pushed to the right."""
        if self.shifts.has_extra_cell(row.cells):
            raise InputError(
                f"{notes.at(row.line)} has a cell too many, and its values have moved into the wrong columns. Remove "
                f"the extra cell, or put quotes round a cell that holds the separator. If column "
                f"{self.shifts.n_columns + 1} is meant, name it in the header."
            )

    def _misfit(self, cells: list[str]) -> str:
        width = len(self.header)
        sizes = f"has {counted(len(cells), 'cell')} where the table has {counted(width, 'column')}"
        if len(cells) < width:
            return f"{sizes}, and spaces do not show which is absent. Write ? in its place."
        return (
            f"{sizes}: {shortened(cells[width], 30)!r} is in column {width + 1}. "
            "Put quotes round any cell that holds the separator, or set the separator or the header row."
        )


def is_blank(cells: list[str]) -> bool:
    if cells and cells[0][:1].isalnum():
        return False
    text = "".join(cells).strip()
    return not text or _RULE.fullmatch(text) is not None


def find_layout(head: list[Row], header_line: int | None, notes: Notes) -> Layout:
    """`header_line` is as in `ReadOptions`."""
    rows = [row for row in head if not is_blank(row.cells)]
    if not rows:
        raise InputError(f"{notes.name} is empty.")
    check_width(max(len(row.cells) for row in rows), notes.name)
    if header_line:
        at = next((at for at, row in enumerate(rows) if row.line == header_line), None)
        if at is None:
            raise InputError(f"{notes.name} has no header at {notes.place} {header_line}. Choose another header row.")
        return Layout.of(_names(rows[at], rows[at + 1 :], notes), header_line, header_line + 1, rows)

    body = _Body(rows)
    header, start = (None, body.first_full) if header_line == 0 else body.header_and_start()
    for row in rows[:start]:
        if row is not header:
            notes.tally("Left out {} of titles or comments above the data", row.line)
    first_line = rows[start].line if start < len(rows) else rows[-1].line + 1
    if header is not None:
        return Layout.of(_names(header, rows[start:], notes), header.line, first_line, rows)
    if header_line is None:
        notes.add("There seems to be no header, so the columns are named by position.")
    return Layout.of([""] * body.width, 0, first_line, rows)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (widths[width] * min(width, 2) ** 2, width))


def _names(header: Row, below: list[Row], notes: Notes) -> list[str]:
    names = list(header.cells)
    width = _usual_width(below) if below else len(names)
    if names[0] in _COMMENT and len(names) == width + 1:
        del names[0]
    elif re.match(r"# (?!of\b)\S", names[0]):  # as numpy.savetxt writes it
        names[0] = names[0][2:]
    if len(names) == width - 1 and any(row.cells[-1].strip() for row in below if len(row.cells) == width):
        if len(below) > 1 and all(len(row.cells) != len(names) for row in below):
            notes.add("The header is one name short, so the first column was taken to be the unnamed one.")
            return ["", *names]
        return names  # only some rows are too long, and `tidy` will name the first
    return names + [""] * (width - len(names))


class _Body:
    """What the bulk of the rows are like, against which the first few are judged."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        bulk = [row for row in rows[len(rows) // 2 :] if not row.cells[0].startswith("# ")] or rows
        self.width = _usual_width(bulk)
        typical = [row.cells for row in bulk if len(row.cells) == self.width][-_SEARCHED_ROWS:]
        fills = sorted(map(_filled, typical))
        self._least_fill = max(min(2, fills[-1]), 0.6 * fills[len(fills) // 2])
        self._numeric = []
        for position in range(min(self.width, _SEARCHED_COLUMNS)):
            known = [cells[position] for cells in typical if not is_missing(cells[position])]
            if sum(map(is_number, known)) > len(known) / 2:
                self._numeric.append(position)
        self.first_full = next((at for at, row in enumerate(rows) if self._may_come_first(row)), 0)

    def header_and_start(self) -> tuple[Row | None, int]:
        """The header, and the position of the first row of data."""
        rows, found = self._rows, []
        data_above = 0
        for at, row in enumerate(rows[:_SEARCHED_ROWS]):
            if not self._is_full(row):
                continue
            if not self._is_wordy(row):
                data_above += 1
            elif not data_above:
                found.append(at)
            elif data_above <= min(5, len(rows) - at - 2) and self._starts_afresh(at):
                found, data_above = [at], 0  # those above were details, such as "Rows, 150"
        found = [at for at in found if not self._is_prose(rows[at])]
        if found and data_above:
            # Of equals, the first after the last blank line.
            best = max(found, key=lambda at: (not self._repeats_values(at), self._naming(rows[at]), rows[at].line - at))
            data_like = [at for at in found if at > best and self._repeats_values(at)]
            start = min(data_like, default=found[-1] + 1)
            return rows[best], start + (start == best + 1 and self._gives_units(rows[start]))
        first = self.first_full
        if self._names_columns(first):
            return rows[first], first + 1
        while first and self._is_sparse_data(first - 1):
            first -= 1
        return None, first

    def _is_sparse_data(self, at: int) -> bool:
        row = self._rows[at]
        return len(row.cells) == self.width and (bool(self._numbers(row)) or self._repeats_values(at))

    def _starts_afresh(self, at: int) -> bool:
        row, above = self._rows[at], self._rows[:at]
        apart = row.line > above[-1].line + 1 or all(_filled(other.cells) < _filled(row.cells) for other in above)
        apart = apart or (bool(self._texts_recurring(at)) and not any(map(self._repeats_values, range(at))))
        return apart and not self._repeats_values(at) and all(row.cells != other.cells for other in above)

    def _may_come_first(self, row: Row) -> bool:
        return self._is_full(row) and not _is_comment(row) and not self._is_prose(row)

    def _is_full(self, row: Row) -> bool:
        return _filled(row.cells) >= self._least_fill or (
            len(row.cells) == self.width == 2 and not row.cells[0].strip()
        )

    def _known(self, row: Row) -> list[str]:
        """The row's cells in columns of numbers."""
        cells = [""] * (len(row.cells) == self.width - 1) + row.cells
        return [cells[at] for at in self._numeric if at < len(cells) and not is_missing(cells[at])]

    def _numbers(self, row: Row) -> list[str]:
        return list(filter(is_number, self._known(row)))

    def _is_wordy(self, row: Row) -> bool:
        """Whether it has words where the data has numbers."""
        return self._is_prose(row) or len(self._known(row)) > 2 * len(self._numbers(row))

    def _is_prose(self, row: Row) -> bool:
        """Whether it is a comment that cannot be the header, having too many or too few words."""
        return (_is_comment(row) or row.cells[0] in _COMMENT) and abs(len(row.cells) - self.width) > 1

    def _gives_units(self, row: Row) -> bool:
        """Whether it has words under the names of numbers, and nothing else."""
        return not self._numbers(row) and 0 < len(self._known(row)) == sum(not is_missing(c) for c in row.cells)

    def _naming(self, row: Row) -> tuple[bool, bool, int]:
        """Ranks column names above titles, group names and units."""
        units = all(_UNIT.fullmatch(cell.strip()) for cell in row.cells)
        different = len({cell.strip() for cell in row.cells} - {""})
        fits = abs(len(row.cells) - self.width) <= 1 and not units
        return fits, not _is_comment(row), min(different, self.width)

    def _texts_recurring(self, at: int) -> list[bool]:
        """For each column of a few repeated texts, whether this row's is among them."""
        below = [row.cells for row in self._rows[at + 1 :] if len(row.cells) == self.width]
        recurring = []
        for position, cell in enumerate(self._rows[at].cells[: min(self.width, _SEARCHED_COLUMNS)]):
            if position not in self._numeric and cell.strip():
                values = set(map(name_key, {cells[position] for cells in below}))
                if name_key(cell) in values or len(values) <= len(below) / 2:
                    recurring.append(name_key(cell) in values)
        return recurring

    def _repeats_values(self, at: int) -> bool:
        recurring = self._texts_recurring(at)
        return sum(recurring) > len(recurring) / 2

    def _names_columns(self, at: int) -> bool:
        """For a first row that words in columns of numbers do not give away: all text, or names such as years."""
        row = self._rows[at]
        if self._repeats_values(at):
            return False
        numbers = [parse_number(cell) or 0.0 for cell in self._numbers(row)]
        if not numbers or len(self._known(row)) >= 2 * len(numbers):
            return True
        steps = {later - earlier for earlier, later in pairwise(numbers)}
        if len(numbers) < _filled(row.cells[:_SEARCHED_COLUMNS]):
            novel = bool(self._texts_recurring(at)) or len(self._known(row)) > len(numbers)
            regular = len(numbers) >= 4 or all(cell.strip().isdigit() for cell in self._numbers(row))
            return novel and regular and all(step > 0 for step in steps)
        last = row.cells[-1]
        if len(row.cells) > _SEARCHED_COLUMNS and not is_number(last):
            return all(other.cells[-1] != last for other in self._rows[at + 1 :])
        return len(numbers) >= 3 and numbers[0] == 0 and steps == {1} and all(map(str.isdigit, self._numbers(row)))


def _is_comment(row: Row) -> bool:
    first = row.cells[0]
    return first.startswith(("# ", "% ", "//", ";;")) or first.rstrip().endswith(":")


_EITHER_WAY = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![\d.,])")
# Those who put the currency first group digits with commas, and those who put it last with points.
_GROUPED_MONEY = re.compile(r"[$€£¥₹]\d+,\d|\.\d+\s?€")
# No plus signs, leading zeros or very long whole numbers: in a label or an id, their spelling matters.
_PLAIN = {
    mark: re.compile(rf" *-?(0|[1-9]\d{{0,14}}|(?=[{mark}]\d))([{mark}]\d*)?([eE][-+]?\d+)? *", re.ASCII)
    for mark in ".,"
}


def shown_decimal(head: list[Row]) -> str | None:
    """The mark that these rows show, or None if all their numbers read both ways."""
    votes = Counter(filter(None, (decimal_mark(marked) for _, marked in _columns(head))))
    return None if not votes else "," if votes[","] > votes["."] else "."


def _columns(head: list[Row]) -> list[tuple[list[str], list[str]]]:
    """Each column's different cells, and some of them that hold a mark."""
    columns = [list(dict.fromkeys(cells)) for cells in zip(*(row.cells[:200] for row in head), strict=True)]
    return [(cells, [cell for cell in cells if "," in cell or "." in cell][:50]) for cells in columns]


def find_decimal(head: list[Row], separator: str, notes: Notes, way_out: str = "set the decimal mark") -> str:
    if shown := shown_decimal(head):
        return shown
    for cells, some in _columns(head):
        example = next(filter(is_number, some), "")
        if (found := _EITHER_WAY.search(example)) and (found[1], separator) != (".", ","):
            mark = found[1]
            beside_hundreds = any(re.fullmatch(r"\D*[1-9]\d\d\D*", cell) for cell in cells)
            all_round = len(some) >= 10 and all(cell.endswith("0") for cell in some)  # 38.200 is seldom 38.2
            is_grouped_money = _GROUPED_MONEY.search(example) is not None
            if mark == "." and separator != ";" and not (beside_hundreds or all_round or is_grouped_money):
                continue
            groups = is_grouped_money or (beside_hundreds if separator == ";" else mark == ",")
            meaning = "a thousands separator" if groups else "the decimal mark"
            notes.add(f"In numbers such as {example.strip()}, {mark!r} was read as {meaning}. If not, {way_out}.")
            return {".": ",", ",": "."}[mark] if groups else mark
    return "."


def plain_number_columns(head: list[Row], decimal: str) -> set[int]:
    plain = _PLAIN[decimal].fullmatch

    def is_plain(cells: set[str]) -> bool:
        checkpoint()
        others = list(filterfalse(plain, cells))
        return len(others) < len(cells) and all(map(is_missing, others))

    columns = zip(*(row.cells for row in head), strict=True)
    return {position for position, cells in enumerate(columns) if is_plain(set(cells))}
