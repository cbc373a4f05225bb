"""The corners of ARFF, Orange, Weka's costs and LIBSVM, and of the numbers and dates that other programs write."""

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.data.dataset import ReadOptions
from csviz.data.dates import parse_dates
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import dataset_from_text, read_data
from csviz.runtime.reading.cells import parse_number
from tests.readers.tables import joined, labels, said, saved, texts
from tests.readers.test_loading import AB, N, X, read

ARFF = "@relation r\n@attribute x numeric%size\n@attribute class {up,down,'5% off'} % not {this}\n@data\n1,up\n"


@pytest.mark.parametrize(
    "row",
    [
        "2,down%why, it's so",
        "2,'down'%why",
        "2,down {5}",
        "2,down,{0.5} % heavy",
        "2 down {1e2}",
        "2\t,\tdown{3}",
        "{0 2, 1 down} % sparse",
        "{0 2,1 down}, {4}",
        "{0 2,1 down} {4}",
    ],
)
def test_arff_comments_and_weights_are_no_part_of_a_value(row):
    data = dataset_from_text(f"{ARFF}{row}\n3,'5% off' % quoted\n")
    assert (texts(data, "x"), labels(data)) == (["1", "2", "3"], ["up", "down", "5% off"])
    assert data.declared_classes == ("up", "down", "5% off")


def test_arff_values_with_percent_signs_may_go_unquoted_if_declared_so():
    assert labels(dataset_from_text("@attribute x real\n@attribute c {5%,9%}\n@data\n1,5% % a\n2,9%")) == ["5%", "9%"]


def test_a_value_that_is_not_declared_is_refused_with_its_line():
    with pytest.raises(InputError, match=r"'dwon' \(line 6\).*declares only 'up', 'down'"):
        dataset_from_text(f"{ARFF}2,dwon\n")
    assert labels(dataset_from_text(f"{ARFF}2,dwon\n", ReadOptions(as_written=("class",)))) == ["up", "dwon"]


def test_what_is_declared_different_is_never_merged():
    names = ["1", "1.0", "+1", "yes", "Yes", "NA"]
    rows = [f"{at},{name}" for at, name in enumerate(names)]
    data = dataset_from_text(joined(["@attribute x real", f"@attribute c {{{','.join(names)}}}", "@data", *rows]))
    assert (labels(data), data.declared_classes, data.notes) == (names, tuple(names), ())


def test_arff_dates_follow_their_pattern():
    header = "@attribute day date 'MM/dd/yyyy'\n@attribute stamp date yyyyMMdd\n@attribute x real\n@attribute c {a,b}"
    data = dataset_from_text(f"{header}\n@data\n02/01/2024,20240201,1,a\n01/03/2024,20240103,2,b\n")
    assert (data.features, texts(data, "day")) == (("x",), ["2024-02-01", "2024-01-03"])


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
@pytest.mark.parametrize(
    "header",
    [
        "mass,legs,seen,note,kind,twin\nnumeric,categorical,time,text,discrete,d\n,,,,class,class",
        "mass,legs,seen,note,kind,twin\nn,d,t,s,a b,a b\n,,,,c,c",
        "N#mass,D#legs,T#seen,S#note,cD#kind,Dc#twin",
        "mass,D#legs,i#seen,mS#note,c#kind,w#twin",
    ],
)
def test_orange_types_roles_and_missing_marks_in_any_text_file(tmp_path, header, separator):
    body = "\n0.5,6,1,x,a,a\n~,2,2,y,b,b\n.,~,3,x,a,b\n2,NA,4,y,b,a\n3,2,5,y,~,a\n"
    data = read_data(saved(tmp_path, (header + body).replace(",", separator), "animals.txt"))
    assert (data.label, data.features, labels(data)) == ("kind", ("mass", "legs"), ["a", "b", "a", "b"])
    assert (texts(data, "mass"), data.column("legs").categories) == (["0.5", "", "", "2"], ("2", "6"))
    assert said(data, "Ignored", "'twin'")
    assert not said(data, "other text")


