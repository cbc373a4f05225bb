"""Reading and encoding a row's cells as expressions, in the way that `RowReader` and `Encoder` do on arrays.

Wherever a column has few levels, its tables come from those two classes themselves.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from csviz.export.expressions.nodes import (
    NEVER,
    Expression,
    Operand,
    Spellings,
    all_of,
    apply,
    choose,
    count_passed,
    is_among,
    is_word,
    lookup,
)
from csviz.export.expressions.spellings import BLANK_LEVEL, category_spellings, numbered_categories
from csviz.runtime.arrays import Floats
from csviz.runtime.reading.cells import (
    LARGEST_NUMBER,
    MISSING_IN_NUMBERS,
    MISSING_IN_TEXT,
    TRUTH_VALUES,
    parse_number,
    unit_spellings,
)
from csviz.runtime.reading.encoding import CYCLE_LENGTHS, UNSEEN, Cycle, Input, moments_of_levels
from csviz.runtime.reading.new_rows import EMPTY_ROW, LIKELY_CODES, RowReader
from csviz.runtime.text import shortened

_FILLED = 0  # the states of a cell that should hold a number or a date
_BLANK = 1
_UNREADABLE = 2
_NO_TRUTH = -1
_CURRENCIES = "$€£"
_REPLACEMENTS_PER_STEP = 10  # SQLite's parser takes few nested functions


class NumberCell(NamedTuple):
    """A cell of a numeric column, as a format reads it."""

    is_number: Expression
    number: Expression  # of any value unless `is_number`
    text: Expression | None  # None if the format's cells are typed, so that one without a number is blank


class DateCell(NamedTuple):
    """A cell of a column of dates, as a format reads it."""

    is_date: Expression
    parts: Mapping[Cycle, Expression]  # numbered as by `date_part`, and of any value unless `is_date`
    text: Expression | None  # as in `NumberCell`


class NameCell(NamedTuple):
    """A cell of a column of categories, as a format reads it."""

    text: Expression
    tidied: Expression  # the text in the form that the format's `match` compares with loose spellings
    is_number: Expression  # whether it is a plain number, such as +07.0
    number: Expression  # of any value unless `is_number`


class Cells(Protocol):
    """How a format reads the cells of a row."""

    def number(self, name: str) -> NumberCell:
        """Read a cell that should hold a number."""

    def date(self, name: str) -> DateCell:
        """Read a cell that should hold a date."""

    def name(self, name: str, characters: Mapping[str, str]) -> NameCell:
        """Read a cell that should hold a category. `characters` are those of its `Spellings`."""


class Problem(NamedTuple):
    """A reason why a row may have no decision."""

    condition: Expression
    cause: str


@dataclass(frozen=True)
class Levels:
    """A variable with few values: a category, a part of a date, or a code among numbers."""

    index: Expression
    first: int  # the lowest index
    stored: Floats  # (levels,): a value of the column, in stored form, for each index
    names: tuple[str, ...] = ()

    def tabulate(self, function: Callable[[Floats], np.ndarray]) -> Expression:
        """Return a function of the column's stored form as a lookup."""
        return lookup(self.index, function(self.stored), self.first, self.names)


@dataclass(frozen=True)
class Column:
    """One of a model's columns, read from a row."""

    feature: Input
    is_blank: Expression
    is_unreadable: Expression = NEVER
    number: Expression = NEVER  # for numbers; it is `feature.fill` unless the cell is filled and readable
    levels: tuple[Levels, ...] = ()  # the category, the codes among numbers, or each of `feature.cycles`

    @property
    def results(self) -> list[Expression]:
        """All that reading the cell gives."""
        return [self.is_blank, self.is_unreadable, self.number, *(levels.index for levels in self.levels)]

    def encoded(self) -> list[Expression]:
        """Return what `Input.transform` makes of the cell."""
        feature = self.feature
        encoded = []
        if feature.is_number:
            encoded.append(self.number)
            if feature.blanks == "flagged":
                encoded.append(choose([(self.is_blank, 1.0)], 0.0))
        for place, variable in list(enumerate(self._variables_of_encoding()))[len(encoded) :]:
            encoded.append(self.levels[variable].tabulate(partial(_encoded_column, feature, place)))
        return encoded

    def _variables_of_encoding(self) -> list[int]:
        """Return the index in `levels` of the variable on which each encoded column depends."""
        feature = self.feature
        if not feature.cycles:
            return [0] * feature.width
        variables = [variable for variable in range(len(feature.cycles)) for _ in ("sine", "cosine")]
        if feature.blanks == "flagged":
            variables.append(0)
        for variable, encoding in enumerate(feature.target_encodings):
            variables += [variable] * len(encoding)
        return variables


