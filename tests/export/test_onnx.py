"""An exported graph, run by ONNX Runtime, decides as `csviz predict` does."""

from dataclasses import replace
from typing import get_args

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

from csviz import AdversarialClassifier, CostMatrix, CostSensitiveGMM
from csviz.export.formats import export_model
from csviz.models.catalog import model_kind
from csviz.models.fitted import Fit, ModelSpec
from csviz.runtime.calibration import Calibration
from csviz.runtime.rules.blend import Member
from csviz.runtime.rules.blend_scorers import ClassShapes, Forest, KernelSum, Layer, LevelTrees, Network, Scorer
from csviz.runtime.trees import Trees
from csviz.storage.model_preview import as_table_model
from tests.export.samples import case, respelt

RNG = np.random.default_rng(0)
CLASSES = np.arange(60) % 3
X = RNG.normal(size=(60, 2)) + np.column_stack([CLASSES, CLASSES % 2]) * 1.5
NEW = np.vstack([X, RNG.normal(size=(400, 2)) * 3, [[1e9, -1e9]]])
COSTS = CostMatrix(
    [[0, 1, 4], [3, 0, 1], [1, 2, 0], [0.7] * 3], rows="predicted", classes=[0, 1, 2], actions=[0, 1, 2, "ask"]
)


