"""Which spellings are one name, which words mean missing, and how to overrule either."""

import json

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.data.dataset import ReadOptions, Source
from csviz.readers.loading import load_dataset, read_data
from csviz.runtime.reading.encoding import UNSEEN
from csviz.runtime.reading.new_rows import category_positions
from tests.cli.calling import csviz, facts, succeeds
from tests.readers.tables import joined, labels, said, saved, texts
from tests.readers.test_loading import AB, N, X, read


def repeated(*names):
    return [names[row % len(names)] for row in range(N)]


def table(names):
    return joined(["x,class", *(f"{row / 8},{name}" for row, name in enumerate(names))])


@pytest.mark.parametrize(
    "names",
    [("2.1", "2.10", "2.2"), ("BB", "Bb", "bb"), ("mW", "MW", "kW"), ("AaBb", "AABb", "ccdd"), ("Tall", "tall")],
)
def test_names_that_are_alike_on_purpose_stay_apart_unless_merged(names):
    values = repeated(*names)
    data = read(x=X, label=values)
    assert labels(data) == values
    assert said(data, "kept apart", "--merge")
    assert texts(read(ReadOptions(categorical=("kind",)), kind=values, label=AB), "kind") == values
    merged = read(ReadOptions(merge=("label",)), x=X, label=values)
    assert len(merged.classes) < len(names)
    assert said(merged, "merged")


@pytest.mark.parametrize("label", [None, "section"])
def test_a_second_spelling_of_a_number_counts_however_late_it_comes(tmp_path, label):
    rows = ["0.25,3.1"] * 30_000 + ["0.5,3.2"] * 30_000 + ["0.75,3.10"] * 30_000
    data = read_data(saved(tmp_path, joined(["x,section", *rows])), label=label)
    assert dict(zip(data.classes, data.class_counts, strict=True)) == dict.fromkeys(["3.1", "3.10", "3.2"], 30_000)


@pytest.mark.parametrize(
    "names", [("Yes", "yes", "No", "no"), ("Y", "y", "N", "n"), ("1", "1.0", "0", "0.0"), (">9K", ">9K.", "7", "7.")]
)
def test_every_merge_has_a_note_and_can_be_undone(names):
    values = repeated(*names)
    data = read(x=X, label=values)
    assert data.class_counts.tolist() == [N / 2] * 2
    assert said(data, "merged", repr(names[1]), repr(names[3]), "--as-written")
    assert labels(read(ReadOptions(as_written=("2",)), x=X, label=values)) == values


def test_a_rare_slip_in_a_short_code_is_merged_and_an_ignored_column_says_so_too():
    data = read(ReadOptions(ignore=("site",)), site=["ny", *repeated("NY", "LA")[1:]], x=X, label=AB)
    assert data.column("site").categories == ("LA", "NY")
    assert said(data, "'site'", "'ny' into 'NY'")


@pytest.mark.parametrize(
    ("others", "gap", "options", "is_kept"),
    [
        (("EU", "LATAM"), "", ReadOptions(), True),
        (("EU", "LATAM"), "NA", ReadOptions(), False),
        (("EU", "LATAM"), "NA", ReadOptions(categorical=("area",)), True),
        (("EU", "LATAM"), "", ReadOptions(merge=("area",)), False),
        (("TRUE", "FALSE"), "", ReadOptions(), False),
        (("north", "south"), "", ReadOptions(), False),
        (("north", "south"), "", ReadOptions(categorical=("area",)), True),
        (("north", "south"), "NA", ReadOptions(as_written=("area",)), True),
    ],
)
def test_na_is_a_category_or_missing_and_never_without_a_word(others, gap, options, is_kept):
    data = read(options, area=repeated("NA", *others), x=[*X[1:], gap], label=AB)
    assert texts(data, "area")[0] == ("NA" if is_kept else "")
    assert options.as_written or said(data, "'NA'", "'area'", "kept" if is_kept else "missing")


def test_as_written_leaves_only_empty_cells_missing():
    data = read(ReadOptions(as_written=("label",)), x=X[:6], label=["?", "!", "", "?", "!", "Total"])
    assert labels(data) == ["?", "!", "?", "!", "Total"]
    with pytest.raises(InputError, match="both --as-written and --merge"):
        read(ReadOptions(as_written=("label",), merge=("2",)), x=X, label=AB)


def with_test(tmp_path, training, test):
    paths = saved(tmp_path, table(training), "train.csv"), saved(tmp_path, table(test), "test.csv")
    return load_dataset(Source(str(paths[0]), test_path=str(paths[1])))


@pytest.mark.parametrize(
    ("training", "test"),
    [(("<5K", ">=5K"), ("<5K.", ">=5K.")), (("A", "B"), ("a", "b")), (("0.5", "1.5"), ("0.50", "1.50"))],
)
def test_a_test_file_takes_the_training_files_spellings(tmp_path, training, test):
    data = with_test(tmp_path, training * 5, test * 20)
    assert labels(data) == list(training * 25)
    assert said(data, "merged", repr(test[0]))


def test_a_test_file_with_none_of_the_classes_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"test\.csv, '0' and '1', match none of the classes of train\.csv, 'a' and"):
        with_test(tmp_path, AB, [0, 1])
    assert with_test(tmp_path, AB, ["a", "c"]).classes == ("a", "b", "c")


@pytest.mark.parametrize("names", [("June", "May", "may"), ("N/A", "high", "low")])
def test_labels_that_the_costs_name_are_neither_merged_nor_missing(tmp_path, names):
    written = [names[0]] * 2 + [names[1]] * 30 + [names[2]] * 28
    path = saved(tmp_path, joined(["x,class", *(f"{row * 7 % 60 / 4},{name}" for row, name in enumerate(written))]))
    assert len(read_data(path).classes) == 2
    lines = [
        f"--cost-line={','.join(row)}" for row in [("actual", *names), *zip(names, "011", "101", "110", strict=True)]
    ]
    answer = succeeds("train", path, *lines, "--model", "gmm-baseline", "--test-fraction", 0, "--json")
    assert np.sum(json.loads(answer.out)["train"]["confusion"], axis=0).tolist() == [2, 30, 28]
    assert "read again as written" in answer.err
    assert "were merged" not in answer.err


def test_the_flags_reach_the_reader(tmp_path):
    rows = [f"{row % 12 + 1}/{12 - row // 12}/2024,{row},{'yes' if row % 2 else 'YES'}" for row in range(24)]
    path = saved(tmp_path, joined(["day,x,class", *rows]))
    assert facts("inspect", path, "--as-written", "class")["class_counts"] == {"YES": 12, "yes": 12}
    assert "--month-first" in csviz("inspect", path).err
    assert "--month-first" not in succeeds("inspect", path, "--month-first", "day").err
    assert texts(read_data(path, month_first="day"), "day")[:2] == ["2024-01-12", "2024-02-12"]


def test_scoring_does_not_guess_between_categories_that_are_alike():
    np.testing.assert_array_equal(category_positions(["Bb", "bB", "NA"], ["BB", "Bb", "NA"]), [1, UNSEEN, 2])
