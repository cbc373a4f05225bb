"""An exported workbook, with rows pasted into it and recalculated by LibreOffice, decides as `csviz predict` does."""

import re
import shutil
import subprocess
from dataclasses import replace
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from csviz.export.workbook import book as workbook
from csviz.export.workbook.book import export_workbook
from tests.cli.calling import refusal
from tests.export.samples import BAD, GOOD, PLAN, PLANS, REFER, case, predicted, respelt, with_text_cells

TRAININGS = {
    "scorecard with a limit": ("scorecard", "by row"),
    "tree": ("tree", "three"),
    "one score": ("scores", "fixed"),
    "two scores": ("scores", "three"),
}


def paste(book, rows):
    """Paste a table with its headings over the yellow ones, as a person would."""
    sheet = book["Rows"]
    first = 1 + sum(str(cell.value).startswith("=") for cell in sheet[2])
    for cell in sheet[1][first - 1 :]:
        cell.value = None
    for row, cells in enumerate([rows.columns, *rows.to_numpy()], start=1):
        for column, value in enumerate(cells, start=first):
            cell = sheet.cell(row, column, None if pd.isna(value) else value)
            if isinstance(value, str):
                cell.data_type = "s"


def filled_workbook(model, rows, path, changes=None):
    export_workbook(model, path, n_rows=len(rows) + 2)
    book = openpyxl.load_workbook(path)
    paste(book, rows)
    for name, value in (changes or {}).items():
        [(sheet, address)] = book.defined_names[name].destinations
        book[sheet][address] = value
    book.save(path)


def recalculated(paths, folder):
    """Return the values of the first sheet of each workbook, by the workbook's name."""
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    utf8_csv = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", profile, "--headless", "--convert-to", utf8_csv, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=200)
    return {path.stem: pd.read_csv(folder / f"{path.stem}.csv", dtype=str, keep_default_na=False) for path in paths}


def with_typed_dates(rows):
    """Every other date is one that the spreadsheet has recognised, and the rest are text."""
    if "opened" not in rows:
        return rows
    dates = [
        datetime.fromisoformat(text) if row % 2 and re.fullmatch(r"\d{4}-.* .*", str(text)) else text
        for row, text in rows["opened"].items()
    ]
    return rows.assign(opened=pd.Series(dates, dtype=object))


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_the_decisions_are_those_of_predict(tmp_path):
    """LibreOffice is slow to start, so one test holds every workbook."""
    expected = {}

    def add(name, model, rows, decisions, changes=None):
        filled_workbook(model, with_typed_dates(rows), tmp_path / f"{name}.xlsx", changes)
        expected[name] = [*decisions, "", ""]

    for name, training in TRAININGS.items():
        trained = case(*training)
        add(name, trained.model, trained.rows, trained.decisions)

    add("respelt, with named actions", respelt().model, respelt().rows, respelt().decisions)
    trained = case("scorecard", "by row")
    add("text", trained.model, *with_text_cells("scorecard", "by row"))
    assumed = {"loss": 0.25, "fee": 60}
    with_others = replace(trained.model, costs=trained.model.costs.assuming(assumed))
    under_others = [decision or "" for decision in with_others.predict(trained.rows)]
    assert under_others != trained.decisions
    add("other assumptions", trained.model, trained.rows, under_others, assumed)
    trained = case("scores", "three")
    add("no column", trained.model, trained.rows[:3].drop(columns="score"), [""] * 3)
    with_total = trained.rows[:3].assign(id=["a", "b", "Total"])
    add("total", trained.model, with_total, predicted(trained.path, with_total))
    assert expected["total"][2] == ""

    # The same table as profit, and then with asking far more profitable than all else.
    gains = replace(trained.model, costs=replace(trained.model.costs, gains=True))
    rows = trained.rows[:30]
    changes = dict.fromkeys(["profit_ask_Jo_if_1_1", "profit_ask_Jo_if_bad_", "profit_ask_Jo_if_late"], 1)
    add("profit", gains, rows, trained.decisions[:30])
    add("other profit", gains, rows, [decision and REFER for decision in trained.decisions[:30]], changes)

    sheets = recalculated([tmp_path / f"{name}.xlsx" for name in expected], tmp_path)
    for name, sheet in sheets.items():
        assert sheet["decision"].tolist() == expected[name], name
        assert (sheet["problem"] != "").tolist()[:-2] == [not decision for decision in expected[name][:-2]], name
        assert sheet["problem"].tolist()[-2:] == ["", ""]
    assert "a column is missing" in sheets["no column"]["problem"][0]
    assert "'amount' cannot be read" in sheets["text"]["problem"].tolist()


def test_names_stay_text(tmp_path):
    export_workbook(case("tree", "by row").model, tmp_path / "rule.xlsx", n_rows=1)
    book = openpyxl.load_workbook(tmp_path / "rule.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    names = {GOOD, BAD, PLAN, *PLANS}
    assert {cell.value for cell in cells if cell.data_type == "s"} >= names
    assert not [cell for cell in cells if cell.data_type == "f" and cell.value in names]
    assert all(re.fullmatch(r"[A-Za-z_]\w*", name) for name in book.defined_names)


def test_a_formula_that_a_spreadsheet_would_reject_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook, "_MAX_NESTING", 5)
    assert "too many columns, leaves" in refusal("export", case("tree", "three").path, "--out", tmp_path / "rule.xlsx")
    assert not (tmp_path / "rule.xlsx").exists()
