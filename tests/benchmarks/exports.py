"""Every export of every model that it can hold, against the model itself, on whole data files.

    .ci/with-postgres python -m tests.benchmarks.exports FILE...

The costs are random, with an action that refers. A line is printed for each
model and engine, with the rows on which they disagree. It needs LibreOffice.
"""

import os
import sqlite3
import sys
import tempfile
import time
import warnings
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import psycopg

from csviz.costs.sheet import CostSheet
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.formats import ONNX, SQL, WORKBOOK, export_model
from csviz.readers.loading import read_data
from tests.export.test_onnx import run_graph
from tests.export.test_sql import run_query
from tests.export.test_workbook import filled_workbook, recalculated

MODELS = ["scorecard", "tree", "logistic", "gmm", "forest", "blend", "adversarial"]
MAX_ROWS = 2000
CONNECTIONS = {
    "SQLite": lambda: sqlite3.connect(":memory:"),
    "DuckDB": duckdb.connect,
    "PostgreSQL": lambda: psycopg.connect(os.environ["CSVIZ_TEST_POSTGRES"]),
}


def table_of(data):
    columns = {}
    for column in data.columns:
        is_number = column.categories is None
        columns[column.name] = column.values if is_number else [column.text(row) or None for row in range(len(data))]
    return pd.DataFrame(columns)[:MAX_ROWS]


def decisions_by_engine(model, rows, folder):
    if SQL.can_hold(model):
        export_model(model, folder / "rule.sql")
        for engine, connect in CONNECTIONS.items():
            with closing(connect()) as database:
                yield engine, run_query(database, folder / "rule.sql", rows)
    if WORKBOOK.can_hold(model):
        filled_workbook(model, rows, folder / "rule.xlsx")
        yield "LibreOffice", recalculated([folder / "rule.xlsx"], folder)["rule"]["decision"].tolist()[: len(rows)]
    if ONNX.can_hold(model):
        export_model(model, folder / "rule.onnx")
        yield "ONNX Runtime", run_graph(folder / "rule.onnx", rows)["decision"].tolist()


def main(paths):
    n_compared = 0
    n_different = 0
    for path in paths:
        data = read_data(path)
        n_classes = len(data.classes)
        values = np.random.default_rng(0).uniform(1, 5, (n_classes, n_classes)).round(1) * (1 - np.eye(n_classes))
        costs = CostSheet.of(values, data.classes).with_action("refer", 0.7)
        rows = table_of(data)
        for name in MODELS:
            model = run(Experiment(data, costs, model=name)).model
            expected = np.array([decision or "" for decision in model.predict(rows)])
            with tempfile.TemporaryDirectory() as folder:
                start = time.perf_counter()
                for engine, decisions in decisions_by_engine(model, rows, Path(folder)):
                    different = int((expected != decisions).sum())
                    seconds = time.perf_counter() - start
                    print(
                        f"{data.name:24} {name:12} {engine:13} {different} of {len(rows)}  {seconds:.1f} s", flush=True
                    )
                    n_compared += len(rows)
                    n_different += different
                    start = time.perf_counter()
    print(f"{n_different:,} of {n_compared:,} decisions differ.")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1:])
