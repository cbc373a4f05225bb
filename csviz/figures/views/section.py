"""The cross-section plots the surfaces of one class along a line on the maps, over the colours of the decisions.

For the adversarial model it sets the predictor's ramp against the adversary's plateau.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from csviz.common.arrays import Floats, Ints
from csviz.common.cache import CachedArray, cached
from csviz.common.text import format_number
from csviz.evaluation.baselines import bayes_model
from csviz.figures.elements import join_sentences, line
from csviz.figures.figure import Axis, Boxes, Dash, Figure, Key, Layer, Line, Text
from csviz.figures.maps.lattice import evaluate_on_plane
from csviz.figures.maps.plane import Plane, plane_of
from csviz.figures.maps.probe import format_point
from csviz.figures.maps.scales import PROBABILITY_TICKS
from csviz.figures.maps.section_line import Segment, classes_to_cross, section_line
from csviz.figures.maps.shading import tint
from csviz.figures.palette import Palette
from csviz.figures.scene import Scene
from csviz.figures.views.maps import index_shown, name_alone
from csviz.runtime.decisions import Response

_N_POINTS = 401
_Y_SPAN = (-0.06, 1.06)
_BAND_CONFIDENCE = 0.25  # the decisions are paler than on a map, so that the curves stand out
_MIN_PLATEAU_PIXELS = 30  # a narrower plateau has no room for its value


@dataclass(frozen=True, eq=False)
class _Curve:
    """One quantity along the line."""

    label: str
    values: Floats  # from 0 to 1, shape (_N_POINTS,)
    colour: str
    dash: Dash = "solid"
    has_plateaus: bool = False


def section(scene: Scene) -> Figure:
    """Draw the cross-section. Its x axis is the coordinate that changes most along the line."""
    palette = scene.palette
    plane = plane_of(scene.result, scene.viewpoint)
    segment = section_line(scene)
    along = _main_axis(plane, segment)
    points = _points_along(segment, along)
    positions = points.values[:, along]
    response = evaluate_on_plane(plane, scene.result.model, points)
    name, curves = _curves(scene, plane, points, response)

    bands, band_keys = _decision_bands(positions, response.decisions, palette)
    span = (float(positions[0]), float(positions[-1]))
    layers: list[Layer] = [bands]
    layers += [line(span, [level, level], palette.ink + "20", palette, width=1) for level in PROBABILITY_TICKS]
    layers += [_curve_line(positions, curve, palette) for curve in reversed(curves)]
    for curve in curves:
        if curve.has_plateaus:
            layers += _plateau_labels(positions, curve, curves[0], scene.plot_size[0])

    map_axis = plane.plot_axes((*span, *span))[along]
    start, end = (format_point(plane, tuple(point)) for point in points.values[[0, -1]].tolist())
    return Figure(
        f"Cross-section for {name}",
        Axis(f"{map_axis.label}, along the line", span, map_axis.ticks),
        Axis("", _Y_SPAN, [(level, format_number(level)) for level in PROBABILITY_TICKS]),
        layers,
        [*(Key(curve.label, curve.colour, dash=curve.dash) for curve in curves), *band_keys],
        note=join_sentences([f"The line runs from {start} to {end}.", plane.caption]) if scene.on_paper else "",
        values_at=partial(_values_at, positions, curves),
    )


def _main_axis(plane: Plane, segment: Segment) -> int:
    """Return 0 if the line covers more of the data's width than of its height, and otherwise 1."""
    left, right, bottom, top = plane.home
    x_start, y_start, x_end, y_end = segment
    return int(abs(y_end - y_start) / (top - bottom) > abs(x_end - x_start) / (right - left))


@cached(maxsize=1)
def _points_along(segment: Segment, axis: int) -> CachedArray:
    """Return evenly spaced points on the line, shape (_N_POINTS, 2), in rising order of one coordinate."""
    start, end = sorted((segment[:2], segment[2:]), key=lambda point: point[axis])
    return CachedArray(np.linspace(start, end, _N_POINTS))


