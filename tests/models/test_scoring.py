import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from csviz import AdversarialClassifier, CostMatrix, cost_scorer
from tests.solvers.oracles import blobs

X, Y = blobs(90, 2, apart=0.5)
ROW_COSTS = np.random.default_rng(0).exponential(size=(90, 2, 2)) * (1 - np.eye(2))
CREDIT = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])


def test_any_classifier_is_priced_by_name():
    labels = ["good", "good", "good", "bad"]
    lender = DummyClassifier(strategy="constant", constant="good").fit(X[:4], labels)
    scorer = pickle.loads(pickle.dumps(cost_scorer(CREDIT)))
    assert scorer(lender, X[:4], labels) == -5 / 4
    assert scorer(lender, X[:4], labels, sample_weight=[1, 1, 1, 7]) == -3.5
    assert scorer(lender, X[:1], ["bad"]) == -5
    assert cost_scorer()(lender, X[:4], labels) == -1 / 4
    with pytest.raises(ValueError, match="ugly"):
        scorer(lender, X[:1], ["ugly"])


def test_a_class_that_training_missed_is_still_priced():
    model = DummyClassifier().fit(X[:2], [1, 1])
    assert cost_scorer(CostMatrix([[0, 1], [5, 0]], rows="predicted"))(model, X[:2], [0, 1]) == -2.5


def test_extra_actions_are_priced():
    costs = CostMatrix([[0, 1], [1, 0], [0.25, 0.25]], rows="predicted", classes=[0, 1], actions=[0, 1, "ask"])
    model = AdversarialClassifier(costs).fit(X, Y)
    assert "ask" in model.predict(X).tolist()
    assert cost_scorer(costs)(model, X, Y) == model.score(X, Y)


def test_a_bare_array_is_refused():
    with pytest.raises(ValueError, match="CostMatrix"):
        cost_scorer([[0, 1], [1, 0]])


@pytest.mark.parametrize("piped", [False, True])
def test_row_costs_are_routed_to_fit_and_predict(piped):
    expected = [
        AdversarialClassifier()
        .fit(X[train], Y[train], None, ROW_COSTS[train])
        .score(X[test], Y[test], None, ROW_COSTS[test])
        for train, test in KFold(3).split(X)
    ]
    with config_context(enable_metadata_routing=True):
        model = AdversarialClassifier().set_fit_request(row_costs=True).set_predict_request(row_costs=True)
        model = make_pipeline(StandardScaler(), model) if piped else model
        found = cross_validate(model, X, Y, cv=KFold(3), scoring=cost_scorer(), params={"row_costs": ROW_COSTS})
    np.testing.assert_allclose(found["test_score"], expected)


def test_a_cost_blind_classifier_is_priced_by_row():
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(LogisticRegression(), {"C": [1]}, scoring=cost_scorer(), cv=[(np.arange(90),) * 2])
        search.fit(X, Y, row_costs=ROW_COSTS)
    assert search.best_score_ == pytest.approx(-ROW_COSTS[np.arange(90), search.predict(X), Y].mean())


def test_a_search_passes_sample_weights_without_routing():
    weights = np.arange(90.0)
    search = GridSearchCV(AdversarialClassifier(), {"alpha": [1]}, scoring=cost_scorer(), cv=[(np.arange(90),) * 2])
    search.fit(X, Y, sample_weight=weights)
    assert search.best_score_ == pytest.approx(search.best_estimator_.score(X, Y, weights))
