"""Studies, against figures that are worked out by hand or by the public estimators."""

import csv
import json
import shlex
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from csviz import AdversarialClassifier, CostMatrix
from csviz.cli import main
from csviz.cli.workers import on_cluster
from csviz.common.errors import InputError
from csviz.common.processes import shut_down
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.data.splits import Split
from csviz.evaluation.baselines import bayes_rule
from csviz.evaluation.comparison_results import Plan
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.commands import study_command
from csviz.readers.loading import dataset_from_text
from csviz.studies.draws import models_of_other_draws
from csviz.studies.results import StudyPlan
from csviz.studies.running import finished_study, run_study
from tests.evaluation.cluster import loopback_cluster

COSTS = np.array([[0.0, 4.0], [1.0, 0.0]])
RECIPE = Recipe("overlapping", rows_per_class=40, classes=2, fresh_rows=4000)
BLOBS = Experiment.start(generate(RECIPE), CostSheet.of(COSTS, ("A", "B")))
QUICK = "gmm-baseline"


def study_of(vary, experiment=BLOBS, models=(QUICK,), repeats=2, jobs=1, **choices):
    return finished_study(experiment, StudyPlan(vary, Plan(models, repeats, jobs=jobs), **choices))


def means(study, points=None, model=QUICK):
    return [standing.mean_cost for standing in study.curve(model, points)]


def dated_table(n_rows=480):
    """Two years of rows, in which the sign of the signal turns at the start of the second."""
    generator = np.random.default_rng(0)
    dates = pd.Timestamp("2023-01-01") + pd.to_timedelta(generator.integers(0, 730, n_rows), unit="D")
    is_bad = generator.random(n_rows) < 0.5
    signal = np.where(is_bad == (dates.year == 2023), 3, -3) + generator.normal(size=n_rows)
    table = pd.DataFrame({"day": dates.strftime("%Y-%m-%d"), "x": signal, "outcome": np.where(is_bad, "bad", "good")})
    data = dataset_from_text(table.to_csv(index=False))
    return table, Experiment.start(data.with_features(["x"]))


def bayes_cost(share_of_b):
    """Two round Gaussians 4 apart with a deviation of 1.8, cut where the expected costs are equal."""
    distance = 4 / 1.8
    threshold = np.log((1 - share_of_b) * COSTS[1, 0] / (share_of_b * COSTS[0, 1])) / distance
    missed = stats.norm.cdf(threshold - distance / 2)
    false_alarms = stats.norm.sf(threshold + distance / 2)
    return share_of_b * missed * COSTS[0, 1] + (1 - share_of_b) * false_alarms * COSTS[1, 0]


def test_training_samples_are_nested_stratified_and_apart_from_the_test_rows():
    experiment = Experiment.start(replace(generate(Recipe("rings", 100, 3, imbalance=8)), origin=None))
    variation = study_of("rows", experiment).variation
    assert variation.values == (13, 26, 52, 105, 210)
    for draw in variation.draws:
        samples = [variation.world(draw, value).train_rows for value in variation.values]
        shares = np.bincount(experiment.data.y[draw.train_rows]) / len(draw.train_rows)
        for size, sample, larger in zip(variation.values, samples, samples[1:], strict=False):
            assert len(sample) == size
            assert set(sample) < set(larger)
            assert not set(sample) & set(draw.test_rows)
            assert np.bincount(experiment.data.y[sample]) == pytest.approx(size * shares, abs=1.5)


def test_more_rows_than_were_generated_approach_the_bayes_cost():
    study = study_of("rows", values=(8, 1000), repeats=4)
    few, many = means(study)
    assert study.bayes_costs[0] == study.bayes_costs[1] == pytest.approx(bayes_cost(0.5), abs=0.02)
    assert many == pytest.approx(study.bayes_costs[0], abs=0.01)
    assert few > many + 0.03


def test_a_frozen_model_pays_its_error_rates_at_the_new_shares_and_a_retrained_one_less():
    study = study_of("shares", values=(0.05, 0.5, 0.9))
    assert study.variation.subject == "B"  # the dearer class to miss
    results = [run(replace(draw.experiment, model=QUICK)) for draw in study.variation.draws]
    cost_by_class = np.mean([(result.test.shares * COSTS).sum(axis=0) for result in results], axis=0)
    assert means(study) == pytest.approx([cost_by_class @ [1 - share, share] for share in (0.05, 0.5, 0.9)])
    assert study.bayes_costs == pytest.approx([bayes_cost(share) for share in (0.05, 0.5, 0.9)], abs=0.02)
    assert study.bayes_costs[1] == pytest.approx(bayes_rule(results[0]).test.mean_cost)
    savings = np.subtract(means(study), means(study, study.retrained))
    assert savings[1] == 0
    assert min(savings[0], savings[2]) > 0.05


