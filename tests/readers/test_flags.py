"""True and False are 1 and 0, in training, in a test file and in new rows."""

import io
import runpy

import numpy as np
import pandas as pd
import pytest

from csviz import run_experiment
from csviz.data.dataset import Source
from csviz.export.python.module import export_python
from csviz.readers.loading import dataset_from_text, load_dataset
from csviz.scoring.score_file import score_file

SPELLINGS = [(0, 1), (False, True), ("FALSE", "TRUE"), ("no", "yes"), ("N", "Y"), (0.0, 1.0)]
LATE = np.arange(60) % 3 == 0


def table(spelling):
    late = [spelling[flag] for flag in LATE.tolist()]
    return pd.DataFrame({"x": np.arange(60) % 7 / 10, "late": late, "outcome": np.where(LATE, "bad", "good")})


@pytest.mark.parametrize("trained", SPELLINGS[:4], ids=str)
def test_every_spelling_means_the_same_wherever_rows_are_read(trained, tmp_path):
    table(trained).to_csv(tmp_path / "train.csv", index=False)
    model = run_experiment(tmp_path / "train.csv", model="logistic").model
    export_python(model, tmp_path / "rule.py")
    exported = runpy.run_path(str(tmp_path / "rule.py"))["predict"]
    for spelling in SPELLINGS:
        new = table(spelling)
        new.to_csv(tmp_path / "new.csv", index=False)
        assert model.predict(new).tolist() == exported(new).tolist() == new.outcome.tolist()
        assert score_file(model, tmp_path / "new.csv", io.BytesIO()).mean_cost == 0
        both = load_dataset(Source(str(tmp_path / "train.csv"), test_path=str(tmp_path / "new.csv"))).column("late")
        np.testing.assert_array_equal(both.values[60:], both.values[:60])


@pytest.mark.parametrize("rows_in_words", [5, 30, 55])
def test_a_column_that_mixes_spellings_has_two_values(rows_in_words):
    mixed = pd.concat([table((False, True)).astype(str)[:rows_in_words], table((0, 1))[rows_in_words:]])
    values = dataset_from_text(mixed.to_csv(index=False)).column("late").values
    assert len(set(values[LATE])) == len(set(values[~LATE])) == 1 and values[0] != values[1]


def test_letters_and_words_that_are_no_flag_stay_apart():
    rows = [f"{'MF'[row % 2]},{('no', 'n', 'some', '0')[row % 4]},{'xy'[row % 2]}" for row in range(20)]
    data = dataset_from_text("\n".join(["sex,answer,label", *rows]))
    assert (len(data.column("sex").categories), len(data.column("answer").categories)) == (2, 4)
