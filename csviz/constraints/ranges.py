"""From ranges of costs to the one value of each that a model should act on, with a confidence bound on its regret.

Ranges come as cells of a `CostSheet` from the window and the commands (`minimax_regret_for_sheet`), or as two matrices
from Python (`CostRange`). Either way, regret is expected under `HeldOutProbabilities`, and `minimax_regret.py` finds
the values. Once a named assumption is a range, `grid_regret.py` does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints, spread_sample
from csviz.common.errors import InputError
from csviz.common.threads import one_blas_thread
from csviz.constraints.finding import Regret
from csviz.constraints.grid_regret import GridCosts, choose_levels, grid_points, solve_on_grid
from csviz.constraints.held_out_decisions import HeldOutDecisions, silenced
from csviz.constraints.minimax_regret import Decide, ExpectedCosts, solve_minimax_regret, worst_corners
from csviz.costs.alignment import positions
from csviz.costs.matrix import CostMatrix
from csviz.costs.sheet import CostSheet, Place, check_range_count
from csviz.models.abilities import HoldsOutRows, KnowsFoldModels
from csviz.models.blend.model import fitted_blend
from csviz.models.fitted import ModelSpec
from csviz.models.rows import Rows
from csviz.runtime.reading.labels import match_labels

_MAX_ROWS = 50_000
_MAX_CELLS = 2_000_000  # rows times ranges
_MAX_GRID_CELLS = 4_000_000  # rows times actions times points of the grid
_N_BOUNDED_CORNERS = 8  # the worst ones, at which the regret's upper bound is computed
_Z_SCORE = 1.645  # one-sided, at 95%
# Leaving one of k folds out moves a fit by 1 / sqrt(k - 1) of its sampling error. There are at most 5 folds.
_JACKKNIFE_SCALE = 2.0 * _Z_SCORE
_MIN_PROBABILITY = 1e-9
_SETTLED_DIGITS = 12


def interpolate(ends: Floats, fraction: Any) -> Any:
    """Return the values that lie `fraction` of the way from `ends[0]` to `ends[1]`.

    They are exact at both ends. Between them they have at most 12 significant digits, so that a rule which acts on one
    can print it exactly, and without the noise of floating-point arithmetic.
    """
    low, high = ends
    exact = np.clip((1 - fraction) * low + fraction * high, low, high)
    rounded = np.reshape([float(f"{value:.{_SETTLED_DIGITS}g}") for value in np.ravel(exact)], np.shape(exact))
    is_at_an_end = (exact == low) | (exact == high)
    return np.clip(np.where(is_at_an_end, exact, rounded), low, high)


@dataclass(frozen=True, eq=False)
class HeldOutProbabilities:
    """Class probabilities on held-out training rows, each of shape (rows, classes) with the classes sorted.

    Regret is expected under these, because counted labels are too noisy.
    """

    indices: Ints  # of the rows among the training rows
    weights: Floats
    probabilities: Floats  # under which the rule is chosen
    perturbed: Floats  # others that the training rows cannot rule out, under which the regret is bounded
    are_own: bool  # otherwise they are the blend's, because the model is uncalibrated or trains on the costs
    model_scores: Floats | None = None  # what the model decides by, if that is not `probabilities` and takes no refit

    @classmethod
    def estimate(cls, spec: ModelSpec, rows: Rows, seed: int) -> Self:
        """Cross-validate the probabilities for an unfitted model. Its costs make no difference."""
        scores = None
        is_calibrated = False
        external_model = None
        if not spec.trains_on_costs:
            with progress.watching_with(on_offer=None):
                model = spec.fit(rows)
                held_out = HeldOutDecisions(model, rows, None, seed)
            scores = np.full((len(rows.y), len(rows.classes)), np.nan)
            scores[held_out.indices] = held_out.respond(np.zeros_like(held_out.costs)).belief
            is_calibrated = model.is_calibrated
            # An external model or a column of scores reads the rows in its own way, so the blend cannot stand in.
            if isinstance(model, HoldsOutRows):
                external_model = model

        reference, perturbed = _reference_probabilities(external_model, rows, seed)
        is_known = np.isfinite(reference).all(axis=1)
        if scores is not None:
            is_known &= np.isfinite(scores).all(axis=1)
        indices = np.flatnonzero(is_known)
        if not len(indices):
            raise InputError("There are too few training rows, groups or times to hold any out and weigh the ranges.")

        weights = rows.weights[indices]
        if scores is not None and (is_calibrated or external_model is not None):
            return cls(indices, weights, scores[indices], perturbed[indices], are_own=True)
        model_scores = None if scores is None else scores[indices]
        return cls(indices, weights, reference[indices], perturbed[indices], are_own=False, model_scores=model_scores)

    def subsample(self, n_ranges: int) -> Self:
        """Return an evenly spread sample of the rows, where there are more than a search over `n_ranges` needs."""
        return self.take(spread_sample(len(self.indices), min(_MAX_ROWS, _MAX_CELLS // n_ranges)))

    def take(self, sample: Ints) -> Self:
        """Return the probabilities of the rows at these positions."""
        return replace(
            self,
            indices=self.indices[sample],
            weights=self.weights[sample],
            probabilities=self.probabilities[sample],
            perturbed=self.perturbed[sample],
            model_scores=None if self.model_scores is None else self.model_scores[sample],
        )

    def decisions_of(self, model: Any, rows: Rows, costs: Floats) -> Ints:
        """Return a fitted model's decisions on these rows at `costs`: held out too, where that takes no further fit."""
        scores = model.held_out_evaluations(rows) if isinstance(model, HoldsOutRows) else None
        if scores is not None:
            scores = scores[self.indices]
        if scores is None or not np.isfinite(scores).all():
            scores = model.rule_.evaluate(rows.X[self.indices], len(rows.classes))
        return model.rule_.decide(scores, costs, model.cost_scale_).decisions


