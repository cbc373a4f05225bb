"""The comparison methods' settings, and their entries in the catalog.

A setting of None is tuned on the training rows. The estimators in `csviz.estimators.peers` describe each setting.
"""

from dataclasses import dataclass, replace
from typing import Any

from csviz.models.kind import SCALING_TITLES, ModelKind, Setting
from csviz.runtime.rules.forest import ForestRule, VoteRule
from csviz.runtime.rules.linear import LikeliestClassRule, LinearScoreRule, LogisticRule
from csviz.runtime.rules.svm import CoupledRule, MarginRule, PairVoteRule


@dataclass(frozen=True)
class LogisticSettings:
    """The settings of logistic regression, plain or reweighted."""

    features: str | None = None
    C: float | None = None
    random_state: Any = 0


@dataclass(frozen=True)
class CostBlindSettings:
    """The settings of the cost-blind model. With `features` None, the number of columns decides."""

    features: str | None = None
    C: float = 1.0
    random_state: Any = 0


@dataclass(frozen=True)
class SVMSettings:
    """The settings of the calibrated SVM."""

    kernel: str | None = "rbf"
    scaling: str | None = "standard"
    gamma: float | None = None
    C: float | None = None
    random_state: Any = 0


@dataclass(frozen=True)
class ForestSettings:
    """The settings of the random forest and of MetaCost."""

    n_estimators: int = 200
    min_samples_leaf: int | None = None
    random_state: Any = 0


@dataclass(frozen=True)
class BoostingSettings:
    """The settings of guess-averse boosting."""

    loss: str = "gll"
    n_rounds: int = 100
    features: str = "linear"
    ridge: float | None = None
    random_state: Any = 0


@dataclass(frozen=True)
class ReductionSettings:
    """The settings of CSOVO and CSOVA."""

    gamma1: float | None = None
    gamma0: float | None = None
    max_rows: int = 5000
    random_state: Any = 0


@dataclass(frozen=True)
class StructuredSVMSettings:
    """The settings of the structured SVM."""

    trade_off: float = 100.0
    features: str = "quadratic"
    tol: float = 0.01
    random_state: Any = 0


def _tuned_or(*values: float) -> dict[float | None, str]:
    """Return the choices of a setting that is tuned unless it is set to one of `values`."""
    return {None: "Tuned", **{value: f"{value:g}" for value in values}}


_TUNED = "Tuned on the training rows unless you set it"
_POLYNOMIALS = {"linear": "Linear", "quadratic": "Quadratic"}
_LOGISTIC_CONTROLS = (
    Setting("features", "Features", _TUNED, None, {None: "Tuned", **_POLYNOMIALS}),
    Setting(
        "C", "Flexibility", f"The inverse C of the penalty. {_TUNED}", None, _tuned_or(0.01, 0.1, 1, 10, 100, 1000)
    ),
)
_SVM_CONTROLS = (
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
        {**SCALING_TITLES, "auto": "Best by cross-validation"},
        advanced=True,
    ),
    Setting(
        "C",
        "Flexibility",
        f"The weight C of the hinge loss. {_TUNED}",
        None,
        _tuned_or(1, 10, 100, 1000),
        advanced=True,
    ),
)
_FOREST_CONTROLS = (Setting("min_samples_leaf", "Rows a leaf", _TUNED, None, _tuned_or(1, 3, 8, 20, 50)),)
_BOOSTING_CONTROLS = (
    Setting("loss", "Loss", "GLL is log(1 + GEL)", "gll", {"gll": "Logistic (GLL)", "gel": "Exponential (GEL)"}),
    Setting("features", "Weak learner", "The features of each round's least-squares fit", "linear", _POLYNOMIALS),
)
_REDUCTION_CONTROLS = (
    Setting(
        "gamma1", "Kernel slope", f"γ₁ in (γ₁ u·v + γ₀)². {_TUNED}", None, _tuned_or(0.125, 1, 5, 10), advanced=True
    ),
    Setting(
        "gamma0", "Kernel offset", f"γ₀ in (γ₁ u·v + γ₀)². {_TUNED}", None, _tuned_or(1, 10, 100, 900), advanced=True
    ),
)
_STRUCTURED_CONTROLS = (
    Setting("trade_off", "Flexibility", "The weight of the hinge losses against ‖θ‖²", 100.0, span=(0.01, 1e4)),
)

