"""The record of a training that proceeds in iterations."""

from dataclasses import dataclass
from typing import Any

from csviz.common.arrays import Floats


@dataclass(frozen=True)
class Step:
    """One iteration of training. A model that keeps these in `history_` can be wound back with `at_step`."""

    iteration: int
    objective: float  # what training lowers, in normal-form units
    check: float  # the duality gap (adversarial), or the real training cost (mixture), in normal-form units
    state: Any  # the parameters at this iteration


@dataclass(frozen=True)
class Curves:
    """Training as two named lines, each with a value for every step."""

    names: tuple[str, str]
    objective: Floats
    second: Floats
    kept: int  # the index of the step that became the model
    in_cost_units: bool  # whether both are mean regrets in the user's units; otherwise the second is a lower bound
