"""Writing scored rows a block at a time, as delimited text, an Excel workbook or Parquet.

`writer_for` picks a `Writer` by the file name's suffix. To add a format, subclass `Writer` and list it in `_WRITERS`.
"""

import codecs
import math
import re
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import PathLike, removed_afterwards
from csviz.common.progress import checkpoint, report
from csviz.common.text import counted, shortened
from csviz.readers.writing import csv_cells
from csviz.runtime.reading.cells import parse_number, read_numbers
from csviz.runtime.reading.columns import Texts

_MAX_EXACT_DIGITS = 15  # that a double is sure to keep


@dataclass(frozen=True)
class Layout:
    """What a writer needs to know of the input file, whose columns come first and are given to it as text."""

    n_input_columns: int
    separator: str | None
    decimal: str
    number_columns: Mapping[int, str]  # those that the model reads as numbers, with the decimal mark that it uses
    text_columns: Collection[int]  # those that it reads as categories, or as the label
    for_spreadsheet: bool


@dataclass(frozen=True)
class WholeNumbers:
    """A column of numbers, such as ranks, that are written in full and not to six figures. NaN is an empty cell."""

    values: Floats

    def as_arrow(self) -> Any:
        """Return the numbers as an Arrow array of integers."""
        is_empty = np.isnan(self.values)
        return pa.array(np.nan_to_num(self.values).astype(np.int64), mask=is_empty)


Columns = Sequence[Floats | Texts | WholeNumbers]


class Writer(ABC):
    """Writes rows to a stream in one format. Call `begin`, `write` for each block, `finish`, and always `close`."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        self.stream = stream
        self.layout = layout

    @abstractmethod
    def begin(self, header: list[str]) -> None:
        """Start the file, with the names of its columns."""

    @abstractmethod
    def write(self, columns: Columns) -> None:
        """Add a block of rows, given as columns of equal length."""

    @abstractmethod
    def finish(self) -> list[str]:
        """Complete the file, and return notes on what had to change."""

    def close(self) -> None:  # noqa: B027
        """Release any temporary files, whether or not the file was finished."""


def _loses_digits(text: str) -> bool:
    """Return whether a cell is a whole number with more digits than a double is sure to keep, such as an id."""
    digits = text.strip().lstrip("+-")
    return digits.isdigit() and len(digits) > _MAX_EXACT_DIGITS


# Delimited text


class TextWriter(Writer):
    """Writes delimited text. For speed, each distinct text is quoted once, and pyarrow joins the cells into lines."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._decimal = layout.decimal if layout.for_spreadsheet else "."
        self._separator = self._choose_separator(layout.separator if layout.for_spreadsheet else None)
        self._n_escaped_formulas = 0

    def _choose_separator(self, wanted: str | None) -> str:
        """Return the `wanted` separator, or else the usual one for the decimal mark."""
        if wanted and wanted != " ":
            return wanted
        return ";" if self._decimal == "," else ","

    def begin(self, header: list[str]) -> None:
        """Write the header line."""
        if self.layout.for_spreadsheet:
            self.stream.write(codecs.BOM_UTF8)  # without it, Excel reads the text in the local code page
        self.write([Texts.of([name]) for name in header])

    def write(self, columns: Columns) -> None:
        """Write a line for each row."""
        cells = [
            self._format_texts(column) if isinstance(column, Texts) else self._format_numbers(column)
            for column in columns
        ]
        lines = compute.binary_join_element_wise(*cells, _arrow_text(self._separator))
        one_list = pa.LargeListArray.from_arrays([0, len(lines)], lines)
        text = compute.binary_join(one_list, _arrow_text("\n"))[0]
        self.stream.write(text.as_buffer())
        self.stream.write(b"\n")

    def finish(self) -> list[str]:
        """Return a note on any cells that were changed so as not to be formulas."""
        if not self._n_escaped_formulas:
            return []
        cells = counted(self._n_escaped_formulas, "cell")
        return [f"{cells} that a spreadsheet would run as a formula got an apostrophe in front, to stay text."]

    def _format_texts(self, texts: Texts) -> Any:
        """Return a column of text as an Arrow array of cells, quoted where necessary."""
        cells, is_escaped_formula = csv_cells(texts.distinct, self._separator)
        self._n_escaped_formulas += int(is_escaped_formula[texts.codes].sum())
        return pa.array(cells, pa.large_string()).take(texts.codes)

    def _format_numbers(self, numbers: Floats | WholeNumbers) -> Any:
        """Return a column of numbers as an Arrow array of cells, quoted only if they could hold the separator."""
        if isinstance(numbers, WholeNumbers):
            cells = numbers.as_arrow().cast(pa.large_string()).fill_null("")
        else:
            cells = six_figures(numbers)
        if self._decimal != ".":
            cells = compute.replace_substring(cells, ".", self._decimal)
        if self._separator in f"{self._decimal}-+e0123456789":
            return self._format_texts(Texts.of(cells.to_pylist()))
        return cells


