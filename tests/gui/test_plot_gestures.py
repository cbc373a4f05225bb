"""Zooming, reading, dragging and selecting on the plots, with real mouse and key events."""

import re
from dataclasses import replace

import numpy as np
import pyqtgraph as pg
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from csviz.costs.sheet import CostSheet
from csviz.figures.figure import Axis, Figure, Image, Key, Line, Points
from csviz.figures.palette import Palette, Style
from csviz.gui.plots.plot import Plot
from csviz.gui.plots.range_dialog import RangeDialog
from tests.gui.driver import LEFT, NO_BUTTON, PLAIN, move, turn_wheel

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
RIGHT = Qt.MouseButton.RightButton
PALETTE = Palette(Style(), CostSheet.of([[0, 1], [1, 0]], ("A", "B")))
X, Y = np.array([0, 0.1, 1, 10, 100]), np.array([9.0, 7, 5, 3.25, 1])
HOME = (-5, 105, 0, 10)


def curve(x_label="cost"):
    layers = [Line(X, Y, "#ff0000"), Points(X, Y, "#0000ff")]
    legend = [Key("misses", "#ff0000", dash="solid")]
    return Figure("A chart", Axis(x_label, HOME[:2]), Axis("rows", HOME[2:]), layers, legend)


@pytest.fixture
def chart(qtbot):
    """A chart on its own, with no window round it."""
    plot = Plot()
    qtbot.addWidget(plot)
    plot.resize(600, 400)
    plot.show()
    plot.show_figure(curve(), PALETTE)
    QApplication.processEvents()
    return plot


def pixel(plot, point):
    return plot.area.position_of(point).toPoint()


def drag(plot, *points, keys=PLAIN, button=LEFT):
    viewport, path = plot.area.viewport(), [pixel(plot, point) for point in points]
    move(viewport, path[0], NO_BUTTON)
    QTest.mousePress(viewport, button, keys, path[0])
    for position in path[1:]:
        move(viewport, position, button, keys)
    QTest.mouseRelease(viewport, button, keys, path[-1])


def choose(plot, title):
    """Pick an entry of the right-click menu, and return the titles of them all."""
    QTest.mouseClick(plot.area.viewport(), RIGHT)
    menu = QApplication.activePopupWidget()
    entries = {action.text().split("\t")[0]: action for action in menu.actions()}
    menu.close()
    entries[title].trigger()
    return set(entries)


def in_view(plot):
    return np.ravel(plot.area.viewRange()).tolist()


def test_a_chart_is_made_of_pyqtgraphs_items_and_is_painted_where_its_values_are(chart):
    shown = [type(item) for item in chart.area.scene().items() if item.isVisible()]
    assert any(issubclass(kind, pg.PlotCurveItem) for kind in shown)
    assert any(issubclass(kind, pg.ScatterPlotItem) for kind in shown)
    assert chart.area.grab().toImage().pixelColor(pixel(chart, (10, 3.25))).name() == "#0000ff"


def test_a_chart_zooms_and_pans_and_keeps_that_until_its_axes_change(chart):
    under_pointer = pixel(chart, (80, 2))
    turn_wheel(chart.area.viewport(), under_pointer, 2)
    left, right, _, _ = in_view(chart)
    assert right - left < 70 and (pixel(chart, (80, 2)) - under_pointer).manhattanLength() <= 1
    QTest.keyClick(chart.area, Qt.Key.Key_Home)
    assert in_view(chart) == list(HOME)

    drag(chart, (20, 8), (40, 5), (60, 2), keys=SHIFT)
    assert in_view(chart) == pytest.approx([20, 60, 2, 8], abs=0.15)
    drag(chart, (40, 5), (35, 5), (30, 5))
    chart.show_figure(curve(), PALETTE)
    assert in_view(chart) == pytest.approx([30, 70, 2, 8], abs=0.25)
    chart.show_figure(curve("another cost"), PALETTE)
    assert in_view(chart) == list(HOME)


def test_the_menu_has_a_zoom_box_for_one_drag_and_a_reset_and_no_exporter_of_pyqtgraphs(chart):
    assert "Export..." not in choose(chart, "Zoom to a box")
    drag(chart, (20, 8), (60, 2))
    drag(chart, (40, 5), (30, 5))
    assert in_view(chart) == pytest.approx([30, 70, 2, 8], abs=0.25)
    choose(chart, "Reset the view")
    assert in_view(chart) == list(HOME)

    choose(chart, "Zoom to a box")
    QTest.keyClick(chart.area, Qt.Key.Key_Escape)
    drag(chart, (40, 5), (30, 5))
    assert in_view(chart) == pytest.approx([5, 115, 0, 10], abs=0.25)
    move(chart.area.viewport(), pixel(chart, (50, 5)), NO_BUTTON)
    QTest.mouseClick(chart.area.viewport(), LEFT, PLAIN, chart.area.plotItem.autoBtn.pos().toPoint() + QPoint(5, 5))
    assert in_view(chart) == list(HOME)


