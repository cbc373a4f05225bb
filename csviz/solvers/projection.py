"""The nearest strategy to each of many points."""

from functools import cache

import numpy as np

from csviz.common.arrays import Floats

_POINTS_A_CHOICE = 40  # with more, comparing whole rows beats sorting each column


def step_on_simplex(strategies: Floats, move: Floats, shares: Floats | None) -> Floats:
    """Take each choice's share of `move`, and return to the simplex by the same shares."""
    if shares is None:
        return _project(strategies + move)
    # Newton's method on the total, which is convex and piecewise linear in the shift. It is exact once none drops out.
    levels = strategies / shares + move
    levels -= levels.max(axis=0)
    masses, count = levels * shares, -1
    shift = (levels - 1 / shares).max(axis=0)
    for _ in shares:
        inside = levels > shift
        if count == (count := int(np.count_nonzero(inside))):
            break
        shift = (np.einsum("jn,jn->n", masses, inside) - 1) / np.einsum("jn,jn->n", shares, inside)
    projected = np.maximum(masses - shift * shares, 0)
    return projected / projected.sum(axis=0)


def _project(points: Floats) -> Floats:
    """Project each column, in place. It moves down by the largest `(sum of its j greatest entries - 1) / j`."""
    size, count = points.shape
    if count < _POINTS_A_CHOICE * size:
        totals = np.sort(points, axis=0)[::-1].cumsum(axis=0)
        shift = ((totals - 1) / np.arange(1, size + 1)[:, None]).max(axis=0)
    else:
        rows, spare = list(points.copy()), np.empty(count)
        for high, low in _sorting_network(size):
            np.maximum(rows[high], rows[low], out=spare)
            np.minimum(rows[high], rows[low], out=rows[low])
            rows[high], spare = spare, rows[high]
        total = rows[0] - 1
        shift = total.copy()
        for taken, row in enumerate(rows[1:], start=2):
            total += row
            np.maximum(shift, np.multiply(total, 1 / taken, out=spare), out=shift)
    points -= shift
    return np.maximum(points, 0, out=points)


@cache
def _sorting_network(size: int) -> list[tuple[int, int]]:
    """The comparisons of Batcher's odd-even merge sort."""
    pairs = []
    for level in range((size - 1).bit_length()):
        run = 2**level
        for gap in (run >> shift for shift in range(level + 1)):
            for start in range(gap % run, size - gap, 2 * gap):
                firsts = range(start, min(start + gap, size - gap))
                pairs += [(first, first + gap) for first in firsts if first // (2 * run) == (first + gap) // (2 * run)]
    return pairs
