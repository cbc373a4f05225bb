import csv
import io
import runpy
import shutil

import numpy as np
import pandas as pd
import pytest

from csviz import AdversarialClassifier, load_model, run_experiment, save_model
from csviz.cli import train
from csviz.storage.model_preview import preview
from tests.cli.calling import SAMPLES, facts, refusal, succeeds
from tests.storage.samples import shop, write_csv

SCREENING = (SAMPLES / "screening.csv", "--costs", SAMPLES / "screening_costs.csv")
QUICK = ("--model", "gmm-baseline", "--set", "n_components=1")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_csv(shop(), tmp_path / "shop.csv")


def test_inspect():
    assert facts("inspect", "shop.csv", "--ignore", "2") == {
        "rows": 120,
        "label": "outcome",
        "features": ["age", "plan"],
        "categorical": ["plan"],
        "ignored": ["spend"],
        "class_counts": {"stay": 40, "leave": 40, "lapse": 40},
        "missing_cells": 8 + 6,
    }
    assert "guessed to be 'outcome'" in succeeds("inspect", "shop.csv").err


def test_features_go_by_their_position_in_the_file():
    assert facts("inspect", "shop.csv", "--label", "3", "--feature", "4", "--feature", "age")["features"] == [
        "outcome",
        "age",
    ]


def test_train_prices_its_confusion_with_the_cost_file():
    said = facts("train", *SCREENING)
    by_actual = pd.read_csv(SAMPLES / "screening_costs.csv", index_col=0)
    assert said["costs"] == by_actual.T.loc[said["actions"], said["classes"]].to_numpy().tolist()
    for part in (said["train"], said["test"]):
        assert part["mean_cost"] == pytest.approx(np.vdot(part["confusion"], said["costs"]) / part["rows"])
    low, high = said["test"]["interval"]
    assert low < said["test"]["mean_cost"] < high
    assert said["test"]["rows"] == round(0.3 * (said["test"]["rows"] + said["train"]["rows"]))
    assert said == run_experiment(SCREENING[0], costs=SCREENING[2]).summary


def test_the_ways_to_choose_test_rows():
    def rows(*words):
        said = facts("train", "shop.csv", *QUICK, *words)
        return said["train"]["rows"], said["test"] and said["test"]["rows"]

    shutil.copy("shop.csv", "more.csv")
    assert rows("--test-fraction", "0") == (120, None)
    assert rows("--folds", "3") == rows("--test", "more.csv") == (120, 120)
    assert rows("--split", "latest", "--test-fraction", "0.1") == (108, 12)


def test_costs_by_row_are_given_as_their_mean():
    lines = ["predicted,lapse,leave,stay", "lapse,0,1,2*spend", "leave,1,0,1", "stay,1,1,0"]
    said = facts("train", "shop.csv", *QUICK, "--test-fraction", "0", *(f"--cost-line={line}" for line in lines))
    assert said["costs"][0][2] == pytest.approx(2 * shop().column("spend").values.mean())


def test_text_names_both_axes_and_the_baselines():
    out = succeeds("train", *SCREENING, "--unit", "EUR").out
    assert out.count("predicted \\ actual") == 2
    assert all(words in out for words in ("95% low", "Total (EUR)", "Best single answer", "Cost-blind", "test rows"))
    assert succeeds("train", *SCREENING, "--table", "confusion", "--format", "latex").out.startswith("\\begin{tabular}")


def test_a_fit_that_stops_short_says_so_once():
    words = ("train", "--generate", "moons,rows_per_class=10", "--set", "solver=subgradient", "--set", "tol=1e-12")
    said = succeeds(*words, "--json")
    assert '"converged": false' in said.out and said.err.count("stopped short") == 1


def test_run_gives_trains_numbers_without_the_data_file():
    trained = facts("train", "shop.csv", *QUICK, "--seed", "4", "--folds", "2", "--save-experiment", "saved")
    shutil.move("shop.csv", "gone.csv")
    assert facts("run", "saved") == trained
    assert facts("train", "saved", "--seed", "5") == facts("train", "gone.csv", *QUICK, "--seed", "5", "--folds", "2")


def test_predict_and_export_decide_as_training_did():
    trained = facts("train", "shop.csv", *QUICK, "--test-fraction", "0", "--out", "model")
    scored = facts("predict", "model", "shop.csv", "--out", "scored.csv")
    assert (scored["confusion"], scored["rows"]) == (trained["train"]["confusion"], 120)
    assert scored["mean_cost"] == pytest.approx(trained["train"]["mean_cost"])
    printed = succeeds("predict", "model", "shop.csv")
    header, *rows = csv.reader(io.StringIO(printed.out))
    assert header[:5] == ["age", "spend", "plan", "outcome", "decision"] and "predicted \\ actual" in printed.err
    succeeds("export", "model", "--out", "rule.py")
    frame, decisions = pd.read_csv("shop.csv"), [row[4] for row in rows]
    assert (
        runpy.run_path("rule.py")["predict"](frame).tolist() == decisions == load_model("model").predict(frame).tolist()
    )


