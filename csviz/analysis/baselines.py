"""Baselines: other results to judge one by, on the same rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats
from csviz.common.fixed_points import answer_at
from csviz.common.progress import quietly
from csviz.costs.normal_form import cost_scale, regrets
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import true_posteriors
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Inputs, Stages
from csviz.models.mixture.entry import BASELINE_AND_TRAINED
from csviz.models.response import Response
from csviz.models.search.finding import Finding
from csviz.models.table_model import in_estimator_order


def cost_blind(result: Result) -> Result:
    """A model that never saw the costs. Price it with `priced_like(result)`."""
    experiment, costs = result.experiment, CostSheet.zero_one(result.data.classes)
    blind = Experiment(result.data, costs, experiment.split, "cost-blind", {}, experiment.seed, experiment.class_shares)
    return result.stages.inputs(blind).reuse(_run_quietly, blind, result.stages)


def _run_quietly(inputs: Inputs, experiment: Experiment, stages: Stages) -> Result:
    with quietly():
        return run(experiment, stages)


def mixture_pair(result: Result) -> tuple[Result, Result]:
    """The baseline and the cost-trained mixture with this mixture's settings. One of them is `result`."""
    with quietly():
        baseline, trained = (
            result if name == result.experiment.model else run(result.experiment.with_model(name), result.stages)
            for name in BASELINE_AND_TRAINED
        )
    return baseline, trained


def bayes_rule(result: Result) -> Result | None:
    """The best possible rule, where the data was generated from a known density. It keeps no limits."""
    experiment, data = result.experiment, result.data
    recipe, costs = data.origin, experiment.costs
    if not isinstance(recipe, Recipe) or data.features != tuple(column.name for column in data.columns):
        return None
    if recipe.classes != len(data.classes):
        return None
    weights = share_weights(data.y, experiment.class_shares)
    boost = np.bincount(data.y, weights, len(data.classes)) / np.maximum(data.class_counts, 1)
    rule = _TrueDensity(
        recipe,
        boost,
        np.argsort(data.classes),
        in_estimator_order(result.model.costs_at(), costs),
        np.array([*sorted(costs.classes), *costs.extra_actions], dtype=object),
    )
    model = replace(
        result.model,
        name=BASELINE_AND_TRAINED[0],
        estimator=rule,
        surcharges=None,
        finding=Finding(),
        acted_on=(),
        corner_fits=(),
    )
    return Result(experiment, data, model, result.train, result.test, stages=result.stages).with_model(model)


@dataclass(frozen=True)
class _TrueDensity:
    """Stands in for a fitted estimator, so that the Bayes rule is priced and drawn like any model."""

    recipe: Recipe
    boost: Floats  # how much commoner each class is in use
    sorted_classes: NDArray[Any]
    cost_values_: Floats
    actions_: NDArray[Any]

    @property
    def classes_(self) -> NDArray[Any]:
        return self.actions_[: len(self.boost)]

    def effort(self) -> float:
        return 1.0

    def respond(self, X: Floats, row_costs: Floats | None) -> Response:
        posteriors = answer_at(X, self.recipe, lambda: true_posteriors(self.recipe, X))
        belief = (posteriors * self.boost)[:, self.sorted_classes]
        belief /= belief.sum(axis=1, keepdims=True)
        costs = self.cost_values_ if row_costs is None else row_costs
        risk = np.einsum("...aj,...j->...a", costs, belief)
        excess = regrets(risk[..., None])[..., 0] / cost_scale(self.cost_values_)
        preference = np.exp(-3 * excess)
        return Response(risk.argmin(axis=1), preference / preference.sum(axis=1, keepdims=True), belief, risk)
