"""Reading a file of test rows, or of rows to score, with the help of the column names that training used."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions, Source
from csviz.readers.column_names import match_columns
from csviz.readers.formats.catalog import open_table
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import evident_decimal
from csviz.readers.formats.table import Table
from csviz.readers.raw_table import RawTable, read_table
from csviz.readers.roles import ColumnUse
from csviz.runtime.reading.cells import is_number


@contextmanager
def open_with_columns(file: InputFile, options: ReadOptions, needed: Collection[str]) -> Iterator[Table]:
    """Open a file of rows to score, whose header is recognised by the `needed` names.

    A first row that holds them is the header, whatever the rows below it look like. Every row below the header is
    data, so a row of unreadable cells is not mistaken for a title or a line of units.
    """
    with open_table(file, options) as table:
        line = _find_better_header_line(file, table, options, needed)
        if line is None:
            yield table
            return
    with open_table(file, replace(options, header_row=line)) as table:
        yield table


def _find_better_header_line(
    file: InputFile, guessed: Table, options: ReadOptions, needed: Collection[str]
) -> int | None:
    """Return the header line with which to open the file again, or None if the `guessed` table will do."""
    line = guessed.settings.header_row
    if options.header_row is not None or line is None:
        return None
    if _has_all(needed, guessed.names):
        skips_rows = not guessed.head or guessed.head[0].line > line + 1
        return line if line and skips_rows else None
    if line != 1 and _has_header_on_first_line(file, options, needed):
        return 1
    return _find_numeric_header(guessed, options, needed)


def _has_header_on_first_line(file: InputFile, options: ReadOptions, needed: Collection[str]) -> bool:
    """Return whether the file's first line holds all the `needed` names."""
    try:
        with open_table(file, replace(options, header_row=1)) as table:
            return _has_all(needed, table.names)
    except InputError:
        return False


def _find_numeric_header(table: Table, options: ReadOptions, needed: Collection[str]) -> int | None:
    """Return the line of a header that was taken for data because some `needed` names are numbers, or None."""
    if options.header_row is not None or any(table.header) or not table.head or not any(map(is_number, needed)):
        return None
    first_row = table.head[0]
    return first_row.line if _has_all(needed, [cell.strip() for cell in first_row.cells]) else None


def _has_all(needed: Collection[str], names: Collection[str]) -> bool:
    """Return whether every needed name has a match among `names`."""
    return len(match_columns(needed, names)) == len(needed)


def read_test_table(source: Source, training: RawTable, uses: Mapping[str, ColumnUse]) -> RawTable:
    """Read the source's test file.

    The separator, header row and sheet that were set for the training file are used if they find the training
    columns. Otherwise they are guessed.
    """
    assert source.test_path is not None
    options = source.options
    file = InputFile(source.test_path, encoding=options.encoding)
    needed = [name for name, use in uses.items() if use.role != "ignored" and not use.is_tentative]
    keep_as_text = []
    for number, (name, use) in enumerate(uses.items(), 1):
        if not use.numeric:
            keep_as_text += [name, str(number)]  # by position too, for a test file with no header

    is_same_file = Path(source.path).samefile(source.test_path)
    all_guessed = ReadOptions(decimal=options.decimal, header_row=0 if options.header_row == 0 else None)
    same_sheet = replace(all_guessed, sheet=None if is_same_file else options.sheet)
    same_layout = replace(same_sheet, separator=options.separator, header_row=options.header_row)
    for attempt in dict.fromkeys([same_layout, same_sheet, all_guessed]):
        try:
            test = _read_like_training(file, attempt, training, needed, keep_as_text)
        except InputError:
            if attempt == all_guessed:
                raise
            continue
        if set(needed) <= match_test_columns(training, test).keys():
            break

    if any(training.table.header) and not any(test.table.header):
        test.table.notes.add(f"The columns were taken to be {listed(training.columns)}, in that order.")
    if is_same_file and test.table.settings.sheet == training.table.settings.sheet:
        test.table.notes.add("The test rows are the training rows, so the test cost flatters the model.")
    return test


def match_test_columns(training: RawTable, test: RawTable) -> dict[str, str]:
    """Return the test file's name for each training column that it has. Without a header, they match by position."""
    if not any(test.table.header) and len(test.columns) == len(training.columns):
        return dict(zip(training.columns, test.columns, strict=True))
    return match_columns(training.columns, test.columns)


def _read_like_training(
    file: InputFile, options: ReadOptions, training: RawTable, needed: list[str], keep_as_text: list[str]
) -> RawTable:
    """Read a test file, and read it again if the training file shows that its header or decimal mark was misjudged."""
    test = read_table(file, options, keep_as_text)
    header_line = _find_numeric_header(test.table, options, needed)
    if header_line is not None:
        options = replace(options, header_row=header_line)
        test = read_table(file, options, keep_as_text)

    settings = test.table.settings
    is_decimal_guessed = (
        options.decimal is None and settings.decimal is not None and not evident_decimal(test.table.head)
    )
    if is_decimal_guessed and settings.separator == training.table.settings.separator:
        decimal = evident_decimal(training.table.head)
        if decimal == training.table.settings.decimal and decimal not in (None, settings.decimal):
            return read_table(file, replace(options, decimal=decimal), keep_as_text)
    return test
