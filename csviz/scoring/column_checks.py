"""Watching a file's columns as they are read, to stop scoring where a whole column is not what the model knows.

These checks look at many rows together. They can refuse a file, but they never change a row's decision.
"""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.errors import InputError
from csviz.common.text import counted, format_number, listed, shortened
from csviz.experiment.table_model import TableModel
from csviz.experiment.training_summary import ColumnSummary, is_mostly_far
from csviz.readers.formats.table import Table
from csviz.runtime.formula import Formula
from csviz.runtime.reading.cells import clean_value, decimal_mark
from csviz.runtime.reading.columns import Texts
from csviz.runtime.reading.encoding import UNSEEN, Input
from csviz.runtime.reading.new_rows import EMPTY_ROW, TOTALS_ROW, NewRows, RowReader
from csviz.scoring.column_matching import ColumnMatch

_EXAMPLES = 4
_SAMPLED_VALUES = 2000  # of a column, for the median that a message quotes
_FEWEST_UNREADABLE = 2  # one such cell is a fault of its row
_FEWEST_UNSEEN = 10
_MOST_RARE_SHARE = 0.05  # a column with more of its training rows in rare categories often meets new ones
_FEWEST_BLANK = 10
_MOST_BLANK_SHARE = 0.2  # a column with more blanks in training may well be blank throughout a file
_FEWEST_CONTRARY = 5  # cells that show another notation than training's, for the whole file to be in doubt
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_TWO_WAY_NUMBER = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")


@dataclass(frozen=True)
class Mismatch:
    """One way in which a column differs from training so much that its rows would be decided wrongly."""

    column: str
    text: str
    flag: str  # the command-line option that would put it right
    formula: str | None = None  # what to read the column from, as a start for editing; None if no formula would help


class ColumnsDiffer(InputError):
    """Scoring was stopped, and nothing was written."""

    def __init__(self, mismatches: Sequence[Mismatch]) -> None:
        self.mismatches = tuple(mismatches)
        self.description = " ".join([*(one.text for one in mismatches[:5]), "Nothing was written."])
        flags = " ".join(dict.fromkeys(one.flag for one in mismatches[:5] if one.flag))
        fix = f" Correct the file or give {flags}." if flags else ""
        super().__init__(f"{self.description}{fix} To score it as it is, give --accept-drift.")


@dataclass
class _ColumnCounts:
    """What one of the model's columns has held so far."""

    usable: int = 0  # numbers, or categories that training saw
    unusable: int = 0  # unreadable numbers, or new categories
    blank: int = 0
    blank_but_decided: int = 0
    has_errors: bool = False  # whether any blank is a spreadsheet's error, such as #REF!
    judged: int = 0  # of the numbers, those that `ColumnSummary.far_values` judges
    far: int = 0
    two_way: int = 0  # cells such as 1,250 or 02/01/2024, counted only where the file's notation is in doubt
    examples: dict[str, None] = field(default_factory=dict)  # of the unusable cells
    two_way_example: str = ""
    respelling: str = ""  # an example of a category that was matched under another spelling
    sample: Floats = field(default_factory=lambda: np.empty(0))


