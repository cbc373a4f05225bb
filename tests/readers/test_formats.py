"""Spreadsheets, ARFF, Orange and LIBSVM, and files from the wild."""

import datetime
import json
import zipfile

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from csviz.common.errors import InputError
from csviz.data.dataset import Source
from csviz.readers.loading import dataset_from_text, load_dataset, read_data
from tests.readers.tables import (
    HEADER,
    ROWS,
    assert_is_the_table,
    joined,
    labels,
    lines,
    open_document,
    said,
    saved,
    texts,
    workbook,
)


def test_the_table_is_found_on_a_later_sheet_below_a_title(tmp_path):
    data = [[None, "Our survey"], [], *([None, *row] for row in [HEADER, *ROWS])]
    path = workbook(tmp_path / "b.xlsx", About=[["Some prose"]] * 60, Empty=[], Data=data, Few=[["x", "y"], [1, "a"]])
    found = read_data(path)
    assert_is_the_table(found)
    assert said(found, "sheet 'Data'")
    assert_is_the_table(read_data(path, sheet="data", header_row=3))
    assert labels(read_data(path, sheet="Few")) == ["a"]
    with pytest.raises(InputError, match=r"no sheet 'Nope'.*'About'"):
        read_data(path, sheet="Nope")


def test_open_document_and_misleading_suffixes(tmp_path):
    assert_is_the_table(read_data(open_document(tmp_path / "table.ods", [HEADER, *ROWS])))
    assert_is_the_table(read_data(workbook(tmp_path / "table.csv", Data=[HEADER, *ROWS])))
    assert_is_the_table(read_data(saved(tmp_path, joined(lines("\t")), "table.xls")))


def test_spreadsheet_cell_types(tmp_path):
    day = datetime.datetime(2024, 3, 1)
    rows = [
        ["when", "x", "member", "label"],
        [day, 1.234, True, 1],
        [day, "#DIV/0!", False, 0.0],
        [day, "7", True, "1"],
    ]
    data = read_data(workbook(tmp_path / "b.xlsx", Data=rows))
    assert (texts(data, "x"), texts(data, "member")) == (["1.234", "", "7"], ["TRUE", "FALSE", "TRUE"])
    assert (labels(data), texts(data, "when")[0], data.features) == (["1", "0", "1"], "2024-03-01", ("x", "member"))


def test_numbers_kept_as_text_in_a_sheet_share_a_decimal_mark(tmp_path):
    rows = [["a", "b", "label"], ["1.250", "2,5", "x"], ["3.500", "1,75", "y"]]
    assert read_data(workbook(tmp_path / "b.xlsx", Data=rows)).X.tolist() == [[1250, 2.5], [3500, 1.75]]


def test_workbooks_that_would_exhaust_memory_are_refused(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "corner.xlsx")
    with pytest.raises(InputError, match="stray cell"):
        read_data(tmp_path / "corner.xlsx")
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", b" " * 40_000_000)
    with pytest.raises(InputError, match="would unpack"):
        read_data(tmp_path / "bomb.xlsx")


