"""Cost-sensitive one-versus-one and one-versus-all: reductions to weighted two-class SVMs (Lin, 2008 and 2010)."""

from abc import abstractmethod
from itertools import product
from typing import ClassVar

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.common.max_sizes import MAX_ROWS
from csviz.common.processes import call_cancellable
from csviz.models.parameters import checked_count, checked_positive, checked_seed
from csviz.models.parts.scaling import fit_scaler
from csviz.models.peers.base import ScoringPeer, parameters
from csviz.models.peers.svm import unwarned
from csviz.models.peers.tuning import folds, sample_rows, tuned_part
from csviz.models.rows import TrainingSet
from csviz.runtime.kernels import KernelExpansion, kernel_values
from csviz.runtime.rules.svm import MarginRule, PairVoteRule, class_pairs

TUNING_ROWS = 800
# Part of the paper's grid. The two parameters set only the weights of the linear and the quadratic terms.
_GAMMA1 = (5.0, 1.0, 10.0, 0.125)
_GAMMA0 = (10.0, 1.0, 100.0, 900.0)
_FOLDS = 3
_ITERATIONS_A_ROW = 100


@parameters
class _Reduction(ScoringPeer):
    """The kernel is (γ₁ u·v + γ₀)² on columns scaled to [0, 1]. A γ left as None is tuned by cross-validated cost.

    Every machine sees all rows, so at most `max_rows` are used, with the commonest classes thinned first.
    """

    rule_type: ClassVar[type[MarginRule]]
    keeps_support_vectors = True
    gamma1: float | None = None
    gamma0: float | None = None
    max_rows: int = 5000

    @abstractmethod
    def _leanings(self, paid: Floats) -> Floats:
        """From each row's cost of each class, (rows, machines): the sign is its label, and the size its weight."""

    def effort(self) -> float:
        return 2 * super().effort()

    def _train(self, training: TrainingSet) -> None:
        seed, most = checked_seed(self.random_state), checked_count("max_rows", self.max_rows, MAX_ROWS)
        scaler = fit_scaler(training.X, training.weights, "minmax")
        X, paid = scaler.transform(training.X), training.costs.T[training.y]
        rows, weights = sample_rows(training.y, training.weights, min(most, TUNING_ROWS), seed)
        gamma1, gamma0 = call_cancellable(
            self._tuned, X[rows], training.y[rows], weights / weights.mean(), paid[rows], seed
        )
        self.chosen_ = tuned_part(self.get_params(), {"gamma1": gamma1, "gamma0": gamma0})

        progress.report("Training the SVMs")
        rows, weights = sample_rows(training.y, training.weights, most, seed)
        if len(rows) < len(X):
            self.notes_.append(f"The SVMs were trained on {len(rows):,} of the {len(X):,} rows.")
            weights = weights / weights.mean()
        leanings = self._leanings(paid[rows]) * weights[:, None]
        duals, offsets, self.converged_ = call_cancellable(_trained, X[rows], gamma1, gamma0, leanings)
        kept = duals.any(axis=1)
        self.rule_ = self.rule_type(
            KernelExpansion(scaler, "quadratic", gamma1, X[rows][kept], duals[kept], offsets, gamma0)
        )

    def _tuned(self, X: Floats, y: Ints, weights: Floats, paid: Floats, seed: int) -> tuple[float, float]:
        gamma1 = _GAMMA1 if self.gamma1 is None else [checked_positive("gamma1", self.gamma1)]
        gamma0 = _GAMMA0 if self.gamma0 is None else [checked_positive("gamma0", self.gamma0)]
        grid = list(product(gamma1, gamma0))
        if len(grid) == 1:
            return grid[0]
        leanings, costs = self._leanings(paid) * weights[:, None], np.zeros(len(grid))
        for at, (slope, offset) in enumerate(grid):
            progress.report("Tuning the kernel", at / len(grid))
            gram = kernel_values("quadratic", slope, X, X, offset)
            for kept, held in folds(y, _FOLDS, seed):
                if at and costs[at] >= costs[:at].min():
                    break
                duals, offsets, _ = _machines(gram[np.ix_(kept, kept)], leanings[kept])
                margins = gram[np.ix_(held, kept)] @ duals + offsets
                decisions = self.rule_type.combined(margins, paid.shape[1]).argmax(axis=1)
                costs[at] += weights[held] @ paid[held, decisions]
        return grid[costs.argmin()]


class CSOVO(_Reduction):
    """For each pair of classes, an SVM on all rows, labelled with the cheaper and weighted by the saving. They vote."""

    rule_type = PairVoteRule

    def _leanings(self, paid: Floats) -> Floats:
        return -paid @ class_pairs(paid.shape[1]).T


class CSOVA(_Reduction):
    """For each class, an SVM on how much cheaper it is than the best other class. The highest score wins."""

    rule_type = MarginRule

    def _leanings(self, paid: Floats) -> Floats:
        ordered = np.sort(paid, axis=1)
        least, second = ordered[:, :1], ordered[:, :2][:, -1:]
        return np.where(paid == least, second, least) - paid


def _trained(X: Floats, gamma1: float, gamma0: float, leanings: Floats) -> tuple[Floats, Floats, bool]:
    return _machines(kernel_values("quadratic", gamma1, X, X, gamma0), leanings)


def _machines(gram: Floats, leanings: Floats) -> tuple[Floats, Floats, bool]:
    """Dual coefficients (rows, machines), offsets, and whether every machine converged."""
    duals, offsets, converged = np.zeros_like(leanings), np.zeros(leanings.shape[1]), True
    # Centring changes no machine, as each one's duals sum to zero, but libsvm then converges sooner.
    means = gram.mean(axis=0)
    centred = gram - means - means[:, None] + means.mean()
    for at, leaning in enumerate(leanings.T):
        progress.checkpoint()
        rows = np.flatnonzero(np.abs(leaning) > 1e-12 * np.abs(leaning).max())
        labels = leaning[rows] > 0
        if labels.all() or not labels.any():
            offsets[at] = np.sign(leaning.sum())
            continue
        machine = SVC(kernel="precomputed", tol=1e-2, max_iter=_ITERATIONS_A_ROW * max(len(rows), 1000))
        with unwarned(), config_context(assume_finite=True, skip_parameter_validation=True):
            machine.fit(centred if len(rows) == len(gram) else centred[np.ix_(rows, rows)], labels, abs(leaning[rows]))
        duals[rows[machine.support_], at] = machine.dual_coef_[0]
        offsets[at] = machine.intercept_[0] - means @ duals[:, at]
        converged &= not machine.fit_status_
    return duals, offsets, converged
