import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from csviz import AdversarialClassifier, CostMatrix, CostSensitiveGMM, load_model, save_model
from csviz.experiment.run import run
from csviz.experiment.table_model import TableModel
from csviz.storage.model_preview import as_table_model, preview
from tests.storage.samples import HOSTILE, raw_columns, rewrite, rich_experiment, shop

RNG = np.random.default_rng(0)
CODES = np.arange(90) % 3
X = RNG.normal(size=(90, 2)) + CODES[:, None] * [1.5, -1]
NEW = RNG.normal(size=(200, 2)) * 3
VALUES = [[0, 1, 4], [2, 0, 1], [3, 5, 0]]
ROW_COSTS = np.array(VALUES) * RNG.uniform(0.2, 3, (200, 3, 3))


def reloaded(model, folder, **keywords):
    save_model(model, folder / "model", **keywords)
    return load_model(folder / "model")


def assert_same_response(one, other):
    for name, values in vars(one).items():
        np.testing.assert_array_equal(values, getattr(other, name))


@pytest.mark.parametrize(
    "estimator",
    [
        *(AdversarialClassifier(features=kind, n_landmarks=15) for kind in ("quadratic", "rbf", "precomputed")),
        AdversarialClassifier(features="laplacian", scaling="rank", n_landmarks=15, alpha=np.float64(0.01)),
        CostSensitiveGMM(n_components=np.int64(2)),
        CostSensitiveGMM(covariance_type="full", training="likelihood", n_components="auto"),
    ],
    ids=repr,
)
def test_an_estimator_comes_back_as_it_was(estimator, tmp_path):
    model = clone(estimator).set_params(cost=CostMatrix(VALUES, rows="actual")).fit(X, CODES)
    back = reloaded(model, tmp_path)
    assert type(back) is type(model)
    assert back.get_params() == model.get_params()
    assert_same_response(back.respond(NEW), model.respond(NEW))
    assert back.score(X, CODES) == model.score(X, CODES)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([10, 2, -1], dtype=np.int8),
        np.array([2**63 + 1, 2, 3], dtype=np.uint64),
        np.array([1.0, 2.0, 3.0], dtype=np.float32),
        np.array([True, False, True]),
        np.array(["1", "2", "03"]),
        np.array(HOSTILE[:3], dtype=object),
    ],
    ids=lambda labels: labels.dtype.name,
)
def test_labels_keep_their_type(labels, tmp_path):
    model = CostSensitiveGMM(n_components=1, training="likelihood").fit(X, labels[CODES])
    np.testing.assert_array_equal(reloaded(model, tmp_path).predict(NEW), model.predict(NEW), strict=True)


def test_extra_actions_and_feature_names_are_kept(tmp_path):
    costs = CostMatrix([*VALUES, [0.6] * 3], rows="predicted", classes=[2, 0, 1], actions=[2, 0, 1, "refer"])
    frame = pd.DataFrame(X, columns=HOSTILE[:2])
    model = AdversarialClassifier(costs).fit(frame, CODES)
    back = reloaded(model, tmp_path)
    assert back.predict(frame).tolist() == model.predict(frame).tolist()
    assert {type(action) for action in back.predict(frame)} == {int, str}
    with pytest.raises(ValueError, match="feature names"):
        back.predict(frame.iloc[:, ::-1])


@pytest.mark.parametrize("kind", [AdversarialClassifier, CostSensitiveGMM])
def test_row_costs_are_still_needed_and_can_come_from_columns(kind, tmp_path):
    model = kind(random_state=np.random.RandomState(0)).fit(X, np.array([2, 10, 30])[CODES], row_costs=ROW_COSTS[:90])
    back, expected = reloaded(model, tmp_path), model.predict(NEW, row_costs=ROW_COSTS).tolist()
    assert back.predict(NEW, row_costs=ROW_COSTS).tolist() == expected
    with pytest.raises(ValueError, match="needs row_costs"):
        back.predict(NEW)
    table = as_table_model(back)
    columns = dict(zip(("x1", "x2", *table.costs.columns), (*NEW.T, *ROW_COSTS.reshape(200, 9).T), strict=True))
    assert table.costs.columns[1] == "cost(2|10)"
    assert table.predict(columns).tolist() == expected


@pytest.mark.parametrize("name", ["adversarial", "gmm", "gmm-baseline"])
def test_a_table_model_comes_back_as_one(name, tmp_path):
    data = shop(classes=HOSTILE[:3], names=HOSTILE[3:6])
    model = run(rich_experiment(name, data)).model
    back = reloaded(model, tmp_path)
    assert isinstance(back, TableModel)
    assert (back.name, back.encoder, back.costs, back.label) == (name, model.encoder, model.costs, "outcome")
    assert back.predict(raw_columns(data)).tolist() == model.predict(raw_columns(data)).tolist()


def test_other_and_unfitted_models_are_refused(tmp_path):
    class Changed(AdversarialClassifier):
        pass

    for model in (LogisticRegression().fit(X, CODES), Changed().fit(X, CODES), None):
        with pytest.raises(ValueError, match="cannot be stored without its code"):
            save_model(model, tmp_path / "model")
    with pytest.raises(ValueError, match="not fitted"):
        save_model(CostSensitiveGMM(), tmp_path / "model")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda c: c.update(model="own"), "does not hold a model that csviz saves"),
        (lambda c: c["parameters"].update(__class__="x"), "no setting"),
        (lambda c: c.update(label_type="V8"), "label_type"),
        (lambda c: c.update(classes=[0, 0, 1]), "same name"),
        (lambda c: c.update(classes=[0.5, 1, 2]), "not of the type"),
        (lambda c: c.update(n_features=3), "shape"),
        (lambda c: c.update(cost_scale=0), "scale"),
    ],
)
def test_a_field_that_does_not_fit_is_named(tmp_path, change, reason):
    save_model(AdversarialClassifier().fit(X, CODES), tmp_path / "model")
    rewrite(tmp_path / "model", change)
    with pytest.raises(ValueError, match=reason):
        load_model(tmp_path / "model")


def test_a_preview_covers_the_training_ranges_and_ignores_a_typo(tmp_path):
    data = shop()
    data.columns[0].values[1] = 1e7
    result = run(rich_experiment(data=data))
    shown = preview(reloaded(reloaded(result.model, tmp_path, data=data), tmp_path))
    ages = np.sort(data.columns[0].values[~np.isnan(data.columns[0].values)])
    stand_ins = shown.data.column("age").values
    assert (stand_ins.min(), stand_ins.max()) == pytest.approx((ages[1:6].mean(), ages[-6:-1].mean()))
    assert np.median(stand_ins) == result.model.encoder.inputs[0].fill
    assert (shown.data.features, shown.experiment.costs) == (("age", "spend", "plan"), result.experiment.costs)


@pytest.mark.parametrize("estimator", [AdversarialClassifier(scaling="minmax"), CostSensitiveGMM()], ids=repr)
def test_a_bare_estimator_is_previewed_where_it_was_trained(estimator):
    model = clone(estimator).fit(pd.DataFrame(X + 500, columns=["class", "b"]), CODES)
    shown = preview(model)
    assert shown.data.features == ("class", "b") and shown.data.label == "class_"
    assert (np.abs(shown.data.X - 500) < 8).all()
    assert shown.data.y.tolist() == model.predict(pd.DataFrame(shown.data.X, columns=["class", "b"])).tolist()