def test_a_drag_with_the_right_button_zooms_and_opens_no_menu(chart):
    drag(chart, (40, 5), (45, 5), (50, 5), button=RIGHT)
    left, right, _, _ = in_view(chart)
    assert right - left < 60 and QApplication.activePopupWidget() is None


def type_ranges(plot, *texts):
    choose(plot, "Axis ranges…")
    dialog = next(dialog for dialog in plot.findChildren(RangeDialog) if dialog.isVisible())
    for field, text in zip([field for pair in dialog.fields.values() for field in pair], texts, strict=False):
        field.selectAll()
        QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)
    return dialog


def test_ranges_can_be_typed(chart):
    assert not type_ranges(chart, "-1,000", "2.5e3", "3", "4").isVisible()
    assert in_view(chart) == [-1000, 2500, 3, 4]


@pytest.mark.parametrize(
    ("texts", "reason"),
    [(("5", "5"), "lower number"), (("ten", "20"), "“ten”"), (("0", "inf"), "“inf”"), (("0", "1e200"), "too wide")],
)
def test_a_range_that_cannot_be_drawn_is_refused_with_its_reason(chart, texts, reason):
    dialog = type_ranges(chart, *texts)
    assert dialog.isVisible() and reason in dialog.problem.text() and in_view(chart) == list(HOME)
    dialog.reject()


def test_on_a_log_axis_the_decades_are_evenly_spaced_and_clicks_are_still_in_costs(chart):
    clicks = []
    chart.clicked.connect(clicks.append)
    choose(chart, "Logarithmic x axis")
    picture = chart.area.grab().toImage()
    dots = [pixel(chart, point) for point in zip(X[1:], Y[1:], strict=True)]
    assert np.ptp(np.diff([dot.x() for dot in dots])) <= 1
    assert {picture.pixelColor(dot).name() for dot in dots} == {"#0000ff"}
    QTest.mouseClick(chart.area.viewport(), LEFT, PLAIN, dots[2])
    assert clicks == [pytest.approx((10, 3.25), rel=0.02)]
    dialog = type_ranges(chart, "0", "10")
    assert "above 0" in dialog.problem.text()
    dialog.reject()
    type_ranges(chart, "1", "1000")
    assert in_view(chart)[:2] == pytest.approx([0, 3])


def test_the_pointer_reads_a_vertex_exactly_and_peoples_text_stays_text(chart):
    chart.show_figure(curve("<b>fee</b> &amp; tax"), PALETTE)
    move(chart.area.viewport(), pixel(chart, (10, 3.25)) + QPoint(3, 3), NO_BUTTON)
    assert chart.readout.text == "misses\n<b>fee</b> &amp; tax: 10\nrows: 3.25"
    assert chart.area.getAxis("bottom").label.toPlainText().strip() == "<b>fee</b> &amp; tax"
    move(chart.area.viewport(), QPoint(1, 1), NO_BUTTON)
    assert chart.readout.text == ""


@pytest.mark.parametrize("notches", [-200, 30])
def test_an_image_can_be_zoomed_far_in_or_out(chart, notches):
    green = Image(np.full((4, 4, 4), (0, 255, 0, 255), np.uint8), HOME)
    chart.show_figure(replace(curve(), layers=[green]), PALETTE)
    middle = chart.area.box.center()
    turn_wheel(chart.area.viewport(), middle, notches)
    assert chart.area.grab().toImage().pixelColor(middle + QPoint(9, 9)).name() == (
        "#00ff00" if notches > 0 else PALETTE.paper
    )


def test_an_error_in_painting_is_reported_and_does_not_crash(chart, qtbot):
    chart.area.paint_functions.append(lambda painter: 1.0 / 0.0)
    with qtbot.captureExceptions() as errors:
        chart.area.grab()
    chart.area.paint_functions.pop()
    assert [kind for kind, _, _ in errors] == [ZeroDivisionError]


