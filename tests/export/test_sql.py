"""Exported SQL, run on real SQLite, DuckDB and PostgreSQL, decides as `csviz predict` does."""

import os
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import duckdb
import numpy as np
import pandas as pd
import pytest
import sqlglot

from csviz import CostMatrix, CostSensitiveGMM, load_model
from csviz.export.formats import export_model
from csviz.export.sql import stages
from tests.cli.calling import SAMPLES, refusal, succeeds
from tests.export.samples import INCOME, PLAN, case, respelt, with_text_cells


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


def dialect_of(database):
    return type(database).__module__.strip("_").replace("sqlite3", "sqlite").replace("psycopg", "postgres")


def quoted(text, mark):
    return mark + text.replace(mark, 2 * mark) + mark


def run_query(database, path, rows, types=None, table="new_rows"):
    """Load the rows into a table, and return the query's decisions, with "" for NULL."""
    usual = {name: "DOUBLE PRECISION" if rows[name].dtype.kind in "fi" else "TEXT" for name in rows}
    if not isinstance(database, sqlite3.Connection) and "opened" in rows and types is None:
        usual["opened"] = "TIMESTAMP"
    columns = ", ".join(f"{quoted(name, chr(34))} {kind}" for name, kind in (usual | (types or {})).items())
    database.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    cells = rows.astype(object).where(rows.notna(), None).to_numpy().tolist()
    if isinstance(database, sqlite3.Connection):  # its own reading of a number's text may be a last digit out
        database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * rows.shape[1])})", cells)
    else:
        lines = [", ".join("NULL" if cell is None else quoted(str(cell), "'") for cell in row) for row in cells]
        database.execute(f"INSERT INTO {table} VALUES ({'), ('.join(lines)})")
    cursor = database.execute(path.read_text("utf-8"))
    assert [column[0] for column in cursor.description] == [*rows.columns, "decision"]
    decisions = [row[-1] for row in cursor.fetchall()]
    assert "" not in decisions
    return [decision or "" for decision in decisions]


@cache
def query_of(name, costs, *flags):
    return case(name, costs).exported(".sql", *flags)


def test_the_samples_need_every_part_of_the_encoder_and_have_surcharges():
    model = case("logistic", "by row").model
    inputs = {column.name: column for column in model.inputs}
    assert inputs[INCOME].blanks == inputs[PLAN].blanks == "flagged"
    assert inputs["shop"].codes and inputs["shop"].target_encodings and inputs["branch"].target_encodings
    assert inputs["opened"].cycles == ("hour", "weekday", "month")
    assert model.surcharges.any() and case("logistic", "fixed").model.surcharges.any()


@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("scorecard", "fixed"),
        ("scorecard", "by row"),
        ("tree", "three"),
        ("scores", "fixed"),
        ("scores", "three"),
        ("logistic", "by row"),
        ("gmm-baseline", "three"),
    ],
)
def test_the_decisions_are_those_of_predict(name, costs, database):
    trained = case(name, costs)
    assert run_query(database, query_of(name, costs), trained.rows) == trained.decisions


def test_a_named_dialect_and_table(database):
    table = 'new; "rows" --'
    query = query_of("tree", "by row", "--dialect", dialect_of(database), "--from", table)
    trained = case("tree", "by row")
    assert run_query(database, query, trained.rows, table=quoted(table, '"')) == trained.decisions


def test_a_table_whose_name_is_a_keyword(database):
    trained = respelt()
    query = trained.exported(".sql", "--from", "Order")
    assert run_query(database, query, trained.rows, table='"Order"') == trained.decisions


def test_columns_of_other_types_give_the_same_decisions(database):
    """In single precision, 0.35 and 44.3 lie just below those edges."""
    trained = case("scorecard", "fixed")
    is_plain = (trained.rows[INCOME].fillna(0).abs() < 1000) & (trained.rows["shop"] % 1 == 0)
    rows = trained.rows[is_plain].astype({"amount": "Int64", "shop": "Int64", "member": "boolean"})
    types = {INCOME: "REAL", "rate": "REAL", "amount": "INTEGER", "shop": "NUMERIC(9, 2)", "member": "BOOLEAN"}
    decisions = run_query(database, query_of("scorecard", "fixed"), rows, types)
    assert decisions == np.array(trained.decisions)[is_plain].tolist()


def test_cells_that_are_text_are_read_as_predict_reads_them(database):
    rows, decisions = with_text_cells("scorecard", "by row")
    assert run_query(database, query_of("scorecard", "by row"), rows, {}) == decisions


