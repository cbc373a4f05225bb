"""The stages of a run. Each answer is kept by the input that it was made from, and reused until that input changes.

    data → inputs → split
                  → encoded rows → cost-free fit (`Rows.reuse`, inside the model)
                                 → choice of settings
                                 → cost fit → search for the costs that keep the limits

Everything that is learnt is learnt here, from the training rows.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.errors import InputError
from csviz.common.stages import Reusing, Stage
from csviz.costs.formula import Formula
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet, check_formulas
from csviz.data.dataset import Dataset
from csviz.data.encoding import Encoder, StoredEncoder
from csviz.data.splits import Split, groups_and_times, split_rows
from csviz.experiment.experiment import Experiment
from csviz.experiment.searching import Searcher
from csviz.models.catalog import model_kind
from csviz.models.rows import Rows
from csviz.models.search.held_out import HeldOut
from csviz.models.table_model import TableModel, in_estimator_order

_MOST_KEPT_CELLS = 20_000_000  # over the encoded rows of all the folds


class Stages:
    """What one window, sweep or report reuses between its runs. A copy in another process starts empty."""

    def __init__(self, is_light: bool = False) -> None:
        """If `is_light`, an estimator may be only a `Core`, which decides and is saved like the whole one."""
        self.is_light = is_light
        self._with_features, self._inputs = Stage(Dataset.with_features), Stage(Inputs)

    def __reduce__(self) -> tuple[Any, ...]:
        return Stages, ()

    def inputs(self, experiment: Experiment) -> "Inputs":
        data, features = experiment.data, experiment.features
        return self._inputs(data if features == data.features else self._with_features(data, features), self.is_light)

    def split(self, experiment: Experiment) -> list[tuple[Ints, Ints]]:
        return self.inputs(experiment).reuse(_split, experiment.split, experiment.seed)

    def encode(self, experiment: Experiment, rows: Ints) -> "Encoded":
        inputs = self.inputs(experiment)
        keep = int(np.clip(_MOST_KEPT_CELLS // max(inputs.data.X.size, 1), 3, 24))
        return inputs.reuse(
            _encode, rows, experiment.split, experiment.class_shares, experiment.reads == "table", keep=keep
        )

    def choose(self, experiment: Experiment, rows: Ints) -> Mapping[str, Any]:
        """Values for the open settings, by cross-validation within `rows`; or else those that the data implies."""
        if not (free := experiment.open_settings):
            return experiment.implied_settings
        costs, parameters = experiment.tuning_costs or experiment.costs, parameters_of(experiment, {})
        return self.encode(experiment, rows).reuse(_choose, experiment.model, parameters, costs, free, keep=16)

    def fit(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Mapping[str, Any],
        on_draft: Callable[[Callable[[], TableModel]], None] | None = None,
    ) -> TableModel:
        """The model that decides. A long fit now and then hands `on_draft` a function that gives the model so far."""
        if not experiment.limits:
            return self.fit_at_own_costs(experiment, rows, chosen, on_draft)
        return self.searcher(experiment, rows, chosen).within(experiment.limits, experiment.confidence)

    def searcher(self, experiment: Experiment, rows: Ints, chosen: Mapping[str, Any]) -> Searcher:
        own = self.fit_at_own_costs(experiment, rows, chosen)
        return self.encode(experiment, rows).reuse(_searcher, own, experiment.seed)

    def fit_at_own_costs(
        self,
        experiment: Experiment,
        rows: Ints,
        chosen: Mapping[str, Any],
        on_draft: Callable[[Callable[[], TableModel]], None] | None = None,
    ) -> TableModel:
        encoded, settings = self.encode(experiment, rows), (experiment.model, parameters_of(experiment, chosen))

        def pass_on(draft: Callable[[], Any]) -> None:
            if on_draft:
                on_draft(lambda: replace(encoded.unfitted(*settings, experiment.costs)[0], estimator=draft()))

        with progress.watching_with(on_offer=pass_on):
            return self._fits(experiment, encoded)(*settings, experiment.costs)

    def has_fit(self, experiment: Experiment, rows: Ints) -> bool:
        settings = experiment.model, parameters_of(experiment, self.choose(experiment, rows))
        return self._fits(experiment, self.encode(experiment, rows)).knows(*settings, experiment.costs)

    def is_smooth(self, experiment: Experiment) -> bool:
        """Whether a model between two fits is near the fit at the costs between theirs."""
        return bool(experiment.kind.estimator_type(self.is_light).varies_smoothly)

    def _fits(self, experiment: Experiment, encoded: "Encoded") -> Stage[..., TableModel]:
        return encoded.stage_of(_fit, keep=24 if self.is_smooth(experiment) else 4)  # a drag reuses a whole sweep


@dataclass(frozen=True, eq=False)
class Inputs(Reusing):
    data: Dataset  # with the features that the model sees
    is_light: bool = False


@dataclass(frozen=True, eq=False)
class Encoded(Reusing):
    """Some rows of the data, as an estimator takes them."""

    data: Dataset
    positions: Ints
    encoder: Encoder
    rows: Rows
    is_light: bool = False

    def unfitted(self, name: str, parameters: Mapping[str, Any], costs: CostSheet) -> tuple[TableModel, Floats | None]:
        """The model, and its estimator's `row_costs`."""
        kind, columns = model_kind(name), cost_columns(costs, self.data, self.positions)
        if costs.ranges:
            raise InputError("A model cannot be trained on a range of costs. Type one number.")
        if costs.formulas:
            self.reuse(_check_formulas, costs.formulas)
        for column, values in columns.items():
            if np.isnan(values).all():
                raise InputError(f"The column {column!r} gives a cost, but it is empty in every training row.")
        means = {column: float(np.nanmean(values)) for column, values in columns.items()}
        formula_means = costs.formula_means(columns)
        estimator = kind.build(self.is_light, cost=costs.matrix(costs.at_means(means, formula_means)), **parameters)
        if costs.extra_actions and not estimator.takes_extra_actions:
            raise InputError(
                f"{kind.title} can only choose among the classes. Remove the extra action, or pick another."
            )
        if columns and not estimator.takes_row_costs:
            raise InputError(f"{kind.title} cannot take costs that differ by row. Use plain numbers, or pick another.")
        model = TableModel(name, self.encoder, estimator, costs, self.data.label, means, formula_means=formula_means)
        return model, self.row_costs(model)

    def row_costs(self, model: TableModel) -> Floats | None:
        columns = cost_columns(model.costs, self.data, self.positions)
        return in_estimator_order(model.costs_at(columns), model.costs) if columns else None


