"""The normal form of costs, which models train on. It is free of their unit, and of any constant added to a column.

Costs here are arrays of shape (actions, classes), or (rows, actions, classes) where they differ by row.
"""

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample
from csviz.runtime.decisions import regrets

_MAX_CONSTRAINTS = 2000
_RELATIVE_TOLERANCE = 1e-9


def normal_form(costs: Floats, scale: float | None = None) -> Floats:
    """Return the regrets divided by `scale`, which by default is the costs' own `cost_scale`."""
    if scale is None:
        scale = cost_scale(costs)
    return regrets(costs) / scale


def cost_scale(costs: Floats, weights: Floats | None = None) -> float:
    """Return the divisor of the normal form: the mean regret of a mistake, which is 1 for zero-one costs.

    Dominated actions are left out, so that adding one changes nothing. Costs that differ by row are averaged with the
    `weights`, (rows,).
    """
    all_regrets = regrets(costs)
    needed_regrets = all_regrets[..., ~never_needed(costs), :]
    n_needed, n_classes = needed_regrets.shape[-2:]
    row_weights = weights if costs.ndim == 3 else None
    total = float(np.average(needed_regrets.sum(axis=(-2, -1)), weights=row_weights))
    if total > 0:
        return total / ((n_needed - 1) * n_classes)
    # One action is always best, so any scale gives the same decisions.
    largest = float(all_regrets.max())
    return largest if largest != 0 else 1.0


def never_needed(costs: Floats) -> Bools:
    """Return which actions are dominated: another action, or a mix of others, always matches or beats them.

    Of equal actions the first is kept. The result has shape (actions,).
    """
    n_actions = costs.shape[-2]
    by_action = np.moveaxis(regrets(costs), -2, 0).reshape(n_actions, -1)
    is_best = by_action == 0
    is_ever_sole_best = (is_best & (is_best.sum(axis=0) == 1)).any(axis=1)
    is_needed = np.ones(n_actions, dtype=bool)
    for action in np.flatnonzero(~is_ever_sole_best)[::-1]:
        is_needed[action] = False
        others = by_action[is_needed]
        is_needed[action] = len(others) == 0 or not _is_dominated(by_action[action], others)
    return ~is_needed


def _is_dominated(action: Floats, others: Floats) -> bool:
    """Return whether a mix of the `others`, (others, columns), costs no more than `action` in every column."""
    excess = others - action
    if (excess <= 0).all(axis=1).any():
        return True
    if (excess > 0).all(axis=0).any():
        return False
    if len(others) == 2:
        return _has_mix_without_excess(excess)

    from scipy.optimize import linprog  # slow to import, and most matrices are settled above

    magnitudes = np.abs(excess).max(axis=0)
    constraints = (excess[:, magnitudes > 0] / magnitudes[magnitudes > 0]).T
    n_others = len(others)
    sample = spread_sample(len(constraints), _MAX_CONSTRAINTS)
    # The variables are the mix and then its worst excess, which is minimised.
    solution = linprog(
        np.eye(n_others + 1)[-1],
        A_ub=np.column_stack([constraints[sample], -np.ones(len(sample))]),
        b_ub=np.zeros(len(sample)),
        A_eq=[[1.0] * n_others + [0.0]],
        b_eq=[1.0],
        bounds=[(0, None)] * n_others + [(None, None)],
    )
    if not solution.success:
        return False
    mix = solution.x[:n_others]
    return bool((constraints @ mix <= _RELATIVE_TOLERANCE * (np.abs(constraints) @ mix)).all())


def _has_mix_without_excess(excess: Floats) -> bool:
    """Return whether some mix of two actions has no `excess`, (2, columns), in any column.

    A mix of two is one number, the first's share, and each column bounds it from one side. So the common case of two
    actions and a review needs no linear program.
    """
    first, second = excess - _RELATIVE_TOLERANCE * np.abs(excess)
    slopes = first - second
    is_rising = slopes > 0
    is_falling = slopes < 0
    lowest_share = (-second[is_falling] / slopes[is_falling]).max(initial=0.0)
    highest_share = (-second[is_rising] / slopes[is_rising]).min(initial=1.0)
    return bool(lowest_share <= highest_share)
