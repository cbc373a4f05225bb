"""The Gaussian mixture's settings, and its two entries in the catalog."""

from dataclasses import dataclass, replace
from typing import Any

from csviz.models.kind import ModelKind, Setting
from csviz.runtime.rules.mixture import MixtureRule


@dataclass(frozen=True)
class MixtureSettings:
    """The settings of the mixture. `csviz.CostSensitiveGMM` describes each."""

    n_components: int | str = 3
    covariance_type: str = "diag"
    training: str = "cost"
    teacher: bool = True
    random_state: Any = 0


def _trains_on_costs(settings: MixtureSettings) -> bool:
    """Return whether training goes on after EM, to lower the cost."""
    return settings.training != "likelihood"


_SHAPE_CONTROLS = (
    Setting(
        "n_components",
        "Components",
        "Gaussians for each class (K)",
        3,
        {**{count: str(count) for count in range(1, 9)}, "auto": "Automatic"},
    ),
    Setting(
        "covariance_type",
        "Shape",
        "Diagonal or full covariance matrices (Σ)",
        "diag",
        {"diag": "Upright", "full": "Tilted"},
    ),
)
_TRAINING_CONTROLS = (
    Setting(
        "training",
        "Loss",
        "softmax(−ηR) with L-BFGS, or the paper's weight g/G with its plain descent",
        "cost",
        {"cost": "Smoothed cost", "paper": "As printed"},
        advanced=True,
    ),
    Setting(
        "teacher",
        "Learns from",
        "The cost of a few hundred rows is noisy, so the smoothed cost may be judged by a richer density of the same "
        "rows",
        True,
        {True: "A teacher, where it helps", False: "The rows alone"},
        advanced=True,
    ),
)

GMM = ModelKind(
    name="gmm",
    title="Gaussian mixture (GMM)",
    summary="Gaussians for each class, moved to lower the cost itself.",
    fit="csviz.models.mixture.fitting:fit_mixture",
    settings_type=MixtureSettings,
    rule_type=MixtureRule,
    model_type="csviz.models.mixture.model:MixtureModel",
    settings=(*_SHAPE_CONTROLS, *_TRAINING_CONTROLS),
    trains_on_costs=_trains_on_costs,
    varies_smoothly=True,
    has_probabilities=True,
)
GMM_BASELINE = replace(
    GMM,
    name="gmm-baseline",
    title="GMM baseline",
    summary="Gaussians for each class fitted by likelihood, then the action of least risk.",
    settings=_SHAPE_CONTROLS,
    fixed={"training": "likelihood"},
    for_comparison=True,
)
MIXTURES = (GMM, GMM_BASELINE)
BASELINE_AND_TRAINED = (GMM_BASELINE.name, GMM.name)
