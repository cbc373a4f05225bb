"""The two views of a readable model: its rule, and its cost against its size."""

import numpy as np

from csviz.evaluation.size_curve import price_of_simplicity, size_of, size_setting
from csviz.figures.elements import dots, line, padded_span, placeholder, with_unit
from csviz.figures.figure import Axis, Figure, Layer, Text
from csviz.figures.scene import Scene
from csviz.figures.views.readable.scorecard import draw_scorecard
from csviz.figures.views.readable.tree import draw_tree
from csviz.runtime.rules.scorecard import Scorecard


def rule(scene: Scene) -> Figure:
    """Draw the whole rule of a scorecard or a small tree."""
    fitted = scene.result.model.estimator.rule_
    return draw_scorecard(scene, fitted) if isinstance(fitted, Scorecard) else draw_tree(scene, fitted)


def cost_by_size(scene: Scene) -> Figure:
    """Draw the mean cost at each size, with the blend's as a line. A curve from before the last edit is faint."""
    result = scene.result
    palette = scene.palette
    curve = scene.sizes
    wording = result.experiment.costs.wording
    title = f"{wording.noun.capitalize()} by size, {result.rows_phrase(scene.viewpoint.rows)}"
    if curve is None or curve.experiment.model != result.experiment.model:
        return placeholder(title, "Trying other sizes…", palette)

    is_current = curve.is_for(result, scene.viewpoint.rows)
    setting = size_setting(result.experiment)
    own_size = size_of(result.experiment)
    own_cost = result.outcome(scene.viewpoint.rows).mean_cost
    costs = {size: cost for size, cost in curve.costs.items() if cost is not None}
    if is_current:
        costs[own_size] = own_cost
    sizes = sorted(costs)
    y = wording.signed(np.array([costs[size] for size in sizes]))
    ticks = sorted({*setting.choices, own_size})
    x_span = padded_span(ticks, 0.04)
    ink = palette.ink if is_current else palette.grid
    layers: list[Layer] = [line(sizes, y, ink, palette, width=2), dots(sizes, y, ink, palette)]
    shown = [*y, wording.signed(own_cost)]
    if curve.blend is not None:
        level = wording.signed(curve.blend.mean_cost)
        colour = palette.muted if is_current else palette.grid
        shown.append(level)
        layers.insert(0, line(x_span, [level, level], colour, palette, dash="dashed"))
        layers.append(Text(ticks[0], level, "the blend", colour, (0, 0 if wording.gains else 1), scale=0.9))
    layers.append(dots(own_size, wording.signed(own_cost), palette.accent, palette, size=11))

    notes = [price_of_simplicity(result, curve) if is_current else "Comparing it with the blend…"]
    if is_current and None in curve.costs.values():
        notes.append("A size without a point cannot keep the limits.")
    x_axis = Axis(f"{setting.title.lower()}, at most", x_span, [(size, str(size)) for size in ticks])
    y_axis = Axis(with_unit(f"mean {wording.noun}", result), padded_span(shown, 0.25))
    return Figure(
        title if curve.finished and is_current else f"{title} …", x_axis, y_axis, layers, note=" ".join(notes)
    )
