"""Mehrotra's predictor-corrector method for the training program. For narrow features; exact in a few dozen steps.

With one step length for all, the most awkward row would hold back the rest, and more rows would mean more steps.
So a few rows may lag behind. That upsets the moments, so fewer may lag whenever the moments hold up the gap.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.solvers.adversarial.newton_step import CoefSystem, RowBlock
from csviz.solvers.adversarial.program import Iterate, Program

_MOST_STEPS = 200
_LEAST_COMPLEMENTARITY = 1e-17
_BLOCK_CELLS = 45_000
_LEAST_BLOCK_ROWS = 256
_LAGGING_SHARE = 0.005


def interior_point(program: Program) -> Iterator[Iterate]:
    """Ever better answers, until rounding allows no more."""
    n_actions, n_classes, n_rows = program.shape
    size = max(_LEAST_BLOCK_ROWS, _BLOCK_CELLS // (n_actions * n_classes), n_classes * len(program.features))
    plain = replace(program, offset=0.0, pull=0.0)
    blocks = [RowBlock(plain.rows(rows)) for rows in np.array_split(np.arange(n_rows), -(-n_rows // size))]
    coef = np.zeros((n_classes, len(program.features)))
    lagging, last_infeasibility, least_gap = _LAGGING_SHARE * n_rows, np.inf, np.inf

    for _ in range(_MOST_STEPS):
        excess = np.sum([block.program.moment_excess(block.q) for block in blocks], axis=0) + program.pull
        loss = sum(block.program.loss(coef @ block.program.features, block.p) for block in blocks)
        least_cost = sum(block.program.least_cost(block.q) for block in blocks)
        upper, lower = loss + program.primal_terms(coef), least_cost + program.dual_terms(excess)
        yield Iterate(coef, upper, lower, np.hstack([block.q for block in blocks]))

        residual = program.alpha * coef + excess
        infeasibility = np.vdot(residual, residual) / (2 * program.alpha)
        if infeasibility > max(0.2 * (upper - lower), last_infeasibility / 2):
            lagging *= 0.85
        if upper - lower > least_gap:
            lagging *= 0.7
        last_infeasibility, least_gap = infeasibility, min(least_gap, upper - lower)
        with np.errstate(all="ignore"):  # a breakdown shows as a step that is not finite
            coef_move = _step(blocks, program.alpha, residual, int(lagging))
        if coef_move is None:
            return
        coef = coef + coef_move


def _step(blocks: list[RowBlock], alpha: float, residual: Floats, lagging: int) -> Floats | None:
    """Move the rows and return the move of Θ, or None if no step can be made."""
    products = [block.point[0] * block.point[1] for block in blocks]
    total = sum((part @ block.program.weights).sum() for block, part in zip(blocks, products, strict=True))
    mean = total / sum(len(products[0]) * block.program.weights.sum() for block in blocks)
    if not mean > _LEAST_COMPLEMENTARITY:
        return None
    curvature = blocks[0].linearise()
    for block in blocks[1:]:
        curvature += block.linearise()
    system = CoefSystem(curvature, len(residual), alpha)

    def direction(targets: Iterator[Floats]) -> tuple[Floats, list[Floats], float]:
        coef_move = system.move(residual + sum(map(RowBlock.aim, blocks, targets)))
        reaches = [block.follow(coef_move) for block in blocks]
        every = np.concatenate(reaches)
        return coef_move, reaches, float(np.partition(every, lagging)[lagging]) if np.isfinite(every).all() else 0.0

    _, reaches, reach = direction(-part for part in products)
    left = 0.0
    for block, part, row_reaches in zip(blocks, products, reaches, strict=True):
        second_order, lengths = block.move[0] * block.move[1], np.minimum(row_reaches, min(1.0, reach))
        left += (part.sum(axis=0) * (1 - lengths) + second_order.sum(axis=0) * lengths**2) @ block.program.weights
        part += second_order * np.minimum(row_reaches, 1)  # a row that cannot go far is corrected as little
    centre = mean * (left / total) ** 2
    coef_move, reaches, reach = direction(centre - part for part in products)
    length = min(1.0, 0.99 * reach)
    if not length > 1e-9:
        return None
    for block, row_reaches in zip(blocks, reaches, strict=True):
        block.advance(length, np.minimum(row_reaches * (0.9 if lagging else 1), length))
    return length * coef_move
