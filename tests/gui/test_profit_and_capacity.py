"""Profit, a year's totals, a count of calls and other costs for a saved model, in the window."""

import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from tests.scoring.campaign import gain_of_calling, trained

CALL_IGNORED = (0, 1)


@pytest.fixture(scope="module")
def model_file(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("campaign"), "m")


def headline(app):
    return float(app.window.outcome_panel.cost.text().split()[0].replace(",", ""))


def test_gains_are_typed_and_read_as_a_year_s_profit(launch, model_file):
    app = launch(model_file.with_suffix(".csviz"))
    panel = app.window.outcome_panel
    assert not panel.rows_a_year.isVisible() and "from today" in panel.changes.caption.text()
    app.trigger(panel.year_entry)
    QTest.keyClicks(panel.rows_a_year, "20000")
    QTest.keyClick(panel.rows_a_year, Qt.Key.Key_Return)
    app.settle()
    before = app.trainer.result.test
    assert panel.basis.text().startswith("Profit a year")
    assert headline(app) == round(-20000 * before.mean_cost) > 0

    app.do("pin")
    app.type_cost(*CALL_IGNORED, "-30")
    app.settle(background=True)
    after = app.trainer.result.test
    assert app.cost(*CALL_IGNORED) == 30 and app.costs.model().index(*CALL_IGNORED).data() == "-30"
    assert headline(app) == round(-20000 * after.mean_cost) < -20000 * before.mean_cost
    [kept_line] = [name.text() for _, name in panel.baselines.lines if "it was" in name.text()]
    assert "kept" in kept_line and f"it was <b>{-20000 * before.mean_cost:,.0f}</b>" in kept_line
    assert "kept result" in panel.changes.caption.text()
    title, count, _ = (cell.text() for cell in panel.changes.lines[1])
    assert (title, count) == ("call → skip", str((before.decisions != after.decisions).sum()))

    slider = app.window.cost_panel.slider
    slider.setValue(slider.value() + 10)
    app.settle()
    assert app.cost(*CALL_IGNORED) < 30
    profit = headline(app)
    app.trigger(app.window.cost_panel.gains_entry)
    assert headline(app) == -profit and panel.basis.text().startswith("Cost a year")


def test_room_for_500_calls_is_priced_before_scoring_and_a_click_sets_the_count(launch, model_file, answer, tmp_path):
    app = launch(model_file.with_suffix(".csviz"))
    answer(opening=model_file.parent / "list.csv", saving=tmp_path / "out.parquet")
    app.do("score")
    dialog = app.score_dialog()
    assert not dialog.capacity.isVisible()
    dialog.counts["call"].setFocus()
    dialog.counts["call"].selectAll()
    QTest.keyClicks(dialog.counts["call"], "500")
    app.qtbot.waitUntil(lambda: not dialog.capacity.worker.busy)
    sentence = dialog.capacity.sentence.text()
    assert not (tmp_path / "out.parquet").exists()

    app.click_plot(dialog.capacity.plot, (300, dialog.capacity.plan.expected_saving / 2))
    assert dialog.counts["call"].value() == 300
    app.click(dialog.score_button)
    scored = pd.read_parquet(tmp_path / "out.parquet")
    gains = gain_of_calling(scored).sort_values(ascending=False)
    assert f"earn {gains[:500].sum():,.0f} EUR" in sentence and f"add {gains[500:600].sum():,.0f} EUR" in sentence
    assert f"earn {gains[:300].sum():,.0f} EUR" in app.notice
    assert set(scored.index[scored.decision == "call"]) == set(gains.index[:300])
    assert scored["expected profit: call"].to_numpy() == pytest.approx(gain_of_calling(scored))
    assert not any("cost" in name for name in scored.columns)


def test_a_model_file_decides_under_edited_costs_until_they_are_undone(launch, model_file, answer, tmp_path):
    app = launch(model_file)
    answer(opening=model_file.parent / "list.csv", saving=tmp_path / "out.parquet")
    app.type_cost(*CALL_IGNORED, "-40")
    app.score()
    scored = pd.read_parquet(tmp_path / "out.parquet")
    gains = gain_of_calling(scored) - 28 * scored["probability: ignores"]
    assert ((scored.decision == "call") == (gains > 0)).all()
    app.do("undo")
    assert app.trainer.result.model is app.session.state.opened.model


def test_a_model_file_with_limits_says_why_its_costs_are_fixed(launch, model_file):
    app = launch(trained(model_file.parent, "limited", "--limit", "predicted=call,at-most=30%"))
    assert not app.costs.isEnabled() and "limits were priced" in app.window.cost_panel.toolTip()
