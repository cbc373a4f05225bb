"""The Surfaces tab: large maps, a cross-section and two models, worked with real events."""

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtWidgets import QSlider

from csviz.common.quality import Quality
from csviz.experiment.run import run
from csviz.figures.figure import Text
from csviz.gui.dialogs.export_dialog import ExportDialog
from tests.figures.examples import cell_texts, layers
from tests.gui.test_first_screen import CONTROL_TYPES

ZIGZAG = ((0.2, 0.1), (0.3, 0.8), (0.45, 0.9))  # as shares of a map


def labels(plot):
    return [text.text for text in layers(plot.figure, Text)]


def counts_in(table):
    cells = cell_texts(table.figure)
    return np.array([[int(cells[predicted, actual]) for actual in "ABCD"] for predicted in "ABCD"])


def test_a_laptop_gets_maps_of_twice_the_area_and_five_controls_at_most(app):
    app.window.resize(1366, 768)
    app.settle(background=True)
    controls = [control for kind in CONTROL_TYPES for control in app.surfaces.findChildren(kind) if control.isVisible()]
    assert len(controls) <= 5
    for name in ("predictorPlot", "adversaryPlot"):
        box = app.window.findChild(pg.PlotWidget, name).getViewBox()
        assert box.width() * box.height() >= 2 * 290 * 210


def test_fig_6_can_be_read_off_the_window_and_its_section_follows_the_line_and_the_cost(app):
    app.do("asif-fig6Example")
    if not app.surfaces.section_button.isChecked():
        app.click(app.surfaces.section_button)
    predictor, adversary = app.maps
    section = app.surfaces.section
    assert sorted(labels(predictor)) == ["0.25", "0.5", "0.75"]
    assert "class 2: 0.75\nclass 1: 0.25" in labels(adversary) and labels(section) == ["0.75"]
    assert "0.25" in dict(app.surfaces.maps.colour_bars[0].entries[0].ticks).values()

    left, right, bottom, top = adversary.shown_region
    start, end, further = ((left + (right - left) * x, bottom + (top - bottom) * y) for x, y in ZIGZAG)
    app.surfaces.menu.aboutToShow.emit()
    app.trigger(app.surfaces.new_line)
    app.stroke(adversary, start, np.mean([start, end], axis=0), end)
    assert app.session.viewpoint.section == pytest.approx((*start, *end), abs=0.1)
    assert section.figure.x.span == pytest.approx((start[1], end[1]), abs=0.1)
    app.stroke(predictor, end, np.mean([end, further], axis=0), further)  # the other map has the same line
    assert app.session.viewpoint.section == pytest.approx((*start, *further), abs=0.15)
    assert adversary.shown_region == (left, right, bottom, top)  # neither drag was a pan

    slider = app.window.findChild(QSlider, "costSlider")
    slider.setSliderDown(True)
    slider.setValue(slider.value() + slider.maximum() // 10)
    app.settle()
    cost = app.cost(1, 0)
    assert cost > 3 and float(*labels(section)) == pytest.approx(cost / (1 + cost), abs=1e-3)
    slider.setSliderDown(False)
    app.settle()
    assert app.window.tabs.views_on_show == ["adversary", "predictor", "section"]


def test_the_first_line_lies_in_the_part_that_is_zoomed_in_on(app):
    app.wheel(app.maps[0], (3, 3), 5)
    app.click(app.surfaces.section_button)
    left, right, bottom, top = app.maps[0].shown_region
    x, y = np.reshape(app.session.viewpoint.section, (2, 2)).T
    assert ((left < x) & (x < right) & (bottom < y) & (y < top)).all() and np.ptp(x) > 0.3 * (right - left)


def test_two_models_follow_a_drag_and_end_as_their_own_runs(app):
    app.click(app.surfaces.pair_button)
    app.settle(background=True)
    pair = app.surfaces.two_models
    assert [picker.value for picker in pair.pickers] == ["adversarial", "gmm"]
    at_first = [counts_in(table) for table in pair.tables]

    slider = app.window.findChild(QSlider, "costSlider")
    slider.setSliderDown(True)
    slider.setValue(round(0.8 * slider.maximum()))
    app.settle()
    assert [result.quality for result in app.renderer.frame.scene.pair.results] == [Quality.PREVIEW] * 2
    assert all(counts_in(table)[0, 3] < first[0, 3] for table, first in zip(pair.tables, at_first, strict=True))
    slider.setSliderDown(False)
    app.settle(background=True)
    for table, name in zip(pair.tables, ("adversarial", "gmm"), strict=True):
        assert (counts_in(table) == run(app.session.experiment.with_model(name)).test.confusion).all()

    app.wheel(pair.maps.plots[1], (0, 0), 2)
    assert app.session.viewpoint.region is not None
    assert pair.maps.plots[0].shown_region == pytest.approx(pair.maps.plots[1].shown_region)

    app.choose(pair.pickers[0], "gmm")
    app.settle(background=True)
    assert [plot.figure.title.split(":")[0] for plot in pair.maps.plots] == ["Gaussian mixture (GMM)", "Adversarial"]

    app.do("figure")
    dialog = app.window.findChild(ExportDialog)
    assert dialog.views == ["left", "right", "left-confusion", "right-confusion"]
    dialog.reject()
    app.click(app.surfaces.pair_button)
    assert app.window.tabs.views_on_show[:2] == ["predictor", "adversary"]
