"""Finds the decision rule of minimax regret, where a named assumption is known only to lie in a range.

An assumption moves all the cells that use it together, and not always linearly, so the double oracle method of
`minimax_regret.py` does not apply. Instead the expected costs are tabulated on a grid over the unit box of ranges, and
a *rule* is represented by its mean cost at each point of that grid.

Where the costs are linear in one range while the others stay fixed, as in `error * loss * amount`, regret is convex
along that range and so is greatest at an end. Its two ends are then all the grid needs, and the worst regret is exact.
A range on which the costs bend, as in `min(cap, amount)`, gets points between its ends too.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.constraints.minimax_regret import Decide, MinimaxSolution

_MAX_POINTS = 1024  # of the grid; enough for both ends of ten ranges
_LEVELS_IF_BENT = (17, 9, 5, 3)  # the finest that fits is used
_STEP_SIZES = 0.5 ** np.arange(2, 9)  # of the pattern search, as fractions of a range
_N_PULLING_POINTS = 3  # the worst points of the grid, towards which the search also steps


@dataclass(frozen=True, eq=False)
class GridCosts:
    """Each row's expected cost of each action on a grid over the box, between whose points it is interpolated.

    The rows are already weighted, so that sums over them are means. The field names are keys in experiment files.
    """

    levels: tuple[int, ...]  # for each range, the number of evenly spaced points along it
    risks: Floats  # (points, actions, rows), in the order of `grid_points`

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.risks.shape[2])

    @cached_property
    def least_costs(self) -> Floats:
        """The cost of the cheapest rule at each point of the grid, of shape (points,)."""
        return self.risks.min(axis=1).sum(axis=1)

    def rule_of(self, decisions: Ints) -> Floats:
        """Return the rule that makes these decisions, of shape (rows,), as its cost at each point of the grid."""
        is_chosen = decisions == np.arange(self.risks.shape[1])[:, None]
        return self.risks.reshape(len(self.risks), -1) @ is_chosen.ravel().astype(float)

    def regrets(self, rule: Floats) -> Floats:
        """Return a rule's regret at each point of the grid, of shape (points,)."""
        return rule - self.least_costs

    def best_actions(self, point: Floats) -> Ints:
        """Return each row's cheapest action at any point of the box, of shape (rows,)."""
        return self._risks_at(point).argmin(axis=0)

    def least_cost(self, point: Floats) -> float:
        """Return the cost of the cheapest rule at any point of the box."""
        return float(self._risks_at(point).min(axis=0).sum())

    def cost_of(self, rule: Floats, points: Floats) -> Floats:
        """Return a rule's cost at each of any points of the box, of shape (points,)."""
        return np.array([self._interpolation_weights(point) @ rule for point in points])

    def _risks_at(self, point: Floats) -> Floats:
        """Return the expected costs at any point of the box, of shape (actions, rows)."""
        progress.checkpoint()
        weights = self._interpolation_weights(point)
        neighbours = np.flatnonzero(weights)
        return np.tensordot(weights[neighbours], self.risks[neighbours], axes=1)

    def _interpolation_weights(self, point: Floats) -> Floats:
        """Return the weight of each point of the grid in multilinear interpolation at `point`, of shape (points,)."""
        weights = np.ones(1)
        for n_levels, fraction in zip(self.levels, point, strict=True):
            distances = np.abs(np.arange(n_levels) - fraction * (n_levels - 1))
            weights = np.outer(weights, np.maximum(1 - distances, 0)).ravel()
        return weights


def grid_points(levels: tuple[int, ...]) -> Floats:
    """Return the points of the grid that has so many levels along each range, of shape (points, ranges)."""
    return np.array(list(product(*(np.linspace(0, 1, n_levels) for n_levels in levels))))


