"""What is drawn over a surface: boundaries, words, the probe and a mixture's ellipses."""

import textwrap
from dataclasses import replace

import numpy as np

from csviz.common.arrays import Bools, Ints, spread_sample
from csviz.common.cache import cached
from csviz.common.quality import Quality
from csviz.common.text import format_number, shortened
from csviz.experiment.differences import name_among
from csviz.experiment.result import Result
from csviz.experiment.table_model import TableModel
from csviz.figures.figure import Dash, Key, Layer, Line, Points, Region, Text
from csviz.figures.maps.plane import Plane
from csviz.figures.maps.points import MOST_POINTS
from csviz.figures.maps.surface import Surface, image_pixels, surface_of
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene
from csviz.models.abilities import HasComponents
from csviz.runtime.decisions import regrets

_Pen = tuple[str, float, Dash, str | None]  # as in a `Line`

_MOST_ELLIPSES = 120
_MOST_KEYS = 20
_OTHER_RULES = ("before", "bayes", "blind")  # each is a layer, and a field of the scene
_LOW_AND_HIGH: tuple[Dash, Dash] = ("dotted", "dashed")


def boundaries(scene: Scene, plane: Plane, region: Region) -> tuple[list[Layer], list[Key]]:
    """The result's own boundary, over those that it is compared with."""
    palette, viewpoint = scene.palette, scene.viewpoint
    before, bayes, blind = (getattr(scene, name) if name in viewpoint.layers else None for name in _OTHER_RULES)
    unlimited = ", no limits" if scene.result.experiment.limits else ""
    wanted: list[tuple[Result | None, Plane, str, str, float, Dash]] = [
        (scene.result, plane, "boundary", palette.ink, 1.7, "solid"),
        (before, plane, "before", palette.accent, 2.4, "dashed"),
        (bayes, plane, f"best possible (Bayes){unlimited}", palette.ink, 2.2, "dotted"),
        (blind, plane, f"cost-blind{unlimited}", palette.ink, 2.2, "dashed"),
    ]
    ends = _at_other_amounts(plane) if "amounts" in viewpoint.layers else []
    for (label, moved), dash in zip(ends, _LOW_AND_HIGH, strict=False):
        wanted.append((scene.result, moved, label, palette.pin(-1), 2.2, dash))
    compared = [one.experiment for one in (scene.result, *scene.pins)]
    for number, pin in enumerate(scene.pins):
        label = f"kept: {name_among(pin.experiment, compared)}"
        wanted.append((pin, plane, label, palette.pin(number), 1.4, "dashed"))
    layers: list[Layer] = []
    keys, weight = [], scene.style.scale * (0.75 if min(scene.room) < 200 else 1)
    for result, where, label, colour, width, dash in wanted:
        if result is not None and where.suits(result.model):
            is_moving = result is scene.result or result is scene.bayes  # in a drag the others hold still
            quality = scene.quality if is_moving else Quality.FINAL
            pixels = image_pixels(scene, quality)
            pen = colour, width * weight, dash, palette.paper if label == "before" else None
            layers.insert(0, _boundary(where, result.model, region, pixels, quality, pen))
            keys.append(Key(label, colour, dash=dash))
    return layers, keys


@cached()
def _at_other_amounts(plane: Plane) -> list[tuple[str, Plane]]:
    """The plane with the first held column that gives a cost at its first and its last decile, each with its name."""
    for name in (name for name in plane.cost_columns if name in plane.held):
        values = plane.projection.data.column(name).values[plane.projection.training]
        deciles = dict.fromkeys(np.nanquantile(values, [0.1, 0.9], method="nearest").tolist())
        return [
            (f"at {shortened(name, 20)} = {format_number(value)}", replace(plane, held={**plane.held, name: value}))
            for value in deciles
        ]
    return []


@cached(maxsize=12)  # those of pins and of the result before an edit outlast many frames
def _boundary(
    plane: Plane, model: TableModel, region: Region, pixels: tuple[int, int], quality: Quality, pen: _Pen
) -> Line:
    x, y = surface_of(plane, model, region, pixels, quality).boundary
    return Line(x, y, *pen)


def class_keys(palette: Palette) -> list[Key]:
    """A marker for each class, and a patch for each extra action."""
    names, n_classes = palette.costs.actions, len(palette.costs.classes)
    keys = [
        Key(shortened(name, 20), palette.colour(action), palette.shape(action) if action < n_classes else None)
        for action, name in enumerate(names)
    ]
    if n_classes > _MOST_KEYS:
        keys[_MOST_KEYS - 1 : n_classes] = [Key(f"and {n_classes - _MOST_KEYS + 1} more", palette.paper)]
    return keys


