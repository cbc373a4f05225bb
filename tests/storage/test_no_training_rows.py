"""No model file or exported Python gives away a training row, or one of a row's values.

The search knows the training rows, and looks for them in every array: as they are, and after each scaling and linear
map that the file stores. The rows' values are all different, so nothing can match by being common.
"""

import json
import pickle
import runpy
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier

from csviz import AdversarialClassifier, BlendClassifier, CostSensitiveGMM, load_model, save_model
from csviz.costs.sheet import CostSheet
from csviz.data.dataset import Column, Dataset
from csviz.evaluation.summarise_training import with_training_summary
from csviz.experiment.experiment import Experiment
from csviz.experiment.run import run
from csviz.export.python.module import export_python
from csviz.models.blend.folds import Folds
from csviz.models.blend.learners import LEARNERS
from csviz.models.catalog import MODELS, model_kind
from csviz.models.parts.scaling import fit_scaler
from csviz.models.parts.trees import trees_from_sklearn
from csviz.models.rows import Rows
from csviz.storage.model_file import fitted_model_of
from tests.storage.samples import members_of

RELEASED = Path(__file__).parent / "released"
NAMES = ("age", "salary", "count", "dose")
QUICK = {"n_estimators": 10, "min_samples_leaf": 1, "gamma1": 5.0, "gamma0": 10.0, "C": 10.0, "ridge": 0.1}
SUPPORT_VECTOR_MACHINES = ("svm", "csovo", "csova")
CASES = [
    *((name, {}) for name in MODELS if name not in SUPPORT_VECTOR_MACHINES),
    ("adversarial", {"features": "rbf", "scaling": "minmax", "alpha": 0.01}),
    ("adversarial", {"features": "laplacian", "scaling": "rank", "alpha": 0.01}),
    ("gmm-baseline", {"covariance_type": "full", "n_components": 6}),
]


def patients(n_rows, n_copies=8):
    """Return rows and labels with all that tempts a model to remember: an outlier, copies, and very rare classes."""
    random = np.random.default_rng(n_rows)
    y = np.arange(n_rows) % 2
    y[:3] = [2, 3, 3]
    X = random.normal(size=(n_rows, 4)) + y[:, None]
    X[3] += 9
    X = X * [15, 9000, 300, 0.01] + [50, 60_000, 900, 0.1]
    copied = np.repeat([0, 3, 4], n_copies)
    return np.vstack([X, X[copied]]), np.append(y, y[copied])


def parts_of(value):
    """Yield `value`, and all that it holds at any depth."""
    yield value
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    elif isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from parts_of(item)


def views_of(X, parts):
    """Return the rows X as they are, and as each stored scaling and linear map turns them."""
    views = [X]
    for part in parts:
        if hasattr(part, "centre") and hasattr(part, "knots"):
            views += [(X - part.centre) / part.spread, part.transform(X)]
    for inputs in [part.transform(X) for part in parts if hasattr(part, "standard")]:
        views.append(inputs)
        for part in parts:
            if hasattr(part, "mapping"):
                views.append(inputs[:, part.columns] @ part.mapping)
            if hasattr(part, "centres"):
                views += [inputs[:, part.columns] @ whitener for whitener in part.whiteners]
    return views


def count_equal(stored, values, tolerance):
    """Count the `stored` numbers that are among `values`, within a relative tolerance."""
    values = np.sort(values)
    above = np.clip(np.searchsorted(values, stored), 1, len(values) - 1)
    gaps = np.minimum(np.abs(values[above] - stored), np.abs(values[above - 1] - stored))
    return np.count_nonzero(gaps < tolerance * np.abs(stored))


@dataclass(frozen=True)
class Leaks:
    rows: int = 0
    values: int = 0  # stored numbers that are one row's value
    midpoints: int = 0  # thresholds halfway between two neighbouring values, from which those can be solved for


def leaks(stored, X):
    """Search all that is `stored` for the training rows X."""
    X = np.unique(X, axis=0)
    parts = list(parts_of(stored))
    arrays = [part for part in parts if isinstance(part, np.ndarray) and part.dtype.kind == "f"]
    scalars = [part for part in parts if isinstance(part, float)]
    numbers = np.concatenate([scalars, *(array.ravel() for array in arrays)])
    views = views_of(X, parts)

    found_rows = set()
    for view in views:
        for array in arrays:
            if array.ndim == 2 and array.shape[1] == view.shape[1]:
                distances = cdist(view, array) / np.sqrt(view.var(axis=0).sum())
                found_rows.update(np.nonzero(distances < 1e-3)[0].tolist())

    # Rank scaling gives the same levels whatever the values were, so only the linear views tell of those.
    scalers = [part for part in parts if hasattr(part, "centre") and hasattr(part, "knots")]
    linear_views = [X, *((X - scaler.centre) / scaler.spread for scaler in scalers)]
    n_values = count_equal(numbers, np.ravel(linear_views), 1e-11)
    for scaler in scalers:
        # The ends of a min-max scale, and the bounds' middle and width, each combine into the extremes.
        middle = (scaler.low + scaler.high) / 2
        ends = np.concatenate([scaler.centre + scaler.spread, 2 * middle - X.min(axis=0)])
        n_values += count_equal(ends, X.max(axis=0), 1e-9)

    n_midpoints = 0
    for trees in [part for part in parts if hasattr(part, "thresholds")]:
        for view in [view for view in views if view.shape[1] > trees.columns.max(initial=0)]:
            for position, column in enumerate(np.sort(view, axis=0).T):
                thresholds = np.unique(trees.thresholds[trees.columns == position])
                is_apart = np.diff(column) > 0
                n_midpoints += count_equal(thresholds, (column[1:] + column[:-1])[is_apart] / 2, 3e-7)
    return Leaks(len(found_rows), n_values, n_midpoints)


