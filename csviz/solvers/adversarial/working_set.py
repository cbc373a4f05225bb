"""Solving the program on a working set of rows, as SVM solvers do by shrinking.

A row's loss is piecewise linear in its potentials, with one piece for each vertex that the adversary can play. A row
well inside a piece can have its adversary held fixed there, which makes it a linear term. The smaller program that is
left bounds the whole one from below, and equals it as long as no fixed row crosses into another piece.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.runtime.zero_sum.games import action_costs, equilibrium_strategies, label_costs
from csviz.solvers.adversarial.interior_point import interior_point
from csviz.solvers.adversarial.program import Iterate, Program

_MIN_ROWS = 500
_ROWS_PER_COEFFICIENT = 3
_MAX_ROUNDS = 12
_EXCLUDED = 1e30  # added to an entry so that it cannot be the minimum


@dataclass(frozen=True)
class SolvedGames:
    """Every row's game, solved exactly at one Θ."""

    potentials: Floats  # (classes, rows)
    predictor: Floats  # (actions, rows)
    adversary: Floats  # (classes, rows)
    objective: float  # the primal objective at that Θ
    margins: Floats  # (rows,): roughly how far each row's potentials are from the edge of their piece

    @classmethod
    def at(cls, program: Program, coef: Floats) -> "SolvedGames":
        """Solve the program's games at the coefficients `coef`, (classes, features)."""
        potentials = coef @ program.features
        predictor, adversary = equilibrium_strategies(program.costs, potentials)
        objective = program.upper_bound(coef, potentials, predictor)

        # A piece ends where an unplayed label catches up, or where a mixed action's probability reaches zero.
        payoffs = label_costs(program.costs, predictor) + potentials
        label_margins = (payoffs.max(axis=0) - payoffs + _EXCLUDED * (adversary > 0)).min(axis=0)
        is_unmixed = (predictor <= 0) | (predictor >= 1)
        action_margins = (predictor + _EXCLUDED * is_unmixed).min(axis=0)
        return cls(potentials, predictor, adversary, objective, np.minimum(label_margins, action_margins))

    def differs_from(self, adversary: Floats, tolerance: float) -> Bools:
        """Return for each row whether `adversary`, (classes, rows), is further than `tolerance` from the solution."""
        return np.abs(adversary - self.adversary).max(axis=0) > tolerance


def restrict_to_rows(program: Program, adversary: Floats, active: Ints) -> Program:
    """Return the program on the `active` rows, with the others held fixed at `adversary`, (classes, rows)."""
    if len(active) == len(program.labels):
        return program
    fixed_weights = program.weights.copy()
    fixed_weights[active] = 0
    constant_term = float(action_costs(program.costs, adversary).min(axis=0) @ fixed_weights)
    linear_term = ((adversary - program.one_hot_labels) * fixed_weights) @ program.features.T
    return replace(program.rows(active), constant_term=constant_term, linear_term=linear_term)


def initial_working_set_size(program: Program) -> int:
    """Return how many rows `polish` starts with."""
    _, n_classes, n_rows = program.shape
    n_coefficients = n_classes * len(program.features)
    return min(n_rows, max(_MIN_ROWS, _ROWS_PER_COEFFICIENT * n_coefficients, n_rows // 20))


def polish(program: Program, coef: Floats, tol: float) -> Iterator[Iterate]:
    """Finish an approximate Θ by the interior-point method, on a working set that grows until it is enough.

    It yields the best solution so far after every inner step, so that the caller can report progress.
    """
    start = SolvedGames.at(program, coef)
    best = Iterate(coef, start.objective, 0.0, program.one_hot_labels)
    distances_to_edge = start.margins / (np.linalg.norm(program.features, axis=0) + 1e-300)
    nearest_first = np.argsort(distances_to_edge, kind="stable")
    is_active = np.zeros(len(nearest_first), dtype=bool)
    n_nearest = initial_working_set_size(program)

    for _ in range(_MAX_ROUNDS):
        is_active[nearest_first[:n_nearest]] = True
        active = np.flatnonzero(is_active)
        inner_iterates = interior_point(restrict_to_rows(program, start.adversary, active))
        inner_best = next(inner_iterates)
        for iterate in inner_iterates:
            inner_best = inner_best.improved_by(iterate)
            yield best
            if inner_best.meets(tol / 2):
                break

        solved = SolvedGames.at(program, inner_best.coef)
        adversary = start.adversary.copy()
        adversary[:, active] = inner_best.adversary
        best = best.improved_by(Iterate(inner_best.coef, solved.objective, inner_best.lower, adversary))
        yield best

        has_crossed = solved.differs_from(start.adversary, tolerance=1e-9) & ~is_active
        if not has_crossed.any():
            return
        if has_crossed.sum() <= n_nearest:
            is_active |= has_crossed
        n_nearest = min(2 * n_nearest, len(nearest_first))
