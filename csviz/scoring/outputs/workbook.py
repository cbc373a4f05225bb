"""Scored rows as an .xlsx workbook, in which numbers are numbers and no text is a formula."""

import math
import re
from contextlib import ExitStack, suppress
from datetime import date
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from csviz.common.arrays import Floats
from csviz.common.errors import InputError
from csviz.common.files import removed_afterwards
from csviz.common.progress import checkpoint, report
from csviz.common.text import shortened
from csviz.readers.formats.table import Texts
from csviz.runtime.reading.cells import parse_number
from csviz.scoring.outputs.writer import Columns, Layout, Writer, loses_digits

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
        distinct = [_text(text) if value is None else value for text, value in zip(column.distinct, typed, strict=True)]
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


def _text(text: str) -> Any:
    """openpyxl takes text that begins with = or # for a formula or an error, and so would Excel once it is edited."""
    return _Formatted(_escaped(text), "@") if text.startswith(tuple("=+-@#")) else _escaped(text) or None


def _escaped(text: str) -> str:
    escaped = _NOT_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    if len(escaped) > _MOST_LETTERS:
        raise InputError(
            f"The text {shortened(text, 30)!r} is too long for a workbook. End the name in .csv or .parquet."
        )
    return escaped
