"""The cost table that a person edits: named both ways, and with cells that may draw on columns of the data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, fingerprint
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ACTIONS, MAX_RANGES
from csviz.common.text import format_number, listed, shortened
from csviz.costs.cell import Cell
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.runtime.formula import Formula

Place = tuple[int, int]  # (action, actual)


@dataclass(frozen=True)
class CostSheet:
    """`cells[action][actual]`. The actions are the classes, in the same order, and then the extra actions."""

    classes: tuple[str, ...]
    cells: tuple[tuple[Cell, ...], ...]
    extra_actions: tuple[str, ...] = ()
    unit: str = ""

    def __post_init__(self) -> None:
        actions = self.actions
        if len(actions) > MAX_ACTIONS:
            raise InputError(f"There can be at most {MAX_ACTIONS} actions; got {len(actions)}.")
        if repeated := sorted({name for name in actions if actions.count(name) > 1}):
            raise InputError(f"There is already a class or an action called {listed(repeated)}.")
        if not all(name.strip() for name in actions):
            raise InputError("A class or an action needs a name.")
        if len(self.cells) != len(actions) or any(len(row) != len(self.classes) for row in self.cells):
            raise InputError(f"The costs need {len(actions)} predicted by {len(self.classes)} actual cells.")
        checked_costs(self.factors, "Costs", dimensions=2)
        check_range_count(len(self.ranges))

    @classmethod
    def of(cls, values: ArrayLike, classes: Sequence[str], extra_actions: Sequence[str] = ()) -> CostSheet:
        """From plain numbers, `[action, actual]`."""
        cells = tuple(tuple(Cell(value) for value in row) for row in np.asarray(values, dtype=float).tolist())
        return cls(tuple(classes), cells, tuple(extra_actions))

    @classmethod
    def zero_one(cls, classes: Sequence[str]) -> CostSheet:
        return cls.of(1 - np.eye(len(classes)), classes)

    @property
    def actions(self) -> tuple[str, ...]:
        return self.classes + self.extra_actions

    @property
    def factors(self) -> Floats:
        return np.array([[cell.factor for cell in row] for row in self.cells], dtype=float)

    @cached_property
    def cache_key(self) -> str:
        """Stands for it in the key of a stage, where walking through many cells each time would be slow."""
        return fingerprint(self)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The data columns that cells draw on. Empty where all rows have the same costs."""
        return tuple(dict.fromkeys(name for _, cell in self.by_row for name in cell.columns))

    @cached_property
    def by_row(self) -> tuple[tuple[Place, Cell], ...]:
        """The cells that differ from row to row."""
        return self._where(lambda cell: cell.by_row)

    @cached_property
    def ranges(self) -> tuple[tuple[Place, Cell], ...]:
        """The cells that are known only to lie in a range."""
        return self._where(lambda cell: cell.ends is not None)

    @property
    def ends(self) -> Floats:
        """The low ends of `ranges`, and then their high ends."""
        return np.array([cell.ends for _, cell in self.ranges], dtype=float).reshape(-1, 2).T

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        return tuple(dict.fromkeys(cell.formula for _, cell in self.by_row if cell.formula))

    def evaluate(self, columns: Mapping[str, Floats | float], usual: Mapping[str, float] | None = None) -> Floats:
        """The costs for these values of `self.columns`: (actions, classes), or (rows, actions, classes) for arrays.

        Where a formula has no value, it takes the one that `usual` holds under its text, or else NaN.
        """
        shape = np.broadcast_shapes(*(np.shape(columns[name]) for name in self.columns))
        costs = np.tile(self.factors, (*shape, 1, 1))
        worked = {
            formula: np.nan_to_num(formula.values(columns), nan=(usual or {}).get(str(formula), np.nan))
            for formula in self.formulas
        }
        for place, cell in self.by_row:
            costs[..., *place] *= worked[cell.formula] if cell.formula else columns[str(cell.column)]
        return costs

    def at_means(self, column_means: Mapping[str, float], formula_means: Mapping[str, float]) -> Floats:
        """The mean costs. A formula's mean is not its value at its columns' means."""
        costs = self.factors
        for place, cell in self.by_row:
            costs[place] *= formula_means[str(cell.formula)] if cell.formula else column_means[str(cell.column)]
        return costs

    def formula_means(self, columns: Mapping[str, Floats]) -> dict[str, float]:
        return {str(formula): _mean(formula.values(columns)) for formula in self.formulas}

    def typical(self, column: Callable[[str], Floats]) -> Floats:
        """The mean costs over the rows of `self.columns`, whose cells `column` gives."""
        columns = {name: column(name) for name in self.columns}
        return self.at_means({name: _mean(cells) for name, cells in columns.items()}, self.formula_means(columns))

    def matrix(self, values: Floats | None = None) -> CostMatrix:
        """The sheet's names on `values`, which are its own numbers by default."""
        table = self.factors if values is None else values
        return CostMatrix(table, rows="predicted", classes=self.classes, actions=self.actions)

    def amount(self, value: float, digits: int = 3) -> str:
        """A cost with its unit."""
        return f"{format_number(value, digits)} {self.unit}".rstrip()

    def sentence(self, action: int, actual: int, mark: Callable[[str], str] = str) -> str:
        """One cell read out. `mark` dresses each piece of the person's own text, to escape or embolden it."""
        cell = self.cells[action][actual]
        verb = "Predicting" if action < len(self.classes) else "Choosing"
        earns = cell.ends[1] <= 0 if cell.ends else cell.factor < 0
        effect, size = ("earns", -cell) if earns else ("costs", cell)
        if cell.by_row:
            amount = f"the row's {mark(size.brief)}"
        elif size.ends:
            amount = f"between {mark(format_number(size.ends[0], 4))} and {mark(self.amount(size.ends[1], 4))}"
        else:
            amount = mark(self.amount(size.factor, 4))
        return f"{verb} {mark(self.actions[action])} when it is really {mark(self.classes[actual])} {effect} {amount}."

    def with_cell(self, action: int, actual: int, cell: Cell) -> CostSheet:
        rows = [list(row) for row in self.cells]
        rows[action][actual] = cell
        return replace(self, cells=tuple(map(tuple, rows)))

    def with_factor(self, place: Place, factor: float) -> CostSheet:
        """One cell at a known number, which still multiplies any column or formula."""
        return self.with_cell(*place, self.cells[place[0]][place[1]].with_factor(factor))

    def settled(self, factors: Iterable[float]) -> CostSheet:
        """With each of `ranges` at one known number."""
        rows = [list(row) for row in self.cells]
        for ((action, actual), cell), factor in zip(self.ranges, factors, strict=True):
            rows[action][actual] = cell.with_factor(float(factor))
        return replace(self, cells=tuple(map(tuple, rows)))

    def filled_along(self, action: int, actual: int) -> CostSheet:
        """One cell copied along its row, but not onto a right answer."""
        cell = self.cells[action][actual]
        row = tuple(old if j == action else cell for j, old in enumerate(self.cells[action]))
        return replace(self, cells=(*self.cells[:action], row, *self.cells[action + 1 :]))

    def with_square(self, values: ArrayLike) -> CostSheet:
        """New numbers for the classes' rows. Extra actions keep theirs."""
        return replace(self, cells=CostSheet.of(values, self.classes).cells + self.cells[len(self.classes) :])

    def transposed(self) -> CostSheet:
        k = len(self.classes)
        return replace(self, cells=tuple(zip(*self.cells[:k], strict=True)) + self.cells[k:])

    def flipped(self) -> CostSheet:
        """Gains as costs, or costs as gains."""
        return replace(self, cells=tuple(tuple(-cell for cell in row) for row in self.cells))

    def with_action(self, name: str, cost: float) -> CostSheet:
        row = (Cell(cost),) * len(self.classes)
        return replace(self, cells=(*self.cells, row), extra_actions=(*self.extra_actions, name))

    def without_action(self, name: str) -> CostSheet:
        cells = tuple(row for action, row in zip(self.actions, self.cells, strict=True) if action != name)
        return replace(self, cells=cells, extra_actions=tuple(a for a in self.extra_actions if a != name))

    def renamed(self, old: str, new: str) -> CostSheet:
        def rename(names: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(new if name == old else name for name in names)

        return replace(self, classes=rename(self.classes), extra_actions=rename(self.extra_actions))

    def for_classes(self, classes: Sequence[str]) -> CostSheet:
        """Follow a change of classes by name. New cells are zero-one; an extra action repeats its first cost."""
        known = {
            (action, actual): cell
            for action, row in zip(self.actions, self.cells, strict=True)
            for actual, cell in zip(self.classes, row, strict=True)
        }
        extra = tuple(name for name in self.extra_actions if name not in classes)

        def cell(action: str, actual: str) -> Cell:
            fresh = known[action, self.classes[0]] if action in extra else Cell(float(action != actual))
            return known.get((action, actual), fresh)

        cells = tuple(tuple(cell(action, actual) for actual in classes) for action in (*classes, *extra))
        return CostSheet(tuple(classes), cells, extra, self.unit)

    def _where(self, holds: Callable[[Cell], bool]) -> tuple[tuple[Place, Cell], ...]:
        return tuple(((a, j), cell) for a, row in enumerate(self.cells) for j, cell in enumerate(row) if holds(cell))


def check_range_count(count: int) -> None:
    if count > MAX_RANGES:
        raise InputError(f"At most {MAX_RANGES} costs can be ranges; got {count:,}.")


def check_formulas(formulas: Sequence[Formula], columns: Mapping[str, Floats], row_name: Callable[[int], str]) -> None:
    """Refuse rows that a formula has no value for. `row_name` turns a position into words such as "row 7"."""
    for formula in formulas:
        if fault := formula.first_fault(columns):
            text = shortened(str(formula), 60)
            raise InputError(f"The cost {text!r} has no value in {row_name(fault[0])}: {fault[1]}.")


def _mean(values: Floats) -> float:
    known = values[np.isfinite(values)]
    return float(known.sum() / max(len(known), 1))
