"""Finding the rows of a table that sum up others: totals, subtotals and averages, with or without a heading.

A word alone is not enough, since "Total" is also a company and "average" a rating. Nor is one number that happens to
equal a sum. So each candidate row is judged by its heading, its arithmetic and its blanks together.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.runtime.reading.cells import LARGEST_NUMBER, TOTAL_WORDS, is_total, name_key
from csviz.runtime.reading.columns import Texts

# Words that may head a summary, but only count as one where the numbers or a neighbouring row agree.
_SUMMARY_WORD = re.compile(
    rf"\b({TOTAL_WORDS}|ergebnis|all|overall|avg|mittelwert|durchschnitt|moyenne|media|promedio|median|min(imum)?|"
    r"max(imum)?|count|std|stdev|sd)\b",
    re.IGNORECASE,
)
_MAX_COLUMNS = 12  # of numbers, and of texts, that are looked at
_MAX_SEARCHED_TEXTS = 2000  # from each end of a column's distinct texts
_MAX_HEADING_LENGTH = 60
_MAX_MISSES = 30  # after which a heading, or the lack of one, is taken to mark ordinary rows
_MAX_ROWS_WITH_GAPS = 100 * _MAX_MISSES
# The largest probability that a row's numbers equal the sums or means by chance, for it to count as a summary.
_MAX_CHANCE_WITH_HEADING = 0.02
_MAX_CHANCE_WITHOUT_HEADING = 1e-4


class ColumnCells(Protocol):
    """The part of a `RawColumn` that is needed here."""

    @property
    def numbers(self) -> Floats:
        """Return each cell as a number, or NaN, (n_rows,)."""

    @property
    def texts(self) -> Texts | None:
        """Return the cells as text, or None if all came as numbers."""

    @property
    def is_word(self) -> Bools:
        """Return which cells are neither numbers nor missing, (n_rows,)."""


@dataclass(frozen=True)
class _Heading:
    """A cell whose words suggest that its row is a summary."""

    key: str  # its `name_key`
    is_exact: bool  # the cell is such a word and nothing else
    is_out_of_place: bool  # it is among numbers, or alone at the foot of a column of a few categories


def find_totals(columns: Mapping[str, ColumnCells], is_complete: bool, as_written: Collection[str] = ()) -> list[int]:
    """Return the positions of the rows that sum up others.

    Unless `is_complete`, the rows are only the first of their file. A word in one of the columns `as_written` is a
    name, and its row is data.
    """
    n_rows = len(next(iter(columns.values())).numbers) if columns else 0
    if n_rows < 4:
        return []
    evidence = _Evidence.from_columns(columns, n_rows)
    headings = _find_headings(columns, is_complete)
    protected_rows = _find_headings({name: columns[name] for name in as_written}, is_complete).keys()
    last_rows = range(n_rows - 3, n_rows) if is_complete else ()
    rows_with_gaps = np.flatnonzero(evidence.has_gap)[:_MAX_ROWS_WITH_GAPS].tolist()
    candidates = sorted({*headings, *last_rows, *rows_with_gaps} - protected_rows - {0})

    is_data = np.ones(n_rows, dtype=bool)
    hits: Counter[str] = Counter()  # by heading, the rows that proved to be summaries
    misses: Counter[str] = Counter()  # and those that did not
    group_start = 0  # the row after the last summary
    for row in candidates:
        heading = headings.get(row)
        key = "" if heading is None else heading.key
        if misses[key] > _MAX_MISSES and row not in last_rows:
            continue
        checkpoint()
        groups = []  # the sets of rows that this one may sum up
        if heading or row in last_rows:
            groups.append(np.flatnonzero(is_data[:row]))
        if group_start or not groups:
            groups.append(np.arange(group_start, row))
        follows_summary = not is_data[row - 1] and row >= n_rows - 10 and _SUMMARY_WORD.fullmatch(key.rstrip(":"))
        if follows_summary or any(evidence.sums_up(row, group, heading) for group in groups):
            is_data[row] = False
            group_start = row + 1
            hits[key] += 1
        else:
            misses[key] += 1

    for row, heading in headings.items():
        if misses[heading.key] > hits[heading.key]:  # the word is a category, and any agreement was by chance
            is_data[row] = True

    # The first row may sum up those below it.
    first_heading = headings.get(0)
    is_first_a_category = first_heading is not None and misses[first_heading.key] > 0
    if is_complete and 0 not in protected_rows and not is_first_a_category:
        is_data[0] = not evidence.sums_up(0, np.flatnonzero(is_data)[1:], first_heading)
    return np.flatnonzero(~is_data).tolist()


def _find_headings(columns: Mapping[str, ColumnCells], is_complete: bool) -> dict[int, _Heading]:
    """Return, by row, the leftmost cell that mentions a total or an average."""
    all_columns = list(columns.values())
    with_words = [position for position, column in enumerate(all_columns) if column.texts and column.is_word.any()]
    if len(with_words) > _MAX_COLUMNS:
        with_words = [*with_words[:_MAX_COLUMNS], with_words[-1]]
    headings: dict[int, _Heading] = {}
    for position in with_words:
        for row, heading in _headings_in_column(all_columns[position], position == 0, is_complete):
            headings.setdefault(row, heading)
    return headings


def _headings_in_column(column: ColumnCells, is_first: bool, is_complete: bool) -> Iterator[tuple[int, _Heading]]:
    """Yield the row and the heading of each cell that mentions a total or an average, unless its text is common."""
    assert column.texts is not None
    texts = column.texts.distinct
    n_rows = len(column.numbers)
    all_codes = range(len(texts))
    searched = {*all_codes[:_MAX_SEARCHED_TEXTS], *all_codes[-_MAX_SEARCHED_TEXTS:]}
    codes = [code for code in searched if len(texts[code]) <= _MAX_HEADING_LENGTH and _SUMMARY_WORD.search(texts[code])]
    rows = np.flatnonzero(np.isin(column.texts.codes, codes)).tolist()
    counts = Counter(column.texts.codes[rows].tolist())
    is_mostly_numbers = 2 * column.is_word.sum() < np.isfinite(column.numbers).sum()
    has_few_categories = 2 < len(texts) <= max(4, n_rows / 3)
    for row in rows:
        code = column.texts.codes[row]
        if counts[code] > n_rows / 3:
            continue
        is_exact = is_total(texts[code].strip())
        is_alone_at_foot = is_complete and row == n_rows - 1 and counts[code] == 1 and has_few_categories
        is_out_of_place = (is_mostly_numbers and is_first) or (is_exact and is_alone_at_foot)
        yield row, _Heading(name_key(texts[code]), is_exact, bool(is_out_of_place))


@dataclass(frozen=True)
class _Evidence:
    """A table's numbers and blanks, by which its rows are judged. Only columns that most rows fill count for blanks."""

    numeric_columns: list[Floats]
    has_gap: Bools  # (n_rows,): the row has a blank
    n_blanks: Floats  # (n_rows,)
    n_filled_columns: int

    @classmethod
    def from_columns(cls, columns: Mapping[str, ColumnCells], n_rows: int) -> _Evidence:
        """Return the evidence in these columns."""
        numeric_columns: list[Floats] = []
        n_blanks = np.zeros(n_rows)
        n_filled_columns = 0
        for column in columns.values():
            is_number = np.abs(column.numbers) <= LARGEST_NUMBER
            if is_number.mean() > 0.5 and len(numeric_columns) < _MAX_COLUMNS:
                numeric_columns.append(column.numbers)
            is_blank = ~is_number & ~column.is_word
            if is_blank.mean() <= 1 / 3:
                n_blanks += is_blank
                n_filled_columns += 1
        return cls(numeric_columns, n_blanks > 0, n_blanks, n_filled_columns)

    def sums_up(self, row: int, group: Ints, heading: _Heading | None) -> bool:
        """Return whether `row` is a summary of the rows at the positions `group`."""
        if heading and heading.is_out_of_place:
            return True
        is_sparse = self.n_blanks[row] >= max(1, self.n_filled_columns / 3)
        columns = [column for column in self.numeric_columns if abs(column[row]) <= LARGEST_NUMBER]
        if heading and heading.is_exact and (is_sparse or _is_far_above_the_rest(row, columns)):
            return True
        chances = [_chance_of_agreeing(column, row, group, has_heading=heading is not None) for column in columns]
        agreeing = [chance for chance in chances if chance is not None]
        joint_chance = float(np.prod(agreeing))
        if heading:
            return 2 * len(agreeing) >= len(chances) and joint_chance <= _MAX_CHANCE_WITH_HEADING
        # Where some other number disagrees, as a count of the rows would, the sums must be beyond all doubt.
        n_disagreeing = len(chances) - len(agreeing)
        return n_disagreeing <= len(agreeing) / 2 and joint_chance <= _MAX_CHANCE_WITHOUT_HEADING ** (1 + n_disagreeing)


