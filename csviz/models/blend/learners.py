"""The table of the blend's learners."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from csviz.models.blend import boosting, forests, kernels, network, parametric
from csviz.models.blend.sample import Sample
from csviz.runtime.calibration import Scale
from csviz.runtime.rules.blend_scorers import Scorer


@dataclass(frozen=True)
class Learner:
    """One way to fit a member of the blend."""

    name: str
    # Yields fits along a regularisation path, from the simplest. It must yield the same number in every fold.
    candidates: Callable[[Sample], Iterator[Scorer]]
    scale: Scale  # what its scores estimate
    patience: int = 1  # tuning stops early once this many candidates in a row are no better
    max_classes: int = 1000  # with more classes it would take far longer than the others, and is skipped


# The quick ones come first, so that an early result comes soon.
LEARNERS = (
    Learner("logistic regression", parametric.logistic_regression, "logits"),
    Learner("discriminant analysis", parametric.discriminant_analysis, "logits", patience=8),
    Learner("extra trees", forests.extra_trees, "shares", max_classes=40),
    Learner("neural network", network.neural_network, "logits", patience=2),
    Learner("rank kernel", kernels.rank_kernel, "shares"),
    Learner("boosted trees", boosting.boosted_trees, "logits", patience=2, max_classes=20),
    Learner("smooth kernel", kernels.smooth_kernel, "shares", max_classes=40),
    Learner("whitened kernel", kernels.whitened_kernel, "shares", max_classes=40),
    Learner("random forest", forests.random_forest, "shares", max_classes=40),
)
