"""Each comparison method against its definition, written out the slow and plain way."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logit, softmax
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import PolynomialFeatures, minmax_scale, scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from csviz.costs.matrix import CostMatrix
from csviz.data.densities import random_mixtures
from csviz.models.parts.trees import trees_from_sklearn
from csviz.models.peers.boosting import GuessAverseBoosting
from csviz.models.peers.entry import ForestSettings
from csviz.models.peers.forest import ForestPlugIn, MetaCost, forest_of_classes
from csviz.models.peers.logistic import CostBlind, LogisticPlugIn, Reweighted
from csviz.models.peers.reductions import CSOVA, CSOVO
from csviz.models.peers.structured_svm import StructuredSVM
from csviz.models.peers.svm import SVMPlugIn
from csviz.models.peers.tuning import sample_rows, stratified_folds
from csviz.runtime.rules.svm import couple
from csviz.runtime.trees import Trees

VALUES = np.array([[0, 0.3, 2.5], [0.6, 0, 0.9], [1.3, 0.4, 0]])  # already in normal form
COSTS = CostMatrix(VALUES, rows="predicted")
POPULATION = random_mixtures(3, classes=3, spread=1.3)
X, Y = POPULATION.sample([40] * 3, 0)
PAID, ROWS = VALUES.T[Y], np.arange(len(Y))
QUADRATIC = PolynomialFeatures(2, include_bias=False).fit_transform(scale(X))
SAMPLED = {
    f"check_sample_weight_equivalence_on_{form}_data": "folds and bootstrap samples are drawn by row"
    for form in ("dense", "sparse")
}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    ("estimator", "cannot_hold"),
    [
        (LogisticPlugIn(features="linear", C=1.0), {}),
        (CostBlind(), {}),
        (Reweighted(features="linear", C=1.0), {}),
        (GuessAverseBoosting(n_rounds=3, ridge=0.1), {}),
        (StructuredSVM(), {}),
        (CSOVO(gamma1=1.0, gamma0=1.0), {}),
        (CSOVA(gamma1=1.0, gamma0=1.0), {}),
        (SVMPlugIn(gamma=1.0, C=1.0), SAMPLED),
        (ForestPlugIn(n_estimators=3, min_samples_leaf=1), SAMPLED),
        (MetaCost(n_estimators=3, min_samples_leaf=1), SAMPLED),
    ],
    ids=lambda value: type(value).__name__,
)
def test_scikit_learn_contract(estimator, cannot_hold):
    check_estimator(estimator, expected_failed_checks=cannot_hold)


def test_plug_in_and_cost_blind_share_scikit_learns_probabilities():
    posteriors = LogisticRegression(tol=1e-9, max_iter=1000).fit(QUADRATIC, Y).predict_proba(QUADRATIC)
    plug_in, blind = LogisticPlugIn(COSTS, features="quadratic", C=1.0).fit(X, Y), CostBlind(COSTS).fit(X, Y)
    assert plug_in.predict_proba(X) == pytest.approx(posteriors, abs=2e-3)
    assert (plug_in.predict(X) == (posteriors @ VALUES.T).argmin(axis=1)).all()
    assert (blind.predict(X) == posteriors.argmax(axis=1)).all()
    assert (blind.predict(X) != plug_in.predict(X)).any()


def test_reweighting_weighs_each_class_by_its_column():
    weights = VALUES.sum(axis=0)[Y]
    oracle = LogisticRegression(tol=1e-9, max_iter=1000).fit(QUADRATIC, Y, weights / weights.mean())
    response = Reweighted(COSTS, features="quadratic", C=1.0).fit(X, Y).respond(X)
    assert response.preference == pytest.approx(oracle.predict_proba(QUADRATIC), abs=2e-3)


@pytest.mark.parametrize("model", [SVMPlugIn(COSTS), ForestPlugIn(COSTS, n_estimators=50), LogisticPlugIn(COSTS)])
def test_tuned_plug_ins_come_near_the_bayes_rule(model):
    fresh, labels = POPULATION.sample([1500] * 3, 1)
    bayes = VALUES[(POPULATION.posteriors(fresh) @ VALUES.T).argmin(axis=1), labels].mean()
    assert -model.fit(*POPULATION.sample([150] * 3, 2)).score(fresh, labels) < 1.25 * bayes


@pytest.mark.parametrize(
    "model", [LogisticPlugIn(COSTS), SVMPlugIn(COSTS, kernel=None, C=10.0), CSOVA(COSTS), GuessAverseBoosting(COSTS)]
)
def test_chosen_settings_give_the_same_model_without_tuning(model):
    again = clone(model).set_params(**model.fit(X, Y).chosen_).fit(X, Y)
    assert model.chosen_ and not again.chosen_
    assert again.respond(X).preference == pytest.approx(model.respond(X).preference)


@pytest.mark.parametrize("leaf", [1, 5, 500])
def test_stored_trees_answer_as_scikit_learns_do(leaf):
    forest = RandomForestClassifier(7, min_samples_leaf=leaf, random_state=0).fit(X, Y)
    points = np.vstack([X, POPULATION.sample([4000] * 3, 1)[0]])
    trees = trees_from_sklearn([tree.tree_ for tree in forest.estimators_])
    np.testing.assert_allclose(trees.mean(points), forest.predict_proba(points), atol=1e-12)


def test_a_threshold_between_two_single_precision_numbers_parts_them():
    high = np.float32(0.1)
    low = np.nextafter(high, np.float32(0))
    threshold = np.array([0.01 * float(low) + 0.99 * float(high)])
    stump = Trees(np.array([0]), np.array([0]), threshold, np.array([[-1, -2]]), np.array([[0.0], [1.0]]))
    assert stump.mean(np.array([[low], [high]], dtype=float)).ravel().tolist() == [0, 1]


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(("kernel", "theirs"), [("rbf", "rbf"), ("quadratic", "poly")])
def test_stored_machines_have_libsvms_margins(kernel, theirs, classes):
    points, labels = X[classes > Y], Y[classes > Y]
    machines = SVMPlugIn(kernel=kernel, gamma=1.0, C=1.0).fit(points, labels).rule_.machines
    oracle = SVC(kernel=theirs, degree=2, coef0=1, decision_function_shape="ovo").fit(scale(points), labels)
    assert machines.scores(points).ravel() == pytest.approx(oracle.decision_function(scale(points)).ravel(), abs=5e-3)


def test_coupling_recovers_consistent_probabilities():
    truth = np.random.default_rng(0).dirichlet(np.ones(4), 20)
    margins = np.column_stack([logit(truth[:, i] / (truth[:, i] + truth[:, j])) for i, j in combinations(range(4), 2)])
    assert couple(margins, np.array([np.zeros(6), np.ones(6)]), 4) == pytest.approx(truth)


def test_metacost_refits_on_labels_of_least_out_of_bag_risk():
    settings = {"n_estimators": 40, "min_samples_leaf": 1}
    out_of_bag = forest_of_classes(ForestPlugIn().checked_rows(X, Y), ForestSettings(**settings)).out_of_bag
    relabelled = (out_of_bag @ VALUES.T).argmin(axis=1)
    assert (relabelled != Y).any()
    refitted = ForestPlugIn(**settings).fit(X, relabelled)
    assert (MetaCost(COSTS, **settings).fit(X, Y).respond(X).preference == refitted.predict_proba(X)).all()


@pytest.mark.parametrize("loss", ["gll", "gel"])
def test_boosting_takes_the_steps_of_the_codeword_formulation(loss):
    codewords = np.array([[1, 0], [-0.5, 0.75**0.5], [-0.5, -(0.75**0.5)]])

    def losses(f):
        scores = f @ codewords.T / 2
        exponential = (PAID * np.exp(scores - scores[ROWS, Y][:, None])).sum(axis=1)
        return np.log1p(exponential) if loss == "gll" else exponential

    f = np.zeros((len(Y), 2))
    for _ in range(3):
        descent = np.column_stack([losses(f - step) - losses(f + step) for step in 1e-5 * np.eye(2)]) / 2e-5
        weak = LinearRegression().fit(X, descent).predict(X)
        f += weak * minimize_scalar(lambda step, f=f, weak=weak: losses(f + step * weak).sum(), (0, 1)).x
    model = GuessAverseBoosting(COSTS, loss=loss, n_rounds=3, ridge=0).fit(X, Y)
    assert model.respond(X).preference == pytest.approx(softmax(f @ codewords.T / 2, axis=1), abs=5e-3)


def weighted_margins(leaning):
    machine = SVC(kernel="poly", degree=2, gamma=2, coef0=5, tol=1e-6)
    return machine.fit(minmax_scale(X), leaning > 0, np.abs(leaning)).decision_function(minmax_scale(X))


def test_csovo_is_a_vote_of_weighted_pairwise_machines():
    votes, clear = np.zeros((len(Y), 3)), np.ones(len(Y), dtype=bool)
    for i, j in combinations(range(3), 2):
        margins = weighted_margins(PAID[:, j] - PAID[:, i])
        votes[ROWS, np.where(margins > 0, i, j)] += 1
        clear &= np.abs(margins) > 0.05
    decisions = CSOVO(COSTS, gamma1=2, gamma0=5).fit(X, Y).predict(X)
    assert clear.mean() > 0.8 and (votes[ROWS, decisions] == votes.max(axis=1))[clear].all()


def test_csova_scores_each_class_against_its_best_rival():
    scores = np.column_stack([weighted_margins(np.delete(PAID, j, axis=1).min(axis=1) - PAID[:, j]) for j in range(3)])
    response = CSOVA(COSTS, gamma1=2, gamma0=5).fit(X, Y).respond(X)
    assert response.preference == pytest.approx(softmax(scores, axis=1), abs=0.02)


def test_structured_svm_solves_its_program():
    rule = StructuredSVM(COSTS, tol=1e-6).fit(X, Y).rule_
    terms = PolynomialFeatures(2).fit_transform(rule.feature_map.scaler.transform(X))
    theta = cp.Variable((3, 6))
    scores = terms @ theta.T
    hinges = cp.max(PAID + scores, axis=1) - cp.sum(cp.multiply(np.eye(3)[Y], scores), axis=1)
    objective = cp.sum_squares(theta) + 100 * cp.sum(hinges)
    least = cp.Problem(cp.Minimize(objective)).solve(solver="CLARABEL")
    theta.value = rule.coef
    assert objective.value == pytest.approx(least, rel=1e-5)


def test_samples_and_folds_keep_rare_classes():
    y = np.repeat([0, 2, 3, 4], [900, 90, 2, 1])
    rows, weights = sample_rows(y, np.ones(len(y)), 103, 0)
    assert np.bincount(y[rows]).tolist() == [50, 0, 50, 2, 1]
    assert np.bincount(y[rows], weights) == pytest.approx(np.bincount(y))
    splits = stratified_folds(y, 5, 0)
    assert all(set(y[kept]) == set(y) and len(np.union1d(kept, held)) == len(y) for kept, held in splits)
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(len(y) - 1))
