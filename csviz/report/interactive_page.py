"""A web page with a slider for one cost or assumption, which needs no Python and no network.

Every position of the slider is a model that was really trained. The page holds each one's maps as pictures, its tables
as text and its values on a grid, and its script only shows the chosen one and looks values up.
"""

import zlib
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from csviz.common.arrays import fingerprint
from csviz.common.files import PathLike
from csviz.common.progress import quietly, report
from csviz.export.tables import table_rows
from csviz.figures.figure import Axis, Figure, Layer, Points, Region
from csviz.figures.maps.lattice import evaluate_on_plane
from csviz.figures.maps.plane import plane_of
from csviz.figures.maps.points import is_at_a_row, shows_individual_rows
from csviz.figures.maps.readout import share_surfaces
from csviz.figures.palette import Style
from csviz.figures.print.animation import DEFAULT_FRAMES, cost_positions, retrained_scene
from csviz.figures.print.panels import complete_scene
from csviz.figures.scene import Scene
from csviz.figures.views.catalog import draw
from csviz.report.rendering import ShadedTable, write_page
from csviz.runtime.decisions import regrets

_VIEWS = ("predictor", "adversary")
_MAP_SIDE = 400  # in CSS pixels, which the widths of lines and the sizes of markers are meant for
_DENSITY = 1.6  # pixels of a picture for each CSS pixel
_GRID_NODES = 65  # along each side of the grid of values
_MAX_TICKS = 7


@dataclass(frozen=True)
class Map:
    """One map at one position. Its ticks are pairs of a percentage of the way along an axis, and a label."""

    figure: Figure
    surface_url: str
    points_index: int | None  # among the page's pictures of points, which the positions share
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]


def write_interactive_page(
    scene: Scene, path: PathLike, assumption: str = "", n_positions: int = DEFAULT_FRAMES, *, with_rows: bool = False
) -> None:
    """Write the page for the named assumption, or without one for the scene's selected cost.

    A page is made to be handed out, so it draws rows of the user's own data only `with_rows`.
    """
    scene = _scene_for_page(scene, with_rows)
    costs = scene.result.experiment.costs
    slide = cost_positions(scene, n_positions, assumption)
    point_pictures: dict[str, str] = {}
    positions = []
    for index, (sheet, caption) in enumerate(zip(slide.sheets, slide.captions, strict=True)):
        report("Training a model for each position", index / len(slide.sheets))
        with quietly():
            trained = complete_scene(retrained_scene(scene, sheet, slide.cell), _VIEWS, isolate=True)
            positions.append({"caption": caption, **_position(trained, point_pictures)})
    write_page(
        "interactive.html",
        path,
        name=scene.result.data.name,
        model=scene.result.experiment.kind.title,
        subject=slide.subject,
        start=slide.present_index,
        positions=positions,
        point_pictures=list(point_pictures.values()),
        actions=costs.actions,
        n_nodes=_GRID_NODES,
    )


def _scene_for_page(scene: Scene, with_rows: bool) -> Scene:
    """Return the scene of the finished model, in the light style and at the size of the page's maps."""
    viewpoint = replace(scene.viewpoint, step=None, randomised=False, probe_pinned=False, shows_section=False)
    if not with_rows and is_at_a_row(scene):
        viewpoint = replace(viewpoint, held={}, row=None)
    if not with_rows and shows_individual_rows(scene):
        viewpoint = replace(viewpoint, points="none").with_layer("rings", on=False).with_layer("far", on=False)
    side = round(_MAP_SIDE * _DENSITY)
    result = scene.final or scene.result
    return Scene(result, viewpoint, Style(), pins=scene.pins, pixels=(side, side), density=_DENSITY, on_paper=True)


