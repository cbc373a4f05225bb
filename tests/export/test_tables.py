import csv
import io
import re
from dataclasses import replace

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.data.splits import Split
from csviz.experiment.run import run
from csviz.export.table_formats import format_rows
from csviz.export.tables import save_table, table_text
from csviz.readers.costs.files import read_costs
from tests.storage.samples import HOSTILE, rich_experiment


@pytest.fixture(scope="module")
def result():
    return run(rich_experiment("gmm-baseline"))


def cells(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("part", ["train", "test"])
def test_confusion_is_labelled_and_the_right_way_round(result, part):
    header, *rows = cells(table_text(result, "confusion", "csv", part))
    outcome = result.outcome(part)
    assert header == ["predicted \\ actual", "stay", "leave", "lapse"]
    assert [row[0] for row in rows] == ["stay", "leave", "lapse", "ask"]
    for action, actual in np.ndindex(4, 3):
        assert int(rows[action][actual + 1]) == ((outcome.decisions == action) & (outcome.actual == actual)).sum()


def test_saved_costs_are_a_cost_file(result, tmp_path):
    save_table(result, "costs", tmp_path / "costs.csv")
    assert read_costs(tmp_path / "costs.csv", result.data)[0] == result.experiment.costs


def test_results_give_the_interval_the_total_and_both_baselines(result):
    header, model, blind, single, training = cells(table_text(result, "results", "csv"))
    test = result.test
    assert header[2] == "Cost a row (€)"
    assert list(map(float, model[2:])) == pytest.approx([test.mean_cost, *test.interval, test.total_cost])
    assert blind[:2] == ["Cost-blind model", "36 test rows"]
    assert (single[0], float(single[2])) == ("Best single answer: ask", pytest.approx(2.2))
    assert training[1] == "84 training rows"


def test_training_rows_get_no_interval():
    result = run(replace(rich_experiment("gmm-baseline"), split=Split(test_fraction=0)))
    assert "95%" not in table_text(result, "results", "text")


def test_csv_marks_formulas_and_leaves_numbers():
    row = [*HOSTILE, "-1", "+1", "a\rb"]
    assert cells(format_rows([row], "csv")) == [["'=SUM(A1)", *HOSTILE[1:5], "'--out", *row[6:]]]


def test_markdown_keeps_its_shape_and_runs_no_markup():
    lines = format_rows([HOSTILE, HOSTILE[::-1]], "markdown").splitlines()
    unescaped = [re.sub(r"\\.", "", line) for line in lines]
    assert [line.count("|") for line in unescaped] == [len(HOSTILE) + 1] * 3
    assert not set("<>$`_*&") & set("".join(unescaped))


def test_latex_escapes_what_it_would_obey():
    text = format_rows([["a \\ b", "$x_1$ & 50% {#~^<"], ["[1]", "--2"]], "latex")
    lines = [" ".join(line.split()) for line in text.splitlines()]
    assert lines[2] == (
        r"a \textbackslash{} b & \$x\_1\$ \& 50\% \{\#\textasciitilde{}\textasciicircum{}\textless{} \\"
    )
    assert lines[4] == r"{[}1] & -{}-2 \\"


def test_an_unknown_suffix_is_refused(result, tmp_path):
    with pytest.raises(InputError, match=r"\.csv, \.md, \.tex"):
        save_table(result, "costs", tmp_path / "costs.doc")


def test_every_leading_column_of_names_is_aligned_left():
    rows = [["Rows", "Model", "Cost"], ["10", "Adversarial", "0.25"], ["200", "Tree", "failed"]]
    assert format_rows(rows, "text").splitlines()[1:] == ["10    Adversarial    0.25", "200   Tree         failed"]
    assert format_rows(rows, "markdown").splitlines()[1] == "| :--- | :---------- | -----: |"
    assert format_rows(rows, "latex").startswith(r"\begin{tabular}{llr}")
