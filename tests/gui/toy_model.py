"""A whole model in one file: each class is the nearer the likelier, by the distance to its mean."""

from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats
from csviz.models.base import ProbabilisticClassifier
from csviz.models.kind import ModelKind, Setting
from csviz.models.parts.scaling import fit_scaler
from csviz.runtime.arrays import softmax
from csviz.runtime.decisions import LeastRiskRule
from csviz.runtime.scaling import Scaler


@dataclass(frozen=True)
class NearestMeanRule(LeastRiskRule):
    scaler: Scaler
    means: Floats
    sharpness: float

    def evaluate(self, X, n_classes):
        return softmax(-self.sharpness * ((self.scaler.transform(X)[:, None] - self.means) ** 2).sum(axis=2))


def class_means(rows):
    scaler = fit_scaler(rows.X, rows.weights)
    members = np.eye(len(rows.classes))[rows.y].T * rows.weights
    return scaler, members @ scaler.transform(rows.X) / np.maximum(members.sum(axis=1, keepdims=True), 1e-12)


class NearestMean(ProbabilisticClassifier):
    rule_type = NearestMeanRule

    def __init__(self, cost=None, *, sharpness=0.5, random_state=0):
        self.cost, self.sharpness, self.random_state = cost, sharpness, random_state

    def _fit(self, training):
        self.rule_ = NearestMeanRule(*training.rows.cached(class_means), float(self.sharpness))


NEAREST_MEAN = ModelKind(
    "nearest-mean",
    "Nearest mean",
    "The nearer a class's mean, the likelier the class.",
    f"{__name__}:NearestMean",
    (Setting("sharpness", "Sharpness", "How fast a class fades with distance", 0.5, span=(0.01, 10)),),
)
