import io

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linear_sum_assignment

from csviz import run_experiment
from csviz.costs.sheet import CostSheet
from csviz.experiment.run import run
from csviz.scoring.score_file import ScoringOptions, score_file
from tests.cli.calling import facts, refusal, succeeds
from tests.scoring.applicants import applicants, experiment_on, model_on, written

ACTIONS = ["bad", "good", "review"]


@pytest.fixture
def path(tmp_path):
    return written(applicants(200, 1), tmp_path / "a.csv")


def predicted(*words):
    rows = pd.read_csv(io.StringIO(succeeds("predict", *words).out))
    return rows, rows[[f"expected cost: {action}" for action in ACTIONS]].to_numpy()


def test_the_saving_is_the_lead_over_the_next_best_action(model_file, path):
    rows, costs = predicted(model_file, path)
    assert list(rows.columns[-2:]) == ["saving", "problem"]
    np.testing.assert_allclose(rows.saving, np.diff(np.sort(costs))[:, 0], atol=0.02)


@pytest.mark.parametrize(
    ("name", "settings"),
    [("gmm", {"n_components": 1, "teacher": False}), ("adversarial", {"features": "linear", "alpha": 0.01})],
)
def test_numbers_that_are_not_calibrated_are_neither_probabilities_nor_money(path, name, settings):
    model = model_on(applicants(200, 0), name, settings={name: settings})
    scored = score_file(model, path, out := io.BytesIO(), scoring=ScoringOptions(at_most={"good": 5}))
    rows = pd.read_csv(io.BytesIO(out.getvalue()))
    assert not [column for column in rows if column.startswith(("probability", "expected cost"))]
    assert rows.saving.isna().all() and scored.expected_cost is None


def test_the_rows_that_gain_most_get_the_action(model_file, path):
    free, _ = predicted(model_file, path)
    held, _ = predicted(model_file, path, "--at-most", "bad=10")
    refused = free[free.decision == "bad"]
    assert len(refused) > 10
    assert set(held.index[held.decision == "bad"]) == set(refused.nlargest(10, "saving").index)
    assert (held.decision == free.decision)[free.decision != "bad"].all()
    assert ((held.saving < 0) == (held.decision != free.decision)).all()
    assert predicted(model_file, path, "--at-most", "bad=200")[0].drop(columns="rank").equals(free)


@pytest.mark.parametrize("room", [(20, 200, 5), (200, 30, 0), (70, 60, 70)])
def test_several_counts_cost_the_least_that_they_can(model_file, path, room, monkeypatch):
    monkeypatch.setattr("csviz.scoring.deciding._MAX_COSTS_PER_BLOCK", 400)
    flags = [f"--at-most={action}={count}" for action, count in zip(ACTIONS, room, strict=True) if count < 200]
    rows, costs = predicted(model_file, path, *flags)
    chosen, seats = rows.decision.map(ACTIONS.index).to_numpy(), np.repeat(costs, room, axis=1)
    assert (np.bincount(chosen, minlength=3) <= room).all()
    assert costs[np.arange(200), chosen].sum() == pytest.approx(seats[linear_sum_assignment(seats)].sum(), rel=1e-5)


@pytest.mark.parametrize(("name", "settings"), [("adversarial", {"features": "linear", "alpha": 0.01}), ("csova", {})])
def test_a_model_without_probabilities_keeps_its_decisions_where_it_may(path, name, settings):
    experiment = experiment_on(applicants(150, 0), name, settings={name: settings})
    model = run(experiment.with_costs(CostSheet.of([[0, 1], [3, 0]], experiment.costs.classes))).model

    def decisions(**at_most):
        score_file(model, path, out := io.BytesIO(), scoring=ScoringOptions(at_most=at_most))
        return pd.read_csv(io.BytesIO(out.getvalue())).decision

    free = decisions()
    commonest = free.mode()[0]
    held = decisions(**{commonest: 7})
    assert (held == commonest).sum() == 7 and (held == free)[free != commonest].all()
    assert decisions(**{commonest: 200}).equals(free)


def test_counts_are_no_drift_and_void_the_promise(model_file, path, tmp_path):
    found = facts("predict", model_file, path, "--at-most", "good=0", "--out", tmp_path / "out.csv")
    assert (found["decisions"]["good"], found["drift"], found["promised"]["kept"]) == (0, [], None)


@pytest.mark.parametrize(
    ("counts", "words"),
    [(["call=5"], "no action 'call'"), (["bad=-1"], "whole number"), (["bad=1", "good=1", "review=1"], "allow 3 rows")],
)
def test_counts_that_cannot_be_kept(model_file, path, counts, words):
    assert words in refusal("predict", model_file, path, *(f"--at-most={count}" for count in counts))


def capped(model, frame, path, **at_most):
    """Return the scored rows under these counts, in the order of their column `id`, and the notes."""
    scored = score_file(model, written(frame, path), out := io.BytesIO(), scoring=ScoringOptions(at_most=at_most))
    return pd.read_csv(io.BytesIO(out.getvalue())).sort_values("id", ignore_index=True), scored.notes


@pytest.mark.parametrize("direction", [1, -1])
def test_rows_of_one_calibrated_probability_are_ranked_by_their_raw_score(tmp_path, direction):
    rng = np.random.default_rng(0)
    risk = rng.random(600)
    training = pd.DataFrame({"p": direction * risk, "y": np.where(rng.random(600) < risk, "bad", "good")})
    model = run_experiment(written(training, tmp_path / "train.csv"), scores={"bad": "p"}).model
    beyond_training = pd.DataFrame({"id": range(40), "p": direction * (1.1 + np.arange(40) / 1e4)})
    rows, _ = capped(model, beyond_training.sample(frac=1, random_state=0), tmp_path / "a.csv", bad=5)
    assert rows["probability: bad"].nunique() == 1
    assert rows.id[rows.decision == "bad"].tolist() == [35, 36, 37, 38, 39]


@pytest.mark.parametrize("count", [5, 40])
def test_rows_for_which_a_game_plays_alike_are_ranked_by_their_potentials(tmp_path, count):
    settings = {"adversarial": {"features": "linear", "alpha": 0.01}}
    experiment = experiment_on(applicants(300, 0), "adversarial", settings=settings)
    model = run(experiment.with_costs(CostSheet.of([[0, 1], [3, 0]], experiment.costs.classes))).model
    new = applicants(300, 1).assign(id=range(300))
    rows, _ = capped(model, new, tmp_path / "a.csv", bad=count)
    potentials = model.respond(model.reader.read_table(new, model.features).stored).potentials
    most_likely_bad = np.argsort(potentials[:, 1] - potentials[:, 0])[:count]
    assert set(rows.id[rows.decision == "bad"]) == set(most_likely_bad)


@pytest.mark.parametrize("at_most", [{"bad": 7}, {"bad": 7, "review": 4}, {"bad": 30, "good": 45, "review": 25}])
def test_shuffling_a_file_of_rows_that_the_model_cannot_tell_apart_changes_no_decision(model, tmp_path, at_most):
    kinds = applicants(200, 1).dropna()
    kinds = kinds.groupby(model.predict(kinds)).head(1)
    new = kinds.loc[kinds.index.repeat(33)].assign(id=range(99))
    rows, notes = capped(model, new, tmp_path / "a.csv", **at_most)
    assert any("drawn by lot" in note for note in notes)
    assert (rows.decision == "bad").sum() == at_most["bad"]
    for seed in range(3):
        shuffled, _ = capped(model, new.sample(frac=1, random_state=seed), tmp_path / "a.csv", **at_most)
        assert shuffled.decision.tolist() == rows.decision.tolist()
