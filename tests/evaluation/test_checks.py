import os
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from csviz import run_experiment
from csviz.costs.sheet import Cell
from csviz.data import label_leakage, repeats
from csviz.data.splits import Split, split_rows
from csviz.evaluation.checks import data_checks
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Plan
from csviz.evaluation.diagnostics import all_notes
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.scripting.request import open_request
from tests.cli.calling import SAMPLES, facts
from tests.evaluation.evidence_files import loans, noise, written


def opened(path, **options):
    return open_request({"data": path, "model": "gmm-baseline", **options})[0].experiment


def failures(experiment):
    return {check.name: check for check in data_checks(experiment, Stages()) if check.passed is False}


def with_copied_test_rows(tmp_path):
    """Copies that no split can keep together, because the test file is given."""
    return opened(noise(tmp_path / "noise.csv"), test=noise(tmp_path / "again.csv"))


@pytest.mark.parametrize("options", [{}, {"folds": 3}, {"split": "latest"}], ids=str)
def test_copies_of_noise_are_kept_together_unasked(tmp_path, options):
    path = noise(tmp_path / "noise.csv")
    unasked = run_experiment(path, model="forest", **options)
    asked = run_experiment(path, model="forest", keep_copies_together=True, **options)
    assert unasked.summary == asked.summary
    assert any("copies were kept on one side" in note for note in unasked.notes)
    low, high = unasked.summary["test"]["interval"]
    assert low < 0.5 < high
    assert options or high - low > 0.25  # 45 different rows, and not 180
    assert all(check["passed"] for check in unasked.summary["checks"])


def test_a_date_that_differs_between_copies_does_not_hide_them(tmp_path):
    random = np.random.default_rng(0)
    a, b, c = random.normal(size=(3, 200)).round(3).repeat(3, axis=1)
    exported = np.datetime64("2024-01-01") + random.integers(365, size=600)
    label = random.integers(2, size=200).repeat(3)
    path = written(tmp_path / "a.csv", a=a, b=b, c=c, exported=exported.astype(str), label=label)
    summary = run_experiment(path, model="forest").summary
    assert summary["test"]["mean_cost"] > 0.35  # the labels are noise
    assert all(check["passed"] for check in summary["checks"])


def test_compare_keeps_copies_together_unasked(tmp_path):
    experiment = opened(noise(tmp_path / "noise.csv"))
    compared = deque(compare(experiment, Plan(("forest",), repeats=2)), 1).pop()
    assert compared.best.mean_cost > 0.35  # the labels are noise; a forest that remembers copies costs under 0.25


def test_compare_gives_no_clear_verdict_on_copies(tmp_path):
    experiment = with_copied_test_rows(tmp_path)
    verdict = deque(compare(experiment, Plan(("forest", "gmm-baseline"), repeats=1)), 1).pop().verdict
    assert "repeat a training row" in verdict and "clearly" not in verdict


