import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QAbstractSlider, QComboBox, QLineEdit

from csviz.common.quality import Quality
from csviz.data.dataset import Recipe
from csviz.evaluation.baselines import bayes_rule
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run
from csviz.figures.figure import Image
from csviz.figures.views.catalog import draw
from csviz.gui.tabs.catalog import TABS
from tests.solvers.oracles import blas_threads


def surface(plot):
    return next(layer for layer in plot.figure.layers if isinstance(layer, Image))


@pytest.mark.parametrize("model", ["adversarial", "gmm"])
def test_a_typed_cost_moves_the_surfaces_and_the_confusion(app, model):
    app.choose(app.window.findChild(QComboBox, "modelPicker"), model)
    counts, picture = app.counts, surface(app.maps[0]).rgba
    app.type_cost(1, 2, "12")
    assert app.cost(1, 2) == 12
    assert app.counts[1, 2] < counts[1, 2]
    assert not np.array_equal(picture, surface(app.maps[0]).rgba)
    np.testing.assert_array_equal(app.counts, run(app.session.experiment).test.confusion)
    assert app.window.outcome_panel.model.entry(1, 2).change == f"−{counts[1, 2] - app.counts[1, 2]}"
    assert "Predicting <b>B</b> when it is really <b>C</b> costs <b>12</b>" in app.window.cost_panel.sentence.text()
    app.do("undo")
    np.testing.assert_array_equal(app.counts, counts)
    app.do("redo")
    assert app.cost(1, 2) == 12


@pytest.mark.parametrize("text", ["lots", "nan", "1e999"])
def test_a_bad_entry_is_refused_in_place(app, text):
    app.type_cost(0, 1, text)
    assert app.cost(0, 1) == 1
    assert text in app.window.cost_panel.problem.text()
    assert app.session.history.undo_title is None


def test_the_newest_edit_wins_and_is_announced_once(app):
    shown, model = [], app.costs.model()
    app.window.result_shown.connect(lambda: shown.append(app.counts))
    for cost in (2, 30, 0.1, 7):
        model.setData(model.index(2, 3), cost)
    app.settle(background=True)
    assert len(shown) == 1
    np.testing.assert_array_equal(shown[0], run(app.session.experiment).test.confusion)


