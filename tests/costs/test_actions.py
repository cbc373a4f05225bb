"""Actions with their own names. A table whose rows are renamed and reordered must give the same answers."""

import runpy

import numpy as np
import pandas as pd
import pytest

from csviz import CostMatrix, load_model, save_model
from csviz.common.errors import InputError
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Recipe
from csviz.data.generators import generate
from csviz.estimators.catalog import make_estimator
from csviz.estimators.external import ScoreClassifier
from csviz.evaluation.baselines import cost_blind
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.figures.figure import Line, Points
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw
from csviz.models.catalog import MODELS
from csviz.readers.costs.files import costs_from_text
from csviz.readers.costs.recognising import is_cost_file
from csviz.readers.costs.writing import costs_as_text
from csviz.readers.loading import dataset_from_text
from tests.cli.calling import facts, succeeds
from tests.costs.fraud import write_costs, write_payments
from tests.figures.examples import layers

GENERATOR = np.random.default_rng(0)
CODES = np.arange(90) % 3
X = GENERATOR.normal(size=(90, 2)) + 2 * np.eye(3, 2)[CODES]
GRADES = np.array(["defaulted", "late", "repaid"])
LOANS = dataset_from_text("amount,label\n1,repaid\n2,defaulted\n3,repaid\n4,defaulted\n")
QUICK_SETTINGS = {"features": "linear", "C": 1.0, "n_components": 1, "alpha": 0.01}


def quick(name, cost):
    settings = {key: value for key, value in QUICK_SETTINGS.items() if key in MODELS[name].parameter_names}
    return make_estimator(name, cost=cost, **settings)


@pytest.mark.parametrize("name", MODELS)
def test_every_model_decides_the_same_under_other_names_in_another_order(name, tmp_path):
    y = np.where(CODES == 0, "defaulted", "repaid")
    classes = ["defaulted", "repaid"]
    plain = CostMatrix([[0, 1], [3, 0]], rows="predicted", classes=classes)
    named = CostMatrix([[3, 0], [0, 1]], rows="predicted", classes=classes, actions=["approve", "decline"])
    model = quick(name, named).fit(X, y)
    if name in ("blend", "scorecard", "tree"):  # these are slow to fit twice
        is_approved = model.predict_proba(X)[:, 0] < 1 / 4
    else:
        is_approved = quick(name, plain).fit(X, y).predict(X) == "repaid"
    expected = np.where(is_approved, "approve", "decline")
    assert model.predict(X).tolist() == expected.tolist() and len(set(expected)) == 2
    is_defaulted = y == "defaulted"
    assert model.score(X, y) == pytest.approx(-np.where(expected == "approve", 3 * is_defaulted, ~is_defaulted).mean())
    save_model(model, tmp_path / "m.csvizmodel", with_training_rows=True)
    assert load_model(tmp_path / "m.csvizmodel").predict(X).tolist() == expected.tolist()


@pytest.mark.parametrize("name", ["logistic", "gmm-baseline", "scores"])
def test_with_fewer_actions_than_classes_each_row_gets_the_least_expected_cost(name):
    table = pd.DataFrame([[0, 2, 5], [2, 0, 0]], index=["approve", "decline"], columns=GRADES[::-1])
    costs = CostMatrix(table, rows="predicted")
    estimator = ScoreClassifier(costs, score_classes=["defaulted", "late"]) if name == "scores" else quick(name, costs)
    model = estimator.fit(X, GRADES[CODES])
    expected_costs = model.predict_proba(X) @ table[model.classes_].T
    assert model.predict(X).tolist() == expected_costs.idxmin(axis=1).tolist()


def test_a_classs_right_action_is_its_cheapest_and_the_rest_are_extra():
    data = generate(Recipe("mixtures", rows_per_class=60, classes=3))
    costs = CostSheet.of(
        [[0.4, 0.4, 0.4], [2, 0, 0], [0, 3, 5]], data.classes, actions=["review", "decline", "approve"]
    )
    result = run(Experiment.start(data, costs, model="gmm-baseline"))
    assert costs.right_actions == (2, 1, 1) and costs.extra_actions == ("review",)
    decided = pd.Series(result.model.predict(data.X))[result.train.rows]
    right = pd.Series(np.where(data.y == 0, "approve", "decline"))[result.train.rows]
    assert result.train.accuracy == pytest.approx((decided == right)[decided != "review"].mean())
    assert result.train.precision[1] == pytest.approx((right == "decline")[decided == "decline"].mean())
    likeliest = result.model.predict_proba(data.X[result.test.rows]).argmax(axis=1)
    assert cost_blind(result).priced_like(result).decisions.tolist() == np.where(likeliest == 0, 2, 1).tolist()
    assert [label for _, label in draw("strategies", Scene(result)).x.ticks] == [*data.classes, *costs.actions]


