import pytest

from csviz.common.text import format_number, spreadsheet_safe, without_text_mark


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


@pytest.mark.parametrize("cell", ["=SUM(A1)", "+A1", "-1+2", "@x", " =1", "\t=1"])
def test_formulas_are_marked_as_text(cell):
    assert spreadsheet_safe(cell) == "'" + cell
    assert without_text_mark(spreadsheet_safe(cell)) == cell


@pytest.mark.parametrize("cell", ["-1", "+1", "-2.5e-3", "-1.234,50", "-5%", "-", "a=b", "'tis"])
def test_signed_numbers_and_ordinary_text_stay(cell):
    assert without_text_mark(cell) == spreadsheet_safe(cell) == cell