def cost_columns(costs: CostSheet, data: Dataset, rows: Ints) -> dict[str, Floats]:
    return {name: data.column(name).values[rows] for name in costs.columns}


def check_rows(formulas: tuple[Formula, ...], data: Dataset) -> None:
    """Refuse formulas that have no value in some row of the data."""

    def row_name(at: int) -> str:
        return f"row {data.row_ids[at]}" + (", counting on into the test file" * (at >= len(data) - data.test_rows))

    check_formulas(formulas, {name: data.column(name).values for one in formulas for name in one.columns}, row_name)


def _check_formulas(encoded: Encoded, formulas: tuple[Formula, ...]) -> None:
    check_rows(formulas, encoded.data)


def parameters_of(experiment: Experiment, chosen: Mapping[str, Any]) -> dict[str, Any]:
    if "cost" in experiment.parameters:
        raise InputError("The costs are not a setting. Give them as a cost file.")
    scores = {"score_classes": tuple(experiment.scores)} if experiment.reads == "scores" else {}
    return {"random_state": experiment.seed, **scores, **experiment.parameters, **chosen}


def _split(inputs: Inputs, split: Split, seed: int) -> list[tuple[Ints, Ints]]:
    return split_rows(inputs.data, split, seed)


def _encode(
    inputs: Inputs, rows: Ints, split: Split, class_shares: tuple[float, ...] | None, as_stored: bool
) -> Encoded:
    data = inputs.data
    encoder, (classes, places) = (
        (StoredEncoder if as_stored else Encoder).fit(data.feature_columns, rows),
        np.unique(data.classes, return_inverse=True),
    )
    groups, times = (None if values is None else values[rows] for values in groups_and_times(data, split))
    X, y = encoder.transform(data.X[rows]), data.y[rows]
    checked = Rows(X, places[y], share_weights(y, class_shares), classes, groups, times, encoder)  # type: ignore[arg-type]
    return Encoded(data, rows, encoder, checked, inputs.is_light)


def _choose(encoded: Encoded, name: str, parameters: Mapping[str, Any], costs: CostSheet, free: Any) -> Any:
    model, row_costs = encoded.unfitted(name, parameters, costs)
    return model.estimator.choose_settings(encoded.rows, row_costs, free)


def _searcher(encoded: Encoded, own: TableModel, seed: int) -> Searcher:
    return Searcher(own, HeldOut(own.estimator, encoded.rows, encoded.row_costs(own), seed))


def _fit(encoded: Encoded, name: str, parameters: Mapping[str, Any], costs: CostSheet) -> TableModel:
    model, row_costs = encoded.unfitted(name, parameters, costs)
    model.estimator.fit_rows(encoded.rows, row_costs)
    return model
