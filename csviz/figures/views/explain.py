"""These views draw the permutation importances, the cost by group, and the reliability diagram."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from csviz.common.text import format_number, round_up, shortened, whole_name, with_minus_signs
from csviz.explain.breakdown import Breakdown, Estimate, Group, breakdown_sentence
from csviz.explain.importance import CORRELATED_COLUMNS_CAVEAT, Importance, importance_sentence
from csviz.explain.reliability import Curve, Reliability, reliability_sentence
from csviz.figures.elements import dots, line, padded_span, placeholder, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer, Shape, Text
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene

Analysis = TypeVar("Analysis", Importance, Breakdown, Reliability)

_IMPORTANCE_TITLE = "Which columns matter"
_CALIBRATION_TITLE = "Can the probabilities be trusted?"
_RANKING_TITLE = "Do the scores rank well?"

_MAX_COLUMNS = 15
_PANEL_WIDTH = 0.86  # each of the breakdown's panels starts at a whole x, and the rest of that unit is a gap
# These sizes are in pixels.
_ROW_HEIGHT = 17
_HEADING_HEIGHT = 20
_ERROR_BAR_HEIGHT = 5  # what each action's share needs, if they are to be drawn one above another
_NARROW_PLOT_WIDTH = 420


def importance(scene: Scene) -> Figure:
    """Draw how much the cost rises when each column is shuffled."""
    return _draw_if_available(_IMPORTANCE_TITLE, _draw_importance, scene.importance, scene)


def breakdown(scene: Scene) -> Figure:
    """Draw the cost, the mistakes and the actions in each group of rows."""
    title = scene.result.experiment.costs.wording.where
    return _draw_if_available(title, _draw_breakdown, scene.breakdown, scene)


def reliability(scene: Scene) -> Figure:
    """Draw one class's observed frequency against its predicted probability, or against the rank of its score."""
    title = _CALIBRATION_TITLE if scene.result.model.is_calibrated else _RANKING_TITLE
    return _draw_if_available(title, _draw_reliability, scene.reliability, scene)


def _draw_if_available(
    title: str, draw: Callable[[Analysis, Scene], Figure], analysis: Analysis | None, scene: Scene
) -> Figure:
    """Draw an analysis, or a placeholder with this title if there is none.

    After an edit the previous analysis stays, marked as such, for as long as it has the same data and actions.
    """
    experiment = scene.result.experiment
    if (
        analysis is None
        or analysis.experiment.data is not experiment.data
        or analysis.experiment.costs.actions != experiment.costs.actions
    ):
        return placeholder(title, "Working it out…", scene.palette)
    figure = draw(analysis, scene)
    suffix = "" if analysis.experiment is experiment else " (before the edit)"
    return replace(figure, title=figure.title + suffix, note=with_minus_signs(figure.note))


def _error_bar(
    estimate: Estimate, y: float, colour: str, palette: Palette, shape: Shape = "circle", size: float = 8
) -> list[Layer]:
    """Return a marker at an estimate's value, on a horizontal line over its confidence interval."""
    return [
        line(estimate.interval, [y, y], colour, palette, width=size / 5),
        dots(estimate.value, y, colour, palette, size, shape),
    ]


