"""Splitting delimited text into cells, and guessing its separator and quote.

pyarrow's CSV reader splits all delimited text, whether it is a paste, a cost table or a file of millions of rows.
`_read_csv` is the only call of it. The code around that call rewrites the few forms that pyarrow has no option for,
and works out the line on which each row starts, so that messages can name it.
"""

from __future__ import annotations

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from csviz.common.arrays import Ints
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_COLUMNS
from csviz.data.dates import looks_like_date
from csviz.readers.formats.input_file import MAX_LINE_LENGTH, Lines
from csviz.readers.formats.table import Row
from csviz.runtime.reading.cells import is_number

if TYPE_CHECKING:
    import pyarrow as pa

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "pipes", " ": "spaces"}

_SAMPLE_SIZE = 1 << 17  # characters
_MAX_SAMPLE_LINES = 200
_SEPARATOR_NAMES = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.IGNORECASE)
_SEVERAL_CELLS = re.compile(r'[\t,;|]|\d\s+[-+]?\d|\d\s\s+\S|"\s+"|\s\s"')
_SPACED_CELL = re.compile(r"""(?:"((?:[^"]|"")*)"|'([^']*)')(?=\s|$)|(\S+)""")
# pyarrow needs an ASCII separator, and may overlook what follows a NUL. These characters stand in while it parses.
_SEPARATOR_STAND_IN = "\x1f"
_NUL_STAND_IN = "\uffff"


@dataclass(frozen=True)
class Block:
    """Consecutive rows of text, split into cells.

    Attributes
    ----------
    table
        The rows that have the expected number of cells, as columns of strings.
    table_positions : (n_rows,)
        Each row's position in `table`, or -1 for a row in `ragged_rows`.
    ragged_rows
        The cells of empty lines and of rows of another width, by their position in the block.
    line_offsets : (n_rows + 1,)
        The number of lines before each row, and then the number of lines in all the rows.
    is_whole
        Whether the rows take up all of the text that was split. If not, the next has a quote that is not closed in it.
    """

    table: pa.Table
    table_positions: Ints
    ragged_rows: dict[int, list[str]]
    line_offsets: Ints
    is_whole: bool

    def __len__(self) -> int:
        return len(self.table_positions)

    def cells(self, rows: Ints) -> list[list[str]]:
        """Return the cells of the rows at these positions in the block."""
        positions = self.table_positions[rows]
        regular_rows = _to_lists(self.table.take(to_arrow_indices(positions[positions >= 0])))
        return [self.ragged_rows.get(row) or next(regular_rows) for row in rows.tolist()]


