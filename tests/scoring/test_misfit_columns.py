"""A whole column that is unreadable or far outside training stops scoring, until it is mapped or accepted."""

import io

import numpy as np
import pandas as pd
import pytest

from csviz import run_experiment
from csviz.scoring.column_checks import ColumnsDiffer
from csviz.scoring.score_file import score_file
from tests.cli.calling import csviz, facts, refusal
from tests.scoring.applicants import applicants, written


def stopped_by(model, frame, path, **options):
    """Return the columns that stop scoring, after checking that nothing was written."""
    out = io.BytesIO()
    try:
        score_file(model, written(frame, path, **options), out)
    except ColumnsDiffer as error:
        assert out.getvalue() == b""
        return [mismatch.column for mismatch in error.mismatches]
    return []


@pytest.mark.parametrize("rows", [4, 3000])
@pytest.mark.parametrize(
    ("column", "change"),
    [
        ("amount", lambda cells: cells * 100),
        ("amount", lambda cells: cells / 1000),
        ("amount", lambda cells: -cells - 50_000),
        ("score", lambda cells: cells / 10),
        ("income", lambda cells: cells.astype(str) + " p.a."),
        ("income", lambda cells: "#REF!"),
        ("amount", lambda cells: None),
    ],
)
def test_a_column_in_another_unit_or_form_stops_scoring(model, tmp_path, rows, column, change):
    new = applicants(rows, 1)
    assert stopped_by(model, new.assign(**{column: change(new[column])}), tmp_path / "a.csv") == [column]


def test_categories_that_were_all_recoded_stop_scoring_and_one_new_one_does_not(model, tmp_path):
    new = applicants(50, 1)
    assert stopped_by(model, new.assign(home=new.home.str[0] + "1"), tmp_path / "a.csv") == ["home"]
    assert stopped_by(model, new.assign(home="tent"), tmp_path / "a.csv") == []


def test_a_column_that_was_lost_stops_scoring(model, tmp_path):
    assert stopped_by(model, applicants(30, 1).assign(score=None), tmp_path / "a.csv") == ["score"]


def test_two_different_columns_of_one_name_are_not_guessed_between(model_file, tmp_path):
    new = applicants(20, 1)
    out = tmp_path / "out.csv"
    expected = facts(
        "predict", model_file, written(pd.concat([new, new.score], axis=1), tmp_path / "a.csv"), "--out", out
    )
    path = written(pd.concat([new.score - 90, new], axis=1), tmp_path / "a.csv")
    assert '--map "score=1"' in refusal("predict", model_file, path)
    assert facts("predict", model_file, path, "--map", "score=2", "--out", out) == expected


def test_python_warns_of_a_column_in_another_unit(model):
    new = applicants(30, 1)
    with pytest.warns(UserWarning, match="'amount' is mostly far outside"):
        model.predict(new.assign(amount=new.amount * 100))


def test_dates_follow_training_s_order_unless_the_file_plainly_has_the_other(tmp_path):
    days = pd.Series(pd.date_range("2023-01-01", periods=730))
    rows = pd.DataFrame({"day": days.dt.strftime("%m/%d/%Y"), "label": np.where(days.dt.month <= 6, "early", "late")})
    model = run_experiment(written(rows, tmp_path / "train.csv"), model="logistic").model
    assert model.predict({"day": ["03/10/2025", "10/03/2025", "25/03/2025"]}).tolist() == ["early", "late", "early"]
    assert stopped_by(model, rows, tmp_path / "a.csv") == []
    assert stopped_by(model, rows.assign(day=days.dt.strftime("%d.%m.%Y")), tmp_path / "a.csv") == ["day"]


def test_unusual_rows_and_a_moderate_shift_do_not_stop_it(model, tmp_path):
    new = applicants(40, 1)
    few_far = new.assign(amount=new.amount * np.where(new.index < 2, 1000, 1))
    shifted = new.assign(amount=new.amount * 2, score=new.score - 80, arrears=new.arrears + 3)
    for frame in (
        few_far[:1],
        few_far[:2],
        few_far,
        shifted,
        new[:1].assign(income="41k"),
        new[:5].assign(income=None),
    ):
        assert stopped_by(model, frame, tmp_path / "a.csv") == []


