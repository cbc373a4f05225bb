"""The cost-blind baseline is the same learner, ignoring the costs."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.evaluation.baselines import cost_blind
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.models.catalog import MODELS
from csviz.models.fitted import ModelSpec

DATA = generate(Recipe("moons", 60, 2, overlap=0.8))
UNEQUAL = Experiment(DATA, CostSheet.of(np.array([[0.0, 6], [1, 0]]), DATA.classes))
LEARNERS = {name: UNEQUAL.with_model(name) for name in MODELS}
LEARNERS["own"] = UNEQUAL.with_model("own").with_setting("estimator", GaussianNB())
LEARNERS["scores"] = UNEQUAL.with_scores({DATA.classes[0]: DATA.features[1]})


@pytest.mark.parametrize("learner", LEARNERS)
def test_the_baseline_decides_as_the_same_learner_does_under_equal_costs(learner):
    unequal = run(LEARNERS[learner])
    equal_costs = CostSheet.of(np.array([[-1.0, 7], [6, 0]]), unequal.data.classes)
    equal = run(unequal.experiment.with_new_costs(equal_costs), unequal.stages)
    np.testing.assert_array_equal(cost_blind(unequal).test.decisions, equal.test.decisions)
    assert cost_blind(equal).priced_like(equal).mean_cost == equal.test.mean_cost


def test_a_learner_that_ignores_costs_in_training_is_not_trained_again(monkeypatch):
    result = run(replace(LEARNERS["logistic"].with_new_action(), split=Split().in_folds(3)))
    monkeypatch.setattr(ModelSpec, "fit", None)
    blind = cost_blind(replace(result, stages=Stages()))
    np.testing.assert_array_equal(blind.test.decisions, result.test.probabilities.argmax(axis=1))
    np.testing.assert_array_equal(blind.model.respond(result.data.X).decisions, blind.train.decisions)


def test_the_game_on_the_blend_shares_the_blend_with_its_baseline():
    result = run(LEARNERS["adversarial"].with_setting("features", "blend"))
    assert cost_blind(result).model.estimator.rule_.feature_map.blend is result.model.estimator.rule_.feature_map.blend
