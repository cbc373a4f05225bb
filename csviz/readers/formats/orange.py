"""Reading Orange's two kinds of header.

One has three rows: the names, the types and the roles. The other has one row, in which letters such as `cD#` before a
name give its role and its type.
"""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from csviz.common.arrays import Floats
from csviz.data.dataset import ReadOptions
from csviz.readers.formats.delimited import delimited_table
from csviz.readers.formats.dialect import Dialect
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import Layout
from csviz.readers.formats.table import (
    Batch,
    ColumnDeclaration,
    ColumnKind,
    Format,
    Row,
    Table,
    check_width,
    take_first_rows,
)
from csviz.runtime.reading.columns import Texts

_KIND_OF_TYPE: dict[str, ColumnKind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("t", "time"), "date"),
}
_TEXT_TYPES = {"s", "string", "text"}
_TYPES = _KIND_OF_TYPE.keys() | _TEXT_TYPES
_LABEL_FLAGS = {"c", "class"}
_WEIGHT_FLAGS = {"w", "weight"}
_IGNORE_FLAGS = {"m", "meta", "i", "ignore"}
_FLAGS = _LABEL_FLAGS | _WEIGHT_FLAGS | _IGNORE_FLAGS
_MISSING_MARKS = {"~", ".", "NA", "nan"}  # beside ? and an empty cell
_PREFIXED_NAME = re.compile(r"([cmiw]{1,2}[CNDST]?|[CNDST][cmiw]{0,2})#(\S.*)")


def _has_three_row_header(file: InputFile) -> bool:
    """Return whether the file's second and third rows are Orange's types and roles."""
    rows = _choose_dialect(file).split_each(file.first_lines[:3])
    if len(rows) < 3:
        return False
    names, type_cells, flag_cells = rows
    types = [_split_words(cell) for cell in type_cells]
    flags = [word for cell in flag_cells for word in _split_words(cell)]
    some_lack_flags = not all(cell.strip() for cell in flag_cells) or len(flag_cells) < len(names)
    return (
        (any(types) or (some_lack_flags and len(names) > 1))
        and all(len(words) != 1 or words[0] in _TYPES for words in types)  # several words list a column's values
        and all(flag in _FLAGS or "=" in flag for flag in flags)
        and ("class" in flags or (some_lack_flags and any(len(words) == 1 for words in types)))
    )


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    """Open a file that has the three-row header as a table."""
    dialect = _choose_dialect(file)
    with file.lines() as lines:
        rows = dialect.rows(lines)
        header_rows = list(islice(rows, 3))
        names = header_rows[0].cells
        check_width(len(names), file.name)
        declared = {}
        for position in range(len(names)):
            type_cell = _cell_or_empty(header_rows, 1, position)
            flag_cell = _cell_or_empty(header_rows, 2, position)
            declared[position] = _parse_declaration(type_cell.strip(), _split_words(flag_cell))

        top_rows = take_first_rows(rows)
        layout = Layout.from_rows(list(names), header_line=1, first_line=header_rows[-1].line + 1, head=top_rows)
        table = delimited_table(file, lines, dialect, layout, top_rows, options)
        settings = replace(table.settings, separator=None, header_row=None)  # the format fixes these
        yield _apply_declarations(replace(table, settings=settings), declared)


def parse_header_prefixes(table: Table, is_tab_file: bool) -> Table:
    """Return a table of any format with prefixes such as `cD#` taken off its names, and declared instead.

    Except in a .tab file, a prefix before digits is part of the name, as in `C#4`.
    """
    header = list(table.header)
    declared = {}
    for position, written in enumerate(table.header):
        prefixed = _PREFIXED_NAME.fullmatch(written.strip())
        if prefixed and (is_tab_file or not prefixed[2].isdigit()):
            letters, name = prefixed.groups()
            header[position] = name
            declared[position] = _parse_declaration(letters.strip("cmiw").lower(), list(letters))
    if not declared or table.declared:
        return table
    if not is_tab_file:
        example = table.header[min(declared)]
        table.notes.add(f"In names such as {example!r}, the letters before # were read as Orange's types and roles.")
    return _apply_declarations(replace(table, header=header), declared)


def _choose_dialect(file: InputFile) -> Dialect:
    """Return the dialect with tabs if the first line has any, and otherwise with its commoner of `,` and `;`."""
    first_line = "".join(file.first_lines[:1])
    return Dialect("\t" if "\t" in first_line else max(",;", key=first_line.count))


def _cell_or_empty(rows: list[Row], row: int, column: int) -> str:
    """Return a cell of `rows`, or "" if they do not reach that far."""
    return rows[row].cells[column] if row < len(rows) and column < len(rows[row].cells) else ""


def _split_words(cell: str) -> list[str]:
    """Return the words of a header cell. A backslash keeps a space within a word."""
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell.strip()) if word]


def _parse_declaration(type_text: str, flags: list[str]) -> ColumnDeclaration:
    """Return what a column's type and flags declare. A type of several words lists the column's values."""
    words = _split_words(type_text)
    column = (
        ColumnDeclaration("category", values=tuple(words))
        if len(words) > 1
        else ColumnDeclaration(_KIND_OF_TYPE.get(type_text))
    )
    if _IGNORE_FLAGS.intersection(flags) or type_text in _TEXT_TYPES:
        return replace(column, role="ignored")
    if _WEIGHT_FLAGS.intersection(flags):
        return replace(column, role="weight")
    if _LABEL_FLAGS.intersection(flags):
        return replace(column, role="label")
    return column


def _apply_declarations(table: Table, declared: dict[int, ColumnDeclaration]) -> Table:
    """Return the table with its declarations, and with ? for each of Orange's other marks for a missing value."""
    marks_by_column = []
    for position in range(len(table.header)):
        marks_by_column.append(_MISSING_MARKS - set(declared.get(position, ColumnDeclaration()).values))

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        """Yield the table's batches with the marks replaced."""
        for batch in table.batches(numeric):
            yield Batch(batch.lines, list(map(_replace_marks_in_column, batch.columns, marks_by_column)))

    head = [Row(row.line, list(map(_replace_mark, row.cells, marks_by_column))) for row in table.head]
    return replace(table, head=head, batches=batches, declared=declared)


def _replace_mark(cell: str, marks: set[str]) -> str:
    """Return ? if the cell is one of `marks`, and otherwise the cell."""
    return "?" if cell.strip() in marks else cell


def _replace_marks_in_column(column: Floats | Texts, marks: set[str]) -> Floats | Texts:
    """Return a batch's column with ? in place of each of `marks`."""
    if not isinstance(column, Texts):
        return column
    replaced = Texts.of([_replace_mark(text, marks) for text in column.distinct])
    return Texts(replaced.codes[column.codes], replaced.distinct)


FORMAT = Format(suffixes=(".tab",), recognises=_has_three_row_header, open=_open)
