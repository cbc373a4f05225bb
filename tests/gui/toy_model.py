"""A whole model, with its rule in `toy_rule`: each class is the nearer the likelier, by the distance to its mean."""

from dataclasses import dataclass

import numpy as np

from csviz.models.fitted import Fit
from csviz.models.kind import ModelKind, Setting
from csviz.models.parts.scaling import fit_scaler
from tests.gui.toy_rule import NearestMeanRule


@dataclass(frozen=True)
class NearestMeanSettings:
    sharpness: float = 0.5
    random_state: int = 0


def fit_nearest_mean(rows, costs, settings):
    scaler = fit_scaler(rows.X, rows.weights)
    members = np.eye(len(rows.classes))[rows.y].T * rows.weights
    means = members @ scaler.transform(rows.X) / np.maximum(members.sum(axis=1, keepdims=True), 1e-12)
    return Fit(NearestMeanRule(scaler, means, float(settings.sharpness)))


NEAREST_MEAN = ModelKind(
    name="nearest-mean",
    title="Nearest mean",
    summary="The nearer a class's mean, the likelier the class.",
    fit=f"{__name__}:fit_nearest_mean",
    settings_type=NearestMeanSettings,
    rule_type=NearestMeanRule,
    settings=(Setting("sharpness", "Sharpness", "How fast a class fades with distance", 0.5, span=(0.01, 10)),),
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=True,
)