@one_blas_thread()
def _reference_probabilities(model: Any, rows: Rows, seed: int) -> tuple[Floats, Floats]:
    """Return the held-out probabilities of a fitted `model`, or for None of the blend, and a perturbed copy of them.

    The perturbation is a large draw of the fit's sampling error: the difference between the fit on all the rows and a
    fold's fit, scaled up as in the jackknife. Both arrays have shape (rows, classes), with NaN where unknown.
    """
    in_sample: tuple[Floats, Floats] | None
    if model is None:
        blend = fitted_blend(rows, seed)
        held_out = blend.held_out
        in_sample = blend.in_sample_evaluations(rows.X)
    else:
        held_out = model.held_out_evaluations(rows)
        in_sample = model.in_sample_evaluations(rows) if isinstance(model, KnowsFoldModels) else None
    if in_sample is None:
        return held_out, held_out
    final, by_folds = (np.maximum(probabilities, _MIN_PROBABILITY) for probabilities in in_sample)
    perturbed = held_out * (final / by_folds) ** _JACKKNIFE_SCALE
    return held_out, perturbed / perturbed.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class _CostBox:
    """The costs of the held-out rows, anywhere between the ends of the ranges."""

    low: Floats  # with every range at its low end: (actions, classes), or (rows, actions, classes)
    high: Floats
    places: Sequence[Place]  # the cell of each range
    class_order: Ints  # the index of each of these classes among the sorted ones

    @one_blas_thread()
    def minimax_regret(self, held_out: HeldOutProbabilities, decide: Decide | None) -> Regret:
        """Find the rule of minimax regret, and bound its regret. `decide` is as for `solve_minimax_regret`."""
        progress.report("Weighing the ranges")
        weights = held_out.weights / held_out.weights.sum()
        costs = self._expected_costs(held_out.probabilities[:, self.class_order], weights)
        if held_out.model_scores is not None:
            decide = self._expected_costs(held_out.model_scores[:, self.class_order], weights).best_actions
        solution = solve_minimax_regret(costs, decide)
        decisions = (decide or costs.best_actions)(solution.point)
        bound = self._regret_bound(decisions, held_out.perturbed[:, self.class_order], weights)
        return Regret(solution, costs, by_own_beliefs=held_out.are_own, margin=max(0.0, bound - solution.regret))

    def _expected_costs(self, probabilities: Floats, weights: Floats) -> ExpectedCosts:
        """Return the rows' expected costs under `probabilities`, of shape (rows, classes). The `weights` sum to 1."""
        masses = probabilities * weights[:, None]
        fixed = np.einsum("...aj,...j->...a", self.low, masses).T
        widths = self.high - self.low
        slopes = np.array([widths[..., action, actual] * masses[:, actual] for action, actual in self.places])
        actions = np.array([action for action, _ in self.places])
        return ExpectedCosts(np.ascontiguousarray(fixed), slopes, actions)

    def _regret_bound(self, decisions: Ints, probabilities: Floats, weights: Floats) -> float:
        """Return an upper confidence bound on the worst regret of `decisions`, of shape (rows,).

        At each of the worst corners it is the regret expected under `probabilities`, plus the sampling error that
        this many labels leave in the difference between these decisions and the best ones there.
        """
        expected = self._expected_costs(probabilities, weights)
        actions, actuals = np.transpose(self.places)
        bounds = []
        for corner in worst_corners(expected, expected.rule_of(decisions), _N_BOUNDED_CORNERS):
            is_high = np.zeros(self.low.shape[-2:], dtype=bool)
            is_high[actions, actuals] = corner > 0.5
            costs = np.where(is_high, self.high, self.low)
            bounds.append(_regret_bound_at(costs, decisions, expected.best_actions(corner), probabilities, weights))
        return max(bounds)


