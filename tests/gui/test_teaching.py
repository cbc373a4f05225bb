"""What keeps the window clear: few tabs, names that tell results apart, and reasons for what is grey."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QToolButton

from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.gui.widgets.headed import HEADING

SAMPLES = Path(__file__).parents[2] / "sample_data"


def tabs_on_show(app):
    tabs = app.window.tabs
    return [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]


def test_at_most_seven_tabs_show_and_the_menu_opens_one_that_gave_way(app):
    assert len(tabs_on_show(app)) == 7 and "Explain" not in tabs_on_show(app)
    app.do("tab8")
    assert len(tabs_on_show(app)) == 7 and "Explain" in tabs_on_show(app)


def test_a_wide_file_opens_on_its_explanation_and_has_no_truth(launch):
    app = launch(SAMPLES / "wine.csv")
    assert app.session.tab == "Explain" and "Truth" not in tabs_on_show(app)
    assert "only for generated data" in app.window.findChild(QAction, "tab5Action").toolTip()


def test_whatever_is_grey_says_why(app):
    controls = [
        *app.window.menus.actions.values(),
        *app.window.findChildren(QToolButton),
        *app.window.findChildren(QPushButton),
    ]
    grey = [one for one in controls if not one.isEnabled() and one.isVisible()]
    assert len(grey) >= 3 and [one.text() for one in grey if not one.toolTip().count(".")] == []
    app.type_cost(0, 3, "4")
    assert "." not in app.window.findChild(QAction, "undoAction").toolTip()


def test_kept_results_are_named_by_what_differs(app):
    app.do("pin")
    app.type_cost(0, 3, "4")
    app.do("pin")
    app.type_cost(0, 3, "8")
    app.settle(background=True)
    named = [key.label for key in app.maps[0].figure.legend if key.label.startswith("kept")]
    assert named == ["kept: D as A costs 1", "kept: D as A costs 4"]


def test_the_picker_puts_the_comparison_methods_under_a_heading(app):
    picker = app.window.model_panel.picker
    (first,) = (at for at in range(picker.count()) if picker.itemData(at, HEADING))
    assert {"adversarial", "blend", "gmm"} <= {picker.itemData(at) for at in range(first)}
    assert {"csovo", "cost-blind"} <= {picker.itemData(at) for at in range(first, picker.count())}


def test_an_example_keeps_its_title_and_its_fresh_sample_until_it_is_painted_on(app):
    app.do("asif-fig4Example")
    app.click(app.window.data_panel.resample)
    assert app.window.windowTitle().startswith(EXAMPLES["asif-fig4"].title) and ":" not in app.window.saver.stem
    assert app.counts.sum() == 10_000 and "10,000 fresh rows" in app.window.outcome_panel.basis.text()
    assert sum(len(layer.x) for layer in app.maps[0].figure.layers if hasattr(layer, "shape")) == 96
    app.click(app.window.data_panel.paint)
    app.click_plot(app.maps[0], (0, 0))
    assert 96 < app.counts.sum() == len(app.session.experiment.data) < 110


def test_any_generated_data_can_be_judged_on_a_fresh_sample(app):
    fold = app.window.data_panel.split
    app.click(fold.header)
    for rows in (10_000, 512):
        fold.body.fresh_rows.click()
        app.settle()
        assert app.counts.sum() == rows and np.array_equal(app.counts, run(app.session.experiment).test.confusion)


def test_accuracy_is_shown_beside_the_cost(app):
    app.do("diseaseExample")
    app.settle(background=True)
    said = app.window.outcome_panel.workload.text()
    assert f"{np.trace(app.counts) / 10_000:.1%}" in said and "cost-blind" in said


@pytest.mark.parametrize("name", ["asif-fig4", "asif-fig5"])
def test_a_map_comes_to_rest_at_any_width(app, name):
    """Its ticks follow its width, and its width the room that they take."""
    app.do(f"{name}Example")
    for width in range(1280, 1400, 12):
        app.window.resize(width, 720)
        app.settle()
        assert not app.renderer.busy


def test_a_column_of_numbers_lines_up(app):
    app.do("tab7")
    model = app.window.tabs.built["Rows"].model
    cells = [model.index(line, 4).data() for line in range(model.rowCount())]
    assert len({len(cell.partition(".")[2]) for cell in cells}) == 1
    assert list(map(float, cells)) == pytest.approx(app.session.experiment.data.X[model.listing.rows, 0], rel=1e-4)
