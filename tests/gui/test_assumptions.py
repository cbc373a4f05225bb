"""Assumptions in the window, and the lending job from a template to its answer, there and on the command line."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QLabel, QScrollArea

from csviz.cli.entry import main
from csviz.export.commands import as_command
from csviz.figures.maps.probe import probe_at
from csviz.figures.scene import Scene

LOANS = Path(__file__).parents[2] / "sample_data" / "loans.csv"
ACTIONS = np.array(["approve", "decline", "review"])
ASSUMED = {"margin": 0.06, "loss": 0.55, "review_fee": 12, "review_error": 0.3}
MOVED = {"margin": (0.045, 0.075), "loss": (0.4, 0.7), "review_fee": (9, 15), "review_error": (0.225, 0.375)}


def type_in(app, box, text):
    box.selectAll()
    QTest.keyClicks(box, text)
    QTest.keyClick(box, Qt.Key.Key_Return)
    app.settle()


def drag(app, slider, *positions):
    slider.setSliderDown(True)
    for position in positions:
        slider.setValue(position)
        app.wait_for_frame()
        yield app.renderer.frame.scene.result
    slider.setSliderDown(False)
    app.settle()


def profits(amount, chance_of_default, margin, loss, review_fee, review_error):
    """Return each action's expected profit, of shape (rows, actions)."""
    earned = (1 - chance_of_default) * margin * amount
    lost = chance_of_default * loss * amount
    reviewed = (1 - review_error) * earned - review_error * lost - review_fee
    return np.column_stack([earned - lost, 0 * amount, reviewed])


