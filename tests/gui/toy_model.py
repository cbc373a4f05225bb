"""A whole model, with its rule in `toy_rule`: each class is the nearer the likelier, by the distance to its mean."""

import numpy as np

from csviz.models.base import ProbabilisticClassifier
from csviz.models.kind import ModelKind, Setting
from csviz.models.parts.scaling import fit_scaler
from tests.gui.toy_rule import NearestMeanRule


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