def leaks_of_file_and_export(name, settings, X, y, folder, **permission):
    """Train a model on a table, save and export it, and search both."""
    columns = tuple(Column(column, values) for column, values in zip(NAMES, X.T, strict=True))
    data = Dataset("patients", columns, NAMES, "illness", tuple("abcd"), y, np.arange(1, len(y) + 1))
    known = model_kind(name).parameter_names
    settings = {key: value for key, value in QUICK.items() if key in known} | settings
    result = run(Experiment(data, CostSheet.zero_one(data.classes), model=name, settings={name: settings}))
    model = with_training_summary(result)
    save_model(model, folder / "model", data=data, **permission)
    export_python(model, folder / "model.py", **permission)

    content = json.loads(members_of(folder / "model")["content.json"])
    in_file = [content, load_model(folder / "model").estimator.rule_]
    return [leaks(in_file, X), leaks(runpy.run_path(str(folder / "model.py"))["MODEL"], X)]


@pytest.mark.parametrize("n_rows", [14, 150])
@pytest.mark.parametrize(("name", "settings"), CASES, ids=str)
def test_a_model_file_and_its_export_hold_no_row_and_no_value(name, settings, n_rows, tmp_path):
    assert not model_kind(name).keeps_support_vectors
    assert leaks_of_file_and_export(name, settings, *patients(n_rows), tmp_path) == [Leaks(), Leaks()]


@pytest.mark.parametrize("n_rows", [14, 150])
def test_calibrated_scores_hold_no_score_that_fewer_than_five_rows_share(n_rows, tmp_path):
    X, y = patients(n_rows, n_copies=3)
    found = leaks_of_file_and_export("scores", {"score_classes": tuple("abcd")}, X, y, tmp_path)
    assert found == [Leaks(), Leaks()]


@pytest.mark.parametrize("name", SUPPORT_VECTOR_MACHINES)
def test_the_search_finds_support_vectors_and_their_models_admit_to_them(name, tmp_path):
    assert MODELS[name].keeps_support_vectors
    found = leaks_of_file_and_export(name, {}, *patients(60), tmp_path, with_training_rows=True)
    assert all(one.rows >= 10 and one.values >= 40 for one in found)


def test_the_search_finds_the_midpoints_of_an_ordinary_forest():
    X, y = patients(150)
    scaler = fit_scaler(X)
    forest = RandomForestClassifier(5, random_state=0).fit(scaler.transform(X), y)
    assert leaks([scaler, trees_from_sklearn([tree.tree_ for tree in forest.estimators_])], X).midpoints > 10


@pytest.mark.parametrize("n_rows", [8, 14, 150])
def test_no_learner_of_the_blend_holds_a_row_whether_or_not_it_earns_a_weight(n_rows):
    X, y = patients(n_rows)
    folds = Folds.of(Rows(X, y, np.ones(len(y)), np.arange(4)), seed=0)
    for learner in LEARNERS:
        assert leaks([folds.inputs, next(learner.candidates(folds.whole))], X) == Leaks(), learner.name


@pytest.mark.parametrize("estimator", [BlendClassifier(), AdversarialClassifier(features="rbf"), CostSensitiveGMM()])
def test_a_pickled_estimator_holds_no_value_and_still_has_importances(estimator):
    X, y = patients(60)
    pickled = pickle.dumps(estimator.fit(X, y))
    assert not any(value.tobytes() in pickled for value in X.ravel())
    assert pickle.loads(pickled).feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize(("name", "holds"), [("v1-kernel", True), ("v2-kernel", True), ("v2-forest", False)])
def test_a_kernel_from_an_older_file_admits_to_its_rows_even_when_saved_again(name, holds, tmp_path):
    model = load_model(RELEASED / f"{name}.csvizmodel")
    save_model(model, tmp_path / "again", with_training_rows=True)
    for one in (model, load_model(tmp_path / "again")):
        assert fitted_model_of(one).holds_training_rows == holds