@pytest.mark.parametrize("split", [Split(), Split("folds"), Split("latest"), Split("group", column="b")])
def test_every_split_can_keep_copies_together(tmp_path, split):
    data = opened(noise(tmp_path / "noise.csv")).data.with_features(["a"])
    data = replace(data, columns=(data.column("a"), replace(data.column("b"), values=np.arange(600.0) // 1)))
    for training, test in split_rows(data, replace(split, copies_together=True), 0):
        assert len(test) > 60 and not set(data.X[training, 0]) & set(data.X[test, 0])


def test_folds_keep_groups_whole_on_the_command_line_and_in_compare(tmp_path):
    path = loans(tmp_path / "a.csv", branch=lambda bad, random: np.arange(600) // 40)
    experiment = opened(path, split="group", split_column="branch", ignore=["today", "branch"])
    compared = deque(compare(experiment, Plan(("gmm-baseline",), folds=3)), 1).pop()
    assert all(len(set(trial.rows // 40)) * 40 == len(trial.rows) for trial in compared.trials["gmm-baseline"])
    said = facts("train", path, "--model=gmm-baseline", "--folds=3", "--split=group", "--split-column=branch")
    (groups,) = (check for check in said["checks"] if check["name"] == "groups")
    assert "only 15 groups of 'branch'" in groups["text"]


@pytest.mark.parametrize("noisy", [0.0, 0.3])
def test_repeats_are_normal_where_columns_have_few_values(tmp_path, noisy):
    random = np.random.default_rng(0)
    a, b, c = random.integers(5, size=(3, 500))
    label = (a + b + c + (random.random(500) < noisy)) % 2
    experiment = opened(written(tmp_path / "a.csv", a=a, b=b, c=c, label=label))
    assert not experiment.split_in_use.copies_together and not failures(experiment)


def test_a_rare_class_that_was_copied_to_fill_it_out_is_noticed(tmp_path):
    rows = np.concatenate([np.arange(500), np.arange(50).repeat(3)])
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))[:, rows]
    experiment = opened(written(tmp_path / "a.csv", a=a, b=b, c=c, label=1 * (rows < 50)))
    assert experiment.split_in_use.copies_together and not failures(experiment)


GIVEAWAYS = {
    "in words": lambda bad, random: np.where(bad, random.choice(["letter", "court"], 600), "closed"),
    "as an amount": lambda bad, random: bad * random.lognormal(size=600).round(2),
    "by being filled in": lambda bad, random: np.where(bad, random.normal(size=600).round(2).astype(str), ""),
    "with slips": lambda bad, random: 1 * (bad ^ (np.arange(600) % 150 == 0)),
    "as a ticket number": lambda bad, random: 1000 + np.argsort(np.argsort(bad + random.random(600))),
}


@pytest.mark.parametrize("way", GIVEAWAYS)
def test_a_column_that_gives_the_label_away_is_named(tmp_path, way):
    experiment = opened(loans(tmp_path / "a.csv", slip=GIVEAWAYS[way]))
    check = failures(experiment)["giveaways"]
    assert check.finding.startswith("'slip' gives") and ("ticket" in check.finding) == ("ticket" in way)
    assert not failures(check.offer.edit(experiment))


def test_a_cost_column_can_give_the_label_away_too(tmp_path):
    experiment = opened(loans(tmp_path / "a.csv", loss=GIVEAWAYS["as an amount"]))
    priced = experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(1, "loss")))
    check = failures(priced)["giveaways"]
    assert "'loss'" in check.finding and check.offer is None
    assert "loss" not in priced.features and "loss" in replace(priced, costs_are_features=True).features
    assert any("'loss': gives the label away, so not a feature" in note.text for note in all_notes(run(priced)))


def test_a_cost_column_that_tells_of_the_class_is_a_feature(tmp_path):
    random = np.random.default_rng(0)
    fraud = random.random(1500) < 0.2
    amount = random.lognormal(3 + 2 * fraud, 0.7).round(2)
    path = written(tmp_path / "a.csv", amount=amount, noise=random.normal(size=1500), y=np.where(fraud, "fraud", "ok"))
    costs = ["actual,ok,fraud", "ok,0,40", "fraud,0.1 * amount,0"]
    default = run_experiment(path, model="logistic", cost_lines=costs)
    without = run_experiment(path, model="logistic", cost_lines=costs, ignore=["amount"])
    assert default.model.features == ("amount", "noise")
    assert default.summary["test"]["mean_cost"] < 0.7 * without.summary["test"]["mean_cost"]


def test_a_cost_edit_repeats_no_check(tmp_path, monkeypatch):
    experiment, stages = with_copied_test_rows(tmp_path), Stages()
    before = all_notes(run(experiment, stages))
    for module in (label_leakage, repeats):
        monkeypatch.delattr(module, "row_keys")
    edited = experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(1.1)))
    assert before[0].is_warning and all_notes(run(edited, stages))[0] == before[0]


@pytest.mark.parametrize("name", ["iris", "wine", "loans", "screening"])
def test_the_samples_pass(name):
    assert not failures(opened(SAMPLES / f"{name}.csv"))


@pytest.mark.skipif("CSVIZ_TEST_DATA" not in os.environ, reason="needs the public data")
def test_public_data_passes():
    files = list(Path(os.environ["CSVIZ_TEST_DATA"]).glob("uci/*/*.csv"))
    assert files and not [path for path in files if failures(opened(path))]
