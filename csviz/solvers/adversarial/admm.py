"""The alternating direction method of multipliers (ADMM), for many features, kernels and many rows.

It is written in its primal-dual form (Chambolle and Pock, 2011), with over-relaxation. In each iteration the adversary
takes a projected step up, the predictor takes a projected step down, and Θ follows by ridge regression. The
predictor's step is linearised, so costs may differ by row.

The iterations run in rounds. After each round all the games are solved exactly. That gives the upper bound, and shows
which rows are settled enough to be left out of the next round.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import daxpy

from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.progress import checkpoint
from csviz.runtime.zero_sum.games import action_costs, label_costs
from csviz.runtime.zero_sum.many_classes import is_zero_one
from csviz.runtime.zero_sum.projection import step_on_simplex
from csviz.solvers.adversarial.program import Iterate, Program
from csviz.solvers.adversarial.ridge import factorise_ridge
from csviz.solvers.adversarial.step_sizes import (
    Preconditioner,
    StrengthSchedule,
    build_preconditioner,
    median_mistake_cost,
)
from csviz.solvers.adversarial.working_set import SolvedGames, restrict_to_rows

_RELAXATION = 1.8
_INITIAL_STEP_SIZE = 0.05
_MAX_STEP_SIZE_RATIO = 25
_MAX_ROUNDS = 150
_MIN_ACTIVE_ROWS = 200
# A row's safety is its margin divided by how far its potentials have lately moved.
_SAFETY_TO_LEAVE_OUT = 0.15
_SAFETY_FOR_SMALL_STEPS = 0.05


class _State(NamedTuple):
    """The variables that ADMM iterates on."""

    potentials: Floats  # (classes, rows)
    predictor: Floats  # (actions, rows)
    adversary: Floats  # (classes, rows)


def admm(program: Program, start: Iterate | None = None, sample_first: bool = False) -> Iterator[Iterate]:
    """Yield an iterate after each round.

    `start` is a warm start: a solution for the same rows and features, at any costs and α. With `sample_first`, the
    first round takes only a quarter of the rows.
    """
    n_rows = program.shape[2]
    state = _initial_state(program, start)
    step_size = _INITIAL_STEP_SIZE / median_mistake_cost(program.costs)
    schedule = StrengthSchedule()
    working_set = _WorkingSet(program)
    if sample_first:
        working_set.start_with(spread_sample(n_rows, n_rows // 4))
    likely_predictor = state.predictor
    likely_adversary = state.adversary

    for round_number in range(_MAX_ROUNDS):
        active = working_set.rows
        row_scales = working_set.step_scales
        subprogram = restrict_to_rows(program, state.adversary, active)
        before = _State._make(array.take(active, axis=1) for array in state)
        preconditioner = build_preconditioner(
            subprogram.costs,
            predictor=likely_predictor.take(active, axis=1),
            adversary=likely_adversary.take(active, axis=1),
            strength=schedule.strength,
        )
        n_iterations = min(60, 15 + 10 * round_number)
        with np.errstate(all="ignore"):  # a breakdown shows as bounds that are not finite
            after, best = _run_round(subprogram, before, step_size * row_scales, preconditioner, n_iterations)
        if not np.isfinite(best.upper - best.lower):
            return
        solved = SolvedGames.at(program, best.coef)
        yield Iterate(best.coef, solved.objective, best.lower, _replace_rows(state.adversary, active, best.adversary))

        schedule.update(solved.objective - best.lower)
        travel = _State._make(((new - old) ** 2).sum(axis=0) for new, old in zip(after, before, strict=True))
        step_size = _balance_step_size(step_size, travel, row_scales, preconditioner, subprogram.weights)
        adversary = _replace_rows(state.adversary, active, after.adversary)
        likely_predictor = solved.predictor
        likely_adversary = (adversary + solved.adversary) / 2
        working_set.update(solved, state.potentials, adversary)
        # Rows outside the working set take their exact solutions.
        state = _State(
            _replace_rows(solved.potentials, active, after.potentials),
            _replace_rows(solved.predictor, active, after.predictor),
            _replace_rows(solved.adversary, working_set.rows, adversary[:, working_set.rows]),
        )


def _initial_state(program: Program, start: Iterate | None) -> _State:
    """Return the state at a warm start, or else zero potentials, a uniform predictor and the true labels."""
    if start is not None:
        solved = SolvedGames.at(program, start.coef)
        return _State(solved.potentials, solved.predictor, start.adversary)
    n_actions, n_classes, n_rows = program.shape
    uniform = np.full((n_actions, n_rows), 1 / n_actions)
    return _State(np.zeros((n_classes, n_rows)), uniform, program.one_hot_labels)


class _WorkingSet:
    """The `rows` that take part in the next round, and their relative step sizes, `step_scales`."""

    def __init__(self, program: Program) -> None:
        row_norms = np.sqrt(np.einsum("dn,dn->n", program.features, program.features))
        typical_norm = np.median(row_norms)
        if typical_norm == 0:
            typical_norm = row_norms.max() if row_norms.any() else 1.0
        self._full_scales = typical_norm / np.maximum(row_norms, typical_norm / 10)  # long rows move the moments most
        self._recent_movement = np.zeros(len(row_norms))  # of each row's potentials
        self._n_crossings = np.zeros(len(row_norms))  # how often each row's solution changed while it was left out
        self.rows = np.arange(len(row_norms))
        self.step_scales = self._full_scales

    def start_with(self, rows: Ints) -> None:
        """Limit the first round to these rows."""
        self.rows = rows
        self.step_scales = self._full_scales[rows]
        self._n_crossings[:] = -1  # the others are sure to cross, through no fault of their margins
        self._n_crossings[rows] = 0

    def update(self, solved: SolvedGames, previous_potentials: Floats, adversary: Floats) -> None:
        """Choose the next round's rows: those whose `adversary` is not the exact one, and those with small margins."""
        movement = np.ptp(solved.potentials - previous_potentials, axis=0)
        self._recent_movement = np.maximum(movement + movement.mean(), self._recent_movement) / 2 + 1e-100
        is_unsettled = solved.differs_from(adversary, tolerance=0.02)
        safety = np.where(is_unsettled, 0, solved.margins / self._recent_movement)
        step_scales = self._full_scales * np.where(safety < _SAFETY_FOR_SMALL_STEPS, 1, 0.1)

        has_crossed = is_unsettled.copy()
        has_crossed[self.rows] = False
        self._n_crossings = np.maximum(self._n_crossings + has_crossed, 0)
        safety /= 4.0**self._n_crossings  # a row that was wrongly left out is trusted less each time

        rank = min(_MIN_ACTIVE_ROWS, len(safety) - 1)
        threshold = max(_SAFETY_TO_LEAVE_OUT, np.partition(safety, rank)[rank])
        self.rows = np.flatnonzero(safety <= threshold)
        self.step_scales = step_scales[self.rows]


