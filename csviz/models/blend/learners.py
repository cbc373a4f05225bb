"""The table of the blend's learners."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from csviz.models.blend import boosting, forests, kernels, network, smooth
from csviz.models.blend.sample import Sample
from csviz.runtime.calibration import Scale
from csviz.runtime.rules.blend_scorers import Scorer


@dataclass(frozen=True)
class Learner:
    name: str
    candidates: Callable[[Sample], Iterator[Scorer]]  # fits from the plainest on; every fold must give as many
    scale: Scale
    patience: int = 1  # the search ends once this many candidates in a row are no better
    most_classes: int = 1000  # beyond this it would take far longer than the others


# The quick ones first, so that an early result comes soon.
LEARNERS = (
    Learner("logistic regression", smooth.logistic_regression, "logits"),
    Learner("discriminant analysis", smooth.discriminant_analysis, "logits", patience=8),
    Learner("extra trees", forests.extra_trees, "shares", most_classes=40),
    Learner("neural network", network.neural_network, "logits", patience=2),
    Learner("rank kernel", kernels.rank_kernel, "shares"),
    Learner("boosted trees", boosting.boosted_trees, "logits", patience=2, most_classes=20),
    Learner("smooth kernel", kernels.smooth_kernel, "shares", most_classes=40),
    Learner("whitened kernel", kernels.whitened_kernel, "shares", most_classes=40),
    Learner("random forest", forests.random_forest, "shares", most_classes=40),
)
