"""Orange's headers: names, then types, then roles; or one row of names with letters such as `cD#` before them."""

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
from csviz.readers.formats.table import Batch, Declared, Format, Kind, Row, Table, Texts, check_width, first_rows

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("c", "continuous", "n", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical"), "category"),
    **dict.fromkeys(("t", "time"), "date"),
}
_TEXT = {"s", "string", "text"}
_TYPES = _KINDS.keys() | _TEXT
_LABEL = {"c", "class"}
_WEIGHT = {"w", "weight"}
_IGNORED = {"m", "meta", "i", "ignore"}
_MISSING = {"~", ".", "NA", "nan"}  # beside ? and nothing
_PREFIXED = re.compile(r"([cmiw]{1,2}[CNDST]?|[CNDST][cmiw]{0,2})#(\S.*)")


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell.strip()) if word]


def _dialect(file: InputFile) -> Dialect:
    first = "".join(file.first_lines[:1])
    return Dialect("\t" if "\t" in first else max(",;", key=first.count))


def _has_three_rows(file: InputFile) -> bool:
    rows = _dialect(file).split_each(file.first_lines[:3])
    if len(rows) < 3:
        return False
    types, flags = [_words(cell) for cell in rows[1]], [word for cell in rows[2] for word in _words(cell)]
    is_sparse = not all(cell.strip() for cell in rows[2]) or len(rows[2]) < len(rows[0])
    return (
        (any(types) or (is_sparse and len(rows[0]) > 1))
        and all(len(words) != 1 or words[0] in _TYPES for words in types)
        and all(word in _LABEL | _WEIGHT | _IGNORED or "=" in word for word in flags)
        and ("class" in flags or (is_sparse and any(len(words) == 1 for words in types)))
    )


def _declared(kind: str, flags: list[str]) -> Declared:
    words = _words(kind)
    column = Declared("category", values=tuple(words)) if len(words) > 1 else Declared(_KINDS.get(kind))
    if _IGNORED.intersection(flags) or kind in _TEXT:
        return replace(column, role="ignored")
    if _WEIGHT.intersection(flags):
        return replace(column, role="weight")
    return replace(column, role="label") if _LABEL.intersection(flags) else column


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    dialect = _dialect(file)
    with file.lines() as lines:
        rows = dialect.rows(lines)
        top = list(islice(rows, 3))
        check_width(len(top[0].cells), file.name)
        types, flags = (row.cells + [""] * len(top[0].cells) for row in [*top, Row(0, []), Row(0, [])][1:3])
        declared = {at: _declared(types[at].strip(), _words(flags[at])) for at in range(len(top[0].cells))}
        start = first_rows(rows)
        layout = Layout.of(list(top[0].cells), 1, top[-1].line + 1, start)
        table = delimited_table(file, lines, dialect, layout, start, options)
        yield _as_declared(replace(table, settings=replace(table.settings, separator=None, header_row=None)), declared)


def without_prefixes(table: Table, is_tab: bool) -> Table:
    """Any table's header may have them. Unless the file is a .tab, `C#4` is taken for a name."""
    header, declared = list(table.header), {}
    for position, name in enumerate(table.header):
        if (found := _PREFIXED.fullmatch(name.strip())) and (is_tab or not found[2].isdigit()):
            header[position] = found[2]
            declared[position] = _declared(found[1].strip("cmiw").lower(), list(found[1]))
    if not declared or table.declared:
        return table
    if not is_tab:
        example = table.header[min(declared)]
        table.notes.add(f"In names such as {example!r}, the letters before # were read as Orange's types and roles.")
    return _as_declared(replace(table, header=header), declared)


def _as_declared(table: Table, declared: dict[int, Declared]) -> Table:
    """With ? for each of Orange's other marks for a missing value."""
    marks = [_MISSING - set(declared.get(at, Declared()).values) for at in range(len(table.header))]

    def column(cells: Floats | Texts, missing: set[str]) -> Floats | Texts:
        if not isinstance(cells, Texts):
            return cells
        plain = Texts.of(["?" if text.strip() in missing else text for text in cells.distinct])
        return Texts(plain.codes[cells.codes], plain.distinct)

    def batches(numeric: Collection[int]) -> Iterator[Batch]:
        return (Batch(batch.lines, list(map(column, batch.columns, marks))) for batch in table.batches(numeric))

    head = [
        Row(line, ["?" if cell.strip() in missing else cell for cell, missing in zip(cells, marks, strict=True)])
        for line, cells in table.head
    ]
    return replace(table, head=head, batches=batches, declared=declared)


FORMAT = Format((".tab",), _has_three_rows, _open)
