"""Bars for the probed point: both players' strategies, or the posteriors and the risks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import abridged, number_formatter, percent
from csviz.figures.elements import belief_name, belief_text, risk_label
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Line, Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.palette import mix_colours
from csviz.figures.scene import Scene

_MOST_BARS = 5  # in a group


@dataclass(frozen=True, eq=False)
class _Group:
    name: str
    values: Floats
    spell: Callable[[float], str]
    chosen: int | None = None
    are_costs: bool = False  # so the least matter most, and the bars have a scale of their own

    @property
    def shown(self) -> list[int]:
        merit = -self.values if self.are_costs else self.values.copy()
        if self.chosen is not None:
            merit[self.chosen] = np.inf
        return sorted(np.argsort(-merit, kind="stable")[:_MOST_BARS].tolist())


def strategies(scene: Scene) -> Figure:
    probe, result, palette = probe_at(scene), scene.result, scene.palette
    if probe.belief is None or probe.risk is None:
        title = "Scores"
        groups = [_Group("relative score", probe.preference, partial(belief_text, result), probe.decision)]
    elif probe.potentials is not None:
        title = "The game"
        groups = [
            _Group("predictor", probe.preference, percent, probe.decision),
            _Group("adversary", probe.belief, percent),
        ]
    else:
        title = "The decision"
        spelt = number_formatter(np.sort(np.abs(probe.risk))[:_MOST_BARS].max())
        groups = [
            _Group(f"class {belief_name(result)}", probe.belief, partial(belief_text, result)),
            _Group(risk_label(result), probe.risk, spelt, probe.decision, are_costs=True),
        ]

    names = result.experiment.costs.actions
    width, height = scene.room
    letters = max(10 if scene.on_paper else 3, int(width / 7.5 / (sum(len(group.shown) for group in groups) + 0.7)))
    ceiling = 1 / max(1 - 34 / height, 0.5)  # leaves two lines of text over a full bar
    layers: list[Layer] = []
    ticks, left = [], 0.0
    for group in groups:
        shown = group.shown
        values = group.values[shown]
        low, high = (min(values.min(), 0), max(values.max(), 0)) if group.are_costs else (0, 1)
        base, *tops = ((np.append(0, values) - low) / ((high - low) or 1)).tolist()
        places = (left + 0.5 + np.arange(len(shown))).tolist()
        bars = [(x - 0.36, x + 0.36, min(base, top), max(base, top)) for x, top in zip(places, tops, strict=True)]
        layers.append(Line(np.array([left, left + len(shown)]), np.full(2, base), palette.grid, 1))
        layers.append(
            Boxes([(*bar[:2], 0, 1) for bar in bars], [mix_colours(palette.paper, palette.grid, 0.25)] * len(bars))
        )
        layers.append(Boxes(bars, [palette.colour(action) for action in shown]))
        lengths = np.array([len(names[action]) for action in shown])
        fit = (lengths[1:] + lengths[:-1] <= 2 * letters).all()  # a long name has room beside short ones
        for action, x, value in zip(shown, places, values.tolist(), strict=True):
            is_chosen = action == group.chosen
            colour = palette.ink if is_chosen else palette.muted
            layers.append(Text(x, 1, group.spell(value), colour, (0.5, 0), is_chosen, 0.85))
            ticks.append((x, abridged(names[action], letters + 2 * int(fit))))
        some = f", best {len(shown)}" if len(shown) < len(group.values) else ""
        layers.append(Text(left + len(shown) / 2, ceiling, group.name + some, palette.muted, (0.5, 1), scale=0.9))
        left += len(shown) + 0.7
    x_axis, y_axis = Axis("", (-0.1, left - 0.6), ticks), Axis("", (0, ceiling), visible=False)
    return Figure(f"{title} at {probe.place}", x_axis, y_axis, layers, note=probe.sentence)
