"""The convex program that trains the adversarial classifier, and the bounds that certify a solution to it.

    primal: minimise over Θ, p   Σ_i w_i [max_j (Cᵀp_i + ψ_i)_j - ψ_i[y_i]] + α/2 ‖Θ‖²      where ψ_i = Θ φ_i
    dual:   maximise over q      Σ_i w_i min_a (C q_i)_a - ‖Σ_i w_i (q_i - e[y_i]) φ_iᵀ‖² / 2α

Row i has features φ_i, label y_i and weight w_i. Its game has potentials ψ_i, the predictor's strategy p_i and the
adversary's q_i. C is the cost matrix, and e[y] is the label as a one-hot vector.

By weak duality, any Θ and p give an upper bound on the optimum, and any q gives a lower bound.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.runtime.zero_sum.games import action_costs, label_costs

OBJECTIVE_FLOOR = 1e-8  # the gap is measured against this where the objective is smaller


@dataclass(frozen=True)
class Iterate:
    """A solver's solution so far, with bounds on the optimum."""

    coef: Floats  # Θ, (classes, features)
    upper: float  # the objective at `coef` is at most this
    lower: float  # the optimum is at least this
    adversary: Floats  # (classes, rows): the strategies that give `lower`

    @property
    def gap(self) -> float:
        """The duality gap, which bounds how far the objective at `coef` is from the optimum."""
        return max(self.upper - self.lower, 0.0)

    def meets(self, tol: float) -> bool:
        """Return whether the gap is at most `tol` times the objective."""
        return self.gap <= tol * max(self.upper, OBJECTIVE_FLOOR)

    def share_done(self, tol: float) -> float:
        """Estimate the fraction of the work that is done, given that each step cuts the gap by a similar factor."""
        if self.meets(tol):
            return 1.0
        relative_gap = self.gap / max(self.upper, OBJECTIVE_FLOOR)
        return max(0.0, math.log(relative_gap) / math.log(min(tol, 0.5)))

    def improved_by(self, other: "Iterate") -> "Iterate":
        """Return an iterate with the better upper bound and the better lower bound of the two."""
        primal = other if other.upper < self.upper else self
        dual = other if other.lower > self.lower else self
        return Iterate(primal.coef, primal.upper, dual.lower, dual.adversary)


@dataclass(frozen=True)
class Program:
    """The data of one training problem. In every array, the rows lie along the last axis."""

    features: Floats  # Φ, (features, rows)
    labels: Ints  # (rows,)
    weights: Floats  # (rows,): each row's fraction of the total weight
    costs: Floats  # in normal form: (actions, classes), or (actions, classes, rows)
    alpha: float  # the strength of the L2 penalty
    # Rows whose adversary is held fixed are left out, and add `constant_term + <linear_term, Θ>` to the objective.
    constant_term: float = 0.0
    linear_term: Floats | float = 0.0

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of actions, classes and rows."""
        return self.costs.shape[0], self.costs.shape[1], len(self.labels)

    @cached_property
    def one_hot_labels(self) -> Floats:
        """The labels as pure strategies, of shape (classes, rows)."""
        return (np.arange(self.costs.shape[1])[:, None] == self.labels).astype(np.float64)

    def rows(self, indices: Ints) -> "Program":
        """Return the program on some of the rows. Their weights are not rescaled."""
        return replace(
            self,
            features=self.features.take(indices, axis=1),
            labels=self.labels[indices],
            weights=self.weights[indices],
            costs=self.costs if self.costs.ndim == 2 else self.costs.take(indices, axis=2),
        )

    def moment_excess(self, adversary: Floats) -> Floats:
        """Return the adversary's feature moments minus the data's, (classes, features). At the optimum it is -αΘ."""
        return ((adversary - self.one_hot_labels) * self.weights) @ self.features.T + self.linear_term

    def upper_bound(self, coef: Floats, potentials: Floats, predictor: Floats) -> float:
        """Return the primal objective at Θ, its potentials, (classes, rows), and the strategies p, (actions, rows)."""
        return self.loss(potentials, predictor) + self.primal_terms(coef)

    def lower_bound(self, adversary: Floats) -> float:
        """Return the dual objective at the strategies q, (classes, rows)."""
        return self.bayes_risk(adversary) + self.dual_terms(self.moment_excess(adversary))

    def loss(self, potentials: Floats, predictor: Floats) -> float:
        """Return the primal objective's sum over the rows."""
        worst_payoffs = (label_costs(self.costs, predictor) + potentials).max(axis=0)
        label_potentials = np.einsum("jn,jn->n", potentials, self.one_hot_labels)
        return float((worst_payoffs - label_potentials) @ self.weights)

    def bayes_risk(self, adversary: Floats) -> float:
        """Return the dual objective's sum over the rows: the cost of the best action against each strategy."""
        return float(action_costs(self.costs, adversary).min(axis=0) @ self.weights)

    def primal_terms(self, coef: Floats) -> float:
        """Return the rest of the primal objective: the penalty, and the terms of any rows that are left out."""
        return float(self.constant_term + np.vdot(coef, self.alpha / 2 * coef + self.linear_term))

    def dual_terms(self, moment_excess: Floats) -> float:
        """Return the rest of the dual objective: the penalty on unmatched moments, and the constant term."""
        return float(self.constant_term - np.vdot(moment_excess, moment_excess) / (2 * self.alpha))
