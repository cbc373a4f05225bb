"""Mehrotra's predictor-corrector method for the training program. It suits few features, and takes a few dozen steps.

See Nocedal and Wright, Numerical Optimization (2006), Algorithm 16.4. `newton_step` has the linear algebra.

There is one departure. With one step length for all rows, the most awkward row would hold back the rest, and more rows
would mean more steps. So a few rows may lag, by taking a shorter step of their own. That upsets the moments, so fewer
may lag whenever the moments hold up the gap.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from csviz.common.arrays import Floats
from csviz.solvers.adversarial.newton_step import RowBlock, SchurSystem
from csviz.solvers.adversarial.program import Iterate, Program

_MAX_STEPS = 200
_MIN_COMPLEMENTARITY = 1e-17
_MIN_STEP_LENGTH = 1e-9
_FRACTION_TO_BOUNDARY = 0.99
_LAGGING_FRACTION_TO_BOUNDARY = 0.9
_INITIAL_LAGGING_SHARE = 0.005  # of the rows
_BLOCK_CELLS = 45_000
_MIN_BLOCK_ROWS = 256


class _Direction(NamedTuple):
    """A Newton direction. The rows' own part of it is in each block's `direction`."""

    coef: Floats  # the direction of Θ, (classes, features)
    row_max_lengths: list[Floats]  # for each block, the longest step that keeps each row's variables positive
    max_length: float  # the longest step that all but the lagging rows can take


def interior_point(program: Program) -> Iterator[Iterate]:
    """Yield the starting point and then the iterate after each step, until rounding allows no more."""
    _, n_classes, n_rows = program.shape
    blocks = _split_into_blocks(program)
    coef = np.zeros((n_classes, len(program.features)))
    n_lagging = _INITIAL_LAGGING_SHARE * n_rows
    previous_infeasibility = np.inf
    best_gap = np.inf

    for _ in range(_MAX_STEPS):
        block_excesses = [block.program.moment_excess(block.q) for block in blocks]
        moment_excess = np.sum(block_excesses, axis=0) + program.linear_term
        loss = sum(block.program.loss(coef @ block.program.features, block.p) for block in blocks)
        bayes_risk = sum(block.program.bayes_risk(block.q) for block in blocks)
        upper = loss + program.primal_terms(coef)
        lower = bayes_risk + program.dual_terms(moment_excess)
        yield Iterate(coef, upper, lower, np.hstack([block.q for block in blocks]))

        # The infeasibility is the part of the gap that comes from unmatched moments.
        gap = upper - lower
        residual = program.alpha * coef + moment_excess
        infeasibility = np.vdot(residual, residual) / (2 * program.alpha)
        if infeasibility > max(0.2 * gap, previous_infeasibility / 2):
            n_lagging *= 0.85
        if gap > best_gap:
            n_lagging *= 0.7
        previous_infeasibility = infeasibility
        best_gap = min(best_gap, gap)

        with np.errstate(all="ignore"):  # a breakdown shows as a step that is not finite
            coef_step = _predictor_corrector_step(blocks, program.alpha, residual, int(n_lagging))
        if coef_step is None:
            return
        coef = coef + coef_step


def _split_into_blocks(program: Program) -> list[RowBlock]:
    """Split the rows into blocks of about equal size, each at its starting point."""
    n_actions, n_classes, n_rows = program.shape
    block_size = max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // (n_actions * n_classes), n_classes * len(program.features))
    block_rows = np.array_split(np.arange(n_rows), math.ceil(n_rows / block_size))
    rows_only = replace(program, constant_term=0.0, linear_term=0.0)
    return [RowBlock(rows_only.rows(rows)) for rows in block_rows]


def _predictor_corrector_step(blocks: list[RowBlock], alpha: float, residual: Floats, n_lagging: int) -> Floats | None:
    """Move the rows' variables and return the change in Θ, or return None if no step can be made."""
    # μ is the weighted mean of the complementarity products p∘r and q∘s, which are all zero at the optimum.
    products = [block.point[0] * block.point[1] for block in blocks]
    total = sum((product @ block.program.weights).sum() for block, product in zip(blocks, products, strict=True))
    mu = total / sum(len(products[0]) * block.program.weights.sum() for block in blocks)
    if not mu > _MIN_COMPLEMENTARITY:
        return None

    hessian = blocks[0].linearise()
    for block in blocks[1:]:
        hessian += block.linearise()
    system = SchurSystem(hessian, len(residual), alpha)

    # The predictor aims every product at zero. How much of them it would leave sets the corrector's target.
    affine = _newton_direction(blocks, system, residual, (-product for product in products), n_lagging)
    affine_total = 0.0
    for block, product, max_lengths in zip(blocks, products, affine.row_max_lengths, strict=True):
        second_order = block.direction[0] * block.direction[1]
        lengths = np.minimum(max_lengths, min(1.0, affine.max_length))
        remaining = product.sum(axis=0) * (1 - lengths) + second_order.sum(axis=0) * lengths**2
        affine_total += remaining @ block.program.weights
        product += second_order * np.minimum(max_lengths, 1)  # a row that cannot go far is corrected as little
    target = mu * (affine_total / total) ** 2

    corrected = _newton_direction(blocks, system, residual, (target - product for product in products), n_lagging)
    length = min(1.0, _FRACTION_TO_BOUNDARY * corrected.max_length)
    if not length > _MIN_STEP_LENGTH:
        return None
    row_fraction = _LAGGING_FRACTION_TO_BOUNDARY if n_lagging else 1
    for block, max_lengths in zip(blocks, corrected.row_max_lengths, strict=True):
        block.take_step(length, np.minimum(max_lengths * row_fraction, length))
    return length * corrected.coef


def _newton_direction(
    blocks: list[RowBlock], system: SchurSystem, residual: Floats, product_changes: Iterable[Floats], n_lagging: int
) -> _Direction:
    """Solve for the direction that cancels `residual`, and changes each block's products by the given amounts."""
    eliminated = sum(block.eliminate(changes) for block, changes in zip(blocks, product_changes, strict=True))
    coef_direction = system.solve(residual + eliminated)
    row_max_lengths = [block.back_substitute(coef_direction) for block in blocks]
    all_max_lengths = np.concatenate(row_max_lengths)
    max_length = 0.0
    if np.isfinite(all_max_lengths).all():
        max_length = float(np.partition(all_max_lengths, n_lagging)[n_lagging])
    return _Direction(coef_direction, row_max_lengths, max_length)
