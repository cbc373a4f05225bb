"""This view draws what the adversary maximises at the probed point, over all distributions of the class.

That is a set of lines for two classes, and a triangle for three (Figs. 2 and 3 of Asif et al.). For a model with
posteriors there are no potentials, and the same pictures show each action's risk.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.text import round_up, whole_name
from csviz.costs.wording import Wording
from csviz.figures.elements import DASHES, belief_name, dots, line, padded_span, placeholder, risk_label, risk_name
from csviz.figures.figure import Axis, Figure, Image, Key, Layer, Text
from csviz.figures.headings import ColumnHeadings, wrap_name
from csviz.figures.maps.probe import probe_at
from csviz.figures.maps.shading import stripe_colour
from csviz.figures.palette import Palette, mix_colours, rgb_channels
from csviz.figures.scene import Scene

_TRIANGLE_HEIGHT = np.sqrt(3) / 2
# Multiplying a distribution over three classes by this gives its position in the triangle.
_TRIANGLE_CORNERS = np.array([[0, 0], [1, 0], [0.5, _TRIANGLE_HEIGHT]])
_TRIANGLE_IMAGE_SIZE = 320
_MAX_ACTION_KEYS = 6
_MAX_LABEL_LINES = 2
_MIN_CORNER_LETTERS = 8
_OPTIMUM_LABEL = "adversary's best"
_TRIANGLE_CAPTION = "Each mix of labels, by the predictor's best reply."
_AS_COSTS = Wording()
# The next two are in pixels.
_LETTER_WIDTH = 7.0
_LINE_HEIGHT = 19.0


def objective(scene: Scene) -> Figure:
    """Draw the adversary's objective at the probe, or the least risk for a model that plays no game."""
    probe = probe_at(scene)
    result = scene.result
    palette = scene.palette
    if probe.belief is None or len(probe.belief) not in (2, 3):
        return placeholder("The adversary's objective", "Drawn for two or three classes.", palette)
    n_classes = len(probe.belief)
    draw = objective_lines if n_classes == 2 else partial(objective_triangle, plot_size=scene.plot_size)
    if probe.potentials is not None:
        figure = draw(probe.costs, probe.potentials, palette, marked=probe.belief)
        return replace(figure, title=f"Adversary's objective at {probe.point_text}")

    label = f"{belief_name(result)}s here"
    gains = palette.costs.gains
    if n_classes == 2:
        draw = partial(objective_lines, wording=palette.costs.wording)
    figure = draw(probe.costs, np.zeros(n_classes), palette, marked=probe.belief, marked_label=label)
    title = f"The {'greatest' if gains else 'least'} {risk_name(result)} at {probe.point_text}"
    if n_classes == 3:
        does_best = "earns most" if gains else "risks least"
        caption = f"Each region names the action that {does_best} there."
        return replace(figure, title=title, note=figure.note.removesuffix(_TRIANGLE_CAPTION) + caption)
    x_axis = replace(figure.x, label=f"{belief_name(result)} of {whole_name(palette.costs.classes[1])}")
    y_axis = replace(figure.y, label=risk_label(result))
    return replace(figure, title=title, x=x_axis, y=y_axis, note="")


def objective_lines(
    costs: Floats,
    potentials: Floats,
    palette: Palette,
    marked: Floats | None = None,
    marked_label: str = _OPTIMUM_LABEL,
    wording: Wording = _AS_COSTS,
) -> Figure:
    """Draw each action's expected payoff against the share of the second class, and their lower envelope.

    `costs` has shape (n_actions, 2), and `potentials` has shape (2,). `marked` is a distribution over the classes to
    mark, which by default is the adversary's optimal strategy. `wording` gives the sign of the heights.
    """
    payoff = costs + potentials
    names = palette.costs.actions
    if marked is None:
        marked = _optimal_adversary(costs, potentials, palette)

    # The lower envelope bends only where two lines cross.
    slopes = payoff[:, 1] - payoff[:, 0]
    with np.errstate(all="ignore"):
        crossings = (payoff[:, None, 0] - payoff[:, 0]) / (slopes - slopes[:, None])
    envelope_x = np.unique([0, 1, *crossings[(crossings > 0) & (crossings < 1)]])
    envelope_y = (payoff[:, :1] + slopes[:, None] * envelope_x).min(axis=0)
    envelope_colour = mix_colours(palette.paper, palette.ink, 0.36 if palette.style.dark else 0.18)
    layers: list[Layer] = [line(envelope_x, wording.signed(envelope_y), envelope_colour, palette, width=8)]

    legend = []
    for action, ends in enumerate(wording.signed(payoff)):
        dash = DASHES[action % len(DASHES)] if palette.style.greyscale else "solid"
        colour = palette.ink if palette.style.greyscale else palette.colour(action)
        layers.append(line([0, 1], ends, colour, palette, width=2, dash=dash))
        legend.append(Key(f"choose {whole_name(names[action])}", colour, dash=dash))

    y_span = padded_span(wording.signed(payoff))
    x = marked[1]
    y = wording.signed((payoff @ marked).min())
    layers.append(line([x, x], [y_span[0], y], palette.accent, palette, width=1.2, dash="dotted"))
    layers.append(dots(x, y, palette.accent, palette, size=11))
    return Figure(
        "The adversary's objective",
        Axis(f"adversary's share for {whole_name(palette.costs.classes[1])}", (-0.02, 1.02)),
        Axis("cost + potential", y_span),
        layers,
        [*legend[:_MAX_ACTION_KEYS], Key(marked_label, palette.accent, "circle")],
        note="The adversary goes where the lowest line is highest.",
    )


