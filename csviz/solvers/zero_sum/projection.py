"""The nearest strategy to each of many points."""

from functools import cache

import numpy as np

from csviz.common.arrays import Bools, Floats

_POINTS_A_CHOICE = 40  # with more, comparing whole rows beats sorting each column
_MOST_SORTED = 23  # with more choices, few of them are in play, and finding those beats any sort
_IN_PLAY = 0.01


def step_on_simplex(strategies: Floats, move: Floats, shares: Floats | None) -> Floats:
    """Take each choice's share of `move`, which is used up, and return to the simplex by the same shares."""
    if shares is None:
        move += strategies
        return _project_by_newton(move, strategies > _IN_PLAY) if len(move) > _MOST_SORTED else project_on_simplex(move)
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


def project_on_simplex(points: Floats) -> Floats:
    """Project each column, in place. It moves down by the largest `(sum of its j greatest entries - 1) / j`."""
    size, count = points.shape
    if size > _MOST_SORTED:
        return _project_by_newton(points, points > points.max(axis=0) - 1)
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


def _project_by_newton(points: Floats, guess: Bools) -> Floats:
    """In place. Any `guess` at the entries that stay positive gives too small a shift, which then only rises."""
    shift = _levelling_shift(points, guess)
    columns, rest, inside = np.arange(points.shape[1]), points, guess
    for turn in range(len(points) + 1):
        above = rest > shift[columns]
        if turn:
            above &= inside  # so that rounding cannot let an entry back in
        moving = (above != inside).any(axis=0)
        if not moving.any():
            break
        if 2 * np.count_nonzero(moving) < len(moving):
            kept = np.flatnonzero(moving)
            columns, rest, above = columns[kept], rest.take(kept, axis=1), above.take(kept, axis=1)
        inside = above
        shift[columns] = _levelling_shift(rest, inside)
    points -= shift
    return np.maximum(points, 0, out=points)


def _levelling_shift(points: Floats, inside: Bools) -> Floats:
    """What to take from each entry `inside` for them to sum to 1. Minus infinity where there are none."""
    with np.errstate(divide="ignore"):
        return np.asarray(
            (np.einsum("jn,jn->n", points, inside) - 1) / inside.view(np.uint8).sum(axis=0, dtype=np.uint16)
        )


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
