"""What any model says at a set of points, and the record of its training. Free of scikit-learn, so it loads fast."""

from dataclasses import dataclass
from typing import Any

from csviz.common.arrays import Floats
from csviz.runtime.decisions import Response as Response


@dataclass(frozen=True)
class Step:
    """One iteration of training. An estimator that keeps these in `history_` can be wound back with `at_step`."""

    iteration: int
    objective: float  # what training lowers, in normal-form units
    check: float  # the gap (adversarial), or the real training cost (mixture), in normal-form units
    state: Any  # the parameters at this iteration


@dataclass(frozen=True)
class Curves:
    """Training as two named lines, with a value for each step."""

    names: tuple[str, str]
    objective: Floats
    second: Floats
    kept: int  # the step that became the model
    in_cost_units: bool  # they are mean regrets in the user's units; otherwise the second is a lower bound
