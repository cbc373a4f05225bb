"""The alternating direction method of multipliers, for wide features, kernels and many rows.

It is written in its primal-dual form. The adversary climbs and is projected on the simplex, the predictor descends and
is projected, and Θ follows by ridge regression. The predictor's step is linearised, so costs may differ by row.

It runs in rounds. After each one all the games are solved exactly, which gives the upper bound, and shows which rows
are settled enough to sit out the next round.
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
from csviz.solvers.adversarial.ridge import ridge
from csviz.solvers.adversarial.step_sizes import Pacing, Strengths, pacing, usual_cost
from csviz.solvers.adversarial.working_set import SolvedGames, restrict_to_rows

_RELAXATION = 1.8
_FIRST_STEP = 0.05
_MOST_ROUNDS = 150
_LEAST_ROWS = 200
# A row's safety is its margin as a share of how far its potentials have lately moved.
_SITS_OUT = 0.15
_GOES_GENTLY = 0.05


class _Point(NamedTuple):
    potentials: Floats
    predictor: Floats
    adversary: Floats


def admm(program: Program, start: Iterate | None = None, sample_first: bool = False) -> Iterator[Iterate]:
    """An answer after each round. `start` is an answer for the same rows and features, at any costs and α.

    With `sample_first`, the first round takes only a quarter of the rows.
    """
    n_actions, n_classes, n_rows = program.shape
    if start is None:
        point = _Point(np.zeros((n_classes, n_rows)), np.full((n_actions, n_rows), 1 / n_actions), program.truth)
    else:
        solved = SolvedGames.at(program, start.coef)
        point = _Point(solved.potentials, solved.predictor, start.adversary)
    step, roster, strengths = _FIRST_STEP / usual_cost(program.costs), _Roster(program), Strengths()

    if sample_first:
        roster.begin_with(spread_sample(n_rows, n_rows // 4))
    likely_predictor, likely_adversary = point.predictor, point.adversary
    for number in range(_MOST_ROUNDS):
        live, paces = roster.live, roster.paces
        part = restrict_to_rows(program, point.adversary, live)
        before = _Point(*(whole.take(live, axis=1) for whole in point))
        limits = pacing(part.costs, likely_predictor.take(live, 1), likely_adversary.take(live, 1), strengths.current)
        with np.errstate(all="ignore"):  # a breakdown shows as bounds that are not finite
            after, answer = _round(part, before, step * paces, limits, length=min(60, 15 + 10 * number))
        if not np.isfinite(answer.upper - answer.lower):
            return
        solved = SolvedGames.at(program, answer.coef)
        yield Iterate(answer.coef, solved.objective, answer.lower, _with(point.adversary, live, answer.adversary))

        strengths.note(solved.objective - answer.lower)
        step = _rebalanced(step, before, after, paces, limits, part.weights)
        adversary = _with(point.adversary, live, after.adversary)
        likely_predictor, likely_adversary = solved.predictor, (adversary + solved.adversary) / 2
        roster.revise(solved, point.potentials, adversary)
        point = _Point(
            _with(solved.potentials, live, after.potentials),
            _with(solved.predictor, live, after.predictor),
            _with(solved.adversary, roster.live, adversary[:, roster.live]),
        )


class _Roster:
    """Which rows take part in the next round, and the relative size of each one's steps."""

    def __init__(self, program: Program) -> None:
        lengths = np.sqrt(np.einsum("dn,dn->n", program.features, program.features))
        typical = np.median(lengths) or lengths.max() or 1.0
        self._full_paces = typical / np.maximum(lengths, typical / 10)  # long rows move the moments most
        self._movement, self._crossings = np.zeros((2, len(lengths)))
        self.live, self.paces = np.arange(len(lengths)), self._full_paces

    def begin_with(self, rows: Ints) -> None:
        self.live, self.paces = rows, self._full_paces[rows]
        self._crossings[:] = -1  # the others are sure to cross, through no fault of their margins
        self._crossings[rows] = 0

    def revise(self, solved: SolvedGames, earlier_potentials: Floats, adversary: Floats) -> None:
        moved = np.ptp(solved.potentials - earlier_potentials, axis=0)
        self._movement = np.maximum(moved + moved.mean(), self._movement) / 2 + 1e-100
        unsettled = solved.differs_from(adversary, by=0.02)
        safety = np.where(unsettled, 0, solved.margins / self._movement)
        paces = self._full_paces * np.where(safety < _GOES_GENTLY, 1, 0.1)
        unsettled[self.live] = False
        self._crossings = np.maximum(self._crossings + unsettled, 0)
        safety /= 4.0**self._crossings  # a row that was wrongly left out is trusted less each time
        rank = min(_LEAST_ROWS, len(safety) - 1)
        self.live = np.flatnonzero(safety <= max(_SITS_OUT, np.partition(safety, rank)[rank]))
        self.paces = paces[self.live]


