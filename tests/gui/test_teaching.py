"""What keeps the window clear: few tabs, names that tell results apart, and reasons for what is grey."""

from pathlib import Path

import numpy as np
import pytest
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QLabel, QPushButton, QToolButton

from csviz.evaluation.baselines import cost_blind
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run

SAMPLES = Path(__file__).parents[2] / "sample_data"


def tabs_on_show(app):
    tabs = app.window.tabs
    return [tabs.tabText(at) for at in range(tabs.count()) if tabs.isTabVisible(at)]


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


def test_an_example_keeps_its_title_and_its_fresh_sample_until_it_is_painted_on(app):
    app.do("asif-fig4Example")
    app.trigger(app.window.data_panel.resample)
    assert app.window.windowTitle().startswith(EXAMPLES["asif-fig4"].title) and ":" not in app.window.saver.stem
    assert app.counts.sum() == 10_000 and "10,000 fresh rows" in app.window.outcome_panel.basis.text()
    assert sum(len(layer.x) for layer in app.maps[0].figure.layers if hasattr(layer, "shape")) == 80
    app.trigger(app.window.data_panel.paint)
    app.click_plot(app.maps[0], (0, 0))
    assert 80 < app.counts.sum() == len(app.session.experiment.data) < 94


def test_any_generated_data_can_be_judged_on_a_fresh_sample(app):
    fold = app.window.data_panel.split
    app.trigger(fold.action)
    for rows in (10_000, 512):
        fold.body.fresh_rows.click()
        app.settle()
        assert app.counts.sum() == rows and np.array_equal(app.counts, run(app.session.experiment).test.confusion)


def test_accuracy_is_shown_beside_the_cost(app):
    app.do("diseaseExample")
    app.do("nextStep")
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
    assert list(map(float, cells)) == pytest.approx(app.session.experiment.data.X[model.listing.rows, 0], abs=5e-5)


def line_named(plot, label):
    key = next(key for key in plot.figure.legend if key.label == label)
    line = next(layer for layer in plot.figure.layers if getattr(layer, "dash", None) == key.dash)
    points = np.column_stack([line.x, line.y])
    return points[np.isfinite(points).all(axis=1)]


def test_the_disease_example_draws_the_cost_blind_boundary_and_counts_its_misses(app):
    app.do("diseaseExample")
    app.do("nextStep")
    app.settle(background=True)
    blind = cost_blind(run(app.session.experiment))
    assert blind.experiment.model == app.session.experiment.model
    assert blind.model.equilibrium(line_named(app.maps[0], "cost-blind")).predictor == pytest.approx(0.5, abs=0.02)
    assert f"Cost-blind: <b>{blind.test.confusion[0, 1]} rows" in app.window.outcome_panel.sentence.text()


def test_the_loan_example_draws_the_boundary_of_a_small_and_of_a_large_amount(app):
    app.do("formulasExample")
    app.do("nextStep")
    app.do("nextStep")
    labels = [key.label for key in app.maps[0].figure.legend if key.label.startswith("at amount = ")]
    small, large = amounts = [float(label.split("= ")[1].replace(",", "")) for label in labels]
    assert small < np.median(app.session.experiment.data.column("amount").values) < large
    for label, amount in zip(labels, amounts, strict=True):
        missed, refused = 0.6 * amount, 150
        on_line = app.trainer.result.model.respond(line_named(app.maps[0], label), {"amount": amount})
        assert on_line.belief[:, 1] == pytest.approx(refused / (refused + missed), abs=0.01)


def test_a_lesson_opens_on_one_map_and_a_button_brings_the_second_back(app, answer, tmp_path, launch):
    app.do("referExample")
    assert app.window.tabs.views_on_show == ["predictor"]
    answer(saving=tmp_path / "refer.csviz")
    app.do("saveAs")
    app.trigger(app.surfaces.second_map)
    assert app.window.tabs.views_on_show[:2] == ["predictor", "adversary"]
    assert app.maps[0].pixels == app.maps[1].pixels and app.maps[1].figure.title.startswith("Adversary")
    assert launch(tmp_path / "refer.csviz").window.tabs.views_on_show == ["predictor"]


@pytest.mark.parametrize("name", ["asif-eq1", "formulas", "mansjur"])
def test_an_example_fits_a_low_projector_with_no_text_cut(app, name):
    app.window.resize(1280, 720)
    app.do(f"{name}Example")
    app.do("projector")
    app.do("darkTheme")
    app.settle(background=True)
    assert app.window.size().toTuple() == (1280, 720) and app.window.lesson_bar.title.text() == EXAMPLES[name].title
    for text in (text for text in app.window.findChildren(QLabel) if text.isVisible()):
        if text.wordWrap():
            assert text.heightForWidth(text.width()) <= text.height(), text.text()
        else:
            assert text.fontMetrics().horizontalAdvance(text.text()) <= text.width(), text.text()


def test_the_projectors_text_grows_with_the_window(app):
    app.window.resize(1280, 720)
    app.do("projector")
    low = app.window.tabs.tabBar().font().pointSizeF()
    app.window.resize(1920, 1080)
    app.qtbot.waitUntil(lambda: app.window.tabs.tabBar().font().pointSizeF() > 1.25 * low)
