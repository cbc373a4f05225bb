"""Reasons and the three explanations, on data whose truth is known."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from csviz.costs.sheet import Cell, CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.data.splits import Split
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.explain.breakdown import Estimate, breakdown_of, breakdown_sentence
from csviz.explain.importance import importance_of
from csviz.explain.reasons import Reasoner
from csviz.explain.reliability import class_scores, reliability_of, threshold_sentence
from csviz.explain.row_explanation import explain_row
from csviz.explain.row_listing import COST_COLUMN, Query, listing_of
from csviz.figures.maps.probe import probe_at
from csviz.figures.scene import Scene, Viewpoint
from csviz.readers.writing import write_dataset
from csviz.scoring.score_file import ScoringOptions, score_file
from tests.benchmarks.reasons import is_strongest

CLASSES = ("good", "bad")
COSTS = CostSheet.of(np.array([[0, 5], [1, 0]]), CLASSES)
SETTINGS = {
    "logistic": {"features": "linear", "C": 10.0},
    "adversarial": {"features": "linear", "alpha": 1e-3},
    "gmm-baseline": {"n_components": 1},
}


def applicants(rows=1200, idle=2, copies=1):
    """Debt and renting make a loan bad. In the north, which no model sees, the labels are mere luck."""
    random = np.random.default_rng(0)
    debt, luck, *noise = random.normal(size=(2 + idle, rows)).round(4)
    rents, region = 1.0 * (random.random(rows) < 0.6), 1.0 * random.choice(3, rows, p=[0.45, 0.45, 0.1])
    bad = np.where(region == 2, random.random(rows) < 0.5, 3 * debt + 2 * rents + luck > 2.5)
    columns = [Column("debt", debt), Column("home", rents, ("own", "rent"))]
    columns += [Column(f"idle{number}", values) for number, values in enumerate(noise)]
    features = tuple(column.name for column in columns)
    columns += [Column("region", region, ("east", "west", "north")), Column("person", 1.0 * np.arange(rows))]
    columns += [Column("amount", random.lognormal(0, 1, rows).round(2))]
    copied = tuple(replace(column, values=column.values.repeat(copies)) for column in columns)
    y = bad.astype(np.intp).repeat(copies)
    return Dataset("applicants", copied, features, "outcome", CLASSES, y, np.arange(1, len(y) + 1))


def trained(model="logistic", data=None, costs=COSTS, **fields):
    return run(Experiment(data or applicants(), costs, model=model, settings=SETTINGS, **fields))


@pytest.fixture(scope="module")
def result():
    return trained()


def test_the_rise_in_cost_is_that_of_trying_every_other_rows_value():
    result = trained(costs=COSTS.with_cell(0, 1, Cell(5, "amount")))
    test, found = result.test, importance_of(result, "test")
    amounts, X = result.data.column("amount").values[test.rows], result.data.X[test.rows]
    paid = []
    for debt in X[:, 0]:
        refused = result.model.respond(
            np.column_stack([np.full(len(X), debt), X[:, 1:]]), {"amount": amounts}
        ).decisions
        paid.append(np.where(test.actual == 1, 5 * amounts * (1 - refused), refused).mean())
    first = found.columns[0]
    assert first.name == "debt" and first.cost_increase == pytest.approx(np.mean(paid) - test.mean_cost, rel=0.12)
    assert not {"idle0", "idle1"} & {rise.name for rise in found.clear}


def test_folds_are_shuffled_under_the_models_that_never_saw_them():
    luck = replace(applicants(90, idle=40), y=np.random.default_rng(1).integers(2, size=90))
    result = trained(data=luck, costs=CostSheet.zero_one(CLASSES), split=Split("folds", folds=3))
    seen, unseen = ([rise.cost_increase for rise in importance_of(result, part).columns] for part in ("train", "test"))
    assert abs(np.mean(unseen)) < 0.02 < np.mean(seen)


def test_copies_of_a_person_do_not_narrow_the_intervals():
    data = applicants(300, copies=6)
    grouped = trained(data=data, split=Split("group", column="person"))
    naive = replace(grouped, test=replace(grouped.test, groups=None))

    def widths(result):
        found = importance_of(result, "test").columns[0], breakdown_of(result, "test", "home").groups[1].mistakes
        return np.ptp([one.interval for one in found], axis=1)

    assert (widths(grouped) > 1.7 * widths(naive)).all()


def test_a_group_that_is_treated_worse_shows_even_by_an_ignored_column():
    result = trained(data=applicants(4000), class_shares=(0.9, 0.1))
    test, found = result.test, breakdown_of(result, "test", "region")
    frame = pd.DataFrame({"region": result.data.table()["region"][test.rows], "paid": test.paid * test.weights})
    sums = frame.assign(weight=test.weights).groupby("region").sum()
    assert {group.name: group.cost.value for group in found.groups} == pytest.approx(dict(sums.paid / sums.weight))
    assert [group.name for group in found.groups if group.has_higher_cost] == ["north"]
    assert breakdown_of(result, "test", None).was_chosen


def test_a_group_with_more_mistakes_is_not_said_to_cost_more(result):
    found, low, high = breakdown_of(result, "test", "region"), Estimate(0.1, (0, 0.2)), Estimate(0.55, (0.4, 0.6))
    east, west, north = (replace(one, cost=low, others_cost=low, others_mistakes=low) for one in found.groups)
    groups = replace(east, cost=high), replace(west, mistakes=high), replace(north, cost=high)
    assert breakdown_sentence(replace(found, groups=groups)).endswith(
        "0.550 each, against 0.100 for the rest. Also clearly dearer: 'north'. "
        "Not clearly dearer, but with more mistakes: 'west'."
    )


@pytest.mark.parametrize(("by", "places"), [("debt", 3), ("person", 0)])
def test_the_ends_of_bands_have_the_same_decimals(result, by, places):
    ends = [end for group in breakdown_of(result, "test", by).groups for end in group.name.split(" to ")]
    assert {len(end.partition(".")[2]) for end in ends} == {places}


@pytest.mark.parametrize("by", ["debt", "person", "outcome"])
def test_every_row_is_in_one_group(result, by):
    groups = breakdown_of(result, "test", by).groups
    assert sum(group.rows for group in groups) == len(result.test)
    assert len({group.name for group in groups}) == len(groups) == (2 if by == "outcome" else 5)


def test_only_wrong_probabilities_lose_money():
    result = trained(data=applicants(6000))
    sound = reliability_of(result, "test")
    assert [threshold.probability for threshold in sound.curves[1].thresholds] == pytest.approx([1 / 6])
    assert sound.recalibration_saving.interval[0] < 0 < sound.recalibration_saving.interval[1]
    assert "chooses 'bad' above 17%, and otherwise 'good'" in threshold_sentence(sound)
    odds = result.test.probabilities * [12, 1]
    chances = odds / odds.sum(axis=1, keepdims=True)
    rosy = replace(result.test.deciding(1 * (chances[:, 1] > 1 / 6)), probabilities=chances)
    found = reliability_of(replace(result, test=rosy), "test")
    assert found.recalibration_saving.is_clear and found.recalibration_saving.mean == pytest.approx(
        rosy.mean_cost - result.test.mean_cost, abs=0.04
    )
    assert threshold_sentence(reliability_of(trained("cost-blind"), "test")) == ""
    assert all(point.predicted < point.observed.value for point in found.curves[1].bins[2:])


@pytest.mark.parametrize("model", ["logistic", "adversarial", "gmm-baseline", "structured-svm"])
def test_reasons_name_the_columns_that_set_the_label(model):
    result = trained(model, applicants(600, idle=12))
    stored = result.data.X[result.test.rows]
    said, reasoner = result.model.respond(stored), Reasoner(with_training_summary(result))
    found = reasoner.reasons(stored, said, 3).columns
    assert (found[(np.abs(stored[:, 0]) > 1.2) & ((stored[:, 0] > 0) == said.decisions), 0] == 0).mean() > 0.95
    names_home = (found == 1).any(axis=1)
    moved = stored.copy()
    moved[:, 1] = 1 - stored[:, 1]
    before, after = (
        class_scores(result.model.respond(rows), COSTS.factors, COSTS.right_actions) for rows in (stored, moved)
    )
    assert (after < before)[names_home, said.decisions[names_home]].all()  # the other home would weaken the decision
    assert names_home[said.decisions == 1].any()  # though it is the commonest category


@pytest.mark.parametrize("model", ["gmm", "csovo", "forest"])
def test_on_wide_rows_the_first_reason_is_the_strongest(model):
    data = applicants(240, idle=20)
    result = trained(model, data.with_features([name for name in data.features if name != "home"]))
    stored = result.data.X[result.test.rows]
    first = Reasoner(result.model).reasons(stored, result.model.respond(stored), 3).columns[:, 0]
    assert (first >= 0).mean() > 0.5
    assert is_strongest(result.model, stored, first)[first >= 0].all()


def test_a_column_of_noise_is_seldom_a_reason():
    result = trained(data=applicants(idle=6))
    stored = result.data.X[result.test.rows]
    found = Reasoner(with_training_summary(result)).reasons(stored, result.model.respond(stored), 3).columns
    assert max((found == noise).any(axis=1).mean() for noise in range(2, 8)) < 0.05
    assert (found[np.abs(stored[:, 0]) > 1, 0] >= 0).mean() > 0.95


@pytest.mark.parametrize("categories", [None, ("own", "rent")])
def test_a_blank_can_be_the_reason(categories):
    data = applicants(400)
    is_blank = np.arange(len(data)) % 5 == 0
    employer = Column("employer", np.where(is_blank, np.nan, np.arange(len(data)) % 2), categories)
    data = replace(data, columns=(*data.columns, employer), features=(*data.features, "employer"), y=data.y | is_blank)
    result = trained(data=data)
    row = next(row for row in result.test.rows if is_blank[row] and data.column("debt").values[row] < -0.5)
    assert "most for: employer is blank" in explain_row(result, "test", row).reasons


def test_codes_and_times_are_grouped_and_named_as_the_person_knows_them():
    data = applicants(1500)
    random = np.random.default_rng(1)
    branches = random.integers(100, 160, len(data))
    y = data.y | np.isin(branches, random.choice(np.arange(100, 160), 20))
    moments = np.datetime64("2024-01-01T00:00") + np.arange(len(data)) * 100
    opened = Column("opened", 1.0 * np.arange(len(data)), tuple(map(str, moments)), is_date=True)
    columns = (*data.columns, Column("branch", 1.0 * branches), opened)
    result = trained(data=replace(data, columns=columns, features=(*data.features, "branch", "opened"), y=y))
    *named, rest = (group.name for group in breakdown_of(result, "test", "branch").groups)
    assert set(map(int, named)) < set(branches) and rest.endswith("others)")
    assert re.fullmatch(r"2024-01-01 to 2024-01-\d\d", breakdown_of(result, "test", "opened").groups[0].name)
    assert {rise.name for rise in importance_of(result, "test").columns[:2]} == {"debt", "branch"}
    reasons = " ".join(explain_row(result, "test", row).reasons for row in result.test.rows[:30])
    assert re.search(r"branch = 1\d\d[.;]", reasons)


def test_an_amount_is_a_reason_only_where_it_moves_the_threshold():
    both = COSTS.with_cell(0, 1, Cell(5, "amount")).with_cell(1, 0, Cell(1, "amount"))
    for costs, is_reason in ((both, False), (both.with_cell(1, 0, Cell(1)), True)):
        result = trained(costs=costs)
        texts = [explain_row(result, "test", row).reasons for row in result.test.rows[:40]]
        assert any("amount" in text for text in texts) == is_reason


def test_scored_rows_get_the_reasons_that_the_window_gives(tmp_path):
    result = trained(data=applicants(300, idle=9))
    write_dataset(result.data, tmp_path / "rows.csv")
    score_file(
        with_training_summary(result), tmp_path / "rows.csv", tmp_path / "out.csv", scoring=ScoringOptions(reasons=3)
    )
    scored = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    assert list(scored.columns[-5:]) == ["saving", "reason 1", "reason 2", "reason 3", "problem"]
    for row in result.test.rows[:25]:
        account, written = explain_row(result, "test", row), "; ".join(filter(None, scored.iloc[row, -4:-1]))
        assert f"{written}." in account.reasons if written else account.reasons.startswith("No one column")
        assert f"gets “{scored.decision[row]}”" in account.decision and account.chances.startswith("Chances")


def test_the_game_on_the_blend_writes_and_says_its_probabilities(tmp_path):
    result = run(Experiment(applicants(150), COSTS))
    write_dataset(result.data, tmp_path / "rows.csv")
    score_file(result.model, tmp_path / "rows.csv", tmp_path / "out.csv")
    scored = pd.read_csv(tmp_path / "out.csv")
    assert scored["expected cost: good"].to_numpy() == pytest.approx(5 * scored["probability: bad"], rel=1e-4)
    row = int((scored["probability: bad"] - 0.5).abs().idxmin())
    assert f"“bad” {scored['probability: bad'][row]:.0%}" in explain_row(result, "test", row).chances


def test_a_row_that_a_count_moved_says_so_and_a_model_needs_no_memory(result, tmp_path):
    write_dataset(result.data, tmp_path / "rows.csv")
    score_file(
        result.model, tmp_path / "rows.csv", tmp_path / "out.csv", scoring=ScoringOptions(at_most={"bad": 9}, reasons=1)
    )
    scored = pd.read_csv(tmp_path / "out.csv", keep_default_na=False)
    moved = (result.model.respond(result.data.X).decisions == 1) & (scored.decision == "good")
    assert (scored["reason 1"].str.startswith("moved from 'bad'") == moved).all()
    assert scored["reason 1"][scored.decision == "bad"].str.fullmatch(r"debt = [\d.]+ \(high\)").all()


def test_hedging_is_the_games_word_and_never_at_over_99_percent():
    result = trained("adversarial")
    probe = probe_at(Scene(result, Viewpoint()))
    for share, hedges in ((0.7, True), (0.995, False)):
        mixed = replace(probe, preference=np.where(np.arange(2) == probe.decision, share, 1 - share))
        assert ("hedges" in mixed.sentence) == hedges
        assert not any(word in mixed.plain_sentence for word in ("hedge", "worst-case", "adversary"))


@pytest.mark.parametrize(
    ("search", "wanted"),
    [
        ("NOR", "region == 'north'"),
        ("debt > 1 and home = rent", "debt > 1 and home == 'rent'"),
        ("region != east and amount<=0.5", "region != 'east' and amount <= 0.5"),
        ("no such thing", "debt > 99"),
    ],
)
def test_rows_are_searched_and_sorted(result, search, wanted):
    frame = pd.DataFrame(result.data.table()).loc[result.test.rows].assign(paid=result.test.paid)
    expected = frame.query(wanted).sort_values("paid", ascending=False, kind="stable")
    assert list(listing_of(result, Query(search=search, sort_by=COST_COLUMN, descending=True)).rows) == list(
        expected.index
    )
