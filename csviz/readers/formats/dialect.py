"""Splitting lines of text into cells, and guessing how to."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from csviz.common.errors import InputError
from csviz.data.dates import looks_like_date
from csviz.readers.cells import is_number
from csviz.readers.formats.input_file import Lines
from csviz.readers.formats.table import Row

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "pipes", " ": "spaces"}
_SAMPLE = 1 << 17
_SPELLINGS = {"\\t": "\t", "tab": "\t", "comma": ",", "semicolon": ";", "pipe": "|", "space": " "}
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\r?\n?', re.IGNORECASE)
_UNSPLIT = re.compile(r'[\t,;|]|\d\s+[-+]?\d|\d\s\s+\S|"\s+"|\s\s"')
_WORD = re.compile(r"""(?:"((?:[^"]|"")*)"|'([^']*)')(?=\s|$)|(\S+)""")


@dataclass(frozen=True)
class Dialect:
    separator: str  # " " is any run of spaces and tabs
    quote: str = '"'
    padded: bool = False  # spaces come between a separator and a quote

    def split(self, line: str) -> list[str]:
        """One line by itself, forgiving stray quotes."""
        if self.separator == " ":
            if '"' not in line and "'" not in line:
                return line.split()
            return [double.replace('""', '"') or single or bare for double, single, bare in _WORD.findall(line)]
        if self.quote in line and len(line) < csv.field_size_limit():
            return next(self._reader(iter([line.rstrip("\r\n")]), strict=False))
        return line.rstrip("\r\n").split(self.separator)

    def rows(self, lines: Lines) -> Iterator[Row]:
        """Never reads ahead, so the caller may take lines of its own between rows."""
        for line in lines:
            start = lines.number
            if self.separator == " " or self.quote not in line or line.startswith("# "):
                yield Row(start, self.split(line))
                continue
            try:
                cells = next(self._reader(chain([line], lines), strict=True))
            except csv.Error:
                if lines.number > start or len(line) >= csv.field_size_limit():
                    raise InputError(
                        f"{lines.name}, line {start:,}, column {len(self.split(line))}: a cell opens with a quote "
                        f"({self.quote}) that is not closed, or is too long. Close the quote or remove it."
                    ) from None
                cells = self.split(line)
            if lines.number > start:
                lines.notes.tally("Quoted text runs on to the next line from {}", start)
            yield Row(start, cells)

    def _reader(self, lines: Iterator[str], strict: bool) -> Iterator[list[str]]:
        return csv.reader(
            lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=self.padded, strict=strict
        )


def find_dialect(lines: Lines, separator: str | None) -> Dialect:
    """Leaves `lines` at their start, or just past a `sep=;` line."""
    text = lines.block(_SAMPLE)
    lines.put_back(text)
    if lines.waiting and (said := _SEPARATOR_LINE.fullmatch(lines.waiting[0])):
        next(lines)
        separator = separator or said[1]
    if separator is not None:
        separator = _SPELLINGS.get(separator.lower().removesuffix("s"), separator)
        if len(separator) != 1 or separator in "\"'\r\n\0":
            raise InputError(f"The separator must be one character other than a quote; got {separator!r}.")
    sample = list(islice(filter(str.strip, lines.waiting), 200))
    sample = [line for line in sample if not line.startswith(("# ", "% ", "//", ";;; "))] or sample
    candidates = [dialect for mark in separator or SEPARATORS for dialect in _dialects(mark, text)]
    fits = [_fit(dialect, sample) for dialect in candidates]
    return candidates[fits.index(max(fits))] if separator or max(fits) > 0 else Dialect(",")


def _dialects(separator: str, text: str) -> Iterator[Dialect]:
    mark = re.escape(separator)
    single = "'" in text and re.search(rf"(?m)(^|{mark}) ?'(?![=+@-])[^'\n]{{0,200}}'({mark}|\r|$)", text)
    if single and separator != " " and not re.search(rf'(?m)(^|{mark}) ?"', text):
        yield Dialect(separator, "'", f"{separator} '" in text)
    yield Dialect(separator, '"', f'{separator} "' in text)


def _fit(dialect: Dialect, sample: list[str]) -> float:
    """High where most lines have the same number of cells, and no cell looks like several."""
    rows = [dialect.split(line) for line in sample]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    width, count = max(widths.items(), key=lambda pair: (pair[1], pair[0]))
    if dialect.separator == " " and count <= len(rows) / 2 and widths.total() < 0.8 * len(rows):
        return 0.0  # one column of text, with spaces in some of it
    cells = [cell.strip() for row in [row for row in rows if len(row) == width][-20:] for cell in row[:30]]
    unsplit = sum(bool(_UNSPLIT.search(cell)) and not is_number(cell) and not looks_like_date(cell) for cell in cells)
    uneven = 0 if dialect.separator == " " else widths.total() - count  # any title has spaces, so they show nothing
    regular = (count + 0.5 * uneven) / len(rows)
    return regular * (1 - 0.7 * unsplit / len(cells)) * (0.99 if dialect.separator == " " else 1)
