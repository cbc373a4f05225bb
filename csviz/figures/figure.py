"""A plot as plain values. Qt draws it on screen and matplotlib to files, so the two cannot drift apart.

Colours are "#rrggbb" or "#rrggbbaa". Widths and sizes are in screen pixels at normal scale. All text is literal.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from csviz.common.arrays import Floats

Region = tuple[float, float, float, float]  # left, right, bottom, top
Dash = Literal["solid", "dashed", "dotted"]
Shape = Literal["circle", "square", "triangle", "diamond", "wedge", "pentagon", "star", "hexagon", "cross", "plus"]
HALO = 2.0


@dataclass(frozen=True, eq=False)
class Image:
    rgba: NDArray[np.uint8]  # (height, width, 4), C-contiguous, with row 0 at the bottom
    region: Region


@dataclass(frozen=True, eq=False)
class Line:
    x: Floats  # NaN lifts the pen
    y: Floats
    colour: str
    width: float = 1.5
    dash: Dash = "solid"
    halo: str | None = None  # the colour of an unbroken line under it, `HALO` times as wide


@dataclass(frozen=True, eq=False)
class Points:
    x: Floats
    y: Floats
    colour: str
    shape: Shape = "circle"
    size: float = 7.0
    edge: str | None = None  # a thin outline
    hollow: bool = False  # drawn as a ring in `colour`


@dataclass(frozen=True, eq=False)
class Boxes:
    """Bars, or the cells of a table."""

    regions: Sequence[Region]
    fills: Sequence[str | None]
    edge: str | None = None
    width: float = 1.0


@dataclass(frozen=True)
class Text:
    x: float
    y: float
    text: str
    colour: str
    anchor: tuple[float, float] = (0.5, 0.5)  # the text's own point at (x, y): (0, 0) is its bottom left
    bold: bool = False
    scale: float = 1.0  # of the normal font size
    backing: str | None = None  # the colour of a box behind it


Layer = Image | Line | Points | Boxes | Text


@dataclass(frozen=True)
class Axis:
    label: str
    span: tuple[float, float]  # may run downwards
    ticks: Sequence[tuple[float, str]] | None = None  # None for ordinary numbers; a log scale is drawn with these
    visible: bool = True
    on_top: bool = False  # for an x axis that heads the columns of a table


@dataclass(frozen=True)
class Key:
    """One entry of a legend: a marker if it has a shape, a line if it has a dash, and otherwise a patch."""

    label: str
    colour: str
    shape: Shape | None = None
    dash: Dash | None = None
    hollow: bool = False
    bands: tuple[str, ...] = ()  # fill a patch from left to right, in place of `colour`
    hatched: bool = False  # the patch is rising lines in `colour`


@dataclass(frozen=True)
class ColourBar:
    label: str
    colours: Sequence[str]  # evenly spaced, from low to high
    span: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Figure:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer] = ()  # from back to front
    legend: Sequence[Key] = ()  # drawn outside the plot area
    colour_bar: ColourBar | None = None
    note: str = ""  # a sentence or two under the plot
    equal_scales: bool = False


def at_equal_scales(region: Region, pixels: tuple[float, float]) -> Region:
    """Widened about its middle, one way, until a unit is as long across as up."""
    left, right, bottom, top = region
    excess = abs(right - left) / abs(top - bottom) * pixels[1] / pixels[0]
    if abs(excess - 1) < 0.005:  # so that rounding to whole pixels never moves a region
        return region
    across, up = (right - left) * max(1 / excess - 1, 0) / 2, (top - bottom) * max(excess - 1, 0) / 2
    return left - across, right + across, bottom - up, top + up
