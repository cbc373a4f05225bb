"""Total cost against the selected limit. Its x is the limit in per cent, so a click can set it."""

import numpy as np

from csviz.common.quality import Quality
from csviz.common.text import counted, shortened
from csviz.evaluation.frontier import selected_limit
from csviz.figures.charts import dots, line, padded, upright, waiting
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.scene import Scene
from csviz.figures.wording import with_unit


def frontier_chart(scene: Scene) -> Figure:
    result, grown, palette = scene.final or scene.result, scene.frontier, scene.palette
    number = selected_limit(result.experiment, scene.cell)
    if number is None:
        return waiting("Total cost by the limit", "Set a limit to see what it costs.", palette)
    limit = result.experiment.limits[number]
    if grown is None or (grown.limit.predicted, grown.limit.actual) != (limit.predicted, limit.actual):
        return waiting("Total cost by the limit", "Trying other limits…", palette)
    now = {} if result.quality is not Quality.FINAL else {limit.at_most: result.model.finding.cost}
    costs = {value: cost for value, cost in grown.points if cost is not None}
    end = min(1.0, max(1.15 * grown.free_from, limit.at_most) or 0.1)
    if grown.free_from in costs:
        costs[end] = costs[grown.free_from]
    x, y = np.array(sorted((costs | now).items())).reshape(-1, 2).T * [[100], [grown.rows]]
    span = padded(y, 0.1)
    layers: list[Layer] = [
        upright(100 * limit.at_most, span, palette),
        line(x, y, palette.ink, palette, 2),
        dots(x[x < 100 * end], y[x < 100 * end], palette.ink, palette),
        *(dots(100 * value, cost * grown.rows, palette.accent, palette, 10) for value, cost in now.items()),
    ]
    legend = []
    if unmet := [100 * value for value, cost in grown.points if cost is None]:
        layers.append(
            dots(unmet, [span[1] - 0.05 * (span[1] - span[0])] * len(unmet), palette.muted, palette, 8, "cross")
        )
        legend.append(Key("cannot be kept", palette.muted, "cross"))
    title = f"Total cost, {counted(grown.rows, 'held-out training row')}{'' if grown.finished else ' …'}"
    across = Axis(f"limit: % {limit.subject(lambda name: shortened(name, 14))}", padded([0, 100 * end], 0.025))
    return Figure(title, across, Axis(with_unit("total cost", result), span), layers, legend)
