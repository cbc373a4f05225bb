import csv
import io
import tracemalloc

import numpy as np
import pytest

from csviz.common.errors import InputError
from csviz.common.files import bundled
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.data.splits import Split
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.readers.costs.files import read_costs
from csviz.readers.loading import dataset_from_text, read_data
from csviz.scoring.score_file import score_file
from tests.readers.tables import joined, said, saved, workbook

LOANS = bundled("sample_data") / "loans.csv"


def trained(data, costs=None, model="gmm-baseline"):
    settings = {"adversarial": {"features": "linear", "alpha": 0.01}, "gmm-baseline": {"n_components": 1}}
    return run(Experiment.start(data, costs, model=model, split=Split(test_fraction=0), settings=settings))


@pytest.fixture(scope="module")
def model():
    """Decides -1 for x below 0 and +1 above."""
    rows = [f"{x / 10},{('01', 'B')[x % 2]},{'+1' if x > 0 else '-1'}" for x in range(-40, 41) if abs(x) > 2]
    return trained(dataset_from_text(joined(["x,kind,label", *rows]))).model


def scored(model, path):
    out = io.BytesIO()
    summary = score_file(model, path, out)
    return summary, list(csv.reader(io.StringIO(out.getvalue().decode(), newline="")))


@pytest.mark.parametrize("name", ["adversarial", "gmm-baseline"])
def test_scoring_the_training_file_repeats_the_training_result(name):
    data = read_data(LOANS)
    result = trained(data, read_costs(LOANS.with_name("loans_costs.csv"), data)[0], name)
    summary, rows = scored(result.model, LOANS)
    with LOANS.open(encoding="utf-8", newline="") as stream:
        assert [row[:10] for row in rows] == list(csv.reader(stream))
    actions = result.model.costs.actions
    assert [row[10] for row in rows] == ["decision", *(actions[at] for at in result.train.decisions)]
    np.testing.assert_array_equal(summary.confusion, result.train.confusion)
    assert summary.mean_cost == pytest.approx(result.train.mean_cost)
    assert summary.best_single == pytest.approx(result.train.best_single)
    assert rows[0][-2:] == ["saving", "problem"]


def test_columns_match_by_name_and_other_cells_stay_as_they_were(tmp_path, model):
    text = 'id;Kind;note;x\n007;B;" two\r\nlines, ""quoted"" ";-2,50\n008;01;NA;3\n'
    summary, rows = scored(model, saved(tmp_path, text))
    assert [row[:5] for row in rows] == [
        ["id", "Kind", "note", "x", "decision"],
        ["007", "B", ' two\r\nlines, "quoted" ', "-2,50", "-1"],
        ["008", "01", "NA", "3", "+1"],
    ]
    assert (summary.rows, summary.confusion, summary.mean_cost) == (2, None, None)


def test_formulas_are_marked_and_signed_numbers_are_not(tmp_path, model):
    cells = ["=1+1", "@cmd", "-2+3", "+A1", "\t=x", "-1.5", "+1", "-"]
    summary, rows = scored(model, saved(tmp_path, joined(["=note,x,kind", *(f"{cell},-2,B" for cell in cells)])))
    assert [row[0] for row in rows] == ["'=note", *("'" + cell for cell in cells[:5]), *cells[5:]]
    assert said(summary, "6 cells", "formula")


def test_gaps_new_categories_and_unknown_labels_are_accepted_with_notes(tmp_path, model):
    summary, rows = scored(model, saved(tmp_path, "x,kind,label\n2,Z,1\n,,\n-2,B,+1\n3,B,maybe\n,,\n"))
    assert [row[0] for row in rows[1:]] == ["2", "", "-2", "3"]
    assert [row[-1] for row in rows[1:]] == ["", "no values", "", ""]
    assert (summary.confusion.tolist(), summary.mean_cost) == ([[0, 1], [0, 1]], 0.5)
    for words in (["'kind'", "'Z'"], ["2 rows with a known label"], ["label 'maybe'"]):
        assert said(summary, *words)


def test_spellings_that_were_matched_are_named(tmp_path, model):
    assert said(scored(model, saved(tmp_path, "x,kind\n2,b\n"))[0], "'b' to 'B'")


def test_other_formats_and_no_header(tmp_path, model):
    paths = [
        workbook(tmp_path / "new.xlsx", Data=[["kind", "x"], ["B", -2.5], [1, 3]]),
        saved(tmp_path, "@relation r\n@attribute x real\n@attribute kind {B}\n@data\n-2.5,B\n3,?\n", "new.arff"),
        saved(tmp_path, "-2.5,B\n3,B\n"),
    ]
    for path in paths:
        assert [row[2] for row in scored(model, path)[1]] == ["decision", "-1", "+1"]


def test_a_scored_file_can_be_scored_again(tmp_path, model):
    score_file(model, saved(tmp_path, "x,kind\n1,B\n"), tmp_path / "once.csv")
    header = scored(model, tmp_path / "once.csv")[1][0]
    assert len(set(header)) == len(header)
    assert "decision (2)" in header


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("z,kind\n1,B\n", "needs the column 'x'"),
        ("x,kind\n", "no rows"),
        ("x,kind\n" + "1,B\n" * 2000 + "1,B,3\n", "2,002"),
    ],
    ids=["absent column", "no rows", "late damage"],
)
def test_a_failure_leaves_the_earlier_output(tmp_path, model, text, message):
    out = saved(tmp_path, "earlier", "out.csv")
    with pytest.raises(InputError, match=message):
        score_file(model, saved(tmp_path, text), out)
    assert out.read_text() == "earlier"


def test_cancelling_leaves_no_file(tmp_path, model):
    path = saved(tmp_path, "x,kind\n" + "1,B\n" * 3000)
    watcher = Watcher(on_report=lambda doing, done: watcher.cancel.set())
    with watching(watcher), pytest.raises(Cancelled):
        score_file(model, path, tmp_path / "out.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_memory_does_not_grow_with_the_rows(tmp_path, model, monkeypatch):
    monkeypatch.setattr("csviz.readers.formats.delimited._BLOCK_SIZE", 20_000)
    monkeypatch.setattr("csviz.readers.formats.dialect._SAMPLE_SIZE", 20_000)
    monkeypatch.setattr("csviz.readers.formats.charsets._BLOCK_SIZE", 20_000)

    def peak(rows):
        path = saved(tmp_path, joined(["x,kind,id", *(f"{row / 7},B,{row:08d}" for row in range(rows))]))
        tracemalloc.start()
        assert score_file(model, path, tmp_path / "out.csv").rows == rows
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    assert peak(20_000) < 1.3 * peak(4000)
