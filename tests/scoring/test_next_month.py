import io
import json
from dataclasses import replace

import numpy as np
import pytest

import csviz
from csviz.common.errors import InputError
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.run import run
from csviz.scoring.column_matching import _nearest
from csviz.scoring.score_file import ScoringOptions, score_file
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.model_file import load_model
from tests.cli.calling import facts, refusal, succeeds
from tests.scoring.applicants import applicants, experiment_on, written
from tests.storage.samples import members_of, rewrite


@pytest.fixture
def drift(model, tmp_path):
    def of(frame):
        path = written(frame, tmp_path / "a.csv")
        scored = score_file(model, path, io.BytesIO(), scoring=ScoringOptions(accept_drift=True))
        return {one.column: one.text for one in scored.drift}

    return of


@pytest.mark.parametrize("rows", [1, 5, 40, 400, 6000])
def test_it_is_quiet_on_rows_drawn_like_the_training_rows(drift, rows):
    assert [drift(applicants(rows, seed)) for seed in range(1, 5)] == [{}] * 4


def test_amounts_in_cents_are_named_with_their_effect(drift):
    new = applicants(400, 1).drop(columns="outcome")
    found = drift(new.assign(amount=new.amount * 100))
    assert set(found) == {"amount", "decision"}
    assert "Has its unit changed?" in found["amount"] and "'good'" in found["decision"]


@pytest.mark.parametrize(
    ("column", "change", "words"),
    [
        ("score", lambda new: new.score - 40, "is lower"),
        ("score", lambda new: 650 + (new.score - 650) * 2.5, "is below"),
        ("arrears", lambda new: new.arrears + 1, "is higher"),
        ("income", lambda new: new.income.where(new.index % 2 == 0), "is missing in 5"),
        ("home", lambda new: new.home.replace("own", "owner"), "a new category"),
        ("home", lambda new: new.home.replace("family", "rent"), "'family' in 0%"),
    ],
)
def test_a_column_that_moved_is_named_and_no_other(drift, column, change, words):
    new = applicants(600, 2).drop(columns="outcome")
    found = drift(new.assign(**{column: change(new)}))
    assert set(found) - {"decision"} == {column} and words in found[column]


def test_a_small_change_is_no_news_however_many_rows_show_it(drift):
    new = applicants(20_000, 3)
    assert drift(new.assign(score=new.score + 3)) == {}


def test_a_change_late_in_a_long_file_is_seen(drift):
    new = applicants(40_000, 3).drop(columns="outcome")
    assert "score" in drift(new.assign(score=new.score + 200 * (new.index > 28_000)))


def test_labels_that_no_longer_follow_the_columns_break_the_promise(model_file, tmp_path):
    new, out = applicants(4000, 4), tmp_path / "out.csv"
    kept = facts("predict", model_file, written(new, tmp_path / "a.csv"), "--out", out)
    assert kept["promised"]["kept"] is True and kept["drift"] == []
    always = {"bad": 600 * (new.outcome == "good"), "review": np.full(len(new), 350)}[kept["promised"]["against"]]
    assert kept["saving"] == pytest.approx(always.mean() - kept["mean_cost"])
    swapped = written(new.assign(outcome=new.outcome.map({"bad": "good", "good": "bad"})), tmp_path / "a.csv")
    broken = facts("predict", model_file, swapped, "--out", out, "--report", tmp_path / "page.html")
    assert broken["promised"]["kept"] is False
    assert [one["column"] for one in broken["drift"]][:2] == ["outcome", "cost"]
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "outside what was promised" in page and "predicted \\ actual" in page


def test_the_file_holds_the_test_cost_and_no_training_row(tmp_path):
    frame, path = applicants(300, 5), tmp_path / "m.csvizmodel"
    trained = csviz.run_experiment(written(frame, tmp_path / "a.csv"), model="gmm-baseline")
    csviz.save_model(trained.model, path)
    memory = json.loads(members_of(path)["content.json"])["table"]["memory"]
    assert memory["promise"]["cost"]["value"] == pytest.approx(trained.summary["test"]["mean_cost"])
    amounts = next(column for column in memory["columns"] if column["name"] == "amount")
    assert len(amounts["cuts"]) == 19 and len({*amounts["cuts"], *amounts["middle"]} & set(frame.amount)) == 0
    rewrite(path, lambda content: content["table"]["memory"]["columns"].pop())
    with pytest.raises(InputError, match="damaged"):
        load_model(path)


