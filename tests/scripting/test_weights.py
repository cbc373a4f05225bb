"""`--weight`, held against the same table written out case by case."""

import numpy as np
import pandas as pd
import pytest

from csviz import read_data, run_experiment
from csviz.common.errors import InputError
from tests.cli.calling import facts

COSTS = ["actual,good,bad", "good,0,1", "bad,5,0"]


def saved(table, path):
    table.to_csv(path, index=False)
    return path


def written_out(table):
    return table.loc[table.index.repeat(table["n"])].drop(columns="n")


def count_table(cases_in_cell=100):
    """Twelve cells, in which from 2% to 46% of the cases are bad."""
    rows = []
    for cell in range(12):
        n_bad = cases_in_cell * (2 + 4 * cell) // 100
        place = {"band": cell // 3, "region": "nsw"[cell % 3]}
        rows.append(place | {"n": n_bad, "outcome": "bad"})
        rows.append(place | {"n": cases_in_cell - n_bad, "outcome": "good"})
    return pd.DataFrame(rows)


def sample(n_rows, seed):
    """Every bad case is kept, and one good case in ten."""
    random = np.random.default_rng(seed)
    is_bad = random.random(n_rows) < 0.5
    x = random.normal(size=n_rows) + 2 * is_bad
    return pd.DataFrame({"x": x.round(4), "n": np.where(is_bad, 1, 10), "outcome": np.where(is_bad, "bad", "good")})


def trained(path, **options):
    return run_experiment(path, model="logistic", cost_lines=COSTS, label="outcome", **options)


@pytest.mark.parametrize(
    "options", [{}, {"folds": 3}, {"limits": ["actual=bad,at-most=20%"]}], ids=["hold-out", "folds", "limit"]
)
def test_a_table_of_counts_gives_the_figures_of_its_cases(tmp_path, options):
    counts = trained(saved(count_table(), tmp_path / "counts.csv"), weight="n", **options).summary
    cases = trained(saved(written_out(count_table()), tmp_path / "cases.csv"), **options).summary
    assert np.sum(counts["test"]["confusion"]) == np.sum(cases["test"]["confusion"])
    assert counts["test"]["mean_cost"] == pytest.approx(cases["test"]["mean_cost"], abs=0.08)  # other cases are drawn
    assert np.ptp(counts["test"]["interval"]) == pytest.approx(np.ptp(cases["test"]["interval"]), rel=0.25)
    single_costs = [[answer["mean_cost"] for answer in one["single_answers"]] for one in (counts, cases)]
    assert single_costs[0] == pytest.approx(single_costs[1])


def test_a_table_of_many_millions_of_cases_stays_small_and_exact(tmp_path):
    table = count_table(10**8)
    data = read_data(saved(table, tmp_path / "counts.csv"), weight="n")
    assert len(data) < 51_000 and data.features == ("band", "region")
    assert data.class_cases.tolist() == table.groupby("outcome")["n"].sum().tolist()


def test_a_rare_costly_class_among_a_million_cases_gets_a_useful_interval(tmp_path):
    table = pd.DataFrame({"test": list("ppnn"), "outcome": ["bad", "good"] * 2, "n": [90, 5000, 10, 994_900]})
    costs = ["actual,good,bad", "good,0,1", "bad,200,0"]
    path = saved(table, tmp_path / "counts.csv")
    low, high = run_experiment(path, model="logistic", cost_lines=costs, weight="n").summary["test"]["interval"]
    assert 0.005 < low < high < 0.02  # the false alarms alone cost 0.005, and calling nobody bad costs 0.02


def test_inspect_counts_cases(tmp_path):
    said = facts("inspect", saved(count_table(), tmp_path / "counts.csv"), "--weight", "n")
    assert (said["rows"], said["weight"], said["ignored"]) == (24, "n", [])
    assert said["class_counts"] == {"bad": 288, "good": 912}


def test_sampled_rows_are_priced_as_their_cases_but_count_once_in_an_interval(tmp_path):
    training, test = sample(600, 0), sample(600, 1)
    weighted = trained(saved(training, tmp_path / "a.csv"), test=saved(test, tmp_path / "b.csv"), weight="n")
    decisions = weighted.model.predict(test)
    paid = np.where(decisions == test["outcome"], 0, np.where(decisions == "good", 5, 1))
    figures = weighted.summary["test"]
    assert figures["mean_cost"] == pytest.approx(np.average(paid, weights=test["n"]))
    assert figures["confusion"] == pd.crosstab(decisions, test["outcome"], test["n"], aggfunc="sum").values.tolist()
    always_good = next(one for one in weighted.summary["single_answers"] if one["action"] == "good")
    assert always_good["total_saving"] == pytest.approx(5 * (test["outcome"] == "bad").sum() - paid @ test["n"])

    resamples = np.random.default_rng(0).integers(600, size=(500, 600))
    bootstrap = np.average(paid[resamples], weights=test["n"].to_numpy()[resamples], axis=1)
    assert np.ptp(figures["interval"]) == pytest.approx(2 * 1.96 * bootstrap.std(), rel=0.35)


@pytest.mark.parametrize("model", ["logistic", "blend", "gmm-baseline"])
def test_training_learns_the_weighted_chances(tmp_path, model):
    path = saved(sample(800, 0), tmp_path / "a.csv")
    fitted = run_experiment(path, model=model, weight="n", test_fraction=0).model
    midway = fitted.predict_proba({"x": np.linspace(0.8, 1.2, 9)})[:, 0].mean()
    assert midway == pytest.approx(1 / 11, abs=0.06)  # it would be a half without the weights


def test_the_scale_of_sampling_weights_changes_only_the_totals(tmp_path):
    table = sample(300, 0)
    small = trained(saved(table.assign(n=table["n"] / 1024), tmp_path / "a.csv"), weight="n").summary["test"]
    large = trained(saved(table.assign(n=table["n"] * 1024), tmp_path / "b.csv"), weight="n").summary["test"]
    assert (small["mean_cost"], *small["interval"]) == pytest.approx((large["mean_cost"], *large["interval"]))
    assert np.sum(large["confusion"]) == pytest.approx(1024**2 * np.sum(small["confusion"]))


def test_a_sample_with_few_values_is_not_taken_for_counts(tmp_path):
    table = sample(300, 0)
    data = read_data(saved(table.assign(x=table["x"].round()), tmp_path / "a.csv"), weight="n")
    assert len(data) == 300 and not data.from_counts


@pytest.mark.parametrize(("cell", "fault"), [("-2", "a negative number"), ("", "no number"), ("many", "no number")])
def test_a_bad_weight_is_refused_by_its_line(tmp_path, cell, fault):
    table = sample(40, 0).astype(str)
    table.loc[5, "n"] = cell
    with pytest.raises(InputError, match=f"'n' has {fault} at line 7"):
        read_data(saved(table, tmp_path / "a.csv"), weight="n")


def test_rows_that_stand_for_nobody_are_left_out_and_the_weight_is_never_a_feature(tmp_path):
    table = sample(40, 0)
    table.loc[:2, "n"] = 0
    path = saved(table, tmp_path / "a.csv")
    data = read_data(path, weight="n")
    assert len(data) == 37 and "Left out 3 rows with a weight of 0." in data.notes
    with pytest.raises(InputError, match="holds the rows' weights"):
        trained(path, weight="n", features=["x", "n"])
    with pytest.raises(InputError, match="both the label and the weight"):
        read_data(path, weight="n", label="n")
