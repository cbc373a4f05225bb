"""The first screen is calm, and what it leaves out is easy to reach, by mouse and by keyboard."""

import sys
import tomllib
from pathlib import Path
from pkgutil import resolve_name

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLabel,
    QLineEdit,
    QTabBar,
    QWidget,
)

from csviz.gui import app as program
from csviz.gui.panels.matrix import _cell_pixmap
from csviz.models.catalog import MODELS

ROOT = Path(__file__).parents[2]
CONTROL_TYPES = (QAbstractButton, QAbstractItemView, QAbstractSlider, QAbstractSpinBox, QComboBox, QLineEdit)


def controls_on_show(window):
    """Name every menu, tab, link, button, box, slider and table. A table counts once, and the maps are pictures."""
    names = [action.text() for action in window.menuBar().actions()]
    for widget in window.findChildren(QWidget):
        if not widget.isVisible() or isinstance(widget.parent(), CONTROL_TYPES):
            continue
        if isinstance(widget, QTabBar):
            names += [widget.tabText(at) for at in range(widget.count()) if widget.isTabVisible(at)]
        elif isinstance(widget, QLabel):
            names += ["link"] * widget.text().count("<a ")
        elif isinstance(widget, CONTROL_TYPES):
            names.append(widget.accessibleName() or getattr(widget, "text", widget.objectName)())
    return names


def titles(menu):
    return [entry.text().replace("&", "") for entry in menu.actions() if entry.isVisible() and entry.text()]


def test_the_first_screen_has_at_most_35_controls_and_large_maps(app):
    app.window.resize(1366, 768)
    app.settle(background=True)
    controls = controls_on_show(app.window)
    assert {"Data", "Open…", "Cost of the selected cell", "Model", "Export"} <= set(controls)
    assert len(controls) <= 35, controls
    for plot in app.maps:
        width, height = plot.pixels
        assert width * height >= 2 * 290 * 210  # twice the area in release 1.2.0, on a screen of this size


def test_more_lists_the_other_tabs_and_one_that_is_opened_joins_the_bar(app):
    tabs = app.window.tabs
    tabs.more_menu.aboutToShow.emit()
    assert titles(tabs.more_menu) == ["Training", "Rows", "Explain"]
    app.trigger(tabs.more_menu.actions()[1])
    in_bar = [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]
    assert app.session.tab == "Rows" and "Rows" in in_bar and len(in_bar) == 5


def test_one_export_menu_has_the_figure_the_model_and_the_report(app):
    assert {"Figure…", "Model…", "Report…", "Score a file…"} <= set(titles(app.window.export_button.menu()))


def test_the_datas_settings_open_under_data_one_at_a_time(app):
    panel = app.window.data_panel
    app.trigger(panel.recipe.action)
    app.trigger(panel.split.action)
    assert panel.isAncestorOf(panel.split) and panel.split.isVisible() and not panel.recipe.isVisible()
    app.click(panel.split.close_button)
    assert not panel.split.isVisible() and not panel.split.action.isChecked()


def test_the_picker_holds_every_model_and_shows_the_comparison_methods_in_a_submenu(app):
    picker = app.window.findChild(QComboBox, "modelPicker")
    assert {picker.itemData(at) for at in range(picker.count())} == set(MODELS)
    app.click(picker)
    assert picker.menu.isVisible() and "Gaussian mixture (GMM)" in titles(picker.menu)
    comparison = picker.menu.actions()[-1].menu()
    assert titles(comparison) == [kind.title for kind in MODELS.values() if kind.for_comparison]
    assert not set(titles(comparison)) & set(titles(picker.menu))
    picker.menu.close()
    app.trigger(next(entry for entry in comparison.actions() if entry.text() == "GMM baseline"))
    assert app.session.experiment.model == picker.currentData() == "gmm-baseline"


def test_solver_details_wait_until_they_are_asked_for(app):
    status = app.window.status.text
    assert status.text() == "Up to date"
    app.trigger(app.window.model_panel.solver_details)
    assert "gap" in status.text() and "trained in" in status.text()


def test_a_wide_file_has_no_painting_and_no_game_until_that_model_is_picked(launch):
    app = launch(ROOT / "sample_data" / "wine.csv")
    assert "Paint points" not in titles(app.window.data_panel.menu)
    assert not {"Game", "Risks"} & set(controls_on_show(app.window))
    app.choose(app.window.model_panel.picker, "adversarial")
    assert "Game" in controls_on_show(app.window)


def test_f6_goes_round_the_panes_and_shift_f6_goes_back(app):
    window = app.window
    app.qtbot.waitUntil(window.isActiveWindow)
    panes = [window.model_panel, window.lesson_bar, window.tabs, window.outcome_panel, window.data_panel]
    for pane in [*panes, window.cost_panel]:
        QTest.keyClick(window.focusWidget(), Qt.Key.Key_F6)
        assert pane.isAncestorOf(window.focusWidget())
    QTest.keyClick(window.focusWidget(), Qt.Key.Key_F6, Qt.KeyboardModifier.ShiftModifier)
    assert window.focusWidget() is window.data_panel.source


def test_everything_that_tab_reaches_looks_different_with_the_focus(app):
    window = app.window
    app.qtbot.waitUntil(window.isActiveWindow)
    app.trigger(window.data_panel.classes.action)
    app.settle(background=True)
    reached = []
    while window.focusNextChild() and window.focusWidget() not in reached:
        reached.append(window.focusWidget())
    assert {app.costs, app.confusion, window.export_button, window.tabs.tabBar()} <= set(reached)
    for widget in reached:
        widget.setFocus(Qt.FocusReason.TabFocusReason)
        focused = widget.grab().toImage()
        QApplication.focusWidget().clearFocus()
        assert widget.grab().toImage() != focused, widget.accessibleName() or widget


@pytest.mark.parametrize("name", ["defaulted", "defaulted within the first year", "x" * 45])
def test_names_and_formulas_are_drawn_whole_and_at_full_size(app, monkeypatch, name):
    app.do("referExample")
    app.session.edit("rename", lambda old: old.renamed("A", name))
    app.type_cost(0, 1, "max(1, 0.6 * x1 + 0.01 * x2)")
    drawn = []
    draw_text = QPainter.drawText

    def record(painter, box, flags, text):
        needed = painter.fontMetrics().size(0, text)
        fits = needed.width() <= box.width() + 2 and needed.height() <= box.height() + 2
        if fits and painter.font().pointSizeF() == QApplication.font().pointSizeF():
            drawn.append("".join(text.split()))
        draw_text(painter, box, flags, text)

    monkeypatch.setattr(QPainter, "drawText", record)
    _cell_pixmap.cache_clear()
    app.costs.grab()
    assert "max(1,0.6×x1+0.01×x2)" in drawn
    for header in (app.costs.verticalHeader(), app.costs.horizontalHeader(), app.confusion.verticalHeader()):
        drawn.clear()
        header.grab()
        assert "".join(name.split()) in drawn
    monkeypatch.setattr(QPainter, "drawText", draw_text)


def test_the_launcher_without_a_console_opens_its_file_and_csviz_keeps_its_console(monkeypatch):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert "csviz" in project["scripts"]
    start = resolve_name(project["gui-scripts"]["csviz-gui"])
    monkeypatch.setattr(sys, "argv", ["csviz-gui", "loans.csv"])
    monkeypatch.setattr(sys, "stdout", None)
    monkeypatch.setattr(sys, "stderr", None)
    monkeypatch.setattr(program, "launch", lambda path: sys.stderr.write(path))
    assert start() == len("loans.csv")
    sys.stdout.close()
    sys.stderr.close()
