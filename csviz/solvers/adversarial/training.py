"""Choosing a solver for the training program, and running it until the duality gap certifies its solution."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csviz.common.errors import InputError
from csviz.solvers.adversarial.admm import admm
from csviz.solvers.adversarial.interior_point import interior_point
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.step_sizes import has_outlying_costs
from csviz.solvers.adversarial.subgradient import subgradient
from csviz.solvers.adversarial.working_set import SolvedGames, initial_working_set_size, polish

SOLVERS = ("auto", "interior-point", "admm", "subgradient")

_MAX_UNKNOWNS = 6000  # for the interior-point method, whose memory grows with their square
# A program within both of these suits the interior-point method, however many rows it has.
_MAX_NARROW_UNKNOWNS = 100
_MAX_NARROW_CLASSES = 6
# Amounts of work, in floating-point operations.
_CHEAP_STEP_FLOPS = 1e8
_AFFORDABLE_STEP_FLOPS = 2e10
_HEAVY_ROUND_FLOPS = 5e9


def pick_solver(program: Program, solver: str = "auto") -> str:
    """Return `solver`, or for "auto" the name of the solver that suits the program's shape."""
    if solver != "auto":
        return solver
    _, n_classes, n_rows = program.shape
    is_narrow = _n_unknowns(program) <= _MAX_NARROW_UNKNOWNS and n_classes <= _MAX_NARROW_CLASSES
    max_flops = _CHEAP_STEP_FLOPS
    if has_outlying_costs(program.costs):  # they slow ADMM, but not the interior-point method
        max_flops *= 10
    if is_narrow or _newton_step_flops(program, n_rows) <= max_flops:
        return "interior-point"
    return "admm"


def solve(program: Program, solver: str, tol: float, seed: int = 0, start: Iterate | None = None) -> Iterator[Iterate]:
    """Yield the best solution so far after each step, until one meets `tol` or the solver can do no better.

    `start` is a solution for the same rows and features, which ADMM takes as a warm start.
    """
    best = _zero_solution(program)
    yield best
    if best.meets(tol):
        return

    iterates: Iterator[Iterate]
    match pick_solver(program, solver):
        case "interior-point":
            _check_n_unknowns(program)
            iterates = (_tighten_upper_bound(program, iterate, tol) for iterate in interior_point(program))
        case "admm":
            iterates = _admm_then_polish(program, tol, start, is_automatic=solver == "auto")
        case _:
            iterates = subgradient(program, seed)
    for iterate in iterates:
        best = best.improved_by(iterate)
        yield best
        if best.meets(tol):
            return


def last_iterate(iterates: Iterator[Iterate]) -> Iterate:
    """Run a solver to its end, and return its last iterate."""
    return deque(iterates, maxlen=1)[0]


def _zero_solution(program: Program) -> Iterate:
    """Return Θ = 0, with the minimax action against the true labels. It is exact where some action is always free."""
    minimax_costs = program.costs.max(axis=1).min(axis=0)
    coef = np.zeros((program.shape[1], len(program.features)))
    upper = float((minimax_costs * program.weights).sum())
    return Iterate(coef, upper, 0.0, program.one_hot_labels)


def _check_n_unknowns(program: Program) -> None:
    """Raise `InputError` if the program is too large for the interior-point method."""
    if _n_unknowns(program) > _MAX_UNKNOWNS:
        raise InputError(
            f"The interior-point solver takes at most {_MAX_UNKNOWNS:,} unknowns, and these features and classes "
            f'make {_n_unknowns(program):,}. Use solver="auto" or "admm".'
        )


def _tighten_upper_bound(program: Program, iterate: Iterate, tol: float) -> Iterate:
    """Give an iterate that nearly meets `tol` its exact objective, by solving every game.

    That costs less than the step that the better bound may save.
    """
    if iterate.meets(tol) or not iterate.meets(2 * tol):
        return iterate
    exact_objective = SolvedGames.at(program, iterate.coef).objective
    return replace(iterate, upper=min(iterate.upper, exact_objective))


def _admm_then_polish(program: Program, tol: float, start: Iterate | None, is_automatic: bool) -> Iterator[Iterate]:
    """Run ADMM until it stalls. It slows near the end, so under "auto" the interior-point method may finish."""
    polish_flops = _newton_step_flops(program, initial_working_set_size(program))
    may_polish = is_automatic and polish_flops <= _AFFORDABLE_STEP_FLOPS
    # ADMM has stalled once `patience` rounds leave more than `stall_ratio` of the gap.
    patience = 6 if may_polish else 30
    stall_ratio = 0.25 if may_polish else 0.8
    is_heavy = program.features.size * min(program.features.shape) > _HEAVY_ROUND_FLOPS

    best = _zero_solution(program)
    gaps = []
    for iterate in admm(program, start, sample_first=is_automatic and is_heavy and start is None):
        best = best.improved_by(iterate)
        yield best
        gaps.append(best.gap)
        if len(gaps) > 2 * patience and gaps[-1] > stall_ratio * gaps[-1 - patience]:
            break
    if may_polish:
        yield from polish(program, best.coef, tol)


def _n_unknowns(program: Program) -> int:
    """Return the size of the interior-point method's linear system, which holds one class's coefficients at zero."""
    return (program.shape[1] - 1) * len(program.features)


def _newton_step_flops(program: Program, n_rows: int) -> float:
    """Estimate one interior-point step on `n_rows` rows, in floating-point operations or their equivalent in time."""
    n_classes = program.shape[1]
    n_unknowns = _n_unknowns(program)
    return n_rows * (n_unknowns**2 + 60 * n_classes**3) + n_unknowns**3 / 3
