"""These figures show a `Study`: each model's cost against what varies, and the game's bound beside its own cost."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from csviz.common.arrays import Floats
from csviz.common.text import shortened
from csviz.evaluation.comparison_results import Standing
from csviz.evaluation.savings import BREAKS_A_LIMIT
from csviz.figures.elements import dots, line, padded_span, placeholder
from csviz.figures.figure import Axis, Figure, Key, Layer
from csviz.figures.palette import Palette, Style
from csviz.models.catalog import model_kind
from csviz.studies.results import Study
from csviz.studies.variations import Variation

_DODGE = 0.006  # of the axis's length, between neighbouring models' intervals
_MAX_TICK_CHARACTERS = 70  # of all the labels of an axis together


def curves_figure(study: Study, style: Style) -> Figure:
    """Draw each model's mean test cost, with its intervals, against what varies. A second series is dashed."""
    palette = Palette(style, study.experiment.costs)
    wording = study.experiment.costs.wording
    title = study.variation.question
    if not study.has_results:
        return placeholder(title, "No results yet.", palette)
    positions = _positions(study.variation, study.variation.values)
    models = study.models
    layers: list[Layer] = []
    legend: list[Key] = []
    heights: list[float] = []

    for index, name in enumerate(models):
        colour, shape = palette.series(index)
        x = positions + (index - (len(models) - 1) / 2) * _DODGE * np.ptp(positions)
        main, *others = (study.curve(name, points) for points in study.series.values())
        for other in others:
            other_means = wording.signed(_mean_costs(other))
            layers.append(line(x, other_means, colour, palette, width=1.4, dash="dashed"))
            heights += other_means.tolist()
        means = wording.signed(_mean_costs(main))
        intervals = wording.signed(np.array([standing.interval or (np.nan, np.nan) for standing in main]))
        breaks = np.array([bool(standing.breaks) for standing in main])
        is_kept = np.isfinite(means) & ~breaks
        layers.append(line(np.repeat(x, 3), _with_gaps(intervals), colour, palette, width=1))
        layers.append(line(x, means, colour, palette))
        layers.append(dots(x[is_kept], means[is_kept], colour, palette, size=7, shape=shape))
        if breaks.any():
            layers.append(dots(x[breaks], means[breaks], colour, palette, size=10, shape="cross"))
        legend.append(Key(shortened(model_kind(name).title, 40), colour, shape))
        heights += intervals.ravel().tolist()

    if len(study.series) > 1:
        main_name, other_name = study.series
        legend += [Key(main_name, palette.muted, dash="solid"), Key(other_name, palette.muted, dash="dashed")]
    if any(standing.breaks for point in study.main for standing in point.standings):
        legend.append(Key(BREAKS_A_LIMIT, palette.muted, "cross"))
    if study.bayes_costs:
        best_possible = wording.signed(np.array(study.bayes_costs))
        layers.append(line(positions, best_possible, palette.ink, palette, width=1.4, dash="dotted"))
        legend.append(Key(study.bayes_title, palette.ink, dash="dotted"))
        heights += best_possible.tolist()
    return Figure(title, _x_axis(study.variation), _y_axis(study, heights), layers, legend, note=study.basis)


def bound_figure(study: Study, style: Style) -> Figure:
    """Draw the bound of Theorem 4 beside the cost of the randomised predictor, and mark where it fails."""
    palette = Palette(style, study.experiment.costs)
    wording = study.experiment.costs.wording
    title = "Does the game's bound hold? (Theorem 4)"
    if study.bounded_model is None:
        return placeholder(title, "No model here has a bound.", palette)
    colour, shape = palette.series(study.models.index(study.bounded_model))
    curve = study.bound_curve(study.bounded_model)
    x = _positions(study.variation, study.variation.values)
    bounds = wording.signed(np.array([point.bound if point else np.nan for point in curve]))
    amounts = wording.signed(np.array([point.randomised_cost if point else np.nan for point in curve]))
    holds = np.array([bool(point and point.holds) for point in curve])
    fails = np.isfinite(amounts) & ~holds
    layers: list[Layer] = [
        line(x, bounds, palette.ink, palette, dash="dashed"),
        line(x, amounts, colour, palette),
        dots(x[holds], amounts[holds], colour, palette, size=7, shape=shape),
        dots(x[fails], amounts[fails], palette.ink, palette, size=10, shape="cross"),
    ]
    series = next(iter(study.series))
    legend = [
        Key(f"randomised predictor, {series}" if series else "randomised predictor", colour, shape),
        Key("the game's bound", palette.ink, dash="dashed"),
    ]
    if fails.any():
        legend.append(Key("the bound fails", palette.ink, "cross"))
    note = "The theorem holds where the world has the training rows' statistics."
    return Figure(title, _x_axis(study.variation), _y_axis(study, [*bounds, *amounts]), layers, legend, note=note)


def _mean_costs(standings: Sequence[Standing]) -> Floats:
    """Return the standings' mean costs, with NaN where there is none."""
    return np.array([np.nan if standing.mean_cost is None else standing.mean_cost for standing in standings])


def _with_gaps(intervals: Floats) -> Floats:
    """Return the ends of the `intervals`, (n, 2), in one row, with a NaN after each pair to break the line."""
    return np.column_stack([intervals, np.full(len(intervals), np.nan)]).ravel()


def _positions(variation: Variation, values: ArrayLike) -> Floats:
    """Return where these values lie along the axis."""
    values = np.array(values, dtype=float)
    return np.log10(values) if variation.is_logarithmic else values


def _x_axis(variation: Variation) -> Axis:
    """Return the axis of what varies, with ticks at those of its values whose labels have room."""
    positions = _positions(variation, variation.values)
    span = padded_span(positions)
    ticks: list[tuple[float, str]] = []
    for position, value in zip(positions.tolist(), variation.values, strict=True):
        text = variation.format(value)
        room_needed = (len(text) + 1) / _MAX_TICK_CHARACTERS * (span[1] - span[0])
        if not ticks or position - ticks[-1][0] >= room_needed:
            ticks.append((position, text))

    def format_position(position: float) -> str:
        """Return the value at a position as text."""
        return variation.format(round(10**position) if variation.is_logarithmic else position)

    return Axis(variation.label, span, ticks, format_value=format_position)


def _y_axis(study: Study, heights: Sequence[float]) -> Axis:
    """Return the axis of the mean cost or profit."""
    wording = study.experiment.costs.wording
    unit = f" ({shortened(wording.unit, 12)})" if wording.unit else ""
    return Axis(f"mean test {wording.noun}{unit}", padded_span(heights))
