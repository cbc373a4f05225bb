"""The scorecard and the small tree: what is printed is what runs, and each keeps its promises of form."""

import csv
import html
import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from csviz import CostMatrix, CostTreeClassifier, Limit, ScorecardClassifier, load_model, save_model
from csviz.common.errors import InputError
from csviz.constraints.ranges import interpolate
from csviz.costs.assumptions import Assumption
from csviz.costs.sheet import CostSheet
from csviz.estimators.external import ScoreClassifier
from csviz.evaluation.size_curve import price_of_simplicity, size_curve
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.experiment.stages import Stages
from csviz.export.formats import export_model
from csviz.figures.figure import Text
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw
from csviz.models.blend import fitting
from csviz.models.readable import teaching, tree
from csviz.models.readable.binning import roundest_between
from csviz.readers.arrays import from_arrays
from csviz.readers.costs.cells import parse_cell
from csviz.report.result_report import write_report
from tests.cli.calling import succeeds
from tests.models import by_hand

REGIONS = ["north", "it's, or blank", "=1+1", "south", "east"]
STAGES = Stages()  # so that the tests share each blend


@pytest.fixture(autouse=True)
def quick_teacher(monkeypatch):
    """Two of the blend's nine learners and fewer synthetic rows are enough here, and take a fraction of the time."""
    learners = [learner for learner in fitting.LEARNERS if learner.name in ("logistic regression", "rank kernel")]
    monkeypatch.setattr(fitting, "LEARNERS", learners)
    monkeypatch.setattr(teaching, "_MAX_SYNTHETIC_ROWS", 700)


def applicants(n_rows, seed):
    """Rows with blanks, awkward names, many categories and dates, and each row's log odds of being bad."""
    random = np.random.default_rng(seed)
    income = random.lognormal(10, 0.5, n_rows).round()
    age = random.uniform(20, 70, n_rows)
    region = random.integers(len(REGIONS), size=n_rows)
    branch = random.integers(36, size=n_rows)
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(40, size=n_rows), unit="D")
    is_blank = random.random(n_rows) < 0.15
    log_odds = np.where(is_blank, 2.5, -3 * (np.log(income) - 10)) + ((age - 45) / 11) ** 2 - 4
    log_odds += 2 * (region == 1) + 2 * (branch % 3 == 0) + 2.5 * (when.day_of_week > 4)
    table = pd.DataFrame(
        {
            "income": np.where(is_blank, np.nan, income),
            "age": age,
            "region": np.array(REGIONS, dtype=object)[region],
            "branch": [f"b{number}" for number in branch],
            "when": when,
            "amount": random.integers(1, 12, n_rows).astype(float),
        }
    )
    return table, np.asarray(log_odds)


@cache
def experiment_of(n_classes):
    table, log_odds = applicants(700 if n_classes == 2 else 250, 0)
    noisy = log_odds + np.random.default_rng(1).logistic(size=len(table))
    y = np.where(noisy > 0, "bad", np.where((noisy > -2.5) & (n_classes > 2), "late", "good"))
    return Experiment.start(*from_arrays(table, y, None))


def result_of(model, costs="named", **changes):
    experiment = experiment_of(3 if "three" in costs else 2)
    classes = experiment.data.classes
    by_class = {"bad": [5, 0, 0.9], "good": [0, 1.3, 0.45], "late": [1.7, 0.6, 0.5]}
    sheet = CostSheet.of(np.transpose([by_class[name] for name in classes]), classes, actions=("lend", "no", "ask"))
    if "plain" in costs:
        sheet = experiment.costs
    if "by row" in costs:
        sheet = replace(
            sheet.with_cell(0, classes.index("bad"), parse_cell("0.7 * amount + 1", ["amount"])), gains=True
        )
    return run(replace(experiment, costs=sheet, model=model, **changes), STAGES)


