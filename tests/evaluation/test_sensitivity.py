"""The sensitivity of an outcome to its assumptions, and scenarios, against sums over the rows done here."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csviz.costs.assumptions import is_linear_in
from csviz.evaluation.scenarios import scenario_table
from csviz.evaluation.sensitivity import sensitivity_of
from csviz.experiment.interpolation import can_interpolate, dragged_subject, run_interpolated
from csviz.experiment.run import run
from csviz.figures.figure import Boxes
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw
from csviz.readers.costs.cells import parse_cell
from csviz.scripting.request import open_request

LINES = [
    "action \\ actual,good,bad",
    "allow,0,min(cap; loss * amount)",
    "block,alarm / patience,0",
    "review,fee,fee + 0.2 * loss * amount",
]
VALUES = {"cap": 400.0, "loss": 0.8, "alarm": 120.0, "patience": 2.0, "fee": 15.0}
ACTIONS = ["allow", "block", "review"]


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    rng = np.random.default_rng(0)
    is_bad = rng.random(600) < 0.3
    score = rng.normal(size=600) + 2 * is_bad
    today = np.where(score + rng.normal(size=600) > 1, "block", "allow")
    table = pd.DataFrame(
        {
            "score": score,
            "amount": rng.uniform(10, 900, 600).round(),
            "cases": rng.integers(1, 4, 600),
            "today": np.where(rng.random(600) < 0.2, "", today),
            "label": np.where(is_bad, "bad", "good"),
        }
    )
    path = tmp_path_factory.mktemp("rows") / "rows.csv"
    table.to_csv(path, index=False)
    return table, path


def result_of(path, **options):
    options = {"model": "logistic", "label": "label", "cost_lines": LINES, "assume": VALUES, **options}
    return run(open_request({"data": path, "weight": "cases", "current": "today", **options})[0].experiment)


def mean_cost(table, actions, cap, loss, alarm, patience, fee):
    if_bad = {"allow": np.minimum(cap, loss * table.amount), "block": 0, "review": fee + 0.2 * loss * table.amount}
    if_good = {"allow": 0, "block": alarm / patience, "review": fee}
    paid = sum((actions == name) * np.where(table.label == "bad", if_bad[name], if_good[name]) for name in ACTIONS)
    return np.average(paid, weights=table.cases)


def leads(table, values):
    """Return the rule's saving against each baseline."""
    rule = mean_cost(table, table.decision, **values)
    savings = {f"always {name!r}": mean_cost(table, name, **values) - rule for name in ACTIONS}
    known = table[table.today != ""]
    savings["today's decisions"] = mean_cost(known, known.today, **values) - mean_cost(known, known.decision, **values)
    return savings


def decided(table, result):
    return table.iloc[result.test.rows].assign(decision=np.array(ACTIONS)[result.test.decisions])


def test_effects_and_break_evens_agree_with_sums_over_the_rows(rows):
    table, path = rows
    result = result_of(path)
    tested = decided(table, result)
    effects = sensitivity_of(result).effects
    assert [effect.swing for effect in effects] == sorted((effect.swing for effect in effects), reverse=True)
    assert sum(len(effect.break_evens) for effect in effects) >= 5
    for effect in effects:
        name = effect.assumption.name
        assert effect.ends == pytest.approx((0.75 * VALUES[name], 1.25 * VALUES[name]))
        expected = [mean_cost(tested, tested.decision, **{**VALUES, name: end}) for end in effect.ends]
        assert effect.mean_costs == pytest.approx(expected)
        for found, bound in ((effect.below, 0), (effect.above, 100 * VALUES[name])):
            on_the_way = np.linspace(VALUES[name], found.value if found else bound, 8)[:-1]
            assert all(min(leads(tested, {**VALUES, name: value}).values()) > 0 for value in on_the_way)
            if found:
                assert leads(tested, {**VALUES, name: found.value})[found.baseline] == pytest.approx(0, abs=1e-3)
    assert "today's decisions" in {found.baseline for effect in effects for found in effect.break_evens}


