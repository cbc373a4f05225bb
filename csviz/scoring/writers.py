"""What every format of scored rows does.

Scored rows as CSV. Each different text is quoted once, and pyarrow lays the cells out in lines.

Scored rows as an .xlsx workbook, in which numbers are numbers and no text is a formula.

Scored rows as Parquet: the model's numeric columns and the added numbers as doubles, and all else as text.

A numeric column in which any cell would be lost as a double, such as `41k`, is written as text instead. That is known
only after the last row, so the rows wait in a temporary file with those columns in both forms.

The formats that scored rows are written in.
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

Columns = Sequence[Floats | Texts]


@dataclass(frozen=True)
class Layout:
    """What is known of the input."""

    width: int  # its columns come first, always as text
    separator: str | None
    decimal: str
    numbers: Mapping[int, str]  # the columns that the model reads as numbers, with the decimal mark that it uses
    names: Collection[int]  # and as categories or as the label
    for_spreadsheet: bool


def loses_digits(text: str) -> bool:
    """Return whether a cell is a whole number with more digits than a double is sure to keep, such as an id."""
    digits = text.strip().lstrip("+-")
    return digits.isdigit() and len(digits) > 15


class Writer(ABC):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        self.stream, self.layout = stream, layout

    @abstractmethod
    def begin(self, header: list[str]) -> None: ...

    @abstractmethod
    def write(self, columns: Columns) -> None: ...

    @abstractmethod
    def finish(self) -> list[str]:
        """Complete the file, and give notes on what had to change."""

    def close(self) -> None:  # noqa: B027
        """Let go of what is held, whether or not the file was finished."""


class TextWriter(Writer):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._decimal = layout.decimal if layout.for_spreadsheet else "."
        self._separator = self._choose_separator(layout.separator if layout.for_spreadsheet else None)
        self._marked = 0

    def _choose_separator(self, wanted: str | None) -> str:
        """Return the `wanted` separator, or else the usual one for the decimal mark."""
        if wanted and wanted != " ":
            return wanted
        return ";" if self._decimal == "," else ","

    def begin(self, header: list[str]) -> None:
        # Without a byte order mark, Excel reads the text in the local code page.
        self.stream.write(codecs.BOM_UTF8 * self.layout.for_spreadsheet)
        self.write([Texts.of([name]) for name in header])

    def write(self, columns: Columns) -> None:
        cells = [self._texts(column) if isinstance(column, Texts) else self._numbers(column) for column in columns]
        lines = compute.binary_join_element_wise(*cells, _arrow_text(self._separator))
        self.stream.write(
            compute.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), _arrow_text("\n"))[0].as_buffer()
        )
        self.stream.write(b"\n")

    def finish(self) -> list[str]:
        marked = counted(self._marked, "cell")
        note = f"{marked} that a spreadsheet would run as a formula got an apostrophe in front, to stay text."
        return [note] if self._marked else []

    def _texts(self, texts: Texts) -> Any:
        cells, is_marked = csv_cells(texts.distinct, self._separator)
        self._marked += int(is_marked[texts.codes].sum())
        return pa.array(cells, pa.large_string()).take(texts.codes)

    def _numbers(self, numbers: Floats) -> Any:
        cells = six_figures(numbers)
        if self._decimal != ".":
            cells = compute.replace_substring(cells, ".", self._decimal)
        return self._texts(Texts.of(cells.to_pylist())) if self._separator in f"{self._decimal}-+e0123456789" else cells


def six_figures(numbers: Floats) -> Any:
    """Each number as `%.6g` writes it, and NaN as nothing. For speed, pyarrow writes those of everyday size."""
    numbers, sizes = numbers + 0.0, np.abs(numbers)
    everyday = (sizes >= 1e-4) & (sizes < 999_999)
    scale = 10.0 ** (5 - np.floor(np.log10(np.where(everyday, sizes, 1))))
    scaled = np.where(everyday, numbers, 0) * scale
    rounded = np.rint(scaled)
    others = ~(everyday | (numbers == 0)) | (np.abs(scaled - rounded) > 0.499999)  # a near tie needs exact rounding
    spelt = ["" if number != number else f"{number:.6g}" for number in numbers[others].tolist()]
    cells = pa.array(rounded / scale).cast(pa.large_string())
    return compute.replace_with_mask(cells, others, pa.array(spelt, pa.large_string())) if spelt else cells


class CsvWriter(TextWriter):
    """Text for a name that ends in .csv, which a spreadsheet would not split at tabs."""

    def _choose_separator(self, wanted: str | None) -> str:
        return super()._choose_separator(None if wanted == "\t" else wanted)


class TsvWriter(TextWriter):
    """Text for a name that ends in .tsv, which is always separated by tabs."""

    def _choose_separator(self, wanted: str | None) -> str:
        return "\t"


def _arrow_text(text: str) -> Any:
    return pa.scalar(text, pa.large_string())


_MOST_ROWS, _MOST_COLUMNS, _MOST_LETTERS, _MOST_DIGITS = 1_048_576, 16_384, 32_767, 15  # Excel's
_PLAIN_NUMBER = {point: re.compile(rf"-?(0|[1-9][0-9]*)(\{point}[0-9]+)?") for point in ".,"}
_DATE = re.compile(r"(19|[2-9][0-9])[0-9]{2}-[0-9]{2}-[0-9]{2}")
_NOT_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Formatted(NamedTuple):
    value: Any
    format: str


class WorkbookWriter(Writer):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._sheet: Any = None
        self._cleanup = ExitStack()

    def begin(self, header: list[str]) -> None:
        from openpyxl import Workbook
        from openpyxl.styles import Font
        from openpyxl.utils import get_column_letter

        if len(header) > _MOST_COLUMNS:
            raise InputError(f"A workbook holds at most {_MOST_COLUMNS:,} columns. End the name in .csv or .parquet.")
        self._book, self._rows = Workbook(write_only=True), 1
        self._sheet = self._book.create_sheet("Scored rows")
        self._sheet.freeze_panes = "A2"
        cells = [self._cell(_Formatted(_escaped(name), "@")) for name in header]
        for position, (name, cell) in enumerate(zip(header, cells, strict=True), 1):
            self._sheet.column_dimensions[get_column_letter(position)].width = min(max(len(name) + 2, 12), 40)
            cell.font = Font(bold=True)
        self._sheet.append(cells)
        # openpyxl gathers the rows in a temporary file, which it removes only on success or at a normal exit.
        self._cleanup.enter_context(removed_afterwards(Path(self._sheet._writer.out)))

    def write(self, columns: Columns) -> None:
        values = [self._values(*column) for column in enumerate(columns)]
        self._rows += len(values[0])
        if self._rows > _MOST_ROWS:
            raise InputError(f"A workbook holds at most {_MOST_ROWS:,} rows. End the name in .csv or .parquet.")
        for row in zip(*values, strict=True):
            checkpoint()
            self._sheet.append([self._cell(value) if type(value) is _Formatted else value for value in row])

    def finish(self) -> list[str]:
        report("Packing the workbook")
        self._book.save(self.stream)
        return []

    def close(self) -> None:
        with self._cleanup:
            if self._sheet is not None and not self._sheet.closed:
                self._sheet.close()

    def _values(self, position: int, column: Floats | Texts) -> list[Any]:
        if not isinstance(column, Texts):
            return [number if math.isfinite(number) else None for number in column.tolist()]
        is_name = position in self.layout.names or position >= self.layout.width
        typed = [None if is_name else self._typed(text, self.layout.numbers.get(position)) for text in column.distinct]
        distinct = [
            _text_cell(text) if value is None else value for text, value in zip(column.distinct, typed, strict=True)
        ]
        return [distinct[code] for code in column.codes.tolist()]

    def _typed(self, text: str, model_decimal: str | None) -> Any:
        """Return a cell as a number or a date, or None if it must stay text for nothing to be lost, as 007 must.

        `model_decimal` is the mark with which the model reads the column, or None if it does not read it as numbers.
        """
        if loses_digits(text):
            return None
        is_number = model_decimal is not None
        point = model_decimal or self.layout.decimal
        if is_number and parse_number(text, point) is None:
            point = "," if point == "." else "."
        if _PLAIN_NUMBER[point].fullmatch(text) and (is_number or len(text) <= _MOST_DIGITS):
            number, places = float(text.replace(point, ".")), text.partition(point)[2]
            if math.isfinite(number):
                return _Formatted(number, "0." + "0" * len(places[:30])) if places.endswith("0") else number
        if is_number and (read := parse_number(text, point)) is not None and math.isfinite(read):
            sign = next((f'"{mark}"' for mark in "$€£¥₹" if mark in text), "")
            places = "" if round(read * 100 ** ("%" in text), 9).is_integer() else ".00"
            return _Formatted(read, f"0{places}%" if "%" in text else f"{sign}#,##0{places}" if sign else "General")
        if _DATE.fullmatch(text):
            with suppress(ValueError):  # such as a thirteenth month
                return date.fromisoformat(text)
        return None

    def _cell(self, formatted: _Formatted) -> Any:
        from openpyxl.cell import WriteOnlyCell

        cell = WriteOnlyCell(self._sheet, formatted.value)
        cell.number_format = formatted.format
        if isinstance(formatted.value, str):
            cell.data_type = "s"
        return cell


def _text_cell(text: str) -> Any:
    """openpyxl takes text that begins with = or # for a formula or an error, and so would Excel once it is edited."""
    return _Formatted(_escaped(text), "@") if text.startswith(tuple("=+-@#")) else _escaped(text) or None


