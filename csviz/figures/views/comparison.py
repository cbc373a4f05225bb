"""Other results on the same data, side by side: the true rule, the baseline mixture and the cost-trained one.

Pictures of a comparison of models.
"""

from dataclasses import replace

import numpy as np

from csviz.common.text import format_number, shortened
from csviz.evaluation.comparison_results import Comparison, Standing
from csviz.evaluation.savings import BREAKS_A_LIMIT
from csviz.experiment.result import Result
from csviz.figures.elements import compared, dots, line, padded, waiting
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.palette import Palette, Style
from csviz.figures.scene import Scene
from csviz.figures.views.maps import predictor
from csviz.figures.views.tables import confusion_table

TRUE_RULE = "True (Bayes)"


def decision_plot(scene: Scene, result: Result, title: str) -> Figure:
    """Another result's decisions with nothing to compare them with, seen as the scene is."""
    viewpoint = replace(scene.viewpoint.with_layer("bayes", False), surface="decisions", probe_pinned=False)
    return replace(predictor(replace(scene, result=result, viewpoint=viewpoint, before=None, pins=())), title=title)


def baseline_map(name: str, scene: Scene) -> Figure:
    if (result := _baseline(name, scene)) is None:
        return waiting(name, "Not worked out yet.", scene.palette)
    paid = compared(result, result.outcome(scene.viewpoint.rows).mean_cost, scene.outcome.mean_cost)[0]
    rows = "training" if result.part(scene.viewpoint.rows) == "train" else "test"
    free = ", no limits" if name == TRUE_RULE and result.experiment.limits else ""
    return decision_plot(scene, result, f"{name}{free}: {rows} cost {paid}")


def baseline_table(name: str, scene: Scene) -> Figure:
    if (result := _baseline(name, scene)) is None:
        return waiting(name, "Not worked out yet.", scene.palette)
    return confusion_table(replace(scene, result=result, before=None), name, scene.outcome)


def _baseline(name: str, scene: Scene) -> Result | None:
    return scene.bayes if name == TRUE_RULE else scene.mixtures[name != "Baseline"] if scene.mixtures else None


def interval_figure(comparison: Comparison, style: Style, paired: bool = False) -> Figure:
    """Each model's mean cost with its interval, cheapest first; or with `paired`, its distance from the best."""
    costs = comparison.experiment.costs
    palette, title = Palette(style, costs), "Above the best, on the same rows" if paired else "Mean test cost"
    ranked = sorted((one for one in comparison.standings if one.interval), key=lambda one: one.difference or 0)
    if not ranked:
        return waiting(title, "No results yet.", palette)
    centres = [one.difference if paired else one.mean_cost for one in ranked]
    bounds = np.array([(one.difference_interval or (0, 0)) if paired else one.interval for one in ranked])
    down = (len(ranked) - 0.4, -0.6)
    layers: list[Layer] = [line([centres[0] or 0] * 2, down, palette.grid, palette, 1.2)]
    legend: dict[Key, None] = {}
    for row, (one, centre, interval) in enumerate(zip(ranked, centres, bounds, strict=True)):
        key = _key(one, palette)
        layers.append(line(interval, [row, row], key.colour, palette, 2))
        layers.append(dots(centre or 0, row, key.colour, palette, 10, key.shape or "circle"))
        legend[key] = None
    unit = f" ({shortened(costs.unit, 12)})" if costs.unit and not comparison.plan.random_costs else ""
    ticks = [(float(row), shortened(one.title, 28)) for row, one in enumerate(ranked)]
    across = Axis(f"cost a row{unit}, with 95% {'paired ' * paired}intervals", padded(bounds))
    return Figure(title, across, Axis("", down, ticks), layers, list(legend))


def standing_plot(standing: Standing, scene: Scene) -> Figure:
    """A model's decisions on the first split."""
    if standing.result is None or standing.mean_cost is None:
        return waiting(standing.title, "Failed." if standing.error else "Waiting…", scene.palette)
    plain = replace(scene, viewpoint=replace(scene.viewpoint, cell=None, rows="test"))
    return decision_plot(plain, standing.result, f"{standing.title}: {format_number(standing.mean_cost)}")


def _key(standing: Standing, palette: Palette) -> Key:
    if standing.breaks:
        return Key(BREAKS_A_LIMIT, palette.muted, "cross")
    if standing.difference_interval is None:
        return Key("best", palette.accent, "diamond")
    if standing.is_clearly_worse:
        return Key("clearly dearer", palette.muted, "square")
    if standing.paid_more:
        return Key("dearer on this one sample", palette.muted, "square")
    return Key("too close to call", palette.ink, "circle")
