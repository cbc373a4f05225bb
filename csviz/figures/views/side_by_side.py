"""These views show two models side by side: a map and a confusion matrix for each.

A `side` is 0 for the model on the left, and 1 for that on the right.
"""

import textwrap
from dataclasses import replace

from csviz.common.quality import Quality
from csviz.common.text import percent
from csviz.evaluation.model_pair import pair_names
from csviz.experiment.result import Result
from csviz.figures.elements import format_costs, join_sentences, line, placeholder
from csviz.figures.figure import Figure, Key, Text
from csviz.figures.maps import shading
from csviz.figures.maps.painter import painter_of
from csviz.figures.maps.plane import plane_of, visible_region
from csviz.figures.scene import Scene
from csviz.figures.views.tables import confusion_table

_PIXELS_PER_LETTER = 8
_SHARED_LAYERS = ("rings", "far", "amounts", "bayes")  # the others belong to the scene's own model, or would crowd it


def pair_map(side: int, scene: Scene) -> Figure:
    """Draw one model's decisions, shaded where the other model decides differently."""
    result = _result_on(side, scene)
    if result is None:
        return _empty_map(side, scene)
    own_scene = _scene_of(result, scene)
    painter = painter_of(own_scene)
    title = f"{_model_title(side, scene)}: {_mean_cost_text(side, scene)}"
    other = _result_on(1 - side, scene)
    if other is None:
        return painter.draw_decisions(title)

    other_surface = painter_of(_scene_of(other, scene)).surface
    disagree = painter.surface.pixel_actions != other_surface.pixel_actions
    figure = painter.draw_decisions(title, shaded=disagree)
    palette = scene.palette
    shades = tuple(shading.shaded_colour(palette, action) for action in range(min(2, len(palette.costs.actions))))
    keys = [
        Key("the other model's boundary", palette.muted, dash="dashed"),
        Key("the models disagree", shades[0], bands=shades),
    ]
    image, *overlay = figure.layers
    other_boundary = line(*other_surface.boundary, palette.muted, palette, width=1.1, dash="dashed")
    return replace(
        figure,
        layers=[image, other_boundary, *overlay],
        legend=[*figure.legend, *keys],
        note=join_sentences([_disagreement(scene), figure.note]),
    )


def pair_table(side: int, scene: Scene) -> Figure:
    """Draw one model's confusion matrix, on a scale of shades that it shares with the other's."""
    title = _model_title(side, scene)
    result = _result_on(side, scene)
    if result is None:
        return placeholder(title, "", scene.palette)
    outcomes = [_scene_of(each, scene).outcome for each in (result, _result_on(1 - side, scene)) if each]
    reference = max(outcomes, key=lambda outcome: outcome.burden.max())
    return confusion_table(_scene_of(result, scene), title, reference)


def _result_on(side: int, scene: Scene) -> Result | None:
    """Return one model's result, or None if it cannot be trained, or is not trained yet."""
    return scene.pair.results[side] if scene.pair else None


def _scene_of(result: Result, scene: Scene) -> Scene:
    """Return the scene of one model of the pair, without the shading and the boundaries that would crowd its map."""
    layers = tuple(name for name in scene.viewpoint.layers if name in _SHARED_LAYERS)
    viewpoint = replace(scene.viewpoint, layers=layers, surface="decisions")
    return replace(scene, result=result, viewpoint=viewpoint, final=None, before=None, pins=())


def _model_title(side: int, scene: Scene) -> str:
    """Return the name of one model, which says so if its result is an early one."""
    experiment = scene.result.experiment
    name = pair_names(experiment, scene.viewpoint.pair)[side]
    result = _result_on(side, scene)
    is_draft = result is not None and result.quality is Quality.DRAFT
    return experiment.kinds[name].title + (", draft" if is_draft else "")


def _mean_cost_text(side: int, scene: Scene) -> str:
    """Return one model's mean cost and the rows that it is from, with as many decimals as the other's."""
    wording = scene.result.experiment.costs.wording
    results = [result for result in (_result_on(side, scene), _result_on(1 - side, scene)) if result]
    mean_costs = [_scene_of(result, scene).outcome.mean_cost for result in results]
    rows = "training" if results[0].part(scene.viewpoint.rows) == "train" else "test"
    return f"{rows} {wording.noun} {format_costs(scene.result, *mean_costs)[0]}"


def _disagreement(scene: Scene) -> str:
    """Return a sentence on how many of the rows the two models decide differently, if both decided the same rows."""
    assert scene.pair is not None
    part = scene.viewpoint.rows
    share = scene.pair.disagreement(part)
    first = scene.pair.results[0]
    if share is None or first is None:
        return ""
    return f"The models disagree on {percent(share) if share else 'none'} of {first.rows_phrase(part)}."


def _empty_map(side: int, scene: Scene) -> Figure:
    """Draw the map's axes round a message that says why the model is missing."""
    plane = plane_of(scene.result, scene.viewpoint)
    region = visible_region(plane, scene.viewpoint, scene.pixels)
    left, right, bottom, top = region
    message = scene.pair.problems[side] if scene.pair else "Training…"
    wrapped = textwrap.fill(message, width=max(16, round(scene.plot_size[0] / _PIXELS_PER_LETTER)))
    text = Text((left + right) / 2, (bottom + top) / 2, wrapped, scene.palette.muted)
    x_axis, y_axis = plane.plot_axes(region)
    return Figure(_model_title(side, scene), x_axis, y_axis, [text], equal_scales=plane.projection.shares_unit)
