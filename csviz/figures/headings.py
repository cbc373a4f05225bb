"""Headings for the rows and columns of a figure, in which names are wrapped or numbered, and not cut."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

from csviz.common.text import whole_name

_MAX_COLUMN_LINES = 3
# These are in letters. They go in steps, so that a small change of size seldom moves a table.
_ROW_LINE_LENGTHS = (16, 20, 24, 32)


@dataclass(frozen=True)
class ColumnHeadings:
    """The headings of a row of narrow columns. `numbers` has the number that stands for each name without room."""

    texts: list[str]
    numbers: dict[str, str]

    @classmethod
    def of(cls, names: Sequence[str], line_length: int, max_lines: int = _MAX_COLUMN_LINES) -> "ColumnHeadings":
        """Wrap the names between words, in lines of `line_length` letters. If one does not fit, number them all."""
        wrapped = [wrap_name(name, line_length) for name in names]
        widths = [max(map(len, lines), default=0) for lines in wrapped]
        # A long word has room between short ones.
        is_clear = all(left + right <= 2 * line_length for left, right in zip([0, *widths], [*widths, 0], strict=True))
        if is_clear and all(len(lines) <= max_lines for lines in wrapped):
            return cls(["\n".join(lines) for lines in wrapped], {})
        return cls.numbered(names)

    @classmethod
    def numbered(cls, names: Sequence[str]) -> "ColumnHeadings":
        """Head each column with a number that stands for its name."""
        numbers = {name: f"#{number}" for number, name in enumerate(dict.fromkeys(names), start=1)}
        return cls([numbers[name] for name in names], numbers)

    @property
    def n_lines(self) -> int:
        """The number of lines in the tallest heading."""
        return max((text.count("\n") + 1 for text in self.texts), default=1)

    @property
    def key(self) -> str:
        """A sentence that says what the numbers stand for, or "" if there are none."""
        return _key(self.numbers)

    def with_rows(self, names: Sequence[str], max_lines: int, max_letters: int) -> tuple[list[str], str]:
        """Return the headings of the table's rows, and the key to any numbers that they leave unexplained.

        A row's heading repeats its column's number. A name that does not fit `max_lines` of `max_letters` is numbered.
        """
        unexplained = dict(self.numbers)
        n_numbers = len(self.numbers)
        texts = []
        for name in names:
            number = unexplained.pop(name, "")
            text = _row_heading(f"{number} {name}", max_lines, max_letters)
            if text is None:
                if not number:
                    n_numbers += 1
                    number = f"#{n_numbers}"
                text = unexplained[name] = number
            texts.append(text)
        return texts, _key(unexplained)


def _key(numbers: dict[str, str]) -> str:
    """Return a sentence that gives the name for each number, or "" if there are none."""
    entries = [f"{number} is {whole_name(name)}" for name, number in numbers.items()]
    return f"{'; '.join(entries)}." if entries else ""


def _row_heading(name: str, max_lines: int, max_letters: int) -> str | None:
    """Return a name in the shortest lines that are few enough, or None if they would be too long."""
    for line_length in _ROW_LINE_LENGTHS:
        lines = wrap_name(name, line_length)
        if len(lines) <= max(max_lines, 1) and all(len(line) <= max_letters for line in lines):
            return "\n".join(lines)
    return None


def wrap_name(name: str, line_length: int) -> list[str]:
    """Break a name into lines between its words. A word that is longer than a line stays whole."""
    return textwrap.wrap(whole_name(name), line_length, break_long_words=False)