class CsvWriter(TextWriter):
    """Writes text for a name that ends in .csv, which a spreadsheet would not split at tabs."""

    def _choose_separator(self, wanted: str | None) -> str:
        """Return the `wanted` separator, unless it is a tab."""
        return super()._choose_separator(None if wanted == "\t" else wanted)


class TsvWriter(TextWriter):
    """Writes text for a name that ends in .tsv."""

    def _choose_separator(self, wanted: str | None) -> str:
        """Return a tab, whatever is wanted."""
        return "\t"


def six_figures(numbers: Floats) -> Any:
    """Return an Arrow array with each number as `%.6g` writes it, and NaN as an empty text.

    For speed, numbers that need no exponent are rounded by numpy and written by pyarrow. Python writes the rest.
    """
    numbers = numbers + 0.0  # turns -0.0 into 0.0
    magnitudes = np.abs(numbers)
    needs_no_exponent = (magnitudes >= 1e-4) & (magnitudes < 999_999)
    scale = 10.0 ** (5 - np.floor(np.log10(np.where(needs_no_exponent, magnitudes, 1))))
    scaled = np.where(needs_no_exponent, numbers, 0) * scale
    rounded = np.rint(scaled)
    cells = pa.array(rounded / scale).cast(pa.large_string())

    is_near_tie = np.abs(scaled - rounded) > 0.499999  # these need exact rounding
    needs_python = ~(needs_no_exponent | (numbers == 0)) | is_near_tie
    if not needs_python.any():
        return cells
    texts = ["" if math.isnan(number) else f"{number:.6g}" for number in numbers[needs_python].tolist()]
    return compute.replace_with_mask(cells, needs_python, pa.array(texts, pa.large_string()))


def _arrow_text(text: str) -> Any:
    """Return a text as an Arrow scalar of the same type as the cells."""
    return pa.scalar(text, pa.large_string())


# Excel workbooks

_EXCEL_MAX_ROWS = 1_048_576
_EXCEL_MAX_COLUMNS = 16_384
_EXCEL_MAX_CHARACTERS = 32_767
_EXCEL_MAX_DECIMALS = 30
_EXCEL_TEXT_FORMAT = "@"
_PLAIN_NUMBER = {decimal: re.compile(rf"-?(0|[1-9][0-9]*)(\{decimal}[0-9]+)?") for decimal in ".,"}
_ISO_DATE = re.compile(r"(19|[2-9][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}")
# Characters that XML forbids, and an underscore that would be taken for the start of Excel's escape for one.
_NEEDS_XML_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Formatted(NamedTuple):
    """A cell's value, with the Excel number format that shows it."""

    value: Any
    format: str