def _position(scene: Scene, point_pictures: dict[str, str]) -> dict[str, Any]:
    """Return all that the page shows for one trained model. Any new picture of points is added to `point_pictures`."""
    result = scene.result
    part = scene.viewpoint.rows
    outcome = scene.outcome
    wording = result.experiment.costs.wording
    figures = [draw(name, scene) for name in _VIEWS]
    return {
        "maps": [_map(figure, point_pictures) for figure in figures],
        "notes": list(dict.fromkeys(figure.note for figure in figures if figure.note)),
        "title": f"Mean {wording.noun} on {result.rows_phrase(part)}",
        "amount": wording.amount(outcome.mean_cost),
        "interval": wording.range(outcome.interval),
        "costs_title": wording.plural.capitalize(),
        "costs": ShadedTable.of(table_rows(result, "costs"), regrets(outcome.typical_costs), scene.palette),
        "confusion": ShadedTable.of(table_rows(result, "confusion", part), outcome.burden, scene.palette),
        "grid": _grid_of_values(scene, figures[0]),
    }


def _map(figure: Figure, point_pictures: dict[str, str]) -> Map:
    """Render a map. Its points seldom change with the costs, so they are a picture of their own, stored once."""
    region = (*figure.x.span, *figure.y.span)
    points = [layer for layer in figure.layers if isinstance(layer, Points)]
    others = [layer for layer in figure.layers if not isinstance(layer, Points)]
    points_index = None
    if points:
        key = fingerprint(region, *(value for layer in points for value in vars(layer).values()))
        if key not in point_pictures:
            point_pictures[key] = _picture_url(points, region)
        points_index = list(point_pictures).index(key)
    return Map(figure, _picture_url(others, region), points_index, _ticks(figure.x), _ticks(figure.y))


def _picture_url(layers: Sequence[Layer], region: Region) -> str:
    """Return the URL that embeds a picture of these layers."""
    from csviz.figures.print.page import render_layers

    picture = render_layers(layers, region, _MAP_SIDE, _DENSITY)
    return f"data:image/webp;base64,{b64encode(picture).decode()}"


def _ticks(axis: Axis) -> list[tuple[float, str]]:
    """Return an axis's ticks, each with how far along the axis it lies, as a percentage."""
    from matplotlib.ticker import MaxNLocator

    low, high = axis.span
    ticks = axis.ticks
    if ticks is None:
        ticks = [(value, f"{value + 0:,.10g}") for value in MaxNLocator(_MAX_TICKS - 1).tick_values(low, high)]
    visible = [(round(100 * (value - low) / (high - low), 2), text) for value, text in ticks if low <= value <= high]
    return visible[:: 1 + (len(visible) - 1) // _MAX_TICKS] if visible else []


def _grid_of_values(scene: Scene, figure: Figure) -> dict[str, Any]:
    """Return the model's values at the nodes of a grid over the map, for the script to look up.

    The bytes are planes of one byte a node, from the bottom row up: the decision, and then the percentages of each
    surface in turn. They are compressed, and written in base64.
    """
    model = scene.result.model
    x = np.linspace(*figure.x.span, _GRID_NODES)
    y = np.linspace(*figure.y.span, _GRID_NODES)
    nodes = np.column_stack([np.tile(x, len(y)), np.repeat(y, len(x))])
    response = evaluate_on_plane(plane_of(scene.result, scene.viewpoint), model, nodes)
    surfaces = share_surfaces(model, response)
    percentages = [np.round(100 * np.nan_to_num(shares)).T for _, _, shares in surfaces]
    planes = np.vstack([response.decisions, *percentages]).astype(np.uint8)  # `MAX_ACTIONS` fits in a byte
    return {
        "x": _coordinate_names(figure.x, x.tolist()),
        "y": _coordinate_names(figure.y, y.tolist()),
        "surfaces": [{"title": title, "names": names} for title, names, _ in surfaces],
        "bytes": b64encode(zlib.compress(planes.tobytes(), level=9)).decode(),
    }


def _coordinate_names(axis: Axis, values: list[float]) -> dict[str, Any]:
    """Return an axis's name, and the text of each of these values along it: a number, or the nearest category."""
    if axis.ticks:
        ticks = axis.ticks
        texts = [min(ticks, key=lambda tick: abs(tick[0] - value))[1] for value in values]
    else:
        decimals = max(0, 2 - int(np.floor(np.log10(abs(values[-1] - values[0])))) + 1)
        texts = [f"{value:,.{decimals}f}" for value in values]
    return {"name": axis.label, "texts": texts}
