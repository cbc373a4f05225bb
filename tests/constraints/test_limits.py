"""The search for costs, against known truth and plain counting."""

import pickle
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from csviz import CostMatrix, CostSearch, LeastCostClassifier, Limit, load_model, save_model
from csviz.constraints.bounds import clopper_pearson_interval, target_share
from csviz.constraints.finding import UnmetLimits
from csviz.estimators.catalog import make_estimator
from csviz.estimators.external import ScoreClassifier
from tests.benchmarks.limits import TIED_LIMITS, searcher
from tests.models import known_truth as truth

FRESH = truth.sample(10_000, 10**6)[0]
BELIEFS = truth.posteriors(FRESH)


def logistic(cost=truth.COSTS):
    return make_estimator("logistic", cost=cost, features="linear", C=100.0)


def true_shares(search):
    return truth.true_shares(truth.true_confusion(search.predict(FRESH), BELIEFS))


def test_the_rule_is_near_the_ideal_one():
    found = [
        CostSearch(logistic(), limits=truth.LIMITS, confidence=None).fit(*truth.sample(3000, seed)) for seed in range(5)
    ]
    confusion = np.mean([truth.true_confusion(search.predict(FRESH), BELIEFS) for search in found], axis=0)
    assert truth.true_shares(confusion) == pytest.approx([0.1, 0.15], abs=0.015)
    assert (confusion * truth.VALUES).sum() == pytest.approx(truth.ideal_cost(BELIEFS), rel=0.05)


def test_confidence_keeps_a_limit_that_otherwise_holds_half_the_time():
    def shares(confidence):
        # Both limits: while it may refer freely, the cheapest rule misses only 9% of the sick, and the first is slack.
        search = CostSearch(logistic(), limits=truth.LIMITS, confidence=confidence)
        return np.array([true_shares(search.fit(*truth.sample(600, seed)))[0] for seed in range(30)])

    unsure = shares(None)
    assert unsure.mean() == pytest.approx(0.1, abs=0.015)  # three standard errors
    assert 8 <= (unsure <= 0.1).sum() <= 22 and (shares(0.95) <= 0.1).sum() >= 27


@pytest.mark.parametrize(
    "estimator",
    [
        make_estimator("adversarial", cost=truth.COSTS, features="linear"),
        LeastCostClassifier(GaussianNB(), truth.COSTS),
        LeastCostClassifier(GaussianNB(), truth.COSTS, calibration=None),
        LeastCostClassifier(FrozenEstimator(GaussianNB().fit(*truth.sample(500, 1))), truth.COSTS),
    ],
    ids=["trained on costs", "wrapped", "trusted", "frozen"],
)
def test_other_kinds_of_model_keep_a_limit(estimator):
    search = CostSearch(estimator, limits=[Limit(0.1, predicted="refer")]).fit(*truth.sample(900, 0))
    assert search.prices_[0] > 0 and true_shares(search)[1] < 0.13


def test_it_is_the_plain_model_at_the_implied_costs_and_is_scored_at_ones_own(tmp_path):
    X, y = truth.sample(800, 0)
    X = pd.DataFrame(X, columns=["a", "b"])
    search = CostSearch(logistic(), limits=truth.LIMITS).fit(X, y)
    added, decisions = np.zeros((4, 3)), search.predict(X)
    added[:2, 2] += search.prices_[0]
    added[3] += search.prices_[1]
    assert search.cost_.values == pytest.approx(truth.VALUES + added)
    save_model(search, tmp_path / "model")
    for same in (logistic(search.cost_).fit(X, y), load_model(tmp_path / "model"), pickle.loads(pickle.dumps(search))):
        assert (same.predict(X) == decisions).all()
    paid = [truth.VALUES[truth.ACTIONS.index(a), truth.CLASSES.index(j)] for a, j in zip(decisions, y, strict=True)]
    assert search.score(X, y) == pytest.approx(-np.mean(paid))


