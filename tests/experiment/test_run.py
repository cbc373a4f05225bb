from dataclasses import replace
from threading import Event

import numpy as np
import pytest

from csviz import AdversarialClassifier, CostMatrix
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.common.quality import Quality
from csviz.costs.sheet import Cell, CostSheet
from csviz.data.dataset import Column, Recipe
from csviz.data.generators import generate, true_posteriors
from csviz.data.splits import Split
from csviz.evaluation.baselines import bayes_rule, cost_blind
from csviz.evaluation.diagnostics import notes_on
from csviz.evaluation.sweep import sweep
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import first_draft, run
from csviz.experiment.stages import Stages

COSTS = np.array([[0, 6.0, 1], [1, 0, 2], [3, 1, 0]])


def three_classes(names=("A", "B", "C"), rows=60, **fields):
    data = replace(generate(Recipe("overlapping", rows, 3)), classes=names)
    return Experiment(data, CostSheet.of(COSTS, names), **fields)


def with_column(experiment, name, values):
    data = experiment.data
    return replace(
        experiment, data=replace(data, columns=(*data.columns, Column(name, values)), features=(*data.features, name))
    )


def edited(experiment, cell, cost):
    return experiment.with_costs(experiment.costs.with_cell(*cell, cost if isinstance(cost, Cell) else Cell(cost)))


def test_classes_shown_out_of_sorted_order_keep_their_own_costs():
    experiment = three_classes(("low", "medium", "high"))
    result, data = run(experiment), experiment.data
    costs = CostMatrix(COSTS, rows="predicted", classes=data.classes)
    direct = AdversarialClassifier(costs).fit(data.X[result.train.rows], data.labels[result.train.rows])
    rows = result.test.rows
    assert [data.classes[a] for a in result.test.decisions] == direct.predict(data.X[rows]).tolist()
    assert result.test.mean_cost == pytest.approx(-direct.score(data.X[rows], data.labels[rows]))


@pytest.mark.parametrize("model", ["gmm", "logistic"])
def test_a_constant_cost_column_is_the_same_as_typing_the_number(model):
    plain = three_classes(("z", "a", "m"), model=model)
    by_row = edited(with_column(plain, "amount", np.full(len(plain.data), 3.0)), (0, 1), Cell(2, "amount"))
    result = run(by_row)
    assert result.data.features == ("x1", "x2", "amount")
    np.testing.assert_array_equal(result.test.confusion, run(plain).test.confusion)


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
def test_the_result_does_not_depend_on_the_path_of_edits(model):
    experiment = three_classes(model=model)
    stages = Stages()
    for cost in (30, 0.1, 6):
        walked = run(edited(experiment, (0, 1), cost), stages)
    np.testing.assert_array_equal(walked.test.preference, run(experiment).test.preference)


@pytest.mark.parametrize("tune_features", [False, True])
def test_nothing_is_learnt_from_the_test_rows(tune_features):
    experiment = three_classes(tune_features=tune_features)
    noise = np.random.default_rng(0).normal(size=len(experiment.data))
    noise[::7] = np.nan
    first = run(with_column(experiment, "noise", noise))
    moved = noise.copy()
    moved[first.test.rows] = 50
    second = run(with_column(experiment, "noise", moved))
    assert first.chosen
    assert first.chosen == second.chosen
    np.testing.assert_array_equal(first.model.estimator.coef_, second.model.estimator.coef_)


def test_a_cost_edit_keeps_the_choice_without_searching_again(monkeypatch):
    experiment = with_column(three_classes(tune_features=True), "noise", np.random.default_rng(0).normal(size=180))
    first = run(experiment)
    monkeypatch.delattr("csviz.models.adversarial.fitting.tune")
    assert run(edited(experiment, (0, 1), 40), first.stages).chosen == first.chosen


def test_cross_validation_tests_every_row_once_on_a_model_that_never_saw_it():
    memorises = {"adversarial": {"features": "laplacian", "alpha": 1e-6}}
    experiment = three_classes(split=Split("folds", folds=3), settings=memorises)
    shuffled = replace(experiment.data, y=np.random.default_rng(0).permutation(experiment.data.y))
    result = run(replace(experiment, data=shuffled, costs=CostSheet.zero_one("ABC")))
    assert result.test.rows.tolist() == list(range(180))
    assert result.test.mean_cost > 0.55 > result.train.mean_cost


