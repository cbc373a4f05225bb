import runpy
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import csviz
from csviz import CostMatrix, CostSearch, Limit
from csviz.common.errors import InputError
from csviz.constraints.minimax_regret import ExpectedCosts, solve_minimax_regret
from csviz.estimators.catalog import make_estimator
from csviz.export.python.module import export_python
from csviz.scoring.score_file import score_file
from tests.models import known_truth as truth


def random_problem(classes, ranges, seed):
    random = np.random.default_rng(seed)
    beliefs = random.dirichlet(np.full(classes, 0.5), 400)
    low = random.uniform(0.5, 2, (classes, classes)) * (1 - np.eye(classes))
    high, cells = low.copy(), np.sort(random.choice(classes**2, ranges, replace=False))
    high.flat[cells] += random.uniform(1, 10, ranges)
    actions, actuals = np.divmod(cells, classes)
    slopes = (high - low).flat[cells][:, None] * beliefs.T[actuals]
    return beliefs, low, high, ExpectedCosts(low @ beliefs.T / 400, slopes / 400, actions)


def at(low, high, point):
    costs = low.copy()
    costs[low < high] += np.array(point) * (high - low)[low < high]
    return costs


@pytest.mark.parametrize(("classes", "ranges", "steps"), [(2, 1, 400), (2, 2, 30), (3, 3, 9), (4, 12, 0)])
@pytest.mark.parametrize("seed", range(2))
def test_no_rule_on_a_grid_has_less_worst_regret_over_every_corner(classes, ranges, steps, seed):
    beliefs, low, high, stakes = random_problem(classes, ranges, seed)
    worst_regret = truth.regret_judge(beliefs, low, high)

    def regret_at(point):
        return worst_regret((beliefs @ at(low, high, point).T).argmin(axis=1))

    found = solve_minimax_regret(stakes)
    assert found.regret == pytest.approx(regret_at(found.point))
    assert found.midpoint_regret == pytest.approx(regret_at([0.5] * ranges))
    rivals = product(np.linspace(0, 1, steps), repeat=ranges) if steps else np.random.default_rng(0).random((99, 12))
    assert found.regret <= 1.02 * min(map(regret_at, rivals))
    decisions = (beliefs @ at(low, high, found.point).T).argmin(axis=1)
    for number in range(ranges if steps else 0):
        ends = (np.where(np.arange(ranges) == number, found.point, end) for end in (0, 1))
        known = truth.regret_judge(beliefs, *(at(low, high, end) for end in ends))
        assert found.if_known[number] == pytest.approx(known(decisions), abs=1e-12)


def matrix(values, order=(0, 1, 2, 3)):
    names = [truth.ACTIONS[at] for at in order]
    return CostMatrix(values[list(order)], rows="predicted", classes=truth.CLASSES, actions=names)


@pytest.mark.parametrize(("name", "features"), [("logistic", "linear"), ("adversarial", "quadratic")])
def test_the_search_beats_the_midpoints_and_the_dearest_ends_under_the_true_density(name, features):
    (X, y), fresh = truth.sample(1200, 0), truth.sample(8000, 1)[0]
    worst_regret = truth.regret_judge(truth.posteriors(fresh), truth.LOW, truth.HIGH)
    model, middle = make_estimator(name, features=features), (truth.LOW + truth.HIGH) / 2

    def regret_of(fitted):
        return worst_regret(np.array([truth.ACTIONS.index(action) for action in fitted.predict(fresh)]))

    search = clone(CostSearch(model, cost_range=(matrix(truth.LOW), matrix(truth.HIGH, (3, 1, 0, 2))))).fit(X, y)
    for costs in (middle, truth.HIGH):
        assert regret_of(search) < regret_of(clone(model).set_params(cost=matrix(costs)).fit(X, y))
    assert regret_of(search) <= search.regret_
    assert search.regret_ - search.regret_margin_ == pytest.approx(regret_of(search), rel=0.3)
    assert ((search.cost_.values >= truth.LOW) & (search.cost_.values <= truth.HIGH)).all()
    paid = [middle[truth.ACTIONS.index(a), truth.CLASSES.index(j)] for a, j in zip(search.predict(X), y, strict=True)]
    assert search.score(X, y) == pytest.approx(-np.mean(paid))


