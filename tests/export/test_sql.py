"""Exported SQL, run on real SQLite, DuckDB and PostgreSQL, decides as `csviz predict` does."""

import os
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

from tests.export.samples import LIMIT, case


@pytest.fixture(params=["sqlite", "duckdb", "postgres"])
def database(request):
    """A connection whose tables go when it is closed."""
    if request.param == "postgres":
        if "CSVIZ_TEST_POSTGRES" not in os.environ:
            pytest.skip("there is no PostgreSQL server; run the tests under .ci/with-postgres")
        import psycopg

        connection = psycopg.connect(os.environ["CSVIZ_TEST_POSTGRES"])  # nothing is ever committed
    elif request.param == "duckdb":
        connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    else:
        connection = sqlite3.connect(":memory:")
    with closing(connection):
        yield connection


def quoted(text, mark):
    return mark + text.replace(mark, 2 * mark) + mark


def run_query(database, path, rows, types=None, table="new_rows"):
    """Load the rows into a table, and return the query's column names and its decisions, with "" for NULL."""
    usual = {name: "DOUBLE PRECISION" if rows[name].dtype.kind in "fi" else "TEXT" for name in rows}
    if not isinstance(database, sqlite3.Connection) and "opened" in rows and types is None:
        usual["opened"] = "TIMESTAMP"
    columns = ", ".join(f"{quoted(name, chr(34))} {kind}" for name, kind in (usual | (types or {})).items())
    database.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    cells = rows.astype(object).to_numpy().tolist()
    if isinstance(database, sqlite3.Connection):  # its own reading of a number's text may be a last digit out
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * rows.shape[1])})", cells)
    else:
        lines = [", ".join("NULL" if pd.isna(cell) else quoted(str(cell), "'") for cell in row) for row in cells]
        database.execute(f"INSERT INTO {table} VALUES ({'), ('.join(lines)})")
    cursor = database.execute(path.read_text("utf-8"))
    assert [column[0] for column in cursor.description] == [*rows.columns, "decision"]
    decisions = [row[-1] for row in cursor.fetchall()]
    assert "" not in decisions
    return [decision or "" for decision in decisions]


@pytest.mark.parametrize(
    "training",
    [
        ("scorecard", "fixed", *LIMIT),
        ("scorecard", "by row"),
        ("scorecard", "three"),
        ("tree", "fixed"),
        ("tree", "by row", *LIMIT),
        ("scores", "fixed"),
        ("scores", "by row", *LIMIT),
        ("scores", "three"),
        ("logistic", "three"),
        ("gmm-baseline", "by row"),
    ],
    ids=lambda training: " ".join(training[:2]),
)
def test_the_decisions_are_those_of_predict(training, database):
    trained = case(*training)
    assert run_query(database, trained.exported(".sql"), trained.rows) == trained.decisions