def test_class_shares_in_use_are_what_is_expected(tmp_path):
    model = with_training_summary(run(replace(experiment_on(applicants(3000, 0)), class_shares=(0.7, 0.3))))
    new = applicants(8000, 1)
    mostly_bad = new.groupby("outcome").head(1400).groupby("outcome", group_keys=False)[list(new)]
    mostly_bad = mostly_bad.apply(lambda rows: rows.head(1400 if rows.name == "bad" else 600))
    assert score_file(model, written(mostly_bad, tmp_path / "a.csv"), io.BytesIO()).drift == ()
    assert "outcome" in [one.column for one in score_file(model, written(new, tmp_path / "a.csv"), io.BytesIO()).drift]


def test_a_missing_column_suggests_the_nearest_name_and_can_be_mapped(model_file, tmp_path):
    new, out = applicants(50, 1), tmp_path / "out.csv"
    expected = facts("predict", model_file, written(new, tmp_path / "a.csv"), "--out", out)
    path = written(new.rename(columns={"amount": "loan amount", "home": "x=y", "outcome": "end"}), tmp_path / "a.csv")
    said = refusal("predict", model_file, path)
    assert "Is 'amount' now called 'loan amount'?" in said and '--map "amount=loan amount"' in said
    assert _nearest(["credit_amount"], ["id", "Amount of credit"]) == {"credit_amount": "Amount of credit"}
    assert "'home' now" not in said
    maps = ["--map", "amount=loan amount", "--map", "home=x=y", "--map", "outcome=6"]
    assert facts("predict", model_file, path, "--out", out, *maps) == expected
    assert "no column 'sum' to map" in refusal("predict", model_file, path, "--map", "sum=end")
    assert "NAME=COLUMN" in refusal("predict", model_file, path, "--map", "amount")


@pytest.mark.parametrize("steps", [["bad>default"], ["bad>x", "x>y"], ["bad>x", "good>bad", "x>good"]], ids=str)
def test_a_renamed_class_is_known_by_its_old_name(tmp_path, steps):
    experiment, path = experiment_on(applicants(300, 0)), written(applicants(200, 1), tmp_path / "a.csv")
    expected = score_file(with_training_summary(run(experiment)), path, io.BytesIO()).confusion
    for step in steps:
        experiment = experiment.renamed(*step.split(">"))
    save_experiment(Document(experiment), tmp_path / "e.csviz")
    assert facts("predict", tmp_path / "e.csviz", path, "--out", tmp_path / "o.csv")["confusion"] == expected.tolist()


def test_labels_that_match_no_class_give_decisions_a_note_and_no_cost(model_file, tmp_path):
    new = applicants(30, 1)
    path = written(new.assign(outcome=(new.outcome == "bad") * 1), tmp_path / "a.csv")
    said = succeeds("predict", model_file, path, "--out", tmp_path / "out.csv", "--json")
    found = json.loads(said.out)
    assert (sum(found["decisions"].values()), found["mean_cost"], found["confusion"]) == (30, None, None)
    assert "No label in the file" in said.err and "no cost" in said.err


def test_an_experiment_file_exports_as_its_model_does(tmp_path):
    source = written(applicants(200, 0), tmp_path / "rows.py")  # a name that an export could take
    outputs = ["--out", tmp_path / "m", "--save-experiment", tmp_path / "e"]
    succeeds("train", source, "--model", "gmm-baseline", *outputs)
    for name in "me":
        succeeds("export", tmp_path / name, "--out", tmp_path / "rule.py")
        (tmp_path / "rule.py").rename(tmp_path / f"{name}.py")
    assert (tmp_path / "m.py").read_text() == (tmp_path / "e.py").read_text()
    assert succeeds("predict", tmp_path / "m", source).out == succeeds("predict", tmp_path / "e", source).out
    assert "also an input" in refusal("export", tmp_path / "e", "--out", source)
