"""What a sheet shows that is not stored in its cell: merged ranges, errors and formulas."""

import zipfile
from itertools import count

import psutil
import pytest
from openpyxl import load_workbook

from csviz.common.errors import InputError
from csviz.common.progress import Watcher, watching
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import read_data
from tests.readers.tables import HEADER, ROWS, labels, open_document, said, texts, workbook
from tests.readers.test_cost_files import COSTS, DATA


def with_merges(path, rows, *ranges):
    book = load_workbook(workbook(path, Other=[["prose"]], Data=rows))
    for cells in ranges:
        book["Data"].merge_cells(cells)
    book.save(path)
    return path


def rewritten(path, *changes):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    for old, new in changes:
        assert any(old in text for text in parts.values())
        parts = {name: text.replace(old, new) for name, text in parts.items()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return path


def test_a_merged_value_fills_its_range_but_a_title_does_not(tmp_path):
    rows = [["Survey"], ["class", "sizes"], [None, "a", "b"], ["up", 1, 2], [None, 3], [None, 5, 6], ["down", 7, 8]]
    rows = [[], *([None, *row] for row in rows)]
    data = read_data(with_merges(tmp_path / "b.xlsx", rows, "B2:D2", "B3:B4", "C3:D3", "B5:B7", "C6:D6"))
    assert (data.features, data.X.tolist()) == (("a", "b"), [[1, 2], [3, 3], [5, 6], [7, 8]])
    assert (data.label, labels(data)) == ("class", ["up", "up", "up", "down"])
    assert said(data, "merged cell")


def test_merged_cells_in_a_cost_table(tmp_path):
    rows = [[None, None, "Actual"], [None, None, "good", "bad"], ["Predicted", "good", 0, 5], [None, "bad", 1.5, 0]]
    path = with_merges(tmp_path / "b.xlsx", [*rows, [None, "refer", 1]], "C1:D1", "A3:A5", "C5:D5")
    assert read_costs(path, DATA)[0] == COSTS.with_action("refer", 1)


def test_open_documents_merged_ranges_and_errors(tmp_path):
    def cell(text):
        return f'<table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'

    error = 'table:formula="of:=1/0" office:string-value="" xmlns:c="calc" c:value-type="error" office:'
    path = rewritten(
        open_document(tmp_path / "b.ods", [["x", "class"], [1, "up"], [2, "-"], ["#DIV/0!", "down"], [4, "down"]]),
        (cell("up"), cell("up").replace("office:", 'table:number-rows-spanned="2" office:')),
        (cell("-"), "<table:covered-table-cell/>"),
        (cell("#DIV/0!"), cell("#DIV/0!").replace("office:", error)),
    )
    data = read_data(path)
    assert (labels(data), texts(data, "x")) == (["up", "up", "down", "down"], ["1", "2", "", "4"])
    assert said(data, "#DIV/0! at A4")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([["#REF!", 1.5], [5, 0]], "cell B2 holds the error #REF!"),
        ([[0, 1.5], [5, "=1-1"]], "cell C3: the formula has no saved value"),
        ([["=0", "=1.5"], ["=5", "=0"]], "cell B2: the formula has no saved value"),
    ],
)
def test_a_cost_that_the_workbook_does_not_hold_is_refused(tmp_path, cells, message):
    rows = [["actual", "good", "bad"], ["good", *cells[0]], ["bad", *cells[1]]]
    with pytest.raises(InputError, match=message):
        read_costs(workbook(tmp_path / "b.xlsx", Costs=rows), DATA)


def test_saved_values_count_and_zeros_that_stand_in_for_them_do_not(tmp_path):
    def book(value):
        rows = [["actual", "good", "bad"], ["good", 0, 1.5], ["bad", "=2+3", 0]]
        return rewritten(workbook(tmp_path / "b.xlsx", Costs=rows), ("<v />", f"<v>{value}</v>"))

    assert read_costs(book(5), DATA)[0] == COSTS
    with pytest.raises(InputError, match="no saved value"):
        read_costs(book(0), DATA)


def test_faults_beside_the_costs_do_no_harm_and_those_in_data_get_a_note(tmp_path):
    rows = [["actual", "good", "bad", "Total"], ["good", 0, 1.5, "=B2+C2"], ["bad", 5, 0, "#REF!"]]
    assert read_costs(workbook(tmp_path / "b.xlsx", Costs=rows), DATA)[0] == COSTS
    data = read_data(workbook(tmp_path / "b.xlsx", Data=[HEADER, *ROWS, ["=1+1", "#NUM!", "Köln", "good"]]))
    assert (texts(data, "size")[-1], texts(data, "price")[-1]) == ("", "")
    assert said(data, "no saved value", "A12")
    assert said(data, "#NUM! at B12")


@pytest.mark.timeout(60)
def test_a_parser_that_is_slow_to_start_still_gets_its_request(tmp_path):
    path = workbook(tmp_path / "b.xlsx", Data=[HEADER, *ROWS])
    others = set(psutil.Process().children())
    paused = []
    checkpoints = count()

    def hold_back_the_parser():
        """Keep the new process suspended while its parent polls for a reply ten times."""
        if not paused:
            paused.extend(set(psutil.Process().children()) - others)
            for process in paused:
                process.suspend()
        elif next(checkpoints) == 10:
            paused[0].resume()

    with watching(Watcher(pause=hold_back_the_parser)):
        assert len(read_data(path)) == len(ROWS)
    assert not paused[0].is_running()
