"""Finding the rows of a table that sum up others: totals, subtotals and averages, with or without a heading.

A word alone is not enough, since "Total" is also a company and "average" a rating. Nor is one number that happens to
equal a sum. So each candidate row is weighed by its heading, its arithmetic and its blanks together.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.readers.formats.table import Texts
from csviz.runtime.reading.cells import LARGEST_NUMBER, TOTAL_WORDS, is_total, name_key

# Words that may head a summary, but only count as one where the numbers or a neighbouring row agree.
_MENTION = re.compile(
    rf"\b({TOTAL_WORDS}|ergebnis|all|overall|avg|mittelwert|durchschnitt|moyenne|media|promedio|median|min(imum)?|"
    r"max(imum)?|count|std|stdev|sd)\b",
    re.IGNORECASE,
)
_MOST_COLUMNS = 12  # of numbers, and of texts, that are looked at
_MOST_TEXTS = 2000  # of a column that are searched for a heading, from each end
_MOST_MISSES = 30  # after which a heading, or the lack of one, is taken to mark ordinary rows
# The greatest chance that a row's numbers equal the sums or means by luck.
_CHANCE_WITH_HEADING = 0.02
_CHANCE_WITHOUT_HEADING = 1e-4


class Cells(Protocol):
    """What is needed here of a raw table's column."""

    @property
    def numbers(self) -> Floats: ...
    @property
    def texts(self) -> Texts | None: ...
    @property
    def is_word(self) -> Bools: ...


@dataclass(frozen=True)
class _Heading:
    """A word in a row that suggests a summary."""

    key: str
    is_exact: bool  # the cell is such a word and nothing else
    is_out_of_place: bool  # among numbers, or alone at the foot of a column of a few categories


def find_totals(columns: Mapping[str, Cells], is_complete: bool, as_written: Collection[str] = ()) -> list[int]:
    """Return the positions of the rows that sum up others.

    Unless `is_complete`, the rows are only the first of their file. A word in one of the columns `as_written` is a
    name, and its row is data.
    """
    n_rows = len(next(iter(columns.values())).numbers) if columns else 0
    if n_rows < 4:
        return []
    evidence = _Evidence.of(columns)
    headings = _headings(columns, is_complete)
    protected = _headings({name: columns[name] for name in as_written}, is_complete)
    last_rows = range(n_rows - 3, n_rows) if is_complete else ()
    with_gaps = np.flatnonzero(evidence.has_gap)[: 100 * _MOST_MISSES].tolist()

    is_data = np.ones(n_rows, dtype=bool)
    hits: Counter[str] = Counter()
    misses: Counter[str] = Counter()
    block_start = 0
    for row in sorted({*headings, *last_rows, *with_gaps} - protected.keys()):
        heading = headings.get(row)
        key = "" if heading is None else heading.key
        if row == 0 or (misses[key] > _MOST_MISSES and row not in last_rows):
            continue
        checkpoint()
        above = np.flatnonzero(is_data[:row])
        blocks = [above] if heading or row in last_rows else []
        blocks += [np.arange(block_start, row)] if block_start or not blocks else []
        follows_summary = not is_data[row - 1] and row >= n_rows - 10 and _MENTION.fullmatch(key.rstrip(":"))
        if follows_summary or any(evidence.sums_up(row, block, heading) for block in blocks):
            is_data[row] = False
            block_start = row + 1
            hits[key] += 1
        else:
            misses[key] += 1

    for row, heading in headings.items():
        if not is_data[row] and misses[heading.key] > hits[heading.key]:  # it is a category, which agreed by luck
            is_data[row] = True
    top = headings.get(0)
    is_top_a_category = top is not None and misses[top.key] > 0
    if is_complete and 0 not in protected and not is_top_a_category:
        is_data[0] = not evidence.sums_up(0, np.flatnonzero(is_data)[1:], top)
    return np.flatnonzero(~is_data).tolist()


def _headings(columns: Mapping[str, Cells], is_complete: bool) -> dict[int, _Heading]:
    """Return, by row, the leftmost cell that mentions a total or an average."""
    headings: dict[int, _Heading] = {}
    with_words = [(at, cells) for at, cells in enumerate(columns.values()) if cells.texts and cells.is_word.any()]
    for position, cells in [*with_words[:_MOST_COLUMNS], *with_words[_MOST_COLUMNS:][-1:]]:
        assert cells.texts is not None
        texts = cells.texts.distinct
        n_rows = len(cells.numbers)
        searched = {*range(len(texts))[:_MOST_TEXTS], *range(len(texts))[-_MOST_TEXTS:]}
        codes = [code for code in searched if len(texts[code]) <= 60 and _MENTION.search(texts[code])]
        rows = np.flatnonzero(np.isin(cells.texts.codes, codes)).tolist()
        counts = Counter(cells.texts.codes[rows].tolist())
        is_among_numbers = 2 * cells.is_word.sum() < np.isfinite(cells.numbers).sum()
        has_few_categories = 2 < len(texts) <= max(4, n_rows / 3)
        for row in rows:
            code = cells.texts.codes[row]
            if counts[code] > n_rows / 3:
                continue
            is_exact = is_total(texts[code].strip())
            is_alone_at_foot = is_complete and row == n_rows - 1 and counts[code] == 1 and has_few_categories
            is_out_of_place = (is_among_numbers and position == 0) or (is_exact and is_alone_at_foot)
            headings.setdefault(row, _Heading(name_key(texts[code]), is_exact, bool(is_out_of_place)))
    return headings


