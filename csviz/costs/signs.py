"""Noticing costs whose signs seem to be the wrong way round, as when a table of profits is read as costs."""

from collections.abc import Sequence

import numpy as np

from csviz.common.arrays import Bools, Floats
from csviz.common.text import listed


def dear_when_right(costs: Floats) -> Bools:
    """The classes that cost more when predicted rightly than as some other class.

    `costs` is `[action, actual]` with the classes first among the actions, or a stack of those, one for each row.
    """
    square = (costs if costs.ndim == 2 else costs.mean(axis=0))[: costs.shape[-1]]
    return square.diagonal() > square.min(axis=0)


def look_like_gains(costs: Floats) -> bool:
    """Whether they would make more sense with their signs changed."""
    return bool(dear_when_right(-costs).sum() < dear_when_right(costs).sum())


def sign_note(costs: Floats, classes: Sequence[object], way_out: str) -> str:
    """Empty where no right answer costs more than a wrong one. `way_out` says how to change the signs."""
    if not (dear := dear_when_right(costs)).any():
        return ""
    note = f"For {listed(np.array(classes, dtype=object)[dear], 5)}, the right answer costs more than a wrong one."
    return f"{note} If these are gains, {way_out}." if look_like_gains(costs) else note
