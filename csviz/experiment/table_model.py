"""A fitted estimator, together with what it needs to work on the user's own columns, classes and costs.

A row takes three forms here. It arrives as cells of a table. `reader` turns those into the *stored form*: numbers,
dates as seconds, and indices into the model's own categories. `encoder` turns that into the estimator's features.

Classes and actions have two orders. The *shown order* is that of `costs`. The *estimator's order* has the classes
sorted, and then the extra actions.
"""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.cache import CachedArray, apply_cached
from csviz.constraints.finding import CostSearchResult
from csviz.costs.alignment import positions
from csviz.costs.sheet import CostSheet
from csviz.experiment.training_summary import TrainingSummary, is_mostly_far
from csviz.models.abilities import PlaysGame, PoolsLearners, PrintsItsRule, StatesItsRule
from csviz.models.catalog import model_kind
from csviz.models.kind import ModelKind
from csviz.models.readable.wording import Terms
from csviz.runtime.decisions import Response
from csviz.runtime.formula import Formula
from csviz.runtime.reading.columns import Notation
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.reading.new_rows import RowReader, spread_over

# The values of the columns that the costs use, by name: each is one number, or has shape (n_rows,).
CostColumns = Mapping[str, Floats | float]

_FIELDS_BY_CLASS = ("belief", "potentials", "probabilities")  # a `Response`'s other arrays have a column an action


