"""Parquet's own types, pandas' index, folders of parts, and files that unpack to far more than their size."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from csviz import read_data
from csviz.common.errors import InputError
from csviz.readers.formats.containers import enclosing_table
from tests.cli.calling import refusal, succeeds
from tests.readers.tables import labels, said, texts

GENERATOR = np.random.default_rng(0)
DAYS = GENERATOR.integers(0, 60, 120)
FRAME = pd.DataFrame({"x": GENERATOR.normal(size=120), "class": np.where(DAYS > 30, "bad", "good")})


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_are_seconds_whatever_their_unit(unit, tmp_path):
    overdue = pd.Series(pd.to_timedelta(DAYS, unit="D")).astype(f"timedelta64[{unit}]").mask(DAYS[3] == DAYS)
    FRAME.assign(overdue=overdue).to_parquet(path := tmp_path / "rows.parquet")
    data = read_data(path)
    np.testing.assert_array_equal(data.column("overdue").values, overdue.dt.total_seconds())
    assert said(data, "overdue", "seconds")


@pytest.mark.parametrize("frequency", ["D", "W", "M", "Q", "Y", "h"])
def test_a_period_is_the_date_of_its_start(frequency, tmp_path):
    periods = pd.Series(pd.period_range("2020-01-01", periods=120, freq=frequency)).mask(np.arange(120) == 1)
    FRAME.assign(period=periods).to_parquet(path := tmp_path / "rows.parquet")
    found = pd.to_datetime(texts(read_data(path), "period"), format="ISO8601")
    assert found.tolist() == periods.dt.start_time.tolist()


def test_a_period_is_known_before_pandas_has_registered_its_type(tmp_path):
    FRAME.assign(month=pd.period_range("2020-01", periods=120, freq="M")).to_parquet(path := tmp_path / "rows.parquet")
    script = f"import csviz; print(csviz.read_data({str(path)!r}).column('month').text(1))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "2020-02-01"


@pytest.mark.parametrize("index", [pd.RangeIndex(5000, 5240, 2), pd.Index(GENERATOR.permutation(120) * 7)], ids=type)
def test_a_named_index_is_an_id_that_scored_rows_keep(index, tmp_path):
    FRAME.set_index(index.rename("cust")).to_parquet(path := tmp_path / "rows.parquet", row_group_size=50)
    data = read_data(path)
    assert data.features == ("x",) and said(data, "cust", "id")
    succeeds("train", path, "--model", "logistic", "--out", model := tmp_path / "model")
    succeeds("predict", model, path, "--out", out := tmp_path / "out.csv")
    assert pd.read_csv(out).cust.tolist() == index.tolist()


def spark_folder(folder):
    """Write FRAME in order, as twelve parts in three partitions, among the other files that Spark leaves."""
    for number in range(12):
        partition = folder / ("area=a%2Fb", "area=north", "area=__HIVE_DEFAULT_PARTITION__")[number // 4] / "year=2024"
        partition.mkdir(parents=True, exist_ok=True)
        part = FRAME[10 * number : 10 * number + 10]
        (part if number % 2 else part.iloc[:, ::-1]).to_parquet(partition / f"part.{number}.parquet", index=False)
        (partition / f".part.{number}.parquet.crc").write_bytes(b"crc")
    FRAME[:0].to_parquet(folder / "area=north" / "year=2024" / "part.99.parquet")
    (folder / "_SUCCESS").touch()
    (folder / "_temporary").mkdir()
    FRAME.to_parquet(folder / "_temporary" / "part.0.parquet")
    return folder


def test_a_folder_of_parts_is_one_table(tmp_path):
    data = read_data(folder := spark_folder(tmp_path / "rows.parquet"), label="class")
    order = [*range(80, 120), *range(80)]  # "_" sorts before letters
    assert data.column("x").values.tolist() == FRAME.x[order].tolist()
    assert labels(data) == FRAME["class"][order].tolist()
    assert texts(data, "area") == [""] * 40 + ["a/b"] * 40 + ["north"] * 40 and set(texts(data, "year")) == {"2024"}
    part = folder / "area=north" / "year=2024" / "part.4.parquet"
    assert enclosing_table(part) == folder and said(read_data(part), "one part of a table")


def test_a_folder_is_scored_and_never_written_into(tmp_path):
    folder = spark_folder(tmp_path / "rows")
    succeeds("train", folder, "--label", "class", "--model", "logistic", "--out", model := tmp_path / "model")
    succeeds("predict", model, folder, "--out", tmp_path / "out.csv")
    assert len(pd.read_csv(tmp_path / "out.csv")) == 120
    part = folder / "area=north" / "year=2024" / "part.4.parquet"
    before = part.read_bytes()
    for out in (part, folder / "decided.parquet"):
        assert "input" in refusal("predict", model, folder, "--out", out)
    assert "input" in refusal("train", folder, "--out", part) and part.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda folder: FRAME.assign(z=1).to_parquet(folder / "b.parquet"), "differ in the column 'z'"),
        (lambda folder: (folder / "b.parquet").write_bytes(b"PAR"), "Could not read rows/b.parquet"),
        (lambda folder: (folder / "_delta_log").mkdir(), "Delta Lake"),
        (lambda folder: (folder / "a.parquet").unlink(), "no Parquet parts"),
    ],
)
def test_a_folder_that_is_not_one_table_is_refused(spoil, cause, tmp_path):
    (folder := tmp_path / "rows").mkdir()
    FRAME.to_parquet(folder / "a.parquet")
    spoil(folder)
    with pytest.raises(InputError, match=cause):
        read_data(folder)


def repeated(value, type_):
    """Return a column of 3,000 times `value`, which holds it in memory only 10 times."""
    return pa.chunked_array([pa.array([value] * 10, type_)] * 300)


LONG = b"x" * 50_000
BOMBS = {
    "bytes": (lambda: repeated(LONG, pa.binary()), {}),
    "text": (lambda: repeated(LONG.decode(), pa.large_string()), {}),
    "fixed size": (lambda: repeated(LONG, pa.binary(len(LONG))), {}),
    "record": (lambda: repeated({"a": LONG}, pa.struct({"a": pa.binary()})), {}),
    "list": (lambda: repeated([LONG], pa.list_(pa.binary())), {}),
    "zeros": (lambda: repeated([0] * 4000, pa.list_(pa.int8())), {}),
    "prefixes": (
        lambda: repeated(LONG, pa.binary()),
        {"use_dictionary": False, "column_encoding": {"blob": "DELTA_BYTE_ARRAY"}},
    ),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_small_file_of_repeated_values_is_refused(kind, tmp_path):
    column, settings = BOMBS[kind]
    table = pa.table({"blob": column(), "class": ["a", "b"] * 1500})
    pq.write_table(table, path := tmp_path / "rows.parquet", compression="zstd", **settings)
    assert path.stat().st_size < 20_000
    with pytest.raises(InputError, match="would unpack"):
        read_data(path)


@pytest.mark.parametrize("settings", [{}, {"use_dictionary": False, "column_encoding": {"town": "DELTA_BYTE_ARRAY"}}])
@pytest.mark.parametrize("type_", [pa.string(), pa.binary()], ids=str)
def test_ordinary_texts_are_read_in_any_encoding(type_, settings, tmp_path):
    towns = ["Köln", "Bonn", None] * 40
    table = pa.table({"town": pa.array(towns).cast(type_), "class": FRAME["class"]})
    pq.write_table(table, path := tmp_path / "rows.parquet", **settings)
    assert texts(read_data(path), "town") == [town or "" for town in towns]
