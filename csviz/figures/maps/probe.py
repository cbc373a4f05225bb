"""The probe evaluates the model at one point of a map, and explains its decision there in words."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.common.cache import CachedArray, cached
from csviz.common.text import percent, shortened, whole_name
from csviz.costs.sheet import CostSheet
from csviz.experiment.result import Result
from csviz.figures.elements import format_belief, format_costs, risk_name
from csviz.figures.maps.lattice import evaluate_on_plane
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.scene import Scene

MIN_PLAYED_SHARE = 1e-6  # a smaller share of a mixed strategy is rounding error

_MAX_HEDGING_SHARE = 0.99  # a predictor whose top action has a larger share is described as not hedging
_MAX_SHARES_LISTED = 3
_MAX_DEFAULT_CANDIDATES = 200


@dataclass(frozen=True, eq=False)
class Probe:
    """The model's response at one point, and the costs that hold there.

    The fields from `decision` on are one row of the `Response` fields of the same names.
    """

    result: Result
    point: tuple[float, float]
    point_text: str
    costs: Floats  # shape (n_actions, n_classes)
    decision: int
    preference: Floats
    belief: Floats | None
    risk: Floats | None
    potentials: Floats | None  # shifted so that the game's payoff is `costs + potentials`
    probabilities: Floats | None
    expected: Floats | None

    @property
    def sentence(self) -> str:
        """The explanation of the decision, in terms of the game if the model plays one."""
        if self.belief is None or self.risk is None:
            reason = f"The model's own rule puts {self._name(self.decision)} first here; it gives no probabilities."
        elif self.potentials is not None:
            reason = self._game_sentence(self.belief)
        else:
            reason = self._risk_sentence(self.belief, self.risk)
        return reason + self._costs_caveat()

    @property
    def plain_sentence(self) -> str:
        """The explanation of the decision, without any mention of the game."""
        if self.potentials is None:
            return self.sentence
        if self.probabilities is not None and self.expected is not None and self.expected.argmin() == self.decision:
            return self._risk_sentence(self.probabilities, self.expected) + self._costs_caveat()
        chosen = self._name(self.decision)
        if not self._is_hedging:
            return f"The model decides {chosen} here, and no other choice comes close."
        other_shares = self.preference.copy()
        other_shares[self.decision] = 0
        return f"The model decides {chosen} here, and {self._name(int(other_shares.argmax()))} comes next."

    @property
    def _is_hedging(self) -> bool:
        """Whether the predictor's strategy mixes several actions."""
        return bool(self.preference.max() <= _MAX_HEDGING_SHARE)

    def _costs_caveat(self) -> str:
        """Return a sentence to append if limits or ranges make the costs differ from those typed, and otherwise ""."""
        model = self.result.model
        has_surcharges = model.surcharges is not None
        if self.risk is None or not (has_surcharges or model.acted_on):
            return ""
        if not model.acted_on:
            return " That counts what the limits add to the costs."
        ranges = "each range as one value"
        if len(model.acted_on) == 1:
            ranges = _range_as_taken(model.costs, model.acted_on[0])
        limits = ", plus what the limits add" if has_surcharges else ""
        return f" That takes {ranges}{limits}."

    def _game_sentence(self, adversary: Floats) -> str:
        """Explain the decision as the predictor's reply to the adversary's strategy, shape (n_classes,)."""
        chosen = self._name(self.decision)
        if self._is_hedging:
            strategy = self._format_strategy(self.preference, self._name)
            return (
                f"The predictor hedges here ({strategy}), as these tie against the "
                f"worst-case labels; {chosen} has the largest share, so it is the decision."
            )
        if np.count_nonzero(adversary > MIN_PLAYED_SHARE) > 1:
            labels = self._format_strategy(adversary, self._class_name)
            return f"Against the worst-case labels here ({labels}), nothing costs less than {chosen}."
        played = self._class_name(int(adversary.argmax()))
        return f"Even the adversary plays only {played} here, and against that nothing costs less than {chosen}."

    def _risk_sentence(self, belief: Floats, risk: Floats) -> str:
        """Say which class leads and which action has the least risk. Only a calibrated model's risk is a cost."""
        leader = int(belief.argmax())
        chosen = self._name(self.decision)
        share = format_belief(self.result, belief[leader])
        leader_name = self._class_name(leader)
        leader_action = self.result.experiment.costs.right_actions[leader]
        choice = f"but choosing {chosen}"
        if leader_action == self.decision:
            choice = "and choosing it" if chosen == leader_name else f"and choosing {chosen}"
        wording = self.result.experiment.costs.wording
        if not self.result.model.is_calibrated:
            best = f"{wording.best} {risk_name(self.result)}"
            return f"{leader_name} has the highest score here ({share}), {choice} has the {best}."
        best = f"{wording.best} expected {wording.noun}"
        opening = f"{leader_name} is the likeliest class here ({share})"
        if leader_action == self.decision:
            cost = wording.amount(risk[leader_action])
            return f"{opening}, {choice} has the {best}, {cost}."
        chosen_cost, leader_cost = format_costs(self.result, risk[self.decision], risk[leader_action])
        return f"{opening}, {choice} has the {best}: {chosen_cost} against {leader_cost}."

    def _format_strategy(self, shares: Floats, name_of: Callable[[int], str]) -> str:
        """List the largest shares of a mixed strategy, as in "A 60%, B 40%"."""
        played = [int(index) for index in np.argsort(-shares, kind="stable") if shares[index] > MIN_PLAYED_SHARE]
        text = ", ".join(f"{name_of(index)} {percent(shares[index])}" for index in played[:_MAX_SHARES_LISTED])
        if len(played) > _MAX_SHARES_LISTED:
            text += f" and {len(played) - _MAX_SHARES_LISTED} more"
        return text

    def _name(self, action: int) -> str:
        """Return an action's name for use in a sentence."""
        return _in_sentence(self.result.experiment.costs.actions[action])

    def _class_name(self, actual: int) -> str:
        """Return a class's name for use in a sentence."""
        return _in_sentence(self.result.experiment.costs.classes[actual])


