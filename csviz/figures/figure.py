"""A `Figure` describes a plot as plain values.

Qt draws it on screen and matplotlib draws it to files, so the two cannot drift apart. Colours are "#rrggbb" or
"#rrggbbaa". Widths and sizes are in screen pixels at normal scale. All text is literal, with no markup.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats

Region = tuple[float, float, float, float]  # left, right, bottom, top
Dash = Literal["solid", "dashed", "dotted"]
Shape = Literal["circle", "square", "triangle", "diamond", "wedge", "pentagon", "star", "hexagon", "cross", "plus"]

HALO = 2.0  # the width of a line's halo, as a multiple of the line's own width
SCREEN_FONT_PIXELS = 13  # widths and sizes are meant for a font this high, and scale with the font

_ASPECT_TOLERANCE = 0.005  # large enough that rounding to whole pixels never moves a region


@dataclass(frozen=True, eq=False)
class Image:
    """A bitmap that is stretched over a region of the plot."""

    rgba: NDArray[np.uint8]  # shape (height, width, 4), C-contiguous, with row 0 at the bottom
    region: Region


@dataclass(frozen=True, eq=False)
class Line:
    """A line through the given vertices. A NaN vertex breaks the line."""

    x: Floats
    y: Floats
    colour: str
    width: float = 1.5
    dash: Dash = "solid"
    halo: str | None = None  # the colour of a wider, solid line that is drawn under this one
    handle: str = ""  # for a vertical line that the window lets people drag, the name of the value that it sets


@dataclass(frozen=True, eq=False)
class Points:
    """A set of markers that all look alike."""

    x: Floats
    y: Floats
    colour: str
    shape: Shape = "circle"
    size: float = 7.0
    edge: str | None = None  # the colour of a thin outline
    hollow: bool = False  # whether to draw only the outline, in `colour`
    handle: str = ""  # for a single marker that the window lets people drag sideways, the name of the value


@dataclass(frozen=True, eq=False)
class Boxes:
    """A set of rectangles, such as bars or the cells of a table."""

    regions: Sequence[Region]
    fills: Sequence[str | None]  # one colour for each region; None leaves it unfilled
    edge: str | None = None  # the colour of the outlines
    width: float = 1.0  # the width of the outlines


@dataclass(frozen=True)
class Text:
    """A piece of text at a position in the plot."""

    x: float
    y: float
    text: str
    colour: str
    anchor: tuple[float, float] = (0.5, 0.5)  # the point of the text that lies at (x, y): (0, 0) is its bottom left
    bold: bool = False
    scale: float = 1.0  # relative to the normal font size
    backing: str | None = None  # the colour of a box behind the text


Layer = Image | Line | Points | Boxes | Text


@dataclass(frozen=True)
class Axis:
    """The label, the limits and the ticks of one axis."""

    label: str
    span: tuple[float, float]  # may be in decreasing order
    # Pairs of a position and its label, or None for automatic numbers. A log scale is drawn by giving its ticks.
    ticks: Sequence[tuple[float, str]] | None = None
    visible: bool = True
    on_top: bool = False  # for an x axis that heads the columns of a table
    # For an axis whose ticks are not its positions, such as percentages, the function that labels any position.
    format_value: Callable[[float], str] | None = field(default=None, compare=False)


@dataclass(frozen=True)
class Key:
    """One entry of a legend. It shows a marker if it has a shape, a line if it has a dash, and otherwise a patch."""

    label: str
    colour: str
    shape: Shape | None = None
    dash: Dash | None = None
    hollow: bool = False
    bands: tuple[str, ...] = ()  # colours that fill the patch from left to right, in place of `colour`
    hatched: bool = False  # whether the patch is made of rising lines in `colour`


@dataclass(frozen=True)
class ColourBar:
    """A legend that relates a range of values to colours."""

    label: str
    colours: Sequence[str]  # evenly spaced, from low to high
    span: tuple[float, float]
    ticks: Sequence[tuple[float, str]]  # pairs of a value and its label, in rising order


@dataclass(frozen=True, eq=False)
class Figure:
    """One whole plot, with its title, axes, contents and legend."""

    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer] = ()  # from back to front
    legend: Sequence[Key] = ()  # drawn outside the plot area
    colour_bar: ColourBar | None = None
    note: str = ""  # a sentence or two under the plot
    equal_scales: bool = False  # whether a unit must be as long on the x axis as on the y axis
    # For a map, the function that lists the model's values at a point (x, y). The window calls it on a worker.
    values_at: Callable[[float, float], str] | None = None

    @property
    def has_coordinates(self) -> bool:
        """Whether a position in the figure stands for values, which is not so in a table, a diagram or a message."""
        return not self.x.on_top and (self.x.visible or self.y.visible or self.equal_scales)


def at_equal_scales(region: Region, pixels: tuple[float, float]) -> Region:
    """Return the region enlarged about its centre, along one axis, so that both axes have the same scale.

    `pixels` is the width and height of the plot area.
    """
    left, right, bottom, top = region
    scale_ratio = abs(right - left) / abs(top - bottom) * pixels[1] / pixels[0]
    if abs(scale_ratio - 1) < _ASPECT_TOLERANCE:
        return region
    x_margin = (right - left) * max(1 / scale_ratio - 1, 0) / 2
    y_margin = (top - bottom) * max(scale_ratio - 1, 0) / 2
    return left - x_margin, right + x_margin, bottom - y_margin, top + y_margin
