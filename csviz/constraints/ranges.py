"""From ranges of costs to the one value of each at which to act."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.threads import one_blas_thread
from csviz.constraints.finding import Regret
from csviz.constraints.held_out_decisions import HeldOutDecisions
from csviz.constraints.minimax_regret import Decide, ExpectedCosts, solve_minimax_regret, worst_corners
from csviz.costs.sheet import Place
from csviz.models.abilities import HoldsOutRows, KnowsFoldModels
from csviz.models.blend.model import fitted_blend
from csviz.models.fitted import ModelSpec
from csviz.models.rows import Rows

_MOST_ROWS = 50_000
_MOST_CELLS = 2_000_000  # rows times ranges
_BOUNDED_CORNERS = 8  # the worst ones, at which the regret's upper bound is computed
_STANDARD_ERRORS = 1.645  # one-sided, at 95%
# Leaving one of k folds out moves a fit by 1 / sqrt(k - 1) of its sampling error. There are at most 5 folds.
_JACKKNIFE_SCALE = 2.0 * _STANDARD_ERRORS
_LEAST_PROBABILITY = 1e-9


@dataclass(frozen=True, eq=False)
class Beliefs:
    """Class probabilities on held-out training rows, each of shape (rows, classes) in sorted order.

    Regret is expected under these, because counted labels are too noisy.
    """

    held: Ints  # the rows' positions
    probabilities: Floats  # by which the rule is chosen
    weights: Floats
    are_own: bool  # otherwise they are the blend's, because the model has none, or is trained on the costs
    plausible: Floats  # another truth that the training rows leave open, under which the regret is bounded
    own_scores: Floats | None = None  # what the model decides by, if that is not `probabilities` and takes no refit

    @classmethod
    def of(cls, spec: ModelSpec, rows: Rows, seed: int) -> "Beliefs":
        """Return the beliefs for an unfitted model, whose costs make no difference."""
        own = np.full((len(rows.y), len(rows.classes)), np.nan)
        is_calibrated = False
        judge = None
        if not spec.trains_on_costs:
            with progress.watching_with(on_offer=None):
                fitted = spec.fit(rows)
                held_out = HeldOutDecisions(fitted, rows, None, seed)
            response = held_out.respond(np.zeros_like(held_out.costs))
            own[held_out.held] = response.belief
            is_calibrated = fitted.is_calibrated
            # A person's own model or scores read the rows in their own way, so they must judge themselves.
            judge = fitted if isinstance(fitted, HoldsOutRows) else None
        reference, plausible = _reference_probabilities(judge, rows, seed)
        is_known = np.isfinite(reference).all(axis=1)
        if not spec.trains_on_costs:
            is_known &= np.isfinite(own).all(axis=1)
        held = np.flatnonzero(is_known)
        if not len(held):
            raise InputError("There are too few training rows, groups or times to hold any out and weigh the ranges.")
        if is_calibrated or judge is not None:
            return cls(held, own[held], rows.weights[held], True, plausible[held])
        own_scores = None if spec.trains_on_costs else own[held]
        return cls(held, reference[held], rows.weights[held], False, plausible[held], own_scores)

    def decisions_of(self, fitted: Any, rows: Rows, costs: Floats) -> Ints:
        """A model's decisions on the rows `held`, at their `costs`: held out too, where that takes no further fit."""
        own = fitted.held_out_evaluations(rows) if isinstance(fitted, HoldsOutRows) else None
        is_known = own is not None and np.isfinite(own := own[self.held]).all()
        evaluated = own if is_known else fitted.rule_.evaluate(rows.X[self.held], len(rows.classes))
        return fitted.rule_.decide(evaluated, costs, fitted.cost_scale_).decisions

    def enough_for(self, n_ranges: int) -> "Beliefs":
        """A sample, where there are more rows than the search needs."""
        some = spread_sample(len(self.held), min(_MOST_ROWS, _MOST_CELLS // n_ranges))
        own_scores = None if self.own_scores is None else self.own_scores[some]
        return Beliefs(
            self.held[some],
            self.probabilities[some],
            self.weights[some],
            self.are_own,
            self.plausible[some],
            own_scores,
        )


@one_blas_thread()
def _reference_probabilities(judge: Any, rows: Rows, seed: int) -> tuple[Floats, Floats]:
    """Return the held-out probabilities of a fitted `judge`, or else of the blend, and a plausible truth near them.

    The second is the first, moved by a large draw of the fit's sampling error: the difference between the fit on all
    the rows and a fold's fit, scaled up as in the jackknife. Both have shape (rows, classes), with NaN where unknown.
    """
    in_sample: tuple[Floats, Floats] | None
    if judge is None:
        blend = fitted_blend(rows, seed)
        held_out = blend.held_out
        in_sample = blend.in_sample_evaluations(rows.X)
    else:
        held_out = judge.held_out_evaluations(rows)
        in_sample = judge.in_sample_evaluations(rows) if isinstance(judge, KnowsFoldModels) else None
    if in_sample is None:
        return held_out, held_out
    whole, by_folds = (np.maximum(part, _LEAST_PROBABILITY) for part in in_sample)
    moved = held_out * (whole / by_folds) ** _JACKKNIFE_SCALE
    return held_out, moved / moved.sum(axis=1, keepdims=True)


@one_blas_thread()
def weigh_ranges(
    beliefs: Beliefs, class_order: Ints, low: Floats, high: Floats, places: Sequence[Place], decide: Decide | None
) -> Regret:
    """Find the rule of least worst regret, and bound its regret.

    `low` and `high` are the costs with every range at that end: `[action, actual]`, or one table for each held row.
    `class_order` gives the place of each of their classes among the sorted ones. `decide` is as for `solve_minimax_regret`.
    """
    progress.report("Weighing the ranges")
    box = _CostBox(low, high, places, beliefs.weights / beliefs.weights.sum())
    stakes = box.stakes(beliefs.probabilities[:, class_order])
    if beliefs.own_scores is not None:
        decide = box.stakes(beliefs.own_scores[:, class_order]).best_actions
    least = solve_minimax_regret(stakes, decide)
    decisions = (decide or stakes.best_actions)(least.point)
    bound = box.regret_bound(decisions, beliefs.plausible[:, class_order])
    return Regret(least, stakes, beliefs.are_own, margin=max(0.0, bound - least.regret))


@dataclass(frozen=True, eq=False)
class _CostBox:
    """The costs of some rows, anywhere between the ends of the ranges."""

    low: Floats  # (actions, classes), or (rows, actions, classes)
    high: Floats
    places: Sequence[Place]  # of the ranges
    weights: Floats  # (rows,), summing to 1

    def stakes(self, probabilities: Floats) -> ExpectedCosts:
        """Return the rows' expected costs under `probabilities`, of shape (rows, classes)."""
        masses = probabilities * self.weights[:, None]
        fixed = np.einsum("...aj,...j->...a", self.low, masses).T
        widths = self.high - self.low
        slopes = np.array([widths[..., action, actual] * masses[:, actual] for action, actual in self.places])
        return ExpectedCosts(np.ascontiguousarray(fixed), slopes, np.array([action for action, _ in self.places]))

    def regret_bound(self, decisions: Ints, probabilities: Floats) -> float:
        """Return an upper confidence bound on the worst regret of `decisions`, of shape (rows,).

        At each of the worst corners it is the regret expected under `probabilities`, plus the sampling error that
        this many labels leave in the difference between these decisions and the best ones there.
        """
        stakes = self.stakes(probabilities)
        rows = np.arange(len(decisions))
        bounds = []
        for corner in worst_corners(stakes, stakes.rule_of(decisions), _BOUNDED_CORNERS):
            is_high = np.zeros(self.low.shape[-2:], dtype=bool)
            is_high[*np.transpose(self.places)] = corner > 0.5
            costs = np.broadcast_to(np.where(is_high, self.high, self.low), (len(rows), *is_high.shape))
            excess = costs[rows, decisions] - costs[rows, stakes.best_actions(corner)]  # (rows, classes)
            regret = self.weights @ (probabilities * excess).sum(axis=1)
            variance = self.weights**2 @ (probabilities * (excess - regret) ** 2).sum(axis=1)
            bounds.append(regret + _STANDARD_ERRORS * np.sqrt(variance))
        return float(max(bounds))


def fitted_quietly(spec: ModelSpec, rows: Rows, row_costs: Floats | None = None) -> Any:
    """For a fit at costs that are only being tried, where even all decisions costing the same is no news."""
    with progress.quietly(), warnings.catch_warnings(action="ignore"):
        return spec.fit(rows, row_costs)


def interpolate(ends: Floats, share: Any) -> Any:
    """`share` of the way from the low `ends` to the high ones, and exact at both."""
    low, high = ends
    return np.clip((1 - share) * low + share * high, low, high)
