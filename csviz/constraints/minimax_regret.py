"""Finds the decision rule of minimax regret, where some costs are known only to lie in ranges.

A *point* of the unit box, of shape (ranges,), says how far along its range each cost lies. A rule's mean cost is linear
in the point, so a *rule* is represented by its coefficients, of shape (1 + ranges,): the intercept and then the slopes.
Its regret is its cost minus that of the best rule for the point. The best cost is concave in the point, so regret is
convex, and is greatest at a corner of the box.

The minimax problem is a zero-sum game between rules and corners, and is solved by the double oracle method. The game
restricted to the rules and corners found so far is solved exactly. The best response to its mix of corners is the next
rule, and the best response to its mix of rules is the next corner.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.zero_sum.games import equilibrium_strategies

Decide = Callable[[Floats], Ints]  # from a point to each row's action

MAX_ENUMERATED_RANGES = 10  # with more, the worst corner is sought by local search
_MAX_ROUNDS = 60
_TOLERANCE = 0.001  # the duality gap at which to stop, relative to the regret
_N_STARTS = 3  # of the local search
_N_THOROUGH_STARTS = 12
_MAX_FLIPS = 30


@dataclass(frozen=True, eq=False)
class ExpectedCosts:
    """Each row's expected cost of each action, as a linear function of the point.

    The rows are already weighted, so that sums over them are means. The field names are keys in experiment files.
    """

    fixed: Floats  # (actions, rows): with every range at its low end
    slopes: Floats  # (ranges, rows): what each range's high end adds
    actions: Ints  # (ranges,): the action that each range is a cost of

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return int(self.fixed.shape[1])

    def cost_of(self, rule: Floats, points: Floats) -> Floats:
        """Return a rule's cost at each of the points, of shape (points,)."""
        return cost_at(rule, points)

    def best_actions(self, point: Floats) -> Ints:
        """Return each row's cheapest action at a point, of shape (rows,)."""
        progress.checkpoint()
        point_by_action = np.zeros((len(self.fixed), len(point)))
        point_by_action[self.actions, np.arange(len(point))] = point
        return (self.fixed + point_by_action @ self.slopes).argmin(axis=0)

    def rule_of(self, decisions: Ints) -> Floats:
        """Return the coefficients of the rule that makes these decisions, of shape (rows,)."""
        intercept = self.fixed[decisions, np.arange(len(decisions))].sum()
        slopes = np.einsum("mn,mn->m", self.slopes, decisions == self.actions[:, None])
        return np.append(intercept, slopes)

    def best_rule(self, point: Floats) -> Floats:
        """Return the coefficients of the cheapest rule at a point."""
        return self.rule_of(self.best_actions(point))

    def least_cost(self, point: Floats) -> float:
        """Return the cost of the cheapest rule at a point."""
        return float(cost_at(self.best_rule(point), point))


@dataclass(frozen=True, eq=False)
class MinimaxSolution:
    """The rule of minimax regret, beside the rule for the midpoints. The field names are keys in experiment files."""

    point: Floats  # the costs for which the rule is made
    rule: Floats
    midpoint_rule: Floats
    regret: float  # the worst that was found; exact for up to `MAX_ENUMERATED_RANGES` ranges
    midpoint_regret: float  # the same, of `midpoint_rule`
    if_known: Floats  # (ranges,): the rule's worst regret if that one cost were known to be as at `point`


def cost_at(rules: Floats, points: Floats) -> Floats:
    """Return the cost of each rule at each point, of shape (points, rules). A single rule or point has no axis."""
    return rules[..., 0] + points @ rules[..., 1:].T


