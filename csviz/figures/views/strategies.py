"""This view draws bars for the probed point: both players' strategies, or the posteriors and the risks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import number_formatter, percent
from csviz.costs.wording import Wording
from csviz.experiment.result import Result
from csviz.figures.elements import belief_name, format_belief, risk_label
from csviz.figures.figure import Axis, Boxes, Figure, Layer, Line, Text
from csviz.figures.headings import ColumnHeadings
from csviz.figures.maps.probe import Probe, probe_at
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene

_MAX_BARS = 5  # in one group
# Bars are one unit apart, and the next two are in that unit.
_BAR_HALF_WIDTH = 0.36
_GROUP_GAP = 0.7
# The next two are in pixels.
_LETTER_WIDTH = 7.5
_HEADROOM = 34  # for two lines of text over a full bar


@dataclass(frozen=True, eq=False)
class _BarGroup:
    """A group of bars, with one value for each action or class."""

    name: str
    values: Floats
    format_value: Callable[[float], str]
    chosen: int | None = None  # the action to emphasise
    wording: Wording | None = None  # for costs, of which the lowest matter most, and whose bars have their own scale
    by_class: bool = False  # whether the bars stand for the classes, and not the actions

    @cached_property
    def shown(self) -> list[int]:
        """The indices of the bars that are drawn: the chosen one and the most important others, in their own order."""
        priority = -self.values if self.wording else self.values.copy()
        if self.chosen is not None:
            priority[self.chosen] = np.inf
        return sorted(np.argsort(-priority, kind="stable")[:_MAX_BARS].tolist())


def strategies(scene: Scene) -> Figure:
    """Draw the numbers behind the decision at the probe, as groups of bars side by side."""
    probe = probe_at(scene)
    palette = scene.palette
    title, groups = _bar_groups(probe, scene.result)
    costs = scene.result.experiment.costs
    width, height = scene.plot_size
    n_bars = sum(len(group.shown) for group in groups)
    min_letters = 10 if scene.on_paper else 3
    max_letters = max(min_letters, int(width / _LETTER_WIDTH / (n_bars + _GROUP_GAP)))
    top = 1 / max(1 - _HEADROOM / height, 0.5)

    names = []
    for group in groups:
        all_names = costs.classes if group.by_class else costs.actions
        names += [all_names[index] for index in group.shown]
    headings = ColumnHeadings.of(names, max_letters)

    layers: list[Layer] = []
    all_centres = []
    left = 0.0
    for group in groups:
        centres = (left + 0.5 + np.arange(len(group.shown))).tolist()
        layers += _bar_layers(group, left, centres, palette)
        all_centres += centres
        heading = group.name
        if len(group.shown) < len(group.values):
            heading += f", best {len(group.shown)}"
        layers.append(Text(left + len(group.shown) / 2, top, heading, palette.muted, anchor=(0.5, 1), scale=0.9))
        left += len(group.shown) + _GROUP_GAP
    x_axis = Axis(headings.key, (-0.1, left - 0.6), list(zip(all_centres, headings.texts, strict=True)))
    y_axis = Axis("", (0, top), visible=False)
    return Figure(f"{title} at {probe.point_text}", x_axis, y_axis, layers, note=probe.sentence)


def _bar_groups(probe: Probe, result: Result) -> tuple[str, list[_BarGroup]]:
    """Return the title and the groups of bars that suit the kind of model."""
    format_score = partial(format_belief, result)
    if probe.belief is None or probe.risk is None:
        return "Scores", [_BarGroup("relative score", probe.preference, format_score, chosen=probe.decision)]
    if probe.potentials is not None:
        return "The game", [
            _BarGroup("predictor", probe.preference, percent, chosen=probe.decision),
            _BarGroup("adversary", probe.belief, percent, by_class=True),
        ]
    format_risk = number_formatter(np.sort(np.abs(probe.risk))[:_MAX_BARS].max())
    return "The decision", [
        _BarGroup(f"class {belief_name(result)}", probe.belief, format_score, by_class=True),
        _BarGroup(
            risk_label(result), probe.risk, format_risk, chosen=probe.decision, wording=result.experiment.costs.wording
        ),
    ]


def _bar_layers(group: _BarGroup, left: float, centres: list[float], palette: Palette) -> list[Layer]:
    """Return a group's baseline, its bars on pale tracks of height 1, and the value above each track."""
    values = group.values[group.shown]
    if group.wording:
        values = group.wording.signed(values)
    low, high = (min(values.min(), 0), max(values.max(), 0)) if group.wording else (0, 1)
    scale = (high - low) or 1
    baseline = float((0 - low) / scale)
    bar_ends = ((values - low) / scale).tolist()
    tracks = [(x - _BAR_HALF_WIDTH, x + _BAR_HALF_WIDTH, 0, 1) for x in centres]
    bars = [
        (x - _BAR_HALF_WIDTH, x + _BAR_HALF_WIDTH, min(baseline, end), max(baseline, end))
        for x, end in zip(centres, bar_ends, strict=True)
    ]
    colour_of = palette.class_colour if group.by_class else palette.colour
    layers: list[Layer] = [
        Line(np.array([left, left + len(centres)]), np.full(2, baseline), palette.grid, width=1),
        Boxes(tracks, [mix_colours(palette.paper, palette.grid, 0.25)] * len(tracks)),
        Boxes(bars, [colour_of(index) for index in group.shown]),
    ]
    for action, x, value in zip(group.shown, centres, values.tolist(), strict=True):
        is_chosen = action == group.chosen
        colour = palette.ink if is_chosen else palette.muted
        layers.append(Text(x, 1, group.format_value(value), colour, anchor=(0.5, 0), bold=is_chosen, scale=0.85))
    return layers
