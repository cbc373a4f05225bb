"""Blanks, many categories and dates, from a file to a model file and an export. The oracles are the planted effects."""

import json
import runpy
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from csviz import load_model, read_data, run_experiment, save_model
from csviz.cli.entry import main
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.data.target_encoding import _p_value
from csviz.experiment.run import run
from csviz.explain.importance import importance_of
from csviz.export.python.module import export_python
from csviz.figures.maps.plane import plane_of
from csviz.figures.scene import Viewpoint
from csviz.models.catalog import MODELS
from csviz.models.held_out import encoded_for_fold
from csviz.runtime.reading.dates import read_dates
from csviz.scripting.given_rows import result_on
from csviz.scripting.request import open_request


def labelled(log_odds, seed=1, **columns):
    """Make a table whose label follows these log odds. Return it with the least possible error rate."""
    random = np.random.default_rng(seed)
    chances = expit(log_odds)
    table = pd.DataFrame(columns | {"noise": random.normal(size=len(chances)).round(3)})
    table["outcome"] = np.where(random.random(len(chances)) < chances, "bad", "good")
    return table, np.minimum(chances, 1 - chances).mean()


def with_branches(n_rows=3000, n_branches=300, deviation=3.0, spell="B{}".format, name="branch"):
    random = np.random.default_rng(0)
    branches = random.integers(n_branches, size=n_rows)
    return labelled(random.normal(0, deviation, n_branches)[branches], **{name: list(map(spell, branches))})


def with_dates(effect, layout="%Y-%m-%d %H:%M", days=1000, n_rows=1500):
    minutes = np.random.default_rng(0).integers(days * 24 * 60, size=n_rows)
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(minutes, unit="min")
    return labelled(np.where(effect(dates), 3.0, -3.0), opened=dates.strftime(layout))


def with_everything(n_rows=500):
    """Each of four columns makes a row bad: a blank number, a blank category, one branch in five, and a Sunday."""
    random = np.random.default_rng(0)
    no_income, no_employer = random.random((2, n_rows)) < 0.15
    branches = random.integers(40, size=n_rows)
    dates = pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(900, size=n_rows), unit="D")
    is_bad = no_income | no_employer | (branches % 5 == 0) | (dates.day_of_week == 6)
    return labelled(
        np.where(is_bad, 5.0, -5.0),
        income=np.where(no_income, np.nan, random.normal(50, 9, n_rows).round(1)),
        employer=np.where(no_employer, None, random.choice(["staff", "self"], n_rows)),
        branch=[f"B{branch}" for branch in branches],
        opened=dates.strftime("%m/%d/%Y"),
    )[0]


@pytest.fixture
def saved(tmp_path):
    def save(table, name="table.csv"):
        table.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return save


def result_of(path, model="logistic", **options):
    return run(open_request({"data": path, "label": "outcome", "model": model, **options})[0].experiment)


def stored_text(model, folder):
    """Return the text of a model's file and of its export."""
    save_model(model, folder / "model")
    export_python(model, folder / "model.py")
    with zipfile.ZipFile(folder / "model") as archive:
        members = [archive.read(name).decode() for name in archive.namelist() if name.endswith(".json")]
    return "".join(members) + (folder / "model.py").read_text()


@pytest.mark.parametrize("name", [name for name in MODELS if name not in ("blend", "adversarial")])
def test_every_model_learns_from_blanks_branches_and_dates(saved, name):
    # Without any one of the four columns, the error rate would be about 0.09 or more.
    assert result_of(saved(with_everything()), name).test.mean_cost < 0.07


@pytest.mark.parametrize(("name", "spell"), [("branch", "B{}".format), ("branch_id", int), ("outlet", int)])
def test_hundreds_of_categories_count_however_they_are_written(saved, name, spell):
    table, least = with_branches(1800, 320, spell=spell, name=name)
    assert result_of(saved(table)).test.mean_cost < least + 0.1 < 0.3