@dataclass(frozen=True)
class Dialect:
    """How a text separates and quotes its cells."""

    separator: str  # " " stands for any run of spaces and tabs
    quote: str = '"'
    is_padded: bool = False  # spaces come between a separator and a quote

    def rows(self, lines: Lines) -> Iterator[Row]:
        """Yield the rows one at a time. `lines` advances only past those yielded, so the caller can carry on there."""
        while True:
            text, block = self._split_next(lines, _SAMPLE_SIZE, width=None)
            if not text:
                return
            lines.put_back(text)
            row_heights = np.diff(block.line_offsets).tolist()
            for cells, n_lines in zip(block.cells(np.arange(len(block))), row_heights, strict=True):
                first_line = lines.number + 1
                for _ in range(n_lines):
                    next(lines)
                if n_lines > 1:
                    _note_multiline_row(lines, first_line)
                yield Row(first_line, cells)

    def blocks(self, lines: Lines, n_characters: int, width: int) -> Iterator[tuple[Ints, Block]]:
        """Yield the rows in blocks of about `n_characters`, each after the line numbers of its rows, (n_rows,)."""
        while True:
            text, block = self._split_next(lines, n_characters, width)
            if not text:
                return
            line_numbers = lines.number + 1 + block.line_offsets[:-1]
            for line in line_numbers[np.diff(block.line_offsets) > 1].tolist():
                _note_multiline_row(lines, line)
            n_lines = int(block.line_offsets[-1])
            lines.number += n_lines
            if not block.is_whole:
                lines.put_back("".join(_split_lines(text)[n_lines:]))
            yield line_numbers, block

    def split_each(self, lines: Sequence[str]) -> list[list[str]]:
        """Return the cells of each line, taken by itself. A quote that is left open closes at the end of its line."""
        text = "".join(self._close_quote(line.rstrip("\r\n")) + "\n" for line in lines)
        block = self._split(text, width=None)
        return block.cells(np.arange(len(block)))

    def _split_next(self, lines: Lines, n_characters: int, width: int | None) -> tuple[str, Block]:
        """Take the next text from `lines`, and return it with its complete rows. Only an empty text has no rows."""
        text = lines.read_block(n_characters)
        block = self._split(text, width)
        if text and not block:  # the first row has a quoted cell that goes on past the end of the text
            lines.put_back(text)
            text = lines.read_block(MAX_LINE_LENGTH)
            if _count_lines(text) == 1:  # the file ends here, so a missing quote swallows nothing
                text = self._close_quote(text.rstrip("\r\n"))
            block = self._split(text, width)
        if text and not block:
            column = len(self.split_each(_split_lines(text)[:1])[0])
            raise InputError(
                f"{lines.name}, line {lines.number + 1:,}, column {column}: a cell opens with a quote "
                f"({self.quote}) that is not closed, or is too long. Close the quote or remove it."
            )
        return text, block

    def _split(self, text: str, width: int | None) -> Block:
        """Split whole lines into rows, up to the first row with a quote that is not closed properly.

        `width` is the number of cells that most rows are expected to have. It affects only where the block keeps a row.
        """
        text = self._normalise(text)
        if width is None:
            separator = "\t" if self.separator == " " else self.separator
            last_line = text.rstrip("\r\n").rpartition("\n")[2].rpartition("\r")[2]
            width = min(last_line.count(separator) + 1, MAX_COLUMNS)

        # An empty line is added as a last row, and then dropped. If a quote is still open at the end of the text, its
        # row swallows that line and is dropped instead.
        table, ragged = self._read_csv(text + "\r\n", width)
        is_regular = np.ones(len(table) + len(ragged), dtype=bool)
        is_regular[list(ragged)] = False
        row_heights = np.ones(len(is_regular), dtype=np.intp)
        n_lines = _count_lines(text)
        if len(is_regular) - 1 != n_lines:
            row_heights[is_regular] += _count_line_breaks(table)
            row_heights[list(ragged)] = [_count_lines(row.text) for row in ragged.values()]
        line_offsets = np.cumsum(row_heights) - row_heights
        n_rows = self._count_well_quoted_rows(text, line_offsets)
        line_offsets = line_offsets[: n_rows + 1]

        ragged_rows = self._split_ragged({position: row for position, row in ragged.items() if position < n_rows})
        table_positions = np.where(is_regular, np.cumsum(is_regular) - 1, -1)[:n_rows]
        for position in _find_empty_lines(text, table, table_positions, line_offsets):
            ragged_rows[position] = [""]
            table_positions[position] = -1
        return Block(table, table_positions, ragged_rows, line_offsets, is_whole=bool(line_offsets[-1] == n_lines))

    def _split_ragged(self, ragged: dict[int, Any]) -> dict[int, list[str]]:
        """Return the cells of the rows that pyarrow set aside, by reading those of each width together."""
        positions_by_width = defaultdict(list)
        for position, row in ragged.items():
            positions_by_width[row.actual_columns].append(position)
        cells = {}
        for width, positions in positions_by_width.items():
            if width > MAX_COLUMNS:  # such a row is refused for its width, and a column for each cell costs too much
                cells.update(dict.fromkeys(positions, ["…"] * width))
                continue
            table, _ = self._read_csv("".join(ragged[position].text + "\n" for position in positions), width)
            cells.update(zip(positions, _to_lists(table), strict=True))
        return cells

    def _read_csv(self, text: str, width: int) -> tuple[pa.Table, dict[int, Any]]:
        """Return the rows that have `width` cells, and pyarrow's `InvalidRow` for each of the others by position."""
        import pyarrow as pa
        from pyarrow import csv

        ragged = {}

        def set_aside(row: Any) -> str:
            """Keep a row of another width, and tell pyarrow to go on without it."""
            ragged[row.number - 1] = row
            return "skip"

        delimiter = "\t" if self.separator == " " else self.separator
        stand_ins = {}
        if not delimiter.isascii():
            stand_ins[delimiter] = _SEPARATOR_STAND_IN
            delimiter = _SEPARATOR_STAND_IN
        if "\0" in text or _NUL_STAND_IN in text:  # the text of a ragged row has the stand-in already
            stand_ins["\0"] = _NUL_STAND_IN
        for character, stand_in in stand_ins.items():
            text = text.replace(character, stand_in)

        data = text.encode("utf-8-sig", "replace")  # pyarrow drops one byte order mark, which must not be the text's
        names = [str(position) for position in range(width)]
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=delimiter,
                quote_char=self.quote,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
        for character, stand_in in stand_ins.items():
            table = _replace_in_cells(table, stand_in, character)
        return table, ragged

    def _normalise(self, text: str) -> str:
        """Rewrite the forms that pyarrow has no option for, line for line, and end the last line."""
        if self.separator == " ":
            return "".join(_spaces_to_tabs(line) + "\n" for line in _split_lines(text))
        if text and not text.endswith(("\r", "\n")):
            text += "\n"
        has_quote_in_comment = "#" in text and re.search(rf"(?<![^\r\n])# [^\r\n]*{self.quote}", text)
        if not (self.is_padded or has_quote_in_comment):
            return text

        def rewrite(match: re.Match[str]) -> str:
            """Return a comment with its quote closed, or a quoted cell without the spaces before it."""
            return self._close_quote(match["comment"]) if match["comment"] else match["cell"]

        # Quoted cells are matched whole, so that nothing inside one is taken for a comment or for another cell.
        comment = r"(?<![^\r\n])(?P<comment># [^\r\n]*)"
        cell_start = rf"(?<![^\r\n{re.escape(self.separator)}]){self._padding}"
        return re.sub(rf"{comment}|{cell_start}(?P<cell>{self._open_cell}{self.quote}?)", rewrite, text)

    def _close_quote(self, line: str) -> str:
        """Return one line, without its ending, with a closing quote added if its last cell lacks one."""
        if self.separator == " " or self.quote not in line:
            return line
        separator = re.escape(self.separator)
        start = rf"(?:{self._padding}{self._open_cell}{self.quote}|(?!{self._padding}{self.quote}))"
        is_open = re.fullmatch(rf"(?:{start}[^{separator}]*+{separator})*+{self._padding}{self._open_cell}", line)
        return line + self.quote if is_open else line

    def _count_well_quoted_rows(self, text: str, line_offsets: Ints) -> int:
        """Return how many rows come before the first that runs over several lines because of a stray quote.

        Such a quote is closed by the opening quote of some later cell, so text follows it where a separator should.
        """
        row_heights = np.diff(line_offsets)
        multiline_rows = np.flatnonzero(row_heights > 1).tolist()
        if not multiline_rows:
            return len(row_heights)
        lines = _split_lines(text)
        separator = re.escape(self.separator)
        cell = rf"(?:{self._open_cell}{self.quote}|(?!{self.quote})[^{separator}\r\n]*+)"
        well_quoted = re.compile(rf"{cell}(?:{separator}{cell})*+[\r\n]*")
        for row in multiline_rows:
            if not well_quoted.fullmatch("".join(lines[line_offsets[row] : line_offsets[row + 1]])):
                return row
        return len(row_heights)

    @property
    def _open_cell(self) -> str:
        """Return the pattern of a quoted cell without its closing quote."""
        return rf"{self.quote}(?:[^{self.quote}]++|{self.quote}{self.quote})*+"

    @property
    def _padding(self) -> str:
        """Return the pattern of what may come before a cell's opening quote."""
        return " *+" if self.is_padded else ""