def _with(whole: Floats, rows: Ints, values: Floats) -> Floats:
    changed = whole.copy()
    changed[:, rows] = values
    return changed


def _round(program: Program, start: _Point, steps: Floats, limits: Pacing, length: int) -> tuple[_Point, Iterate]:
    """Where `length` iterations end, and the best bounds on `program` that they give."""
    regression = ridge(program, 2 * steps * program.weights)
    predictor_steps, target_steps = -0.5 / (steps * limits.coupling), 0.5 / steps
    now, zero_one = _Point(*(part.copy() for part in start)), is_zero_one(program.costs)
    mean_targets, mean_predictor, mean_adversary = means = [np.zeros(part.shape) for part in start]
    total_weight = length * (length + 1) * (length + 2) / 3
    for count in range(1, length + 1):
        checkpoint()
        # Under zero-one costs a choice costs a constant less its own share, and a constant moves no strategy.
        move = (
            now.potentials - now.predictor if zero_one else label_costs(program.costs, now.predictor) + now.potentials
        )
        move *= steps
        adversary = step_on_simplex(now.adversary, move, limits.labels)
        ahead = 2 * adversary
        ahead -= now.adversary
        move = ahead * -predictor_steps if zero_one else predictor_steps * action_costs(program.costs, ahead)
        predictor = step_on_simplex(now.predictor, move, limits.actions)
        targets = np.subtract(program.truth, ahead, out=ahead)
        targets *= target_steps
        targets += now.potentials
        reached = _Point(regression.fitted(targets), predictor, adversary)
        for part, goal in zip(now, reached, strict=True):
            part *= 1 - _RELAXATION
            _add_share(part, goal, _RELAXATION)
        # The iterates circle the optimum, so their recent mean is often nearer to it than any of them.
        for mean, part in zip(means, (targets, predictor, adversary), strict=True):
            _add_share(mean, part, count * (count + 1) / total_weight)
    coef = regression.coef(mean_targets)
    upper = program.upper_bound(coef, coef @ program.features, mean_predictor)
    averaged, last = (Iterate(coef, upper, program.lower_bound(q), q) for q in (mean_adversary, adversary))
    return reached, averaged.improved_by(last)


def _add_share(total: Floats, values: Floats, share: float) -> None:
    """In place and in one pass. `total` must be contiguous."""
    daxpy(values.ravel(), total.reshape(-1), a=share)


def _rebalanced(step: float, before: _Point, after: _Point, paces: Floats, limits: Pacing, weights: Floats) -> float:
    """A step nearer to the one at which the two sides would have travelled equally far."""
    travel = _Point(*(((new - old) ** 2).sum(axis=0) for new, old in zip(after, before, strict=True)))
    dual = travel.adversary / paces @ weights
    primal = 2 * (travel.potentials + limits.coupling * travel.predictor) * paces @ weights
    if not (dual > 0 and primal > 0):
        return step
    return float(np.sqrt(step * np.clip(np.sqrt(dual / primal), step / 25, step * 25)))
