"""Named assumptions in cost formulas: parsing them, putting in their values, and the errors."""

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.common.records import plain, record
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.readers.costs.cells import UnknownName, parse_assumption, parse_cell

COLUMNS = ("amount", "loan term")


def sheet_of(text: str, **values: str) -> CostSheet:
    """Return zero-one costs for two classes, with this formula for one mistake."""
    assumptions = [parse_assumption(name, value) for name, value in values.items()]
    cell = parse_cell(text, COLUMNS, assumed=list(values))
    return CostSheet.zero_one(["good", "bad"]).with_cell(0, 1, cell, assumptions)


@pytest.mark.parametrize(
    "text",
    [
        "a",
        "-a",
        "a * amount",
        "a + b * 0.5 * amount",
        "2 * (a - b) / 4",
        "amount / a - b",
        "a / amount * b",
        "-(a * amount - b) * (1 - a)",
        "min(b * 100, a * amount) + max(a, b)",
        "a * amount * b * amount",
    ],
)
def test_formulas_agree_with_python(text):
    amount = np.random.default_rng(0).uniform(1, 9000, 50)
    sheet = sheet_of(text, a="8%", b="12")
    for a in (0.08, 1.0, -3.0):
        costs = sheet.assuming({"a": a}).evaluate({"amount": amount})
        expected = eval(text, {"a": a, "b": 12, "amount": amount, "min": np.minimum, "max": np.maximum})
        np.testing.assert_allclose(costs[..., 0, 1], expected)
    cell = sheet.cells[0][1]
    assert parse_cell(str(cell), COLUMNS, assumed=["a", "b"]) == cell
    assert record(CostSheet, plain(sheet), "costs") == sheet
    assert sheet.columns == (("amount",) if "amount" in text else ())


def test_a_value_put_in_gives_the_cell_that_the_number_would():
    assert sheet_of("margin * amount", margin="8%").substituted == sheet_of("0.08 * amount")
    assert sheet_of("fee", fee="12").substituted == sheet_of("12")


@pytest.mark.parametrize(
    ("text", "value", "ends"),
    [
        ("0.08", 0.08, None),
        ("7.3%", 0.073, None),
        ("-2", -2, None),
        ("0.4..0.7", 0.55, (0.4, 0.7)),
        ("40%..70%", 0.55, (0.4, 0.7)),
        ("40 to 70%", 0.55, (0.4, 0.7)),
        ("3..3", 3, None),
    ],
)
def test_values_and_ranges_read_back_exactly(text, value, ends):
    assumption = parse_assumption("loss", text)
    assert assumption.value == pytest.approx(value)
    assert assumption.ends == ends
    assert parse_assumption("loss", assumption.exact) == assumption


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("loss", "", "must be a number or a range"),
        ("loss", "much", "must be a number or a range"),
        ("loss", "1..2..3", "must be a number or a range"),
        ("loss", "70%..40%", "starts with its lower end"),
        ("loss", "inf", "must be finite"),
        ("review fee", "1", "cannot name an assumption"),
        ("min", "1", "cannot name an assumption"),
    ],
)
def test_bad_assumptions_are_refused(name, text, message):
    with pytest.raises(InputError, match=message):
        parse_assumption(name, text)


def test_an_assumption_lasts_only_while_a_cell_uses_it():
    sheet = sheet_of("fee", fee="12", spare="1")
    assert sheet.assumption_names == ("fee",)
    assert sheet.with_cell(0, 1, Cell(3)).assumptions == ()
    with pytest.raises(InputError, match=r"no assumption called 'spare'\. They use 'fee'"):
        sheet.assuming({"spare": 2})


@pytest.mark.parametrize("term", ["0", "0..5"])
def test_dividing_by_an_assumption_of_zero_is_refused(term):
    with pytest.raises(InputError, match="no value when term is 0"):
        sheet_of("amount / term", term=term)


def test_a_misspelt_name_is_corrected():
    with pytest.raises(UnknownName, match="Did you mean 'amount'") as caught:
        parse_cell("2 * amuont + 1", COLUMNS)
    assert caught.value.corrected_text == "2 * amount + 1"
    with pytest.raises(UnknownName) as caught:
        parse_cell("margin * amount", COLUMNS)
    assert caught.value.name == "margin"
    assert caught.value.suggestion is None