def _spaces_to_tabs(line: str) -> str:
    """Rewrite a line whose cells lie between runs of spaces, and may be in either kind of quote, as tab-separated."""
    if '"' not in line and "'" not in line:
        return "\t".join(line.split())
    cells = []
    for double_quoted, single_quoted, bare in _SPACED_CELL.findall(line):
        cells.append(double_quoted or (single_quoted + bare).replace('"', '""'))
    return "\t".join(f'"{cell}"' for cell in cells)


def _note_multiline_row(lines: Lines, first_line: int) -> None:
    """Note a row that takes several lines, since a stray pair of quotes would hide rows in the same way."""
    lines.notes.tally("Quoted text runs on to the next line from {}", first_line)


def _split_lines(text: str) -> list[str]:
    """Return the lines with their endings. Unlike `str.splitlines`, only CR, LF and CRLF end a line."""
    return io.StringIO(text, newline="").readlines()


def _count_lines(text: str) -> int:
    """Return the number of lines that `_split_lines` would give."""
    n_lines = text.count("\n")
    if "\r" in text:
        n_lines += text.count("\r") - text.count("\r\n")
    if text and not text.endswith(("\r", "\n")):
        n_lines += 1
    return n_lines


def _find_empty_lines(text: str, table: pa.Table, table_positions: Ints, line_offsets: Ints) -> list[int]:
    """Return the positions of the rows that are empty lines. pyarrow reads such a line as a full row of empty cells."""
    from pyarrow import compute

    candidates = np.flatnonzero(table_positions >= 0)
    for column in table.columns:
        if not len(candidates):
            return []
        cell_lengths = to_numpy(compute.binary_length(column.combine_chunks()), np.intp)
        candidates = candidates[cell_lengths[table_positions[candidates]] == 0]
    lines = _split_lines(text)
    return [row for row in candidates.tolist() if lines[line_offsets[row]].startswith(("\r", "\n"))]