def read_columns(reader: RowReader, cells: Cells) -> dict[str, Column]:
    """Return each of the reader's columns, by its name."""
    columns = {}
    for feature in reader.inputs:
        if feature.is_number:
            columns[feature.name] = _read_number(feature, reader, cells.number(feature.name))
        elif feature.is_date:
            columns[feature.name] = _read_date(feature, reader, cells.date(feature.name))
        else:
            columns[feature.name] = _read_category(feature, reader, cells)
    return columns


def problems_of_cells(reader: RowReader, columns: Mapping[str, Column]) -> list[Problem]:
    """Return the faults in a row's cells that leave it undecided."""
    cost_columns = {name for formula in reader.row_costs for name in formula.columns}
    problems = []
    if not reader.notation.fills_blanks:
        problems.append(Problem(all_of(column.is_blank for column in columns.values()), EMPTY_ROW))
    for name, column in columns.items():
        quoted = repr(shortened(name, 40))
        problems.append(Problem(column.is_unreadable, f"{quoted} cannot be read"))
        if name in reader.scores or name in cost_columns:
            problems.append(Problem(column.is_blank, f"no value in {quoted}"))
    return problems


def refused_codes(feature: Input, reader: RowReader) -> list[float]:
    """Return the numbers, such as -9999, that the reader refuses in a column as undeclared codes for a blank."""
    return [LIKELY_CODES[row] for row in reader.read_column(feature, np.array(LIKELY_CODES)).faults]


def with_replacements(name: str, text: Expression, replacements: Mapping[str, str], function: str) -> Expression:
    """Return a text after each replacement in turn. `function` is the format's name for one replacement."""
    for count, (old, new) in enumerate(replacements.items()):
        if count and count % _REPLACEMENTS_PER_STEP == 0:
            text = text.named(f"{name} letters")
        text = apply(function, text, old, new)
    return text


def without_signs(name: str, text: Expression, reader: RowReader, function: str) -> Expression:
    """Return a number's text in lower case, without its currency or unit, and with an exponent for a per cent sign.

    `function` names the format's function that replaces one text by another. It must also have LOWER and TRIM.
    """
    unit = reader.notation.units.get(name)
    units = sorted(unit_spellings(unit), key=len, reverse=True) if unit else []
    bare = apply("LOWER", text)
    for sign in [*units, *_CURRENCIES]:
        bare = apply(function, bare, sign.lower(), "")
    bare = apply(function, apply("TRIM", bare), " %", "%")
    return apply(function, bare, "%", "e-2").named(f"{name} bare")


def in_iso_order(
    first: Expression, second: Expression, twelve: int | str, month_first: bool
) -> tuple[Expression, Expression]:
    """Return the month and the day of a date that starts with these two, which are numbers or texts as `twelve` is."""
    is_day_first = first > twelve if month_first else (first > twelve) | (second <= twelve)
    return choose([(is_day_first, second)], first), choose([(is_day_first, first)], second)


def _encoded_column(feature: Input, place: int, stored: Floats) -> Floats:
    """Return one column of the encoding of some stored values, (rows,)."""
    return feature.transform(stored)[:, place]


