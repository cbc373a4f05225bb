import os
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from csviz import run_experiment
from csviz.analysis import checks
from csviz.analysis.checks import data_checks
from csviz.analysis.compare import compare
from csviz.analysis.comparison import Plan
from csviz.analysis.notes import all_notes
from csviz.costs.sheet import Cell
from csviz.data.splits import Split, split_rows
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.scripting.request import open_request
from tests.analysis.evidence_files import loans, noise, written
from tests.cli.calling import SAMPLES, facts


def opened(path, **options):
    return open_request({"data": path, "model": "gmm-baseline", **options})[0].experiment


def failures(experiment):
    return {check.name: check for check in data_checks(experiment, Stages()) if check.passed is False}


def test_copies_of_noise_are_noticed_and_the_flag_undoes_the_flattery(tmp_path):
    path = noise(tmp_path / "noise.csv")
    flattered, honest = (run_experiment(path, model="forest", keep_copies_together=on) for on in (False, True))
    assert flattered.summary["test"]["mean_cost"] < 0.25
    assert any("repeat a training row" in note and "--keep-copies-together" in note for note in flattered.notes)
    low, high = honest.summary["test"]["interval"]
    assert low < 0.5 < high and high - low > 0.25  # 45 different rows, and not 180
    assert all(check["passed"] for check in honest.summary["checks"])


def test_compare_gives_no_clear_verdict_on_copies(tmp_path):
    experiment = opened(noise(tmp_path / "noise.csv"))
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
    assert not failures(opened(written(tmp_path / "a.csv", a=a, b=b, c=c, label=label)))


def test_a_rare_class_that_was_copied_to_fill_it_out_is_noticed(tmp_path):
    rows = np.concatenate([np.arange(500), np.arange(50).repeat(3)])
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))[:, rows]
    assert list(failures(opened(written(tmp_path / "a.csv", a=a, b=b, c=c, label=1 * (rows < 50))))) == ["repeats"]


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
    check = failures(experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(1, "loss"))))["giveaways"]
    assert "'loss'" in check.finding and check.offer is None


def test_a_cost_edit_repeats_no_check(tmp_path, monkeypatch):
    experiment, stages = opened(noise(tmp_path / "a.csv")), Stages()
    before = all_notes(run(experiment, stages))
    for name in ("find_repeats", "find_giveaways"):
        monkeypatch.delattr(checks, name)
    edited = experiment.with_costs(experiment.costs.with_cell(0, 1, Cell(1.1)))
    assert before[0].is_warning and all_notes(run(edited, stages))[0] == before[0]


@pytest.mark.parametrize("name", ["iris", "wine", "loans", "screening"])
def test_the_samples_pass(name):
    assert not failures(opened(SAMPLES / f"{name}.csv"))


@pytest.mark.skipif("CSVIZ_TEST_DATA" not in os.environ, reason="needs the public data")
def test_public_data_passes():
    files = list(Path(os.environ["CSVIZ_TEST_DATA"]).glob("uci/*/*.csv"))
    assert files and not [path for path in files if failures(opened(path))]
