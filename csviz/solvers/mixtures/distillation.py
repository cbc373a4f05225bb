"""Cost training with a teacher.

The cost of a few hundred rows is too noisy to descend on: most of what it gains there is lost on new rows. So the
mixture first imitates the teacher on a large sample, whatever the costs. Then it is moved until its risks rank the
actions as the teacher's do. The rows' own labels keep a say in both, in case the teacher is wrong.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.gaussians import Mixture, softmax_in_place
from csviz.solvers.mixtures.descent import DescentSettings, Loss, RiskLoss, StepCallback, descend
from csviz.solvers.mixtures.teacher import fit_teacher, sample_teacher

_MOST_ROWS = 4000  # with more, the rows are steady enough themselves
_MOST_CLASSES = 30
_MOST_CELLS = 10_000  # classes × columns²
_LEAST_ROWS_A_COLUMN = 4
_LEAST_DRAWS = 3000
_DRAWS_A_CLASS = 300
_SHARPNESS = 4.0
_LEAST_POSTERIOR = 1e-3  # so that one stray row cannot outweigh the rest
_IMITATION = DescentSettings(anchoring=0.3, iterations=50)
_COST_TRAINING = DescentSettings(anchoring=2.0, iterations=7)


@dataclass(frozen=True)
class Distillation:
    """All of a taught fit that does not depend on the costs."""

    pupil: Mixture  # after imitating the teacher
    beliefs: Floats  # (classes, rows): each row's label, blended with the teacher's posteriors


def can_distil(X: Floats, y: Ints, weights: Floats) -> bool:
    """Whether a teacher is quick to fit and likely to help. Tilted Gaussians describe yes-or-no columns badly."""
    rows, n_classes, d = max(weights.sum(), len(y)), len(np.unique(y)), X.shape[1]
    if not (
        _LEAST_ROWS_A_COLUMN * d <= rows <= _MOST_ROWS
        and 2 <= n_classes <= min(_MOST_CLASSES, _MOST_CELLS / max(d, 1) ** 2)
    ):
        return False
    two_valued = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    return bool(2 * two_valued.sum() < d)


def distil(baseline: Mixture, X: Floats, y: Ints, weights: Floats, n_classes: int, seed: int) -> Distillation:
    weights = weights / min(1.0, weights.mean())  # weights below 1 are proportions, not counts of rows
    teacher = fit_teacher(X, y, weights, np.bincount(baseline.owners), seed)
    sample = sample_teacher(teacher, max(_LEAST_DRAWS, _DRAWS_A_CLASS * len(np.unique(y))), n_classes, seed)
    # A density is harder to get right in more columns, and is needed less with more rows.
    trust = 1 / (1 + weights.sum() / _MOST_ROWS + max(0.0, 1 - 2 / X.shape[1]))
    labels = np.eye(n_classes)[:, y]
    loss = _LogLoss(
        baseline,
        np.vstack([sample.X, X]),
        np.hstack([trust * sample.posteriors * sample.weights, (1 - trust) * labels * weights / weights.sum()]),
        float(weights.sum()),
    )
    steps: list[Mixture] = []
    progress.report("Imitating the teacher")
    descend(baseline, loss, lambda mixture, *_: steps.append(mixture), _IMITATION)
    return Distillation(steps[-1], trust * teacher.posteriors(X, n_classes) + (1 - trust) * labels)


def descend_with_teacher(
    baseline: Mixture, lesson: Distillation, X: Floats, weights: Floats, costs: Floats, on_step: StepCallback
) -> None:
    """The steps are the baseline, the pupil, and then a fixed few: going on to the end saves no more on new rows."""
    loss = _RiskDivergence(baseline, X, lesson.beliefs, weights, costs)
    found = loss(baseline)
    on_step(baseline, found.smoothed, found.real)
    descend(lesson.pupil, loss, on_step, _COST_TRAINING)


class _LogLoss(Loss):
    """The log loss against `masses`, (classes, points), which sum to 1."""

    def __init__(self, like: Mixture, X: Floats, masses: Floats, rows: float) -> None:
        super().__init__(like, X, len(masses), rows)
        self._masses = masses

    def _judge(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        masses, raised = self._masses[:, rows], posteriors + _LEAST_POSTERIOR
        loss = -float((masses * np.log(raised)).sum())
        return loss, loss, -masses / raised


class _RiskDivergence(RiskLoss):
    """How far the mixture's softmax(−ηR) is from the same under the `beliefs`: their divergence, over η.

    Its real cost is the one that the beliefs expect.
    """

    def __init__(self, like: Mixture, X: Floats, beliefs: Floats, weights: Floats, costs: Floats) -> None:
        paid = costs @ beliefs if costs.ndim == 2 else np.einsum("naj,jn->an", costs, beliefs)
        super().__init__(like, X, paid, weights, costs)
        self._shares, self._wanted = weights / weights.sum(), -_SHARPNESS * paid
        softmax_in_place(self._wanted)
        self._entropy = -(self._wanted * np.log(self._wanted)).sum(axis=0)

    def _smooth(self, risk: Floats, rows: slice) -> tuple[Floats, Floats]:
        wanted, shares = self._wanted[:, rows], self._shares[rows]
        soft = -_SHARPNESS * risk
        top, total = softmax_in_place(soft)
        losses = (wanted * risk).sum(axis=0) + (top + np.log(total) - self._entropy[rows]) / _SHARPNESS
        return shares * losses, shares * (wanted - soft)
