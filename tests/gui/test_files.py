import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QTextBrowser

from csviz import load_model
from csviz.cli import main
from csviz.common.files import bundled
from csviz.gui.app import catch_unexpected_errors

SAMPLES = bundled("sample_data")


def drop(app, path, on):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path))])
    at, rest = on.mapTo(app.window, on.rect().center()), (Qt.CopyAction, data, Qt.LeftButton, Qt.NoModifier)
    QApplication.sendEvent(app.window, QDragEnterEvent(at, *rest))
    QApplication.sendEvent(app.window, QDropEvent(QPointF(at), *rest))
    app.settle()


def test_a_dropped_spreadsheet_reaches_a_confusion_matrix_and_scored_rows(app, answer, tmp_path):
    drop(app, SAMPLES / "loans.csv", app.window.tabs)
    QTest.keyClick(app.window.findChild(QDialog), Qt.Key.Key_Return)
    app.qtbot.waitUntil(lambda: app.session.experiment.data.name.startswith("loans"), timeout=60_000)
    app.settle()
    assert "The blend is made of" in app.window.outcome_panel.notes.text()
    assert app.session.tab == "Explain"
    app.do("tab1")
    assert "slice" in app.surfaces.maps.note.text()
    drop(app, SAMPLES / "loans_costs.csv", app.costs)
    assert app.counts.shape == (3, 2)
    answer(SAMPLES / "new_loans.csv", tmp_path / "scored.csv")
    app.score()
    assert set(pd.read_csv(tmp_path / "scored.csv")["decision"]) <= set(app.session.experiment.costs.actions)
    assert "Wrote" in app.notice


def test_wide_data_can_be_sliced_and_cut_to_two_columns(launch):
    app = launch(SAMPLES / "iris.csv")
    result, bar = app.trainer.result, app.surfaces.axes
    row = int(result.test.rows[0])
    app.click_plot(app.maps[0], tuple(app.renderer.frame.plane.points[row]))
    held = app.renderer.frame.plane.held
    assert any(all(result.data.column(name).values[at] == held[name] for name in held) for at in result.test.rows)
    app.click(bar.slice_button)
    name, slider = next(iter(app.surfaces.sliders.controls.items()))
    QTest.keyClick(slider, Qt.Key.Key_End)
    app.settle()
    assert app.renderer.frame.plane.held[name] == result.data.column(name).values.max()
    app.choose(bar.x_choice, name)
    assert app.maps[0].figure.x.label == name
    assert app.trainer.result is result
    axes = app.renderer.frame.plane.axes
    app.click(bar.only_these_button)
    assert app.trainer.result.model.features == axes


def test_a_failed_load_leaves_the_work_untouched(app, tmp_path):
    (tmp_path / "bad.csv").write_bytes(b"\x00\x01\x02" * 99)
    app.type_cost(0, 1, "3")
    state = app.session.state
    app.window.opener.open(str(tmp_path / "bad.csv"), preview=False)
    app.settle()
    assert app.window.notices.notice.is_problem
    assert app.session.state is state


def test_a_saved_experiment_opens_as_it_was_and_run_gives_its_numbers(app, launch, answer, tmp_path, capsys):
    app.do("pin")
    app.type_cost(2, 0, "6")
    app.wheel(app.maps[0], (0, 0), 2)
    assert app.window.isWindowModified()
    answer(saving=tmp_path / "work.csviz")
    app.do("save")
    assert not app.window.isWindowModified()
    again = launch(tmp_path / "work.csviz")
    again.settle(background=True)
    assert again.session.viewpoint == app.session.viewpoint
    assert len(again.renderer.frame.scene.pins) == 1
    np.testing.assert_array_equal(again.counts, app.counts)
    main(["run", str(tmp_path / "work.csviz"), "--json"])
    assert json.loads(capsys.readouterr().out)["test"]["confusion"] == app.counts.tolist()


def test_quitting_asks_before_losing_changes(app, answer, tmp_path):
    app.type_cost(0, 1, "3")
    answer(choice=None)
    QApplication.sendEvent(app.window.windowHandle(), QCloseEvent())  # as the window manager does
    app.settle()
    assert app.window.isVisible()
    asked = answer(saving=tmp_path / "kept.csviz", choice=0)
    app.do("quit")
    assert len(asked) == 2
    assert (tmp_path / "kept.csviz").exists()
    assert not app.window.isVisible()


def test_unsaved_work_is_offered_after_a_crash_but_not_while_its_window_runs(app, launch):
    app.type_cost(0, 1, "17")
    copy = app.window.opener.recovery.copy
    app.qtbot.waitUntil(copy.exists, timeout=20_000)
    assert "unsaved" not in launch().notice
    shutil.copy(copy, copy.with_stem("crashed"))
    after = launch()
    after.window.notices.notice.offers["Recover it"]()
    after.settle()
    assert after.cost(0, 1) == 17
    assert after.window.isWindowModified()


def test_an_exported_model_decides_as_shown_and_opens_in_the_window(app, answer, tmp_path):
    answer(saving=tmp_path / "m.csvizmodel")
    app.do("model")
    result = app.trainer.result
    decided = load_model(tmp_path / "m.csvizmodel").predict(result.data.X[result.test.rows])
    assert decided.tolist() == [result.data.classes[action] for action in result.test.decisions]
    app.window.opener.open(str(tmp_path / "m.csvizmodel"))
    app.settle()
    assert app.maps[0].figure.layers
    assert app.window.outcome_panel.cost.text() == "–"
    assert not app.costs.isEnabled()
    app.do("undo")
    np.testing.assert_array_equal(app.counts, result.test.confusion)