def _regret_bound_at(costs: Floats, decisions: Ints, best: Ints, probabilities: Floats, weights: Floats) -> float:
    """Return an upper confidence bound on how much more `decisions` cost than the `best` ones, both of shape (rows,).

    `costs` is (actions, classes) or (rows, actions, classes), and `probabilities` is (rows, classes).
    """
    rows = np.arange(len(decisions))
    row_costs = np.broadcast_to(costs, (len(rows), *costs.shape[-2:]))
    excess = row_costs[rows, decisions] - row_costs[rows, best]  # (rows, classes)
    regret = weights @ (probabilities * excess).sum(axis=1)
    variance = weights**2 @ (probabilities * (excess - regret) ** 2).sum(axis=1)
    return float(regret + _Z_SCORE * np.sqrt(variance))


@dataclass(frozen=True, eq=False)
class _CostSurface:
    """The costs of the held-out rows as any function of the ranges, as they are once an assumption is a range."""

    costs_at: Callable[[Floats], Floats]  # from a point to (actions, classes) or (rows, actions, classes)
    n_ranges: int
    class_order: Ints  # the index of each of these classes among the sorted ones

    @one_blas_thread()
    def minimax_regret(self, held_out: HeldOutProbabilities, decide: Decide | None) -> Regret:
        """Find the rule of minimax regret, and bound its regret. `decide` is as for `solve_on_grid`."""
        progress.report("Weighing the ranges")
        levels = choose_levels(self.costs_at, self.n_ranges)
        points = grid_points(levels)
        n_actions = self.costs_at(points[0]).shape[-2]
        sample = spread_sample(len(held_out.indices), _MAX_GRID_CELLS // (len(points) * n_actions))
        sampled = held_out.take(sample)
        weights = sampled.weights / sampled.weights.sum()

        def sampled_costs(point: Floats) -> Floats:
            """Return the sampled rows' costs at a point."""
            progress.checkpoint()
            costs = self.costs_at(point)
            return costs if costs.ndim == 2 or len(sample) == len(costs) else costs[sample]

        def risks(costs: Floats, probabilities: Floats) -> Floats:
            """Return the sampled rows' weighted expected costs, of shape (actions, rows)."""
            return np.einsum("...aj,...j->...a", costs, probabilities[:, self.class_order]).T * weights

        def decisions_at(point: Floats) -> Ints:
            """Return the sampled rows' actions from the model that acts on the costs at a point."""
            if decide is not None:
                return decide(point)[sample]
            scores = sampled.probabilities if sampled.model_scores is None else sampled.model_scores
            return risks(sampled_costs(point), scores).argmin(axis=0)

        grid = GridCosts(levels, np.array([risks(sampled_costs(point), sampled.probabilities) for point in points]))
        is_cheapest_rule = decide is None and sampled.model_scores is None
        solution = solve_on_grid(grid, decisions_at, is_cheapest_rule)

        decisions = decisions_at(solution.point)
        perturbed = sampled.perturbed[:, self.class_order]
        bound = 0.0
        for point in points[np.argsort(-grid.regrets(solution.rule))[:_N_BOUNDED_CORNERS]]:
            costs = sampled_costs(point)
            best = risks(costs, sampled.perturbed).argmin(axis=0)
            bound = max(bound, _regret_bound_at(costs, decisions, best, perturbed, weights))
        return Regret(solution, grid, by_own_beliefs=held_out.are_own, margin=max(0.0, bound - solution.regret))


def minimax_regret_for_sheet(
    costs: CostSheet,
    rows: Rows,
    held_out: HeldOutProbabilities,
    evaluate_costs: Callable[[CostSheet], Floats],
    fit: Callable[[CostSheet], Any] | None,
) -> Regret:
    """Find the rule of minimax regret over a cost sheet's ranges, and bound its regret.

    Both functions take a sheet without ranges. `evaluate_costs` gives its values for the held-out rows, of shape
    (actions, classes) or (rows, actions, classes). `fit` trains the model on `rows` at its costs; without `fit`, no
    model is trained at the values that are tried.
    """
    # Fitted models keep the classes sorted. These give the sheet's index of each of a model's classes and actions.
    actions, classes = map(np.array, costs.estimator_order)

    def decide(point: Floats) -> Ints:
        """Return the held-out rows' actions from the model that is trained at this point."""
        assert fit is not None
        sheet = costs.settled(interpolate(costs.ends, point))
        values = evaluate_costs(sheet)[..., actions, :][..., classes]
        return actions[held_out.decisions_of(fit(sheet), rows, values)]

    def costs_at(point: Floats) -> Floats:
        """Return the held-out rows' costs at this point."""
        return evaluate_costs(costs.settled(interpolate(costs.ends, point)))

    box: _CostBox | _CostSurface
    if costs.ranged_names:
        box = _CostSurface(costs_at, len(costs.ranges), class_order=np.argsort(classes))
    else:
        low, high = (evaluate_costs(costs.settled(ends)) for ends in costs.ends)
        box = _CostBox(low, high, costs.ranged_places, class_order=np.argsort(classes))
    return box.minimax_regret(held_out, None if fit is None else decide)


class CostRange:
    """Ranges of costs as Python callers give them: a `CostMatrix` of low ends and one of high ends.

    Its matrices have the classes and actions in the order of the low ends.
    """

    def __init__(self, ends: Any) -> None:
        is_pair = isinstance(ends, tuple | list) and len(ends) == 2
        if not (is_pair and all(isinstance(end, CostMatrix) for end in ends)):
            raise InputError("cost_range must be (low, high), two CostMatrix values.")
        low, high = ends
        self._classes = low.classes
        self._actions = low.actions
        self._low: Floats = low.values
        self._high = _align_ends(low, high)
        check_range_count(int((self._low < self._high).sum()))
        self._check_order()

    @property
    def has_width(self) -> bool:
        """Whether the two ends differ anywhere."""
        return bool((self._low < self._high).any())

    @property
    def midpoints(self) -> CostMatrix:
        """The costs halfway between the two ends."""
        return self._as_matrix((self._low + self._high) / 2)

    def settled(self, spec: ModelSpec, rows: Rows, seed: int) -> tuple[CostMatrix, Regret | None]:
        """Return the costs of minimax regret for an unfitted model, and their regret unless the ends are the same."""
        if not self.has_width:
            return self.midpoints, None
        is_range = self._low < self._high
        places = [(action, actual) for action, actual in np.argwhere(is_range).tolist()]
        held_out = HeldOutProbabilities.estimate(spec, rows, seed).subsample(len(places))

        def costs_at(point: Floats) -> CostMatrix:
            """Return the costs at a point of the box of ranges."""
            values = self._low.copy()
            values[is_range] = interpolate(np.array([self._low[is_range], self._high[is_range]]), point)
            return self._as_matrix(values)

        def decide(point: Floats) -> Ints:
            """Return the held-out rows' actions from the model that is trained at this point."""
            with silenced():
                model = spec.with_cost(costs_at(point)).fit(rows)
            decisions = held_out.decisions_of(model, rows, model.cost_values_)
            return decisions if self._classes is None else positions(model.actions_, self._actions)[decisions]

        if self._classes is None:
            class_order = np.arange(len(rows.classes))
        else:
            class_order = np.argsort(positions(rows.classes, self._classes))
        box = _CostBox(self._low, self._high, places, class_order)
        regret = box.minimax_regret(held_out, decide if spec.trains_on_costs else None)
        return costs_at(regret.least.point), regret

    def _check_order(self) -> None:
        """Raise `InputError` if a low end lies above its high end."""
        reversed_cells = np.argwhere(self._low > self._high).tolist()
        if not reversed_cells:
            return
        action, actual = reversed_cells[0]
        action_name = self._actions[action] if self._actions else action
        class_name = self._classes[actual] if self._classes else actual
        raise InputError(
            f"In cost_range, the cost of predicting {action_name!r} when it is really {class_name!r} "
            f"has a low end, {self._low[action, actual]:g}, above its high end, {self._high[action, actual]:g}."
        )

    def _as_matrix(self, values: Floats) -> CostMatrix:
        """Return `values`, of shape (actions, classes), with the names of the low ends."""
        return CostMatrix(values, rows="predicted", classes=self._classes, actions=self._actions)


def _align_ends(low: CostMatrix, high: CostMatrix) -> Floats:
    """Return the values of `high`, with the classes and actions in the order of `low`."""
    if low.values.shape == high.values.shape:
        if low.classes is None and high.classes is None:
            return high.values
        action_order = match_labels(low.actions or [None], high.actions or ())
        class_order = match_labels(low.classes or [None], high.classes or ())
        if None not in (*action_order, *class_order):
            return high.values[np.ix_(np.array(action_order), np.array(class_order))]
    raise InputError("The two matrices of cost_range must have the same classes and actions.")
