"""Another system's scores, and a person's own estimator."""

import csv
import re
import runpy
import warnings

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from csviz import CostMatrix, CostSensitiveGMM, LeastCostClassifier, load_model, run_experiment, save_model
from csviz.estimators.external import ScoreClassifier
from tests.cli.calling import facts, refusal, succeeds

COSTS = CostMatrix([[0, 1], [4, 0]], rows="actual", classes=["good", "bad"])
LINES = ["--cost-line", "actual,good,bad", "--cost-line", "good,0,1", "--cost-line", "bad,4,0"]
RISING = {"as it is": lambda p: p, "cubed": lambda p: p**3, "points": lambda p: 600 + 40 * np.log(p / (1 - p))}


def loans(count, seed):
    """Two columns, the true chance of 'bad', and the label."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(count, 2))
    chance = expit(1.5 * X[:, 0] - X[:, 1] - 1)
    return X, chance, np.where(generator.random(count) < chance, "bad", "good")


FRESH = loans(40_000, 99)
IDEAL = np.minimum(4 * FRESH[1], 1 - FRESH[1]).mean()


def true_cost(decisions):
    return np.where(decisions == "bad", 1 - FRESH[1], 4 * FRESH[1]).mean()


@pytest.mark.parametrize("seed", range(3))
def test_any_rising_scale_of_a_score_gives_nearly_the_ideal_cost(seed):
    _, chance, y = loans(1500, seed)
    models = {
        bend: ScoreClassifier(COSTS, score_classes=["bad"]).fit(bend(chance)[:, None], y) for bend in RISING.values()
    }
    costs = [true_cost(model.predict(bend(FRESH[1])[:, None])) for bend, model in models.items()]
    assert max(costs) < 1.03 * IDEAL and np.ptp(costs) < 1e-3


def test_a_score_that_runs_the_other_way_is_used_so_and_noted():
    _, chance, y = loans(1500, 0)
    model = ScoreClassifier(COSTS, score_classes=["bad"]).fit(-chance[:, None], y)
    assert true_cost(model.predict(-FRESH[1][:, None])) < 1.03 * IDEAL and "less likely" in model.notes_[0]


def test_a_score_whose_meaning_jumps_is_followed():
    generator = np.random.default_rng(0)
    score = generator.random(6000)
    y = np.where(generator.random(6000) < np.where(score > 0.37, 0.6, 0.05), "bad", "good")
    said = ScoreClassifier(score_classes=["bad"]).fit(score[:, None], y).predict_proba([[0.34], [0.4]])[:, 0]
    assert said == pytest.approx([0.05, 0.6], abs=0.08)


def test_bent_scores_of_three_classes_are_calibrated():
    generator, values = np.random.default_rng(0), np.array([[0, 1, 6], [2, 0, 1], [1, 3, 0]])
    truth = softmax(1.5 * generator.normal(size=(23_000, 3)), axis=1)
    y, bent = (generator.random((23_000, 1)) > truth.cumsum(axis=1)).sum(axis=1), truth[:, ::-1] ** [3, 1, 0.2]
    model = ScoreClassifier(CostMatrix(values, rows="predicted"), score_classes=[2, 1, 0]).fit(bent[:3000], y[:3000])
    risks = truth[3000:] @ values.T
    assert risks[np.arange(20_000), model.predict(bent[3000:])].mean() < 1.03 * risks.min(axis=1).mean()


@pytest.mark.parametrize(("scores", "y"), [([1, 1, 1, 1], "abab"), ([1, 2], "ab"), ([1e300, -1e300, 0, 0], "abba")])
def test_awkward_scores_give_probabilities(scores, y):
    model = ScoreClassifier(score_classes=["a"]).fit(np.c_[scores], list(y))
    assert model.predict_proba([[-5], [7]]).sum(axis=1) == pytest.approx(1) and model.rule_in_words(["s"])


def scored_file(path, count, seed, bend=RISING["cubed"]):
    X, chance, y = loans(count, seed)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "risk": bend(chance), "outcome": y})
    frame.to_csv(path, index=False)
    return frame


def test_the_stated_rule_is_the_one_that_is_saved_exported_and_applied_next_month(tmp_path):
    data, later, saved, out = (tmp_path / name for name in ("a.csv", "b.csv", "m.csvizmodel", "out.csv"))
    scored_file(data, 2000, 0)
    rows = scored_file(later, 500, 1)[["risk"]]
    rows.to_csv(later, index=False)
    words = ["train", data, "--scores", "bad=risk", *LINES]
    rule = facts(*words, "--out", saved)["rule"]
    cut = float(re.fullmatch(r"The rule on 'risk': 'bad' above (\S+), and otherwise 'good'\.", rule)[1])
    assert cut ** (1 / 3) == pytest.approx(0.2, abs=0.04) and rule in succeeds(*words).out
    succeeds("predict", saved, later, "--out", out)
    succeeds("export", saved, "--out", tmp_path / "rule.py")
    with out.open(encoding="utf-8") as stream:
        decisions = [row["decision"] for row in csv.DictReader(stream)]
    assert decisions == np.where(rows.risk > cut, "bad", "good").tolist()
    assert runpy.run_path(str(tmp_path / "rule.py"))["predict"](rows).tolist() == decisions


def test_scores_are_compared_with_models_that_never_see_them(tmp_path):
    scored_file(data := tmp_path / "a.csv", 300, 0)
    assert run_experiment(data, scores={"bad": "risk"}, model="logistic").model.features == ("a", "b")
    compared = facts("compare", data, "--scores", "bad=3", "--models", "scores,logistic", "--repeats", 1)["models"]
    assert [one["error"] for one in compared] == [None, None]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--scores poor=risk", "no class 'poor'"),
        ("--scores bad=nothing", "no column 'nothing'"),
        ("--scores risk", "CLASS=COLUMN"),
        ("--scores bad=risk --scores good=risk", "two classes"),
        ("--model scores", "--scores CLASS=COLUMN"),
        ("--model own", "in Python"),
    ],
)
def test_slips_are_named(tmp_path, words, cause):
    scored_file(tmp_path / "a.csv", 40, 0)
    assert cause in refusal("train", tmp_path / "a.csv", *words.split())


class Timid(LogisticRegression):
    """Ranks well, and is far too unsure."""

    def predict_proba(self, X):
        return softmax(np.outer(self.decision_function(X) / 5, [0, 1]), axis=1)


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize("inner", [Timid(), LinearSVC(), LGBMClassifier(max_depth=2, verbose=-1, n_jobs=1)], ids=type)
def test_any_classifier_is_calibrated_to_nearly_the_ideal_cost(inner, frozen):
    (X, _, y), (other, _, labels) = loans(2500, 0), loans(2500, 1)
    model = LeastCostClassifier(FrozenEstimator(inner.fit(other, labels)) if frozen else inner, COSTS).fit(X, y)
    assert true_cost(model.predict(FRESH[0])) < 1.06 * IDEAL
    assert not frozen or model.estimator_.estimator is inner


def test_without_calibration_it_is_the_plug_in_rule_with_extra_actions_and_row_costs():
    X, _, y = loans(300, 0)
    chances = Timid().fit(X, y).predict_proba(X)
    costs = CostMatrix(
        [[0, 1], [4, 0], [0.5, 0.5]], rows="predicted", classes=["bad", "good"], actions=["bad", "good", "ask"]
    )
    by_row = costs.values * np.random.default_rng(0).uniform(0.1, 3, (300, 3, 1))
    model = LeastCostClassifier(Timid(), costs, calibration=None).fit(X, y, row_costs=by_row)
    expected = np.einsum("naj,nj->na", by_row, chances)
    assert model.risk(X, by_row) == pytest.approx(expected)
    assert model.predict(X, by_row).tolist() == [costs.actions[at] for at in expected.argmin(axis=1)]
    with pytest.raises(ValueError, match=r'no predict_proba\. Use calibration="auto"'):
        LeastCostClassifier(LinearSVC(), calibration=None).fit(X, y)


def test_a_pipeline_gets_its_rows_as_they_are_and_weights_reach_it():
    texts, y = ["cheap pills now", "lunch at noon", "pills for less", "see you at lunch"] * 8, ["spam", "ham"] * 16
    model = LeastCostClassifier(make_pipeline(CountVectorizer(), MultinomialNB())).fit(texts, y, [3, 1] * 16)
    assert model.predict(["pills", "lunch"]).tolist() == ["spam", "ham"]
    assert model.estimator_[-1].class_count_.tolist() == [16, 48]


def test_scikit_learns_contract():
    by_row = "folds are drawn by row"
    cannot_hold = {f"check_sample_weight_equivalence_on_{kind}_data": by_row for kind in ("dense", "sparse")}
    with warnings.catch_warnings(action="ignore"):
        check_estimator(LeastCostClassifier(GaussianNB()), expected_failed_checks=cannot_hold)


def test_an_experiment_takes_a_pipeline_a_plain_estimator_or_one_of_ours(tmp_path):
    frame = scored_file(tmp_path / "a.csv", 400, 0).drop(columns="risk")
    frame.insert(0, "area", np.where(frame.a > 0, "north", "south"))
    frame.to_csv(data := tmp_path / "a.csv", index=False)
    pipeline = make_pipeline(make_column_transformer((OneHotEncoder(), ["area"]), ("passthrough", ["b"])), GaussianNB())
    piped, plain = (run_experiment(data, model=model) for model in (pipeline, LogisticRegression()))
    assert not any("filled and encoded" in note for note in piped.notes)
    assert any("filled and encoded" in note for note in plain.notes)
    assert max(run.summary["test"]["mean_cost"] for run in (piped, plain)) < 0.3

    fitted = pipeline.fit(frame.drop(columns="outcome"), frame.outcome)
    trusted = run_experiment(data, model=LeastCostClassifier(FrozenEstimator(fitted), calibration=None))
    assert trusted.model.predict(frame).tolist() == fitted.predict(frame).tolist()
    with pytest.raises(ValueError, match=r"Pipeline cannot be stored without its code.*--scores"):
        save_model(piped.model, tmp_path / "model")
    with pytest.raises(ValueError, match="trained on 2 unnamed columns"):
        run_experiment(data, model=FrozenEstimator(LogisticRegression().fit(FRESH[0], FRESH[2])))

    save_model(run_experiment(data, model=CostSensitiveGMM(n_components=1)).model, tmp_path / "model")
    assert load_model(tmp_path / "model").estimator.spec.settings.n_components == 1


def test_classes_of_one_row_do_not_stop_the_calibration():
    X, y = np.random.default_rng(0).normal(size=(65, 2)), np.append(np.arange(60) % 2, [2, 3, 4, 5, 6])
    assert list(np.sort(LeastCostClassifier(LogisticRegression()).fit(X, y).rule_.held_out[0])) == list(range(60))