def _run_round(
    program: Program, start: _State, step_sizes: Floats, preconditioner: Preconditioner, n_iterations: int
) -> tuple[_State, Iterate]:
    """Iterate from `start`, and return the last state and the best bounds on `program` that the round gives.

    `step_sizes`, (rows,), are the adversary's. The predictor's and the potentials' are inversely proportional to them.
    """
    ridge = factorise_ridge(program, 2 * step_sizes * program.weights)
    predictor_step_sizes = -0.5 / (step_sizes * preconditioner.squared_norms)  # negative, since it descends
    potential_step_sizes = 0.5 / step_sizes
    # Under zero-one costs a choice costs a constant less its own probability, and a constant moves no strategy.
    zero_one = is_zero_one(program.costs)
    state = _State._make(array.copy() for array in start)
    mean_targets = np.zeros(start.potentials.shape)
    mean_predictor = np.zeros(start.predictor.shape)
    mean_adversary = np.zeros(start.adversary.shape)
    total_weight = n_iterations * (n_iterations + 1) * (n_iterations + 2) / 3

    for iteration in range(1, n_iterations + 1):
        checkpoint()
        # The adversary ascends its payoff, Cᵀp + ψ.
        if zero_one:
            step = state.potentials - state.predictor
        else:
            step = label_costs(program.costs, state.predictor) + state.potentials
        step *= step_sizes
        adversary = step_on_simplex(state.adversary, step, preconditioner.label_scales)
        extrapolated = 2 * adversary
        extrapolated -= state.adversary

        # The predictor descends its cost, Cq, against the extrapolated adversary.
        if zero_one:
            step = extrapolated * -predictor_step_sizes
        else:
            step = predictor_step_sizes * action_costs(program.costs, extrapolated)
        predictor = step_on_simplex(state.predictor, step, preconditioner.action_scales)

        # The potentials descend too, and the ridge regression is their proximal step.
        targets = np.subtract(program.one_hot_labels, extrapolated, out=extrapolated)
        targets *= potential_step_sizes
        targets += state.potentials
        unrelaxed = _State(ridge.fitted(targets), predictor, adversary)

        for current, new in zip(state, unrelaxed, strict=True):
            current *= 1 - _RELAXATION
            _add_scaled(current, new, _RELAXATION)

        # The iterates circle the optimum, so their recent mean is often nearer to it than any of them.
        weight = iteration * (iteration + 1) / total_weight
        _add_scaled(mean_targets, targets, weight)
        _add_scaled(mean_predictor, predictor, weight)
        _add_scaled(mean_adversary, adversary, weight)

    coef = ridge.coef(mean_targets)
    upper = program.upper_bound(coef, coef @ program.features, mean_predictor)
    averaged = Iterate(coef, upper, program.lower_bound(mean_adversary), mean_adversary)
    last = Iterate(coef, upper, program.lower_bound(adversary), adversary)
    return unrelaxed, averaged.improved_by(last)


def _balance_step_size(
    step_size: float, travel: _State, row_scales: Floats, preconditioner: Preconditioner, weights: Floats
) -> float:
    """Move the step size halfway, in logs, to the one at which the primal and dual would have travelled equally far.

    `travel` holds the squared distance that each variable moved in each row during the round.
    """
    dual = travel.adversary / row_scales @ weights
    primal = 2 * (travel.potentials + preconditioner.squared_norms * travel.predictor) * row_scales @ weights
    if not (dual > 0 and primal > 0):
        return step_size
    balanced = np.clip(np.sqrt(dual / primal), step_size / _MAX_STEP_SIZE_RATIO, step_size * _MAX_STEP_SIZE_RATIO)
    return float(np.sqrt(step_size * balanced))


def _replace_rows(array: Floats, rows: Ints, values: Floats) -> Floats:
    """Return a copy of `array`, (choices, rows), with `values` at the given rows of the data."""
    result = array.copy()
    result[:, rows] = values
    return result


def _add_scaled(total: Floats, values: Floats, scale: float) -> None:
    """Do `total += scale * values` in one pass. `total` must be contiguous."""
    daxpy(values.ravel(), total.reshape(-1), a=scale)
