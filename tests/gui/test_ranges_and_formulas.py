import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from csviz.examples.catalog import EXAMPLES


def text(app, action, actual):
    return str(app.session.experiment.costs.cells[action][actual])


def is_hatched(app):
    return "depends on the range" in [key.label for key in app.maps[0].figure.legend]


def slide(app, *steps):
    slider = app.window.cost_panel.slider
    start = slider.value()
    slider.setSliderDown(True)
    for step in steps:
        slider.setValue(round(start * step))
        app.settle()
    slider.setSliderDown(False)
    app.settle()


def test_a_range_is_shown_only_while_there_is_one_and_a_drag_keeps_its_proportions(app):
    app.choose(app.window.model_panel.picker, "logistic")
    regret = app.window.cost_panel.regret
    assert not regret.isVisible() and not is_hatched(app)
    app.type_cost(0, 3, "2..20")
    found = app.trainer.result.model.finding.regret
    assert regret.isVisible() and f"{found.bound:.2g}" in regret.text() and is_hatched(app)
    assert app.costs.model().badge((0, 3)) == f"as {2 + 18 * found.least.point[0]:.3g}"
    slide(app, 0, 0.5)
    low, high = app.session.experiment.costs.cells[0][3].ends
    assert high < 20 and high / low == pytest.approx(10, rel=0.01)
    app.do("undo")
    app.do("transpose")
    assert text(app, 3, 0) == "2..20"
    app.type_cost(3, 0, "4")
    assert not regret.isVisible() and not is_hatched(app)


def test_a_formula_is_scaled_by_its_slider_and_a_refused_one_can_be_corrected(app):
    app.window.opener.example(EXAMPLES["formulas"])
    app.settle()
    app.type_cost(0, 1, "max(0, 0.6 * amount - 200)")
    before = app.trainer.result.train.costs[:, 0, 1]
    slide(app, 1.2)
    assert text(app, 0, 1).endswith(" * max(0, 0.6 * amount - 200)") and app.cost(0, 1) > 1
    assert np.allclose(app.trainer.result.train.costs[:, 0, 1], app.cost(0, 1) * before)

    amounts = app.session.experiment.data.column("amount").values
    app.type_cost(0, 1, typed := f"9 / (amount - {amounts[0]:g})")
    assert "row 1: it divides by zero" in app.window.cost_panel.problem.text()
    QTest.keyClick(app.costs, Qt.Key.Key_F2)
    editor = app.costs.indexWidget(app.costs.currentIndex())
    assert editor.text() == typed and editor.width() == app.costs.viewport().width()
