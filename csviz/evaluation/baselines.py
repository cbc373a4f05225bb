"""Reference models to judge a result by, on the same rows: the cost-blind model, the mixtures and the Bayes rule."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, apply_cached
from csviz.common.progress import quietly
from csviz.constraints.finding import CostSearchResult
from csviz.costs.normal_form import cost_scale
from csviz.costs.outcome import Outcome, share_weights
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import labels_of_generated_classes, true_posteriors
from csviz.experiment.experiment import Experiment
from csviz.experiment.result import Result
from csviz.experiment.run import run
from csviz.experiment.stages import Inputs, Stages
from csviz.experiment.table_model import TableModel, in_estimator_order
from csviz.models.mixture.entry import BASELINE_AND_TRAINED
from csviz.runtime.decisions import Response, least_risk, regrets

_PREFERENCE_SHARPNESS = 3  # how fast the Bayes rule's shading on a map fades with an action's extra expected cost


def cost_blind(result: Result, *, isolate: bool = False) -> Result:
    """Return what the same learner decides when every mistake costs the same and there are no limits.

    It has the result's rows, features, settings and seed, so the costs are the only difference between the two. Price
    it with `priced_like(result)`. For `isolate`, see `run`.
    """
    if _ignores_costs(result):
        return result
    blind = replace(
        result.experiment,
        data=result.data,
        costs=CostSheet.zero_one(result.data.classes),
        tuning_costs=None,
        limits=(),
        current_actions={},
    )
    if not cost_blind_needs_training(result):
        return _likeliest_class_result(result, blind)
    return result.stages.inputs(blind).cached(_run_quietly, blind, result.stages, isolate)


def cost_blind_needs_training(result: Result) -> bool:
    """Return whether a result's cost-blind baseline takes a fit of its own."""
    follows_from_result = not result.model.estimator.trains_on_costs and result.train.belief is not None
    return not (_ignores_costs(result) or follows_from_result)


def is_same_learner(first: Result, second: Result) -> bool:
    """Return whether two results come from one model with the same settings, seed, features and class shares."""

    def learner(result: Result) -> tuple[object, ...]:
        """Return all that defines the learner, apart from the costs."""
        experiment = result.experiment
        return experiment.model, experiment.parameters, experiment.seed, experiment.class_shares, result.data.features

    return learner(first) == learner(second)


def _ignores_costs(result: Result) -> bool:
    """Return whether a result is its own cost-blind baseline: its model or its costs treat all mistakes alike."""
    experiment = result.experiment
    costs = experiment.costs
    if not result.model.estimator.is_cost_sensitive:
        return True
    if experiment.limits or costs.actions != costs.classes or costs.columns or costs.ranges:
        return False
    regret = regrets(result.model.costs_at())
    zero_one = 1 - np.eye(len(regret))
    return bool(regret.any()) and np.allclose(regret / regret.max(), zero_one, rtol=0, atol=1e-12)


def _likeliest_class_result(result: Result, blind: Experiment) -> Result:
    """Return the result of `blind` for a learner whose training ignores the costs. Nothing is fitted or scored anew."""

    def blind_model(model: TableModel) -> TableModel:
        """Return the same fit, deciding at zero-one costs."""
        return TableModel(model.name, model.encoder, model.estimator.with_zero_one_costs(), blind.costs, model.label)

    model = blind_model(result.model)
    zero_one = model.costs_at()

    def blind_outcome(outcome: Outcome) -> Outcome:
        """Return the outcome of choosing each row's likeliest class."""
        assert outcome.belief is not None
        response = least_risk(outcome.belief, zero_one, cost_scale=1.0)
        return replace(
            outcome,
            decisions=response.decisions,
            preference=response.preference,
            costs=zero_one,
            right_actions=blind.costs.right_actions,
        )

    return replace(
        result,
        experiment=blind,
        model=model,
        train=blind_outcome(result.train),
        test=None if result.test is None else blind_outcome(result.test),
        folds=tuple((blind_model(fold_model), rows) for fold_model, rows in result.folds),
    )


