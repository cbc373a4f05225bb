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
            raise InputError(
                f"The model {self.name!r} has no setting {listed(unknown)}. It has {listed(settable, 20)}."
            )
        return estimator.set_params(**parameters)


def _tuned(*values: float) -> dict[float | None, str]:
    return {None: "Tuned", **{value: f"{value:g}" for value in values}}


_SCALINGS = {"standard": "Standard", "minmax": "Min–max", "rank": "Rank"}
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
        _SCALINGS,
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

_TUNED = "Tuned on the training rows unless you set it"
_POLYNOMIALS = {"linear": "Linear", "quadratic": "Quadratic"}
_LOGISTIC_SETTINGS = (
    Setting("features", "Features", _TUNED, None, {None: "Tuned", **_POLYNOMIALS}),
    Setting("C", "Flexibility", f"The inverse C of the penalty. {_TUNED}", None, _tuned(0.01, 0.1, 1, 10, 100, 1000)),
)
_SVM_SETTINGS = (
    Setting(
        "kernel",
        "Kernel",
        "The similarity between two rows",
        "rbf",
        {"rbf": "RBF", "laplacian": "Laplacian", "quadratic": "Quadratic", "auto": "Best by cross-validation"},
    ),
    Setting(
        "scaling",
        "Scaling",
        "How each column is scaled before the kernel sees it",
        "standard",
        {**_SCALINGS, "auto": "Best by cross-validation"},
        advanced=True,
    ),
    Setting(
        "C", "Flexibility", f"The weight C of the hinge loss. {_TUNED}", None, _tuned(1, 10, 100, 1000), advanced=True
    ),
)
_FOREST_SETTINGS = (Setting("min_samples_leaf", "Rows a leaf", _TUNED, None, _tuned(1, 3, 8, 20, 50)),)
_BOOSTING_SETTINGS = (
    Setting("loss", "Loss", "GLL is log(1 + GEL)", "gll", {"gll": "Logistic (GLL)", "gel": "Exponential (GEL)"}),
    Setting("features", "Weak learner", "The features of each round's least-squares fit", "linear", _POLYNOMIALS),
)
_REDUCTION_SETTINGS = (
    Setting("gamma1", "Kernel slope", f"γ₁ in (γ₁ u·v + γ₀)². {_TUNED}", None, _tuned(0.125, 1, 5, 10), advanced=True),
    Setting("gamma0", "Kernel offset", f"γ₀ in (γ₁ u·v + γ₀)². {_TUNED}", None, _tuned(1, 10, 100, 900), advanced=True),
)
_STRUCTURED_SETTINGS = (
    Setting("trade_off", "Flexibility", "The weight of the hinge losses against ‖θ‖²", 100.0, span=(0.01, 1e4)),
)

_KINDS = (
    ModelKind(
        "adversarial",
        "Adversarial",
        "Plays a zero-sum game at every point against the worst labels that fit the data.",
        "adversarial.classifier:AdversarialClassifier",
        "game",
        _GAME_SETTINGS,
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "gmm",
        "Mixture, cost-trained",
        "Gaussians for each class, moved to lower the cost itself.",
        "mixture.classifier:CostSensitiveGMM",
        "mixture",
        (*_MIXTURE_SETTINGS, _MIXTURE_LOSS),
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "gmm-baseline",
        "Mixture, baseline",
        "Gaussians for each class fitted by likelihood, then the action of least risk.",
        "mixture.classifier:CostSensitiveGMM",
        "mixture",
        _MIXTURE_SETTINGS,
        {"training": "likelihood"},
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "logistic",
        "Logistic, least risk",
        "Logistic regression gives probabilities; the action of least risk is taken.",
        "peers.logistic:LogisticPlugIn",
        "plug-in",
        _LOGISTIC_SETTINGS,
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "svm",
        "SVM, least risk",
        "A tuned, calibrated support vector machine, then the action of least risk.",
        "peers.svm:SVMPlugIn",
        "plug-in",
        _SVM_SETTINGS,
        extra_actions=True,
        row_costs=True,
        interruptible=False,
    ),
    ModelKind(
        "forest",
        "Forest, least risk",
        "A random forest's votes as probabilities, then the action of least risk.",
        "peers.forest:ForestPlugIn",
        "plug-in",
        _FOREST_SETTINGS,
        extra_actions=True,
        row_costs=True,
        interruptible=False,
    ),
    ModelKind(
        "cost-blind",
        "Cost-blind",
        "Logistic regression that predicts the likeliest class, whatever the costs.",
        "peers.logistic:CostBlind",
        "plug-in",
        extra_actions=True,
        row_costs=True,
    ),
    ModelKind(
        "reweighted",
        "Reweighted",
        "Logistic regression on rows weighted by what mistaking their class costs.",
        "peers.logistic:Reweighted",
        "score",
        _LOGISTIC_SETTINGS,
    ),
    ModelKind(
        "metacost",
        "MetaCost",
        "Relabels each row with its action of least risk, then fits a forest to those.",
        "peers.forest:MetaCost",
        "score",
        _FOREST_SETTINGS,
        extra_actions=True,
        interruptible=False,
    ),
    ModelKind(
        "boosting",
        "Guess-averse boosting",
        "Adds up least-squares fits to the gradient of a cost-weighted loss.",
        "peers.boosting:GuessAverseBoosting",
        "score",
        _BOOSTING_SETTINGS,
    ),
    ModelKind(
        "csovo",
        "One-versus-one SVMs",
        "CSOVO: a cost-weighted SVM for each pair of classes, and a vote.",
        "peers.reductions:CSOVO",
        "score",
        _REDUCTION_SETTINGS,
        interruptible=False,
    ),
    ModelKind(
        "csova",
        "One-versus-all SVMs",
        "CSOVA: a cost-weighted SVM for each class; the highest score wins.",
        "peers.reductions:CSOVA",
        "score",
        _REDUCTION_SETTINGS,
        interruptible=False,
    ),
    ModelKind(
        "structured-svm",
        "Structured SVM",
        "One multiclass SVM that asks for a margin as wide as each mistake's cost.",
        "peers.structured_svm:StructuredSVM",
        "score",
        _STRUCTURED_SETTINGS,
    ),
)
MODELS = {kind.name: kind for kind in _KINDS}


def model_kind(name: str) -> ModelKind:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. The models are {listed(MODELS, 20)}.")
    return MODELS[name]
