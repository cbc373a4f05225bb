"""The cost table that a person edits: named both ways, and with cells that may draw on a column of the data."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats, fingerprint
from csviz.common.errors import InputError
from csviz.common.limits import MAX_ACTIONS
from csviz.common.text import exact_number, format_number, listed
from csviz.costs.matrix import CostMatrix, checked_costs


@dataclass(frozen=True)
class Cell:
    """A cost: `factor` alone, or `factor` times each row's value in `column`."""

    factor: float
    column: str | None = None

    def __str__(self) -> str:
        """Exact, and readable by `data.cost_cells.parse_cell`."""
        return self._spelt(exact_number(self.factor), "*")

    def __neg__(self) -> Cell:
        return replace(self, factor=0.0 - self.factor)

    @property
    def brief(self) -> str:
        return self._spelt(format_number(self.factor, 4), "×")

    def _spelt(self, factor: str, times: str) -> str:
        if self.column is None:
            return factor
        return self.column if self.factor == 1 and self.column[:1].isalpha() else f"{factor} {times} {self.column}"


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
    def stage_key(self) -> str:
        """Stands for it in the key of a stage, where walking through many cells each time would be slow."""
        return fingerprint(self)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The data columns that cells draw on. Empty where all rows have the same costs."""
        return tuple(dict.fromkeys(cell.column for row in self.cells for cell in row if cell.column is not None))

    def evaluate(self, columns: Mapping[str, Floats | float]) -> Floats:
        """The costs for these values of `self.columns`: (actions, classes), or (rows, actions, classes) for arrays."""
        shape = np.broadcast_shapes(*(np.shape(columns[name]) for name in self.columns))
        costs = np.tile(self.factors, (*shape, 1, 1))
        for action, row in enumerate(self.cells):
            for actual, cell in enumerate(row):
                if cell.column is not None:
                    costs[..., action, actual] *= columns[cell.column]
        return costs

    def typical(self, column: Callable[[str], Floats]) -> Floats:
        """The costs at the mean of each of `self.columns`, whose cells `column` gives."""
        known = {name: column(name)[np.isfinite(column(name))] for name in self.columns}
        return self.evaluate({name: cells.sum() / max(len(cells), 1) for name, cells in known.items()})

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
        effect = "earns" if cell.factor < 0 else "costs"
        size = Cell(abs(cell.factor), cell.column)
        amount = mark(self.amount(size.factor, 4)) if cell.column is None else f"the row's {mark(size.brief)}"
        return f"{verb} {mark(self.actions[action])} when it is really {mark(self.classes[actual])} {effect} {amount}."

    def with_cell(self, action: int, actual: int, cell: Cell) -> CostSheet:
        rows = [list(row) for row in self.cells]
        rows[action][actual] = cell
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
