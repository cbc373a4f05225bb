"""Checking a file's columns as they are read, to stop scoring where a whole column is not what the model knows.

These checks look at many rows together. They can refuse a file, but they never change a row's decision.
"""

import math
import re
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

_MAX_EXAMPLES = 4
_MAX_MISMATCHES_NAMED = 5
_MAX_SAMPLED_VALUES = 2000  # of a column, for the median that a message quotes
_MAX_SAMPLED_MARKS = 200  # of a column's cells with a point or a comma, to judge its decimal mark
_MIN_UNREADABLE = 2  # one such cell is a fault of its row
_MIN_UNSEEN = 10
_MAX_RARE_SHARE = 0.05  # a column with more of its training rows in rare categories often meets new ones
_MIN_BLANK = 10
_MIN_DATES_WITHOUT_TIME = 3
_SECONDS_PER_DAY = 86_400
_MAX_BLANK_SHARE = 0.2  # a column with more blanks in training may well be blank throughout a file
_MIN_CONTRADICTIONS = 5  # cells that show another notation than training's, for the whole file to be in doubt
_DAY_AND_MONTH = re.compile(r"\s*(\d\d?)[-/.](\d\d?)[-/.]\d\d")
_AMBIGUOUS_NUMBER = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")  # such as 1,250


@dataclass(frozen=True)
class Mismatch:
    """One way in which a column differs from training so much that its rows would be decided wrongly."""

    column: str
    text: str
    flag: str  # the command-line option that would put it right
    formula: str | None = None  # what to read the column from, as a start for editing; None if no formula would help


class ColumnsDiffer(InputError):
    """Scoring was stopped, and nothing was written. `description` is the message without the command-line advice."""

    def __init__(self, mismatches: Sequence[Mismatch]) -> None:
        self.mismatches = tuple(mismatches)
        named = mismatches[:_MAX_MISMATCHES_NAMED]
        self.description = " ".join([*(mismatch.text for mismatch in named), "Nothing was written."])
        flags = " ".join(dict.fromkeys(mismatch.flag for mismatch in named if mismatch.flag))
        advice = f" Correct the file or give {flags}." if flags else ""
        super().__init__(f"{self.description}{advice} To score it as it is, give --accept-drift.")


@dataclass
class _ColumnCounts:
    """What one of the model's columns has held so far."""

    n_usable: int = 0  # numbers, or categories that training saw
    n_unusable: int = 0  # unreadable numbers, or new categories
    n_blank: int = 0
    n_blank_but_decided: int = 0
    has_errors: bool = False  # whether any blank is a spreadsheet's error, such as #REF!
    n_compared: int = 0  # of the numbers, those that `ColumnSummary.far_values` compares with training's
    n_far: int = 0
    n_ambiguous: int = 0  # cells such as 1,250 or 02/01/2024, counted only where the file's notation is in doubt
    n_with_time: int = 0  # dates that are not at midnight
    unusable_examples: dict[str, None] = field(default_factory=dict)  # used as an ordered set
    ambiguous_example: str = ""
    respelling_example: str = ""  # of a category that was matched under another spelling
    sample: Floats = field(default_factory=lambda: np.empty(0))  # the first of the compared numbers

    def add_numbers(self, values: Floats, training: ColumnSummary) -> None:
        """Count how many of some numbers are far outside training's."""
        is_compared, is_far = training.far_values(values)
        self.n_compared += int(np.count_nonzero(is_compared))
        self.n_far += int(np.count_nonzero(is_far))
        self.sample = np.append(self.sample, values[is_compared][: _MAX_SAMPLED_VALUES - len(self.sample)])


