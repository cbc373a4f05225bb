"""The blend's settings, and its entry in the catalog."""

from dataclasses import dataclass
from typing import Any

from csviz.models.kind import ModelKind
from csviz.runtime.rules.blend import Blend


@dataclass(frozen=True)
class BlendSettings:
    """The blend tunes itself, so its only setting is the seed of its folds and learners."""

    random_state: Any = 0


BLEND = ModelKind(
    name="blend",
    title="Blend",
    summary=(
        "Pools several unlike learners into calibrated probabilities, then takes the action of least risk. "
        "It needs no tuning."
    ),
    fit="csviz.models.blend.model:fit_blend_model",
    settings_type=BlendSettings,
    rule_type=Blend,
    model_type="csviz.models.blend.model:BlendModel",
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=True,
)
