"""Orange's .tab: names, then types, then roles; or one row of names with letters such as `cD#` before them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice

from csviz.data.dataset import ReadOptions
from csviz.readers.formats.delimited import delimited_table
from csviz.readers.formats.dialect import Dialect
from csviz.readers.formats.input_file import InputFile
from csviz.readers.formats.layout import Layout
from csviz.readers.formats.table import Declared, Format, Table, check_width, first_rows

_NUMBER, _CATEGORY = {"c", "continuous"}, {"d", "discrete"}
_TYPES = _NUMBER | _CATEGORY | {"s", "string", "text", "t", "time"}
_LABEL, _IGNORED = {"c", "class"}, {"m", "meta", "i", "ignore", "w", "weight"}
_PREFIXED = re.compile(r"([cmi][CDST]?|[CDST][cmi]?)#(.+)")


def _words(cell: str) -> list[str]:
    return [word.replace("\\ ", " ") for word in re.split(r"(?<!\\) +", cell.strip()) if word]


def _dialect(file: InputFile) -> Dialect:
    return Dialect("\t" if "\t" in "".join(file.first_lines[:1]) else ",")


def _has_three_rows(rows: list[list[str]]) -> bool:
    if len(rows) < 3:
        return False
    types, flags = [_words(cell) for cell in rows[1]], [word for cell in rows[2] for word in _words(cell)]
    return (
        any(types)
        and all(len(words) != 1 or words[0] in _TYPES for words in types)
        and all(word in _LABEL | _IGNORED or "=" in word for word in flags)
        and ("class" in flags or any(words[0] in _TYPES for words in types if len(words) == 1))
        and ("class" in flags or not all(cell.strip() for cell in rows[2]) or len(rows[2]) < len(rows[0]))
    )


def _is_orange(file: InputFile) -> bool:
    rows = [_dialect(file).split(line) for line in file.first_lines[:3]]
    prefixed = file.name.lower().endswith(".tab") and any(map(_PREFIXED.fullmatch, rows[0] if rows else []))
    return prefixed or _has_three_rows(rows)


def _declared(kind: str, flags: list[str]) -> Declared:
    words = _words(kind)
    column = Declared("number" if kind in _NUMBER else "category" if kind in _CATEGORY else None)
    if len(words) > 1:
        column = Declared("category", values=tuple(words))
    if _IGNORED.intersection(flags) or kind in ("s", "string", "text"):
        return replace(column, role="ignored")
    return replace(column, role="label") if _LABEL.intersection(flags) else column


@contextmanager
def _open(file: InputFile, options: ReadOptions) -> Iterator[Table]:
    dialect = _dialect(file)
    with file.lines() as lines:
        rows = dialect.rows(lines)
        top = list(islice(rows, 3))
        names, declared = list(top[0].cells), {}
        check_width(len(names), file.name)
        three_rows = _has_three_rows([row.cells for row in top])
        for position, name in enumerate(top[0].cells):
            if three_rows:
                kind, flags = ("".join(row.cells[position : position + 1]).strip() for row in top[1:])
                declared[position] = _declared(kind, _words(flags))
            elif found := _PREFIXED.fullmatch(name):
                names[position] = found[2]
                declared[position] = _declared(found[1].strip("cmi").lower(), list(found[1]))
        layout = Layout(names, 1, top[2 if three_rows else 0].line + 1)
        table = delimited_table(file, lines, dialect, layout, top + first_rows(rows), options)
        yield replace(table, declared=declared, settings=replace(table.settings, separator=None, header_row=None))


FORMAT = Format((".tab",), _is_orange, _open)