def _is_far_above_the_rest(row: int, columns: list[Floats]) -> bool:
    """Return whether most of the row's numbers dwarf the others, as totals do even if rows have been deleted since."""
    n_far = 0
    for column in columns:
        largest_other = np.nanmax(np.abs(np.delete(column, row)), initial=0)
        if abs(column[row]) > 3 * largest_other:
            n_far += 1
    return n_far > len(columns) / 2


def _chance_of_agreeing(column: Floats, row: int, group: Ints, has_heading: bool) -> float | None:
    """Return the probability that `row` equals the sum or mean of `group` by chance, or None if it equals neither."""
    value = column[row]
    terms = column[group]
    terms = terms[np.abs(terms) <= LARGEST_NUMBER]
    if len(terms) < (1 if has_heading else 3):
        return None
    n_decimals = next((n for n in range(7) if abs(round(value, n) - value) <= 1e-12 * abs(value)), 7)
    rounding_error = 0.5 * 10.0**-n_decimals
    # The cells of a spreadsheet may be shown, and so saved, with fewer digits than were added up.
    is_sum = abs(terms.sum() - value) <= rounding_error + 1e-4 * np.abs(terms).sum()
    is_mean = abs(terms.mean() - value) <= rounding_error * (1 + 1e-6)
    if not (is_sum or is_mean):
        return None

    others = np.delete(column, row)[spread_sample(len(column) - 1, 2000)]
    if is_sum and len(terms) >= 5 and abs(value) > 2 * np.nanmax(np.abs(others), initial=0):
        return 1e-9
    n_equal = np.count_nonzero(np.abs(others - value) <= rounding_error)
    chance = float((n_equal + 1) / (len(others) + 1))
    # Columns are correlated, so an ordinary row may well be typical in all of them: a common value shows nothing.
    is_common = chance > 0.05 if is_sum else n_equal > 0
    return 1.0 if is_common and not has_heading else chance
