"""The formats that scored rows are written in."""

from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike
from csviz.exports.scored_rows.outputs.parquet import ParquetWriter
from csviz.exports.scored_rows.outputs.text import TextWriter
from csviz.exports.scored_rows.outputs.workbook import WorkbookWriter
from csviz.exports.scored_rows.outputs.writer import Layout, Writer

__all__ = ["Layout", "writer_for"]

_WRITERS: dict[str, type[Writer]] = {".xlsx": WorkbookWriter, ".parquet": ParquetWriter}
_NOT_TEXT = (".xls", ".xlsm", ".xlsb", ".ods", ".gz", ".zip")


def writer_for(path: PathLike) -> type[Writer]:
    suffix = Path(path).suffix.lower()
    if suffix in _NOT_TEXT:
        raise InputError(f"Scored rows cannot be written as {suffix}. End the name in .csv, .xlsx or .parquet.")
    return _WRITERS.get(suffix, TextWriter)
