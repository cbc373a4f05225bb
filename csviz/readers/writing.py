"""Writing rows as CSV that reads back as it was, and in which a spreadsheet takes no text for a formula."""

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
from csviz.readers.formats.table import BATCH_CELLS
from csviz.runtime.reading.columns import Texts

# Readers may trim a bare cell's spaces, or take its apostrophe for a quote, so such a cell must be quoted.
_NEEDS_QUOTES = re.compile(r"\r|^[\s']|\s$")
# The csv module quotes any cell that holds a character of its line ending. To force quotes, the cell and the ending
# both carry this character, which no valid text holds.
_FORCE_QUOTES = "\udfff"
# These search many texts at once, joined by NULs. A negative number is not a formula.
_SPECIAL_START = re.compile(r"\0(?:[\s'=+@]|-(?!\d+[.,]?\d*(?:e-?\d+)?\0))")
_SPECIAL_END = re.compile(r"\0(?<=\s\0)")


def csv_cells(texts: Sequence[str], separator: str = ",") -> tuple[Sequence[str], Bools]:
    """Return each text as a cell of CSV, and which got an apostrophe because a spreadsheet would run them."""
    is_marked = np.zeros(len(texts), bool)
    positions = _find_special_texts(texts, separator)
    if not positions:
        return texts, is_marked

    lines: list[str] = []
    writer = csv.writer(SimpleNamespace(write=lines.append), delimiter=separator, lineterminator=_FORCE_QUOTES + "\n")
    cells = list(texts)
    for position in positions:
        text = texts[position]
        safe_text = spreadsheet_safe(text)
        is_marked[position] = safe_text != text
        writer.writerow([safe_text + _FORCE_QUOTES if _NEEDS_QUOTES.search(text) else safe_text])
        cells[position] = lines.pop().removesuffix("\n").replace(_FORCE_QUOTES, "")
    return cells, is_marked


def csv_cell(text: str, separator: str = ",") -> str:
    """Return one text as a cell of CSV."""
    cells, _ = csv_cells([text], separator)
    return cells[0]


def _find_special_texts(texts: Sequence[str], separator: str) -> list[int]:
    """Return the positions of the texts that may need quotes or an apostrophe.

    Nearly all texts are written as they are, so it is quickest to join them and search them all at once.
    """
    joined = "\0" + "\0".join(texts) + "\0"
    offsets = [match.start() + 1 for match in _SPECIAL_START.finditer(joined)]
    offsets += [match.start() - 1 for match in _SPECIAL_END.finditer(joined)]
    for character in f'{separator}"\r\n':
        if character in joined:
            offsets += [match.start() for match in re.finditer(re.escape(character), joined)]
    if not offsets:
        return []
    text_ends = np.cumsum(np.fromiter(map(len, texts), np.intp) + 1)
    positions = np.unique(np.searchsorted(text_ends, offsets)).tolist()
    return [position for position in positions if position < len(texts) and texts[position]]


def write_dataset(dataset: Dataset, path: PathLike) -> None:
    """Write every column, ignored ones too, and then the label, as CSV."""
    columns = [*dataset.columns, Column(dataset.label, dataset.y.astype(float), dataset.classes)]
    batch_size = max(100, BATCH_CELLS // len(columns))
    with atomic_write(path) as stream:
        stream.write(_encode_rows([csv_cell(column.name)] for column in columns))
        for start in range(0, len(dataset), batch_size):
            report("Saving the rows", start / len(dataset))
            rows = slice(start, start + batch_size)
            stream.write(_encode_rows(_format_cells(column, rows) for column in columns))


def _encode_rows(columns: Iterable[Sequence[str]]) -> bytes:
    """Return the lines that these columns of ready cells make, as UTF-8."""
    lines = [",".join(row) + "\n" for row in zip(*columns, strict=True)]
    return "".join(lines).encode("utf-8", "replace")


def _format_cells(column: Column, rows: slice) -> list[str]:
    """Return some rows of a column as cells of CSV. A missing value is an empty cell."""
    values = Texts.of_numbers(column.values[rows])
    if column.categories is None:
        return values.cells()
    names = [column.categories[int(position)] if position else "" for position in values.distinct]
    cells, _ = csv_cells(names)
    return Texts(values.codes, list(cells)).cells()
