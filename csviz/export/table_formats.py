"""Rows of text as plain text, CSV, Markdown or LaTeX. Whatever a cell holds stays text."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from pathlib import Path

from csviz.common.errors import InputError
from csviz.common.files import PathLike, write_text
from csviz.common.text import listed, spreadsheet_safe
from csviz.export.latex import LETTER, LETTER_DEFINITION, latex_text

Rows = Sequence[Sequence[str]]  # the first row and the first column hold the names

SUFFIXES = {".csv": "csv", ".md": "markdown", ".tex": "latex", ".txt": "text"}


def format_rows(rows: Rows, format: str) -> str:
    if format not in FORMATS:
        raise InputError(f"There is no table format {format!r}. Choose from {listed(FORMATS)}.")
    return FORMATS[format](rows)


def format_of(path: PathLike) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"A table's file name must end in one of {', '.join(SUFFIXES)}; got {Path(path).name!r}.")
    return SUFFIXES[suffix]


def save_rows(rows: Rows, path: PathLike) -> None:
    """The suffix picks the format."""
    format = format_of(path)
    text = format_rows(rows, format)
    # Without a byte-order mark, Excel reads CSV in the local code page.
    write_text(path, "\ufeff" + text if format == "csv" and not text.isascii() else text)


def _text(rows: Rows) -> str:
    return "".join("  ".join(row).rstrip() + "\n" for row in _padded(rows, str))


def _csv(rows: Rows) -> str:
    return "".join(csv_line([spreadsheet_safe(cell) for cell in row]) + "\n" for row in rows)


def csv_line(cells: Sequence[str]) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="\r\n").writerow(cells)  # so that either kind of line end in a cell is quoted
    return line.getvalue().removesuffix("\r\n")


def _markdown(rows: Rows) -> str:
    header, *body = _padded(rows, lambda cell: re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", cell), least=3)
    rule = [":" + "-" * (_width(header[0]) - 1), *("-" * (_width(cell) - 1) + ":" for cell in header[1:])]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def _latex(rows: Rows) -> str:
    header, *body = (" & ".join(row) + r" \\" for row in _padded(rows, latex_text))
    start = rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}"
    table = "\n".join([start, r"\hline", header, r"\hline", *body, r"\hline", r"\end{tabular}", ""])
    return f"{LETTER_DEFINITION}%\n{table}" if LETTER in table else table


def _padded(rows: Rows, escape: Callable[[str], str], least: int = 0) -> list[list[str]]:
    """Each cell on one line; names to the left, and the rest to the right."""
    cells = [[escape(re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", cell)) for cell in row] for row in rows]
    widths = [max(least, *map(_width, column)) for column in zip(*cells, strict=True)]

    def pad(cell: str, at: int) -> str:
        gap = " " * (widths[at] - _width(cell))
        return gap + cell if at else cell + gap

    return [[pad(cell, at) for at, cell in enumerate(row)] for row in cells]


def _width(text: str) -> int:
    """In a terminal's columns."""
    letters = (letter for letter in text if not unicodedata.combining(letter))
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in letters)


FORMATS: dict[str, Callable[[Rows], str]] = {"text": _text, "csv": _csv, "markdown": _markdown, "latex": _latex}