def _curves(scene: Scene, plane: Plane, points: CachedArray, response: Response) -> tuple[str, list[_Curve]]:
    """Return the name of the class or action that is shown, and its curves from the front to the back."""
    palette = scene.palette
    model = scene.result.model
    costs = model.costs
    name, action, actual = _subject(scene)
    curves = []
    if model.plays_game:
        label = f"predictor plays {costs.actions[action]}"
        curves.append(_Curve(label, response.preference[:, action], palette.ink))
    elif response.belief is None or actual is None:
        curves.append(_Curve(f"score of {costs.actions[action]}", response.preference[:, action], palette.ink))
    if actual is None:
        return name, curves

    class_name = costs.classes[actual]
    if response.belief is not None and model.plays_game:
        label = f"adversary plays {class_name}"
        curves.append(_Curve(label, response.belief[:, actual], palette.accent, _game_dash(palette), has_plateaus=True))
    elif response.belief is not None:
        noun = "probability" if model.is_calibrated else "score"
        curves.append(_Curve(f"the model's {noun} of {class_name}", response.belief[:, actual], palette.ink))
    if true_model := bayes_model(scene.result):
        posteriors = evaluate_on_plane(plane, true_model, points).belief
        assert posteriors is not None
        curves.append(_Curve(f"true probability of {class_name}", posteriors[:, actual], palette.muted, "dotted"))
    return name, curves


def _game_dash(palette: Palette) -> Dash:
    """Return the dash of the adversary's curve, which in greyscale has the same colour as the predictor's."""
    return "dashed" if palette.style.greyscale else "solid"


def _subject(scene: Scene) -> tuple[str, int, int | None]:
    """Return the name of what is shown, its action, and its class, which is None for an extra action.

    It is what the maps show alone, or else the class that the selected mistake misses.
    """
    costs = scene.result.model.costs
    name = name_alone(scene)
    if name is not None and name not in costs.classes:
        action = costs.actions.index(name)
        return name, action, costs.class_of(action)
    actual = index_shown(scene, costs.classes)
    if actual is None:
        _, actual = classes_to_cross(scene)
    return costs.classes[actual], costs.right_actions[actual], actual


def _runs(values: Floats | Ints) -> list[tuple[int, int]]:
    """Return the first and the last index of each run of equal values."""
    starts = np.flatnonzero(np.diff(values)) + 1
    return list(zip([0, *starts.tolist()], [*(starts - 1).tolist(), len(values) - 1], strict=True))


def _edges(positions: Floats) -> Floats:
    """Return the two ends of the line and the points midway between its positions, shape (_N_POINTS + 1,)."""
    return np.concatenate([positions[:1], (positions[:-1] + positions[1:]) / 2, positions[-1:]])


def _curve_line(positions: Floats, curve: _Curve, palette: Palette) -> Line:
    """Return the line of a curve, which steps straight up or down between plateaus."""
    x = positions
    y = curve.values
    if curve.has_plateaus:
        runs = np.array(_runs(np.round(y, 6)))
        x = _edges(positions)[np.add(runs, (0, 1))].ravel()
        y = y[runs].ravel()
    return line(x, y, curve.colour, palette, width=2.2, dash=curve.dash)


def _decision_bands(positions: Floats, decisions: Ints, palette: Palette) -> tuple[Boxes, list[Key]]:
    """Return a band behind each stretch of the line that gets one action, and a legend entry for each action."""
    edges = _edges(positions).tolist()
    runs = _runs(decisions)
    colours = {action: tint(palette, action, _BAND_CONFIDENCE) for action in np.unique(decisions).tolist()}
    regions = [(edges[first], edges[last + 1], *_Y_SPAN) for first, last in runs]
    bands = Boxes(regions, [colours[int(decisions[first])] for first, _ in runs])
    actions = palette.costs.actions
    return bands, [Key(f"decides {actions[action]}", colour, bands=(colour,)) for action, colour in colours.items()]


def _plateau_labels(positions: Floats, curve: _Curve, ramp: _Curve, plot_width: float) -> list[Layer]:
    """Return the value of each plateau between 0 and 1, written beside the end at which the ramp is lower."""
    heights = np.round(curve.values, 6)
    labels: list[Layer] = []
    for first, last in _runs(heights):
        height = float(heights[first])
        if 0 < height < 1 and (last - first) / _N_POINTS * plot_width >= _MIN_PLATEAU_PIXELS:
            is_rising = ramp.values[first] < ramp.values[last]
            x = float(positions[first if is_rising else last])
            anchor = (1.1 if is_rising else -0.1, -0.1)
            labels.append(Text(x, height, format_number(height), curve.colour, anchor, bold=True, scale=0.9))
    return labels


def _values_at(positions: Floats, curves: list[_Curve], x: float, y: float) -> str:
    """List the value of each curve at the point of the line that is nearest to `x`."""
    nearest = np.abs(positions - x).argmin()
    return "\n".join(f"{curve.label}: {curve.values[nearest]:.2f}" for curve in curves)
