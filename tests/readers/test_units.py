"""Numbers that are all followed by one unit are numbers, in training and in new rows."""

import runpy

import numpy as np
import pytest

from csviz import load_model, read_data
from csviz.data.dataset import Source
from csviz.readers.loading import load_dataset
from tests.cli.calling import succeeds
from tests.readers.tables import joined, said, saved

LENGTHS = np.arange(1, 61) / 4


def table(folder, cells, name="rows.csv"):
    rows = [f"{cell};{'long' if position >= len(cells) / 2 else 'short'}" for position, cell in enumerate(cells)]
    return saved(folder, joined(["length;class", *rows]), name)


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize("unit", [" cm", "kg", " km/h", "°C", " months"])
def test_a_shared_unit_is_taken_off(unit, decimal, tmp_path):
    data = read_data(table(tmp_path, [f"{length:g}{unit}".replace(".", decimal) for length in LENGTHS]))
    assert data.column("length").values.tolist() == LENGTHS.tolist() and said(data, "length", unit.strip())


@pytest.mark.parametrize("endings", [["A"], [" cm", " mm"], [" m", " ms"]], ids=str)
def test_codes_and_mixed_units_stay_text(endings, tmp_path):
    cells = [f"{row % 15}{endings[row % len(endings)]}" for row in range(120)]
    assert read_data(table(tmp_path, cells)).column("length").categories is not None


def test_new_rows_may_have_that_unit_or_none_but_no_other(tmp_path):
    path = table(tmp_path, [f"{length} cm" for length in LENGTHS])
    cells = ["1 cm", "14", "14 cm", "140 mm"]
    tested = load_dataset(Source(str(path), test_path=str(table(tmp_path, cells, "test.csv"))))
    np.testing.assert_array_equal(tested.column("length").values[-4:], [1, 14, 14, np.nan])
    succeeds("train", path, "--model", "logistic", "--out", tmp_path / "model")
    succeeds("export", tmp_path / "model", "--out", tmp_path / "rule.py")
    for predict in (load_model(tmp_path / "model").predict, runpy.run_path(str(tmp_path / "rule.py"))["predict"]):
        assert predict({"length": cells}).tolist() == ["short", "long", "long", None]
