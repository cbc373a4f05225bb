import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest


@pytest.fixture
def blank(app):
    app.choose(app.window.data_panel.source, "blank")
    return app


def use(app, tool, paints=0):
    app.click(app.surfaces.brushes.tools[tool])
    app.choose(app.surfaces.brushes.class_choice, paints)


def test_spraying_two_classes_on_an_empty_canvas_trains_a_model(blank):
    plot = blank.maps[0]
    blank.stroke(plot, (-3, -2), (-3, 0), (-3, 2))
    first = len(blank.session.experiment.data)
    use(blank, "spray", 1)
    blank.stroke(plot, (3, -2), (3, 0), (3, 2))
    data = blank.session.experiment.data
    assert (np.sign(data.X[:, 0]) == 2 * data.y - 1).all()
    assert blank.counts.tolist() == [[first, 0], [0, len(data) - first]]
    left, right, bottom, top = plot.shown_region  # it is still the canvas, and was not fitted to the points
    assert (left, bottom) == pytest.approx((-right, -top)) and 5 <= min(right, top) < 6
    blank.do("undo")
    assert len(blank.session.experiment.data) == first


def test_points_are_painted_moved_relabelled_and_erased(blank):
    plot = blank.maps[1]
    use(blank, "paint")
    for point in ((-2, 0), (2, 2)):
        blank.click_plot(plot, point)
    use(blank, "move")
    blank.stroke(plot, (2, 2), (2, 0), (2, -3))
    np.testing.assert_allclose(blank.session.experiment.data.X, [[-2, 0], [2, -3]], atol=0.06)
    use(blank, "relabel", 1)
    blank.click_plot(plot, (2, -3))
    assert blank.session.experiment.data.y.tolist() == [0, 1]
    use(blank, "erase")
    blank.stroke(plot, (-2, 0), (0, -1), (2, -3))
    assert len(blank.session.experiment.data) == 0
    assert plot.figure.layers[-1].text == "Drag here to paint points"


def test_the_costs_follow_classes_by_name(app):
    app.type_cost(0, 3, "4")
    app.trigger(app.window.data_panel.classes.action)
    classes = app.window.data_panel.classes.body

    def rename(at, name):
        classes.lines[at].name.selectAll()
        QTest.keyClicks(classes.lines[at].name, name)
        QTest.keyClick(classes.lines[at].name, Qt.Key.Key_Return)
        app.settle()

    rename(3, "<b>ill")
    assert "&lt;b&gt;ill" in app.window.cost_panel.sentence.text()
    rename(2, "A")
    assert "already" in classes.problem.text()
    app.click(classes.lines[1].remove)
    app.click(classes.add_button)
    assert app.session.experiment.costs.classes == ("A", "C", "<b>ill", "B")
    assert app.session.experiment.costs.factors[0].tolist() == [0, 1, 4, 1]
    assert app.counts.sum(axis=0).tolist() == [128, 128, 128, 0]


def test_painted_points_show_at_once_while_the_model_waits(app):
    app.trainer.set_retraining(False)
    app.trigger(app.window.data_panel.paint)
    use(app, "paint")
    app.click_plot(app.maps[0], (4, -5))
    at = app.pixel(app.maps[1], (4, -5))
    assert app.maps[1].area.grab().toImage().pixelColor(at).name() == app.session.palette.colour(0)


def test_reordered_classes_keep_their_rows_and_costs(app):
    app.type_cost(0, 3, "4")
    before = app.session.experiment
    app.trigger(app.window.data_panel.classes.action)
    app.click(app.window.data_panel.classes.body.lines[3].up)
    after = app.session.experiment
    assert after.costs.classes == ("A", "B", "D", "C")
    assert after.costs.factors[0].tolist() == [0, 1, 4, 1]
    assert after.data.labels.tolist() == before.data.labels.tolist()