def choose_levels(costs_at: Callable[[Floats], Floats], n_ranges: int) -> tuple[int, ...]:
    """Return how many levels the grid needs along each range: two, unless the costs at a point bend along it."""
    bends = [_bends_along(costs_at, index, n_ranges) for index in range(n_ranges)]
    for n_levels in _LEVELS_IF_BENT:
        levels = tuple(n_levels if is_bent else 2 for is_bent in bends)
        if math.prod(levels) <= _MAX_POINTS:
            return levels
    return (2,) * n_ranges


def _bends_along(costs_at: Callable[[Floats], Floats], index: int, n_ranges: int) -> bool:
    """Return whether the costs leave the straight line between the ends of one range, with the others low or high."""
    inner_fraction = 0.382  # off centre, so that a symmetric bend does not hide
    is_moved = np.arange(n_ranges) == index
    for others in (0.0, 0.5, 1.0) if n_ranges > 1 else (0.5,):
        low, inner, high = (costs_at(np.where(is_moved, fraction, others)) for fraction in (0.0, inner_fraction, 1.0))
        straight = low + inner_fraction * (high - low)
        if np.abs(inner - straight).max() > 1e-9 * np.abs(straight).max():
            return True
    return False


def solve_on_grid(costs: GridCosts, decide: Decide, is_cheapest_rule: bool) -> MinimaxSolution:
    """Find the point whose rule has the least worst regret over the grid.

    `decide` gives a model's actions for a point. Unless that `is_cheapest_rule` there, the model may be slow and is
    only roughly that rule, so it is tried at the cheapest rules' solution and at a few other points.
    """
    n_ranges = len(costs.levels)
    midpoint = np.full(n_ranges, 0.5)
    found = _pattern_search(costs, midpoint)
    points = [midpoint, found]
    if not is_cheapest_rule:
        points += [found / 2, (found + 1) / 2]
    rules = [costs.rule_of(decide(point)) for point in points]
    worst = np.array([costs.regrets(rule).max() for rule in rules])
    worst[worst <= 1e-12 * np.abs(costs.least_costs).max()] = 0.0  # rounding error
    best = int(worst.argmin())
    if_known = [_worst_regret_given(costs, rules[best], index, value) for index, value in enumerate(points[best])]
    return MinimaxSolution(
        point=points[best],
        rule=rules[best],
        midpoint_rule=rules[0],
        regret=float(worst[best]),
        midpoint_regret=float(worst[0]),
        if_known=np.clip(if_known, 0, worst[best]),
    )


def _pattern_search(costs: GridCosts, start: Floats) -> Floats:
    """Return a point whose cheapest rule has a low worst regret, by ever smaller steps from `start`.

    The worst regret has ridges, where two points of the grid are equally bad, and steps along single ranges stall on
    them. So the search also steps towards the worst points, and towards the means of those.
    """
    grid = grid_points(costs.levels)
    axes = np.eye(len(start))
    point = start
    regrets = costs.regrets(costs.rule_of(costs.best_actions(point)))
    for step_size in _STEP_SIZES:
        has_moved = True
        while has_moved:
            worst_points = grid[np.argsort(-regrets)[:_N_PULLING_POINTS]]
            targets = worst_points.cumsum(axis=0) / np.arange(1, len(worst_points) + 1)[:, None]
            directions = np.concatenate([targets - point, axes, -axes]) if len(start) > 1 else np.array([[1], [-1]])
            has_moved = False
            for direction in directions:
                trial = np.clip(point + step_size * direction, 0, 1)
                trial_regrets = costs.regrets(costs.rule_of(costs.best_actions(trial)))
                if trial_regrets.max() < regrets.max():
                    point = trial
                    regrets = trial_regrets
                    has_moved = True
                    break
    return point


def _worst_regret_given(costs: GridCosts, rule: Floats, index: int, value: float) -> float:
    """Return a rule's worst regret when the range at `index` is known to have this value."""
    points = grid_points(costs.levels)
    points = points[points[:, index] == 0]
    points[:, index] = value
    least_costs = np.array([costs.least_cost(point) for point in points])
    return float((costs.cost_of(rule, points) - least_costs).max())
