import json
import runpy
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import csviz
from csviz.common.errors import InputError
from csviz.common.records import plain, record
from csviz.costs.cell import Cell
from csviz.costs.sheet import CostSheet
from csviz.export.python.module import export_python
from csviz.readers.costs.cells import parse_cell
from csviz.readers.costs.files import costs_from_text, read_costs
from csviz.readers.costs.writing import write_costs
from csviz.readers.loading import dataset_from_text
from csviz.scoring.score_file import score_file

ROW = {"a": 7.0, "b": -3.0, "loan amount": 200.0, "loan": 11.0, "fee (€)": 4.0, "2024": 9.0, "min": 6.0, "x]'\"": 2.0}


def value(text, decimal="."):
    cell = parse_cell(text, list(ROW), decimal)
    return float(CostSheet(("only",), ((cell,),)).evaluate(ROW)[0, 0])


def random_formula(random, depth):
    if depth == 0 or random.random() < 0.15:
        return str(random.choice(["a", "b", "2", "0.3", "1e2", "13"]))
    forms = [
        "{} + {}",
        "{} - {}",
        "{} * {}",
        "{} / {}",
        "({} - {})",
        "({} * {})",
        "-{}",
        "min({}, {})",
        "max({}, {}, {})",
    ]
    return random.choice(forms).format(*(random_formula(random, depth - 1) for _ in range(3)))


def test_a_formula_means_what_python_means_and_survives_its_text_and_its_record():
    random = np.random.default_rng(0)
    for number in range(400):
        text = random_formula(random, 1 + number % 4)
        with suppress(ZeroDivisionError):
            check_formula(text, eval(text, {"a": 7.0, "b": -3.0}))


def check_formula(text, expected):
    assert value(text) == pytest.approx(expected, abs=1e-9)
    cell = parse_cell(text, list(ROW))
    for one in (cell, -cell, cell.with_factor(2.5), cell.between(-1, 4)):
        assert record(Cell, json.loads(json.dumps(plain(one))), "cell") == one
        assert parse_cell(str(one), list(ROW)) == one
    assert value(str(-cell)) == pytest.approx(-expected, abs=1e-9)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("Loan Amount / 2 - loan", 89), ("fee (€) + 1", 5), ("[2024] - 2024", -2015), ("min(min, 9) + min", 12)],
        *[('"loan amount" − `loan`', 189), ("[x]]'\"] * a + 1", 15), ("=10% of (a + 3)", 1), ("$1,200 - a", 1193)],
        *[("0,5 * a - 1,5", 2), ("min(0,5 * a; 100)", 3.5), ("max(b-25,0)", 0), ("MAX(1,2,3)", 3), ("2 x a ÷ 4", 3.5)],
        *[("(5)", -5), ("loan\xa0amount - 1", 199), ("5 - 50", -45), ("max((0,5), b)", 0.5)],
    ],
)
def test_formulas_as_people_type_them(text, expected):
    assert value(text) == pytest.approx(expected)
    cell = parse_cell(text, list(ROW))
    assert parse_cell(str(cell), list(ROW)) == cell


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *[(text, Cell(27.5, ends=(5, 50))) for text in ("5..50", "5 .. 50", "5…50", "5 to 50", "$5..$50")],
        *[(text, Cell(0.5, "a", ends=(0.25, 0.75))) for text in ("0,25..0,75 * a", "a * (25%..75%)", "(.25..0.75)*a")],
        *[("-5..-1", Cell(-3, ends=(-5, -1))), ("-(1..5)", Cell(-3, ends=(-5, -1))), ("4..4", Cell(4))],
    ],
)
def test_ranges_as_people_type_them(text, cell):
    assert parse_cell(text, list(ROW)) == cell


@pytest.mark.parametrize(
    ("text", "words"),
    [
        *[("a + * 2", "character 5"), ("2 * (a + 1", "character 5, this bracket"), ("a + 1)", "character 6")],
        *[("a -", "at its end"), ("2 * amuont - 1", "character 5, no column .* 'amuont'"), ("a ** 2", "character 3")],
        *[("__import__('os')", "no function"), ("a.real", "character 2"), ("a / (2 - 2)", "divides by zero")],
        *[("min(a)", "two or more"), ("min(0,6 * a, 100)", "character 6, this comma"), ("min(a,1,000)", "comma")],
        *[("50..5", "lower end"), ("5..a", "two numbers"), ("1..2 + a", "whole cost"), ("5-50", r"5\.\.50")],
        *[("1..2 * 3..4", "whole cost"), ("5...50", "character 2"), ("a + 1e200", "too large"), ("2 a", "character 3")],
        *[("(" * 21 + "a" + ")" * 21, "at most 20 deep"), ("a+" * 500 + "a", "at most 1,000 characters")],
    ],
)
def test_a_mistake_is_placed(text, words):
    with pytest.raises(InputError, match=words):
        parse_cell(text, list(ROW))


