import threading
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from csviz import AdversarialClassifier, BlendClassifier, CostMatrix, run_experiment
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.common.threads import available_threads
from csviz.data.dataset import Column
from csviz.data.encoding import fit_encoder, stored_features
from csviz.evaluation.parallel import map_in_parallel
from csviz.models.blend import fitting, folds
from csviz.models.held_out import encode_rows, held_out_folds, rows_of_fold
from csviz.models.rows import Rows

COSTS = CostMatrix([[0, 4], [1, 0]], rows="predicted", classes=[0, 1])
REFERRING = CostMatrix([[0, 4], [2, 0], [0.5, 0.5]], rows="predicted", classes=[0, 1], actions=[0, 1, "refer"])


def adversarial(cost=None):
    return AdversarialClassifier(cost, features="blend")


both = pytest.mark.parametrize("build", [BlendClassifier, adversarial])


def sample(rows, seed):
    """A slope, a product and a step, which no one learner suits, and the true chance of class 1."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(rows, 5))
    chance = expit(1.2 * X[:, 0] + 1.5 * X[:, 1] * X[:, 2] + 1.5 * (X[:, 3] > 0.5) - 1)
    return X, (random.random(rows) < chance).astype(int), chance


NEW, _, CHANCE = sample(4000, 1)
TRUTH = np.column_stack([1 - CHANCE, CHANCE])


@pytest.fixture(scope="module")
def fit():
    """Every model is fitted on the same rows, so they share one blend."""
    rows = BlendClassifier().checked_rows(*sample(600, 0)[:2])
    return lambda model, row_costs=None: model.fit_rows(rows, row_costs)


def true_risks(costs):
    return np.einsum("naj,nj->na", np.broadcast_to(costs, (len(NEW), *costs.shape[-2:])), TRUTH)


def true_cost(decisions, costs):
    return true_risks(costs)[np.arange(len(NEW)), decisions].mean()


@both
@pytest.mark.parametrize("costs", [COSTS, REFERRING])
def test_it_is_near_the_bayes_rule_and_cheaper_than_the_usual_models(fit, build, costs):
    cost = true_cost(fit(build(costs)).respond(NEW).decisions, costs.values)
    assert cost < 1.15 * true_risks(costs.values).min(axis=1).mean()
    for peer in (LogisticRegression(), RandomForestClassifier(50, min_samples_leaf=3, random_state=0)):
        plug_in = (peer.fit(*sample(600, 0)[:2]).predict_proba(NEW) @ costs.values.T).argmin(axis=1)
        assert cost < true_cost(plug_in, costs.values)


@both
def test_heavy_tailed_costs_by_row_are_followed(fit, build):
    def costs(rows):
        own = np.tile([[0.0, 0], [1, 1]], (rows, 1, 1))
        own[:, 0, 1] = 1 + np.random.default_rng(rows).lognormal(0.5, 1.5, rows)
        return own

    decisions = fit(build(), costs(600)).respond(NEW, costs(len(NEW))).decisions
    risks = true_risks(costs(len(NEW)))
    least, single = risks.min(axis=1).mean(), risks.mean(axis=0).min()
    assert true_cost(decisions, costs(len(NEW))) < least + 0.3 * (single - least)


def test_probabilities_are_calibrated(fit):
    said = fit(BlendClassifier()).predict_proba(NEW)[:, 1]
    for fifth in np.array_split(np.argsort(said), 5):
        assert said[fifth].mean() == pytest.approx(CHANCE[fifth].mean(), abs=0.06)


def test_the_games_saving_comes_from_the_blends_probabilities(fit):
    risks = fit(BlendClassifier()).predict_proba(NEW) @ COSTS.values.T
    response = fit(adversarial(COSTS)).respond(NEW)
    np.testing.assert_allclose(response.saving, np.where(response.decisions, 1, -1) * (risks[:, 0] - risks[:, 1]))


@both
def test_a_cost_edit_refits_no_learner(fit, build, monkeypatch):
    before = fit(build(COSTS)).respond(NEW)
    monkeypatch.delattr(fitting, "_Pool")
    after = fit(build(REFERRING)).respond(NEW)
    np.testing.assert_array_equal(before.probabilities, after.probabilities)


@both
def test_it_says_what_it_is_made_of(fit, build):
    model, weights = fit(build(COSTS)), fit(BlendClassifier()).weights_
    shares = {name: weight / sum(weights.values()) for name, weight in weights.items() if weight}
    assert model.model_.learner_shares() == pytest.approx(shares)
    assert all(f"{name} {share:.0%}" in model.notes_[-1] for name, share in shares.items())


def test_weights_move_the_probabilities_as_bayes_rule_says():
    X, y, _ = sample(300, 2)
    said = BlendClassifier().fit(X, y, sample_weight=np.where(y, 5.0, 1.0)).predict_proba(NEW)[:, 1]
    assert said.mean() == pytest.approx(np.mean(5 * CHANCE / (1 + 4 * CHANCE)), abs=0.06)


@pytest.mark.parametrize("told", [True, False], ids=["groups", "copies"])
def test_remembering_a_group_earns_no_confidence(told):
    """A group's label is a coin toss, so a new group's chance is a half."""
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 4)
    X = random.normal(size=(60, 5))[groups] + told * 0.01 * random.normal(size=(240, 5))
    rows = Rows(X, random.integers(2, size=60)[groups], np.ones(240), np.arange(2), groups if told else None)
    assert np.abs(BlendClassifier().fit_rows(rows).predict_proba(NEW)[:, 1] - 0.5).mean() < 0.15


@pytest.mark.parametrize("seed", range(5))
def test_rows_are_held_out_from_their_group_and_their_future(seed):
    random = np.random.default_rng(seed)
    groups, times = random.integers(40, size=100), random.integers(20, size=100).astype(float)
    given = (random.normal(size=(100, 2)), random.integers(3, size=100), np.ones(100), np.arange(3))
    by_group, by_time = (held_out_folds(Rows(*given, *order), 4, seed) for order in [(groups,), (None, times)])
    assert sorted(np.concatenate([held for _, held in by_group])) == list(range(100))
    assert not any(set(groups[kept]) & set(groups[held]) for kept, held in by_group)
    assert len(by_time) == 4 and all(times[kept].max() < times[held].min() for kept, held in by_time)


def test_it_offers_early_results_and_goes_on_from_where_it_was_cancelled(monkeypatch):
    X, y, _ = sample(120, 3)
    model, drafts, tried, reports = adversarial(COSTS), [], [], []
    rows, trial = model.checked_rows(X, y), fitting.tune_learner
    monkeypatch.setattr(fitting, "tune_learner", lambda *given: tried.append(given[1].name) or trial(*given))
    watcher = Watcher(on_offer=lambda draft: drafts.append(draft()) or (len(drafts) == 3 and watcher.cancel.set()))
    with watching(watcher), pytest.raises(Cancelled):
        model.fit_rows(rows)
    assert true_cost(drafts[0].predict(NEW), COSTS.values) < true_risks(COSTS.values).mean(axis=0).min()
    with watching(Watcher(on_report=lambda _, done: reports.append(done))):
        model.fit_rows(rows)
    assert len(tried) == len(set(tried)) == len(fitting.LEARNERS)
    assert reports == sorted(reports)


def test_a_fit_is_the_same_on_any_number_of_threads_and_cancelling_stops_them_all(monkeypatch):
    X, y, _ = sample(150, 4)
    monkeypatch.setattr(fitting, "_MIN_THREADED_ROWS", 0)
    monkeypatch.setattr(folds, "_MIN_TUNING_ROWS", 0)
    monkeypatch.setattr(folds, "_MIN_TUNING_MINORITY", 0)
    monkeypatch.setattr(fitting, "available_threads", lambda: 1)
    expected = BlendClassifier().fit(X, y).predict_proba(NEW)

    monkeypatch.setattr(fitting, "available_threads", lambda: 3)
    model = BlendClassifier()
    rows = model.checked_rows(X, y)
    threads = set()
    drafts = []

    def cancel_at_first_draft(draft):
        drafts.append(draft())
        watcher.cancel.set()

    watcher = Watcher(on_offer=cancel_at_first_draft, pause=lambda: threads.add(threading.current_thread()))
    with watching(watcher), pytest.raises(Cancelled):
        model.fit_rows(rows)
    workers = threads - {threading.current_thread()}
    assert len(workers) > 1
    assert not any(worker.is_alive() for worker in workers)
    assert np.isfinite(drafts[0].predict_proba(NEW)).all()
    np.testing.assert_array_equal(model.fit_rows(rows).predict_proba(NEW), expected)


def test_a_fit_keeps_to_one_thread_inside_a_worker_or_when_told_to():
    with threadpool_limits(1):
        assert available_threads() == 1
    assert list(map_in_parallel(available_threads, [(), ()], jobs=2)) == [1, 1]


def test_with_many_rows_only_the_learners_that_earn_a_weight_in_one_fold_see_the_others(monkeypatch):
    X, y, chance = sample(3700, 5)
    refitted = set()
    candidate = fitting.fit_candidate
    monkeypatch.setattr(fitting, "fit_candidate", lambda *given: refitted.add(given[1].name) or candidate(*given))
    model = BlendClassifier()
    rows = model.checked_rows(X, y)
    held_out = model.fit_rows(rows).model_.held_out_evaluations(rows)
    assert model.model_.learner_shares().keys() <= refitted
    assert len(refitted) < len(fitting.LEARNERS)
    assert np.abs(held_out[:, 1] - chance).mean() < 0.07
    assert np.abs(model.predict_proba(NEW)[:, 1] - CHANCE).mean() < 0.06


def test_held_out_probabilities_owe_nothing_to_target_encodings_of_their_own_labels():
    """A fold's inputs must stay as they are when the labels of the rows that it holds out are flipped."""
    random = np.random.default_rng(0)
    branches = Column("branch", random.integers(60, size=400).astype(float), tuple(map(str, range(60))))
    encoder = fit_encoder([branches], np.arange(400))
    stored = stored_features(encoder, [branches], branches.values[:, None])
    y = random.integers(2, size=400)
    rows = encode_rows(Rows(stored, y, np.ones(400), np.arange(2)), encoder)
    dealt = folds.Folds.of(rows, 0)
    for fold, training in enumerate(dealt.training):
        is_held = dealt.held_in == fold
        other_labels = replace(rows, y=np.where(is_held, 1 - y, y))
        _, expected = rows_of_fold(other_labels, np.flatnonzero(~is_held), np.flatnonzero(is_held))
        held_inputs = training.all_inputs[dealt.merged[is_held]]
        np.testing.assert_allclose(held_inputs, dealt.inputs.transform(expected), atol=1e-5)


