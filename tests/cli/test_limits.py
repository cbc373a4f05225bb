"""Limits from the command line to every form in which a rule leaves."""

import csv
import html
import re
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, norm

from csviz import Limit, load_model, run_experiment
from csviz.data.splits import Split
from csviz.evaluation.compare_models import compare
from csviz.evaluation.comparison_results import Plan
from csviz.evaluation.diagnostics import notes_on
from csviz.experiment.run import run
from csviz.export.commands import as_command
from csviz.scripting.request import open_request
from csviz.scripting.run_experiment import summary
from csviz.storage.experiment_file import Document, save_experiment
from csviz.storage.migrations import EXPERIMENT_MIGRATIONS
from tests.cli.calling import succeeds
from tests.storage.samples import HOSTILE, raw_columns, rich_experiment, shop, write_csv

MOONS = {"generate": "moons,rows_per_class=400,overlap=0.8", "model": "gmm-baseline"}


def test_the_summary_prices_the_limit_and_judges_by_ones_own_costs():
    found = run_experiment(**MOONS, limits="actual=A,at-most=3%").summary
    (limit,), confusion = found["limits"], np.array(found["test"]["confusion"])
    assert found["costs"] == [[0, 1], [1, 0]] and found["implied_costs"] == [[0, 1], [1 + limit["price"], 0]]
    assert limit["price"] > 0 and limit["share"] == pytest.approx(confusion[1, 0] / 120)
    assert limit["interval"] == pytest.approx(binomtest(confusion[1, 0], 120).proportion_ci())
    assert found["test"]["mean_cost"] == pytest.approx((confusion[0, 1] + confusion[1, 0]) / 240)


def test_test_rows_have_no_say_in_the_prices():
    experiment = rich_experiment("gmm-baseline", shop(400)).with_limits([Limit(0.1, actual="leave")])
    result, data = run(experiment), experiment.data
    ages = data.columns[0].values.copy()
    ages[result.test.rows] += 30
    moved = run(
        replace(experiment, data=replace(data, columns=(replace(data.columns[0], values=ages), *data.columns[1:])))
    )
    assert moved.test.mean_cost != result.test.mean_cost and moved.model.finding == result.model.finding


def test_a_workload_is_at_the_class_shares_in_use_and_holds_across_folds():
    experiment = replace(rich_experiment("gmm-baseline", shop(900)), class_shares=(8, 1, 1), split=Split().in_folds(3))
    limited = replace(experiment, confidence=None).with_limits([Limit(0.5, predicted="stay")])
    assert run(experiment).test.workload[0] > 0.6 and run(limited).test.workload[0] == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("model", ["adversarial", "gmm-baseline"])
@pytest.mark.parametrize("by_row", [False, True])
def test_a_limited_rule_leaves_with_the_same_decisions(model, by_row, tmp_path):
    free = rich_experiment(model, shop(240))
    free = free if by_row else free.with_costs(free.costs.with_cell(0, 1, free.costs.cells[0][2]))
    experiment, columns = (
        free.with_limits([Limit(0.05, predicted="ask"), Limit(0.3, actual="leave")]),
        raw_columns(shop()),
    )
    decisions = run(experiment).model.predict(columns).tolist()
    assert decisions != run(free).model.predict(columns).tolist()
    save_experiment(Document(experiment), tmp_path / "saved")
    succeeds("run", tmp_path / "saved", "--out", tmp_path / "model")
    succeeds("predict", tmp_path / "model", write_csv(shop(), tmp_path / "new.csv"), "--out", tmp_path / "scored.csv")
    succeeds("export", tmp_path / "model", "--out", tmp_path / "rule.py")
    with (tmp_path / "scored.csv").open(encoding="utf-8") as rows:
        assert [row["decision"] for row in csv.DictReader(rows)] == decisions
    assert load_model(tmp_path / "model").predict(columns).tolist() == decisions
    assert runpy.run_path(str(tmp_path / "rule.py"))["predict"](columns).tolist() == decisions


