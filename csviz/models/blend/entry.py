"""The blend in the table of models."""

from csviz.models.kind import ModelKind

BLEND = ModelKind(
    "blend",
    "Blend",
    "Pools several unlike learners into calibrated probabilities, then takes the action of least risk. "
    "It needs no tuning.",
    "csviz.models.blend.classifier:BlendClassifier",
    core="csviz.models.blend.core:BlendCore",
)
