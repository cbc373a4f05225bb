"""Setting limits on the confusion table, with real events."""

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from csviz import Limit
from csviz.examples.catalog import EXAMPLES
from csviz.experiment.run import run

MISSED = (0, 1)


@pytest.fixture
def app(launch):
    """The example of a limit, on the step that charts it, but without its limit."""
    app = launch()
    app.window.opener.example(EXAMPLES["limits"])
    app.window.teacher.next_step()
    app.window.teacher.next_step()
    app.settle()
    app.session.edit("remove limit", lambda old: old.with_limit(MISSED, None))
    app.settle()
    return app


def mark(table, place):
    return table.model().badge(place)


def test_a_typed_count_is_a_limit_that_is_marked_priced_and_undone(app):
    model, panel, before = app.confusion.model(), app.window.outcome_panel.limits, app.counts
    assert panel.hint.isVisible() and not panel.confidence.isVisible() and not mark(app.costs, MISSED)
    with app.qtbot.waitSignal(app.window.result_shown):
        assert model.setData(model.index(*MISSED), 16)
    app.settle()
    assert app.session.experiment.limits == (Limit(16 / before[:, 1].sum(), predicted="healthy", actual="ill"),)
    assert app.counts[MISSED] < before[MISSED] / 2
    assert (app.counts == run(app.session.experiment).test.confusion).all()
    assert app.cost(*MISSED) == 1 and mark(app.costs, MISSED).startswith("+") and mark(app.confusion, MISSED)
    assert app.trainer.result.test.total_cost == app.counts[0, 1] + app.counts[1, 0]
    assert "It acts as if" in panel.lines[0].text.text() and not panel.hint.isVisible()
    app.do("undo")
    assert (app.counts == before).all() and not mark(app.costs, MISSED) and not mark(app.confusion, MISSED)


def test_dragging_a_count_down_raises_the_surcharge_and_is_one_undo_step(app):
    start, surcharges = app.cell_centre(app.confusion, *MISSED), []

    def note():
        app.settle()
        surcharges.append(app.trainer.result.model.finding.limits[0].price)

    app.drag(app.confusion.viewport(), [start + QPoint(0, down) for down in (0, 40, 80, 120)], note)
    assert 0 < surcharges[0] < surcharges[1] < surcharges[2] and app.trainer.is_current
    app.do("undo")
    assert app.session.experiment.limits == ()


def test_a_margin_is_typed_in_and_a_slip_is_explained(app):
    header = app.confusion.verticalHeader()
    for text in ("lots", "10%"):
        QTest.mouseDClick(header.viewport(), Qt.LeftButton, pos=QPoint(5, header.sectionViewportPosition(1) + 5))
        QTest.keyClicks(app.confusion.margin_editor, text)
        QTest.keyClick(app.confusion.margin_editor, Qt.Key_Return)
        app.settle()
        assert ("is not a limit" in app.window.outcome_panel.limits.problem.text()) == (text == "lots")
    assert app.session.experiment.limits == (Limit(0.1, predicted="ill"),) and mark(app.confusion, (1, None)) == "≤10%"
    app.click(app.window.outcome_panel.limits.lines[0].remove)
    assert app.session.experiment.limits == ()


def test_a_clash_keeps_the_last_rule_and_offers_limits_that_hold(app):
    model = app.confusion.model()
    model.enter((None, 1), "5%")
    app.settle()
    good, counts = app.session.experiment, app.counts
    model.enter((1, None), "5%")
    app.settle()
    assert "clash" in app.notice and app.session.experiment is good and app.trainer.is_current
    assert (app.counts == counts).all()
    next(iter(app.window.notices.notice.offers.values()))()
    app.settle()
    assert len(app.session.experiment.limits) == 2 and app.trainer.is_current and not app.notice

    app.session.edit("model", lambda old: old.with_model("cost-blind"))
    app.settle()
    assert "do not change with the costs" in app.window.standing.notice.text


def test_a_click_on_the_frontier_sets_the_limit(app):
    app.confusion.model().enter(MISSED, "5%")
    plot = app.window.tabs.open("Trade-offs").frontier
    app.settle(background=True)
    costs = [cost for _, cost in app.renderer.frame.scene.frontier.points]
    assert plot.isVisible() and costs[0] > 1.5 * costs[-1]
    app.click_plot(plot, (20, np.mean(plot.figure.y.span)))
    assert app.session.experiment.limits[0].at_most == pytest.approx(0.2, abs=0.011)


def test_the_dearest_cell_is_the_darkest(app):
    app.type_cost(1, 0, "0")
    app.confusion.model().enter((1, None), "50%")
    app.settle()
    shades = {cell: app.confusion.model().entry(*cell).shade for cell in np.ndindex(2, 2)}
    assert app.counts[1, 0] > app.counts[MISSED] > 0 and [cell for cell in shades if shades[cell]] == [MISSED]


def test_scoring_a_file_holds_an_action_to_a_count(app, answer, tmp_path):
    pd.DataFrame(app.session.experiment.data.table()).to_csv(tmp_path / "new.csv", index=False)
    answer(opening=tmp_path / "new.csv", saving=tmp_path / "out.csv")
    app.do("score")
    dialog = app.score_dialog()
    dialog.counts["ill"].setValue(500)
    app.click(dialog.score_button)
    scored = pd.read_csv(tmp_path / "out.csv")
    assert set(scored.index[scored.decision == "ill"]) == set(scored["probability: ill"].nlargest(500).index)


def test_a_drag_starts_from_the_present_count_and_stops_at_the_tightest_promise(app):
    start, before, aims = app.cell_centre(app.confusion, *MISSED), app.counts[MISSED] / app.counts[:, 1].sum(), []

    def note():
        app.settle()
        aims.append(app.trainer.result.model.finding.limits[0].share)

    app.drag(app.confusion.viewport(), [start + QPoint(0, down) for down in (0, 12, 300)], note)
    assert aims[0] == pytest.approx(before * (1 - 12 / 140), abs=0.015) and aims[-1] == 0
    (limit,), rows = app.session.experiment.limits, (app.trainer.result.train.actual == 1).sum()
    assert (1 - limit.at_most) ** rows <= 0.05 < (1 - 0.9 * limit.at_most) ** rows
    assert app.trainer.is_current and "too few" not in app.notice
    assert "can promise no tighter limit" in app.window.outcome_panel.limits.lines[0].text.text()


def test_too_few_rows_offer_on_average_in_one_click(app):
    app.confusion.model().enter(MISSED, "0.3%")
    app.settle()
    assert "can be promised" in app.notice and "--confidence" not in app.notice and not app.session.experiment.limits
    buttons = app.window.notices.findChildren(QPushButton)
    app.click(next(button for button in buttons if button.text() == "Keep it on average"))
    app.settle()
    experiment = app.session.experiment
    assert (experiment.confidence, experiment.limits[0].at_most) == (None, 0.003) and app.trainer.is_current


def test_baselines_that_break_a_limit_are_marked_and_the_panel_names_the_rows(app):
    panel = app.window.outcome_panel
    app.confusion.model().enter(MISSED, "5%")
    app.settle(background=True)
    lines = [text.text() for _, text in panel.baselines.lines]
    assert "best allowed single answer" in lines[0] and "ill" in lines[0]
    assert all("breaks a limit" in line for line in lines if "Bayes" in line or "cost-blind" in line) and len(lines) > 2
    app.confusion.model().enter(MISSED, "90%")
    app.settle()
    said = panel.limits.lines[0].text.text()
    assert "On held-out training rows it holds anyway" in said and "Fresh rows:" in said
