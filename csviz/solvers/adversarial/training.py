"""Choosing a solver for the training program, and running it until the gap certifies its answer."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csviz.common.errors import InputError
from csviz.solvers.adversarial.admm import admm
from csviz.solvers.adversarial.interior_point import interior_point
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.step_sizes import has_dear_cells
from csviz.solvers.adversarial.subgradient import subgradient
from csviz.solvers.adversarial.working_set import SolvedGames, first_size, polish

SOLVERS = ("auto", "interior-point", "admm", "subgradient")

_MOST_UNKNOWNS = 6000  # for the interior-point method, whose memory grows with their square
_MOST_NARROW_UNKNOWNS = 100
_QUICK_STEP = 1e8  # floating-point operations
_AFFORDABLE_STEP = 2e10
_HEAVY_ROUND = 5e9


def pick_solver(program: Program, solver: str = "auto") -> str:
    """`solver`, or for "auto" the one that suits the program's shape."""
    if solver != "auto":
        return solver
    _, n_classes, n_rows = program.shape
    narrow = _unknowns(program) <= _MOST_NARROW_UNKNOWNS and n_classes <= 6
    quick = _QUICK_STEP * (10 if has_dear_cells(program.costs) else 1)  # they slow ADMM, but not this
    return "interior-point" if narrow or _step_work(program, n_rows) <= quick else "admm"


def solve(program: Program, solver: str, tol: float, seed: int = 0, start: Iterate | None = None) -> Iterator[Iterate]:
    """The best answer after each step. It ends once one meets `tol`, or the solver can do no better.

    `start` is an answer for the same rows and features, which ADMM begins from.
    """
    best = _without_potentials(program)
    yield best
    if best.meets(tol):
        return
    steps: Iterator[Iterate]
    match pick_solver(program, solver):
        case "interior-point":
            _require_few_unknowns(program)
            steps = (_tightened(program, step, tol) for step in interior_point(program))
        case "admm":
            steps = _admm(program, tol, start, automatic=solver == "auto")
        case _:
            steps = subgradient(program, seed)
    for iterate in steps:
        best = best.improved_by(iterate)
        yield best
        if best.meets(tol):
            return


def last_iterate(steps: Iterator[Iterate]) -> Iterate:
    return deque(steps, maxlen=1)[0]


def _without_potentials(program: Program) -> Iterate:
    """Θ = 0 with the best single action, against the true labels. It is exact where some action is always free."""
    worst = program.costs.max(axis=1).min(axis=0)
    coef = np.zeros((program.shape[1], len(program.features)))
    return Iterate(coef, float((worst * program.weights).sum()), 0.0, program.truth)


def _require_few_unknowns(program: Program) -> None:
    if _unknowns(program) > _MOST_UNKNOWNS:
        raise InputError(
            f"The interior-point solver takes at most {_MOST_UNKNOWNS:,} unknowns, and these features and classes "
            f'make {_unknowns(program):,}. Use solver="auto" or "admm".'
        )


def _tightened(program: Program, step: Iterate, tol: float) -> Iterate:
    """Near the end, solving the games exactly costs less than the step that its better bound may save."""
    if step.meets(tol) or not step.meets(2 * tol):
        return step
    return replace(step, upper=min(step.upper, SolvedGames.at(program, step.coef).objective))


def _admm(program: Program, tol: float, start: Iterate | None, automatic: bool) -> Iterator[Iterate]:
    """ADMM until it stalls. It slows near the end, so the interior-point method may finish the work."""
    may_polish = automatic and _step_work(program, first_size(program)) <= _AFFORDABLE_STEP
    patience, progress = (6, 0.25) if may_polish else (30, 0.8)
    best, gaps = _without_potentials(program), []
    heavy = program.features.size * min(program.features.shape) > _HEAVY_ROUND
    for iterate in admm(program, start, sample_first=automatic and heavy and start is None):
        best = best.improved_by(iterate)
        yield best
        gaps.append(best.gap)
        if len(gaps) > 2 * patience and gaps[-1] > progress * gaps[-1 - patience]:
            break
    if may_polish:
        yield from polish(program, best.coef, tol)


def _unknowns(program: Program) -> int:
    return (program.shape[1] - 1) * len(program.features)


def _step_work(program: Program, n_rows: int) -> float:
    """One interior-point step, in floating-point operations or their equivalent in time."""
    unknowns = _unknowns(program)
    return n_rows * (unknowns**2 + 60 * program.shape[1] ** 3) + unknowns**3 / 3