class ColumnChecks:
    """Counts what each of the model's columns holds in a file, and says what follows from that."""

    def __init__(self, model: TableModel, reader: RowReader, table: Table, found: ColumnMatch) -> None:
        self._reader = reader
        self._found = found
        self._names_in_file = table.names
        self._summaries = {column.name: column for column in model.memory.columns} if model.memory else {}
        self._counts = {one.name: _ColumnCounts() for one in reader.inputs}
        self._required = {*reader.scores, *model.costs.columns}
        # For each column whose notation is in doubt, a cell of the file that contradicts training's.
        self._contrary = self._doubts_on_decimal_mark(table) | self._doubts_on_dates(table)

    def add(self, cells: list[Texts], rows: NewRows) -> None:
        """Count a block, given as the file's own `cells` and as the model read them."""
        is_decided = rows.problems == ""
        is_data = (rows.problems != TOTALS_ROW) & (rows.problems != EMPTY_ROW)
        for at, feature in enumerate(self._reader.inputs):
            counts = self._counts[feature.name]
            values = rows.stored[:, at]
            is_unusable = is_data & (rows.is_unreadable[:, at] if feature.categories is None else values == UNSEEN)
            counts.unusable += int(np.count_nonzero(is_unusable))
            counts.usable += int(np.count_nonzero(is_data & ~np.isnan(values) & ~is_unusable))
            counts.blank += int(np.count_nonzero(is_data & np.isnan(values) & ~is_unusable))
            counts.blank_but_decided += int(np.count_nonzero(is_decided & np.isnan(values)))
            if feature.is_number and feature.name in self._summaries:
                _count_far_values(counts, self._summaries[feature.name], values[is_data])
            if feature.name in self._found.positions:
                self._count_texts(feature, cells[self._found.positions[feature.name]], values, is_unusable)

    def notes(self) -> list[str]:
        """Return what was made of the blank cells, new categories and other spellings in the rows so far."""
        notes = []
        blanks = +Counter({name: counts.blank_but_decided for name, counts in self._counts.items()})
        if blanks:
            cells = counted(blanks.total(), "missing cell")
            notes.append(f"{cells} in {listed(blanks)} got the same treatment as in training.")
        for feature in self._reader.inputs:
            counts = self._counts[feature.name]
            if feature.categories is not None and counts.unusable:
                notes.append(
                    f"{feature.name!r} has a category that the model does not know in "
                    f"{counted(counts.unusable, 'row')} ({listed(counts.examples)})."
                )
            if counts.respelling:
                notes.append(f"In {feature.name!r}, spellings were matched to training's: {counts.respelling}.")
        return notes

    @property
    def quotes_cells(self) -> bool:
        """Whether the notes or the mismatches give the text of some row's cell as an example."""
        return any(counts.examples or counts.respelling or counts.two_way for counts in self._counts.values())

    def mismatches(self) -> list[Mismatch]:
        """Return the reasons to stop, once every row has been counted."""
        found = [
            self._unreadable(one) or self._empty(one) or self._other_notation(one) or self._far(one)
            for one in self._reader.inputs
        ]
        return [mismatch for mismatch in found if mismatch]

    def _count_texts(self, feature: Input, cells: Texts, values: Floats, is_unusable: Bools) -> None:
        """Keep examples of a column's odd cells, for the messages."""
        counts = self._counts[feature.name]
        for code in np.unique(cells.codes[is_unusable])[: _EXAMPLES - len(counts.examples)].tolist():
            counts.examples[shortened(cells.distinct[code], 30)] = None
        if not counts.usable:
            counts.has_errors |= any(text.startswith(("#", "Err:")) for text in cells.distinct)
        if feature.name in self._contrary:
            reads_both_ways = _is_two_way_date if feature.is_date else _TWO_WAY_NUMBER.fullmatch
            two_way = [code for code, text in enumerate(cells.distinct) if reads_both_ways(text)]
            counts.two_way += int(np.count_nonzero(np.isin(cells.codes, two_way)))
            if two_way:
                counts.two_way_example = cells.distinct[two_way[0]].strip()
        if feature.categories is not None and not counts.respelling:
            positions = np.full(len(cells.distinct), np.nan)
            positions[cells.codes] = values
            for code in np.flatnonzero(positions >= 0).tolist():
                text = cells.distinct[code]
                known = feature.categories[int(positions[code])]
                if text != known and clean_value(text) != clean_value(known):
                    counts.respelling = f"{shortened(text, 30)!r} to {known!r}"
                    break

    def _doubts_on_decimal_mark(self, table: Table) -> dict[str, str]:
        """Return the numeric columns whose mark the file's first rows contradict, each with a cell that does so."""
        if self._reader.decimal_is_sure:
            return {}
        doubted = set()
        contrary: list[str] = []
        n_agreeing = 0
        for feature in self._reader.inputs:
            position = self._found.positions.get(feature.name)
            if not feature.is_number or position is None or table.stores_numbers(position):
                continue
            trained = self._reader.decimal_of(feature.name)
            marked = [row.cells[position] for row in table.head if re.search("[.,]", row.cells[position])][:200]
            shown = [decimal_mark([text]) for text in marked]
            others = [text for text, mark in zip(marked, shown, strict=True) if mark not in (None, trained)]
            if shown.count(trained) <= len(others):
                doubted.add(feature.name)
            contrary += others
            n_agreeing += shown.count(trained)
        if len(contrary) < _FEWEST_CONTRARY or len(contrary) <= n_agreeing:
            return {}
        return dict.fromkeys(doubted, contrary[0].strip())

    def _doubts_on_dates(self, table: Table) -> dict[str, str]:
        """Return the date columns whose first rows have day and month the other way round, each with such a cell."""
        doubts = {}
        for feature in self._reader.inputs:
            if feature.is_date and feature.name in self._found.positions:
                texts = (row.cells[self._found.positions[feature.name]] for row in table.head)
                dates = list(filter(None, map(_DAY_AND_MONTH.match, texts)))
                day_first = [date.string for date in dates if int(date[1]) > 12]
                month_first = [date.string for date in dates if int(date[2]) > 12]
                was_month_first = feature.name in self._reader.notation.month_first
                agreeing, contrary = (month_first, day_first) if was_month_first else (day_first, month_first)
                if len(contrary) >= _FEWEST_CONTRARY and len(contrary) > len(agreeing):
                    doubts[feature.name] = contrary[0].strip()
        return doubts

    def _other_notation(self, feature: Input) -> Mismatch | None:
        """Find numbers or dates that read both ways, in a file that seems to write them otherwise than training did."""
        counts = self._counts[feature.name]
        if not counts.two_way:
            return None
        cells = counted(counts.two_way, "date" if feature.is_date else "number")
        opening = f"{feature.name!r} has {cells} that could be read in two ways, such as {counts.two_way_example}."
        contrary = self._contrary[feature.name]
        if feature.is_date:
            first = "month" if feature.name in self._reader.notation.month_first else "day"
            text = f"{opening} The model takes the {first} to come first, but this file has {contrary}."
            return Mismatch(feature.name, f"{text} Write its dates with the year first.", "")
        trained = self._reader.decimal_of(feature.name)
        other = "," if trained == "." else "."
        text = f"{opening} The decimal mark was {trained!r} in training, but this file has {contrary}."
        return Mismatch(feature.name, text, f'--decimal "{other}"')

    def _empty(self, feature: Input) -> Mismatch | None:
        """Find a column with no value at all, if rows need one, it is full of errors, or it had few blanks before."""
        counts = self._counts[feature.name]
        if counts.usable or counts.unusable:
            return None
        summary = self._summaries.get(feature.name)
        was_filled = summary is not None and summary.missing.values[0] < _MOST_BLANK_SHARE
        if feature.name in self._required or counts.has_errors:
            is_lost = counts.blank >= _FEWEST_UNREADABLE
        else:
            is_lost = was_filled and counts.blank >= _FEWEST_BLANK
        if not is_lost:
            return None
        text = f"{feature.name!r} has no value in any of {counted(counts.blank, 'row')}."
        return Mismatch(feature.name, text, f'--map "{feature.name}=COLUMN"', self._source_text(feature))

    def _unreadable(self, feature: Input) -> Mismatch | None:
        """Find a column of numbers or dates that holds none, or one of a few categories that holds only others."""
        counts = self._counts[feature.name]
        if counts.usable:
            return None
        flag = f'--map "{feature.name}=COLUMN"'
        source = self._source_text(feature)
        examples = f": it holds {listed(counts.examples)}" if counts.examples else ""
        if feature.categories is None:
            if counts.unusable < _FEWEST_UNREADABLE:
                return None
            kind = "a date" if feature.is_date else "a number"
            return Mismatch(feature.name, f"No cell of {feature.name!r} can be read as {kind}{examples}.", flag, source)
        summary = self._summaries.get(feature.name)
        if summary is None or sum(summary.shares.values[-2:]) > _MOST_RARE_SHARE:
            return None
        if counts.unusable < _FEWEST_UNSEEN or len(counts.examples) < 2:
            return None
        text = f"{feature.name!r} has none of its categories in training ({listed(feature.categories, 4)}){examples}."
        return Mismatch(feature.name, text, flag, source)

    def _far(self, feature: Input) -> Mismatch | None:
        """Find a column whose numbers mostly lie far outside training's, as when its unit has changed."""
        counts = self._counts[feature.name]
        if not is_mostly_far(counts.far, counts.judged):
            return None
        summary = self._summaries[feature.name]
        assert summary.middle is not None
        before = summary.middle[1]
        now = float(np.median(counts.sample))
        text = (
            f"{feature.name!r} is far outside what training saw in {counts.far:,} of {counted(counts.judged, 'row')}: "
            f"its median is {format_number(now)}, against {format_number(before)}."
        )
        power = round(math.log10(now / before)) if now * before > 0 else 0
        if not power or feature.name in self._found.formulas:
            return Mismatch(feature.name, text, f'--map "{feature.name}=FORMULA"', self._source_text(feature))
        guess = str(Formula(((self._source_text(feature),), 10.0 ** abs(power), "/" if power > 0 else "*")))
        return Mismatch(feature.name, f"{text} Has its unit changed?", f'--map "{feature.name}={guess}"', guess)

    def _source_text(self, feature: Input) -> str:
        """Return the file's column, or the formula, that one of the model's columns is read from."""
        if feature.name in self._found.positions:
            return self._names_in_file[self._found.positions[feature.name]]
        return str(self._found.formulas.get(feature.name, feature.name))


def _is_two_way_date(text: str) -> bool:
    """Return whether a date is another day if its day and month are swapped, as 02/01/2024 is."""
    date = _DAY_AND_MONTH.match(text)
    return date is not None and int(date[1]) != int(date[2]) and max(int(date[1]), int(date[2])) <= 12


def _count_far_values(counts: _ColumnCounts, summary: ColumnSummary, values: Floats) -> None:
    """Add some of a column's numbers to the counts of those that are far outside training's."""
    is_judged, is_far = summary.far_values(values)
    counts.judged += int(np.count_nonzero(is_judged))
    counts.far += int(np.count_nonzero(is_far))
    counts.sample = np.append(counts.sample, values[is_judged][: _SAMPLED_VALUES - len(counts.sample)])
