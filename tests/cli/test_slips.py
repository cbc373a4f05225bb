"""Commands that are nearly right."""

import json
import os
import subprocess
import sys

import pytest

from tests.cli.calling import facts, refusal, succeeds
from tests.readers.tables import saved


@pytest.fixture
def data(tmp_path):
    return saved(tmp_path, "größe,b,class\n" + "".join(f"{row}.5,{row % 3},{'xy'[row > 4]}\n" for row in range(10)))


@pytest.fixture
def model(data, tmp_path):
    succeeds("train", data, "--out", path := tmp_path / "m.csvizmodel")
    return path


def test_scored_rows_are_not_passed_off_as_a_workbook(model, data, tmp_path):
    assert ".csv" in refusal("predict", model, data, "--out", tmp_path / "out.ODS")
    assert not (tmp_path / "out.ODS").exists()


def test_ignoring_columns_of_a_file_to_score(model, data, tmp_path):
    words = "predict", model, data, "--out", tmp_path / "out.csv", "--ignore"
    assert facts(*words, "class")["confusion"] is None
    assert facts(*words, "id")["confusion"] is not None
    assert "needs the column 'b'" in refusal(*words, 2)


@pytest.mark.parametrize("flag", ["--test", "--costs"])
def test_a_model_file_is_not_called_an_archive_to_unpack(model, data, flag):
    assert "saved by csviz" in refusal("train", data, flag, model)


def test_holding_nothing_out_goes_with_a_test_file(data):
    assert facts("train", data, "--test", data, "--test-fraction", 0) == facts("train", data, "--test", data)


def test_names_typed_in_an_ascii_locale(data):
    command = [sys.executable, "-m", "csviz", "inspect", data, "--ignore", "größe", "--json"]
    printed = subprocess.run(command, env={**os.environ, "LC_ALL": "C"}, capture_output=True, check=True).stdout
    assert json.loads(printed)["features"] == ["b"]
