"""Parquet, and text in gzip and zip files."""

import datetime
import decimal
import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

from csviz.common.errors import InputError
from csviz.readers import raw_table
from csviz.readers.costs.files import read_costs
from csviz.readers.formats import containers, parquet
from csviz.readers.loading import read_data
from csviz.readers.preview import preview
from tests.readers.tables import HEADER, ROWS, assert_is_the_table, joined, labels, lines, saved, texts, workbook
from tests.readers.test_cost_files import COSTS, DATA, SAME_COSTS
from tests.readers.test_formats import ARFF
from tests.readers.test_text_forms import CLEAN


def zipped(folder, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(folder / "rows.zip", "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return folder / "rows.zip"


def test_compressed_text_reads_like_any_other(tmp_path):
    assert_is_the_table(read_data(saved(tmp_path, gzip.compress(joined(lines(";")).encode("cp1252")), "rows.gz")))
    members = {"data/": "", "README.txt": "About", "data/rows.csv": CLEAN, "__MACOSX/data/._rows.csv": "\0"}
    assert_is_the_table(read_data(zipped(tmp_path, members)))
    assert read_data(zipped(tmp_path, {"rows": ARFF})).label == "verdict"
    assert read_costs(saved(tmp_path, gzip.compress(SAME_COSTS["actual rows"].encode())), DATA)[0] == COSTS


def test_archives_that_cannot_be_read_say_why(tmp_path):
    book = workbook(tmp_path / "b.xlsx", Data=[HEADER, *ROWS]).read_bytes()
    for make, message in [
        (lambda: zipped(tmp_path, {"a.csv": CLEAN, "b.csv": CLEAN}), "holds 'a.csv' and 'b.csv'"),
        (lambda: zipped(tmp_path, {"b.xlsx": book}), "not text. Unpack"),
        (lambda: zipped(tmp_path, {"a.csv": CLEAN}, zipfile.ZIP_BZIP2), "unusual way"),
        (lambda: saved(tmp_path, gzip.compress(CLEAN.encode())[:-20]), "cut short"),
    ]:
        with pytest.raises(InputError, match=message):
            read_data(make())


def test_the_limits_hold_for_what_is_unpacked(tmp_path, monkeypatch):
    pd.DataFrame({"x": np.arange(3000.0), "class": "a"}).to_parquet(tmp_path / "rows.parquet")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="limit of 2,000 rows"):
        patch.setattr(raw_table, "MAX_ROWS", 2000)
        read_data(tmp_path / "rows.parquet")
    for module in (containers, parquet):
        monkeypatch.setattr(module, "MAX_FILE_BYTES", 10_000)
    text = CLEAN.encode() * 100
    for path in (saved(tmp_path, gzip.compress(text)), zipped(tmp_path, {"a": text}), tmp_path / "rows.parquet"):
        with pytest.raises(InputError, match="unpack"):
            read_data(path)


def test_parquet_reads_as_the_clean_table(tmp_path):
    frame = pd.DataFrame(ROWS, columns=HEADER)
    frame.to_parquet(tmp_path / "rows", row_group_size=3)
    assert_is_the_table(read_data(tmp_path / "rows"))
    assert preview(tmp_path / "rows").rows[0] == ["1.5", "1200.5", "Köln", "good"]
    frame[:0].to_parquet(tmp_path / "rows")
    with pytest.raises(InputError, match="no rows"):
        read_data(tmp_path / "rows")


def test_parquets_types(tmp_path):
    columns = {
        "count": pd.array([1, None, 3], "Int64"),
        "money": [decimal.Decimal("1.50"), decimal.Decimal("2"), None],
        "member": [True, False, None],
        "when": [datetime.datetime(2024, 3, day) for day in (1, 2, 3)],
        "basket": [[1], [], [2, 3]],
        "grade": pd.Categorical(["yes", "Yes", "NA"]),
        "class": [0, 1, 0],
    }
    pd.DataFrame(columns, index=[7, 3, 5]).to_parquet(tmp_path / "rows.parquet")
    data = read_data(tmp_path / "rows.parquet")
    assert {name: texts(data, name) for name in data.features} == {
        "count": ["1", "", "3"],
        "money": ["1.5", "2", ""],
        "member": ["True", "False", ""],
        "grade": ["yes", "Yes", "NA"],
    }
    assert (labels(data), texts(data, "when")[1][:10]) == (["0", "1", "0"], "2024-03-02")


def test_long_parquet_keeps_every_digit(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200_000, 2)), columns=["a", "b"]).assign(kind=rng.choice(["u", "v"], 200_000))
    frame.to_parquet(tmp_path / "rows.parquet")
    data = read_data(tmp_path / "rows.parquet")
    np.testing.assert_array_equal(data.X, frame[["a", "b"]])
    assert labels(data) == frame["kind"].tolist()
