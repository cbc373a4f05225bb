"""Writing rows as CSV in which people's text stays text."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.common.text import spreadsheet_safe
from csviz.data.dataset import Column, Dataset
from csviz.readers.formats.table import BATCH_CELLS, Texts

_AWKWARD = re.compile(r"""["\r\n]|^[\s']|\s$""")
_NOT_PLAIN = re.compile(r"""[,"\r\n]|\0[\s'=+@]|\s\0|\0-(?!\d+\.?\d*\0)""")


def csv_cell(text: str, separator: str = ",") -> str:
    """Marked as text if a spreadsheet would run it, and quoted if need be."""
    safe = spreadsheet_safe(text)
    return '"' + safe.replace('"', '""') + '"' if separator in safe or _AWKWARD.search(text) else safe


def csv_column(texts: Texts) -> tuple[list[str], int]:
    """Each row's cell, and how many of them had to be marked as text."""
    if not _NOT_PLAIN.search("\0" + "\0".join(texts.distinct) + "\0"):
        return texts.cells(), 0
    marked = np.array([spreadsheet_safe(text) != text for text in texts.distinct])
    return Texts(texts.codes, list(map(csv_cell, texts.distinct))).cells(), int(marked[texts.codes].sum())


def csv_lines(columns: Iterable[Sequence[str]]) -> bytes:
    """From columns of cells that are ready to write."""
    return "".join([",".join(row) + "\n" for row in zip(*columns, strict=True)]).encode("utf-8", "replace")


def write_dataset(dataset: Dataset, path: PathLike) -> None:
    """Every column, ignored ones too, and then the label."""
    columns = [*dataset.columns, Column(dataset.label, dataset.y.astype(float), dataset.classes)]
    step = max(100, BATCH_CELLS // len(columns))
    with atomic_write(path) as stream:
        stream.write(csv_lines([csv_cell(column.name)] for column in columns))
        for start in range(0, len(dataset), step):
            report("Saving the rows", start / len(dataset))
            stream.write(csv_lines(_cells(column, slice(start, start + step)) for column in columns))


def _cells(column: Column, rows: slice) -> list[str]:
    texts = Texts.of_numbers(column.values[rows])
    if column.categories is None:
        return texts.cells()
    return csv_column(Texts(texts.codes, [text and column.categories[int(text)] for text in texts.distinct]))[0]
