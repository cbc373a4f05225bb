"""What the adversary maximises at one point: lines for two classes and a triangle for three (Asif et al., Figs. 2, 3).

Without potentials the same pictures show each action's risk, for a model that has posteriors.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import abridged, round_up, shortened
from csviz.figures.elements import DASHES, belief_name, dots, line, padded, risk_label, risk_name, waiting
from csviz.figures.figure import Axis, Figure, Image, Key, Layer, Text
from csviz.figures.maps.probe import probe_at
from csviz.figures.maps.shading import stripe_colour
from csviz.figures.palette import Palette, mix_colours, rgb_channels
from csviz.figures.scene import Scene

_HEIGHT = np.sqrt(3) / 2
_CORNERS = np.array([[0, 0], [1, 0], [0.5, _HEIGHT]])
_LETTER, _LINE = 7.0, 19.0  # pixels that the labels take
_BEST = "adversary's best"


def objective(scene: Scene) -> Figure:
    probe, result, palette = probe_at(scene), scene.result, scene.palette
    if probe.belief is None or len(probe.belief) not in (2, 3):
        return waiting("The adversary's objective", "Drawn for two or three classes.", palette)
    draw = objective_lines if len(probe.belief) == 2 else partial(objective_triangle, room=scene.room)
    if probe.potentials is not None:
        figure = draw(probe.costs, probe.potentials, palette, probe.belief)
        return replace(figure, title=f"Adversary's objective at {probe.place}")
    figure = draw(probe.costs, np.zeros(len(probe.belief)), palette, probe.belief, f"{belief_name(result)}s here")
    title = f"The least {risk_name(result)} at {probe.place}"
    if len(probe.belief) == 3:
        return replace(figure, title=title, note="Each region names the action that risks least there.")
    x = replace(figure.x, label=f"{belief_name(result)} of {shortened(palette.costs.classes[1], 20)}")
    return replace(figure, title=title, x=x, y=replace(figure.y, label=risk_label(result)), note="")


def objective_lines(
    costs: Floats, potentials: Floats, palette: Palette, marked: Floats | None = None, mark: str = _BEST
) -> Figure:
    """For `costs` of shape (actions, 2). `marked` is a mix of the classes, by default the adversary's best."""
    payoff, names = costs + potentials, palette.costs.actions
    marked = _best_mix(costs, potentials, palette) if marked is None else marked
    slopes = payoff[:, 1] - payoff[:, 0]
    with np.errstate(all="ignore"):
        meetings = (payoff[:, None, 0] - payoff[:, 0]) / (slopes - slopes[:, None])
    shares = np.unique([0, 1, *meetings[(meetings > 0) & (meetings < 1)]])
    least = (payoff[:, :1] + slopes[:, None] * shares).min(axis=0)
    halo, span = mix_colours(palette.paper, palette.ink, 0.36 if palette.style.dark else 0.18), padded(payoff)
    layers: list[Layer] = [line(shares, least, halo, palette, 8)]
    legend = []
    for action, ends in enumerate(payoff):
        dash = DASHES[action % 3 if palette.style.greyscale else 0]
        colour = palette.ink if palette.style.greyscale else palette.colour(action)
        layers.append(line([0, 1], ends, colour, palette, 2, dash))
        legend.append(Key(f"choose {shortened(names[action], 14)}", colour, dash=dash))
    value = (payoff @ marked).min()
    layers.append(line([marked[1]] * 2, [span[0], value], palette.accent, palette, 1.2, "dotted"))
    layers.append(dots(marked[1], value, palette.accent, palette, 11))
    return Figure(
        "The adversary's objective",
        Axis(f"adversary's share for {shortened(names[1], 20)}", (-0.02, 1.02)),
        Axis("cost + potential", span),
        layers,
        [*legend[:6], Key(mark, palette.accent, "circle")],
        note="The adversary goes where the lowest line is highest.",
    )


