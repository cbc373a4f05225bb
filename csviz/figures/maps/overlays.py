"""These functions return the layers that are drawn over a surface: boundaries, text, the probe and ellipses."""

import textwrap
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import spread_sample
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, shortened
from csviz.data.dataset import Recipe
from csviz.experiment.differences import distinguishing_name
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Dash, Key, Layer, Line, Points, Region, Text
from csviz.figures.maps.lattice import depth_inside
from csviz.figures.maps.plane import Plane
from csviz.figures.maps.points import MAX_POINTS
from csviz.figures.maps.section_line import section_line
from csviz.figures.maps.shading import tint
from csviz.figures.maps.surface import Surface, image_pixels, surface_of
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene
from csviz.models.abilities import HasComponents
from csviz.runtime.decisions import regrets
from csviz.studies.draws import DRAWS_ON_A_MAP

_Pen = tuple[str, float, Dash, str | None]  # the colour, width, dash and halo of a `Line`

_MAX_ELLIPSES = 120
_MAX_CLASS_KEYS = 20
_SMALL_PLOT_SIDE = 200  # boundaries are thinner in a plot with a shorter side than this
_DECILE_DASHES: tuple[Dash, Dash] = ("dotted", "dashed")  # for the low and the high amount


@dataclass(frozen=True, eq=False)
class _Boundary:
    """A decision boundary to draw: whose it is, on which plane, and how it looks."""

    result: Result
    plane: Plane
    label: str
    colour: str
    width: float = 2.2
    dash: Dash = "dashed"
    halo: str | None = None


def boundaries(scene: Scene, plane: Plane, region: Region) -> tuple[list[Layer], list[Key]]:
    """Return the result's decision boundary, on top of those that it is compared with, and their legend entries."""
    width_scale = scene.style.scale * (0.75 if min(scene.plot_size) < _SMALL_PLOT_SIDE else 1)
    layers: list[Layer] = []
    keys = []
    for boundary in _boundaries_to_draw(scene, plane):
        model = boundary.result.model
        if not boundary.plane.can_evaluate(model):
            continue
        # The other boundaries hold still during a drag, so they stay cached at full quality.
        follows_costs = boundary.result is scene.result or boundary.result is scene.bayes
        quality = scene.quality if follows_costs else Quality.FINAL
        pen = (boundary.colour, boundary.width * width_scale, boundary.dash, boundary.halo)
        layers.insert(0, _boundary_line(boundary.plane, model, region, image_pixels(scene, quality), quality, pen))
        keys.append(Key(boundary.label, boundary.colour, dash=boundary.dash))
    if "draws" in scene.viewpoint.layers and scene.draws:
        colour = scene.palette.muted
        pen = (f"{colour}80", width_scale, "solid", None)
        pixels = image_pixels(scene, Quality.PREVIEW)
        layers[:0] = [_draw_line(plane, model, region, pixels, Quality.PREVIEW, pen) for model in scene.draws]
        noun = "other sample" if isinstance(scene.result.data.origin, Recipe) else "half sample"
        keys.append(Key(counted(len(scene.draws), noun), colour, dash="solid"))
    return layers, keys


def _boundaries_to_draw(scene: Scene, plane: Plane) -> list[_Boundary]:
    """List the boundaries from the top down: the result's own, the kept results', and those of the layers."""
    palette = scene.palette
    layers = scene.viewpoint.layers
    suffix = ", no limits" if scene.result.experiment.limits else ""
    wanted = [_Boundary(scene.result, plane, "boundary", palette.ink, width=1.7, dash="solid")]
    experiments = [result.experiment for result in (scene.result, *scene.pins)]
    for index, pin in enumerate(scene.pins):
        label = f"kept: {distinguishing_name(pin.experiment, experiments)}"
        wanted.append(_Boundary(pin, plane, label, palette.pin(index), halo=palette.paper))
    # A result that was kept and then edited is also the one from before. It is drawn once, as kept.
    before = scene.before
    if "before" in layers and before is not None and all(before.experiment is not kept for kept in experiments[1:]):
        wanted.append(_Boundary(before, plane, "before", palette.accent, width=2.4, halo=palette.paper))
    if "bayes" in layers and scene.bayes is not None:
        wanted.append(_Boundary(scene.bayes, plane, f"best possible (Bayes){suffix}", palette.ink, dash="dotted"))
    if "blind" in layers and scene.blind is not None:
        wanted.append(_Boundary(scene.blind, plane, f"cost-blind{suffix}", palette.ink))
    if "amounts" in layers:
        for (label, decile_plane), dash in zip(_planes_at_deciles(plane), _DECILE_DASHES, strict=False):
            wanted.append(_Boundary(scene.result, decile_plane, label, palette.pin(-1), dash=dash))
    return wanted