def test_a_baseline_that_breaks_a_limit_is_not_one_to_beat(rows):
    effects = sensitivity_of(result_of(rows[1], limits="predicted=review,at-most=50%")).effects
    baselines = {found.baseline for effect in effects for found in effect.break_evens}
    assert baselines
    assert "always 'review'" not in baselines


def test_a_rule_without_a_lead_has_no_break_even(rows):
    analysis = sensitivity_of(result_of(rows[1], assume={**VALUES, "alarm": 0}))
    assert "As it stands, the rule does not beat always 'block'." in analysis.sentences()
    assert not any(effect.break_evens for effect in analysis.effects)


def test_assumptions_that_matter_equally_are_both_named():
    result = run(open_request({"generate": "moons", "model": "logistic", "template": "campaign"})[0].experiment)
    most, tie = sensitivity_of(result).sentences()
    assert {most.split(":")[0].split()[-1], tie.rstrip(".").split()[-1]} == {"uplift", "response_value"}


def test_the_chart_has_a_bar_between_each_assumptions_totals(rows):
    table, path = rows
    result = result_of(path, assume={**VALUES, "loss": "10%..100%"}, rows_a_year=1000)
    figure = draw("sensitivity", Scene(result))
    assert figure.y.ticks[0][1] == "loss"
    assert "matters most is loss: from 10% to 100%, the cost a year" in figure.note
    tested = decided(table, result)
    low, middle, high = (1000 * mean_cost(tested, tested.decision, **{**VALUES, "loss": end}) for end in (0.1, 0.55, 1))
    parts = [layer.regions[0][:2] for layer in figure.layers if isinstance(layer, Boxes)]
    np.testing.assert_allclose(parts[:2], [(low, middle), (middle, high)])


def test_each_scenario_is_priced_under_its_own_assumptions(rows):
    table, path = rows
    other_values = {**VALUES, "fee": 5.0}
    result = result_of(path, rows_a_year=1000)
    kept = result_of(path, assume=other_values)
    header, now_row, kept_row = scenario_table(result, [kept], exact=True)
    now = decided(table, result)
    other = decided(table, kept)
    assert header[:3] == ["Scenario", "fee", "Cost a year"]
    assert now_row[:2] == ["Now", "15"]
    assert kept_row[:2] == ["Kept: fee 5", "5"]
    totals = [1000 * mean_cost(other, actions, **other_values) for actions in (other.decision, now.decision, *ACTIONS)]
    n_changed = now.cases[now.decision != other.decision].sum()
    assert n_changed > 0
    assert list(map(float, kept_row[2:])) == pytest.approx([*totals[:2], min(totals[2:]), n_changed])


@pytest.mark.parametrize(
    ("text", "is_linear"),
    [
        ("(1 - a) * b + a * min(b, x) / 3", True),
        ("b / x", True),
        ("a * x * a", False),
        ("x / a", False),
        ("max(0, -a)", False),
    ],
)
def test_a_formula_is_known_to_be_linear_or_not(text, is_linear):
    assert is_linear_in(parse_cell(text, ["x"], assumed=["a", "b"]), "a") == is_linear


def test_a_drag_of_an_assumption_interpolates_between_two_fits(rows):
    start = result_of(rows[1], model="adversarial", settings={"features": "linear", "alpha": 0.01})
    experiment = start.experiment
    moved = experiment.with_costs(experiment.costs.assuming({"fee": 24}))
    assert dragged_subject(experiment.costs, moved.costs, selected=(0, 0)) == "fee"
    assert can_interpolate(moved, "fee", start.stages)
    preview = run_interpolated(moved, "fee", start.stages)
    for fee, is_fitted in ((20, True), (24, False), (30, True)):
        at_fee = replace(moved, costs=moved.costs.assuming({"fee": fee}))
        assert start.stages.has_fit(at_fee, start.train.rows) == is_fitted
    assert np.mean(preview.test.decisions == run(moved, start.stages).test.decisions) > 0.9
