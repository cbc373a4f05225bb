"""A row's decision depends on that row and the model alone, and a row that cannot be read gets none."""

import io
import runpy
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csviz import run_experiment
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import ReadOptions
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.python.module import export_python
from csviz.readers.costs.cells import parse_cell
from csviz.readers.loading import dataset_from_text
from csviz.scoring.score_file import ScoringOptions, score_file
from csviz.storage.experiment_file import Document, load_experiment, save_experiment
from csviz.storage.model_file import load_model, save_model
from tests.cli.calling import facts
from tests.readers.tables import joined, saved, workbook
from tests.storage.samples import rewrite

HEADER = "id;income;term;late;town"


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,")).removesuffix(",00")


@pytest.fixture(scope="module")
def experiment():
    """Trained on German numbers. The poor default, and then the loss is income / term."""
    rng = np.random.default_rng(0)
    lines = [f"{HEADER};outcome"]
    for row, income in enumerate(rng.uniform(15_000, 90_000, 300).round(1)):
        late = int(rng.random() < 0.3)
        outcome = "bad" if income + rng.normal(0, 5000) < 35_000 + 20_000 * late else "good"
        lines.append(f"r{row};{german(income)};{rng.integers(5, 9)};{late};{rng.choice(['Ulm', 'Kiel'])};{outcome}")
    costs = CostSheet.of([[0, 2000], [0, 0]], ("bad", "good"))
    costs = costs.with_cell(1, 0, parse_cell("30000 / term", ["term"]))
    return Experiment.start(dataset_from_text(joined(lines)), costs, model="logistic")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("each_row")


@pytest.fixture(scope="module")
def model(experiment, folder):
    """The model, after its experiment and then the model itself have been through their files."""
    save_experiment(Document(experiment), folder / "e.csviz")
    save_model(with_training_summary(run(load_experiment(folder / "e.csviz").experiment)), folder / "m.csvizmodel")
    return load_model(folder / "m.csvizmodel")


@pytest.fixture(scope="module")
def exported(model, folder):
    export_python(model, folder / "rule.py")
    return runpy.run_path(str(folder / "rule.py"))


def scored(model, path, options=None, **choices):
    out = io.BytesIO()
    score_file(model, path, out, options, ScoringOptions(**choices))
    return pd.read_csv(io.BytesIO(out.getvalue()), dtype=str, keep_default_na=False)


def scored_lines(model, folder, lines, **choices):
    return scored(model, saved(folder, joined([HEADER, *lines])), **choices)


ROWS = st.tuples(
    st.sampled_from(["a", "b", "Total", ""]),
    st.sampled_from(
        ["81.250", "81,250", "20.100,50", "20100.50", "64900", "", "n/a", "41k", "1e200", "1_0", "€30.000"]
    ),
    st.sampled_from(["6", "6,5", "6.5", "0", "", "six"]),
    st.sampled_from(["0", "1", "True", "no", "", "maybe"]),
    st.sampled_from(["Ulm", "KIEL", "Bonn", "NA"]),
).map(";".join)


@given(st.lists(ROWS, min_size=2, max_size=9), st.integers(1, 4))
@settings(max_examples=25, deadline=None)
def test_a_row_gives_the_same_output_alone_among_others_and_in_any_block(model, exported, folder, lines, block_rows):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("csviz.scoring.deciding._MAX_COSTS_PER_BLOCK", 4 * block_rows)
        together = scored_lines(model, folder, lines, accept_drift=True)
    backwards = scored_lines(model, folder, lines[::-1], accept_drift=True)
    assert together.values.tolist() == backwards.values.tolist()[::-1]
    for line, row in zip(lines[:3], together.values.tolist(), strict=False):
        assert scored_lines(model, folder, [line]).values.tolist() == [row]

    cells = together[HEADER.split(";")]
    decisions = [decision or None for decision in together.decision]
    assert model.predict(cells).tolist() == exported["predict"](cells).tolist() == decisions
    assert model.problems(cells).tolist() == exported["problems"](cells).tolist() == together.problem.tolist()


def test_a_number_that_reads_both_ways_is_read_as_in_training(model, folder):
    rows = scored_lines(model, folder, ["a;81.250;6;0;Ulm", "b;81250;6;0;Ulm", "c;81,250;6;0;Ulm", "d;81.25;6;0;Ulm"])
    assert rows.decision.tolist() == ["good", "good", "bad", "bad"]
    assert rows.saving[0] == rows.saving[1] and rows.saving[2] == rows.saving[3]


def test_a_decimal_mark_that_is_given_overrules_training(model, folder):
    path = saved(folder, joined([HEADER, "a;81,250;6;0;Ulm"]))
    assert scored(model, path, ReadOptions(decimal=".")).decision.tolist() == ["good"]


