"""What happens as one cost changes. The x of both figures is exactly the cell's factor, so a click can set it.

Total cost against the selected limit. Its x is the limit in per cent, so a click can set it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, round_up, shortened
from csviz.evaluation.frontier import selected_limit
from csviz.evaluation.sweep import Sweep, SweepPoint
from csviz.figures.elements import DASHES, cell_phrase, cost_label, dots, line, padded, upright, waiting, with_unit
from csviz.figures.figure import Axis, Figure, Key, Layer, Text
from csviz.figures.scene import Scene

Curve = tuple[str, Callable[[SweepPoint], float]]

_OFF_THE_TOP = 4  # times the next highest point


def sweep_counts(scene: Scene) -> Figure:
    """The swept cell's count and the mistakes that are traded for it; for an extra action, its workload."""
    if (sweep := _usable(scene)) is None:
        return _unswept("Sweep of one cost", scene)
    costs, cell = scene.result.experiment.costs, sweep.cell
    rows = scene.result.rows_phrase(scene.viewpoint.rows).split(" ", 1)[1]
    if scene.outcome.cases is not None:
        rows = f"{rows.split()[0]} cases"
    if cell[0] >= len(costs.classes):
        name = shortened(costs.actions[cell[0]], 20)
        curves: list[Curve] = [
            (name, lambda point: 100 * point.workload[cell[0]]),
            ("mistakes", lambda point: 100 * point.mistakes),
        ]
        title = f"Workload of “{name}”, by its cost for {shortened(costs.classes[cell[1]], 12)}"
        return _chart(scene, sweep, title, f"% of {rows}", curves)

    def count(of: tuple[int, int]) -> Curve:
        return cell_phrase(scene, of, 12), lambda point: point.confusion[of]

    roomy = scene.room[0] > 400
    curves = [count(cell), *map(count, _traded(sweep)[: 1 + roomy])]
    figure = _chart(scene, sweep, f"{cell_phrase(scene, cell)}, by its cost", rows, curves)
    top = figure.y.span[1]
    whole = np.arange(0, top, max(1, round_up(top / 5)))
    return replace(figure, y=replace(figure.y, ticks=[(at, f"{at:,.0f}") for at in whole.tolist()]))


def sweep_cost(scene: Scene) -> Figure:
    if (sweep := _usable(scene)) is None:
        return _unswept("Total cost", scene)
    result = scene.result
    cases = scene.outcome.n_cases
    label = with_unit(f"cost of {result.rows_phrase(scene.viewpoint.rows)}", result)
    return _chart(scene, sweep, "Total cost", label, [("", lambda point: point.mean_cost * cases)], from_zero=False)


def _usable(scene: Scene) -> Sweep | None:
    """The scene's sweep, unless it is of another cell, other rows or another table."""
    sweep, shape = scene.sweep, scene.outcome.confusion.shape
    if sweep is None or not sweep.points or sweep.points[0].confusion.shape != shape:
        return None
    return sweep if scene.cell in (None, sweep.cell) and sweep.part == scene.result.part(scene.viewpoint.rows) else None


def _unswept(title: str, scene: Scene) -> Figure:
    return waiting(title, "Sweeping the cost…" if scene.cell else "Select a cost to sweep it.", scene.palette)


def _traded(sweep: Sweep) -> list[tuple[int, int]]:
    """The mistakes that grow most as the swept cost does."""
    growth = sweep.points[-1].confusion - sweep.points[0].confusion
    cells = [(a, j) for a, j in np.argwhere(growth > 0).tolist() if a != j and (a, j) != sweep.cell]
    return sorted(cells, key=lambda cell: -growth[cell])


def _chart(
    scene: Scene, sweep: Sweep, title: str, label: str, curves: Sequence[Curve], from_zero: bool = True
) -> Figure:
    palette, result = scene.palette, scene.final or scene.result
    costs, outcome = result.experiment.costs, result.outcome(scene.viewpoint.rows)
    given, cell = (sheet.cells[sweep.cell[0]][sweep.cell[1]] for sheet in (costs, result.model.settled))
    now = SweepPoint.of(cell.factor, outcome, converged=True)
    live = [] if result.quality is Quality.DRAFT or given.ends else [now]
    points = sorted({point.factor: point for point in (*sweep.points, *live)}.values(), key=lambda point: point.factor)
    x = np.array([point.factor for point in points])
    heights = np.array([[height(point) for point in points] for _, height in curves])
    # A mistake that is free may be made on every row, and that one point would flatten the rest.
    rest = np.append(heights.ravel()[1:], [0, 1])
    is_off = from_zero and len(x) > 2 and x[0] == 0 < cell.factor and heights[0, 0] > _OFF_THE_TOP * rest.max()
    span = padded(np.append(rest, [] if is_off else heights) if from_zero or not heights.any() else heights)
    if not from_zero and heights.min() >= 0:
        span = max(span[0], -0.03 * span[1]), span[1]  # room for a dot at zero, but for no negative tick

    layers: list[Layer] = [upright(cell.factor, span, palette)]
    legend: list[Key] = []
    for number in reversed(range(len(curves))):
        colour = palette.muted if number else palette.ink
        layers.append(line(x, heights[number], colour, palette, 1.4 if number else 2, DASHES[number]))
        legend.insert(0, Key(curves[number][0], colour, dash=DASHES[number]))
    settled = np.array([point.converged for point in points])
    layers.append(dots(x[settled], heights[0, settled], palette.ink, palette))
    if not settled.all():
        layers.append(replace(dots(x[~settled], heights[0, ~settled], palette.ink, palette, 8), hollow=True))
    layers += [dots(cell.factor, curves[0][1](point), palette.accent, palette, 10) for point in live]
    if is_off:
        off = f" ↑ {format_number(heights[0, 0])} at cost 0"
        layers.append(Text(0, span[1], off, palette.muted, (0, 1), scale=0.85, backing=palette.paper))
    if len(curves) == 1 or (scene.room[0] < 400 and not scene.on_paper):
        del legend[0]  # the title names the main curve
    legend += [] if settled.all() else [Key("not converged", palette.ink, "circle", hollow=True)]

    across = Axis(cost_label(scene, sweep.cell, cell), padded([*sweep.span, cell.factor], 0.025))
    return Figure(title + ("" if sweep.finished else " …"), across, Axis(label, span), layers, legend)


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
