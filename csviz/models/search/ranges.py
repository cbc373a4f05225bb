"""From ranges of costs to the one value of each at which to act."""

import warnings
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.errors import InputError
from csviz.costs.sheet import Place
from csviz.models.abilities import HoldsOutRows
from csviz.models.rows import Rows
from csviz.models.search.finding import Regret
from csviz.models.search.held_out import HeldOut
from csviz.solvers.regret import Decide, Stakes, least_regret
from csviz.solvers.threads import one_blas_thread

_MOST_ROWS = 50_000
_MOST_CELLS = 2_000_000  # rows times ranges


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Class probabilities on held-out training rows. Regret is expected under these: counted labels are too noisy."""

    held: Ints  # the rows' positions
    probabilities: Floats  # (rows, classes), in sorted order
    weights: Floats
    are_own: bool  # otherwise they are the blend's, because the model has none, or is trained on the costs

    @classmethod
    def of(cls, estimator: Any, rows: Rows, seed: int) -> "Beliefs":
        """`estimator` need not be fitted, and its costs make no difference."""
        if not estimator.trains_on_costs:
            with progress.watching_with(on_offer=None):
                held_out = HeldOut(copy(estimator).fit_rows(rows), rows, None, seed)
            if (own := held_out.respond(np.zeros_like(held_out.costs)).probabilities) is not None:
                return cls(held_out.held, own, held_out.weights, True)
        from csviz.models.blend.fitting import fitted_blend  # it brings scikit-learn

        with one_blas_thread():
            lent = fitted_blend(rows, seed).held_out
        if not len(held := np.flatnonzero(np.isfinite(lent).all(axis=1))):
            raise InputError("There are too few training rows, groups or times to hold any out and weigh the ranges.")
        return cls(held, lent[held], rows.weights[held], False)

    def decisions_of(self, fitted: Any, rows: Rows, costs: Floats) -> Ints:
        """A model's decisions on the rows `held`, at their `costs`: held out too, where that takes no further fit."""
        own = fitted.held_out_evaluations(rows) if isinstance(fitted, HoldsOutRows) else None
        is_known = own is not None and np.isfinite(own := own[self.held]).all()
        evaluated = own if is_known else fitted.rule_.evaluate(rows.X[self.held], len(rows.classes))
        return fitted.rule_.decide(evaluated, costs, fitted.cost_scale_).decisions

    def enough_for(self, n_ranges: int) -> "Beliefs":
        """A sample, where there are more rows than the search needs."""
        some = spread_sample(len(self.held), min(_MOST_ROWS, _MOST_CELLS // n_ranges))
        return Beliefs(self.held[some], self.probabilities[some], self.weights[some], self.are_own)


@one_blas_thread()
def weigh_ranges(
    beliefs: Beliefs, class_order: Ints, low: Floats, high: Floats, places: Sequence[Place], decide: Decide | None
) -> Regret:
    """`low` and `high` are the costs with every range at that end: `[action, actual]`, or one table for each held row.

    `class_order` gives the place of each of their classes among the sorted ones. `decide` is as for `least_regret`.
    """
    progress.report("Weighing the ranges")
    masses = beliefs.probabilities[:, class_order] * (beliefs.weights / beliefs.weights.sum())[:, None]
    fixed = np.einsum("...aj,...j->...a", low, masses).T
    slopes = np.array([(high[..., *place] - low[..., *place]) * masses[:, place[1]] for place in places])
    stakes = Stakes(np.ascontiguousarray(fixed), slopes, np.array([action for action, _ in places]))
    return Regret(least_regret(stakes, decide), stakes, beliefs.are_own)


def fitted_quietly(estimator: Any, rows: Rows, row_costs: Floats | None = None) -> Any:
    """For a fit at costs that are only being tried, where even all decisions costing the same is no news."""
    with progress.quietly(), warnings.catch_warnings(action="ignore"):
        return estimator.fit_rows(rows, row_costs)


def between(ends: Floats, share: Any) -> Any:
    """`share` of the way from the low `ends` to the high ones, and exact at both."""
    low, high = ends
    return np.clip((1 - share) * low + share * high, low, high)
