"""The form of the costs that models train on: free of their unit, and of any constant added to a column.

Costs here are arrays of shape (actions, classes), or (rows, actions, classes) where they differ by row.
"""

import numpy as np

from csviz.common.arrays import Bools, Floats, spread_sample

_MOST_CONSTRAINTS = 2000
_SLACK = 1e-9


def regrets(costs: Floats) -> Floats:
    """What each action costs above the best one for the same actual class."""
    return costs - costs.min(axis=-2, keepdims=True)


def cost_scale(costs: Floats, weights: Floats | None = None) -> float:
    """The divisor of the normal form: the mean regret of a mistake, which is 1 for zero-one costs.

    Actions that are never needed are left out, so that adding one changes nothing.
    """
    regret = regrets(costs)
    needed = regret[..., ~never_needed(costs), :]
    n_needed, n_classes = needed.shape[-2:]
    total = float(np.average(needed.sum(axis=(-2, -1)), weights=weights if costs.ndim == 3 else None))
    if total > 0:
        return total / ((n_needed - 1) * n_classes)
    return float(regret.max()) or 1.0  # one action is always best, so any scale gives the same decisions


def normal_form(costs: Floats, scale: float | None = None) -> Floats:
    return regrets(costs) / (cost_scale(costs) if scale is None else scale)


def never_needed(costs: Floats) -> Bools:
    """Which actions another action, or a mix of others, always matches or beats. Of equal ones the first is kept."""
    regret = np.moveaxis(regrets(costs), -2, 0).reshape(costs.shape[-2], -1)
    free = regret == 0
    alone_best = (free & (free.sum(axis=0) == 1)).any(axis=1)
    needed = np.ones(len(regret), dtype=bool)
    for action in np.flatnonzero(~alone_best)[::-1]:
        needed[action] = False
        needed[action] = not (needed.any() and _is_covered(regret[action], regret[needed]))
    return ~needed


def _is_covered(action: Floats, others: Floats) -> bool:
    """Whether some mix of the `others` costs no more than `action` in every column."""
    excess = others - action
    if (excess <= 0).all(axis=1).any():
        return True
    if (excess > 0).all(axis=0).any():
        return False

    from scipy.optimize import linprog  # slow to import, and most matrices are settled above

    size = np.abs(excess).max(axis=0)
    excess = (excess[:, size > 0] / size[size > 0]).T
    count = len(others)
    rows = spread_sample(len(excess), _MOST_CONSTRAINTS)
    # The mix whose worst excess, the last variable, is least.
    best = linprog(
        np.eye(count + 1)[-1],
        A_ub=np.column_stack([excess[rows], -np.ones(len(rows))]),
        b_ub=np.zeros(len(rows)),
        A_eq=[[1.0] * count + [0.0]],
        b_eq=[1.0],
        bounds=[(0, None)] * count + [(None, None)],
    )
    if not best.success:
        return False
    mix = best.x[:count]
    return bool((excess @ mix <= _SLACK * (np.abs(excess) @ mix)).all())
