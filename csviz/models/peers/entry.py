"""The comparison methods in the table of models."""

from csviz.models.kind import SCALING_TITLES, ModelKind, Setting


def _tuned(*values: float) -> dict[float | None, str]:
    return {None: "Tuned", **{value: f"{value:g}" for value in values}}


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
        {**SCALING_TITLES, "auto": "Best by cross-validation"},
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

PEERS = (
    ModelKind(
        "logistic",
        "Logistic, least risk",
        "Logistic regression gives probabilities; the action of least risk is taken.",
        "csviz.models.peers.logistic:LogisticPlugIn",
        _LOGISTIC_SETTINGS,
    ),
    ModelKind(
        "svm",
        "SVM, least risk",
        "A tuned, calibrated support vector machine, then the action of least risk.",
        "csviz.models.peers.svm:SVMPlugIn",
        _SVM_SETTINGS,
        interruptible=False,
    ),
    ModelKind(
        "forest",
        "Forest, least risk",
        "A random forest's votes weigh the costs, and the action of least risk is taken.",
        "csviz.models.peers.forest:ForestPlugIn",
        _FOREST_SETTINGS,
        interruptible=False,
    ),
    ModelKind(
        "cost-blind",
        "Cost-blind",
        "Logistic regression that predicts the likeliest class, whatever the costs.",
        "csviz.models.peers.logistic:CostBlind",
        for_comparison=True,
    ),
    ModelKind(
        "reweighted",
        "Reweighted",
        "Logistic regression on rows weighted by what mistaking their class costs.",
        "csviz.models.peers.logistic:Reweighted",
        _LOGISTIC_SETTINGS,
        for_comparison=True,
    ),
    ModelKind(
        "metacost",
        "MetaCost",
        "Relabels each row with its action of least risk, then fits a forest to those.",
        "csviz.models.peers.forest:MetaCost",
        _FOREST_SETTINGS,
        interruptible=False,
        for_comparison=True,
    ),
    ModelKind(
        "boosting",
        "Guess-averse boosting",
        "Adds up least-squares fits to the gradient of a cost-weighted loss.",
        "csviz.models.peers.boosting:GuessAverseBoosting",
        _BOOSTING_SETTINGS,
        for_comparison=True,
    ),
    ModelKind(
        "csovo",
        "One-versus-one SVMs",
        "CSOVO: a cost-weighted SVM for each pair of classes, and a vote.",
        "csviz.models.peers.reductions:CSOVO",
        _REDUCTION_SETTINGS,
        interruptible=False,
        for_comparison=True,
    ),
    ModelKind(
        "csova",
        "One-versus-all SVMs",
        "CSOVA: a cost-weighted SVM for each class; the highest score wins.",
        "csviz.models.peers.reductions:CSOVA",
        _REDUCTION_SETTINGS,
        interruptible=False,
        for_comparison=True,
    ),
    ModelKind(
        "structured-svm",
        "Structured SVM",
        "One multiclass SVM that asks for a margin as wide as each mistake's cost.",
        "csviz.models.peers.structured_svm:StructuredSVM",
        _STRUCTURED_SETTINGS,
        for_comparison=True,
    ),
)