def solve_minimax_regret(costs: ExpectedCosts, decide: Decide | None = None) -> MinimaxSolution:
    """Find the point whose rule has the least worst regret.

    By default a point's rule is the cheapest one there. `decide` gives the actions of a model for a point instead. Such
    a model is slow and only roughly the cheapest rule, so it is tried only at the default's solution and around it.
    """
    corners = _CornerOracle(costs)
    points, rules = _double_oracle(corners, costs)
    best = corners.most_robust(rules)
    if decide is not None:
        points = [*points[:3], points[best], points[best] / 2, (points[best] + 1) / 2]
        rules = [costs.rule_of(decide(point)) for point in points]
        first, second = np.argsort(corners.worst_regrets(rules), kind="stable")[:2]
        points.append((points[first] + points[second]) / 2)
        rules.append(costs.rule_of(decide(points[-1])))
        best = corners.most_robust(rules)

    midpoint_rule = rules[0]
    corners.add_worst_corner(midpoint_rule, thorough=True)
    if_known = [corners.worst_regret_given(rules[best], index, value) for index, value in enumerate(points[best])]
    worst = corners.worst_regrets([rules[best], midpoint_rule])
    regret, midpoint_regret = np.where(worst > corners.rounding_error, worst, 0.0).tolist()
    return MinimaxSolution(
        point=points[best],
        rule=rules[best],
        midpoint_rule=midpoint_rule,
        regret=regret,
        midpoint_regret=midpoint_regret,
        if_known=np.clip(if_known, 0, regret),
    )


def worst_corners(costs: ExpectedCosts, rule: Floats, n_corners: int) -> Floats:
    """Return the `n_corners` corners found at which a rule's regret is highest, of shape (corners, ranges)."""
    corners = _CornerOracle(costs)
    corners.add_worst_corner(rule, thorough=True)
    return corners.worst_first(rule, n_corners)


def _double_oracle(corners: "_CornerOracle", costs: ExpectedCosts) -> tuple[list[Floats], list[Floats]]:
    """Return the points tried, and their best rules. The first three are the midpoint, all high and all low."""
    n_ranges = len(costs.slopes)
    points = [np.full(n_ranges, fraction) for fraction in (0.5, 1.0, 0.0)]
    rules = [costs.best_rule(point) for point in points]
    for rule in rules:
        corners.add_worst_corner(rule)

    incumbent = points[0]
    lower_bound = 0.0  # on any rule's worst regret
    for _ in range(_MAX_ROUNDS):
        regrets = corners.regrets(np.array(rules))
        if regrets.max(axis=0).min() <= corners.rounding_error:
            break
        rule_mix, corner_mix = _solve_game(regrets[corners.in_game].T)
        mixed_rule = rule_mix @ np.array(rules)
        mixed_point = corner_mix @ corners.points[corners.in_game]
        best_response = costs.best_rule(mixed_point)
        mixed_least_cost = corner_mix @ corners.least_costs[corners.in_game]
        lower_bound = max(lower_bound, float(cost_at(best_response, mixed_point) - mixed_least_cost))

        # The game's solution swings widely from round to round, so a point nearer the best one so far is tried too.
        smoothed_point = (mixed_point + incumbent) / 2
        smoothed_rule = costs.best_rule(smoothed_point)
        points += [mixed_point, smoothed_point]
        rules += [best_response, smoothed_rule]
        corners.add_worst_corner(mixed_rule)
        corners.add_worst_corner(smoothed_rule)
        if lower_bound >= (1 - _TOLERANCE) * corners.regrets(mixed_rule).max():
            break
        incumbent = points[corners.worst_regrets(rules).argmin()]
    return points, rules


def _solve_game(regrets: Floats) -> tuple[Floats, Floats]:
    """Return the equilibrium mixes of rules and of corners, for `regrets` of shape (rules, corners)."""
    rule_mix, corner_mix = equilibrium_strategies(regrets / regrets.max(), np.zeros((regrets.shape[1], 1)))
    return rule_mix[:, 0], corner_mix[:, 0]


