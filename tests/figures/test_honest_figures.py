"""A figure says the same as every other, and claims no more than the model knows."""

import re
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column
from csviz.evaluation.savings import constant_baseline, saving_sentence
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.explain.reliability import threshold_sentence
from csviz.explain.row_explanation import explain_row
from csviz.explain.row_listing import COST_COLUMN, Query, listing_of
from csviz.export.tables import table_rows
from csviz.figures.figure import Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.print.files import FigureOptions
from csviz.figures.print.panels import complete_scene, draw_panels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.catalog import VIEWS, draw
from csviz.readers.costs.cells import parse_cell
from csviz.readers.loading import dataset_from_text
from csviz.report.result_report import write_report
from csviz.report.scoring_report import write_scoring_report
from csviz.scoring.score_file import score_file


def loans(n_rows=240):
    """Return an experiment in which the loans that fail tend to be the large ones."""
    random = np.random.default_rng(0)
    u, v, w = random.normal(size=(3, n_rows))
    is_bad = u + v + random.normal(size=n_rows) > 1
    amounts = np.exp(w + is_bad)
    labels = np.where(is_bad, "bad", "good")
    lines = [",".join(cells) for cells in np.column_stack([u, v, w, amounts, labels])]
    data = dataset_from_text("\n".join(["u,v,w,amount,outcome", *lines])).with_classes(["good", "bad"])
    return Experiment(data, replace(CostSheet.of(np.array([[0.0, 4], [1, 0]]), data.classes), unit="EUR"))


LOANS = loans()


def words_of(figure):
    texts = [layer.text for layer in figure.layers if isinstance(layer, Text)]
    keys = [key.label for key in (*figure.legend, figure.colour_bar) if key]
    return " ".join([figure.title, figure.x.label, figure.y.label, figure.note, *texts, *keys])


@pytest.mark.parametrize("model", ["logistic", "adversarial"])
def test_with_costs_by_row_the_roc_is_of_the_probabilities_and_all_captions_give_one_cut_off(model):
    costs = LOANS.costs.with_cell(0, 1, parse_cell("3 * amount + 2", ["amount"]))
    costs = costs.with_cell(1, 0, parse_cell("amount", ["amount"]))
    result = run(LOANS.with_new_costs(costs).with_model(model))
    area = roc_auc_score(result.test.actual, result.test.probabilities[:, 1])
    assert f"area {area:.3f}" in draw("roc", Scene(result)).title

    amount = result.data.column("amount").values[result.train.rows].mean()
    cut_off = f"{amount / (4 * amount + 2):.0%}"
    for part in ("test", "train"):
        scene = complete_scene(Scene(result, Viewpoint(rows=part)), ["reliability"])
        captions = [words_of(draw("roc", scene)), words_of(draw("reliability", scene))]
        captions.append(threshold_sentence(replace(scene.reliability, agreement=1)))
        assert [re.search(r"(?:tops|above) (\S+%)", caption)[1] for caption in captions] == [cut_off] * 3


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("forest", {"n_estimators": 10}),
        ("gmm-baseline", {}),
        ("gmm", {}),
        ("reweighted", {}),
        ("adversarial", {"features": "linear", "alpha": 0.01}),
    ],
)
def test_uncalibrated_numbers_are_never_probabilities_or_money(model, settings):
    result = run(replace(LOANS, model=model, settings={model: settings}))
    assert result.test.probabilities is None
    views = [
        name for name in ("predictor", "adversary", "strategies", "payoff", "objective") if VIEWS[name].applies(result)
    ]
    about_the_model = []
    for surface in ("decisions", "alone", "cost"):
        scene = Scene(result, Viewpoint(surface=surface))
        about_the_model += [words_of(draw(name, scene)) for name in views]
    account = explain_row(result, "test", int(result.test.rows[0]))
    about_the_model += [probe_at(scene).sentence, probe_at(scene).plain_sentence, account.chances]
    assert "EUR" not in " ".join(about_the_model)

    scene = complete_scene(scene, ["reliability"])
    about_real_rows = [account.costs, words_of(draw("roc", scene)), words_of(draw("reliability", scene))]
    everything = " ".join([*about_the_model, *about_real_rows, threshold_sentence(scene.reliability)]).lower()
    denials = r"no (probabilities|posteriors|expected cost)|chance could explain"
    assert not re.search(r"probabilit|posterior|chance|likel|expected cost", re.sub(denials, "", everything))


