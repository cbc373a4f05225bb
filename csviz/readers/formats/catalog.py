"""The table of formats. To add one, write a module with a `FORMAT` and list it here."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from csviz.common.errors import InputError
from csviz.data.dataset import ReadOptions
from csviz.readers.formats import arff, delimited, libsvm, orange, parquet, spreadsheet
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.table import Table

# The first to recognise a file reads it, and delimited text recognises anything.
FORMATS = (spreadsheet.FORMAT, parquet.FORMAT, arff.FORMAT, orange.FORMAT, libsvm.FORMAT, delimited.FORMAT)
DATA_SUFFIXES = tuple(suffix for format_ in reversed(FORMATS) for suffix in format_.suffixes)

_OTHER_FILES = {
    rb"(?s)PK\x03\x04.{26}formatcsviz ": "is a model or an experiment saved by csviz, not a table",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": "is compressed. Unpack it first",
    rb"%PDF-|\x89PNG|\xff\xd8\xff": "is a document or a picture, not a table",
    rb"ARROW1|SQLite format|\x93NUMPY": "is in a format that csviz does not read. Save it as CSV",
    rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*\"[^\n]*:": "holds JSON, not a table. Save the rows as CSV",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "is a web page or XML. Save the table as CSV or .xlsx",
}


def refuse_other_files(file: InputFile) -> None:
    is_tar = file.start[257:262] == b"ustar"
    if is_tar or (file.compressed and re.match(rb"PK\x03|\x1f\x8b|\xd0\xcf\x11|PAR1\x15", file.start)):
        raise InputError(f"{file.name} holds an archive, a workbook or Parquet, not text. Unpack it first.")
    for start, complaint in _OTHER_FILES.items():
        if re.match(start, file.start[:1000]):
            raise InputError(f"{file.name} {complaint}.")


@contextmanager
def open_table(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    if options.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ','; got {options.decimal!r}.")
    if options.header_row is not None and options.header_row < 0:
        raise InputError(f"The header row counts from 1, and 0 means none; got {options.header_row}.")
    refuse_other_files(file)
    if options.sheet is not None and not spreadsheet.is_workbook(file):
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {options.sheet!r}.")
    with next(format_ for format_ in FORMATS if format_.recognises(file)).open(file, options) as table:
        yield orange.without_prefixes(table, is_tab=file.suffix == ".tab")