def _run_quietly(inputs: Inputs, experiment: Experiment, stages: Stages, isolate: bool) -> Result:
    """Run an experiment without reporting progress. The result is cached on `inputs`, so cost edits keep it."""
    with quietly():
        return run(experiment, stages, isolate=isolate)


def mixture_pair(result: Result) -> tuple[Result, Result]:
    """Return the baseline and the cost-trained mixture with this mixture's settings. One of them is `result`."""

    def result_of(name: str) -> Result:
        """Return the result of the same experiment with the model of this name."""
        if name == result.experiment.model:
            return result
        with quietly():
            return run(result.experiment.with_model(name), result.stages)

    baseline_name, trained_name = BASELINE_AND_TRAINED
    return result_of(baseline_name), result_of(trained_name)


def bayes_rule(result: Result) -> Result | None:
    """Return the result of the Bayes rule, or None unless the data comes from a known density. It keeps no limits."""
    model = bayes_model(result)
    if model is None:
        return None
    unpriced = Result(result.experiment, result.data, model, result.train, result.test, stages=result.stages)
    return unpriced.with_model(model)


def bayes_model(result: Result) -> TableModel | None:
    """Return the Bayes rule as a model, whose belief is the true posteriors, or None if the density is not known."""
    experiment = result.experiment
    costs = experiment.costs
    data = result.data
    recipe = data.origin
    if not isinstance(recipe, Recipe) or data.features != tuple(column.name for column in data.columns):
        return None
    if recipe.classes != len(data.classes):
        return None
    weights = share_weights(data.y, experiment.class_shares, data.case_weights)
    class_weights = np.bincount(data.y, weights, len(data.classes)) / np.maximum(data.class_counts, 1)
    rule = _BayesEstimator(
        recipe,
        class_weights=class_weights,
        generated_classes=np.argsort(data.cached(labels_of_generated_classes)),
        sorted_classes=np.argsort(data.classes),
        cost_values_=in_estimator_order(result.model.costs_at(), costs),
        classes_=result.model.classes_,
        actions_=result.model.actions_,
    )
    return replace(
        result.model,
        name=BASELINE_AND_TRAINED[0],
        estimator=rule,
        surcharges=None,
        finding=CostSearchResult(),
        acted_on=(),
        corner_fits=(),
    )


@dataclass(frozen=True)
class _BayesEstimator:
    """Stands in for a fitted estimator, so that the Bayes rule is priced and drawn like any model."""

    recipe: Recipe
    class_weights: Floats  # (classes,): how much more frequent each class is in use than in the data
    generated_classes: Ints  # each class's position among the generator's
    sorted_classes: Ints  # the permutation that sorts the classes, as estimators keep them
    cost_values_: Floats
    classes_: NDArray[Any]
    actions_: NDArray[Any]
    is_calibrated = True
    is_cost_sensitive = True

    def effort(self) -> float:
        """Return the work of one prediction, relative to a small linear model's."""
        return 1.0

    def respond(self, X: Floats | CachedArray, row_costs: Floats | None) -> Response:
        """Choose the action of least expected cost under the true posteriors at `X`, of shape (rows, features)."""
        posteriors = np.asarray(apply_cached(lambda points: true_posteriors(self.recipe, points), X, key=self.recipe))
        belief = (posteriors[:, self.generated_classes] * self.class_weights)[:, self.sorted_classes]
        belief /= belief.sum(axis=1, keepdims=True)
        costs = self.cost_values_ if row_costs is None else row_costs
        risk = np.einsum("...aj,...j->...a", costs, belief)
        excess = regrets(risk[..., None])[..., 0] / cost_scale(self.cost_values_)
        preference = np.exp(-_PREFERENCE_SHARPNESS * excess)
        preference /= preference.sum(axis=1, keepdims=True)
        return Response(risk.argmin(axis=1), preference, belief, risk, probabilities=belief, expected=risk)
