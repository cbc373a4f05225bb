"""Writing rows as CSV in which people's text stays text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np

from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.common.text import spreadsheet_safe
from csviz.data.dataset import Column, Dataset
from csviz.readers.formats.table import BATCH_CELLS, Texts

# Readers may trim a bare cell's spaces, or take its apostrophe for a quote. The csv module quotes any cell that holds
# a character of its line ending, so such cells and the ending both carry this mark, which no valid text holds.
_QUOTE_ME = "\udfff"
_FRAGILE = re.compile(r"\r|^[\s']|\s$")
_NOT_PLAIN = re.compile(r"\r|\0[\s'=+@]|\s\0|\0-(?!\d+\.?\d*\0)")


def csv_text(rows: Iterable[Iterable[str]], separator: str = ",") -> str:
    """People's text must come through `as_text` or `text_column`."""
    lines = io.StringIO()
    csv.writer(lines, delimiter=separator, lineterminator=_QUOTE_ME + "\n").writerows(rows)
    return lines.getvalue().replace(_QUOTE_ME, "")


def csv_lines(columns: Iterable[Sequence[str]]) -> bytes:
    return csv_text(zip(*columns, strict=True)).encode("utf-8", "replace")


def as_text(cell: str) -> str:
    """For `csv_text`: with an apostrophe if a spreadsheet would run it."""
    return spreadsheet_safe(cell) + _QUOTE_ME * bool(_FRAGILE.search(cell))


def csv_cell(text: str, separator: str = ",") -> str:
    return csv_text([[as_text(text), ""]], separator)[:-2]


def text_column(texts: Texts) -> tuple[list[str], int]:
    """Each row's cell `as_text`, and how many of them got an apostrophe."""
    if not _NOT_PLAIN.search("\0" + "\0".join(texts.distinct) + "\0"):
        return texts.cells(), 0
    marked = np.array([spreadsheet_safe(text) != text for text in texts.distinct])
    return Texts(texts.codes, list(map(as_text, texts.distinct))).cells(), int(marked[texts.codes].sum())


def write_dataset(dataset: Dataset, path: PathLike) -> None:
    """Every column, ignored ones too, and then the label."""
    columns = [*dataset.columns, Column(dataset.label, dataset.y.astype(float), dataset.classes)]
    step = max(100, BATCH_CELLS // len(columns))
    with atomic_write(path) as stream:
        stream.write(csv_lines([as_text(column.name)] for column in columns))
        for start in range(0, len(dataset), step):
            report("Saving the rows", start / len(dataset))
            stream.write(csv_lines(_cells(column, slice(start, start + step)) for column in columns))


def _cells(column: Column, rows: slice) -> list[str]:
    texts = Texts.of_numbers(column.values[rows])
    if column.categories is None:
        return texts.cells()
    return text_column(Texts(texts.codes, [text and column.categories[int(text)] for text in texts.distinct]))[0]
