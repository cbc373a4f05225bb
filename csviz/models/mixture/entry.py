"""The two mixtures in the table of models."""

from csviz.models.kind import ModelKind, Setting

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
_MIXTURE_TEACHER = Setting(
    "teacher",
    "Learns from",
    "The cost of a few hundred rows is noisy, so the smoothed cost may be judged by a richer density of the same rows",
    True,
    {True: "A teacher, where it helps", False: "The rows alone"},
    advanced=True,
)

MIXTURES = (
    ModelKind(
        "gmm",
        "Mixture, cost-trained",
        "Gaussians for each class, moved to lower the cost itself.",
        "csviz.models.mixture.classifier:CostSensitiveGMM",
        (*_MIXTURE_SETTINGS, _MIXTURE_LOSS, _MIXTURE_TEACHER),
        former_defaults={"teacher": False},
    ),
    ModelKind(
        "gmm-baseline",
        "Mixture, baseline",
        "Gaussians for each class fitted by likelihood, then the action of least risk.",
        "csviz.models.mixture.classifier:CostSensitiveGMM",
        _MIXTURE_SETTINGS,
        {"training": "likelihood"},
        for_comparison=True,
    ),
)
BASELINE_AND_TRAINED = ("gmm-baseline", "gmm")