def test_a_limit_follows_its_names_into_the_report(tmp_path):
    limits = [Limit(0.1, actual="leave"), Limit(0.5, predicted="ask")]
    experiment = (
        replace(rich_experiment("gmm-baseline"), confidence=None).with_limits(limits).renamed("leave", HOSTILE[1])
    )
    experiment = experiment.with_costs(experiment.costs.without_action("ask"))
    assert experiment.limits == (Limit(0.1, actual=HOSTILE[1]),)
    save_experiment(Document(experiment), tmp_path / "saved")
    succeeds("report", tmp_path / "saved", "--out", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "At most 10% of &lt;b&gt;bold" in page and "<script>" not in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"limits": "actual=A"}, "expected predicted=ACTION"),
        ({"limits": "actual=A,at-most=5"}, "'5' is not a share"),
        ({"limits": "actual=Z,at-most=5%"}, "names the class 'Z'"),
        ({"confidence": 0.95}, "--confidence is for limits"),
        ({"limits": ["actual=A,at-most=2%", "actual=B,at-most=2%"]}, "clash.*The nearest it can keep"),
    ],
)
def test_slips_and_clashes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        run_experiment(**MOONS, **options)


def test_limits_hold_with_95_percent_confidence_unless_average_is_asked_for():
    options = MOONS | {"limits": "actual=A,at-most=3%"}
    sure, average, spelt = (
        run_experiment(**options, **more).summary for more in ({}, {"confidence": None}, {"confidence": "average"})
    )
    assert (sure["confidence"], average["confidence"], spelt["confidence"]) == (0.95, None, None)
    missed = round(sure["limits"][0]["held_out_share"] * 280)
    assert binomtest(missed, 280, 0.03, "less").pvalue <= 0.05
    assert average["limits"][0]["price"] < sure["limits"][0]["price"]
    with pytest.raises(ValueError, match=r"can be promised is 1\.1%.*--confidence average"):
        run_experiment(**MOONS, limits="actual=A,at-most=1%")


def test_a_limit_on_average_survives_a_file_and_a_command(tmp_path):
    experiment = open_request(MOONS | {"limits": "actual=A,at-most=3%", "confidence": "average"})[0].experiment
    save_experiment(Document(experiment), tmp_path / "saved")
    assert run_experiment(tmp_path / "saved").summary["confidence"] is None
    assert "--confidence average" in as_command(run(experiment))


@pytest.mark.parametrize(
    ("saved", "expected"),
    [({"limits": [{}], "confidence": None}, None), ({"limits": [], "confidence": None}, 0.95), ({}, 0.95)],
)
def test_an_older_experiment_keeps_its_confidence_only_if_it_has_limits(saved, expected):
    migrated = EXPERIMENT_MIGRATIONS[1]({"experiment": saved, "pins": [saved]})
    assert migrated["experiment"]["confidence"] == migrated["pins"][0]["confidence"] == expected


REFERRALS = MOONS | {"cost_lines": ["predicted,A,B", "A,0,2", "B,1,0", "refer,0.05,0.05"]}


