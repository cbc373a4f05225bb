"""Assumptions in cost files and options: every way of giving them leads to the same costs, and they are saved."""

import json
from pathlib import Path

import numpy as np
import pytest

import csviz
from csviz.cli.entry import main
from csviz.common.errors import InputError
from csviz.data.dataset import Source
from csviz.readers.costs.files import costs_from_text, read_costs
from csviz.readers.costs.recognising import is_cost_file
from csviz.readers.costs.writing import costs_as_text, write_costs
from csviz.readers.loading import load_dataset

LOANS = str(Path(__file__).parents[2] / "sample_data" / "loans.csv")
TABLE = "predicted \\ actual,repaid,defaulted\nrepaid,-margin * amount,loss * amount\ndefaulted,0,0\nrefer,fee,fee\n"
LIST = "assumption,value,meaning\nmargin,8%,what a loan earns\nloss,40%..70%,\nfee,12.5,\n"


@pytest.fixture(scope="module")
def loans():
    return load_dataset(Source(LOANS))


@pytest.mark.parametrize(
    "text",
    [
        f"{TABLE}\n{LIST}",
        f"{LIST}{TABLE}",
        f"Our prices\n{LIST}\nThe table\n{TABLE}",
        f"{TABLE}Assumptions,Value\nmargin,0.08\nloss,0.4 to 0.7\nfee,€12.50\n# checked in May\n",
        f"{TABLE}\n{LIST}".replace(",", ";").replace("12.5", "12,5"),
        f"{TABLE}\n{LIST}".replace(",", "\t"),
        f"{TABLE}value,meaning,assumption\n8%,earned,margin\n40..70%,,loss\n12.5,,fee\n",
    ],
)
def test_a_file_lists_its_assumptions(loans, text):
    sheet, _ = costs_from_text(text, loans)
    costs = sheet.evaluate({"amount": 1000.0})
    repaid = sheet.classes.index("repaid")
    np.testing.assert_allclose(costs[sheet.actions.index("repaid"), [repaid, 1 - repaid]], [-80, 550])
    np.testing.assert_allclose(costs[sheet.actions.index("refer")], 12.5)
    assert sheet.assumption("loss").ends == (0.4, 0.7)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_assumptions_are_saved_with_the_costs(loans, tmp_path, suffix):
    sheet, _ = costs_from_text(TABLE + LIST, loans)
    path = tmp_path / f"costs{suffix}"
    write_costs(sheet, path)
    read, notes = read_costs(path, loans)
    assert read == sheet
    assert read.assumption("margin").meaning == "what a loan earns"
    assert not notes
    assert is_cost_file(path, loans)
    assert costs_from_text(costs_as_text(sheet), loans)[0] == sheet


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TABLE, "give --assume margin=VALUE"),
        (LIST, "has no table of costs"),
        (TABLE + LIST + "fee,3,\n", "line 9: The assumption 'fee' is listed twice"),
        (TABLE + LIST.replace("12.5", "low"), "line 8: The assumption 'fee' must be a number"),
        (TABLE + LIST.replace("12.5", "12,5"), "split at a comma"),
        (TABLE + LIST + "Amount,3,\n", "has a column called 'Amount'"),
    ],
)
def test_a_faulty_list_is_refused(loans, text, message):
    with pytest.raises(InputError, match=message):
        costs_from_text(text, loans)


def test_assume_gives_the_result_of_the_numbers_themselves(capsys, tmp_path):
    (tmp_path / "named.csv").write_text(TABLE + "assumption,value\nmargin,8%\nfee,300\n")
    model_path = str(tmp_path / "loans.csvizmodel")
    words = ["train", LOANS, "--model", "logistic", "--costs", str(tmp_path / "named.csv"), "--out", model_path]
    assert main([*words, "--assume", "margin=0.06", "--assume", "loss=50%", "--json"]) == 0
    named = json.loads(capsys.readouterr().out)

    numbers = TABLE.replace("margin", "0.06").replace("loss", "0.5").replace("fee", "300")
    plain = csviz.run_experiment(LOANS, model="logistic", cost_lines=numbers.splitlines()).summary
    assert named["test"] == plain["test"]
    values = {"margin": 0.06, "fee": 300, "loss": 0.5}
    assert named["assumptions"] == [{"name": name, "value": value} for name, value in values.items()]
    assert {saved.name: saved.value for saved in csviz.load_model(model_path).costs.assumptions} == values


def test_the_printed_costs_are_a_cost_file(capsys, loans, tmp_path):
    (tmp_path / "costs.csv").write_text(TABLE + LIST)
    words = ["train", LOANS, "--model", "logistic", "--costs", str(tmp_path / "costs.csv"), "--assume", "loss=50%"]
    assert main([*words, "--table", "costs", "--format", "csv"]) == 0
    expected, _ = costs_from_text(TABLE + LIST.replace("40%..70%", "50%"), loans)
    assert costs_from_text(capsys.readouterr().out, loans)[0] == expected


@pytest.mark.parametrize(
    ("assume", "message"),
    [
        ({"marign": 0.1}, "no assumption called 'marign'. They use 'margin'"),
        ({"margin": 6}, "If you mean 6%, add the % sign"),
        ({"loss": (0.7, 0.4)}, "starts with its lower end"),
        ({"amount": 5}, "has a column called 'amount'"),
        ("margin", "expected NAME=VALUE"),
    ],
)
def test_a_faulty_option_is_refused(assume, message):
    with pytest.raises(InputError, match=message):
        csviz.run_experiment(LOANS, cost_lines=(TABLE + LIST).splitlines(), assume=assume)
