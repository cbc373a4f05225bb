"""The adversarial model's settings, and its entry in the catalog."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from csviz.models.kind import SCALING_TITLES, ModelKind, Setting
from csviz.runtime.rules.game import GameRule

_DEFAULT_ALPHA = 1e-3


@dataclass(frozen=True)
class AdversarialSettings:
    """The settings of the adversarial model. `csviz.AdversarialClassifier` describes each."""

    features: str = "quadratic"
    alpha: float = _DEFAULT_ALPHA
    solver: str = "auto"
    tol: float = 1e-3
    scaling: str = "standard"
    gamma: float | None = None
    n_landmarks: int | None = None
    random_state: Any = 0


_CONTROLS = (
    Setting(
        "features",
        "Features",
        "The expansion φ(x) from which the potentials are made",
        "quadratic",
        {
            "linear": "Linear",
            "quadratic": "Quadratic",
            "rbf": "RBF kernel",
            "laplacian": "Laplacian kernel",
            "blend": "Blend",
            "auto": "Best by cross-validation",
        },
    ),
    Setting("alpha", "Smoothness", "The weight α of the penalty ‖Θ‖²/2", _DEFAULT_ALPHA, span=(1e-6, 1.0)),
    Setting(
        "scaling",
        "Scaling",
        "How each column is scaled before the features are made",
        "standard",
        SCALING_TITLES,
        advanced=True,
    ),
    Setting(
        "solver",
        "Solver",
        "All solve the same problem. The subgradient method is the paper's Algorithm 1",
        "auto",
        {"auto": "Automatic", "interior-point": "Interior point", "admm": "ADMM", "subgradient": "Subgradient"},
        advanced=True,
    ),
)


def _open_settings(given: Mapping[str, Any], is_wide: bool) -> tuple[str, ...]:
    """Return the settings to cross-validate. The defaults suit two columns of numbers, so those need none."""
    if given.get("features") == "blend":
        return ()
    if given.get("features") == "auto":
        return ("features", *(name for name in ("alpha", "scaling") if name not in given))
    return tuple(name for name in ("features", "alpha") if is_wide and name not in given)


def _wide_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the blend as the features for wide data, unless a setting was given that only other features have."""
    if given.keys() & {"features", "scaling", "gamma", "n_landmarks"}:
        return {}
    if "alpha" in given:
        return {"features": "blend"}
    return {"features": "blend", "alpha": _DEFAULT_ALPHA}


ADVERSARIAL = ModelKind(
    name="adversarial",
    title="Adversarial",
    summary="Plays a zero-sum game at every point against the worst labels that fit the data.",
    fit="csviz.models.adversarial.fitting:fit_adversarial",
    settings_type=AdversarialSettings,
    rule_type=GameRule,
    model_type="csviz.models.adversarial.model:AdversarialModel",
    settings=_CONTROLS,
    choose_settings="csviz.models.adversarial.fitting:choose_settings",
    settings_to_tune=_open_settings,
    wide_defaults=_wide_defaults,
    varies_smoothly=True,
)
