"""What any model says at a set of points, and the record of its training. Free of scikit-learn, so it loads fast."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common.arrays import Floats, Ints


@dataclass(frozen=True)
class Response:
    """Arrays with one row a point. Those that a model has no notion of are None."""

    decisions: Ints  # positions among the actions
    # (points, actions), summing to 1, continuous where the model is, and largest at the decision.
    # For the adversarial model it is the predictor's strategy; for the others it is only for shading and contours.
    preference: Floats
    belief: Floats | None = None  # (points, classes): the adversary's strategy, or the posteriors
    risk: Floats | None = None  # (points, actions): each action's cost under `belief`, in the user's units
    potentials: Floats | None = None  # (points, classes), in the user's units: the game's payoff is regret + this
    probabilities: Floats | None = None  # (points, classes), where the model has calibrated ones
    expected: Floats | None = None  # (points, actions): each action's cost under `probabilities`

    @property
    def expected_costs(self) -> Floats | None:
        """Each action's cost under the calibrated probabilities, or failing those under the model's belief."""
        return self.risk if self.expected is None else self.expected

    @property
    def saving(self) -> Floats | None:
        """The expected gain of each decision over the next best action."""
        if (costs := self.expected_costs) is None:
            return None
        chosen = np.arange(costs.shape[1]) == self.decisions[:, None]
        return np.where(chosen & (costs.shape[1] > 1), np.inf, costs).min(axis=1) - costs[chosen]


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