def new_rows(text):
    """Rows as mappings, with blanks, new categories, and values at and just below every number that is printed."""
    table, _ = applicants(400, 2)
    table["when"] = table["when"].astype(str)
    table = table.astype(object)
    edges = [float(edge) for edge in re.findall(r"(?:below |\s)([\d.]+)(?= or more|\?|,| to| {2})", text)]
    for index, edge in enumerate(edges[:40]):
        name = "income" if edge > 1000 else "age" if edge > 15 else "amount"
        table.loc[4 * index : 4 * index + 3, name] = [edge, np.nextafter(edge, 0)] * 2
    random = np.random.default_rng(3)
    for name in ("region", "branch"):
        table.loc[random.random(len(table)) < 0.1, name] = "never seen"
    for name in ("income", "age", "region", "branch", "when"):
        table.loc[(random.random(len(table)) < 0.06) | table[name].isna(), name] = None
    return table.to_dict("records")


def as_columns(rows):
    return {name: [row[name] for row in rows] for name in rows[0]}


@pytest.mark.parametrize("model", ["scorecard", "tree"])
@pytest.mark.parametrize("costs", ["named", "by row", "three", "three plain", "three by row"])
def test_the_printed_rule_is_the_rule_that_runs(model, costs, tmp_path):
    trained = result_of(model, costs).model
    text = trained.printed_rule()
    save_model(trained, tmp_path / "model")
    saved = load_model(tmp_path / "model")
    rows = new_rows(text)
    decisions = saved.predict(as_columns(rows)).tolist()
    assert saved.printed_rule() == text and len(set(decisions)) > 1
    assert [by_hand.decide(text, row) for row in rows] == decisions


@pytest.mark.parametrize(("model", "costs"), [("scorecard", "by row"), ("scorecard", "named"), ("tree", "named")])
def test_under_a_limit_the_printed_rule_includes_the_surcharge(model, costs):
    small = {"tree": {"max_leaves": 3}, "scorecard": {"max_columns": 3}}
    free = result_of(model, costs, settings=small)
    limited = result_of(model, costs, settings=small, limits=(Limit(predicted="no", at_most=0.12),), confidence=None)
    assert limited.train.workload[1] < 0.15 < free.train.workload[1]
    text = limited.model.printed_rule()
    rows = new_rows(text)
    assert [by_hand.decide(text, row) for row in rows] == limited.model.predict(as_columns(rows)).tolist()


def test_the_scorecard_finds_the_form_of_each_column():
    result = result_of("scorecard")
    rule = result.model.estimator.rule_
    parts = {part.bands.column.name: part for part in rule.characteristics}
    points = {name: part.points[:, rule.scored_class] for name, part in parts.items()}
    assert result.model.classes_[rule.scored_class] == "bad"
    assert {"income", "age", "region", "branch", "when"} <= set(parts)

    income = parts["income"].bands
    assert income.blank == len(income.edges) + 1 <= 5 and all(edge % 500 == 0 for edge in income.edges)
    assert (np.diff(points["income"][:-1]) < 0).all()
    assert 0 < points["age"].argmin() < len(points["age"]) - 1  # the data clearly says that this one turns
    weekdays = points["when"][list(parts["when"].bands.level_bands)]
    assert weekdays[5:].min() > weekdays[:5].max()
    assert len(points["branch"]) <= 5 < len(parts["branch"].bands.level_bands)


def test_the_scorecards_probabilities_are_calibrated():
    table, log_odds = applicants(4000, 5)
    model = result_of("scorecard").model
    chances = model.predict_proba(table)[:, model.classes_.tolist().index("bad")]
    for rows in np.array_split(np.argsort(chances), 4):
        assert chances[rows].mean() == pytest.approx(expit(log_odds[rows]).mean(), abs=0.07)


def test_a_cost_edit_moves_only_the_cut_offs():
    before, after = (
        result_of("scorecard", costs).model.printed_rule().split("\nTotal ") for costs in ("named", "plain")
    )
    assert before[0] == after[0] and before[1] != after[1]


