"""The rules of support vector machines: with probability estimates, one-versus-all and one-versus-one."""

from dataclasses import dataclass

import numpy as np

from csviz.runtime.arrays import Floats, Ints
from csviz.runtime.checkpoints import checkpoint
from csviz.runtime.checks import require_shapes
from csviz.runtime.decisions import HighestScoreRule, LeastRiskRule
from csviz.runtime.kernels import KernelExpansion

_MARGIN_BLOCK_CELLS = 1_000_000
_MIN_PAIRWISE_PROBABILITY = 1e-7


@dataclass(frozen=True)
class CoupledRule(LeastRiskRule):
    """Chooses the action of least risk under LIBSVM's estimates: Platt's sigmoids, and then pairwise coupling."""

    seen: Ints  # the classes that had training rows
    machines: KernelExpansion | None  # one output for each pair of those classes; None where there is only one
    sigmoids: Floats  # (2, pairs): intercepts and slopes

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the class probabilities, (rows, classes)."""
        posteriors = np.zeros((len(X), n_classes))
        block_size = max(16, _MARGIN_BLOCK_CELLS // n_classes**2)
        for start in range(0, len(X), block_size):
            checkpoint()
            block = slice(start, start + block_size)
            margins = np.empty((len(X[block]), 0)) if self.machines is None else self.machines.scores(X[block])
            posteriors[block, self.seen] = couple(margins, self.sigmoids, len(self.seen))
        return posteriors

    def check(self) -> None:
        """Raise `InputError` unless the arrays have the right shapes."""
        require_shapes(self, seen="classes", sigmoids="2 pairs")


def couple(margins: Floats, sigmoids: Floats, n_classes: int) -> Floats:
    """Return class probabilities, (rows, classes), from pairwise margins, (rows, pairs).

    They are the p that least violates pᵢ rⱼᵢ = pⱼ rᵢⱼ, where rᵢⱼ is the probability of class i against class j
    (Wu, Lin and Weng, 2004).
    """
    intercepts, slopes = sigmoids
    first_wins = (1 + np.tanh((intercepts + slopes * margins) / 2)) / 2
    first_wins = np.clip(first_wins, _MIN_PAIRWISE_PROBABILITY, 1 - _MIN_PAIRWISE_PROBABILITY)
    first, second = np.triu_indices(n_classes, 1)
    pairwise_probabilities = np.zeros((len(margins), n_classes, n_classes))
    pairwise_probabilities[:, first, second] = first_wins
    pairwise_probabilities[:, second, first] = 1 - first_wins

    # The violation is pᵀQp. Adding 11ᵀ to Q leaves its minimiser on the simplex in place, and makes it invertible.
    system = 1 - pairwise_probabilities * pairwise_probabilities.mT
    system += (pairwise_probabilities**2).sum(axis=1, keepdims=True) * np.eye(n_classes)
    solution = np.maximum(np.linalg.solve(system, np.ones(n_classes)), 0)
    return solution / solution.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class MarginRule(HighestScoreRule):
    """One-versus-all: there is one machine for each class, and the highest margin wins."""

    machines: KernelExpansion

    def evaluate(self, X: Floats, n_classes: int) -> Floats:
        """Return the classes' scores, (rows, classes)."""
        n_machines = len(self.machines.intercepts)
        block_size = max(16, _MARGIN_BLOCK_CELLS // max(1, n_machines))
        blocks = []
        for start in range(0, len(X), block_size):
            margins = self.machines.scores(X[start : start + block_size])
            blocks.append(self.combined(margins, n_classes))
        return np.vstack(blocks)

    @staticmethod
    def combined(margins: Floats, n_classes: int) -> Floats:
        """Return the classes' scores, (rows, classes), from the machines' margins, (rows, machines)."""
        return margins


class PairVoteRule(MarginRule):
    """One-versus-one: there is one machine for each pair of classes, and they vote."""

    @staticmethod
    def combined(margins: Floats, n_classes: int) -> Floats:
        """Return each class's wins less its losses. The margins add less than half a vote, so they only break ties."""
        votes = np.sign(margins) + np.tanh(margins) / (2 * n_classes)
        return votes @ class_pairs(n_classes)


def class_pairs(n_classes: int) -> Floats:
    """Return a matrix, (pairs, classes), with +1 at each pair's first class and -1 at its second."""
    first, second = np.triu_indices(n_classes, 1)
    return np.eye(n_classes)[first] - np.eye(n_classes)[second]
