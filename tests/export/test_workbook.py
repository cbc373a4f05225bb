"""An exported workbook, with rows pasted into it and recalculated by LibreOffice, decides as `csviz predict` does."""

import shutil
import subprocess
from datetime import datetime

import openpyxl
import pandas as pd
import pytest

from csviz.export.workbook.book import export_workbook
from tests.export.samples import LIMIT, case

TRAININGS = {
    "scorecard with a limit": ("scorecard", "by row", *LIMIT),
    "scorecard of three classes": ("scorecard", "three"),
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
        datetime.fromisoformat(text) if row % 2 and pd.notna(text) else text for row, text in rows["opened"].items()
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

    sheets = recalculated([tmp_path / f"{name}.xlsx" for name in expected], tmp_path)
    for name, sheet in sheets.items():
        assert sheet["decision"].tolist() == expected[name], name
        assert (sheet["problem"] != "").tolist()[:-2] == [not decision for decision in expected[name][:-2]], name
        assert sheet["problem"].tolist()[-2:] == ["", ""]