def test_no_export_replaces_the_data_it_came_from(launch, answer, tmp_path):
    data = shutil.copy(SAMPLES / "screening.csv", tmp_path / "data.csv")
    app = launch(data)
    answer(saving=data)
    for name in ("points", "confusionExport", "saveCosts", "model", "report", "save"):
        app.session.notify(None)
        app.do(name)
        assert "overwritten" in app.notice, name
    assert data.read_bytes() == (SAMPLES / "screening.csv").read_bytes()


def test_costs_go_through_the_clipboard_and_a_bare_block_asks_which_way_round(app, answer):
    app.type_cost(0, 3, "4")
    costs = app.session.experiment.costs
    app.do("copyCosts")
    app.do("transpose")
    assert (app.cost(3, 0), app.cost(0, 3)) == (4, 1)
    app.do("pasteCosts")
    assert app.session.experiment.costs == costs
    QApplication.clipboard().setText("0\t9\t1\t1\n1\t0\t1\t1\n1\t1\t0\t1\n1\t1\t1\t0\n")
    asked = answer(choice=1)
    app.do("pasteCosts")
    assert "Predicting B when it is really A costs 9" in asked[0]
    assert (app.cost(1, 0), app.cost(0, 1)) == (9, 1)


def test_tuning_on_the_test_rows_is_remarked_on_once(launch):
    app, reminders = launch(SAMPLES / "screening.csv"), []
    app.session.noticed.connect(reminders.append)
    for model in ["gmm", "adversarial"] * 6:
        app.choose(app.window.model_panel.picker, model)
    (reminder,) = reminders
    rows = app.trainer.result.test.rows
    reminder.offers["Fresh split"]()
    app.settle()
    assert not np.array_equal(rows, app.trainer.result.test.rows)


def test_an_unexpected_error_is_shown_and_logged_and_the_work_stays(app, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.excepthook", None)
    catch_unexpected_errors(app.window)
    with monkeypatch.context() as broken:
        broken.setattr("csviz.gui.work.trainer.run", lambda *_, **__: 1 / 0)
        app.type_cost(0, 1, "3")
    app.window.notices.notice.offers["Copy details"]()
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert "ZeroDivisionError" in (tmp_path / "home" / "csviz.log").read_text("utf-8")
    app.do("train")
    assert app.renderer.is_current
    assert app.cost(0, 1) == 3


def test_help_opens_the_tour_and_lists_the_shortcuts(app):
    app.do("tour")
    app.do("shortcuts")
    tour, keys = (browser.toPlainText() for browser in app.window.findChildren(QTextBrowser))
    assert "tour" in tour.splitlines()[0]
    assert "Export figure\nCtrl+E" in keys


def test_the_layout_and_theme_are_remembered(app, launch):
    app.do("darkTheme")
    app.window.centralWidget().moveSplitter(340, 1)
    width = app.window.centralWidget().sizes()[0]
    app.window.close()
    again = launch()
    assert again.session.style.dark
    again.window.resize(app.window.size())
    assert again.window.centralWidget().sizes()[0] == width


def test_renamed_classes_keep_their_costs_and_shares_when_the_file_is_read_again(launch, answer, tmp_path):
    app = launch(SAMPLES / "screening.csv")
    app.type_cost(0, 2, "9")
    app.session.edit("names", lambda old: replace(old.renamed("ill", "a case"), class_shares=(0.5, 0.3, 0.2)))
    before = app.session.experiment
    answer(shutil.copy(SAMPLES / "screening.csv", tmp_path / "test.csv"))
    app.window.opener.ask_test_file()
    app.settle()
    after = app.session.experiment
    assert (after.costs, after.class_shares, after.data.test_rows) == (before.costs, before.class_shares, 600)
    assert after.data.labels.tolist() == before.data.labels.tolist() * 2


def test_generated_data_never_takes_the_place_of_unsaved_work_or_of_its_file(launch, answer, tmp_path):
    app = launch(SAMPLES / "screening.csv")
    app.type_cost(0, 2, "9")
    answer(choice=None)
    app.choose(app.window.data_panel.source, "moons")
    assert app.window.data_panel.source.currentText() == app.session.experiment.data.name == "screening.csv"
    answer(saving=tmp_path / "work.csviz", choice=0)
    app.choose(app.window.data_panel.source, "moons")
    assert (app.session.experiment.data.name, app.window.saver.path) == ("Moons", None)
    assert (tmp_path / "work.csviz").exists()


def test_a_typed_suffix_of_another_format_is_refused_and_a_missing_one_is_added(app, monkeypatch, tmp_path):
    def export_python_as(name):
        monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / name), "Python (*.py)"))
        app.do("python")

    export_python_as("rule.csv")
    assert "An exported model cannot be written as .csv" in app.notice
    assert list(tmp_path.glob("rule*")) == []
    export_python_as("rule.v2")
    assert list(tmp_path.glob("rule*")) == [tmp_path / "rule.v2.py"]