def test_damaged_and_foreign_files(tmp_path):
    whole = workbook(tmp_path / "b.xlsx", Data=[HEADER, *ROWS]).read_bytes()
    cases = [
        (whole[:2000], "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (b"\x1f\x8b\x08rest", "cut short"),
        (b"BZh91AY&SY", "compressed"),
        (b"PAR1\x15\x00", "as Parquet"),
        (bytes(range(256)) * 4, "neither text nor"),
    ]
    for content, message in cases:
        with pytest.raises(InputError, match=message):
            read_data(saved(tmp_path, content))
    for path, message in ((tmp_path, "a folder"), (tmp_path / "absent.csv", "no file")):
        with pytest.raises(InputError, match=message):
            read_data(path)


ARFF = r"""% a comment
@RELATION test
@attribute 'a b' REAL
@attribute code {1,2}
@attribute "note" {none, 'it\'s, so', NA}
@attribute verdict {yes, no, never}
@data
1.5, 2, 'it\'s, so', no % why not
?,1,NA,yes,{2}
{0 3, 2 'it\'s, so', 3 no}
{}
"""


def test_arff():
    data = dataset_from_text(ARFF)
    assert [texts(data, name) for name in ("a b", "code", "note")] == [
        ["1.5", "", "3", "0"],
        ["2", "1", "1", "1"],
        ["it's, so", "NA", "it's, so", "none"],
    ]
    assert data.column("code").categories == ("1", "2")
    assert (labels(data), data.declared_classes) == (["no", "yes", "no", "yes"], ("yes", "no", "never"))
    assert data.case_weights.tolist() == [1, 2, 1, 1]


def test_orange_weights_weigh_the_rows_unless_another_column_is_named(tmp_path):
    path = saved(tmp_path, "x,n,w#cases,c#kind\n1,1,2.5,a\n2,3,1,b\n3,1,4,a\n")
    assert read_data(path).case_weights.tolist() == [2.5, 1, 4]
    other = read_data(path, weight="n")
    assert (other.case_weights.tolist(), other.features) == ([1, 3, 1], ("x",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ARFF + "1,2\n", "line 12 has 2 values for 4"),
        (ARFF + "{999999999999 1}\n", "line 12.*from 0 to 3"),
        (ARFF.replace("REAL", "relational"), "line 3"),
        (ARFF.partition("@data")[0], "no @data"),
        ("1 1:2 99999999999:1\n0 1:3\n", "limit is 10,000"),
        ("1 1:2 2:1\n0 1:3\n1 1:3 2:x\n", "line 3: '2:x'"),
        (joined([",".join(["1"] * 10_001)] * 2), "10,001 columns"),
    ],
    ids=range(7),
)
def test_refusals(text, message):
    with pytest.raises(InputError, match=message):
        dataset_from_text(text)


@pytest.mark.parametrize(
    "header", ["kind\tname\tlegs\tmass\na b\tstring\td\tc\nclass\tmeta\n", "cD#kind\tmS#name\tD#legs\tmass\n"]
)
def test_orange(tmp_path, header):
    data = read_data(saved(tmp_path, header + "a\tant\t6\t0.5\nb\tbat\t2\t?\n", "animals.tab"))
    assert (data.label, data.features, data.column("legs").categories) == ("kind", ("legs", "mass"), ("2", "6"))
    assert texts(data, "mass") == ["0.5", ""]


@pytest.mark.parametrize("zero_based", [True, False])
def test_libsvm_as_scikit_learn_writes_it(tmp_path, zero_based):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(700, 6)).round(3) * (rng.random((700, 6)) < 0.4), rng.integers(-1, 2, 700)
    dump_svmlight_file(X, y, str(tmp_path / "rows"), zero_based=zero_based, comment="made: 99999:1", query_id=y + 1)
    data = read_data(tmp_path / "rows")
    np.testing.assert_allclose(data.X, X, rtol=1e-14)
    assert labels(data) == list(map(str, y))


def test_a_libsvm_test_file_may_never_mention_the_last_feature(tmp_path):
    train, test = saved(tmp_path, "+1 1:2 2:5\n-1 2:1\n", "train"), saved(tmp_path, "1 1:7\n", "test")
    data = load_dataset(Source(str(train), test_path=str(test)))
    assert (data.X.tolist(), labels(data)) == ([[2, 5], [0, 1], [7, 0]], ["+1", "-1", "+1"])


def test_files_from_the_wild_read_as_expected_with_no_help(public_data):
    files = json.loads((public_data / "wild" / "expected.json").read_text("utf-8"))["files"]
    tables = {name: expected for name, expected in files.items() if "rows" in expected}
    assert len(tables) >= 13
    for name, expected in tables.items():
        data = read_data(public_data / "wild" / name)

        def called(column, libsvm=expected["format"] == "libsvm"):
            if libsvm:
                return f"feature {column}" if column else "label"
            return f"column {column + 1}" if isinstance(column, int) else column or "column 1"

        found = {
            "rows": len(data),
            "label_column": data.label,
            "feature_columns": list(data.features),
            "categorical_columns": [column.name for column in data.feature_columns if column.categories is not None],
            "ignored_columns": [column.name for column in data.columns if column.name not in data.features],
            "class_counts": dict(zip(data.classes, data.class_counts.tolist(), strict=True)),
            "missing_cells": np.isnan(data.X).sum(),
        }
        wanted = {key: list(map(called, expected[key])) if key.endswith("columns") else expected[key] for key in found}
        assert found == wanted | {"label_column": called(expected["label_column"])}, name
