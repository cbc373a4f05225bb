"""Noticing costs whose signs seem to be the wrong way round, as when a table of profits is read as costs.

Costs here have shape (actions, classes) or (rows, actions, classes), with the classes first among the actions.
Actions with their own names give no such sign, since a class's right action is then whichever is cheapest.
"""

from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import listed


def look_like_gains(costs: Floats) -> bool:
    """Return whether the costs would make more sense with their signs changed."""
    return bool(_penalises_right_answer(-costs).sum() < _penalises_right_answer(costs).sum())


def sign_note(costs: Floats, classes: Sequence[object], advice: str, are_gains: bool = False) -> str:
    """Return a warning if some right answer costs more than a wrong one, and otherwise an empty text.

    `advice` tells the user how to change the signs. If the costs `are_gains`, the user typed them as profit.
    """
    is_penalised = _penalises_right_answer(costs)
    if not is_penalised.any():
        return ""
    names = listed(np.array(classes, dtype=object)[is_penalised], 5)
    note = f"For {names}, the right answer {'earns less' if are_gains else 'costs more'} than a wrong one."
    return f"{note} If these are {'costs' if are_gains else 'gains'}, {advice}." if look_like_gains(costs) else note


def _penalises_right_answer(costs: Floats) -> Bools:
    """Return for each class whether predicting it rightly costs more, on average, than predicting some other class."""
    mean_costs = costs if costs.ndim == 2 else costs.mean(axis=0)
    class_rows = mean_costs[: costs.shape[-1]]
    return class_rows.diagonal() > class_rows.min(axis=0)