LOGISTIC = ModelKind(
    name="logistic",
    title="Logistic, least risk",
    summary="Logistic regression gives probabilities; the action of least risk is taken.",
    fit="csviz.models.peers.logistic:fit_logistic",
    settings_type=LogisticSettings,
    rule_type=LogisticRule,
    settings=_LOGISTIC_CONTROLS,
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=True,
)
SVM = ModelKind(
    name="svm",
    title="SVM, least risk",
    summary="A tuned, calibrated support vector machine, then the action of least risk.",
    fit="csviz.models.peers.svm:fit_svm",
    settings_type=SVMSettings,
    rule_type=CoupledRule,
    settings=_SVM_CONTROLS,
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=True,
    keeps_support_vectors=True,
    relative_effort=2,
    interruptible=False,
)
FOREST = ModelKind(
    name="forest",
    title="Forest, least risk",
    summary="A random forest's votes weigh the costs, and the action of least risk is taken.",
    fit="csviz.models.peers.forest:fit_forest",
    settings_type=ForestSettings,
    rule_type=ForestRule,
    settings=_FOREST_CONTROLS,
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=False,  # its numbers are the trees' raw votes
    relative_effort=2,
    interruptible=False,
)
COST_BLIND = ModelKind(
    name="cost-blind",
    title="Cost-blind",
    summary="Logistic regression that predicts the likeliest class, whatever the costs.",
    fit="csviz.models.peers.logistic:fit_cost_blind",
    settings_type=CostBlindSettings,
    rule_type=LikeliestClassRule,
    is_cost_sensitive=False,
    trains_on_costs=False,
    has_probabilities=True,
    is_calibrated=True,
    for_comparison=True,
)
REWEIGHTED = ModelKind(
    name="reweighted",
    title="Reweighted",
    summary="Logistic regression on rows weighted by what mistaking their class costs.",
    fit="csviz.models.peers.logistic:fit_reweighted",
    settings_type=LogisticSettings,
    rule_type=LinearScoreRule,
    settings=_LOGISTIC_CONTROLS,
    takes_extra_actions=False,
    takes_row_costs=False,
    for_comparison=True,
)
METACOST = ModelKind(
    name="metacost",
    title="MetaCost",
    summary="Relabels each row with its action of least risk, then fits a forest to those.",
    fit="csviz.models.peers.forest:fit_metacost",
    settings_type=ForestSettings,
    rule_type=VoteRule,
    settings=_FOREST_CONTROLS,
    takes_row_costs=False,
    relative_effort=2,
    interruptible=False,
    for_comparison=True,
)
BOOSTING = ModelKind(
    name="boosting",
    title="Guess-averse boosting",
    summary="Adds up least-squares fits to the gradient of a cost-weighted loss.",
    fit="csviz.models.peers.boosting:fit_boosting",
    settings_type=BoostingSettings,
    rule_type=LinearScoreRule,
    settings=_BOOSTING_CONTROLS,
    takes_extra_actions=False,
    takes_row_costs=False,
    for_comparison=True,
)
ONE_VERSUS_ONE = ModelKind(
    name="csovo",
    title="One-versus-one SVMs",
    summary="CSOVO: a cost-weighted SVM for each pair of classes, and a vote.",
    fit="csviz.models.peers.reductions:fit_one_versus_one",
    settings_type=ReductionSettings,
    rule_type=PairVoteRule,
    settings=_REDUCTION_CONTROLS,
    takes_extra_actions=False,
    takes_row_costs=False,
    keeps_support_vectors=True,
    relative_effort=2,
    interruptible=False,
    for_comparison=True,
)
ONE_VERSUS_ALL = replace(
    ONE_VERSUS_ONE,
    name="csova",
    title="One-versus-all SVMs",
    summary="CSOVA: a cost-weighted SVM for each class; the highest score wins.",
    fit="csviz.models.peers.reductions:fit_one_versus_all",
    rule_type=MarginRule,
)
STRUCTURED_SVM = ModelKind(
    name="structured-svm",
    title="Structured SVM",
    summary="One multiclass SVM that asks for a margin as wide as each mistake's cost.",
    fit="csviz.models.peers.structured_svm:fit_structured_svm",
    settings_type=StructuredSVMSettings,
    rule_type=LinearScoreRule,
    settings=_STRUCTURED_CONTROLS,
    takes_extra_actions=False,
    takes_row_costs=False,
    for_comparison=True,
)

PEERS = (
    LOGISTIC,
    SVM,
    FOREST,
    COST_BLIND,
    REWEIGHTED,
    METACOST,
    BOOSTING,
    ONE_VERSUS_ONE,
    ONE_VERSUS_ALL,
    STRUCTURED_SVM,
)
