"""Tables of gains, costs that look like them, and what is said when there is nothing to learn."""

import json
from dataclasses import replace

import pytest

from csviz import CostMatrix, CostSensitiveGMM, run_experiment
from csviz.costs.sheet import Cell, CostSheet
from csviz.readers.costs.files import OrientationNeeded, costs_from_text, read_costs
from csviz.readers.costs.writing import costs_as_text
from tests.cli.calling import csviz, succeeds
from tests.readers.tables import joined, said, saved, workbook
from tests.readers.test_cost_files import DATA

BODY = ",bad,good\nbad,2,-7\ngood,0,9\n"
AS_COSTS = replace(CostSheet.of([[-2, 0], [7, -9]], ["bad", "good"]), gains=True)
PAIRS = "bad,bad,2\nbad,good,-7\ngood,bad,0\ngood,good,9\n"
ROWS = joined(["x,class", *(f"{row / 4},{'bad' if row < 20 else 'good'}" for row in range(40))])


@pytest.mark.parametrize(
    "text",
    [
        *(f"actual \\ predicted ({word}){BODY}" for word in ("profit", "Gains", "net benefit", "utility")),
        f"actual (profit){BODY}",
        f"gain: rows are actual{BODY}",
        f"Profit for each loan\nactual{BODY}",
        *(f"actual,predicted,{word}\n{PAIRS}" for word in ("profit", "Gain (EUR)", "net_benefit", "utility")),
    ],
)
def test_a_table_that_says_gains_is_read_so(text):
    costs, notes = costs_from_text(text, DATA)
    assert costs == AS_COSTS
    assert said(notes, "read as gains")
    saved_text = costs_as_text(costs)
    assert saved_text.splitlines() == ["predicted \\ actual (profit)\tbad\tgood", "bad\t2\t0", "good\t-7\t9"]
    assert costs_from_text(saved_text, DATA)[0] == costs


def test_a_sheet_called_profit_and_gains_that_draw_on_a_column(tmp_path):
    rows = [["actual", "bad", "good"], ["bad", 0, "-amount"], ["good", 0, "0.1 * amount"]]
    costs, _ = read_costs(workbook(tmp_path / "b.xlsx", Profit=rows), DATA)
    assert costs.cells[1] == (Cell(1, "amount"), Cell(-0.1, "amount"))


@pytest.mark.parametrize(
    "top",
    ["actual \\ predicted (lost profit)", "Cost and benefit\nactual", "Utility customers\nactual", "actual [gain]"],
)
def test_gains_in_passing_do_not_change_sound_costs(top):
    costs, notes = costs_from_text(f"{top},bad,good\nbad,0,5\ngood,1,0\n", DATA)
    assert costs.factors.tolist() == [[0, 1], [5, 0]]
    assert not said(notes, "gains")


def test_the_question_of_orientation_reads_gains_as_gains():
    with pytest.raises(OrientationNeeded, match="good when it is really bad loses 7"):
        costs_from_text(f"profit{BODY}", DATA)


def test_right_answers_that_cost_more_get_a_note_and_a_flag(tmp_path):
    words = "train", saved(tmp_path, ROWS), "--costs", saved(tmp_path, f"actual{BODY}", "costs.csv"), "--json"
    assert "'bad' and 'good', the right answer costs more" in (err := succeeds(*words).err)
    assert "--flip-costs" in err
    flipped = succeeds(*words, "--flip-costs")
    assert json.loads(flipped.out)["costs"] == AS_COSTS.factors.tolist()
    assert "right answer" not in flipped.err


@pytest.mark.parametrize("command", ["train --model gmm", "compare --models gmm --folds 2", "plot --view costs --out"])
def test_every_command_warns_of_gains_once(tmp_path, command):
    name, *words = command.split()
    out = [tmp_path / "a.svg"] if name == "plot" else []
    answer = succeeds(name, saved(tmp_path, ROWS), *words, *out, "--costs", saved(tmp_path, f"actual{BODY}", "c.csv"))
    assert answer.err.count("the right answer costs more") == 1


def test_a_fault_in_a_cost_line_names_the_flag(tmp_path):
    lines = [f"--cost-line={line}" for line in ("actual,bad,good", "bad,0,lots", "good,1,0")]
    assert "--cost-line, line 2, column 'good'" in csviz("train", saved(tmp_path, ROWS), *lines).err


def test_a_flip_is_not_offered_where_it_would_not_help(tmp_path):
    notes = run_experiment(saved(tmp_path, ROWS), cost_lines=["actual,bad,good", "bad,3,1", "good,1,0"]).notes
    assert said(notes, "For 'bad', the right answer costs more")
    assert not said(notes, "flip")


def test_an_estimator_warns_of_gains():
    model = CostSensitiveGMM(CostMatrix([[2, -7], [0, 9]], rows="actual"), n_components=1, training="likelihood")
    with pytest.warns(UserWarning, match="If these are gains"):
        model.fit([[0], [1], [2], [3]], [0, 0, 1, 1])


@pytest.mark.parametrize("command", [["train"], ["compare", "--models", "gmm"]])
def test_one_class_is_refused_by_name(tmp_path, command):
    answer = csviz(*command, saved(tmp_path, ROWS.replace("bad", "good")))
    assert (answer.status, "'class' has only one class, 'good'" in answer.err) == (2, True)


def test_constant_columns_are_named_as_the_cause(tmp_path):
    notes = run_experiment(saved(tmp_path, "x,town,class\n" + "1,York,a\n,York,b\n" * 10)).notes
    assert said(notes, "'x' and 'town'", "same in every row")


def test_nothing_is_said_twice(tmp_path):
    lines = [word for line in ("actual,bad,good", "bad,1,1", "good,1,1") for word in ("--cost-line", line)]
    assert succeeds("train", saved(tmp_path, ROWS), *lines, "--folds", 2).err.count("Every decision costs") == 1