@pytest.mark.parametrize("names_dialect", [False, True])
def test_respelt_categories_and_decimal_commas(names_dialect, database):
    """The text 1.250 is 1250, as it is in a file, and yet the number 1.125 is itself."""
    trained = respelt()
    query = trained.exported(".sql", *(["--dialect", dialect_of(database)] if names_dialect else []))
    assert run_query(database, query, trained.rows) == trained.decisions
    numbers = trained.rows.loc[[0] * 3].assign(amount=[1.125, -1.125, 1125.0])
    for kind in ["DOUBLE PRECISION", "NUMERIC(9, 3)"]:
        database.execute("DROP TABLE new_rows")
        assert run_query(database, query, numbers, {"amount": kind}) == ["=yes", "=yes", "it's open"]
    database.execute("DROP TABLE new_rows")
    whole = numbers.assign(amount=[1, -1125, 1125], code=12)
    types = dict.fromkeys(["amount", "code"], "INTEGER")
    assert run_query(database, query, whole, types) == ["=yes", "no; never", "it's open"]


def test_a_spelling_that_only_predict_reads_gets_no_decision(database):
    trained = case("scorecard", "by row")
    rows = trained.rows.loc[[0] * 4].assign(amount=["(500)", "500-", "1 200", "1.234,5"])
    assert trained.decisions[0]
    assert run_query(database, query_of("scorecard", "by row"), rows) == [""] * 4


def test_a_model_of_very_many_columns_drops_the_working_that_it_is_done_with(database, tmp_path, monkeypatch):
    trained = case("scorecard", "by row")
    monkeypatch.setattr(stages, "_MAX_COLUMNS", 45)
    query = trained.exported(".sql")
    assert "*," not in query.read_text("utf-8").partition("WITH")[2]
    assert run_query(database, query, trained.rows) == trained.decisions
    monkeypatch.setattr(stages, "_MAX_COLUMNS", 10)
    assert "Train it on fewer columns" in refusal("export", trained.path, "--out", tmp_path / "rule.sql")


def test_under_one_cost_matrix_a_score_needs_only_its_cut_offs():
    words = case("scores", "fixed").model.rule_in_words
    text = query_of("scores", "fixed").read_text("utf-8")
    assert sorted(re.findall(r'"score_value" <= (\S+)', text)) == sorted(
        repr(float(cut_off)) for cut_off in re.findall(r"above ([-\d.]*\d)", words)
    )
    assert "EXP(" not in text + query_of("scorecard", "fixed").read_text("utf-8")


@pytest.mark.parametrize("dialect", ["bigquery", "mysql", "tsql"])
def test_another_dialect_is_one_select_that_is_said_to_be_untested(dialect, tmp_path):
    out = tmp_path / "rule.sql"
    said = succeeds("export", case("scores", "three").path, "--out", out, "--dialect", dialect, "--from", "crm.leads")
    [statement] = sqlglot.parse(out.read_text("utf-8"), dialect)
    assert statement.key == "select"
    assert ("crm", "leads") in [(table.db, table.name) for table in statement.find_all(sqlglot.exp.Table)]
    assert "untested" in said.err and "untested" in out.read_text("utf-8")


def test_an_estimator_whose_classes_sort_differently_as_text(tmp_path):
    random = np.random.default_rng(0)
    classes = np.arange(90) % 3
    rows = pd.DataFrame({"x": random.normal(classes)})
    costs = CostMatrix([[0, 9, 1], [1, 0, 2], [4, 1, 0]], rows="predicted", classes=[2, 10, 100])
    model = CostSensitiveGMM(costs, n_components=1).fit(rows, np.array([2, 10, 100])[classes])
    export_model(model, tmp_path / "rule.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        assert run_query(database, tmp_path / "rule.sql", rows) == model.predict(rows).astype(str).tolist()


def test_a_date_that_reads_both_ways_is_read_as_in_training(database, tmp_path):
    """Read with the day first, 1/7/2024 is a Monday in July. With the month first it is a Sunday in January."""
    trained = case("scorecard", "fixed")
    rows = trained.rows[:40].assign(opened=["1/7/2024", "13/1/2024"] * 20)
    model = replace(trained.model, notation=replace(trained.model.notation, month_first=("opened",)))
    decisions = [decision or "" for decision in model.predict(rows)]
    assert decisions != [decision or "" for decision in trained.model.predict(rows)]
    export_model(model, tmp_path / "rule.sql")
    assert run_query(database, tmp_path / "rule.sql", rows, {}) == decisions


def test_quadratic_logistic_regression_needs_no_column_for_each_product(tmp_path):
    path = tmp_path / "wine.csvizmodel"
    settings = ["--set", "features=quadratic", "--set", "C=1"]
    succeeds("train", SAMPLES / "wine.csv", "--model", "logistic", *settings, "--out", path)
    succeeds("export", path, "--out", tmp_path / "rule.sql")
    model = load_model(path)
    assert (tmp_path / "rule.sql").read_text("utf-8").count(' AS "') < 10 * len(model.features)
    rows = pd.read_csv(SAMPLES / "wine.csv")[list(model.features)].apply(np.random.default_rng(0).permutation)
    with closing(sqlite3.connect(":memory:")) as database:
        assert run_query(database, tmp_path / "rule.sql", rows) == model.predict(rows).tolist()
