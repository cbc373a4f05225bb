"""Headings for the rows and columns of a figure, in which names are wrapped or numbered, and not cut."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from csviz.common.text import whole_name

_MAX_COLUMN_LINES = 3
_MIN_ROW_LETTERS = 16  # a name no longer than this stays on one line
_ROW_LETTERS_STEP = 4  # the lines lengthen in steps, so that a small change of size seldom moves the table


@dataclass(frozen=True)
class ColumnHeadings:
    """The headings of a row of narrow columns. `numbers` has the number that stands for each name without room."""

    texts: list[str]
    numbers: dict[str, str]

    @classmethod
    def of(cls, names: Sequence[str], line_length: int) -> "ColumnHeadings":
        """Wrap the names between words, in lines of `line_length` letters. If one does not fit, number them all."""
        wrapped = [wrap_name(name, line_length) for name in names]
        widths = [max(map(len, lines), default=0) for lines in wrapped]
        # A long word has room between short ones.
        is_clear = all(left + right <= 2 * line_length for left, right in zip([0, *widths], [*widths, 0], strict=True))
        if is_clear and all(len(lines) <= _MAX_COLUMN_LINES for lines in wrapped):
            return cls(["\n".join(lines) for lines in wrapped], {})
        numbers = {name: f"#{number}" for number, name in enumerate(dict.fromkeys(names), start=1)}
        return cls([numbers[name] for name in names], numbers)

    @property
    def n_lines(self) -> int:
        """The number of lines in the tallest heading."""
        return max((text.count("\n") + 1 for text in self.texts), default=1)

    def key(self, besides: Sequence[str] = ()) -> str:
        """Return a sentence that says what the numbers stand for, leaving out these names, or "" if there are none."""
        entries = [f"{number} is {whole_name(name)}" for name, number in self.numbers.items() if name not in besides]
        return f"{'; '.join(entries)}." if entries else ""

    def with_number(self, name: str) -> str:
        """Return a name after its column's number, if it has one."""
        return f"{self.numbers[name]} {name}" if name in self.numbers else name


def row_heading(name: str, max_lines: int) -> str:
    """Return a name in lines that are as short as `max_lines` of them allow."""
    line_length = _MIN_ROW_LETTERS
    while len(wrap_name(name, line_length)) > max(max_lines, 1):
        line_length += _ROW_LETTERS_STEP
    return "\n".join(wrap_name(name, line_length))


def wrap_name(name: str, line_length: int) -> list[str]:
    """Break a name into lines between its words. A word that is longer than a line stays whole."""
    return textwrap.wrap(whole_name(name), line_length, break_long_words=False)
