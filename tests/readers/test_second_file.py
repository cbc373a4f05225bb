import pytest

from csviz.data.dataset import ReadOptions, Source
from csviz.readers.loading import load_dataset
from tests.cli.calling import succeeds
from tests.readers.tables import said, saved, workbook

YEARS = "2020,2021,class\n" + "".join(f"{row}.5,{row % 3},{'xy'[row > 4]}\n" for row in range(10))


def with_test(tmp_path, training, test, **options):
    paths = saved(tmp_path, training, "train.csv"), saved(tmp_path, test, "test.csv")
    return load_dataset(Source(str(paths[0]), ReadOptions(**options), str(paths[1])))


@pytest.mark.parametrize(
    ("training", "test", "value"),
    [
        ("a\tclass\n1,25\tx\n2,5\ty\n", "a\tclass\n1,250\tx\n", 1.25),
        ("a;class\n1.000,25;x\n2,5;y\n", "a;class\n1.250;x\n", 1250),
        ("a;class\n1,25;x\n2,5;y\n", "a;class\n1.5;x\n", 1.5),
        ("a;class\n1,25;x\n2,5;y\n", "a,class\n1.250,x\n", 1.25),
    ],
)
def test_numbers_that_read_both_ways_follow_the_training_file(tmp_path, training, test, value):
    assert with_test(tmp_path, training, test).column("a").values[-1] == value


@pytest.mark.parametrize("test", ["a~class\n7~x\n8~y\n", "class,a\nx,7\ny,8\n"])
def test_a_separator_that_was_set_reaches_the_test_file_if_it_fits(tmp_path, test):
    data = with_test(tmp_path, "a~class\n1~x\n2~y\n", test, separator="~")
    assert data.column("a").values.tolist() == [1, 2, 7, 8]


def test_the_test_workbook_is_read_at_the_same_sheet(tmp_path):
    def book(name, value):
        rows = [["a", "class"], [value, "x"], [value, "y"]]
        return str(workbook(tmp_path / name, Old=[rows[0], *[[0, "x"]] * 9], New=rows))

    data = load_dataset(Source(book("train.xlsx", 1), ReadOptions(sheet="New"), book("test.xlsx", 2)))
    assert data.column("a").values.tolist() == [1, 1, 2, 2]


def test_testing_on_the_training_file_gets_a_note(tmp_path):
    path = str(saved(tmp_path, YEARS))
    assert said(load_dataset(Source(path, ReadOptions(), path)).notes, "flatters")


def test_names_that_are_numbers_head_a_file_to_score(tmp_path):
    model = tmp_path / "m.csvizmodel"
    succeeds("train", saved(tmp_path, YEARS), "--test-fraction", 0, "--out", model)
    lines = succeeds("predict", model, saved(tmp_path, "2021,2020\n1,9\n2,1\n", "new.csv")).out.splitlines()
    assert [line.split(",")[:3] for line in lines] == [["2021", "2020", "decision"], ["1", "9", "y"], ["2", "1", "x"]]