class _CornerOracle:
    """Finds the corner at which a rule's regret is worst, and remembers the corners that it has met.

    With few ranges it lists every corner from the start. Otherwise it adds corners by local search.
    """

    def __init__(self, costs: ExpectedCosts) -> None:
        n_ranges = len(costs.slopes)
        self._costs = costs
        self._is_exhaustive = n_ranges <= MAX_ENUMERATED_RANGES
        if self._is_exhaustive:
            self.points = np.array(list(product((0, 1), repeat=n_ranges)), float)
        else:  # start with the corner that is hardest on each action, and the one that is easiest
            hardest = costs.actions == np.unique(costs.actions)[:, None]
            self.points = np.concatenate([hardest, ~hardest]).astype(float)
        self.least_costs = np.array([costs.least_cost(point) for point in self.points])
        self.rounding_error = 1e-12 * np.abs(self.least_costs).max()
        self.in_game: list[int] = []  # the indices of the corners that have been some rule's worst

    def regrets(self, rules: Floats) -> Floats:
        """Return the regret of each rule at each known corner: shape (corners, rules), or (corners,) for one rule."""
        return (cost_at(rules, self.points).T - self.least_costs).T

    def worst_regrets(self, rules: list[Floats]) -> Floats:
        """Return each rule's highest regret over the known corners, of shape (rules,)."""
        return self.regrets(np.array(rules)).max(axis=0)

    def worst_first(self, rule: Floats, n_corners: int) -> Floats:
        """Return a copy of the `n_corners` known corners at which a rule's regret is highest."""
        return self.points[np.argsort(-self.regrets(rule))[:n_corners]]

    def add_worst_corner(self, rule: Floats, thorough: bool = False) -> None:
        """Find the rule's worst corner, and add it to the restricted game."""
        if not self._is_exhaustive:
            starts = self.worst_first(rule, _N_THOROUGH_STARTS if thorough else _N_STARTS)
            for rank, start in enumerate(starts):
                point, regret = self._local_search(rule, start, try_flips=thorough and rank < _N_STARTS)
                if not (self.points == point).all(axis=1).any():
                    self.points = np.vstack([self.points, point])
                    self.least_costs = np.append(self.least_costs, cost_at(rule, point) - regret)
        worst = int(self.regrets(rule).argmax())
        if worst not in self.in_game:
            self.in_game.append(worst)

    def most_robust(self, rules: list[Floats]) -> int:
        """Return the index of the rule whose worst regret is least, after a thorough search for its worst corner."""
        checked: set[int] = set()
        while True:
            best = int(self.worst_regrets(rules).argmin())
            if best in checked:
                return best
            checked.add(best)
            self.add_worst_corner(rules[best], thorough=True)

    def worst_regret_given(self, rule: Floats, index: int, value: float) -> float:
        """Return the rule's worst regret when the range at `index` is known to have this value."""
        starts = self.worst_first(rule, max(_N_STARTS, 128 // len(rule)))
        starts[:, index] = value
        results = [self._local_search(rule, start, fixed_index=index) for start in np.unique(starts, axis=0)]
        return max(regret for _, regret in results)

    def _local_search(
        self, rule: Floats, point: Floats, fixed_index: int | None = None, try_flips: bool = False
    ) -> tuple[Floats, float]:
        """Climb from `point` to a local maximum of the rule's regret. Return that point, and the regret there.

        A step raises every cost that the rule pays more often than the best rule does, and lowers the others, apart
        from that at `fixed_index`. With `try_flips`, single costs are flipped too, beginning with the closest calls.
        """
        indices = np.arange(len(point))
        excess = rule - self._costs.best_rule(point)  # the coefficients of the regret, against this best rule
        while True:
            slopes = excess[1:]
            neighbours = [np.where(indices == fixed_index, point, slopes > 0)]
            if try_flips:
                closest_calls = np.argsort(np.abs(slopes))[:_MAX_FLIPS]
                neighbours += [np.where(indices == index, 1 - point, point) for index in closest_calls]
            regret = cost_at(excess, point)
            for neighbour in neighbours:
                if np.array_equal(neighbour, point):
                    continue
                neighbour_excess = rule - self._costs.best_rule(neighbour)
                if cost_at(neighbour_excess, neighbour) > regret:
                    point = neighbour
                    excess = neighbour_excess
                    break
            else:
                return point, float(regret)
