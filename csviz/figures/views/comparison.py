"""These views compare results on the same data.

The baselines are the Bayes rule, the baseline mixture and the cost-trained mixture, which are shown beside the current
result. The other figures show a `Comparison` of several models.
"""

from dataclasses import replace

import numpy as np

from csviz.common.text import shortened
from csviz.evaluation.comparison_results import Comparison, Standing
from csviz.evaluation.savings import BREAKS_A_LIMIT
from csviz.experiment.result import Result
from csviz.figures.elements import dots, format_costs, line, padded_span, placeholder
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.palette import Palette, Style
from csviz.figures.scene import Scene
from csviz.figures.views.maps import predictor
from csviz.figures.views.tables import confusion_table

# The baselines are identified by their titles.
TRUE_RULE = "True (Bayes)"
BASELINE = "Baseline"
COST_TRAINED = "Cost-trained"


def baseline_map(name: str, scene: Scene) -> Figure:
    """Draw the decisions of the named baseline, with its mean cost in the title."""
    result = _baseline_result(name, scene)
    if result is None:
        return placeholder(name, "Not worked out yet.", scene.palette)
    mean_cost = result.outcome(scene.viewpoint.rows).mean_cost
    cost_text, _ = format_costs(result, mean_cost, scene.outcome.mean_cost)
    rows = "training" if result.part(scene.viewpoint.rows) == "train" else "test"
    suffix = ", no limits" if name == TRUE_RULE and result.experiment.limits else ""
    return _decision_map(scene, result, f"{name}{suffix}: {rows} {result.experiment.costs.wording.noun} {cost_text}")


def baseline_table(name: str, scene: Scene) -> Figure:
    """Draw the confusion matrix of the named baseline, on the same scale as the current result's."""
    result = _baseline_result(name, scene)
    if result is None:
        return placeholder(name, "Not worked out yet.", scene.palette)
    return confusion_table(replace(scene, result=result, before=None), name, reference=scene.outcome)


def _baseline_result(name: str, scene: Scene) -> Result | None:
    """Return the named baseline's result, or None if the scene does not have it yet."""
    if name == TRUE_RULE:
        return scene.bayes
    if scene.mixtures is None:
        return None
    baseline, cost_trained = scene.mixtures
    return baseline if name == BASELINE else cost_trained


def _decision_map(scene: Scene, result: Result, title: str) -> Figure:
    """Draw another result's decisions from the scene's viewpoint, without the boundaries that the scene compares."""
    viewpoint = replace(scene.viewpoint.with_layer("bayes", on=False), surface="decisions", probe_pinned=False)
    figure = predictor(replace(scene, result=result, viewpoint=viewpoint, before=None, pins=()))
    return replace(figure, title=title)


def interval_figure(comparison: Comparison, style: Style, paired: bool = False) -> Figure:
    """Draw each model's mean cost with its confidence interval, cheapest first.

    With `paired`, draw its difference from the best model on the same rows instead.
    """
    costs = comparison.experiment.costs
    palette = Palette(style, costs)
    wording = comparison.wording
    title = f"{comparison.gap_heading}, on the same rows" if paired else f"Mean test {wording.noun}"
    ranked = [standing for standing in comparison.standings if standing.interval]
    ranked.sort(key=lambda standing: standing.difference or 0)
    if not ranked:
        return placeholder(title, "No results yet.", palette)
    if paired:
        centres = [standing.difference or 0 for standing in ranked]
        intervals = np.array([standing.difference_interval or (0, 0) for standing in ranked])
    else:
        centres = [wording.signed(standing.mean_cost or 0) for standing in ranked]
        intervals = wording.signed(np.array([standing.interval for standing in ranked]))

    y_span = (len(ranked) - 0.4, -0.6)
    layers: list[Layer] = [line([centres[0], centres[0]], y_span, palette.grid, palette, width=1.2)]
    legend: list[Key] = []
    for row, (standing, centre, interval) in enumerate(zip(ranked, centres, intervals, strict=True)):
        key = _verdict_key(standing, palette)
        layers.append(line(interval, [row, row], key.colour, palette, width=2))
        layers.append(dots(centre, row, key.colour, palette, size=10, shape=key.shape or "circle"))
        if key not in legend:
            legend.append(key)

    unit = f" ({shortened(wording.unit, 12)})" if wording.unit else ""
    kind = "paired intervals" if paired else "intervals"
    x_axis = Axis(f"{wording.noun} a row{unit}, with 95% {kind}", padded_span(intervals))
    ticks = [(float(row), shortened(standing.title, 28)) for row, standing in enumerate(ranked)]
    return Figure(title, x_axis, Axis("", y_span, ticks), layers, legend)


def standing_plot(standing: Standing, scene: Scene) -> Figure:
    """Draw the decisions of one compared model on the first split, with its mean cost in the title."""
    if standing.result is None or standing.mean_cost is None:
        return placeholder(standing.title, "Failed." if standing.error else "Waiting…", scene.palette)
    scene = replace(scene, viewpoint=replace(scene.viewpoint, cell=None, rows="test"))
    return _decision_map(scene, standing.result, f"{standing.title}: {standing.wording.number(standing.mean_cost)}")


def _verdict_key(standing: Standing, palette: Palette) -> Key:
    """Return the legend entry that says how a model compares with the best, which also gives its marker."""
    if standing.breaks:
        return Key(BREAKS_A_LIMIT, palette.muted, "cross")
    if standing.difference_interval is None:
        return Key("best", palette.accent, "diamond")
    if standing.is_clearly_worse:
        return Key(f"clearly {standing.wording.worse}", palette.muted, "square")
    if standing.paid_more:
        return Key(f"{standing.wording.worse} on this one sample", palette.muted, "square")
    return Key("too close to call", palette.ink, "circle")
