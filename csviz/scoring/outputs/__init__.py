"""The formats that scored rows are written in."""

from pathlib import Path

from csviz.common.files import PathLike
from csviz.scoring.outputs.parquet import ParquetWriter
from csviz.scoring.outputs.text import CsvWriter, TextWriter, TsvWriter
from csviz.scoring.outputs.workbook import WorkbookWriter
from csviz.scoring.outputs.writer import Layout, Writer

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