def test_whole_numbers_with_a_smooth_effect_stay_plain_numbers(saved):
    ages = np.random.default_rng(0).integers(18, 90, size=5000)
    result = result_of(saved(labelled(4 * np.sin(ages / 4), age=ages)[0]))
    assert result.model.encoder.width == 2


@pytest.mark.parametrize(
    ("name", "spell"),
    [
        ("patient_id", int),
        ("customer", "C{}".format),
        ("remark", "The caller {} rang again about the same old matter".format),
    ],
)
def test_people_and_prose_are_no_features_even_if_they_repeat(saved, name, spell):
    assert read_data(saved(with_branches(1000, 300, spell=spell, name=name)[0])).features == ("noise",)


def test_a_column_that_fixes_the_label_of_its_few_rows_is_an_id(saved):
    assert read_data(saved(with_branches(1000, 300, deviation=1000, name="x7")[0])).features == ("noise",)


def test_many_classes_do_not_widen_the_encoding(saved):
    random = np.random.default_rng(0)
    products = random.integers(90, size=2000)
    table = pd.DataFrame({"product": [f"P{one}" for one in products], "noise": random.normal(size=2000)})
    table["outcome"] = [
        f"aisle {one}" for one in np.where(random.random(2000) < 0.2, random.integers(30, size=2000), products % 30)
    ]
    result = result_of(saved(table), "gmm-baseline")
    assert result.model.encoder.width <= 12
    assert result.test.mean_cost < 0.3


@pytest.mark.parametrize(
    "effect",
    [
        lambda dates: dates.hour.isin([3, 4, 14, 15, 16, 22]),
        lambda dates: dates.day_of_week >= 5,
        lambda dates: dates.month % 3 == 0,
    ],
    ids=["hour", "weekday", "month"],
)
@pytest.mark.parametrize("split", [{}, {"split": "latest", "split_column": "opened"}], ids=["random", "latest"])
def test_dates_give_what_recurs(saved, effect, split):
    table, least = with_dates(effect)
    assert result_of(saved(table), **split).test.mean_cost < least + 0.03


@pytest.mark.parametrize(("days", "turn"), [(4 * 365, "2023-01-01"), (180, "2021-04-01")])
def test_dates_do_not_give_their_order(saved, days, turn):
    table, _ = with_dates(lambda dates: dates >= turn, days=days)
    assert result_of(saved(table)).test.mean_cost > 0.42


def test_training_figures_do_not_see_each_rows_own_label(saved):
    result = result_of(saved(with_branches(3000, 700, deviation=1.5)[0]))
    assert result.train.mean_cost == pytest.approx(result.test.mean_cost, abs=0.04)


def training_rows(path, **options):
    result = result_of(path, **options)
    return result.stages.encode(result.experiment, result.train.rows).rows


@pytest.mark.parametrize("split", ["group", "latest"])
def test_a_rows_encoding_owes_nothing_to_its_group_or_its_future(saved, split):
    random = np.random.default_rng(0)
    spells = np.arange(4000) // 20
    # In each spell two branches are open, and its rows share one label. That says nothing about any other spell.
    branches = random.integers(60, size=(200, 2))[spells, random.integers(2, size=4000)]
    table, _ = labelled(random.choice([-9, 9], 200)[spells], branch=[f"B{one}" for one in branches], spell=spells)
    rows = training_rows(saved(table), ignore=["spell"], split=split, split_column="spell")
    column = rows.encoder.positions("branch")[-2]
    assert abs(np.corrcoef(rows.X[:, column], rows.y)[0, 1]) < 0.15
    assert abs(np.corrcoef(rows.encoder.transform(rows.stored)[:, column], rows.y)[0, 1]) > 0.35


