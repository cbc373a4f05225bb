"""Writing rows as CSV in which people's text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from types import SimpleNamespace

import numpy as np

from csviz.common.arrays import Bools
from csviz.common.files import PathLike, atomic_write
from csviz.common.progress import report
from csviz.common.text import spreadsheet_safe
from csviz.data.dataset import Column, Dataset
from csviz.readers.formats.table import BATCH_CELLS, Texts

# Readers may trim a bare cell's spaces, or take its apostrophe for a quote. The csv module quotes any cell that holds
# a character of its line ending, so such cells and the ending both carry this mark, which no valid text holds.
_QUOTE_ME = "\udfff"
_FRAGILE = re.compile(r"\r|^[\s']|\s$")
_NOT_PLAIN = re.compile(r"""["\r\n]|\0[\s'=+@]|\s\0|\0-(?!\d+[.,]?\d*\0)""")


def csv_cells(texts: Sequence[str], separator: str = ",") -> tuple[Sequence[str], Bools]:
    """Each text as a cell of CSV, and whether it got an apostrophe because a spreadsheet would run it."""
    is_marked, joined = np.zeros(len(texts), bool), "\0" + "\0".join(texts) + "\0"
    if _NOT_PLAIN.search(joined):
        safe = list(map(spreadsheet_safe, texts))
        is_marked[:] = [cell != text for cell, text in zip(safe, texts, strict=True)]
        texts = [cell + _QUOTE_ME if _FRAGILE.search(text) else cell for cell, text in zip(safe, texts, strict=True)]
    elif separator not in joined:
        return texts, is_marked
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator=_QUOTE_ME + "\n")
    writer.writerows((text, "") for text in texts)  # alone on its line, an empty cell would be quoted
    return [line[:-3].replace(_QUOTE_ME, "") for line in lines], is_marked


def csv_cell(text: str, separator: str = ",") -> str:
    return csv_cells([text], separator)[0][0]


def write_dataset(dataset: Dataset, path: PathLike) -> None:
    """Every column, ignored ones too, and then the label."""
    columns = [*dataset.columns, Column(dataset.label, dataset.y.astype(float), dataset.classes)]
    step = max(100, BATCH_CELLS // len(columns))
    with atomic_write(path) as stream:
        stream.write(_lines([csv_cell(column.name)] for column in columns))
        for start in range(0, len(dataset), step):
            report("Saving the rows", start / len(dataset))
            stream.write(_lines(_cells(column, slice(start, start + step)) for column in columns))


def _lines(columns: Iterable[Sequence[str]]) -> bytes:
    return "".join([",".join(row) + "\n" for row in zip(*columns, strict=True)]).encode("utf-8", "replace")


def _cells(column: Column, rows: slice) -> list[str]:
    texts = Texts.of_numbers(column.values[rows])
    if column.categories is None:
        return texts.cells()
    names, _ = csv_cells([text and column.categories[int(text)] for text in texts.distinct])
    return Texts(texts.codes, list(names)).cells()
