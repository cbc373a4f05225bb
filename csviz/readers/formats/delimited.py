"""Text with commas, semicolons, tabs, pipes or spaces between its cells.

Long files are read a block at a time. A library parses each block that is perfectly regular; any other goes row by
row, so that whatever is odd about it is put right or reported with its line.
"""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.charsets import count_lines
from csviz.readers.formats.dialect import Dialect, find_dialect
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.layout import Layout, find_layout
from csviz.readers.formats.number_style import find_decimal
from csviz.readers.formats.table import Batch, Format, Row, Table, Texts, batches_of, first_rows
from csviz.readers.formats.text_blocks import text_columns

_BLOCK = 1 << 21
_WORTH_PANDAS = 1 << 18  # less text than this is read sooner than pandas is imported
_USUAL_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "?", "NULL", "null", "#N/A", "#DIV/0!"]


@contextmanager
def open_delimited(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    with file.lines() as lines:
        dialect = find_dialect(lines, options.separator)
        start = first_rows(dialect.rows(lines))
        layout = find_layout(start, options.header_row, lines.notes)
        yield delimited_table(file, lines, dialect, layout, start, options)


def delimited_table(
    file: InputFile, lines: Lines, dialect: Dialect, layout: Layout, start: list[Row], options: ReadOptions
) -> Table:
    """The table of the rows in `start`, which have been read, and those left in `lines`."""
    width, aligned = len(layout.header), dialect.separator != " "
    head = list(layout.tidy(start, lines.notes, aligned))
    decimal = options.decimal or find_decimal(head, dialect.separator, lines.notes)

    def waiting() -> Iterator[Row]:
        for row in dialect.rows(lines):
            yield row
            if not lines.waiting:
                return

    def at_once(text: str, numeric: set[int]) -> list[Floats | Texts] | None:
        columns = _regular(text, width, dialect, decimal, numeric) if numeric else text_columns(text, layout, dialect)
        spare = (columns or [])[layout.shifts.n_columns :]
        may_be_shifted = bool(spare) and not Batch(np.arange(len(spare[0])), spare).empty_rows().all()
        return None if may_be_shifted else columns

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        hopeful, with_point = set(numeric), numeric if decimal == "." else ()
        yield from batches_of(head, width, with_point)
        while text := lines.block(max(_BLOCK, 2000 * width)):
            if len(text) > _WORTH_PANDAS and (columns := at_once(text, hopeful)):
                first, lines.number = lines.number + 1, lines.number + len(columns[0])
                yield Batch(np.arange(first, lines.number + 1), columns)
            else:
                lines.put_back(text)
                yield from batches_of(layout.tidy(waiting(), lines.notes, aligned), width, with_point)

    encoding = file.scan.encoding if file.path else None
    found = ReadOptions(separator=dialect.separator, header_row=layout.header_line, decimal=decimal, encoding=encoding)
    most_rows = file.scan.line_count - layout.first_line
    return Table(layout.header, head, batches, lines.share_read, lines.notes, found, most_rows=most_rows)


def _regular(text: str, width: int, dialect: Dialect, decimal: str, numeric: set[int]) -> list[Floats | Texts] | None:
    """The block's columns, if each of its lines is one whole row. Those that turn out to hold text leave `numeric`."""
    import pandas as pd

    separator = dialect.separator
    if "\0" in text or (separator == " " and "'" in text) or not separator.isascii():
        return None
    data = text.encode()
    if b"00000000" in data and re.search(rb"0[.,]0{8,}+[1-9]", data):
        return None  # pandas counts leading zeros among the 17 digits that it keeps
    try:
        frame = pd.read_csv(
            io.BytesIO(data),
            sep=r"\s+" if separator == " " else separator,
            quotechar=dialect.quote,
            skipinitialspace=dialect.padded,
            decimal=decimal,
            header=None,
            dtype={position: object for position in range(width) if position not in numeric},
            na_values=dict.fromkeys(numeric, _USUAL_MISSING),
            keep_default_na=False,
            skip_blank_lines=False,
            low_memory=False,
        )
    except (ValueError, OverflowError):
        return None
    if frame.shape != (count_lines(data) + (text[-1] not in "\r\n"), width):
        return None
    if wordy := {position for position in numeric if frame[position].dtype.kind not in "iuf"}:
        if len(wordy) < len(numeric):  # all at once is a repeated header
            numeric -= wordy
        return None
    columns = [_column(frame[position]) for position in range(width)]
    if "" in last.distinct if isinstance(last := columns[-1], Texts) else np.isnan(last).any():
        # pandas fills out blank lines, comments and short rows without a word.
        unquoted = "".join(text.split(dialect.quote)[::2])
        if separator == " " or width == 1 or unquoted.count(separator) != len(frame) * (width - 1):
            return None
    return columns


def _column(series: Any) -> Floats | Texts:
    if series.dtype != object:
        return series.to_numpy(dtype=float)
    if series[:100].is_unique:
        return Texts.of(series.tolist())
    codes, distinct = series.factorize()
    return Texts(codes, distinct.tolist())


FORMAT = Format((".csv", ".tsv", ".txt", ".data", ".dat", ".gz", ".zip"), lambda file: True, open_delimited)
