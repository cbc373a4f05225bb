"""What a count is expected to earn, against sums over the scored rows and against a linear program."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

from csviz.scoring.writers import CsvWriter, Layout, WholeNumbers
from tests.cli.calling import facts, succeeds
from tests.scoring.campaign import gain_of_calling, trained


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    trained(folder, "m")
    return folder


def scored_with(folder, *options, model="m", rows="list.csv"):
    out = folder / "out.parquet"
    found = facts("predict", folder / f"{model}.csvizmodel", folder / rows, "--out", out, *options)
    return found, pd.read_parquet(out)


def test_a_list_with_room_for_500_calls(folder):
    found, scored = scored_with(folder, "--at-most", "call=500")
    gains = gain_of_calling(scored)
    best_first = gains.sort_values(ascending=False)
    assert scored["rank"][best_first.index].tolist() == list(range(1, 2001))
    assert ((scored.decision == "call") == (scored["rank"] <= 500)).all()
    assert scored["expected profit: call"].to_numpy() == pytest.approx(gains)

    [plan] = found["capacity"]
    assert (plan["action"], plan["at_most"], plan["rows"]) == ("call", 500, 500)
    assert plan["expected_saving"] == pytest.approx(best_first[:500].sum())
    assert plan["next_100"] == pytest.approx(best_first[500:600].sum()) and plan["next_100"] > 0
    counts, savings = np.array(plan["curve"]).T
    assert counts[0] == 0 and counts[-1] >= 1000
    assert savings == pytest.approx([best_first.clip(lower=0)[: int(count)].sum() for count in counts])

    called = scored[scored.decision == "call"]
    chances = called["probability: buys"]
    variance = (chances * (1 - chances) * (0.3 * called.spend) ** 2).sum() * (1 + 2000 / 630)
    assert plan["interval"] == pytest.approx(plan["expected_saving"] + 1.959964 * np.sqrt(variance) * np.array([-1, 1]))

    page = folder / "page.html"
    arguments = [folder / "m.csvizmodel", folder / "list.csv", "--out", folder / "out.csv", "--report", page]
    said = succeeds("predict", *arguments, "--at-most", "call=500").out
    for text in (said, page.read_text()):
        assert f"expected to earn {best_first[:500].sum():,.0f} EUR more" in text
        assert f"100 more would add {best_first[500:600].sum():,.0f} EUR" in text


def test_the_best_single_answer_keeps_the_counts(folder):
    arguments = [folder / "m.csvizmodel", folder / "past.csv", "--out", folder / "out.csv", "--assume", "fee=1"]
    assert "Best single answer: call" in succeeds("predict", *arguments, "--at-most", "call=900").out
    said = succeeds("predict", *arguments, "--at-most", "call=899").out
    assert "Best single answer that keeps the counts: skip, 0 EUR a row." in said


@pytest.mark.parametrize("at_most", [0, 1900, 10**30])
def test_no_room_and_more_room_than_is_worth_using(folder, at_most):
    found, scored = scored_with(folder, "--at-most", f"call={at_most}")
    [plan] = found["capacity"]
    worthwhile = gain_of_calling(scored).clip(lower=0).sort_values(ascending=False).to_numpy()
    assert plan["expected_saving"] == pytest.approx(worthwhile[:at_most].sum())
    assert plan["next_100"] == pytest.approx(worthwhile[at_most : at_most + 100].sum())


def test_each_of_two_counts_is_priced_with_the_other_in_place(folder):
    (folder / "three.csv").write_text(
        "action \\ actual (profit),buys,ignores\ncall,0.3*spend-12,-12\nmail,0.1*spend-1,-1\nskip,0,0\n"
    )
    pd.read_csv(folder / "list.csv")[:120].to_csv(folder / "short.csv", index=False)
    counts = ["--at-most", "mail=40", "--at-most", "call=15"]
    found, scored = scored_with(folder, "--costs", folder / "three.csv", *counts, rows="short.csv")
    gains = np.concatenate([gain_of_calling(scored, 0.1, 1), gain_of_calling(scored)])
    totals = np.vstack([np.kron(np.eye(2), np.ones(120)), np.tile(np.eye(120), 2)])

    def best_total(mails, calls):
        return -linprog(-gains, totals, [mails, calls, *[1] * 120]).fun

    mail, call = found["capacity"]
    assert mail["expected_saving"] == pytest.approx(best_total(40, 15) - best_total(0, 15))
    assert call["expected_saving"] == pytest.approx(best_total(40, 15) - best_total(40, 0))
    assert call["next_100"] == pytest.approx(best_total(40, 115) - best_total(40, 15))
    assert ((scored.decision == "mail") == (scored["rank"] <= 40)).all()
    assert ((scored.decision == "call") == (scored["rank: call"] <= 15)).all()


def test_scores_rank_the_rows_but_give_no_total_and_an_undecided_row_has_no_rank(folder):
    trained(folder, "scores", model="gmm-baseline")
    rows = pd.read_csv(folder / "list.csv")[:200].astype({"spend": object})
    rows.loc[3, "spend"] = "lots"
    rows.to_csv(folder / "faulty.csv", index=False)
    found, scored = scored_with(folder, "--at-most", "call=20", model="scores", rows="faulty.csv")
    assert (found["capacity"][0]["expected_saving"], found["capacity"][0]["curve"]) == (None, [])
    assert ((scored.decision == "call") == (scored["rank"] <= 20)).all()
    assert np.isnan(scored["rank"][3]) and scored["rank"].max() == 199


def test_a_rank_in_the_millions_is_written_in_full(tmp_path):
    with (tmp_path / "out.csv").open("wb") as stream:
        CsvWriter(stream, Layout(0, ",", ".", {}, (), False)).write([WholeNumbers(np.array([1234567.0, np.nan]))])
    assert (tmp_path / "out.csv").read_text() == "1234567\n\n"
