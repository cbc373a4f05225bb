"""What is drawn over a surface: boundaries, the data's points, rings, the probe and a mixture's ellipses."""

import numpy as np

from csviz.common.arrays import Bools, Floats, Ints, spread_sample
from csviz.common.text import shortened
from csviz.experiment.result import Result
from csviz.figures.figure import Dash, Key, Layer, Line, Points, Region, Text
from csviz.figures.maps.plane import Plane
from csviz.figures.maps.surface import Surface, boundary_of
from csviz.figures.palette import Palette, mixed
from csviz.figures.scene import Scene
from csviz.models.abilities import HasComponents

MOST_POINTS = 20_000
_MOST_RINGS = 2000
_MOST_ELLIPSES = 120
_MOST_KEYS = 20


def boundaries(scene: Scene, plane: Plane, region: Region, pixels: tuple[int, int]) -> tuple[list[Layer], list[Key]]:
    """The result's own boundary, over those that it is compared with."""
    palette, viewpoint = scene.palette, scene.viewpoint
    wanted: list[tuple[Result | None, str, str, float, Dash]] = [
        (scene.result, "boundary", palette.ink, 1.7, "solid"),
        (scene.before if viewpoint.ghost else None, "before", mixed(palette.ink, palette.paper, 0.2), 1.3, "dotted"),
        (scene.bayes if viewpoint.bayes else None, "best possible (Bayes)", palette.accent, 1.6, "dashed"),
    ]
    for number, pin in enumerate(scene.pins):
        wanted.append((pin, f"pin {number + 1}: {pin.model.kind.title}", palette.pin(number), 1.4, "dashed"))
    layers: list[Layer] = []
    keys, weight = [], scene.style.scale * (0.75 if min(scene.room) < 200 else 1)
    for result, label, colour, width, dash in wanted:
        if result is not None and plane.suits(result.model):
            x, y = boundary_of(plane, result.model, region, pixels, scene.coarse)
            layers.insert(0, Line(x, y, colour, width * weight, dash))
            keys.append(Key(label, colour, dash=dash))
    return layers, keys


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


def data_points(scene: Scene, plane: Plane, region: Region) -> tuple[list[Layer], str]:
    """A layer for each class, the rarest on top, and a note if some points are left out."""
    result, viewpoint, palette = scene.result, scene.viewpoint, scene.palette
    if viewpoint.points == "none":
        return [], ""
    rows = np.arange(len(result.data)) if viewpoint.points == "all" else result.outcome(viewpoint.rows).rows
    note = ""
    area = scene.pixels[0] * scene.pixels[1] / scene.density**2
    most = min(MOST_POINTS, max(5000, round(area / 16)))  # more would only cover each other
    if len(rows) > most:
        rows = _within(plane.points, rows, region)
    if len(rows) > most:
        every = -(-len(rows) // most)
        rows = rows[_scrambled(result.data.row_ids[rows]) % every == 0]
        note = f"About one point in {every} is drawn; zoom in for more."
    size = _marker_size(scene, len(rows))
    edge = palette.paper if size >= 4 else None
    actual, layers = result.data.y[rows], list[Layer]()
    counts = np.bincount(actual)
    for label in np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist():
        x, y = plane.points[rows[actual == label]].T
        outline = palette.ink if scene.style.greyscale and edge else edge
        layers.append(Points(x, y, palette.colour(label), palette.shape(label), size * scene.style.scale, outline))
    return layers, note


def rings(scene: Scene, plane: Plane, region: Region) -> tuple[list[Layer], list[Key]]:
    """Round the rows of the selected cell of the confusion matrix."""
    palette, cell = scene.palette, scene.cell
    if cell is None or scene.viewpoint.points == "none":
        return [], []
    rows = _within(plane.points, scene.result.outcome(scene.viewpoint.rows).rows_in(*cell), region)
    x, y = plane.points[rows[spread_sample(len(rows), _MOST_RINGS)]].T
    size = _marker_size(scene, len(scene.outcome)) + (6 if len(rows) <= 12 else 4 if len(rows) <= 60 else 2.5)
    colour = palette.accent + ("" if len(rows) <= 12 else "b8" if len(rows) <= 60 else "80")  # a crowd is fainter
    label = cell_phrase(scene) + (f" ({_MOST_RINGS:,} of {len(rows):,})" if len(rows) > _MOST_RINGS else "")
    layer = Points(x, y, colour, size=size * scene.style.scale, hollow=True)
    return [layer], [Key(label, palette.accent, "circle", hollow=True)]


def cell_phrase(scene: Scene, cell: tuple[int, int] | None = None, most: int = 14) -> str:
    """The rows of a cell, the selected one by default: "D predicted as A"."""
    costs = scene.result.experiment.costs
    action, actual = cell or scene.cell or (0, 0)
    name, chosen = shortened(costs.classes[actual], most), costs.actions[action]
    return (
        f"{name} predicted as {shortened(chosen, most)}"
        if action < len(costs.classes)
        else f"{name} → {shortened(chosen, most + 8)}"
    )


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
    if not isinstance(model.estimator, HasComponents) or projection.lanes != (None, None):
        return []
    columns = [model.encoder.positions(model.features[column])[0] for column in projection.columns]
    turn = np.linspace(0, 2 * np.pi, 49)
    circle, outlines = 2 * np.array([np.cos(turn), np.sin(turn)]), dict[int, list[Floats]]()
    heaviest = sorted(model.estimator.components(), key=lambda component: -component[1])[:_MOST_ELLIPSES]
    for owner, _, mean, covariance in heaviest:
        flat = projection.forward.T @ covariance[np.ix_(columns, columns)] @ projection.forward
        if np.isfinite(flat).all():
            variances, directions = np.linalg.eigh(flat)
            outline = projection.project(mean[columns])[:, None] + directions * np.sqrt(np.abs(variances)) @ circle
            outlines.setdefault(owner, []).extend([outline, np.full((2, 1), np.nan)])
    layers: list[Layer] = []
    for owner, pieces in outlines.items():
        x, y = np.hstack(pieces)
        colour = palette.colour(model.action_order.tolist().index(owner))
        layers.append(Line(x, y, mixed(colour, palette.ink, 0.2), 1.1 * scene.style.scale))
    return layers


def _marker_size(scene: Scene, count: int) -> float:
    """Smaller in a crowd and in a small plot, in steps of half a pixel."""
    side = float(np.sqrt(np.prod(scene.room)))
    return round(2 * min(max(1.5 * (side**2 / max(count, 1)) ** 0.25, 2.5), 3 + side / 100, 8)) / 2


def _depth(inside: Bools, most: int) -> Ints:
    """How many steps, up to `most`, each node is from the outside."""
    depth = np.zeros(inside.shape, dtype=np.intp)
    for _ in range(most):
        around = np.pad(inside, 1)
        inside = inside & around[:-2, 1:-1] & around[2:, 1:-1] & around[1:-1, :-2] & around[1:-1, 2:]
        depth += inside
    return depth


def _within(points: Floats, rows: Ints, region: Region) -> Ints:
    x, y = points[rows].T
    return rows[(x >= region[0]) & (x <= region[1]) & (y >= region[2]) & (y <= region[3])]


def _scrambled(ids: Ints) -> Ints:
    """Fixed for a row, so that the same points stay through a pan, and blind to any rhythm in the file's order."""
    return (ids.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40)).astype(np.intp)