def said_about(tmp_path, limits):
    """Return the text and the report for `REFERRALS`, where referring everybody is cheapest, under these limits."""
    save_experiment(Document(open_request(REFERRALS | {"limits": limits})[0].experiment), tmp_path / "saved")
    succeeds("report", tmp_path / "saved", "--out", tmp_path / "report.html")
    return succeeds("run", tmp_path / "saved").out, (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_baseline_that_breaks_a_limit_is_marked_and_never_quoted(tmp_path):
    limits = ["predicted=refer,at-most=15%", "actual=A,at-most=10%"]
    text, page = said_about(tmp_path, limits)
    for said in (text, html.unescape(page)):
        assert "Always refer (breaks a limit)" in said and "Always B (breaks a limit)" in said
        assert re.findall(r"always choosing '(\w+)'", said) == ["A"]
    answers = run_experiment(**REFERRALS, limits=limits).summary["single_answers"]
    assert [one["breaks_limits"] for one in answers] == [
        [],
        ["at most 10% of A missed"],
        ["at most 15% of rows given refer"],
    ]


def test_no_saving_is_claimed_where_no_single_answer_is_allowed(tmp_path):
    limits = ["predicted=refer,at-most=15%", "actual=A,at-most=30%", "actual=B,at-most=30%"]
    for said in said_about(tmp_path, limits):
        assert "No single answer for everybody keeps the limits" in said and "always choosing" not in said


def test_a_limit_that_the_test_rows_break_is_not_called_kept_and_cannot_win_a_comparison(tmp_path):
    random = np.random.default_rng(0)
    for name, shift in (("train.csv", 3.0), ("test.csv", 0.5)):
        sick = np.arange(400) % 2
        pd.DataFrame({"x": random.normal(size=400) + shift * sick, "y": sick}).to_csv(tmp_path / name, index=False)
    options = {"test": tmp_path / "test.csv", "model": "logistic", "limits": "actual=1,at-most=10%"}
    result = run(open_request({"data": tmp_path / "train.csv", **options})[0].experiment)
    assert summary(result)["limits"][0]["kept"] is False
    said = " ".join(result.limit_summary.paragraphs())
    assert "is broken" in said and "is kept" not in said
    assert any("is broken" in note for note in notes_on(result))
    *_, comparison = compare(result.experiment, Plan(("logistic", "gmm-baseline")))
    assert "no model keeps the limits" in comparison.verdict
    assert all("(breaks a limit)" in row[0] for row in comparison.table()[1:])


def test_a_table_of_counts_keeps_a_limit_as_the_same_table_row_by_row(tmp_path):
    bands = np.arange(1, 21)
    bad = np.round(150 / (1 + np.exp(4 - bands / 4))).astype(int)
    counts = pd.DataFrame({"band": [*bands, *bands], "y": ["bad"] * 20 + ["good"] * 20, "n": [*bad, *(150 - bad)]})
    counts.to_csv(tmp_path / "counts.csv", index=False)
    counts.loc[counts.index.repeat(counts.n), ["band", "y"]].to_csv(tmp_path / "rows.csv", index=False)
    options = {"label": "y", "scores": {"bad": "band"}, "limits": "actual=bad,at-most=10%", "test_fraction": 0}
    weighted = run_experiment(tmp_path / "counts.csv", weight="n", **options).summary
    written_out = run_experiment(tmp_path / "rows.csv", **options).summary
    assert weighted["limits"][0]["price"] > 0 and weighted["rule"] == written_out["rule"]
    for key in ("price", "held_out_share", "added_cost"):
        assert weighted["limits"][0][key] == pytest.approx(written_out["limits"][0][key])


def test_sampling_weights_count_in_a_workload_but_add_no_confidence(tmp_path):
    random = np.random.default_rng(0)
    is_bad = np.arange(2000) % 2 == 0
    score = random.normal(size=2000) + 3 * is_bad
    sample = pd.DataFrame({"score": score, "y": np.where(is_bad, "bad", "good"), "w": np.where(is_bad, 1, 9.0)})
    sample.to_csv(tmp_path / "sample.csv", index=False)
    options = {"label": "y", "scores": {"bad": "score"}, "weight": "w"}
    rule = run_experiment(tmp_path / "sample.csv", limits="predicted=bad,at-most=5%", **options).summary["rule"]
    cut_off = float(re.search(r"above (\S+),", rule)[1])
    assert 0.03 < 0.9 * norm.sf(cut_off) + 0.1 * norm.sf(cut_off - 3) <= 0.05
    with pytest.raises(ValueError, match="too few rows"):  # 700 rows of good, which stand for 6,300
        run_experiment(tmp_path / "sample.csv", limits="actual=good,at-most=0.2%", **options)


def test_with_sampling_weights_a_limit_is_priced_by_the_case(tmp_path):
    random = np.random.default_rng(0)
    sick = np.arange(600) % 2
    table = pd.DataFrame({"x": random.normal(size=600) + sick, "w": random.uniform(0.5, 6, 600), "y": sick})
    table.to_csv(tmp_path / "survey.csv", index=False)
    options = {"weight": "w", "model": "gmm-baseline", "limits": "actual=1,at-most=4%"}
    result = run(open_request({"data": tmp_path / "survey.csv", **options})[0].experiment)
    paragraph = result.limit_summary.paragraphs()[0]
    assert "a case to the cost of" in paragraph and "Test rows: " in paragraph
