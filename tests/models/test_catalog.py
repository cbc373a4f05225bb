"""What holds for every model in the table, but for the adversarial one, which has tests of its own."""

import numpy as np
import pytest

from csviz.common import progress
from csviz.common.errors import InputError
from csviz.costs.matrix import CostMatrix
from csviz.estimators.catalog import make_estimator
from csviz.models.catalog import MODELS

RNG = np.random.default_rng(0)
Y = np.arange(45) % 3
X = 6 * np.eye(3)[Y][:, :2] + RNG.normal(size=(45, 2)) / 2
ZERO_ONE = 1 - np.eye(3)
QUICK = {"n_estimators": 10, "min_samples_leaf": 1, "gamma1": 5.0, "gamma0": 10.0, "n_rounds": 10}
AWKWARD = {
    "one class": (X, Y * 0, ZERO_ONE),
    "one row a class": (X[:3], Y[:3], ZERO_ONE),
    "one row": (X[:1], Y[:1], ZERO_ONE),
    "a class of one row and a class of two": (X, np.append([1, 2, 2], Y[3:] * 0), ZERO_ONE),
    "identical rows": (X * 0, Y, ZERO_ONE),
    "more columns than rows": (RNG.normal(size=(6, 12)), Y[:6], ZERO_ONE),
    "equal costs": (X, Y, np.ones((3, 3))),
    "costs of 1e-9 and 1e9": (X, Y, np.array([[0, 1e9, 1], [1e-9, 0, 1], [1, 1, 0]])),
}

every_model = pytest.mark.parametrize(
    "kind", [kind for kind in MODELS.values() if kind.name != "adversarial"], ids=lambda kind: kind.name
)


def quick(kind, values=ZERO_ONE, extra=()):
    model = make_estimator(
        kind.name, cost=CostMatrix(values, rows="predicted", classes=range(3), actions=[0, 1, 2, *extra])
    )
    return model.set_params(**{name: value for name, value in QUICK.items() if name in model.get_params()})


@every_model
def test_awkward_data_gives_finite_answers(kind):
    for name, (points, labels, values) in AWKWARD.items():
        probes = np.vstack([points, np.full(points.shape[1], 1e300)])
        response = quick(kind, values).fit(points, labels).respond(probes)
        assert response.preference.sum(axis=1) == pytest.approx(1), name
        leading = response.preference[np.arange(len(probes)), response.decisions]
        assert leading == pytest.approx(response.preference.max(axis=1)), name
        if response.belief is not None:
            assert response.belief.sum(axis=1) == pytest.approx(1), name


@every_model
def test_plain_clusters_are_learnt_at_any_scale_despite_a_typo_and_a_class_without_rows(kind):
    points, labels = X[Y > 0] * [1e12, 1e-12], Y[Y > 0]
    mistyped = points.copy()
    mistyped[0, 0] *= 1e7
    assert (quick(kind).fit(mistyped, labels).predict(points[1:]) == labels[1:]).all()


@every_model
def test_the_table_tells_the_truth(kind):
    defaults = make_estimator(kind.name).get_params()
    own_defaults = type(make_estimator(kind.name))().get_params()
    assert own_defaults == {"cost": None, **vars(kind.settings_type())}
    assert all(defaults[setting.name] == setting.default for setting in kind.settings)
    referring, by_row = quick(kind, [*ZERO_ONE, [0.1] * 3], ["refer"]), np.broadcast_to(ZERO_ONE, (45, 3, 3))
    if kind.takes_extra_actions:
        assert referring.fit(X, Y).respond(X).preference.shape == (45, 4)
    else:
        with pytest.raises(InputError, match="cannot take extra actions"):
            referring.fit(X, Y)
    if kind.takes_row_costs:
        assert quick(kind).fit(X, Y, row_costs=by_row).score(X, Y, row_costs=by_row) == 0
    else:
        with pytest.raises(InputError, match="cannot take costs that differ by row"):
            quick(kind).fit(X, Y, row_costs=by_row)


@every_model
def test_a_cancelled_fit_stops(kind):
    watcher = progress.Watcher(on_report=lambda *_: watcher.cancel.set())
    if kind.name == "cost-blind":  # it has nothing to report
        watcher.cancel.set()
    with progress.watching(watcher), pytest.raises(progress.Cancelled):
        quick(kind).fit(X, Y)
