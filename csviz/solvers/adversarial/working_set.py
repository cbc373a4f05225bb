"""Leaving out the rows whose games are settled.

A row's loss is piecewise linear in its potentials, with one piece for each vertex that the adversary can play. A row
well inside a piece can have its adversary held there, which makes it a linear term. The smaller program that is left
bounds the whole one from below, and equals it as long as no held row crosses into another piece.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints
from csviz.runtime.zero_sum.games import action_costs, equilibrium_strategies, label_costs
from csviz.solvers.adversarial.interior_point import interior_point
from csviz.solvers.adversarial.program import Iterate, Program

_LEAST_ROWS = 500
_ROWS_AN_UNKNOWN = 3
_MOST_ROUNDS = 12


@dataclass(frozen=True)
class SolvedGames:
    """Every row's game, solved at one Θ."""

    potentials: Floats
    predictor: Floats
    adversary: Floats
    objective: float
    margins: Floats  # roughly how far each row's potentials are from the edge of their piece

    @classmethod
    def at(cls, program: Program, coef: Floats) -> "SolvedGames":
        potentials = coef @ program.features
        predictor, adversary = equilibrium_strategies(program.costs, potentials)
        payoffs = label_costs(program.costs, predictor) + potentials
        behind = (payoffs.max(axis=0) - payoffs + 1e30 * (adversary > 0)).min(axis=0)
        least_share = (predictor + 1e30 * ((predictor <= 0) | (predictor >= 1))).min(axis=0)
        objective = program.upper_bound(coef, potentials, predictor)
        return cls(potentials, predictor, adversary, objective, np.minimum(behind, least_share))

    def differs_from(self, adversary: Floats, by: float) -> Bools:
        return np.abs(adversary - self.adversary).max(axis=0) > by


def restrict_to_rows(program: Program, adversary: Floats, live: Ints) -> Program:
    """The program on the `live` rows, with the others held at `adversary`."""
    if len(live) == len(program.labels):
        return program
    weights = program.weights.copy()
    weights[live] = 0
    offset = float(action_costs(program.costs, adversary).min(axis=0) @ weights)
    pull = ((adversary - program.truth) * weights) @ program.features.T
    return replace(program.rows(live), offset=offset, pull=pull)


def first_size(program: Program) -> int:
    """How many rows `polish` starts with."""
    _, n_classes, n_rows = program.shape
    return min(n_rows, max(_LEAST_ROWS, _ROWS_AN_UNKNOWN * n_classes * len(program.features), n_rows // 20))


def polish(program: Program, coef: Floats, tol: float) -> Iterator[Iterate]:
    """Finish a rough Θ by the interior-point method, on as few rows as will do."""
    start = SolvedGames.at(program, coef)
    rough = Iterate(coef, start.objective, 0.0, program.truth)
    nearest = np.argsort(start.margins / (np.linalg.norm(program.features, axis=0) + 1e-300), kind="stable")
    is_live = np.zeros(len(nearest), dtype=bool)
    size = first_size(program)
    for _ in range(_MOST_ROUNDS):
        is_live[nearest[:size]] = True
        live = np.flatnonzero(is_live)
        steps = interior_point(restrict_to_rows(program, start.adversary, live))
        inner = next(steps)
        for step in steps:
            inner = inner.improved_by(step)
            yield rough
            if inner.meets(tol / 2):
                break
        solved = SolvedGames.at(program, inner.coef)
        adversary = start.adversary.copy()
        adversary[:, live] = inner.adversary
        rough = rough.improved_by(Iterate(inner.coef, solved.objective, inner.lower, adversary))
        yield rough
        crossed = solved.differs_from(start.adversary, by=1e-9) & ~is_live
        if not crossed.any():
            return
        if crossed.sum() <= size:
            is_live |= crossed
        size = min(2 * size, len(nearest))