def clusters(counts, width=3):
    y = np.repeat(np.arange(len(counts)), counts)
    centres = 8 * np.random.default_rng(0).normal(size=(len(counts), width))
    return centres[y] + 0.2 * np.random.default_rng(1).normal(size=(len(y), width)), y


def with_columns(*values):
    X, y = clusters([15, 15])
    return np.column_stack([X, *(np.resize(value, 30) for value in values)]), y


HARD = {
    "one row each": clusters([1, 1]),
    "two rows each": clusters([2, 2, 2]),
    "a class of one row": clusters([20, 20, 1]),
    "many classes": clusters([4] * 45),
    "more columns than rows": clusters([10, 10], 400),
    "constant and huge columns": with_columns(0, 7, [1e300, -1e300, 0], [1e-300, 0]),
}


@pytest.mark.parametrize("case", HARD)
def test_plain_clusters_are_told_apart_in_hard_data(case):
    X, y = HARD[case]
    rows = BlendClassifier().checked_rows(X, y)
    for model in (BlendClassifier(), adversarial()):
        response = model.fit_rows(rows).respond(X)
        assert np.mean(response.decisions == y) > 0.95
        np.testing.assert_allclose(response.probabilities.sum(axis=1), 1)


@both
def test_columns_that_tell_nothing_give_the_best_single_answer(build):
    response = build(COSTS).fit(np.ones((100, 3)), np.arange(100) < 30).respond(np.ones((1, 3)))
    assert response.probabilities[0, 1] == pytest.approx(0.3, abs=0.02)
    assert response.decisions == 1


@pytest.mark.parametrize("cell", ["0", ""])
def test_a_class_whose_rows_hold_only_zeros_or_blanks_is_learnt(cell, tmp_path):
    random = np.random.default_rng(0)
    lines = [f"{a:.3f},{b:.3f},{'up' if a > 0 else 'down'}" for a, b in random.normal(size=(120, 2))]
    (tmp_path / "rows.csv").write_text("\n".join(["a,b,label", *lines, *[f"{cell},{cell},unused"] * 30]))
    summary = run_experiment(tmp_path / "rows.csv", label="label", model="blend").summary
    unused = summary["classes"].index("unused")
    assert summary["test"]["confusion"][unused][unused] == 9
