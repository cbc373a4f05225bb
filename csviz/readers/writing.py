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
_ODD_START = re.compile(r"\0(?:[\s'=+@]|-(?!\d+[.,]?\d*(?:e-?\d+)?\0))")
_ODD_END = re.compile(r"\0(?<=\s\0)")


def csv_cells(texts: Sequence[str], separator: str = ",") -> tuple[Sequence[str], Bools]:
    """Each text as a cell of CSV, and whether it got an apostrophe because a spreadsheet would run it."""
    is_marked, odd = np.zeros(len(texts), bool), _needing_care(texts, separator)
    if not odd:
        return texts, is_marked
    safe = [spreadsheet_safe(texts[at]) for at in odd]
    is_marked[odd] = [cell != texts[at] for at, cell in zip(odd, safe, strict=True)]
    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator=_QUOTE_ME + "\n")
    writer.writerows([cell + _QUOTE_ME * bool(_FRAGILE.search(texts[at]))] for at, cell in zip(odd, safe, strict=True))
    cells = list(texts)
    for at, line in zip(odd, lines, strict=True):
        cells[at] = line[:-1].replace(_QUOTE_ME, "")
    return cells, is_marked


def _needing_care(texts: Sequence[str], separator: str) -> list[int]:
    """Nearly all cells are written as they are, so the rest are found by searching all of them at once."""
    joined = "\0" + "\0".join(texts) + "\0"
    places = [found.start() + 1 for found in _ODD_START.finditer(joined)]
    places += [found.start() - 1 for found in _ODD_END.finditer(joined)]
    for mark in (mark for mark in f'{separator}"\r\n' if mark in joined):
        places += [found.start() for found in re.finditer(re.escape(mark), joined)]
    if not places:
        return []
    ends = np.cumsum(np.fromiter(map(len, texts), np.intp) + 1)
    return [at for at in np.unique(np.searchsorted(ends, places)).tolist() if at < len(texts) and texts[at]]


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