def test_surcharges_are_added_to_costs_by_row():
    X, y = truth.sample(2000, 0)
    costs = np.random.default_rng(0).uniform(1, 3, (2000, 1, 1)) * (1 - np.eye(3))
    search = CostSearch(logistic(None), limits=[Limit(0.1, actual="sick")], confidence=None).fit(X, y, row_costs=costs)
    assert np.mean(search.predict(X, costs)[y == "sick"] != "sick") == pytest.approx(0.1, abs=0.015)


def test_a_clash_is_named_and_each_way_out_works():
    X, y = truth.sample(600, 0)
    limits = [Limit(0.02, actual="sick"), Limit(0.9, actual="mild"), Limit(0.1, predicted="sick")]
    search = CostSearch(logistic(None), limits=limits, confidence=None)
    with pytest.raises(
        UnmetLimits, match="“at most 2% of sick missed” and “at most 10% of rows given sick” clash"
    ) as e:
        search.fit(X, y)
    assert len(e.value.nearest) == 2
    for (looser,) in e.value.nearest:
        changed = [looser if replace(limit, at_most=looser.at_most) == looser else limit for limit in limits]
        assert clone(search).set_params(limits=changed).fit(X, y).prices_.any()


def test_too_few_rows_say_how_many_it_would_take():
    y = np.repeat(["sick", "well"], [36, 100])
    X = np.random.default_rng(0).normal(size=(136, 1)) + (y == "sick")[:, None]
    with pytest.raises(ValueError, match=r"take 59\. With 36 .* can be promised is 8%.* --confidence average"):
        CostSearch(logistic(None), limits=[Limit(0.05, actual="sick")]).fit(X, y)
    assert 0.95**59 < 0.05 < 0.95**58


def test_one_answer_for_everybody_is_owned_up_to():
    X, y = np.random.default_rng(0).normal(size=(200, 1)), np.arange(200) % 2
    search = CostSearch(logistic(None), limits=[Limit(0, predicted=0)], confidence=None).fit(X, y)
    assert "only by giving everybody the same answer, '1'" in " ".join(search.notes_)


@pytest.mark.parametrize(("count", "rows"), [(0, 36), (7, 120), (50, 50)])
def test_intervals_and_aims_agree_with_scipy(count, rows):
    assert clopper_pearson_interval(count, rows) == pytest.approx(binomtest(count, rows).proportion_ci())
    allowed = round(target_share(0.2, rows, 0.95) * rows)
    low, high = (binomtest(k, rows, 0.2, "less").pvalue for k in (allowed, allowed + 1))
    assert low <= 0.05 < high


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"limits": [Limit(5, actual="sick")]}, "share from 0 to 1"),
        (lambda: {"limits": [Limit(0.1)]}, "needs a predicted action"),
        (lambda: {"limits": [Limit(0.1, actual="refer")]}, "names the class 'refer'"),
        (lambda: {"limits": truth.LIMITS * 2}, "two limits"),
        (lambda: {"limits": truth.LIMITS, "confidence": 95}, "confidence must be"),
        (lambda: {"estimator": GaussianNB()}, "LeastCostClassifier"),
    ],
)
def test_slips_are_named(make, message):
    with pytest.raises(ValueError, match=message):
        CostSearch(logistic()).set_params(**make()).fit(*truth.sample(60, 0))


@pytest.mark.parametrize("seed", range(4))
def test_with_a_confidence_the_model_that_ships_passes_as_well_as_its_stand_ins(seed):
    X, y = truth.sample(900, seed)
    model = make_estimator("adversarial", cost=truth.COSTS, features="quadratic")
    search = CostSearch(model, limits=truth.LIMITS[1:], confidence=0.95).fit(X, y)
    referred = int((search.predict(X) == "refer").sum())
    assert referred and binomtest(referred, len(X), 0.15, alternative="less").pvalue <= 0.05


