import json

import numpy as np
import pandas as pd
import pytest

from csviz.common.errors import InputError
from csviz.common.records import plain, record
from csviz.data.dataset import Column
from csviz.data.encoding import fit_encoder, stored_features
from csviz.runtime.reading.columns import Notation
from csviz.runtime.reading.encoding import Encoder
from csviz.runtime.reading.new_rows import RowReader

NAN = np.nan
SIZE = Column("size", np.array([1, 2, 9, NAN, 4, 4, 1000, NAN]))
TOWN = Column("town", np.array([3, 3, 1, NAN, 1, 0, 2, 2]), ("Bath", "Hull", "Leeds", "York"))
ENCODER = fit_encoder([SIZE, TOWN], np.arange(6))


def test_only_training_rows_are_learnt_from():
    stored = stored_features(ENCODER, [SIZE, TOWN], np.column_stack([SIZE.values, TOWN.values]))
    assert ENCODER.inputs[1].categories == ("Hull", "York")
    assert ENCODER.transform(stored).T.tolist() == [
        [1, 2, 9, 4, 4, 4, 1000, 4],
        [0, 0, 1, 0, 1, 0, 0, 0],
        [1, 1, 0, 0, 0, 0, 0, 0],
    ]
    assert (ENCODER.positions("size"), ENCODER.positions("town")) == ([0], [1, 2])


def test_clean_numbers_are_not_copied():
    X = np.ones((3, 1))
    assert fit_encoder([SIZE], np.arange(3)).transform(X) is X


def test_only_the_commonest_categories_get_a_column():
    values = np.append(np.arange(400.0) % 200, [150] * 50 + [199] * 40 + [7] * 10)
    [feature] = fit_encoder([Column("code", values, tuple(map(str, range(200))))], np.arange(500)).inputs
    assert feature.categories == ("7", "150", "199")
    assert feature.marked == (1, 2)


def test_columns_with_nothing_in_them_still_encode():
    encoder = fit_encoder([Column("a", np.full(2, NAN)), Column("b", np.full(2, NAN), ())], np.arange(2))
    assert record(Encoder, plain(encoder), "encoder").transform(np.full((1, 2), NAN)).tolist() == [[0, 0, 1]]


def test_raw_columns_are_read_as_the_training_rows_were():
    frame = pd.DataFrame({"town": [" york", "Paris", None, "N/A"], "other": 0, "size": ["$1,200.50", 3, "big", None]})
    reader = RowReader(ENCODER.inputs, Notation())
    rows = reader.read_table(frame, ENCODER.names)
    np.testing.assert_array_equal(rows.stored, [[1200.5, 1], [3, -1], [NAN, NAN], [NAN, NAN]])
    assert rows.problems.tolist() == ["", "", "'size' is not a number: 'big'", "no values"]
    with pytest.raises(InputError, match="needs the column 'town'"):
        reader.read_table({"size": [1]}, ENCODER.names)


def test_categories_that_are_numbers_or_truth_values_match_by_meaning():
    columns = [Column("code", np.arange(2.0), ("01", "2")), Column("member", np.arange(2.0), ("FALSE", "TRUE"))]
    reader = RowReader(fit_encoder(columns, np.array([0, 1, 0, 1])).inputs, Notation())
    stored = reader.read_table({"code": [2.0, 1.0, NAN], "member": [True, False, 1]}, ()).stored
    np.testing.assert_array_equal(stored, [[1, 1], [0, 0], [NAN, 1]])


def test_state_survives_json():
    assert record(Encoder, json.loads(json.dumps(plain(ENCODER))), "encoder") == ENCODER


@pytest.mark.parametrize(
    "change", [{"name": "size"}, {"name": 3}, {"fill": NAN}, {"fill": 2}, {"marked": [2, 3]}, {"categories": "abc"}]
)
def test_damaged_state_is_refused(change):
    state = plain(ENCODER)
    state["inputs"][1] |= change
    with pytest.raises(InputError):
        record(Encoder, state, "encoder")
