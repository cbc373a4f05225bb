import csv
import datetime
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from csviz.common.errors import InputError
from csviz.common.text import spreadsheet_safe
from csviz.data.dataset import ReadOptions
from csviz.readers.writing import csv_cells
from csviz.scoring.score_file import ScoringOptions, score_file
from csviz.scoring.writers import six_figures
from tests.cli.calling import succeeds
from tests.scoring.applicants import applicants, written
from tests.storage.samples import HOSTILE

NOTES = [*HOSTILE, "007", "12345678901234567890", "#N/A", "a\x1bb", "_x0041_", "", "2024-02-30"]


def test_numbers_are_written_as_python_writes_them():
    rng = np.random.default_rng(0)
    edges = np.outer([1, 0.9999995, 0.99999949, 1.000005, 1.234565, -2.5], 10.0 ** np.arange(-7, 9)).ravel()
    halves = (rng.integers(10**5, 10**6, 5000) + 0.5) / 10.0 ** rng.integers(0, 10, 5000)
    numbers = np.concatenate(
        [edges, halves, rng.normal(size=20_000) * 10.0 ** rng.integers(-6, 8, 20_000), [0, np.inf]]
    )
    assert six_figures(numbers).to_pylist() == [f"{number:.6g}" for number in numbers]
    assert six_figures(np.array([-0.0, np.nan])).to_pylist() == ["0", ""]


@pytest.mark.parametrize(("separator", "decimal"), [(";", ","), ("\t", ","), (",", "."), (",", ","), ("|", ".")])
def test_text_for_a_spreadsheet_is_written_as_the_input_was(model_file, tmp_path, separator, decimal):
    new = applicants(40, 1).assign(größe="a;b")
    path = written(new, tmp_path / "a.csv", sep=separator, decimal=decimal)
    out = tmp_path / ("out.tsv" if separator == "\t" else "out.csv")
    succeeds("predict", model_file, path, "--for-spreadsheet", "--out", out)
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    back = pd.read_csv(out, sep=separator, decimal=decimal)
    pd.testing.assert_frame_equal(back[list(new)], new)
    plain = succeeds("predict", model_file, path).out
    assert plain.startswith("score,amount,")
    pd.testing.assert_frame_equal(back.iloc[:, 7:], pd.read_csv(io.StringIO(plain)).iloc[:, 7:])


@given(st.lists(st.text(" \t\r\n,;\"'=+-@1e.a\0é", max_size=5), max_size=6), st.sampled_from(",;\t"))
@settings(max_examples=100)
def test_cells_are_quoted_and_marked_just_where_they_need_it(texts, separator):
    def expected(text):
        safe = spreadsheet_safe(text)
        needs_quotes = set(text) & {separator, *'"\r\n'} or text != text.strip() or text.startswith("'")
        return '"' + safe.replace('"', '""') + '"' if needs_quotes else safe

    cells, is_marked = csv_cells(texts, separator)
    assert list(cells) == list(map(expected, texts))
    assert is_marked.tolist() == [spreadsheet_safe(text) != text for text in texts]


def test_a_workbook_has_numbers_as_numbers_and_text_as_text(model, tmp_path):
    new = applicants(len(NOTES), 1).assign(**{"=note": NOTES, "day": "2024-02-29", "price": "2,50"})
    path = written(new.assign(amount="€1.250,50"), tmp_path / "a.csv", sep=";", decimal=",")
    score_file(model, path, tmp_path / "out.xlsx")
    score_file(model, path, plain := io.BytesIO())
    header, *rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    back, expected = pd.DataFrame(rows, columns=header), pd.read_csv(io.BytesIO(plain.getvalue()))
    assert back["=note"].tolist() == NOTES and back.decision.tolist() == expected.decision.tolist()
    assert (back.score.tolist(), set(back.amount), set(back.price)) == (new.score.tolist(), {1250.5}, {2.5})
    assert set(back.day) == {datetime.date(2024, 2, 29)}
    np.testing.assert_allclose(back.saving, expected.saving, rtol=1e-5)
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} <= set("snd")
    assert (sheet["B2"].number_format, sheet["I2"].number_format) == ('"€"#,##0.00', "0.00")


def test_too_much_for_a_workbook_leaves_no_file(model, tmp_path, monkeypatch):
    path = written(applicants(20, 1).assign(note="x" * 40_000), tmp_path / "a.csv")
    with pytest.raises(InputError, match="too long for a workbook"):
        score_file(model, path, tmp_path / "out.xlsx")
    monkeypatch.setattr("csviz.scoring.writers._EXCEL_MAX_ROWS", 20)
    with pytest.raises(InputError, match="at most 20 rows"):
        score_file(model, written(applicants(20, 1), path), tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == [path]


def test_parquet_keeps_its_types_from_batch_to_batch(model, tmp_path):
    new = applicants(3000, 1).assign(note=(NOTES * 300)[:3000])
    path = written(new, tmp_path / "a.csv")
    scored = score_file(model, path, tmp_path / "out.parquet", scoring=ScoringOptions(for_spreadsheet=True))
    back = pd.read_parquet(tmp_path / "out.parquet")
    pd.testing.assert_frame_equal(back[list(new)].fillna({"note": ""}), new, check_dtype=False)
    assert back.saving.dtype == back.income.dtype == float
    assert [(back.decision == action).sum() for action in model.costs.actions] == scored.decisions.tolist()


@pytest.mark.parametrize(
    "odd",
    ["", "score,amount,arrears,income,home,note", "# a, b", "# a,,,,,", ",,,,,", "---,---,---,---,---,---", "1,2"]
    + [f"600,9,0,,own,{note}" for note in ('"a\nb"', '5" disk', '"a"b', '"a ""b"""', " a ", "\ufeffé", "NA")],
)
def test_a_long_file_is_read_in_blocks_as_it_is_row_by_row(model, tmp_path, monkeypatch, odd):
    lines = applicants(1300, 1).drop(columns="outcome").assign(note="x").to_csv(index=False).splitlines()
    (path := tmp_path / "a.csv").write_text("\n".join([*lines[:1200], odd, *lines[1200:]]), encoding="utf-8")
    answers = []
    for head_rows in (1000, 10**9):
        monkeypatch.setattr("csviz.readers.formats.table._MAX_HEAD_ROWS", head_rows)
        notes = score_file(model, path, out := io.BytesIO(), ReadOptions()).notes
        answers.append((list(csv.reader(io.StringIO(out.getvalue().decode(), newline=""))), notes))
    assert answers[0] == answers[1]


@pytest.mark.parametrize("cell", ["41k", "unknown", "12345678901234567891"])
def test_no_cell_is_lost_in_parquet_or_a_workbook_however_late_it_comes(model, tmp_path, monkeypatch, cell):
    monkeypatch.setattr("csviz.scoring.deciding._MAX_COSTS_PER_BLOCK", 60)
    new = applicants(30, 1).assign(income=["30000"] * 29 + [cell])
    path = written(new, tmp_path / "a.csv")
    score_file(model, path, tmp_path / "out.parquet")
    back = pd.read_parquet(tmp_path / "out.parquet")
    assert back.income.tolist() == new.income.tolist() and back.amount.dtype == float
    score_file(model, path, tmp_path / "out.xlsx")
    rows = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    assert [row[3] for row in rows[1:]] == [30000] * 29 + [cell]
