"""A whole model as expressions: from a row's cells to its action, or to the reasons why it has none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from csviz.experiment.table_model import TableModel
from csviz.export.expressions.columns import Cells, Column, Problem, problems_of_cells, read_columns
from csviz.export.expressions.costs import EditableCosts, row_costs
from csviz.export.expressions.nodes import Expression, all_of, any_of, apply, choose, lookup, weighted_sum
from csviz.export.expressions.rules import Row, class_probabilities
from csviz.runtime.reading.labels import label_name
from csviz.runtime.rules.bands import TIED_SHARE, ReadableRule


@dataclass(frozen=True)
class RowModel:
    """The parts of a model as expressions. Classes and actions are in the estimator's order."""

    rule: object
    columns: Mapping[str, Column]  # the features, and the columns that only give costs
    row: Row
    actions: Sequence[str]
    costs: list[list[Expression]]  # [action][actual]
    problems: list[Problem]

    @classmethod
    def of(cls, model: TableModel, cells: Cells, editable: EditableCosts | None = None) -> "RowModel":
        """Express a model over the cells of one format. Its costs are constants unless `editable` is given."""
        columns = read_columns(model.reader, cells)
        costs, cost_problems = row_costs(model, columns, editable)
        problems = [*problems_of_cells(model.reader, columns), *cost_problems]
        row = Row(
            columns={name: columns[name] for name in model.features},
            classes=[label_name(label) for label in model.classes_],
            has_fixed_costs=all(cost.is_constant for costs_of_action in costs for cost in costs_of_action),
        )
        actions = [label_name(action) for action in model.actions_]
        possible = [problem for problem in problems if not problem.condition.is_constant]
        return cls(model.estimator.rule_, columns, row, actions, costs, possible)

    @property
    def is_undecided(self) -> Expression:
        """The condition that the row has one of the problems."""
        return any_of(problem.condition for problem in self.problems)

    @property
    def tie_tolerance(self) -> float:
        """The share by which an action's expected regret may exceed the least, and still count as the least."""
        return TIED_SHARE if isinstance(self.rule, ReadableRule) else 0.0

    @cached_property
    def probabilities(self) -> list[Expression]:
        """Each class's probability."""
        return class_probabilities(self.rule, self.row)

    def action(self) -> Expression:
        """Return the name of the first action of least expected regret."""
        cheapest = [
            apply("min", *costs_of_class).named(f"least cost if {name}")
            for name, costs_of_class in zip(self.row.classes, zip(*self.costs, strict=True), strict=True)
        ]
        risks = []
        for name, costs_of_action in zip(self.actions, self.costs, strict=True):
            regrets = [cost - least for cost, least in zip(costs_of_action, cheapest, strict=True)]
            risks.append(weighted_sum(self.probabilities, regrets).named(f"expected regret of {name}"))

        cases = []
        for index, risk in enumerate(risks):
            is_least = all_of(risk <= later * (1 + self.tie_tolerance) for later in risks[index + 1 :])
            cases.append((is_least, index))
        chosen = choose(cases, 0)
        return lookup(chosen if chosen.operation == "lookup" else chosen.named("action"), self.actions)
