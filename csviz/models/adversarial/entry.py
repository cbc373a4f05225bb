"""The adversarial model in the table of models."""

from collections.abc import Mapping
from typing import Any

from csviz.models.kind import SCALING_TITLES, ModelKind, Setting

_ALPHA = 1e-3
_SETTINGS = (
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
    Setting("alpha", "Smoothness", "The weight α of the penalty ‖Θ‖²/2", _ALPHA, span=(1e-6, 1.0)),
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
    """The estimator's own defaults suit two columns of numbers."""
    if given.get("features") == "blend":
        return ()
    if given.get("features") == "auto":
        return ("features", *(name for name in ("alpha", "scaling") if name not in given))
    return tuple(name for name in ("features", "alpha") if is_wide and name not in given)


def _wide_defaults(given: Mapping[str, Any]) -> dict[str, Any]:
    """The blend, unless a setting was given that only other features have."""
    if given.keys() & {"features", "scaling", "gamma", "n_landmarks"}:
        return {}
    return {"features": "blend"} if "alpha" in given else {"features": "blend", "alpha": _ALPHA}


ADVERSARIAL = ModelKind(
    "adversarial",
    "Adversarial",
    "Plays a zero-sum game at every point against the worst labels that fit the data.",
    "csviz.models.adversarial.classifier:AdversarialClassifier",
    _SETTINGS,
    open_settings=_open_settings,
    wide_defaults=_wide_defaults,
    core="csviz.models.adversarial.core:AdversarialCore",
)
