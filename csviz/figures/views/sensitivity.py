"""This view is a tornado chart, which shows how far each named assumption moves the outcome."""

import math

import numpy as np

from csviz.common.cache import cached
from csviz.common.text import abridged, format_number, number_formatter, round_up, shortened, with_minus_signs
from csviz.evaluation.sensitivity import METHOD_NOTE, Effect, Sensitivity, sensitivity_of
from csviz.figures.elements import current_value_line, join_sentences, padded_span, with_unit
from csviz.figures.figure import Axis, Boxes, Figure, Key, Layer, Text
from csviz.figures.palette import Palette, mix_colours
from csviz.figures.scene import Scene

_TITLE = "Which assumptions matter"
_MIN_ROWS = 4  # that there is always room for
_SIDE_MARGIN = 0.16  # of the x axis, for the values at the ends of the longest bar
# These sizes are in pixels.
_MIN_ROW_HEIGHT = 52
_BAR_HEIGHT = 18
_LETTER_WIDTH = 6.5

_sensitivity_of = cached(maxsize=2)(sensitivity_of)  # one result is drawn again at each new size


def tornado(scene: Scene) -> Figure:
    """Draw a bar for each assumption, between the totals at its two ends. The longest is at the top."""
    palette = scene.palette
    result = scene.result
    analysis = _sensitivity_of(result, scene.viewpoint.rows)
    plot_width, plot_height = scene.plot_size
    effects = analysis.effects[: max(_MIN_ROWS, int(plot_height // _MIN_ROW_HEIGHT))]
    own_total = analysis.total(analysis.mean_cost)
    totals = [analysis.total(cost) for effect in effects for cost in effect.mean_costs]
    x_span = padded_span([own_total, *totals], _SIDE_MARGIN)
    y_span = (len(effects) - 0.25, -0.4)
    half_height = min(0.17, _BAR_HEIGHT / 2 * len(effects) / plot_height)

    layers: list[Layer] = [current_value_line(own_total, y_span, palette)]
    for row, effect in enumerate(effects):
        layers += _bar(analysis, effect, (row - half_height, row + half_height), palette)
        if effect.break_evens:
            text = _break_even_text(effect, max_length=int(plot_width // _LETTER_WIDTH))
            top = row + 1.55 * half_height
            layers.append(Text(sum(x_span) / 2, top, text, palette.muted, (0.5, 1), scale=0.85, backing=palette.paper))

    title = f"{_TITLE}, {result.rows_phrase(scene.viewpoint.rows)}"
    if len(effects) < len(analysis.effects):
        title += f": the top {len(effects)} of {len(analysis.effects)}"
    low_colour, high_colour = _end_colours(palette)
    legend = [
        Key("at its low end", low_colour),
        Key("at its high end", high_colour),
        Key(with_minus_signs(f"as assumed: {format_number(own_total)}"), palette.accent, dash="solid"),
    ]
    x_axis = Axis(with_unit(analysis.quantity, result), x_span, _total_ticks(x_span, plot_width))
    names = [(float(row), shortened(effect.assumption.name, 20)) for row, effect in enumerate(effects)]
    note = with_minus_signs(join_sentences([*analysis.sentences(), METHOD_NOTE]))
    return Figure(title, x_axis, Axis("", y_span, names), layers, legend, note=note)


def _break_even_text(effect: Effect, max_length: int) -> str:
    """Return where the rule loses its lead, on one line if there is room and otherwise on a line for each side."""
    phrases = effect.break_even_phrases
    one_line = ", and ".join(phrases)
    lines = [one_line] if len(one_line) <= max_length else phrases
    return "\n".join(with_minus_signs(abridged(text, max_length)) for text in lines)


def _total_ticks(span: tuple[float, float], plot_width: float) -> list[tuple[float, str]]:
    """Return round ticks with thousands separators, since a year's totals are often millions."""
    low, high = span
    longest = max(len(format_number(end)) for end in span)
    n_that_fit = max(2, plot_width // ((longest + 5) * _LETTER_WIDTH))
    step = round_up((high - low) / min(n_that_fit, 8))
    format_tick = number_formatter(10 * step)
    multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
    return [(multiple * step, format_tick(multiple * step)) for multiple in multiples]


def _end_colours(palette: Palette) -> tuple[str, str]:
    """Return the colours of the parts of a bar that lead to the assumption's low end and to its high end."""
    return mix_colours(palette.paper, palette.accent, 0.25), mix_colours(palette.paper, palette.accent, 0.7)


def _bar(analysis: Sensitivity, effect: Effect, y_extent: tuple[float, float], palette: Palette) -> list[Layer]:
    """Return the two parts of one bar, and beside each end the assumption's value there."""
    own_total = analysis.total(analysis.mean_cost)
    totals = [analysis.total(cost) for cost in effect.mean_costs]
    is_low_end_left = not totals[0] > totals[1]
    layers: list[Layer] = []
    parts = zip(effect.ends, totals, _end_colours(palette), (is_low_end_left, not is_low_end_left), strict=True)
    for value, total, colour, is_left in parts:
        if not np.isfinite(total):
            continue
        left, right = sorted((own_total, total))
        layers.append(Boxes([(left, right, *y_extent)], [colour]))
        text = with_minus_signs(f" {effect.assumption.format(value, 3)} ")
        x = left if is_left else right
        layers.append(Text(x, sum(y_extent) / 2, text, palette.ink, anchor=(float(is_left), 0.5), scale=0.9))
    return layers
