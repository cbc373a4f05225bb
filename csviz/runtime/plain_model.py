"""A scorecard or a tree as an exported file holds it: plain tables, applied row by row.

It decides as `ExportedModel` does, in far less code. Cells are parsed by the same functions, but `PlainColumn.read` and
`PlainModel` repeat the choices that `RowReader` makes on arrays, so a change to those must be made here too.
"""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.runtime.checks import MAX_COST
from csviz.runtime.errors import InputError
from csviz.runtime.formula import evaluate_postfix
from csviz.runtime.reading.cells import (
    LARGEST_NUMBER,
    MISSING_IN_TEXT,
    are_codes,
    is_missing,
    is_total,
    match_names,
    name_key,
    parse_number,
    truth_value,
    without_unit,
)
from csviz.runtime.reading.dates import month_first_as_iso, read_dates
from csviz.runtime.reading.encoding import date_part
from csviz.runtime.reading.new_rows import (
    EMPTY_ROW,
    LIKELY_CODES,
    TOTALS_ROW,
    cell_array,
    cell_text,
    columns_by_name,
    number_text,
)
from csviz.runtime.rules.bands import TIED_SHARE
from csviz.runtime.rules.scorecard import POINTS_TO_DOUBLE

PlainRow = Mapping[str, Any]  # by column: a number, a date in seconds, the name of a category, or None for a blank


class Undecided(Exception):
    """The reason why a row cannot be decided."""


@dataclass(frozen=True)
class PlainColumn:
    """One column that a model reads, and how the training file wrote it."""

    name: str
    categories: tuple[str, ...] | None = None  # None for numbers and dates
    is_date: bool = False
    month_first: bool = False
    decimal: str = "."
    unit: str = ""
    missing: tuple[str, ...] = ()  # the codes for a blank
    is_flag: bool = False  # whether yes and no are 1 and 0
    codes_below: float = -inf  # below this, a number such as -9999 is no measurement

    def read(self, text: str) -> Any:
        """Return a number, a category ("" if it is new) or None for a blank. A bad cell gives an `Undecided`."""
        if self.unit:
            [text] = without_unit([text], self.unit)
        number = parse_number(text, self.decimal)
        if number is None:
            number = parse_number(text, "," if self.decimal == "." else ".")
        if self.missing and are_codes([text], np.array([number], dtype=float), self.missing)[0]:
            return None
        if self.is_date:
            [seconds] = read_dates([text], month_first=self.month_first)
            if np.isnan(seconds):
                return None if is_missing(text) else Undecided(f"{self.name!r} is not a date: {text.strip()[:30]!r}")
            return seconds
        if self.categories is not None:
            [index] = [self.categories.index(text)] if text in self.categories else match_names([text], self.categories)
            if self.month_first and index is None:  # training may have rewritten these dates as ISO
                [index] = match_names([month_first_as_iso(text.strip())], self.categories)
            if index is None:
                return None if name_key(text) in MISSING_IN_TEXT else ""
            return self.categories[index]
        if self.is_flag and number is None:
            number = truth_value(text)
        if number is None:
            return None if is_missing(text) else Undecided(f"{self.name!r} is not a number: {text.strip()[:30]!r}")
        if abs(number) > LARGEST_NUMBER:
            return Undecided(f"{self.name!r} is too large: {number:g}")
        if number < self.codes_below and number in LIKELY_CODES:
            return Undecided(f"{self.name!r} looks like a code for missing: {number:.0f}")
        return number


@dataclass(frozen=True)
class ByNumber:
    """What each band of a number gives. A value exactly at an edge is in the band above."""

    column: str
    edges: tuple[float, ...]
    gives: tuple[Any, ...]
    blank: Any

    def of(self, row: PlainRow) -> Any:
        """Return what a row gets."""
        return self.blank if row[self.column] is None else self.gives[bisect_right(self.edges, row[self.column])]


@dataclass(frozen=True)
class ByCategory:
    """What each category gives."""

    column: str
    gives: Mapping[str, Any]
    any_other: Any
    blank: Any

    def of(self, row: PlainRow) -> Any:
        """Return what a row gets."""
        return self.blank if row[self.column] is None else self.gives.get(row[self.column], self.any_other)


@dataclass(frozen=True)
class ByDatePart:
    """What each hour, weekday (from Monday) or month of a date gives."""

    column: str
    part: Any
    gives: tuple[Any, ...]
    blank: Any

    def of(self, row: PlainRow) -> Any:
        """Return what a row gets."""
        return self.blank if row[self.column] is None else self.gives[int(date_part(row[self.column], self.part))]


@dataclass(frozen=True)
class PlainCost:
    """The cost of an action for one class: `factor`, times a postfix formula if there is one, plus `surcharge`."""

    factor: float
    formula: tuple[Any, ...] = ()
    surcharge: float = 0.0

    def of(self, row: PlainRow) -> float:
        """Return a row's cost."""
        cost = self.factor
        if self.formula:
            cost *= float(evaluate_postfix(self.formula, row))
            if not abs(cost) <= MAX_COST:
                raise Undecided("a cost divides by zero or is too large")
        return cost + self.surcharge


