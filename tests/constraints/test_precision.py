"""Floors on precision, against known truth and plain counting."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import precision_score, recall_score

from csviz import CostMatrix, CostSearch, Limit, load_model, save_model
from csviz.constraints.finding import UnmetLimits
from csviz.constraints.limit import measure
from csviz.costs.outcome import Outcome
from csviz.costs.sheet import CostSheet
from csviz.estimators.catalog import make_estimator
from tests.benchmarks.precision import COSTS, FLOOR, fresh_figures, ideal_cost, sample, true_figures
from tests.cli.calling import facts, refusal, succeeds
from tests.costs.fraud import write_costs, write_payments

FRESH = sample(20_000, 10**6)
QUICK = ("--model", "logistic", "--set", "features=linear", "--set", "C=100")


def search(*limits, cost=COSTS, **options):
    return CostSearch(make_estimator("logistic", cost=cost, features="linear", C=100.0), limits=limits, **options)


def figures_of(model):
    return true_figures(model.predict(FRESH.X) == "flag", FRESH)


def test_confidence_keeps_a_floor_that_otherwise_holds_half_the_time():
    runs = [fresh_figures("logistic", sample(3000, seed), FRESH, (0.95, None)) for seed in range(20)]
    sure = np.array([run[0.95] for run in runs])
    on_average = np.array([run[None] for run in runs])
    assert (sure[:, 0] >= 0.8).sum() >= 17  # with a chance of 98%, at a confidence of 95%
    assert on_average[:, 0].mean() == pytest.approx(0.8, abs=0.025)  # three standard errors
    assert on_average[:, 2].mean() == pytest.approx(ideal_cost(FRESH, 0.8), rel=0.1)


def test_a_floor_is_kept_beside_other_limits_and_by_a_saved_model(tmp_path):
    train = sample(5000, 0)
    model = search(FLOOR, Limit(0.03, predicted="flag")).fit(train.X, train.y)
    assert figures_of(model)[0] >= 0.8 and 0.01 < np.mean(model.predict(FRESH.X) == "flag") <= 0.03
    save_model(search(FLOOR).fit(train.X, train.y), tmp_path / "m.csvizmodel")
    assert figures_of(load_model(tmp_path / "m.csvizmodel"))[0] >= 0.8


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ([FLOOR, Limit(0.1, actual="fraud")], "clash"),
        ([Limit(precision_at_least=0.98, predicted="flag")], "cannot keep"),
        ([Limit(precision_at_least=0.999, predicted="flag")], "too few rows"),
    ],
)
def test_a_floor_out_of_reach_is_refused_and_never_kept_by_flagging_nobody(limits, cause):
    train = sample(3000, 1)
    with pytest.raises(UnmetLimits, match=cause) as refused:
        search(*limits).fit(train.X, train.y)
    assert refused.value.nearest
    for (nearest,) in refused.value.nearest:
        others = [limit for limit in limits if not limit.is_like(nearest)]
        assert figures_of(search(*others, nearest).fit(train.X, train.y))[1] > 0


def test_an_extra_action_needs_the_class_that_counts():
    values = [[30, 0], [0, 40], [1, 1]]
    costs = CostMatrix(values, rows="predicted", classes=["fraud", "legit"], actions=["allow", "block", "flag"])
    train = sample(5000, 2)
    with pytest.raises(UnmetLimits, match="right action for no class"):
        search(FLOOR, cost=costs).fit(train.X, train.y)
    assert figures_of(search(cost=costs).fit(train.X, train.y))[0] < 0.4
    floor = Limit(precision_at_least=0.5, predicted="flag", actual="fraud")
    assert figures_of(search(floor, cost=costs).fit(train.X, train.y))[0] >= 0.5


def test_the_interval_allows_for_misses_that_weigh_more():
    costs = CostSheet.of(COSTS.values, COSTS.classes, actions=COSTS.actions)
    actual = np.repeat([0, 1], 100)
    decisions = 1 - actual  # every fraud is flagged, and nothing else
    weights = np.where(actual, 50.0, 1.0)
    outcome = Outcome(np.arange(200), actual, decisions, COSTS.values, weights, np.eye(2)[decisions])
    misses = binomtest(0, 100).proportion_ci().high
    assert measure(FLOOR, costs, outcome).interval == pytest.approx(((1 - misses) / (1 + 49 * misses), 1))


def test_fraud_is_flagged_from_the_command_line(tmp_path):
    write_payments(tmp_path / "old.csv", 4000)
    new = write_payments(tmp_path / "new.csv", 6000, seed=1)
    data = (tmp_path / "old.csv", "--costs", write_costs(tmp_path / "costs.csv"), "--current", "today")
    request = (*data, *QUICK, "--limit", "predicted=flag,precision-at-least=80%")
    model = tmp_path / "m.csvizmodel"
    trained = facts("train", *request, "--test", tmp_path / "new.csv", "--out", model)
    scored = facts("predict", model, tmp_path / "new.csv", "--out", tmp_path / "scored.csv")

    is_flagged = pd.read_csv(tmp_path / "scored.csv").decision == "flag"
    is_fraud = new.label == "fraud"
    precision = precision_score(is_fraud, is_flagged)
    recall = recall_score(is_fraud, is_flagged)
    interval = binomtest(int((is_flagged & is_fraud).sum()), int(is_flagged.sum())).proportion_ci()
    assert precision >= 0.8 and recall > 0.3
    for (limit,) in (trained["limits"], scored["limits"]):
        assert (limit["precision_at_least"], limit["kept"]) == (0.8, True) and "at_most" not in limit
        assert [limit["share"], *limit["interval"]] == pytest.approx([precision, *interval])
    assert trained["test"]["precision"]["flag"] == pytest.approx(precision)
    assert trained["test"]["recall"]["fraud"] == pytest.approx(recall)
    breaks = {answer["action"]: answer["breaks_limits"] for answer in trained["single_answers"]}
    assert breaks == {"allow": [], "flag": ["at least 80% precision for flag"]}
    text = succeeds("train", *request, "--test", tmp_path / "new.csv").out
    assert ["fraud", "flag", f"{precision:.1%}", f"{recall:.1%}"] in map(str.split, text.splitlines())

    new.assign(label=new.label.where(new.index % 2 == 0, "legit")).to_csv(tmp_path / "worse.csv", index=False)
    worse = facts("predict", model, tmp_path / "worse.csv", "--out", tmp_path / "worse-scored.csv")
    assert worse["limits"][0]["kept"] is False


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ("actual=A,precision-at-least=80%", "needs the predicted action"),
        ("predicted=A,precision-at-least=80", "not a share"),
        ("predicted=A,precision-at-least=80%,at-most=5%", "two limits"),
    ],
)
def test_a_faulty_floor_names_its_cause(limit, cause):
    assert cause in refusal("train", "--generate", "moons", "--limit", limit)


@pytest.mark.parametrize(("labels", "typed"), [((False, True), "1"), ((False, True), "true"), ((0, 1), "True")])
def test_one_and_true_name_the_same_class(tmp_path, labels, typed):
    train = sample(400, 0)
    y = np.where(train.y == "fraud", labels[1], labels[0])
    pd.DataFrame({"x": train.X[:, 0], "label": y}).to_csv(tmp_path / "d.csv", index=False)
    (limit,) = facts("train", tmp_path / "d.csv", *QUICK, "--limit", f"actual={typed},at-most=30%")["limits"]
    assert limit["actual"] == str(labels[1])
    assert search(Limit(0.3, actual=typed), cost=None).fit(train.X, y).surcharges_[0, 1] > 0
