"""Text with commas, semicolons, tabs, pipes or spaces between its cells.

Long files are read a block at a time. pandas parses each block that is perfectly regular; any other goes row by row,
so that whatever is odd about it is put right or reported with its line.
"""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.charsets import count_lines
from csviz.readers.formats.dialect import Dialect, find_dialect
from csviz.readers.formats.input_file import InputFile, Lines
from csviz.readers.formats.layout import Layout, find_layout
from csviz.readers.formats.number_style import find_decimal
from csviz.readers.formats.table import Batch, Format, Remarks, Row, Table, Texts, batches_of, first_rows

_BLOCK = 1 << 21
_WORTH_PANDAS = 1 << 18  # less text than this is read sooner than pandas is imported
_USUAL_MISSING = ["", "NA", "N/A", "n/a", "NaN", "nan", "?", "NULL", "null", "#N/A", "#DIV/0!"]


@contextmanager
def open_delimited(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    remarks = Remarks("line", file.survey.notes)
    with file.lines() as lines:
        dialect = find_dialect(lines, options.separator)
        start = first_rows(dialect.rows(lines, remarks))
        layout = find_layout(start, options.header_row, file.name, remarks)
        yield delimited_table(file, lines, dialect, layout, start, options, remarks)


def delimited_table(
    file: InputFile,
    lines: Lines,
    dialect: Dialect,
    layout: Layout,
    start: list[Row],
    options: ReadOptions,
    remarks: Remarks,
) -> Table:
    """The table of the rows in `start`, which have been read, and those left in `lines`."""
    head = list(layout.tidy(start, file.name, remarks, aligned=dialect.separator != " "))
    decimal = options.decimal or find_decimal(head, dialect.separator, remarks)
    body = _Body(head, lines, dialect, layout, decimal, remarks)
    found = ReadOptions(
        separator=dialect.separator,
        header_row=layout.header_line,
        decimal=decimal,
        encoding=file.survey.encoding if file.path else None,
    )
    most_rows = file.survey.line_count - layout.first_line
    return Table(layout.header, head, body.batches, lines.share_read, remarks, found, most_rows=most_rows)


@dataclass
class _Body:
    head: list[Row]
    lines: Lines
    dialect: Dialect
    layout: Layout
    decimal: str
    remarks: Remarks

    def batches(self, numeric: Collection[int]) -> Iterator[Batch]:
        width, hopeful = len(self.layout.header), set(numeric)
        with_point = numeric if self.decimal == "." else ()
        yield from batches_of(self.head, width, with_point)
        while text := self.lines.block(max(_BLOCK, 2000 * width)):
            if hopeful and len(text) > _WORTH_PANDAS and (batch := self._regular(text, hopeful)):
                self.lines.number += len(batch.lines)
                yield batch
            else:
                self.lines.put_back(text)
                rows = self.layout.tidy(self._waiting(), self.lines.name, self.remarks, self.dialect.separator != " ")
                yield from batches_of(rows, width, with_point)

    def _waiting(self) -> Iterator[Row]:
        for row in self.dialect.rows(self.lines, self.remarks):
            yield row
            if not self.lines.waiting:
                return

    def _regular(self, text: str, numeric: set[int]) -> Batch | None:
        """The block, if each of its lines is one whole row. Columns that turn out to hold text leave `numeric`."""
        import pandas as pd

        width, separator = len(self.layout.header), self.dialect.separator
        if "\0" in text or (separator == " " and "'" in text) or not separator.isascii():
            return None
        data = text.encode()
        if b"00000000" in data and re.search(rb"0[.,]0{8,}+[1-9]", data):
            return None  # pandas counts leading zeros among the 17 digits that it keeps
        try:
            frame = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if separator == " " else separator,
                quotechar=self.dialect.quote,
                skipinitialspace=self.dialect.padded,
                decimal=self.decimal,
                header=None,
                dtype={position: object for position in range(width) if position not in numeric},
                na_values=dict.fromkeys(numeric, _USUAL_MISSING),
                keep_default_na=False,
                skip_blank_lines=False,
                low_memory=False,
            )
        except (ValueError, OverflowError):
            return None
        count = count_lines(data) + (text[-1] not in "\r\n")
        if frame.shape != (count, width):
            return None
        if wordy := {position for position in numeric if frame[position].dtype.kind not in "iuf"}:
            if len(wordy) < len(numeric):  # all at once is a repeated header
                numeric -= wordy
            return None
        columns = [_column(frame[position]) for position in range(width)]
        if self._may_have_short_row(text, count, columns[-1]):
            return None
        return Batch(self.lines.number + 1 + np.arange(count), columns)

    def _may_have_short_row(self, text: str, rows: int, last: Floats | Texts) -> bool:
        """pandas fills out blank lines, comments and short rows without a word."""
        if not ("" in last.distinct if isinstance(last, Texts) else np.isnan(last).any()):
            return False
        separator, between = self.dialect.separator, len(self.layout.header) - 1
        if separator == " " or not between:
            return True
        unquoted = "".join(text.split(self.dialect.quote)[::2])
        return unquoted.count(separator) != rows * between


def _column(series: Any) -> Floats | Texts:
    if series.dtype != object:
        return series.to_numpy(dtype=float)
    if series[:100].is_unique:
        return Texts.of(series.tolist())
    codes, distinct = series.factorize()
    return Texts(codes, distinct.tolist())


FORMAT = Format("Delimited text", (".csv", ".tsv", ".txt", ".data", ".dat"), lambda file: True, open_delimited)