def objective_triangle(
    costs: Floats,
    potentials: Floats,
    palette: Palette,
    marked: Floats | None = None,
    mark: str = _BEST,
    room: tuple[float, float] = (300, 300),
) -> Figure:
    """For `costs` of shape (actions, 3), over every mix of the three classes. See `objective_lines`."""
    side = max(min(room[0] / 1.1, (room[1] - 2 * _LINE) / _HEIGHT), 20)  # in pixels
    payoff, names = costs + potentials, palette.costs.actions
    marked = _best_mix(costs, potentials, palette) if marked is None else marked
    regions = {action: corners for action in range(len(payoff)) if len(corners := _region(payoff, action)) > 2}
    values = np.concatenate([corners @ payoff[action] for action, corners in regions.items()])
    step = round_up(np.ptp(values) / 9) if np.ptp(values) > 1e-12 * np.abs(values).max() else None
    levels = step * np.arange(np.ceil(values.min() / step), values.max() / step) if step else np.zeros(0)

    layers: list[Layer] = [_fill(payoff, palette)]
    labels: list[Layer] = []
    for action, corners in regions.items():
        cuts = [_cut(corners, corners @ payoff[action] - level) for level in levels]
        contours = [np.vstack([cut, np.full(3, np.nan)]) for cut in cuts if len(cut) == 2]
        if contours:
            x, y = (np.vstack(contours) @ _CORNERS).T
            layers.append(line(x, y, palette.ink + "40", palette, 0.8))
        x, y = (np.vstack([corners, corners[:1]]) @ _CORNERS).T
        layers.append(line(x, y, palette.ink, palette, 1.3))
        labels += _region_name(x, y, names[action], side, palette)
    for name, (x, y), lift in zip(names, _CORNERS.tolist(), (-4 / side, -4 / side, 3 / side), strict=False):
        text = f"all {abridged(name, max(3, int(side / 2 / _LETTER) - 5))}"
        labels.append(Text(x, y + lift, text, palette.ink, (x, float(lift < 0)), scale=0.9))
    x, y = marked @ _CORNERS
    layers += [*labels, dots(x, y, palette.accent, palette, 12)]
    return Figure(
        "The adversary's objective",
        Axis("", (-0.05, 1.05), visible=False),
        Axis("", (-_LINE / side, _HEIGHT + _LINE / side), visible=False),
        layers,
        [
            Key(mark, palette.accent, "circle"),
            Key("equal value", mix_colours(palette.paper, palette.ink, 0.3), dash="solid"),
        ],
        note="Each mix of labels, by the predictor's best reply.",
        equal_scales=True,
    )


def _region_name(x: Floats, y: Floats, name: str, side: float, palette: Palette) -> list[Layer]:
    """As much of it as fits inside a closed outline."""
    width = 2 * abs(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / (np.hypot(np.diff(x), np.diff(y)).sum() or 1) * side
    if not (letters := int(width / _LETTER)) > 1:  # the width is that of a circle inside it, roughly
        return []
    text = ("choose\n" if letters > 7 else "") + abridged(name, max(letters, 3))
    return [Text(float(x[:-1].mean()), float(y[:-1].mean()), text, palette.ink, scale=0.9)]


def _best_mix(costs: Floats, potentials: Floats, palette: Palette) -> Floats:
    from csviz.solvers.games import solve_games

    return solve_games(palette.costs.matrix(costs), potentials[None]).adversary[0]


def _region(payoff: Floats, action: int) -> Floats:
    """The corners, in order, of the mixes to which `action` is the best reply. Of equal actions the first has them."""
    corners = np.eye(3)
    for other, row in enumerate(payoff):
        if other < action and (row == payoff[action]).all():
            return corners[:0]
        corners = _cut(corners, corners @ (payoff[action] - row), keep_below=True)
    return corners


def _cut(corners: Floats, heights: Floats, keep_below: bool = False) -> Floats:
    """Where a polygon's sides pass through height zero; with `keep_below`, the part of it at or below that."""
    kept = []
    for at, (corner, height) in enumerate(zip(corners, heights, strict=True)):
        following = (at + 1) % len(corners)
        if keep_below and height <= 0:
            kept.append(corner)
        if (height <= 0) != (heights[following] <= 0):
            kept.append(corner + (corners[following] - corner) * height / (height - heights[following]))
    return np.reshape(kept, (-1, 3))


def _fill(payoff: Floats, palette: Palette, side: int = 320) -> Image:
    """Its edges lie under the outlines."""
    centres = (np.arange(side, dtype=np.float32) + 0.5) / side
    top, across = centres[:, None], centres[None, :]
    mix = [1 - across - top / 2, across - top / 2, top]
    relative = ((payoff - payoff[0]) / (np.abs(payoff - payoff[0]).max() or 1)).astype(np.float32)
    least, best = np.zeros((side, side), np.float32), np.zeros((side, side), np.uint8)
    for action, row in enumerate(relative[1:], 1):
        value = row[0] * mix[0] + row[1] * mix[1] + row[2] * mix[2]
        best[value < least] = action
        least = np.minimum(least, value)
    best[(mix[0] < 0) | (mix[1] < 0)] = len(payoff)
    colours = [(*rgb_channels(stripe_colour(palette, action)), 215) for action in range(len(payoff))]
    return Image(
        np.array([*colours, (*rgb_channels(palette.paper), 0)], np.uint8).take(best, axis=0), (0, 1, 0, _HEIGHT)
    )
