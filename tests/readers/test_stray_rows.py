"""Rows that are not data, or not in their columns: totals, shifted rows, and floods of blank lines."""

import gzip

import numpy as np
import pandas as pd
import pytest

from csviz import read_data
from csviz.common.errors import InputError
from tests.cli.calling import refusal, succeeds
from tests.readers.tables import joined, said, saved, workbook


def sales(n_rows=90, seed=0):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "name": [f"p{number}" for number in range(n_rows)],
            "area": np.sort(generator.choice(["east", "north", "west"], n_rows)),
            "x": generator.normal(50, 9, n_rows).round(1),
            "amount": generator.integers(10, 900, n_rows),
            "class": generator.integers(0, 2, n_rows),
        }
    )


def summary(frame, how="sum", **headings):
    return pd.DataFrame([frame[["x", "amount", "class"]].agg(how).round(4).to_dict() | headings], dtype=object)


def with_subtotals(frame, heading):
    groups = [[rows, summary(rows, area=heading(area))] for area, rows in frame.groupby("area")]
    return [*(part for group in groups for part in group), summary(frame, area=heading("Grand"))]


SUMMARIES = {
    "total": lambda frame: [frame, summary(frame, name="Total")],
    "German": lambda frame: [frame, summary(frame, name="Summe:")],
    "unknown word": lambda frame: [frame, summary(frame, name="Yhteensä", area="kaikki")],
    "no word": lambda frame: [frame, summary(frame)],
    "one sum": lambda frame: [frame, summary(frame)[["amount"]]],
    "stale": lambda frame: [frame, summary(sales(120, 1), name="TOTAL")],
    "mean": lambda frame: [frame, summary(frame, "mean", name="Mittelwert")],
    "mean with no word": lambda frame: [frame, summary(frame, "mean")],
    "several": lambda frame: [frame, *(summary(frame, how, name=how) for how in ("sum", "mean", "min", "max"))],
    "on top": lambda frame: [summary(frame, name="All customers", area="all"), frame],
    "subtotals": lambda frame: with_subtotals(frame, "{} Total".format),
    "subtotals with no word": lambda frame: with_subtotals(frame, lambda area: area.replace("Grand", "")),
}


@pytest.mark.parametrize("kind", SUMMARIES)
def test_rows_that_sum_up_others_are_left_out(kind, tmp_path):
    frame = sales()
    frame.to_csv(clean := tmp_path / "clean.csv", index=False)
    pd.concat(SUMMARIES[kind](frame.astype(object)))[frame.columns].to_csv(path := tmp_path / "rows.csv", index=False)
    data = read_data(path)
    assert data.key == read_data(clean).key and said(data, "Left out", "totals")


def test_rows_that_only_look_like_totals_are_kept(tmp_path):
    frame = sales(300)
    frame.loc[[0, 150, 299], "name"] = ["Total Fitness", "Sum", "Total"]
    frame["rating"] = np.resize(["poor", "good", "average", "fair", "average"], 300)
    frame.loc[[2, 4, 40], ["x", "amount"]] = np.nan
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    assert len(read_data(path, label="class")) == 300
    for seed in range(20):  # small whole numbers that go together often equal a sum or a mean
        generator = np.random.default_rng(seed)
        answers = np.clip(generator.integers(0, 5, (40, 1)) + generator.integers(-1, 2, (40, 12)) // 2, 0, 4)
        pd.DataFrame(answers).mask(generator.random((40, 12)) < 0.03).add_prefix("q").assign(y=[0, 1] * 20).to_csv(path)
        assert len(read_data(path, label="y")) == 40


def lines(frame, separator, end):
    return [line + end for line in frame.to_csv(index=False, sep=separator).splitlines()]


@pytest.mark.parametrize("n_rows", [90, 20_000])
@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("kind", ["lines end in a separator", "last cell is empty", "cell is absent", "only numbers"])
def test_a_shifted_row_stops_training_and_scoring_at_its_line(kind, separator, n_rows, tmp_path):
    frame = sales(n_rows).drop(columns=["name", "area"] if kind == "only numbers" else "name")
    if kind == "last cell is empty":
        frame["remark"] = np.resize(["", "", "late"], n_rows)
    end = separator if kind in ("lines end in a separator", "only numbers") else ""
    rows = lines(frame, separator, end)
    clean = saved(tmp_path, joined(rows[:80]), "clean.csv")
    at = 1 + 3 * (n_rows // 3 - 4)
    if kind == "cell is absent":
        rows[at] = rows[at].partition(separator)[2]
    else:
        rows[at] = separator + rows[at].removesuffix(end)
    path = saved(tmp_path, joined(rows))
    cause = f"line {at + 1:,} has a cell too {'few' if kind == 'cell is absent' else 'many'}"
    assert cause in refusal("inspect", path, "--label", "class")
    succeeds("train", clean, "--label", "class", "--model", "logistic", "--out", tmp_path / "model")
    assert cause in refusal("predict", tmp_path / "model", path, "--out", tmp_path / "out.csv")


def test_remarks_in_the_margin_spare_separators_and_rows_that_end_early_are_no_shift(tmp_path):
    rows = lines(sales(), ",", ",")
    rows[5] += "check this"
    rows[6] += ",,"
    rows[7] = rows[7].rstrip(",")
    assert len(read_data(saved(tmp_path, joined(rows)), label="class")) == 90
    rows = lines(sales()[["class", "area", "x", "amount"]], ",", "")
    rows[7] = rows[7].rpartition(",")[0]
    assert np.isnan(read_data(saved(tmp_path, joined(rows))).column("amount").values).sum() == 1


def test_a_shifted_row_of_a_sheet_is_found(tmp_path):
    frame = sales()
    rows = [list(frame.columns), *frame.to_numpy().tolist()]
    rows[30].insert(1, "Jr")
    with pytest.raises(InputError, match="row 31 has a cell too many"):
        read_data(workbook(tmp_path / "rows.xlsx", Data=rows))


@pytest.mark.parametrize("pack", [bytes, lambda content: gzip.compress(content, 1)], ids=["plain", "gzip"])
@pytest.mark.parametrize("line", ["\n", "\r", " \r\n", ",,\n", "#a\n", "# a,b\n", "% a\n"], ids=repr)
def test_a_flood_of_blank_lines_or_comments_is_refused(line, pack, tmp_path):
    with pytest.raises(InputError, match="blank or comments"):
        read_data(saved(tmp_path, pack(("x,class\n1,a\n2,b\n" + line * 1_200_000).encode())))
