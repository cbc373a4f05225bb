import pytest

from csviz.common.text import format_number, percent, spreadsheet_safe, with_minus_signs, without_text_mark


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (0.24, "0.24"),
        (100, "100"),
        (1234.5, "1,234"),
        (0.99996, "1"),
        (-1e-9, "-1e-9"),
        (2.5e10, "2.5e10"),
        (-0.0, "0"),
    ],
)
def test_numbers_read_plainly(value, text):
    assert format_number(value) == text


def test_a_share_is_never_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 0.004, 0.125001, 0.996, 1)] == ["0%", "<1%", "13%", ">99%", "100%"]
    assert [percent(share, 1) for share in (0.0004, 0.004, 0.9996)] == ["<0.1%", "0.4%", ">99.9%"]


def test_only_a_numbers_own_hyphen_becomes_a_minus():
    assert with_minus_signs("-1 to -2 (-3), '-4', 2020-01-02, x-1") == "−1 to −2 (−3), '−4', 2020-01-02, x-1"


@pytest.mark.parametrize("cell", ["=SUM(A1)", "+A1", "-1+2", "@x", " =1", "\t=1"])
def test_formulas_are_marked_as_text(cell):
    assert spreadsheet_safe(cell) == "'" + cell
    assert without_text_mark(spreadsheet_safe(cell)) == cell


@pytest.mark.parametrize("cell", ["-1", "+1", "-2.5e-3", "-1.234,50", "-5%", "-", "a=b", "'tis"])
def test_signed_numbers_and_ordinary_text_stay(cell):
    assert without_text_mark(cell) == spreadsheet_safe(cell) == cell