# Conversions to and from pyarrow. Its own `array` and `to_numpy` import pandas, which takes longer than reading most
# files, so these go through buffers.


def to_arrow_indices(indices: Ints) -> pa.Array:
    """Return integers as an Arrow array."""
    import pyarrow as pa

    buffer = pa.py_buffer(np.ascontiguousarray(indices, dtype=np.int64))
    return pa.Array.from_buffers(pa.int64(), len(indices), [None, buffer])


def to_arrow_strings(texts: Sequence[str]) -> pa.Array:
    """Return strings as an Arrow array."""
    import pyarrow as pa

    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.StringArray.from_buffers(len(texts), pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded)))


def to_numpy(values: pa.Array, dtype: type) -> np.ndarray:
    """Return a copy of an Arrow array of numbers or booleans that has no nulls."""
    if dtype is bool:
        values = values.cast("uint8")  # Arrow packs booleans into bits
    return np.from_dlpack(values).astype(dtype)


def _to_lists(table: pa.Table) -> Iterator[list[str]]:
    """Yield each row of a table as a list of its cells."""
    columns = [column.to_pylist() for column in table.columns]
    for cells in zip(*columns, strict=True):
        yield list(cells)


def _count_line_breaks(table: pa.Table) -> Ints:
    """Return the number of line breaks inside each row's cells, (n_rows,)."""
    from pyarrow import compute

    n_breaks = np.zeros(len(table), dtype=np.intp)
    if len(table):
        for column in table.columns:
            n_breaks += to_numpy(compute.count_substring_regex(column.combine_chunks(), r"\r\n?|\n"), np.intp)
    return n_breaks


