from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from csviz.common.errors import InputError
from csviz.data.dataset import Column, Dataset
from csviz.data.splits import Split, split_rows
from csviz.readers.loading import dataset_from_text


def dataset(y, values=None, categories=None):
    y = np.asarray(y, dtype=np.intp)
    column = Column("c", np.asarray(np.zeros(len(y)) if values is None else values, dtype=float), categories)
    return Dataset("d", (column,), ("c",), "label", tuple("abcde"), y, np.arange(1, len(y) + 1))


@given(
    st.lists(st.integers(0, 4), min_size=12, max_size=80),
    st.sampled_from(["random", "latest", "folds"]),
    st.floats(0.05, 0.95),
    st.integers(0, 2**32 - 1),
)
def test_rows_are_parted_and_every_class_is_trained_on(y, kind, fraction, seed):
    data = dataset(y)
    try:
        pairs = split_rows(data, Split(kind, fraction), seed)
    except InputError:
        assert kind == "latest"
        return
    for train, test in pairs:
        assert sorted([*train, *test]) == list(range(len(y)))
        assert len(test) > 0
        assert set(data.y[train]) == set(y)
    if kind == "folds":
        tested = np.concatenate([test for _, test in pairs])
        assert sorted(tested) == [row for row, label in enumerate(y) if y.count(label) > 1]
        assert np.ptp([np.bincount(data.y[test], minlength=5) for _, test in pairs], axis=0).max() <= 1


def test_a_random_split_is_stratified_seeded_and_even_handed():
    data = dataset([0] * 700 + [1] * 300)
    tests = [split_rows(data, Split(), seed)[0][1] for seed in range(200)]
    assert np.bincount(data.y[tests[0]]).tolist() == [210, 90]
    assert tests[0].tolist() == split_rows(data, Split(), 0)[0][1].tolist()
    assert np.std(np.bincount(np.concatenate(tests)) / 200) == pytest.approx(np.sqrt(0.3 * 0.7 / 200), rel=0.1)


@pytest.mark.parametrize(("split", "most"), [(Split(), 3), (Split("folds"), 8)])
def test_erasing_a_row_barely_moves_the_others(split, most):
    whole = dataset(np.arange(400) % 3)
    less = replace(dataset(whole.y[1:]), row_ids=whole.row_ids[1:])
    before, after = (set(data.row_ids[split_rows(data, split, 0)[0][1]]) for data in (whole, less))
    assert len(before ^ after) <= most


def test_no_test_rows_and_a_separate_test_file():
    data = dataset([0, 1] * 5)
    assert split_rows(data, Split(test_fraction=0), 0)[0][1].tolist() == []
    assert [test.tolist() for _, test in split_rows(replace(data, test_rows=2), Split("folds"), 0)] == [[8, 9]]


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole_even_when_one_holds_a_whole_class(seed):
    groups = np.arange(100) // 5
    data = dataset(np.where(groups == 7, 2, np.arange(100) % 2), groups)
    [(train, test)] = split_rows(data, Split("group", 0.5, "c"), seed)
    assert not set(groups[train]) & set(groups[test])
    assert 7 in groups[train]
    assert 45 <= len(test) <= 50


@pytest.mark.parametrize(
    "dates",
    [
        ("2024-01-05", "2023-12-31", "2024-02-01", "2023-01-20"),
        ("05/01/2024", "31/12/2023", "01/02/2024", "20/01/2023"),
        ("1/5/2024", "12/31/2023", "2/1/2024", "1/20/2023"),
        ("1/5/2024", "12/31/2023 9:30", "2/1/2024 1:00 PM", "1/20/2023"),
        ("2024-01-05", "12/31/2023", "2/1/24", "20 Jan 2023"),
        ("Jan-24", "Dec-23", "Feb-24", "Jan-23"),
        ("05.01.24", "31.12.23", "01.02.24", "20.01.23"),
        ("5 Jan 2024", "31 Dec 2023", "1 Feb 2024", "20 Jan 2023"),
    ],
)
def test_the_latest_rows_by_date(dates):
    data = dataset([0] * 5, [0, 1, 2, 3, np.nan], dates)
    assert split_rows(data, Split("latest", 0.2, "c"), 0)[0][1].tolist() == [2]
    assert split_rows(data, Split("latest", 0.4, "c"), 0)[0][1].tolist() == [0, 2]
    assert split_rows(data, Split("latest", 0.4), 0)[0][1].tolist() == [3, 4]


def test_dates_that_disagree_on_the_order_of_day_and_month_are_refused():
    with pytest.raises(InputError, match="2024-12-31"):
        split_rows(
            dataset([0] * 3, [0, 1, 2], ("13/01/2024", "01/14/2024", "01/02/2024")), Split("latest", 0.3, "c"), 0
        )


@pytest.mark.parametrize(
    ("dates", "is_noted"),
    [("01/02/2024 02/01/2024", True), ("01/02/2024 13/01/2024", False), ("01/01/2024 02/01/2024", False)],
)
def test_dates_that_read_both_ways_get_a_note_where_it_changes_their_order(dates, is_noted):
    data = dataset_from_text("when,x,label\n{},1,a\n{},2,b\n".format(*dates.split()))
    assert any("day is taken to come first" in note for note in data.notes) == is_noted


def test_refusals():
    for fields in ({"kind": "other"}, {"test_fraction": 1}, {"test_fraction": np.nan}, {"folds": 1}, {"kind": "group"}):
        with pytest.raises(InputError):
            Split(**fields)
    data = dataset([0, 0, 1, 1], categories=("north",))
    cases = {"neither dates": Split("latest", column="c"), "same in every": Split("group", column="c")}
    for message, split in (cases | {"fewer folds": Split("folds")}).items():
        with pytest.raises(InputError, match=message):
            split_rows(data, split, 0)