def test_the_leaves_count_the_training_rows_that_get_each_action():
    result = result_of("tree")
    leaves = re.findall(r"decide '(\w+)' +\((\d+) training", result.model.printed_rule())
    assert 2 < len(leaves) <= 8
    for action, decided in zip(result.model.costs.actions, result.train.confusion.sum(axis=1), strict=True):
        assert sum(int(count) for name, count in leaves if name == action) == decided


@pytest.mark.parametrize("model", ["scorecard", "tree"])
def test_the_reasons_are_the_points_or_the_path(model, tmp_path):
    trained = result_of(model, "plain").model
    text = trained.printed_rule()
    rows = applicants(40, 4)[0].astype({"when": str})
    save_model(trained, tmp_path / "model")
    rows.to_csv(tmp_path / "new.csv", index=False)
    succeeds("predict", tmp_path / "model", tmp_path / "new.csv", "--out", tmp_path / "out.csv", "--reasons", 7)
    with (tmp_path / "out.csv").open(encoding="utf-8") as stream:
        scored = list(csv.DictReader(stream))
    assert {row["decision"] for row in scored} == {"bad", "good"}
    for row, cells in zip(scored, rows.astype(object).where(rows.notna(), None).to_dict("records"), strict=True):
        reasons = [row[f"reason {rank}"] for rank in range(1, 8) if row[f"reason {rank}"]]
        if model == "tree":
            assert [reason.split()[0] for reason in reasons] == by_hand.path_through(text, cells)[0]
        elif row["decision"] == "bad":
            points = [int(re.search(r"(\d+) of \d+ points? for bad", reason)[1]) for reason in reasons]
            start = int(re.search(r"Start +(\S+)", text)[1])
            assert (
                points == sorted(points, reverse=True) and start + sum(points) == by_hand.totals_of(text, cells)["bad"]
            )


@pytest.mark.parametrize("costs", ["named", "three by row"])
@pytest.mark.parametrize("model", ["scorecard", "tree"])
def test_the_drawing_holds_every_column_and_edge_of_the_rule(model, costs):
    result = result_of(model, costs)
    rule = result.model.estimator.rule_
    texts = [layer for layer in draw("rule", Scene(result, pixels=(830, 460))).layers if isinstance(layer, Text)]
    words = {word.strip("?,") for text in texts for word in text.text.split()}
    for part in getattr(rule, "questions", None) or rule.characteristics:
        assert {part.bands.column.name, *(f"{edge:g}" for edge in part.bands.edges)} <= words
    assert all(0 <= text.x <= 830 and 0 <= text.y <= 460 and text.scale > 0.6 for text in texts)


def test_where_costs_differ_by_row_a_drawn_leaf_counts_the_actions_that_its_rows_got():
    result = result_of("tree", "by row")
    figure = draw("rule", Scene(result, pixels=(1200, 700)))
    drawn = re.findall(r"(\d+)\s→\s(\w+)", " ".join(layer.text for layer in figure.layers if isinstance(layer, Text)))
    for action, decided in zip(result.model.costs.actions, result.train.confusion.sum(axis=1), strict=True):
        assert sum(int(count) for count, name in drawn if name == action) == decided


def test_where_costs_differ_by_row_only_splits_that_change_no_decision_are_pruned(monkeypatch):
    experiment = experiment_of(2)
    classes = experiment.data.classes
    sheet = CostSheet.of([[0.2, 0.2], [0, 0]], classes, actions=("contact", "skip"))
    sheet = sheet.with_cell(0, classes.index("bad"), parse_cell("0.2 - amount", ["amount"]))
    experiment = replace(experiment, costs=sheet, model="tree", settings={"tree": {"max_leaves": 16}})
    pruned = run(experiment, STAGES)
    monkeypatch.setattr(tree, "_pruned", lambda root, *_: root)
    whole = run(experiment, Stages())
    assert 0 < len(pruned.model.estimator.rule_.questions) < len(whole.model.estimator.rule_.questions)
    assert (pruned.train.decisions == whole.train.decisions).all()


