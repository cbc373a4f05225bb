"""A fitted estimator together with what it needs to work on a person's own columns."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Bools, Floats, Ints
from csviz.common.cache import CachedArray, apply_cached
from csviz.constraints.finding import Finding
from csviz.costs.alignment import positions
from csviz.costs.sheet import CostSheet
from csviz.experiment.training_summary import TrainingSummary, is_mostly_far
from csviz.models.abilities import PlaysGame, PoolsLearners, StatesItsRule
from csviz.models.catalog import model_kind
from csviz.models.kind import ModelKind
from csviz.runtime.decisions import Response
from csviz.runtime.formula import Formula
from csviz.runtime.reading.columns import Notation
from csviz.runtime.reading.encoding import Encoder, Input
from csviz.runtime.reading.new_rows import RowReader, spread_over


@dataclass(frozen=True, eq=False)
class TableModel:
    """What the window and the commands train, and what `load_model` gives for their model files.

    `predict`, `predict_proba`, `risk` and `equilibrium` take a DataFrame or a mapping, matched by column name, or an
    array with the features in order. They answer in the estimator's order, `classes_` and `actions_`.

    Cells are read as `csviz predict` reads them. A row that cannot be decided, such as one with `250k` for a number,
    gets None for its decision and NaN for its numbers, and `problems` says why.
    """

    name: str  # in the table of models
    encoder: Encoder
    estimator: Any  # a `FittedModel`, fitted on the encoder's output, with the class names as labels
    costs: CostSheet
    label: str
    cost_means: Mapping[str, float] = field(default_factory=dict)  # of `costs.columns`, over the training rows
    memory: TrainingSummary | None = None  # of its training, once it is to leave its result behind
    # What the rule adds to `costs` when it decides, [action, actual]. Its decisions are still judged by `costs`.
    surcharges: Floats | None = None
    finding: Finding = field(default_factory=Finding)  # why it adds them; a model file does not hold this
    formula_means: Mapping[str, float] = field(default_factory=dict)  # of `costs.formulas`, by their text
    acted_on: tuple[
        float, ...
    ] = ()  # the value that it takes each of `costs.ranges` to have; without them, the midpoint
    corner_fits: tuple[Any, ...] = ()  # the estimator trained at each of `corners`, if it trains on the costs
    notation: Notation = field(default_factory=Notation)  # of the file that it was trained on

    @property
    def kind(self) -> ModelKind:
        return model_kind(self.name)

    @cached_property
    def learner_shares(self) -> dict[str, float]:
        return self.estimator.learner_shares() if isinstance(self.estimator, PoolsLearners) else {}

    @cached_property
    def plays_game(self) -> bool:
        return isinstance(self.estimator, PlaysGame)

    @property
    def is_calibrated(self) -> bool:
        """Whether its numbers may be called probabilities and be priced in the user's units. Others only rank rows."""
        return bool(self.estimator.is_calibrated)

    @property
    def rule_in_words(self) -> str:
        return self.estimator.rule_in_words(self.features) if isinstance(self.estimator, StatesItsRule) else ""

    @property
    def effort(self) -> float:
        return self.estimator.effort()

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(feature.name for feature in self.encoder.inputs)

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        """All that it reads: the features, and then the columns that only give costs."""
        priced = (Input(name, self.cost_means[name]) for name in self.costs.columns if name not in self.features)
        return (*self.encoder.inputs, *priced)

    @cached_property
    def reader(self) -> RowReader:
        """The reader that turns new rows into the stored form of `inputs`, and finds those that cannot be decided."""
        needs_scores = getattr(self.kind, "reads", None) == "scores" and not self.notation.fills_blanks
        scores = self.features if needs_scores else ()
        row_costs = []
        for _, cell in self.settled.by_row:
            if self.notation.fills_blanks and not cell.formula:
                continue
            steps = cell.formula.steps if cell.formula else ((str(cell.column),),)
            row_costs.append(Formula(steps if cell.factor == 1 else (float(cell.factor), *steps, "*")))
        return RowReader(self.inputs, self.notation, scores, tuple(dict.fromkeys(row_costs)))

    @property
    def classes_(self) -> NDArray[Any]:
        return self.estimator.classes_

    @property
    def actions_(self) -> NDArray[Any]:
        return self.estimator.actions_

    @cached_property
    def action_order(self) -> Ints:
        """Where the estimator keeps each of `costs.actions`. The first `len(costs.classes)` place the classes."""
        return positions(np.array(self.costs.actions, dtype=object), self.estimator.actions_)

    @cached_property
    def settled(self) -> CostSheet:
        """The costs with each range at the value that it acts on."""
        return self.costs.settled(self.acted_on) if self.acted_on else self.costs

    @cached_property
    def corners(self) -> tuple["TableModel", ...]:
        """The model at the ends of the ranges that are hardest on each action: its own costs high, and the others low.

        An action that is chosen even there is chosen all through the ranges.
        """
        low, high = self.costs.ends
        rises = self._values(self.costs.settled(high), None) >= self._values(self.costs.settled(low), None)
        actions, actuals = np.array([place for place, _ in self.costs.ranges], dtype=np.intp).reshape(-1, 2).T
        hardest = np.where(
            (actions == np.arange(len(self.costs.actions))[:, None]) == rises[actions, actuals], high, low
        )
        points = dict.fromkeys(map(tuple, hardest.tolist()))
        fits = self.corner_fits or [self.estimator] * len(points)
        bare = replace(self, corner_fits=())
        return tuple(bare._acting_on(point, fit) for point, fit in zip(points, fits, strict=True))

    @property
    def can_tell_doubt(self) -> bool:
        """Whether it has ranges, and `corners` that answer to them. A draft may lack their fits."""
        return bool(self.acted_on) and bool(self.corner_fits or not self.estimator.trains_on_costs)

    def depends_on_ranges(self, stored: Floats, cost_columns: Mapping[str, Floats | float] | None) -> Bools | None:
        """Whether each decision depends on where in the ranges the truth lies. None unless `can_tell_doubt`.

        `stored` must never change again.
        """
        if not self.can_tell_doubt:
            return None
        shared = CachedArray(stored)  # so that what comes before the costs is worked out once
        own, *others = (one.respond(shared, cost_columns).decisions for one in (self, *self.corners))
        return np.any(np.not_equal(others, own), axis=0)

    def costs_at(self, cost_columns: Mapping[str, Floats | float] | None = None) -> Floats:
        """The costs for these values of the cost columns. Training means stand in for absent or missing ones."""
        return self._values(self.costs, cost_columns)

    def implied_costs_at(self, cost_columns: Mapping[str, Floats | float] | None = None) -> Floats:
        """As `costs_at`, but the costs that it acts on."""
        costs = self._values(self.settled, cost_columns)
        return costs if self.surcharges is None else costs + self.surcharges

    def surcharged(self, estimator: Any, surcharges: Floats, finding: Finding) -> "TableModel":
        """With an estimator that acts on the costs plus `surcharges`, which are in its order."""
        shown = surcharges[np.ix_(self.action_order, self.action_order[: len(self.classes_)])]
        return replace(self, estimator=estimator, surcharges=shown if shown.any() else None, finding=finding)

    def respond(
        self, stored: Floats | CachedArray, cost_columns: Mapping[str, Floats | float] | None = None
    ) -> Response:
        """The answer for features in the encoder's stored form, in the order of `costs.actions` and `costs.classes`."""
        encoded = apply_cached(self.encoder.transform, stored, key=self.encoder)
        return self.respond_to_encoded(encoded, cost_columns)

    def respond_to_encoded(
        self, encoded: Floats | CachedArray, cost_columns: Mapping[str, Floats | float] | None
    ) -> Response:
        """Do as `respond`, for rows that are encoded already, shape (rows, encoder.width)."""
        said = self.estimator.respond(encoded, self._row_costs(len(encoded), cost_columns))
        order = self.action_order
        if (order == np.arange(len(order))).all():
            return said

        def reordered(values: Floats | None) -> Any:
            return None if values is None else values[:, order[: values.shape[1]]]

        _, *parts = vars(said).values()
        return Response(np.argsort(order)[said.decisions], *map(reordered, parts))

    def cost_columns_of(self, stored: Floats) -> dict[str, Floats]:
        """`stored` has a column for each of `inputs`."""
        return {one.name: stored[:, at] for at, one in enumerate(self.inputs) if one.name in self.costs.columns}

    def respond_to_inputs(self, stored: Floats) -> Response:
        return self.respond(stored[:, : len(self.encoder.inputs)], self.cost_columns_of(stored))

    def predict(self, X: Any) -> NDArray[Any]:
        """Return the action chosen for each row, or None where there is none; shape (rows,)."""
        return self._ask("predict", X)

    def predict_proba(self, X: Any) -> Floats:
        """Return each class's probability, or NaN where a row cannot be decided; shape (rows, classes)."""
        return self._ask("predict_proba", X)

    def risk(self, X: Any) -> Floats:
        """Return each action's expected cost, or NaN where a row cannot be decided; shape (rows, actions)."""
        return self._ask("risk", X)

    def equilibrium(self, X: Any) -> Any:
        """Return both players' strategies and the expected cost, which are NaN where a row cannot be decided."""
        return self._ask("equilibrium", X)

    def problems(self, X: Any) -> NDArray[Any]:
        """Return why each row cannot be decided, or "" where it can; shape (rows,)."""
        return self.reader.read_table(X, self.features).problems

    def _values(self, costs: CostSheet, cost_columns: Mapping[str, Floats | float] | None) -> Floats:
        if not cost_columns:
            return costs.at_means(self.cost_means, self.formula_means)
        given = {**self.cost_means, **cost_columns}
        filled = {name: np.nan_to_num(given[name], nan=mean) for name, mean in self.cost_means.items()}
        return costs.evaluate(filled, self.formula_means)

    def _acting_on(self, values: tuple[float, ...], estimator: Any) -> "TableModel":
        other = replace(self, acted_on=values)
        cost_values = in_estimator_order(other.implied_costs_at(), self.costs)
        return replace(other, estimator=estimator.with_cost_values(cost_values))

    def _ask(self, method: str, X: Any) -> Any:
        """Return what the estimator's `method` gives for the rows that can be decided, spread over all the rows."""
        answer = getattr(self.estimator, method)
        rows = self.reader.read_table(X, self.features)
        is_decided = rows.problems == ""
        stored = rows.stored[is_decided]
        self._warn_of_far_columns(stored)
        if not len(stored):  # an estimator refuses an empty table, so a usual row gives the answer its shape
            stored = np.array([[one.fill for one in self.inputs]])
        encoded = self.encoder.transform(stored[:, : len(self.features)])
        if self.costs.columns and method != "predict_proba":
            found = answer(encoded, row_costs=self._row_costs(len(stored), self.cost_columns_of(stored)))
        else:
            found = answer(encoded)
        if isinstance(found, np.ndarray):
            return spread_over(found, is_decided)
        return replace(found, **{name: spread_over(part, is_decided) for name, part in vars(found).items()})

    def _warn_of_far_columns(self, stored: Floats) -> None:
        """Warn of each column of `stored`, (rows, inputs), whose numbers are mostly far outside training's."""
        summaries = {column.name: column for column in self.memory.columns} if self.memory else {}
        for one, values in zip(self.inputs, stored.T, strict=True):
            if one.is_number and one.name in summaries:
                is_judged, is_far = summaries[one.name].far_values(values)
                if is_mostly_far(int(is_far.sum()), int(is_judged.sum())):
                    message = f"{one.name!r} is mostly far outside what training saw. Has its unit changed?"
                    warnings.warn(message, stacklevel=4)

    def _row_costs(self, n_rows: int, cost_columns: Mapping[str, Floats | float] | None) -> Floats | None:
        if not self.costs.columns:
            return None
        order = self.action_order
        costs = self.implied_costs_at(cost_columns)[..., np.argsort(order), :][
            ..., np.argsort(order[: len(self.classes_)])
        ]
        return np.broadcast_to(costs, (n_rows, *costs.shape[-2:]))


def in_estimator_order(values: Floats, costs: CostSheet) -> Floats:
    """Costs in a sheet's order, rearranged as estimators want `row_costs`: sorted classes, then the extra actions."""
    classes = sorted(range(len(costs.classes)), key=costs.classes.__getitem__)
    actions = [*classes, *range(len(classes), len(costs.actions))]
    return values[..., actions, :][..., classes]