def test_the_longest_and_deepest_formulas_are_read():
    assert [value("a+" * 499 + "a"), value("-" * 998 + "a"), value("(" * 20 + "a" + ")" * 20)] == [3500, 7, 7]


@pytest.mark.parametrize("steps", [[], [1.0], [["a"], "+"], [["a"], ["a"]], [["a"], 1.0, "exec"], [["a", "b"]]])
def test_a_stored_formula_is_checked(steps):
    with pytest.raises(InputError):
        record(Cell, {"factor": 1.0, "formula": {"steps": steps}}, "cell")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_cost_files_keep_formulas_and_ranges(tmp_path, suffix):
    data = dataset_from_text("loan amount,z,label\n1,1,bad\n2,2,good\n3,4,bad\n")
    typed = "predicted,bad,good\nbad,-(z - 9),min(loan amount, 1.125) - 2\ngood,-5..50,(1..2) * z\n"
    costs = costs_from_text(typed, data)[0]
    assert [str(cell) for cell in costs.cells[0]] == ["-(z - 9)", "min([loan amount], 1.125) - 2"]
    write_costs(costs, tmp_path / f"costs{suffix}")
    assert read_costs(tmp_path / f"costs{suffix}", data) == (costs, [])


@pytest.fixture
def loans(tmp_path):
    random = np.random.default_rng(0)
    bad = random.random(300) < 0.3
    columns = {"x": random.normal(size=300) + bad, "loan amount": random.integers(50, 900, 300), "n": 1 + bad * 0}
    frame = pd.DataFrame(columns | {"label": np.where(bad, "bad", "good")})

    def train(frame=frame):
        frame.to_csv(tmp_path / "loans.csv", index=False)
        lines = ["predicted,bad,good", "bad,0,60", "good,max(0; 0.6 * loan amount - 200) / n,0"]
        options = {"label": "label", "cost_lines": lines, "model": "logistic", "test_fraction": 0}
        return csviz.run_experiment(tmp_path / "loans.csv", **options)

    return frame, train


def test_a_formula_prices_and_decides_each_row_wherever_the_model_goes(loans, tmp_path):
    frame, train = loans
    run, loss = train(), np.maximum(0, 0.6 * frame["loan amount"] - 200)
    chance = run.model.predict_proba(frame)[:, 0]
    expected = np.where(chance * loss >= (1 - chance) * 60, "bad", "good")
    paid = np.where(expected == frame.label, 0, np.where(expected == "bad", 60, loss))
    assert run.summary["costs"][1][0] == pytest.approx(loss.mean())
    assert run.summary["train"]["mean_cost"] == pytest.approx(paid.mean())
    csviz.save_model(run.model, tmp_path / "model")
    loaded = csviz.load_model(tmp_path / "model")
    export_python(loaded, tmp_path / "exported.py")
    score_file(loaded, tmp_path / "loans.csv", tmp_path / "scored.csv")
    exported = runpy.run_path(str(tmp_path / "exported.py"))["predict"]
    for decided in (loaded.predict(frame), exported(frame), pd.read_csv(tmp_path / "scored.csv").decision):
        assert list(decided) == list(expected)


@pytest.mark.parametrize(
    ("cell", "words", "problem"), [(0, "divides by zero", "divides by zero"), (np.nan, "is missing", "no value in 'n'")]
)
def test_a_row_without_a_value_is_refused_in_training_and_undecided_later(loans, tmp_path, cell, words, problem):
    frame, train = loans
    model, broken = train().model, frame.assign(n=frame.n.where(frame.index != 41, cell))
    export_python(model, tmp_path / "exported.py")
    exported = runpy.run_path(str(tmp_path / "exported.py"))["predict"]
    with pytest.raises(ValueError, match=f"row 42.*{words}"):
        train(broken)
    for predict in (model.predict, exported):
        assert [row for row, decision in enumerate(predict(broken)) if decision is None] == [41]
    score_file(model, tmp_path / "loans.csv", tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    assert scored.index[scored["decision"].isna()].tolist() == [41] and problem in scored["problem"][41]
