"""Training a mixture on costs by knowledge distillation (Hinton, Vinyals and Dean, 2015).

The cost of a few hundred rows is too noisy to descend on: most of what it gains there is lost on new rows. So the
mixture, as a student, first imitates a teacher on a large sample, whatever the costs. Then it is moved until its risks
rank the actions as the teacher's do. The rows' own labels keep a say in both stages, in case the teacher is wrong.
"""

from dataclasses import dataclass

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.arrays import softmax_in_place
from csviz.runtime.gaussians import Mixture
from csviz.solvers.mixtures.descent import DescentSettings, Loss, RiskLoss, StepCallback, descend
from csviz.solvers.mixtures.teacher import fit_teacher, sample_teacher

_MAX_ROWS = 4000  # with more, the rows are steady enough themselves
_MAX_CLASSES = 30
_MAX_COVARIANCE_CELLS = 10_000  # classes × features²
_MIN_ROWS_PER_FEATURE = 4
_MIN_SAMPLE_POINTS = 3000
_SAMPLE_POINTS_PER_CLASS = 300
_SHARPNESS = 4.0  # η
_POSTERIOR_OFFSET = 1e-3  # added before the log, so that one stray row cannot outweigh the rest
_IMITATION = DescentSettings(anchoring=0.3, max_iterations=50)
_COST_TRAINING = DescentSettings(anchoring=2.0, max_iterations=7)


@dataclass(frozen=True)
class Distillation:
    """The result of the first stage, which does not depend on the costs."""

    student: Mixture  # after imitating the teacher
    soft_labels: Floats  # (classes, rows): each row's one-hot label, blended with the teacher's posteriors


def can_distil(X: Floats, y: Ints, weights: Floats) -> bool:
    """Return whether a teacher is quick to fit to X, (rows, features), and likely to help."""
    n_rows = max(weights.sum(), len(y))
    n_classes = len(np.unique(y))
    n_features = X.shape[1]
    if not _MIN_ROWS_PER_FEATURE * n_features <= n_rows <= _MAX_ROWS:
        return False
    if not 2 <= n_classes <= min(_MAX_CLASSES, _MAX_COVARIANCE_CELLS / max(n_features, 1) ** 2):
        return False
    # Gaussians with full covariances describe binary columns badly.
    is_binary = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
    return bool(2 * is_binary.sum() < n_features)


def distil(baseline: Mixture, X: Floats, y: Ints, weights: Floats, n_classes: int, seed: int) -> Distillation:
    """Fit a teacher to the rows, and train the `baseline` mixture to imitate its posteriors."""
    weights = weights / min(1.0, weights.mean())  # weights below 1 are proportions, not counts of rows
    teacher = fit_teacher(X, y, weights, np.bincount(baseline.owners), seed)
    n_points = max(_MIN_SAMPLE_POINTS, _SAMPLE_POINTS_PER_CLASS * len(np.unique(y)))
    sample = sample_teacher(teacher, n_points, n_classes, seed)

    # A density is harder to get right with more features, and is needed less with more rows.
    teacher_share = 1 / (1 + weights.sum() / _MAX_ROWS + max(0.0, 1 - 2 / X.shape[1]))
    one_hot_labels = np.eye(n_classes)[:, y]
    sample_targets = teacher_share * sample.posteriors * sample.weights
    row_targets = (1 - teacher_share) * one_hot_labels * weights / weights.sum()
    loss = _LogLoss(baseline, np.vstack([sample.X, X]), np.hstack([sample_targets, row_targets]), float(weights.sum()))

    iterates: list[Mixture] = []
    progress.report("Imitating the teacher")
    descend(baseline, loss, lambda mixture, *_: iterates.append(mixture), _IMITATION)
    soft_labels = teacher_share * teacher.posteriors(X, n_classes) + (1 - teacher_share) * one_hot_labels
    return Distillation(iterates[-1], soft_labels)


def descend_with_teacher(
    baseline: Mixture, distillation: Distillation, X: Floats, weights: Floats, costs: Floats, on_step: StepCallback
) -> None:
    """Train the student on the costs, and give `on_step` the baseline, the student and then each iterate.

    It takes only a few steps, because going on to convergence saves no more on new rows.
    """
    loss = _RiskDivergence(baseline, X, distillation.soft_labels, weights, costs)
    baseline_loss = loss(baseline)
    on_step(baseline, baseline_loss.smoothed, baseline_loss.real)
    descend(distillation.student, loss, on_step, _COST_TRAINING)


class _LogLoss(Loss):
    """The cross-entropy of the posteriors against weighted `targets`, (classes, points), which together sum to 1."""

    def __init__(self, template: Mixture, X: Floats, targets: Floats, n_rows: float) -> None:
        super().__init__(template, X, len(targets), n_rows)
        self._targets = targets

    def _evaluate_block(self, posteriors: Floats, rows: slice) -> tuple[float, float, Floats]:
        """Return the cross-entropy, as both the smoothed and the real loss, and its gradient."""
        targets = self._targets[:, rows]
        offset_posteriors = posteriors + _POSTERIOR_OFFSET
        loss = -float((targets * np.log(offset_posteriors)).sum())
        return loss, loss, -targets / offset_posteriors


class _RiskDivergence(RiskLoss):
    """The Kullback–Leibler divergence, over η, between softmax(−ηR) under the soft labels and under the mixture.

    Its real loss is the cost that the soft labels expect.
    """

    def __init__(self, template: Mixture, X: Floats, soft_labels: Floats, weights: Floats, costs: Floats) -> None:
        target_risks = costs @ soft_labels if costs.ndim == 2 else np.einsum("naj,jn->an", costs, soft_labels)
        super().__init__(template, X, target_risks, weights, costs)
        self._weights = weights / weights.sum()
        self._targets = -_SHARPNESS * target_risks
        softmax_in_place(self._targets)
        self._target_entropy = -(self._targets * np.log(self._targets)).sum(axis=0)

    def _surrogate(self, risks: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Return each row's weighted divergence, and its gradient in the risks."""
        targets = self._targets[:, rows]
        weights = self._weights[rows]
        softmax = -_SHARPNESS * risks
        maximum, total = softmax_in_place(softmax)
        log_partition = maximum + np.log(total)
        losses = (targets * risks).sum(axis=0) + (log_partition - self._target_entropy[rows]) / _SHARPNESS
        return weights * losses, weights * (targets - softmax)
