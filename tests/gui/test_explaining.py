"""Why a row was decided, the Explain tab, today's decisions and next month's file, in the window."""

import pandas as pd
import pytest
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtGui import QHelpEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.gui.dialogs.questions import CurrentWordsDialog
from tests.cli.calling import facts, succeeds
from tests.evaluation.evidence_files import COST_LINES, loans


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("loans")
    data = loans(folder / "loans.csv", branch=lambda bad, random: random.choice(["<b>east", "west"], len(bad)))
    (folder / "costs.csv").write_text("\n".join(COST_LINES))
    flags = ["--label=label", "--current=today", "--model=logistic", "--set=features=linear", "--set=C=1"]
    succeeds("train", data, "--costs", folder / "costs.csv", *flags, "--save-experiment", folder / "loans.csviz")
    succeeds("run", folder / "loans.csviz", "--out", folder / "loans.csvizmodel")
    return folder


@pytest.fixture
def app(launch, files):
    return launch(files / "loans.csviz")


def test_rows_are_sorted_searched_explained_and_exported(app, answer, tmp_path):
    tab = app.window.tabs.open("Rows")
    app.choose(tab.row_filter, "dear")
    QTest.keyClicks(tab.search, "EAST and cost > 0")
    app.settle()
    paid = [float(tab.model.index(at, 3).data()) for at in range(tab.model.rowCount())]
    assert paid == sorted(paid, reverse=True) and set(paid) == {1, 5}
    app.click(tab.table.viewport(), app.cell_centre(tab.table, 0, 1))
    number = tab.model.index(0, 0).data()
    assert f"Row {number} gets “good”, and is really “bad”" in tab.why.text.text()
    answer(saving=tmp_path / "rows.csv")
    app.click(tab.export_button)
    written = pd.read_csv(tmp_path / "rows.csv")
    assert list(written.Cost) == paid and set(written.branch) == {"<b>east"}


def test_a_point_picked_on_the_map_is_explained_until_the_probe_is_freed(app):
    frame = app.renderer.frame
    row = max(frame.scene.outcome.rows, key=lambda row: frame.scene.result.data.column("debt").values[row])
    app.click_plot(app.maps[0], tuple(frame.plane.points[row]))
    said = app.surfaces.why.text.text()
    assert f"Row {row + 1} gets “bad”" in said and "Chances" in said and "debt = " in said
    app.do("escape")
    assert "Row" not in app.surfaces.why.text.text()


def test_the_explain_tab_follows_edits_and_agrees_with_the_command(app, files):
    tab = app.window.tabs.open("Explain")
    app.choose(tab.group_by, "branch")
    app.settle(background=True)
    scene, said = app.renderer.frame.scene, facts("explain", files / "loans.csviz", "--by", "branch")
    assert [(one["name"], one["cost_increase"]) for one in said["columns"]] == [
        (rise.name, rise.cost_increase) for rise in scene.importance.columns
    ]
    assert [one["mean_cost"] for one in said["groups"]] == [group.cost.value for group in scene.breakdown.groups]
    assert app.window.tabs.views_on_show == ["columns", "reliability", "groups"]
    titles = []
    app.renderer.result_shown.connect(lambda: titles.append(tab.plots["columns"].figure.title))
    app.type_cost(1, 0, "9")  # a bad loan let through
    app.settle(background=True)
    assert titles[0].endswith("(before the edit)")  # the edit was answered without waiting for them
    assert tab.plots["columns"].figure.title == "Which columns matter"
    assert "bad above 10%" in [key.label for key in tab.plots["reliability"].figure.legend]


def test_today_is_the_first_baseline_and_its_words_can_be_matched(app, files):
    panel, today = app.window.outcome_panel, facts("run", files / "loans.csviz")["current"]
    (figure, text), (_, single) = panel.baselines.lines[:2]
    assert "today" in text.text() and float(figure.text()) == pytest.approx(today["mean_cost"], abs=0.001)
    QApplication.sendEvent(single, QHelpEvent(QEvent.Type.ToolTip, QPoint(2, 2), single.mapToGlobal(QPoint(2, 2))))
    assert "against always choosing" in panel.baselines.toolTip() and "95% interval" in panel.baselines.toolTip()
    app.click(panel.notes.cards[0].button)
    dialog = panel.findChild(CurrentWordsDialog)
    app.choose(dialog.choices["refuse"], "good")
    dialog.accept()
    app.settle()
    assert float(figure.text()) == pytest.approx(5 * (app.renderer.frame.scene.outcome.actual == 0).mean(), abs=0.01)


def test_a_scored_file_fills_outcome_and_can_be_given_reasons(app, files, answer, tmp_path):
    rows = pd.read_csv(files / "loans.csv")
    rows.assign(debt=100 * rows.debt + 300).to_csv(tmp_path / "new.csv", index=False)
    answer(opening=tmp_path / "new.csv", saving=tmp_path / "out.csv")
    app.score()
    app.window.notices.notice.offers["Score anyway"]()
    app.settle()
    panel = app.window.outcome_panel
    assert "600 labelled rows of new.csv" in panel.basis.text() and app.counts.sum() == 600
    assert "'debt' is far outside" in panel.notes.text() and "outside what was promised" in app.notice
    app.window.notices.notice.offers["Score again…"]()
    dialog = app.score_dialog()
    QTest.keyClick(dialog.reasons, Qt.Key.Key_Up)
    app.click(dialog.score_button)
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["reason 1"][scored.decision == "bad"].str.startswith("debt = ").mean() > 0.99


def test_a_model_file_offers_no_view_of_rows_that_it_lacks(launch, files):
    app = launch(files / "loans.csvizmodel")
    app.window.tabs.open("Explain")
    app.do("figure")
    offered = set(app.window.findChild(ExportDialog).ticks)
    assert "predictor" in offered and not offered & {"columns", "groups", "reliability", "confusion", "roc"}


def test_the_report_holds_the_comparison_until_an_edit_outdates_it(app):
    tab = app.window.tabs.open("Compare")
    for name, box in tab.model_boxes.items():
        box.setChecked(name in ("logistic", "cost-blind"))
    tab.repeats.setValue(1)
    app.click(tab.run_button)
    app.qtbot.waitUntil(lambda: not tab.worker.busy, timeout=60_000)
    handed = []
    app.window.exporter.report = handed.append
    app.do("report")
    app.type_cost(1, 0, "9")
    app.do("report")
    assert handed == [tab.comparison, None] and tab.comparison.best
