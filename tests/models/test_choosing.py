import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_circles
from sklearn.model_selection import StratifiedKFold

from csviz import AdversarialClassifier, CostMatrix
from csviz.common.progress import Cancelled, Watcher, watching
from csviz.models.adversarial.tuning import TUNABLE_SETTINGS
from tests.solvers.oracles import blobs

RINGS = make_circles(120, noise=0.1, factor=0.4, random_state=0)


def choose_settings(model, X, y, row_costs=None, *, free):
    rows = model.checked_rows(X, y)
    return model.checked_spec(rows).choose_settings(rows, row_costs, free)


def test_the_quick_choice_is_as_simple_as_the_data_allows():
    assert choose_settings(AdversarialClassifier(), *blobs(120, 2, 4), free=TUNABLE_SETTINGS)["features"] == "linear"
    assert choose_settings(AdversarialClassifier(), *RINGS, free=TUNABLE_SETTINGS)["features"] == "quadratic"


@pytest.mark.parametrize("free", [["alpha"], ["scaling"], ["alpha", "scaling"], []])
def test_only_what_is_free_is_chosen(free):
    assert set(choose_settings(AdversarialClassifier(features="rbf"), *RINGS, free=free)) == set(free)


def test_auto_says_what_it_chose_and_the_choice_can_be_restated():
    rows = np.random.default_rng(0).uniform(-1, 1, size=(500, 2))
    labels = (np.sin(5 * rows).prod(axis=1) > 0).astype(int)
    reports, offers = [], []
    with watching(Watcher(on_report=lambda _, done: reports.append(done), on_offer=offers.append)):
        model = AdversarialClassifier(features="auto").fit(rows[:200], labels[:200])
    assert model.features == "auto"
    assert model.chosen_["features"] in ("rbf", "laplacian")
    assert model.score(rows[200:], labels[200:]) > -0.2
    assert (AdversarialClassifier(**model.chosen_).fit(rows[:200], labels[:200]).coef_ == model.coef_).all()
    assert len(reports) > 10
    assert reports == sorted(reports)
    assert len(offers) == model.n_iter_ + 1


def test_a_few_long_rows_do_not_push_alpha_too_high(public_data):
    table = pd.read_csv(public_data / "uci" / "shuttle" / "train.csv")
    labels = table.pop("class")
    assert choose_settings(AdversarialClassifier(), table, labels, free=["alpha"])["alpha"] <= 1e-3


def test_the_search_can_be_cancelled():
    watcher = Watcher(on_report=lambda *_: watcher.cancel.set())
    with watching(watcher), pytest.raises(Cancelled):
        choose_settings(AdversarialClassifier(), *RINGS, free=TUNABLE_SETTINGS)


def test_thousands_of_columns_never_get_quadratic_features():
    rows, labels = blobs(80, 2, n_columns=3000, apart=0.25)
    chosen = choose_settings(AdversarialClassifier(), rows[:40], labels[:40], free=TUNABLE_SETTINGS)
    assert AdversarialClassifier(**chosen).fit(rows[:40], labels[:40]).score(rows[40:], labels[40:]) > -0.1


def test_a_rare_class_with_row_costs_survives_subsampling():
    generator = np.random.default_rng(0)
    labels = (np.arange(20_000) < 20).astype(int)
    rows = generator.normal(size=(20_000, 3)) + 4 * labels[:, None]
    row_costs = np.array([[0, 500], [1, 0]]) * generator.uniform(1, 2, size=(20_000, 1, 1))
    model = AdversarialClassifier(features="linear")
    model.set_params(**choose_settings(model, rows, labels, row_costs=row_costs, free=["alpha"]))
    assert model.fit(rows, labels, row_costs=row_costs).predict(rows[:20], row_costs[:20]).all()


def test_german_credit_is_not_overfitted(public_data):
    table = pd.read_csv(public_data / "costs" / "german_credit.csv")
    labels, rows = table.pop("class").to_numpy(str), pd.get_dummies(table).to_numpy(float)
    model = AdversarialClassifier(CostMatrix([[0, 1], [5, 0]], rows="actual", classes=["good", "bad"]))
    scores = []
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(rows, labels):
        chosen = choose_settings(model, rows[train], labels[train], free=TUNABLE_SETTINGS)
        scores.append(
            AdversarialClassifier(model.cost, **chosen).fit(rows[train], labels[train]).score(rows[test], labels[test])
        )
    assert -np.mean(scores) < 0.62  # refusing every loan costs 0.7
