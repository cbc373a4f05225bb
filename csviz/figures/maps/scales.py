"""These functions build the colour scales of the maps, each as a `ColourBar` with ticks.

The contours of a surface are drawn at the ticks of its scale, so that the two are read together.
"""

import math

from csviz.common.text import format_number, round_up, with_minus_signs
from csviz.figures.figure import ColourBar
from csviz.figures.palette import Palette, mix_colours

_FULL_STRENGTH = 0.55  # how much of a class's colour a probability of 1 gets; its points must still stand out
PROBABILITY_TICKS = (0.0, 0.25, 0.5, 0.75, 1.0)
_MAX_INTERVALS = 5


def full_colour(palette: Palette, colour: str) -> str:
    """Return the colour for a probability of 1 of the class or action whose own colour this is.

    In greyscale all have the same, so that one colour bar serves for them all.
    """
    if palette.style.greyscale:
        return _full_grey(palette)
    return mix_colours(palette.paper, colour, _FULL_STRENGTH)


def class_scale(label: str, palette: Palette, actual: int) -> ColourBar:
    """Return the scale for the probability of a class."""
    has_one_rival = len(palette.costs.classes) == 2
    rival = palette.class_colour(1 - actual) if has_one_rival else None
    return _probability_scale(label, palette, palette.class_colour(actual), rival)


def action_scale(label: str, palette: Palette, action: int) -> ColourBar:
    """Return the scale for the probability of an action."""
    has_one_rival = len(palette.costs.actions) == 2
    rival = palette.colour(1 - action) if has_one_rival else None
    return _probability_scale(label, palette, palette.colour(action), rival)


def _probability_scale(label: str, palette: Palette, colour: str, rival: str | None) -> ColourBar:
    """Return a scale that ends in `colour` at 1.

    With the colour of a sole `rival` it diverges: that colour is at 0, and there is none at 0.5. Otherwise, and always
    in greyscale, there is none at 0.
    """
    colours: tuple[str, ...]
    if rival is None or palette.style.greyscale:
        colours = (palette.paper, full_colour(palette, colour))
    else:
        colours = (full_colour(palette, rival), palette.paper, full_colour(palette, colour))
    return ColourBar(label, colours, (0.0, 1.0), _labelled(PROBABILITY_TICKS))


def majority_scale(label: str, palette: Palette) -> ColourBar:
    """Return the scale for the likeliest of many classes. It is grey, because each class has its own hue on the map."""
    ticks = ((0.5, "≤0.5"), *_labelled((0.75, 0.9, 1.0)))
    return ColourBar(label, (palette.paper, _full_grey(palette)), (0.5, 1.0), ticks)


def cost_scale(label: str, palette: Palette, low: float, high: float) -> ColourBar:
    """Return a scale that covers 0 and the costs from `low` to `high`, with ticks at round numbers."""
    low = min(low, 0.0)
    high = max(high, 0.0)
    if high == low:
        high = 1.0
    step = round_up((high - low) / _MAX_INTERVALS)
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    ticks = _labelled(tuple(multiple * step for multiple in multiples))
    colours = (palette.paper, palette.shade(0.6), mix_colours(palette.shade(1), palette.accent, 0.35))
    return ColourBar(label, colours, (low, high), ticks)


def _full_grey(palette: Palette) -> str:
    """Return the grey for a probability of 1."""
    return mix_colours(palette.paper, palette.ink, 0.45)


def _labelled(values: tuple[float, ...]) -> tuple[tuple[float, str], ...]:
    """Return each value with its label."""
    return tuple((value, with_minus_signs(format_number(value))) for value in values)