def test_ranges_that_cannot_be_searched_are_refused_and_empty_ones_have_no_regret():
    low, high, model = matrix(truth.LOW), matrix(truth.HIGH), make_estimator("logistic", features="linear", C=1.0)
    X, y = truth.sample(90, 0)
    other = CostMatrix(np.ones((3, 3)), rows="actual")
    for given, words in [((high, low), "above its high end"), (low, "two CostMatrix"), ((low, other), "same classes")]:
        with pytest.raises(InputError, match=words):
            CostSearch(model, cost_range=given).fit(X, y)
    with pytest.raises(InputError, match="only one"):
        CostSearch(model, cost_range=(low, high)).fit(X, y, row_costs=np.ones((90, 4, 3)))
    with pytest.raises(InputError, match="no notice of costs"):
        CostSearch(make_estimator("cost-blind"), cost_range=(low, high)).fit(X, y)
    search = CostSearch(model, cost_range=(low, low)).fit(X, y)
    assert (search.regret_, search.cost_) == (0, low)


@pytest.fixture(scope="module")
def patients(tmp_path_factory):
    X, y = truth.sample(500, 2)
    frame = pd.DataFrame({"u": X[:, 0], "v": X[:, 1], "age": np.arange(500) % 7 + 1, "label": y})
    frame.to_csv(path := tmp_path_factory.mktemp("ranges") / "patients.csv", index=False)

    def train(cells=("1..4", "2..30", "0.2..0.4"), model="logistic", **options):
        lines = "predicted,well,mild,sick\nwell,0,{},{}\nmild,1,0,1\nsick,1,1,0\nrefer,{},0.3,0.3".format(*cells)
        settings = {"features": "linear"} | ({"C": 10.0} if model == "logistic" else {"alpha": 1e-3})
        given = {"cost_lines": lines.splitlines(), "settings": settings, "label": "label", "model": model}
        return csviz.run_experiment(path, **given, **options)

    return frame, path, train


@pytest.mark.parametrize("times", ["", " * age"])
def test_a_row_is_flagged_just_where_some_corner_decides_it_otherwise(patients, tmp_path, times):
    frame, path, train = patients
    run = train(("1..4", f"2..30{times}", "0.2..0.4"))
    csviz.save_model(run.model, tmp_path / "model")
    score_file(csviz.load_model(tmp_path / "model"), path, tmp_path / "scored.csv")
    scored = pd.read_csv(tmp_path / "scored.csv")
    corners = [train((a, f"{b}{times}", c)).model.predict(frame) for a, b, c in product((1, 4), (2, 30), (0.2, 0.4))]
    doubtful = (np.array(corners) != corners[0]).any(axis=0)
    assert 0 < doubtful.sum() < len(frame)
    assert list(scored["depends on range"] == "yes") == list(doubtful)

    first, second, third = (one["acts_on"] for one in run.summary["ranges"])
    plain = train((first, f"{second}{times}", third))
    export_python(run.model, tmp_path / "exported.py")
    assert list(scored.decision) == list(plain.model.predict(frame))
    assert list(scored.decision) == list(runpy.run_path(str(tmp_path / "exported.py"))["predict"](frame))
    assert run.summary["implied_costs"] == plain.summary["costs"]
    assert np.allclose(run.summary["costs"], train((2.5, f"16{times}", 0.3)).summary["costs"])
    assert 0 < run.summary["regret"] < run.summary["midpoint_regret"]
    assert run.summary["narrow_first"] == 1


def test_a_model_that_trains_on_costs_keeps_its_fits_at_the_ends_in_its_file(patients, tmp_path):
    frame, path, train = patients
    model = train((1, "2..30", 0.3), "adversarial").model
    csviz.save_model(model, tmp_path / "model")
    score_file(csviz.load_model(tmp_path / "model"), path, tmp_path / "scored.csv")
    ends = np.array([train((1, end, 0.3), "adversarial").model.predict(frame) for end in (2, 30)])
    flags = pd.read_csv(tmp_path / "scored.csv")["depends on range"] == "yes"
    assert flags.any() and list(flags) == list((ends != model.predict(frame)).any(axis=0))
    csviz.save_model(replace(model, acted_on=(31.0,)), tmp_path / "outside")
    with pytest.raises(InputError, match="do not lie in its ranges"):
        csviz.load_model(tmp_path / "outside")


def test_a_limit_is_priced_on_top_of_the_ranges(patients, tmp_path):
    frame, _, train = patients
    free, limited = train(), train(limits=[Limit(0.1, predicted="refer")])
    limit = limited.summary["limits"][0]
    assert limit["price"] > 0 and limit["held_out_share"] <= 0.1
    added = np.subtract(limited.summary["implied_costs"], free.summary["implied_costs"])
    assert np.allclose(added, np.outer([0, 0, 0, limit["price"]], np.ones(3)))
    csviz.save_model(limited.model, tmp_path / "model")
    assert list(csviz.load_model(tmp_path / "model").predict(frame)) == list(limited.model.predict(frame))
