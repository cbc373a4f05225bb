"""The one rule whose worst regret is least, where some costs are known only to lie in ranges.

A point of the unit box says how far along its range each cost lies. A rule's cost is linear in the point and the best
rule's is concave, so regret is convex, and worst at a corner. Rules play against corners: the mix of corners that
solves the game so far gives the next rule, and the mix of rules gives the next corner.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from csviz.common import progress
from csviz.common.arrays import Floats, Ints
from csviz.runtime.zero_sum.games import equilibrium_strategies

Decide = Callable[[Floats], Ints]
MOST_LISTED = 10  # ranges, whose corners are all tried
_ROUNDS = 60
_TOLERANCE = 0.001  # of the regret
_CLIMBS, _FLIPS = 3, 30


@dataclass(frozen=True, eq=False)
class ExpectedCosts:
    """Each row's expected costs, already weighted, so that sums over the rows are means."""

    fixed: Floats  # (actions, rows), with every range at its low end
    slopes: Floats  # (ranges, rows): what the high end adds
    actions: Ints  # the action that each range is a cost of

    def best_rule(self, point: Floats) -> Floats:
        """The cheapest rule there."""
        return self.rule_of(self.best_actions(point))

    def best_actions(self, point: Floats) -> Ints:
        """Return each row's cheapest action at a point of the box, of shape (rows,)."""
        progress.checkpoint()
        spread = np.zeros((len(self.fixed), len(point)))
        spread[self.actions, np.arange(len(point))] = point
        return (self.fixed + spread @ self.slopes).argmin(axis=0)

    def rule_of(self, chosen: Ints) -> Floats:
        """Each row's action, summed up as a cost at the origin and then its slopes. See `cost_at`."""
        slopes = np.einsum("mn,mn->m", self.slopes, chosen == self.actions[:, None])
        return np.append(self.fixed[chosen, np.arange(len(chosen))].sum(), slopes)

    def least_cost(self, point: Floats) -> float:
        return float(cost_at(self.best_rule(point), point))


@dataclass(frozen=True, eq=False)
class MinimaxSolution:
    point: Floats  # at which the rule is made
    rule: Floats
    midpoint_rule: Floats
    regret: float  # the worst that was found; exact for up to `MOST_LISTED` ranges
    midpoint_regret: float  # the same, of the rule for the middle of the box
    if_known: Floats  # for each range, the rule's worst regret were that cost known to be at `point`


def cost_at(rules: Floats, points: Floats) -> Floats:
    """(points, rules), less whichever axis is not given."""
    return rules[..., 0] + points @ rules[..., 1:].T


def solve_minimax_regret(stakes: ExpectedCosts, decide: Decide | None = None) -> MinimaxSolution:
    """`decide` gives the actions of a model that is trained at a point. Without it, the rule is the best one there.

    Such a model is slow and only roughly the best rule, so it is tried at the answer for best rules and around it.
    """
    corners = _Corners(stakes)
    points, rules = _play_against(corners, stakes)
    best = corners.most_robust(rules)
    if decide is not None:
        points = [*points[:3], points[best], points[best] / 2, (points[best] + 1) / 2]
        rules = [stakes.rule_of(decide(point)) for point in points]
        first, second = np.argsort(corners.regrets(np.array(rules)).max(axis=0), kind="stable")[:2]
        points.append((points[first] + points[second]) / 2)
        rules.append(stakes.rule_of(decide(points[-1])))
        best = corners.most_robust(rules)
    corners.challenge(rules[0], is_thorough=True)
    if_known = [corners.worst_with(rules[best], *known) for known in enumerate(points[best])]
    worst = corners.regrets(np.array([rules[best], rules[0]])).max(axis=0)
    regret, midpoint_regret = np.where(worst > corners.rounding, worst, 0.0).tolist()
    return MinimaxSolution(points[best], rules[best], rules[0], regret, midpoint_regret, np.clip(if_known, 0, regret))


def worst_corners(stakes: ExpectedCosts, rule: Floats, count: int) -> Floats:
    """Return the `count` corners found at which a rule's regret is highest, of shape (corners, ranges)."""
    corners = _Corners(stakes)
    corners.challenge(rule, is_thorough=True)
    return corners.points[np.argsort(-corners.regrets(rule))[:count]]


