"""These views show what happens as one cost, or one limit, is varied.

The x of a sweep is exactly the cell's factor as it is shown, and the x of the frontier is the limit in per cent, so
that a click on the plot can set the value.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csviz.common.arrays import Floats
from csviz.common.quality import Quality
from csviz.common.text import counted, format_number, round_up, whole_name
from csviz.constraints.frontier import selected_limit
from csviz.evaluation.sweep import Sweep, SweepPoint
from csviz.figures.elements import (
    DASHES,
    cell_phrase,
    cost_label,
    current_value_line,
    dots,
    line,
    padded_span,
    placeholder,
    with_unit,
)
from csviz.figures.figure import Axis, Figure, Key, Layer, Text
from csviz.figures.scene import Scene

_NARROW_PLOT_WIDTH = 400
_OFF_SCALE_RATIO = 4  # the point at cost 0 is left off the scale if it is this many times the next highest


@dataclass(frozen=True)
class _Curve:
    """One line of a sweep's chart, with the function that gives its height at a point of the sweep."""

    label: str
    value_at: Callable[[SweepPoint], float]


def sweep_counts(scene: Scene) -> Figure:
    """Draw the swept cell's count, and the mistakes that are traded for it. For an extra action, draw its workload."""
    sweep = _matching_sweep(scene)
    costs = scene.result.experiment.costs
    noun = costs.wording.noun
    if sweep is None:
        return _sweep_placeholder(f"Sweep of one {noun}", scene)
    action, actual = sweep.cell
    _, rows = scene.result.rows_phrase(scene.viewpoint.rows).split(" ", 1)  # without the leading count
    if scene.outcome.cases is not None:
        rows = f"{rows.split()[0]} cases"

    if costs.is_extra(action):
        name = whole_name(costs.actions[action])
        curves = [
            _Curve(name, lambda point: 100 * point.workload[action]),
            _Curve("mistakes", lambda point: 100 * point.mistakes),
        ]
        title = f"Workload of “{name}”, by its {noun} for {whole_name(costs.classes[actual])}"
        return _sweep_chart(scene, sweep, curves, title=title, y_label=f"% of {rows}")

    n_traded = 2 if scene.plot_size[0] > _NARROW_PLOT_WIDTH else 1
    curves = [
        _count_curve(scene, cell) for cell in [sweep.cell, *_traded_mistakes(sweep, costs.right_actions)[:n_traded]]
    ]
    figure = _sweep_chart(scene, sweep, curves, title=f"{cell_phrase(scene, sweep.cell)}, by its {noun}", y_label=rows)
    top = figure.y.span[1]
    whole_counts = np.arange(0, top, max(1, round_up(top / 5))).tolist()
    return replace(figure, y=replace(figure.y, ticks=[(count, f"{count:,.0f}") for count in whole_counts]))


def sweep_cost(scene: Scene) -> Figure:
    """Draw the total cost against the swept cost."""
    sweep = _matching_sweep(scene)
    experiment = scene.result.experiment
    wording = experiment.costs.wording
    if experiment.rows_a_year is None:
        title = f"Total {wording.noun}"
        quantity = f"{wording.noun} of {scene.result.rows_phrase(scene.viewpoint.rows)}"
    else:
        quantity = f"{wording.noun} a year"
        title = quantity.capitalize()
    if sweep is None:
        return _sweep_placeholder(title, scene)
    n_cases = experiment.cases_in_total(scene.outcome.n_cases)
    curve = _Curve("", lambda point: wording.signed(point.mean_cost) * n_cases)
    label = with_unit(quantity, scene.result)
    return _sweep_chart(scene, sweep, [curve], title=title, y_label=label, from_zero=False)


def _matching_sweep(scene: Scene) -> Sweep | None:
    """Return the scene's sweep, unless it is empty or is for another cell, other rows or another shape of matrix."""
    sweep = scene.sweep
    if sweep is None or not sweep.points or sweep.points[0].confusion.shape != scene.outcome.confusion.shape:
        return None
    if scene.cell not in (None, sweep.cell) or sweep.part != scene.result.part(scene.viewpoint.rows):
        return None
    return sweep


