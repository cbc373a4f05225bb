"""The public estimators inside scikit-learn's own tools."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    LearningCurveDisplay,
    ShuffleSplit,
    TunedThresholdClassifierCV,
    ValidationCurveDisplay,
    cross_val_predict,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import csviz
from csviz import CostMatrix, cost_scorer

RANDOM = np.random.default_rng(0)
IS_BAD = RANDOM.random(120) < 0.4
X = RANDOM.normal(size=(120, 3)) + np.outer(IS_BAD, [0, 2, 0])
Y = np.where(IS_BAD, "bad", "good")
CREDIT = CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"])
SORTED = CostMatrix([[0, 5], [1, 0]], rows="actual")
REFERRING = CostMatrix([[0, 1, 0.4], [5, 0, 0.4]], rows="actual", classes=["good", "bad"], actions=["good", "bad", "?"])
ROW_COSTS = RANDOM.exponential(size=(120, 2, 2)) * (1 - np.eye(2))
FOLDS = KFold(2)

MAKERS = {
    "AdversarialClassifier": lambda cost: csviz.AdversarialClassifier(cost, features="linear"),
    "CostSensitiveGMM": lambda cost: csviz.CostSensitiveGMM(cost, n_components=1, training="likelihood"),
    "BlendClassifier": csviz.BlendClassifier,
    "ScorecardClassifier": lambda cost: csviz.ScorecardClassifier(cost, max_columns=1),
    "CostTreeClassifier": lambda cost: csviz.CostTreeClassifier(cost, max_leaves=3),
    "LeastCostClassifier": lambda cost: csviz.LeastCostClassifier(LogisticRegression(), cost, calibration=None),
    "CostSearch": lambda cost: csviz.CostSearch(MAKERS["CostSensitiveGMM"](cost)),
}
ENSEMBLES = {
    "voting": lambda model: VotingClassifier([("ours", model)]),
    "stacking": lambda model: StackingClassifier([("ours", model)], cv=2),
    "bagging": lambda model: BaggingClassifier(model, n_estimators=2, random_state=0),
}


@pytest.fixture(params=MAKERS)
def make(request):
    return MAKERS[request.param]


def axes():
    return Figure().add_subplot()


def test_every_public_estimator_is_tried():
    assert {name for name in csviz.__all__ if hasattr(getattr(csviz, name), "fit")} == set(MAKERS)


@pytest.mark.parametrize("costs", [CREDIT, SORTED])
def test_the_scorer_tunes_a_threshold(costs):
    def paid(actual, predicted):
        return np.mean(np.where(actual == "bad", 5, 1) * (actual != predicted))

    ours, theirs = (
        TunedThresholdClassifierCV(LogisticRegression(), scoring=scorer, cv=FOLDS, thresholds=15).fit(X, Y)
        for scorer in (pickle.loads(pickle.dumps(cost_scorer(costs))), make_scorer(paid, greater_is_better=False))
    )
    assert (ours.best_threshold_, ours.best_score_) == pytest.approx((theirs.best_threshold_, theirs.best_score_))
    assert ours.best_threshold_ > 0.5


def test_the_scorer_tunes_a_threshold_to_row_costs():
    tuner = TunedThresholdClassifierCV(LogisticRegression(), scoring=cost_scorer(), cv=FOLDS, thresholds=15)
    with config_context(enable_metadata_routing=True):
        by_row = clone(tuner).fit(X, Y, row_costs=np.broadcast_to(SORTED.values, (120, 2, 2)))
    assert by_row.best_threshold_ == tuner.set_params(scoring=cost_scorer(CREDIT)).fit(X, Y).best_threshold_


def test_a_threshold_is_tuned_on_any_that_has_probabilities(make):
    tuner = TunedThresholdClassifierCV(make(CREDIT), scoring=cost_scorer(CREDIT), cv=FOLDS, thresholds=10)
    if hasattr(make(CREDIT), "predict_proba"):
        assert tuner.fit(X, Y).best_score_ > -0.6  # refusing everybody
    else:
        with pytest.raises(ValueError, match="predict_proba"):
            tuner.fit(X, Y)


def test_the_scorer_draws_curves():
    model, common = MAKERS["AdversarialClassifier"](CREDIT), {"cv": FOLDS, "scoring": cost_scorer(CREDIT)}
    expected = cross_val_score(model, X, Y, cv=FOLDS)
    learning = LearningCurveDisplay.from_estimator(model, X, Y, train_sizes=[0.5, 1.0], ax=axes(), **common)
    validation = ValidationCurveDisplay.from_estimator(
        model, X, Y, param_name="alpha", param_range=[1, 1e-3], negate_score=True, ax=axes(), **common
    )
    assert learning.test_scores[-1] == pytest.approx(expected) == validation.test_scores[-1]
    assert (learning.ax_.get_ylabel(), validation.ax_.get_ylabel()) == ("Negative mean cost", "Mean cost")


@pytest.mark.parametrize(
    ("name", "nesting"),
    [*((name, "search of a pipeline") for name in MAKERS), ("AdversarialClassifier", "pipeline with a search")],
)
def test_nested_cross_validation_takes_row_costs(name, nesting):
    make, expected = MAKERS[name], []
    for train, test in FOLDS.split(X):
        scaled = StandardScaler().fit(X[train]).transform(X)
        model = make(None).fit(scaled[train], Y[train], row_costs=ROW_COSTS[train])
        expected.append(model.score(scaled[test], Y[test], row_costs=ROW_COSTS[test]))
    with config_context(enable_metadata_routing=True):
        model = make(None).set_fit_request(row_costs=True)
        inner = {"cv": ShuffleSplit(1, random_state=0), "scoring": cost_scorer(), "error_score": "raise"}
        if nesting == "search of a pipeline":
            nested = GridSearchCV(make_pipeline(StandardScaler(), "passthrough", model), {}, **inner)
        else:
            nested = make_pipeline(StandardScaler(), GridSearchCV(model, {}, **inner))
        found = cross_val_score(nested, X, Y, cv=FOLDS, scoring=cost_scorer(), params={"row_costs": ROW_COSTS})
    assert found == pytest.approx(expected)


def test_costs_in_label_order_follow_the_labels_own_sorting():
    costs = CostMatrix(np.arange(9).reshape(3, 3), rows="predicted", classes=[10, 7, 9], actions=[9, 10, 7])
    assert costs.in_label_order([10, 9, 10]).values.tolist() == [[2, 0], [5, 3]]
    assert costs.in_label_order(["10", "9"]).values.tolist() == [[3, 5], [0, 2]]
    with pytest.raises(ValueError, match="does not cover"):
        costs.in_label_order([7, 8])
    with pytest.raises(ValueError, match="LeastCostClassifier"):
        REFERRING.in_label_order(Y)


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_recoded_labels_are_never_guessed_and_the_advice_works(make, ensemble):
    with pytest.raises(ValueError, match=r"costs\.in_label_order\(y\)"):
        ENSEMBLES[ensemble](make(CREDIT)).fit(X, Y)
    fitted = ENSEMBLES[ensemble](make(CREDIT.in_label_order(Y))).fit(X, Y)
    assert fitted.estimators_[0].score(X, np.where(IS_BAD, 0, 1)) > -0.6
    assert np.mean(fitted.predict(X) == Y) > 0.6
    if ensemble == "voting":
        assert (fitted.predict(X) == make(CREDIT).fit(X, Y).predict(X)).all()


def test_limits_on_recoded_labels_are_never_guessed_and_the_advice_works():
    def search(name):
        return csviz.CostSearch(
            MAKERS["CostSensitiveGMM"](None), limits=[csviz.Limit(0.03, actual=name)], confidence=None
        )

    with pytest.raises(ValueError, match="its place among the sorted labels"):
        ENSEMBLES["voting"](search("bad")).fit(X, Y)
    plain = search("bad").fit(X, Y)
    assert plain.prices_[0] > 0
    assert (ENSEMBLES["voting"](search(0)).fit(X, Y).predict(X) == plain.predict(X)).all()
    assert plain.feature_importances_.argmax() == 1


def test_held_out_probabilities_need_the_same_advice(make):
    if not hasattr(make(CREDIT), "predict_proba"):
        pytest.skip("It has no probabilities.")
    with pytest.raises(ValueError, match=r"costs\.in_label_order\(y\)"):
        cross_val_predict(make(CREDIT), X, Y, cv=FOLDS, method="predict_proba")
    found = cross_val_predict(make(CREDIT.in_label_order(Y)), X, Y, cv=FOLDS, method="predict_proba")
    assert found[:60] == pytest.approx(make(CREDIT).fit(X[60:], Y[60:]).predict_proba(X[:60]))


@pytest.mark.parametrize("ensemble", ENSEMBLES)
def test_an_ensemble_that_would_meet_an_extra_action_fails(ensemble):
    costs = CostMatrix(REFERRING.values, rows="predicted", classes=[0, 1], actions=[0, 1, "?"])
    with pytest.raises((ValueError, TypeError, IndexError)):
        ENSEMBLES[ensemble](MAKERS["AdversarialClassifier"](costs)).fit(X, IS_BAD.astype(int)).predict(X)


@pytest.mark.parametrize(
    "selector", [SelectFromModel, lambda model, **given: RFE(model, n_features_to_select=1, **given)]
)
def test_selectors_find_the_column_that_matters(make, selector):
    model = make(CREDIT)
    getter = "feature_importances_" if isinstance(model, csviz.AdversarialClassifier) else "auto"
    assert (selector(model, importance_getter=getter).fit(X, Y).transform(X) == X[:, [1]]).all()


def test_importances_are_one_a_column_and_coef_is_one_a_feature():
    flat = np.column_stack([X, np.ones(120)])
    weights = np.arange(120) % 3
    model = pickle.loads(pickle.dumps(csviz.AdversarialClassifier().fit(flat, Y, weights, ROW_COSTS)))
    importances = model.feature_importances_
    assert (importances.argmax(), importances[3], importances.sum()) == (1, 0, pytest.approx(1))
    assert csviz.AdversarialClassifier().fit(X, Y).coef_.shape == (2, 10)
    assert csviz.AdversarialClassifier(features="precomputed").fit(X, Y).coef_.shape == (2, 3)
    assert not hasattr(csviz.AdversarialClassifier(), "coef_")


def test_sparse_rows_decide_as_dense_ones(make):
    thin = np.where(np.abs(X) > 0.7, X, 0)
    model = make(CREDIT).fit(sparse.csr_array(thin), Y)
    assert (model.predict(sparse.coo_matrix(thin)) == make(CREDIT).fit(thin, Y).predict(thin)).all()


def test_sparse_rows_that_would_not_fit_in_memory_are_refused():
    with pytest.raises(ValueError, match="TruncatedSVD"):
        csviz.CostSensitiveGMM().fit(sparse.csr_array((120, 10_000_000)), Y)


def test_the_boundary_display_draws_decisions_but_fails_at_an_extra_action(make):
    def drawn(costs):
        model = make_pipeline(StandardScaler(), make(costs)).fit(X[:, :2], Y)
        return DecisionBoundaryDisplay.from_estimator(
            model, X[:, :2], response_method="predict", grid_resolution=12, ax=axes()
        )

    assert set(drawn(CREDIT).response.ravel()) == {0, 1}
    with pytest.raises(ValueError, match="unseen labels"):
        drawn(REFERRING)


def test_calibrating_drops_the_costs_as_the_manual_says():
    dear, even = (CalibratedClassifierCV(MAKERS["CostSensitiveGMM"](costs), cv=2).fit(X, Y) for costs in (CREDIT, None))
    assert (dear.predict(X) == even.predict(X)).all()
