import numpy as np
import pandas as pd
import pytest

from csviz.data.dataset import Column
from csviz.explain.row_listing import Listing
from csviz.scoring.listed_rows import write_listing


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([2.345678, -1.5, 0.0123456, 0], ["2.3457", "-1.5000", "0.0123", "0.0000"]),
        ([12345.67, 54321.5, 3], ["12345.67", "54321.50", "3.00"]),
        ([7, 120, np.nan], ["7", "120", ""]),
        ([5.5, 6.5, 0.002], ["5.5", "6.5", "0.002"]),
    ],
)
def test_a_column_shares_its_decimals_unless_that_would_show_a_number_as_zero(values, texts):
    listing = Listing(np.arange(len(values)), (Column("x", np.array(values, dtype=float)),))
    assert [listing.text(line, 0) for line in range(len(values))] == texts


@pytest.mark.parametrize(
    ("suffix", "read"), [("csv", pd.read_csv), ("xlsx", pd.read_excel), ("parquet", pd.read_parquet)]
)
def test_listed_rows_are_written_in_every_format(tmp_path, suffix, read):
    columns = (Column("amount", np.array([1.5, 2.25, 3])), Column("town", np.array([0.0, 1, 0]), ("Hull", "York")))
    write_listing(Listing(np.array([1, 0]), columns), tmp_path / f"rows.{suffix}")
    assert read(tmp_path / f"rows.{suffix}").to_dict("list") == {"amount": [2.25, 1.5], "town": ["York", "Hull"]}