@dataclass(frozen=True)
class _Evidence:
    """What a table's numbers and blanks say of its rows."""

    numbers: list[Floats]  # the columns of numbers
    has_gap: Bools  # (rows,): a cell is blank in a column that most rows fill
    n_blank: Floats  # (rows,): how many of the cells are blank
    n_columns: int

    @classmethod
    def of(cls, columns: Mapping[str, Cells]) -> _Evidence:
        n_rows = len(next(iter(columns.values())).numbers)
        numbers: list[Floats] = []
        has_gap = np.zeros(n_rows, dtype=bool)
        n_blank = np.zeros(n_rows)
        n_usually_filled = 0
        for cells in columns.values():
            is_number = np.abs(cells.numbers) <= LARGEST_NUMBER
            if is_number.mean() > 0.5 and len(numbers) < _MOST_COLUMNS:
                numbers.append(cells.numbers)
            is_blank = ~is_number & ~cells.is_word
            if is_blank.mean() <= 1 / 3:
                has_gap |= is_blank
                n_blank += is_blank
                n_usually_filled += 1
        return cls(numbers, has_gap, n_blank, n_usually_filled)

    def sums_up(self, row: int, block: Ints, heading: _Heading | None) -> bool:
        """Return whether `row` is a summary of the rows at the positions `block`."""
        if heading and heading.is_out_of_place:
            return True
        is_sparse = self.n_blank[row] >= max(1, self.n_columns / 3)
        filled = [column for column in self.numbers if abs(column[row]) <= LARGEST_NUMBER]
        if heading and heading.is_exact and (is_sparse or self._is_far_above_the_rest(row, filled)):
            return True
        chances = [_chance_of_agreeing(column, row, block, heading is not None) for column in filled]
        agreeing = [chance for chance in chances if chance is not None]
        chance = float(np.prod(agreeing))
        if heading:
            return 2 * len(agreeing) >= len(chances) and chance <= _CHANCE_WITH_HEADING
        # Where some other number disagrees, as a count of the rows would, the sums must be beyond all doubt.
        n_disagreeing = len(chances) - len(agreeing)
        return n_disagreeing <= len(agreeing) / 2 and chance <= _CHANCE_WITHOUT_HEADING ** (1 + n_disagreeing)

    def _is_far_above_the_rest(self, row: int, filled: list[Floats]) -> bool:
        """Return whether most of the row's numbers dwarf the others, as totals do though rows were deleted since."""
        n_far = sum(abs(column[row]) > 3 * np.nanmax(np.abs(np.delete(column, row)), initial=0) for column in filled)
        return n_far > len(filled) / 2


def _chance_of_agreeing(column: Floats, row: int, block: Ints, has_heading: bool) -> float | None:
    """Return the chance that `row` would equal the sum or mean of the `block` by luck, or None if it equals neither."""
    value = column[row]
    parts = column[block]
    parts = parts[np.abs(parts) <= LARGEST_NUMBER]
    if len(parts) < (1 if has_heading else 3):
        return None
    decimals = next((n for n in range(7) if abs(round(value, n) - value) <= 1e-12 * abs(value)), 7)
    rounding = 0.5 * 10.0**-decimals
    # The cells of a spreadsheet may be shown, and so saved, with fewer digits than were added up.
    is_sum = abs(parts.sum() - value) <= rounding + 1e-4 * np.abs(parts).sum()
    is_mean = abs(parts.mean() - value) <= rounding * (1 + 1e-6)
    if not (is_sum or is_mean):
        return None
    sample = np.delete(column, row)[spread_sample(len(column) - 1, 2000)]
    if is_sum and len(parts) >= 5 and abs(value) > 2 * np.nanmax(np.abs(sample), initial=0):
        return 1e-9
    n_alike = np.count_nonzero(np.abs(sample - value) <= rounding)
    chance = float((n_alike + 1) / (len(sample) + 1))
    # Columns go together, so an ordinary row may well be typical in all of them: a common value shows nothing.
    is_common = chance > 0.05 if is_sum else n_alike > 0
    return 1.0 if is_common and not has_heading else chance