def test_predict_with_a_model_saved_from_python():
    frame = pd.read_csv(SAMPLES / "iris.csv")
    X = frame.iloc[:, [3, 0]]
    model = AdversarialClassifier().fit(X, pd.factorize(frame["species"])[0] * 5)
    save_model(model, "model")
    succeeds("predict", "model", SAMPLES / "iris.csv", "--out", "scored.csv")
    assert pd.read_csv("scored.csv")["decision"].tolist() == model.predict(X).tolist()


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("train", "either a data file or --generate"),
        ("train absent.csv", "absent.csv"),
        ("train shop.csv --frobnicate", "unrecognized arguments"),
        ("train shop.csv --model nope", "no model 'nope'"),
        ("train shop.csv --set nope=1", "no setting 'nope'"),
        ("train shop.csv --set cost=1", "not a setting"),
        ("train shop.csv --set alpha", "NAME=VALUE"),
        ("train shop.csv --set alpha=nan", "finite"),
        ("train shop.csv --set alpha=-1", "alpha must be"),
        ("train shop.csv --set alpha=much", "alpha must be"),
        ("train shop.csv --set features=cubic", "features must be"),
        ("train shop.csv --set features=1", "features must be"),
        ("train shop.csv --set tol=none", "tol must be"),
        ("train shop.csv --model gmm --set n_components=0", "n_components"),
        ("train shop.csv --seed -1", "seed"),
        ("train shop.csv --test-fraction 1", "test fraction"),
        ("train shop.csv --test-fraction nan", "test fraction"),
        ("train shop.csv --folds 1", "folds"),
        ("train shop.csv --folds 3 --test-fraction 0", "different ways"),
        ("train shop.csv --split group", "names the groups"),
        ("train shop.csv --split-column age", "needs --split"),
        ("train shop.csv --feature outcome", "is the label"),
        ("train shop.csv --class-share stay=1", "every class"),
        ("train shop.csv --class-share went=1", "no class 'went'"),
        ("train shop.csv --cost-rows actual", "--costs"),
        ("train shop.csv --cost-line 0,1,2 --cost-line 1,0,1 --cost-line 1,1,0", "--cost-rows"),
        ("train shop.csv --json --format csv", "--json"),
        ("train --generate moons,size=3", "no setting 'size'"),
        ("train --generate moons,classes=2.5", "classes"),
        ("train --generate stars", "no generator"),
        ("train --generate moons --label x1", "no meaning"),
        ("run shop.csv", "not an experiment file"),
        ("predict shop.csv shop.csv", "not a model file"),
        ("predict model shop.csv --json", "--out"),
        ("export absent --out a.py", "no file absent"),
    ],
)
def test_bad_input_gets_one_message(words, reason):
    assert reason in refusal(*words.split())


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("train shop.csv --out ./shop.csv", "also an input"),
        ("train shop.csv --costs other --save-experiment other", "also an input"),
        ("train shop.csv --test other --out other", "also an input"),
        ("train shop.csv --out new --save-experiment new", "two outputs"),
        ("train shop.csv --out nowhere/model", "no folder"),
        ("train shop.csv --out .", "folder"),
        ("predict other shop.csv --out other", "also an input"),
        ("predict other shop.csv --out shop.csv", "also an input"),
        ("export other --out other", "also an input"),
        ("report shop.csv --out shop.csv", "also an input"),
        ("plot shop.csv --out figure.bmp", ".png"),
        ("plot shop.csv --out figure.png --view nope", "nope"),
    ],
)
def test_outputs_are_checked_before_slow_work(words, reason, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "run", lambda experiment: pytest.fail("it trained"))
    (tmp_path / "other").write_text("precious")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert reason in refusal(*words.split())
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


HARD = {
    "one row a class": ("1,2,a 2,1,b 3,5,c", ()),
    "identical rows": ("1,1,a 1,1,b " * 4, ()),
    "huge and tiny features": ("1e12,1e-12,a 2e12,3e-12,b 1.1e12,2e-12,a 3e12,4e-12,b " * 2, ()),
    "equal costs": ("1,2,a 2,1,b 3,5,a 4,4,b", ("predicted,a,b", "a,7,7", "b,7,7")),
    "far-apart costs": ("1,2,a 2,1,b 3,5,a 4,4,b", ("predicted,a,b", "a,0,1e-9", "b,1e9,0")),
    "a class without rows": ("1,2,a 2,1,b 3,5,a 4,4,b", ("predicted,a,b,c", "a,0,1,2", "b,1,0,2", "c,1,1,-1")),
}


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
@pytest.mark.parametrize("case", HARD)
def test_hard_numbers_survive_every_file(case, model, tmp_path):
    rows, lines = HARD[case]
    (tmp_path / "a.csv").write_text("\n".join(["u,v,y", *rows.split()]))
    words = ["a.csv", "--label=y", "--numeric=u", "--numeric=v", *(f"--cost-line={line}" for line in lines)]
    succeeds("train", *words, "--model", model, "--test-fraction=0", "--out=model", "--save-experiment=saved")
    trained = facts("run", "saved")["train"]
    assert facts("predict", "model", "a.csv", "--out=b.csv")["confusion"] == trained["confusion"]
    succeeds("export", "model", "--out=rule.py")
    scored = pd.read_csv("b.csv")
    assert runpy.run_path("rule.py")["predict"](scored).tolist() == scored["decision"].tolist()
    loaded = load_model("model")
    empty_columns = ["problem"] if loaded.is_calibrated else ["problem", "saving"]
    assert scored[empty_columns].isna().all(axis=None) and scored.drop(columns=empty_columns).notna().all(axis=None)
    assert np.isfinite(preview(loaded).train.preference).all()


def test_german_credit_costs_less_than_refusing_everyone(public_data):
    data, costs = (public_data / "costs" / name for name in ("german_credit.csv", "german_credit_costs.csv"))
    test = facts("train", data, "--costs", costs, "--folds", "5")["test"]
    assert test["rows"] == 1000 and 0.5 < test["mean_cost"] < 0.6