def _draw_importance(analysis: Importance, scene: Scene) -> Figure:
    """Draw a bar for each of the most important columns that fit."""
    palette = scene.palette
    plot_height = scene.plot_size[1]
    columns = analysis.columns[: int(np.clip(plot_height // _ROW_HEIGHT, 3, _MAX_COLUMNS))]
    y_span = (len(columns) - 0.4, -0.6)
    half_height = min(0.3, 14 * len(columns) / plot_height)
    layers: list[Layer] = [line([0, 0], y_span, palette.grid, palette, width=1.2)]
    for row, column in enumerate(columns):
        is_significant = column.interval[0] > 0
        colour = palette.accent if is_significant else palette.muted
        bar = (min(column.cost_increase, 0), max(column.cost_increase, 0), row - half_height, row + half_height)
        layers.append(Boxes([bar], [mix_colours(palette.paper, colour, 0.22)]))
        layers += _error_bar(Estimate(column.cost_increase, column.interval), row, colour, palette)

    title = _IMPORTANCE_TITLE
    if len(columns) < len(analysis.columns):
        title += f": the top {len(columns)} of {len(analysis.columns):,}"
    x_span = padded_span([(0, 0), *(column.interval for column in columns)])
    x_axis = Axis(with_unit(f"{scene.result.experiment.costs.wording.loss} when shuffled", scene.result), x_span)
    y_axis = Axis("", y_span, [(float(row), shortened(column.name, 20)) for row, column in enumerate(columns)])
    return Figure(title, x_axis, y_axis, layers, note=f"{importance_sentence(analysis)} {CORRELATED_COLUMNS_CAVEAT}")


@dataclass(frozen=True)
class _Panel:
    """One of the breakdown's three panels, which maps values from `low` to `high` onto its part of the x axis."""

    index: int
    title: str
    low: float
    high: float
    shows_shares: bool

    @classmethod
    def covering(cls, index: int, title: str, estimates: Sequence[Estimate], shows_shares: bool) -> "_Panel":
        """Return a panel whose range includes zero and the intervals of all the estimates."""
        ends = [end for estimate in estimates for end in estimate.interval]
        low = min(*ends, 0)
        high = max(*ends, 0)
        return cls(index, title, low, high if high > low else low + 1, shows_shares)

    def x(self, value: float) -> float:
        """Return the x coordinate of a value."""
        return self.index + _PANEL_WIDTH * (value - self.low) / (self.high - self.low)

    def transform(self, estimate: Estimate) -> Estimate:
        """Return an estimate in x coordinates."""
        low, high = estimate.interval
        return Estimate(self.x(estimate.value), (self.x(low), self.x(high)))

    def ticks(self, plot_width: float) -> list[tuple[float, str]]:
        """Return ticks at round values. A narrow plot gets only the first two."""
        step = round_up((self.high - self.low) / max(plot_width // 150, 2.5))
        values = np.arange(np.ceil(self.low / step), self.high / step + 1e-9) * step
        if plot_width < _NARROW_PLOT_WIDTH:
            values = values[:2]
        format_value = _format_percent if self.shows_shares else format_number
        return [(self.x(value), format_value(value)) for value in values]

    def frame(self, n_groups: int, heading_height: float, palette: Palette) -> list[Layer]:
        """Return the vertical line at zero and the title. `heading_height` is measured in rows."""
        return [
            line([self.x(0), self.x(0)], (n_groups - 0.5, -0.5), palette.grid, palette, width=1.2),
            Text(self.index + _PANEL_WIDTH / 2, -0.5 - heading_height / 2, self.title, palette.ink, scale=0.92),
        ]


def _draw_breakdown(analysis: Breakdown, scene: Scene) -> Figure:
    """Draw a row for each group across three panels, which are laid out side by side on an x axis from 0 to 3."""
    palette = scene.palette
    groups = analysis.groups
    overall = analysis.overall
    n_groups = len(groups)
    plot_width, plot_height = scene.plot_size
    is_narrow = plot_width < _NARROW_PLOT_WIDTH
    heading_height = min(_HEADING_HEIGHT * n_groups / max(plot_height - _HEADING_HEIGHT, 1), n_groups)  # in rows
    stripes = [(-0.1, 3, row - 0.5, row + 0.5) for row in range(0, n_groups, 2)]
    layers: list[Layer] = [Boxes(stripes, [mix_colours(palette.paper, palette.grid, 0.3)] * len(stripes))]
    legend = [Key("all rows", palette.muted, dash="dashed")]

    wording = analysis.experiment.costs.wording
    costs = [group.cost.shown(wording) for group in groups]
    has_higher_cost = [group.has_higher_cost for group in groups]
    cost_title = with_unit(
        wording.noun if is_narrow else f"{wording.noun} a {scene.outcome.counted_unit}", scene.result
    )
    cost_panel = _Panel.covering(0, cost_title, costs, shows_shares=False)
    layers += cost_panel.frame(n_groups, heading_height, palette)
    layers += _group_estimates(cost_panel, costs, has_higher_cost, overall.cost.shown(wording), palette)

    error_rates = [group.mistakes for group in groups]
    has_more_errors = [group.has_higher_error_rate for group in groups]
    error_panel = _Panel.covering(1, "mistakes", error_rates, shows_shares=True)
    layers += error_panel.frame(n_groups, heading_height, palette)
    layers += _group_estimates(error_panel, error_rates, has_more_errors, overall.mistakes, palette)
    if any(has_higher_cost) or any(has_more_errors):
        legend.append(Key("clearly worse", palette.accent, "diamond"))

    actions = [action for action, share in enumerate(overall.actions) if share.value > 0]
    action_panel = _Panel(2, "actions" if is_narrow else "each action's share", low=0, high=1, shows_shares=True)
    layers += action_panel.frame(n_groups, heading_height, palette)
    error_bars_fit = _ERROR_BAR_HEIGHT * len(actions) * (n_groups + heading_height) <= plot_height
    draw_shares = _shares_as_error_bars if error_bars_fit else _shares_as_stacked_bar
    for row, group in enumerate(groups):
        layers += draw_shares(action_panel, group, actions, row, palette)
    for action in actions:
        name = whole_name(analysis.experiment.costs.actions[action])
        legend.append(Key(name, palette.colour(action), palette.shape(action) if error_bars_fit else None))

    ticks = [tick for panel in (cost_panel, error_panel, action_panel) for tick in panel.ticks(plot_width)]
    names = [f"{with_minus_signs(shortened(group.name, 24))} ({group.rows:,})" for group in groups]
    x_axis = Axis("", (-0.06, 2.97), ticks)
    y_axis = Axis("", (n_groups - 0.5, -0.5 - heading_height), list(enumerate(names)))
    if is_narrow:
        title = f"By {shortened(analysis.column, 20)}"
    else:
        title = f"{wording.where}, by {shortened(analysis.column, 30)}"
    note = breakdown_sentence(analysis)
    if scene.on_paper and analysis.shows_individual_rows:
        note += " A group of one shows an individual row."
    return Figure(title, x_axis, y_axis, layers, legend, note=note)


def _group_estimates(
    panel: _Panel, estimates: Sequence[Estimate], are_worse: Sequence[bool], overall: Estimate, palette: Palette
) -> list[Layer]:
    """Return a dashed line at the overall value, and an error bar for each group. Clearly worse groups stand out."""
    x = panel.x(overall.value)
    layers: list[Layer] = [line([x, x], (len(estimates) - 0.5, -0.5), palette.muted, palette, width=1, dash="dashed")]
    for row, (estimate, is_worse) in enumerate(zip(estimates, are_worse, strict=True)):
        colour = palette.accent if is_worse else palette.ink
        layers += _error_bar(panel.transform(estimate), row, colour, palette, "diamond" if is_worse else "circle")
    return layers


def _shares_as_stacked_bar(panel: _Panel, group: Group, actions: list[int], row: int, palette: Palette) -> list[Layer]:
    """Return one group's shares of these actions as a stacked bar."""
    edges = np.cumsum([0, *(group.actions[action].value for action in actions)])
    bars = [(panel.x(start), panel.x(end), row - 0.3, row + 0.3) for start, end in pairwise(edges)]
    return [Boxes(bars, [palette.colour(action) for action in actions])]


def _shares_as_error_bars(panel: _Panel, group: Group, actions: list[int], row: int, palette: Palette) -> list[Layer]:
    """Return one group's shares of these actions as error bars, one above another within its row."""
    offsets = (np.arange(len(actions)) - (len(actions) - 1) / 2) * 0.7 / len(actions)
    layers: list[Layer] = []
    for action, offset in zip(actions, offsets.tolist(), strict=True):
        share = panel.transform(group.actions[action])
        layers += _error_bar(share, row + offset, palette.colour(action), palette, palette.shape(action), size=6)
    return layers


def _draw_reliability(analysis: Reliability, scene: Scene) -> Figure:
    """Draw the reliability curve of the viewpoint's class, or else of the analysis's main class."""
    palette = scene.palette
    classes = analysis.experiment.costs.classes
    checked_class = scene.viewpoint.checked_class
    index = classes.index(checked_class) if checked_class in classes else analysis.main_class
    curve = analysis.curves[index]
    name = whole_name(classes[index])
    predicted = [point.predicted for point in curve.bins]
    observed = [point.observed.value for point in curve.bins]

    # The axes end just past the largest probability that is drawn, which for a rare class is far below 1.
    probabilities = [point.observed.interval[1] for point in curve.bins]
    if analysis.is_calibrated:
        probabilities += predicted
    if curve.thresholds:
        probabilities.append(curve.thresholds[0].probability)
    top = min(1.0, 1.1 * max(probabilities))

    layers, legend = _threshold_lines(curve, scene, analysis.is_calibrated)
    if analysis.is_calibrated:
        layers.insert(0, line([0, 1], [0, 1], palette.muted, palette, width=1, dash="dotted"))
        legend.insert(0, Key("perfect", palette.muted, dash="dotted"))
    interval_colour = mix_colours(palette.paper, palette.ink, 0.45)
    for x, point in zip(predicted, curve.bins, strict=True):
        layers.append(line([x, x], point.observed.interval, interval_colour, palette, width=1.5))
    layers.append(line(predicted, observed, palette.ink, palette, width=1.3))
    layers.append(dots(predicted, observed, palette.ink, palette, size=7))

    y_axis = _percent_axis(f"really {name}", top)
    note = reliability_sentence(analysis)
    if analysis.is_calibrated:
        x_axis = _percent_axis(f"the model's chance of {name}", top)
        return Figure(_CALIBRATION_TITLE, x_axis, y_axis, layers, legend, note=note)
    x_axis = Axis(f"rows, by their score for {name}", (-0.03, 1.03), [(0.06, "low"), (0.94, "high")])
    return Figure(_RANKING_TITLE, x_axis, y_axis, layers, legend, note=f"It gives no probabilities. {note}")


def _threshold_lines(curve: Curve, scene: Scene, is_calibrated: bool) -> tuple[list[Layer], list[Key]]:
    """Return a line and a legend entry for each probability at which the costs call for another action.

    Without probabilities the lines are horizontal, because they then mark a real frequency of the class, not a score.
    """
    palette = scene.palette
    costs = scene.result.experiment.costs
    conditions = ""
    if len(costs.classes) > 2:
        conditions += f" against {whole_name(costs.classes[curve.rival])}"
    if costs.columns:
        conditions += " at mean costs"
    prefix = "" if is_calibrated else "best: "

    layers: list[Layer] = []
    legend: list[Key] = []
    for threshold in curve.thresholds:
        colour = palette.colour(threshold.above)
        position = [threshold.probability, threshold.probability]
        past_both_ends = [-1.0, 2.0]
        x, y = (position, past_both_ends) if is_calibrated else (past_both_ends, position)
        layers.append(line(x, y, colour, palette, width=1.6, dash="dashed"))
        label = f"{prefix}{whole_name(costs.actions[threshold.above])} above {threshold.percent}"
        if not legend:  # only the first entry states the conditions
            label += conditions
        legend.append(Key(label, colour, dash="dashed"))
    return layers, legend


def _percent_axis(label: str, top: float) -> Axis:
    """Return an axis for shares from 0 to `top`, labelled in per cent."""
    step = 0.25 if top > 0.6 else round_up(top / 4)
    ticks = [(share, _format_percent(share)) for share in np.arange(0, top + 1e-9, step).tolist()]
    return Axis(label, (-0.04 * top, 1.04 * top), ticks, format_value=lambda share: f"{format_number(100 * share)}%")


def _format_percent(share: float) -> str:
    """Format a tick's share in per cent, with as many decimals as it needs."""
    return f"{format_number(100 * share)}%"
