"""`predict --costs` and `--assume`: a saved model under other costs, against the arithmetic and against retraining."""

import numpy as np
import pandas as pd
import pytest

from csviz.experiment.new_costs import with_new_costs
from csviz.storage.model_file import load_model, save_model
from tests.cli.calling import facts, refusal, succeeds
from tests.scoring.campaign import customers, gain_of_calling, trained


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("campaign")
    trained(folder, "m")
    return folder


def scored_by(model, *options, rows="list.csv"):
    out = model.parent / "out.parquet"
    said = succeeds("predict", model, model.parent / rows, "--out", out, *options)
    return pd.read_parquet(out), said


@pytest.mark.parametrize("model", ["logistic", "tree", "scorecard"])
def test_another_margin_moves_the_decisions_and_not_the_probabilities(folder, model):
    path = trained(folder, model, model=model)
    before, _ = scored_by(path)
    after, said = scored_by(path, "--assume", "margin=15%")
    assert after["probability: buys"].equals(before["probability: buys"])
    assert ((after.decision == "call") == (gain_of_calling(after, margin=0.15) > 0)).all()
    assert (after.decision == "call").sum() < (before.decision == "call").sum()
    assert "margin is 15%" in said.out and "warning" not in said.err


@pytest.mark.parametrize("model_file", ["m.csvizmodel", "m.csviz"])
@pytest.mark.parametrize(("listed", "fee"), [("", 12), ("assumption,value\nfee,20\n", 20)])
def test_a_cost_file_may_use_the_assumptions_of_the_table_that_it_replaces(folder, model_file, listed, fee):
    table = "action (profit),buys,ignores\ncall,margin * spend - 2 * fee,-2 * fee\nskip,0,0\n"
    (folder / "dearer.csv").write_text(table + listed)
    scored, _ = scored_by(folder / model_file, "--costs", folder / "dearer.csv")
    assert scored["expected profit: call"].to_numpy() == pytest.approx(gain_of_calling(scored, fee=2 * fee))


def test_a_cost_file_may_bring_other_actions_and_another_column(folder):
    rows = customers(300, 2).assign(postage=np.linspace(1, 9, 300))
    rows.to_csv(folder / "post.csv", index=False)
    (folder / "costs.csv").write_text("action \\ actual,ignores,buys\nskip,0,30\nmail,postage,postage\nvisit,14,-20\n")
    options = ["--costs", folder / "costs.csv", "--reasons", 1]
    scored, _ = scored_by(folder / "m.csvizmodel", *options, rows="post.csv")
    chances = scored["probability: buys"]
    expected = pd.DataFrame({"skip": 30 * chances, "mail": rows.postage, "visit": 14 - 34 * chances})
    assert scored.decision.tolist() == expected.idxmin(axis=1).tolist() and scored.decision.nunique() == 3

    found = facts("predict", folder / "m.csvizmodel", folder / "post.csv", "--out", folder / "out.csv", *options)
    buys = rows.outcome == "buys"
    paid = np.select([scored.decision == "skip", scored.decision == "mail"], [30 * buys, rows.postage], 14 - 34 * buys)
    assert found["mean_cost"] == pytest.approx(paid.mean())
    assert (found["promised"], found["drift"], found["gains"]) == (None, [], False)


def test_the_same_costs_keep_the_promise_and_a_range_is_taken_at_its_midpoint(folder):
    model = folder / "m.csvizmodel"
    arguments = ["predict", model, folder / "list.csv", "--out", folder / "out.csv"]
    assert facts(*arguments, "--assume", "fee=12") == facts(*arguments)
    scored, said = scored_by(model, "--assume", "fee=8..20")
    assert ((scored.decision == "call") == (gain_of_calling(scored, fee=14) > 0)).all() and "midpoint" in said.err
    is_open = (gain_of_calling(scored, fee=8) > 0) & (gain_of_calling(scored, fee=20) < 0)
    assert ((scored["depends on range"] == "yes") == is_open).all()


def test_limits_need_the_rows_that_an_experiment_file_has(folder):
    limit = ["--limit", "predicted=call,at-most=30%"]
    path = trained(folder, "limited", *limit)
    assert "experiment file" in refusal("predict", path, folder / "list.csv", "--assume", "fee=2")
    scored, _ = scored_by(path.with_suffix(".csviz"), "--assume", "fee=2")
    assert 0.2 < (scored.decision == "call").mean() <= 0.3 < (gain_of_calling(scored, fee=2) > 0).mean()


def test_what_cannot_be_decided_anew_is_refused(folder):
    rows = folder / "list.csv"
    (folder / "other.csv").write_text("action \\ actual,buys,ignores,moved\ncall,0,1,1\nskip,5,0,0\n")
    assert "model's classes" in refusal("predict", folder / "m.csvizmodel", rows, "--costs", folder / "other.csv")
    assert "'margin'" in refusal("predict", folder / "m.csvizmodel", rows, "--assume", "margn=5%")
    for model, reason in {"gmm": "no calibrated probabilities", "cost-blind": "no notice of costs"}.items():
        assert reason in refusal("predict", trained(folder, model, model=model), rows, "--assume", "fee=2")


def test_a_model_under_other_costs_can_be_saved(folder):
    model = load_model(folder / "m.csvizmodel")
    changed = with_new_costs(model, model.costs.assuming({"fee": 25}))
    save_model(changed, folder / "changed.csvizmodel")
    scored, _ = scored_by(folder / "changed.csvizmodel")
    assert ((scored.decision == "call") == (gain_of_calling(scored, fee=25) > 0)).all()