def _replace_in_cells(table: pa.Table, old: str, new: str) -> pa.Table:
    """Return a table of strings with `new` in place of every `old`."""
    import pyarrow as pa
    from pyarrow import compute

    columns = [compute.replace_substring(column, old, new) for column in table.columns]
    return pa.Table.from_arrays(columns, names=table.column_names)


# Guessing the dialect


def find_dialect(lines: Lines, separator: str | None) -> Dialect:
    """Return the dialect that best fits the first lines, with `separator` if one is given.

    `lines` is left at its start, or just past a line such as `sep=;`, by which Excel names the separator.
    """
    text = lines.read_block(_SAMPLE_SIZE)
    lines.put_back(text)
    declaration = _SEPARATOR_LINE.fullmatch(lines.pending[0]) if text else None
    if declaration:
        next(lines)
        separator = separator or declaration[1]
    if separator is not None:
        separator = _SEPARATOR_NAMES.get(separator.lower().removesuffix("s"), separator)
        if len(separator) != 1 or separator in "\"'\r\n\0":
            raise InputError(f"The separator must be one character other than a quote; got {separator!r}.")

    sample = list(islice(filter(str.strip, lines.pending), _MAX_SAMPLE_LINES))
    sample = [line for line in sample if not line.startswith(("# ", "% ", "//", ";;; "))] or sample
    separators = [separator] if separator else list(SEPARATORS)
    candidates = [dialect for candidate in separators for dialect in _candidate_dialects(candidate, text)]
    scores = [_score_dialect(dialect, sample) for dialect in candidates]
    if not separator and max(scores) <= 0:
        return Dialect(",")
    return candidates[scores.index(max(scores))]


def _candidate_dialects(separator: str, text: str) -> Iterator[Dialect]:
    """Yield the dialects with this separator that `text` may be in. Single quotes count if no cell has double ones."""
    escaped = re.escape(separator)
    if separator != " " and "'" in text:
        # An apostrophe before =, +, @ or - is a spreadsheet's mark for text, and not a quote.
        has_single_quotes = re.search(rf"(?m)(^|{escaped}) ?'(?![=+@-])[^'\n]{{0,200}}'({escaped}|\r|$)", text)
        if has_single_quotes and not re.search(rf'(?m)(^|{escaped}) ?"', text):
            yield Dialect(separator, "'", is_padded=f"{separator} '" in text)
    yield Dialect(separator, '"', is_padded=f'{separator} "' in text)


def _score_dialect(dialect: Dialect, sample: list[str]) -> float:
    """Return a score from 0 to 1: high if most lines have the same number of cells, and no cell looks like several."""
    is_spaced = dialect.separator == " "
    rows = dialect.split_each(sample)
    width_counts = Counter(len(row) for row in rows if len(row) > 1)
    if not width_counts:
        return 0.0
    width = max(width_counts, key=lambda width: (width_counts[width], width))
    n_regular = width_counts[width]
    if is_spaced and n_regular <= len(rows) / 2 and width_counts.total() < 0.8 * len(rows):
        return 0.0  # one column of text, with spaces in some of it

    # A row of another width counts for half. Any title has spaces, so with spaces it counts for nothing.
    n_ragged = 0 if is_spaced else width_counts.total() - n_regular
    regularity = (n_regular + 0.5 * n_ragged) / len(rows)
    last_rows = [row for row in rows if len(row) == width][-20:]
    cells = [cell.strip() for row in last_rows for cell in row[:30]]
    n_unsplit = sum(map(_looks_like_several_cells, cells))
    score = regularity * (1 - 0.7 * n_unsplit / len(cells))
    return 0.99 * score if is_spaced else score  # spaces lose a tie


def _looks_like_several_cells(cell: str) -> bool:
    """Return whether a cell seems to hold another separator."""
    return bool(_SEVERAL_CELLS.search(cell)) and not is_number(cell) and not looks_like_date(cell)