def test_columns_of_any_shape_pass_as_they_are_and_stop_in_cents(tmp_path):
    def table(rows, seed):
        rng = np.random.default_rng(seed)
        columns = {
            "heavy": rng.lognormal(3, 1.5, rows),
            "signed": rng.normal(0, 50, rows),
            "mostly_zero": rng.lognormal(5, 1, rows) * (rng.random(rows) < 0.35),
            "share": rng.random(rows),
            "rare": rng.poisson(3, rows) * (rng.random(rows) < 0.03),
        }
        return pd.DataFrame(columns).round(2).assign(label=rng.choice(["x", "y"], rows))

    model = run_experiment(written(table(600, 0), tmp_path / "train.csv"), model="logistic").model
    assert not any(stopped_by(model, table(3 + seed % 6, seed), tmp_path / "a.csv") for seed in range(1, 40))
    cents = table(300, 1).drop(columns="label") * [100, 100, 100, 100, 1]
    assert stopped_by(model, cents, tmp_path / "a.csv") == ["heavy", "signed", "mostly_zero", "share"]


def test_the_message_s_formula_gives_the_decisions_of_the_right_unit(model_file, tmp_path):
    new = applicants(200, 1)
    out = tmp_path / "out.csv"
    expected = facts("predict", model_file, written(new, tmp_path / "a.csv"), "--out", out, "--reasons", 1)
    expected_rows = pd.read_csv(out)
    out.unlink()
    cents = new.assign(amount=(new.amount * 100).round()).rename(columns={"amount": "loan cents"})
    path = written(cents, tmp_path / "a.csv")
    stopped = csviz("predict", model_file, path, "--map", "amount=loan cents", "--report", tmp_path / "page.html")
    assert '--map "amount=[loan cents] / 100"' in stopped.err and "--accept-drift" in stopped.err
    assert stopped.out == "" and not (tmp_path / "page.html").exists()
    formula = ["--map", "amount=[loan cents] / 100", "--reasons", 1]
    assert facts("predict", model_file, path, "--out", out, *formula) == expected
    rows = pd.read_csv(out)
    pd.testing.assert_frame_equal(rows.loc[:, "decision":"saving"], expected_rows.loc[:, "decision":"saving"])
    quoted = rows["reason 1"].str.extract(r"amount = ([\d.]+)")[0].dropna().astype(float)
    assert len(quoted) and quoted.tolist() == new.amount[quoted.index].tolist()
    accepted = facts("predict", model_file, path, "--out", out, "--map", "amount=loan cents", "--accept-drift")
    assert accepted["drift"][0]["column"] == "amount" and accepted["undecided"] == 0


def test_a_formula_s_bad_rows_get_no_decision_and_its_blank_ones_do(model_file, tmp_path):
    new = applicants(4, 1).drop(columns="income").assign(pay=["3000", "3k", "", "3000"], months=[0.1, 0.1, 0.1, 0])
    path = written(new, tmp_path / "a.csv")
    facts("predict", model_file, path, "--map", "income=pay / months", "--out", tmp_path / "out.csv")
    problems = pd.read_csv(tmp_path / "out.csv", keep_default_na=False).problem.tolist()
    assert problems == ["", "'pay' is not a number: '3k'", "", "'pay / months' divides by zero"]
    assert "no column of numbers is called 'wage'" in refusal("predict", model_file, path, "--map", "income=wage * 12")
    assert "only a cost can be a range" in refusal("predict", model_file, path, "--map", "income=(1..2) * pay")


def test_a_file_with_the_other_decimal_mark_stops_only_if_a_number_reads_both_ways(model, model_file, tmp_path):
    new = applicants(30, 1)
    out = tmp_path / "out.csv"
    expected = facts("predict", model_file, written(new, tmp_path / "a.csv"), "--out", out)
    assert (
        facts("predict", model_file, written(new, tmp_path / "a.csv", sep=";", decimal=","), "--out", out) == expected
    )
    grouped = new.income.map(lambda income: f"{income:,.0f}".replace(",", "."), na_action="ignore")
    path = written(
        new.assign(income=grouped.where(new.index == 0, new.income)), tmp_path / "a.csv", sep=";", decimal=","
    )
    path.write_text(path.read_text().replace(".0;", ";"))
    assert '--decimal ","' in refusal("predict", model_file, path)
    assert facts("predict", model_file, path, "--decimal", ",", "--out", out) == expected
