from functools import partial

import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB
from sklearn.utils.estimator_checks import parametrize_with_checks

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.costs.matrix import CostMatrix
from csviz.data.densities import random_mixtures
from csviz.estimators.classifiers import CostSensitiveGMM
from csviz.models.mixture import fitting as mixture

VALUES = np.array([[0, 1, 1, 4], [1, 0, 1, 1], [1, 1, 0, 1], [1, 1, 1, 0.0]])
COSTS = CostMatrix(VALUES, rows="predicted")
X, Y = random_mixtures(0).sample([100] * 4, 0)
FRESH = random_mixtures(0).sample([2000] * 4, 1)


def with_action(row):
    return CostMatrix([*VALUES, row], rows="predicted", classes=range(4), actions=[0, 1, 2, 3, "refer"])


@parametrize_with_checks([CostSensitiveGMM(n_components=2)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_one_upright_component_is_naive_bayes_with_the_least_risk_rule():
    model = CostSensitiveGMM(COSTS, n_components=1, training="likelihood").fit(*FRESH)
    posteriors = GaussianNB().fit(*FRESH).predict_proba(X)
    assert model.predict_proba(X) == pytest.approx(posteriors, abs=1e-3)
    assert model.risk(X) == pytest.approx(posteriors @ VALUES.T, abs=4e-3)
    assert (model.predict(X) == model.risk(X).argmin(axis=1)).all()


def test_cost_training_repairs_a_mismatched_model():
    baseline, trained = (
        CostSensitiveGMM(COSTS, n_components=1, training=t, teacher=False).fit(X, Y) for t in ("likelihood", "cost")
    )
    assert -trained.score(*FRESH) < -0.97 * baseline.score(*FRESH)


@pytest.mark.parametrize("dear", [4, 100, 1e9])
def test_the_step_of_least_real_cost_is_kept(dear):
    model = CostSensitiveGMM(CostMatrix(np.where(VALUES == 4, dear, VALUES), rows="predicted"), teacher=False).fit(X, Y)
    real = [-model.at_step(step).score(X, Y) for step in range(len(model.history_))]
    assert [step.check * model.cost_scale_ for step in model.history_] == pytest.approx(real)
    assert -model.score(X, Y) == pytest.approx(min(real)) == real[model.best_step_]


@pytest.mark.parametrize("components", [1, 3])
def test_a_teacher_saves_on_new_rows_and_leaves_probabilities_that_can_be_trusted(components):
    paid, claimed = np.zeros((2, 3))
    for seed in range(8):
        population = random_mixtures(seed)
        rows, points = (
            CostSensitiveGMM().checked_rows(*population.sample([128] * 4, 0)),
            population.sample([1000] * 4, 1)[0],
        )
        true_risk = population.posteriors(points) @ VALUES.T
        for at, settings in enumerate([{"training": "likelihood"}, {"teacher": False}, {}]):
            response = CostSensitiveGMM(COSTS, n_components=components, **settings).fit_rows(rows).respond(points)
            paid[at] += true_risk[np.arange(len(points)), response.decisions].sum()
            claimed[at] += response.risk.min(axis=1).sum()
            assert (response.probabilities is None) == (at == 1)
    assert paid[2] < min(0.98 * paid[0], paid[1])
    assert claimed[2] == pytest.approx(paid[2], rel=0.1)
    assert claimed[1] < 0.8 * paid[1]


@pytest.mark.parametrize("training", ["likelihood", "cost"])
def test_posteriors_of_many_columns_are_not_passed_off_as_calibrated(training):
    model = CostSensitiveGMM(COSTS, training=training)
    assert model.fit(X, Y).is_calibrated
    wide = np.column_stack([X, X[::-1]])
    assert not model.fit(wide, Y).is_calibrated
    assert model.respond(wide).probabilities is None


def test_without_a_teacher_the_numbers_are_those_of_release_1():
    model = CostSensitiveGMM(COSTS, teacher=False).fit(X, Y)
    assert model.score(*FRESH) == pytest.approx(-0.21525)
    assert model.predict_proba(X[:1])[0] == pytest.approx([0.121131653157, 0.002879648563, 9.20295359e-10, 0.875988697])


@pytest.mark.parametrize(
    ("points", "weight"),
    [(X > 0, 1), (X, 11), (np.random.default_rng(0).normal(size=(400, 60)), 1)],
    ids=["yes-or-no columns", "many rows", "many columns"],
)
def test_there_is_no_teacher_where_it_would_not_help(points, weight):
    taught, alone = (CostSensitiveGMM(COSTS, teacher=t).fit(points, Y, np.full(400, weight)) for t in (True, False))
    assert not taught.rule_.taught
    assert (taught.predict_proba(points) == alone.predict_proba(points)).all()


def test_units_offsets_and_useless_actions_change_nothing():
    expected = CostSensitiveGMM(COSTS).fit(X, Y).predict_proba(X)
    for costs in (CostMatrix(VALUES * 1e6 - [5, 0, 3e6, 1], rows="predicted"), with_action([9] * 4)):
        assert CostSensitiveGMM(costs).fit(X, Y).predict_proba(X) == pytest.approx(expected, abs=1e-6)
    stretched = np.column_stack([X * [1e12, 1e-12], np.full(len(X), 7)])
    assert CostSensitiveGMM(COSTS).fit(stretched, Y).predict_proba(stretched) == pytest.approx(expected, abs=1e-6)


def test_a_cheap_extra_action_takes_the_doubtful_rows():
    model = CostSensitiveGMM(with_action([0.2] * 4)).fit(X, Y)
    referred, sureness = model.predict(X) == "refer", model.predict_proba(X).max(axis=1)
    assert referred[sureness < 0.8].all() and not referred[sureness > 0.96].any()


def test_row_costs_train_and_decide():
    same = np.broadcast_to(VALUES, (len(X), 4, 4))
    model = CostSensitiveGMM().fit(X, Y, row_costs=same)
    assert model.predict_proba(X) == pytest.approx(CostSensitiveGMM(COSTS).fit(X, Y).predict_proba(X), abs=1e-6)
    free = same.copy()
    free[::2, 2] = -1
    assert (model.predict(X, row_costs=free)[::2] == 2).all()


def test_a_weight_stands_for_repeated_rows():
    repeats = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = CostSensitiveGMM(COSTS).fit(X, Y, sample_weight=repeats)
    repeated = CostSensitiveGMM(COSTS).fit(np.repeat(X, repeats, axis=0)[::-1], np.repeat(Y, repeats)[::-1])
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("shape", ["diag", "full"])
def test_automatic_counts_and_components_recover_the_truth_in_the_inputs_units(shape):
    centres = np.array([[0, 0], [80, 0], [0, 80], [80, 80]]) + 1000
    points = np.repeat(centres, 400, axis=0) + np.random.default_rng(0).normal(size=(1600, 2)) * [4, 8]
    model = CostSensitiveGMM(n_components="auto", covariance_type=shape, training="likelihood")
    owners, weights, means, covariances = zip(*model.fit(points, np.arange(1600) >= 1200).components(), strict=True)
    assert owners == (0, 0, 0, 1)
    assert weights == pytest.approx([1 / 3, 1 / 3, 1 / 3, 1], abs=0.01)
    assert sorted(np.round(means, -1).tolist()) == sorted(centres.tolist())
    assert np.array(covariances) == pytest.approx(np.tile(np.diag([16, 64]), (4, 1, 1)), rel=0.2, abs=4)


def test_a_rare_flag_does_not_outvote_the_real_features():
    def flagged(points, seed):
        return np.column_stack([points, np.random.default_rng(seed).random((len(points), 8)) < 0.02])

    plain = CostSensitiveGMM(training="likelihood").fit(X, Y).score(*FRESH)
    noisy = CostSensitiveGMM(training="likelihood").fit(flagged(X, 0), Y).score(flagged(FRESH[0], 1), FRESH[1])
    assert noisy > plain - 0.06


def test_a_cost_edit_reuses_em_and_the_teacher_and_gives_the_fresh_answer(monkeypatch):
    fresh = CostSensitiveGMM(COSTS).fit(X, Y).predict_proba(X)
    rows = CostSensitiveGMM().checked_rows(X, Y)
    CostSensitiveGMM().fit_rows(rows)
    monkeypatch.delattr(mixture, "fit_class_mixtures")
    monkeypatch.delattr(mixture, "distil")
    assert (CostSensitiveGMM(COSTS).fit_rows(rows).predict_proba(X) == fresh).all()


def test_offers_are_usable_models_that_stay_as_they_were():
    offers = []
    with progress.watching_with(on_offer=lambda draft: offers.append(draft())):
        model = CostSensitiveGMM(COSTS).fit(X, Y)
    assert [len(offer.history_) for offer in offers] == list(range(1, len(model.history_) + 1))
    assert CostSensitiveGMM(COSTS).set_model(offers[0]).score(X, Y) == CostSensitiveGMM(
        COSTS, training="likelihood"
    ).fit(X, Y).score(X, Y)


@pytest.mark.parametrize("shape", ["diag", "full"])
def test_state_round_trips_and_damage_is_refused(shape):
    model = CostSensitiveGMM(COSTS, covariance_type=shape).fit(X, Y)
    fitted = model.model_
    state = fitted.to_state()
    restore = partial(fitted.from_state, fitted.spec, fitted.costs, X.shape[1])
    other = restore(state)
    assert (other.risk(X) == model.risk(X)).all()
    damage = [("owners", state["owners"] + 1), ("whiteners", -state["whiteners"]), ("used_columns", [1, 0])]
    for name, value in [*damage, ("means", state["means"][1:]), ("log_weights", "x"), ("scaler", None)]:
        with pytest.raises(InputError):
            restore({**state, name: value})


@pytest.mark.parametrize(
    "setting",
    [{"n_components": 0}, {"n_components": 2.5}, {"training": "em"}, {"teacher": "no"}, {"covariance_type": "tied"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        CostSensitiveGMM(**setting).fit(X, Y)
