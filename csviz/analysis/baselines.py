"""Other results to judge one by, on the same rows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, fingerprint
from csviz.common.memo import remembered
from csviz.common.progress import quietly
from csviz.costs.normal_form import cost_scale, regrets
from csviz.costs.outcome import share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import true_posteriors
from csviz.experiment.result import Result, evaluate
from csviz.experiment.run import run
from csviz.models.response import Response
from csviz.models.table_model import in_estimator_order


def cost_blind(result: Result) -> Result:
    """A model that never saw the costs. Price it with `priced_like(result)`."""
    experiment = result.experiment
    blind = replace(
        experiment,
        data=result.data,
        costs=CostSheet.zero_one(result.data.classes),
        model="cost-blind",
        settings={},
        tuning_costs=None,
    )
    with quietly():
        return remembered(
            "cost-blind",
            lambda: fingerprint(blind.data.key, blind.split, blind.seed, blind.class_shares),
            lambda: run(blind),
        )


def mixture_pair(result: Result) -> tuple[Result, Result]:
    """The baseline and the cost-trained mixture with this mixture's settings. One of them is `result`."""
    with quietly():
        baseline, trained = (
            result if name == result.experiment.model else run(result.experiment.with_model(name))
            for name in ("gmm-baseline", "gmm")
        )
    return baseline, trained


def bayes_rule(result: Result) -> Result | None:
    """The best possible rule, where the data was generated from a known density."""
    experiment, data = result.experiment, result.data
    recipe, costs = data.origin, experiment.costs
    if not isinstance(recipe, Recipe) or data.features != tuple(column.name for column in data.columns):
        return None
    known = true_posteriors(recipe, data.X[:1])
    if known is None or known.shape[1] != len(data.classes):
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
    model = replace(result.model, name="gmm-baseline", estimator=rule)
    test = None if result.test is None else evaluate(experiment, model, result.test.rows)
    return Result(experiment, data, model, evaluate(experiment, model, result.train.rows), test)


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

    def respond(self, X: Floats, row_costs: Floats | None) -> Response:
        posteriors = true_posteriors(self.recipe, X)
        assert posteriors is not None
        belief = (posteriors * self.boost)[:, self.sorted_classes]
        belief /= belief.sum(axis=1, keepdims=True)
        costs = self.cost_values_ if row_costs is None else row_costs
        risk = np.einsum("...aj,...j->...a", costs, belief)
        excess = regrets(risk[..., None])[..., 0] / cost_scale(self.cost_values_)
        preference = np.exp(-3 * excess)
        return Response(risk.argmin(axis=1), preference / preference.sum(axis=1, keepdims=True), belief, risk)