class WorkbookWriter(Writer):
    """Writes an .xlsx workbook, in which numbers are numbers and no text is a formula."""

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._book: Any = None
        self._sheet: Any = None
        self._n_rows = 1  # the header counts
        self._cleanup = ExitStack()

    def begin(self, header: list[str]) -> None:
        """Start a sheet, with the header in bold and frozen at its top."""
        from openpyxl import Workbook
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        if len(header) > _EXCEL_MAX_COLUMNS:
            raise InputError(
                f"A workbook holds at most {_EXCEL_MAX_COLUMNS:,} columns. End the name in .csv or .parquet."
            )
        self._book = Workbook(write_only=True)
        self._sheet = self._book.create_sheet("Scored rows")
        self._sheet.freeze_panes = "A2"
        cells = [self._cell(_Formatted(_escape_for_xml(name), _EXCEL_TEXT_FORMAT)) for name in header]
        for position, (name, cell) in enumerate(zip(header, cells, strict=True), 1):
            self._sheet.column_dimensions[get_column_letter(position)].width = min(max(len(name) + 2, 12), 40)
            cell.font = Font(bold=True)
        self._sheet.append(cells)
        # openpyxl gathers the rows in a temporary file, which it removes only on success or at a normal exit.
        self._cleanup.enter_context(removed_afterwards(Path(self._sheet._writer.out)))

    def write(self, columns: Columns) -> None:
        """Append the rows to the sheet."""
        values = [self._column_values(position, column) for position, column in enumerate(columns)]
        self._n_rows += len(values[0])
        if self._n_rows > _EXCEL_MAX_ROWS:
            raise InputError(f"A workbook holds at most {_EXCEL_MAX_ROWS:,} rows. End the name in .csv or .parquet.")
        for row in zip(*values, strict=True):
            checkpoint()
            self._sheet.append([self._cell(value) if type(value) is _Formatted else value for value in row])

    def finish(self) -> list[str]:
        """Compress the sheet into the workbook."""
        report("Packing the workbook")
        self._book.save(self.stream)
        return []

    def close(self) -> None:
        """Close and remove openpyxl's temporary file."""
        with self._cleanup:
            if self._sheet is not None and not self._sheet.closed:
                self._sheet.close()

    def _column_values(self, position: int, column: Floats | Texts | WholeNumbers) -> list[Any]:
        """Return a column's cells as numbers, dates, texts, `_Formatted` values, or None where they are empty."""
        if isinstance(column, WholeNumbers):
            return column.as_arrow().to_pylist()
        if not isinstance(column, Texts):
            return [number if math.isfinite(number) else None for number in column.tolist()]
        stays_text = position in self.layout.text_columns or position >= self.layout.n_input_columns
        model_decimal = self.layout.number_columns.get(position)
        distinct_values = []
        for text in column.distinct:
            value = None if stays_text else self._number_or_date(text, model_decimal)
            distinct_values.append(_text_value(text) if value is None else value)
        return [distinct_values[code] for code in column.codes.tolist()]

    def _number_or_date(self, text: str, model_decimal: str | None) -> Any:
        """Return a cell as a number or a date, or None if it must stay text for nothing to be lost, as 007 must.

        `model_decimal` is the mark with which the model reads the column, or None if it does not read it as numbers.
        """
        if _loses_digits(text):
            return None
        is_number_column = model_decimal is not None
        decimal = model_decimal or self.layout.decimal
        if is_number_column and parse_number(text, decimal) is None:
            decimal = "," if decimal == "." else "."
        if _PLAIN_NUMBER[decimal].fullmatch(text) and (is_number_column or len(text) <= _MAX_EXACT_DIGITS):
            number = float(text.replace(decimal, "."))
            if math.isfinite(number):
                return _with_trailing_zeros(number, decimals=text.partition(decimal)[2])
        if is_number_column:
            parsed = parse_number(text, decimal)
            if parsed is not None and math.isfinite(parsed):
                return _Formatted(parsed, _number_format(parsed, text))
        if _ISO_DATE.fullmatch(text):
            with suppress(ValueError):  # such as a thirteenth month
                return date.fromisoformat(text)
        return None

    def _cell(self, formatted: _Formatted) -> Any:
        """Return openpyxl's cell for a value with a format. A text in it is never a formula."""
        from openpyxl.cell import WriteOnlyCell

        cell = WriteOnlyCell(self._sheet, formatted.value)
        cell.number_format = formatted.format
        if isinstance(formatted.value, str):
            cell.data_type = "s"
        return cell


def _with_trailing_zeros(number: float, decimals: str) -> float | _Formatted:
    """Return a number, with a format if it needs one to show all the digits `decimals`, as 2.50 does."""
    if not decimals.endswith("0"):
        return number
    return _Formatted(number, "0." + "0" * min(len(decimals), _EXCEL_MAX_DECIMALS))


def _number_format(number: float, text: str) -> str:
    """Return the Excel format that shows a number with the percent or currency sign that its `text` has."""
    is_percentage = "%" in text
    shown = number * 100 if is_percentage else number
    decimals = "" if round(shown, 9).is_integer() else ".00"
    if is_percentage:
        return f"0{decimals}%"
    for currency in "$€£¥₹":
        if currency in text:
            return f'"{currency}"#,##0{decimals}'
    return "General"


def _text_value(text: str) -> str | _Formatted | None:
    """Return a text as a cell's value that stays text.

    openpyxl takes text that begins with = or # for a formula or an error, and so would Excel once it is edited.
    """
    escaped = _escape_for_xml(text)
    if text.startswith(("=", "+", "-", "@", "#")):
        return _Formatted(escaped, _EXCEL_TEXT_FORMAT)
    return escaped or None


