import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import load_workbook

from csviz.common.errors import InputError
from csviz.costs.sheet import Cell, CostSheet
from csviz.readers.costs.cells import parse_cell
from csviz.readers.costs.files import OrientationNeeded, costs_from_text, read_costs
from csviz.readers.costs.writing import costs_as_text, write_costs
from csviz.readers.loading import dataset_from_text, read_data
from tests.readers.tables import said, saved, workbook

DATA = dataset_from_text("x,amount,town,label\n1,10,York,good\n2,20,York,bad\n")
# Calling a bad loan good costs 5, and a good loan bad 1.5.
COSTS = CostSheet.of([[0, 1.5], [5, 0]], ["bad", "good"])

SAME_COSTS = {
    "actual rows": "actual,good,bad\ngood,0,1.5\nbad,5,0\n",
    "predicted rows": "predicted,good,bad\ngood,0,5\nbad,1.5,0\n",
    "both sides named": "Actual \\ Predicted,good,bad\ngood,0,1.5\nbad,5,0\n",
    "other words": "decision/truth,good,bad\ngood,0,5\nbad,1.5,0\n",
    "arrows": "predicted → actual ↓,good,bad\ngood,0,1.5\nbad,5,0\n",
    "one arrow": "actual \\ predicted →,good,bad\ngood,0,1.5\nbad,5,0\n",
    "the second side placed": "actual \\ predicted (columns),good,bad\ngood,0,1.5\nbad,5,0\n",
    "across and down": "Actual (across) / Predicted (down),good,bad\ngood,0,5\nbad,1.5,0\n",
    "places first": "cols=actual rows=predicted,good,bad\ngood,0,5\nbad,1.5,0\n",
    "a sentence above": ",Cost of each decision (columns are actual),\n,good,bad\ngood,0,5\nbad,1.5,0\n",
    "as pandas prints it": "actual     good  bad\npredicted\ngood  0  5\nbad  1.5  0\n",
    "as pandas lays it out": "Actual,good,bad\nPredicted,,\ngood,0,5\nbad,1.5,0\n",
    "the columns named": "columns are actual,good,bad\ngood,0,5\nbad,1.5,0\n",
    "another order each way": "actual,bad,good\ngood,1.5,0\nbad,0,5\n",
    "case and spaces": "ACTUAL , Good , BAD\n good ,0, 1.5\nBad,5,0\n",
    "decimal commas and money": "sep=;\nactual;good;bad\ngood;0 €;1,50 €\nbad;5,00 €;0 €\n",
    "spaces": "actual \\ predicted  good  bad\ngood  0  1.5\nbad   5  0\n",
    "title, gaps and a footer": "Loan costs,,,\n\n,actual,good,bad,\n,good,0,1.5,\n,,,\n,bad,5,0,\n,Agreed in May,,,\n",
    "totals and remarks": "actual,good,bad,Total,Notes\ngood,0,1.5,1.5,agreed\nbad,5,0,5,\nTotal,5,1.5,6.5,\n",
    "names last": "bad,good,actual\n1.5,0,good\n0,5,bad\n",
    "names last, under both sides": "bad,good,actual \\ predicted\n1.5,0,good\n0,5,bad\n",
    "empty diagonal": "actual,good,bad\ngood,,1.5\nbad,5,-\n",
    "a label above": ",Predicted,\n,good,bad\ngood,0,1.5\nbad,5,0\n",
    "a label above and beside": ",,Predicted,\n,,good,bad\nActual,good,0,1.5\n,bad,5,0\n",
    "sides in the names": ",Predicted good,Predicted bad\nActual good,0,1.5\nActual bad,5,0\n",
    "a row a pair": "actual,predicted,cost\ngood,bad,1.5\nbad,good,5\nbad,bad,0\n",
    "pairs spelt unevenly": "actual,predicted,cost\n,,$\nGOOD,bad,1.5\nbad,good.,5\ngood,good,0\n",
    "Markdown": "| actual | good | bad |\n|---|---|---|\n| good | 0 | 1.5 |\n| bad | 5 | 0 |\n",
    "UTF-16": "actual\tgood\tbad\r\ngood\t0\t1.5\r\nbad\t5\t0\r\n".encode("utf-16"),
}


@pytest.mark.parametrize("form", SAME_COSTS)
def test_reads_as_the_clean_costs(tmp_path, form):
    assert read_costs(saved(tmp_path, SAME_COSTS[form]), DATA)[0] == COSTS