def test_the_maps_are_linked_plot_widgets_that_read_out_the_model(app):
    predictor, adversary = (app.window.findChild(pg.PlotWidget, f"{name}Plot") for name in ("predictor", "adversary"))
    home = predictor.viewRange()
    drag(app.maps[1], (-1, 2), (3, -2), keys=SHIFT)
    app.settle()
    left, right, bottom, top = in_view(app.maps[0])
    assert predictor.viewRange() == adversary.viewRange()
    assert [(left + right) / 2, (bottom + top) / 2, min(right - left, top - bottom)] == pytest.approx(
        [1, 0, 4], abs=0.1
    )
    assert app.maps[0].figure.x.span == pytest.approx((left, right))

    app.hover(app.maps[0], (2, 0))
    coordinates, values = app.maps[0].readout.text.split("\n", 1)
    point = app.session.viewpoint.probe
    assert [float(text.replace("−", "-")) for text in re.findall(r": ([−\d.]+)", coordinates)] == pytest.approx(
        point, abs=0.02
    )
    assert values == app.maps[0].figure.values_at(*point)
    app.qtbot.waitUntil(app.window.isActiveWindow)
    edge = QPoint(0, predictor.height() // 2)
    unfocused = predictor.grab().toImage().pixelColor(edge)
    app.maps[0].setFocus()
    assert predictor.hasFocus() and predictor.grab().toImage().pixelColor(edge) != unfocused
    QTest.keyClick(predictor, Qt.Key.Key_Minus)
    app.settle()
    assert np.ptp(adversary.viewRange()[1]) == pytest.approx(1.25 * (top - bottom))

    # Events that come faster than frames are merged, and none is lost.
    viewport, middle, sizes = predictor.viewport(), predictor.box.center(), np.ptp(predictor.viewRange(), axis=1)
    for _ in range(3):
        turn_wheel(viewport, middle, 1)
    app.settle()
    zooms = np.ptp(adversary.viewRange(), axis=1) / sizes  # one axis shows more, if longer labels have narrowed the box
    assert zooms.min() == pytest.approx(1.02**-45, rel=0.01)  # pyqtgraph's rate, for three notches
    grabbed = predictor.to_data(middle.toPointF())
    QTest.mousePress(viewport, LEFT, PLAIN, middle)
    for step in (10, 20, 30):
        move(viewport, middle + QPoint(0, step), LEFT)
    app.settle()
    assert pixel(app.maps[1], grabbed).y() == pytest.approx(middle.y() + 30, abs=1)
    QTest.mouseRelease(viewport, LEFT, PLAIN, middle + QPoint(0, 30))
    adversary.autoRange()
    app.settle()
    assert np.ravel(predictor.viewRange()) == pytest.approx(np.ravel(home), abs=0.2)


def test_the_cost_and_the_limit_are_lines_that_drag_in_one_undo_step(app):
    tab = app.window.tabs.open("Trade-offs")
    app.settle(background=True)
    before, height, seen = app.session.experiment, np.mean(tab.sweep.figure.y.span), []
    path = [app.pixel(tab.sweep, (cost, height)) for cost in (1, 2, 4, 6)]
    app.drag(tab.sweep.area.viewport(), path, between=lambda: seen.append(app.session.is_dragging))
    assert all(seen) and app.cost(0, 3) == pytest.approx(6, abs=0.1) and tab.sweep.region is None
    app.do("undo")
    assert app.session.experiment is before and tab.sweep.area.handles["cost"].line.value() == 1
    QTest.keyClick(tab.sweep.area, Qt.Key.Key_Right)
    assert app.cost(0, 3) == pytest.approx(1.2, abs=0.02)

    app.confusion.model().enter((0, 3), "5%")
    app.settle(background=True)
    before, height = app.session.experiment, np.mean(tab.frontier.figure.y.span)
    app.drag(tab.frontier.area.viewport(), [app.pixel(tab.frontier, (limit, height)) for limit in (5, 7, 9)])
    assert app.session.experiment.limits[0].at_most == pytest.approx(0.09, abs=0.002)
    app.do("undo")
    assert app.session.experiment is before


def test_a_lasso_selects_rows_for_the_outcome_and_the_rows_tab(app):
    plot, card, frame = app.maps[0], app.window.outcome_panel.selection, app.renderer.frame
    corners = [(-1, -1), (2, -1), (2, 2), (-1, 2)]
    (left, bottom), _, (right, top), _ = (plot.area.to_data(pixel(plot, corner).toPointF()) for corner in corners)
    outcome = frame.scene.outcome
    x, y = frame.plane.points[outcome.rows].T
    is_inside = (left < x) & (x < right) & (bottom < y) & (y < top)
    n_mistakes = np.count_nonzero((outcome.decisions != outcome.actual) & is_inside)  # each costs 1

    drag(plot, *corners, keys=CONTROL)
    app.settle()
    assert app.session.viewpoint.region is None and n_mistakes > 0
    assert f"{is_inside.sum()} test rows" in card.text.text() and f" {n_mistakes} in total" in card.text.text()
    app.click(card.list_button)
    rows_tab = app.window.tabs.built["Rows"]
    assert sorted(rows_tab.model.listing.rows) == sorted(outcome.rows[is_inside])

    old_text = card.text.text()
    app.type_cost(0, 3, "7")
    assert card.isVisible() and card.text.text() != old_text
    app.trigger(app.window.data_panel.resample)
    assert not card.isVisible() and rows_tab.row_filter.value == "cell"
