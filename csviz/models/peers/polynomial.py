"""The linear or quadratic features that the comparison methods share with the adversarial model."""

from csviz.models.base import TrainingSet
from csviz.models.parameters import checked_choice
from csviz.models.parts.features import FeatureMap


def polynomial_map(training: TrainingSet, features: str, scaling: str = "standard") -> FeatureMap:
    """Its first feature is the constant."""
    checked_choice("features", features, ("linear", "quadratic"))
    return FeatureMap.fit(training.X, training.weights, features, scaling, gamma=None, landmarks=0, seed=0)
