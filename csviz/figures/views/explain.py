"""Which columns matter, where the cost falls, and whether the probabilities can be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from csviz.common.text import format_number, round_up, shortened, with_minus_signs
from csviz.explain.breakdown import Breakdown, Estimate, Group, breakdown_sentence
from csviz.explain.importance import CORRELATED_COLUMNS_CAVEAT, Importance, importance_sentence
from csviz.explain.reliability import Curve, Reliability, reliability_sentence
from csviz.figures.elements import dots, line, padded, waiting, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer, Shape, Text
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene

Found = TypeVar("Found", Importance, Breakdown, Reliability)

_COLUMNS, _GROUPS, _TRUST = "Which columns matter", "Where the cost falls", "Can the probabilities be trusted?"
_RANKING = "Do the scores rank well?"
_LINE, _MOST_COLUMNS = 17, 15  # pixels that a named row needs
_PANEL = 0.86  # of the width that each of the breakdown's three gets; the rest parts them
_DODGE = 5  # pixels for each action's share, if they are to stand one above another


def importance(scene: Scene) -> Figure:
    return _drawn(_COLUMNS, _importance, scene.importance, scene)


def breakdown(scene: Scene) -> Figure:
    return _drawn(_GROUPS, _breakdown, scene.breakdown, scene)


def reliability(scene: Scene) -> Figure:
    title = _TRUST if scene.result.model.is_calibrated else _RANKING
    return _drawn(title, _reliability, scene.reliability, scene)


def _drawn(title: str, draw: Callable[[Found, Scene], Figure], found: Found | None, scene: Scene) -> Figure:
    """After an edit the last answer stays, marked, for as long as it is about the same rows and actions."""
    now = scene.result.experiment
    if found is None or found.experiment.data is not now.data or found.experiment.costs.actions != now.costs.actions:
        return waiting(title, "Working it out…", scene.palette)
    figure = draw(found, scene)
    figure = replace(figure, note=with_minus_signs(figure.note))
    return figure if found.experiment is now else replace(figure, title=f"{figure.title} (before the edit)")


def _importance(found: Importance, scene: Scene) -> Figure:
    palette = scene.palette
    shown = found.columns[: int(np.clip(scene.room[1] // _LINE, 3, _MOST_COLUMNS))]
    down, half = (len(shown) - 0.4, -0.6), min(0.3, 14 * len(shown) / scene.room[1])
    layers: list[Layer] = [line([0, 0], down, palette.grid, palette, 1.2)]
    for row, rise in enumerate(shown):
        colour = palette.accent if rise.interval[0] > 0 else palette.muted
        bar = (min(rise.cost_increase, 0), max(rise.cost_increase, 0), row - half, row + half)
        layers.append(Boxes([bar], [mix_colours(palette.paper, colour, 0.22)]))
        layers += _whisker(Estimate(rise.cost_increase, rise.interval), row, float, colour, palette)
    ticks = [(float(row), shortened(rise.name, 20)) for row, rise in enumerate(shown)]
    top = f": the top {len(shown)} of {len(found.columns):,}" * (len(shown) < len(found.columns))
    across = Axis(with_unit("added cost when shuffled", scene.result), padded([(0, 0), *(r.interval for r in shown)]))
    note = f"{importance_sentence(found)} {CORRELATED_COLUMNS_CAVEAT}"
    return Figure(_COLUMNS + top, across, Axis("", down, ticks), layers, note=note)


def _breakdown(found: Breakdown, scene: Scene) -> Figure:
    """Three panels that share their rows, laid out from 0 to 3."""
    palette, costs = scene.palette, found.experiment.costs
    groups, overall, is_narrow = found.groups, found.overall, scene.room[0] < 420
    heading = min(20 * len(groups) / max(scene.room[1] - 20, 1), len(groups))
    down, ticks = (len(groups) - 0.5, -0.5 - heading), []
    stripes = [(-0.1, 3, row - 0.5, row + 0.5) for row in range(0, len(groups), 2)]
    layers: list[Layer] = [Boxes(stripes, [mix_colours(palette.paper, palette.grid, 0.3)] * len(stripes))]

    def panel(number: int, title: str, ends: Sequence[float], is_share: bool) -> Callable[[float], float]:
        low, high = min(*ends, 0), max(*ends, 0)
        high = high if high > low else low + 1

        def place(value: float) -> float:
            return number + _PANEL * (value - low) / (high - low)

        step = round_up((high - low) / max(scene.room[0] // 150, 2.5))
        values = np.arange(np.ceil(low / step), high / step + 1e-9) * step
        for value in values[: 2 if is_narrow else None]:
            ticks.append((place(value), f"{format_number(100 * value)}%" if is_share else format_number(value)))
        layers.append(line([place(0)] * 2, (down[0], -0.5), palette.grid, palette, 1.2))
        layers.append(Text(number + _PANEL / 2, -0.5 - heading / 2, title, palette.ink, scale=0.92))
        return place

    for number, title, pick in (
        (
            0,
            with_unit("cost" if is_narrow else f"cost a {scene.outcome.counted_unit}", scene.result),
            lambda group: group.cost,
        ),
        (1, "mistakes", lambda group: group.mistakes),
    ):
        place = panel(number, title, [end for group in groups for end in pick(group).interval], number == 1)
        layers.append(line([place(pick(overall).value)] * 2, (down[0], -0.5), palette.muted, palette, 1, "dashed"))
        for row, group in enumerate(groups):
            is_marked = group.has_higher_error_rate if number else group.has_higher_cost
            colour = palette.accent if is_marked else palette.ink
            layers += _whisker(pick(group), row, place, colour, palette, "diamond" if is_marked else "circle")
    used = [action for action, share in enumerate(overall.actions) if share.value > 0]
    share_place = panel(2, "actions" if is_narrow else "each action's share", (0, 1), True)
    is_dodged = _DODGE * len(used) * (len(groups) + heading) <= scene.room[1]
    for row, group in enumerate(groups):
        layers += (_dodged if is_dodged else _stacked)(group, used, row, share_place, palette)
    legend = [Key("all rows", palette.muted, dash="dashed")]
    legend += [Key("clearly worse", palette.accent, "diamond")] * any(
        one.has_higher_cost or one.has_higher_error_rate for one in groups
    )
    for action in used:
        name = shortened(costs.actions[action], 16)
        legend.append(Key(name, palette.colour(action), palette.shape(action) if is_dodged else None))
    names = [f"{with_minus_signs(shortened(group.name, 24))} ({group.rows:,})" for group in groups]
    note = breakdown_sentence(found)
    if scene.on_paper and found.shows_individual_rows:
        note += " A group of one shows an individual row."
    return Figure(
        f"By {shortened(found.column, 20)}" if is_narrow else f"{_GROUPS}, by {shortened(found.column, 30)}",
        Axis("", (-0.06, 2.97), ticks),
        Axis("", down, list(enumerate(names))),
        layers,
        legend,
        note=note,
    )


def _reliability(found: Reliability, scene: Scene) -> Figure:
    palette, costs = scene.palette, found.experiment.costs
    wanted = scene.viewpoint.checked_class
    one = costs.classes.index(wanted) if wanted in costs.classes else found.main_class
    curve, name = found.curves[one], shortened(costs.classes[one], 14)
    reach = max(
        end for point in curve.bins for end in (point.observed.interval[1], point.said * found.has_probabilities)
    )
    top = min(1.0, 1.1 * max([reach, *(threshold.chance for threshold in curve.thresholds[:1])]))
    layers, legend = _thresholds(curve, scene, found.has_probabilities)
    if found.has_probabilities:
        layers.insert(0, line([0, 1], [0, 1], palette.muted, palette, 1, "dotted"))
        legend.insert(0, Key("perfect", palette.muted, dash="dotted"))
    said, observed = zip(*((point.said, point.observed.value) for point in curve.bins), strict=True)
    faint = mix_colours(palette.paper, palette.ink, 0.45)
    layers += [line([point.said] * 2, point.observed.interval, faint, palette, 1.5) for point in curve.bins]
    layers += [line(said, observed, palette.ink, palette, 1.3), dots(said, observed, palette.ink, palette, 7)]
    up = _share_axis(f"really {name}", top)
    note = reliability_sentence(found)
    if found.has_probabilities:
        return Figure(_TRUST, _share_axis(f"the model's chance of {name}", top), up, layers, legend, note=note)
    across = Axis(f"rows, by their score for {name}", (-0.03, 1.03), [(0.06, "low"), (0.94, "high")])
    return Figure(_RANKING, across, up, layers, legend, note=f"It gives no probabilities. {note}")


def _thresholds(curve: Curve, scene: Scene, is_upright: bool) -> tuple[list[Layer], list[Key]]:
    palette, costs = scene.palette, scene.result.experiment.costs
    layers: list[Layer] = []
    legend: list[Key] = []
    terms = f" against {shortened(costs.classes[curve.rival], 14)}" * (len(costs.classes) > 2)
    terms += " at mean costs" * bool(costs.columns)
    basis = "" if is_upright else "best: "  # it then marks a real share of the class, and not a score
    for threshold in curve.thresholds:
        colour, at, whole = palette.colour(threshold.above), [threshold.chance] * 2, [-1, 2]
        layers.append(line(at if is_upright else whole, whole if is_upright else at, colour, palette, 1.6, "dashed"))
        words = f"{basis}{shortened(costs.actions[threshold.above], 14)} above {threshold.percent}"
        legend.append(Key(words + ("" if legend else terms), colour, dash="dashed"))
    return layers, legend


def _share_axis(label: str, top: float) -> Axis:
    step = 0.25 if top > 0.6 else round_up(top / 4)
    ticks = [(share, f"{format_number(100 * share)}%") for share in np.arange(0, top + 1e-9, step).tolist()]
    return Axis(label, (-0.04 * top, 1.04 * top), ticks)


def _stacked(group: Group, used: list[int], row: int, place: Callable[[float], float], palette: Palette) -> list[Layer]:
    ends = np.cumsum([0, *(group.actions[action].value for action in used)])
    bars = [(place(ends[at]), place(ends[at + 1]), row - 0.3, row + 0.3) for at in range(len(used))]
    return [Boxes(bars, [palette.colour(action) for action in used])]


def _dodged(group: Group, used: list[int], row: int, place: Callable[[float], float], palette: Palette) -> list[Layer]:
    whisker = partial(_whisker, place=place, palette=palette, size=6)
    heights = row + (np.arange(len(used)) - (len(used) - 1) / 2) * 0.7 / len(used)
    return [
        layer
        for action, height in zip(used, heights.tolist(), strict=True)
        for layer in whisker(group.actions[action], height, colour=palette.colour(action), shape=palette.shape(action))
    ]


def _whisker(
    estimate: Estimate,
    height: float,
    place: Callable[[float], float],
    colour: str,
    palette: Palette,
    shape: Shape = "circle",
    size: float = 8,
) -> list[Layer]:
    return [
        line(list(map(place, estimate.interval)), [height, height], colour, palette, size / 5),
        dots(place(estimate.value), height, colour, palette, size, shape),
    ]
