"""The rules that work on whole matrices, as tensors. Each function mirrors the code in `runtime/` that it names.

X is always of shape (rows, columns).
"""

from collections.abc import Callable
from functools import reduce
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from onnx import TensorProto

from csviz.export.expressions.rules import line_segments
from csviz.export.onnx.graph import ML_DOMAIN, Tensor, count_passed
from csviz.runtime.arrays import Floats
from csviz.runtime.calibration import MIN_LOGIT, SHARE_STRETCH, Calibration
from csviz.runtime.features import FeatureMap
from csviz.runtime.kernels import MIN_KERNEL_EXPONENT, Landmarks
from csviz.runtime.rules.blend import MAX_STANDARD_SCORE, Blend
from csviz.runtime.rules.blend_scorers import (
    DISTANCE_JITTER,
    MIN_SIMILARITY_EXPONENT,
    STUDENT_DEGREES_OF_FREEDOM,
    ClassShapes,
    Forest,
    KernelSum,
    LevelTrees,
    Network,
)
from csviz.runtime.rules.forest import ForestRule
from csviz.runtime.rules.linear import LogisticRule
from csviz.runtime.rules.mixture import MixtureRule
from csviz.runtime.scaling import Scaler
from csviz.runtime.trees import Trees


def combine_features(feature_map: FeatureMap, coef: Floats, X: Tensor, n_columns: int) -> Tensor:
    """Mirror `FeatureMap.combine`, but return (rows, outputs)."""
    if feature_map.scaler is None:
        return X @ coef.T
    scaled = _scale(feature_map.scaler, X)
    if feature_map.kernel is not None:
        term_coef = coef[:, 1:] @ feature_map.kernel.whitening
        return _kernel_values(feature_map.kernel, scaled) @ term_coef.T + coef[:, 0]
    outputs = scaled @ coef[:, 1 : n_columns + 1].T + coef[:, 0]
    if feature_map.kind == "quadratic":
        first, second = np.array(list(combinations_with_replacement(range(n_columns), 2))).T
        outputs += (scaled.take(first) * scaled.take(second)) @ coef[:, n_columns + 1 :].T
    return outputs


def blend_probabilities(rule: Blend, X: Tensor, n_classes: int) -> Tensor:
    """Mirror `Blend.evaluate`."""
    standard = _scale(rule.inputs.standard, X)
    relative = standard / MAX_STANDARD_SCORE
    squashed = standard / (relative * relative + 1.0).apply("Sqrt")
    inputs = squashed.apply("Concat", _scale(rule.inputs.rank, X), axis=1)
    logits = squashed @ np.zeros((len(rule.inputs.standard.centre), len(rule.seen))) + rule.biases
    for member in rule.members:
        scores = _SCORERS[type(member.scorer)](member.scorer, inputs)
        logits += (_calibrate(member.calibration, scores) + rule.floors).apply("Log") * float(member.weight)
    return logits.softmax() @ np.eye(n_classes)[rule.seen]


def _logistic(rule: LogisticRule, X: Tensor, n_classes: int) -> Tensor:
    """Mirror `LogisticRule.evaluate`."""
    scaler = rule.feature_map.scaler
    return combine_features(rule.feature_map, rule.coef, X, len(scaler.centre) if scaler else 0).softmax()


def _forest(rule: ForestRule, X: Tensor, n_classes: int) -> Tensor:
    """Mirror `ForestRule.evaluate`."""
    return _mean_of_trees(rule.trees, _scale(rule.scaler, X))


def _mixture(rule: MixtureRule, X: Tensor, n_classes: int) -> Tensor:
    """Mirror `MixtureRule.evaluate`."""
    mixture = rule.mixture
    n_used = len(rule.used_columns)
    used = _scale(rule.scaler, X).take(rule.used_columns)
    if mixture.is_full:
        distances = [_squared_norm(used @ part[:, 1:].T + part[:, 0]) for part in mixture.coefficients]
        log_joint = X.graph.apply("Concat", *distances, axis=1) * -0.5 + mixture.log_peaks
    else:
        slopes = mixture.coefficients[:, 1 : n_used + 1]
        curvatures = mixture.coefficients[:, n_used + 1 :]
        log_joint = used @ slopes.T + (used * used) @ curvatures.T + mixture.coefficients[:, 0]
    return log_joint.softmax() @ mixture.membership(n_classes).T


def _scale(scaler: Scaler, X: Tensor) -> Tensor:
    """Mirror `Scaler.transform`."""
    scaled = (X.at_least(scaler.low).at_most(scaler.high) - scaler.centre) / scaler.spread
    if scaler.kind != "rank":
        return scaled
    segments = [line_segments(knots, levels) for knots, levels in zip(scaler.knots, scaler.levels, strict=True)]
    starts, heights, slopes = np.array(segments).transpose(1, 0, 2)  # each is (columns, segments)
    places = count_passed(scaled, scaler.knots) + np.arange(len(starts)) * starts.shape[1]
    run = scaled - places.index_into(starts.ravel())
    return places.index_into(slopes.ravel()) * run + places.index_into(heights.ravel())


def _kernel_values(kernel: Landmarks, X: Tensor) -> Tensor:
    """Mirror `Landmarks.similarities`, but return (rows, landmarks)."""
    if kernel.kind == "rbf":
        distances = _squared_distances(X, kernel.landmarks)
    else:
        gaps = [(X.take([place]) - column).apply("Abs") for place, column in enumerate(kernel.landmarks.T)]
        distances = reduce(Tensor.__add__, gaps)
    return (distances * -float(kernel.gamma)).at_least(float(MIN_KERNEL_EXPONENT)).at_most(0.0).apply("Exp")


