from functools import partial

import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.estimator_checks import parametrize_with_checks

from csviz import AdversarialClassifier, CostMatrix, solve_games
from csviz.common.progress import Watcher, watching
from csviz.runtime.features import FEATURES
from tests.solvers.oracles import blobs, linear_program, optimum_by_clarabel, random_costs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::sklearn.exceptions.ConvergenceWarning")

X, Y = blobs(120, 3)
VALUES = random_costs(3, seed=2)


def costs(values, **names):
    return CostMatrix(values, rows="predicted", **names)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([AdversarialClassifier()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_precomputed_features_give_clarabels_answer():
    program = linear_program(X, Y, 7 * VALUES + [1, -2, 3], alpha=1e-2)
    model = AdversarialClassifier(costs(7 * VALUES + [1, -2, 3]), features="precomputed", alpha=1e-2, tol=1e-8)
    model.fit(program.features.T, Y)
    objective, coef = optimum_by_clarabel(program)
    assert model.converged_
    assert model.objective_ == pytest.approx(objective, rel=1e-6)
    np.testing.assert_allclose(model.coef_, coef, atol=1e-3)


def test_currency_constants_and_useless_actions_change_nothing():
    plain = AdversarialClassifier(costs(VALUES), tol=1e-8).fit(X, Y)
    values = 1000 * np.vstack([VALUES, [9, 9, 9]]) + [5, -70, 0]
    priced = AdversarialClassifier(costs(values, classes=[0, 1, 2], actions=[0, 1, 2, "x"]), tol=1e-8).fit(X, Y)
    np.testing.assert_allclose(priced.coef_, plain.coef_, atol=1e-3)
    assert priced.predict(X).tolist() == plain.predict(X).tolist()


def test_the_response_is_the_games_solution_in_the_users_units():
    values = 40 * VALUES + [3, 0, -5]
    model = AdversarialClassifier(costs(values)).fit(X, Y)
    response, equilibrium = model.respond(X + 0.1), model.equilibrium(X + 0.1)
    solved = solve_games(costs(values - values.min(axis=0)), response.potentials)
    np.testing.assert_allclose(equilibrium.predictor, solved.predictor, atol=1e-9)
    np.testing.assert_allclose(response.risk, solved.adversary @ values.T)
    np.testing.assert_allclose(equilibrium.expected_cost, ((solved.predictor @ values) * solved.adversary).sum(axis=1))
    assert (model.predict(X + 0.1) == solved.predictor.argmax(axis=1)).all()


def test_a_dear_mistake_becomes_rare():
    rows, labels = blobs(300, 2, apart=0.8, seed=1)
    even = AdversarialClassifier().fit(rows, labels).predict(rows)
    wary = AdversarialClassifier(CostMatrix([[0, 1], [8, 0]], rows="actual")).fit(rows, labels).predict(rows)
    assert (wary[labels == 1] == 0).sum() < (even[labels == 1] == 0).sum() / 2


def test_doubtful_rows_are_referred():
    line = np.random.default_rng(0).normal(size=(400, 1)) + 2 * (np.arange(400) % 2)[:, None] - 1
    matrix = costs([[0, 1], [1, 0], [0.2, 0.2]], classes=[0, 1], actions=[0, 1, "refer"])
    model = AdversarialClassifier(matrix, features="linear").fit(line, np.arange(400) % 2)
    assert model.predict([[-3], [0], [3]]).tolist() == [0, "refer", 1]


def test_equal_row_costs_are_the_matrix():
    same = np.tile(VALUES, (len(X), 1, 1))
    by_row = AdversarialClassifier().fit(X, Y, row_costs=same)
    np.testing.assert_allclose(by_row.coef_, AdversarialClassifier(costs(VALUES)).fit(X, Y).coef_, atol=1e-6)
    with pytest.raises(ValueError, match="row_costs"):
        by_row.predict(X)


def test_with_row_costs_the_decision_follows_the_stakes():
    generator = np.random.default_rng(0)
    labels = (generator.random(1500) < 0.2).astype(int)
    rows = generator.normal(size=(1500, 1)) + 1.5 * labels[:, None]

    def priced(amounts):
        return np.array([[[0, amount], [1, 0]] for amount in amounts])

    model = AdversarialClassifier(features="linear").fit(
        rows, labels, row_costs=priced(generator.uniform(0.2, 20, 1500))
    )
    assert model.coef_.shape == (2, 4)
    assert model.predict([[0.9], [0.9]], row_costs=priced([0.3, 19])).tolist() == [0, 1]


@pytest.mark.parametrize("features", ["rbf", "laplacian"])
@pytest.mark.parametrize("scaling", ["standard", "minmax", "rank"])
def test_kernels_separate_rings(features, scaling):
    train, test = (make_circles(200, noise=0.08, factor=0.4, random_state=seed) for seed in (0, 1))
    assert AdversarialClassifier(features=features, scaling=scaling).fit(*train).score(*test) > -0.02


def test_a_fit_does_not_depend_on_earlier_edits():
    rows = AdversarialClassifier().checked_rows(X, Y)
    first = AdversarialClassifier(features="rbf").fit_rows(rows)
    second = AdversarialClassifier(costs(VALUES), features="rbf").fit_rows(rows)
    other = AdversarialClassifier(features="rbf", gamma=0.1).fit_rows(rows)
    assert first.rule_.feature_map is second.rule_.feature_map is not other.rule_.feature_map
    assert (second.coef_ == AdversarialClassifier(costs(VALUES), features="rbf").fit(X, Y).coef_).all()


def test_training_streams_and_can_be_wound_back():
    offered = []
    with watching(Watcher(on_offer=lambda unfinished: offered.append(unfinished()))):
        model = AdversarialClassifier().fit(X, Y)
    assert [len(early.history_) for early in offered] == list(range(1, model.n_iter_ + 2))
    assert [early.converged_ for early in offered] == [False] * model.n_iter_ + [True]
    assert (model.at_step(3).predict(X) == offered[3].predict(X)).all()
    assert model.at_step(3).gap_ > model.at_step(-1).gap_ == model.gap_


def test_a_fit_that_stops_short_says_so():
    with pytest.warns(ConvergenceWarning, match="stopped short"):
        model = AdversarialClassifier(solver="subgradient", tol=1e-9).fit(X, Y)
    assert not model.converged_
    assert "stopped short" in model.notes_[0]
    assert model.history_[-1].state is model.coef_


@pytest.mark.parametrize("features", ["linear", "quadratic", "rbf", "laplacian", "auto"])
@pytest.mark.parametrize(
    ("rows", "labels"),
    [(X[:12], np.zeros(12)), (X[:3], [0, 1, 2]), (X[:1], [4]), blobs(12, 3, n_columns=60)],
    ids=["one class", "one row a class", "one row", "more columns than rows"],
)
def test_tiny_data_is_fitted_exactly(features, rows, labels):
    model = AdversarialClassifier(features=features).fit(rows, labels)
    assert model.converged_
    assert model.score(rows, labels) == 0


@pytest.mark.parametrize("features", ["quadratic", "rbf"])
@pytest.mark.parametrize("solver", ["interior-point", "admm"])
def test_identical_rows_get_the_cheapest_single_answer(features, solver):
    model = AdversarialClassifier(costs([[0, 9], [1, 0]]), features=features, solver=solver)
    assert model.fit(np.ones((8, 2)), [0] * 6 + [1] * 2).predict([[1, 1]]).tolist() == [1]


def test_a_class_without_rows_is_kept_but_not_chosen():
    model = AdversarialClassifier(costs(1 - np.eye(4), classes=range(4))).fit(X, Y)
    assert model.classes_.tolist() == [0, 1, 2, 3]
    assert set(model.predict(X)) == {0, 1, 2}


def test_fifty_classes():
    rows, labels = blobs(200, 50, n_columns=8, apart=4)
    model = AdversarialClassifier(features="linear", tol=0.02).fit(rows, labels)
    assert model.score(rows, labels) > -0.05


@pytest.mark.parametrize(
    ("values", "note"),
    [
        (np.full((3, 3), 4.0), "Every decision costs the same"),
        ([[1, 1, 1], [0, 0, 0], [2, 0, 1]], "always taken"),
    ],
)
def test_odd_costs_fit_and_are_remarked_on(values, note):
    model = AdversarialClassifier(costs(values)).fit(X, Y)
    assert note in model.notes_[0]
    assert np.isfinite(model.equilibrium(X).expected_cost).all()


def test_costs_too_far_apart_warn_and_the_dear_mistake_is_avoided():
    with pytest.warns(ConvergenceWarning) as caught:
        model = AdversarialClassifier(costs([[0, 1e-9, 1], [1e9, 0, 1], [1, 1, 0]])).fit(X, Y)
    assert "resolve" in str(caught[0].message)
    assert "resolve" in model.notes_[0]
    assert model.score(X, Y) > -1


def test_absurd_weights_fit_and_absurd_precomputed_features_are_refused():
    assert AdversarialClassifier().fit(X, Y, np.where(np.arange(120) == 1, 1, 1e-320)).predict(X[1:2]) == [1]
    with pytest.raises(ValueError, match="Scale them"):
        AdversarialClassifier(features="precomputed").fit(X * 1e200, Y)


@pytest.mark.parametrize("dear", [1e2, 1e4, 1e5])
def test_one_dear_cost_is_still_certified(dear):
    model = AdversarialClassifier(costs([[0, 1, 1], [dear, 0, 1], [1, 1, 0]])).fit(X, Y)
    assert model.gap_ <= 1e-3 * model.objective_
    assert not ((model.predict(X) == 1) & (Y == 0)).any()


@pytest.mark.parametrize("features", ["quadratic", "rbf"])
def test_a_mistyped_value_does_not_ruin_the_fit(features):
    spoilt, far, unseen = X.copy(), [[1e300, -1e300]], blobs(3000, 3)
    spoilt[0, 0] = 1e7
    clean, model = (AdversarialClassifier(features=features).fit(rows, Y) for rows in (X, spoilt))
    assert model.score(*unseen) == pytest.approx(clean.score(*unseen), abs=0.02)
    assert np.isfinite(clean.equilibrium(far).predictor).all()


@pytest.mark.parametrize("features", FEATURES)
def test_state_restores_the_model_and_damage_is_refused(features):
    row_costs = np.random.default_rng(0).random((len(X), 3, 3))
    model = AdversarialClassifier(features=features, n_landmarks=10).fit(X, Y, row_costs=row_costs)
    fitted = model.model_
    state = fitted.to_state()
    restore = partial(fitted.from_state, fitted.spec, fitted.costs, X.shape[1])
    restored = restore(state)
    assert (restored.respond(X, row_costs).preference == model.respond(X, row_costs).preference).all()
    damages = [{name: "x"} for name in state] + [{"coef": model.coef_[:, 1:]}, {"coef": model.coef_ * np.nan}]
    for damage in damages:
        with pytest.raises(ValueError, match="saved model"):
            restore(state | damage)


@pytest.mark.parametrize(
    "bad",
    [
        {"features": "cubic"},
        {"alpha": 0},
        {"alpha": "1"},
        {"tol": -1},
        {"solver": None},
        {"scaling": "z"},
        {"gamma": 0},
    ],
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        AdversarialClassifier(**bad).fit(X, Y)