@dataclass(frozen=True, eq=False)
class TableModel:
    """The model that the window and the commands train, and that `load_model` gives for their model files.

    `predict`, `predict_proba`, `risk` and `equilibrium` take a DataFrame or a mapping, matched by column name, or an
    array with the features in order. They answer in the estimator's order, `classes_` and `actions_`.

    Cells are read as `csviz predict` reads them. A row that cannot be decided, such as one with `250k` for a number,
    gets None for its decision and NaN for its numbers, and `problems` says why.

    Attributes
    ----------
    name
        The model's name in the catalog.
    estimator
        A `FittedModel`, fitted on the encoder's output with the class names as labels.
    cost_means, formula_means
        The training rows' mean of each of `costs.columns` by name, and of each of `costs.formulas` by its text.
    memory
        The training summary, which is added when the model is saved or used apart from its result.
    surcharges
        What it adds to `costs` when it decides, to keep limits; shape (n_actions, n_classes). Its decisions are still
        priced by `costs`.
    finding
        How the surcharges and the values of ranges were found. A model file does not hold this.
    acted_on
        The value that it takes each of `costs.ranges` to have. If this is empty, they are the midpoints.
    corner_fits
        The estimator trained at each of `corners`, if training depends on the costs.
    notation
        How the training file wrote its cells.
    """

    name: str
    encoder: Encoder
    estimator: Any
    costs: CostSheet
    label: str
    cost_means: Mapping[str, float] = field(default_factory=dict)
    memory: TrainingSummary | None = None
    surcharges: Floats | None = None
    finding: CostSearchResult = field(default_factory=CostSearchResult)
    formula_means: Mapping[str, float] = field(default_factory=dict)
    acted_on: tuple[float, ...] = ()
    corner_fits: tuple[Any, ...] = ()
    notation: Notation = field(default_factory=Notation)

    # What kind of model it is

    @property
    def kind(self) -> ModelKind:
        """The model's entry in the catalog."""
        return model_kind(self.name)

    @cached_property
    def learner_shares(self) -> dict[str, float]:
        """Each learner's weight, by name, if the model rests on a blend."""
        return self.estimator.learner_shares() if isinstance(self.estimator, PoolsLearners) else {}

    @cached_property
    def plays_game(self) -> bool:
        """Whether it decides by a game against an adversary."""
        return isinstance(self.estimator, PlaysGame)

    @property
    def is_calibrated(self) -> bool:
        """Whether its numbers may be called probabilities and be priced in the user's units. Others only rank rows."""
        return bool(self.estimator.is_calibrated)

    @property
    def rule_in_words(self) -> str:
        """The decision rule in a sentence, or "" if no sentence would do."""
        return self.estimator.rule_in_words(self.features) if isinstance(self.estimator, StatesItsRule) else ""

    @cached_property
    def is_readable(self) -> bool:
        """Whether its whole rule can be printed and drawn, as that of a scorecard or a small tree can."""
        return isinstance(self.estimator, PrintsItsRule)

    @cached_property
    def terms(self) -> Terms:
        """The names and the costs in which a readable rule is stated."""
        return Terms.of(self.estimator.costs).with_sheet(self.settled, self.costs_at(), self.surcharges)

    def printed_rule(self) -> str:
        """Return the whole decision rule as text, or "" if the model cannot state it."""
        return self.estimator.printed_rule(self.terms) if self.is_readable else self.rule_in_words

    @property
    def effort(self) -> float:
        """Roughly the work of deciding one row, where 1 is a small linear model."""
        return self.estimator.effort()

    # Columns, classes and actions

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the columns that the estimator sees."""
        return tuple(feature.name for feature in self.encoder.inputs)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """Every column that it reads: the features, and then the columns that only give costs."""
        cost_only = [Input(name, self.cost_means[name]) for name in self.costs.columns if name not in self.features]
        return (*self.encoder.inputs, *cost_only)

    @cached_property
    def reader(self) -> RowReader:
        """The reader that turns new rows into the stored form of `inputs`, and finds those that cannot be decided."""
        needs_scores = getattr(self.kind, "reads", None) == "scores" and not self.notation.fills_blanks
        scores = self.features if needs_scores else ()
        formulas = []  # a row cannot be decided unless each of these has a value
        for _, cell in self.settled.by_row:
            if self.notation.fills_blanks and not cell.formula:
                continue
            steps = cell.formula.steps if cell.formula else ((str(cell.column),),)
            formulas.append(Formula(steps if cell.factor == 1 else (float(cell.factor), *steps, "*")))
        return RowReader(self.inputs, self.notation, scores, tuple(dict.fromkeys(formulas)))

    @property
    def classes_(self) -> NDArray[Any]:
        """The classes, in the estimator's order."""
        return self.estimator.classes_

    @property
    def actions_(self) -> NDArray[Any]:
        """The actions, in the estimator's order."""
        return self.estimator.actions_

    @cached_property
    def action_order(self) -> Ints:
        """The estimator's index of each of `costs.actions`, shape (n_actions,)."""
        return positions(np.array(self.costs.actions, dtype=object), self.estimator.actions_)

    @cached_property
    def class_order(self) -> Ints:
        """The estimator's index of each of `costs.classes`, shape (n_classes,)."""
        return positions(np.array(self.costs.classes, dtype=object), self.estimator.classes_)

    # Deciding the rows of a table

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the action chosen for each row, or None where there is none; shape (n_rows,)."""
        return self._call_estimator("predict", X)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, or NaN where a row cannot be decided; shape (n_rows, n_classes)."""
        return self._call_estimator("predict_proba", X)

    def risk(self, X: Any) -> Floats:
        """Return each action's expected cost, or NaN where a row cannot be decided; shape (n_rows, n_actions)."""
        return self._call_estimator("risk", X)

    def equilibrium(self, X: Any) -> Any:
        """Return both players' strategies and the expected cost, which are NaN where a row cannot be decided."""
        return self._call_estimator("equilibrium", X)

    def problems(self, X: Any) -> NDArray[Any]:
        """Return why each row cannot be decided, or "" where it can; shape (n_rows,)."""
        return self.reader.read_table(X, self.features).problems

    def _call_estimator(self, method_name: str, X: Any) -> Any:
        """Return what the estimator's method gives for the rows that can be decided, spread over all the rows."""
        method = getattr(self.estimator, method_name)
        rows = self.reader.read_table(X, self.features)
        is_decided = rows.problems == ""
        stored = rows.stored[is_decided]
        self._warn_of_far_columns(stored)
        if not len(stored):  # an estimator refuses an empty table, so a typical row gives the output its shape
            stored = np.array([[column.fill for column in self.inputs]])
        encoded = self.encoder.transform(stored[:, : len(self.features)])
        if self.costs.columns and method_name != "predict_proba":
            output = method(encoded, row_costs=self._row_costs(len(stored), self.cost_columns_of(stored)))
        else:
            output = method(encoded)
        if isinstance(output, np.ndarray):
            return spread_over(output, is_decided)
        return replace(output, **{name: spread_over(array, is_decided) for name, array in vars(output).items()})

    def _warn_of_far_columns(self, stored: Floats) -> None:
        """Warn of each column of `stored`, (n_rows, n_inputs), whose numbers are mostly far outside training's."""
        summaries = {summary.name: summary for summary in self.memory.columns} if self.memory else {}
        for column, values in zip(self.inputs, stored.T, strict=True):
            if column.is_number and column.name in summaries:
                is_judged, is_far = summaries[column.name].far_values(values)
                if is_mostly_far(int(is_far.sum()), int(is_judged.sum())):
                    message = f"{column.name!r} is mostly far outside what training saw. Has its unit changed?"
                    warnings.warn(message, stacklevel=4)

    # Deciding rows in stored form. The responses are in the shown order.

    def respond(self, stored: Floats | CachedArray, cost_columns: CostColumns | None = None) -> Response:
        """Return the response to features in stored form, shape (n_rows, n_features)."""
        encoded = apply_cached(self.encoder.transform, stored, key=self.encoder)
        return self.respond_to_encoded(encoded, cost_columns)

    def respond_to_inputs(self, stored: Floats) -> Response:
        """Return the response to rows that hold the cost columns as well, shape (n_rows, n_inputs)."""
        return self.respond(stored[:, : len(self.encoder.inputs)], self.cost_columns_of(stored))

    def respond_to_encoded(self, encoded: Floats | CachedArray, cost_columns: CostColumns | None) -> Response:
        """Return the response to rows that are encoded already, shape (n_rows, encoder.width)."""
        response = self.estimator.respond(encoded, self._row_costs(len(encoded), cost_columns))
        if all((np.diff(order) > 0).all() for order in (self.action_order, self.class_order)):
            return response
        reordered = {}
        for name, values in vars(response).items():
            if name != "decisions" and values is not None:
                order = self.class_order if name in _FIELDS_BY_CLASS else self.action_order
                reordered[name] = values[:, order]
        return replace(response, decisions=np.argsort(self.action_order)[response.decisions], **reordered)

    # Costs

    def cost_columns_of(self, stored: Floats) -> dict[str, Floats]:
        """Return the columns of `stored`, (n_rows, n_inputs), that the costs use, by name."""
        return {
            column.name: stored[:, index]
            for index, column in enumerate(self.inputs)
            if column.name in self.costs.columns
        }

    def costs_at(self, cost_columns: CostColumns | None = None) -> Floats:
        """Return the user's costs for these values of the cost columns, shape ([n_rows,] n_actions, n_classes).

        Training means stand in for absent columns and missing cells.
        """
        return self._evaluate_costs(self.costs, cost_columns)

    def implied_costs_at(self, cost_columns: CostColumns | None = None) -> Floats:
        """Return the costs that it acts on, as `costs_at` does: with ranges settled, and surcharges added."""
        costs = self._evaluate_costs(self.settled, cost_columns)
        return costs if self.surcharges is None else costs + self.surcharges

    def surcharged(self, estimator: Any, surcharges: Floats, finding: CostSearchResult) -> "TableModel":
        """Return the model with an estimator that acts on the costs plus `surcharges`, in the estimator's order."""
        shown = surcharges[np.ix_(self.action_order, self.class_order)]
        return replace(self, estimator=estimator, surcharges=shown if shown.any() else None, finding=finding)

    def _evaluate_costs(self, costs: CostSheet, cost_columns: CostColumns | None) -> Floats:
        """Return the values of `costs` at these cost columns, with training means where they give none."""
        if not cost_columns:
            return costs.at_means(self.cost_means, self.formula_means)
        given = {**self.cost_means, **cost_columns}
        filled = {name: np.nan_to_num(given[name], nan=mean) for name, mean in self.cost_means.items()}
        return costs.evaluate(filled, self.formula_means)

    def _row_costs(self, n_rows: int, cost_columns: CostColumns | None) -> Floats | None:
        """Return the estimator's `row_costs`, (n_rows, n_actions, n_classes), or None unless costs differ by row."""
        if not self.costs.columns:
            return None
        shown_actions = np.argsort(self.action_order)
        shown_classes = np.argsort(self.class_order)
        costs = self.implied_costs_at(cost_columns)[..., shown_actions, :][..., shown_classes]
        return np.broadcast_to(costs, (n_rows, *costs.shape[-2:]))

    # Ranges of costs

    @cached_property
    def settled(self) -> CostSheet:
        """The costs with each range at the value that the model acts on."""
        return self.costs.settled(self.acted_on) if self.acted_on else self.costs

    @cached_property
    def corners(self) -> tuple["TableModel", ...]:
        """The model at the ends of the ranges that are hardest on each action: its own costs high, and the others low.

        An action that is chosen even there is chosen all through the ranges. Actions that share a corner share a model.
        An assumption may move the costs of several actions, so every combination of the assumptions' ends is taken.
        """
        names = self.costs.ranged_names
        assumed_ends = [ends for subject, ends in self.costs.ranges if subject in names]
        points = []
        for values in product(*assumed_ends):
            costs = self.costs.assuming(dict(zip(names, values, strict=True)))
            points += [(*factors, *values) for factors in self._hardest_factors(costs)]
        estimators = self.corner_fits or [self.estimator] * len(points)
        return tuple(self._acting_on(point, estimator) for point, estimator in zip(points, estimators, strict=True))

    def _hardest_factors(self, costs: CostSheet) -> list[tuple[float, ...]]:
        """Return the distinct ends of the ranged cells of `costs` that are hardest on each action."""
        low, high = costs.ends
        costs_at_low = self._evaluate_costs(costs.settled(low), None)
        costs_at_high = self._evaluate_costs(costs.settled(high), None)
        actions, actuals = np.array(costs.ranged_places, dtype=np.intp).reshape(-1, 2).T
        is_high_end_dearer = (costs_at_high >= costs_at_low)[actions, actuals]  # not so if its column is negative
        is_own_cost = actions == np.arange(len(self.costs.actions))[:, None]  # (n_actions, n_ranges)
        hardest = np.where(is_own_cost == is_high_end_dearer, high, low)
        return list(dict.fromkeys(tuple(point) for point in hardest.tolist()))

    @property
    def can_tell_doubt(self) -> bool:
        """Whether it has ranges, and `corners` that reflect them. A draft or a preview may lack their fits."""
        return bool(self.acted_on) and bool(self.corner_fits or not self.estimator.trains_on_costs)

    def depends_on_ranges(self, stored: Floats, cost_columns: CostColumns | None) -> Bools | None:
        """Return whether each row's decision depends on where in the ranges the true costs lie, shape (n_rows,).

        Return None unless `can_tell_doubt`.
        """
        if not self.can_tell_doubt:
            return None
        points = CachedArray(stored)  # so that what does not depend on the costs is computed once
        decisions = self.respond(points, cost_columns).decisions
        corner_decisions = [corner.respond(points, cost_columns).decisions for corner in self.corners]
        return np.any(np.not_equal(corner_decisions, decisions), axis=0)

    def _acting_on(self, values: tuple[float, ...], estimator: Any) -> "TableModel":
        """Return a model in which `estimator` decides by the costs with the ranges at `values`."""
        model = replace(self, acted_on=values, corner_fits=())
        cost_values = in_estimator_order(model.implied_costs_at(), self.costs)
        return replace(model, estimator=estimator.with_cost_values(cost_values))


def in_estimator_order(values: Floats, costs: CostSheet) -> Floats:
    """Rearrange `values`, (..., n_actions, n_classes), from the order of `costs` to the estimator's order."""
    actions, classes = costs.estimator_order
    return values[..., actions, :][..., classes]