@pytest.mark.parametrize("pixels", [(520, 900), (1200, 700)])
@pytest.mark.parametrize("costs", ["named", "three"])
def test_the_drawn_scorecard_cuts_no_name(costs, pixels):
    experiment = result_of("scorecard", costs).experiment
    classes = {name: f"{name} within eighteen months of disbursement" for name in experiment.costs.classes}
    actions = {name: f"{name} after telephoning the applicant's employer" for name in experiment.costs.actions}
    for old, new in classes.items():
        experiment = experiment.renamed(old, new)
    for old, new in actions.items():
        experiment = experiment.with_action_renamed(old, new)
    figure = draw("rule", Scene(run(experiment, STAGES), pixels=pixels))
    texts = [layer.text for layer in figure.layers if isinstance(layer, Text)]
    shown = " ".join([figure.title, *texts, figure.note])
    assert "…" not in shown
    assert all(name in shown for name in (classes if costs == "three" else actions).values())


def test_a_settled_range_is_printed_short_and_exactly():
    for fraction in np.linspace(0, 1, 17):
        cell = parse_cell("1 * amount", ["amount"]).with_factor(float(interpolate(np.array([0.4, 0.6]), fraction)))
        assert str(cell) == f"{0.4 + 0.2 * fraction:.4f}".rstrip("0") + " * amount"
    assert interpolate(np.array([1 / 3, 2 / 3]), np.array([0, 1])).tolist() == [1 / 3, 2 / 3]


def test_arithmetic_on_assumptions_leaves_no_noise_in_the_printed_rule():
    experiment = result_of("scorecard").experiment
    cell = parse_cell("0.7 * margin * amount - 1", ["amount"], ".", ["margin"])
    sheet = experiment.costs.with_cell(0, 0, cell, [Assumption("margin", 0.08)])
    trained = run(replace(experiment, costs=sheet), STAGES).model
    text = trained.printed_rule()
    rows = new_rows(text)
    assert "0.056 * amount - 1" in text
    assert [by_hand.decide(text, row) for row in rows] == trained.predict(as_columns(rows)).tolist()


def test_the_report_holds_the_whole_rule_as_text(tmp_path):
    result = result_of("scorecard")
    write_report(Scene(result), tmp_path / "report.html")
    shown = re.search("<pre>(.*?)</pre>", (tmp_path / "report.html").read_text(encoding="utf-8"), re.DOTALL)[1]
    assert html.unescape(shown) == result.model.printed_rule() != shown


def test_each_point_of_the_size_curve_is_what_that_size_costs():
    result = result_of("scorecard")
    *_, curve = size_curve(result, "test")
    blend = result_of("blend").test.mean_cost
    assert curve.finished and curve.blend.mean_cost == blend
    assert curve.costs[2] == result_of("scorecard", settings={"scorecard": {"max_columns": 2}}).test.mean_cost
    assert curve.costs[1] > curve.costs[6] == result.test.mean_cost
    stated = float(re.search(r"(?:costs|saves) ([\d.]+) a row", price_of_simplicity(result, curve))[1])
    assert stated == pytest.approx(abs(result.test.mean_cost - blend), rel=0.01)


@pytest.mark.parametrize("estimator", [ScorecardClassifier, CostTreeClassifier])
def test_an_estimator_names_a_frames_columns_and_heeds_weights(estimator):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"dose": random.normal(size=150)})
    y = np.where(X["dose"] + random.normal(size=150) > 0, "ill", "well")
    weighted = estimator().fit(X, y, sample_weight=np.where(y == "ill", 5, 1))
    priced = estimator(CostMatrix([[0, 1], [5, 0]], rows="predicted", classes=["ill", "well"])).fit(X, y)
    decisions = weighted.predict(X)
    assert (decisions == "ill").mean() > 0.65 and (decisions == priced.predict(X)).mean() > 0.85
    assert [by_hand.decide(weighted.printed_rule(), row) for row in X.to_dict("records")] == decisions.tolist()


