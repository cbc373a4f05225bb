"""Roles, labels, notes and separate test files."""

from dataclasses import replace

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.common.files import bundled
from csviz.data.dataset import ReadOptions, Recipe, Source
from csviz.data.generators import generate
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import dataset_from_text, load_dataset, read_data
from csviz.readers.writing import write_dataset
from tests.readers.tables import joined, labels, said, saved, texts

N = 40
X = [f"{np.sin(row):.4f}" for row in range(N)]
AB = ["a", "b"] * (N // 2)


def read(options=None, **columns):
    rows = zip(*columns.values(), strict=True)
    return dataset_from_text(joined([",".join(columns), *(",".join(map(str, row)) for row in rows)]), options)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", range(500, 500 + 3 * N, 3)),
        ("customerID", [f"C{row}" for row in range(N)]),
        ("case_no", range(N, 0, -1)),
        ("Unnamed: 0", range(N)),
        ("account", [f"{row * 37:06d}" for row in range(N)]),
        ("person", [f"Name {row}" for row in range(N)]),
        ("opened", ["01/02/2024", "02/02/2024"] * (N // 2)),
        ("blank", [""] * N),
    ],
)
def test_columns_that_would_mislead_are_ignored_but_kept(name, values):
    data = read(**{name: values}, x=X, label=AB)
    assert data.features == ("x",)
    assert said(data, "Ignored", name)
    assert texts(data, name) == list(map(str, values))


@pytest.mark.parametrize("name", ["paid", "acid", "income", "x0"])
def test_different_whole_numbers_alone_do_not_make_an_id(name):
    assert name in read(**{name: range(20_000, 20_000 + 7 * N, 7)}, x=X, z=X, label=AB).features


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"kind": AB, "x": X, "z": X}, "kind"),
        ({"region": AB, "x": X, "late": [0, 1] * (N // 2)}, "late"),
        ({"x": X, "Class": AB, "region": AB}, "Class"),
        ({"bird": AB, "x": X, "year": [2007, 2008, 2009, 2009] * (N // 4)}, "bird"),
        ({"sex": AB, "x": X, "given": ["+", "-"] * (N // 2)}, "given"),
        ({"x": [1, 2] * (N // 2), "y": X, "colour": AB}, "colour"),
    ],
)
def test_the_label_is_guessed_and_stated(columns, label):
    data = read(**columns)
    assert data.label == label
    assert said(data, "guessed", repr(label))


def test_columns_are_found_by_name_before_position():
    columns = {"3": X, "code": [1, 2] * (N // 2), "first": AB, "last": AB}
    data = read(ReadOptions(label="FIRST", ignore=("3",), categorical=("2",)), **columns)
    assert (data.label, data.features, data.column("code").categories) == ("first", ("code", "last"), ("1", "2"))
    with pytest.raises(InputError, match=r"no column 'nope'.*'code'"):
        read(ReadOptions(label="nope"), **columns)
    with pytest.raises(InputError, match="both the label and ignored"):
        read(ReadOptions(label="last", ignore=("4",)), **columns)


def test_whole_number_labels_have_one_spelling_and_their_natural_order():
    data = read(x=X[:6], label=["10", "2.0", "2", "-1.0", "NA", "10.00"])
    assert (data.classes, labels(data)) == (("-1", "2", "10"), ["10", "2", "2", "-1", "10"])
    assert data.row_ids.tolist() == [1, 2, 3, 4, 6]


@pytest.mark.parametrize("name", ["None", "NA", "N/A", "null"])
def test_a_class_named_like_a_missing_cell_is_kept(name):
    data = read(x=X, label=[name, "EU"] * (N // 2))
    assert labels(data) == [name, "EU"] * (N // 2)
    assert said(data, repr(name), "kept as a class")


def test_a_rare_na_label_is_missing_only_where_the_file_uses_na_for_missing():
    assert "NA" in read(x=X, label=["NA", *AB[1:]]).classes
    data = read(x=[*X[1:], "NA"], label=["NA", *AB[1:]])
    assert data.classes == ("a", "b")
    assert said(data, "1 row with no label", "line 2")


def test_merged_labels_take_the_commonest_spelling_with_a_note():
    data = read(x=X[:5], label=["yes", "Yes", "Yes", " YES", "no"])
    assert data.classes == ("Yes", "no")
    assert said(data, "'yes'", "' YES'", "into 'Yes'")


def test_a_row_of_totals_is_not_a_class():
    data = read(label=[*AB, "Total"], x=[*X, 3])
    assert (data.classes, labels(data)) == (("a", "b"), AB)
    assert said(data, "totals", "line 42")


def test_slips_in_numbers_are_told():
    data = read(a=["12o", *X[1:]], b=[*X[1:], "-inf"], c=[*X[:9], "1e7", *X[10:]], label=AB)
    assert said(data, "'a'", "'12o' at line 2")
    assert said(data, "'b'", "infinite", "line 41")
    assert said(data, "mistyped", "10,000,000 in 'c' (line 11)")
    assert (np.isnan(data.X).sum(), data.X[9, 2]) == (2, 1e7)
    assert not said(read(a=np.exp(np.linspace(0, 9, N)), b=[0] * (N - 1) + [1], label=AB), "mistyped")


def test_grades_with_a_word_among_them_are_categories():
    data = read(children=["0", "1", "2", "3+"] * (N // 4), label=AB)
    assert data.column("children").categories == ("0", "1", "2", "3+")
    assert said(data, "categories", "'children'")


def test_labels_that_are_not_classes_are_refused():
    with pytest.raises(InputError, match="'target' has 300 different values"):
        read(x=[1, 2] * 150, target=range(300))
    with pytest.raises(InputError, match="measurement"):
        read(ReadOptions(label="z"), x=X, z=X)
    with pytest.raises(InputError, match=r"No column .* looks like a label"):
        read(x=X, z=X)
    assert len(read(x=range(100), label=[f"c{n // 2}" for n in range(100)]).classes) == 50


def test_a_test_file_is_matched_by_name_and_appended(tmp_path):
    train = saved(tmp_path, "id,x,town,label\n1,0.5,York,a\n2,1.5,Leeds,b\n3,2.5,York,b\n", "train.csv")
    test = saved(tmp_path, "Label;extra;Town;x\nA;1;leeds;3,5\n;1;York;0\nc;2;Hull;?\n", "test.csv")
    source = Source(str(train), test_path=str(test))
    data = load_dataset(source)
    assert (data.test_rows, data.origin, labels(data)) == (2, source, ["a", "b", "b", "a", "c"])
    assert texts(data, "x") == ["0.5", "1.5", "2.5", "3.5", ""]
    assert texts(data, "town") == ["York", "Leeds", "York", "Leeds", "Hull"]
    assert said(data, "no label", "test.csv, line 3")
    saved(tmp_path, "x,label\n1,a\n", "test.csv")
    with pytest.raises(InputError, match="lacks the column 'town'"):
        load_dataset(source)


def test_written_rows_read_back_exactly(tmp_path):
    awkward = dataset_from_text('=x,"a, b",label\n1e-12,@me,=SUM(A1)\n,"say ""hi""",-1\n-3,,+1\n')
    for data in (awkward, generate(Recipe(rows_per_class=20))):
        write_dataset(data, tmp_path / "out.csv")
        read_back = read_data(tmp_path / "out.csv")
        assert replace(read_back, notation=data.notation).key == data.key  # generated rows came from no file
    write_dataset(awkward, tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[1:] == [
        "1e-12,'@me,'=SUM(A1)",
        ',"say ""hi""",-1',
        "-3,,+1",
    ]


@pytest.mark.parametrize(("name", "features"), [("screening", 2), ("iris", 4), ("wine", 13), ("loans", 8)])
def test_sample_files_open_with_their_costs(name, features):
    data = read_data(bundled("sample_data") / f"{name}.csv")
    costs, notes = read_costs(bundled("sample_data") / f"{name}_costs.csv", data)
    assert (len(data.features), costs.classes, notes) == (features, data.classes, [])
