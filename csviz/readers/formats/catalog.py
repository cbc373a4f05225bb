"""The list of file formats, and opening a file of any of them. To add one, list its module's `FORMAT` here."""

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
DATA_SUFFIXES = tuple(suffix for file_format in reversed(FORMATS) for suffix in file_format.suffixes)

# How files that are not tables start, and what to say of each after its name.
_UNSUPPORTED_FILES = {
    rb"(?s)PK\x03\x04.{26}formatcsviz ": "is a model or an experiment saved by csviz, not a table",
    rb"BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|\x28\xb5\x2f\xfd": "is compressed. Unpack it first",
    rb"%PDF-|\x89PNG|\xff\xd8\xff": "is a document or a picture, not a table",
    rb"ARROW1|SQLite format|\x93NUMPY": "is in a format that csviz does not read. Save it as CSV",
    rb"(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*\"[^\n]*:": "holds JSON, not a table. Save the rows as CSV",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml|table)": "is a web page or XML. Save the table as CSV or .xlsx",
}
_ARCHIVE_WORKBOOK_OR_PARQUET = re.compile(rb"PK\x03|\x1f\x8b|\xd0\xcf\x11|PAR1\x15")


def refuse_unsupported_file(file: InputFile) -> None:
    """Raise `InputError` for a file of a well-known kind that cannot be read, and say what it is."""
    is_tar = file.start[257:262] == b"ustar"
    if is_tar or (file.compressed and _ARCHIVE_WORKBOOK_OR_PARQUET.match(file.start)):
        raise InputError(f"{file.name} holds an archive, a workbook or Parquet, not text. Unpack it first.")
    for pattern, message in _UNSUPPORTED_FILES.items():
        if re.match(pattern, file.start[:1000]):
            raise InputError(f"{file.name} {message}.")


@contextmanager
def open_table(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open a file as a table, in whichever format its content shows."""
    if options.decimal not in (None, ".", ","):
        raise InputError(f"The decimal mark must be '.' or ','; got {options.decimal!r}.")
    if options.header_row is not None and options.header_row < 0:
        raise InputError(f"The header row counts from 1, and 0 means none; got {options.header_row}.")
    refuse_unsupported_file(file)
    if options.sheet is not None and not spreadsheet.is_workbook(file):
        raise InputError(f"{file.name} is not a workbook, so it has no sheet {options.sheet!r}.")
    file_format = next(candidate for candidate in FORMATS if candidate.recognises(file))
    with file_format.open(file, options) as table:
        yield orange.parse_header_prefixes(table, is_tab_file=file.suffix == ".tab")
