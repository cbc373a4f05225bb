"""New rows that differ from training in ways that would otherwise pass unseen."""

import numpy as np
import pandas as pd
import pytest

from csviz import run_experiment
from csviz.common.errors import InputError
from csviz.scoring.score_file import score_file

COSTS = ["actual,good,bad", "good,0,100", "bad,0.5 * amount,0"]


def payments(n_rows, seed):
    """Payments at night are mostly bad."""
    random = np.random.default_rng(seed)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(24 * 60, size=n_rows), unit="h")
    is_bad = random.random(n_rows) < np.where(times.hour < 8, 0.7, 0.1)
    score = (is_bad + random.normal(size=n_rows)).round(3)
    amount = random.integers(100, 900, n_rows)
    return pd.DataFrame({"when": times, "amount": amount, "score": score, "y": np.where(is_bad, "bad", "good")})


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def trained(table, folder, **options):
    return run_experiment(saved(table, folder / "train.csv"), label="y", **{"model": "logistic", **options})


def scored(model, table, folder):
    return score_file(model, saved(table, folder / "new.csv"), folder / "scored.csv")


def with_codes(table):
    return table.assign(amount=table["amount"].where(table.index >= 4, -9999999))


def test_a_code_that_training_never_had_gets_no_decision_unless_it_is_declared_a_number(tmp_path):
    new_rows = with_codes(payments(50, 1))
    model = trained(payments(400, 0), tmp_path, cost_lines=COSTS).model
    assert model.problems(new_rows)[3] == "'amount' looks like a code for missing: -9999999"
    assert scored(model, new_rows, tmp_path).undecided == 4
    declared = trained(payments(400, 0), tmp_path, cost_lines=COSTS, missing=["amount="]).model
    assert scored(declared, new_rows, tmp_path).undecided == 0


def test_a_code_in_the_test_file_alone_is_missing_and_not_a_gain(tmp_path):
    test_file = saved(with_codes(payments(200, 1)), tmp_path / "test.csv")
    run = trained(payments(400, 0), tmp_path, cost_lines=COSTS, test=test_file)
    assert 0 < run.summary["test"]["mean_cost"] < 100


def test_dates_that_have_lost_the_hour_stop_a_model_that_uses_it(tmp_path):
    model = trained(payments(600, 0), tmp_path).model
    new_rows = payments(50, 1)
    assert scored(model, new_rows, tmp_path).undecided == 0
    with pytest.raises(InputError, match="uses the hour of 'when'"):
        scored(model, new_rows.assign(when=new_rows["when"].dt.date), tmp_path)


def test_the_training_file_with_its_blank_scores_has_not_drifted(tmp_path):
    table = payments(800, 0)
    table["score"] = table["score"].where(table.index % 8 > 0)
    model = trained(table, tmp_path, model="scores", scores={"bad": "score"}).model
    summary = scored(model, table, tmp_path)
    assert summary.undecided == 100 and not [drift for drift in summary.drift if drift.column == "score"]


def test_many_equally_common_categories_have_not_drifted(tmp_path):
    def with_branches(table, seed):
        return table.assign(
            branch=[f"B{number}" for number in np.random.default_rng(seed).integers(60, size=len(table))]
        )

    for seed in range(3):
        model = trained(with_branches(payments(700, seed), seed), tmp_path, categorical=["branch"]).model
        summary = scored(model, with_branches(payments(1000, 10 + seed), 10 + seed), tmp_path)
        assert not [drift for drift in summary.drift if drift.column == "branch"]


def test_a_few_wild_costs_break_the_promise(tmp_path):
    model = trained(payments(400, 0), tmp_path, cost_lines=["actual,good,bad", "good,0,100", "bad,amount,amount"]).model
    new_rows = payments(400, 1)
    new_rows.loc[new_rows.index[new_rows["y"] == "bad"][:4], "amount"] = 9_999_999
    assert scored(model, new_rows, tmp_path).as_promised is False