def _play_against(corners: "_Corners", stakes: ExpectedCosts) -> tuple[list[Floats], list[Floats]]:
    """The points tried and their best rules. The first three are the middle, the dearest and the cheapest."""
    points = [np.full(len(stakes.slopes), share) for share in (0.5, 1.0, 0.0)]
    rules = [stakes.best_rule(point) for point in points]
    for rule in rules:
        corners.challenge(rule)
    centre, floor = points[0], 0.0  # no rule's worst regret is below the floor
    for _ in range(_ROUNDS):
        regrets = corners.regrets(np.array(rules))
        if regrets.max(axis=0).min() <= corners.rounding:
            break
        mix, weights = _solve_game(regrets[corners.playing].T)
        mixed = mix @ np.array(rules)
        aim, offset = weights @ corners.points[corners.playing], weights @ corners.least[corners.playing]
        # The game's answer swings widely from round to round, so a point nearer the best one so far is tried too.
        points += [aim, (aim + centre) / 2]
        rules += map(stakes.best_rule, points[-2:])
        floor = max(floor, float(cost_at(rules[-2], aim) - offset))
        for rule in (mixed, rules[-1]):
            corners.challenge(rule)
        if floor >= (1 - _TOLERANCE) * corners.regrets(mixed).max():
            break
        centre = points[corners.regrets(np.array(rules)).max(axis=0).argmin()]
    return points, rules


def _solve_game(regrets: Floats) -> tuple[Floats, Floats]:
    """The mixes of rules and of corners, for `regrets[rule, corner]`."""
    rules, corners = equilibrium_strategies(regrets / regrets.max(), np.zeros((regrets.shape[1], 1)))
    return rules[:, 0], corners[:, 0]


class _Corners:
    """Those met so far, with the least cost at each. With few ranges that is all of them from the start."""

    def __init__(self, stakes: ExpectedCosts) -> None:
        count = len(stakes.slopes)
        self._stakes, self._is_whole = stakes, count <= MOST_LISTED
        # Otherwise it starts with the corner that is hardest on each action, and the one that is easiest.
        hardest = stakes.actions == np.unique(stakes.actions)[:, None]
        self.points = np.array([*product((0, 1), repeat=count)] if self._is_whole else [*hardest, *~hardest], float)
        self.least = np.array([stakes.least_cost(point) for point in self.points])
        self.rounding = 1e-12 * np.abs(self.least).max()
        self.playing: list[int] = []  # those that have been some rule's worst

    def regrets(self, rules: Floats) -> Floats:
        """(corners, rules)."""
        return (cost_at(rules, self.points).T - self.least).T

    def challenge(self, rule: Floats, is_thorough: bool = False) -> None:
        """Bring the rule's worst corner into play."""
        starts = np.argsort(-self.regrets(rule))[: _CLIMBS * (4 if is_thorough else 1)]
        for number, start in enumerate([] if self._is_whole else self.points[starts]):
            point, regret = self._climb(rule, start, flips=is_thorough and number < _CLIMBS)
            if not (self.points == point).all(axis=1).any():
                self.points = np.vstack([self.points, point])
                self.least = np.append(self.least, cost_at(rule, point) - regret)
        if (worst := int(self.regrets(rule).argmax())) not in self.playing:
            self.playing.append(worst)

    def most_robust(self, rules: list[Floats]) -> int:
        """The rule whose worst regret is least, once its worst corner has been sought with care."""
        checked: set[int] = set()
        while (best := int(self.regrets(np.array(rules)).max(axis=0).argmin())) not in checked:
            checked.add(best)
            self.challenge(rules[best], is_thorough=True)
        return best

    def worst_with(self, rule: Floats, known: int, value: float) -> float:
        """The rule's worst regret where one cost has this value."""
        starts = self.points[np.argsort(-self.regrets(rule))[: max(_CLIMBS, 128 // len(rule))]]
        starts[:, known] = value
        return max(self._climb(rule, start, known)[1] for start in np.unique(starts, axis=0))

    def _climb(
        self, rule: Floats, point: Floats, known: int | None = None, flips: bool = False
    ) -> tuple[Floats, float]:
        """Make dear what the rule does more than its best rival, until that gains nothing. Then try single `flips`."""
        places = np.arange(len(point))
        lead = rule - self._stakes.best_rule(point)
        while True:
            uphill = np.where(places == known, point, lead[1:] > 0)
            doubtful = np.argsort(np.abs(lead[1:]))[: _FLIPS if flips else 0]
            for trial in (uphill, *(np.where(places == place, 1 - point, point) for place in doubtful)):
                its_lead = lead if np.array_equal(trial, point) else rule - self._stakes.best_rule(trial)
                if cost_at(its_lead, trial) > cost_at(lead, point):
                    point, lead = trial, its_lead
                    break
            else:
                return point, float(cost_at(lead, point))
