"""An experiment file stores its fits: reopening trains nothing, and gives what training gave."""

from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np
import pandas as pd
import pytest

import csviz
from csviz.experiment.run import run
from csviz.models.blend.folds import Folds
from csviz.models.catalog import MODELS
from csviz.models.fitted import ModelSpec
from csviz.storage.container import read_container, write_container
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from csviz.storage.migrations import EXPERIMENT_MIGRATIONS
from tests.cli.calling import facts, succeeds

COSTS = ["--cost-line", "predicted \\ actual,bad,good", "--cost-line", "bad,0,1", "--cost-line"]
PLAIN = [*COSTS, "good,4,0"]
LIMIT = ["--limit", "actual=bad,at-most=15%"]
CASES = {name: [*PLAIN, "--model", name] for name in MODELS} | {
    "folds": [*PLAIN, "--model", "logistic", "--folds", 3],
    "limit": [*PLAIN, "--model", "logistic", *LIMIT],
    "range": [*COSTS, "good,2..9,0", "--model", "gmm-baseline"],
    "range with fits at its ends": [*COSTS, "good,2..9,0", "--model", "adversarial", "--set", "features=linear"],
    "costs by row": [*COSTS, "good,amount,0", "--model", "logistic"],
    "chosen settings": [*PLAIN, "--tune-features", "--set", "alpha=0.01"],
}


@contextmanager
def no_training():
    with mock.patch.object(ModelSpec, "fit", side_effect=AssertionError("a model was trained")):
        yield


@contextmanager
def no_blend_fitted():
    with mock.patch.object(Folds, "of", side_effect=AssertionError("the blend was fitted")):
        yield


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    random = np.random.default_rng(0)
    risk = random.normal(size=240)
    branch = random.integers(20, size=240)
    is_bad = risk + branch % 2 + random.normal(size=240) > 0.5
    table = {
        "risk": risk.round(3),
        "amount": random.uniform(1, 9, 240).round(2),
        "branch": [f"b{number}" for number in branch],
        "outcome": np.where(is_bad, "bad", "good"),
    }
    path = tmp_path_factory.mktemp("fits") / "data.csv"
    pd.DataFrame(table).to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def saved_blend(data):
    path = data.with_name("blend.csviz")
    succeeds("train", data, *PLAIN, "--save-experiment", path)
    return path


@pytest.mark.parametrize("case", CASES)
def test_reopening_trains_nothing_and_says_what_training_said(data, tmp_path, case):
    first = succeeds("train", data, *CASES[case], "--save-experiment", tmp_path / "saved")
    with no_training():
        again = succeeds("run", tmp_path / "saved")
    assert again.out == first.out
    assert "cannot be used" not in again.err


def test_every_command_and_python_use_the_stored_fit(data, saved_blend, tmp_path):
    trained = facts("train", data, *PLAIN, "--out", tmp_path / "trained")
    with no_training():
        assert facts("run", saved_blend, "--out", tmp_path / "reopened") == trained
        assert csviz.run_experiment(saved_blend).summary == trained
        assert succeeds("predict", saved_blend, data).out == succeeds("predict", tmp_path / "trained", data).out
        succeeds("export", saved_blend, "--out", tmp_path / "rule.py")
        succeeds("explain", saved_blend)
        succeeds("plot", saved_blend, "--view", "confusion", "--out", tmp_path / "plot.svg")
        succeeds("report", saved_blend, "--out", tmp_path / "report.html")
    assert (tmp_path / "reopened").read_bytes() == (tmp_path / "trained").read_bytes()


@pytest.mark.parametrize("edit", [[*COSTS, "good,9,0"], LIMIT, [*COSTS, "good,2..9,0"], ["--model", "adversarial"]])
def test_other_costs_or_limits_reuse_the_stored_blend(data, saved_blend, edit):
    with no_blend_fitted():
        edited = facts("train", saved_blend, *edit)
    costs = [] if "--cost-line" in edit else PLAIN
    assert edited == facts("train", data, *costs, *edit)


@pytest.mark.parametrize("edit", [["--seed", 3], ["--test-fraction", 0.5]])
def test_an_option_that_changes_the_rows_drops_the_stored_fit(data, saved_blend, edit):
    assert facts("train", saved_blend, *edit) == facts("train", data, *PLAIN, *edit)


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
def test_kept_results_and_the_history_of_training_are_stored(saved_blend, tmp_path, model):
    blend = load_experiment(saved_blend)
    stepped = blend.experiment.with_model(model)
    result = run(stepped, blend.stages())
    document = Document(stepped, pins=(blend.experiment,))
    save_experiment(document.with_fits(result.stages, [result]), tmp_path / "saved")

    reopened = load_experiment(tmp_path / "saved")
    with no_training():
        again = run(reopened.experiment, reopened.stages())
        run(reopened.pins[0], again.stages)
    assert len(result.history) > 1
    assert [step.objective for step in again.history] == [step.objective for step in result.history]
    assert np.array_equal(again.at_step(1).test.preference, result.at_step(1).test.preference)


def leak_a_test_row(content):
    main = content["fits"][0]["main"]
    main["train_rows"] = np.append(main["train_rows"][1:], main["test_rows"][0])


DAMAGE = {
    "a test row is a training row": leak_a_test_row,
    "rows beyond the data": lambda content: content["fits"][0]["main"].update(test_rows=np.array([10**6])),
    "a rule without its parts": lambda content: content["fits"][0]["main"]["model"].update(state={}),
    "too few probabilities": lambda content: content["fits"][0]["main"]["blend"].update(held_out=np.ones((3, 2))),
    "other labels": lambda content: content["datasets"][0].update(y=content["datasets"][0]["y"][::-1]),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_fit_that_fails_its_checks_is_dropped_and_the_experiment_still_opens(saved_blend, tmp_path, damage):
    content = read_container(saved_blend, "experiment", EXPERIMENT_MIGRATIONS, dict)
    DAMAGE[damage](content)
    write_container(tmp_path / "damaged", "experiment", EXPERIMENT_MIGRATIONS, content)
    document = load_experiment(tmp_path / "damaged")
    assert document.fits == ()
    assert "trained again" in document.notes[0]


def test_a_fit_that_cannot_be_stored_does_not_stop_a_save(saved_blend, tmp_path):
    document = load_experiment(saved_blend)
    save_experiment(replace(document, fits=(replace(document.fits[0], seconds=np.inf),)), tmp_path / "saved")
    assert load_experiment(tmp_path / "saved").experiment == document.experiment