def _in_sentence(name: str) -> str:
    """Return a name, in quotation marks if it has several words."""
    name = whole_name(name)
    return f"“{name}”" if " " in name else name


def probe_at(scene: Scene) -> Probe:
    """Evaluate the model at the viewpoint's probe, or at an instructive point if it has none."""
    return _probe(plane_of(scene.result, scene.viewpoint), scene.result, scene.viewpoint.probe)


@cached(maxsize=1)
def _probe(plane: Plane, result: Result, point: tuple[float, float] | None) -> Probe:
    """Do the work of `probe_at`, once for all the views of a frame."""
    if point is None or not np.isfinite(point).all():
        point = _default_point(plane, result)
    x, y = point
    response = evaluate_on_plane(plane, result.model, _single_point(x, y))
    costs = result.model.implied_costs_at(plane.cost_values(plane.lift([x, y])))
    costs = costs.reshape(costs.shape[-2:])
    potentials = _first_row(response.potentials)
    if potentials is not None:
        potentials = potentials - costs.min(axis=0)  # the model's potentials are added to regrets, not to costs
    return Probe(
        result,
        point=(x, y),
        point_text=format_point(plane, (x, y)),
        costs=costs,
        decision=int(response.decisions[0]),
        preference=response.preference[0],
        belief=_first_row(response.belief),
        risk=_first_row(response.risk),
        potentials=potentials,
        probabilities=_first_row(response.probabilities),
        expected=_first_row(response.expected),
    )


def _first_row(values: Floats | None) -> Floats | None:
    """Return the first row of an optional array."""
    return None if values is None else values[0]


@cached(maxsize=1)
def _single_point(x: float, y: float) -> CachedArray:
    """Return the point as an array of shape (1, 2), which keeps its cached results while the probe stays there."""
    return CachedArray(np.array([[x, y]], dtype=float))


def _default_point(plane: Plane, result: Result) -> tuple[float, float]:
    """Choose an instructive point among the data: one where an action leads, but not by much."""
    left, right, bottom, top = plane.home
    corner = np.array([left, bottom])
    extent = np.array([right - left, top - bottom])
    sample = plane.points[spread_sample(len(plane.points), _MAX_DEFAULT_CANDIDATES)]
    candidates = np.vstack([sample, corner + extent / 2])
    response = evaluate_on_plane(plane, result.model, candidates)

    ranked = np.sort(response.preference, axis=1)
    margins = ranked[:, -1] - ranked[:, :-1].max(axis=1, initial=0)
    third_preference = ranked[:, :-2].max(axis=1, initial=0)
    # An action whose rival is a cheap mistake never leads by much, so margins are relative to the action's largest.
    max_margins = np.full(response.preference.shape[1], 1e-12)
    np.maximum.at(max_margins, response.decisions, margins)
    margins /= max_margins[response.decisions]

    # Aim a little off the centre, which is where the most lines meet, and stay inside the plot.
    offsets = np.abs((candidates - corner) / extent - 0.5).max(axis=1)
    is_outside = offsets > 0.5
    penalties = np.abs(margins - 0.25) + third_preference + 2 * np.abs(offsets - 0.22) + 10 * is_outside
    x, y = candidates[penalties.argmin()].tolist()
    return x, y


def format_point(plane: Plane, point: tuple[float, float]) -> str:
    """Format a point's coordinates, as in "(1.25, red)". Data with a single feature has only one."""
    left, right, bottom, top = plane.home
    extents = (right - left, top - bottom)
    parts = []
    for value, categories, extent in zip(point, plane.projection.axis_categories, extents, strict=True):
        if categories is None:
            parts.append(_format_coordinate(value, extent))
        else:
            index = min(max(round(value), 0), len(categories) - 1)
            parts.append(shortened(categories[index], 12))
    if plane.axes:
        parts = parts[: len(plane.axes)]
    return f"({', '.join(parts)})".replace("-", "−")


def _format_coordinate(value: float, extent: float) -> str:
    """Format a coordinate to a precision of about a hundredth of its axis's extent."""
    exponent = math.floor(math.log10(extent)) - 2  # that of the last digit to show
    rounded = round(value, -exponent) + 0.0  # adding zero turns -0.0 into 0.0
    if -7 < exponent < 5:
        return f"{rounded:.{max(0, -exponent)}f}"
    n_digits = math.floor(math.log10(abs(rounded))) - exponent + 1 if rounded else 1
    return f"{rounded:.{min(max(n_digits, 1), 15)}g}"


def _range_as_taken(costs: CostSheet, value: float) -> str:
    """Return the words for the only range of the costs, taken as the `value` that the model acts on."""
    if not costs.ranged_names:
        return f"the range as {costs.wording.number(value)}"
    assumption = costs.assumption(costs.ranged_names[0])
    return f"{assumption.name} as {assumption.format(value, 3)}"