@pytest.mark.parametrize("kind", truth.TIED_SCORES)
def test_on_one_score_the_printed_cut_off_runs_and_is_the_order_statistic(kind):
    X, y = truth.tied_sample(kind, 3000, seed=0)
    model = CostSearch(ScoreClassifier(score_classes=["bad"]), limits=[Limit(0.12, predicted="bad")]).fit(X, y)
    cut_off = float(re.search(r"'bad' above (\S+),", model.estimator_.rule_in_words(["score"]))[1])
    probes = np.array([*np.linspace(0, 11, 5000), cut_off, np.nextafter(cut_off, np.inf)])
    assert ((model.predict(probes[:, None]) == "bad") == (probes > cut_off)).all()
    allowed = max(count for count in range(300, 360) if binomtest(count, 3000, 0.12, "less").pvalue <= 0.05)
    flagged = (cut_off < X).sum()
    if kind == "banded":
        assert cut_off == 9 and flagged <= allowed < (X > 8).sum()
    else:
        assert allowed - 15 <= flagged <= allowed


@pytest.mark.parametrize(
    "make",
    [
        lambda: ScoreClassifier(score_classes=["bad"]),
        lambda: make_estimator("logistic", features="linear", C=100.0),
        lambda: LeastCostClassifier(DecisionTreeClassifier(min_samples_leaf=20), calibration=None),
    ],
    ids=["scores", "refitted", "wrapped"],
)
def test_a_band_that_cannot_be_split_stays_out_whole(make):
    grid, chance_of_bad = truth.TIED_SCORES["banded"]
    for seed in range(3):
        search = searcher(make(), *truth.tied_sample("banded", 2000, seed))
        for limit in TIED_LIMITS:
            decisions = search([limit], 0.95).predict(grid[:, None])
            assert truth.tied_share(limit, decisions, chance_of_bad) <= limit.at_most


def test_a_forest_is_not_held_back_by_what_it_says_of_its_own_training_rows():
    forest = make_estimator("forest", n_estimators=30, min_samples_leaf=1)
    search = CostSearch(forest, limits=[Limit(0.1, predicted="sick")]).fit(*truth.sample(1500, 0))
    assert 0.05 < np.mean(search.predict(FRESH) == "sick") <= 0.1


def test_the_game_on_the_blend_refers_as_the_blend_does_when_a_referral_is_barely_worth_it():
    random = np.random.default_rng(0)
    y = np.where(random.random(500) < 0.2, "sick", "well")
    X = random.normal(size=(500, 2)) + (y == "sick")[:, None]
    names = {"classes": ["well", "sick"], "actions": ["well", "sick", "refer"]}
    costs = CostMatrix([[0, 10], [3, 0], [0.5, 0.5]], rows="predicted", **names)
    limits = [Limit(0.03, actual="sick"), Limit(0.15, predicted="refer")]
    blend, game = (
        CostSearch(estimator, limits=limits, confidence=None).fit(X, y).predict(X)
        for estimator in (
            make_estimator("blend", cost=costs),
            make_estimator("adversarial", cost=costs, features="blend"),
        )
    )
    assert 0.1 < np.mean(game == "refer") <= 0.16 and np.mean(game == blend) > 0.99


def test_a_limit_that_clashes_with_each_of_two_others_is_named_with_both():
    y = np.repeat(["low", "middle", "high"], 400)
    X = np.random.default_rng(0).normal(size=(1200, 1)) + np.repeat([-2.2, 0, 2.2], 400)[:, None]
    low, middle, high = Limit(0.03, actual="low"), Limit(0.1, actual="middle"), Limit(0.04, actual="high")
    search = searcher(logistic(None), X, y)
    for limits in ([middle], [low, high]):
        search(limits, None)
    with pytest.raises(UnmetLimits) as raised:
        search([low, middle, high], None)
    clashes = re.findall(r"The limits “(.*?)” and “(.*?)” clash", str(raised.value))
    assert sorted(clashes) == sorted([(str(low), str(middle)), (str(middle), str(high))])
