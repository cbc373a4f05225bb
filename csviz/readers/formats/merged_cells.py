"""A workbook keeps a merged range's value in its first cell alone. These give it to the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from csviz.readers.formats.table import Row


class Merged(NamedTuple):
    top: int  # as `Row.line`
    left: int  # a position among `Row.cells`
    bottom: int
    right: int


def filled_down(rows: Iterable[Row], ranges: Sequence[Merged]) -> Iterator[Row]:
    values: dict[Merged, str] = {}
    for row, crossing in _with_ranges(rows, ranges):
        for merged in crossing:
            if row.line == merged.top:
                values[merged] = row.cells[merged.left]
            row.cells[merged.left] = values.get(merged, row.cells[merged.left])
        yield row


def filled_across(rows: Iterable[Row], ranges: Sequence[Merged], is_data: Callable[[int, str], bool]) -> Iterator[Row]:
    """Only where the line and the value are data: a title spread over the table would pass for its header."""
    for row, crossing in _with_ranges(rows, [merged for merged in ranges if merged.right > merged.left]):
        for merged in crossing:
            value, end = row.cells[merged.left], min(merged.right + 1, len(row.cells))
            if is_data(row.line, value) and (any(row.cells[: merged.left]) or any(row.cells[end:])):
                row.cells[merged.left : end] = [value] * (end - merged.left)
        yield row


def _with_ranges(rows: Iterable[Row], ranges: Sequence[Merged]) -> Iterator[tuple[Row, list[Merged]]]:
    waiting = sorted(ranges, reverse=True)
    crossing: list[Merged] = []
    for row in rows:
        while waiting and waiting[-1].top <= row.line:
            crossing.append(waiting.pop())
        crossing = [merged for merged in crossing if merged.bottom >= row.line and 0 <= merged.left < len(row.cells)]
        yield row, crossing
