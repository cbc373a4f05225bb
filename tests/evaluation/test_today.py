from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csviz import read_data, run_experiment
from csviz.common.errors import InputError
from csviz.costs.sheet import CostSheet
from csviz.evaluation.savings import current_baseline
from csviz.experiment.current import match_current
from csviz.experiment.run import run
from csviz.scripting.request import open_request
from csviz.storage.experiment_file import load_experiment
from tests.cli.calling import facts
from tests.evaluation.evidence_files import COST_LINES, loans

USUAL = {"current": "today", "cost_lines": COST_LINES, "model": "gmm-baseline"}


def test_the_saving_agrees_with_pricing_the_file_by_hand(tmp_path):
    path = loans(tmp_path / "a.csv")
    lines = [f"--cost-line={line}" for line in COST_LINES]
    saved = tmp_path / "saved"
    said = facts("train", path, "--current=4", "--model=gmm-baseline", *lines, "--save-experiment", saved)
    result = run(load_experiment(saved).experiment)
    assert result.data.features == ("debt", "income") and facts("run", saved) == said
    rows = pd.read_csv(path).iloc[result.test.rows]
    bad, refused = rows.label == "bad", rows.today == "refuse"
    current, own = said["current"], said["test"]["mean_cost"]
    assert current["mean_cost"] == pytest.approx((5 * (bad & ~refused) + (refused & ~bad)).mean())
    assert current["saving"] == pytest.approx(current["mean_cost"] - own)
    assert current["saving_interval"][0] < current["saving"] < current["saving_interval"][1]
    assert current["total_saving_interval"] == pytest.approx(180 * np.array(current["saving_interval"]))
    singles = {one["action"]: one["saving"] for one in said["single_answers"]}
    assert singles == pytest.approx({"good": 5 * bad.mean() - own, "bad": (~bad).mean() - own})
    assert not current["biased"]


@pytest.mark.parametrize(
    ("words", "guessed"),
    [(("good", "bad"), False), (("GOOD", "Bad"), False), (("Approved", "Declined"), True), (("1", "0"), True)],
)
def test_words_are_matched_and_a_guess_is_said(tmp_path, words, guessed):
    found = run_experiment(loans(tmp_path / "a.csv", words), **USUAL)
    assert found.summary["current"]["actions"] == dict(zip(words, ("good", "bad"), strict=True))
    assert any("--current-action" in note for note in found.notes) == guessed


def test_an_extra_action_is_matched_by_its_stem(tmp_path):
    data = read_data(loans(tmp_path / "a.csv", ("good", "Referred")), current="today")
    assert match_current(data, CostSheet.zero_one(data.classes).with_action("refer", 0.2).outline, {}).actions == {
        "good": "good",
        "Referred": "refer",
    }


def test_a_word_that_cannot_be_matched_is_named_until_it_is_given(tmp_path):
    path = loans(tmp_path / "a.csv", desk=lambda bad, random: random.choice(["north", "south"], 600))
    options = USUAL | {"current": "desk"}
    with pytest.raises(InputError, match=r"'north' and 'south'.*--current-action"):
        run_experiment(path, **options)
    for wrong, message in (({"north": "fine"}, "no action 'fine'"), ({"west": "good"}, "no word 'west'")):
        with pytest.raises(InputError, match=message):
            run_experiment(path, **options, current_actions=wrong)
    given = {"north": "good", "south": "bad"}
    assert run_experiment(path, **options, current_actions=given).summary["current"]["actions"] == given


def test_words_matched_the_wrong_way_round_are_suspected(tmp_path):
    assert any(
        "wrong way" in note for note in run_experiment(loans(tmp_path / "a.csv", ("bad", "good")), **USUAL).notes
    )


def test_labels_missing_for_the_refused_bias_the_comparison(tmp_path):
    path = loans(tmp_path / "a.csv", hides_refused=True)
    found, refused = run_experiment(path, **USUAL), (pd.read_csv(path).today == "refuse").sum()
    assert found.summary["current"]["biased"]
    assert any("100% of the rows decided 'refuse'" in note and f"those {refused} " in note for note in found.notes)
    table = pd.read_csv(loans(path))
    table.loc[::4, "label"] = None
    table.to_csv(path, index=False)
    assert not run_experiment(path, **USUAL).summary["current"]["biased"]


def test_rows_without_a_decision_are_left_out_of_both_sides(tmp_path):
    path = loans(tmp_path / "a.csv", ("good", ""))
    result = run(open_request({"data": path, **USUAL})[0].experiment)
    known = pd.read_csv(path).today.notna().to_numpy()[result.test.rows]
    saving = current_baseline(result, result.test).saving
    assert saving.rows == known.sum()
    assert saving.total == pytest.approx(
        (5 * (result.data.labels[result.test.rows] == "bad") - result.test.paid)[known].sum()
    )


def test_it_is_never_a_feature_or_the_label(tmp_path):
    path = loans(tmp_path / "a.csv")
    for clash in ({"features": ["today", "debt"]}, {"label": "today"}):
        with pytest.raises(InputError, match="today's decisions"):
            run_experiment(path, **USUAL, **clash)
    assert read_data(path, current="today", categorical="today").features == ("debt", "income")


def test_renaming_a_class_keeps_the_match(tmp_path):
    experiment = open_request({"data": loans(tmp_path / "a.csv", ("bad", "good")), **USUAL})[0].experiment
    renamed = replace(experiment).renamed("good", "x").renamed("bad", "y")
    before, after = (current_baseline(result, result.test).mean_cost for result in map(run, (experiment, renamed)))
    assert before == after
