"""Reading a table from text with commas, semicolons, tabs, pipes or spaces between its cells.

The first rows are read one at a time, to find the header and the decimal mark. The rest are read in blocks and stay in
columns, so that memory is bounded and no Python code runs for an ordinary row. Only the rows that may be something
else, such as a comment or a row with a cell too many, are taken out and checked by the layout.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.progress import checkpoint
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.dialect import Block, Dialect, find_dialect, to_arrow_indices, to_arrow_strings, to_numpy
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.layout import Layout, find_decimal, find_layout
from csviz.readers.formats.table import Batch, Format, Row, Table, rows_to_batches, take_first_rows
from csviz.runtime.reading.columns import Texts

if TYPE_CHECKING:
    import pyarrow as pa

_BLOCK_SIZE = 1 << 21  # characters
_MIN_BLOCK_SIZE_PER_COLUMN = 2000  # so that a wide table's blocks still have some hundreds of rows
_COMMON_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "?", "NULL", "null", "#N/A", "#DIV/0!"]


@contextmanager
def open_delimited(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open delimited text as a table, guessing whatever `options` leave open."""
    with file.lines() as lines:
        dialect = find_dialect(lines, options.separator)
        top_rows = take_first_rows(dialect.rows(lines))
        layout = find_layout(top_rows, options.header_row, lines.notes)
        yield delimited_table(file, lines, dialect, layout, top_rows, options)


def delimited_table(
    file: InputFile, lines: Lines, dialect: Dialect, layout: Layout, top_rows: list[Row], options: ReadOptions
) -> Table:
    """Return the table that is made of `top_rows`, which have been read, and the rows that are left in `lines`."""
    width = len(layout.header)
    is_aligned = dialect.separator != " "
    head = list(layout.select_data_rows(top_rows, lines.notes, is_aligned))
    decimal = options.decimal or find_decimal(head, dialect.separator, lines.notes)

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        """Yield the head and then each block. The columns in `numeric` come as numbers wherever all their cells are."""
        yield from rows_to_batches(head, width, numeric if decimal == "." else ())
        block_size = max(_BLOCK_SIZE, _MIN_BLOCK_SIZE_PER_COLUMN * width)
        for line_numbers, block in dialect.blocks(lines, block_size, width):
            checkpoint()
            suspects = _find_suspect_rows(block, layout)
            suspect_rows = map(Row, line_numbers[suspects].tolist(), block.cells(suspects))
            checked_rows = list(layout.select_data_rows(suspect_rows, lines.notes, is_aligned))
            line_numbers, columns = _replace_rows(block, line_numbers, suspects, checked_rows)
            if len(line_numbers):
                yield Batch(line_numbers, _convert_columns(columns, numeric, decimal))

    settings = ReadOptions(
        separator=dialect.separator,
        header_row=layout.header_line,
        decimal=decimal,
        encoding=file.scan.encoding if file.path else None,
    )
    return Table(
        header=layout.header,
        head=head,
        batches=batches,
        fraction_read=lines.fraction_read,
        notes=lines.notes,
        settings=settings,
        max_rows=file.scan.line_count - layout.first_line,
    )


def _find_suspect_rows(block: Block, layout: Layout) -> Ints:
    """Return the positions of the rows that the layout might drop, change or refuse. It keeps the rest unchanged.

    They are the rows of another width, and those that may be a comment, a drawn line, the header again, or shifted
    into a spare column.
    """
    from pyarrow import compute

    def test_cells(rows: Ints, column: int, test: Callable[..., pa.Array], pattern: str) -> Bools:
        """Return which of the block's `rows` have a cell in `column` that passes a pyarrow string test."""
        cells = block.table[column].combine_chunks().take(to_arrow_indices(block.table_positions[rows]))
        return to_numpy(test(cells, pattern), bool)

    regular = np.flatnonzero(block.table_positions >= 0)
    suspects = [np.flatnonzero(block.table_positions < 0)]
    if not len(regular):
        return suspects[0]
    for prefix in ("# ", "```"):
        suspects.append(regular[test_cells(regular, 0, compute.starts_with, prefix)])
    for column in range(layout.shifts.n_columns, len(layout.header)):
        suspects.append(regular[test_cells(regular, column, compute.match_substring_regex, r"\S")])

    # These two need every cell of a row to agree, and the first column usually rules out all the rows.
    without_text = regular
    like_header = regular if layout.header_line else regular[:0]
    for column, name in enumerate(layout.header):
        if len(without_text):
            without_text = without_text[~test_cells(without_text, column, compute.match_substring_regex, r"[\pL\pN]")]
        if len(like_header):
            like_header = like_header[test_cells(like_header, column, compute.starts_with, name)]
    return np.unique(np.concatenate([*suspects, without_text, like_header]))


def _replace_rows(
    block: Block, line_numbers: Ints, removed: Ints, added: list[Row]
) -> tuple[Ints, list[pa.StringArray]]:
    """Return the line numbers and the columns of a block without the rows at `removed`, and with `added` in order."""
    import pyarrow as pa

    columns = [column.combine_chunks() for column in block.table.columns]
    if not len(removed):
        return line_numbers, [column[: len(block)] for column in columns]

    added_lines = np.array([row.line for row in added], dtype=np.intp)
    line_numbers = np.concatenate([np.delete(line_numbers, removed), added_lines])
    positions = np.concatenate([np.delete(block.table_positions, removed), len(block.table) + np.arange(len(added))])
    order = np.argsort(line_numbers)
    indices = to_arrow_indices(positions[order])
    merged = []
    for position, column in enumerate(columns):
        added_cells = to_arrow_strings([row.cells[position] for row in added])
        merged.append(pa.concat_arrays([column, added_cells]).take(indices))
    return line_numbers[order], merged


def _convert_columns(columns: list[pa.StringArray], numeric: Collection[int], decimal: str) -> list[Floats | Texts]:
    """Return each column as numbers if it is in `numeric` and holds only plain numbers, and otherwise as text."""
    converted: list[Floats | Texts] = []
    for position, column in enumerate(columns):
        numbers = _parse_plain_numbers(column, decimal) if position in numeric else None
        if numbers is not None:
            converted.append(numbers)
            continue
        encoded = column.dictionary_encode()
        converted.append(Texts(to_numpy(encoded.indices, np.intp), encoded.dictionary.to_pylist()))
    return converted


def _parse_plain_numbers(column: pa.StringArray, decimal: str) -> Floats | None:
    """Return a column as numbers, with NaN for the common marks of a missing one; or None if any cell is neither."""
    import pyarrow as pa
    from pyarrow import compute

    cells = compute.ascii_trim_whitespace(column)
    if decimal == ",":
        if compute.any(compute.match_substring(cells, ".")).as_py():  # a thousands separator, or the other mark
            return None
        cells = compute.replace_substring(cells, ",", ".")
    is_missing = compute.is_in(cells, to_arrow_strings(_COMMON_MISSING))
    if is_missing.true_count:
        cells = compute.if_else(is_missing, to_arrow_strings(["nan"])[0], cells)
    try:
        return to_numpy(cells.cast(pa.float64()), float)
    except pa.ArrowInvalid:
        return None


FORMAT = Format(
    suffixes=(".csv", ".tsv", ".txt", ".data", ".dat", ".gz", ".zip"),
    recognises=lambda file: True,
    open=open_delimited,
)
