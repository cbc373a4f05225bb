"""The costs that a model acts on in one row, as expressions: with their formulas, and with the surcharges of limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from csviz.costs.cell import Cell
from csviz.costs.sheet import Place
from csviz.experiment.table_model import TableModel
from csviz.export.expressions.columns import Column, Problem
from csviz.export.expressions.nodes import Expression, any_of, apply, as_expression, choose
from csviz.runtime.checks import MAX_COST
from csviz.runtime.formula import NEGATE, Formula


@dataclass(frozen=True)
class EditableCosts:
    """The numbers that a person can change after the export. Places are those of the model's `costs`."""

    cells: Mapping[Place, Expression]  # the whole cost, or its factor if it differs by row
    surcharges: Mapping[Place, Expression] = field(default_factory=dict)
    assumptions: Mapping[str, Expression] = field(default_factory=dict)


def row_costs(
    model: TableModel, columns: Mapping[str, Column], editable: EditableCosts | None = None
) -> tuple[list[list[Expression]], list[Problem]]:
    """Return the costs as `[action][actual]` in the estimator's order, and the reasons why a row may have none."""
    sheet = model.settled if editable else model.settled.substituted
    numbers = editable or _fixed_numbers(model)
    values = {name: _value_for_costs(model, columns[name]) for name in sheet.columns}
    faults: list[Expression] = []
    by_place = {}
    for place, cost in numbers.cells.items():
        action, actual = place
        cell = sheet.cells[action][actual]
        if cell.by_row:
            names = {**values, **{name: numbers.assumptions[name] for name in cell.assumed}}
            cost = cost * formula_value(multiplied_formula(cell), names, faults)
            cost = cost.named(f"cost of {sheet.actions[action]} if {sheet.classes[actual]}")
            faults.append(abs(cost) > MAX_COST)
        by_place[place] = cost + numbers.surcharges.get(place, 0.0)
    actions = np.argsort(model.action_order).tolist()
    classes = np.argsort(model.class_order).tolist()
    costs = [[by_place[action, actual] for actual in classes] for action in actions]
    return costs, [Problem(any_of(faults), "a cost divides by zero or is too large")]


def multiplied_formula(cell: Cell) -> Formula:
    """Return the formula, or the lone column, that a cell's factor multiplies."""
    return cell.formula or Formula(((str(cell.column),),))


def formula_value(formula: Formula, names: Mapping[str, Expression], faults: list[Expression] | None) -> Expression:
    """Return a formula as an expression. A division by zero is avoided and noted in `faults`, if those are given."""
    stack: list[Expression] = []
    for step in formula.steps:
        if isinstance(step, tuple):
            stack.append(names[step[0]])
        elif not isinstance(step, str):
            stack.append(as_expression(float(step)))
        elif step == NEGATE:
            stack.append(-stack.pop())
        else:
            right = stack.pop()
            left = stack.pop()
            if step == "/" and faults is not None:
                faults.append(right.equals(0))
                right = choose([(right.equals(0), 1.0)], right)
            stack.append(apply(step, left, right))
    return stack[0]


def _fixed_numbers(model: TableModel) -> EditableCosts:
    """Return the model's own factors and surcharges as constants."""
    factors = model.settled.factors
    places = [(action, actual) for action in range(len(factors)) for actual in range(factors.shape[1])]
    cells = {place: as_expression(factors[place]) for place in places}
    if model.surcharges is None:
        return EditableCosts(cells)
    return EditableCosts(cells, {place: as_expression(model.surcharges[place]) for place in places})


def _value_for_costs(model: TableModel, column: Column) -> Expression:
    """Return a column's number. A model saved by release 1.1 or earlier takes the training mean for a blank."""
    if not model.notation.fills_blanks:
        return column.number
    return choose([(column.is_blank, float(model.cost_means[column.feature.name]))], column.number)
