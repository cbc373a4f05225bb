"""The cost table that a person edits. Its rows and columns have names, and its cells may depend on the data."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Bools, Floats, Ints, fingerprint
from csviz.common.errors import InputError
from csviz.common.max_sizes import MAX_ACTIONS, MAX_RANGES
from csviz.common.text import format_number, listed, shortened
from csviz.costs.actions import Outline, are_predictions, find_right_actions, mistake_cells, order_actions, right_cells
from csviz.costs.assumptions import Assumption, assumptions_in_use, substitute
from csviz.costs.cell import Cell
from csviz.costs.matrix import CostMatrix, checked_costs
from csviz.costs.wording import Wording
from csviz.runtime.formula import Formula

Place = tuple[int, int]  # a cell's position: (action, actual)
Subject = Place | str  # something that can be varied: a cell's factor, by its position, or an assumption, by its name


class Range(NamedTuple):
    """Something that is known only to lie between two ends."""

    subject: Subject
    ends: tuple[float, float]


@dataclass(frozen=True)
class CostSheet:
    """An immutable table of costs. Each method that edits it returns a new sheet.

    Attributes
    ----------
    classes : tuple of str
        The names of the columns: the actual classes.
    cells : tuple of tuples of Cell
        The costs, as `cells[action][actual]`.
    actions : tuple of str
        The names of the rows: what can be decided. They default to the classes, but need not include them.
        `csviz.costs.actions` says how the two relate.
    unit : str
        The unit of the costs, such as a currency, for display.
    gains : bool
        Whether the table is shown, typed and reported as profit. `cells` hold costs all the same.
    cheapest : tuple of str
        Each class's cheapest action on the data, where the cells alone cannot tell. `judged_by` sets it.
    assumptions : tuple of Assumption
        The named quantities that the cells use. One that no cell uses is dropped.
    """

    classes: tuple[str, ...]
    cells: tuple[tuple[Cell, ...], ...]
    actions: tuple[str, ...] = ()
    unit: str = ""
    gains: bool = False
    cheapest: tuple[str, ...] = field(default=(), compare=False)
    assumptions: tuple[Assumption, ...] = ()

    def __post_init__(self) -> None:
        if not self.actions:
            object.__setattr__(self, "actions", self.classes)
        actions = self.actions
        if len(actions) > MAX_ACTIONS:
            raise InputError(f"There can be at most {MAX_ACTIONS} actions; got {len(actions)}.")
        repeated = sorted({name for names in (self.classes, actions) for name in names if names.count(name) > 1})
        if repeated:
            raise InputError(f"There is already a class or an action called {listed(repeated)}.")
        if not all(name.strip() for name in self.classes + actions):
            raise InputError("A class or an action needs a name.")
        if len(self.cells) != len(actions) or any(len(row) != len(self.classes) for row in self.cells):
            raise InputError(f"The costs need {len(actions)} predicted by {len(self.classes)} actual cells.")
        object.__setattr__(self, "assumptions", assumptions_in_use(self.assumptions, self.cells))
        checked_costs(self.factors, "Costs", dimensions=2)
        check_range_count(len(self.ranges))

    @classmethod
    def of(
        cls,
        values: ArrayLike,
        classes: Sequence[str],
        extra_actions: Sequence[str] = (),
        *,
        actions: Sequence[str] = (),
    ) -> CostSheet:
        """Build a sheet from plain numbers of shape (actions, classes).

        Its rows are `actions`, which default to the classes, and then any `extra_actions`.
        """
        rows = np.asarray(values, dtype=float).tolist()
        cells = tuple(tuple(Cell(value) for value in row) for row in rows)
        return cls(tuple(classes), cells, (*(actions or classes), *extra_actions))

    @classmethod
    def zero_one(cls, classes: Sequence[str]) -> CostSheet:
        """Build a sheet in which every mistake costs 1."""
        return cls.of(1 - np.eye(len(classes)), classes)

    # How its actions relate to its classes.

    @cached_property
    def predicts_classes(self) -> bool:
        """Whether every class is itself an action, so that a decision is a prediction."""
        return are_predictions(self.actions, self.classes)

    @cached_property
    def right_actions(self) -> tuple[int, ...]:
        """The index of each class's right action. Several classes may share one."""
        is_judged = len(self.cheapest) == len(self.classes) and set(self.cheapest) <= set(self.actions)
        if is_judged and self.columns and not self.predicts_classes:
            return tuple(self.actions.index(name) for name in self.cheapest)
        costs = self.evaluate(dict.fromkeys(self.columns, 1.0))  # without data, a column counts as 1
        return tuple(find_right_actions(self.actions, self.classes, np.nan_to_num(costs)).tolist())

    @cached_property
    def extra_actions(self) -> tuple[str, ...]:
        """The names of the actions that are right for no class, such as "refer"."""
        return tuple(name for action, name in enumerate(self.actions) if self.is_extra(action))

    @property
    def outline(self) -> Outline:
        """The names and the right actions, which stay as they are through most edits of the costs."""
        return Outline(self.actions, self.classes, self.right_actions)

    @property
    def is_right(self) -> Bools:
        """Which cells are right answers, of shape (actions, classes)."""
        return right_cells(self.right_actions, len(self.actions))

    @property
    def is_mistake(self) -> Bools:
        """Which cells are mistakes, of shape (actions, classes). An extra action is neither right nor a mistake."""
        return mistake_cells(self.right_actions, len(self.actions))

    def is_extra(self, action: int) -> bool:
        """Return whether an action is right for no class."""
        return action not in self.right_actions

    def is_prediction(self, action: int) -> bool:
        """Return whether an action is to predict a class, and not something that has a name of its own."""
        return self.actions[action] in self.classes

    def decided_as(self, action: int) -> str:
        """Return the words between some rows and the action that they get: "predicted as", "sent to" or "given"."""
        if self.is_prediction(action):
            return "predicted as"
        return "sent to" if self.is_extra(action) else "given"

    @property
    def row_heading(self) -> str:
        """What the rows of the table are called: "predicted" or "action"."""
        return "predicted" if self.predicts_classes else "action"

    def class_of(self, action: int) -> int | None:
        """Return the first class for which an action is right, or None for an extra action."""
        return None if self.is_extra(action) else self.right_actions.index(action)

    def actions_in(self, other: CostSheet) -> Ints | None:
        """Return the index of each action in a sheet for the same classes, or None if that lacks one of them.

        Predicting a class stands for that class's right action. Other actions are matched by name or, if they have
        been renamed, by the classes for which they are right.
        """
        indices = []
        for action, name in enumerate(self.actions):
            actual = self.class_of(action)
            if name in other.actions and not self.is_prediction(action):
                indices.append(other.actions.index(name))
            elif actual is not None:
                indices.append(other.right_actions[actual])
            else:
                return None
        return np.array(indices)

    def judged_by(self, typical_costs: Floats) -> CostSheet:
        """Return the sheet with the right actions that its mean costs on some data, (actions, classes), give it."""
        right_actions = find_right_actions(self.actions, self.classes, typical_costs)
        cheapest = tuple(self.actions[action] for action in right_actions)
        return self if cheapest == self.cheapest else replace(self, cheapest=cheapest)

    # What the sheet holds.

    @property
    def factors(self) -> Floats:
        """A new array of every cell's factor once the assumptions are put in, of shape (actions, classes)."""
        return np.array([[cell.factor for cell in row] for row in self.substituted.cells], dtype=float)

    @property
    def substituted(self) -> CostSheet:
        """The sheet with each assumption's value put into the formulas, which then name only columns."""
        return self._substituted if self.assumptions else self

    @cached_property
    def _substituted(self) -> CostSheet:
        """The value of `substituted` for a sheet that has assumptions."""
        values = {assumption.name: assumption.value for assumption in self.assumptions}
        cells = tuple(tuple(substitute(cell, values) for cell in row) for row in self.cells)
        return replace(self, cells=cells, assumptions=())

    @property
    def assumption_names(self) -> tuple[str, ...]:
        """The names of the assumptions."""
        return tuple(assumption.name for assumption in self.assumptions)

    def assumption(self, name: str) -> Assumption:
        """Return the assumption of this name, or raise `InputError`."""
        if name not in self.assumption_names:
            known = f"They use {listed(self.assumption_names)}." if self.assumptions else "They use none."
            raise InputError(f"The costs use no assumption called {shortened(name, 40)!r}. {known}")
        return self.assumptions[self.assumption_names.index(name)]

    @cached_property
    def cache_key(self) -> str:
        """A digest that stands for the sheet in a cache's key, where comparing many cells each time would be slow."""
        return fingerprint(self)

    @cached_property
    def by_row(self) -> tuple[tuple[Place, Cell], ...]:
        """The cells whose cost differs from row to row, with their positions and with the assumptions put in."""
        return self.substituted._find_cells(lambda cell: cell.by_row)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the data columns that cells depend on. There are none if all rows have the same costs."""
        return tuple(dict.fromkeys(name for _, cell in self.by_row for name in cell.columns))

    @cached_property
    def formulas(self) -> tuple[Formula, ...]:
        """The distinct formulas in the cells."""
        return tuple(dict.fromkeys(cell.formula for _, cell in self.by_row if cell.formula))

    @cached_property
    def ranges(self) -> tuple[Range, ...]:
        """All that is known only to lie in a range: the factors of cells, and then the assumptions."""
        ranged_cells = self._find_cells(lambda cell: cell.ends is not None)
        of_cells = [Range(place, cell.ends) for place, cell in ranged_cells if cell.ends]
        of_assumptions = [Range(assumption.name, assumption.ends) for assumption in self.assumptions if assumption.ends]
        return (*of_cells, *of_assumptions)

    @property
    def ranged_places(self) -> list[Place]:
        """The positions of the cells whose factor is a range. They are the subjects of the first of `ranges`."""
        return [subject for subject, _ in self.ranges if not isinstance(subject, str)]

    @property
    def ranged_names(self) -> list[str]:
        """The names of the assumptions that are ranges. They are the subjects of the last of `ranges`."""
        return [subject for subject, _ in self.ranges if isinstance(subject, str)]

    @property
    def ends(self) -> Floats:
        """The low ends of `ranges` and then their high ends, of shape (2, ranges)."""
        return np.array([ends for _, ends in self.ranges], dtype=float).reshape(-1, 2).T

    def _find_cells(self, predicate: Callable[[Cell], bool]) -> tuple[tuple[Place, Cell], ...]:
        """Return the position and the cell wherever `predicate` holds, row by row."""
        return tuple(
            ((action, actual), cell)
            for action, row in enumerate(self.cells)
            for actual, cell in enumerate(row)
            if predicate(cell)
        )

    # The sheet as numbers.

    def evaluate(self, columns: Mapping[str, Floats | float], fallbacks: Mapping[str, float] | None = None) -> Floats:
        """Return the costs at these values of `self.columns`.

        The result is (actions, classes) for single values, and (rows, actions, classes) for arrays of shape (rows,).
        Where a formula has no value, it takes the one that `fallbacks` holds under its text, or else NaN.
        """
        formula_values = {}
        for formula in self.formulas:
            fallback = fallbacks.get(str(formula), np.nan) if fallbacks else np.nan
            formula_values[formula] = np.nan_to_num(formula.values(columns), nan=fallback)
        row_shape = np.broadcast_shapes(*(np.shape(columns[name]) for name in self.columns))
        costs = np.tile(self.factors, (*row_shape, 1, 1))
        for (action, actual), cell in self.by_row:
            costs[..., action, actual] *= formula_values[cell.formula] if cell.formula else columns[str(cell.column)]
        return costs

    def at_means(self, column_means: Mapping[str, float], formula_means: Mapping[str, float]) -> Floats:
        """Return the mean costs, (actions, classes). A formula's mean is not its value at its columns' means.

        That value stands in where `formula_means` lacks a formula, as under other assumptions than those of training.
        """
        costs = self.factors
        for place, cell in self.by_row:
            if cell.formula is None:
                costs[place] *= column_means[str(cell.column)]
            elif str(cell.formula) in formula_means:
                costs[place] *= formula_means[str(cell.formula)]
            else:
                costs[place] *= np.nan_to_num(cell.formula.values(column_means))
        return costs

    def formula_means(self, columns: Mapping[str, Floats]) -> dict[str, float]:
        """Return each formula's mean over the rows of `columns`, under the formula's text."""
        return {str(formula): _finite_mean(formula.values(columns)) for formula in self.formulas}

    def typical(self, get_column: Callable[[str], Floats]) -> Floats:
        """Return the mean costs, (actions, classes), over the rows whose columns `get_column` gives by name."""
        columns = {name: get_column(name) for name in self.columns}
        column_means = {name: _finite_mean(values) for name, values in columns.items()}
        return self.at_means(column_means, self.formula_means(columns))

    def matrix(self, values: Floats | None = None) -> CostMatrix:
        """Return a `CostMatrix` with the sheet's names and these `values`, which default to its own factors."""
        if values is None:
            values = self.factors
        return CostMatrix(values, rows="predicted", classes=self.classes, actions=self.actions)

    @cached_property
    def estimator_order(self) -> tuple[list[int], list[int]]:
        """The indices of the actions, and those of the classes, in the order in which a fitted model has them."""
        class_order = sorted(range(len(self.classes)), key=lambda actual: self.classes[actual])
        return order_actions(self.actions, sorted(self.classes)), class_order

    # The sheet as text.

    @property
    def wording(self) -> Wording:
        """How amounts under this table are signed and named: as costs, or as profit."""
        return Wording(self.gains, self.unit)

    @cached_property
    def shown_cells(self) -> tuple[tuple[Cell, ...], ...]:
        """The cells as they are shown and typed, which for a table of gains is with their signs changed."""
        return tuple(tuple(map(self.wording.signed, row)) for row in self.cells)

    def amount(self, value: float, digits: int = 3) -> str:
        """Format a number as it is, such as a saving, with the sheet's unit. For a cost, see `wording`."""
        return f"{format_number(value, digits)} {self.unit}".rstrip()

    def sentence(self, action: int, actual: int, markup: Callable[[str], str] = str) -> str:
        """Describe one cell in a sentence. `markup` wraps each piece of the user's own text, as to escape it."""
        cell = self.cells[action][actual]
        is_gain = cell.ends[1] <= 0 if cell.ends else cell.factor < 0
        is_gain = is_gain or (self.gains and cell.factor == 0 and not cell.ends)
        if is_gain:
            cell = -cell
        if cell.assumed:
            amount = markup(cell.brief)
        elif cell.by_row:
            amount = f"the row's {markup(cell.brief)}"
        elif cell.ends:
            low, high = cell.ends
            amount = f"between {markup(format_number(low, 4))} and {markup(self.amount(high, 4))}"
        else:
            amount = markup(self.amount(cell.factor, 4))
        verb = "Predicting" if self.is_prediction(action) else "Choosing"
        loses = "loses" if self.gains else "costs"
        effect = "earns" if is_gain else loses
        action_name = markup(self.actions[action])
        class_name = markup(self.classes[actual])
        return f"{verb} {action_name} when it is really {class_name} {effect} {amount}."

    # Edits.

    def with_cell(self, action: int, actual: int, cell: Cell, new_assumptions: Sequence[Assumption] = ()) -> CostSheet:
        """Replace one cell, whose formula may use `new_assumptions` as well as the sheet's own."""
        return self._with_cells({(action, actual): cell}, new_assumptions)

    def with_factor(self, place: Place, factor: float) -> CostSheet:
        """Set one cell's factor to a known number, which still multiplies any column or formula."""
        action, actual = place
        return self.with_cell(action, actual, self.cells[action][actual].with_factor(factor))

    def settled(self, values: Iterable[float]) -> CostSheet:
        """Replace each of `ranges`, in order, with one of these known values."""
        cells = {}
        assumed = {}
        for (subject, _), value in zip(self.ranges, values, strict=True):
            if isinstance(subject, str):
                assumed[subject] = float(value)
            else:
                action, actual = subject
                cells[subject] = self.cells[action][actual].with_factor(float(value))
        sheet = self._with_cells(cells) if cells else self
        return sheet.assuming(assumed) if assumed else sheet

    def assuming(self, values: Mapping[str, float]) -> CostSheet:
        """Give some of the assumptions, by name, these known values."""
        return self.with_assumptions([self.assumption(name).at(value) for name, value in values.items()])

    def with_assumptions(self, changed: Iterable[Assumption]) -> CostSheet:
        """Replace the assumptions of the same names, which keep their meanings. Raise `InputError` for any other."""
        by_name = {assumption.name: assumption for assumption in self.assumptions}
        for assumption in changed:
            by_name[assumption.name] = self.assumption(assumption.name).revised(assumption)
        return replace(self, assumptions=tuple(by_name.values()))

    def with_row_filled(self, action: int, actual: int) -> CostSheet:
        """Copy one cell to the rest of its action's row, except where that action is the right answer."""
        cell = self.cells[action][actual]
        others = [other for other, right_action in enumerate(self.right_actions) if right_action != action]
        return self._with_cells({(action, other): cell for other in others})

    def with_class_costs(self, values: ArrayLike) -> CostSheet:
        """Give each class's right action that class's row of `values`, (classes, classes).

        An action that several classes share takes the least of their rows. Extra actions keep their costs.
        """
        class_costs = np.asarray(values, dtype=float)
        is_right = self.is_right
        rows = list(self.cells)
        for action in set(self.right_actions):
            least_costs = class_costs[is_right[action]].min(axis=0)
            rows[action] = tuple(Cell(cost) for cost in least_costs.tolist())
        return replace(self, cells=tuple(rows))

    def transposed(self) -> CostSheet:
        """Swap the cost of taking one class for another with that of the reverse. Extra actions keep their costs."""
        right_actions = self.right_actions
        if len(set(right_actions)) < len(right_actions):
            raise InputError("These costs cannot be transposed, because two classes have the same right action.")
        swapped = {}
        for taken_for, action in enumerate(right_actions):
            for actual, other_action in enumerate(right_actions):
                swapped[action, actual] = self.cells[other_action][taken_for]
        return self._with_cells(swapped)

    def flipped(self) -> CostSheet:
        """Take the numbers that are shown as gains if they were costs, and as costs if they were gains."""
        cells = tuple(tuple(-cell for cell in row) for row in self.cells)
        return replace(self, cells=cells, gains=not self.gains)

    def with_action(self, name: str, cost: float) -> CostSheet:
        """Add an action that costs the same whatever the class."""
        row = (Cell(cost),) * len(self.classes)
        return replace(self, cells=(*self.cells, row), actions=(*self.actions, name))

    def without_action(self, name: str) -> CostSheet:
        """Remove an action."""
        cells = tuple(row for action, row in zip(self.actions, self.cells, strict=True) if action != name)
        actions = tuple(action for action in self.actions if action != name)
        return replace(self, cells=cells, actions=actions)

    def with_action_renamed(self, old: str, new: str) -> CostSheet:
        """Rename a row alone. A class of the same name keeps it."""
        actions = tuple(new if name == old else name for name in self.actions)
        cheapest = tuple(new if name == old else name for name in self.cheapest)
        return replace(self, actions=actions, cheapest=cheapest)

    def renamed(self, old: str, new: str) -> CostSheet:
        """Rename a class, an action, or both if they have the same name."""
        if old in self.classes and new != old and new in self.actions:
            raise InputError(f"There is already a class or an action called {new!r}.")
        classes = tuple(new if name == old else name for name in self.classes)
        return replace(self.with_action_renamed(old, new), classes=classes)

    def for_classes(self, classes: Sequence[str]) -> CostSheet:
        """Change to other classes, keeping each cell whose action and class are still there by name.

        A new class comes with the action of predicting it. New cells are zero-one, except that an extra action repeats
        its first cost.
        """
        if tuple(classes) == self.classes:
            return self
        old_cells = {
            (action, actual): cell
            for action, row in zip(self.actions, self.cells, strict=True)
            for actual, cell in zip(self.classes, row, strict=True)
        }
        extra_actions = tuple(name for name in self.extra_actions if name not in classes)
        if self.predicts_classes or set(classes).isdisjoint(self.classes):
            actions = (*classes, *extra_actions)
        else:
            kept = [name for name in self.actions if name in classes or name not in self.classes]
            actions = (*kept, *(name for name in classes if name not in self.classes + self.actions))

        def cell_for(action: str, actual: str) -> Cell:
            """Return the old cell with these names, or else a new one."""
            if (action, actual) in old_cells:
                return old_cells[action, actual]
            if action in extra_actions:
                return old_cells[action, self.classes[0]]
            return Cell(0.0 if action == actual else 1.0)

        cells = tuple(tuple(cell_for(action, actual) for actual in classes) for action in actions)
        return replace(self, classes=tuple(classes), cells=cells, actions=actions, cheapest=())

    def _with_cells(self, changes: Mapping[Place, Cell], new_assumptions: Sequence[Assumption] = ()) -> CostSheet:
        """Replace the cells at some positions, and add any assumptions that they bring."""
        rows = [list(row) for row in self.cells]
        for (action, actual), cell in changes.items():
            rows[action][actual] = cell
        cells = tuple(tuple(row) for row in rows)
        return replace(self, cells=cells, assumptions=(*self.assumptions, *new_assumptions))


def check_range_count(n_ranges: int) -> None:
    """Raise `InputError` if too many costs are ranges."""
    if n_ranges > MAX_RANGES:
        raise InputError(f"At most {MAX_RANGES} costs can be ranges; got {n_ranges:,}.")


def check_formulas(formulas: Sequence[Formula], columns: Mapping[str, Floats], row_name: Callable[[int], str]) -> None:
    """Raise `InputError` if a formula has no value in some row. `row_name` turns an index into text such as "row 7"."""
    for formula in formulas:
        fault = formula.first_fault(columns)
        if fault:
            index, reason = fault
            text = shortened(str(formula), 60)
            raise InputError(f"The cost {text!r} has no value in {row_name(index)}: {reason}.")


def _finite_mean(values: Floats) -> float:
    """Return the mean of the finite values, or 0 if there are none."""
    finite = values[np.isfinite(values)]
    return float(finite.sum() / max(len(finite), 1))
