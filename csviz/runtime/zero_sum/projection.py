"""Projecting many points on the probability simplex at once. Each point is a column of a (choices, points) array.

The projection of x is `max(x - τ, 0)`, for the threshold τ that makes it sum to 1. The methods here differ only in how
they find τ. Condat, "Fast projection onto the simplex and the l1 ball" (2016), compares them.
"""

from functools import cache

import numpy as np

from csviz.runtime.arrays import Bools, Floats

_MIN_POINTS_PER_CHOICE_FOR_NETWORK = 40  # from here, comparing whole rows beats sorting each column
_MAX_CHOICES_FOR_SORTING = 23  # with more, few stay positive, and finding those beats any sort
_LIKELY_SUPPORT = 0.01  # a choice with more probability than this will probably keep some after a step


def step_on_simplex(strategies: Floats, step: Floats, step_scales: Floats | None) -> Floats:
    """Return the strategies after a projected step. All arrays are (choices, points), and `step` may be overwritten.

    With `step_scales`, each choice takes only that fraction of its step, and the projection is in the matching metric:
    it lowers each choice in proportion to its scale.
    """
    if step_scales is not None:
        return _scaled_step(strategies, step, step_scales)
    step += strategies
    if len(step) > _MAX_CHOICES_FOR_SORTING:
        return _project_by_newton(step, support_guess=strategies > _LIKELY_SUPPORT)
    return project_on_simplex(step)


def project_on_simplex(points: Floats) -> Floats:
    """Project each column on the simplex, in place, and return the array."""
    n_choices, n_points = points.shape
    if n_choices > _MAX_CHOICES_FOR_SORTING:
        return _project_by_newton(points, support_guess=points > points.max(axis=0) - 1)
    if n_points < _MIN_POINTS_PER_CHOICE_FOR_NETWORK * n_choices:
        points -= _threshold_by_sorting(points)
    else:
        points -= _threshold_by_sorting_network(points)
    return np.maximum(points, 0, out=points)


def _threshold_by_sorting(points: Floats) -> Floats:
    """Return each column's threshold: the maximum over j of `(the sum of its j largest entries - 1) / j`."""
    totals = np.sort(points, axis=0)[::-1].cumsum(axis=0)
    return ((totals - 1) / np.arange(1, len(points) + 1)[:, None]).max(axis=0)


def _threshold_by_sorting_network(points: Floats) -> Floats:
    """Return the same as `_threshold_by_sorting`, but sort all the columns together by comparing whole rows."""
    rows = list(points.copy())
    buffer = np.empty(points.shape[1])
    for high, low in _sorting_network(len(points)):
        np.maximum(rows[high], rows[low], out=buffer)
        np.minimum(rows[high], rows[low], out=rows[low])
        rows[high], buffer = buffer, rows[high]

    total = rows[0] - 1
    threshold = total.copy()
    for n_summed, row in enumerate(rows[1:], start=2):
        total += row
        np.multiply(total, 1 / n_summed, out=buffer)
        np.maximum(threshold, buffer, out=threshold)
    return threshold


@cache
def _sorting_network(size: int) -> list[tuple[int, int]]:
    """Return the pairs of positions that Batcher's odd-even merge sort compares, in order."""
    pairs = []
    for level in range((size - 1).bit_length()):
        run_length = 2**level  # sorted runs of this length are merged in pairs
        for halvings in range(level + 1):
            gap = run_length >> halvings
            for start in range(gap % run_length, size - gap, 2 * gap):
                for first in range(start, min(start + gap, size - gap)):
                    second = first + gap
                    if first // (2 * run_length) == second // (2 * run_length):
                        pairs.append((first, second))
    return pairs


def _project_by_newton(points: Floats, support_guess: Bools) -> Floats:
    """Project each column in place by Newton's method on the threshold (Michelot, 1986), and return the array.

    Any guess at the entries that stay positive gives too low a threshold, which from then on only rises.
    """
    support = support_guess
    threshold = _threshold_for_support(points, support)
    active = np.arange(points.shape[1])  # the columns still being worked on
    active_points = points
    for iteration in range(len(points) + 1):
        new_support = active_points > threshold[active]
        if iteration > 0:
            new_support &= support  # so that rounding cannot let an entry back in
        has_changed = (new_support != support).any(axis=0)
        if not has_changed.any():
            break
        if 2 * np.count_nonzero(has_changed) < len(has_changed):  # enough are finished to repay copying the rest
            changed = np.flatnonzero(has_changed)
            active = active[changed]
            active_points = active_points.take(changed, axis=1)
            new_support = new_support.take(changed, axis=1)
        support = new_support
        threshold[active] = _threshold_for_support(active_points, support)
    points -= threshold
    return np.maximum(points, 0, out=points)


def _threshold_for_support(points: Floats, support: Bools) -> Floats:
    """Return what to subtract from each entry in the `support` for them to sum to 1, or -inf where it is empty."""
    support_sizes = support.view(np.uint8).sum(axis=0, dtype=np.uint16)
    with np.errstate(divide="ignore"):
        return np.asarray((np.einsum("jn,jn->n", points, support) - 1) / support_sizes)


def _scaled_step(strategies: Floats, step: Floats, scales: Floats) -> Floats:
    """Return `max(strategies + scales * (step - τ), 0)`, for the τ that makes each column sum to 1.

    That sum is convex and piecewise linear in τ, so Newton's method is exact once no entry leaves the support.
    """
    levels = strategies / scales + step  # the τ at which each entry reaches zero
    levels -= levels.max(axis=0)
    masses = levels * scales
    threshold = (levels - 1 / scales).max(axis=0)
    previous_support_size = -1
    for _ in range(len(scales)):
        support = levels > threshold
        support_size = int(np.count_nonzero(support))
        if support_size == previous_support_size:
            break
        previous_support_size = support_size
        threshold = (np.einsum("jn,jn->n", masses, support) - 1) / np.einsum("jn,jn->n", scales, support)
    projected = np.maximum(masses - threshold * scales, 0)
    return projected / projected.sum(axis=0)
