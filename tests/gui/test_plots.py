import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QEnterEvent, QFontMetrics, QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.costs.sheet import CostSheet
from csviz.figures.figure import Axis
from csviz.figures.palette import Palette, Style
from csviz.figures.scene import LAYERS
from csviz.gui.dialogs.export_dialog import ExportDialog
from csviz.gui.plots.axis import FigureAxis
from csviz.storage.experiment_file import load_experiment
from tests.figures.examples import pixels
from tests.gui.driver import LEFT, PLAIN


@pytest.fixture
def palette():
    return Palette(Style(), CostSheet.of([[0, 1], [1, 0]], ("A", "B")))


def keys(app):
    maps = app.surfaces.maps
    return {key.label for legend in (maps.legend, *maps.colour_bars) for key in legend.entries}


def test_the_legend_switches_each_layer_and_the_experiment_keeps_them(app, answer, tmp_path):
    app.choose(app.window.model_panel.picker, "gmm")
    app.session.change_view(layers=())
    app.settle(background=True)
    menu, plain = app.surfaces.layers, keys(app)
    assert plain == {*app.session.experiment.costs.actions, "boundary", "probability of the likeliest class"}
    colours = np.unique(pixels(app.maps[0].figure)[0].reshape(-1, 4), axis=0)
    assert len(colours) <= len(app.session.experiment.costs.actions)  # nothing pales
    menu.aboutToShow.emit()
    offered = [name for name in LAYERS if menu.switches[name].isVisible()]
    assert set(LAYERS) - set(offered) == {"amounts"}  # no column gives a cost here
    for count, name in enumerate(offered, 1):
        menu.aboutToShow.emit()
        menu.switches[name].trigger()
        app.settle(background=name == "draws")  # those models are trained in the background
        assert len(keys(app) - plain) == count, name
    menu.switches["far"].trigger()
    answer(saving=tmp_path / "kept.csviz")
    app.do("saveAs")
    assert "far from data" not in keys(app)
    assert set(load_experiment(tmp_path / "kept.csviz").viewpoint.layers) == set(offered) - {"far"}


def test_a_click_on_a_count_rings_its_rows(app):
    app.session.change_view(layers=())
    app.click(app.confusion.viewport(), app.cell_centre(app.confusion, 0, 0))
    (rings,) = [layer for layer in app.maps[0].figure.layers if getattr(layer, "hollow", False)]
    assert len(rings.x) == app.counts[0, 0] > 0


def double_click(app, plot):
    """As a mouse does it: a whole click comes first."""
    viewport = plot.area.viewport()
    app.click(viewport)
    at = QPointF(viewport.rect().center())
    event = QMouseEvent(QEvent.Type.MouseButtonDblClick, at, viewport.mapToGlobal(at), LEFT, LEFT, PLAIN)
    QApplication.sendEvent(viewport, event)
    QTest.mouseRelease(viewport, LEFT)
    app.settle()


def test_a_double_click_enlarges_a_plot_and_changes_nothing_else(app):
    app.window.resize(1440, 880)
    app.trigger(app.surfaces.charts)
    app.settle(background=True)
    for plot in (app.maps[0], app.surfaces.sweep):
        state, viewpoint, place = app.session.state, app.session.viewpoint, plot.geometry()
        double_click(app, plot)
        assert plot.width() > 0.95 * app.window.width() and plot.height() > 0.75 * app.window.height()
        assert app.session.state is state and app.session.viewpoint == viewpoint
        app.do("escape")
        assert plot.geometry() == place and app.window.cost_panel.isAncestorOf(app.window.cost_panel.slider)


def test_an_enlarged_map_is_sharp_follows_the_cost_and_goes_back_with_its_tab(app):
    plot, slider = app.maps[0], app.window.cost_panel.slider
    QApplication.sendEvent(plot, QEnterEvent(QPointF(), QPointF(), QPointF()))
    assert plot.corner.isVisible() and not app.maps[1].corner.isVisible()
    app.click(plot.corner)
    assert pixels(plot.figure)[0].shape[1::-1] == plot.pixels and plot.pixels[0] > 1000
    assert app.window.childAt(slider.mapTo(app.window, slider.rect().center())) is slider
    figure = plot.figure
    slider.setValue(slider.value() + 20)
    app.settle()
    assert plot.figure is not figure
    app.window.tabs.open("Trade-offs")
    app.settle()
    assert not plot.is_enlarged and not app.window.spotlight.isVisible() and app.surfaces.isAncestorOf(plot)


def test_a_right_click_copies_or_exports_the_plot(app):
    plot = app.maps[1]

    def choose(title):
        QTest.mouseClick(plot.area.viewport(), Qt.MouseButton.RightButton)
        menu = QApplication.activePopupWidget()
        next(action for action in menu.actions() if action.text() == title).trigger()
        menu.close()

    choose("Copy picture")
    copied, shown = QApplication.clipboard().image(), plot.grab().toImage()
    assert copied.width() >= shown.width() and copied.height() > shown.height()  # it has gained the legend
    assert len({copied.pixel(x, copied.height() // 2) for x in range(copied.width())}) > 10
    QApplication.clipboard().clear()
    choose("Export figure…")
    assert app.window.findChild(ExportDialog).views == ["adversary"]


@pytest.mark.parametrize("is_upright", [False, True])
@pytest.mark.parametrize("pixels", [60, 200, 900])
def test_named_ticks_never_collide(qapp, palette, is_upright, pixels):
    ticks = [(at + 0.5, f"a rather long name, number {at}") for at in range(12)]
    metrics, axis = QFontMetrics(qapp.font()), FigureAxis("left" if is_upright else "bottom")
    axis.show_axis(Axis("", (0, 12), ticks), False, qapp.font(), palette)
    axis.setRange(0, 12)
    ((_, positions),) = axis.tickValues(0, 12, pixels)
    labels = list(zip(np.multiply(positions, pixels / 12), axis.tickStrings(positions, 1, None), strict=True))
    halves = [(metrics.ascent() if is_upright else metrics.horizontalAdvance(text)) / 2 for _, text in labels]
    ends = [at + side * half for (at, _), half in zip(labels, halves, strict=True) for side in (-1, 1)]
    assert ends == sorted(ends) and len({text for _, text in labels}) == len(labels) > 0
    assert pixels < 900 or len(labels) == 12


def test_the_triangle_is_large_on_a_small_screen(app):
    app.window.resize(1280, 720)
    app.do("asif-fig2Example")
    plot = app.window.tabs.open("Game").objective
    app.settle()
    assert (plot.area.position_of((1, 0)) - plot.area.position_of((0, 0))).x() > 250