def run_graph(path, rows):
    """Return the outputs by name."""
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    inputs = {}
    for graph_input in session.get_inputs():
        column = rows[graph_input.name]
        if graph_input.type == "tensor(string)":
            inputs[graph_input.name] = column.fillna("").to_numpy(object)
        elif graph_input.name == "opened":
            inputs[graph_input.name] = (pd.to_datetime(column) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
        else:
            inputs[graph_input.name] = column.to_numpy(float)
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


@pytest.mark.filterwarnings("ignore:.*far outside")
@pytest.mark.parametrize(
    ("name", "costs"),
    [
        ("scorecard", "fixed"),
        ("tree", "by row"),
        ("tree", "three"),
        ("scores", "fixed"),
        ("scores", "three"),
        ("logistic", "by row"),
        ("gmm-baseline", "three"),
        ("forest", "three"),
    ],
)
def test_the_decisions_are_those_of_predict(name, costs):
    trained = case(name, costs)
    outputs = run_graph(trained.exported(".onnx"), trained.rows)
    assert next(iter(outputs)) == "decision"
    assert outputs["decision"].tolist() == trained.decisions
    if trained.model.is_calibrated:
        np.testing.assert_allclose(outputs["probabilities"], trained.model.predict_proba(trained.rows), atol=1e-12)


def outputs_of(estimator, X, folder):
    export_model(estimator, folder / "rule.onnx")
    return run_graph(folder / "rule.onnx", pd.DataFrame(X).rename(columns=lambda index: f"x{index + 1}"))


def assert_agrees(estimator, X, folder):
    decisions = estimator.predict(X).astype(str).tolist()
    assert len(set(decisions)) > 1
    assert outputs_of(estimator, X, folder)["decision"].tolist() == decisions


@pytest.mark.parametrize(
    "estimator",
    [
        AdversarialClassifier(COSTS),
        AdversarialClassifier(COSTS, features="rbf", n_landmarks=10),
        AdversarialClassifier(features="laplacian", scaling="rank", n_landmarks=10),
        CostSensitiveGMM(COSTS, n_components=1, covariance_type="full"),
    ],
    ids=["quadratic", "rbf", "laplacian", "full covariances"],
)
def test_estimators(estimator, tmp_path):
    assert_agrees(estimator.fit(X, CLASSES), NEW, tmp_path)


@pytest.mark.parametrize("n_classes", [2, 4, 13])
@pytest.mark.parametrize("is_zero_one", [True, False])
def test_games_with_ties_and_many_classes(n_classes, is_zero_one, tmp_path):
    random = np.random.default_rng(n_classes)
    costs = (1 - np.eye(n_classes)) * (1 if is_zero_one else random.integers(1, 5, (n_classes, n_classes)))
    model = AdversarialClassifier(CostMatrix(costs, rows="predicted"), features="precomputed", tol=0.1)
    model.fit(np.eye(n_classes), np.arange(n_classes))
    model.set_model(model.model_.with_training(rule=replace(model.rule_, coef=np.eye(n_classes) / model.cost_scale_)))
    potentials = np.vstack([random.integers(-3, 4, (300, n_classes)), random.normal(size=(300, n_classes))])
    assert_agrees(model, potentials, tmp_path)


def test_the_blend_with_every_kind_of_learner_and_the_game_on_it(tmp_path):
    """A trained blend keeps only some learners, so random ones of every kind are added."""
    game = AdversarialClassifier(COSTS, features="blend").fit(X, CLASSES)
    assert_agrees(game, NEW, tmp_path)
    features = game.rule_.feature_map
    under_limits = replace(game.rule_, feature_map=replace(features, follows_costs=True))
    game.set_model(game.model_.with_training(rule=under_limits))
    assert_agrees(game, NEW, tmp_path)

    normal = np.random.default_rng(1).normal
    columns = np.array([0, 3])
    stumps = Trees(np.array([0, -3]), np.array([2]), np.array([0.1]), np.array([[-1, -2]]), np.eye(3))
    scorers = [
        Network(columns, (Layer(normal(size=(2, 4)), normal(size=4)), Layer(normal(size=(4, 3)), normal(size=3)))),
        ClassShapes(columns, normal(size=(3, 2, 2)), normal(size=(3, 2)), normal(size=3)),
        KernelSum(columns, normal(size=(2, 2)), True, normal(size=(5, 2)), normal(size=(5, 3)), np.zeros(3), False),
        KernelSum(columns, normal(size=(2, 2)), False, normal(size=(5, 2)), normal(size=(5, 3)), np.zeros(3), False),
        Forest(stumps),
        LevelTrees(np.array([[0, 1], [3, 2]]), normal(size=(2, 2)), normal(size=(2, 4, 3))),
    ]
    assert {type(scorer) for scorer in scorers} == set(get_args(Scorer))
    members = [
        Member("extra", 0.1, scorer, Calibration(scale, np.full(3, 0.01), np.array([0.4, 0.7]), normal(size=3)))
        for scorer, scale in zip(scorers, ["logits", "logits", "shares", "shares", "shares", "logits"], strict=True)
    ]
    rule = replace(features.blend, members=(*features.blend.members, *members))
    spec = ModelSpec.of(model_kind("blend"), COSTS)
    blend = replace(
        as_table_model(game), name="blend", estimator=spec.model_type(spec, game.model_.costs, 2, Fit(rule))
    )
    outputs = outputs_of(blend, NEW, tmp_path)
    np.testing.assert_allclose(outputs["probabilities"], blend.predict_proba(NEW), atol=1e-9)
    assert outputs["decision"].tolist() == blend.predict(NEW).astype(str).tolist()


def test_a_column_may_be_called_decision_and_there_may_be_no_rows(tmp_path):
    frame = pd.DataFrame(X, columns=["decision", "constant"])
    model = AdversarialClassifier(features="linear").fit(frame, CLASSES)
    export_model(model, tmp_path / "rule.onnx")
    assert run_graph(tmp_path / "rule.onnx", frame)["decision_2"].tolist() == model.predict(frame).astype(str).tolist()
    assert run_graph(tmp_path / "rule.onnx", frame[:0])["decision_2"].shape == (0,)


def test_respelt_categories_with_named_actions():
    trained = respelt()
    is_usual = trained.rows["amount"] == "1,5"
    outputs = run_graph(trained.exported(".onnx"), trained.rows[is_usual].assign(amount=1.5))
    assert outputs["decision"].tolist() == np.array(trained.decisions)[is_usual].tolist()