@cached()
def _planes_at_deciles(plane: Plane) -> list[tuple[str, Plane]]:
    """Return labelled copies of the plane, with the first held cost column at its first and at its last decile."""
    held_columns = [name for name in plane.cost_columns if name in plane.held]
    if not held_columns:
        return []
    name = held_columns[0]
    values = plane.projection.data.column(name).values[plane.projection.training_rows]
    deciles = np.nanquantile(values, [0.1, 0.9], method="nearest").tolist()
    return [
        (f"at {shortened(name, 20)} = {format_number(value)}", replace(plane, held={**plane.held, name: value}))
        for value in dict.fromkeys(deciles)  # only one, if the two are equal
    ]


def _trace_boundary(
    plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], quality: Quality, pen: _Pen
) -> Line:
    """Return a model's decision boundary in a region."""
    x, y = surface_of(plane, model, region, pixels, quality).boundary
    return Line(x, y, *pen)


# The lines of kept results, of the result before an edit and of other samples are reused for many frames.
_boundary_line = cached(maxsize=12)(_trace_boundary)
_draw_line = cached(maxsize=2 * DRAWS_ON_A_MAP)(_trace_boundary)


def class_keys(palette: Palette) -> list[Key]:
    """Return legend entries with a marker for each class, and a patch for each action that is not a class."""
    classes = palette.costs.classes
    keys = [Key(name, palette.class_colour(actual), palette.class_shape(actual)) for actual, name in enumerate(classes)]
    if len(classes) > _MAX_CLASS_KEYS:
        n_listed = _MAX_CLASS_KEYS - 1
        keys[n_listed:] = [Key(f"and {len(classes) - n_listed} more", palette.paper)]
    for action, name in enumerate(palette.costs.actions):
        if name not in classes:
            colour = tint(palette, action)
            keys.append(Key(name, colour, bands=(colour,)))
    return keys


def single_action_notice(scene: Scene, region: Region) -> list[Layer]:
    """Return a text that explains why every row gets the same action, or nothing if they do not."""
    result = scene.result
    palette = scene.palette
    if len(result.train) < 2 or len(palette.costs.actions) < 2:
        return []
    action = int(result.train.decisions[0])
    if any((outcome.decisions != action).any() for outcome in (result.train, result.test) if outcome):
        return []

    if not regrets(result.train.costs)[..., action, :].any():
        reason = "no choice costs less, whatever the class"
    elif len(np.unique(result.train.actual)) == 1:
        reason = "the training rows are all of one class"
    else:
        reason = "at these costs, the model is never sure enough to risk another choice"
    message = f"Every row gets “{palette.costs.actions[action]}”: {reason}."
    text = textwrap.fill(message, width=max(16, round(scene.plot_size[0] / 9)))
    left, right, bottom, top = region
    x = (left + right) / 2
    y = top - 0.04 * (top - bottom)
    return [Text(x, y, text, palette.ink, anchor=(0.5, 1), bold=True, backing=palette.paper + "e0")]