def test_a_folds_encoding_owes_nothing_to_the_labels_that_it_holds_out(saved):
    rows = training_rows(saved(with_branches()[0]))
    kept = np.arange(1500)
    flipped = rows.among(np.arange(len(rows.y)))
    flipped.y[1500:] = 1 - flipped.y[1500:]
    np.testing.assert_array_equal(encoded_for_fold(rows, kept), encoded_for_fold(flipped, kept))


@pytest.mark.parametrize("model", ["logistic", "blend"])
def test_held_out_answers_are_not_flattered(saved, model):
    result = result_of(saved(with_branches(1500, 400, deviation=1.5)[0]), model, test_fraction=0.5)
    rows = result.stages.encode(result.experiment, result.train.rows).rows
    held_out = HeldOutDecisions(result.model.estimator, rows, None, seed=0)
    assert held_out.tally(np.zeros((2, 2)))[1] > result.test.mean_cost - 0.04


def test_weights_shape_the_encoding(saved):
    random = np.random.default_rng(0)
    branches = random.integers(50, size=3000)
    table, _ = labelled(np.zeros(3000), branch=[f"B{one}" for one in branches])
    table["w"] = np.where((branches % 2 == 0) == (table["outcome"] == "bad"), 9.5, 0.5)
    assert result_of(saved(table), weight="w").test.mean_cost < 0.08


def test_files_hold_no_one_off_text_no_test_text_and_no_date(saved, tmp_path):
    training = with_everything()
    training.loc[7, "employer"] = "told us in confidence"
    training.loc[8, "branch"] = "the only one from Skye"
    test = with_everything(100).assign(employer="only in the test rows")
    model = run_experiment(saved(training), test=saved(test, "test.csv"), model="logistic").model
    text = stored_text(model, tmp_path)
    assert "staff" in text
    assert not [word for word in ("in confidence", "Skye", "only in the test", "/2021", "2021-") if word in text]
    assert max(abs(one.fill) for one in model.encoder.inputs) < 366 * 24 * 3600

    rows = training.loc[[7, 8]]
    as_new = rows.assign(employer=["new", rows["employer"][8]], branch=[rows["branch"][7], "new"])
    np.testing.assert_array_equal(model.predict_proba(rows), model.predict_proba(as_new))


