"""Score a file, in the window: columns in another unit, rows with no decision, limits and counts."""

import pandas as pd
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QPushButton

from csviz.constraints.limit import Limit
from csviz.storage.model_file import save_model
from tests.scoring.applicants import applicants, model_on, written


@pytest.fixture(scope="module")
def model():
    return model_on(applicants(1200, 0), limits=(Limit(0.2, actual="bad"), Limit(0.5, predicted="review")))


@pytest.fixture
def score(model, launch, answer, tmp_path):
    """Return a function that scores a frame in a window that has the model open, and returns that window's driver."""
    save_model(model, tmp_path / "m.csvizmodel")

    def scored(frame):
        app = launch(tmp_path / "m.csvizmodel")
        answer(opening=written(frame, tmp_path / "new.csv"), saving=tmp_path / "out.csv")
        app.score()
        return app

    return scored


def take_offer(app, title):
    [offer] = [button for button in app.window.notices.findChildren(QPushButton) if button.text() == title]
    app.click(offer)


def test_amounts_in_cents_stop_scoring_until_a_formula_converts_them(score, model, tmp_path):
    rows = applicants(60, 1)
    app = score(rows.assign(income=rows.income * 100))
    assert "'income' is far outside" in app.notice and not (tmp_path / "out.csv").exists()
    take_offer(app, "Correct it…")
    dialog = app.score_dialog()
    assert dialog.formulas["income"].text() == "income / 100"
    dialog.formulas["income"].selectAll()
    QTest.keyClicks(dialog.formulas["income"], "income / 10 / 10")
    app.click(dialog.score_button)
    assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == model.predict(rows).tolist()


def test_a_broken_limit_and_a_row_with_no_decision_are_told_before_the_cost(score):
    rows = applicants(500, 1).astype({"income": object})
    rows.loc[3, "income"] = "41k"
    app = score(rows.assign(outcome=rows.outcome.map({"bad": "good", "good": "bad"})))
    assert "1 row got no decision" in app.notice
    assert "at most 20% of bad missed was broken" in app.notice and "within what was promised" not in app.notice
    assert app.counts.sum() == 499


def test_a_capped_list_is_not_set_against_the_uncapped_promise(score):
    app = score(applicants(300, 1))

    def baselines():
        return " ".join(text.text() for _, text in app.window.outcome_panel.baselines.lines)

    assert "promised" in baselines()
    take_offer(app, "Score again…")
    dialog = app.score_dialog()
    dialog.counts["review"].selectAll()
    QTest.keyClicks(dialog.counts["review"], "2")
    app.click(dialog.score_button)
    assert app.counts[2].sum() == 2 and "promised" not in baselines()
