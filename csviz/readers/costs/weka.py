"""Weka's .cost: a size and a matrix, a matrix in brackets, or the older line for each mistake."""

import re

from csviz.common.errors import InputError
from csviz.common.text import listed
from csviz.data.dataset import Dataset
from csviz.readers.costs.grid import Grid
from csviz.readers.formats.input_file import Notes
from csviz.readers.formats.table import Row

BRACKETED = re.compile(r"\s*\[[-+\d\s.,;eE\[\]]*\]\s*")  # [0 1; 5 0] or [[0, 1], [5, 0]]


def bracketed_rows(text: str) -> list[Row]:
    parts = filter(None, (re.findall(r"[^\s,\[]+", part) for part in re.split(r"[;\]\n]", text)))
    return [Row(number, cells) for number, cells in enumerate(parts, 1)]


def is_weka(suffix: str, text: str) -> bool:
    if re.match(r"\s*%\s*Rows\s+Columns", text):
        return True
    return suffix == ".cost" and not re.search(r"[^\d\s.,;eE\[\]+-]", re.sub(r"%[^\r\n]*", "", text))


def weka_grid(text: str, dataset: Dataset, notes: Notes) -> Grid:
    name, classes = notes.name, list(dataset.declared_classes)
    if not classes:
        raise InputError(
            f"{name} is in Weka's format, which has no names and relies on the class order that an ARFF file declares. "
            "Open the data as ARFF, or write the costs as a table with names."
        )
    k = len(classes)
    rows = [Row(number, line.partition("%")[0].split()) for number, line in enumerate(text.splitlines(), 1)]
    rows = [row for row in rows if row.cells]
    if BRACKETED.fullmatch(text):
        rows = bracketed_rows(text)
    elif rows and all(len(row.cells) == 3 for row in rows):
        rows = _from_mistakes(rows, k, notes)
    else:
        rows = rows[1:] if rows and rows[0].cells == [str(k)] * 2 else []
    if len(rows) != k or any(len(row.cells) != k for row in rows):
        raise InputError(f"{name} must give its size, {k} {k}, and then {k} rows of {k} costs for {listed(classes)}.")
    notes.add(f"Read as Weka does: rows are actual, and the classes are in the declared order, {listed(classes)}.")
    return Grid(classes, classes, rows, "actual")


def _from_mistakes(lines: list[Row], k: int, notes: Notes) -> list[Row]:
    rows = [Row(lines[0].line, [str(int(actual != predicted)) for predicted in range(k)]) for actual in range(k)]
    positions = {spelt: position for position in range(k) for spelt in (f"{position}", f"{position}.0")}
    for line, (actual, predicted, cost) in lines:
        if actual not in positions or predicted not in positions or positions[actual] == positions[predicted]:
            raise InputError(
                f"{notes.at(line)} must give two different classes by number, from 0 to {k - 1}, and then a cost. "
                f"If the file is a whole matrix, put its size, {k} {k}, on a line above it."
            )
        cells = rows[positions[actual]].cells
        cells[positions[predicted]] = cost
        rows[positions[actual]] = Row(line, cells)
    notes.add("Each line gave an actual class, a predicted one and a cost. Any mistake that is not listed costs 1.")
    return rows