def _read_number(feature: Input, reader: RowReader, cell: NumberCell) -> Column:
    """Return a numeric column, with its codes for a missing value, and with yes and no as a flag's 1 and 0."""
    name = feature.name
    is_number, number, text = cell
    if text is not None and reader.is_flag(feature):
        truths = Spellings({}, {word: int(truth) for word, truth in TRUTH_VALUES.items()})
        truth = apply("match", text, _NO_TRUTH, value=truths).named(f"{name} truth")
        number = choose([(is_number, number)], truth * 1.0).named(f"{name} flag")
        is_number = is_number | (truth > _NO_TRUTH)

    codes = [parse_number(code) for code in reader.notation.missing.get(name, ())]
    is_declared_code = is_among(number, [code for code in codes if code is not None])
    cases = [
        (is_number & is_declared_code, _BLANK),
        (is_number & is_among(number, refused_codes(feature, reader)), _UNREADABLE),
        (is_number & (abs(number) > LARGEST_NUMBER), _UNREADABLE),
        (is_number, _FILLED),
    ]
    state = choose(cases, _state_of_text(name, reader, text)).named(f"{name} state")
    is_filled = state.equals(_FILLED)
    value = choose([(is_filled, number)], float(feature.fill)).named(f"{name} value")

    levels: tuple[Levels, ...] = ()
    if feature.target_encodings:
        n_passed = count_passed(value, feature.codes).named(f"{name} codes passed")
        is_code = is_filled & lookup(n_passed, [feature.codes[0], *feature.codes]).equals(value)
        index = choose([(is_code, n_passed)], 0).named(f"{name} code")
        levels = (Levels(index, 0, np.array([np.nan, *feature.codes])),)
    return Column(feature, state.equals(_BLANK), state.equals(_UNREADABLE), value, levels)


def _read_date(feature: Input, reader: RowReader, cell: DateCell) -> Column:
    """Return a column of dates, as the parts of them that the model uses."""
    name = feature.name
    state_of_date = _FILLED if cell.text is None else choose([(_is_code(name, reader, cell.text), _BLANK)], _FILLED)
    state = choose([(cell.is_date, state_of_date)], _state_of_text(name, reader, cell.text)).named(f"{name} state")
    levels = []
    for cycle in feature.cycles or ("month",):
        index = choose([(state.equals(_FILLED), cell.parts[cycle])], CYCLE_LENGTHS[cycle]).named(f"{name} {cycle}")
        levels.append(Levels(index, 0, moments_of_levels(cycle)))
    return Column(feature, state.equals(_BLANK), state.equals(_UNREADABLE), levels=tuple(levels))


def _state_of_text(name: str, reader: RowReader, text: Expression | None) -> Expression | int:
    """Return whether a cell that holds no number or date is blank or unreadable."""
    if text is None:
        return _BLANK
    return choose([(is_word(text, MISSING_IN_NUMBERS) | _is_code(name, reader, text), _BLANK)], _UNREADABLE)


def _is_code(name: str, reader: RowReader, text: Expression) -> Expression:
    """Return the condition that a text is one of the words that were declared to mean "missing" in its column."""
    codes = reader.notation.missing.get(name, ())
    return is_word(text, [code.strip().lower() for code in codes if code and parse_number(code) is None])


def _read_category(feature: Input, reader: RowReader, cells: Cells) -> Column:
    """Return a column of categories, as the position among them of the row's own."""
    name = feature.name
    categories = feature.categories or ()
    spellings = category_spellings(feature, reader)
    cell = cells.name(name, spellings.characters)

    cases: list[tuple[Expression, Operand]] = [(is_word(cell.tidied, MISSING_IN_TEXT), BLANK_LEVEL)]
    if levels_by_number := numbered_categories(feature, reader):
        numbers = sorted(levels_by_number)
        numbers_by_count = [numbers[0], *numbers]
        number = choose([(cell.is_number, cell.number)], 0.0).named(f"{name} number")
        n_passed = count_passed(number, numbers).named(f"{name} numbers passed")
        is_known = cell.is_number & lookup(n_passed, numbers_by_count).equals(number)
        cases.append((is_known, lookup(n_passed, [levels_by_number[known] for known in numbers_by_count])))
    index = apply("match", cell.tidied, choose(cases, int(UNSEEN)), value=replace(spellings, exact={}))
    if spellings.exact:
        index = apply("match", cell.text, index.named(f"{name} respelt"), value=Spellings(spellings.exact, {}))
    index = index.named(f"{name} category")

    stored = np.array([np.nan, UNSEEN, *range(len(categories))])
    levels = Levels(index, BLANK_LEVEL, stored, ("(blank)", "(any other)", *categories))
    return Column(feature, index.equals(BLANK_LEVEL), levels=(levels,))