def test_names_that_only_look_prefixed_stay():
    assert read(**{"C# skill": X, "D#4": X, "ID#x": X}, label=AB).features == ("C# skill", "D#4", "ID#x")


def test_wekas_older_costs_list_the_mistakes(tmp_path):
    data = dataset_from_text(f"{ARFF}2,down\n")
    costs, notes = read_costs(saved(tmp_path, "% old\n0 1 4 % up called down\n\n2 0 7.5\n", "old.cost"), data)
    assert costs.for_classes(data.declared_classes).factors.T.tolist() == [[0, 4, 1], [1, 0, 1], [7.5, 1, 0]]
    assert said(notes, "not listed costs 1")
    for text in ("0 1 4\n3 0 1\n", "0 1 1\n1 1 0\n1 0 1\n"):
        with pytest.raises(InputError, match="line 2 must give two different classes"):
            read_costs(saved(tmp_path, text, "old.cost"), data)


@pytest.mark.parametrize("text", ["1 1:2\n0,2 1:3 2:1\n", "0,2 1:3\n1,2 2:1\n", " 1:1\n 2:1\n0,2 1:3\n"])
def test_multilabel_libsvm_is_refused_by_name(text):
    with pytest.raises(InputError, match=r"labels 0,2.*multilabel"):
        dataset_from_text(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((text, -1234.5) for text in ("$(1,234.50)", " $  (1,234.50)", "($1,234.50)", "(1,234.50) €", "-$  1,234.50")),
        *((text, 0) for text in ("$-", " $ -   ", "- €", "CHF -", " -   ")),
        *((text, None) for text in ("-", " - ", "$", "$()", "(a)", "((1))")),
    ],
)
def test_accounting_formats(text, number):
    assert parse_number(text) == number


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("09MAR2021", "2021-03-09"),
        ("9mar21", "2021-03-09"),
        ("09DEC1999:13:05:00", "1999-12-09T13:05"),
        ("09mar2021 13:05:00", "2021-03-09T13:05"),
        ("09-MAR-2021", "2021-03-09"),
        ("MAR2021", "2021-03-01"),
        ("2021m11", "2021-11-01"),
        ("2021q3", "2021-07-01"),
        ("3 Q 2021", "2021-07-01"),
        ("2021h2", "2021-07-01"),
        ("2021w2", "2021-01-08"),
    ],
)
def test_statistics_packages_dates(text, moment):
    assert parse_dates([text]).tolist() == [np.datetime64(moment, "s").astype(float)]
    assert said(read(day=[text] * N, x=X, label=AB), "'day'", "dates")


@pytest.mark.parametrize(
    ("name", "start", "is_feature"),
    [
        ("orderDate", 45_000, False),
        ("timestamp", 1_700_000_000, False),
        ("paid_to_date", 95_000, True),
        ("date", 1, True),
    ],
)
def test_dates_written_as_numbers(name, start, is_feature):
    data = read(x=X, **{name: [start + row // 2 for row in range(N)]}, label=AB)
    assert (name in data.features, said(data, name, "dates")) == (is_feature, not is_feature)


def test_day_numbers_under_another_name_get_a_note():
    assert said(read(x=X, opened=range(45_001, 45_001 + 3 * N, 3), label=AB), "'opened'", "day numbers")
    assert not said(read(x=X, pay=range(40_000, 40_000 + 50 * N, 50), label=AB), "day numbers")


def test_round_thousands_with_points_get_a_note(tmp_path):
    rows = [f"{30 + row}.{row % 9}00\t{'ab'[row % 2]}" for row in range(20)]
    assert said(read_data(saved(tmp_path, joined(["pay\tclass", *rows]))), "30.000", "decimal mark")


def test_unnamed_row_numbers_are_an_id_in_any_order():
    data = read(**{"": [row * 37 % 101 for row in range(N)]}, x=X, label=AB)
    assert data.features == ("x",)
    assert said(data, "'column 1'", "id")
