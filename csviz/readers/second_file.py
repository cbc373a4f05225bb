"""Reading a file of test rows, or of rows to score, in the light of what training knew."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import ReadOptions, Source
from csviz.readers.formats.catalog import open_table
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import shown_decimal
from csviz.readers.formats.table import Table
from csviz.readers.raw_table import RawTable, match_columns, read_table
from csviz.readers.roles import ColumnUse
from csviz.runtime.reading.cells import is_number


@contextmanager
def open_with_columns(file: InputFile, options: ReadOptions, needed: Collection[str]) -> Iterator[Table]:
    """Open a file of rows to score, whose header is known by the `needed` names.

    A first row that holds them is the header, whatever the rows below it look like. Every row below the header is
    data, so a row of unreadable cells is not mistaken for a title or a line of units.
    """
    with open_table(file, options) as table:
        line = _better_header_line(file, table, options, needed)
        if line is None:
            yield table
            return
    with open_table(file, replace(options, header_row=line)) as table:
        yield table


def _better_header_line(file: InputFile, guessed: Table, options: ReadOptions, needed: Collection[str]) -> int | None:
    """Return the header line with which to open the file again, or None if the `guessed` table will do."""
    line = guessed.settings.header_row
    if options.header_row is not None or line is None:
        return None
    if len(match_columns(needed, guessed.names)) == len(needed):
        skips_rows = not guessed.head or guessed.head[0].line > line + 1
        return line if line and skips_rows else None
    if line != 1 and _has_header_at(file, options, 1, needed):
        return 1
    return _missed_header(guessed, options, needed)


def _has_header_at(file: InputFile, options: ReadOptions, line: int, needed: Collection[str]) -> bool:
    """Return whether this line of the file holds all the `needed` names."""
    try:
        with open_table(file, replace(options, header_row=line)) as table:
            return len(match_columns(needed, table.names)) == len(needed)
    except InputError:
        return False


def read_test_table(source: Source, training: RawTable, uses: Mapping[str, ColumnUse]) -> RawTable:
    """With the separator, header row and sheet that were set for the training file, if they find the columns."""
    assert source.test_path is not None
    options, file = source.options, InputFile(source.test_path, encoding=source.options.encoding)
    needed = [name for name, use in uses.items() if use.role != "ignored" and not use.is_tentative]
    # By position too, for a test file with no header.
    spelt = [one for at, (name, use) in enumerate(uses.items(), 1) if not use.numeric for one in (name, str(at))]
    is_same_file = Path(source.path).samefile(source.test_path)
    guessed = ReadOptions(decimal=options.decimal, header_row=0 if options.header_row == 0 else None)
    sheet = None if is_same_file else options.sheet
    alike = replace(guessed, separator=options.separator, header_row=options.header_row, sheet=sheet)
    for attempt in dict.fromkeys([alike, replace(guessed, sheet=sheet), guessed]):
        with suppress(*([] if attempt == guessed else [InputError])):
            test = _read(file, attempt, training, needed, spelt)
            if set(needed) <= matched_columns(training, test).keys():
                break
    if any(training.table.header) and not any(test.table.header):
        test.table.notes.add(f"The columns were taken to be {listed(training.columns)}, in that order.")
    if is_same_file and test.table.settings.sheet == training.table.settings.sheet:
        test.table.notes.add("The test rows are the training rows, so the test cost flatters the model.")
    return test


def matched_columns(training: RawTable, test: RawTable) -> dict[str, str]:
    """The test file's name for each training column that it has."""
    if not any(test.table.header) and len(test.columns) == len(training.columns):
        return dict(zip(training.columns, test.columns, strict=True))
    return match_columns(training.columns, test.columns)


def _read(file: InputFile, options: ReadOptions, training: RawTable, needed: list[str], spelt: list[str]) -> RawTable:
    test = read_table(file, options, spelt)
    if (line := _missed_header(test.table, options, needed)) is not None:
        options = replace(options, header_row=line)
        test = read_table(file, options, spelt)
    ours, theirs = test.table.settings, training.table.settings
    is_in_doubt = options.decimal is None and ours.decimal is not None and shown_decimal(test.table.head) is None
    known = shown_decimal(training.table.head) if ours.separator == theirs.separator else None
    if is_in_doubt and known == theirs.decimal and known not in (None, ours.decimal):
        return read_table(file, replace(options, decimal=known), spelt)
    return test


def _missed_header(table: Table, options: ReadOptions, needed: Collection[str]) -> int | None:
    if options.header_row is not None or any(table.header) or not table.head or not any(map(is_number, needed)):
        return None
    line, cells = table.head[0]
    return line if len(match_columns(needed, [cell.strip() for cell in cells])) == len(needed) else None