def test_the_lending_job(launch, tmp_path, capsys):
    path = str(tmp_path / "loans.csviz")
    assert main(["train", str(LOANS), "--model", "logistic", "--save-experiment", path]) == 0
    app = launch(path)
    panel = app.window.cost_panel
    assert panel.assumptions.isHidden()
    assert "What if" in app.window.tabs.unavailable

    app.trigger(panel.templates_menu.actions()[0])
    dialog = panel.findChild(QDialog)
    assert (dialog.event_class.value, dialog.stake_column.value) == ("defaulted", "amount")
    QTest.keyClicks(dialog.unit, "EUR")
    QTest.keyClicks(dialog.rows_a_year, "20,000")
    type_in(app, dialog.boxes["margin"], "8")
    assert "If you mean 8%" in dialog.problem.text()
    type_in(app, dialog.boxes["margin"], "8%")
    tab = app.window.tabs.open("What if")
    app.click(tab.keep_button)
    kept = app.trainer.result
    list(drag(app, panel.assumptions.rows["margin"].slider, 35, 30))
    app.settle(background=True)
    result = app.trainer.result
    assert panel.assumptions.rows["margin"].box.text() == "6%"

    # The calculation takes only the model's probabilities, and the loss within its range that it acts on.
    rows = pd.read_csv(LOANS).iloc[result.test.rows]
    amount = rows.amount.str.replace(r"[€,]", "", regex=True).astype(float).to_numpy()
    defaulted = (rows.outcome == "defaulted").to_numpy(float)
    chance = result.test.probabilities[:, result.data.classes.index("defaulted")]
    now = profits(amount, chance, **{**ASSUMED, "loss": result.model.acted_on[0]}).argmax(axis=1)
    before = profits(amount, chance, **{**ASSUMED, "margin": 0.08, "loss": kept.model.acted_on[0]}).argmax(axis=1)

    def a_year(decisions, **changes):
        return 20_000 * profits(amount, defaulted, **{**ASSUMED, **changes})[np.arange(len(rows)), decisions].mean()

    changed = pd.Series(list(zip(ACTIONS[before], ACTIONS[now], strict=True)))[before != now].value_counts().to_dict()
    swings = {
        name: abs(a_year(now, **{name: high}) - a_year(now, **{name: low})) for name, (low, high) in MOVED.items()
    }
    ranking = sorted(swings, key=swings.get, reverse=True)
    assert a_year(now) < a_year(before, margin=0.08)
    assert changed

    outcome = " | ".join(label.text() for label in app.window.outcome_panel.findChildren(QLabel) if label.isVisible())
    assert f"{a_year(now):,.0f}" in app.window.outcome_panel.cost.text()
    assert f"{sum(changed.values())} of 360 decisions changed" in outcome
    assert all(f"{old} → {new}" in outcome for old, new in changed)
    assert "before the edit" not in outcome  # it is the kept result, which has its own line
    assert f"takes loss as {100 * result.model.acted_on[0]:.3g}%" in probe_at(Scene(result)).sentence
    assert [name for _, name in tab.chart.figure.y.ticks] == ranking
    assert f"matters most is {ranking[0]}" in tab.chart.figure.note
    scenarios = [[tab.table.item(line, position).text() for position in (1, 2)] for line in (0, 1)]
    assert scenarios == [["6%", f"{a_year(now):,.0f}"], ["8%", f"{a_year(before, margin=0.08):,.0f}"]]

    app.window.resize(1366, 768)
    app.qtbot.wait(50)
    slider = panel.assumptions.rows["margin"].slider
    assert slider.width() > slider.maximum()  # so the pointer reaches every step
    sides = [area for area in app.window.findChildren(QScrollArea) if area.isVisible()]
    app.qtbot.waitUntil(lambda: [side.verticalScrollBar().maximum() for side in sides] == [0, 0])

    capsys.readouterr()
    options = "--model logistic --template lending --rows-a-year 20000 --assume margin=6% --scenario margin=8% --json"
    assert main(["train", str(LOANS), *options.split()]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert -20_000 * printed["test"]["mean_cost"] == pytest.approx(a_year(now))
    assert {(change["from"], change["to"]): change["rows"] for change in printed["kept"][0]["changes"]} == changed
    assert sum(change["saving"] for change in printed["kept"][0]["changes"]) * 20_000 == pytest.approx(
        a_year(now) - a_year(before)
    )
    assert [effect["name"] for effect in printed["sensitivity"]] == ranking

    assert "--rows-a-year 20000 " in as_command(result, windows=False)
    assert main([*shlex.split(as_command(result, windows=False))[1:], "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["test"] == printed["test"]


def test_an_unknown_name_becomes_an_assumption_whose_slider_moves_every_cell(app):
    panel = app.window.cost_panel
    app.type_cost(0, 1, "rate * fee")
    for name, value in (("rate", "50%"), ("fee", "4..8")):
        assert name in panel.offer.question.text()
        assert app.cost(0, 1) == 1
        type_in(app, panel.offer.box, value)
    assert panel.offer.isHidden()
    app.type_cost(1, 0, "fees + 1")
    app.click(panel.offer.correct_button)
    np.testing.assert_allclose(app.session.experiment.costs.factors[[0, 1], [1, 0]], [3, 7])

    before = app.session.experiment
    slider = panel.assumptions.rows["fee"].slider
    shown = [result.test.costs[[0, 1], [1, 0]] for result in drag(app, slider, 50, 0)]
    np.testing.assert_allclose(shown, [[5, 11], [1, 3]])
    assert panel.assumptions.rows["fee"].box.text() == "0..4"
    app.do("undo")
    assert app.session.experiment is before

    rate = panel.assumptions.rows["rate"]
    type_in(app, rate.box, "much")
    assert "It stays at 50%" in rate.problem.text()
    type_in(app, rate.box, "0.25")
    assert rate.box.text() == "25%"
    assert rate.problem.isHidden()

    app.type_cost(0, 1, "2")
    assert list(panel.assumptions.rows) == ["fee"]

    classes = ",".join(app.session.experiment.costs.classes)
    n_classes = len(app.session.experiment.costs.classes)
    QApplication.clipboard().setText(f"action,{classes}\nwait{',3' * n_classes}\nact{',2 * fee' * n_classes}")
    app.do("pasteCosts")
    assert app.session.experiment.costs.actions == ("wait", "act")
    np.testing.assert_allclose(app.session.experiment.costs.factors[1], 2 * 6)


def test_a_model_file_keeps_its_assumptions_and_their_sliders(launch, tmp_path):
    path = str(tmp_path / "screening.csvizmodel")
    words = ["train", str(LOANS.with_name("screening.csv")), "--model", "gmm-baseline", "--template", "screening"]
    assert main([*words, "--assume", "false_alarm=300", "--out", path]) == 0
    app = launch(path)
    row = app.window.cost_panel.assumptions.rows["false_alarm"]
    assert row.box.text() == "300"
    list(drag(app, row.slider, 80))
    assert row.box.text() == "800"
    model = app.trainer.result.model
    assert model.implied_costs_at()[model.costs.actions.index("refer")].max() == 800