def test_results_are_compared_at_the_present_costs_and_only_on_the_same_rows():
    experiment = three_classes()
    before, after = run(experiment), run(edited(experiment, (1, 0), 9))
    priced = before.priced_like(after)
    assert priced.total_cost == (before.test.confusion * after.experiment.costs.factors).sum()
    assert run(replace(experiment, seed=1)).priced_like(after) is None


def test_the_bayes_rule_takes_the_least_true_risk():
    result = run(three_classes(("z", "a", "m")))
    data, rule = result.data, bayes_rule(result)
    risk = true_posteriors(data.origin, data.X[result.test.rows]) @ COSTS.T
    np.testing.assert_array_equal(rule.test.decisions, risk.argmin(axis=1))


def test_the_cost_blind_model_ignores_the_costs():
    experiment = three_classes()
    blind = [cost_blind(run(edited(experiment, (0, 1), cost))).test.decisions for cost in (1, 50)]
    np.testing.assert_array_equal(*blind)


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
def test_a_class_that_is_rarer_in_use_is_chosen_less(model):
    experiment = three_classes(model=model)
    rarer = run(replace(experiment, class_shares=(0.49, 0.02, 0.49)))
    assert rarer.test.confusion[1].sum() < run(experiment).test.confusion[1].sum()


def test_each_point_of_a_sweep_is_the_run_at_that_cost():
    experiment = three_classes()
    *_, last = sweep(experiment, (0, 1), "test")
    assert last.finished
    assert last.points[0].confusion[0, 1] > last.points[-1].confusion[0, 1]
    point = last.points[4]
    np.testing.assert_array_equal(point.confusion, run(edited(experiment, (0, 1), point.factor)).test.confusion)


def test_a_sketch_is_marked_and_close():
    experiment = three_classes(rows=3000)
    early, final = first_draft(experiment), run(experiment)
    assert (early.quality, final.quality) == (Quality.DRAFT, Quality.FINAL)
    assert early.test.interval[0] < final.test.mean_cost < early.test.interval[1] + 0.05


def test_remarks_name_pointless_and_abandoned_actions():
    assert any("'D' is never needed" in note for note in notes_on(run(EXAMPLES["asif-eq1"].experiment())))
    experiment = three_classes()
    for actual in (1, 2):
        experiment = edited(experiment, (0, actual), 1e4)
    blurred = replace(
        experiment, data=replace(experiment.data, y=np.random.default_rng(0).permutation(experiment.data.y))
    )
    assert any("never chooses 'A'" in note for note in notes_on(run(blurred.with_setting("features", "linear"))))


def test_a_cancelled_run_stops():
    cancel = Event()
    with watching(Watcher(cancel, on_report=lambda *_: cancel.set())), pytest.raises(Cancelled):
        run(three_classes())


def test_pooled_folds_keep_what_ranks_the_rows():
    result = run(three_classes(split=Split("folds", folds=3)))
    assert len(np.unique(result.test.potentials[:, 0])) == len(result.test)
    assert np.mean(result.test.potentials.argmax(axis=1) == result.test.actual) > 0.6


def test_renaming_a_class_changes_neither_the_choice_nor_the_decisions():
    experiment = with_column(three_classes(tune_features=True), "noise", np.random.default_rng(0).normal(size=180))
    first, second = run(experiment), run(experiment.renamed("A", "Z"))
    assert first.chosen == second.chosen
    np.testing.assert_array_equal(first.test.decisions, second.test.decisions)


def test_a_new_action_is_priced_against_what_mistakes_really_cost():
    data = generate(Recipe("overlapping", 20, 2))
    experiment = with_column(Experiment.start(data), "amount", np.full(len(data), 1000.0))
    experiment = edited(edited(experiment, (0, 1), Cell(0.8, "amount")), (1, 0), 200)
    assert experiment.with_new_action().costs.factors[2].tolist() == [60, 60]


def test_pooled_folds_count_for_as_many_rows_as_each_model_trained_on():
    pooled = run(three_classes(split=Split("folds", folds=3))).test
    widths = [np.ptp(outcome.interval) for outcome in (pooled, replace(pooled, folds=1))]
    assert widths[0] / widths[1] == pytest.approx(np.sqrt(3 / 2))
