import numpy as np
import pytest

from csviz.analysis.listing import Listing
from csviz.data.dataset import Column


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