@pytest.mark.parametrize("view", ["roc", "drummond-holte", "reliability"])
def test_curves_do_not_depend_on_the_order_of_the_actions(view):
    data = generate(Recipe("overlapping", rows_per_class=60, classes=2))
    plain = CostSheet.of([[0, 3], [1, 0]], data.classes)
    named = CostSheet.of([[1, 0], [0, 3]], data.classes, actions=["decline", "approve"])
    figures = [draw(view, Scene(run(Experiment.start(data, costs, model="gmm-baseline")))) for costs in (plain, named)]
    for first, second in zip(*(layers(figure, Line | Points) for figure in figures), strict=True):
        assert (first.x, first.y) == (pytest.approx(second.x), pytest.approx(second.y))


@pytest.mark.parametrize(
    "text",
    [
        "predicted \\ actual,repaid,defaulted\napprove,0,5\ndecline,1,0",
        "defaulted,repaid,action\n5,0,approve\n0,1,decline",
        "defaulted,repaid,\n5,0,approve\n0,1,decline",
        "defaulted,action,repaid\n5,approve,0\n0,decline,1",
        "id,action,repaid,defaulted\n1,approve,0,5\n2,decline,1,0",
        ",action,repaid,defaulted\n0,approve,0,5\n1,decline,1,0",
        "action,outcome,profit\napprove,repaid,0\napprove,defaulted,-5\ndecline,repaid,-1\ndecline,defaulted,0",
        ",defaulted,repaid\napprove,5,0\ndecline,0,1",
        ",approve,decline\nrepaid,0,1\ndefaulted,5,0",
        "action,actual,cost\napprove,repaid,0\napprove,defaulted,5\ndecline,repaid,1\ndecline,defaulted,0",
        "action (profit),repaid,defaulted\napprove,0,-5\ndecline,-1,0",
    ],
)
def test_cost_files_name_their_actions(text, tmp_path):
    costs, _ = costs_from_text(text, LOANS)
    table = pd.DataFrame(costs.factors, costs.actions, costs.classes)
    assert table.to_dict() == {"repaid": {"approve": 0, "decline": 1}, "defaulted": {"approve": 5, "decline": 0}}
    assert costs_from_text(costs_as_text(costs), LOANS)[0] == costs
    assert is_cost_file(write_costs(tmp_path / "costs.csv", [text]), LOANS)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("predicted,repaid,defaulted\nrepaid,0,5\ndefualted,1,0", "no costs for predicting 'defaulted'"),
        ("predicted,repaid,defaulted\napprove,0,5", "alone"),
        ("actual,repaid,defaulted\napprove,0,5\ndecline,1,0", "rows are predicted and not actual"),
        ("Profit a loan\naction,repaid,defaulted\napprove,1,-5\ndecline,0,0", "gains or costs"),
    ],
)
def test_a_slip_is_not_taken_for_a_name(text, cause):
    with pytest.raises(InputError, match=cause):
        costs_from_text(text, LOANS)


def test_the_command_line_speaks_of_the_actions(tmp_path):
    payments = write_payments(tmp_path / "payments.csv", 600)
    request = (tmp_path / "payments.csv", "--model", "gmm-baseline", "--current", "today", "--test-fraction", 0)
    model = tmp_path / "m.csvizmodel"
    costs = write_costs(tmp_path / "costs.csv")
    trained = facts("train", *request, "--costs", costs, "--limit", "actual=fraud,at-most=20%", "--out", model)
    is_fraud = payments.label == "fraud"
    todays_costs = np.where(payments.today == "Blocked", 4 * ~is_fraud, payments.amount * is_fraud)
    assert trained["current"]["actions"] == {"Accepted": "allow", "Blocked": "flag"}
    assert trained["current"]["mean_cost"] == pytest.approx(todays_costs.mean())

    scored = facts("predict", model, tmp_path / "payments.csv", "--out", tmp_path / "scored.csv")
    decisions = pd.read_csv(tmp_path / "scored.csv").decision
    assert scored["limits"][0]["share"] == pytest.approx((decisions[is_fraud] == "allow").mean())
    succeeds("export", model, "--out", tmp_path / "rule.py")
    assert list(runpy.run_path(str(tmp_path / "rule.py"))["predict"](payments)) == decisions.tolist()
    assert set(decisions) == {"allow", "flag"}

    profits = write_costs(tmp_path / "profits.csv", ["action,fraud,legit", "allow,-50,1", "flag,0,0"])
    assert "'allow' for 'fraud'" in succeeds("train", *request, "--costs", profits).err