def _squared_norm(X: Tensor) -> Tensor:
    """Return the sum of the squares in each row, of shape (rows, 1)."""
    return (X * X).sum()


def _squared_distances(X: Tensor, landmarks: Floats) -> Tensor:
    """Return the squared Euclidean distances, (rows, landmarks)."""
    return X @ (-2 * landmarks.T) + _squared_norm(X) + (landmarks**2).sum(axis=1)


def _mean_of_trees(trees: Trees, X: Tensor) -> Tensor:
    """Mirror `Trees.mean`.

    ONNX's operator for trees adds up in single precision, which would break the ties that votes often have. So it
    only finds each tree's leaf, as one output for each tree, and the leaves' values are looked up as doubles.
    """
    thresholds = trees.single_precision_thresholds.tolist()
    columns = trees.columns.tolist()
    children = trees.children.tolist()
    nodes = []
    leaves = []
    for tree, root in enumerate(trees.roots.tolist()):
        queue = [root]  # a node's place in this list is its number in ONNX
        for number, node in enumerate(queue):
            if node < 0:
                nodes.append((tree, number, "LEAF", 0, 0.0, 0, 0))
                leaves.append((tree, number, tree, float(-1 - node)))
            else:
                nodes.append((tree, number, "BRANCH_LEQ", columns[node], thresholds[node], len(queue), len(queue) + 1))
                queue += children[node]
    node_fields = ["treeids", "nodeids", "modes", "featureids", "values", "truenodeids", "falsenodeids"]
    leaf_fields = ["treeids", "nodeids", "ids", "weights"]
    attributes = {f"nodes_{name}": values for name, values in zip(node_fields, zip(*nodes, strict=True), strict=True)}
    attributes |= {
        f"target_{name}": values for name, values in zip(leaf_fields, zip(*leaves, strict=True), strict=True)
    }

    single = X.apply("Cast", to=TensorProto.FLOAT)
    reached = single.apply("TreeEnsembleRegressor", domain=ML_DOMAIN, n_targets=len(trees.roots), **attributes)
    return reached.as_integers().index_into(trees.values).sum(keep=False) / float(len(trees.roots))


def _calibrate(calibration: Calibration, scores: Tensor) -> Tensor:
    """Mirror `Calibration.probabilities`."""
    if calibration.scale == "shares":
        linear = scores * SHARE_STRETCH
        probabilities = (scores + (scores * scores + calibration.floors**2).apply("Sqrt")) / 2.0
    else:
        probabilities = scores.softmax()
        linear = probabilities.apply("Log").at_least(MIN_LOGIT)
    logarithms = (probabilities + calibration.floors).apply("Log")
    return (linear * calibration.slopes[0] + logarithms * calibration.slopes[1] + calibration.biases).softmax()


def _network(network: Network, inputs: Tensor) -> Tensor:
    """Mirror `Network.scores`."""
    activations = inputs.take(network.columns)
    for depth, layer in enumerate(network.layers):
        if depth > 0:
            activations = activations.at_least(0.0)
        activations = activations @ layer.slopes + layer.intercepts
    return activations


def _class_shapes(shapes: ClassShapes, inputs: Tensor) -> Tensor:
    """Mirror `ClassShapes.scores`."""
    X = inputs.take(shapes.columns)
    distances = [
        _squared_norm(X @ whitener - centre) for whitener, centre in zip(shapes.whiteners, shapes.centres, strict=True)
    ]
    growth = X.graph.apply("Concat", *distances, axis=1) / STUDENT_DEGREES_OF_FREEDOM + 1.0
    exponent = (STUDENT_DEGREES_OF_FREEDOM + len(shapes.columns)) / 2
    return growth.apply("Log") * -exponent + shapes.log_heights


def _kernel_sum(kernel: KernelSum, inputs: Tensor) -> Tensor:
    """Mirror `KernelSum.scores`."""
    distances = _squared_distances(inputs.take(kernel.columns) @ kernel.mapping, kernel.support) + DISTANCE_JITTER
    if not kernel.is_smooth:
        distances = distances.apply("Abs").apply("Sqrt")
    return (-distances).at_least(float(MIN_SIMILARITY_EXPONENT)).apply("Exp") @ kernel.duals + kernel.intercepts


def _votes(forest: Forest, inputs: Tensor) -> Tensor:
    """Mirror `Forest.scores`."""
    return _mean_of_trees(forest.trees, inputs)


def _level_trees(trees: LevelTrees, inputs: Tensor) -> Tensor:
    """Mirror `LevelTrees.scores`."""
    n_trees, n_leaves, n_classes = trees.leaves.shape
    depth = trees.columns.shape[1]
    places = inputs.graph.tensor(np.arange(n_trees) * n_leaves)
    for level in range(depth):
        goes_right = inputs.take(trees.columns[:, level]) > trees.thresholds[:, level]
        places += goes_right.where(2 ** (depth - 1 - level), 0)
    return places.index_into(trees.leaves.reshape(-1, n_classes)).sum(keep=False)


_SCORERS: dict[type, Callable[[Any, Tensor], Tensor]] = {
    Network: _network,
    ClassShapes: _class_shapes,
    KernelSum: _kernel_sum,
    Forest: _votes,
    LevelTrees: _level_trees,
}

# The class probabilities, (rows, classes), of each rule, given the encoded rows and the number of classes.
MATRIX_RULES: dict[type, Callable[[Any, Tensor, int], Tensor]] = {
    Blend: blend_probabilities,
    ForestRule: _forest,
    LogisticRule: _logistic,
    MixtureRule: _mixture,
}