def _sweep_placeholder(title: str, scene: Scene) -> Figure:
    """Return the figure to show while there is no sweep."""
    return placeholder(title, "Sweeping the cost…" if scene.cell else "Select a cost to sweep it.", scene.palette)


def _count_curve(scene: Scene, cell: tuple[int, int]) -> _Curve:
    """Return the curve of one cell of the confusion matrix."""
    return _Curve(cell_phrase(scene, cell), lambda point: point.confusion[cell])


def _traded_mistakes(sweep: Sweep, right_actions: tuple[int, ...]) -> list[tuple[int, int]]:
    """Return the other mistakes that become more frequent as the swept cost rises, the fastest growing first."""
    growth = sweep.points[-1].confusion - sweep.points[0].confusion
    cells = [
        (action, actual)
        for action, actual in np.argwhere(growth > 0).tolist()
        if action != right_actions[actual] and (action, actual) != sweep.cell
    ]
    return sorted(cells, key=lambda cell: -growth[cell])


def _sweep_chart(
    scene: Scene, sweep: Sweep, curves: Sequence[_Curve], *, title: str, y_label: str, from_zero: bool = True
) -> Figure:
    """Draw curves over a sweep. The first is the main one, on which the points and the current result are marked."""
    palette = scene.palette
    result = scene.final or scene.result
    action, actual = sweep.cell
    cell = result.model.settled.cells[action][actual]  # for a range, this has the value that the model uses
    signed = result.experiment.costs.wording.signed
    shown_factor = signed(cell.factor)
    is_range = bool(result.experiment.costs.cells[action][actual].ends)

    points_by_factor = {point.factor: point for point in sweep.points}
    current = None
    if result.quality is not Quality.DRAFT and not is_range:
        current = SweepPoint.of(cell.factor, result.outcome(scene.viewpoint.rows), converged=True)
        points_by_factor[current.factor] = current
    points = [points_by_factor[factor] for factor in sorted(points_by_factor, key=signed)]
    x = np.array([signed(point.factor) for point in points])
    y = np.array([[curve.value_at(point) for point in points] for curve in curves])  # shape (n_curves, n_points)

    # A mistake that is free may be made on every row, and that one point would flatten the rest.
    may_cut_first = from_zero and len(x) > 2 and x[0] == 0 < shown_factor
    is_first_off_scale = may_cut_first and y[0, 0] > _OFF_SCALE_RATIO * max(y.ravel()[1:].max(), 1)
    y_span = _y_span(y.ravel()[1:] if is_first_off_scale else y.ravel(), from_zero)

    layers: list[Layer] = [current_value_line(shown_factor, y_span, palette, handle="cost")]
    legend: list[Key] = []
    for index in reversed(range(len(curves))):  # so that the main curve is on top
        colour = palette.ink if index == 0 else palette.muted
        layers.append(line(x, y[index], colour, palette, width=2 if index == 0 else 1.4, dash=DASHES[index]))
        legend.insert(0, Key(curves[index].label, colour, dash=DASHES[index]))
    if len(curves) == 1 or (scene.plot_size[0] < _NARROW_PLOT_WIDTH and not scene.on_paper):
        del legend[0]  # the title names the main curve

    converged = np.array([point.converged for point in points])
    layers.append(dots(x[converged], y[0, converged], palette.ink, palette))
    if not converged.all():
        markers = dots(x[~converged], y[0, ~converged], palette.ink, palette, size=8)
        layers.append(replace(markers, hollow=True))
        legend.append(Key("not converged", palette.ink, "circle", hollow=True))
    if current is not None:
        layers.append(dots(shown_factor, curves[0].value_at(current), palette.accent, palette, size=10))
    if is_first_off_scale:
        text = f" ↑ {format_number(y[0, 0])} at cost 0"
        layers.append(Text(0, y_span[1], text, palette.muted, anchor=(0, 1), scale=0.85, backing=palette.paper))

    if not sweep.finished:
        title += " …"
    x_axis = Axis(cost_label(scene, sweep.cell, cell), padded_span([*map(signed, sweep.span), shown_factor], 0.025))
    return Figure(title, x_axis, Axis(y_label, y_span), layers, legend)


