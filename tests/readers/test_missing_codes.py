"""Codes for a missing value are blanks everywhere: in training, in a test file, and in every way of scoring."""

import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.frozen import FrozenEstimator

from csviz import LeastCostClassifier, load_model, read_data, run_experiment
from csviz.readers.missing_codes import guess_codes
from tests.cli.calling import facts, refusal, succeeds
from tests.readers.tables import said, saved, texts

GENERATOR = np.random.default_rng(0)
AGES = GENERATOR.integers(18, 96, 300)


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([*AGES, -9999999], ["-9999999"]),
        ([*AGES, 999, 999, 998, 998], ["998", "999"]),
        ([*(1000 * AGES), -999, -999], ["-999"]),
        ([*(AGES - 50.5), -999.9, -999.9], ["-999.9"]),
        ([*(AGES + 1925), 9999], ["9999"]),
        ([1, 2, 3, 4, 5, 99, 99, 99], ["99"]),
        ([*AGES, -9, -9, -9], ["-9"]),
        ([*AGES, 99, 99, 99], []),
        ([*(20 * AGES), 999, 999, 999], []),
        ([*np.minimum(GENERATOR.lognormal(7, 1.2, 500).round(), 9999)], []),
        ([*(AGES - 26), -9, -9, -9], []),
        ([*(200 * AGES - 9000), -9999, -9999], []),
        ([19, 49, 99, 199, 999, 999, 999], []),
        ([0, 0, 99, 99, 99], []),
        ([1, 2, 3, 4, 5, 99], []),
    ],
)
def test_only_a_usual_code_far_from_the_real_values_is_guessed(values, codes):
    assert list(guess_codes(np.array(values, dtype=float))) == codes


def accounts(n_rows, seed):
    """Return rows with codes in three columns, and the same rows with blanks."""
    generator = np.random.default_rng(seed)
    blanks = pd.DataFrame(
        {
            "used": generator.integers(0, 100, n_rows),
            "years": generator.integers(0, 30, n_rows),
            "job": generator.choice(["clerk", "nurse"], n_rows),
        },
        dtype=object,
    )
    outcome = np.where(blanks.used + blanks.years + generator.normal(0, 10, n_rows) > 65, "bad", "good")
    blanks = blanks.mask(generator.random(blanks.shape) < 0.15).assign(x=generator.normal(size=n_rows).round(2))
    codes = blanks.fillna({"used": -9999999, "years": "Not given", "job": "refused"})
    return codes.assign(outcome=outcome), blanks.assign(outcome=outcome)


DECLARED = ["--missing", "years=not given", "--missing", "job=refused"]


def test_codes_are_blanks_in_training_testing_scoring_and_exports(tmp_path):
    paths = {}
    for name, seed in (("train", 0), ("new", 1)):
        for form, frame in zip(("codes", "blanks"), accounts(200, seed), strict=True):
            paths[name, form] = tmp_path / f"{name}_{form}.csv"
            frame.to_csv(paths[name, form], index=False)
    model = tmp_path / "model"
    words = ["train", "--model", "logistic"]
    coded = facts(*words, paths["train", "codes"], "--test", paths["new", "codes"], *DECLARED, "--out", model)
    assert coded["test"] == facts(*words, paths["train", "blanks"], "--test", paths["new", "blanks"])["test"]

    codes, blanks = accounts(200, 1)
    expected = load_model(model).predict_proba(blanks)
    succeeds("export", model, "--out", tmp_path / "rule.py")
    exported = runpy.run_path(str(tmp_path / "rule.py"))
    for rows in (codes, codes.astype({"used": float})):
        assert load_model(model).predict_proba(rows) == pytest.approx(expected)
        assert exported["predict"](rows).tolist() == load_model(model).predict(blanks).tolist()
    succeeds("predict", model, paths["new", "codes"], "--out", tmp_path / "out.csv")
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored.decision.tolist() == load_model(model).predict(blanks).tolist()
    assert scored.used.tolist() == codes.used.tolist()

    codes.replace({"used": {-9999999: -1}}).to_csv(other := tmp_path / "other.csv", index=False)
    succeeds("predict", model, other, "--missing", "used=-1", "--out", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").iloc[:, 5:].equals(scored.iloc[:, 5:])


def test_the_guess_has_a_note_and_can_be_overruled(tmp_path):
    accounts(100, 0)[0].to_csv(path := tmp_path / "rows.csv", index=False)
    assert said(read_data(path), "-9999999 in 'used'", "missing")
    kept = read_data(path, missing={"used": None, "years": ["Not given", 7]})
    assert kept.column("used").values.min() == -9999999 and not {"7", "Not given"} & set(texts(kept, "years"))
    assert said(read_data(path, missing="job=none of them"), "No cell of 'job'")
    assert "COLUMN=VALUE" in refusal("inspect", path, "--missing", "999")
    assert "no column 'age'" in refusal("inspect", path, "--missing", "age=999")


def test_a_declared_number_matches_however_it_is_written(tmp_path):
    path = saved(tmp_path, "a=b;class\n1,5;x\n-1,50;y\n2,5;x\n-1,5;9\n")
    data = read_data(path, missing=["a=b=-1,5", "2=9"])
    assert (texts(data, "a=b"), data.classes) == (["1.5", "", "2.5"], ("x", "y"))


def test_a_frozen_model_gets_a_code_as_its_owner_says(tmp_path):
    frame = accounts(200, 0)[0][["used", "x", "outcome"]].astype({"used": int})
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    fitted = HistGradientBoostingClassifier(max_iter=5).fit(frame[["used", "x"]], frame.outcome)
    model = LeastCostClassifier(FrozenEstimator(fitted), calibration=None)
    with pytest.raises(ValueError, match="-9999999 seems to mean missing"):
        run_experiment(path, model=model)
    found = run_experiment(path, model=model, missing={"used": None}).model.predict_proba(frame)
    assert found == pytest.approx(fitted.predict_proba(frame[["used", "x"]]))