def _escape_for_xml(text: str) -> str:
    """Return a text with Excel's escapes for what XML forbids. Raise `InputError` if it is too long for a cell."""
    escaped = _NEEDS_XML_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)
    if len(escaped) > _EXCEL_MAX_CHARACTERS:
        raise InputError(
            f"The text {shortened(text, 30)!r} is too long for a workbook. End the name in .csv or .parquet."
        )
    return escaped


# Parquet

_SPELLINGS_OF_NULL = frozenset({"", "na", "n/a", "nan", "null"})


class ParquetWriter(Writer):
    """Writes Parquet, with the model's numeric columns and the added numbers as doubles, and all else as text.

    A numeric column in which any cell would be lost as a double, such as `41k`, is written as text instead. That is
    known only after the last row, so the rows wait in a temporary file with those columns in both forms: as text in
    their own places, and as numbers after all the others.
    """

    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._names: list[str] = []
        self._kept_as_text: set[int] = set()  # the model's numeric columns that hold something else too
        self._buffer = tempfile.TemporaryFile()  # noqa: SIM115
        self._buffer_writer: Any = None

    def begin(self, header: list[str]) -> None:
        """Choose the names of the columns, which readers of Parquet need to be distinct."""
        for position, name in enumerate(header, 1):
            is_usable = name and name not in self._names
            self._names.append(name if is_usable else f"{name} (column {position})".lstrip())

    def write(self, columns: Columns) -> None:
        """Add the rows to the temporary file."""
        arrays = [_arrow_array(column) for column in columns]
        for position in self.layout.number_columns:
            arrays.append(_arrow_array(self._parse_numbers(position, columns[position])))
        batch = pa.record_batch(arrays, names=[str(index) for index in range(len(arrays))])
        if self._buffer_writer is None:
            self._buffer_writer = pa.ipc.new_stream(self._buffer, batch.schema)
        self._buffer_writer.write_batch(batch)

    def finish(self) -> list[str]:
        """Copy one form of each column to the Parquet file, and return notes on numeric columns that stayed text."""
        from pyarrow import parquet

        self._buffer_writer.close()
        self._buffer.seek(0)
        sources = list(range(len(self._names)))  # for each column, its index in the temporary file
        for index, position in enumerate(self.layout.number_columns, start=len(self._names)):
            if position not in self._kept_as_text:
                sources[position] = index
        batches = pa.ipc.open_stream(self._buffer)
        types = [batches.schema.types[index] for index in sources]
        schema = pa.schema(list(zip(self._names, types, strict=True)))
        with parquet.ParquetWriter(self.stream, schema) as file:
            for batch in batches:
                checkpoint()
                file.write_batch(pa.record_batch([batch.column(index) for index in sources], schema=schema))
        return [
            f"{self._names[position]!r} was written as text, since not all of its cells are numbers."
            for position in sorted(self._kept_as_text)
        ]

    def close(self) -> None:
        """Remove the temporary file."""
        self._buffer.close()

    def _parse_numbers(self, position: int, cells: Any) -> Floats:
        """Return one of the model's numeric columns as numbers, and record it if that loses any cell."""
        texts = cells.distinct
        numbers = read_numbers(texts, self.layout.number_columns[position])
        unparsed = np.flatnonzero(np.isnan(numbers))
        large = np.flatnonzero(np.abs(numbers) >= 10.0**_MAX_EXACT_DIGITS)
        has_words = any(texts[code].strip().lower() not in _SPELLINGS_OF_NULL for code in unparsed)
        if has_words or any(_loses_digits(texts[code]) for code in large):
            self._kept_as_text.add(position)
        return numbers[cells.codes]


def _arrow_array(column: Floats | Texts | WholeNumbers) -> Any:
    """Return a column as an Arrow array, in which an empty cell is null."""
    if isinstance(column, WholeNumbers):
        return column.as_arrow()
    if isinstance(column, Texts):
        return pa.array([text or None for text in column.distinct], pa.string()).take(column.codes)
    return pa.array(column, mask=np.isnan(column))


_WRITERS: dict[str, type[Writer]] = {
    ".csv": CsvWriter,
    ".tsv": TsvWriter,
    ".xlsx": WorkbookWriter,
    ".parquet": ParquetWriter,
}


def writer_for(path: PathLike) -> type[Writer]:
    """Return the writer of the format that the name's suffix stands for, which by default is delimited text."""
    return _WRITERS.get(Path(path).suffix.lower(), TextWriter)