@pytest.mark.parametrize(
    "text",
    [
        ",bad,good\nbad,0,5\ngood,1.5,0\n",
        "bad,good\nbad,0,5\ngood,1.5,0\n",
        "bad,good\n0,5\n1.5,0\n",
        "actual vs predicted,bad,good\nbad,0,5\ngood,1.5,0\n",
        "real cost,bad,good\nbad,0,5\ngood,1.5,0\n",
        "classified as,bad,good\nbad,0,5\ngood,1.5,0\n",
        "actual (rows) predicted (rows),bad,good\nbad,0,5\ngood,1.5,0\n",
        ",Actual costs for 2024,\n,bad,good\nbad,0,5\ngood,1.5,0\n",
        ",Actual,\nactual,bad,good\nbad,0,5\ngood,1.5,0\n",
        ",actual bad,actual good\nactual bad,0,5\nactual good,1.5,0\n",
        "0\t5\n1,5\t0\n",
        "[[0, 5], [1.5, 0]]",
    ],
)
def test_a_table_that_does_not_say_its_orientation_asks(text):
    with pytest.raises(OrientationNeeded, match="--cost-rows") as asked:
        costs_from_text(text, DATA)
    assert asked.value.if_actual == "Predicting good when it is really bad costs 5."
    assert asked.value.if_predicted == "Predicting bad when it is really good costs 5."
    assert costs_from_text(text, DATA, "actual")[0] == COSTS
    assert costs_from_text(text, DATA, "predicted")[0] == COSTS.transposed()


def test_a_name_on_one_side_does_not_settle_the_orientation():
    text = ",bad,good\nbad,0,1.5\ngood,5,0\nrefer,9,9\n"
    with pytest.raises(OrientationNeeded) as asked:
        costs_from_text(text, DATA)
    assert asked.value.if_predicted == "Predicting good when it is really bad costs 5."
    assert costs_from_text(text, DATA, "predicted")[0] == COSTS.with_action("refer", 9)
    with pytest.raises(OrientationNeeded):
        costs_from_text(",bad,good\nbad,0,1\ngood,1,0\nugly,2,3\n", DATA)


def test_symmetric_costs_need_no_orientation():
    assert costs_from_text("0 1\n1 0", DATA)[0] == CostSheet.zero_one(DATA.classes)


@pytest.mark.parametrize("text", ["actual,1.0,0.0\n1,0,5\n0,1,0\n", "Costs\nactual,0,1\n0,0,1\n+1,5,0\n"])
def test_numbers_as_class_names(text):
    data = dataset_from_text("x,label\n0.5,0\n1.5,1\n")
    assert costs_from_text(text, data)[0] == CostSheet.of([[0, 5], [1, 0]], ["0", "1"])


def test_extra_actions_extra_classes_and_columns():
    text = "actual,refer,good,ugly,bad\ngood,2,0,1,1\nugly,2,3,0,1\nbad,2,0.5 * amount,1,0\n"
    costs, notes = costs_from_text(text, DATA)
    assert (costs.classes, costs.extra_actions) == (("bad", "good", "ugly"), ("refer",))
    assert costs.cells[1] == (Cell(0.5, "amount"), Cell(0), Cell(3))
    assert said(notes, "'ugly'", "no rows")


@pytest.mark.parametrize(
    ("text", "rows", "message"),
    [
        ("actual,good,poor\ngood,0,1\npoor,5,0\n", None, "no costs for the label 'bad'"),
        ("actual,yes,no\nyes,0,1\nno,5,0\n", None, "no costs for the label 'bad' and 'good'"),
        ("actual,good,bad\ngood,0,1\nbad,5,0\nrefer,1,1\n", None, "predicting 'refer'"),
        ("actual,good,bad\ngood,0,lots\nbad,5,0\n", None, "line 2, column 'bad': 'lots' is not a cost"),
        ("actual,good,bad\ngood,0,\nbad,5,0\n", None, "line 2, column 'bad': An empty cell"),
        ("actual,good,bad\ngood,0,town\nbad,5,0\n", None, "'town' is not a cost"),
        ("actual,good,bad\ngood,0,1\nbad,5\n", None, "line 3 should be"),
        ("actual,good,bad\ngood,0,1\nbad,5,0\nbad,6,0\n", None, "'bad' more than once"),
        ("actual,good,bad\ngood,0,1\nbad,5,0\n", "predicted", "says that its rows are actual"),
        ("actual,predicted,cost\nbad,bad,0\nbad,good,5\ngood,bad,lots\n", None, "line 4: 'lots' is not a cost"),
        ("actual,predicted,cost\nbad,good,5\ngood,bad,1\nbad,good,6\n", None, "line 4 repeats .* line 2"),
        ("actual,predicted\nbad,good\ngood,bad\nbad,bad\n", None, "no column of costs"),
        ("0 1 1\n1 0 1\n1 1 0\n", None, "has 2 classes"),
        ("% Rows Columns\n2 2\n0 5\n1 0\n", None, "ARFF"),
        ("", None, "empty"),
    ],
)
def test_refusals(text, rows, message):
    with pytest.raises(InputError, match=message):
        costs_from_text(text, DATA, rows)