def single_answer(scene: Scene, region: Region) -> list[Layer]:
    """Says so, and why, when every row gets the same action."""
    result, palette = scene.result, scene.palette
    action, parts = int(result.train.decisions[0]), filter(None, (result.train, result.test))
    if len(result.train) < 2 or len(palette.costs.actions) < 2 or any((p.decisions != action).any() for p in parts):
        return []
    if not regrets(result.train.costs)[..., action, :].any():
        why = "no choice costs less, whatever the class"
    elif len(np.unique(result.train.actual)) == 1:
        why = "the training rows are all of one class"
    else:
        why = "at these costs, the model is never sure enough to risk another choice"
    said = f"Every row gets “{shortened(palette.costs.actions[action], 20)}”: {why}."
    text = "\n".join(textwrap.wrap(said, max(16, round(scene.room[0] / 9))))
    x, y = (region[0] + region[1]) / 2, region[3] - 0.04 * (region[3] - region[2])
    return [Text(x, y, text, palette.ink, (0.5, 1), bold=True, backing=palette.paper + "e0")]


def region_names(scene: Scene, plane: Plane, surface: Surface) -> list[Layer]:
    """Each action's name, in a clear spot well inside its region, for where colour cannot tell them apart."""
    lattice, palette = surface.lattice, scene.palette
    grid = surface.response.decisions.reshape(lattice.shape)
    calm = np.zeros(lattice.shape, dtype=bool)
    calm[:-1, :-1] = (grid[:-1, :-1] == grid[1:, :-1]) & (grid[:-1, :-1] == grid[:-1, 1:])
    points = plane.points[spread_sample(len(plane.points), MOST_POINTS)]
    taken = np.histogram2d(points[:, 1], points[:, 0], (lattice.y, lattice.x))[0]
    reach = max(2, min(lattice.shape) // 10)
    room = _depth(calm, reach) + 2 * _depth(calm & (np.pad(taken, (0, 1)) == 0), reach)
    layers: list[Layer] = []
    for action in np.unique(grid[room > reach / 3]).tolist():
        ((x, y),) = lattice.place(np.argmax(room * (grid == action), keepdims=True).ravel()).tolist()
        across = 0.5 + round((x - lattice.x.mean()) / np.ptp(lattice.x) * 1.5) / 2  # long names grow inwards
        layers.append(Text(x, y, shortened(palette.costs.actions[action], 14), palette.ink, (across, 0.5), True, 1.1))
    return layers


def probe_marker(scene: Scene) -> list[Layer]:
    if not scene.viewpoint.probe_pinned or scene.viewpoint.probe is None:
        return []
    x, y = np.array([scene.viewpoint.probe]).T
    return [Points(x, y, scene.palette.ink, "plus", 15 * scene.style.scale, scene.palette.paper)]


def ellipses(scene: Scene, plane: Plane) -> list[Layer]:
    """Each Gaussian of a mixture at two standard deviations, projected as the points are."""
    model, projection, palette = scene.result.model, plane.projection, scene.palette
    is_wanted = "gaussians" in scene.viewpoint.layers and projection.lanes == (None, None)
    if not (is_wanted and isinstance(model.estimator, HasComponents)):
        return []
    columns = [model.encoder.positions(projection.data.features[column])[0] for column in projection.columns]
    turn = np.append(np.linspace(0, 2 * np.pi, 49), np.nan)
    circle = 2 * np.array([np.cos(turn), np.sin(turn)])
    heaviest = sorted(model.estimator.components(), key=lambda component: -component[1])[:_MOST_ELLIPSES]
    owners, _, means, covariances = map(np.array, zip(*heaviest, strict=True))
    flat = projection.forward.T @ covariances[:, columns][:, :, columns] @ projection.forward
    finite = np.isfinite(flat).all(axis=(1, 2))
    variances, directions = np.linalg.eigh(flat[finite])
    centres = projection.project(means[finite][:, columns])
    outlines = centres[..., None] + directions * np.sqrt(np.abs(variances))[:, None] @ circle
    layers: list[Layer] = []
    for owner in dict.fromkeys(owners[finite].tolist()):
        x, y = np.hstack(outlines[owners[finite] == owner])
        colour = palette.colour(model.action_order.tolist().index(owner))
        layers.append(Line(x, y, mix_colours(colour, palette.ink, 0.2), 1.1 * scene.style.scale))
    return layers


def _depth(inside: Bools, most: int) -> Ints:
    """How many steps, up to `most`, each node is from the outside."""
    depth = np.zeros(inside.shape, dtype=np.intp)
    for _ in range(most):
        around = np.pad(inside, 1)
        inside = inside & around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
        depth += inside
    return depth