def test_the_bayes_cost_follows_classes_that_were_put_in_another_order():
    reordered = Experiment.start(generate(RECIPE), CostSheet.of(COSTS[::-1, ::-1], ("B", "A")))
    assert study_of("noise", reordered, values=(0,)).bayes_costs == study_of("noise", values=(0,)).bayes_costs
    assert bayes_rule(run(reordered)).test.mean_cost == pytest.approx(bayes_rule(run(BLOBS)).test.mean_cost)


def test_a_shift_and_the_bound_agree_with_the_public_estimator():
    study = study_of("shift", models=("adversarial",), repeats=1, subject="x1", values=(0, 1))
    (draw,) = study.variation.draws
    data = draw.experiment.data
    model = AdversarialClassifier(CostMatrix(COSTS, rows="predicted"), **run(draw.experiment).chosen).fit(
        data.X[draw.train_rows], data.y[draw.train_rows]
    )
    actual = data.y[draw.test_rows]
    for index, shift in enumerate((0, BLOBS.data.X[:, 0].std())):
        X = data.X[draw.test_rows] + [shift, 0]
        game = model.equilibrium(X)
        point = study.bound_curve("adversarial")[index]
        assert means(study, model="adversarial")[index] == pytest.approx(COSTS[model.predict(X), actual].mean())
        assert point.bound == pytest.approx(np.einsum("ia,aj,ij->i", game.predictor, COSTS, game.adversary).mean())
        assert point.randomised_cost == pytest.approx((game.predictor * COSTS.T[actual]).sum(axis=1).mean())
    before, after = means(study, study.retrained, "adversarial")
    assert after == pytest.approx(before, abs=0.005)
    assert "(Theorem 4) fails at 1." in study.verdict or "holds at no point" in study.verdict


def test_a_limit_leaves_the_game_without_a_bound():
    limited = replace(BLOBS.with_limit((1, 0), 0.05), confidence=None)
    assert study_of("noise", limited, ("adversarial",), repeats=1, values=(0,)).bounded_model is None


def test_exactly_the_stated_share_of_training_labels_is_wrong_and_no_test_label():
    experiment = Experiment.start(generate(Recipe("rings", 50, 3, fresh_rows=300)))
    variation = study_of("noise", experiment, values=(0.1, 0.3)).variation
    wrong_sets = []
    for draw in variation.draws:
        for share in variation.values:
            wrong = np.flatnonzero(variation.world(draw, share).experiment.data.y != experiment.data.y)
            assert len(wrong) == 150 * share
            assert set(wrong) <= set(draw.train_rows)
            wrong_sets.append(set(wrong))
    assert wrong_sets[0] < wrong_sets[1]
    assert wrong_sets[0] != wrong_sets[2]


def test_a_backtest_trains_only_on_the_past():
    table, experiment = dated_table()
    study = study_of("time", experiment)
    variation = study.variation
    quarters = pd.to_datetime(table["day"]).dt.to_period("Q").astype(str)
    names = [variation.format(value) for value in variation.values]
    assert names[-4:] == ["2024Q1", "2024Q2", "2024Q3", "2024Q4"]
    for name, value in zip(names, variation.values, strict=True):
        world = variation.world(variation.draws[0], value)
        assert world.test_rows.tolist() == np.flatnonzero(quarters == name).tolist()
        assert world.train_rows.tolist() == np.flatnonzero(quarters < name).tolist()
    # Nothing in the past foretells the turn, and a frozen model never learns of it.
    assert means(study)[-5] < 0.05
    assert means(study)[-4] > 0.9
    assert means(study, study.frozen)[-1] > 0.9 > means(study)[-1]