def test_stored_numbers_are_never_reread_and_text_beside_them_follows_training(model, folder):
    frame = pd.DataFrame({"income": ["81.255", "20.100,50"], "term": [6.125, 7.5], "late": 0, "town": "Ulm"})
    frame.to_parquet(folder / "a.parquet")
    expected = model.risk(frame.assign(income=[81255, 20100.5]))[:, 1]
    book = workbook(folder / "a.xlsx", Rows=[list(frame), *frame.values.tolist()])
    for path in (book, folder / "a.parquet"):
        np.testing.assert_allclose(scored(model, path)["expected cost: good"].astype(float), expected, rtol=1e-5)
    np.testing.assert_allclose(model.risk(frame.assign(term=[6.125, "7,5"]))[:, 1], expected)


def test_a_file_that_does_not_record_its_notation_follows_the_new_file(model, folder):
    save_model(model, folder / "old.csvizmodel")
    rewrite(folder / "old.csvizmodel", lambda content: content["table"].update(notation={"decimal": None}))
    old = load_model(folder / "old.csvizmodel")
    assert scored_lines(old, folder, ["a;81.250;6;0;Ulm", "b;20.100,50;6;0;Ulm"]).decision[0] == "good"
    assert scored_lines(old, folder, ["a;81,250;6;0;Ulm", "b;20,100.50;6;0;Ulm"]).decision[0] == "good"


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("a;250k;6;0;Ulm", "'income' is not a number: '250k'"),
        ("a;True;6;0;Ulm", "'income' is not a number: 'True'"),
        ("a;1e101;6;0;Ulm", "'income' is too large: 1e101"),
        ("a;50000;;0;Ulm", "no value in 'term', which the costs need"),
        ("a;50000;0;0;Ulm", "the cost '30000 / term' divides by zero"),
        ("Total;9000000;1900;88;", "a row of totals"),
        (";Grand total;1900;88;", "a row of totals"),
        ("a;;6;;", ""),
        ("Total;50000;6;0;Ulm", ""),
    ],
)
def test_a_bad_row_gets_its_cause_and_counts_for_nothing(model, folder, line, problem):
    lines = [f"{HEADER};outcome", f"{line};bad", "b;20000;6;1;Ulm;bad", "c;21000;6;1;Ulm;good"]
    path = saved(folder, joined(lines))
    found = facts("predict", folder / "m.csvizmodel", path, "--at-most", "bad=2", "--out", folder / "out.csv")
    rows = pd.read_csv(folder / "out.csv", keep_default_na=False)
    assert rows.problem.tolist() == [problem, "", ""]
    assert (found["rows"], found["undecided"]) == (3, int(bool(problem)))
    if problem:
        assert rows.decision.tolist() == ["", "bad", "bad"] and set(rows.iloc[0, 6:-1]) == {""}
        assert (found["decisions"], found["mean_cost"]) == ({"bad": 2, "good": 0}, 1000)


def test_python_gives_none_and_nan_for_a_row_with_no_decision(model, exported):
    rows = pd.DataFrame({"income": [80_000, 1e101, np.inf, -1e300], "term": 6, "late": 0, "town": "Ulm"})
    assert model.predict(rows).tolist() == exported["predict"](rows).tolist() == ["good", None, None, None]
    assert np.isnan(model.predict_proba(rows)).all(axis=1).tolist() == [False, True, True, True]
    assert np.isnan(model.risk(rows[1:])).all() and model.predict(rows[:0]).shape == (0,)
    with_total = rows[:1].set_axis(["Total"]).assign(town=None)
    assert model.problems(with_total).tolist() == exported["problems"](with_total).tolist() == ["a row of totals"]


def test_a_first_row_of_words_is_not_taken_for_a_line_of_units(model, folder):
    rows = scored_lines(model, folder, [";about 50k;long;dunno;", *["b;50000;6;1;Ulm"] * 5])
    assert rows.problem.str.contains("not a number").tolist() == [True] + [False] * 5


def test_a_row_needs_a_score_and_some_value(experiment, tmp_path):
    rng = np.random.default_rng(0)
    risk = rng.random(300).round(3)
    pd.DataFrame({"p": risk, "y": np.where(rng.random(300) < risk, "bad", "good")}).to_csv(
        tmp_path / "a.csv", index=False
    )
    by_score = run_experiment(tmp_path / "a.csv", scores={"bad": "p"}).model
    rows = scored(by_score, saved(tmp_path, "id,p\n1,0.9\n2,\n3,ERROR\n4,NA\n"))
    assert rows.decision.tolist() == ["bad", "", "", ""] and rows.problem[1] == "no score in 'p'"
    plain = run(replace(experiment, costs=CostSheet.of([[0, 1], [1, 0]], ("bad", "good")))).model
    assert scored_lines(plain, tmp_path, ["a;;;;", "b;;;;Ulm"]).problem.tolist() == ["no values", ""]


def test_a_category_of_dates_is_read_in_training_s_order(tmp_path):
    lines = [f"{('01/02/2024', '02/01/2024')[row % 2]},{'xy'[row % 2]}" for row in range(40)]
    path = saved(tmp_path, joined(["day,label", *lines]))
    model = run_experiment(path, categorical="day", month_first="day", model="logistic").model
    assert model.predict({"day": ["01/02/2024", "02/01/2024", "2024-02-01"]}).tolist() == ["x", "y", "y"]