@pytest.mark.parametrize(("model", "whose"), [("gmm-baseline", "the blend's"), ("logistic", "its own")])
def test_a_range_is_priced_only_under_calibrated_probabilities(model, whose):
    ranged = LOANS.with_new_costs(LOANS.costs.with_cell(0, 1, parse_cell("2..10", [])))
    assert f"under {whose} probabilities" in " ".join(run(ranged.with_model(model)).range_paragraphs())


def test_under_class_shares_every_count_shows_the_weight_that_it_is_priced_with():
    result = run(replace(LOANS, model="logistic", class_shares=(0.5, 0.5)))
    outcome = result.test
    weight = 0.5 * len(outcome) / np.sum(outcome.actual == 1)
    assert outcome.bill[0, 1] == pytest.approx(outcome.confusion[0, 1] * weight * 4)
    assert f"bad × {weight:.3g}" in draw("confusion", Scene(result)).note
    listing = listing_of(result, Query())
    cost, counts_as = (column.values[listing.rows] for column in listing.columns[COST_COLUMN : COST_COLUMN + 2])
    assert cost @ counts_as == pytest.approx(outcome.total_cost)


def test_totals_are_over_the_cases_that_the_rows_stand_for():
    data = replace(LOANS.data, features=("u", "v"), weight="amount")
    result = run(replace(LOANS, data=data, model="logistic"))
    cases = data.column("amount").values[result.test.rows]
    total = cases @ LOANS.costs.factors[result.test.decisions, result.test.actual]
    assert float(table_rows(result, "results", exact=True)[1][-1]) == pytest.approx(total)
    always_good = 4 * cases[result.test.actual == 1].sum()
    sentence = saving_sentence(LOANS.costs, constant_baseline(result, result.test, 0))
    assert f"{always_good - total:.3g} EUR over these {cases.sum():.0f} cases" in sentence


def test_what_leaves_the_window_says_when_it_shows_individual_rows(tmp_path):
    result = run(LOANS.with_model("logistic"))
    on_a_row = Viewpoint(points="none", probe=(0, 0), probe_pinned=True, row=3)
    for viewpoint, shows_rows in ((Viewpoint(), True), (on_a_row, True), (Viewpoint(points="none"), False)):
        (figure,) = draw_panels(Scene(result, viewpoint), ["predictor"], FigureOptions())
        assert ("individual row" in figure.note) == shows_rows
    assert "individual row" in draw_panels(Scene(result, on_a_row), ["strategies"], FigureOptions())[0].note
    write_report(Scene(result), tmp_path / "report.html")
    assert "This report shows individual rows" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_category_that_one_row_has_is_not_named_as_a_group():
    result = run(LOANS.with_model("logistic"))
    codes = np.arange(len(LOANS.data)) % 2.0
    codes[result.test.rows[0]] = 2
    doctors = Column("doctor", codes, ("Ames", "Bell", "call Ann Lee back"))
    result = replace(result, data=replace(result.data, columns=(*result.data.columns, doctors)))
    (figure,) = draw_panels(Scene(result, Viewpoint(by="doctor")), ["groups"], FigureOptions())
    assert [name.rpartition(" (")[0] for _, name in figure.y.ticks] == ["Ames", "Bell", "(1 other)"]
    assert "individual row" in figure.note


@pytest.mark.parametrize(("cell", "is_quoted"), [("1", False), ("ask Ann", True)])
def test_a_scoring_report_says_when_it_quotes_a_row(tmp_path, cell, is_quoted):
    model = run(LOANS.with_model("logistic")).model
    (tmp_path / "new.csv").write_text("u,v,w,amount\n" + "0,0,0,1\n" * 9 + f"0,0,{cell},1\n", encoding="utf-8")
    scored = score_file(model, tmp_path / "new.csv", tmp_path / "out.csv")
    write_scoring_report(model, scored, "new.csv", tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("individual rows" in page) == ("ask Ann" in page) == is_quoted