def objective_triangle(
    costs: Floats,
    potentials: Floats,
    palette: Palette,
    marked: Floats | None = None,
    marked_label: str = _OPTIMUM_LABEL,
    plot_size: tuple[float, float] = (300, 300),
) -> Figure:
    """Draw the simplex of three classes, divided by the predictor's best response, with contours of the payoff.

    `costs` has shape (n_actions, 3), and `potentials` has shape (3,). `marked` is as in `objective_lines`.
    """
    width, height = plot_size
    line_length = max(_MIN_CORNER_LETTERS, int(min(width / 1.1, height) / 2 / _LETTER_WIDTH) - 4)
    corners = ColumnHeadings.of(palette.costs.classes, line_length, _MAX_LABEL_LINES)
    free_height = height - 2 * corners.n_lines * _LINE_HEIGHT
    side_pixels = max(min(width / 1.1, free_height / _TRIANGLE_HEIGHT), 20)
    payoff = costs + potentials
    names = palette.costs.actions
    if marked is None:
        marked = _optimal_adversary(costs, potentials, palette)
    polygons = {action: _best_response_polygon(payoff, action) for action in range(len(payoff))}
    polygons = {action: vertices for action, vertices in polygons.items() if len(vertices) > 2}
    levels = _contour_levels(np.concatenate([vertices @ payoff[action] for action, vertices in polygons.items()]))

    layers: list[Layer] = [_triangle_image(payoff, palette)]
    labels: list[Layer] = []
    for action, vertices in polygons.items():
        segments = [_cut_polygon(vertices, vertices @ payoff[action] - level) for level in levels]
        contours = [np.vstack([segment, np.full(3, np.nan)]) for segment in segments if len(segment) == 2]
        if contours:
            x, y = (np.vstack(contours) @ _TRIANGLE_CORNERS).T
            layers.append(line(x, y, palette.ink + "40", palette, width=0.8))
        x, y = (np.vstack([vertices, vertices[:1]]) @ _TRIANGLE_CORNERS).T
        layers.append(line(x, y, palette.ink, palette, width=1.3))
        labels += _polygon_label(x, y, corners.numbers.get(names[action], names[action]), side_pixels, palette)
    layers += labels
    layers += _corner_labels(corners.texts, side_pixels, palette)
    x, y = marked @ _TRIANGLE_CORNERS
    layers.append(dots(x, y, palette.accent, palette, size=12))

    y_margin = corners.n_lines * _LINE_HEIGHT / side_pixels
    contour_colour = mix_colours(palette.paper, palette.ink, 0.3)
    return Figure(
        "The adversary's objective",
        Axis("", (-0.05, 1.05), visible=False),
        Axis("", (-y_margin, _TRIANGLE_HEIGHT + y_margin), visible=False),
        layers,
        [Key(marked_label, palette.accent, "circle"), Key("equal value", contour_colour, dash="solid")],
        note=f"{corners.key} {_TRIANGLE_CAPTION}".strip(),
        equal_scales=True,
    )


def _optimal_adversary(costs: Floats, potentials: Floats, palette: Palette) -> Floats:
    """Solve the game, and return the adversary's strategy, shape (n_classes,)."""
    from csviz.solvers.games import solve_games

    return solve_games(palette.costs.matrix(costs), potentials[None]).adversary[0]


