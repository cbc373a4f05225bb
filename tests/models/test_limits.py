"""The search for costs, against known truth and plain counting."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.naive_bayes import GaussianNB

from csviz import CostSearch, LeastCostClassifier, Limit, load_model, save_model
from csviz.costs.limit import aim, exact_interval
from csviz.models.catalog import MODELS
from csviz.models.search.finding import UnmetLimits
from tests.models import known_truth as truth

FRESH = truth.sample(10_000, 10**6)[0]
BELIEFS = truth.posteriors(FRESH)


def logistic(cost=truth.COSTS):
    return MODELS["logistic"].build(cost=cost, features="linear", C=100.0)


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
        MODELS["adversarial"].build(cost=truth.COSTS, features="linear"),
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
    assert exact_interval(count, rows) == pytest.approx(binomtest(count, rows).proportion_ci())
    allowed = round(aim(0.2, rows, 0.95) * rows)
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
    model = MODELS["adversarial"].build(cost=truth.COSTS, features="quadratic")
    search = CostSearch(model, limits=truth.LIMITS[1:], confidence=0.95).fit(X, y)
    referred = int((search.predict(X) == "refer").sum())
    assert referred and binomtest(referred, len(X), 0.15, alternative="less").pvalue <= 0.05