def region_names(scene: Scene, plane: Plane, surface: Surface) -> list[Layer]:
    """Return each action's name at a clear spot well inside its region, for when colour cannot tell them apart."""
    lattice = surface.lattice
    palette = scene.palette
    grid = surface.response.decisions.reshape(lattice.shape)
    is_interior = np.zeros(lattice.shape, dtype=bool)
    is_interior[:-1, :-1] = (grid[:-1, :-1] == grid[1:, :-1]) & (grid[:-1, :-1] == grid[:-1, 1:])
    points = plane.points[spread_sample(len(plane.points), MAX_POINTS)]
    point_counts, _, _ = np.histogram2d(points[:, 1], points[:, 0], (lattice.y, lattice.x))
    is_empty = np.pad(point_counts, (0, 1)) == 0

    # A good spot is far from any boundary, and better still if it is also far from any point.
    max_depth = max(2, min(lattice.shape) // 10)
    clearance = depth_inside(is_interior, max_depth) + 2 * depth_inside(is_interior & is_empty, max_depth)
    layers: list[Layer] = []
    for action in np.unique(grid[clearance > max_depth / 3]).tolist():
        best_node = np.argmax(clearance * (grid == action))
        x, y = lattice.coordinates(np.array([best_node]))[0].tolist()
        # Near the left or the right edge the text is anchored at that side, so that a long name grows inwards.
        x_anchor = 0.5 + round((x - lattice.x.mean()) / np.ptp(lattice.x) * 1.5) / 2
        name = textwrap.fill(palette.costs.actions[action], width=14, break_long_words=False)
        layers.append(Text(x, y, name, palette.ink, anchor=(x_anchor, 0.5), bold=True, scale=1.1))
    return layers


def section_marker(scene: Scene) -> tuple[list[Layer], list[Key]]:
    """Return the line of the cross-section for a file, and its legend entry. The window draws one that drags."""
    if not (scene.on_paper and scene.viewpoint.shows_section):
        return [], []
    palette = scene.palette
    x, y = np.reshape(section_line(scene), (2, 2)).T
    dash: Dash = "dashed" if scene.style.greyscale else "solid"  # there it has the boundary's colour
    layers: list[Layer] = [
        Line(x, y, palette.accent, width=1.8 * scene.style.scale, dash=dash, halo=palette.paper),
        Points(x, y, palette.accent, size=8 * scene.style.scale, edge=palette.paper),
    ]
    return layers, [Key("cross-section", palette.accent, dash=dash)]


def probe_marker(scene: Scene) -> list[Layer]:
    """Return a marker at the probe, if it is pinned."""
    if not scene.viewpoint.probe_pinned or scene.viewpoint.probe is None:
        return []
    x, y = np.array([scene.viewpoint.probe]).T
    palette = scene.palette
    return [Points(x, y, palette.ink, "plus", size=15 * scene.style.scale, edge=palette.paper)]


def ellipses(scene: Scene, plane: Plane) -> list[Layer]:
    """Return the outline of each Gaussian of a mixture at two standard deviations, projected as the points are."""
    model = scene.result.model
    projection = plane.projection
    is_wanted = "gaussians" in scene.viewpoint.layers and projection.axis_categories == (None, None)
    if not (is_wanted and isinstance(model.estimator, HasComponents)):
        return []
    # Each component is (class, weight, mean, covariance).
    heaviest = sorted(model.estimator.components(), key=lambda component: -component[1])[:_MAX_ELLIPSES]
    classes, _, means, covariances = (np.array(values) for values in zip(*heaviest, strict=True))

    columns = [model.encoder.positions(projection.data.features[column])[0] for column in projection.columns]
    plane_covariances = projection.to_plane.T @ covariances[:, columns][:, :, columns] @ projection.to_plane
    is_finite = np.isfinite(plane_covariances).all(axis=(1, 2))
    classes = classes[is_finite]
    centres = projection.project(means[is_finite][:, columns])
    variances, directions = np.linalg.eigh(plane_covariances[is_finite])
    semi_axes = directions * np.sqrt(np.abs(variances))[:, None]

    angles = np.append(np.linspace(0, 2 * np.pi, 49), np.nan)  # the NaN separates one ellipse from the next
    circle = 2 * np.array([np.cos(angles), np.sin(angles)])
    outlines = centres[..., None] + semi_axes @ circle  # shape (n_components, 2, n_angles)

    palette = scene.palette
    layers: list[Layer] = []
    for label in dict.fromkeys(classes.tolist()):
        x, y = np.hstack(outlines[classes == label])
        colour = palette.class_colour(model.class_order.tolist().index(label))
        layers.append(Line(x, y, mix_colours(colour, palette.ink, 0.2), width=1.1 * scene.style.scale))
    return layers