def test_a_column_of_numbers_is_cut_into_runs_that_keep_equal_times_together():
    _, experiment = dated_table()
    rounded = replace(experiment.data.column("x"), name="week", values=np.arange(480.0) // 7)
    experiment = replace(experiment, data=replace(experiment.data, columns=(*experiment.data.columns, rounded)))
    variation = study_of("time", experiment, subject="week").variation
    for value in variation.values:
        world = variation.world(variation.draws[0], value)
        weeks = rounded.values[world.test_rows]
        assert rounded.values[world.train_rows].max() < weeks.min()
        assert variation.format(value) == f"{weeks.min():g} to {weeks.max():g}"


def test_the_seed_chooses_the_draws_and_the_workers_do_not():
    expected = means(study_of("rows", values=(10, 20)))
    assert means(study_of("rows", replace(BLOBS, seed=1), values=(10, 20))) != expected
    try:
        assert means(study_of("rows", values=(10, 20), jobs=2)) == expected
    finally:
        shut_down()
    with loopback_cluster() as cluster, on_cluster(cluster.scheduler_address):
        assert means(study_of("rows", values=(10, 20))) == expected


def test_results_fill_in_and_a_failed_model_leaves_the_others():
    broken = replace(BLOBS, settings={"gmm": {"n_components": 0}})
    steps = list(run_study(broken, StudyPlan("noise", Plan(("gmm", QUICK), 2), values=(0, 0.2))))
    shares = [step.share_done for step in steps]
    assert shares == sorted(shares)
    assert (shares[0], shares[-1]) == (0, 1)
    assert None not in means(steps[-1])
    (error,) = steps[-1].errors
    assert "at 0% and 20%" in error
    assert "n_components" in error


@pytest.mark.parametrize(
    ("vary", "choices", "message"),
    [
        ("rows", {"values": (1,)}, "whole number from 2"),
        ("rows", {"subject": "A"}, "no one class or column"),
        ("shares", {"values": (1,)}, "below 100%"),
        ("shares", {"subject": "Z"}, "cannot take the class 'Z'"),
        ("noise", {"values": (-0.1,)}, "wrong labels"),
        ("shift", {"values": (np.nan,)}, "finite"),
        ("time", {}, "no column of dates"),
    ],
)
def test_a_plan_that_cannot_be_run_is_refused_with_its_cause(vary, choices, message):
    with pytest.raises(InputError, match=message):
        study_of(vary, **choices)


def test_the_copied_command_remakes_the_curve_and_writes_the_confusion_matrices(capsys, tmp_path):
    study = study_of("noise", replace(BLOBS, seed=3), values=(0, 0.25), repeats=3)
    files = ["--confusions", str(tmp_path / "counts.csv"), "--plot", str(tmp_path / "curves.png")]
    assert main([*shlex.split(study_command(study, windows=False))[1:], "--json", *files]) == 0
    facts = json.loads(capsys.readouterr().out)
    assert facts["values"] == [0, 0.25]
    assert [point["mean_cost"] for point in facts["models"][0]["curve"]] == means(study)

    confusions = [run(replace(draw.experiment, model=QUICK)).test.confusion for draw in study.variation.draws]
    first, *_ = csv.DictReader((tmp_path / "counts.csv").read_text("utf-8-sig").splitlines())
    missed = np.array(confusions)[:, 0, 1]
    assert (first["Wrong training labels"], first["Predicted"]) == ("0%", "A")
    assert float(first["Actual B"]) == pytest.approx(missed.mean(), abs=0.05)
    assert float(first["Actual B ±"]) == pytest.approx(missed.std(ddof=1), abs=0.05)


@pytest.mark.parametrize("origin", [RECIPE, None])
def test_models_of_other_draws_differ_from_each_other_but_learn_the_same_problem(origin):
    result = run(replace(BLOBS, data=replace(BLOBS.data, origin=origin), model=QUICK))
    *_, models = models_of_other_draws(result)
    costs = [result.with_model(model).test.mean_cost for model in models]
    assert len(set(costs)) >= 8
    assert np.median(costs) < 1.5 * result.test.mean_cost


def test_draws_that_test_on_different_numbers_of_rows_give_their_range():
    lines = [f"{row % 7 + row % 2},g{int(row**0.6)},{'ab'[row % 2]}" for row in range(200)]
    data = dataset_from_text("\n".join(["x,customer,label", *lines])).with_features(["x"])
    grouped = replace(Experiment.start(data), split=Split("group", column="customer"))
    study = study_of("noise", grouped, repeats=4, values=(0.0,))
    sizes = [len(draw.test_rows) for draw in study.variation.draws]
    assert f"on {min(sizes)} to {max(sizes)} test rows" in study.basis


def test_a_class_share_can_be_given_as_a_percentage(capsys):
    command = f"compare --generate moons,rows_per_class=20 --models {QUICK} --repeats 2 --vary noise --values 0 --json"
    for first, second in (("A=5%", "B=95%"), ("A=0.05", "B=0.95")):
        assert main([*command.split(), "--class-share", first, "--class-share", second]) == 0
    as_percentages, as_fractions = capsys.readouterr().out.splitlines()
    assert as_percentages == as_fractions