@pytest.mark.parametrize("text", ["% Rows\tColumns\n2\t2\n% Matrix elements\n0.0\t1.5\t\n5.0\t0.0\t\n", "[0 1.5; 5 0]"])
def test_weka_costs_follow_the_declared_order(tmp_path, text):
    data = dataset_from_text("@relation r\n@attribute x real\n@attribute c {good,bad}\n@data\n1,bad\n2,good\n")
    assert read_costs(saved(tmp_path, text, "loans.cost"), data)[0] == COSTS


def test_wekas_own_cost_file(public_data):
    data = read_data(public_data / "wild" / "credit-g.arff")
    costs, _ = read_costs(public_data / "wild" / "ClassifierTest.cost", data)
    assert costs.factors[costs.actions.index("good")] @ data.class_counts == 300


def test_the_sheet_of_costs_is_found_beside_the_data(tmp_path):
    rows = [["actual", "good", "bad"], ["good", 0, 1.5], ["bad", 5, 0]]
    assert read_costs(workbook(tmp_path / "b.xlsx", Data=[[1, 2, 3]] * 50, Costs=rows), DATA)[0] == COSTS


def test_costs_kept_as_text_in_a_sheet_share_a_decimal_mark(tmp_path):
    rows = [["predicted", "bad", "good"], ["bad", 0, "1,5"], ["good", "5.000", 0]]
    assert read_costs(workbook(tmp_path / "b.xlsx", Costs=rows), DATA)[0].factors.tolist() == [[0, 1.5], [5000, 0]]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_written_costs_read_back_with_their_names_as_text(tmp_path, suffix):
    data = dataset_from_text('amount,label\n1,=SUM(A1)\n2,-1\n3,"a,\t""b"""\n4,007\n')
    costs = CostSheet.zero_one(data.classes).with_action("@home", 1e-9).with_cell(0, 1, Cell(-0.1, "amount"))
    costs = CostSheet(costs.classes, costs.cells, costs.actions, "EUR")
    path = tmp_path / f"costs{suffix}"
    write_costs(costs, path)
    assert read_costs(path, data) == (costs, [])
    if suffix == ".xlsx":
        assert {cell.data_type for row in load_workbook(path).active for cell in row} == {"s", "n"}
    else:
        assert path.read_text("utf-8").count("'=SUM") == 2


@given(st.lists(st.floats(-1e100, 1e100), min_size=6, max_size=6), st.sampled_from(",;\t"))
def test_any_costs_survive_copying_and_pasting(values, separator):
    costs = CostSheet.of([values[:2], values[2:4], values[4:]], DATA.classes, ["refer"])
    assert costs_from_text(costs_as_text(costs, separator), DATA)[0] == costs


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        *[("0,5", Cell(0.5)), ("$1,200", Cell(1200)), ("−2", Cell(-2)), ("1/4", Cell(0.25)), (" 1e-9 ", Cell(1e-9))],
        *[("Amount", Cell(1, "amount")), ("amount × 2", Cell(2, "amount")), ("-amount", Cell(-1, "amount"))],
        *[("10% of amount", Cell(0.1, "amount")), ("amount / 4", Cell(0.25, "amount"))],
    ],
)
def test_cells_as_people_type_them(text, cell):
    assert parse_cell(text, ["amount"]) == cell


@pytest.mark.parametrize("text", ["", "nan", "inf", "1e999", "1/0", "2 * other", "1 2", "1_0"])
def test_cells_that_are_not_costs(text):
    with pytest.raises(InputError):
        parse_cell(text, ["amount"])


@given(st.floats(-1e100, 1e100) | st.just(1.0), st.sampled_from([None, "amount", "2", "inf", "a * 2", "-x", "€ x y"]))
def test_a_cell_reads_back_from_its_text(factor, column):
    assert parse_cell(str(Cell(factor, column)), ["amount", "2", "inf", "a * 2", "a", "-x", "€ x y"]) == Cell(
        factor, column
    )


def test_a_bad_cost_is_refused_where_no_column_holds_numbers():
    with pytest.raises(InputError, match=r"'oops' is not a cost: .* Type a number\.$"):
        parse_cell("oops", [])
