"""The table of models. A line here puts a model in the window and on the command line.

It names each estimator without importing it, so that the window can show before scikit-learn has loaded.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any, Literal

from csviz.common.errors import InputError
from csviz.common.text import listed


@dataclass(frozen=True)
class Setting:
    """An estimator's parameter as the window offers it: one of `choices`, or a number on a log scale over `span`."""

    name: str
    title: str
    tip: str
    default: Any
    choices: Mapping[Any, str] = field(default_factory=dict)
    span: tuple[float, float] | None = None
    advanced: bool = False


@dataclass(frozen=True)
class ModelKind:
    name: str
    title: str
    summary: str
    estimator: str  # "module:class" under csviz.models
    family: Literal["game", "mixture", "plug-in", "score"]  # decides which pictures have a meaning
    settings: tuple[Setting, ...] = ()
    fixed: Mapping[str, Any] = field(default_factory=dict)  # parameters that make the estimator this model
    extra_actions: bool = False
    row_costs: bool = False
    interruptible: bool = True  # otherwise the window trains it in a process that can be ended

    @property
    def savable(self) -> bool:
        return self.family in ("game", "mixture")

    def build(self, **parameters: Any) -> Any:
        """An unfitted estimator."""
        estimator = resolve_name(f"csviz.models.{self.estimator}")(**self.fixed)
        known = estimator.get_params(deep=False)
        if unknown := [name for name in parameters if name not in known]:
            settable = [name for name in known if name != "cost"]
            raise InputError(f"The model {self.name!r} has no setting {listed(unknown)}. It has {listed(settable, 20)}.")
        return estimator.set_params(**parameters)


_GAME_SETTINGS = (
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
            "auto": "Best by cross-validation",
        },
    ),
    Setting("alpha", "Smoothness", "The weight α of the penalty ‖Θ‖²/2", 1e-3, span=(1e-6, 1.0)),
    Setting(
        "scaling",
        "Scaling",
        "How each column is scaled before the features are made",
        "standard",
        {"standard": "Standard", "minmax": "Min–max", "rank": "Rank"},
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
_MIXTURE_SETTINGS = (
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
_MIXTURE_LOSS = Setting(
    "training",
    "Loss",
    "softmax(−ηR) with L-BFGS, or the paper's weight g/G with its plain descent",
    "cost",
    {"cost": "Smoothed cost", "paper": "As printed"},
    advanced=True,
)

_KINDS = (
    ModelKind(
        "adversarial",
        "Adversarial",
        "Plays a zero-sum game at every point against the worst labels that fit the data.",
        "adversarial:AdversarialClassifier",
        "game",
        _GAME_SETTINGS,
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "gmm",
        "Mixture, cost-trained",
        "Gaussians for each class, moved to lower the cost itself.",
        "mixture:CostSensitiveGMM",
        "mixture",
        (*_MIXTURE_SETTINGS, _MIXTURE_LOSS),
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "gmm-baseline",
        "Mixture, baseline",
        "Gaussians for each class fitted by likelihood, then the action of least risk.",
        "mixture:CostSensitiveGMM",
        "mixture",
        _MIXTURE_SETTINGS,
        {"training": "likelihood"},
        extra_actions=True,
        row_costs=True,
    ),
)
MODELS = {kind.name: kind for kind in _KINDS}


def model_kind(name: str) -> ModelKind:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are {listed(MODELS, 20)}.")
    return MODELS[name]