def _escaped(text: str) -> str:
    escaped = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped) > _MOST_LETTERS:
        raise InputError(
            f"The text {shortened(text, 30)!r} is too long for a workbook. End the name in .csv or .parquet."
        )
    return escaped


_SPELLINGS_OF_NULL = frozenset({"", "na", "n/a", "nan", "null"})


class ParquetWriter(Writer):
    def __init__(self, stream: BinaryIO, layout: Layout) -> None:
        super().__init__(stream, layout)
        self._names: list[str] = []
        self._as_text: set[int] = set()  # the model's numeric columns that hold something else too
        self._waiting = tempfile.TemporaryFile()  # noqa: SIM115
        self._waiting_writer: Any = None

    def begin(self, header: list[str]) -> None:
        for position, name in enumerate(header, 1):  # readers need a different name for every column
            self._names.append(name if name and name not in self._names else f"{name} (column {position})".lstrip())

    def write(self, columns: Columns) -> None:
        arrays = [_array(column) for column in columns]
        arrays += [_array(self._numbers(position, columns[position])) for position in self.layout.numbers]
        batch = pa.record_batch(arrays, names=list(map(str, range(len(arrays)))))
        if self._waiting_writer is None:
            self._waiting_writer = pa.ipc.new_stream(self._waiting, batch.schema)
        self._waiting_writer.write_batch(batch)

    def finish(self) -> list[str]:
        from pyarrow import parquet

        self._waiting_writer.close()
        self._waiting.seek(0)
        chosen = list(range(len(self._names)))
        for as_numbers, position in enumerate(self.layout.numbers, len(self._names)):
            if position not in self._as_text:
                chosen[position] = as_numbers
        batches = pa.ipc.open_stream(self._waiting)
        schema = pa.schema([(name, batches.schema.types[at]) for name, at in zip(self._names, chosen, strict=True)])
        with parquet.ParquetWriter(self.stream, schema) as file:
            for batch in batches:
                checkpoint()
                file.write_batch(pa.record_batch([batch.column(at) for at in chosen], schema=schema))
        return [
            f"{self._names[position]!r} was written as text, since not all of its cells are numbers."
            for position in sorted(self._as_text)
        ]

    def close(self) -> None:
        self._waiting.close()

    def _numbers(self, position: int, cells: Any) -> Floats:
        """Return one of the model's numeric columns as numbers, and note it if that loses any cell."""
        texts = cells.distinct
        numbers = read_numbers(texts, self.layout.numbers[position])
        has_words = any(texts[at].strip().lower() not in _SPELLINGS_OF_NULL for at in np.flatnonzero(np.isnan(numbers)))
        if has_words or any(loses_digits(texts[at]) for at in np.flatnonzero(np.abs(numbers) >= 1e15)):
            self._as_text.add(position)
        return numbers[cells.codes]


def _array(column: Floats | Texts) -> Any:
    """Return a column as an Arrow array, in which an empty cell is null."""
    if isinstance(column, Texts):
        return pa.array([text or None for text in column.distinct], pa.string()).take(column.codes)
    return pa.array(column, mask=np.isnan(column))


__all__ = ["Layout", "writer_for"]

_WRITERS: dict[str, type[Writer]] = {
    ".csv": CsvWriter,
    ".tsv": TsvWriter,
    ".xlsx": WorkbookWriter,
    ".parquet": ParquetWriter,
}


def writer_for(path: PathLike) -> type[Writer]:
    """Return the writer of the format that the name's suffix stands for."""
    return _WRITERS.get(Path(path).suffix.lower(), TextWriter)
