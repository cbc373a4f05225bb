import csv
import json
import shlex
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.cli import main
from csviz.costs.sheet import CostSheet
from csviz.data.splits import Split
from csviz.figures.figure import Image, Line, Points
from csviz.gui.dialogs import questions
from csviz.gui.dialogs.export_dialog import ExportDialog


def prepared(app, models, repeats):
    tab = app.window.tabs.open("Compare")
    for name, box in tab.model_boxes.items():
        if box.isChecked() != (name in models):
            QTest.mouseClick(box, Qt.MouseButton.LeftButton, pos=QPoint(8, box.height() // 2))
    tab.repeats.setValue(repeats)
    return tab


def finish(app, tab):
    app.qtbot.waitUntil(lambda: not tab.busy, timeout=120_000)
    app.settle()
    app.qtbot.waitUntil(lambda: not tab.busy, timeout=120_000)


def cells(tab):
    table = tab.standings.table
    return [
        [table.item(row, at).text().strip() for at in range(table.columnCount())] for row in range(table.rowCount())
    ]


def test_a_comparison_fills_in_exports_and_goes_out_of_date(app, tmp_path, monkeypatch, capsys):
    app.session.edit("smoothness", lambda old: old.with_setting("alpha", 0.03))
    tab = prepared(app, {"adversarial", "gmm-baseline"}, 1)
    assert not tab.export_button.isEnabled()
    app.click(tab.run_button)
    finish(app, tab)
    shown = {name: float(cost) for name, cost, *_ in cells(tab)}
    assert shown["Adversarial"] == pytest.approx(app.trainer.result.test.mean_cost, abs=6e-4)
    means = tab.standings.means.figure
    drawn = {dict(means.y.ticks)[dot.y[0]]: dot.x[0] for dot in means.layers if isinstance(dot, Points)}
    assert drawn == pytest.approx(shown, abs=6e-4)
    bars = [list(line.x) for line in means.layers if isinstance(line, Line)][1:]
    assert bars == [pytest.approx([float(end) for end in row[2].split(" to ")], abs=6e-4) for row in cells(tab)]
    assert all(any(isinstance(layer, Image) for layer in plot.figure.layers) for plot in tab.standings.plots)
    first, *_, last = tab.standings.plots
    width = np.ptp(last.figure.x.span)
    QTest.keyClick(first.area, Qt.Key.Key_Plus)  # the maps zoom together, and are drawn again
    app.qtbot.waitUntil(lambda: np.ptp(last.figure.x.span) == pytest.approx(0.8 * width, rel=0.02), timeout=60_000)
    assert "costs least" in tab.verdict.text()
    assert tab.minimumSizeHint().width() <= 680 and tab.minimumSizeHint().height() <= 560

    copy, copy_command, save_table, save_plots, *_ = tab.export_button.menu().actions()
    copy.trigger()
    assert [line.split("\t") for line in QApplication.clipboard().text().splitlines()][1:] == cells(tab)
    copy_command.trigger()
    finish(app, tab)
    main([*shlex.split(QApplication.clipboard().text())[1:], "--json"])
    remade = {one["name"]: one["mean_cost"] for one in json.loads(capsys.readouterr().out)["models"]}
    assert remade == {one.name: one.mean_cost for one in tab.comparison.standings}
    monkeypatch.setattr(questions, "ask_save_path", lambda *asked: str(tmp_path / "table.csv"))
    save_table.trigger()
    finish(app, tab)
    monkeypatch.setattr(questions, "ask_save_path", lambda *asked: str(tmp_path / "plots.svg"))
    save_plots.trigger()
    dialog = app.window.findChild(ExportDialog)
    with app.qtbot.waitSignal(dialog.saved, timeout=60_000):
        dialog.save_button.click()
    dialog.reject()
    saved = list(csv.reader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines()))
    assert [row[:3] for row in saved[1:]] == [row[:3] for row in cells(tab)]
    assert {*shown, "Above the best, on the same rows"} <= {
        text.text for text in ElementTree.parse(tmp_path / "plots.svg").findall(".//{*}text")
    }

    app.type_cost(1, 0, "7")
    assert "Out of date" in tab.notices.notice.text and tab.standings.means.layers.opacity() < 0.5
    app.do("undo")
    assert tab.notices.notice is None


def test_a_comparison_can_be_cancelled_and_keeps_what_it_had(app):
    tab = prepared(app, {"gmm-baseline"}, 1000)
    app.click(tab.run_button)
    app.qtbot.waitUntil(tab.export_button.isEnabled, timeout=60_000)
    assert tab.run_button.text() == "Cancel" and tab.progress.isVisible()
    app.click(tab.run_button)
    assert not tab.worker.busy and tab.notices.notice.text == "Stopped early."
    assert tab.verdict.text().startswith("So far")


def test_problems_are_said_in_place(app):
    tab, costs = prepared(app, {"gmm-baseline", "boosting"}, 1), app.session.experiment.costs
    with_extra = CostSheet.of([*costs.factors, [0.3] * 4], costs.classes, ["refer"])
    app.session.edit("add an action", lambda experiment: experiment.with_costs(with_extra))
    app.click(tab.run_button)
    finish(app, tab)
    assert [row[1] == "failed" for row in cells(tab)] == [False, True]
    assert "only choose among the classes" in tab.standings.notes.text()

    app.session.edit("test on none", lambda experiment: replace(experiment, split=Split(test_fraction=0)))
    app.click(tab.run_button)
    finish(app, tab)
    assert "needs rows to test on" in tab.notices.notice.text
    app.do("undo")
    assert tab.notices.notice is None


def test_the_results_keep_their_width_whether_or_not_they_scroll(app):
    """Their height follows their width, so a scroll bar that took room only at times would flicker for ever."""
    tab, widths = prepared(app, {"gmm-baseline", "cost-blind"}, 1), set()
    app.click(tab.run_button)
    finish(app, tab)
    for height in (500, 1200):
        app.window.resize(1366, height)
        finish(app, tab)
        widths.add(tab.standings.width())
    assert len(widths) == 1


def test_a_study_is_a_few_clicks_and_its_command_remakes_it(app, capsys):
    tab = prepared(app, {"adversarial", "gmm-baseline"}, 2)
    assert not tab.subject.isVisible()
    app.choose(tab.vary, "shares")
    app.choose(tab.subject, "C")
    tab.seed.selectAll()
    QTest.keyClicks(tab.seed, "7\r")
    assert app.session.experiment.seed == 7
    app.click(tab.run_button)
    finish(app, tab)
    view = tab.study_view
    assert view.curves.figure.x.label == "share of C"
    assert view.bound.isVisible() and not tab.standings.isVisible()
    drawn = [list(layer.y) for layer in view.curves.figure.layers if isinstance(layer, Points)]

    _, copy_command, _, _, copy_latex, _ = tab.export_button.menu().actions()
    copy_command.trigger()
    finish(app, tab)
    main([*shlex.split(QApplication.clipboard().text())[1:], "--json"])
    remade = json.loads(capsys.readouterr().out)["models"]
    assert drawn == [[point["mean_cost"] for point in model["curve"]] for model in remade]

    app.click(view.confusions.header)
    table = view.confusions.table
    assert [table.horizontalHeaderItem(at).text() for at in (1, 2)] == ["Predicted", "Actual A"]
    copy_latex.trigger()
    assert table.item(0, 2).text().replace("±", r"$\pm$") in QApplication.clipboard().text()
    app.type_cost(1, 0, "7")
    assert "Out of date" in tab.notices.notice.text


def test_the_boundaries_of_other_samples_lie_over_the_map_until_an_edit_outdates_them(app):
    def legend():
        return [key.label for key in app.window.tabs.open("Surfaces").maps.plots[0].figure.legend]

    app.session.change_view(layers=("draws",))
    app.qtbot.waitUntil(lambda: "10 other samples" in legend(), timeout=60_000)
    first = app.renderer.frame.scene.draws
    app.type_cost(1, 0, "7")
    app.qtbot.waitUntil(lambda: "10 other samples" in legend(), timeout=60_000)
    assert app.renderer.frame.scene.draws is not first
    assert all(model.costs == app.session.experiment.costs for model in app.renderer.frame.scene.draws)


def test_the_outcome_sets_the_games_bound_beside_the_randomised_cost(app):
    app.window.outcome_panel.randomised.trigger()
    app.settle()
    result = app.trainer.result
    game = result.model.equilibrium(result.data.X[result.test.rows])
    amount, name = app.window.outcome_panel.baselines.lines[0]
    holds = result.test.randomised().mean_cost <= game.expected_cost.mean()
    assert float(amount.text()) == pytest.approx(game.expected_cost.mean(), abs=6e-4)
    assert "Theorem 4" in name.text() and ("holds" if holds else "fails") in name.text()