@pytest.mark.parametrize("handle", ["cell", "slider"])
def test_a_drag_shows_frames_on_the_way_and_is_one_undo_step(app, handle):
    slider, first = app.window.cost_panel.slider, app.trainer.result
    grip = QPoint(round(8 + (slider.width() - 16) * slider.value() / slider.maximum()), slider.height() // 2)
    widget, start = (app.costs.viewport(), app.cell_centre(app.costs, 0, 3)) if handle == "cell" else (slider, grip)
    frames = []

    def look():
        app.settle()
        frames.append(
            (app.renderer.frame.scene.quality is Quality.PREVIEW, app.renderer.frame.scene.result.experiment.costs)
        )

    app.drag(widget, [start + QPoint(step, 0) for step in (0, 20, 40, 60)], look)
    assert app.cost(0, 3) > 2
    assert all(coarse for coarse, _ in frames)
    assert len({costs for _, costs in frames}) == 3
    assert app.renderer.frame.scene.quality is not Quality.PREVIEW
    assert app.renderer.frame.scene.before is first
    app.do("undo")
    assert (app.cost(0, 3), app.session.history.undo_title) == (1, None)
    assert app.renderer.frame.scene.before is None, "an undone edit did not come before"
    app.do("redo")
    assert app.renderer.frame.scene.before is first


def test_pan_and_zoom_are_linked_and_redrawn_without_training(app):
    result, home = app.trainer.result, app.maps[0].shown_region
    app.wheel(app.maps[0], (1, 1), 4)
    app.stroke(app.maps[1], (0, 0), (0.5, 0), (1, 0))
    region = app.maps[0].shown_region
    assert region[1] - region[0] < 0.6 * (home[1] - home[0])
    assert region == pytest.approx(app.maps[1].shown_region)
    assert surface(app.maps[0]).region == pytest.approx(region)
    assert app.trainer.result is result
    app.do("fit")
    assert app.maps[1].shown_region == pytest.approx(home)


def test_background_work_waits_between_the_frames_of_a_zoom_and_not_for_the_probe(app):
    renderer, now = app.window.renderer, [1e12]
    app.window.loop.scheduler.clock = lambda: now[0]
    app.session.change_view(probe=(0.5, 0.5))
    app.settle()
    assert not renderer.is_urgent()
    app.wheel(app.maps[0], (1, 1), 1)
    assert not renderer.worker.busy
    assert renderer.is_urgent()
    now[0] += 1
    assert not renderer.is_urgent()


def test_frames_are_drawn_on_one_blas_thread(app, monkeypatch):
    def noting_draw(name, scene):
        seen.update(blas_threads())
        return draw(name, scene)

    seen = set()
    app.settle(True)
    if blas_threads() == {1}:
        pytest.skip("BLAS has only one thread here")
    monkeypatch.setattr("csviz.gui.work.frames.draw", noting_draw)
    app.wheel(app.maps[0], (1, 1), 1)
    assert seen == {1}


def test_the_probe_follows_the_pointer_until_it_is_pinned(app):
    app.hover(app.maps[1], (3, 1.5))
    assert app.renderer.frame.probe.point == pytest.approx((3, 1.5), abs=0.1)
    sentence = app.surfaces.why.text.text()
    app.click_plot(app.maps[0], (0.5, 3.5))
    app.hover(app.maps[0], (-2, -2))
    assert app.renderer.frame.probe.point == pytest.approx((0.5, 3.5), abs=0.1)
    assert app.surfaces.why.text.text() != sentence
    app.do("escape")
    QTest.keyClick(app.maps[0], Qt.Key.Key_Right)
    assert app.session.viewpoint.probe[0] > 0.55


def test_a_confusion_cell_selects_its_cost_and_lists_its_rows(app):
    app.click(app.confusion.viewport(), app.cell_centre(app.confusion, 2, 1))
    assert (app.costs.currentIndex().row(), app.costs.currentIndex().column()) == (2, 1)
    rows = app.window.tabs.open("Rows").model
    app.settle()
    assert rows.rowCount() == app.counts[2, 1] > 0
    assert {(rows.index(at, 1).data(), rows.index(at, 2).data()) for at in range(rows.rowCount())} == {("B", "C")}


def test_clicking_the_sweep_sets_the_cost_and_keeps_the_curve(app):
    app.trigger(app.surfaces.charts)
    app.settle(background=True)
    sweep = app.renderer.background.answers["sweep"]
    assert sweep.finished
    app.click_plot(app.surfaces.sweep, (7, np.mean(app.surfaces.sweep.figure.y.span)))
    assert app.cost(0, 3) == pytest.approx(7, abs=0.11)
    assert app.renderer.background.answers["sweep"] is sweep


def test_a_pin_is_priced_at_the_present_costs_across_models_and_only_on_its_rows(app):
    pinned = app.counts
    app.do("pin")
    app.choose(app.window.model_panel.picker, "gmm")
    app.type_cost(1, 0, "9")

    def figure():
        return next(cost.text() for cost, text in app.window.outcome_panel.baselines.lines if "kept:" in text.text())

    assert float(figure()) == pytest.approx((pinned * app.session.experiment.costs.factors).sum() / 512, abs=5e-3)
    app.trigger(app.window.data_panel.resample)
    assert figure() == "–"


def test_without_retraining_the_result_looks_out_of_date_until_train(app):
    panel, counts = app.window.model_panel, app.counts
    app.trigger(panel.retrains)
    app.type_cost(1, 2, "20")
    assert app.window.outcome_panel.model.stale
    np.testing.assert_array_equal(app.counts, counts)
    app.click(panel.train)
    assert not app.window.outcome_panel.model.stale
    assert app.counts[1, 2] < counts[1, 2]


def test_training_can_be_stepped_and_played(app):
    tab, final = app.window.tabs.open("Training"), app.counts
    QTest.keyClick(tab.scrubber, Qt.Key.Key_Home)
    app.click(tab.forward)
    assert app.session.viewpoint.step == 1
    np.testing.assert_array_equal(app.counts, app.trainer.result.at_step(1).test.confusion)
    assert not np.array_equal(app.counts, final)
    QTest.keyClick(tab.scrubber, Qt.Key.Key_End)
    for button in (tab.back, tab.back, tab.back, tab.play):
        app.click(button)
    app.qtbot.waitUntil(lambda: app.session.viewpoint.step is None)
    app.settle()
    np.testing.assert_array_equal(app.counts, final)


def test_an_extra_action_gets_a_row_and_models_that_cannot_take_it_say_so(app):
    app.window.cost_panel.new_action_entry.trigger()
    app.settle()
    assert app.counts.shape == (5, 4)
    assert app.counts[4].sum() > 0
    assert f"{app.counts[4].sum() / 512:.1%}" in app.window.outcome_panel.workload.text()
    app.choose(app.window.model_panel.picker, "csovo")
    assert "only choose among the classes" in app.window.standing.notice.text
    app.do("undo")
    assert app.window.standing.notice is None


def test_a_fit_that_stops_short_says_so(app):
    app.session.edit("solver", lambda old: old.with_setting("solver", "subgradient").with_setting("tol", 1e-12))
    app.settle()
    assert "Stopped short" in app.window.status.text.text()
    assert app.window.outcome_panel.notes.text()


def test_large_data_shows_a_marked_early_result_first_and_closing_mid_fit_is_clean(app):
    app.window.data_panel.use_recipe(Recipe(rows_per_class=30_000), "size")
    app.qtbot.waitUntil(lambda: "Early result" in app.window.outcome_panel.basis.text(), timeout=60_000)
    assert app.trainer.worker.busy  # the fixture closes the window now, and checks for threads


def test_a_slow_model_does_not_hold_up_the_next_edit(app):
    picker = app.window.model_panel.picker
    picker.setCurrentIndex(picker.findData("csovo"))
    app.qtbot.waitUntil(lambda: app.trainer.worker.progress[0] != "", timeout=60_000)
    app.choose(picker, "gmm")
    assert app.renderer.frame.scene.result.experiment.model == "gmm"
    assert app.trainer.known_result(replace(app.session.experiment, model="csovo")) is None


def test_every_example_opens_ready(app):
    for name, example in EXAMPLES.items():
        app.do(f"{name}Example")
        assert app.renderer.is_current
        assert app.trainer.result.converged
        assert app.window.lesson_bar.words and app.window.windowTitle().startswith(example.title)
        assert app.window.tabs.tabText(app.window.tabs.currentIndex()) == example.steps[0].tab


def test_it_fits_a_small_screen_and_every_control_has_a_name(app):
    for fold in (app.window.data_panel.recipe, app.window.data_panel.split, app.window.data_panel.classes):
        app.trigger(fold.action)
    for title in TABS:
        app.window.tabs.open(title)
        app.settle()
        size = app.window.minimumSizeHint()
        assert size.width() <= 1280 and size.height() <= 690, title
    for kind in (QAbstractButton, QComboBox, QLineEdit, QAbstractSlider):
        for control in app.window.findChildren(kind):
            is_qts_own = control.objectName().startswith(("qt_", "Scroll")) or control.inherits("QScrollBar")
            if (
                not is_qts_own
                and control.focusPolicy() & Qt.FocusPolicy.TabFocus
                and not control.inherits("QTableCornerButton")
            ):
                assert control.accessibleName() or (kind is QAbstractButton and control.text()), control


def test_the_window_shows_before_the_heavy_libraries_load():
    code = (
        "import sys; from PySide6.QtWidgets import QApplication; app = QApplication([]);"
        "from csviz.gui import open_window; window = open_window();"
        "print([name for name in ('sklearn', 'scipy', 'pandas', 'matplotlib') if name in sys.modules]); window.close()"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def test_resampling_keeps_the_names_and_costs_of_the_classes(app):
    app.do("diseaseExample")
    before = app.session.experiment
    app.trigger(app.window.data_panel.resample)
    assert app.session.experiment.costs == before.costs
    assert app.session.experiment.data.rows_key != before.data.rows_key


@pytest.mark.parametrize("classes", [4, 15])
def test_long_names_never_cover_a_cell_and_fifteen_classes_are_all_in_view(app, classes):
    app.window.data_panel.use_recipe(Recipe(rows_per_class=20, classes=classes), "classes")
    app.session.edit("rename", lambda old: old.renamed("B", "a very long name for a class indeed"))
    app.settle()
    for table in (app.costs, app.confusion):
        assert table.verticalHeader().geometry().right() < table.viewport().geometry().left()
        for corner in (0, classes - 1):
            assert table.viewport().rect().contains(table.visualRect(table.model().index(corner, corner)))


def test_one_cost_fills_its_row_but_not_the_right_answer(app):
    app.type_cost(0, 3, "4")
    app.do("fillRow")
    assert app.session.experiment.costs.factors[:2].tolist() == [[0, 4, 4, 4], [1, 0, 1, 1]]


def test_the_bayes_rule_keeps_up_with_a_drag(app):
    app.session.set_dragging(True)
    app.costs.model().setData(app.costs.model().index(1, 2), 9)
    app.settle()
    shown = app.renderer.frame.scene.bayes
    np.testing.assert_array_equal(shown.test.decisions, bayes_rule(run(app.session.experiment)).test.decisions)


def test_the_numbers_in_every_frame_of_a_drag_are_of_one_result(app):
    panel, model, seen = app.window.outcome_panel, app.costs.model(), []

    def look():
        frame = app.renderer.frame
        result, test = frame.scene.result, frame.scene.result.test
        costs = result.experiment.costs.factors
        assert frame.probe.result is result
        assert float(model.index(0, 3).data()) == costs[0, 3]
        assert panel.sentence.text().startswith(f"{app.counts[0, 3]} rows")
        shown = {name.text(): float(cost.text()) for cost, name in panel.baselines.lines if cost.text()}
        single = next(cost for name, cost in shown.items() if "single answer" in name)
        assert single == pytest.approx(costs[:, test.actual].mean(axis=1).min(), abs=0.001)
        before = costs[first.test.decisions, test.actual].mean()
        assert shown["before the edit"] == pytest.approx(before, abs=0.001)
        seen.append(app.counts[0, 3])

    first = app.trainer.result
    app.window.frame_shown.connect(look)
    app.session.set_dragging(True)
    for cost in (0.2, 0.5, 1.5):
        model.setData(model.index(0, 3), cost)
        app.wait_for_frame()
    assert len(set(seen)) == 3


def test_a_flood_of_edits_in_a_drag_is_answered_without_training_on_each(app):
    model, edits_taken = app.costs.model(), app.trainer.edits_taken
    app.session.set_dragging(True)
    for cost in range(5, 25):
        model.setData(model.index(0, 3), cost)
    assert app.trainer.edits_taken == edits_taken + 1
    app.settle()  # with the hand still down
    assert app.renderer.frame.scene.result.experiment.costs.factors[0, 3] == 24
    assert model.index(0, 3).data() == "24"
