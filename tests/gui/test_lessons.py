"""Following a lesson, writing one, and showing it on a projector."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialogButtonBox

from csviz.gui.dialogs.step_dialog import StepDialog
from tests.gui.test_first_screen import controls_on_show


def add_step(app, text, exercise="", command="addStep"):
    app.do(command)
    dialog = next(dialog for dialog in app.window.findChildren(StepDialog) if dialog.isVisible())
    dialog.text.clear()
    QTest.keyClicks(dialog.text, text)
    QTest.keyClicks(dialog.exercise, exercise)
    app.click(dialog.buttons.button(QDialogButtonBox.StandardButton.Ok))


def test_next_and_back_set_up_each_step_whatever_was_done_between(app):
    bar = app.window.lesson_bar
    first_counts = app.counts
    assert bar.position.text() == "Step 1 of 3" and not bar.back.isVisible()
    app.type_cost(1, 2, "9")
    app.do("tab3")
    app.click(bar.next)
    assert (app.cost(0, 3), app.cost(1, 2), app.session.tab) == (5, 1, "Surfaces")
    app.settle(background=True)
    assert f"against {first_counts[0, 3]} for the cost-blind" in bar.words and not app.window.isWindowModified()
    app.click(bar.back)
    assert np.array_equal(app.counts, first_counts)
    app.do("undo")
    assert bar.position.text() == "Step 2 of 3" and app.cost(0, 3) == 5


def test_the_words_follow_every_frame_of_a_drag_and_the_plots_hold_still(app):
    bar = app.window.lesson_bar
    slider = app.window.cost_panel.slider
    top = app.window.tabs.y()
    slider.setSliderDown(True)
    for _ in range(3):
        slider.setValue(slider.value() + 20)
        app.wait_for_frame()
        assert f"costs {app.cost(0, 3):g}. That happens to {app.counts[0, 3]} of" in bar.text.label.text()
        assert app.window.tabs.y() == top
    slider.setSliderDown(False)


def test_words_that_no_longer_apply_leave_and_a_button_brings_the_step_back(app):
    bar = app.window.lesson_bar
    words = bar.words
    assert not bar.reset.isVisible()
    app.choose(app.window.model_panel.picker, "gmm-baseline")
    assert bar.text.label.text() == "The window no longer shows this step."
    app.click(bar.reset)
    assert bar.words == words and app.session.experiment.model == "adversarial" and not bar.reset.isVisible()


def test_words_leave_while_the_result_is_out_of_date(app):
    app.trigger(app.window.model_panel.retrains)
    app.type_cost(0, 3, "6")
    assert app.window.lesson_bar.words == ""


def test_fig_6_has_the_adversary_on_the_left_and_other_examples_do_not(app):
    app.do("asif-fig6Example")
    assert app.window.tabs.views_on_show == ["adversary", "predictor"] and "0.25" in app.window.lesson_bar.words
    app.do("openingExample")
    assert app.window.tabs.views_on_show[:2] == ["predictor", "adversary"]


def test_the_outcome_says_why_a_papers_model_is_no_cheaper_and_only_then(app):
    said = app.window.outcome_panel.shortfall
    app.settle(background=True)
    assert said.isVisible() and "every mistake counts the same" in said.text()
    app.type_cost(0, 3, "6")
    app.settle(background=True)
    assert not said.isVisible()
    app.do("mansjurExample")
    assert said.text().startswith("No cheaper than the GMM baseline")


def test_a_lesson_in_ones_own_words_is_saved_and_opens_at_its_first_step(app, answer, launch, tmp_path):
    add_step(app, "All <b>mistakes</b> are equal.", "Drag a cost.")
    app.do("pin")
    app.type_cost(0, 3, "7")
    app.trigger(app.window.data_panel.resample)
    app.do("tab3")
    add_step(app, "Wrong words.")
    add_step(app, "Now one is dear.", command="editStep")
    second_counts = app.counts
    answer(saving=tmp_path / "lesson.csviz")
    app.do("saveLesson")
    assert not app.window.isWindowModified()

    student = launch(tmp_path / "lesson.csviz")
    bar = student.window.lesson_bar
    assert bar.position.text() == "Step 1 of 2" and bar.words == "All <b>mistakes</b> are equal."
    assert bar.text.label.textFormat() == Qt.TextFormat.PlainText
    student.type_cost(0, 3, "2")
    assert "equal" not in bar.text.label.text() and "Drag a cost." in bar.text.label.text()
    student.click(bar.next)
    assert (bar.words, student.session.tab, len(student.session.state.pins)) == ("Now one is dear.", "Trade-offs", 1)
    assert np.array_equal(student.counts, second_counts) and not student.window.isWindowModified()
    student.do("removeStep")
    assert bar.position.text() == "Step 1 of 1" and student.window.isWindowModified()


def test_an_unsaved_lesson_is_not_left_without_a_question(app, answer):
    add_step(app, "Mine.")
    asked = answer(choice=None)
    app.do("referExample")
    assert len(asked) == 1 and app.window.lesson_bar.words == "Mine."


def test_projector_mode_hides_settings_solver_status_and_export(app):
    window = app.window
    window.resize(1280, 720)
    app.trigger(window.model_panel.solver_details)
    app.trigger(window.data_panel.split.action)
    app.do("tab7")
    usual = set(controls_on_show(window))
    app.do("projector")
    shown = set(controls_on_show(window))
    assert {"Export", "Open…", "Data options", "Features", "Smoothness", "Share of rows held out"} <= usual - shown
    assert not any("Export" in name for name in shown) and window.status.text.text() == ""
    assert {"Next", "Model", "Cost of the selected cell"} <= shown
    app.do("projector")
    assert set(controls_on_show(window)) == usual