def _y_span(values: Floats, from_zero: bool) -> tuple[float, float]:
    """Return the limits of a sweep's y axis. They include 0 and 1 with `from_zero`, or if all the values are 0."""
    low, high = padded_span(np.append(values, [0, 1]) if from_zero or not values.any() else values)
    if not from_zero and values.min() >= 0:
        low = max(low, -0.03 * high)  # this leaves room for a dot at zero, but not for a negative tick
    return low, high


def frontier_chart(scene: Scene) -> Figure:
    """Draw the total cost against the selected limit."""
    result = scene.final or scene.result
    frontier = scene.frontier
    palette = scene.palette
    index = selected_limit(result.experiment.limits_by_place, scene.cell)
    wording = result.experiment.costs.wording
    if index is None:
        return placeholder(f"Total {wording.noun} by the limit", "Set a limit to see what it costs.", palette)
    limit = result.experiment.limits[index]
    if frontier is None or not frontier.limit.is_like(limit):
        return placeholder(f"Total {wording.noun} by the limit", "Trying other limits…", palette)

    # The curve is flat from where the limit stops binding, and is continued a little beyond that.
    cost_by_limit = {value: cost for value, cost in frontier.points if cost is not None}
    loosest = limit.against(min(1.0, max(1.15 * limit.against(frontier.free_from), limit.max_against) or 0.1))
    if frontier.free_from in cost_by_limit:
        cost_by_limit[loosest] = cost_by_limit[frontier.free_from]
    is_final = result.quality is Quality.FINAL
    if is_final:
        cost_by_limit[limit.value] = result.model.finding.cost
    limits = sorted(cost_by_limit)
    x = 100 * np.array(limits, dtype=float)
    # With weights, totals are over cases and the frontier counts only rows, so it shows the mean.
    is_weighted = result.train.cases is not None
    if result.experiment.rows_a_year is not None:
        n_cases = result.experiment.rows_a_year
        quantity = f"{wording.noun} a year"
    else:
        n_cases = 1 if is_weighted else frontier.rows
        quantity = f"{wording.noun} a case" if is_weighted else f"total {wording.noun}"
    scale = wording.signed(n_cases)
    y = scale * np.array([cost_by_limit[value] for value in limits], dtype=float)

    y_span = padded_span(y, 0.1)
    is_marked = x != 100 * loosest
    layers: list[Layer] = [
        current_value_line(100 * limit.value, y_span, palette, handle="limit"),
        line(x, y, palette.ink, palette, width=2),
        dots(x[is_marked], y[is_marked], palette.ink, palette),
    ]
    if is_final:
        current_cost = scale * result.model.finding.cost
        layers.append(dots(100 * limit.value, current_cost, palette.accent, palette, size=10))
    legend = []
    if infeasible := [100 * value for value, cost in frontier.points if cost is None]:
        near_top = y_span[1] - 0.05 * (y_span[1] - y_span[0])
        layers.append(dots(infeasible, [near_top] * len(infeasible), palette.muted, palette, size=8, shape="cross"))
        legend.append(Key("cannot be kept", palette.muted, "cross"))

    title = f"{quantity.capitalize()}, {counted(frontier.rows, 'held-out training row')}"
    if not frontier.finished:
        title += " …"
    subject = limit.subject(whole_name)
    x_axis = Axis(f"limit: % {subject}", padded_span([100 * limit.against(0), 100 * loosest], 0.025))
    return Figure(title, x_axis, Axis(with_unit(quantity, result), y_span), layers, legend)