@pytest.mark.parametrize("estimator", [ScorecardClassifier, CostTreeClassifier])
def test_a_weight_of_two_is_the_row_twice(estimator):
    X = np.random.default_rng(0).normal(size=(30, 4))
    y = X.sum(axis=1) > 0
    counts = np.arange(30) % 3 + 1
    repeated = estimator().fit(X.repeat(counts, axis=0), y.repeat(counts))
    assert estimator().fit(X, y, sample_weight=counts).predict_proba(X) == pytest.approx(repeated.predict_proba(X))


@pytest.mark.parametrize("model", ["scorecard", "tree"])
def test_a_date_that_matters_only_by_being_blank_is_used(model, tmp_path):
    is_open = np.arange(90) % 3 == 0
    closed = pd.Series(pd.Timestamp("2024-01-01"), range(90)).mask(is_open)
    table = pd.DataFrame({"noise": np.random.default_rng(0).random(90), "closed": closed})
    experiment = Experiment.start(*from_arrays(table, np.where(is_open, "open", "shut"), None))
    save_model(run(replace(experiment, model=model), STAGES).model, tmp_path / "model")
    saved = load_model(tmp_path / "model")
    rows = [{"noise": 0.5, "closed": None}, {"noise": 0.5, "closed": "2025-03-04"}]
    export_model(saved, tmp_path / "rule.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(rows).to_sql("new_rows", database)
        in_sql = pd.read_sql((tmp_path / "rule.sql").read_text(encoding="utf-8"), database)["decision"].tolist()
    by_text = [by_hand.decide(saved.printed_rule(), row) for row in rows]
    assert saved.predict(as_columns(rows)).tolist() == by_text == in_sql == ["open", "shut"]


@pytest.mark.parametrize("estimator", [ScorecardClassifier(max_columns=0), CostTreeClassifier(max_leaves=2.5)])
def test_a_bad_size_is_refused(estimator):
    with pytest.raises(InputError, match=r"max_\w+ must be a whole number from 1"):
        estimator.fit([[0], [1]], [0, 1])


@pytest.mark.parametrize(
    ("low", "high", "edge"),
    [
        (0, 1, 1),
        (3, 4, 4),
        (5.1, 5.2, 5.2),
        (1.9, 3, 2.5),
        (18_731, 21_950, 20_000),
        (-0.3, 0.4, 0),
        (1e-9, 3e-9, 2e-9),
    ],
)
def test_an_edge_is_the_roundest_number_that_parts_two_values(low, high, edge):
    assert roundest_between(float(low), float(high)) == edge


@pytest.mark.parametrize("scale", [1e-4, 1, 731.7])
def test_the_stated_cut_offs_on_a_score_hold_exactly_at_their_edges(scale):
    random = np.random.default_rng(0)
    scores = random.normal(size=(400, 1)) * scale
    y = np.where(random.random(400) < expit(2 * scores[:, 0] / scale), "bad", "good")
    costs = CostMatrix([[3, 0], [0, 1], [0.5, 0.5]], rows="predicted", classes=["bad", "good"], actions=["a", "b", "c"])
    model = ScoreClassifier(costs, score_classes=["bad"]).fit(scores, y)
    sentence = model.rule_in_words(["score"])
    clauses = [(action, float(cut_off)) for action, cut_off in re.findall(r"'(\w)' above (\S+),", sentence)]
    assert [action for action, _ in clauses] == ["b", "c"] and sentence.endswith("otherwise 'a'.")
    edges = [np.nextafter(cut_off, towards) for _, cut_off in clauses for towards in (-np.inf, cut_off, np.inf)]
    values = [*edges, *scores[:, 0]]
    by_text = [next((action for action, cut_off in clauses if value > cut_off), "a") for value in values]
    assert model.predict(np.transpose([values])).tolist() == by_text
