"""The command, a loaded model and exported Python agree on a table with every kind of mess."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd

from csviz import load_model
from tests.cli.calling import facts, succeeds


def messy(n_rows, seed):
    """Return rows whose class follows a blank, a missing-value code, a weekday, a flag and 60 branches."""
    rng = np.random.default_rng(seed)
    day = pd.Series(pd.Timestamp("2023-01-01") + pd.to_timedelta(rng.integers(0, 700, n_rows), "D"))
    branch = rng.integers(0, 60, n_rows)
    income = np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(40, 8, n_rows).round(3))
    balance = np.where(rng.random(n_rows) < 0.2, -9999999, rng.normal(500, 100, n_rows).round())
    late = rng.random(n_rows) < 0.3
    is_weekend = day.dt.day_of_week >= 5
    log_odds = 2 * np.isnan(income) + 2 * (balance < 0) + 3 * is_weekend + 2 * late + 2 * (branch % 2) - 3.5
    columns = {"income": income, "balance": balance, "day": day, "late": late, "branch": [f"b{at}" for at in branch]}
    waited = pd.to_timedelta(rng.integers(1, 5000, n_rows), "s")
    return pd.DataFrame(columns).assign(
        waited=waited, label=np.where(rng.logistic(size=n_rows) < log_odds, "bad", "ok")
    )


def as_text(frame):
    """Return the frame as a German spreadsheet would hold it."""
    days = frame.day.dt.strftime("%d.%m.%Y")
    return frame.assign(day=days, late=frame.late.astype(int), waited=frame.waited.dt.total_seconds())


def test_every_way_of_scoring_gives_the_same_decisions(tmp_path):
    as_text(messy(1200, 0)).to_csv(tmp_path / "train.csv", sep=";", decimal=",", index=False)
    saved = ["--out", tmp_path / "m", "--save-experiment", tmp_path / "e.csviz"]
    succeeds("train", tmp_path / "train.csv", "--model", "logistic", *saved)
    succeeds("export", tmp_path / "m", "--out", tmp_path / "rule.py")
    new = messy(400, 1)
    new.loc[:4, "branch"] = "brand new"
    new.to_parquet(tmp_path / "new.parquet")
    as_text(new).to_csv(tmp_path / "new.csv", sep=";", decimal=",", index=False)

    loaded = load_model(tmp_path / "m")
    inputs = {one.name: one for one in loaded.inputs}
    assert inputs["income"].blanks == "flagged" and loaded.notation.missing["balance"]
    assert "weekday" in inputs["day"].cycles and inputs["branch"].target_encodings
    expected = loaded.predict(new).tolist()
    for model, rows in (("m", "new.csv"), ("m", "new.parquet"), ("e.csviz", "new.csv")):
        found = facts("predict", tmp_path / model, tmp_path / rows, "--out", tmp_path / "out.csv")
        assert (found["undecided"], found["drift"]) == (0, [])
        assert pd.read_csv(tmp_path / "out.csv").decision.tolist() == expected

    cells = pd.read_csv(tmp_path / "new.csv", sep=";", dtype=str, keep_default_na=False).to_dict("list")
    script = (
        "import json, sys\n"
        "sys.modules.update(dict.fromkeys(['csviz', 'scipy', 'sklearn', 'pandas']))\n"
        "import rule; print(json.dumps(rule.predict(json.load(sys.stdin)).tolist()))"
    )
    command = [sys.executable, "-c", script]
    child = subprocess.run(command, input=json.dumps(cells), cwd=tmp_path, capture_output=True, text=True)
    assert (child.stderr, json.loads(child.stdout or "null")) == ("", expected)
