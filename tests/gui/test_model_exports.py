"""In the window, the suffix picks the format of an exported model."""

import sqlite3
from contextlib import closing

import pandas as pd


def test_a_refused_model_offers_the_scorecard_which_then_exports(app, answer, tmp_path):
    answer(saving=tmp_path / "rule.sql")
    app.do("python")
    assert "cannot be exported as SQL" in app.notice and "--model" not in app.notice
    assert not (tmp_path / "rule.sql").exists()

    app.window.notices.notice.offers["Use a scorecard"]()
    app.settle()
    app.do("python")
    model = app.trainer.result.model
    assert model.name == "scorecard"
    rows = pd.DataFrame({column.name: column.values for column in app.session.experiment.data.columns})
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("new_rows", database, index=False)
        decided = pd.read_sql((tmp_path / "rule.sql").read_text("utf-8"), database)
    assert decided["decision"].tolist() == model.predict(rows).tolist()