class ColumnChecks:
    """Counts what each of the model's columns holds in a file, and says what follows from that."""

    def __init__(self, model: TableModel, reader: RowReader, table: Table, match: ColumnMatch) -> None:
        self._reader = reader
        self._match = match
        self._names_in_file = table.names
        self._summaries = {column.name: column for column in model.memory.columns} if model.memory else {}
        self._counts = {feature.name: _ColumnCounts() for feature in reader.inputs}
        self._required = {*reader.scores, *model.costs.columns}  # a row has no decision without these
        # For each column whose notation is in doubt, a cell of the file that contradicts training's.
        self._contradictions = self._decimal_mark_contradictions(table) | self._date_order_contradictions(table)

    def add(self, cells: list[Texts], rows: NewRows) -> None:
        """Count a block, given as the file's own `cells` and as the model read them."""
        is_decided = rows.problems == ""
        is_data = (rows.problems != TOTALS_ROW) & (rows.problems != EMPTY_ROW)
        for index, feature in enumerate(self._reader.inputs):
            counts = self._counts[feature.name]
            values = rows.stored[:, index]
            is_nan = np.isnan(values)
            is_unusable = is_data & (rows.is_unreadable[:, index] if feature.categories is None else values == UNSEEN)
            counts.n_unusable += int(np.count_nonzero(is_unusable))
            counts.n_usable += int(np.count_nonzero(is_data & ~is_nan & ~is_unusable))
            counts.n_blank += int(np.count_nonzero(is_data & is_nan & ~is_unusable))
            counts.n_blank_but_decided += int(np.count_nonzero(is_decided & is_nan))
            if feature.is_date:
                counts.n_with_time += int(np.count_nonzero(values % _SECONDS_PER_DAY > 0))
            if feature.is_number and feature.name in self._summaries:
                counts.add_numbers(values[is_data], self._summaries[feature.name])
            if feature.name in self._match.positions:
                self._add_texts(feature, cells[self._match.positions[feature.name]], values, is_unusable)

    def notes(self) -> list[str]:
        """Return what was made of the blank cells, new categories and other spellings in the rows so far."""
        notes = []
        columns_with_blanks = [name for name, counts in self._counts.items() if counts.n_blank_but_decided]
        if columns_with_blanks:
            cells = counted(sum(counts.n_blank_but_decided for counts in self._counts.values()), "missing cell")
            notes.append(f"{cells} in {listed(columns_with_blanks)} got the same treatment as in training.")
        for feature in self._reader.inputs:
            counts = self._counts[feature.name]
            if feature.categories is not None and counts.n_unusable:
                notes.append(
                    f"{feature.name!r} has a category that the model does not know in "
                    f"{counted(counts.n_unusable, 'row')} ({listed(counts.unusable_examples)})."
                )
            if counts.respelling_example:
                notes.append(f"In {feature.name!r}, spellings were matched to training's: {counts.respelling_example}.")
        return notes

    @property
    def quotes_cells(self) -> bool:
        """Whether the notes or the mismatches give the text of some row's cell as an example."""
        return any(
            counts.unusable_examples or counts.respelling_example or counts.n_ambiguous
            for counts in self._counts.values()
        )

    def mismatches(self) -> list[Mismatch]:
        """Return the reasons to stop, at most one for each column, once every row has been counted."""
        checks = (self._check_readable, self._check_filled, self._check_notation, self._check_range, self._check_times)
        mismatches = []
        for feature in self._reader.inputs:
            for check in checks:
                mismatch = check(feature)
                if mismatch is not None:
                    mismatches.append(mismatch)
                    break
        return mismatches

    def _add_texts(self, feature: Input, cells: Texts, values: Floats, is_unusable: Bools) -> None:
        """Count a column's ambiguous cells, and keep examples of its odd ones for the messages."""
        counts = self._counts[feature.name]
        n_examples_wanted = _MAX_EXAMPLES - len(counts.unusable_examples)
        for code in np.unique(cells.codes[is_unusable])[:n_examples_wanted].tolist():
            counts.unusable_examples[shortened(cells.distinct[code], 30)] = None
        if not counts.n_usable:
            counts.has_errors |= any(text.startswith(("#", "Err:")) for text in cells.distinct)
        if feature.name in self._contradictions:
            is_ambiguous = _is_ambiguous_date if feature.is_date else _AMBIGUOUS_NUMBER.fullmatch
            ambiguous_codes = [code for code, text in enumerate(cells.distinct) if is_ambiguous(text)]
            counts.n_ambiguous += int(np.count_nonzero(np.isin(cells.codes, ambiguous_codes)))
            if ambiguous_codes:
                counts.ambiguous_example = cells.distinct[ambiguous_codes[0]].strip()
        if feature.categories is not None and not counts.respelling_example:
            counts.respelling_example = _find_respelling(cells, values, feature.categories)

    def _decimal_mark_contradictions(self, table: Table) -> dict[str, str]:
        """Return the numeric columns whose mark the file's first rows contradict, each with a cell that does so."""
        if self._reader.decimal_is_sure:
            return {}
        doubted_columns = set()
        contradicting_cells: list[str] = []
        n_agreeing = 0
        for feature in self._reader.inputs:
            position = self._match.positions.get(feature.name)
            if not feature.is_number or position is None or table.stores_numbers(position):
                continue
            trained_mark = self._reader.decimal_of(feature.name)
            texts = [row.cells[position] for row in table.head if re.search("[.,]", row.cells[position])]
            texts = texts[:_MAX_SAMPLED_MARKS]
            marks = [decimal_mark([text]) for text in texts]
            contradicting = [text for text, mark in zip(texts, marks, strict=True) if mark not in (None, trained_mark)]
            if marks.count(trained_mark) <= len(contradicting):
                doubted_columns.add(feature.name)
            contradicting_cells += contradicting
            n_agreeing += marks.count(trained_mark)
        if len(contradicting_cells) < _MIN_CONTRADICTIONS or len(contradicting_cells) <= n_agreeing:
            return {}
        return dict.fromkeys(doubted_columns, contradicting_cells[0].strip())

    def _date_order_contradictions(self, table: Table) -> dict[str, str]:
        """Return the date columns whose first rows have day and month the other way round, each with such a cell."""
        contradictions = {}
        for feature in self._reader.inputs:
            position = self._match.positions.get(feature.name)
            if not feature.is_date or position is None:
                continue
            matches = [_DAY_AND_MONTH.match(row.cells[position]) for row in table.head]
            day_first = [date.string for date in matches if date and int(date[1]) > 12]
            month_first = [date.string for date in matches if date and int(date[2]) > 12]
            was_month_first = feature.name in self._reader.notation.month_first
            agreeing = month_first if was_month_first else day_first
            contradicting = day_first if was_month_first else month_first
            if len(contradicting) >= _MIN_CONTRADICTIONS and len(contradicting) > len(agreeing):
                contradictions[feature.name] = contradicting[0].strip()
        return contradictions

    def _check_readable(self, feature: Input) -> Mismatch | None:
        """Find a column of numbers or dates that holds none, or one of a few categories that holds only others."""
        counts = self._counts[feature.name]
        if counts.n_usable:
            return None
        examples = f": it holds {listed(counts.unusable_examples)}" if counts.unusable_examples else ""
        if feature.categories is None:
            if counts.n_unusable < _MIN_UNREADABLE:
                return None
            kind = "a date" if feature.is_date else "a number"
            return self._wrong_column(feature, f"No cell of {feature.name!r} can be read as {kind}{examples}.")
        summary = self._summaries.get(feature.name)
        # The last two shares are those of rare and of new categories.
        if summary is None or sum(summary.shares.values[-2:]) > _MAX_RARE_SHARE:
            return None
        if counts.n_unusable < _MIN_UNSEEN or len(counts.unusable_examples) < 2:
            return None
        text = f"{feature.name!r} has none of its categories in training ({listed(feature.categories, 4)}){examples}."
        return self._wrong_column(feature, text)

    def _check_filled(self, feature: Input) -> Mismatch | None:
        """Find a column with no value at all, if rows need one, it is full of errors, or it had few blanks before."""
        counts = self._counts[feature.name]
        if counts.n_usable or counts.n_unusable:
            return None
        if feature.name in self._required or counts.has_errors:
            is_lost = counts.n_blank >= _MIN_UNREADABLE
        else:
            summary = self._summaries.get(feature.name)
            was_filled = summary is not None and summary.missing.values[0] < _MAX_BLANK_SHARE
            is_lost = was_filled and counts.n_blank >= _MIN_BLANK
        if not is_lost:
            return None
        return self._wrong_column(feature, f"{feature.name!r} has no value in any of {counted(counts.n_blank, 'row')}.")

    def _check_notation(self, feature: Input) -> Mismatch | None:
        """Find numbers or dates that read both ways, in a file that seems to write them otherwise than training did."""
        counts = self._counts[feature.name]
        if not counts.n_ambiguous:
            return None
        cells = counted(counts.n_ambiguous, "date" if feature.is_date else "number")
        opening = f"{feature.name!r} has {cells} that could be read in two ways, such as {counts.ambiguous_example}."
        contradiction = self._contradictions[feature.name]
        if feature.is_date:
            first = "month" if feature.name in self._reader.notation.month_first else "day"
            text = f"{opening} The model takes the {first} to come first, but this file has {contradiction}."
            return Mismatch(feature.name, f"{text} Write its dates with the year first.", flag="")
        trained_mark = self._reader.decimal_of(feature.name)
        other_mark = "," if trained_mark == "." else "."
        text = f"{opening} The decimal mark was {trained_mark!r} in training, but this file has {contradiction}."
        return Mismatch(feature.name, text, f'--decimal "{other_mark}"')

    def _check_range(self, feature: Input) -> Mismatch | None:
        """Find a column whose numbers mostly lie far outside training's, as when its unit has changed."""
        counts = self._counts[feature.name]
        if not is_mostly_far(counts.n_far, counts.n_compared):
            return None
        summary = self._summaries[feature.name]
        assert summary.middle is not None
        _, old_median, _ = summary.middle
        median = float(np.median(counts.sample))
        rows = f"{counts.n_far:,} of {counted(counts.n_compared, 'row')}"
        text = (
            f"{feature.name!r} is far outside what training saw in {rows}: "
            f"its median is {format_number(median)}, against {format_number(old_median)}."
        )
        source = self._source_text(feature)
        power = round(math.log10(median / old_median)) if median * old_median > 0 else 0
        if not power or feature.name in self._match.formulas:
            return Mismatch(feature.name, text, f'--map "{feature.name}=FORMULA"', source)
        operator = "/" if power > 0 else "*"
        rescaled = str(Formula(((source,), 10.0 ** abs(power), operator)))  # its steps are in postfix order
        return Mismatch(feature.name, f"{text} Has its unit changed?", f'--map "{feature.name}={rescaled}"', rescaled)

    def _check_times(self, feature: Input) -> Mismatch | None:
        """Find dates that have lost their time of day, where the model uses the hour."""
        counts = self._counts[feature.name]
        if "hour" not in feature.cycles or counts.n_with_time or counts.n_usable < _MIN_DATES_WITHOUT_TIME:
            return None
        text = f"The model uses the hour of {feature.name!r}, but no row has a time other than midnight."
        return self._wrong_column(feature, text)

    def _wrong_column(self, feature: Input, text: str) -> Mismatch:
        """Return a mismatch that reading the feature from another column would put right."""
        return Mismatch(feature.name, text, f'--map "{feature.name}=COLUMN"', self._source_text(feature))

    def _source_text(self, feature: Input) -> str:
        """Return the file's column, or the formula, that one of the model's columns is read from."""
        if feature.name in self._match.positions:
            return self._names_in_file[self._match.positions[feature.name]]
        return str(self._match.formulas.get(feature.name, feature.name))


def _is_ambiguous_date(text: str) -> bool:
    """Return whether a date is another day if its day and month are swapped, as 02/01/2024 is."""
    date = _DAY_AND_MONTH.match(text)
    return date is not None and int(date[1]) != int(date[2]) and max(int(date[1]), int(date[2])) <= 12


def _find_respelling(cells: Texts, values: Floats, categories: Sequence[str]) -> str:
    """Return "'x' to 'X'" for the first cell that was read as a category of another spelling, or else nothing.

    `values`, of shape (n_rows,), are the indices of the categories that the cells were read as.
    """
    category_of_code = np.full(len(cells.distinct), np.nan)
    category_of_code[cells.codes] = values
    for code in np.flatnonzero(category_of_code >= 0).tolist():
        text = cells.distinct[code]
        category = categories[int(category_of_code[code])]
        if text != category and clean_value(text) != clean_value(category):
            return f"{shortened(text, 30)!r} to {category!r}"
    return ""
