"""A column of text cells, and the notation in which a training file wrote its cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import Literal

import numpy as np

from csviz.runtime.arrays import Bools, Floats, Ints
from csviz.runtime.text import exact_number

MANY_TEXTS = 20_000  # a column with more distinct texts than this is not worth cleaning one text at a time


@dataclass(frozen=True)
class Texts:
    """A dictionary-encoded column of text: cell `i` is `distinct[codes[i]]`."""

    codes: Ints
    distinct: list[str]

    def __len__(self) -> int:
        return len(self.codes)

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Texts":
        """Encode cells, with the distinct texts in order of first appearance."""
        if len(set(cells[:100])) == 100 and len(set(cells)) == len(cells):  # a shortcut for ids
            return cls(np.arange(len(cells)), list(cells))
        code_of = {text: code for code, text in enumerate(dict.fromkeys(cells))}
        codes = np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells))
        return cls(codes, list(code_of))

    @classmethod
    def of_numbers(cls, numbers: Floats) -> "Texts":
        """Encode numbers, (n_rows,), as the texts that read back exactly. NaN becomes an empty cell."""
        distinct, codes = np.unique(numbers, return_inverse=True)
        return cls(codes, ["" if isnan(number) else exact_number(number) for number in distinct.tolist()])

    def among(self, words: Collection[str]) -> Bools:
        """Return which distinct texts are among the lower-case `words`, ignoring case and spaces, (n_distinct,).

        If there are very many texts, only the common spellings of each word count.
        """
        if len(self.distinct) <= MANY_TEXTS:
            return np.array([text.strip().lower() in words for text in self.distinct], dtype=bool)
        spellings = {"NaN"}
        for word in words:
            spellings |= {word, word.upper(), word.title()}
        spellings |= {f" {spelling}" for spelling in spellings}
        return np.fromiter(map(spellings.__contains__, self.distinct), bool, len(self.distinct))

    def cells(self) -> list[str]:
        """Return the text of every cell."""
        return list(map(self.distinct.__getitem__, self.codes.tolist()))


@dataclass(frozen=True)
class Notation:
    """How a training file wrote its cells. A new row's cell that can be read in two ways is read in this one."""

    decimal: Literal[".", ","] | None = "."  # None in a file that was saved before the notation was recorded
    column_decimals: Mapping[str, Literal[".", ","]] = field(default_factory=dict)  # where a column's mark differs
    month_first: tuple[str, ...] = ()  # the columns in which 02/01/2024 is in February
    flags: tuple[str, ...] | None = None  # the numeric columns that hold only 0 and 1; None if that is not known
    missing: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # by column, the codes for a missing cell
    units: Mapping[str, str] = field(default_factory=dict)  # by column, the unit that follows its numbers, as in 4.6 cm
    fills_blanks: bool = False  # a blank score or cost column takes its training value, as in version 1 and 2 models
