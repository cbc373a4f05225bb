"""Scored rows as CSV. Each different text is quoted once, and pyarrow lays the cells out in lines."""

import codecs
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import compute

from csviz.common.arrays import Floats
from csviz.common.text import counted
from csviz.readers.formats.table import Texts
from csviz.readers.writing import csv_cells
from csviz.scoring.outputs.writer import Columns, Layout, Writer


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
        lines = compute.binary_join_element_wise(*cells, _text(self._separator))
        self.stream.write(
            compute.binary_join(pa.LargeListArray.from_arrays([0, len(lines)], lines), _text("\n"))[0].as_buffer()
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


def _text(text: str) -> Any:
    return pa.scalar(text, pa.large_string())
