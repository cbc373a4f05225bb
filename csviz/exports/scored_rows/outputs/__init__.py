"""The formats that scored rows are written in."""

from pathlib import Path

from csviz.common.files import PathLike
from csviz.exports.scored_rows.outputs.parquet import ParquetWriter
from csviz.exports.scored_rows.outputs.text import CsvWriter, TextWriter, TsvWriter
from csviz.exports.scored_rows.outputs.workbook import WorkbookWriter
from csviz.exports.scored_rows.outputs.writer import Layout, Writer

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