def cheapest_action(costs: Mapping[Any, Any], odds: Any, row: PlainRow) -> Any:
    """Return the first action of least expected cost. `costs` has each action's cost for each class."""
    table = np.array([[cost.of(row) for cost in costs_of_action] for costs_of_action in costs.values()])
    regrets = (table - table.min(axis=0)) @ odds
    return list(costs)[np.argmax(regrets <= regrets.min() * (1 + TIED_SHARE))]


@dataclass(frozen=True)
class CutOffCard:
    """A scorecard with one total, which has cut-offs."""

    start: int
    points: tuple[Any, ...]
    action_from: Mapping[int, Any]  # the action from each total up

    def action(self, row: PlainRow) -> Any:
        """Return a row's action."""
        total = self.start + sum(points.of(row) for points in self.points)
        return self.action_from[max(cut_off for cut_off in self.action_from if cut_off <= total)]


@dataclass(frozen=True)
class OddsCard:
    """A scorecard with a total for each class, whose odds double with every `POINTS_TO_DOUBLE`."""

    classes: tuple[Any, ...]
    start: tuple[int, ...]
    points: tuple[Any, ...]
    costs: Mapping[Any, Any]  # by action, for each actual class

    def action(self, row: PlainRow) -> Any:
        """Return a row's action."""
        totals = np.sum([self.start, *(points.of(row) for points in self.points)], axis=0)
        return cheapest_action(self.costs, 2 ** ((totals - totals.max()) / POINTS_TO_DOUBLE), row)


@dataclass(frozen=True)
class ActionTree:
    """A tree whose nodes are numbered from 0. A question gives the number of the next node, and a leaf is an action."""

    nodes: Mapping[int, Any]

    def action(self, row: PlainRow) -> Any:
        """Return a row's action."""
        return leaf_of(self.nodes, row)


@dataclass(frozen=True)
class OddsTree:
    """A tree whose nodes are numbered from 0. A question gives the next node, and a leaf is class probabilities."""

    classes: tuple[Any, ...]
    nodes: Mapping[int, Any]
    costs: Mapping[Any, Any]  # by action, for each actual class

    def action(self, row: PlainRow) -> Any:
        """Return a row's action."""
        return cheapest_action(self.costs, leaf_of(self.nodes, row), row)


def leaf_of(nodes: Mapping[int, Any], row: PlainRow) -> Any:
    """Return the leaf that a row reaches."""
    node = nodes[0]
    while hasattr(node, "of"):
        node = nodes[node.of(row)]
    return node


@dataclass(frozen=True)
class PlainModel:
    """A rule, and the columns that it reads."""

    rule: Any
    columns: tuple[PlainColumn, ...]
    n_features: int  # the columns after these are read only for the costs
    needed_by_costs: tuple[str, ...] = ()  # the columns that no row may leave blank

    def outcomes(self, X: Any) -> tuple[NDArray[Any], NDArray[Any]]:
        """Return each row's action, or None, and the reason why it has none, or ""."""
        names = [column.name for column in self.columns]
        by_name = columns_by_name(X, names[: self.n_features])
        given = {name: cell_array(cells).tolist() for name, cells in by_name.items()}
        read = []
        for column in self.columns:
            if column.name.strip() not in given:
                raise InputError(f"The model needs the column {column.name!r}, which the data lacks.")
            is_number = column.categories is None and not column.is_date
            texts = map(number_text if is_number else cell_text, given[column.name.strip()])
            read.append(list(map(lru_cache(None)(column.read), texts)))
        if len(set(map(len, read))) > 1:
            raise InputError("The columns must all have the same number of rows.")

        row_names = X.index if hasattr(X, "columns") and hasattr(X, "index") else [""] * len(read[0])
        table = [cells for cells in given.values() if isinstance(cells, list) and len(cells) == len(read[0])]
        actions = np.full(len(read[0]), None)
        problems = np.full(len(read[0]), "", dtype=object)
        for index, (row_name, *values) in enumerate(zip(row_names, *read, strict=True)):
            written = (cell_text(cells[index]).strip() for cells in table)
            heading = row_name if is_total(str(row_name)) else next(filter(None, written), "")
            try:
                actions[index] = self._action(dict(zip(names, values, strict=True)), heading)
            except Undecided as cause:
                problems[index] = str(cause)
        return actions, problems

    def _action(self, row: PlainRow, heading: str) -> Any:
        """Return a row's action, or raise `Undecided`. `heading` is its first filled cell."""
        causes = [str(value) for value in row.values() if isinstance(value, Undecided)]
        if is_total(heading):
            categories = [name for column in self.columns for name in column.categories or () if is_total(name)]
            is_category = name_key(heading) in map(name_key, categories)
            may_be_a_name = heading.lower().startswith(("mean", "average"))
            has_known_category = any(isinstance(value, str) and value for value in row.values())
            if not is_category and (causes or None in row.values() or not (has_known_category or may_be_a_name)):
                raise Undecided(TOTALS_ROW)
        causes += [f"no value in {name!r}, which the costs need" for name in self.needed_by_costs if row[name] is None]
        if causes or all(value is None for value in row.values()):
            raise Undecided("; ".join(causes) or EMPTY_ROW)
        return self.rule.action(row)