def _contour_levels(values: Floats) -> Floats:
    """Return up to about nine round levels within the range of the values, or none if the values are all equal."""
    value_range = np.ptp(values)
    if not value_range > 1e-12 * np.abs(values).max():
        return np.zeros(0)
    step = round_up(value_range / 9)
    return step * np.arange(np.ceil(values.min() / step), values.max() / step)


def _corner_labels(texts: Sequence[str], side_pixels: float, palette: Palette) -> list[Layer]:
    """Return the name of the class at each corner: under the two bottom corners, and over the top one."""
    labels: list[Layer] = []
    for text, (x, y) in zip(texts, _TRIANGLE_CORNERS.tolist(), strict=False):
        is_bottom = y == 0
        offset = (-4 if is_bottom else 3) / side_pixels
        anchor = (x, 1.0 if is_bottom else 0.0)
        labels.append(Text(x, y + offset, f"all {text}", palette.ink, anchor, scale=0.9))
    return labels


def _polygon_label(x: Floats, y: Floats, name: str, side_pixels: float, palette: Palette) -> list[Layer]:
    """Return an action's name if it fits inside a closed outline. Otherwise the outline's colour names it."""
    twice_area = abs(x[:-1] @ y[1:] - x[1:] @ y[:-1])
    perimeter = np.hypot(np.diff(x), np.diff(y)).sum() or 1
    inner_diameter = 2 * twice_area / perimeter * side_pixels  # roughly that of the inscribed circle
    n_letters = int(inner_diameter / _LETTER_WIDTH)
    lines = wrap_name(name, max(n_letters, 3))
    if n_letters <= 1 or max(map(len, lines), default=0) > max(n_letters, 3) or len(lines) > _MAX_LABEL_LINES:
        return []
    text = "\n".join(lines)
    if n_letters > 7:
        text = f"choose\n{text}"
    return [Text(float(x[:-1].mean()), float(y[:-1].mean()), text, palette.ink, scale=0.9)]


def _best_response_polygon(payoff: Floats, action: int) -> Floats:
    """Return the polygon of class distributions to which `action` is the best response, shape (n_vertices, 3).

    Of several actions with equal payoffs, only the first gets a polygon.
    """
    vertices = np.eye(3)
    for other, other_payoff in enumerate(payoff):
        if other < action and (other_payoff == payoff[action]).all():
            return np.zeros((0, 3))
        vertices = _cut_polygon(vertices, vertices @ (payoff[action] - other_payoff), keep_below=True)
    return vertices


def _cut_polygon(vertices: Floats, heights: Floats, keep_below: bool = False) -> Floats:
    """Return the points at which a polygon's sides cross height zero, given the height of each vertex.

    With `keep_below`, return the whole part of the polygon that is at or below zero. The shape is (n_points, 3).
    """
    points = []
    for index, (vertex, height) in enumerate(zip(vertices, heights, strict=True)):
        next_index = (index + 1) % len(vertices)
        next_height = heights[next_index]
        if keep_below and height <= 0:
            points.append(vertex)
        if (height <= 0) != (next_height <= 0):
            points.append(vertex + (vertices[next_index] - vertex) * height / (height - next_height))
    return np.reshape(points, (-1, 3))


def _triangle_image(payoff: Floats, palette: Palette) -> Image:
    """Return the triangle coloured by the best response. Its jagged edges are hidden under the outlines."""
    size = _TRIANGLE_IMAGE_SIZE
    centres = (np.arange(size, dtype=np.float32) + 0.5) / size
    x = centres[None, :]
    y = centres[:, None]
    shares = [1 - x - y / 2, x - y / 2, y]  # each pixel's distribution over the classes

    # Payoffs are taken relative to the first action's and scaled, so that float32 is precise enough.
    differences = payoff - payoff[0]
    relative_payoff = (differences / (np.abs(differences).max() or 1)).astype(np.float32)
    min_values = np.zeros((size, size), np.float32)
    best_actions = np.zeros((size, size), np.uint8)
    for action, row in enumerate(relative_payoff[1:], start=1):
        values = row[0] * shares[0] + row[1] * shares[1] + row[2] * shares[2]
        best_actions[values < min_values] = action
        min_values = np.minimum(min_values, values)

    colours = [(*rgb_channels(stripe_colour(palette, palette.colour(action))), 215) for action in range(len(payoff))]
    colours.append((*rgb_channels(palette.paper), 0))  # transparent, for the pixels outside the triangle
    best_actions[(shares[0] < 0) | (shares[1] < 0)] = len(colours) - 1
    return Image(np.array(colours, np.uint8).take(best_actions, axis=0), (0, 1, 0, _TRIANGLE_HEIGHT))
