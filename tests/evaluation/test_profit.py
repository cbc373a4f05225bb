"""A table of gains is reported as profit, for a year, and with the decisions that changed."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csviz import Limit
from csviz.evaluation.changes import changes_from_kept
from csviz.experiment.run import run
from csviz.figures.maps.probe import probe_at
from csviz.figures.print.files import FigureOptions
from csviz.figures.print.panels import draw_panels
from csviz.figures.scene import Scene, Viewpoint
from csviz.figures.views.cost_curves import cost_curve
from csviz.scripting.request import open_request
from tests.cli.calling import facts, succeeds
from tests.scoring.campaign import write_campaign


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("campaign")


@pytest.fixture(scope="module")
def arguments(folder):
    return [*write_campaign(folder), "--model", "logistic", "--rows-a-year", "20000"]


@pytest.fixture(scope="module")
def result(folder, arguments):
    options = {"data": folder / "past.csv", "label": "outcome", "current": "today", "costs": folder / "gains.csv"}
    options |= {"assume": {"margin": "30%", "fee": 12}, "model": "logistic", "rows_a_year": 20000}
    return run(open_request(options)[0].experiment)


def decided_rows(folder, result):
    """Return the test rows with the result's decision, and what a call to each of them really earned."""
    rows = pd.read_csv(folder / "past.csv").iloc[result.test.rows]
    margin = result.experiment.costs.assumption("margin").value
    earned = np.where(rows.outcome == "buys", margin * rows.spend, 0) - 12
    return rows.assign(decision=np.array(result.experiment.costs.actions)[result.test.decisions], earned=earned)


def test_the_profit_has_the_same_interval_as_the_extra_profit_over_earning_nothing(result):
    outcome = result.test
    nobody = outcome.deciding(result.experiment.costs.actions.index("skip"))
    low, high = outcome.interval
    assert outcome.saving_over(nobody).interval == pytest.approx((-high, -low))


def test_a_year_of_profit_and_the_changes_from_today(folder, arguments, result):
    rows = decided_rows(folder, result)
    a_year = 20000 / len(rows)
    profit = rows.earned[rows.decision == "call"].sum() * a_year
    added = rows.earned[(rows.today == "skip") & (rows.decision == "call")]
    dropped = -rows.earned[(rows.today == "call") & (rows.decision == "skip")]

    found = facts("train", *arguments)
    assert found["year"]["profit"] == pytest.approx(profit) and found["gains"]
    assert found["test"]["mean_cost"] == pytest.approx(-profit / 20000)
    changes = {change["to"]: (change["rows"], change["total_saving"]) for change in found["current"]["changes"]}
    assert changes["call"] == pytest.approx((len(added), added.sum()))
    assert changes["skip"] == pytest.approx((len(dropped), dropped.sum()))

    succeeds("report", *arguments, "--out", folder / "report.html")
    page = re.sub(r"<style.*?</style>|<[^>]*>", " ", (folder / "report.html").read_text(), flags=re.DOTALL)
    is_skipped = rows.decision == "skip"
    buys = rows.outcome == "buys"
    lost = max(rows.earned[is_skipped & buys].sum(), -rows.earned[~is_skipped & ~buys].sum())
    assert f"That comes to {lost * a_year:,.0f} EUR a year" in page
    assert re.search(rf"What they earn a year.*{rows.earned[~is_skipped & buys].sum() * a_year:,.0f}", page, re.DOTALL)
    for text in (succeeds("train", *arguments).out, page.replace("&#39;", "'")):
        assert f"that is {profit:,.0f} EUR a year" in text
        assert "more than today's decisions" in text and "more than always choosing 'call'" in text
        assert "assumes that margin is 30% and fee is 12" in text and "matters most is margin" in text
        assert re.search(rf"call → skip\s+{len(dropped)}\s+{re.escape(f'{dropped.sum() * a_year:+,.0f}')}", text)
        assert not re.search(r"costs?:? [-−]\d|adversar|predictor|\bgame\b", text, re.IGNORECASE)


def test_a_floor_on_precision_is_priced_as_profit(arguments):
    said = succeeds("train", *arguments, "--limit", "predicted=call,precision-at-least=45%").out
    assert re.search(r"as if choosing call earned [\d.]+ EUR less when wrong, and more when right", said)


def test_a_share_just_over_its_limit_does_not_read_as_the_limit(result):
    call = result.experiment.costs.actions.index("call")
    decisions = np.where(np.arange(270) < 82, call, 1 - call)
    summary = replace(result.limit_summary, test=replace(result.test, decisions=decisions))
    sentence = summary._describe_share(Limit(at_most=0.3, predicted="call"), summary.test, "test")
    assert "82 of 270, 30.4% " in sentence and "over the limit" in sentence


def test_a_lower_margin_earns_less_and_its_changes_are_priced_at_that_margin(folder, result):
    experiment = result.experiment
    leaner = run(experiment.with_costs(experiment.costs.assuming({"margin": 0.15})), result.stages)
    wording = experiment.costs.wording
    assert 0 < wording.signed(leaner.test.mean_cost) < wording.signed(result.test.mean_cost)
    rows = decided_rows(folder, leaner)
    dropped = rows.earned[(decided_rows(folder, result).decision == "call") & (rows.decision == "skip")]
    changes = changes_from_kept(leaner, result)
    [change] = changes.changes
    assert (change.before, change.after, change.cases) == ("call", "skip", len(dropped))
    assert changes.worth([change]) == pytest.approx(-dropped.sum() * 20000 / len(rows))


def test_the_chart_at_the_probe_marks_the_greatest_expected_profit(result):
    scene = Scene(result, Viewpoint(probe=(2.0, -1.0)))
    [figure] = draw_panels(scene, ["objective"], FigureOptions())
    assert figure.y.label == "expected profit (EUR)"
    assert figure.layers[-1].y[0] == pytest.approx(-probe_at(scene).expected.min()) and figure.layers[-1].y[0] > 0


def test_a_range_of_percentages_is_drawn_as_percentages(result):
    costs = result.experiment.costs
    ranged = costs.with_assumptions([costs.assumption("margin").between(0.2, 0.4)])
    figure = cost_curve(Scene(run(result.experiment.with_costs(ranged), result.stages)))
    assert figure.x.label == "margin (%)"
    assert figure.layers[0].x[[0, -1]] == pytest.approx([20, 40])


def test_the_sweep_is_of_a_year_s_profit_over_the_gain_as_it_is_shown(result):
    call_ignored = (result.experiment.costs.actions.index("call"), 1)
    [figure] = draw_panels(Scene(result, Viewpoint(cell=call_ignored)), ["sweep-cost"], FigureOptions())
    marker = figure.layers[-1]
    assert figure.y.label == "profit a year (EUR)"
    assert (marker.x[0], marker.y[0]) == pytest.approx((-1, -20000 * result.test.mean_cost))
