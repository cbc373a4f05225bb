"""The convex program that trains the adversarial classifier, and the bounds that certify an answer to it.

    minimise over Θ and p   Σ_i w_i [max_j (Cᵀp_i + ψ_i)_j - ψ_i[y_i]] + α/2 ‖Θ‖²      where ψ_i = Θ φ_i
    maximise over q         Σ_i w_i min_a (C q_i)_a - ‖Σ_i w_i (q_i - e[y_i]) φ_iᵀ‖² / 2α

Any Θ and strategies p give an upper bound on the optimum, and any strategies q a lower bound.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.runtime.zero_sum.games import action_costs, label_costs

OBJECTIVE_FLOOR = 1e-8  # the gap is judged against this where the objective is smaller


@dataclass(frozen=True)
class Iterate:
    """A solver's answer so far."""

    coef: Floats  # Θ, (classes, features)
    upper: float  # the objective at `coef` is at most this
    lower: float  # the optimum is at least this
    adversary: Floats  # (classes, rows): the strategies that give `lower`

    @property
    def gap(self) -> float:
        return max(self.upper - self.lower, 0.0)

    def meets(self, tol: float) -> bool:
        return self.gap <= tol * max(self.upper, OBJECTIVE_FLOOR)

    def share_done(self, tol: float) -> float:
        """Roughly, since the gap falls by about the same factor at each step."""
        if self.meets(tol):
            return 1.0
        return max(0.0, math.log(self.gap / max(self.upper, OBJECTIVE_FLOOR)) / math.log(min(tol, 0.5)))

    def improved_by(self, other: "Iterate") -> "Iterate":
        """The better of each bound."""
        primal, dual = other if other.upper < self.upper else self, other if other.lower > self.lower else self
        return Iterate(primal.coef, primal.upper, dual.lower, dual.adversary)


@dataclass(frozen=True)
class Program:
    features: Floats  # Φ, (features, rows)
    labels: Ints
    weights: Floats  # shares of the whole
    costs: Floats  # in normal form: (actions, classes), or (actions, classes, rows)
    alpha: float
    # Rows whose adversary is held fixed are left out, and add `offset + <pull, Θ>` to the objective.
    offset: float = 0.0
    pull: Floats | float = 0.0

    @property
    def shape(self) -> tuple[int, int, int]:
        """The numbers of actions, classes and rows."""
        return self.costs.shape[0], self.costs.shape[1], len(self.labels)

    @cached_property
    def truth(self) -> Floats:
        """The labels as strategies, (classes, rows)."""
        return (np.arange(self.costs.shape[1])[:, None] == self.labels).astype(np.float64)

    def rows(self, kept: Ints) -> "Program":
        costs = self.costs if self.costs.ndim == 2 else self.costs.take(kept, axis=2)
        features = self.features.take(kept, axis=1)
        return replace(self, features=features, labels=self.labels[kept], weights=self.weights[kept], costs=costs)

    def moment_excess(self, adversary: Floats) -> Floats:
        """How far the adversary's feature moments exceed the data's. At the optimum it is -αΘ."""
        return ((adversary - self.truth) * self.weights) @ self.features.T + self.pull

    def upper_bound(self, coef: Floats, potentials: Floats, predictor: Floats) -> float:
        return self.loss(potentials, predictor) + self.primal_terms(coef)

    def lower_bound(self, adversary: Floats) -> float:
        return self.least_cost(adversary) + self.dual_terms(self.moment_excess(adversary))

    def loss(self, potentials: Floats, predictor: Floats) -> float:
        own = np.einsum("jn,jn->n", potentials, self.truth)
        return float(((label_costs(self.costs, predictor) + potentials).max(axis=0) - own) @ self.weights)

    def least_cost(self, adversary: Floats) -> float:
        return float(action_costs(self.costs, adversary).min(axis=0) @ self.weights)

    def primal_terms(self, coef: Floats) -> float:
        return float(self.offset + np.vdot(coef, self.alpha / 2 * coef + self.pull))

    def dual_terms(self, moment_excess: Floats) -> float:
        return float(self.offset - np.vdot(moment_excess, moment_excess) / (2 * self.alpha))
