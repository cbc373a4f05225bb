"""Why the model decides as it does at one point."""

import math
from dataclasses import dataclass

import numpy as np

from csviz.common.arrays import Floats, spread_sample
from csviz.common.cache import CachedArray, cached
from csviz.common.text import format_number, percent, shortened
from csviz.experiment.result import Result
from csviz.figures.elements import belief_text, compared
from csviz.figures.maps.lattice import answers
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.scene import Scene

PLAYED = 1e-6  # a smaller share of a strategy is rounding
_SURE = 0.99


@dataclass(frozen=True, eq=False)
class Probe:
    """The model's `Response` at one point, and the costs that hold there."""

    result: Result
    point: tuple[float, float]
    place: str  # the point as text
    costs: Floats
    decision: int
    preference: Floats
    belief: Floats | None
    risk: Floats | None
    potentials: Floats | None  # such that the game's payoff is `costs` plus these
    probabilities: Floats | None
    expected: Floats | None

    @property
    def plain_sentence(self) -> str:
        """With no word of the game."""
        if self.potentials is None:
            return self.sentence
        if self.probabilities is not None and self.expected is not None and self.expected.argmin() == self.decision:
            return self._risk_sentence(self.probabilities, self.expected) + self._proviso
        chosen, others = self._name(self.decision), self.preference * (np.arange(len(self.preference)) != self.decision)
        if self._hedges:
            return f"The model decides {chosen} here, and {self._name(int(others.argmax()))} comes next."
        return f"The model decides {chosen} here, and no other choice comes close."

    @property
    def _hedges(self) -> bool:
        return bool(self.preference.max() <= _SURE)

    @property
    def sentence(self) -> str:
        return self._reason + self._proviso

    @property
    def _proviso(self) -> str:
        model = self.result.model
        if self.risk is None or (model.surcharges is None and not model.acted_on):
            return ""
        if not model.acted_on:
            return " That counts what the limits add to the costs."
        taken = "the range as " + format_number(model.acted_on[0])
        taken = taken if len(model.acted_on) == 1 else "each range as one value"
        return f" That takes {taken}{', plus what the limits add' * (model.surcharges is not None)}."

    @property
    def _reason(self) -> str:
        if self.belief is None or self.risk is None:
            return f"The model's own rule puts {self._name(self.decision)} first here; it gives no probabilities."
        if self.potentials is not None:
            return self._game_sentence(self.belief)
        return self._risk_sentence(self.belief, self.risk)

    def _game_sentence(self, labels: Floats) -> str:
        chosen, faced = self._name(self.decision), self._mix(labels)
        if self._hedges:
            return (
                f"The predictor hedges here ({self._mix(self.preference)}), as these tie against the worst-case "
                f"labels; {chosen} has the largest share, so it is the decision."
            )
        if np.count_nonzero(labels > PLAYED) > 1:
            return f"Against the worst-case labels here ({faced}), nothing costs less than {chosen}."
        played = self._name(int(labels.argmax()))
        return f"Even the adversary plays only {played} here, and against that nothing costs less than {chosen}."

    def _risk_sentence(self, belief: Floats, risk: Floats) -> str:
        """Say which class leads and which action risks least. Only probabilities are turned into money."""
        leader = int(belief.argmax())
        chosen = self._name(self.decision)
        share = belief_text(self.result, belief[leader])
        if not self.result.model.is_calibrated:
            turn = "and choosing it" if leader == self.decision else f"but choosing {chosen}"
            return f"{self._name(leader)} has the highest score here ({share}), {turn} has the lowest risk score."
        opening = f"{self._name(leader)} is the likeliest class here ({share})"
        if leader == self.decision:
            paid = self.result.experiment.costs.amount(risk[leader])
            return f"{opening}, and choosing it has the lowest expected cost, {paid}."
        least, other = compared(self.result, risk[self.decision], risk[leader])
        return f"{opening}, but choosing {chosen} has the lowest expected cost: {least} against {other}."

    def _mix(self, shares: Floats) -> str:
        played = [int(at) for at in np.argsort(-shares, kind="stable") if shares[at] > PLAYED]
        named = [f"{self._name(at)} {percent(shares[at])}" for at in played[:3]]
        return ", ".join(named) + (f" and {len(played) - 3} more" if len(played) > 3 else "")

    def _name(self, action: int) -> str:
        name = shortened(self.result.experiment.costs.actions[action], 24)
        return f"“{name}”" if " " in name else name


def probe_at(scene: Scene) -> Probe:
    return _probe(plane_of(scene.result, scene.viewpoint), scene.result, scene.viewpoint.probe)


@cached(maxsize=1)
def _probe(plane: Plane, result: Result, point: tuple[float, float] | None) -> Probe:
    x, y = point if point is not None and np.isfinite(point).all() else _telling_point(plane, result)
    said = answers(plane, result.model, _as_points(x, y))
    costs = result.model.implied_costs_at(plane.cost_values(plane.lift([x, y])))
    parts = said.belief, said.risk, said.potentials, said.probabilities, said.expected
    belief, risk, potentials, *chances = (None if part is None else part[0] for part in parts)
    table, place, decision = costs.reshape(costs.shape[-2:]), _place(plane, (x, y)), int(said.decisions[0])
    if potentials is not None:
        potentials = potentials - table.min(axis=0)  # the model's go with regrets
    return Probe(result, (x, y), place, table, decision, said.preference[0], belief, risk, potentials, *chances)


@cached(maxsize=1)
def _as_points(x: float, y: float) -> CachedArray:
    return CachedArray(np.array([[x, y]], dtype=float))


def _telling_point(plane: Plane, result: Result) -> tuple[float, float]:
    """A place among the data where one action leads, but not by much."""
    corner, extent = np.array(plane.home[::2]), np.diff(plane.home)[::2]
    points = np.vstack([plane.points[spread_sample(len(plane.points), 200)], corner + extent / 2])
    said = answers(plane, result.model, points)
    ranked, widest = np.sort(said.preference, axis=1), np.full(said.preference.shape[1], 1e-12)
    lead, crowd = ranked[:, -1] - ranked[:, :-1].max(axis=1, initial=0), ranked[:, :-2].max(axis=1, initial=0)
    np.maximum.at(widest, said.decisions, lead)
    lead /= widest[said.decisions]  # an action whose rival is a cheap mistake never leads by much
    offset = np.abs((points - corner) / extent - 0.5).max(axis=1)  # the very middle is where the most lines meet
    x, y = points[(np.abs(lead - 0.25) + crowd + 2 * np.abs(offset - 0.22) + 10 * (offset > 0.5)).argmin()].tolist()
    return x, y


def _place(plane: Plane, point: tuple[float, float]) -> str:
    """Each coordinate to about a hundredth of the plot."""
    parts = []
    for value, names, extent in zip(point, plane.projection.lanes, np.diff(plane.home)[::2], strict=True):
        if names is not None:
            parts.append(shortened(names[min(max(round(value), 0), len(names) - 1)], 12))
            continue
        last = math.floor(math.log10(extent)) - 2
        rounded = round(value, -last) + 0.0
        digits = math.floor(math.log10(abs(rounded))) - last + 1 if rounded else 1
        parts.append(f"{rounded:.{max(0, -last)}f}" if -7 < last < 5 else f"{rounded:.{min(max(digits, 1), 15)}g}")
    return f"({', '.join(parts[: len(plane.axes or parts)])})".replace("-", "−")