def test_a_category_of_one_person_with_many_rows_is_not_stored(saved, tmp_path):
    table = with_everything().assign(patient=np.arange(500) // 5)
    table.loc[table["patient"] < 30, "employer"] = "firm of patient " + table["patient"].astype(str)
    model = run_experiment(
        saved(table), ignore=["patient"], split="group", split_column="patient", model="logistic"
    ).model
    assert "firm of patient" not in stored_text(model, tmp_path)


def test_the_result_the_file_the_export_and_the_command_agree(saved, tmp_path, capsys):
    table = with_everything()
    table.loc[::50, "branch"] = [f"A one-off {number}" for number in range(10)]  # these sort before the others
    path = saved(table)
    result = result_of(path)
    expected = np.array(result.experiment.costs.actions)[result.test.decisions].tolist()
    rows = table.iloc[result.test.rows]
    stored_text(run_experiment(path, model="logistic").model, tmp_path)
    loaded = load_model(tmp_path / "model")
    assert loaded.predict(rows).tolist() == expected
    assert loaded.predict(rows.assign(opened=pd.to_datetime(rows["opened"], format="%m/%d/%Y"))).tolist() == expected
    assert runpy.run_path(str(tmp_path / "model.py"))["predict"](rows).tolist() == expected

    # By itself, 01/03/2021 would be a Monday in March. Training wrote the month first, so it is a Sunday.
    sunday = pd.DataFrame(
        {"income": 50, "employer": "self", "branch": "B1", "opened": ["01/03/2021", "01/04/2021", "soon"], "noise": 0}
    )
    out = tmp_path / "scored.csv"
    main(
        [
            "predict",
            str(tmp_path / "model"),
            str(saved(sunday, "new.csv")),
            "--out",
            str(out),
            "--reasons",
            "1",
            "--json",
        ]
    )
    scored = pd.read_csv(out).fillna("")
    assert scored["decision"].tolist() == ["bad", "good", ""]
    assert "opened = 01/03/2021" in scored.iloc[0].tolist()
    assert "not a date" in scored["problem"][2]
    assert json.loads(capsys.readouterr().out)["undecided"] == 1


def test_importances_go_by_the_tables_own_columns(saved):
    importance = importance_of(result_of(saved(with_everything(1000))), "test")
    assert {rise.name for rise in importance.clear} == {"income", "employer", "branch", "opened"}


def test_rare_categories_are_no_drift(saved, tmp_path, capsys):
    table, _ = with_branches(6000, 1500)
    save_model(run_experiment(saved(table[:3000]), model="logistic").model, tmp_path / "model")
    main(
        [
            "predict",
            str(tmp_path / "model"),
            str(saved(table[3000:], "new.csv")),
            "--out",
            str(tmp_path / "out.csv"),
            "--json",
        ]
    )
    assert json.loads(capsys.readouterr().out)["drift"] == []


def test_a_date_or_an_id_like_column_that_says_nothing_is_not_needed_to_score(saved):
    x = np.random.default_rng(2).normal(size=1500)
    idle = {"branch": with_branches(1500, 400)[0]["branch"], "opened": with_dates(pd.isna)[0]["opened"]}
    table, _ = labelled(3 * x, **idle, x=x)
    trained = run_experiment(saved(table), model="logistic")
    assert any("'branch' and 'opened'" in note and "Left out" in note for note in trained.notes)
    assert trained.model.predict({"x": [-2, 2], "noise": [0, 0]}).tolist() == ["good", "bad"]
    tested = result_of(saved(table), test=saved(table[["x", "noise", "outcome"]], "test.csv"))
    assert tested.data.features == ("x", "noise")


def test_the_test_of_a_link_keeps_its_level_with_rare_classes_and_tiny_categories():
    random = np.random.default_rng(0)
    levels = random.zipf(1.3, 1000) % 400
    p_values = np.array([_p_value(levels, 1 * (random.random(1000) < 0.05)) for _ in range(1000)])
    assert np.mean(p_values < 0.1) == pytest.approx(0.1, abs=0.03)
    assert np.mean(p_values < 0.005) < 0.02


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2021-03-09T23:30:00-06:00", "2021-03-09T23:30"),
        ("9/3/21 1:05 PM", "2021-03-09T13:05"),
        ("03/13/2021 12:10 am", "2021-03-13T00:10"),
        ("2021/3/9 7:00", "2021-03-09T07:00"),
        ("March 9, 2021", "2021-03-09"),
        ("9-Mar-21", "2021-03-09"),
        ("09MAR2021:18:00:00", "2021-03-09T18:00"),
        ("20210309", "2021-03-09"),
        ("2021-Q2", "2021-04-01"),
        ("2021-03", "2021-03-01"),
    ],
)
def test_dates_are_read_by_the_clock_as_written(text, moment):
    seconds = read_dates([text, "31/02/2021", "soon"], month_first=False)
    np.testing.assert_array_equal(seconds, [np.datetime64(moment, "s").astype(float), np.nan, np.nan])


def test_rows_of_a_lone_category_that_fixes_the_label_are_no_copies(saved):
    table = with_branches(2000, 50, deviation=1000)[0].drop(columns="noise")
    assert result_of(saved(table)).test.mean_cost < 0.02


def test_a_model_is_drawn_on_rows_with_dates_and_new_categories(saved):
    table = with_everything()
    model = run_experiment(saved(table), model="logistic").model
    table.loc[:20, "branch"] = "newly opened"
    result = result_on(model, table.drop(columns="outcome"), table["outcome"])
    assert np.array(result.experiment.costs.actions)[result.train.decisions].tolist() == model.predict(table).tolist()
    assert plane_of(result, Viewpoint(axes=("branch", "opened"))).points.shape == (500, 2)
