"""Past its first rows a file is read in blocks of columns, which must give the same answers as those rows."""

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.readers import raw_table
from csviz.readers.formats import delimited
from csviz.readers.loading import dataset_from_text, read_data
from csviz.readers.preview import preview
from tests.readers.tables import joined, labels, said, texts

ROWS, LATE = 3000, 2500


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_SIZE", 8000)
    monkeypatch.setattr("csviz.readers.formats.dialect._SAMPLE_SIZE", 2000)


def long_text(late=None, separator=",", end="\n"):
    rows = [f"{row / 8},{row % 7},{'uvw'[row % 3]},{'ab'[row % 2]}" for row in range(ROWS)]
    rows[LATE] = rows[LATE] if late is None else late
    return joined(["x,n,kind,label", *rows], end).replace(",", separator)


@pytest.mark.parametrize(("separator", "end"), [(",", "\n"), (";", "\r\n"), ("  ", "\n"), ("\t", "\r")])
def test_regular_rows(separator, end):
    text = long_text(separator=separator, end=end)
    data = dataset_from_text(text.replace(".", ",") if separator == ";" else text)
    np.testing.assert_array_equal(data.X.T, [np.arange(ROWS) / 8, np.arange(ROWS) % 7, np.arange(ROWS) % 3])
    assert labels(data) == ["a", "b"] * (ROWS // 2)


@pytest.mark.parametrize(
    "late",
    [
        *["", ",,,", "# note", "x,n,kind,label", "1.5,2", "1.5,2,u,", "NA,?,,a", "oops,2,u,a", "$1.50,2, U ,A"],
        *['1.5,2,"two\nlines",a', '"1,500.5",2,u,a', "inf,2,u,a", "1.5,TRUE,u,a", "1.5,2,u\0,a", "1.5,2,NA,None"],
        *["0.00000000000000012345,2,u,a", '1.5,2,"u" ,a', "# one, 2, 3, 4", '# one,"two', "---,---,---,---"],
    ],
)
def test_an_odd_row_reads_the_same_in_a_block_as_among_the_first_rows(monkeypatch, late):
    fast = dataset_from_text(long_text(late))
    monkeypatch.setattr("csviz.readers.formats.table._MAX_HEAD_ROWS", 10**9)
    slow = dataset_from_text(long_text(late))
    np.testing.assert_array_equal(fast.X, slow.X)
    assert (labels(fast), texts(fast, "kind"), fast.notes) == (labels(slow), texts(slow, "kind"), slow.notes)


def test_codes_keep_their_spelling():
    data = dataset_from_text(joined(["x,zip,label", *(f"{row},0{row % 3}100,+{row % 2}" for row in range(ROWS))]))
    assert (data.column("zip").categories, data.classes) == (("00100", "01100", "02100"), ("+0", "+1"))


def test_late_trouble_is_reported_with_its_line():
    assert said(dataset_from_text(long_text("oops,2,u,a")), "'oops'", "line 2,502")
    with pytest.raises(InputError, match="line 2,502 has 5 cells"):
        dataset_from_text(long_text("1,2,3,u,a"))


def test_a_late_quote_that_is_not_closed_is_reported_with_its_line():
    with pytest.raises(InputError, match=r"line 2,502, column 3.*not closed"):
        dataset_from_text(long_text('1.5,2,"u,a'))


def test_cells_of_several_lines_may_cross_the_end_of_a_block():
    rows = [f'{row / 8},"one\n\n# two, ""{row % 3}""",{"ab"[row % 2]}' for row in range(ROWS)]
    rows[LATE] = "oops,c,a"
    data = dataset_from_text(joined(["x,kind,label", *rows]))
    assert (len(data), texts(data, "kind")[-1]) == (ROWS, 'one\n\n# two, "2"')
    assert said(data, "'oops'", f"line {3 * LATE + 2:,}")


def test_a_separator_need_not_be_ascii(tmp_path):
    (path := tmp_path / "a.txt").write_text(long_text('1.5,2,"u,v",a', separator="§"), encoding="utf-8")
    assert texts(read_data(path, separator="§"), "kind")[LATE] == "u§v"


def test_reading_can_be_cancelled_part_way():
    shares = []

    def on_report(doing, done):
        shares.append(done)
        if len(shares) == 3:
            watcher.cancel.set()

    watcher = Watcher(on_report=on_report)
    with watching(watcher), pytest.raises(Cancelled):
        dataset_from_text(long_text())
    assert len(shares) == 3
    assert 0 < shares[-1] < 0.9


@pytest.mark.parametrize(("limit", "message"), [("MAX_ROWS", "limit of 2,000 rows"), ("MAX_CELLS", "2,000 cells")])
def test_too_long_a_file_is_refused_before_its_rows_are_read(monkeypatch, limit, message):
    monkeypatch.setattr(raw_table, limit, 2000)
    monkeypatch.setattr(delimited, "rows_to_batches", None)
    with pytest.raises(InputError, match=message):
        dataset_from_text(long_text())


def test_a_preview_reads_only_the_start(monkeypatch):
    monkeypatch.setattr("csviz.readers.preview._CELLS_READ", 1000)
    found = preview(text=long_text("1,2,3,4,5,6"))
    assert not found.complete
    assert found.rows[1] == ["0.125", "1", "v", "b"]
    assert [use.role for use in found.uses.values()] == ["number", "number", "category", "label"]
