"""Choosing a solver for the training program, and running it until the gap certifies its answer."""

from collections.abc import Iterator

import numpy as np

from csviz.solvers.interior_point import interior_point
from csviz.solvers.program import Iterate, Program

SOLVERS = ("auto", "interior-point", "admm", "subgradient")


def pick_solver(program: Program, tol: float) -> str:
    return "interior-point"


def solve(program: Program, solver: str, tol: float, seed: int = 0) -> Iterator[Iterate]:
    """The best answer after each step. It ends once one meets `tol`, or the solver can do no better."""
    best = _without_potentials(program)
    yield best
    if best.meets(tol):
        return
    for iterate in interior_point(program):
        best = best.improved_by(iterate)
        yield best
        if best.meets(tol):
            return


def _without_potentials(program: Program) -> Iterate:
    """Θ = 0 with the best single action, against the true labels. It is exact where some action is always free."""
    worst = program.costs.max(axis=1).min(axis=0)
    coef = np.zeros((program.shape[1], len(program.features)))
    return Iterate(coef, float((worst * program.weights).sum()), 0.0, program.truth)
